"""A kernel machine that may put its coefficients only on a reduced set of centres.

With ``L @ L.T`` the centres' own kernel matrix, that is a linear machine on the features
``L^-1 k(centres, x)``, as in the Nyström method. It holds no training row.
"""

from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from ...centres import make_centres
from ...machines import Machines, coordinates

_JITTER = 1e-6  # on the centres' diagonal, since a smooth kernel's matrix is all but singular


class ReducedSet:
    """Features for a ``kernel``, if any, plus the inner product of the points times ``slopes``."""

    def __init__(self, kernel: Any, slopes: np.ndarray, points: np.ndarray) -> None:
        self.kernel, self.slopes = kernel, slopes
        self.centres = np.zeros((0, points.shape[1]), np.float32)
        self.factor = np.zeros((0, 0))
        if kernel is not None:
            self.centres = make_centres(points, coordinates(kernel, points))
        if len(self.centres):
            K = kernel(self.centres.astype(float), self.centres.astype(float))
            np.fill_diagonal(K, (1 + _JITTER) * K.diagonal())
            self.factor = np.linalg.cholesky(K)

    def features(self, points: np.ndarray) -> np.ndarray:
        straight = points * self.slopes
        if not len(self.centres):
            return straight
        K = self.kernel(points, self.centres.astype(float))
        local = solve_triangular(self.factor.T, K.T, "T", overwrite_b=True, check_finite=False)
        return np.hstack([local.T, straight])

    def missed(self, features: np.ndarray) -> float:
        """How much of a kernel's diagonal of 1 the centres fail to span, on average over rows."""
        if self.kernel is None:
            return 0.0
        spanned = (features[:, : len(self.centres)] ** 2).sum(axis=1).mean()
        return max(1 - float(spanned), 0.0)

    def machines(self, weights: np.ndarray, intercept: np.ndarray) -> Machines:
        """Restate the weights of the features as coefficients of the centres."""
        coefficients, straight = np.split(weights, [len(self.centres)])
        if len(self.centres):
            coefficients = solve_triangular(self.factor.T, coefficients)
        straight = self.slopes[:, None] * straight
        return Machines.in_one_cell(straight, intercept, self.kernel, self.centres, coefficients)
