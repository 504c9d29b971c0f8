"""Which columns hold times, and one column of whole times where a table spreads them over several."""

import re
from collections.abc import Callable

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.io.loggers.heading import Heading
from thermafield.io.table.cells import Column, NotReadings, Table, Words
from thermafield.io.table.date_spelling import is_date, is_time_of_day, spelling_of
from thermafield.io.table.dates import read_dates
from thermafield.io.table.numbers import read_numbers
from thermafield.io.table.words import TIME, may_head_numbered_dates, words_of

_HALF_OF_DAY = "(?i)^[ap]m?$"
_OFFSET = r"^(UTC|GMT|(UTC|GMT)?[+-]\d\d?:\d\d)$"
_CLOCK_WITHOUT_COLON = re.compile(r"\d\d?\.\d\d\.\d\d|\d\d? ?[AaPp][Mm]")
_PARTS = ("year", "month", "day", "hour", "minute", "second")
_PACKED_DATES = (1e7, 3e7)
"""Numbers between these are dates such as 20250314."""
_EARLIEST_YEAR = 1990


def main_date_columns(table: Table) -> list[int]:
    """Those that spell out dates, best first, or else the one that is headed as a time and holds large numbers."""
    if written := _written_date_columns(table):
        return written
    for row in reversed(table.above):
        for at, label in enumerate(row[: len(table.columns)]):
            if _has_numbered_dates(table, at, label):
                return [at]
    raise NotReadings("It has no column of dates and times.", file=table.file)


def columns_of_times(table: Table, heading: Heading) -> list[int]:
    """All that hold dates in any form, and so no readings."""
    numbered = [at for at, label in enumerate(heading.labels) if _has_numbered_dates(table, at, label.name)]
    return [*_written_date_columns(table), *numbered]


def whole_times(table: Table, heading: Heading, at: int) -> tuple[Column, list[int]]:
    """The date column joined with those that hold its time of day, and all the columns that this took."""
    column, labels = table.columns[at], [label.words for label in heading.labels]
    if labels[at] == "year" and {"month", "day"} <= set(labels):
        used = [labels.index(part) for part in _PARTS if part in labels]
        parts = [read_numbers(table.columns[part], table.decimal).values for part in used]
        return Words.of([" ".join(f"{number:.0f}" for number in row) for row in zip(*parts, strict=True)]), used
    if not isinstance(column, Words):
        if not _PACKED_DATES[0] < np.nanmax(column, initial=0) < _PACKED_DATES[1]:
            return column, [at]
        column = Words.of([f"{day:.0f}" for day in column])
    used = [at]
    if not any(spelling and spelling.clock for spelling in map(spelling_of, column.sample())):
        nearest_first = sorted(set(range(len(labels))) - {at}, key=lambda other: (abs(other - at), other < at))
        for other in nearest_first:
            if (clock := _times_of_day(table, other, labels[other])) is not None:
                column, used = _as_written_dates(column, table.decimal).joined(clock), [at, other]
                break
    for pattern in (_HALF_OF_DAY, _OFFSET):
        following = used[-1] + 1
        after = table.columns[following] if following < len(table.columns) else None
        if isinstance(after, Words) and after[:100].matches(pattern).mean() > 0.5:
            column, used = column.joined(after), [*used, following]
    return column, used


def _written_date_columns(table: Table) -> list[int]:
    """Best first: a column that changes from row to row, and states its offset."""
    ranks = {}
    for at, column in enumerate(table.columns):
        if isinstance(column, Words) and _a_third_are(is_date, cells := column.sample()):
            spelling = spelling_of(next(filter(is_date, cells)))
            has_offset = spelling is not None and (bool(spelling.offset) or spelling.zone_minutes is not None)
            ranks[at] = -round(np.log2(len(column.distinct))), not has_offset
    return sorted(ranks, key=ranks.__getitem__)


def _a_third_are(kind: Callable[[str], bool], cells: list[str]) -> bool:
    return 3 * sum(map(kind, cells)) >= max(len(cells), 1)


def _has_numbered_dates(table: Table, at: int, label: str) -> bool:
    if not may_head_numbered_dates(words_of(label)):
        return False
    return bool((read_numbers(table.columns[at][:50], table.decimal, small=True).values > _EARLIEST_YEAR).any())


def _as_written_dates(column: Words, decimal: str) -> Words:
    """Serial days spelt out, so that a time of day can be joined to them."""
    if not re.fullmatch("[0-9]{5}", _first_cell(column)):
        return column
    dates, _ = read_dates(read_numbers(column, decimal).values)
    return Words.of(np.datetime_as_string(dates.clock, "D").tolist())


def _first_cell(column: Words) -> str:
    return next(iter(column.sample()), "")


def _times_of_day(table: Table, at: int, label: str) -> Words | None:
    """None if the column holds none."""
    column = table.columns[at]
    if isinstance(column, Words) and _a_third_are(is_time_of_day, column.sample()):
        return column
    if not (TIME.search(label) or label == "hhmm"):
        return None
    if isinstance(column, Words) and _CLOCK_WITHOUT_COLON.fullmatch(_first_cell(column)):
        return column
    seconds = _seconds_of_day(read_numbers(column, table.decimal, small=True).values)
    if seconds is None:
        return None
    return Words.of([f"{s // 3600:.0f}:{s // 60 % 60:02.0f}:{s % 60:02.0f}" if s >= 0 else "" for s in seconds])


def _seconds_of_day(values: Floats) -> Floats | None:
    """From parts of a day, from hours, or from 630 or 63000 for 06:30."""
    most = np.nanmax(values, initial=-1)
    if not 0 <= most <= 24_00_00:
        return None
    if most <= 24:
        return np.rint(values * (86_400 if most < 1 else 3600))
    hhmmss = values * 100 if most <= 24_00 else values
    return np.rint(hhmmss // 10_000 * 3600 + hhmmss // 100 % 100 * 60 + hhmmss % 100)
