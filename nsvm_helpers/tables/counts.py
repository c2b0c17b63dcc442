"""Weights that count observations, as ``groupby(...).size()`` gives them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._rows import repeat_by_chance

_SPREAD_ROWS = 20_000  # larger counts are spread over about this many rows


def spread_counts(table: Any, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rows, each as often as its weight says if the weights are counts, and otherwise once.

    A count of k must be dealt among the folds like k rows: held out whole, a group's "yes" would be
    judged by a model that had seen only its "no". But the weight of a sampled row says nothing of
    rows with those very inputs, and its copies would judge each other.
    """
    rows = np.arange(len(weights))
    weights = weights.astype(float)
    whole = (weights % 1 == 0).all()
    counts = weights if whole else weights / weights.min()
    if sparse.issparse(table) or counts.max() < 2:
        return rows
    codes = np.column_stack([pd.factorize(cells)[0] for _, cells in pd.DataFrame(table).items()])
    never_repeats = (codes.max(axis=0) + 1 == len(codes)).any()
    if never_repeats or not repeat_by_chance(codes, targets, counts):
        return rows
    unit = max(counts.sum() / _SPREAD_ROWS, 1)
    copies = np.rint(counts / unit).astype(int)
    return rows.repeat(np.maximum(copies, 1))
