"""Target means: how far each category's targets lie above what the rest says, without a leak."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit

from .._rows import Fold, label_rows

_SMOOTH = 10  # rows with no excess that are added to each category
_FOLDS = 10


@dataclass
class TrainingRows:
    """The rows from which categories are encoded."""

    values: np.ndarray  # a column of floats for each of the table's
    targets: np.ndarray  # a column for each machine, with NaN where it is ignored
    weights: np.ndarray
    rng: np.random.Generator
    splits: list[Fold] | None  # the caller's, if they decide what may encode a held row

    def observations(self, j: int) -> tuple[np.ndarray, np.ndarray]:
        """A label that the copies of a row share, and how many observations each row is.

        Equal rows are copies of one if they could be told from the rest without column j. Otherwise
        they are equal by chance, and each counts.
        """
        rows = np.hstack([self.values, self.targets])
        labels = label_rows(rows)
        # Many repeats may mean that column j decides the targets, which are then no evidence.
        few_repeats = 3 * labels.max() > len(rows)
        evidence = rows if few_repeats else self.values.copy()
        evidence[:, j] = 0
        if label_rows(evidence).max() < 0.9 * labels.max():
            return np.arange(len(rows)), np.ones(len(rows))
        return labels, 1 / np.bincount(labels)[labels]

    def means(
        self, codes: np.ndarray, others: np.ndarray, machines: tuple[int, ...], labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Equation (16.4) for each row's category: from all rows, and from the other folds."""
        weights = self.weights / min(self.weights.mean(), 1)  # or _SMOOTH would swamp small ones
        ranks = np.column_stack([_ranks(self.targets[:, k], weights) for k in machines])
        ranked = np.full((len(codes), others.shape[1] + 1), 0.5)  # never without a column
        for k, column in enumerate(others.T):
            ranked[:, k] = np.nan_to_num(_ranks(column, weights), nan=0.5)
        splits = self.splits
        if not splits:
            shuffled = self.rng.permutation(labels.max() + 1)
            splits = deal_folds(shuffled[labels])
        cross_fitted = np.zeros(ranks.shape)
        for train, held in splits:
            in_fold = np.zeros(len(codes))
            in_fold[train] = weights[train]
            cross_fitted[held] = _shrunk_means(codes, ranked, ranks, in_fold)[held]
        return _shrunk_means(codes, ranked, ranks, weights), cross_fitted


def deal_folds(labels: np.ndarray) -> list[Fold]:
    """Deal the labels 0, 1, 2... to the folds in turn. Each row goes with its label."""
    return list(PredefinedSplit(labels % _FOLDS).split())


def _ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the weight below each value. With ranks, a mistyped one does no harm."""
    _, codes = np.unique(values, return_inverse=True)
    totals = np.bincount(codes, weights)
    shares = (totals.cumsum() - totals / 2) / totals.sum()
    return np.where(np.isnan(values), np.nan, shares[codes])


def _shrunk_means(
    codes: np.ndarray, others: np.ndarray, ranks: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Of what a ridge regression on the ``others`` leaves, lest their effects pass for noise."""
    means = np.zeros(ranks.shape)
    ridge = Ridge(others.shape[1] / 12)  # their total variance, as if they explained half
    missing = np.isnan(ranks)
    patterns = label_rows(missing.T)
    for pattern in np.unique(patterns):  # the machines that know the same rows share one regression
        machines = np.flatnonzero(patterns == pattern)
        known = np.where(missing[:, machines[0]], 0, weights)
        if not known.any():
            continue
        own = np.nan_to_num(ranks[:, machines])
        fitted = ridge.fit(others, own, known).predict(others).reshape(own.shape)
        totals = np.bincount(codes, known) + _SMOOTH
        for k, excess in zip(machines, (own - fitted).T):
            means[:, k] = (np.bincount(codes, known * excess) / totals)[codes]
    return means
