"""Horizons, and the few leads that stand for all the steps in one."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats, Ints, interpolation_weights
from thermafield.core.errors import InputError

Span = str | timedelta
LONGEST_HORIZON = pd.Timedelta("14D")
MOST_LEADS = 20_160

PATH, EXTREMES, LOWEST, HIGHEST = slice(None, -2), slice(-2, None), -2, -1
"""A forecast's outputs are its path, and then the lowest and the highest value over the horizon."""


def parse_span(span: Span, what: str = "horizon") -> pd.Timedelta:
    """A positive length of time with its unit, such as "30min", "12h" or "2d"."""
    try:
        has_unit = isinstance(span, timedelta) or any(letter.isalpha() for letter in span)
        parsed = pd.Timedelta(span if isinstance(span, timedelta) else span.lower().replace("d", "D"))
        if has_unit and parsed > pd.Timedelta(0):
            return parsed
    except (ValueError, TypeError, OverflowError):
        pass
    raise InputError(f"{span!r} is not a {what}.", "Write a length of time such as 30min, 12h or 2d.")


def leads_in(horizon: pd.Timedelta, step: pd.Timedelta) -> int:
    """The steps that reach the horizon."""
    leads = -(-horizon // step)
    if horizon > LONGEST_HORIZON or leads > MOST_LEADS:
        longest = min(LONGEST_HORIZON, MOST_LEADS * step)
        raise InputError(
            f"A horizon of {span_text(horizon)} is too long.", f"At this step the limit is {span_text(longest)}."
        )
    return leads


def span_text(span: pd.Timedelta) -> str:
    """In the unit that a person would use: "40 minutes", "12 hours", "3.5 days", "349 days"."""
    seconds = span.total_seconds()
    units = (("day", 86_400, 2), ("hour", 3600, 1), ("minute", 60, 1), ("second", 1, -np.inf))
    unit, amount = next((name, seconds / size) for name, size, least in units if seconds >= least * size)
    amount = round(amount, 1 if amount < 20 else 0)
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"


@dataclass(frozen=True)
class Outputs:
    """What is forecast: every lead, and then perhaps the lowest and the highest value over them.

    Only the knots and the extremes are modelled. The leads between the knots are interpolated.
    """

    knots: Ints
    with_extremes: bool

    @property
    def leads(self) -> int:
        return int(self.knots[-1])

    @property
    def count(self) -> int:
        return self.leads + 2 * self.with_extremes

    @cached_property
    def modelled(self) -> Ints:
        """Where the modelled outputs stand among all."""
        return np.concatenate([self.knots - 1, np.arange(self.leads, self.count)])

    @cached_property
    def reach(self) -> Ints:
        """The lead by which each modelled output is known."""
        return np.minimum(self.modelled + 1, self.leads)

    @cached_property
    def interpolation(self) -> Floats:
        """(modelled, all) weights that draw straight lines between the knots."""
        return interpolation_weights(self.modelled, np.arange(self.count))


@lru_cache(maxsize=32)
def outputs_for(leads: int, step: pd.Timedelta, with_extremes: bool = True) -> Outputs:
    """Knots lie close together at first, then an hour apart, and further after a day."""
    hour = pd.Timedelta("1h") / step
    knots = [1]
    while (last := knots[-1]) < leads:
        knots.append(min(leads, last + max(1, round(min(last / 2, max(hour, last / 24))))))
    return Outputs(np.array(knots), with_extremes)


def with_extremes(paths: Floats) -> Floats:
    """(path, lead, ...) followed along the leads by each path's lowest and highest value."""
    return np.concatenate([paths, paths.min(axis=1, keepdims=True), paths.max(axis=1, keepdims=True)], axis=1)
