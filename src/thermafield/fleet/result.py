"""What a fleet run found."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from thermafield.fleet.ranking import FEWEST_NIGHTS, Standing

STALE_AFTER = pd.Timedelta("3D")
"""Behind the newest house's last reading."""


@dataclass(frozen=True)
class FleetHouse:
    site: Path
    report: Path
    standing: Standing
    unchanged: bool
    """True where an earlier run's report still stood."""
    stale: bool = False
    """Its readings ended days before the others', so it says nothing about tonight and comes last."""


@dataclass(frozen=True)
class Failure:
    site: Path
    problem: str


@dataclass(frozen=True)
class Fleet:
    folder: Path
    houses: list[FleetHouse]
    """The highest risk of frost first."""
    failures: list[Failure]
    names: dict[Path, str]
    """What to call the house at each site."""

    @classmethod
    def ranked(cls, folder: Path, houses: Iterable[FleetHouse], failures: Iterable[Failure]) -> Self:
        """In an order that does not depend on which worker finished first."""
        houses = sorted(houses, key=lambda house: house.site)
        # A clock that is set to some later year must not make all the others stale.
        ends, tomorrow = [house.standing.ended for house in houses], pd.Timestamp.now() + pd.Timedelta("1D")
        newest = max((end for end in ends if end < tomorrow), default=min(ends, default=tomorrow))
        houses = [replace(house, stale=house.standing.ended < newest - STALE_AFTER) for house in houses]

        def risk(house: FleetHouse) -> tuple[bool, tuple[float, ...]]:
            return not house.stale, house.standing.frost.past_risk if house.stale else house.standing.frost.risk

        houses.sort(key=risk, reverse=True)
        return cls(folder, houses, sorted(failures, key=lambda failure: failure.site), _names(houses))

    @property
    def overview(self) -> Path:
        return self.folder / "index.html"

    def by_unevenness(self) -> list[FleetHouse]:
        def order(house: FleetHouse) -> tuple[bool, bool, bool, float]:
            spread = house.standing.evenness.night_spread
            return not spread, house.stale, house.standing.frost.nights < FEWEST_NIGHTS, -(spread or 0)

        return sorted(self.houses, key=order)

    def by_sensor_trouble(self) -> list[FleetHouse]:
        def order(house: FleetHouse) -> tuple[bool, bool, tuple[float, float]]:
            return bool(house.standing.health.troubles), not house.stale, house.standing.health.risk

        return sorted(self.houses, key=order, reverse=True)

    def table(self) -> pd.DataFrame:
        """A row for each house, in °C."""
        return pd.DataFrame([self._row(house) for house in self.houses], columns=None if self.houses else ["house"])

    def summary(self) -> dict[str, Any]:
        """For JSON."""
        houses = [self._row(house) | {"unchanged": house.unchanged} for house in self.houses]
        return {"overview": self.overview, "houses": houses, "failures": self.failures}

    def _row(self, house: FleetHouse) -> dict[str, Any]:
        standing, frost, health = house.standing, house.standing.frost, house.standing.health
        return {
            "house": self.names[house.site],
            "simulated": standing.simulated,
            "last_reading": standing.until,
            "stale": house.stale,
            "frost_threshold": frost.threshold,
            "frost_chance": frost.chance,
            "frost_warning": frost.warning,
            **frost.model_dump(exclude={"threshold", "chance", "warning"}),
            **standing.evenness.model_dump(),
            "sensors": health.sensors,
            "sensors_in_trouble": len(health.troubles),
            "faulty_share": health.faulty_share,
            "site": str(house.site),
            "report": house.report.relative_to(self.folder).as_posix(),
        }


def _names(houses: list[FleetHouse]) -> dict[Path, str]:
    """Each house's own name; where two share one, as with a copied site.toml, the shortest telling end of the path."""
    names = {house.site: house.standing.name or house.site.name for house in houses}
    for depth in range(1, max((len(site.parts) for site in names), default=0) + 1):
        uses = Counter(names.values())
        names |= {site: Path(*site.parts[-depth:]).as_posix() for site, name in names.items() if uses[name] > 1}
    return names
