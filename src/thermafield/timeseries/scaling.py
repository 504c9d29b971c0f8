"""Scaling of a network's inputs and targets. Fit it on the training part alone."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from thermafield.core.arrays import Floats

ScalingKind = Literal["min-max", "z-score"]


@dataclass(frozen=True)
class Scaling:
    """`(value - origin) / span` along the last axis."""

    origin: Floats
    span: Floats

    @classmethod
    def fit(cls, values: Floats, kind: ScalingKind = "min-max") -> Self:
        """From (..., column) values with gaps. A constant column is only shifted, and an empty one left alone."""
        columns = values.reshape(-1, values.shape[-1]).astype(float)
        columns[:, np.isnan(columns).all(axis=0)] = 0.0
        lowest, highest = np.nanmin(columns, axis=0), np.nanmax(columns, axis=0)
        if kind == "min-max":
            origin, span = lowest, highest - lowest
        else:
            origin, span = np.nanmean(columns, axis=0), np.nanstd(columns, axis=0)
        return cls(origin, np.where(highest > lowest, span, 1.0))

    def apply(self, values: Floats) -> Floats:
        return (values - self.origin) / self.span

    def undo(self, scaled: Floats) -> Floats:
        return scaled * self.span + self.origin
