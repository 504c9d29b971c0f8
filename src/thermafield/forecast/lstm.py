"""Paper B's one-layer LSTM control."""

import numpy as np

from thermafield.forecast.network import Control
from thermafield.neural.forecast_networks import LstmNetwork


class Lstm(Control):
    name = "lstm"

    def _untrained(self) -> LstmNetwork:
        rng = np.random.default_rng(self.seed)
        return LstmNetwork.random(self.encoding.features, self.units, len(self.encoding.knots), rng)
