"""Each row's time: which columns hold it, and what becomes of rows without one."""

import re
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from thermafield.core.arrays import Bools, Floats, Times
from thermafield.core.file_options import FileOptions
from thermafield.core.zones import offset_name
from thermafield.io.channel import SPAN_LIMIT, stray_time
from thermafield.io.loggers.context import Remarks, setting
from thermafield.io.loggers.heading import Heading
from thermafield.io.loggers.zones import stated_zone, zone_in_name
from thermafield.io.table.cells import Column, NotReadings, Table, Words, shown
from thermafield.io.table.date_spelling import is_date, is_time_of_day, spelling_of
from thermafield.io.table.dates import NO_OFFSET, ORDERS, Dates, read_dates
from thermafield.io.table.numbers import read_numbers
from thermafield.io.table.words import TIME, words_of

_FOOTER_ROWS = 40
_HALF_OF_DAY = "(?i)^[ap]m?$"
_OFFSET = r"^(UTC|GMT|(UTC|GMT)?[+-]\d\d?:\d\d)$"
_PARTS = ("year", "month", "day", "hour", "minute", "second")


@dataclass(frozen=True)
class Timing:
    table: Table
    """Only the rows that have a time."""
    times: Times
    zone: str | None
    in_utc: bool
    """Otherwise the times are still on the zone's clock."""
    columns: frozenset[int]
    """Those that hold dates or times."""


def date_columns(table: Table) -> list[int]:
    """Best first: a column that changes from row to row, and states its offset."""

    def rank(at: int) -> tuple[int, bool]:
        column = table.columns[at]
        assert isinstance(column, Words)
        spelling = spelling_of(next(cell for cell in column.sample() if is_date(cell)))
        has_offset = spelling is not None and (bool(spelling.offset) or spelling.zone_minutes is not None)
        return -round(np.log2(len(column.distinct))), not has_offset

    words = {at: column.sample() for at, column in enumerate(table.columns) if isinstance(column, Words)}
    return sorted((at for at, cells in words.items() if 3 * sum(map(is_date, cells)) >= max(len(cells), 1)), key=rank)


def numbered_date_column(table: Table) -> int:
    """Where no column spells out its dates: the one that is headed as a time and holds large numbers."""
    for row in reversed(table.above):
        for at, label in enumerate(row[: len(table.columns)]):
            if _has_numbered_dates(table, at, label):
                return at
    raise NotReadings("It has no column of dates and times.", file=table.file)


def _has_numbered_dates(table: Table, at: int, label: str) -> bool:
    if not (TIME.search(words := words_of(label)) or words in ("year", "t", "ts")):
        return False
    return bool((read_numbers(table.columns[at][:50], table.decimal, small=True).values > 1990).any())


