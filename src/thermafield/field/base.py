"""What every reconstructor does. A method supplies `_fit` and `_surface`; the rest is built here."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from thermafield.core.arrays import Bools, Floats, Ints, blocks
from thermafield.core.errors import InputError, warn
from thermafield.core.geometry import Spacing, make_grid
from thermafield.core.labelled import labelled, variables
from thermafield.core.schema import AXES, require_positions, site_and_zone, with_notes
from thermafield.core.threads import own_threads
from thermafield.core.variables import TEMPERATURE, Variable
from thermafield.field.limits import require_memory
from thermafield.quality.prepared import Prepared, Readings, prepare
from thermafield.quality.variables import of_variable, variable_in

Rows = slice | Ints
Points = pd.DataFrame | ArrayLike
"""A table with the columns x, y and z, or rows of those three numbers."""

_BLOCK_WEIGHTS = 50_000_000
_FRAMES_AT_ONCE = 256


class Recipe(NamedTuple):
    """The arguments of `reconstructor`."""

    name: str
    variable: str
    settings: Mapping[str, Any]


class Surface(ABC):
    """A fitted model's field at fixed points, for every time of some readings.

    Building it does the work that all times share, so ask one surface for many chunks of rows.
    """

    @abstractmethod
    def estimate(self, rows: Rows) -> Floats:
        """(row, point) °C, NaN at times when no sensor reports."""

    @abstractmethod
    def std(self, rows: Rows) -> Floats:
        """(row, point) calibrated spread of a real sensor's reading about the estimate. It may be read-only."""

    @abstractmethod
    def errors(self, row: int, draws: int) -> Floats:
        """A new (draw, point) array of conditional simulations of the air minus the estimate, without sensor noise.

        Draw k rests on the same random field for every row and every set of points, since what the sensors miss
        tends to persist. So the lowest of `estimate + errors[k]` over a night is one draw of that night's minimum.
        """

    def mean(self, rows: Ints) -> Floats:
        """(point,) mean of `estimate` over some rows, or NaN if it lacks one. A linear method needs only one frame."""
        sums = (self.estimate(rows[some]).sum(axis=0, dtype=float) for some in blocks(len(rows), 1, _FRAMES_AT_ONCE))
        mean: Floats = reduce(np.add, sums) / len(rows)
        return mean

    def errors_towards(self, sign: int, rows: Rows, peak: int, draws: int) -> Floats:
        """`errors` for the row `peak`, at the size that bears on the lowest of `sign` times the field in `rows`."""
        return self.errors(peak, draws)

    def kriging_variance(self, rows: Rows) -> Floats:
        """(row, point) textbook variance, with no calibration."""
        raise InputError("This method has no kriging variance.", "Use `std`, or a method that kriges.")


