"""Which sensors to keep, and where the thermostat, the frost alarm and one more logger belong."""

import xarray as xr
from markupsafe import Markup

from thermafield.advice.placement import Placement
from thermafield.core.geometry import Grid
from thermafield.core.units import TemperatureDisplay
from thermafield.report.blocks import Block, caption
from thermafield.report.colours import MUTED, SERIES
from thermafield.report.figures import figure, line, points
from thermafield.report.maps import Mark, titled
from thermafield.report.page import Section
from thermafield.report.site_maps import SiteMaps, pin
from thermafield.report.words import statements

_MOST_NAMES_ON_A_PLAN = 12


def placement_section(
    readings: xr.Dataset, found: Placement, grid: Grid | None, display: TemperatureDisplay
) -> Section:
    blocks: list[Block] = [statements(found.sentences(display))]
    if grid is not None:
        blocks += _plans(SiteMaps(readings, grid), found)
    if len(found.curve) > 1:
        blocks.append(_curve(found, display))
    return Section("Where to put sensors", blocks, short_title="Advice")


def _plans(maps: SiteMaps, found: Placement) -> list[Block]:
    named = len(found.sensors) <= _MOST_NAMES_ON_A_PLAN
    kept = [Mark(dot.point, dot.text if named else "", "good") for dot in maps.sensors if dot.text in found.sensors]
    jobs = [pin(found.thermostat.place, "Thermostat", "warm"), pin(found.frost_alarm.place, "Frost alarm", "cold")]
    if found.next_logger:
        jobs.append(pin(found.next_logger, "One more", "good"))
    plans = (
        titled(title, "", maps.view.drawing(Markup(), [*maps.sensors, *pins]))
        for title, pins in (("Sensors to keep", kept), ("The best places", jobs))
    )
    return [maps.together(*plans), caption("Small dots are today’s sensors, at whatever height they hang.")]


def _curve(found: Placement, display: TemperatureDisplay) -> Markup:
    curve, hover = found.curve, f"%{{x}} kept: %{{y:.2f}} {display.symbol}<extra></extra>"
    keep, error, plain = curve["keep"], display.difference(curve["error"]), display.difference(curve["plain_error"])
    traces = [
        line(keep, plain, "Their plain average", MUTED, line={"dash": "dot"}, hovertemplate=hover),
        line(keep, error, "thermafield", SERIES[2], hovertemplate=hover),
        points(
            [len(found.sensors)],
            [display.difference(found.error)],
            "",
            SERIES[2],
            marker={"size": 11},
            hovertemplate=hover,
        ),
    ]
    return figure(
        traces,
        x="Sensors kept",
        y=f"Typical error, {display.symbol}",
        title="How well the removed sensors are still known",
        caption="Measured on later readings, which the choice did not see.",
        height=280,
        layout={"yaxis": {"rangemode": "tozero"}, "xaxis": {"dtick": 1 + int(keep.max()) // 13}},
    )
