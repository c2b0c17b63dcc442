"""Which rows of a table are equal, and how its rows are split."""

import numpy as np
import pandas as pd
from scipy import sparse

Fold = tuple[np.ndarray, np.ndarray]  # the rows to train on, and those held out

_BEYOND_CHANCE = 4  # a label that follows from the inputs already doubles the equal pairs


def label_rows(X: np.ndarray) -> np.ndarray:
    """Number the distinct rows in order of first appearance."""
    if sparse.issparse(X):
        rows = sparse.lil_array(X)
        keys = [np.r_[columns, values].tobytes() for columns, values in zip(rows.rows, rows.data)]
    else:
        keys = [row.tobytes() for row in X]
    return pd.factorize(np.array(keys, dtype=object))[0]


def repeat_by_chance(X: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> bool:
    """Whether equal rows are separate observations, and not copies. Each stands ``counts`` times.

    In a table of few distinct values, rows are equal by chance. How often follows from the columns,
    if they are independent, or else from how often equal inputs have different targets.
    """
    inputs, outcomes = label_rows(X), label_rows(targets)
    equal = _equal_pairs(label_rows(np.c_[inputs, outcomes]), counts)
    agreeing = _equal_pairs(outcomes, counts)
    conflicting = _equal_pairs(inputs, counts) - equal
    if equal * (1 - agreeing) < _BEYOND_CHANCE * conflicting * agreeing:
        return True
    chance = agreeing
    for j in range(X.shape[1]):
        column = sparse.coo_array(X[:, [j]]).toarray() if sparse.issparse(X) else X[:, j]
        labels, _ = pd.factorize(column.ravel(), use_na_sentinel=False)
        chance *= _equal_pairs(labels, counts)
        if equal > _BEYOND_CHANCE * chance:
            return False
    return True


def _equal_pairs(labels: np.ndarray, counts: np.ndarray) -> float:
    """The share of all pairs of rows that have the same label."""
    sizes = np.bincount(labels, counts)
    n = counts.sum()
    return sizes @ (sizes - 1) / (n * (n - 1))
