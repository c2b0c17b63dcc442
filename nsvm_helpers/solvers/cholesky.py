"""LAPACK's Cholesky routines, called so that other threads can run meanwhile.

SciPy's own wrappers hold Python's lock, and ctypes lets go of it. All three work in place, on one
triangle of a symmetric, positive definite matrix.
"""

from ctypes import CFUNCTYPE, byref, c_int, c_void_p
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address


def factorise(M: np.ndarray) -> None:
    """Overwrite the upper triangle with U, where ``U.T @ U = M``, and leave the rest as it was."""
    _call("potrf", M, *_matrix(M))


def invert(factor: np.ndarray) -> None:
    """Overwrite the upper triangle of a factor with that of M's inverse."""
    _call("potri", factor, *_matrix(factor))


def solve(factor: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return M's inverse times the columns, in the factor's precision."""
    result = np.array(columns, factor.dtype, order="F")
    count = byref(c_int(result.shape[1]))
    _call("potrs", factor, count, *_matrix(factor), *_matrix(result.T))
    return result


def _matrix(M: np.ndarray) -> tuple[int, Any]:
    if not M.flags.c_contiguous:
        raise ValueError("LAPACK needs a matrix whose rows follow each other in memory.")
    return M.ctypes.data, byref(c_int(M.shape[1]))


def _call(routine: str, M: np.ndarray, *arguments: Any) -> None:
    name, status = {"f": "s", "d": "d"}[M.dtype.char] + routine, c_int()
    # LAPACK reads by columns, so our upper triangle is its lower one.
    arguments = b"L", byref(c_int(len(M))), *arguments, byref(status)
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    CFUNCTYPE(None, *[c_void_p] * len(arguments))(address)(*arguments)
    if status.value:
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite.")
