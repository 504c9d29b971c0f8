"""The air in the simulated house: a heat balance for its mean, and one shape in space for each physical effect."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.simulate.layout import HEIGHT, LENGTH, WIDTH
from thermafield.simulate.weather import Weather, lagged, wander

Shape = Callable[[Floats, Floats, Floats], Floats]
Effect = tuple[Floats, Shape]
"""°C at each tick, and the share of them that each place (x, y, z) feels."""

_VENTS_OPEN_AT = 25.0


@dataclass(frozen=True)
class Air:
    strengths: Floats
    """(tick, effect) °C."""
    shapes: list[Shape]
    mean: Floats
    vent: Floats
    """0 is shut and 1 wide open."""

    def shares(self, points: Floats) -> Floats:
        """(effect, point), so that the field is `strengths @ shares`."""
        return np.array([shape(*points.T) for shape in self.shapes])


def make_air(weather: Weather, rng: np.random.Generator) -> Air:
    mean, vent = _heat_balance(weather)
    sun = lagged(weather.radiation, 0.5) / 550
    night = np.exp(-8 * sun)
    loss = (mean - weather.temperature).clip(0) / 15
    # Cold air pools when the sky is clear and no wind stirs it.
    pooling = lagged(night * (1 - 0.75 * weather.cloud) / (1 + (weather.wind / 3.5) ** 2), 1.5)
    draught = loss * lagged(weather.wind, 1) / 2
    wall = lagged(mean + 9 * sun, 9) - mean
    ground = lagged(mean + 3 * sun, 30) - mean

    def varied(strength: Floats) -> Floats:
        """No two nights are alike: the quilt lies differently, the door shuts better or worse."""
        factor: Floats = np.exp(0.2 * wander(rng, len(mean), 12))
        return strength * factor

    effects: list[Effect] = [
        (mean, lambda x, y, z: np.ones_like(x)),
        # Sunlit air rises, until the vents let it out.
        (varied(2.6 * sun * (1 - 0.45 * vent) + 0.35 * pooling), lambda x, y, z: np.tanh((z - 1.5) / 2.2)),
        (0.09 * ground, lambda x, y, z: np.exp(-z / 0.6)),
        # The back wall returns the day's heat; the film front loses it.
        (varied(0.17 * wall + 0.5 * loss * night), lambda x, y, z: np.exp((y - WIDTH) / 3)),
        (varied(-0.9 * loss * (0.5 + pooling)), lambda x, y, z: _fading(y / 5)),
        # The door is in the west end, and the floor falls towards that end's front corner.
        (varied(-3.0 * pooling * (0.5 + 0.5 * loss)), lambda x, y, z: _fading(x / 17, y / 6.5, z / 4.5)),
        (varied(-0.45 * draught * (1 + weather.westerly)), lambda x, y, z: _fading(x / 10)),
        (varied(-0.4 * draught * (1 - weather.westerly)), lambda x, y, z: _fading((LENGTH - x) / 10)),
        # Each end wall shades its end while the sun is behind it.
        (1.3 * sun * weather.sun_in_west, lambda x, y, z: _fading((LENGTH - x) / 12) - _fading(x / 12)),
        (-1.2 * vent * loss, lambda x, y, z: _fading((y - 7) / 3, (z - HEIGHT) / 3.5)),
        *_patches(varied(0.4 * loss), rng),
        *_patches(varied(0.7 * sun), rng),
        *_eddies(0.16 + 0.3 * sun + 0.05 * draught, rng),
    ]
    return Air(np.column_stack([strength for strength, _ in effects]), [shape for _, shape in effects], mean, vent)


def _heat_balance(weather: Weather) -> tuple[Floats, Floats]:
    """The house's mean temperature, and how far its vents stand open."""
    outside = 0.65 * lagged(weather.temperature, 1) + 0.35 * lagged(weather.temperature, 30)
    sun_on_air, sun_in_wall = lagged(weather.radiation, 0.8), lagged(weather.radiation, 9)
    sky = 1.2 * lagged(1 - weather.cloud, 1.5)
    shut = 0.8 * outside + 9.4 + 0.038 * sun_on_air + 0.03 * sun_in_wall - sky - 0.25 * lagged(weather.wind, 1)
    vent = np.tanh((shut - _VENTS_OPEN_AT).clip(0) / 16)
    aired = np.maximum(weather.temperature + 2 + 0.004 * sun_on_air, _VENTS_OPEN_AT + 3 * vent)
    return shut - vent * (shut - aired).clip(0), vent


def _fading(*distances: Floats) -> Floats:
    """1 at a source, and smoothly less with distance from it, measured in its reach."""
    share: Floats = np.exp(-sum(distance**2 for distance in distances))
    return share


def _patches(strength: Floats, rng: np.random.Generator, count: int = 14) -> list[Effect]:
    """What stays put and follows no plan: worn film, wet soil, thick and thin crop."""
    centres = rng.uniform(0, (LENGTH, WIDTH, 3), (count, 3))
    reaches = rng.uniform((5, 2.5, 1.5), (14, 6, 4), (count, 3))
    weights = rng.choice((-1, 1), count) * rng.uniform(0.5, 1.3, count)

    def shape(x: Floats, y: Floats, z: Floats) -> Floats:
        total = np.zeros_like(x)
        for (cx, cy, cz), (rx, ry, rz), weight in zip(centres, reaches, weights, strict=True):
            total += weight * _fading((x - cx) / rx, (y - cy) / ry, (z - cz) / rz)
        return total

    return [(strength, shape)]


def _eddies(stirring: Floats, rng: np.random.Generator) -> list[Effect]:
    """Convection cells that fit between the walls. Small ones are weaker and die sooner."""

    def cell(along: int, across: int, up: int) -> Effect:
        smallness = np.sqrt(1 + (along / 2.5) ** 2 + across**2 + up**2)
        strength = stirring * wander(rng, len(stirring), 12 / smallness**2) / smallness**1.5
        waves = np.pi * np.array([along / LENGTH, across / WIDTH, up / HEIGHT])
        return strength, lambda x, y, z: np.cos(waves[0] * x) * np.cos(waves[1] * y) * np.cos(waves[2] * z)

    return [cell(*counts) for counts in product(range(7), range(3), range(2)) if any(counts)]
