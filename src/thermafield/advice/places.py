"""Places in the crop: where advice looks, and how it names what it finds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.core.errors import InputError
from thermafield.core.geometry import Grid, Spacing, bounds, make_grid, place_name, spacing_that_fits
from thermafield.core.schema import AXES, has_positions, positions, sensor_names
from thermafield.core.units import TemperatureDisplay
from thermafield.geostat.calibration import Z90

CROP_CELLS = 3_000
MOST_CELLS = 2_000_000
MOST_VALUES = 20_000_000_000
CELSIUS = TemperatureDisplay()
ADD_POSITIONS = (
    "The sensors have no positions, so this is about the sensors and not the air between them. "
    "For a map, give each one's x, y and z in metres in sensors.csv."
)
ADD_SENSORS = (
    "A map needs working sensors in two places at least, so this is about the sensors and not the air around them. "
    "Add loggers, above all in the corners; `thermafield place --loggers 12` proposes a layout."
)
_ON_THE_EDGE = 1e-6


@dataclass(frozen=True)
class Interval:
    """A best estimate and its 90 % interval. NaN where it cannot be had."""

    value: float
    low: float
    high: float

    @classmethod
    def of_draws(cls, draws: Floats) -> Self:
        return cls(*map(float, np.quantile(draws, (0.5, 0.05, 0.95))))

    @classmethod
    def about(cls, value: float, std: float) -> Self:
        return cls(float(value), float(value - Z90 * std), float(value + Z90 * std))


@dataclass(frozen=True)
class Place:
    name: str
    sensor: str
    """The sensor that hangs there, or the nearest."""
    x: float
    y: float
    z: float
    has_height: bool = True
    """False on a plan, where z is 0 for want of any."""

    def __str__(self) -> str:
        if np.isnan(self.x):
            return self.name
        height = f", z {self.z:z.1f}" if self.has_height else ""
        return f"{self.name} (x {self.x:z.1f}, y {self.y:z.1f}{height} m)"


def landmarks(readings: xr.Dataset, working: Bools) -> xr.Dataset:
    """The site with only its working sensors, so that no finding is named after a broken one."""
    return readings.isel(time=slice(1)).isel(sensor=working)


def place_at(readings: xr.Dataset, point: Floats) -> Place:
    nearest = int(np.nanargmin(np.linalg.norm(positions(readings) - point, axis=1)))
    return _place(readings, place_name(readings, point), sensor_names(readings)[nearest], point)


def sensor_place(readings: xr.Dataset, index: int) -> Place:
    name = sensor_names(readings)[index]
    return _place(readings, f"sensor {name}", name, positions(readings)[index])


def _place(readings: xr.Dataset, name: str, sensor: str, point: Floats) -> Place:
    x, y, z = map(float, point)
    return Place(name, sensor, x, y, z, has_height=bool(np.isfinite(readings.variables["z"].values).any()))


def sensor_table(readings: xr.Dataset, **columns: Floats | Ints) -> pd.DataFrame:
    """A row for each sensor: its name, its position and `columns`."""
    where = dict(zip(AXES, positions(readings).T, strict=True))
    return pd.DataFrame({"sensor": sensor_names(readings), **where, **columns})


def why_no_map(readings: xr.Dataset, working: Bools) -> str | None:
    """What to add before the `working` sensors can give a map, or None if they can."""
    at = positions(readings)[working]
    if len(np.unique(at[np.isfinite(at[:, 0])], axis=0)) > 1:
        return None
    return ADD_SENSORS if has_positions(readings) or working.sum() < 2 else ADD_POSITIONS


def sensors_in_crop(readings: xr.Dataset) -> Bools:
    """For each sensor, whether it is known to hang inside the house, at the crop's heights."""
    at = positions(readings)
    if not has_positions(readings):
        return np.zeros(len(at), bool)
    low, high = bounds(readings, crop_only=True)
    inside: Bools = ((at >= low - _ON_THE_EDGE) & (at <= high + _ON_THE_EDGE)).all(axis=1)
    return inside


