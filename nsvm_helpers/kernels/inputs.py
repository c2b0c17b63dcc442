"""The default's kernel on the weighted inputs, whose shape is learned from the training rows."""

from dataclasses import dataclass

import numpy as np

from .._jit import jit
from ..network.pieces import Pieces

_HIGH, _WIDE = 64, 256  # a tile of the matrix, which stays in the processor's cache
_FAR = -40.0  # an exponent below which a term is lost in rounding


@dataclass(frozen=True)
class InputKernel:
    """A rough, a smooth and a round kernel, added up with the three ``sizes``.

    The rough one is ``exp(-|v - v'|_1)``, where ``v`` is a row ``z`` with each input bent: it
    climbs by ``rises[k]`` along piece k. The others are ``exp(-|s (z - z')|^2 / 2)``, with the
    scales ``s`` of ``smooth`` or of ``round``. The round one's undo the inputs' relevance.
    """

    pieces: Pieces
    rises: np.ndarray
    smooth: float
    round: np.ndarray
    sizes: np.ndarray

    def bend(self, Z: np.ndarray) -> np.ndarray:
        return self.pieces.bend(Z, self.rises)

    def __call__(self, Z: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the kernel matrix, of shape (len(Z), len(other))."""
        K = np.empty((len(Z), len(other)))
        bent, other_bent = self.bend(Z), self.bend(other)
        smooth_left, smooth_right = gaussian_factors(Z * self.smooth, other * self.smooth)
        circle_left, circle_right = gaussian_factors(Z * self.round, other * self.round)
        for left in range(0, len(other), _WIDE):
            j = slice(left, left + _WIDE)
            columns = other_bent[j].T.copy()
            for top in range(0, len(Z), _HIGH):
                i = slice(top, top + _HIGH)
                rough = minus_manhattan(bent[i], columns)
                smooth = smooth_left[i] @ smooth_right[j].T
                circle = circle_left[i] @ circle_right[j].T
                K[i, j] = _add_up(rough, smooth, circle, *self.sizes)
        return K


def gaussian_factors(U: np.ndarray, V: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose rows have the inner products ``-|u - v|^2 / 2``."""
    u = -(U * U).sum(axis=1, keepdims=True) / 2
    v = -(V * V).sum(axis=1, keepdims=True) / 2
    return np.hstack([U, u, np.ones_like(u)]), np.hstack([V, np.ones_like(v), v])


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
def _add_up(
    rough: np.ndarray, smooth: np.ndarray, circle: np.ndarray, a: float, b: float, c: float
) -> np.ndarray:
    """The three kernels, from their exponents, with the sizes a, b and c."""
    K = np.empty_like(rough)
    for i in range(len(K)):
        for j in range(K.shape[1]):
            K[i, j] = a * _exp(rough[i, j]) + b * _exp(smooth[i, j]) + c * _exp(circle[i, j])
    return K


@jit
def _exp(x: float) -> float:
    """``exp(x / 64) ** 64`` by Taylor's series, within 1e-13 for any x up to 0.

    Unlike the library's function, it lets a loop work on several numbers at once.
    """
    near = x > _FAR
    x = max(x, _FAR) / 64
    tail = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320))))
    return near * (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * tail)))) ** 64
