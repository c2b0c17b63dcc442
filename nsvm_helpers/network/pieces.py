"""Inputs cut at their quantiles, so that a weight on each piece can bend an input at will.

This is the piecewise linear encoding of Gorishniy, Rubachev and Babenko (2022).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._jit import jit

_SAMPLE = 10_000  # rows, which are enough to place a quantile


@dataclass(frozen=True)
class Pieces:
    """Piece k runs from ``lower[k]`` to ``upper[k]`` of the input ``columns[k]``, in order."""

    columns: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def at_quantiles(cls, X: np.ndarray, count: int, fewest: int = 1) -> Self:
        """Up to ``count`` pieces for each column. Ties give fewer, and under ``fewest`` none."""
        levels = np.linspace(0, 1, count + 1)
        sample = X[:: len(X) // _SAMPLE + 1]
        cuts = np.quantile(sample, levels, axis=0, method="nearest").T.astype(float)
        cuts[:, 0], cuts[:, -1] = X.min(axis=0), X.max(axis=0)
        wide = np.diff(cuts) > 1e-6 * np.ptp(cuts, axis=1, keepdims=True)
        enough = wide.sum(axis=1, keepdims=True) >= fewest
        columns, k = np.nonzero(wide & enough)
        return cls(columns, cuts[columns, k], cuts[columns, k + 1])

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """How far each row is along each piece: 0 before it, 1 beyond it."""
        return _shares(np.ascontiguousarray(X), self.columns, self.lower, self.upper)

    def bend(self, X: np.ndarray, rises: np.ndarray) -> np.ndarray:
        """Each input as a function that climbs by ``rises[k]`` along piece k."""
        slopes = rises / (self.upper - self.lower)
        return _bend(np.ascontiguousarray(X), self.columns, self.lower, self.upper, slopes)


@jit
def _shares(X: np.ndarray, columns: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    shares = np.empty((len(X), len(columns)), X.dtype)
    slopes = 1 / (upper - lower)
    for i in range(len(X)):
        for k in range(len(columns)):
            shares[i, k] = min(max((X[i, columns[k]] - lower[k]) * slopes[k], 0.0), 1.0)
    return shares


@jit
def _bend(
    X: np.ndarray, columns: np.ndarray, lower: np.ndarray, upper: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    bent = np.zeros_like(X)
    for i in range(len(X)):
        for k, j in enumerate(columns):
            bent[i, j] += slopes[k] * (min(max(X[i, j], lower[k]), upper[k]) - lower[k])
    return bent
