"""What every reconstructor does. A method supplies `_fit` and `_surface`; the rest is built here."""

import warnings
from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.core.arrays import Floats, Ints
from thermafield.core.errors import InputError, ThermafieldWarning
from thermafield.core.geometry import Spacing, make_grid
from thermafield.core.schema import AXES, positions, require_positions, with_notes
from thermafield.field.limits import require_memory
from thermafield.field.sensors import sensor_noise
from thermafield.quality.checks import checked, usable

Rows = slice | Ints

_BLOCK_WEIGHTS = 50_000_000
_VARIABLES = {
    "temperature": {"units": "degC", "long_name": "air temperature"},
    "std": {"units": "degC", "long_name": "standard deviation of a reading about the estimate"},
    "kriging_variance": {"units": "K2", "long_name": "ordinary kriging variance"},
}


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
        """(draw, point) conditional simulations of the air minus the estimate, without sensor noise.

        Draw k rests on the same random field for every row and every set of points, since what the sensors miss
        tends to persist. So the lowest of `estimate + errors[k]` over a night is one draw of that night's minimum.
        """

    def kriging_variance(self, rows: Rows) -> Floats:
        """(row, point) textbook variance, with no calibration."""
        raise InputError("This method has no kriging variance.", "Use `std`, or a method that kriges.")


class Reconstructor(ABC):
    name: ClassVar[str]
    notes: list[str]
    """What the user should know about the fit. Every result carries them."""

    def fit(self, readings: xr.Dataset) -> Self:
        readings = checked(readings)
        self.notes = []
        self._fit(readings)
        return self

    def surface(self, readings: xr.Dataset, points: Floats) -> Surface:
        """The field at (point, 3) positions, to be taken a chunk of times at a time."""
        require_positions(readings)
        return self._surface(self._ready(readings), np.asarray(points, float))

    def predict(self, readings: xr.Dataset, at: pd.DataFrame, kriging_variance: bool = False) -> xr.Dataset:
        """`temperature` and `std` as (time, point), at the rows of a table with columns x, y and z."""
        points = points_of(at, readings)
        coordinates = {axis: ("point", points[:, index], {"units": "m"}) for index, axis in enumerate(AXES)}
        fields = self._fields(readings, points, kriging_variance)
        return self._result(readings, fields, ("point",), {"point": at.index.to_numpy(), **coordinates})

    def grid(self, readings: xr.Dataset, spacing: Spacing = None, kriging_variance: bool = False) -> xr.Dataset:
        """`temperature` and `std` as (time, z, y, x), NaN above the roof."""
        grid = make_grid(readings, spacing)
        require_memory(readings, grid, variables=2 + kriging_variance)
        fields = self._fields(readings, grid.points(), kriging_variance)
        above_roof = ~grid.inside().reshape(grid.shape)[..., 0]
        for name, flat in fields.items():
            fields[name] = flat.reshape(len(flat), *grid.shape)
            if above_roof.any():
                fields[name] = np.require(fields[name], requirements="W")
                fields[name][:, above_roof] = np.nan
        coordinates = {axis: (axis, getattr(grid, axis), {"units": "m"}) for axis in AXES}
        return self._result(readings, fields, ("z", "y", "x"), coordinates)

    def fill(self, readings: xr.Dataset) -> xr.Dataset:
        """`temperature` and `std` as (time, sensor): the reading where it is usable, and an estimate elsewhere."""
        readings = self._ready(readings)
        (estimate, std), values = self._at_sensors(readings), usable(readings)
        measured = np.isfinite(values)
        np.copyto(values, estimate, where=~measured)
        np.copyto(std, np.sqrt(sensor_noise(readings)), where=measured)
        fields = {"temperature": values, "std": std}
        about_sensors = {
            name: column for name, column in readings.coords.variables.items() if column.dims == ("sensor",)
        }
        filled = self._result(readings, fields, ("sensor",), about_sensors)
        return filled.assign(estimated=(("time", "sensor"), ~measured & np.isfinite(estimate)))

    def remembered(self) -> list[str]:
        """The sensors that it can estimate from their history, with no reading of theirs."""
        return []

    def describe(self) -> dict[str, str]:
        """What was fitted, in words for the technical reader."""
        return {}

    @abstractmethod
    def _fit(self, readings: xr.Dataset) -> None: ...

    @abstractmethod
    def _surface(self, readings: xr.Dataset, points: Floats) -> Surface: ...

    def _at_sensors(self, readings: xr.Dataset) -> tuple[Floats, Floats]:
        """(time, sensor) estimate and std. Only those of the missing readings are used, and std is the caller's."""
        at = positions(readings)
        placed = np.isfinite(at[:, 0])
        surface = self.surface(readings, at[placed])
        estimate, std = np.full((2, readings.sizes["time"], len(at)), np.nan)
        estimate[:, placed], std[:, placed] = surface.estimate(slice(None)), surface.std(slice(None))
        return estimate, std

    def notes_on(self, readings: xr.Dataset) -> list[str]:
        """What the user should know about a result for these readings."""
        return self.notes

    def _warn(self, text: str) -> None:
        self.notes.append(text)
        warnings.warn(text, ThermafieldWarning, stacklevel=4)

    def _ready(self, readings: xr.Dataset) -> xr.Dataset:
        if not hasattr(self, "notes"):
            raise InputError(f"The {self.name} model is not fitted yet.", "Call `fit(readings)` first.")
        return checked(readings)

    def _fields(self, readings: xr.Dataset, points: Floats, kriging_variance: bool) -> dict[str, Floats]:
        readings, every = self._ready(readings), slice(None)

        def in_block(block: slice) -> dict[str, Floats]:
            surface = self.surface(readings, points[block])
            fields = {"temperature": surface.estimate(every), "std": surface.std(every)}
            return fields | ({"kriging_variance": surface.kriging_variance(every)} if kriging_variance else {})

        size = _BLOCK_WEIGHTS // readings.sizes["sensor"]
        if len(points) <= size:
            return in_block(every)
        whole: dict[str, Floats] = {}
        for start in range(0, len(points), size):
            for name, part in in_block(slice(start, start + size)).items():
                whole.setdefault(name, np.empty((len(part), len(points)), np.float32))[:, start : start + size] = part
        return whole

    def _result(
        self, readings: xr.Dataset, fields: dict[str, Floats], dimensions: tuple[str, ...], coordinates: object
    ) -> xr.Dataset:
        result = xr.Dataset(
            {name: (("time", *dimensions), field, _VARIABLES[name]) for name, field in fields.items()},
            coords={"time": readings.variables["time"], **coordinates},  # type: ignore[dict-item]
            attrs={key: readings.attrs[key] for key in ("site", "timezone") if key in readings.attrs},
        )
        return with_notes(result.assign_attrs(method=self.name), self.notes_on(readings))


def points_of(at: pd.DataFrame, readings: xr.Dataset) -> Floats:
    points: Floats = at.reindex(columns=AXES).apply(pd.to_numeric, errors="coerce").to_numpy(float, copy=True)
    if np.isnan(readings.variables["z"].values).all():
        points[:, 2] = 0.0
    if not np.isfinite(points).all():
        row, axis = np.argwhere(~np.isfinite(points))[0]
        raise InputError(f"Point {at.index[row]} has no number for {AXES[axis]}.", "Give x, y and z in metres.")
    return points
