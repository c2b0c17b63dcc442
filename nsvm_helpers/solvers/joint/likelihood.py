"""The marginal likelihood of a kernel on the inputs, and its gradient.

With the squared error, the dual's optimum is ``y.(K + I / C)^-1 y / 2``. A larger kernel always
lowers it, so the likelihood adds ``log det(K + I / C) / 2``, which grows with the kernel
(Rasmussen and Williams, 2006, chapter 5).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..._jit import jit
from ...kernels.inputs import gaussian_factors, minus_manhattan
from ...network.pieces import Pieces

FLOOR = 2e-5  # the least 1 / C, as a share of the kernel's diagonal, that single precision allows
SHARED = 7  # settings that belong to no one input
_NOISE, _ALL_WEIGHTS, _ALL_SLOPES = 4, 5, 6  # where three of them are
_PIECES = 6
_RANGE = 3.5  # standard deviations that most of a column spans


class Settings(NamedTuple):
    """The rough kernel has the size 1."""

    smooth_size: float
    smooth_scale: float  # on the weights
    round_size: float
    round_scale: float
    noise: float  # 1 / C
    weights: np.ndarray  # of the inputs
    slopes: np.ndarray  # the straight kernel's weights
    rises: np.ndarray


class Evaluation(NamedTuple):
    value: float  # minus the log likelihood, for each machine
    gradient: np.ndarray
    error: float  # the mean squared error when each row is left out in turn


class Likelihood:
    """The kernel's settings as logarithms in one vector, which is 0 at the centre of their prior.

    First come the five numbers of :class:`Settings`, a factor on all the weights and one on all the
    slopes. Then each input's weight, its slope over that weight, and each piece's rise over it.
    """

    def __init__(self, X: np.ndarray) -> None:
        self.pieces = Pieces.at_quantiles(X, _PIECES)
        self.D, columns = X.shape[1], self.pieces.columns
        self.squares = (X * X).mean(axis=0)
        # A piece starts halfway, in ratio, between its own width and an equal share of its input's.
        widths = self.pieces.upper - self.pieces.lower
        spans = np.minimum(np.bincount(columns, widths), _RANGE)
        rises = np.sqrt(widths * spans[columns] / np.bincount(columns)[columns])
        # Each part starts with a typical pair of rows at a distance of about 1.
        manhattan = 1.5 * np.abs(X - X.mean(axis=0)).mean(axis=0).sum() or 1
        euclidean = np.sqrt(2 * X.var(axis=0).sum()) or 1
        ratio = manhattan / euclidean
        shared = 1, ratio, 0.3, 1.4 / euclidean, 0.2, 1 / manhattan, 1.2 * ratio
        self.start = np.r_[shared, np.ones(2 * self.D), rises]

    def settings(self, logs: np.ndarray) -> Settings:
        values = (self.start * np.exp(logs)).astype(logs.dtype)
        shared, weights, slopes, rises = np.split(values, SHARED + self.D * np.arange(3))
        *sizes, on_weights, on_slopes = shared
        weights = on_weights * weights
        slopes = on_slopes * weights * slopes
        return Settings._make([*sizes, weights, slopes, weights[self.pieces.columns] * rises])

    def sharpened(self, factor: float, noise: float, column: int | None = None) -> np.ndarray:
        """The start, with the noise multiplied, and narrower along one ``column`` or along all."""
        weight, slope = _ALL_WEIGHTS, _ALL_SLOPES
        if column is not None:
            weight, slope = SHARED + column, SHARED + self.D + column
        logs = np.zeros(len(self.start), np.float32)
        logs[[_NOISE, weight, slope]] = np.log([noise, factor, 1 / factor])
        return logs

    def __call__(
        self, logs: np.ndarray, X: np.ndarray, Y: np.ndarray, costs: np.ndarray
    ) -> Evaluation:
        """Evaluate a batch, with the gradient in ``logs``.

        The targets' own variance is set to its best value, so only ratios of sizes matter.
        """
        s = self.settings(logs)
        bent = self.pieces.bend(X, s.rises)
        Z, U = X * (s.smooth_scale * s.weights), X * s.slopes
        rough = _exp(minus_manhattan(bent, bent.T.copy()))
        smooth = s.smooth_size * _exp(_minus_half_squares(Z))
        exponent = _minus_half_squares(X * s.round_scale)
        circle = s.round_size * _exp(exponent)
        K = (rough + smooth + circle + U @ U.T + 1).astype(float)  # 1 is the intercept
        np.fill_diagonal(K, (1 + FLOOR) * K.diagonal() + s.noise / costs)

        factor = np.linalg.cholesky(K)
        half = lapack.dpotri(factor.T)[0]
        inverse = half + np.triu(half, 1).T
        A = inverse @ Y  # the machines' coefficients
        fit = np.vdot(A, Y) + 1e-12
        value = len(K) / 2 * np.log(fit) + np.log(factor.diagonal()).sum()
        G = (inverse - np.dot(len(K) / fit * A, A.T)).astype(X.dtype)  # twice the slope in K

        # The chain rule, from K to the logarithm of each setting.
        pulls, round_pulls = G * smooth, G * circle
        by_smooth = ((pulls @ Z - pulls.sum(axis=1)[:, None] * Z) * Z).sum(axis=0)
        by_slope = ((G @ U) * U).sum(axis=0)
        by_bent = _slope_in_bent(bent.T.copy(), G * rough)[self.pieces.columns]
        by_rise = s.rises * np.einsum("ki,ik->k", by_bent, self.pieces(X))
        by_weight = by_smooth + by_slope + np.bincount(self.pieces.columns, by_rise, self.D)
        by_shared = [
            pulls.sum() / 2,
            by_smooth.sum(),
            round_pulls.sum() / 2,
            np.vdot(round_pulls, exponent),
            s.noise * G.diagonal() @ (1 / costs) / 2,
            by_weight.sum(),
            by_slope.sum(),
        ]
        error = np.average((A / inverse.diagonal()[:, None]) ** 2, axis=0, weights=costs).mean()
        return Evaluation(value, np.r_[by_shared, by_weight, by_slope, by_rise], error)


def _minus_half_squares(Z: np.ndarray) -> np.ndarray:
    left, right = gaussian_factors(Z, Z)
    return left @ right.T


def _exp(exponents: np.ndarray) -> np.ndarray:
    """Of exponents that should be at most 0. Subnormal results would be slow to work with."""
    return np.exp(np.clip(exponents, -30, 0))


@jit
def _slope_in_bent(columns: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """For each input and row, the ``pulls`` of the rows above it less those of the rows below."""
    result, zero = np.empty_like(columns), columns.dtype.type(0)
    for i in range(len(pulls)):
        row = pulls[i]
        for k in range(len(columns)):
            others, value, total = columns[k], columns[k, i], zero
            for j in range(len(others)):
                total += row[j] if others[j] > value else zero
                total -= row[j] if others[j] < value else zero
            result[k, i] = total
    return result
