"""A convolutional network for small images, with the gradients that chapter 20 derives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._checks import check_count, check_counts, check_number
from .._jit import jit
from .contract import Schedule
from .dense import blank_layers, split_layers
from .images import distort, patch_index, read_shape

_FIRST_SIDE, _LATER_SIDE = 5, 3  # of a stage's patches
_LAST_MAP = 8  # the longest side that the dense layer reads


@dataclass(repr=False, eq=False)
class ConvNetwork(BaseEstimator):
    """Stages of convolution, pooling and ReLU, and then one layer of tanh features.

    Each row of ``X`` is a flattened image, in any units. The machines are linear unless you
    set ``kernel``. A fit's time grows with the number of pixels, so this is for small images.

    Parameters
    ----------
    shape : tuple of int
        (height, width) or (height, width, channels), with both sides at least 8.
        (channels, height, width) is understood too, for up to 7 channels.
    filters : tuple of int
        The number of filters in each stage, which halves both sides. The first stage's are 5 x 5
        and the others 3 x 3. The last stage is repeated until no side is over 8.
    n_features : int
        The width of the last layer.
    distortion : float
        Training shifts, turns and scales each image at random by about this share of its size.
        0 switches that off, as you must if the target depends on exact position, angle or size.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from nsvm_helpers import NSVMClassifier
    >>> X, y = load_digits(n_class=3, return_X_y=True)
    >>> model = NSVMClassifier(network=ConvNetwork((8, 8), (8, 8), 16), random_state=0)
    >>> model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.98
    True
    """

    shape: Sequence[int]
    filters: Sequence[int] = (24, 48)
    n_features: int = 96
    distortion: float = 0.1

    scaling = "shared"

    def schedule(self, n_rows: int) -> Schedule:
        """30 epochs, within limits. The numbers were chosen on held-out images."""
        steps = int(np.clip(30 * n_rows / 64, 500, 10_000))
        return Schedule(steps, batch=64, rate=0.006)

    def start(self, X: np.ndarray, rng: np.random.Generator) -> "Conv":
        """An untrained network, whose 0 in each channel is the usual value at the images' edge."""
        (height, width, channels), planar = read_shape(self.shape, X.shape[1])
        filters = check_counts("filters", self.filters)
        if check_number("distortion", self.distortion, least=0) > 0.5:
            raise ValueError(f"distortion must be from 0 to 0.5; got {self.distortion!r}.")
        while max(height, width) > _LAST_MAP * 2 ** len(filters):
            filters.append(filters[-1])
        maps = [(height, width, channels)]
        for count in filters:
            height, width = (height + 1) // 2, (width + 1) // 2
            maps.append((height, width, count))
        n_features = check_count("n_features", self.n_features)
        origin, gains = np.zeros(channels), np.ones(channels)
        network = Conv(maps, n_features, planar, float(self.distortion), origin, gains, np.zeros(0))

        sample = network.images(X[:: len(X) // 2000 + 1])
        edges = np.hstack([sample[:, 0], sample[:, -1], sample[:, :, 0], sample[:, :, -1]])
        network.origin = np.median(edges, axis=(0, 1))
        spread = np.sqrt(((sample - network.origin) ** 2).mean(axis=(0, 1, 2)))
        network.gains = 1 / np.where(spread > 0, spread, np.inf)
        network.parameters = blank_layers(network.sizes)
        for W, _ in split_layers(network.parameters, network.sizes):
            W[:] = rng.normal(0, (3 * len(W)) ** -0.5, W.shape)
        return network


@dataclass
class Conv:
    """The weights of a :class:`ConvNetwork`. It computes in the precision of its inputs."""

    maps: list[tuple[int, int, int]]  # the height, width and channels before and after each stage
    n_features: int
    planar: bool
    distortion: float
    origin: np.ndarray  # of each channel
    gains: np.ndarray
    parameters: np.ndarray  # each layer's weights, then its biases

    @property
    def indices(self) -> list[np.ndarray]:
        """Where each stage finds its patches."""
        return [
            patch_index(height, width, channels, _LATER_SIDE if k else _FIRST_SIDE)
            for k, (height, width, channels) in enumerate(self.maps[:-1])
        ]

    @property
    def sizes(self) -> list[tuple[int, int]]:
        """How many inputs and units each layer has. A filter's inputs are one patch."""
        inputs = [index.shape[1] for index in self.indices]
        filters = [channels for _, _, channels in self.maps[1:]]
        return [*zip(inputs, filters), (int(np.prod(self.maps[-1])), self.n_features)]

    def images(self, X: np.ndarray) -> np.ndarray:
        """Rows as an array of shape (n, height, width, channels), with 0 for the background."""
        height, width, channels = self.maps[0]
        if self.planar:
            X = X.reshape(len(X), channels, -1).swapaxes(1, 2)
        images = X.reshape(len(X), height, width, channels)
        return ((images - self.origin) * self.gains).astype(X.dtype)

    def forward(
        self, X: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[Any, np.ndarray]:
        """What ``backward`` needs, and the features. Given ``rng``, the images are distorted."""
        images = self.images(X)
        if rng is not None and self.distortion:
            images = distort(images, self.distortion, rng)
        *stages, (V, c) = split_layers(self.parameters.astype(X.dtype, copy=False), self.sizes)
        values = np.ascontiguousarray(images.reshape(len(X), -1))
        memory = []
        for (W, b), index, (_, width, _) in zip(stages, self.indices, self.maps):
            pooled, winners = _convolve(values, index, width, W, b)
            memory.append((values, index, winners))
            values = pooled.reshape(len(X), -1)
        F = np.tanh(values @ V + c)
        return (memory, values, F), F

    def backward(self, memory: Any, gradient: np.ndarray) -> np.ndarray:
        """Turn an objective's ``gradient`` in the features into one in the parameters."""
        stage_memories, values, F = memory
        result = np.empty(len(self.parameters), gradient.dtype)
        *stages, (V, _) = split_layers(self.parameters.astype(F.dtype, copy=False), self.sizes)
        *stage_gradients, (dV, dc) = split_layers(result, self.sizes)
        delta = gradient * (1 - F * F)
        dV[:] = values.T @ delta
        dc[:] = delta.sum(axis=0)
        gradient = delta @ V.T
        for k in reversed(range(len(stages))):
            values, index, winners = stage_memories[k]
            W, _ = stages[k]
            dW, db = stage_gradients[k]
            pulls = gradient.reshape(winners.shape)
            dW[:], db[:], gradient = _pull_back(values, index, winners, pulls, W, further=k > 0)
        return result


@jit
def _unfold(image: np.ndarray, index: np.ndarray, patches: np.ndarray) -> None:
    padded = np.append(image, image.dtype.type(0))
    flat, places = patches.ravel(), index.ravel()
    for k in range(len(places)):
        flat[k] = padded[places[k]]


@jit
def _convolve(
    images: np.ndarray, index: np.ndarray, width: int, W: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each filter's best response in each square of 2 x 2, and its pixel; or else 0 and -1."""
    height = len(index) // width
    down, across = (height + 1) // 2, (width + 1) // 2
    pooled = np.zeros((len(images), down * across, len(b)), images.dtype)
    winners = np.full(pooled.shape, -1, np.int32)
    patches = np.empty(index.shape, W.dtype)
    sums = np.empty((len(index), len(b)), W.dtype)
    for i in range(len(images)):
        _unfold(images[i], index, patches)
        np.dot(patches, W, sums)
        for p in range(len(index)):
            y, x = divmod(p, width)
            square = (y // 2) * across + x // 2
            best, winner, row = pooled[i, square], winners[i, square], sums[p]
            for f in range(len(b)):
                response = row[f] + b[f]
                record = best[f]
                winner[f] = np.int32(p) if response > record else winner[f]
                best[f] = response if response > record else record
    return pooled, winners


@jit
def _pull_back(
    images: np.ndarray,
    index: np.ndarray,
    winners: np.ndarray,
    pulls: np.ndarray,
    W: np.ndarray,
    further: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradient in W, in b and, if it goes ``further``, in the images."""
    filters = W.T.copy()
    dW, db = np.zeros_like(filters), np.zeros(len(filters), W.dtype)
    result = np.zeros((len(images), images.shape[1] + 1), images.dtype)
    patches, dP = np.empty(index.shape, W.dtype), np.empty(index.shape, W.dtype)
    for i in range(len(images)):
        _unfold(images[i], index, patches)
        dP[:] = 0
        for square in range(winners.shape[1]):
            for f in range(len(db)):
                p, pull = winners[i, square, f], pulls[i, square, f]
                if p >= 0:  # only a winner is pulled, so a loop beats the matrix products
                    db[f] += pull
                    for k in range(len(W)):
                        dW[f, k] += pull * patches[p, k]
                    if further:
                        for k in range(len(W)):
                            dP[p, k] += pull * filters[f, k]
        if further:  # a pixel collects from each patch that it lies in
            image = result[i]
            flat, places = dP.ravel(), index.ravel()
            for k in range(len(places)):
                image[places[k]] += flat[k]
    return dW.T, db, result[:, :-1].copy()
