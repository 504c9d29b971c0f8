"""Humidity in words."""

import numpy as np

from thermafield.advice.humidity import GreyMould, Humidity
from thermafield.core.units import CELSIUS, Display
from thermafield.core.wording import amount
from thermafield.text.compartments import by_compartment

_STANDS_OUT = 1.5
"""Times the house's hours near the dew point."""
_NOTICEABLE = 0.05
"""Of the record, by which a place's hours must also pass the house's."""


def sentences(found: Humidity, display: Display = CELSIUS) -> list[str]:
    if found.compartments:
        return by_compartment({name: sentences(part, display) for name, part in found.compartments.items()})
    said = [grey_mould(found.mould, display)] if found.mould else []
    near, usual = f"within {display.difference_text(found.margin)} of its dew point", found.typical["hours_near_dew"]
    if found.dampest is None:
        said.append(f"The air never came {near}, so leaves had little chance to get wet from it.")
    elif found.most_hours >= max(_STANDS_OUT * usual, usual + _NOTICEABLE * found.hours):
        said.append(
            f"The air is dampest {found.dampest.preposition} {found.dampest.text(display)}: it was {near} for "
            f"{found.most_hours:,.0f} of {found.hours:,.0f} hours, against {usual:,.0f} for the house as a whole."
        )
    else:
        hours = f"{usual:,.0f}" if usual >= 1 else f"at most {found.most_hours:,.0f}"
        said.append(f"The air was {near} for {hours} of {found.hours:,.0f} hours.")
    if np.isfinite(found.typical["night_humidity"]):
        said.append(f"At night the relative humidity averaged {found.typical['night_humidity']:.0f} %.")
    if np.isfinite(found.typical["day_deficit"]):
        said.append(f"By day the vapour-pressure deficit averaged {found.typical['day_deficit']:.2f} kPa.")
    return said


def grey_mould(mould: GreyMould, display: Display) -> str:
    nights, seen = mould.nights, amount(mould.nights_seen, "night")
    if round(nights.value) == 0:
        said = "Grey mould had little chance: the house had no wet spell that was long and mild enough."
        return (
            f"{said} If the hygrometers read 3 % low, it had {amount(round(nights.high), 'such night')}."
            if round(nights.high)
            else said
        )
    where = f"{mould.place.preposition} {mould.place.text(display)}" if mould.place else "in the house as a whole"
    against = f", against {mould.in_the_house:.0f} for the house as a whole" if mould.place else ""
    return f"Grey mould could infect on {nights.value:.0f} of {seen}{mould_range(mould)} {where}{against}."


def mould_range(mould: GreyMould) -> str:
    low, high = round(mould.nights.low), round(mould.nights.high)
    return f" ({low} to {high}, if the hygrometers are 3 % off)" if low < high else ""
