"""Kernels: inner products in a feature space that is never built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from .._checks import check_choice, check_count, check_number

KernelFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
KERNEL_NAMES = ("linear", "poly", "rbf", "laplace", "tanh")

_BLOCK = 2**20  # kernel values held at a time


@dataclass(frozen=True)
class Kernel:
    """A named kernel. ``kernel(X, Z)`` is the matrix of ``k(x, z)`` over the rows of both.

    Parameters
    ----------
    name : str
        - ``"linear"``: ``x.z``
        - ``"poly"``: ``(gamma x.z + coef0)^degree``
        - ``"rbf"``: ``exp(-gamma |x - z|^2)``
        - ``"laplace"``: ``exp(-gamma |x - z|)``, with the Euclidean distance
        - ``"tanh"``: ``tanh(gamma x.z + coef0)``, which need not be positive semidefinite
    gamma, degree, coef0 : float, int, float
        The constants in these formulas.

    Examples
    --------
    >>> X = np.array([[1.0, 0.0], [1.0, 2.0]])
    >>> Kernel("poly", degree=2)(X, X)
    array([[ 1.,  1.],
           [ 1., 25.]])
    """

    name: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        check_choice("kernel", self.name, KERNEL_NAMES)
        check_number("gamma", self.gamma, least=0)
        check_count("degree", self.degree, least=0)
        check_number("coef0", self.coef0)

    def __call__(self, X: Any, Z: Any) -> np.ndarray:
        """Return the kernel matrix, of shape (len(X), len(Z)). X and Z may be sparse."""
        any_sparse = sparse.issparse(X) or sparse.issparse(Z)
        convert = sparse.csr_array if any_sparse else np.asarray
        X, Z = convert(X, dtype=float), convert(Z, dtype=float)
        if self.name == "linear":
            return inner_products(X, Z)
        if self.name == "rbf":
            K = _rbf_exponent(X, Z, self.gamma)
            return np.exp(K, out=K)
        if self.name == "laplace":
            K = np.sqrt(_sparse_squares(X, Z)) if any_sparse else cdist(X, Z)
            K *= -self.gamma
            return np.exp(K, out=K)
        K = inner_products(self.gamma * X, Z)
        K += self.coef0
        return np.tanh(K, out=K) if self.name == "tanh" else _power(K, self.degree)


def inner_products(X: Any, Z: Any) -> np.ndarray:
    """``X @ Z.T`` as a dense matrix, whether or not the rows are sparse."""
    K = X @ Z.T
    return K.toarray() if sparse.issparse(K) else K


def kernel_product(
    kernel: KernelFunction, X: np.ndarray, Z: np.ndarray, A: np.ndarray
) -> np.ndarray:
    """``kernel(X, Z) @ A``, without ever holding the whole kernel matrix."""
    product = np.zeros((X.shape[0], *A.shape[1:]))
    if len(A):
        rows = max(_BLOCK // len(A), 16)
        for first in range(0, len(product), rows):
            product[first : first + rows] = kernel(X[first : first + rows], Z) @ A
    return product


def check_finite(values: np.ndarray) -> np.ndarray:
    """Return kernel values, or sums of them, after refusing infinity and NaN."""
    if not np.isfinite(values).all():
        raise ValueError("The kernel's values overflow or are NaN. Standardise the inputs.")
    return values


def _power(K: np.ndarray, degree: int) -> np.ndarray:
    """``K**degree`` by repeated squaring. NumPy would call the far slower general ``pow``."""
    if degree <= 2:
        return K**degree
    result = _power(K, degree // 2)
    result *= result
    if degree % 2:
        result *= K
    return result


def _sparse_squares(X: Any, Z: Any) -> np.ndarray:
    """``|x - z|^2`` as ``|x|^2 + |z|^2 - 2 x.z``, or term by term where those nearly cancel."""
    norms = (X * X).sum(axis=1)[:, None] + (Z * Z).sum(axis=1)
    squares = norms - 2 * inner_products(X, Z)
    close = np.argwhere(squares < 1e-6 * norms)
    for first in range(0, len(close), 4096):
        i, j = close[first : first + 4096].T
        squares[i, j] = ((X[i] - Z[j]) ** 2).sum(axis=1)
    return squares


def _rbf_exponent(X: np.ndarray, Z: np.ndarray, gamma: float) -> np.ndarray:
    """``-gamma |x - z|^2``, as the one matrix product ``-gamma (|x|^2 - 2 x.z + |z|^2)``."""
    if sparse.issparse(X):
        return -gamma * _sparse_squares(X, Z)
    centre = Z.mean(axis=0)
    U, V = X - centre, Z - centre
    u = gamma * np.einsum("ij,ij->i", U, U)
    v = gamma * np.einsum("ij,ij->i", V, V)
    if v.max() > 1e6:  # the three terms would cancel and leave too few digits
        return -gamma * cdist(X, Z, "sqeuclidean")
    left = np.column_stack([2 * gamma * U, -u, np.ones(len(X))])
    return left @ np.column_stack([V, np.ones(len(Z)), -v]).T
