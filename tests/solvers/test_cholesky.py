"""The direct calls to LAPACK, against NumPy's linear algebra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nsvm_helpers.solvers import cholesky


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("n, m", [(1, 1), (1, 3), (7, 1), (40, 3)])
def test_factor_solution_and_inverse_are_numpys(real, n, m):
    rng = np.random.default_rng(0)
    root, columns = rng.normal(size=(n, n)), rng.normal(size=(n, m))
    M = root @ root.T + np.eye(n)
    factor, tolerance = M.astype(real), 1e3 * np.finfo(real).eps
    cholesky.factorise(factor)
    assert_allclose(np.triu(factor), np.linalg.cholesky(M).T, atol=tolerance)
    assert_allclose(cholesky.solve(factor, columns), np.linalg.solve(M, columns), atol=tolerance)
    cholesky.invert(factor)
    assert_allclose(np.triu(factor), np.triu(np.linalg.inv(M)), atol=tolerance)


def test_unfit_matrices_are_refused():
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        cholesky.factorise(np.array([[1.0, 2.0], [2.0, 1.0]]))
    with pytest.raises(ValueError, match="in memory"):
        cholesky.factorise(np.eye(4)[::2, ::2])