@dataclass(frozen=True)
class Crop:
    """The points that stand for the crop, layer by layer: a grid's cells under the roof, and some between them.

    Those between are where a grid would step over the extreme: the sensors, on which a map's peaks tend to sit, and
    the default grid's cells where a coarser one was asked for.
    """

    grid: Grid
    points: Floats
    cell: Ints
    """Each point's index in the grid, or -1 for one between the cells."""
    layer: Ints

    @cached_property
    def weights(self) -> Floats:
        """The share of the crop's volume that each point stands for."""
        z, y, x = (_widths(nodes) for nodes in (self.grid.z, self.grid.y, self.grid.x))
        volume = np.where(self.cell >= 0, (z[:, None, None] * y[:, None] * x).ravel()[self.cell], 0.0)
        shares: Floats = volume / volume.sum()
        return shares

    def on_grid(self, values: Floats) -> Floats:
        """(..., point) values as (..., z, y, x), with NaN above the roof."""
        cells = np.full((*values.shape[:-1], self.grid.size), np.nan)
        cells[..., self.cell[self.cell >= 0]] = values[..., self.cell >= 0]
        return cells.reshape(*values.shape[:-1], *self.grid.shape)

    def gathered(self, amounts: Floats) -> Floats:
        """(z, y, x) sums of the points' amounts, those between the cells going to the nearest one under the roof."""
        grid, totals = self.grid, self.on_grid(amounts)
        between = (self.cell < 0) & (amounts > 0)
        x, y, z = self.points[between].T[..., None]
        layers, rows = np.nonzero(np.isfinite(totals[..., 0]))
        nearest = np.hypot(z - grid.z[layers], y - grid.y[rows]).argmin(axis=1)
        np.add.at(totals, (layers[nearest], rows[nearest], np.abs(x - grid.x).argmin(axis=1)), amounts[between])
        return totals

    def maps(self, variables: Mapping[str, tuple[Floats, str]], leading: tuple[str, ...] = ()) -> xr.Dataset:
        """A dataset of (values on the grid, unit) pairs."""
        dims = (*leading, "z", "y", "x")
        return xr.Dataset(
            {name: (dims, values, {"units": unit}) for name, (values, unit) in variables.items()},
            coords={axis: (axis, getattr(self.grid, axis), {"units": "m"}) for axis in AXES},
        )


def crop_of(readings: xr.Dataset, spacing: Spacing = None, cells: int = CROP_CELLS, cost_per_cell: int = 1) -> Crop:
    """The crop at `spacing`, or in about `cells` cells. `cost_per_cell` counts the values to be worked out for each."""
    grid = make_grid(readings, spacing, crop_only=True, cells=cells)
    most = min(MOST_CELLS, MOST_VALUES // cost_per_cell)
    if spacing is not None and grid.size > most:
        extent = np.ptp(bounds(readings, crop_only=True), axis=0)
        raise InputError(
            f"That spacing gives {grid.size:,} cells, and for this record the limit is {most:,}.",
            f"A spacing of {spacing_that_fits(extent, most):g} m fits.",
        )
    sensors = positions(readings)[sensors_in_crop(readings)]
    grid = replace(grid, z=_through_layers(grid.z, np.unique(sensors[:, 2])))
    under_roof = np.flatnonzero(grid.inside())
    if not len(under_roof):
        raise InputError("The crop's heights lie above the roof.", "Correct `heights` or the house in site.toml.")
    between = sensors
    if spacing is not None and np.less(grid.shape, make_grid(readings, crop_only=True, cells=cells).shape).any():
        between = crop_points(readings, cells)
    points = np.vstack([grid.points()[under_roof], between])
    cell = np.concatenate([under_roof, np.full(len(between), -1)])
    layer = np.searchsorted((grid.z[1:] + grid.z[:-1]) / 2, points[:, 2])
    order = np.argsort(layer, kind="stable")
    return Crop(grid, points[order], cell[order], layer[order])


def crop_points(readings: xr.Dataset, cells: int = CROP_CELLS) -> Floats:
    return crop_of(readings, cells=cells).points


def _through_layers(nodes: Floats, heights: Floats) -> Floats:
    """The nodes, with inner ones moved onto the sensors' heights where those form a few layers."""
    moved = nodes.copy()
    if len(heights) <= len(nodes):
        for height in heights:
            nearest = np.abs(nodes - height).argmin()
            if 0 < nearest < len(nodes) - 1:
                moved[nearest] = height
    return moved


def _widths(nodes: Floats) -> Floats:
    return np.diff([nodes[0], *(nodes[1:] + nodes[:-1]) / 2, nodes[-1]]) if len(nodes) > 1 else np.ones(1)
