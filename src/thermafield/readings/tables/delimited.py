"""Delimited or fixed-width text as a table. Its first lines tell how all the others are to be read."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, zip_longest

import numpy as np
import pyarrow as pa

from thermafield.core.errors import InputError
from thermafield.readings.limits import MAX_LINE_BYTES, require_cells
from thermafield.readings.tables.body import NUMBERS, REPEATING_TEXT, UNIQUE_TEXT, Body
from thermafield.readings.tables.cells import NotReadings, Table, Words, shown
from thermafield.readings.tables.headers import can_be_united, further_downloads, header_in, rows_above, united
from thermafield.readings.tables.layout import SEPARATORS, SPACES, TextLayout, find_layout, split_line
from thermafield.readings.tables.numbers import NO_VALUE, PLAIN, WHOLE_NUMBER, WITH_DECIMALS, decimal_mark
from thermafield.readings.tables.split_decimals import decimal_joiner
from thermafield.readings.tables.words import NAMES_A_SERIES, TIME, words_of

_SAMPLES = ((20, 32_000), (600, MAX_LINE_BYTES))
"""Lines and bytes from which the layout is told: a few, and more where a long preamble needs them."""
_ENOUGH_ROWS = 8
_TELLING_ROWS, _TELLING_COLUMNS = 20, 40
"""Those that show the decimal mark, and which columns hold plain numbers."""
_NARROW = 12
"""Columns. A table with more is seldom a long one."""
_NAMES_ROWS = re.compile(r"sensor|.* id|(?:height|depth)(?: c?m)?")
_WORTH_SPARING, _MANY_BYTES = 64 * 1024, 4 * 1024**2


def read_delimited(data: bytes, name: str, separators: str = SEPARATORS + SPACES, first_row: int = 1) -> list[Table]:
    """One table, unless further downloads with titles of their own have been pasted below the first."""
    lines, layout = _find_table(data, name, separators, first_row)
    header, whole = header_in(layout.rows[: layout.start], layout.time_column), None
    if len(data) > _WORTH_SPARING and not any(map(WHOLE_NUMBER.fullmatch, header)):
        with suppress(InputError):
            whole = _read_table(data, name, lines, layout, first_row)
            # A second header would have turned the numbers into text, so a large file need not be searched for one.
            if not all(isinstance(column, Words) for column in whole.columns):
                return [whole]
    starts = further_downloads(data, _start_of(data, layout), header, layout)
    if not starts:
        return [whole or _read_table(data, name, lines, layout, first_row)]
    groups: list[list[Table]] = []
    for (start, has_title), (end, _) in pairwise([(0, True), *starts, (len(data), True)]):
        part = data[start:end]
        with suppress(NotReadings):
            table = _read_table(part, name, *_find_table(part, name, separators, first_row), first_row)
            if has_title or not groups or not can_be_united(groups[-1][0], table):
                groups.append([])
            groups[-1].append(table)
        first_row += part.count(b"\n")
    if not groups:
        raise NotReadings("It has no readings.", file=name)
    return [replace(united(group), sheet=f"part {n}" if n > 1 else "") for n, group in enumerate(groups, 1)]


def _read_table(data: bytes, name: str, lines: list[str], layout: TextLayout, first_row: int) -> Table:
    above = rows_above(lines, layout)
    header = header_in(above, layout.time_column)
    widths = Counter(map(len, layout.body))
    usual_width = len(header) if len(layout.body[0]) == len(header) else widths.most_common(1)[0][0]
    width = max(len(header), usual_width, layout.time_column + 1)
    require_cells(width, 1, name)
    mend = decimal_joiner(layout, len(header))
    rows = [(mend(row) or row) if mend else row for row in layout.body[:_TELLING_ROWS]]
    decimal = decimal_mark(cell for row in rows for cell in row[:_TELLING_COLUMNS])
    start = _start_of(data, layout)
    kinds = _column_kinds(rows, header, width, decimal)
    if len(data) > _MANY_BYTES and (width > _NARROW or not _first_time_repeats(data, start, layout)):
        kinds[layout.time_column] = UNIQUE_TEXT
    body = Body(data, start, name, first_row + layout.start, layout.separator, decimal)
    columns = body.read(kinds, mend)
    numbers = body.first_row + np.arange(len(columns[0]), dtype=np.int32)
    return Table(name, above, columns, numbers, decimal, notes=tuple(body.notes))


def _start_of(data: bytes, layout: TextLayout) -> int:
    """The byte at which the readings begin."""
    start = 0
    for _ in range(layout.start):
        start = data.index(b"\n", start) + 1
    return start


def _find_table(data: bytes, name: str, separators: str, first_row: int) -> tuple[list[str], TextLayout]:
    """The first lines, and the layout that they show."""
    for count, size in _SAMPLES:
        lines = _first_lines(data, count, size)
        layout = find_layout(lines, separators)
        if layout and len(layout.body) >= _ENOUGH_ROWS and layout.body[-1] in layout.rows[-2:]:
            break
    if len(data) > MAX_LINE_BYTES and len(lines) < 2 and re.match(rb"[^\n]{0,200}[,;\t]", data):
        raise InputError(f"A line is longer than the limit of {MAX_LINE_BYTES:,} bytes.", file=name, row=len(lines) + 1)
    if layout is None:
        raise _no_times(lines, name, first_row)
    is_whole_file = len(lines) < count and len(data) <= size
    if is_whole_file and not layout.has_numbers:
        raise NotReadings("It has no readings.", file=name)
    return lines, layout


def _first_lines(data: bytes, count: int, size: int) -> list[str]:
    lines = data[:size].split(b"\n", count)
    return [line.decode(errors="replace").rstrip("\r") for line in (lines[:-1] if len(data) > size else lines[:count])]


def _first_time_repeats(data: bytes, start: int, layout: TextLayout) -> bool:
    """It does in a long table, whose times are then worth reading once each."""
    return data.find(layout.body[0][layout.time_column].encode(), data.find(b"\n", start)) >= 0


def _column_kinds(rows: list[list[str]], header: list[str], width: int, decimal: str) -> list[pa.DataType]:
    """Which columns can be read straight as numbers. Whole numbers may be names or times, which keep their digits."""
    all_plain = re.compile(f"(?:{PLAIN}\n)*+".replace(r"\.", re.escape(decimal)))
    kinds, columns = [], zip_longest(*rows, fillvalue="")
    for at in range(width):
        cells = [cell for cell in next(columns, ()) if cell not in NO_VALUE]
        label = words_of(header[at]) if at < len(header) else ""
        may_be_names = (width <= _NARROW or NAMES_A_SERIES.search(label)) and all(map(WHOLE_NUMBER.fullmatch, cells))
        keeps_digits = may_be_names or _NAMES_ROWS.fullmatch(label) or TIME.search(label)
        kinds.append(NUMBERS if not keeps_digits and all_plain.fullmatch("\n".join([*cells, ""])) else REPEATING_TEXT)
    return kinds


def _no_times(lines: list[str], name: str, first_row: int) -> InputError:
    """A table with a time column and numbers is data that cannot be read. Anything else is not data."""
    for separator in SEPARATORS:
        rows = [split_line(line, separator) for line in lines[:60]]
        for line, (header, row) in enumerate(pairwise(rows)):
            times = [at for at, label in enumerate(header) if TIME.fullmatch(words_of(label))]
            measured = [at for at, cell in enumerate(row) if WITH_DECIMALS.fullmatch(cell)]
            if times and len(row) == len(header) and set(measured) - set(times):
                remedy = "Write the date and the time of day, as in 2026-03-14 06:30."
                return InputError(f"{shown(row[times[0]])} is not a date and time.", remedy, name, first_row + line + 1)
        last = next(filter(any, reversed(rows)), [])
        if len(last) > 1 and any(TIME.search(words_of(label)) for label in last):
            return NotReadings("It has no readings.", file=name)
    return NotReadings("It has no column of dates and times." if any(lines) else "It is empty.", file=name)
