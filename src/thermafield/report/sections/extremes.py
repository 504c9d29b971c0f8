"""Cold and heat: each night's lowest and each day's highest temperature, and what each place went through."""

import numpy as np
import pandas as pd
import xarray as xr
from markupsafe import Markup

from thermafield.advice.extremes import ColdSpots, Extremes
from thermafield.core.arrays import Floats
from thermafield.core.schema import site_of
from thermafield.core.units import TemperatureDisplay
from thermafield.report import colours
from thermafield.report.blocks import Block, columns, details, table
from thermafield.report.figures import band, figure, label, level, line, points
from thermafield.report.findings import Findings
from thermafield.report.page import Section
from thermafield.report.shading import Shading
from thermafield.report.site_maps import SiteMaps
from thermafield.report.words import statements

_MOST_DAYS_AS_POINTS = 45
_IN_REACH = 5.0
"""°C. A threshold further than this from every extreme stays off the chart."""


def extremes_section(findings: Findings, display: TemperatureDisplay) -> Section:
    spots, frost = findings.coldspots, site_of(findings.readings).thresholds.frost
    night = "night" if spots.has_nights else "day"
    cold, heat = (statements(spots.sentences(display, side)) for side in ("cold", "heat"))
    charts = columns(
        _daily_chart(spots.cold, [spots.below, frost], f"Each {night}’s lowest", colours.COLD, display) + cold,
        _daily_chart(spots.heat, [spots.above], "Each day’s highest", colours.WARM, display) + heat,
    )
    anywhere = "Anywhere in the crop, also between sensors. " if spots.maps is not None else ""
    blocks = [
        charts,
        *([] if spots.maps is None else _maps(findings.readings, spots, spots.maps, display)),
        details("Figures for each sensor", _sensor_table(spots, display)),
        details("Figures for each height", _layer_table(spots, display)) if len(spots.layers) > 1 else None,
    ]
    return Section("Cold and heat", blocks, f"{anywhere}Each pale range holds the truth nine times in ten.")


def _daily_chart(
    side: Extremes, thresholds: list[float], title: str, colour: str, display: TemperatureDisplay
) -> Markup:
    daily = side.daily
    dates = daily["date"].dt.strftime("%Y-%m-%d")
    middle, low, high = (display.level(daily[name].to_numpy()) for name in ("temperature", "low", "high"))
    hover = {
        "text": [label(place) for place in daily["place"]],
        "hovertemplate": f"%{{x|%-d %b}}: %{{y:.1f}} {display.symbol}<br>%{{text}}<extra></extra>",
    }
    axis: dict[str, object] = {"type": "date"}
    if len(daily) > _MOST_DAYS_AS_POINTS:
        traces = [
            *band(dates, low, high, colour=colour),
            line(dates, middle, colour=colour, line={"width": 1.5}, **hover),
        ]
    else:
        ranges = {"array": high - middle, "arrayminus": middle - low, "width": 0, "thickness": 5}
        ranges["color"] = colours.translucent(colour, 0.25)
        traces = [points(dates, middle, colour=colour, marker={"size": 7}, error_y=ranges, **hover)]
        axis |= {"tickformat": "%-d %b", "dtick": 86_400_000 * (1 + len(daily) // 5)}
    near = [limit for limit in thresholds if daily["low"].min() - _IN_REACH < limit < daily["high"].max() + _IN_REACH]
    lowest, highest = (display.level(pick([*near, *daily["low"], *daily["high"]])) for pick in (min, max))
    margin = max(1, (highest - lowest) / 7)
    layout = {
        "xaxis": axis,
        "yaxis": {"range": [lowest - margin / 2, highest + margin]},
        "shapes": [level(display.level(limit), display.level_text(limit)) for limit in near],
    }
    return figure(traces, y=display.symbol, title=title, height=240, layout=layout)


def _maps(readings: xr.Dataset, spots: ColdSpots, found: xr.Dataset, display: TemperatureDisplay) -> list[Block]:
    maps = SiteMaps(readings, found)
    hours = [
        maps.levels(
            found[name].to_numpy(), scale, f"Hours {word} {display.level_text(limit)}", "hours", side.record.place
        )
        for name, word, limit, scale, side in (
            ("hours_below", "below", spots.below, colours.COLD_AMOUNT, spots.cold),
            ("hours_above", "above", spots.above, colours.WARM_AMOUNT, spots.heat),
        )
        if found[name].max() > 0
    ]
    more = [
        _chance_map(maps, found[f"chance_{word}"].to_numpy(), word, scale)
        for word, scale in (("coldest", colours.COLD_AMOUNT), ("warmest", colours.WARM_AMOUNT))
    ]
    growth = display.difference(found["degree_days"].to_numpy())
    unit = f"{display.symbol} days above {display.level_text(site_of(readings).crop.base_temperature)}"
    more.append(maps.levels(growth, colours.GREEN_AMOUNT, "Growing degree-days", unit, spots.cold.record.place))
    return [maps.together(*hours), details("More maps: where the extremes lie, and growth", maps.together(*more))]


def _chance_map(maps: SiteMaps, chances: Floats, word: str, scale: colours.Scale) -> Block:
    """The chances of all the cuts added up, since the question is where to walk to."""
    if np.isnan(chances).all():
        return None
    axis = 2 - maps.view.through
    summed = np.broadcast_to(100 * np.nansum(chances, axis=axis, keepdims=True), chances.shape)
    shading = Shading.of_amounts(summed, scale, "per cent, for each cell of the grid")
    return maps.draw(summed, 0, shading, f"Chance of being the {word} place", aside="")


def _sensor_table(spots: ColdSpots, display: TemperatureDisplay) -> Markup:
    found, unit, night = spots.sensors, display.symbol, "Night" if spots.has_nights else "Mean"
    whole = {
        "Times coldest": found["days_coldest"],
        "Times warmest": found["days_warmest"],
        f"Hours below {display.level_text(spots.below)}": found["hours_below"],
        f"Hours above {display.level_text(spots.above)}": found["hours_above"],
        "Degree-days": display.difference(found["degree_days"]),
    }
    tenths = {
        f"Lowest, {unit}": display.level(found["lowest"]),
        f"Highest, {unit}": display.level(found["highest"]),
        f"{night} difference": display.difference(found["night_offset"]),
        "Day difference": display.difference(found["day_offset"]),
    }
    return table(
        pd.DataFrame({"Sensor": found["sensor"], **tenths, **whole}).dropna(axis=1, how="all"),
        dict.fromkeys(tenths, 1) | dict.fromkeys(whole, 0),
        "Differences are from the house’s mean. Gaps in a sensor’s record are estimated from the others.",
    )


def _layer_table(spots: ColdSpots, display: TemperatureDisplay) -> Markup:
    shares = {
        f"Below {display.level_text(spots.below)}, % of the time": 100 * spots.layers["share_below"],
        f"Above {display.level_text(spots.above)}, % of the time": 100 * spots.layers["share_above"],
    }
    return table(
        pd.DataFrame({"Height, m": spots.layers["z"], **shares}),
        dict.fromkeys(shares, 1),
        "How often some place at that height was past the threshold.",
    )
