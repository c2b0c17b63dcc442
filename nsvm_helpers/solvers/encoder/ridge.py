"""Least-squares machines, which stand in for the decoder while an encoder is chosen and trained.

With the squared loss the coefficients are ``A = (K + diag(ridge))^-1 targets``, so one
factorisation serves every output. A row of weight w has the ridge ``1 / (C w)``.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import inv


def errors_by_cost(
    K: np.ndarray,
    K_held: np.ndarray,
    targets: np.ndarray,
    held_targets: np.ndarray,
    weights: np.ndarray,
    costs: list[float],
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each C, every machine's mean squared error: left out in turn, and on the held rows.

    Along the eigenvectors of the weighted K, the inverse is diagonal whatever C is.
    """
    root = np.sqrt(weights)[:, None]
    values, vectors = np.linalg.eigh(root * K * root.T)
    vectors *= root
    held_along = K_held @ vectors
    targets_along = vectors.T @ targets
    squares = vectors**2
    for C in costs:
        gains = 1 / (values.clip(0) + 1 / C)[:, None]
        A_along = gains * targets_along
        left_out = vectors @ A_along / (squares @ gains)
        missed = held_targets - held_along @ A_along
        yield np.mean(left_out**2, axis=0), np.mean(missed**2, axis=0)


def leave_one_out(
    K: np.ndarray, targets: np.ndarray, weights: np.ndarray, C: float
) -> tuple[float, np.ndarray]:
    """The weighted mean squared error when each row is left out in turn, and its slope in K."""
    M = inv(K + np.diag(1 / (C * weights)), check_finite=False)
    A = M @ targets
    diagonal = np.diag(M)[:, None]
    residuals = A / diagonal
    shares = weights[:, None] * residuals / targets.size
    # A change dK moves M by -M dK M, and with it both A and the diagonal.
    through_A = M @ (shares / diagonal) @ A.T
    root = M * np.sqrt((shares * residuals / diagonal).sum(axis=1))
    return float(np.vdot(shares, residuals)), 2 * (root @ root.T) - through_A - through_A.T
