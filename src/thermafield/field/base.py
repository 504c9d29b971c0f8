"""What every reconstructor does. A method supplies `_fit` and `_surface`; the rest is built here."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import pandas as pd
import xarray as xr

from thermafield.core.arrays import Floats, Ints
from thermafield.core.geometry import Spacing
from thermafield.quality.checks import checked

Rows = slice | Ints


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


class Reconstructor(ABC):
    name: ClassVar[str]
    notes: list[str]

    def fit(self, readings: xr.Dataset) -> Self:
        self._fit(checked(readings))
        return self

    def surface(self, readings: xr.Dataset, points: Floats) -> Surface:
        return self._surface(checked(readings), points)

    def predict(self, readings: xr.Dataset, at: pd.DataFrame) -> xr.Dataset:
        raise NotImplementedError

    def grid(self, readings: xr.Dataset, spacing: Spacing = None) -> xr.Dataset:
        raise NotImplementedError

    def fill(self, readings: xr.Dataset) -> xr.Dataset:
        raise NotImplementedError

    @abstractmethod
    def _fit(self, readings: xr.Dataset) -> None: ...

    @abstractmethod
    def _surface(self, readings: xr.Dataset, points: Floats) -> Surface: ...
