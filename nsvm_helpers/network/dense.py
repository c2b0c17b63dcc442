"""One network of any depth, whose last hidden layer is the feature layer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from .._checks import check_count, check_counts, check_number
from .._jit import jit
from .pieces import Pieces

_PIECES = 1024  # at most, over all the inputs: a wide table has few for each, or none
_FAN_IN = 128  # a wider first layer reads smaller inputs, so that one learning rate suits all


@dataclass(repr=False, eq=False)
class DenseNetwork(BaseEstimator):
    """Fully connected layers that all the features share.

    Parameters
    ----------
    hidden : tuple of int
        The width of each layer. The last is the number of features.
    pieces : int
        The network also reads each input cut into this many pieces at its quantiles, which
        makes a threshold easy to learn. 1 leaves the inputs whole.
    dropout : float
        The share of the units that each row loses, at random, in a step of training.

    Examples
    --------
    >>> from nsvm_helpers import NSVMClassifier, load_dataset
    >>> X, y = load_dataset("iris")
    >>> model = NSVMClassifier(network=DenseNetwork((16, 8)), random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    hidden: Sequence[int] = (128, 128)
    pieces: int = 8
    dropout: float = 0.1

    def start(
        self, X: np.ndarray, rng: np.random.Generator, relevance: np.ndarray | None = None
    ) -> "Dense":
        """An untrained network for these inputs, which attends more to the relevant ones."""
        hidden = check_counts("hidden", self.hidden)
        relevance = np.ones(X.shape[1]) if relevance is None else relevance
        if check_number("dropout", self.dropout, least=0) >= 1:
            raise ValueError(f"dropout must be below 1; got {self.dropout!r}.")
        count = min(check_count("pieces", self.pieces), _PIECES // X.shape[1] + 1)
        pieces = Pieces.at_quantiles(X, count, fewest=2)
        sample = X[:: len(X) // 5000 + 1]
        read = np.c_[sample, pieces(sample)]
        gains = np.sqrt(np.r_[relevance, relevance[pieces.columns]])
        fan_in = min(len(gains), _FAN_IN)
        variance = (read * gains).var(axis=0).sum()
        gains *= np.sqrt(fan_in / (variance if variance > 0 else 1))
        widths = [len(gains), *hidden]
        parameters = blank_layers(pairwise(widths))
        network = Dense(widths, parameters, pieces, read.mean(axis=0), gains, float(self.dropout))
        for k, (W, b) in enumerate(network.layers(parameters)):
            inputs = fan_in if k == 0 else len(W)
            W[:] = rng.normal(0, inputs**-0.5, W.shape)
            b[:] = rng.normal(0, 0.3, b.shape)
        return network


@dataclass
class Dense:
    """The weights of a :class:`DenseNetwork`. It computes in the precision of its inputs."""

    widths: list[int]
    parameters: np.ndarray  # each layer's weights, then its biases
    pieces: Pieces
    origin: np.ndarray  # of the inputs and their pieces
    gains: np.ndarray
    dropout: float

    @property
    def n_features(self) -> int:
        return self.widths[-1]

    def in_precision(self, dtype: type) -> Self:
        """Half precision halves a saved model, and training needs single."""
        largest = np.finfo(np.float16).max
        return replace(self, parameters=self.parameters.clip(-largest, largest).astype(dtype))

    def layers(self, flat: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        return split_layers(flat, pairwise(self.widths))

    def forward(
        self, X: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[Any, np.ndarray]:
        """What ``backward`` needs, and the features. Given ``rng``, units drop out."""
        values = np.hstack([X, self.pieces(X)])
        values -= self.origin.astype(X.dtype)
        values *= self.gains.astype(X.dtype)
        dropped = 0 if rng is None else int(256 * self.dropout)
        memory = []
        for W, b in self.layers(self.parameters.astype(X.dtype, copy=False)):
            sums = values @ W
            memory.append((values, sums))  # _activate turns the sums into slopes
            values = _activate(sums, b, _draw_bytes(sums.shape, rng), dropped)
        return memory, values

    def backward(self, memory: Any, gradient: np.ndarray) -> np.ndarray:
        """Turn an objective's ``gradient`` in the features into one in the parameters."""
        result = np.empty(len(self.parameters), gradient.dtype)
        layers, gradients = self.layers(self.parameters), self.layers(result)
        for k in reversed(range(len(layers))):
            values, slopes = memory[k]
            W, _ = layers[k]
            dW, db = gradients[k]
            delta = gradient * slopes
            np.dot(values.T, delta, out=dW)
            np.dot(np.ones(len(delta), delta.dtype), delta, out=db)
            if k > 0:
                gradient = delta @ W.T
        return result


def blank_layers(sizes: Iterable[tuple[int, int]]) -> np.ndarray:
    """A vector of zeros for ``split_layers``."""
    return np.zeros(sum((inputs + 1) * units for inputs, units in sizes), np.float32)


def split_layers(
    flat: np.ndarray, sizes: Iterable[tuple[int, int]]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Views of a vector, as the weights and biases of layers with so many inputs and units."""
    layers = []
    for inputs, units in sizes:
        count = (inputs + 1) * units
        both = flat[:count].reshape(inputs + 1, units)
        layers.append((both[:-1], both[-1]))
        flat = flat[count:]
    return layers


def _draw_bytes(shape: tuple[int, int], rng: np.random.Generator | None) -> np.ndarray:
    """A random byte for each unit, since drawing floats would cost more than the layer."""
    if rng is None:
        return np.zeros(shape, np.uint8)
    size = shape[0] * shape[1]
    raw = rng.bit_generator.random_raw(size // 8 + 1).view(np.uint8)
    return raw[:size].reshape(shape)


@jit
def _activate(sums: np.ndarray, b: np.ndarray, draws: np.ndarray, dropped: int) -> np.ndarray:
    """Return ``z * clip(z / 4 + 1 / 2, 0, 1)``, a smooth ReLU, and leave its slope in ``sums``."""
    real = sums.dtype.type
    values = np.empty_like(sums)
    boost = real(256 / (256 - dropped))
    least = np.uint8(dropped)
    for i in range(len(sums)):
        for j in range(len(b)):
            z = sums[i, j] + b[j]
            kept = boost if draws[i, j] >= least else real(0)
            gate = min(max(z * real(0.25) + real(0.5), real(0)), real(1))
            from_gate = z * real(0.25) if abs(z) < real(2) else real(0)
            values[i, j] = kept * z * gate
            sums[i, j] = kept * (gate + from_gate)
    return values
