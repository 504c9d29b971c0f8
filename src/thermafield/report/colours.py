"""Colours that stay apart under colour blindness.

The scales are Cynthia Brewer's ColorBrewer schemes (colorbrewer2.org), and the series follow Okabe and Ito.
"""

from collections.abc import Sequence

import numpy as np

from thermafield.core.arrays import Floats, Ints

Scale = Sequence[str]

INK, MUTED, RULE = "#1c2826", "#5d6b68", "#e2e7e4"
COLD, WARM = "#2166ac", "#c2410c"
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#4d4d4d", "#8c6d31")

TEMPERATURE = ("#313695", "#4575b4", "#74add1", "#abd9e9", "#ffffbf", "#fdae61", "#f46d43", "#d73027", "#a50026")
DIFFERENCE = ("#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b")
AMOUNT = ("#fcfbfd", "#dadaeb", "#9e9ac8", "#6a51a3")
COLD_AMOUNT = ("#f7fbff", "#c6dbef", "#6baed6", "#2171b5")
WARM_AMOUNT = ("#fff5eb", "#fdd0a2", "#fdae6b", "#f16913")
GREEN_AMOUNT = ("#f7fcf5", "#c7e9c0", "#74c476", "#238b45")


def channels(colour: str) -> tuple[int, ...]:
    """Red, green and blue of "#rrggbb"."""
    return tuple(bytes.fromhex(colour[1:]))


def sample(scale: Scale, shares: Floats) -> Ints:
    """(share, 3) red, green and blue at `shares` of the way along the scale."""
    stops = np.linspace(0, 1, len(scale))
    mixed = [np.interp(shares, stops, channel) for channel in np.transpose([channels(colour) for colour in scale])]
    return np.column_stack(mixed).round().astype(np.uint8)


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = channels(colour)
    return f"rgba({red},{green},{blue},{opacity})"
