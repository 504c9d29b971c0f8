"""A whole column of dates as times, with the order of day and month taken from all of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from thermafield.core.arrays import Floats, Ints, Times
from thermafield.io.table.cells import Column, Words
from thermafield.io.table.date_spelling import Span, Spelling, spelling_of
from thermafield.io.table.numbers import read_numbers

NO_TIME = np.datetime64("NaT", "ns")
NO_OFFSET = 9999
ORDERS = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}

_BLOCK = 100_000
"""Cells at a time, which stay in the processor's cache."""
_MAX_SPELLINGS = 20_000
_LONG_GAP = np.timedelta64(36, "h")
_EXCEL_1970 = 25_569
_MONTH_STARTS = np.arange("1900-01", "2200-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)
_SECOND, _THIRD, _SETTLED, _OFFSET = range(1, 5)
"""Rows of the parts of dates, after the first number."""


@dataclass(frozen=True)
class Dates:
    """For each distinct cell of a column."""

    clock: Times
    """As written; NaT where the cell is no date."""
    offsets: Ints
    """Minutes east of UTC, or `NO_OFFSET`."""
    order: str = ""
    """Where only the run of the dates showed it."""
    rivals: tuple[str, ...] = ()
    """Orders that fit equally well, if the column cannot tell."""


def read_dates(column: Column, order: str | None = None, hints: str = "") -> tuple[Dates, Ints]:
    """The column's distinct dates, and which of them each row has. `hints` is the text around the column."""
    if isinstance(column, Words) and not _mostly_numbers(column):
        return _from_text(column, order, hints), column.codes
    values = read_numbers(column, ".", small=True).values
    return _from_numbers(values), np.arange(len(values))


def _mostly_numbers(column: Words) -> bool:
    sample = column.sample()
    counted = [re.fullmatch(r"[0-9]{5}(?:[.,][0-9]+)?|1[0-9]{9}(?:[0-9]{3})*(?:[.,][0-9]+)?", cell) for cell in sample]
    return 2 * sum(map(bool, counted)) > len(sample)


def _from_numbers(values: Floats) -> Dates:
    """Spreadsheet serial days on the wall clock, or seconds and their thousandths since 1970 in UTC."""
    known = values[np.isfinite(values)]
    typical = np.median(known) if len(known) else 0.0
    in_utc = typical > 3e8
    if in_utc:
        milliseconds = np.rint(values / 1000.0 ** np.floor(np.log10(typical / 3e8) / 3) * 1000)
    else:
        milliseconds = np.rint((np.minimum(values, 1e6) - _EXCEL_1970) * 86_400) * 1000
    valid = (milliseconds >= -4e11) & (milliseconds < 7e12)
    clock = np.where(valid, milliseconds, 0).astype(np.int64).astype("datetime64[ms]").astype("datetime64[ns]")
    return Dates(np.where(valid, clock, NO_TIME), np.full(len(values), 0 if in_utc else NO_OFFSET, np.int16))


def _from_text(column: Words, order: str | None, hints: str) -> Dates:
    blocks = [_parts(column.distinct.slice(start, _BLOCK)) for start in range(0, len(column.distinct) + 1, _BLOCK)]
    parts, nanoseconds = (np.concatenate(arrays, axis=-1) for arrays in zip(*blocks, strict=True))
    offsets = parts[_OFFSET]
    open_ended = (parts[_SETTLED] == 0) & (nanoseconds >= 0)
    if not open_ended.any():
        return Dates(_times(parts, nanoseconds, "ymd"), offsets)
    orders = [order] if order else list(ORDERS) if parts[_THIRD][open_ended].max() < 100 else ["dmy", "mdy"]
    readings = {name: _times(parts, nanoseconds, name) for name in orders}
    if parts[_SETTLED].any():
        # A spreadsheet set to the other order turns the dates that it can into real, wrong ones, and leaves the rest.
        swapped = parts.copy()
        turned = parts[_SETTLED] == 1
        swapped[_SECOND, turned], swapped[_THIRD, turned] = parts[_THIRD, turned], parts[_SECOND, turned]
        for name, times in readings.items():
            readings[name] = min(times, _times(swapped, nanoseconds, name), key=lambda t: (_unread(t), _breaks(t)))
    chosen, inferred = _likeliest(readings, hints)
    return Dates(readings[chosen[0]], offsets, chosen[0] if inferred else "", tuple(chosen) if chosen[1:] else ())


def _likeliest(readings: Mapping[str, Times], hints: str) -> tuple[list[str], bool]:
    """The orders that fit best, and whether more than the calendar was needed to choose."""
    fewest = min(map(_unread, readings.values()))
    possible: list[str] = []
    for name, times in readings.items():
        if _unread(times) == fewest and not any(np.array_equal(times, readings[n], equal_nan=True) for n in possible):
            possible.append(name)
    stated = re.search(r"\b([dmy])\1*([./-])([dmy])\3*\2([dmy])\4*\b", hints.lower())
    if stated and (name := stated[1] + stated[3] + stated[4]) in possible:
        return [name], False
    if len(possible) == 1:
        return possible, False
    next_year = np.datetime64(date.today()) + np.timedelta64(366, "D")
    near = _dates_in(hints)

    def doubts(name: str) -> tuple[bool, int, bool]:
        times = readings[name][~np.isnat(readings[name])]
        days = times.astype("datetime64[D]")
        return bool(days.max() > next_year), _breaks(times), not np.isin(near, days).any()

    least = min(map(doubts, possible))
    return [name for name in possible if doubts(name) == least], True


def _unread(times: Times) -> int:
    return int(np.isnat(times).sum())


def _breaks(times: Times) -> int:
    """In the wrong order, each midnight is a leap of a month or a year."""
    return int((np.abs(np.diff(times[~np.isnat(times)])) > _LONG_GAP).sum())


def _dates_in(text: str) -> Times:
    """Dates that a file's name or title writes year first."""
    found = re.findall(r"(?<![0-9])(20[0-9]{2})[-_.]?(0[1-9]|1[0-2])[-_.]?([0-3][0-9])", text)
    return np.array([np.datetime64(f"{y}-{m}", "D") + np.timedelta64(int(d) - 1, "D") for y, m, d in found], "M8[D]")


def _parts(cells: pa.StringArray) -> tuple[Ints, Ints]:
    """The date's numbers and offset of each cell, and the nanoseconds since midnight, which are -1 for no date."""
    parts = np.zeros((5, len(cells)), np.int16)
    parts[_OFFSET] = NO_OFFSET
    nanoseconds = np.full(len(cells), -1, np.int64)
    _, bounds, data = cells.buffers()
    if not len(cells) or not data:
        return parts, nanoseconds
    starts = np.frombuffer(bounds, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    written, starts = data[int(starts[0]) : int(starts[-1])].to_pybytes(), starts - starts[0]
    text = np.frombuffer(written, np.uint8)
    zeroed = written.translate(bytes.maketrans(b"123456789", b"0" * 9))
    shapes = pa.StringArray.from_buffers(len(cells), pa.py_buffer(starts), pa.py_buffer(zeroed)).dictionary_encode()
    shape_of = np.minimum(shapes.indices.to_numpy(), _MAX_SPELLINGS).astype(np.int16)
    by_shape = np.split(np.argsort(shape_of, kind="stable"), np.cumsum(np.bincount(shape_of)))
    for shape, members in zip(shapes.dictionary[:_MAX_SPELLINGS].to_pylist(), by_shape, strict=False):
        spelling = spelling_of(shape)
        if spelling and spelling.date:
            parts[:, members], nanoseconds[members] = _read_alike(text, starts[members].astype(np.intp), spelling)
    return parts, nanoseconds


def _read_alike(text: Ints, starts: Ints, spelling: Spelling) -> tuple[Ints, Ints]:
    def number(span: Span) -> Ints:
        total = np.zeros(len(starts), np.int32)
        for at in range(span[0], min(span[1], span[0] + 9)):
            total *= 10
            total += text[at:].take(starts) - ord("0")
        return total

    zeros = np.zeros(len(starts), np.int32)
    numbers = [number(span) for span in spelling.date]
    if spelling.month:
        numbers.insert(1, zeros + spelling.month)
    hour, minute, second, fraction = [*map(number, spelling.clock), zeros, zeros, zeros, zeros][:4]
    valid = (minute < 60) & (second <= 60) & (hour * 3600 + minute * 60 + second <= 86_400)
    if spelling.afternoon is not None:
        hour = np.where(hour <= 12, hour % 12 + 12 * spelling.afternoon, hour)
    nanoseconds = (hour * 3600 + minute * 60 + second).astype(np.int64) * 10**9
    if len(spelling.clock) == 4:
        nanoseconds += fraction * 10 ** max(0, 9 - spelling.clock[3][1] + spelling.clock[3][0])
    offset = zeros + (NO_OFFSET if spelling.zone_minutes is None else spelling.zone_minutes)
    if spelling.offset:
        hours, minutes = [*map(number, spelling.offset), zeros][:2]
        offset = spelling.sign * (hours * 60 + minutes)
        valid &= (hours <= 14) & (minutes < 60)
    return np.stack([*numbers, zeros + spelling.settled, offset]), np.where(valid, nanoseconds, -1)


def _times(parts: Ints, nanoseconds: Ints, order: str) -> Times:
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(nanoseconds) + 1, _BLOCK))
    return np.concatenate([_block_of_times(parts[:, block], nanoseconds[block], order) for block in blocks])


def _block_of_times(parts: Ints, nanoseconds: Ints, order: str) -> Times:
    settled = parts[_SETTLED] == 1
    year, month, day = (np.where(settled, parts[at], parts[order.index(part)]) for at, part in enumerate("ymd"))
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    valid = (nanoseconds >= 0) & (year >= 1900) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1900) * 12 + month - 1, 0)
    days = _MONTH_STARTS[months] + day - 1
    valid &= days < _MONTH_STARTS[months + 1]
    return np.where(valid, (days * (86_400 * 10**9) + nanoseconds).view("datetime64[ns]"), NO_TIME)
