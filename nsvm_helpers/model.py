"""A trained NSVM as plain arrays: what a solver returns and an estimator predicts with."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .calibration import Calibration
from .kernels import Kernel, kernel_product
from .kernels.layer import LayerKernel
from .kernels.mixed import MixedKernel
from .kernels.radial import RadialKernel
from .network.contract import features
from .scaling import Scaling, SparseScaling, squash

__all__ = ["Model", "Scaling", "feature_layer", "squash"]


@dataclass
class Model:
    """Scale the inputs, compute the feature layer, apply the machines, restore the units.

    With no ``kernel`` the machines are linear, and ``weights`` has a row for each feature. With
    one, it has a row of signed coefficients for each row of ``support``.
    """

    input_scaling: Scaling | SparseScaling
    blocks: list[Any]  # each computes some of the features
    weights: np.ndarray  # one column for each machine
    intercept: np.ndarray
    target_scaling: Scaling
    squashed_scaling: Scaling | None = None  # if set, the inputs are squashed and scaled again
    relevance: np.ndarray | None = None  # if set, the layer ends in the inputs times this
    kernel: Kernel | LayerKernel | MixedKernel | RadialKernel | None = None
    support: np.ndarray | None = None  # the feature layer of the support vectors, or its summary
    knees: np.ndarray | None = None  # if set, each scaled input is squashed beyond this size
    calibration: Calibration | None = None  # from a classifier's outputs to probabilities
    seen: list[np.ndarray] | None = None  # for a warm start: a hash of each fold's training rows

    def inputs(self, X: np.ndarray) -> np.ndarray:
        """Raw rows as the networks read them."""
        return scale_inputs(X, self.input_scaling, self.squashed_scaling, self.knees)

    def layer(self, inputs: np.ndarray) -> np.ndarray:
        return feature_layer(inputs, self.blocks, self.relevance)

    def features(self, X: np.ndarray) -> np.ndarray:
        """The feature layer of raw rows, with the blocks side by side."""
        if sparse.issparse(X) and isinstance(self.input_scaling, Scaling):  # trained on dense rows
            parts = (sparse.csr_array(X[k : k + 1024]) for k in range(0, X.shape[0], 1024))
            return np.concatenate([self.features(part.toarray()) for part in parts])
        return self.layer(self.inputs(X))

    def scaled_outputs(self, F: np.ndarray) -> np.ndarray:
        if self.kernel is None or self.support is None:
            return F @ self.weights + self.intercept
        if isinstance(self.kernel, LayerKernel):
            return self.kernel.times(F, self.support, self.weights) + self.intercept
        return kernel_product(self.kernel, F, self.support, self.weights) + self.intercept

    def outputs(self, F: np.ndarray) -> np.ndarray:
        """The machines' outputs for a feature layer, in the targets' own units."""
        return self.target_scaling.invert(self.scaled_outputs(F))


def scale_inputs(
    X: np.ndarray,
    input_scaling: Scaling | SparseScaling,
    squashed_scaling: Scaling | None = None,
    knees: np.ndarray | None = None,
) -> np.ndarray:
    """Apply these fields of a :class:`Model`, in turn."""
    X = input_scaling.apply(X)
    if squashed_scaling is not None:
        X = squashed_scaling.apply(squash(X))
    if knees is not None:
        far = np.isfinite(knees)
        X[:, far] = knees[far] * squash(X[:, far] / knees[far])
    return X


def feature_layer(
    inputs: np.ndarray, blocks: list[Any], relevance: np.ndarray | None
) -> np.ndarray:
    """The features of each block, then the scaled inputs times their relevance, if any."""
    carried = [] if relevance is None else [inputs * relevance]
    return np.hstack([features(block, inputs) for block in blocks] + carried)
