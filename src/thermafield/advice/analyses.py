"""The analyses that the advice and the report share, all on one fitted reconstructor."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from thermafield.advice.extremes.coldspots import coldspots
from thermafield.advice.extremes.results import ColdSpots
from thermafield.advice.frost.outlook import Outlook
from thermafield.advice.frost.quick import quick_outlook
from thermafield.advice.humidity import Humidity, has_humidity, humidity
from thermafield.advice.measured import fitted, known_and_working
from thermafield.core.clock import stored_time
from thermafield.core.errors import InputError
from thermafield.core.threads import Task
from thermafield.field.base import Reconstructor
from thermafield.forecast.weather.covariates import FutureCovariates
from thermafield.quality.compartments import working_compartments
from thermafield.quality.prepared import Prepared


@dataclass(frozen=True)
class Analyses:
    """Of a whole house, or of one compartment."""

    readings: Prepared
    reconstructor: Reconstructor | None
    """None with one sensor. Without a map, it only bridges one sensor's gaps from the others."""
    coldspots: ColdSpots
    humidity: Humidity | None
    outlook: Outlook | None
    notes: list[str] = field(default_factory=list)

    def by_compartment(self) -> list["Analyses"]:
        """Each compartment's share of what was found, or the whole where there are no walls."""
        outlooks = self.outlook.compartments if self.outlook else {}
        dampness = self.humidity.compartments if self.humidity else {}
        return [
            Analyses(
                part, self.reconstructor, self.coldspots.compartments[name], dampness.get(name), outlooks.get(name)
            )
            for name, part in working_compartments(self.readings).items()
        ] or [self]


def analyse(
    readings: Prepared,
    method: Reconstructor | str,
    record: Prepared,
    ahead: FutureCovariates | None = None,
    now: datetime | None = None,
    full_forecast: bool = False,
) -> Analyses:
    """Each analysis that `readings` allow. They are the end of `record`, from all of which the outlook learns."""
    if known_and_working(readings, method)[1].sum() > 1:
        method = fitted(method, readings)

    def start(shared: Reconstructor | str) -> tuple[Task[Outlook | None], Task[Humidity | None]]:
        forecast = partial(quick_outlook, record, shared, ahead, now, full_forecast)
        return Task(forecast), Task(partial(_humidity, readings, shared))

    forecasting, mapping_humidity = start(method)
    spots = coldspots(readings, model=method)
    if isinstance(method, Reconstructor) and spots.method and spots.method != method.name:
        method = fitted(spots.method, readings)
        forecasting, mapping_humidity = start(method)
    left_out: list[str] = []
    tonight = dampness = None
    with optional("The forecast", left_out):
        tonight = forecasting.result()
    with optional("Humidity", left_out):
        dampness = mapping_humidity.result()
    notes = [*spots.notes, *(dampness.notes if dampness else ()), *left_out]
    return Analyses(readings, method if isinstance(method, Reconstructor) else None, spots, dampness, tonight, notes)


def _humidity(readings: Prepared, method: Reconstructor | str) -> Humidity | None:
    return humidity(readings, model=method) if has_humidity(readings) else None


def since(readings: Prepared, date: str | None) -> Prepared:
    """The readings from the date of a change on, since earlier ones show a house that is no more."""
    if date is None:
        return readings
    return readings.isel(time=readings.times >= stored_time(readings.dataset, date).to_datetime64())


@contextmanager
def optional(part: str, notes: list[str]) -> Iterator[None]:
    """Readings that are too few for one part still get the rest, and a note."""
    try:
        yield
    except InputError as error:
        notes.append(f"{part} is left out. {error}")
