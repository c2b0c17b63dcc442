"""Backpropagation in small batches, at the speed of large matrix products.

A step adds ``x_j s_j^T`` to the hidden weights, which adds ``(x_i . x_j) s_j`` to the summed input
of a later pattern i. So the weights need only be read and written once for a whole group of
batches, and the patterns within the group learn of each other's steps through their Gram matrix.
"""

import numpy as np

from .sweeps import present_group

_GROUP = 128  # patterns between two updates of the hidden weights


def propagate(
    X: np.ndarray,
    parameters: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    sigmoid: bool,
    limit: float,
    pull: np.ndarray,
    reach: float,
    rate: float,
    batch_size: int,
) -> np.ndarray:
    """As ``sweeps.propagate``, but the networks move only after each batch."""
    W, b, v, c = parameters
    W = W.reshape(len(W), -1)
    F = np.empty((len(X), len(c)))
    size = batch_size * max(_GROUP // batch_size, 1)
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        group = X[rows]
        sums = group @ W
        Z = sums.reshape(-1, *b.shape)
        gram = group @ group.T if rate and size > batch_size else X[:0]  # else it is not read
        present_group(
            Z, gram, b, v, c, sigmoid, limit, F[rows], pull[rows], reach, rate, batch_size
        )
        if rate:
            W += group.T @ sums  # which are now the steps
    return F
