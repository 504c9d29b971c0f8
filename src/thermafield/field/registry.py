"""The reconstructors, by name."""

from typing import Any

from thermafield.core.registry import look_up
from thermafield.field.base import Reconstructor

RECONSTRUCTORS = {
    "auto": "thermafield.field.auto:Auto",
    "mean": "thermafield.field.mean:Mean",
    "layer-mean": "thermafield.field.layer_mean:LayerMean",
    "idw": "thermafield.field.idw:InverseDistance",
    "kriging": "thermafield.field.kriging:Kriging",
    "lstm-gradient": "thermafield.field.lstm_gradient:LstmGradient",
    "lstm-kriging": "thermafield.field.lstm_kriging:LstmKriging",
    "trend-kriging": "thermafield.field.trend_kriging:TrendKriging",
    "arima-kriging": "thermafield.field.arima_kriging:ArimaKriging",
}


def reconstructor(name: str = "auto", **settings: Any) -> Reconstructor:
    """An unfitted reconstructor. `settings` are those of its class."""
    model: Reconstructor = look_up(RECONSTRUCTORS, name, "reconstruction method")(**settings)
    return model
