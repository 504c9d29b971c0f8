"""A forecast as a small chart in plain characters, which any terminal can show."""

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats

WIDTH, HEIGHT = 64, 11
_LABEL_EVERY = 12


def text_fan(times: pd.DatetimeIndex, path: Floats, low: Floats, high: Floats, threshold: float) -> list[str]:
    """`*` is the path and `:` its interval. The threshold is a line of `-` if the interval comes near it."""
    width = min(WIDTH, 4 * len(times))
    shown = np.linspace(0, len(times) - 1, width).round().astype(int)
    bottom, top = float(low.min()), float(high.max())
    if bottom - (top - bottom) / 4 < threshold < bottom:
        bottom = threshold
    step = next(step for step in (0.1, 0.2, 0.5, 1, 2, 3, 4, 5, 10, 20, 50, 1e3) if (top - bottom) / step <= HEIGHT)
    lines = []
    for level in range(round(top / step), round(bottom / step) - 1, -1):
        inside = ((low[shown] / step).round() <= level) & (level <= (high[shown] / step).round())
        blank = "-" if round(threshold / step) == level else " "
        cells = np.where((path[shown] / step).round() == level, "*", np.where(inside, ":", blank))
        lines.append(f"{level * step:z6.{int(step < 1)}f} |{''.join(cells)}".rstrip())
    spelling = "%H:%M" if times[-1] - times[0] <= pd.Timedelta("1D") else "%a %H:%M"
    labelled = times[shown[::_LABEL_EVERY]]
    axis = ("+" + "-" * (_LABEL_EVERY - 1)) * len(labelled)
    labels = "".join(f"{time:{spelling}}".ljust(_LABEL_EVERY) for time in labelled)
    return [*lines, f"{'':8}{axis[:width]}", f"{'':8}{labels}".rstrip()]
