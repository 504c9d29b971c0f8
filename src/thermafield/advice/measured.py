"""The sensors as a field of their own: the answer where there is no map, and the check on a map where there is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.core.errors import InputError
from thermafield.core.schema import positions, sensor_names
from thermafield.field.base import Reconstructor, Rows, Surface
from thermafield.field.registry import reconstructor
from thermafield.field.sensors import sensor_noise
from thermafield.quality.checks import usable

_SLACK, _AUTO_SLACK = 0.15, 0.6
"""The share of the readings' range by which a sound map may pass them, between the sensors. `auto` adds up effects,
such as a warm row and a warm layer, whose meeting no sensor need have seen."""


def fitted(model: Reconstructor | str, readings: xr.Dataset) -> Reconstructor:
    return reconstructor(model).fit(readings) if isinstance(model, str) else model


def working_sensors(values: Floats) -> Bools:
    """For each column of usable readings, whether it has any."""
    working = np.asarray(np.isfinite(values).any(axis=0))
    if not working.any():
        raise InputError(
            "There is no usable temperature: every reading is missing or was set aside by the checks.",
            "`thermafield read` shows the readings and their flags.",
        )
    return working


def coverage_of(readings: xr.Dataset, model: Reconstructor | str) -> tuple[Bools, Bools]:
    """(time, sensor) where there is a usable reading, and the sensors that have any or that the model remembers."""
    values = usable(readings)
    remembered = [] if isinstance(model, str) else model.remembered()
    return np.isfinite(values), working_sensors(values) | np.isin(sensor_names(readings), remembered)


@dataclass(frozen=True)
class Measured(Surface):
    """The field at the sensors: their readings, and a model's estimates in the gaps."""

    values: Floats
    spread: Floats
    at: Floats
    noise: Floats
    """Each sensor's standard deviation."""

    @classmethod
    def of(cls, readings: xr.Dataset, model: Reconstructor | None, only: Bools | None = None) -> Self:
        """With `only`, the other sensors are left blank."""
        noise = np.sqrt(sensor_noise(readings))
        if model is not None and np.isnan(usable(readings)).any():
            filled = model.fill(readings).variables
            values, spread = filled["temperature"].values, filled["std"].values
        else:
            values = usable(readings)
            spread = np.broadcast_to(noise, values.shape)
        if only is not None:
            values[:, ~only] = np.nan
        return cls(values, spread, positions(readings), noise)

    def estimate(self, rows: Rows) -> Floats:
        return self.values[rows]

    def std(self, rows: Rows) -> Floats:
        return self.spread[rows]

    def errors(self, row: int, draws: int) -> Floats:
        normal = np.random.default_rng(0).standard_normal((draws, self.values.shape[1]))
        errors: Floats = normal * np.nan_to_num(self.spread[row])
        return errors

    def contradicts(self, model: Reconstructor, estimates: Floats, rows: Ints, points: Floats) -> Bools:
        """Whether each estimate lies further outside its frame's readings than a straight line through them could.

        Such a value comes from the method, such as a Gaussian variogram that swings between two close sensors.
        """
        frames = self.values[rows]
        lowest, highest = np.fmin.reduce(frames, axis=1), np.fmax.reduce(frames, axis=1)
        near, far = np.nanmin(self.at, axis=0), np.nanmax(self.at, axis=0)
        outside = np.maximum(near - points, points - far).clip(0) / np.where(far > near, far - near, np.inf)
        slack = _AUTO_SLACK if model.name == "auto" else _SLACK
        reach = (highest - lowest) * (slack + outside.sum(axis=1)) + 4 * self.noise.max()
        beyond: Bools = (estimates < lowest - reach) | (estimates > highest + reach)
        return beyond
