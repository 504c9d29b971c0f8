"""From numbers to colours in steps, and from there to small pictures that need no script."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from PIL import Image

from thermafield.core.arrays import Floats, Ints
from thermafield.report.colours import DIFFERENCE, INK, Scale, channels, sample
from thermafield.report.templating import render

BLANK, MARKED, HATCH = range(3)
"""A picture's first colours: transparent, ink and grey. The steps of a shading follow."""
_GREY = "#9aa6a2"
_MOST_LEGEND_TICKS = 8


def round_step(span: float, most: int) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that crosses `span` in at most `most` steps."""
    least = span / most
    return next(float(step) for step in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if step >= least)


def round_values(low: float, high: float, most: int) -> Floats:
    """Round numbers from `low` to `high`, as for the ticks of an axis."""
    if high <= low:
        return np.array([low])
    step = round_step(high - low, most)
    return (np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step).round(9)


def number_text(value: float, signed: bool = False) -> str:
    """As short as it can be written, with a real minus sign."""
    return f"{round(value, 3):{'+' if signed and value else ''}z,.10g}".replace("-", "−")


@dataclass(frozen=True)
class Shading:
    """Equal steps of colour between round numbers. A value beyond either end takes the colour of that end."""

    low: float
    step: float
    count: int
    scale: Scale
    label: str

    @classmethod
    def between(cls, low: float, high: float, scale: Scale, label: str, steps: int = 14) -> "Shading":
        step = round_step(high - low, steps)
        first = np.floor(low / step + 1e-9)
        return cls(float(first * step), step, int(np.ceil(high / step - 1e-9) - first), scale, label)

    @classmethod
    def of_amounts(cls, values: Floats, scale: Scale, label: str, least: float = 1.0) -> "Shading":
        """From zero up to the largest value, or to `least`."""
        return cls.between(0, _largest(values, least), scale, label)

    @classmethod
    def of_differences(cls, values: Floats, label: str, least: float = 0.5) -> "Shading":
        """Centred on zero. It reaches `least` at least, so that an even house does not look dramatic."""
        reach = _largest(np.abs(values), least)
        return cls.between(-reach, reach, DIFFERENCE, label, steps=24)

    @property
    def colours(self) -> Ints:
        """(step, 3) red, green and blue."""
        return sample(self.scale, np.linspace(0, 1, self.count))

    def indices(self, values: Floats) -> Ints:
        """Each value's colour in a `picture`. NaN is blank."""
        steps = np.clip((values - self.low) / self.step, 0, self.count - 1)
        return np.where(np.isnan(steps), BLANK, steps + HATCH + 1).astype(np.uint8)

    def picture(self, indices: Ints) -> str:
        """A PNG, as the `src` of an image, with a pixel for each (row, column) index."""
        palette = bytes((255, 255, 255, *channels(INK), *channels(_GREY))) + self.colours.tobytes()
        image, png = Image.fromarray(indices), io.BytesIO()
        image.putpalette(palette)
        image.save(png, "PNG", transparency=BLANK, compress_level=3)
        return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"

    def legend(self) -> Markup:
        every = next((steps for steps in (1, 2, 5) if self.count <= _MOST_LEGEND_TICKS * steps), 10)
        first = round(self.low / self.step)
        ticks = [
            (100 * edge / self.count, number_text((first + edge) * self.step, signed=self.scale is DIFFERENCE))
            for edge in range(-first % every, self.count + 1, every)
        ]
        return render("legend.html", label=self.label, colours=self.colours.tolist(), ticks=ticks)


def _largest(values: Floats, least: float) -> float:
    return float(values[np.isfinite(values)].max(initial=least))
