"""The vertical models' names and settings."""

from typing import Any, Self

from pydantic import Field, ValidationError

from thermafield.core.errors import InputError
from thermafield.core.registry import require_among
from thermafield.core.settings import Settings
from thermafield.timeseries.scaling import ScalingKind

BASELINES = ("offset", "ridge")
NETWORKS = ("lstm", "gru", "transformer", "tft")
VERTICAL_MODELS = (*BASELINES, *NETWORKS)


def require_known(name: str) -> None:
    require_among(VERTICAL_MODELS, name, "vertical model")


class VerticalSettings(Settings):
    """Paper A's, where it states them."""

    window: int = Field(default=12, ge=2, le=512)
    """Steps of input, ending at the estimated step."""
    scaling: ScalingKind = "min-max"
    units: int | None = Field(default=None, ge=4, le=1024, multiple_of=4)
    """By default 64 for `lstm` and `gru`, and 32 for `transformer` and `tft`."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    batch_size: int = Field(default=32, ge=1)
    epochs: int = Field(default=50, ge=1)
    patience: int | None = Field(default=10, ge=1)
    """Epochs without a gain on the validation part before training stops."""
    windows_per_epoch: int = Field(default=2048, ge=1)
    """A longer record gives each epoch a fresh sample, so training takes no longer."""

    @classmethod
    def of(cls, settings: dict[str, Any]) -> Self:
        try:
            return cls(**settings)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"The vertical model's `{first['loc'][0]}` cannot be used: {first['msg']}.") from None
