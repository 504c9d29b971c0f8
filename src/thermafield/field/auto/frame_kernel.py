"""How alike two frames' conditions are: the covariance in time of a place's response."""

from collections.abc import Iterator

import numpy as np

from thermafield.core.arrays import Floats, blocks
from thermafield.field.auto.covariates import DAYS_A_YEAR, Conditions
from thermafield.field.auto.settings import AutoSettings

_WELL_COVERED = 0.8
_WILDEST = 5.0
"""Standard deviations beyond which a condition counts for no more."""
_FURTHEST = 40.0
"""e to minus this is nothing, and subnormal numbers would slow every later product."""
_BLOCK_ROWS = 256


class FrameKernel:
    """In one season, a response is alike in like conditions, and at like hours it is one line in the conditions."""

    def __init__(self, settings: AutoSettings, conditions: Conditions, day: Floats, phase: Floats) -> None:
        """From the frames of a survey."""
        self._settings, self._day, self._phase = settings, day.astype(np.float32), phase.astype(np.float32)
        self.groups = {
            name: (np.nanmean(group, axis=0), np.sqrt(np.nanvar(group, axis=0).sum()) + 1e-3)
            for name, group in conditions.items()
            if np.isfinite(group).mean() > _WELL_COVERED
        }
        """The centre and size of each group of conditions that the survey knew."""
        # A disturbance of a kind that the survey never saw must tell nothing, and not be a step of many sizes.
        centre, size = self.groups["disturbance"]
        self.groups["disturbance"] = centre, np.hypot(size, self.groups["quick pattern"][1])
        self._line, self._likeness = self._weighted(conditions)

    def with_survey(self, conditions: Conditions, day: Floats, phase: Floats) -> Iterator[Floats]:
        """(frame, survey's frame) covariances, in blocks of rows that stay in the processor's cache."""
        settings, (line, likeness) = self._settings, self._weighted(conditions)
        for rows in blocks(len(day), 1, _BLOCK_ROWS):
            near = likeness[rows] @ (-2 * self._likeness.T)
            near += np.square(likeness[rows]).sum(axis=1)[:, None]
            near += np.square(self._likeness).sum(axis=1)
            np.exp(-np.sqrt(near.clip(0, _FURTHEST**2, out=near), out=near), out=near)
            kernel = line[rows] @ self._line.T + settings.hour_sill
            hours_apart = np.abs(np.sin((phase[rows, None].astype(np.float32) - self._phase) / 2))
            kernel *= np.exp(-settings.hour_decay * hours_apart)
            kernel += settings.likeness_sill * near
            days, day_of_row = np.unique(day[rows].astype(np.float32), return_inverse=True)
            yield kernel * self.lasting(days[:, None] - self._day)[day_of_row]

    def _weighted(self, conditions: Conditions) -> tuple[Floats, Floats]:
        """(frame, feature) standardised conditions for the line, and for likeness. Unknown ones count as usual."""
        settings, unknown = self._settings, np.full_like(conditions["rise"], np.nan)
        weights = {
            "quick pattern": (0, settings.pattern_likeness),
            **dict.fromkeys(("slow pattern", "level", "clock"), (0, settings.state_likeness)),
            "rise": (settings.rise_slope, 0),
            "disturbance": (settings.disturbance_slope, 0),
        }
        line, likeness = [], []
        for name, (centre, size) in self.groups.items():
            standard = np.nan_to_num((conditions.get(name, unknown) - centre) / size).clip(-_WILDEST, _WILDEST)
            slope, nearness = weights.get(name, (settings.change_slope, settings.change_likeness))
            line.append(standard * slope**0.5 if slope else standard[:, :0])
            likeness.append(standard * nearness**0.5 if nearness else standard[:, :0])
        return np.hstack(line, dtype=np.float32), np.hstack(likeness, dtype=np.float32)

    def lasting(self, days_apart: Floats) -> Floats:
        """The share of a response that holds so many days later."""
        chord, share = np.sin(np.pi * days_apart / DAYS_A_YEAR) * (DAYS_A_YEAR / np.pi), self._settings.lasting_share
        same_season: Floats = np.exp(-np.square(chord / self._settings.season_days).clip(0, _FURTHEST))
        return share + (1 - share) * same_season
