"""Greenhouse temperature fields, cold spots, sensor placement and frost warnings."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thermafield.advice.coldspots import coldspots
    from thermafield.advice.compare import compare
    from thermafield.advice.field_ahead import field_ahead
    from thermafield.advice.humidity import humidity
    from thermafield.advice.outlook import outlook
    from thermafield.advice.placement import place
    from thermafield.advice.survey import survey_plan
    from thermafield.core.errors import InputError, ThermafieldWarning
    from thermafield.field.registry import reconstructor
    from thermafield.forecast.ahead_files import read_ahead
    from thermafield.forecast.registry import forecaster, load_forecaster
    from thermafield.quality.checks import check
    from thermafield.quality.reading import read

__all__ = [
    "InputError",
    "ThermafieldWarning",
    "check",
    "coldspots",
    "compare",
    "field_ahead",
    "forecaster",
    "humidity",
    "load_forecaster",
    "outlook",
    "place",
    "read",
    "read_ahead",
    "reconstructor",
    "survey_plan",
]

# Loaded on first use: `thermafield --help` must not wait for pandas.
_HOMES = {
    "InputError": "core.errors",
    "ThermafieldWarning": "core.errors",
    "check": "quality.checks",
    "coldspots": "advice.coldspots",
    "compare": "advice.compare",
    "field_ahead": "advice.field_ahead",
    "forecaster": "forecast.registry",
    "humidity": "advice.humidity",
    "load_forecaster": "forecast.registry",
    "outlook": "advice.outlook",
    "place": "advice.placement",
    "read": "quality.reading",
    "read_ahead": "forecast.ahead_files",
    "reconstructor": "field.registry",
    "survey_plan": "advice.survey",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
