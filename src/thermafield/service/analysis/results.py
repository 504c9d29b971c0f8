"""What passes between the service and its workers, in °C, metres and seconds since 1970."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd
import xarray as xr

from thermafield.core.site import Site
from thermafield.core.units import CELSIUS, Display
from thermafield.readings.site.edits import present_rows
from thermafield.service.analysis.offsets import Offsets

Layers = list[list[list[float | None]]]


@dataclass(frozen=True)
class Present:
    """What a worker is told about a house. It reads the past from the database by itself."""

    folder: Path
    site: Site
    sensors: pd.DataFrame | None
    time: float
    latest: dict[str, float]
    open_meteo: bool
    display: Display = CELSIUS

    @cached_property
    def live_names(self) -> dict[str, str]:
        """The readings of a sensor that moved have a column for each place. This gives the last its sensor's name."""
        return {row: name for name, row in present_rows(self.sensors).items()}


@dataclass(frozen=True)
class Extreme:
    """The coldest or warmest place in the crop, with a 90 % interval."""

    value: float
    low: float
    high: float
    place: str
    point: tuple[float, float, float] | None
    threshold: float
    chance: float
    """That some place in the crop is past the threshold."""


@dataclass(frozen=True)
class Map:
    x: list[float]
    y: list[float]
    z: list[float]
    temperature: Layers
    """By z, y and x; null above the roof."""
    std: Layers


@dataclass(frozen=True)
class Suspect:
    """A sensor that the checks have doubted for a while."""

    reason: str
    stuck_at: float | None


@dataclass(frozen=True)
class Picture:
    """The house at one moment."""

    time: float
    coldest: Extreme | None = None
    warmest: Extreme | None = None
    map: Map | None = None
    virtual: dict[str, float] = field(default_factory=dict)
    """Estimates for the sensors that are not reporting."""
    suspects: dict[str, Suspect] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    measured: float | None = None
    parts: dict[str, tuple[Extreme | None, Extreme | None]] = field(default_factory=dict)
    """The coldest and the warmest place of each compartment. A house with no walls has none."""

    @property
    def as_of(self) -> float:
        """The time of its readings. `time` is when it was made."""
        return self.measured or self.time


@dataclass(frozen=True)
class Fan:
    """The forecast at the coldest place, with a 90 % band."""

    sensor: str
    """The one nearest to it."""
    time: list[float]
    low: list[float]
    median: list[float]
    high: list[float]


@dataclass(frozen=True)
class Tonight:
    """The frost outlook at the coldest place."""

    time: float
    sentence: str
    lowest: float
    low: float
    high: float
    threshold: float
    chance: float
    warn: bool
    model: str
    fan: Fan
    notes: list[str]
    place: str = ""


@dataclass(frozen=True)
class MapFile:
    path: Path
    digest: str


@dataclass(frozen=True)
class MapModel:
    """Where the map's trained model is, and what it was trained on."""

    file: MapFile
    sensors: xr.Dataset
    step: pd.Timedelta
    learnt_until: float


@dataclass(frozen=True)
class Training:
    map_model: MapModel | None
    history: float
    """Seconds of readings that there were to learn from."""
    verdicts: dict[str, str]
    """What became of the "map" and the "outlook" model, in words."""
    offsets: Offsets
