"""A forecast as a small chart in plain characters, which any terminal can show."""

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats

_MOST_COLUMNS, _MOST_ROWS = 64, 11
_MOST_COLUMNS_PER_STEP = 4
_DEGREES_PER_ROW = (0.1, 0.2, 0.5, 1, 2, 3, 4, 5, 10, 20, 50)
_TICK_SPACINGS = tuple(map(pd.Timedelta, ("5min", "15min", "30min", "1h", "2h", "3h", "6h", "12h", "1D", "2D", "7D")))
_LABEL_WIDTH = len("Mon 06:00 ")
_MARGIN = " " * len("  -4.0 |")


def text_fan(times: pd.DatetimeIndex, path: Floats, low: Floats, high: Floats, threshold: float) -> list[str]:
    """`*` is the path and `:` its interval. The threshold is a line of `-` if the interval comes near it."""
    width = min(_MOST_COLUMNS, _MOST_COLUMNS_PER_STEP * len(times))
    bottom, top = float(low.min()), float(high.max())
    if bottom - (top - bottom) / 4 < threshold < bottom:
        bottom = threshold
    degrees = next(
        (step for step in _DEGREES_PER_ROW if top - bottom <= step * _MOST_ROWS), (top - bottom) / _MOST_ROWS
    )

    def rows_of(values: Floats) -> Floats:
        at_columns: Floats = np.interp(np.linspace(0, len(values) - 1, width), np.arange(len(values)), values)
        return (at_columns / degrees).round()

    path_row, low_row, high_row = rows_of(path), rows_of(low), rows_of(high)
    decimals = 1 if degrees < 1 else 0
    lines = []
    for row in range(round(top / degrees), round(bottom / degrees) - 1, -1):
        blank = "-" if row == round(threshold / degrees) else " "
        cells = np.select([path_row == row, (low_row <= row) & (row <= high_row)], ["*", ":"], blank)
        lines.append(f"{row * degrees:z6.{decimals}f} |{''.join(cells)}".rstrip())
    return [*lines, *_time_axis(times[0], times[-1], width)]


def _time_axis(first: pd.Timestamp, last: pd.Timestamp, width: int) -> list[str]:
    """A rule with ticks at round times, and a line of their labels."""
    per_column = max((last - first) / (width - 1), pd.Timedelta("1s"))
    least = per_column * _LABEL_WIDTH
    spacing = next((spacing for spacing in _TICK_SPACINGS if spacing >= least), least.ceil("D"))
    spelling = "%H:%M" if last - first <= pd.Timedelta("1D") else "%a %H:%M"
    rule, labels = ["-"] * width, ""
    for tick in list(pd.date_range(first.ceil(spacing), last, freq=spacing)) or [first]:
        column = round((tick - first) / per_column)
        rule[column] = "+"
        labels = labels.ljust(column) + tick.strftime(spelling)
    return [_MARGIN + "".join(rule), _MARGIN + labels]
