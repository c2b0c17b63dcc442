"""Stacked ReLU networks in the form in which the default solver trains them."""

from typing import Any

import numpy as np

from .._jit import jit
from .stacked import Networks, sum_relu

_ZERO, _ONE = np.float32(0), np.float32(1)  # Python's own would promote a loop to double precision


class ReluNetworks:
    """d networks of H units, with the contract of ``Network``. Their D inputs are followed by a 1.

    Hidden units are stored as (H, d), so that the compiled loops run along the d networks.
    """

    def __init__(self, D: int, d: int, H: int) -> None:
        self.d, self.H = d, H
        self.parameters = np.zeros((D + 2) * H * d + d, np.float32)

    def split(self, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Views of the hidden weights, whose last row is the biases, and of the outputs' two."""
        rows = flat[: -self.d].reshape(-1, self.H * self.d)
        return rows[:-1], rows[-1].reshape(self.H, self.d), flat[-self.d :]

    def forward(self, X: np.ndarray, rng: Any = None) -> tuple[Any, np.ndarray]:
        W, v, c = self.split(self.parameters)
        hidden = (X @ W).reshape(-1, self.H, self.d)
        F = np.tanh(sum_relu(hidden, v, c))
        return (X, hidden, F), F

    def backward(self, memory: Any, gradient: np.ndarray) -> np.ndarray:
        X, hidden, F = memory
        _, v, _ = self.split(self.parameters)
        result = np.empty_like(self.parameters)
        dW, dv, dc = self.split(result)
        _backpropagate(hidden, v, F, gradient, dv, dc)
        dW[:] = X.T @ hidden.reshape(len(F), -1)
        return result

    def draw(self, row_length: float, rng: np.random.Generator) -> None:
        """Random weights, with which rows of this length give sums of about 1."""
        W, v, _ = self.split(self.parameters)
        W[:-1] = rng.normal(0, 1 / row_length, W[:-1].shape)
        W[-1] = rng.normal(0, 0.5, W[-1].shape)
        v[:] = rng.normal(0, 0.5 / np.sqrt(self.H), v.shape)

    def are_weights(self) -> np.ndarray:
        """1 for each parameter that is a weight, and 0 for a bias."""
        mask = np.zeros_like(self.parameters)
        W, v, _ = self.split(mask)
        W[:-1] = v[:] = 1
        return mask

    def load(self, networks: Networks) -> None:
        W, v, c = self.split(self.parameters)
        W[:-1] = networks.hidden_weights.transpose(0, 2, 1).reshape(len(W) - 1, -1)
        W[-1] = networks.hidden_biases.T.ravel()
        v[:] = networks.output_weights.T
        c[:] = networks.output_biases

    def export(self, basis: np.ndarray | None = None) -> Networks:
        """The same networks as the book writes them. If given, they read ``X @ basis``."""
        W, v, c = self.split(self.parameters)
        weights = W[:-1] if basis is None else basis @ W[:-1]
        weights = weights.reshape(-1, self.H, self.d).transpose(0, 2, 1)
        biases = W[-1].reshape(self.H, self.d).T
        return Networks(weights.copy(), biases.copy(), v.T.copy(), c, "relu").copy(float)


@jit
def _backpropagate(
    hidden: np.ndarray,
    v: np.ndarray,
    F: np.ndarray,
    delta: np.ndarray,
    dv: np.ndarray,
    dc: np.ndarray,
) -> None:
    """From the slope ``delta`` in F, fill dv and dc and overwrite ``hidden`` with its own slope."""
    n, H, d = hidden.shape
    dv[:] = 0
    dc[:] = 0
    for i in range(n):
        for a in range(d):
            delta[i, a] *= _ONE - F[i, a] * F[i, a]
            dc[a] += delta[i, a]
        for h in range(H):
            for a in range(d):
                z = hidden[i, h, a]
                dv[h, a] += max(z, _ZERO) * delta[i, a]
                hidden[i, h, a] = delta[i, a] * v[h, a] * (_ONE if z > 0 else _ZERO)
