"""What paper A's three hybrids share: a vertical model, and its ΔT carried to any point."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from thermafield.core.arrays import Floats, interpolation_weights
from thermafield.core.clock import hour_of_day
from thermafield.core.errors import InputError
from thermafield.core.threads import product
from thermafield.field.base import Reconstructor, Rows, Surface
from thermafield.field.kriging import Kriging
from thermafield.field.layout import USUAL_TOLERANCE, absent_from_masts
from thermafield.field.sensors import unplaced_notes
from thermafield.field.vertical.model import VerticalModel
from thermafield.field.vertical.profiles import Profiles
from thermafield.field.vertical.settings import VerticalSettings, require_known
from thermafield.field.vertical.training import train_vertical
from thermafield.geostat.kriging import KrigingSystem, float_type_for
from thermafield.quality.prepared import Prepared

_ERROR_SEED = 22


@dataclass(frozen=True)
class Columns:
    """The vertical model's answer for some readings."""

    profiles: Profiles
    differences: Floats
    """(time, pole, height) ΔT."""
    factor: Floats
    """For each time, the factor on the model's usual error."""


class Hybrid(Reconstructor):
    """`vertical` is a vertical model's name, or one that is already trained.

    `seed` and the `settings` of `VerticalSettings` go to its training.
    """

    passes_on_to = VerticalSettings
    vertical: VerticalModel

    def __init__(self, vertical: str | VerticalModel = "lstm", seed: int = 0, **settings: Any) -> None:
        if isinstance(vertical, str):
            require_known(vertical)
            VerticalSettings.of(settings)
        elif settings:
            raise InputError("A trained vertical model takes no settings.")
        self._given, self._seed, self._settings = vertical, seed, settings
        self._latest: tuple[Floats, Floats] | None = None

    def _describe(self) -> dict[str, str]:
        errors = zip(self.vertical.layout.heights, np.sqrt(self.vertical.spread.at_masts), strict=True)
        return {
            "Vertical model": self.vertical.name,
            "Its error at the masts": ", ".join(f"{error:.2f} °C at z = {height:g} m" for height, error in errors),
        }

    def _settled(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        if self._walled:  # Each side has a vertical model of its own, which is trained again from its seed.
            return settings
        return {key: value for key, value in settings.items() if key not in self._settings} | {
            "vertical": self.vertical
        }

    def _fit_vertical(self, readings: Prepared) -> Columns:
        """Sets `vertical`, and `_plan`: the system that kriges between the poles, in the canopy layer."""
        given, self._latest = self._given, None
        self.vertical = (
            train_vertical(readings, given, self._seed, **self._settings) if isinstance(given, str) else given
        )
        layout, columns = self.vertical.layout, self._columns(readings)
        self.notes += [layout.sentence(), *absent_from_masts(readings), *unplaced_notes(readings)]
        if self.vertical.fell_back:
            self.notes.append(f"The {self.vertical.name} learnt nothing that held, so ΔT is a constant offset.")
        canopy = readings.dataset.sel(
            sensor=[name for name in layout.canopy if name in readings.dataset.indexes["sensor"]]
        )
        self._plan = KrigingSystem(
            Kriging().fit_as_one_room(canopy).covariance, in_canopy(self.vertical, layout.at(layout.canopy))
        )
        return columns

    def _columns(self, readings: Prepared) -> Columns:
        profiles = self.vertical.profiles(readings)
        # A large grid asks for many surfaces of the same readings, and the network need run only once.
        if self._latest is None or not np.array_equal(self._latest[0], profiles.canopy, equal_nan=True):
            self._latest = profiles.canopy, self.vertical.differences(profiles)
        return Columns(
            profiles, self._latest[1], self.vertical.spread.by_hour[hour_of_day(readings.dataset).astype(int)]
        )


def in_canopy(vertical: VerticalModel, points: Floats) -> Floats:
    """The points, moved up or down into the canopy layer."""
    return np.column_stack([points[:, :2], np.full(len(points), vertical.layout.canopy_height)])


def height_shares(vertical: VerticalModel, z: Floats) -> Floats:
    """(height, point) each layer's share in ΔT(z), which is linear between layers and constant beyond them."""
    levels = vertical.layout.levels
    return interpolation_weights(levels, z)[np.searchsorted(levels, vertical.layout.heights)]


def trend_weights(vertical: VerticalModel, plan: KrigingSystem, points: Floats) -> Floats:
    """(pole × height, point) weights that krige ΔT between the poles, and interpolate it between the layers."""
    across = plan.weights(in_canopy(vertical, points)).matrix
    shares = height_shares(vertical, points[:, 2]).astype(across.dtype)
    return (across[:, None] * shares).reshape(-1, len(points))


def unmeasured_variance(vertical: VerticalModel, points: Floats) -> Floats:
    """What no mast can show of ΔT: how it changes away from the masts, and between and beyond their heights."""
    layout, spread, z = vertical.layout, vertical.spread, points[:, 2]
    away = KDTree(layout.at(layout.masts)).query(points)[0]
    off_the_masts = 1 - np.exp(-away / USUAL_TOLERANCE)
    elsewhere = spread.elsewhere @ height_shares(vertical, z) * off_the_masts

    levels = layout.levels
    segment = (np.searchsorted(levels, z) - 1).clip(0, len(levels) - 2)
    along = ((z - levels[segment]) / np.diff(levels)[segment]).clip(0, 1)
    bend = spread.between_levels[segment] * np.square(along * (1 - along))
    # Beyond the last layer, the air may go on changing as fast as it does between the layers.
    steepness = np.sqrt(spread.between_levels.sum() / np.square(np.diff(levels)).sum())
    beyond = np.square(steepness * (z - z.clip(levels[0], levels[-1])))
    variance: Floats = elsewhere + bend + beyond
    return variance


class HybridSurface(Surface):
    """A kriged surface, with the vertical model's ΔT and its error on top."""

    def __init__(
        self,
        kriged: Surface,
        vertical: VerticalModel,
        columns: Columns,
        points: Floats,
        weights: Floats | None = None,
        model_error: bool = False,
    ) -> None:
        """`weights` are those of `trend_weights`, or None where `kriged` holds ΔT already.

        `model_error` adds the model's error at its own masts, where `kriged` knows nothing of it.
        """
        self._kriged, self._weights, self._float_type = kriged, weights, float_type_for(points)
        self._differences = columns.differences.reshape(len(columns.differences), -1)
        self._factor = columns.factor.astype(self._float_type)
        self._shares = height_shares(vertical, points[:, 2])
        variance = unmeasured_variance(vertical, points)
        if model_error:
            variance += vertical.spread.at_masts @ self._shares
        self._variance = variance.astype(self._float_type)

    def estimate(self, rows: Rows) -> Floats:
        estimate = self._kriged.estimate(rows)
        if self._weights is not None:
            estimate += product(self._differences[rows].astype(self._float_type), self._weights)
        return estimate

    def std(self, rows: Rows) -> Floats:
        variance = np.square(self._kriged.std(rows))
        variance += np.square(self._factor[rows, None]) * self._variance
        std: Floats = np.sqrt(variance, out=variance)
        return std

    def errors(self, row: int, draws: int) -> Floats:
        return self._kriged.errors(row, draws) + self._model_errors(row, draws)

    def errors_towards(self, sign: int, rows: Rows, peak: int, draws: int) -> Floats:
        return self._kriged.errors_towards(sign, rows, peak, draws) + self._model_errors(peak, draws)

    def _model_errors(self, row: int, draws: int) -> Floats:
        """They are drawn once for each layer, the canopy too, so that they are smooth in height."""
        shares = np.vstack([self._shares, 1 - self._shares.sum(axis=0)])
        normals = np.random.default_rng(_ERROR_SEED).standard_normal((draws, len(shares)))
        size = self._factor[row] * np.sqrt(self._variance / np.square(shares).sum(axis=0))
        errors: Floats = (normals @ (shares * size)).astype(np.float32)
        return errors

    def kriging_variance(self, rows: Rows) -> Floats:
        return self._kriged.kriging_variance(rows)