def read_timing(
    table: Table, heading: Heading, at: int, options: FileOptions, site_zone: str | None, remarks: Remarks
) -> Timing:
    column, used = _whole_times(table, heading, at)
    label = " ".join(heading.labels[part].text + " " + heading.labels[part].unit for part in used)
    dates, codes = read_dates(column, options.date_order, f"{label} {table.file} {heading.preamble}")
    times = dates.clock[codes]
    numbered = [other for other, about in enumerate(heading.labels) if _has_numbered_dates(table, other, about.name)]
    others = frozenset([*used, *date_columns(table), *numbered])
    kept = ~np.isnat(times)
    if 2 * np.count_nonzero(kept) < min(len(kept), _FOOTER_ROWS) and not TIME.search(heading.labels[at].words):
        raise NotReadings("It has no column of dates and times.", file=table.file)
    if not kept.all():
        _explain_rows_without_time(table, column, ~kept, others, heading.labels[at].name, remarks)
    _settle_order(table, column, dates, kept, remarks)
    if options.start or options.until:
        within = (times >= np.datetime64(options.start or "1900")) & (times <= np.datetime64(options.until or "2200"))
        if count := int((kept & ~within).sum()):
            remarks.notes.append(f"{table.file}: {count:,} rows lie outside `from` and `until` and were left out.")
        kept &= within
    if not kept.any():
        raise NotReadings("It has no rows with a time.", file=table.file)
    if not kept.all():
        table, times, codes = table.only(kept), times[kept], codes[kept]
    _refuse_stray_time(table, times)
    if (dates.offsets == NO_OFFSET).all() or ((offsets := dates.offsets[codes]) == NO_OFFSET).all():
        zone = options.timezone or stated_zone(label, heading.preamble) or heading.format.zone
        return Timing(
            table, times, zone or zone_in_name(table.file, site_zone, times.max()) or site_zone, False, others
        )
    if (bare := offsets == NO_OFFSET).any():
        raise table.error("This time has no offset from UTC, though others have.", "Add it.", int(bare.argmax()))
    usual = offset_name(
        timedelta(minutes=int(np.bincount(offsets[:: 1 + len(offsets) // 10_000] + 1440).argmax()) - 1440)
    )
    return Timing(table, times - offsets * np.timedelta64(60 * 10**9, "ns"), table.zone or usual, True, others)


def _whole_times(table: Table, heading: Heading, at: int) -> tuple[Column, list[int]]:
    """The date column, joined with those that hold its time of day."""
    column, labels = table.columns[at], [label.words for label in heading.labels]
    if labels[at] == "year" and {"month", "day"} <= set(labels):
        used = [labels.index(part) for part in _PARTS if part in labels]
        parts = [read_numbers(table.columns[part], table.decimal).values for part in used]
        return Words.of([" ".join(f"{number:.0f}" for number in row) for row in zip(*parts, strict=True)]), used
    if not isinstance(column, Words):
        if not 1e7 < np.nanmax(column, initial=0) < 3e7:
            return column, [at]
        column = Words.of([f"{day:.0f}" for day in column])
    used = [at]
    dated = [spelling_of(cell) for cell in column.sample()]
    if not any(spelling and spelling.clock for spelling in dated):
        nearest = sorted(set(range(len(labels))) - {at}, key=lambda other: (abs(other - at), other < at))
        clocks = ((other, _clock(table, other, labels[other])) for other in nearest)
        other, clock = next(((other, clock) for other, clock in clocks if clock is not None), (at, None))
        if clock is not None:
            column, used = _as_written_dates(column, table.decimal).joined(clock), [at, other]
    for pattern in (_HALF_OF_DAY, _OFFSET):
        after = next(iter(table.columns[used[-1] + 1 :]), None)
        if isinstance(after, Words) and after[:100].matches(pattern).mean() > 0.5:
            column, used = column.joined(after), [*used, used[-1] + 1]
    return column, used


def _as_written_dates(column: Words, decimal: str) -> Words:
    """Serial days, so that a time of day can be joined to them."""
    if not all(re.fullmatch("[0-9]{5}", cell) for cell in column.sample()[:1]):
        return column
    dates, _ = read_dates(read_numbers(column, decimal).values)
    return Words.of(np.datetime_as_string(dates.clock, "D").tolist())


def _clock(table: Table, at: int, label: str) -> Words | None:
    """A column's times of day, also from parts of a day, hours, or 630 for 06:30."""
    column = table.columns[at]
    if isinstance(column, Words) and 3 * sum(map(is_time_of_day, column.sample())) >= max(len(column.sample()), 1):
        return column
    if not (TIME.search(label) or label == "hhmm"):
        return None
    if isinstance(column, Words) and re.fullmatch(r"\d\d?\.\d\d\.\d\d|\d\d? ?[AaPp][Mm]", "".join(column.sample()[:1])):
        return column
    values: Floats = read_numbers(column, table.decimal, small=True).values
    most = np.nanmax(values, initial=-1)
    if not 0 <= most <= 240_000:
        return None
    if most <= 24:
        seconds = values * (86_400 if most < 1 else 3600)
    else:
        packed = values * (100 if most <= 2400 else 1)
        seconds = packed // 10_000 * 3600 + packed // 100 % 100 * 60 + packed % 100
    return Words.of(
        [f"{s // 3600:.0f}:{s // 60 % 60:02.0f}:{s % 60:02.0f}" if s >= 0 else "" for s in np.rint(seconds)]
    )


def _explain_rows_without_time(
    table: Table, column: Column, timeless: Bools, time_columns: frozenset[int], label: str, remarks: Remarks
) -> None:
    """Blank rows, repeated headers, remarks and a footer may go. A reading may not."""
    rows = np.flatnonzero(timeless)
    measured, headers = np.zeros((2, len(rows)), bool)
    for at, cells in enumerate(table.columns):
        if at not in time_columns:
            measured |= np.isfinite(read_numbers(cells[rows], table.decimal).values)
    written = column[rows] if isinstance(column, Words) else Words.of(np.char.mod("%g", column[rows]).tolist())
    last = int(np.flatnonzero(~timeless).max(initial=-1))
    names = [bool(TIME.search(words_of(cell))) and not is_date(cell) for cell in written.distinct[:1000].to_pylist()]
    for place in np.flatnonzero(np.isin(written.codes, np.flatnonzero(names)) & (rows < last))[:1000].tolist():
        row = [cells.cell(rows[place]) for cells in table.columns if isinstance(cells, Words)]
        headers[place] = any(set(row) - {""} <= set(above) for above in table.above)
        if not headers[place] and words_of(written.cell(place)).split()[:1] == words_of(label).split()[:1]:
            raise table.error(
                "A second table, with other columns, starts here.", "Save it as its own file.", rows[place]
            )
    footer = (
        (rows > last) & ~written.matches("^[0-9]") & (last >= 0) & ((measured & (rows > last)).sum() <= _FOOTER_ROWS)
    )
    if (lost := measured & ~headers & ~footer).any():
        place = int(lost.argmax())
        cell = written.cell(place)
        problem = f"{shown(cell)} is not a date and time." if cell else "This row has readings and no time."
        raise table.error(problem, "Mend or delete the row.", rows[place])
    if (summary := measured & footer).any():
        row = table.rows[rows[summary.argmax()]]
        remarks.notes.append(f"{table.file}: from row {row} on there are no times, so those rows were left out.")


def _settle_order(table: Table, column: Column, dates: Dates, kept: Bools, remarks: Remarks) -> None:
    if dates.rivals and isinstance(column, Words):
        at = int(kept.argmax())
        orders = " or ".join(f"{ORDERS[order]} ({order})" for order in dates.rivals)
        line = f'date_order = "{dates.rivals[0]}"'
        problem = f"Dates such as {shown(column.cell(at))} could be {orders}, and the column does not tell which."
        raise table.error(problem, f"To settle it, {setting(table.file, line, '--date-order')}.", at)
    if dates.order:
        remarks.notes.append(f"{table.file}: dates were read as {ORDERS[dates.order]}, which fits them best.")


def _refuse_stray_time(table: Table, times: Times) -> None:
    if (at := stray_time(times)) is not None:
        day, usual = times[at].astype("M8[D]"), np.sort(times)[len(times) // 2].astype("M8[Y]")
        line = f"from = {usual - 1}-01-01" if day < usual else f"until = {usual + 2}-01-01"
        problem = f"{day} lies years from the other times. {SPAN_LIMIT}"
        raise table.error(
            problem, f"If the logger's clock was wrong, delete such rows or {setting(table.file, line)}.", at
        )
