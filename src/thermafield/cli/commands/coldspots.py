"""`thermafield coldspots`."""

from typing import TYPE_CHECKING, Annotated

import typer

from thermafield.cli.options import AsJson, Fahrenheit, From, Method, SitePath, SpacingText, Until
from thermafield.cli.output import show, show_json, show_table, tell

if TYPE_CHECKING:
    from thermafield.advice.extremes import ColdSpots
    from thermafield.core.units import TemperatureDisplay

_LATEST_NIGHTS = 14


def command(
    site: SitePath,
    below: Annotated[float | None, typer.Option(metavar="°C", help="Too cold. By default the site's, or 8.")] = None,
    above: Annotated[float | None, typer.Option(metavar="°C", help="Too hot. By default the site's, or 35.")] = None,
    method: Method = "auto",
    spacing: SpacingText = None,
    start: From = None,
    until: Until = None,
    fahrenheit: Fahrenheit = False,
    as_json: AsJson = False,
) -> None:
    """Find where and when the crop is coldest and warmest."""
    from thermafield.advice.coldspots import coldspots
    from thermafield.cli.inputs import load_site_and_model, parse_spacing
    from thermafield.core.units import TemperatureDisplay

    readings, model = load_site_and_model(site, start, until, method)
    found = coldspots(readings, below, above, model=model, spacing=parse_spacing(spacing))
    tell(*found.notes)
    if as_json:
        show_json(found.summary())
    else:
        display = TemperatureDisplay(fahrenheit)
        show(*found.sentences(display))
        _show_tables(found, display)


def _show_tables(found: "ColdSpots", display: "TemperatureDisplay") -> None:
    from thermafield.core.clock import local_times

    nights = found.cold.daily.tail(_LATEST_NIGHTS)[["time", "temperature", "low", "high", "place"]]
    nights["time"] = local_times(found.clock, nights["time"].to_numpy()).strftime("%Y-%m-%d %H:%M")
    nights[["temperature", "low", "high"]] = display.level(nights[["temperature", "low", "high"]])
    show("", f"The latest nightly minima, with their 90 % intervals ({display.symbol}):")
    show_table(nights, decimals=1)

    sensors = found.sensors.drop(columns=["x", "y", "z"]).sort_values("night_offset")
    sensors[["lowest", "highest"]] = display.level(sensors[["lowest", "highest"]])
    differences = ["night_offset", "day_offset", "degree_days"]
    sensors[differences] = display.difference(sensors[differences])
    show("", f"The sensors, coldest first; offsets are from the house's mean ({display.symbol}):")
    show_table(sensors.dropna(axis="columns", how="all"), decimals=1)

    if len(found.layers) > 1:
        layers = found.layers * [1, 100, 100]
        layers.columns = [
            "z (m)",
            f"below {display.level_text(found.below)}",
            f"above {display.level_text(found.above)}",
        ]
        show("", "Per cent of the time that some place at each height is past a threshold:")
        show_table(layers, decimals=1)
