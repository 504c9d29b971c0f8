"""What `site.toml` says about a house. Everything in it is optional."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from thermafield.core.file_options import FileOptions
from thermafield.core.settings import ANY_CASE, Settings
from thermafield.core.zones import zone_name


class House(Settings):
    """Metres. x runs along the house, y across it and z up from the floor."""

    length: PositiveFloat | None = None
    width: PositiveFloat | None = None
    height: PositiveFloat | None = None
    """At the ridge, or at the high wall of a lean-to."""
    roof: Annotated[Literal["box", "gable", "tunnel", "lean-to"], ANY_CASE] = "box"
    eaves: float | None = Field(default=None, ge=0)
    """Height at which the roof meets the low wall or walls."""
    high_side: Annotated[Literal["near", "far"], ANY_CASE] = "far"
    """A lean-to's high wall stands at y = 0 (near) or at y = width (far)."""
    origin: tuple[float, float] = (0.0, 0.0)
    """x and y of the house's corner, in the coordinates of the sensors."""
    bearing: float | None = Field(default=None, ge=0, le=360)
    """Compass direction in which x grows: 0 is north and 90 is east."""
    y_side: Annotated[Literal["left", "right"], ANY_CASE] = "left"
    """The side on which y grows, for someone who looks along x."""

    @model_validator(mode="after")
    def _roof_has_its_measures(self) -> Self:
        if self.roof != "box" and (self.width is None or self.height is None):
            raise ValueError(f"a {self.roof} roof needs the house's width and height")
        if self.eaves is not None and self.height is not None and self.eaves > self.height:
            raise ValueError("the eaves cannot be higher than the house")
        return self


class Crop(Settings):
    heights: tuple[float, float] | None = None
    """Lowest and highest z that matter. By default, those that the sensors span."""
    base_temperature: float = 10.0
    """°C above which growing degree-days count."""

    @field_validator("heights")
    @classmethod
    def _lowest_first(cls, heights: tuple[float, float] | None) -> tuple[float, float] | None:
        return heights and (min(heights), max(heights))


class Thresholds(Settings):
    """°C."""

    frost: float = 0.0
    cold: float = 8.0
    heat: float = 35.0


class Layout(Settings):
    """Layers and masts, where they should not be found from the positions."""

    layers: tuple[float, ...] = ()
    canopy: float | None = None
    masts: tuple[tuple[str, ...], ...] = ()
    tolerance: PositiveFloat | None = None


class Period(Settings):
    """Local clock times."""

    start: datetime = Field(alias="from")
    until: datetime


class Site(Settings):
    name: str = ""
    simulated: bool = False
    timezone: str | None = None
    step: timedelta | None = None
    """The spacing of the time axis, where it should not be found from the readings."""
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    outside: str | None = None
    """The sensor that hangs outdoors. It becomes `outside_temperature` and stays out of the map."""
    together: Period | None = None
    """When all loggers lay side by side, which gives each a calibration offset."""
    house: House = House()
    crop: Crop = Crop()
    thresholds: Thresholds = Thresholds()
    layout: Layout = Layout()
    files: dict[str, FileOptions] = Field(default_factory=dict)
    """Options for the files that match each pattern."""

    @field_validator("timezone")
    @classmethod
    def _zone_exists(cls, zone: str | None) -> str | None:
        if zone and (zone.startswith(("+", "-")) or not zone_name(zone)):
            raise ValueError(f"{zone!r} is not a time zone; write one such as 'Europe/Amsterdam'")
        return zone
