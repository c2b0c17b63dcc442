"""The encoder: networks that start as PCA, and descend their decoder's leave-one-out error."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...kernels.radial import RadialKernel
from ...network import Networks
from ..adam import adam_step
from ..base import DivergenceError
from .ridge import leave_one_out

_BATCH = 384  # rows that predict each other in one step
_WARM_UP = 20  # steps over which the rate rises, so as not to wreck a good start
_LIMIT = 1000.0  # features are clipped to this size, which is in standard deviations at the start


@dataclass(frozen=True)
class Encoder:
    """Networks, and how they were trained."""

    networks: Networks
    reweight: bool
    weights: np.ndarray  # of the rows
    steps: int
    history: np.ndarray  # the error at the start and after every step


@dataclass(frozen=True)
class Trainer:
    """What all the encoders of one fit share. Each has ``d`` features."""

    d: int
    hidden_units: int
    start: str
    learning_rate: float
    rng: np.random.Generator
    tick: Callable[[], object]

    def train(
        self,
        X: np.ndarray,
        reweight: bool,
        steps: int = 0,
        decoder: tuple[RadialKernel, float] | None = None,
        counts: np.ndarray | float = 1.0,
    ) -> Encoder:
        """Start an encoder and, given the kernel and C of a ``decoder``, train it."""
        weights = counts * (_row_weights(X, self.d) if reweight else np.ones(len(X)))
        axes = _axes(X * np.sqrt(weights)[:, None])
        # The networks are trained on the principal components, of which the first d are whitened.
        spread = np.sqrt(np.mean((X @ axes) ** 2, axis=0))
        axes = axes / np.maximum(spread, max(spread[: self.d].min(), 1e-6))
        networks = self._new_networks(axes.shape[1])
        history = np.empty(0)
        if decoder is not None:
            history = self._descend(networks, X @ axes, X, weights, decoder, steps)
        networks.hidden_weights = np.tensordot(axes, networks.hidden_weights, 1)
        return Encoder(networks, reweight, weights, steps, history)

    def _new_networks(self, D: int) -> Networks:
        """A network passes on its starting feature z as relu(z) - relu(-z). The rest is silent."""
        d, H = self.d, 2 + self.hidden_units
        W = self.rng.normal(0, d**-0.5, (D, d, H))
        if self.start == "pca":
            W[:, :, 0] = np.eye(D, d)
        W[:, :, 1] = -W[:, :, 0]
        b = self.rng.normal(0, 0.5, (d, H))
        b[:, :2] = 0
        v = np.zeros((d, H))
        v[:, :2] = 1, -1
        return Networks(W, b, v, np.zeros(d), "relu", _LIMIT)

    def _descend(
        self,
        networks: Networks,
        inputs: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        decoder: tuple[RadialKernel, float],
        steps: int,
    ) -> np.ndarray:
        """Adam, with one scale for each array so that faint inputs keep their small gradients."""
        kernel, C = decoder
        moments = [np.zeros((2, p.size)) for p in networks.parameters]
        errors = []
        for step in range(1, steps + 2):  # the last has a rate of 0, and only measures the error
            batch = self.rng.permutation(len(inputs))[:_BATCH]
            X = inputs[batch]
            hidden, F = networks.forward(X)
            error, slope = leave_one_out(kernel(F, F), targets[batch], weights[batch], C)
            if not np.isfinite(error):
                raise DivergenceError(
                    f"Training diverged. Lower learning_rate (now {self.learning_rate})."
                )
            errors.append(error)
            gradients = networks.backward(X, hidden, F, kernel.gradient(F, slope))
            rate = self.learning_rate * min(step / _WARM_UP, 1)
            rate *= (1 + np.cos(np.pi * step / (steps + 1))) / 2
            for p, g, state in zip(networks.parameters, gradients, moments):
                adam_step(p.ravel(), g.ravel(), np.zeros(p.size), state, rate, step, np.mean(g**2))
            self.tick()
        return np.array(errors)


def _axes(X: np.ndarray) -> np.ndarray:
    """The principal axes of centred rows, as columns, the largest first."""
    return np.linalg.svd(X, full_matrices=False).Vh.T


def _row_weights(X: np.ndarray, d: int) -> np.ndarray:
    """Weights of mean 1 that fall with the squared error that PCA leaves in each row."""
    missed = np.sum((X @ _axes(X)[:, d:]) ** 2, axis=1)
    weights = 1 / (missed + 0.1 * missed.mean() + 1e-12)
    return weights / weights.mean()
