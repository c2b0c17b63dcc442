"""The models of formats 1 and 2, in terms of today's, and the parts that only they have."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from ..machines import Machines, MixedMachines
from ..model import Model, scale_inputs
from ..network.pieces import Pieces
from ..scaling import Scaling, squash


@dataclass(frozen=True)
class MixedKernel:
    """A linear kernel on the first ``n_learned`` features, plus a Laplace kernel on the rest."""

    n_learned: int
    linear: float
    manhattan: float
    euclidean: float

    def __call__(self, F: np.ndarray, G: np.ndarray) -> np.ndarray:
        U, V = np.hsplit(F, [self.n_learned])
        other_U, other_V = np.hsplit(G, [self.n_learned])
        far = self.manhattan * cdist(V, other_V, "cityblock") + self.euclidean * cdist(V, other_V)
        return self.linear * U @ other_U.T + np.exp(-far)


@dataclass(frozen=True)
class LearnedKernel:
    """A Laplace kernel on the bent inputs, a Matérn kernel and a linear one."""

    pieces: Pieces
    rises: np.ndarray
    scale: float
    smooth: float
    linear: float

    def bend(self, Z: np.ndarray) -> np.ndarray:
        return self.pieces.bend(Z, self.rises)

    def __call__(self, Z: np.ndarray, other: np.ndarray) -> np.ndarray:
        rough = np.exp(-cdist(self.bend(Z), self.bend(other), "cityblock"))
        r = self.scale * cdist(Z, other)
        local = (1 - self.smooth) * rough + self.smooth * (1 + r) * np.exp(-r)
        return local + self.linear * Z @ other.T


@dataclass(frozen=True)
class LayerKernel:
    """A linear kernel on the scores, plus ``inputs`` within cells. Only ``model`` reads it."""

    heads: list[np.ndarray]
    limit: float | None
    linear: float
    inputs: LearnedKernel
    centres: np.ndarray | None = None


@dataclass
class PiecewiseCalibration:
    """A rising map from a score to a logit, which sends 0 to 0 and bends at the ``knots``."""

    knots: np.ndarray
    slopes: np.ndarray

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        if scores.shape[1] == 1:
            scores = np.c_[0 * scores, scores]
        lower, upper = np.r_[-np.inf, self.knots], np.r_[self.knots, np.inf]
        pieces = np.clip(scores[..., None], lower, upper) - np.clip(0, lower, upper)
        return log_softmax(pieces @ self.slopes, axis=1)


@dataclass
class KneeScaling:
    """One or two scalings, after which each input is squashed beyond its knee."""

    first: Scaling
    second: Scaling | None
    knees: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        X = scale_inputs(X, self.first, None, self.second)
        far = np.isfinite(self.knees)
        X[:, far] = self.knees[far] * squash(X[:, far] / self.knees[far])
        return X


def model(
    weights: np.ndarray,
    intercept: np.ndarray,
    kernel: Any,
    support: Any,
    knees: np.ndarray | None = None,
    seen: list[np.ndarray] | None = None,
    **rest: Any,
) -> Model:
    """Today's model, from the fields of an older one. ``rest`` have kept their names."""
    machines = _machines(weights, intercept, kernel, support)
    today = Model(machines=machines, trained_on=seen, **rest)
    if today.calibration is not None:  # a pickle gives the old fields to today's class
        today.calibration = PiecewiseCalibration(**vars(today.calibration))  # type: ignore[assignment]
    if knees is None:
        return today
    scaling: Any = KneeScaling(rest["input_scaling"], today.squashed_scaling, knees)
    return replace(today, input_scaling=scaling, squashed_scaling=None)


def _machines(weights: np.ndarray, intercept: np.ndarray, kernel: Any, support: Any) -> Any:
    """With a kernel, ``weights`` were the coefficients of the ``support`` vectors."""
    if kernel is None:
        return Machines.linear(weights, intercept)
    m = len(intercept)
    if not isinstance(kernel, LayerKernel):
        zeros = np.zeros((support.shape[1], m))
        return Machines.in_one_cell(zeros, intercept, kernel, support, weights)
    cells, scores, Z = np.hsplit(support, [1, 1 + m])
    count = 1 if kernel.centres is None else len(kernel.centres)
    zeros = np.zeros((count, Z.shape[1], m))
    intercepts = np.tile(intercept, (count, 1))
    homes = cells[:, 0].astype(int)
    on_inputs = Machines(zeros, intercepts, kernel.inputs, Z, weights, homes, kernel.centres)
    share = kernel.linear * scores.T @ weights
    return MixedMachines(kernel.heads, kernel.limit or np.inf, share, on_inputs)


def _unpickle(self: Model, state: dict[str, Any]) -> None:
    if "machines" not in state:  # a pickle of an older model
        state = vars(model(**state))
    vars(self).update(state)


Model.__setstate__ = _unpickle  # type: ignore[attr-defined]
