"""Paper B's network in eager PyTorch, as the peer for benchmarks/paper_b.py."""

import numpy as np
import torch
from torch import nn

from thermafield.forecast.wolf import Wolf
from thermafield.neural.forecast_networks import HEADS, BiLstmNetwork
from thermafield.neural.layers import Dense


class TorchBiLstm(nn.Module):
    """The same network with the same weights."""

    def __init__(self, network: BiLstmNetwork) -> None:
        super().__init__()
        features, units = len(network.forward.input_weight), len(network.forward.state_weight)
        self.lstm = nn.LSTM(features, units, batch_first=True, bidirectional=True)
        weights = {}
        for suffix, layer in (("l0", network.forward), ("l0_reverse", network.backward)):
            weights |= {f"weight_ih_{suffix}": layer.input_weight.T, f"weight_hh_{suffix}": layer.state_weight.T}
            weights |= {f"bias_ih_{suffix}": layer.bias, f"bias_hh_{suffix}": np.zeros_like(layer.bias)}
        self.lstm.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        attention = network.attention
        self.head, self.query, self.key_and_value, self.output = map(
            _linear, (network.head, attention.query, attention.key_and_value, attention.output)
        )

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        states, (ends, _) = self.lstm(windows)
        summary = torch.cat([ends[0], ends[1]], dim=-1)
        parts = self.query(summary)[:, None], *self.key_and_value(states).chunk(2, dim=-1)
        by_head = [part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts]
        return self.head(summary) + self.output(nn.functional.scaled_dot_product_attention(*by_head).flatten(1))


def train_alone(network: TorchBiLstm, wolf: Wolf, inputs: torch.Tensor, targets: torch.Tensor, epochs: int) -> None:
    """Plain Adam. It is spared the clipping, the masking and the averaging that a pack does."""
    optimiser = torch.optim.Adam(network.parameters(), wolf.learning_rate, weight_decay=wolf.l2, fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(inputs), device=inputs.device).split(wolf.batch_size):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(inputs[rows]), targets[rows]).backward()
            optimiser.step()
    if inputs.is_cuda:
        torch.cuda.synchronize()


def _linear(dense: Dense) -> nn.Linear:
    layer = nn.Linear(*dense.weight.shape)
    layer.load_state_dict({"weight": torch.tensor(dense.weight.T), "bias": torch.tensor(dense.bias)})
    return layer
