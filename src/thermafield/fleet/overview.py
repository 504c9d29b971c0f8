"""One page that ranks a fleet's houses by frost risk, unevenness and sensor health."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from thermafield.core.units import Display
from thermafield.core.wording import amount
from thermafield.fleet.ranking import FAULTY_SHARE, FEWEST_NIGHTS, Standing
from thermafield.fleet.result import STALE_AFTER, Fleet, FleetHouse
from thermafield.report.blocks import Block, Link, Tile, callout, details, table, tiles
from thermafield.report.page import Page, Section
from thermafield.report.words import typeset
from thermafield.text.phrases import per_cent

_SHOWN, _SENSORS_NAMED = 12, 4


def overview_page(fleet: Fleet, display: Display) -> Page:
    view = _Overview(fleet, display)
    sections = [view.summary(), *([view.frost(), view.unevenness(), view.health()] if fleet.houses else [])]
    return Page(
        title=amount(len(fleet.houses) + len(fleet.failures), "house"),
        sections=[*sections, *([view.failures()] if fleet.failures else [])],
        subtitle="Each house’s name leads to its own report.",
        kind="Fleet overview",
        simulated=any(house.standing.simulated for house in fleet.houses),
    )


def leaders(fleet: Fleet, display: Display) -> list[Tile]:
    """The house that heads each ranking, and why."""
    if not fleet.houses:
        return []
    uneven, ailing = fleet.by_unevenness()[0], fleet.by_sensor_trouble()[0]
    spread, health = uneven.standing.evenness.night_spread, ailing.standing.health
    found = [_frost_tile(fleet, display)]
    if spread:
        why = f"{display.difference_text(spread)} between its coldest and warmest place at night."
        found.append(Tile("Most uneven", _labelled(fleet, uneven), why, "warm"))
    if health.troubles:
        why = f"{len(health.troubles)} of {health.sensors} sensors faulty or silent."
        found.append(Tile("Worst sensor health", _labelled(fleet, ailing), why, "warn"))
    return found


def _frost_tile(fleet: Fleet, display: Display) -> Tile:
    current = [house for house in fleet.houses if not house.stale]
    first = next((house for house in current if house.standing.frost.is_at_risk), None)
    if first is None:
        last = _date(max(current, key=lambda house: house.standing.ended).standing)
        if all(house.standing.frost.chance is None for house in current):
            return Tile("Frost risk", "Not known", f"No record allows a forecast. The readings end on {last}.")
        return Tile("Frost risk", "None expected", f"In any house with a forecast for the night after {last}.", "good")
    frost, last = first.standing.frost, _date(first.standing)
    if frost.chance is None or frost.expected_low is None:
        why = f"Frost was read on {frost.frost_nights} of {amount(frost.nights, 'night')} until {last}; no forecast."
    else:
        low = display.level_text(frost.expected_low)
        why = f"Chance of frost {per_cent(frost.chance)} after its last reading on {last}, with a low of about {low}."
    return Tile("Highest frost risk", _labelled(fleet, first), why, "cold")


@dataclass(frozen=True)
class _Overview:
    fleet: Fleet
    display: Display

    def summary(self) -> Section:
        standings = [house.standing for house in self.fleet.houses]
        at_risk = sum(house.standing.frost.warning and not house.stale for house in self.fleet.houses)
        stale = sum(house.stale for house in self.fleet.houses)
        ailing, failed = sum(bool(standing.health.troubles) for standing in standings), len(self.fleet.failures)
        counts = (
            f"{amount(at_risk, 'house')} with a frost warning for the night after the last reading. "
            f"{amount(ailing, 'house')} with sensors that need a look."
        )
        counts += f" {amount(stale, 'house')} whose readings ended days before the others’." if stale else ""
        missing = f"No report for {amount(failed, 'house')}; the reasons are at the end of this page." if failed else ""
        shown = (replace(tile, note=typeset(tile.note)) for tile in leaders(self.fleet, self.display))
        blocks = [tiles(*shown), missing and callout(missing, "bad")]
        return Section("Where to look first", blocks, counts if standings else "", "Summary")

    def frost(self) -> Section:
        symbol, stale = self.display.symbol, [house.standing for house in self.fleet.houses if house.stale]

        has_doubts = any(house.standing.frost.lowest_set_aside is not None for house in self.fleet.houses)

        def row(standing: Standing) -> dict[str, object]:
            frost, current = standing.frost, standing not in stale
            doubted = {f"Set aside, {symbol}": _converted(frost.lowest_set_aside, self.display.level)}
            return {
                "Last reading": _date(standing),
                "Chance of frost": "too old"
                if not current
                else None
                if frost.chance is None
                else typeset(per_cent(frost.chance)),
                f"Expected low, {symbol}": _converted(frost.expected_low if current else None, self.display.level),
                "Frost nights, read": f"{frost.frost_nights} of {frost.nights}",
                "More by estimate": frost.estimated_frost_nights,
                f"Lowest reading, {symbol}": self.display.level(frost.lowest_reading),
                **(doubted if has_doubts else {}),
                f"Frost limit, {symbol}": self.display.level(frost.threshold),
            }

        lead = (
            "At each house’s coldest place, from its last reading through the next morning. "
            "A house whose record allows no forecast is ranked by the frosts that its sensors read. "
            f"So are those whose readings ended over {STALE_AFTER.days} days before the newest, which come last."
        )
        lead += " A reading set aside may be a fault or a frost: the house’s report says why." * has_doubts
        return Section("Frost risk", self._ranking(self.fleet.houses, row), lead)

    def unevenness(self) -> Section:
        def row(standing: Standing) -> dict[str, object]:
            evenness, difference = standing.evenness, self.display.difference
            return {
                f"At night, {self.display.symbol}": _converted(evenness.night_spread, difference),
                f"By day, {self.display.symbol}": _converted(evenness.day_spread, difference),
                "Coldest place": evenness.coldest_place,
            }

        lead = "How much warmer the crop’s warmest place is than its coldest, on average. "
        lead += f"Old records, and those of under {FEWEST_NIGHTS} nights, come last."
        return Section("Unevenness", self._ranking(self.fleet.by_unevenness(), row), lead)

    def health(self) -> Section:
        def row(standing: Standing) -> dict[str, object]:
            health = standing.health
            named = [f"{sensor} ({why})" for sensor, why in health.troubles.items()]
            more = f" and {len(named) - _SENSORS_NAMED} more" if len(named) > _SENSORS_NAMED else ""
            return {
                "Need a look": f"{len(named)} of {health.sensors}",
                "Faulty readings, %": 100 * health.faulty_share,
                "Which": ", ".join(named[:_SENSORS_NAMED]) + more or None,
            }

        lead = (
            f"A sensor needs a look if more than {FAULTY_SHARE * 100:.0f} % of its readings are faulty, "
            "if its clock is wrong, or if it was silent on the record’s last day."
        )
        return Section("Sensor health", self._ranking(self.fleet.by_sensor_trouble(), row), lead)

    def failures(self) -> Section:
        rows = [{"Site": failure.site.name, "Why": failure.problem} for failure in self.fleet.failures]
        return Section("Houses without a report", [table(pd.DataFrame(rows))], short_title="Failed")

    def _ranking(self, houses: Sequence[FleetHouse], row: Callable[[Standing], dict[str, object]]) -> list[Block]:
        def rows(first: int, stop: int | None) -> Block:
            frame = pd.DataFrame(
                {"#": rank, "House": self._link(house), **row(house.standing)}
                for rank, house in enumerate(houses[first:stop], first + 1)
            )
            return table(frame, decimals=1)

        rest = len(houses) - _SHOWN
        return [
            rows(0, _SHOWN),
            details(f"The other {amount(rest, 'house')}", rows(_SHOWN, None)) if rest > 0 else None,
        ]

    def _link(self, house: FleetHouse) -> Link:
        return Link(_labelled(self.fleet, house), house.report.relative_to(self.fleet.folder).as_posix())


def _labelled(fleet: Fleet, house: FleetHouse) -> str:
    name = fleet.names[house.site]
    return f"{name} (simulated)" if house.standing.simulated and "simulated" not in name.lower() else name


def _date(standing: Standing) -> str:
    return f"{standing.ended.day} {standing.ended:%b %Y}"


def _converted(celsius: float | None, convert: Callable[[float], float]) -> float:
    return float("nan") if celsius is None else convert(celsius)
