"""The kernel matrix as the SMO solver reads it, within a fixed amount of memory.

SMO asks two things of a kernel matrix K, for ``samples`` that are sorted and distinct. ``block``
returns ``K[samples][:, samples]``, and ``add_rows`` adds ``weights @ K[samples]`` to ``total``.
"""

import numpy as np

from ..._jit import jit
from ...kernels import KernelFunction
from ...kernels.standard import inner_products

# Missing rows are computed about this many values at a time.
_BATCH = 2**20


class StoredGram:
    """A kernel matrix that is already in memory."""

    def __init__(self, K: np.ndarray) -> None:
        self.K = np.ascontiguousarray(K, dtype=float)

    def block(self, samples: np.ndarray) -> np.ndarray:
        return self.K if len(samples) == len(self.K) else self.K[np.ix_(samples, samples)]

    def add_rows(self, total: np.ndarray, samples: np.ndarray, weights: np.ndarray) -> None:
        _add_rows(total, self.K, samples, weights)


class LinearGram:
    """``X @ X.T``, whose rows are never needed: a sum of them is ``X`` times a weight vector."""

    def __init__(self, X: np.ndarray) -> None:
        self.X = X.astype(float, copy=False)

    def block(self, samples: np.ndarray) -> np.ndarray:
        points = self.X[samples]
        return inner_products(points, points)

    def add_rows(self, total: np.ndarray, samples: np.ndarray, weights: np.ndarray) -> None:
        total += self.X @ (weights @ self.X[samples])


class CachedGram:
    """A kernel matrix whose rows are computed on demand. The least recently used are dropped."""

    def __init__(self, X: np.ndarray, kernel: KernelFunction, megabytes: float) -> None:
        n = X.shape[0]
        capacity = int(np.clip(megabytes * 2**20 / (8 * n), 1, n))
        self.X, self.kernel = X, kernel
        self.rows = np.empty((capacity, n))
        self.slot = np.full(n, -1)  # where each sample's row is, or -1
        self.last_used = np.zeros(capacity, dtype=int)
        self.clock = 0

    def block(self, samples: np.ndarray) -> np.ndarray:
        points = self.X[samples]
        return np.ascontiguousarray(self.kernel(points, points), dtype=float)

    def add_rows(self, total: np.ndarray, samples: np.ndarray, weights: np.ndarray) -> None:
        held = self.slot[samples] >= 0
        self._use(total, samples[held], weights[held])
        missing = np.flatnonzero(~held)
        size = min(len(self.rows), max(_BATCH // len(total), 16))
        for first in range(0, len(missing), size):
            batch = missing[first : first + size]
            self._compute(samples[batch])
            self._use(total, samples[batch], weights[batch])

    def _use(self, total: np.ndarray, samples: np.ndarray, weights: np.ndarray) -> None:
        self.clock += 1
        self.last_used[self.slot[samples]] = self.clock
        _add_rows(total, self.rows, self.slot[samples], weights)

    def _compute(self, samples: np.ndarray) -> None:
        slots = np.argsort(self.last_used, kind="stable")[: len(samples)]
        self.slot[np.isin(self.slot, slots)] = -1
        self.slot[samples] = slots
        self.rows[slots] = self.kernel(self.X[samples], self.X)


Gram = StoredGram | LinearGram | CachedGram


@jit
def _add_rows(total: np.ndarray, matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> None:
    for k in range(len(rows)):
        row, weight = matrix[rows[k]], weights[k]
        for t in range(len(total)):
            total[t] += weight * row[t]
