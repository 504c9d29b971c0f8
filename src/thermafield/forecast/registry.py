"""The forecasters, by name."""

from pathlib import Path
from typing import Any

from thermafield.core.errors import InputError
from thermafield.core.registry import look_up
from thermafield.forecast.base import FAMILY, Forecaster
from thermafield.io.saved import load_model

FORECASTERS = {
    "auto": "thermafield.forecast.auto:Auto",
    "persistence": "thermafield.forecast.naive:Persistence",
    "yesterday": "thermafield.forecast.naive:Yesterday",
    "arima": "thermafield.forecast.arima:Arima",
    "lstm": "thermafield.forecast.lstm:Lstm",
    "bilstm": "thermafield.forecast.bilstm:BiLstm",
    "pso-bp": "thermafield.forecast.pso_bp:PsoBp",
    "gwo-bilstm": "thermafield.forecast.gwo_bilstm:GwoBiLstm",
}


def forecaster(name: str = "auto", **settings: Any) -> Forecaster:
    """An unfitted forecaster. `settings` are those of its class."""
    model: Forecaster = look_up(FORECASTERS, name, "forecasting model")(**settings)
    return model


def load_forecaster(path: Path | str) -> Forecaster:
    """A forecaster as its `save` wrote it."""
    saved = load_model(path, FAMILY)
    try:
        return forecaster(saved.name, **saved.state["settings"]).restore(saved)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("This saved forecaster is damaged.", "Train and save it again.", path) from error
