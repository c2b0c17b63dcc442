"""The default solver's kernel on the feature layer, for machines with a margin or a tube."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._jit import jit

__all__ = ["MixedKernel"]

_SAMPLE = 256  # rows enough to estimate a mean distance
FAINT = 0.01  # a total variance below which learned features are not magnified


@dataclass(frozen=True)
class MixedKernel:
    """A linear kernel on the learned features plus a Laplace kernel on the weighted inputs.

    A row of the feature layer is ``(u, v)``, where ``u`` is its first ``n_learned`` values, and

    ``k = linear * u.u' + exp(-manhattan * |v - v'|_1 - euclidean * |v - v'|_2)``.

    Examples
    --------
    >>> F = np.array([[1.0, 0.0, 0.0], [2.0, 3.0, 4.0]])
    >>> MixedKernel(1, linear=1.0, manhattan=0.0, euclidean=0.2)(F, F).round(3)
    array([[2.   , 2.368],
           [2.368, 5.   ]])
    """

    n_learned: int
    linear: float
    manhattan: float
    euclidean: float

    @classmethod
    def scaled_to(cls, F: np.ndarray, n_learned: int, mix: float) -> Self:
        """Give the linear part variance ``mix`` over ``F``, and each distance a mean of 1/2."""
        V = np.ascontiguousarray(F[:: len(F) // _SAMPLE + 1, n_learned:])
        means = [_distances(V, V.T.copy(), *norm).mean() for norm in ((1.0, 0.0), (0.0, 1.0))]
        manhattan, euclidean = (float(0.5 / mean) if mean > 0 else 1.0 for mean in means)
        variance = max(float(F[:, :n_learned].var(axis=0).sum()), FAINT)
        return cls(n_learned, mix / variance, manhattan, euclidean)

    def __call__(self, F: np.ndarray, G: np.ndarray) -> np.ndarray:
        """Return the kernel matrix, of shape (len(F), len(G))."""
        d = self.n_learned
        K = _distances(F[:, d:].copy(), G[:, d:].T.copy(), -self.manhattan, -self.euclidean)
        np.exp(K, out=K)
        if self.linear:
            K += (self.linear * F[:, :d]) @ G[:, :d].T
        return K


@jit
def _distances(V: np.ndarray, columns: np.ndarray, first: float, second: float) -> np.ndarray:
    """``first * |v - c|_1 + second * |v - c|_2`` for each row v of V and each column c."""
    n = columns.shape[1]
    result, squares = np.zeros((len(V), n)), np.empty(n)
    for i in range(len(V)):
        row = result[i]
        squares[:] = 0.0
        for k in range(len(columns)):
            value, others = V[i, k], columns[k]
            for j in range(n):
                difference = value - others[j]
                row[j] += abs(difference)
                squares[j] += difference * difference
        for j in range(n):
            row[j] = first * row[j] + second * np.sqrt(squares[j])
    return result
