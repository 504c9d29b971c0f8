"""The house at any time: a floor plan, two sections and a 3D view, under one time slider."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from thermafield.advice.extremes import ColdSpots
from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.core.clock import local_times, step_of
from thermafield.core.geometry import CELL_BUDGET, Grid, bounds, make_grid, roof_height
from thermafield.core.schema import AXES, positions, sensor_names
from thermafield.core.units import TemperatureDisplay
from thermafield.field.base import Reconstructor
from thermafield.geostat.calibration import Z90
from thermafield.report.blocks import caption
from thermafield.report.colours import AMOUNT, TEMPERATURE
from thermafield.report.maps import View, X, Y, Z
from thermafield.report.packing import Frames, compress, packed, widen
from thermafield.report.page import Section
from thermafield.report.shading import Shading, number_text, round_values
from thermafield.report.templating import embedded_json, render
from thermafield.report.words import duration_text, ends_text

MOST_FRAMES = 4_400
TOLERANCE = 0.05
"""°C that the page's temperatures aim to stay within, of the model's."""

_FEWEST_CELLS = 5_000
_SAMPLED_CELLS = 5_000
_MOST_NUMBERS = 1_900_000
"""In the patterns and their weights. This many make 5 MB of the page."""
_FRAMES_FOR_SCALES = 48
_WIDE = 2.5
_ROUND_INTERVALS = pd.to_timedelta([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440], "min")
_VIEW_NAMES = {Z: "Floor plan", Y: "Section along the house", X: "Section across the house"}


@dataclass(frozen=True)
class Film:
    """The field at the frames that the slider can show."""

    grid: Grid
    rows: Ints
    stride: int
    temperature: Frames
    std: Frames

    @classmethod
    def of(cls, readings: xr.Dataset, model: Reconstructor, found: ColdSpots) -> Self:
        grid, stride = page_grid(readings), _stride(readings)
        rows = np.union1d(np.arange(0, readings.sizes["time"], stride), _record_rows(readings, found))
        points, room = grid.points(), _MOST_NUMBERS // (grid.size + len(rows))
        whole = model.surface(readings, points)
        sample = model.surface(readings, np.random.default_rng(0).permutation(points)[:_SAMPLED_CELLS])
        temperature = compress(sample.estimate, rows, TOLERANCE / 2, most_patterns=3 * room // 4)
        std = compress(sample.std, rows, TOLERANCE, most_patterns=room - len(temperature.patterns))
        return cls(grid, rows, stride, widen(temperature, whole.estimate, rows), widen(std, whole.std, rows))

    def usual_std(self) -> Floats:
        """(z, y, x) mean over time."""
        usual: Floats = np.nanmean(self.std.weights, axis=0) @ self.std.patterns
        return usual.reshape(self.grid.shape)


def explorer_section(readings: xr.Dataset, film: Film, found: ColdSpots, display: TemperatureDisplay) -> Section:
    grid, views = film.grid, _views(film.grid)
    coldest, warmest = np.searchsorted(film.rows, _record_rows(readings, found)).tolist()
    in_crop = _cells_within(grid, bounds(readings, crop_only=True))
    means = film.temperature.weights @ film.temperature.patterns[:, in_crop].mean(axis=1)
    shadings = _shadings(film, means, [coldest, warmest], display)
    times, at = local_times(readings)[film.rows], positions(readings)
    placed = np.isfinite(at[:, 0])
    data = {
        "nodes": [grid.x, grid.y, grid.z],
        "roof": np.minimum(roof_height(grid.house, np.linspace(grid.y[0], grid.y[-1], 201)), grid.z[-1]).round(4),
        "views": [_view_data(view) for view in views],
        "mirrored": grid.house.y_side == "right",
        "seconds": times.as_unit("s").astype(np.int64).to_numpy(),
        "showsClock": found.has_nights,
        "temperature": film.temperature.packed(),
        "std": film.std.packed(),
        "means": packed(means[None]),
        "amongSensors": _box_nodes(grid, np.array([at[placed].min(axis=0), at[placed].max(axis=0)])),
        "sensors": list(zip(np.array(sensor_names(readings))[placed].tolist(), at[placed].tolist(), strict=True)),
        "moments": {
            name: {"frame": frame, "point": [getattr(side.record.place, axis) for axis in AXES]}
            for name, frame, side in (("coldest", coldest, found.cold), ("warmest", warmest, found.heat))
        },
        "unit": {"symbol": display.symbol, "factor": display.difference(1.0), "zero": display.level(0.0), "z90": Z90},
        "shadings": {
            mode: {"low": shading.low, "step": shading.step, "colours": shading.colours}
            for mode, shading in shadings.items()
        },
    }
    canvas = Markup('<canvas role="img" aria-label="{}"></canvas>')
    body = render(
        "explorer.html",
        data=embedded_json(data),
        frames=len(film.rows),
        trace=_trace(means),
        period=ends_text(readings),
        heights=[number_text(round(z, 2)) for z in grid.z.tolist()],
        views=[
            (
                _VIEW_NAMES[v.through],
                v.shape > _WIDE and views[0].shape > _WIDE,
                v.drawing(canvas.format(_VIEW_NAMES[v.through])),
            )
            for v in views
        ],
        solid=min(grid.shape) > 1,
        legends={mode: shading.legend() for mode, shading in shadings.items()},
    )
    step = step_of(readings)
    interval = duration_text(step * film.stride) if step and film.stride > 1 else ""
    note = interval and f"The slider has a frame every {interval}, and the coldest and warmest moment."
    lead = "Each colour means the same at every time, so moments can be compared."
    return Section("The house at any time", [body, caption(note)], lead, short_title="Map")


def page_grid(readings: xr.Dataset) -> Grid:
    """The default grid, with round heights to choose from. Many sensors bring many patterns, and so fewer cells."""
    at = positions(readings).T
    cells = int(np.clip(0.6 * _MOST_NUMBERS / len(at[X]), _FEWEST_CELLS, CELL_BUDGET))
    even = make_grid(readings, cells=cells).z
    # Twice the heights are round, which allows steps of a quarter.
    regular = round_values(2 * even[0], 2 * even[-1], max(6, round(1.4 * len(even)))) / 2
    heights = _through(np.union1d(regular, even[[0, -1]]), at[Z])
    plan = make_grid(readings, cells=cells * len(even) // max(len(heights), len(even)))
    return Grid(_through(plan.x, at[X]), _through(plan.y, at[Y]), heights, plan.house)


def _through(nodes: Floats, sensors: Floats) -> Floats:
    """Where the sensors hang in a few rows or layers, nodes at those take the place of the nearest others."""
    rows = np.unique(sensors.round(2))
    rows = rows[(rows > nodes[0]) & (rows < nodes[-1])]
    exact = np.union1d(nodes[[0, -1]], rows if len(rows) <= max(6, len(nodes) * 2 / 3) else [])
    apart = np.abs(nodes[:, None] - exact).min(axis=1) > np.ptp(nodes) / len(nodes) / 2
    return np.union1d(exact, nodes[apart])


def _stride(readings: xr.Dataset) -> int:
    """Every how many rows a frame is kept: a round interval, so that each day shows the same hours."""
    least, step = -(-readings.sizes["time"] // MOST_FRAMES), step_of(readings)
    if step is None or least == 1:
        return 1
    strides = (interval // step for interval in _ROUND_INTERVALS if not interval % step)
    return next((int(stride) for stride in strides if stride >= least), least)


def _record_rows(readings: xr.Dataset, found: ColdSpots) -> Ints:
    return np.searchsorted(readings.variables["time"].values, [found.cold.record.time, found.heat.record.time])


def _views(grid: Grid) -> list[View]:
    first = View.clearest(grid)
    others = [View(grid, right, up) for right, up in ((X, Y), (X, Z), (Y, Z)) if (right, up) != (first.right, first.up)]
    return [first, *(view for view in others if min(len(view.nodes(view.right)), len(view.nodes(view.up))) > 1)]


def _view_data(view: View) -> dict[str, Any]:
    axes = {"right": view.right, "up": view.up, "through": view.through}
    return axes | {"sides": view.edges(view.right), "ends": view.edges(view.up)}


def _box_nodes(grid: Grid, box: Floats) -> list[list[int]]:
    """For each axis, the first and last node of a box."""
    axes = (grid.x, grid.y, grid.z)
    return [np.abs(nodes[:, None] - ends).argmin(axis=0).tolist() for nodes, ends in zip(axes, box.T, strict=True)]


def _cells_within(grid: Grid, box: Floats) -> Bools:
    within = np.zeros(grid.shape, bool)
    within[tuple(slice(first, last + 1) for first, last in reversed(_box_nodes(grid, box)))] = True
    return within.ravel() & grid.inside()


def _shadings(film: Film, means: Floats, extremes: list[int], display: TemperatureDisplay) -> dict[str, Shading]:
    """One scale for the whole record in each mode, from its two extremes and a sample of its frames."""
    known = np.flatnonzero(np.isfinite(means))
    sample = np.random.default_rng(0).permutation(known)[:_FRAMES_FOR_SCALES]
    frames, inside = np.union1d(sample, extremes), film.grid.inside()
    values = film.temperature.values(frames)[:, inside]
    low, high = display.level(float(values.min())), display.level(float(values.max()))
    spare = max(0.0, 2 - (high - low)) / 2
    reach = display.difference(np.quantile(np.abs(values - means[frames, None])[:, ::3], [0.99]))
    doubt = display.difference(Z90 * np.quantile(film.std.values(frames)[:, inside][:, ::3], [0.99]))
    return {
        "difference": Shading.of_differences(reach, f"Difference from the house’s mean, {display.symbol}"),
        "temperature": Shading.between(low - spare, high + spare, TEMPERATURE, display.symbol, steps=56),
        "uncertainty": Shading.of_amounts(doubt, AMOUNT, f"Nine times in ten within ± {display.symbol}", least=0.5),
    }


def _trace(means: Floats) -> str:
    """An SVG path of the house's mean, with a unit of width for each frame and a height of 100."""
    heights = 95 - 90 * (means - np.nanmin(means)) / np.maximum(np.nanmax(means) - np.nanmin(means), 1)
    known = np.isfinite(heights)
    follows = np.concatenate([[False], known[:-1]])
    return "".join(f"{'L' if follows[frame] else 'M'}{frame} {heights[frame]:.0f}" for frame in np.flatnonzero(known))
