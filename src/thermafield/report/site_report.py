"""A site's report: one page that says where the house is coldest, how cold, and how sure that is."""

from pathlib import Path
from typing import Any

import pandas as pd

from thermafield.core.threads import Task, side_by_side
from thermafield.core.units import CELSIUS, Display
from thermafield.field.base import Reconstructor
from thermafield.forecast.weather.covariates import FutureCovariates
from thermafield.quality.prepared import Readings, prepare
from thermafield.report.film import Film, page_grid
from thermafield.report.findings import Findings, investigate
from thermafield.report.page import Page, Section, require_page_name, write_page
from thermafield.report.sections.advice import advice_section
from thermafield.report.sections.comparison import comparison_section
from thermafield.report.sections.compartments import compartment_sections
from thermafield.report.sections.explorer import explorer_section
from thermafield.report.sections.extremes import extremes_section
from thermafield.report.sections.forecast import forecast_section
from thermafield.report.sections.humidity import humidity_section
from thermafield.report.sections.overview import overview_section
from thermafield.report.sections.placement import placement_section
from thermafield.report.sections.sensors import sensors_section
from thermafield.report.sections.technical import technical_section, trust_section
from thermafield.report.words import record_text


@side_by_side()
def write_report(
    readings: Readings,
    path: Path | str,
    method: Reconstructor | str = "auto",
    compare: str | None = None,
    display: Display = CELSIUS,
    full_forecast: bool = False,
    ahead: FutureCovariates | None = None,
    use: "pd.Series[Any] | None" = None,
) -> Findings:
    """Write the report: one offline page with the findings, the maps and tonight's outlook.

    Args:
        readings: From `read` or `from_pandas`.
        path: The file, ending in .html.
        method: A fitted reconstructor, or a method's name.
        compare: The date of a change, such as a new fan.
        display: The units: `thermafield.core.units.Display(fahrenheit=True, feet=True)` for °F and feet.
        full_forecast: Whether to train the best forecaster and add its track record, which is slow.
        ahead: Weather forecasts and plans, from `read_ahead`.
        use: The heat used, as for `heat_balance`.

    Returns:
        What it found: `coldspots`, `outlook`, `placement`, `humidity`, `comparison` and `advice`, each as the function
        for it gives it. One that the readings cannot support is None.

    Examples:
        >>> findings = tf.write_report(readings, "report.html")
    """
    readings = prepare(readings)
    require_page_name(path)
    findings = investigate(readings, method, compare, full_forecast, ahead, use)
    write_page(path, report_page(findings, display, full_forecast, ahead))
    return findings


def report_page(
    findings: Findings,
    display: Display = CELSIUS,
    full_forecast: bool = False,
    ahead: FutureCovariates | None = None,
) -> Page:
    readings, spots, site = findings.readings, findings.coldspots, findings.readings.site
    filming = Task(lambda: Film.of(readings, findings.model, spots) if findings.model else None)

    def in_one_room() -> list[Section | None]:
        tonight = findings.outlook and forecast_section(readings, findings.outlook, display, full_forecast, ahead)
        return [extremes_section(readings, spots, display), tonight or None]

    overview, sensors = overview_section(findings, display), sensors_section(findings, display)
    rooms = compartment_sections(findings, display, full_forecast, ahead) or in_one_room()
    grid = page_grid(readings) if findings.model else None
    placement = findings.placement and placement_section(readings, findings.placement, grid, display)
    film = filming.result()
    sections = [
        overview,
        findings.comparison and comparison_section(readings, findings.comparison, display),
        advice_section(findings.advice, display),
        film and explorer_section(readings, film, spots, display),
        *rooms,
        placement,
        findings.humidity and humidity_section(readings, findings.humidity, display),
        film and trust_section(findings, film, display),
        sensors,
        technical_section(findings, film, display),
    ]
    return Page(
        title=site.name or "Greenhouse",
        sections=[section for section in sections if section],
        subtitle=record_text(readings),
        kind="Temperature report",
        simulated=site.simulated,
        scripts=["packed.js", "history.js", *(["cuts.js", "solid.js", "explorer.js"] if film else [])],
    )
