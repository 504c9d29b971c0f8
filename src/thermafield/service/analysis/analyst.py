"""When each house gets a new picture, a new outlook and new models."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from thermafield.core.errors import InputError
from thermafield.core.units import Display
from thermafield.service.analysis.offsets import saved_offsets
from thermafield.service.analysis.results import MapModel, Present, Training
from thermafield.service.compartments import WHOLE, homes
from thermafield.service.house import Clock, LiveHouse
from thermafield.service.houses import Houses
from thermafield.service.wording import for_the_app

PICTURE_EVERY, PICTURE_AT_MOST_EVERY = 60.0, 5.0
OUTLOOK_EVERY = 15 * 60.0
TRAINING_EVERY, TRAINING_AT_MOST_EVERY = 24 * 3600.0, 10 * 60.0
_LAYOUT_SETTLES = 20.0

Run = Callable[..., Any]
"""`Worker.run` or `run_here`."""

log = logging.getLogger(__name__)


@dataclass
class _Turn:
    """When a job last ran for a house, and on what."""

    time: float = -math.inf
    basis: object = None
    interval: float = 0.0

    def wait(self, now: float, basis: object, least: float) -> float:
        """Seconds until it is due, sooner if its basis has changed."""
        return (self.interval if basis == self.basis else min(least, self.interval)) - abs(now - self.time)


@dataclass
class Models:
    map_model: MapModel | None = None
    verdicts: dict[str, str] = field(default_factory=dict)
    picture: _Turn = field(default_factory=_Turn)
    outlook: _Turn = field(default_factory=_Turn)
    training: _Turn = field(default_factory=_Turn)


class Analyst:
    def __init__(self, houses: Houses, folder: Path, clock: Clock, display: Display, open_meteo: bool) -> None:
        self.open_meteo, self.display = open_meteo, display
        self.models = {name: Models() for name in houses}
        self._houses, self._folder, self._clock = houses, folder, clock
        for house in houses.values():
            house.offsets = saved_offsets(self._saved(house))

    def next_picture(self, run: Run) -> bool:
        """Makes the one that is most overdue, and says whether there was one."""
        house = self._most_overdue(lambda models: models.picture, PICTURE_AT_MOST_EVERY, _news)
        if house:
            models = self.models[house.name]
            models.picture.interval = PICTURE_EVERY
            with _reported(house, "map"):
                try:
                    measured, present = house.measured(), self.present(house)
                    house.picture = replace(run("picture:take_picture", present, models.map_model), measured=measured)
                except InputError:
                    house.picture = None
                    raise
        return house is not None

    def next_outlook(self, run: Run) -> bool:
        house = self._most_overdue(lambda models: models.outlook, 0.0, self._outlook_basis)
        if house:
            models = self.models[house.name]
            models.outlook.interval = OUTLOOK_EVERY
            if house.latest() and any(self._saved(house).glob("*.npz")):
                with _reported(house, "outlook"):
                    present, saved = self.present(house), self._saved(house)
                    house.outlooks = run("tonight:look_ahead", present, saved, models.map_model)
            elif not house.latest():
                house.waiting["outlook"] = "No sensor is reporting."
            else:
                house.waiting["outlook"] = models.verdicts.get("outlook", "The forecast model is being trained.")
        return house is not None

    def next_training(self, run: Run) -> bool:
        house = self._most_overdue(lambda models: models.training, _LAYOUT_SETTLES, _layout)
        if house:
            models = self.models[house.name]
            models.training.interval = TRAINING_AT_MOST_EVERY
            if house.latest():
                with _reported(house, "training"):
                    done: Training = run("training:train", self.present(house), self._saved(house), models.map_model)
                    models.map_model, models.verdicts, house.offsets = done.map_model, done.verdicts, done.offsets
                    # A young site learns much from each new hour.
                    models.training.interval = min(max(done.history / 4, TRAINING_AT_MOST_EVERY), TRAINING_EVERY)
                if reason := house.waiting.pop("training", None):
                    models.verdicts = {"outlook": reason}
        return house is not None

    def _most_overdue(
        self, turn_of: Callable[[Models], _Turn], least: float, basis: Callable[[LiveHouse], object]
    ) -> LiveHouse | None:
        """It counts as that house's turn. A change in `basis` makes a job due again after `least` seconds."""
        now = self._clock()
        turns = {house: turn_of(self.models[house.name]) for house in self._houses.values()}
        house = min(turns, key=lambda house: turns[house].wait(now, basis(house), least), default=None)
        if house is None or turns[house].wait(now, basis(house), least) > 0:
            return None
        turns[house].time, turns[house].basis = now, basis(house)
        return house

    def _outlook_basis(self, house: LiveHouse) -> object:
        models = self.models[house.name]
        setup, latest, outlooks = house.setup, house.latest(), house.outlooks
        expected = {name: outlooks.get(homes(setup).get(name, WHOLE)) for name in latest}
        proved_wrong = any(each and not each.warn and latest[name] < each.threshold for name, each in expected.items())
        site = setup.site
        return site.thresholds, site.compartments, models.training.time, bool(latest), proved_wrong, self.display

    def present(self, house: LiveHouse) -> Present:
        setup = house.setup
        return Present(
            house.folder, setup.site, setup.sensors, self._clock(), house.latest(), self.open_meteo, self.display
        )

    def _saved(self, house: LiveHouse) -> Path:
        return self._folder / house.name


def _news(house: LiveHouse) -> object:
    return house.setup, house.arrivals


def _layout(house: LiveHouse) -> object:
    """What calls for new models when it changes."""
    reported = [name for name, track in house.watched().items() if track.time > 0]
    places, site = house.setup.places, house.setup.site
    return places, site.timezone, site.together, house.retired, reported, house.imports, bool(house.latest())


@contextmanager
def _reported(house: LiveHouse, part: str) -> Iterator[None]:
    """Too little to go on is only a reason to wait. Anything else is trouble, which becomes an alert if it lasts."""
    try:
        yield
    except InputError as error:
        house.waiting[part] = for_the_app(str(error))
        house.troubles.pop(part, None)
    except Exception as error:
        if part not in house.troubles:
            log.error("The %s of %s failed: %s", part, house.name, error)
        house.fail(part, f"The {part} failed: {error} Alerts on measured values go on.")
    else:
        house.waiting.pop(part, None)
        house.troubles.pop(part, None)
