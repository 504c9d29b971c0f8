"""Phrases that the advice shares."""

from collections.abc import Sequence

from thermafield.core.units import TemperatureDisplay

_SHOWS_AS_ZERO = 0.05


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 12) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def per_cent(chance: float) -> str:
    """Rounded, and never certain: a simulation cannot show that."""
    return "over 95 %" if chance > 0.95 else "under 5 %" if chance < 0.05 else f"about {5 * round(20 * chance)} %"


def relative(difference: float, display: TemperatureDisplay, reference: str = "") -> str:
    """ "1.2 °C colder than the mean", or "1.2 °C colder" with no reference."""
    if abs(display.difference(difference)) < _SHOWS_AS_ZERO:
        return f"level with {reference}" if reference else "no different"
    direction = "colder" if difference < 0 else "warmer"
    return f"{display.difference_text(abs(difference))} {direction}{f' than {reference}' if reference else ''}"
