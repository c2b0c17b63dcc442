"""A kernel on the weighted inputs, whose shape is learned from the training rows."""

from dataclasses import dataclass

import numpy as np

from .._jit import jit
from ..network.pieces import Pieces

_HIGH, _WIDE = 64, 256  # a tile of the matrix, which stays in the processor's cache
_FAR = -40.0  # an exponent below which a term is lost in rounding


@dataclass(frozen=True)
class LearnedKernel:
    """A rough, a smooth and a linear kernel, added up.

    ``k = (1 - smooth) exp(-|v - v'|_1) + smooth (1 + r) exp(-r) + linear z.z'``

    where ``z`` is a row, ``r = scale |z - z'|_2``, and ``v`` is ``z`` with each input bent: it
    climbs by ``rises[k]`` along piece k. The first two are the Laplace and Matérn 3/2 kernels.
    """

    pieces: Pieces
    rises: np.ndarray
    scale: float
    smooth: float
    linear: float

    def bend(self, Z: np.ndarray) -> np.ndarray:
        return self.pieces.bend(Z, self.rises)

    def __call__(self, Z: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the kernel matrix, of shape (len(Z), len(other))."""
        V, bent, K = self.bend(Z), self.bend(other), np.empty((len(Z), len(other)))
        sizes, others = (Z * Z).sum(axis=1), (other * other).sum(axis=1)
        for j in (slice(k, k + _WIDE) for k in range(0, len(other), _WIDE)):
            columns = bent[j].T.copy()
            for top in range(j.start if Z is other else 0, len(Z), _HIGH):
                i = slice(top, top + _HIGH)
                tile, rough = Z[i] @ other[j].T, minus_manhattan(V[i], columns)
                r = minus_euclidean(tile, sizes[i], others[j], self.scale)
                _add_up(tile, rough, r, self.smooth, self.linear)
                K[i, j] = tile
                if Z is other:
                    K[j, i] = tile.T
        return K


@jit
def minus_manhattan(V: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``-|v - c|_1`` for each row v of V and each column c, four inputs at a time."""
    D, n = columns.shape
    result = np.zeros((len(V), n), V.dtype)
    for i in range(len(V)):
        row = result[i]
        for k in range(0, D - 3, 4):
            a, b, c, d = V[i, k], V[i, k + 1], V[i, k + 2], V[i, k + 3]
            A, B, C, E = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
            for j in range(n):
                row[j] -= abs(a - A[j]) + abs(b - B[j]) + abs(c - C[j]) + abs(d - E[j])
        for k in range(D - D % 4, D):
            a, A = V[i, k], columns[k]
            for j in range(n):
                row[j] -= abs(a - A[j])
    return result


@jit
def minus_euclidean(
    products: np.ndarray, sizes: np.ndarray, others: np.ndarray, scale: float
) -> np.ndarray:
    """``-scale |z - z'|_2``, from the inner products and the squared lengths."""
    real, result = products.dtype.type, np.empty_like(products)
    for i in range(len(sizes)):
        for j in range(len(others)):
            square = sizes[i] + others[j] - real(2) * products[i, j]
            result[i, j] = -real(scale) * np.sqrt(max(square, real(0)))
    return result


@jit
def _add_up(K: np.ndarray, rough: np.ndarray, r: np.ndarray, smooth: float, linear: float) -> None:
    for i in range(len(K)):
        for j in range(K.shape[1]):
            laplace, matern = _exp(rough[i, j]), (1 - r[i, j]) * _exp(r[i, j])
            K[i, j] = (1 - smooth) * laplace + smooth * matern + linear * K[i, j]


@jit
def _exp(x: float) -> float:
    """``exp(x / 64) ** 64`` by Taylor's series, within 1e-13 for any x up to 0.

    Unlike the library's function, it lets a loop work on several numbers at once.
    """
    near, x = x > _FAR, max(x, _FAR) / 64
    tail = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320))))
    return near * (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * tail)))) ** 64
