"""Where to hang loggers for a first survey, from nothing but the house's size."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thermafield.advice.places import CELSIUS
from thermafield.advice.wording import amount
from thermafield.core.arrays import Floats
from thermafield.core.errors import InputError
from thermafield.core.geometry import roof_height
from thermafield.core.shown import Shown
from thermafield.core.site import Site
from thermafield.core.units import TemperatureDisplay

MOST_LOGGERS = 1_000
_USUAL_CROP = (0.3, 1.7)
_FROM_WALL = 1.0
_FROM_ROOF = 0.3
_FEWEST_FOR_A_MAST = 8
_LOGGERS_PER_MAST = 9
_THINNEST_CROP_FOR_A_MAST = 0.4
_ASPECT_POWER = 0.4
"""Air changes faster across a long house than along it, so its rows stand closer than its metres suggest."""


@dataclass(frozen=True, repr=False)
class SurveyPlan(Shown):
    site: Site
    points: pd.DataFrame
    """sensor, pole, x, y and z, in the order of a walk through the house."""
    notes: list[str]

    def sentences(self, display: TemperatureDisplay = CELSIUS) -> list[str]:
        poles = self.points["pole"].value_counts()
        masts = int((poles > 1).sum())
        layers = f" On {amount(masts, 'pole')} there are three, to measure how the air is layered." if masts else ""
        return [
            f"Hang {amount(len(self.points), 'logger')} on {amount(len(poles), 'pole')}.{layers}",
            "First lay them side by side for two hours, out of the sun, and give that period as `together` in "
            "site.toml: it cancels their differences.",
            "Shade each logger, let air pass it, and keep it clear of heating pipes and drips.",
            "Log every 5 to 15 minutes for at least a week, in the season that matters and with a clear night in it.",
            "Then `thermafield place SITE` says which few to keep.",
        ]

    def summary(self) -> dict[str, Any]:
        return {"points": self.points, "notes": self.notes}


def survey_plan(site: Site, loggers: int) -> SurveyPlan:
    """An even layout that reaches into the corners, where cold collects and a map could only extrapolate."""
    house = site.house
    if house.length is None or house.width is None:
        raise InputError(
            "A survey plan needs the house's length and width.",
            "Give them under [house] in site.toml, or as --size 60,10,5.",
        )
    if not 1 <= loggers <= MOST_LOGGERS:
        raise InputError(f"A survey takes 1 to {MOST_LOGGERS:,} loggers, not {loggers:,}.")
    bottom, top = site.crop.heights or _USUAL_CROP
    notes = (
        []
        if site.crop.heights
        else [
            f"The crop is taken to stand {bottom:g} to {top:g} m above the floor; `heights` under [crop] in site.toml "
            "changes that."
        ]
    )
    layered = loggers >= _FEWEST_FOR_A_MAST and top - bottom >= _THINNEST_CROP_FOR_A_MAST
    masts = max(1, loggers // _LOGGERS_PER_MAST) if layered else 0
    size = np.array([house.length, house.width])
    inset = np.minimum(_FROM_WALL, size / 8)
    shares = _spread_out(loggers - 2 * masts, house.width / house.length)
    poles = house.origin + inset + shares * (size - 2 * inset)
    ceiling = np.minimum(roof_height(house, poles[:, 1]), house.height or np.inf)
    highest = np.minimum(top, np.maximum(ceiling - _FROM_ROOF, ceiling / 2))
    lowest = np.minimum(bottom, highest / 2)
    middle = np.minimum((bottom + top) / 2, highest)

    is_mast = np.zeros(len(poles), bool)
    for wanted in _spread_out(masts, house.width / house.length) / 2 + 0.25:
        is_mast[np.where(is_mast, np.inf, np.linalg.norm(shares - wanted, axis=1)).argmin()] = True
    heights = [
        (low, min(mid, (low + high) / 2), high) if mast else (mid,)
        for mast, low, mid, high in zip(is_mast, lowest, middle, highest, strict=True)
    ]
    rows = [(pole + 1, *poles[pole], z) for pole in range(len(poles)) for z in heights[pole]]
    points = pd.DataFrame(rows, columns=["pole", "x", "y", "z"]).round({"x": 1, "y": 1, "z": 2})
    points.insert(0, "sensor", [f"S{number:0{max(2, len(str(loggers)))}d}" for number in range(1, loggers + 1)])
    return SurveyPlan(site, points, notes)


def _spread_out(count: int, aspect: float) -> Floats:
    """(count, 2) places in the unit square, row by row and back again. The corners come first as counts grow."""
    if count < 4:
        return np.repeat(_along(count)[:, None], 2, axis=1)
    rows = int(np.clip(round((count * aspect**_ASPECT_POWER) ** 0.5), 2 if count < 8 else 3, count // 2))
    if rows == 2 and count % 2:
        lengths = np.array([count // 2, 1, count // 2])
    else:
        outermost_first = np.argsort(-np.abs(np.arange(rows) - (rows - 1) / 2), kind="stable")
        lengths = np.full(rows, count // rows)
        lengths[outermost_first[: count % rows]] += 1
    places = [
        (x, y)
        for row, (y, length) in enumerate(zip(_along(len(lengths)), lengths, strict=True))
        for x in _along(length)[:: -1 if row % 2 else 1]
    ]
    return np.array(places)


def _along(count: int) -> Floats:
    return np.array([0.5]) if count == 1 else np.linspace(0, 1, count)
