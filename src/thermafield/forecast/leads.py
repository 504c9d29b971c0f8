"""Horizons, and the few leads that stand for all the steps in one."""

from datetime import timedelta

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats, Ints
from thermafield.core.errors import InputError

Span = str | timedelta
LONGEST_HORIZON = pd.Timedelta("14D")
MOST_LEADS = 20_160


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
    """In the unit that a person would use: "40 minutes", "12 hours", "3.5 days"."""
    seconds = span.total_seconds()
    units = (("day", 86_400, 2), ("hour", 3600, 1), ("minute", 60, 1), ("second", 1, -np.inf))
    unit, amount = next((name, round(seconds / size, 1)) for name, size, least in units if seconds >= least * size)
    return f"{amount:g} {unit}{'' if amount == 1 else 's'}"


def knots_up_to(leads: int, step: pd.Timedelta) -> Ints:
    """Leads from the first to the last: close together at first, then an hour apart, and more after a day."""
    hour = pd.Timedelta("1h") / step
    knots = [1]
    while (last := knots[-1]) < leads:
        knots.append(min(leads, last + max(1, round(min(last / 2, max(hour, last / 24))))))
    return np.array(knots)


def interpolation(knots: Ints) -> Floats:
    """(knot, lead) weights that draw straight lines between values at the knots."""
    return np.array([np.interp(np.arange(1, knots[-1] + 1), knots, row) for row in np.eye(len(knots))])
