"""The coldest or warmest place in single frames: for a live map, or for the frames of a forecast."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from thermafield.advice.crop import crop_of
from thermafield.advice.draws import DRAWS, simulated_errors
from thermafield.advice.measured import Measured
from thermafield.advice.places import Interval, Place, place_at, sensor_place, why_no_map
from thermafield.core.arrays import Floats
from thermafield.core.schema import site_of
from thermafield.field.base import Reconstructor, Rows, Surface
from thermafield.quality.checks import checked, usable


@dataclass(frozen=True)
class FrameExtreme:
    temperature: Interval
    place: Place
    chance: float
    """That some place in the crop is past the threshold."""


def frame_extreme(
    readings: xr.Dataset,
    model: Reconstructor | None,
    row: int = -1,
    *,
    threshold: float | None = None,
    warmest: bool = False,
) -> FrameExtreme | None:
    """The crop's lowest (or highest) air temperature in one frame, or None if no sensor reports in it.

    `threshold` is by default the site's for frost (or heat). With no model or no positions, or where the map swings
    far outside the readings, the answer is about the sensors.
    """
    readings = checked(readings)
    rows = np.arange(readings.sizes["time"])[[row]]
    if np.isnan(usable(readings)[rows]).all():
        return None
    sign, limits = -1 if warmest else 1, site_of(readings).thresholds
    if threshold is None:
        threshold = limits.heat if warmest else limits.frost
    surface, points = _surface(readings, model)
    field = surface.estimate(rows)[0]
    point = int(np.nan_to_num(sign * field, nan=np.inf).argmin())
    if model and points is not None:
        measured = Measured.of(readings, model)
        if np.isnan(field[point]) or measured.contradicts(model, field[[point]], rows, points[[point]])[0]:
            surface, points, field = measured, None, measured.estimate(rows)[0]
            point = int(np.nanargmin(sign * field))
    draws = _draws(surface, field, int(rows[0]), warmest, DRAWS)
    place = sensor_place(readings, point) if points is None else place_at(readings, points[point])
    return FrameExtreme(Interval.of_draws(draws), place, float(np.mean(sign * draws < sign * threshold)))


def extreme_draws(
    readings: xr.Dataset,
    model: Reconstructor | None,
    rows: Rows = slice(None),
    warmest: bool = False,
    draws: int = DRAWS,
) -> Floats:
    """(row, draw) simulations of each frame's lowest (or highest) air temperature; NaN where no sensor reports.

    Draw k rests on the same random field in every frame.
    """
    readings = checked(readings)
    surface, _ = _surface(readings, model)
    chosen = np.arange(readings.sizes["time"])[rows]
    simulated = np.full((len(chosen), draws), np.nan)
    for index, row in enumerate(chosen):
        field = surface.estimate(chosen[[index]])[0]
        if np.isfinite(field).any():
            simulated[index] = _draws(surface, field, int(row), warmest, draws)
    return simulated


def _surface(readings: xr.Dataset, model: Reconstructor | None) -> tuple[Surface, Floats | None]:
    if model is None or why_no_map(readings, np.ones(readings.sizes["sensor"], bool)):
        return Measured.of(readings, model), None
    points = crop_of(readings).points
    return model.surface(readings, points), points


def _draws(surface: Surface, field: Floats, row: int, warmest: bool, draws: int) -> Floats:
    extremes: Floats = (np.fmax if warmest else np.fmin).reduce(field + simulated_errors(surface, row, draws), axis=1)
    return extremes
