"""Probabilities from scores, by one increasing map that all the classes share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_START = np.log([0.15, 1.0])  # the softness and the power that thin evidence stays near
_PRIOR = 0.5  # the precision of their logarithms
_MOST_SCORES = 100_000
_SOFTNESSES, _POWERS = (0.03, 0.1, 0.3), (0.5, 0.7, 1.0, 1.4, 2.0, 4.0)  # a rough search's


@dataclass
class Calibration:
    """The squared hinge's best score is 2p - 1, so a class's weight is about (1 + score) / 2.

    The weight bends away from 0 over a width of ``softness``, and is raised to a ``power``. The
    probabilities are the weights' shares, so the likeliest class has the largest score.
    """

    softness: float
    power: float

    @classmethod
    def fit(cls, scores: np.ndarray, signs: np.ndarray, weights: np.ndarray) -> Self:
        """Maximise the likelihood of held-out rows. ``scores`` and ``signs`` are (n, machines)."""
        if len(scores) == 0:
            return cls(*np.exp(_START).tolist())
        rows = slice(None, None, scores.size // _MOST_SCORES + 1)
        scores, truth = scores[rows], _by_class(signs[rows]) > 0
        weights = weights[rows] / weights[rows].mean()
        # Platt's smoothed labels keep the power finite when no held-out row is wrong. They are
        # drawn towards the classes' rates, so that a rare event does not become any commoner.
        n, classes = truth.shape
        rates = (weights @ truth + 1 / classes) / (n + 1)
        truth = (n * truth + rates) / (n + 1)

        def loss(logs: np.ndarray) -> float:
            likelihood = weights @ (truth * cls(*np.exp(logs)).log_probabilities(scores))
            return _PRIOR * np.sum((logs - _START) ** 2) / 2 - likelihood.sum()

        return cls(*np.exp(minimize(loss, _START, bounds=[(-6, 6)] * 2).x).tolist())

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """A column for each class, from a column for each machine."""
        return log_softmax(self.power * log_weight(_by_class(scores), self.softness), axis=1)


@dataclass
class LabelCalibration:
    """For rows that may have any number of labels: each label has a map of its own."""

    maps: list[Calibration]

    @classmethod
    def fit(cls, scores: np.ndarray, signs: np.ndarray, weights: np.ndarray) -> Self:
        """All three are (n, labels). A label that was not measured has the weight 0."""
        maps = []
        for g, y, weight in zip(scores.T, signs.T, weights.T):
            known = weight > 0
            maps.append(Calibration.fit(g[known, None], y[known, None], weight[known]))
        return cls(maps)

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Of each label's being there."""
        pairs = zip(self.maps, scores.T)
        return np.column_stack([own.log_probabilities(g[:, None])[:, 1] for own, g in pairs])


def rough_log_loss(margins: np.ndarray, weights: np.ndarray) -> float:
    """The log loss of each class against the rest, under the best of a few calibrations."""
    margins, losses = margins.astype(np.float32), []
    for softness in _SOFTNESSES:
        odds = log_weight(margins, softness) - log_weight(-margins, softness)
        losses += [np.vdot(weights, softplus(-power * odds)) for power in _POWERS]
    return min(losses)


def log_weight(scores: np.ndarray, softness: float) -> np.ndarray:
    """``log(softplus((1 + scores) / softness))``, which far below 0 is the argument itself."""
    height = (1 + scores) / softness
    return np.log(softplus(np.maximum(height, -30))) + np.minimum(height + 30, 0)


def softplus(x: np.ndarray) -> np.ndarray:
    """``log(1 + exp(x))``, several times as fast as ``np.logaddexp``."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.minimum(np.abs(x), 60)))


def _by_class(scores: np.ndarray) -> np.ndarray:
    """Two classes share one machine, whose score is against the first."""
    return np.c_[-scores, scores] if scores.shape[1] == 1 else scores
