"""Where and when the crop is coldest and warmest, and how sure that is."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from thermafield.advice.crop import CropPoints, crop_of, sensors_in_crop
from thermafield.advice.extremes.evidence import PeriodReadings, allow_for_blindness
from thermafield.advice.extremes.exposure_maps import exposure_maps, layer_shares
from thermafield.advice.extremes.habits import Habits
from thermafield.advice.extremes.results import ColdSpots, Extremes
from thermafield.advice.extremes.search import ExtremeSearch
from thermafield.advice.extremes.sensor_figures import notes_on_gaps, read_and_estimated, short_lived
from thermafield.advice.extremes.simulation import COLD, DRAWS
from thermafield.advice.extremes.tallied_places import TalliedPlaces
from thermafield.advice.extremes.tally import Limits, SensorFrames, Tally
from thermafield.advice.measured import Measured, fitted, known_and_working
from thermafield.advice.periods import Periods
from thermafield.advice.places import landmarks, place_at, sensor_place, sensor_table, why_no_map
from thermafield.core.arrays import Bools, Floats, Ints, down_columns, mean_of_known
from thermafield.core.errors import InputError, warn
from thermafield.core.geometry import Spacing
from thermafield.core.progress import track
from thermafield.core.threads import Task, results, side_by_side
from thermafield.field.base import Reconstructor
from thermafield.quality.compartments import working_compartments
from thermafield.quality.prepared import Prepared, Readings, prepare
from thermafield.quality.retiming import clock_errors
from thermafield.quality.set_aside import telling_spells

_STAND_INS = ("auto", "idw")
"""Tried in turn when a map is flawed. The last averages the readings, so it cannot overshoot."""
_TOLERATED_OVERSHOOTS = 0.1
NEVER_TOGETHER = "No two sensors report at the same time, so places cannot be compared."


@side_by_side()
def coldspots(
    readings: Readings,
    below: float | None = None,
    above: float | None = None,
    *,
    model: Reconstructor | str = "auto",
    spacing: Spacing = None,
) -> ColdSpots:
    """The coldest and warmest places in the crop, each night's minimum and each day's maximum, and maps of exposure.

    Minima and maxima are those of the air, from conditional simulation, so they allow for the places where no sensor
    hangs, and are never milder than a reading there. With no positions, or one sensor, the answer is about the sensors.

    Args:
        readings: From `read` or `from_pandas`.
        below: The threshold for cold in °C, by default the site's.
        above: The same for heat.
        model: A fitted reconstructor, or a method's name.
        spacing: The grid's step in metres: one number, or one each for x, y and z. By default it suits the house.

    Returns:
        `cold` and `heat`, each with its `spot`, `record` and `daily` table; `maps`, `sensors` and `layers`; and
        `sentences()`. Temperatures are °C and positions metres. In a house with walls, `compartments` holds a result
        for each, and the sentences are about those.

    Examples:
        >>> found = tf.coldspots(readings, below=8.0, spacing=1.0)
        >>> nights, words = found.cold.daily, found.sentences()
    """
    readings = prepare(readings)
    parts = working_compartments(readings)
    if not parts:
        return _in_one_piece(readings, below, above, model, spacing)
    shared = fitted(model, readings)
    rooms = {name: Task(partial(_in_one_piece, part, below, above, shared, spacing)) for name, part in parts.items()}
    whole = _in_one_piece(readings, below, above, shared, spacing)
    return replace(whole, compartments=dict(zip(rooms, results(*rooms.values()), strict=True)))


def _in_one_piece(
    readings: Prepared, below: float | None, above: float | None, model: Reconstructor | str, spacing: Spacing
) -> ColdSpots:
    site = readings.site
    below = site.thresholds.cold if below is None else below
    above = site.thresholds.heat if above is None else above
    if not np.isfinite([below, above]).all():
        raise InputError("A threshold must be a finite number of °C.")
    known, working = known_and_working(readings, model)
    reporting = readings.reporting
    schedule = Periods.of(readings, reporting > 0)
    no_map = why_no_map(readings, working)
    values_per_cell = len(schedule.rows) + 2 * DRAWS * len(np.unique(schedule.date[schedule.rows]))
    crop = None if no_map else crop_of(readings, spacing, cost_per_cell=values_per_cell)

    has_gaps = (reporting[schedule.rows] < working.sum()).any()
    method = fitted(model, readings) if crop or has_gaps else None
    brief = short_lived(readings, schedule)
    complete, steady = Measured.of(readings, method, only=working), working & ~brief
    measured = replace(complete, values=np.where(brief, readings.values, complete.values)) if brief.any() else complete
    tallied_against = Limits(below, above, site.crop.base_temperature)
    nights, days = (Habits.of(measured.values, readings.names, schedule, period) for period in ("night", "day"))
    frames = SensorFrames(complete.values, mean_of_known(measured.values))
    start_tally = partial(Tally, schedule, (nights.frames, days.frames), tallied_against, frames)
    # A sensor that was taken away leaves a place behind, but one that is not yet hung is nowhere.
    first_rows = np.array([0 if column[0] else column.argmax() for column in known.T])
    at_sensors = start_tally(np.zeros(len(working), int), first_rows=first_rows)
    adding = Task(partial(at_sensors.add, measured, slice(0, len(working)), simulate=not crop))
    if crop and method:
        method, tally, notes = _sound_map(readings, method, crop, complete, start_tally)
        named = landmarks(readings, working)
        place = cache(lambda point: place_at(named, crop.points[point]))
        places = TalliedPlaces(
            tally, crop.weights, _away_from(brief, readings, working, crop.points), crop.points, place, named
        )
    else:
        places = TalliedPlaces(at_sensors, steady / steady.sum(), steady, None, partial(sensor_place, readings), None)
        notes = [no_map] if no_map else []
    adding.result()

    remembers_others = working.sum() > readings.heard.sum()
    are_together = bool(reporting.max() > 1 or remembers_others)
    if working.sum() > 1 and not are_together:
        notes.append(NEVER_TOGETHER)
    compares_places = are_together and bool(steady.sum() > 1)
    # A sensor with no position may hang anywhere.
    in_crop = sensors_in_crop(readings) | np.isnan(readings.positions[:, 0]) if crop else np.ones_like(working)

    def findings_for(search: ExtremeSearch, habits: Habits, *limits: float) -> tuple[Extremes, PeriodReadings]:
        """The first of `limits` is the threshold, and past the last even a stub of a period counts."""
        own, warmest = PeriodReadings.of(readings, search, in_crop), search.sign != COLD
        own.outrank(search)
        blind = {} if warmest else allow_for_blindness(search, readings)
        search.count_also(own.values.min(axis=1) < search.sign * limits[-1])
        has_spot = compares_places and habits.stands_out(search.sign, steady, float(np.median(measured.noise)))
        found = Extremes(
            record=places.record(search, own),
            spot=places.spot(search) if has_spot else None,
            one_offs=habits.one_offs,
            whole_periods=int(search.is_whole.sum()),
            daily=places.daily(search, own, limits[0]),
            set_aside=telling_spells(readings, limits, warmest),
            blind=blind,
            warmest=warmest,
        )
        return found, own

    heat_found = Task(partial(findings_for, places.tally.heat, days, above))
    cold, lows = findings_for(places.tally.cold, nights, below, site.thresholds.frost)
    heat, highs = heat_found.result()
    filled = places.exposure(at_sensors) | {"mean": at_sensors.overall.mean}
    filled = {name: np.where(steady, values, np.nan) for name, values in filled.items()}
    sensors = sensor_table(
        readings,
        **read_and_estimated(lows, highs, below, above, filled),
        days_coldest=lows.times_most_extreme(places.tally.cold.counted),
        days_warmest=highs.times_most_extreme(places.tally.heat.counted),
        measured=down_columns(np.add, known) / len(schedule.rows),
    )
    return ColdSpots(
        cold=cold,
        heat=heat,
        below=below,
        above=above,
        frost=site.thresholds.frost,
        night_mean=places.mean_of(places.tally.night.mean),
        day_mean=places.mean_of(places.tally.day.mean),
        maps=exposure_maps(readings, places, crop, sensors, cold, heat) if crop else None,
        sensors=sensors,
        layers=layer_shares(places.tally, crop, schedule),
        method=method.name if method else None,
        has_nights=schedule.has_nights,
        compares_places=compares_places,
        compartment=site.compartment,
        retimed=clock_errors(readings.dataset),
        timezone=readings.dataset.attrs.get("timezone"),
        notes=[*(method.notes_on(readings) if method else []), *notes, *notes_on_gaps(sensors, brief)],
    )


def _sound_map(
    readings: Prepared,
    model: Reconstructor,
    crop: CropPoints,
    measured: Measured,
    start_tally: Callable[[Ints], Tally],
) -> tuple[Reconstructor, Tally, list[str]]:
    """The tally of the first method whose extremes the readings bear out."""
    notes: list[str] = []
    stand_ins = [name for name in _STAND_INS if name != model.name]
    while True:
        tally = start_tally(crop.layer)
        for span in track(crop.spans(), "Looking for cold spots"):
            surface = model.surface(readings, crop.points[span])
            tally.add(surface, span, simulate=True)
        flaw = _flaw(model, tally, crop, measured)
        if not flaw or not stand_ins:
            return model, tally, notes
        notes.append(f"The map by `{model.name}` {flaw}, so `{stand_ins[0]}` was used instead.")
        warn(notes[-1], stacklevel=3)
        model = fitted(stand_ins.pop(0), readings)


def _flaw(model: Reconstructor, tally: Tally, crop: CropPoints, measured: Measured) -> str | None:
    for search in (tally.cold, tally.heat):
        doubtful = measured.contradicts(model, search.sign * search.estimate, search.row, crop.points[search.point])
        if doubtful[search.estimate.argmin()] or doubtful.mean() > _TOLERATED_OVERSHOOTS:
            return "swings far outside the readings, which is an artefact of the method and no cold or hot spot"
    if not model.varies_in_plan:
        return "is the same all over the floor and cannot show a spot"
    return None


def _away_from(brief: Bools, readings: Prepared, working: Bools, points: Floats) -> Bools:
    """The points whose nearest sensor ran long enough to be compared; all of them, if there are none."""
    placed = working & np.isfinite(readings.positions[:, 0])
    if not (brief & placed).any() or brief[placed].all():
        return np.ones(len(points), bool)
    away: Bools = ~brief[placed][np.linalg.norm(points[:, None] - readings.positions[placed], axis=2).argmin(axis=1)]
    return away | ~away.any()