class Reconstructor(ABC):
    """What `reconstructor` gives. Results are in °C, and `std` is that of a real sensor's reading about the estimate.

    A subclass overrides only the methods that start with `_`, and never sees readings from both sides of a wall.
    """

    name: str
    overshoot: float = 0.15
    """The share of a frame's range by which a sound map may pass its readings, between the sensors."""
    varies_in_plan: bool = True
    """False for a map that is the same all over the floor, and so cannot show a spot."""
    levels_steps: bool = True
    """Whether a step between two groups of sensors, with no stated wall, is taken out before it sees the readings."""
    notes: list[str]
    """What the user should know about the fit. Every result carries them."""
    variable: Variable = TEMPERATURE
    """What it maps. Results hold it under its name, where the docstrings here say `temperature`."""
    recipe: Recipe | None = None
    """None for one that `reconstructor` did not make."""
    _learnt_from: tuple[xr.Dataset, list[int]] | None = None
    """The readings that `save` stores, and their checksums at the time of the fit."""
    _walled: "Reconstructor | None" = None
    """What answers in this one's place, where the readings that it was fitted to span a wall."""

    def __repr__(self) -> str:
        if not hasattr(self, "notes"):
            return f"Reconstructor {self.name!r}, not fitted"
        details = [f"{label}: {text}" for label, text in self.describe().items()]
        return "\n  ".join([f"Reconstructor {self.name!r}, fitted", *details, *self.notes])

    @own_threads()
    def fit(self, readings: Readings) -> Self:
        """Learns how the house's air varies, and returns the model. `grid`, `predict` and `fill` then give results."""
        from thermafield.field.walls import across_walls  # Its classes derive from this one.

        readings, self._walled, self._learnt_from = prepare(readings), None, None
        self._fitted_by(across_walls(self, readings), readings)
        if self.recipe:
            self._learnt_from = readings.dataset.copy(), _checksums(readings.dataset)
        return self

    def save(self, path: Path | str) -> None:
        """Write the fitted model to one file, which `load_reconstructor` opens. It holds the readings of the fit."""
        from thermafield.field.saving import save_reconstructor  # It needs the registry, which needs this class.

        if self.recipe is None or self._learnt_from is None:
            raise InputError("Only a fitted model from `tf.reconstructor` can be saved.", "Call `fit(readings)` first.")
        readings, checksums = self._learnt_from
        if _checksums(readings) != checksums:
            raise InputError("The readings were changed in place after the fit.", "Fit the model again, then save it.")
        save_reconstructor(self.recipe._replace(settings=self._settled(self.recipe.settings)), readings, path)

    def fit_as_one_room(self, readings: Readings) -> Self:
        """`fit`, for a method within another, whose readings have been parted at the walls already."""
        return self._fitted_by(None, prepare(readings))

    def _fitted_by(self, walled: "Reconstructor | None", readings: Prepared) -> Self:
        self._walled = walled
        self.notes = self._answering.notes = []
        try:
            self._answering._fit(readings)
        except BaseException:
            del self.notes  # A model that is half fitted must not answer.
            raise
        return self

    def surface(self, readings: Readings, points: Floats) -> Surface:
        """The field at (point, 3) positions, to be taken a chunk of times at a time."""
        readings = prepare(readings)
        require_positions(readings.dataset)
        return self._answering._surface(self._ready(readings), np.asarray(points, float))

    def predict(self, readings: Readings, at: Points, kriging_variance: bool = False) -> xr.Dataset:
        """`temperature` and `std` as (time, point), at some points.

        Args:
            readings: Those of the fit, or others from the same sensors.
            at: A table with x, y and z in metres, or (point, 3) rows of them.
            kriging_variance: Whether to add the textbook variance in °C², which has no calibration.
        """
        readings, at = self._ready(readings), as_table(at)
        points = points_of(at, readings)
        coordinates = {axis: ("point", points[:, index], {"units": "m"}) for index, axis in enumerate(AXES)}
        fields = self._fields(readings, points, kriging_variance)
        return self._result(readings, fields, ("point",), {"point": at.index.to_numpy(), **coordinates})

    @own_threads()
    def grid(self, readings: Readings, spacing: Spacing = None, kriging_variance: bool = False) -> xr.Dataset:
        """`temperature` and `std` as (time, z, y, x), NaN above the roof and outside the walls.

        Args:
            readings: Those of the fit, or others from the same sensors.
            spacing: Metres between nodes: one number, or one each for x, y and z. By default it suits the house.
            kriging_variance: Whether to add the textbook variance in °C², which has no calibration.
        """
        readings = self._ready(readings)
        grid = make_grid(readings.dataset, spacing)
        require_memory(readings.dataset, grid, variables=2 + kriging_variance)
        fields = self._fields(readings, grid.points(), kriging_variance)
        outside = ~grid.inside().reshape(grid.shape)
        for name, flat in fields.items():
            fields[name] = flat.reshape(len(flat), *grid.shape)
            if outside.any():
                fields[name] = np.require(fields[name], requirements="W")
                blank(fields[name], outside)
        coordinates = {axis: (axis, getattr(grid, axis), {"units": "m"}) for axis in AXES}
        return self._result(readings, fields, ("z", "y", "x"), coordinates)

    def fill(self, readings: Readings) -> xr.Dataset:
        """`temperature` and `std` as (time, sensor): the reading where it is usable, and an estimate elsewhere."""
        readings = self._ready(readings)
        (estimate, std), own = self._answering._at_sensors(readings), of_variable(readings, self.variable.name)
        measured = own.known
        np.copyto(std, np.sqrt(own.noise), where=measured)
        fields = {self.variable.name: np.where(measured, own.values, estimate), "std": std}
        about_sensors = {
            name: column for name, column in readings.dataset.coords.variables.items() if column.dims == ("sensor",)
        }
        filled = self._result(readings, fields, ("sensor",), about_sensors)
        return filled.assign(variables(estimated=(("time", "sensor"), ~measured & np.isfinite(estimate))))

    def filled_values(self, readings: Readings) -> Floats:
        """The `temperature` of `fill` as a plain array."""
        return self._answering._filled_values(self._ready(readings))

    def remembered(self) -> list[str]:
        """The sensors that it can estimate from their history, with no reading of theirs."""
        return self._answering._remembered()

    def describe(self) -> dict[str, str]:
        """What was fitted, in words for the technical reader."""
        return self._answering._describe()

    def notes_on(self, readings: Prepared) -> list[str]:
        """What the user should know about a result for these readings."""
        return self._answering._notes_on(readings)

    @abstractmethod
    def _fit(self, readings: Prepared) -> None: ...

    @abstractmethod
    def _surface(self, readings: Prepared, points: Floats) -> Surface: ...

    def _filled_values(self, readings: Prepared) -> Floats:
        """A method may give them faster, since they need no `std`."""
        return self.fill(readings).variables[self.variable.name].values

    def _settled(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """Settings that give the same fit, with whatever was slow to learn given ready-made."""
        return settings

    def _remembered(self) -> list[str]:
        return []

    def _describe(self) -> dict[str, str]:
        return {}

    def _notes_on(self, readings: Prepared) -> list[str]:
        return self.notes

    @property
    def _answering(self) -> "Reconstructor":
        return self._walled or self

    def _at_sensors(self, readings: Prepared) -> tuple[Floats, Floats]:
        """(time, sensor) estimate and std. Only those of the missing readings are used, and std is the caller's."""
        at = readings.positions
        placed = np.isfinite(at[:, 0])
        surface = self.surface(readings, at[placed])
        estimate, std = np.full((2, len(readings.times), len(at)), np.nan)
        estimate[:, placed], std[:, placed] = surface.estimate(slice(None)), surface.std(slice(None))
        return estimate, std

    def _warn(self, text: str) -> None:
        self.notes.append(text)
        warn(text, stacklevel=5)

    def _ready(self, readings: Readings) -> Prepared:
        if not hasattr(self, "notes"):
            raise InputError(f"The {self.name} model is not fitted yet.", "Call `fit(readings)` first.")
        return prepare(readings)

    def _fields(self, readings: Prepared, points: Floats, kriging_variance: bool) -> dict[str, Floats]:
        every = slice(None)

        def in_block(block: slice) -> dict[str, Floats]:
            surface = self.surface(readings, points[block])
            fields = {self.variable.name: surface.estimate(every), "std": surface.std(every)}
            return fields | ({"kriging_variance": surface.kriging_variance(every)} if kriging_variance else {})

        parts = blocks(len(points), len(readings.names), _BLOCK_WEIGHTS)
        if len(parts) <= 1:
            return in_block(every)
        whole: dict[str, Floats] = {}
        for block in parts:
            for name, part in in_block(block).items():
                whole.setdefault(name, np.empty((len(part), len(points)), np.float32))[:, block] = part
        return whole

    def _result(
        self,
        readings: Prepared,
        fields: dict[str, Floats],
        dimensions: tuple[str, ...],
        coordinates: Mapping[Any, Any],
    ) -> xr.Dataset:
        attributes = _attributes(variable_in(readings, self.variable.name))
        result = labelled(
            {name: (("time", *dimensions), field, attributes[name]) for name, field in fields.items()},
            coords={"time": readings.dataset.variables["time"], **coordinates},
            attrs=site_and_zone(readings.dataset),
        )
        return with_notes(result.assign_attrs(method=self.name), self.notes_on(readings))


def blank(frames: Floats, outside: Bools) -> None:
    """Sets to NaN, in (time, ...) frames, the cells that a mask of one frame's shape marks."""
    # Whole rows are far faster than single cells, and are all that a roof takes away.
    rows = np.asarray(outside.all(axis=-1))
    frames[:, rows if (outside == rows[..., None]).all() and outside.ndim > 1 else outside] = np.nan


def _checksums(readings: xr.Dataset) -> list[int]:
    """The sums of the numbers' bits, which cost far less than a copy of a long record."""
    numbers = (variable.values for variable in readings.variables.values() if variable.dtype.kind in "fiu")
    return [int(values.view(f"u{values.itemsize}").sum()) for values in numbers]


def _attributes(variable: Variable) -> dict[str, dict[str, str]]:
    units = {"units": variable.units} if variable.units else {}
    squared = {"units": "K2" if variable.units == "degC" else f"({variable.units})2"} if variable.units else {}
    return {
        variable.name: {**units, "long_name": variable.long_name},
        "std": {**units, "long_name": "standard deviation of a reading about the estimate"},
        "kriging_variance": {**squared, "long_name": "ordinary kriging variance"},
    }


def as_table(at: Points) -> pd.DataFrame:
    if isinstance(at, pd.DataFrame):
        return at
    try:
        return pd.DataFrame(np.atleast_2d(np.asarray(at, float)), columns=list(AXES))
    except (TypeError, ValueError):
        raise InputError("These are not points.", "Give rows of x, y and z in metres, or a table of them.") from None


def points_of(at: pd.DataFrame, readings: Prepared) -> Floats:
    """(point, 3) metres. A site with no heights is a plan at z = 0."""
    points: Floats = at.reindex(columns=AXES).apply(pd.to_numeric, errors="coerce").to_numpy(float, copy=True)
    if np.isnan(readings.dataset.variables["z"].values).all():
        points[:, 2] = 0.0
    if not np.isfinite(points).all():
        row, axis = np.argwhere(~np.isfinite(points))[0]
        raise InputError(f"Point {at.index[row]} has no number for {AXES[axis]}.", "Give x, y and z in metres.")
    return points
