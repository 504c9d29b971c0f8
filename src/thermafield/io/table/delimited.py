"""Delimited or fixed-width text as a table. Its first lines tell how all the others are to be read."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa

from thermafield.core.errors import InputError
from thermafield.io.limits import MAX_CELLS, MAX_COLUMNS, MAX_LINE_BYTES
from thermafield.io.table.body import NUMBERS, REPEATING_TEXT, UNIQUE_TEXT, Body, Mend, line_count
from thermafield.io.table.cells import NotReadings, Table, shown
from thermafield.io.table.date_spelling import is_time_of_day
from thermafield.io.table.layout import SEPARATORS, SPACES, Layout, find_layout, spaced_header, split_line
from thermafield.io.table.numbers import NO_VALUE, PLAIN, decimal_mark
from thermafield.io.table.words import NAMES_A_SERIES, TIME, words_of

_SAMPLES = ((20, 32_000), (600, MAX_LINE_BYTES))
"""Lines and bytes from which the layout is told: a few, and more where a long preamble needs them."""
_ENOUGH_ROWS = 8
_NARROW = 12
"""Columns. A table with more is seldom a long one."""
_MANY_BYTES = 4 * 1024**2
_WHOLE = re.compile(r"[-+]?[0-9]+")


def _first_lines(data: bytes, count: int, size: int) -> list[str]:
    lines = data[:size].split(b"\n", count)
    return [line.decode(errors="replace").rstrip("\r") for line in (lines[:-1] if len(data) > size else lines[:count])]


def read_delimited(data: bytes, name: str, separators: str = SEPARATORS + SPACES, first_row: int = 1) -> Table:
    for count, size in _SAMPLES:
        lines = _first_lines(data, count, size)
        layout = find_layout(lines, separators)
        if layout and len(layout.body) >= _ENOUGH_ROWS and layout.body[-1] in layout.rows[-2:]:
            break
    if len(data) > MAX_LINE_BYTES and len(lines) < 2 and re.match(rb"[^\n]{0,200}[,;\t]", data):
        raise InputError(f"A line is longer than the limit of {MAX_LINE_BYTES:,} bytes.", file=name, row=len(lines) + 1)
    if layout is None:
        raise _no_times(lines, name, first_row)
    if len(lines) < count and len(data) <= size and not layout.has_numbers:
        raise NotReadings("It has no readings.", file=name)
    above = layout.rows[: layout.start]
    if layout.separator == SPACES:
        above = [spaced_header(line, lines[layout.start]) for line in lines[: layout.start]]
    above = _with_clock_column(_with_units_rejoined(above, lines, layout), layout)
    header = _header(above, layout.time_column)
    width = max(len(header), Counter(map(len, layout.body)).most_common(1)[0][0], layout.time_column + 1)
    if width > MAX_COLUMNS or (width * len(data) > MAX_CELLS and width * line_count(data) > MAX_CELLS):
        raise InputError(f"It has more than the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells.", file=name)
    mend = _joining_decimals(layout, header)
    rows = [mend(row) or row for row in layout.body] if mend else layout.body
    decimal = decimal_mark(cell for row in rows[:20] for cell in row[:40])
    start = 0
    for _ in range(layout.start):
        start = data.index(b"\n", start) + 1
    body = Body(data, start, name, first_row + layout.start, layout.separator, decimal)
    kinds = _column_kinds(rows, header, width, decimal)
    first_time = layout.body[0][layout.time_column].encode()
    if len(data) > _MANY_BYTES and (width > _NARROW or data.find(first_time, data.find(b"\n", start)) < 0):
        kinds[layout.time_column] = UNIQUE_TEXT
    columns = body.read(kinds, mend)
    return Table(
        name, above, columns, np.arange(body.first_row, body.first_row + len(columns[0]), dtype=np.int32), decimal
    )


def _header(above: list[list[str]], time_column: int) -> list[str]:
    """The row that names the time column, or else the last row of several cells."""
    rows = [row for row in above[-10:] if len(row) > 1 and any(row)]
    named = [row for row in rows if TIME.search(words_of(" ".join(row[time_column : time_column + 1])))]
    return (named or rows or [[]])[-1]


def _with_units_rejoined(above: list[list[str]], lines: list[str], layout: Layout) -> list[list[str]]:
    """A label such as Temp, °C falls apart where nothing quotes it."""
    width = len(layout.body[0])
    rejoined = (re.split(",(?! )", line) if layout.separator == "," and '"' not in line else [] for line in lines)
    return [other if len(other) == width < len(row) else row for row, other in zip(above, rejoined, strict=False)]


def _with_clock_column(above: list[list[str]], layout: Layout) -> list[list[str]]:
    """Where the separator also parts the date from the time of day, the header is a cell short."""
    header, first, after = _header(above, layout.time_column), layout.body[0], layout.time_column + 1
    has_label = TIME.search(words_of(" ".join(header[after : after + 1])))
    if len(first) > max(after, len(header)) and is_time_of_day(first[after]) and not has_label:
        return [[*row[:after], "", *row[after:]] if row is header else row for row in above]
    return above


def _column_kinds(rows: list[list[str]], header: list[str], width: int, decimal: str) -> list[pa.DataType]:
    """Which columns can be read straight as numbers. Whole numbers may be names or times, which keep their digits."""
    plain = re.compile(PLAIN.replace(r"\.", re.escape(decimal)))
    kinds = []
    for at in range(width):
        cells = [row[at] for row in rows[:20] if at < len(row) and row[at] not in NO_VALUE]
        label = words_of(header[at]) if at < len(header) else ""
        may_be_names = (width <= _NARROW or NAMES_A_SERIES.search(label)) and all(map(_WHOLE.fullmatch, cells))
        keeps_digits = may_be_names or label == "sensor" or label.endswith(" id") or TIME.search(label)
        kinds.append(NUMBERS if not keeps_digits and all(map(plain.fullmatch, cells)) else REPEATING_TEXT)
    return kinds


def _joining_decimals(layout: Layout, header: list[str]) -> Mend | None:
    """Where the comma is both separator and decimal mark, 17,97 arrives as two cells and rows outgrow the header."""

    def whole_numbers(row: list[str]) -> list[int]:
        return [at for at in range(layout.time_column + 1, len(row)) if _WHOLE.fullmatch(row[at])]

    longer = [row for row in layout.body if len(row) > len(header) and whole_numbers(row)]
    if layout.separator != "," or not header or not longer:
        return None
    if any(re.fullmatch(r"-?[0-9]+\.[0-9]+", cell) for row in longer for cell in row[layout.time_column + 1 :]):
        return None
    fractions = {row[at] for row in longer for at in whole_numbers(row)[1::2]}
    overflows = any(whole_numbers(row)[-1] >= len(header) for row in longer)
    padded = any(len(fraction) > 1 and fraction[0] == "0" for fraction in fractions)
    most = max(len(whole_numbers(row)) for row in longer)
    extra = max(len(row) for row in longer) - len(header)
    # The other way to a longer row is a stray separator after the last column.
    ends_early = all(whole_numbers(row)[-1] < len(header) - 1 for row in longer) and most == 2 * extra
    if not (overflows or padded or ends_early or (len(fractions) > 3 and max(map(len, fractions)) == 1)):
        return None

    def mend(row: list[str]) -> list[str] | None:
        cells = whole_numbers(row)
        if len(row) <= len(header) or not cells:
            return row
        pairs = list(zip(cells[::2], cells[1::2], strict=False))
        if len(cells) % 2 or most > 2 * extra or any(b != a + 1 or not row[b].isdigit() for a, b in pairs):
            return None
        row = row.copy()
        for whole, fraction in reversed(pairs):
            row[whole : fraction + 1] = [f"{row[whole]}.{row[fraction]}"]
        return row

    return mend


def _no_times(lines: list[str], name: str, first_row: int) -> InputError:
    """A table with a time column and numbers is data that cannot be read. Anything else is not data."""
    for separator in SEPARATORS:
        rows = [split_line(line, separator) for line in lines[:60]]
        for line, (header, row) in enumerate(pairwise(rows)):
            times = [at for at, label in enumerate(header) if TIME.fullmatch(words_of(label))]
            measured = [at for at, cell in enumerate(row) if re.fullmatch(r"-?[0-9]+[.,][0-9]+", cell)]
            if times and len(row) == len(header) and set(measured) - set(times):
                remedy = "Write the date and the time of day, as in 2026-03-14 06:30."
                return InputError(f"{shown(row[times[0]])} is not a date and time.", remedy, name, first_row + line + 1)
    return NotReadings("It has no column of dates and times." if any(lines) else "It is empty.", file=name)
