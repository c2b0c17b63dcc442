"""What a model does beyond its training rows: a straight law goes on, and all else slows down."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .scaling import Scaling, by_mean, squash, without_outliers

_SURE = 4  # standard errors, beyond which a slope is not put down to chance
_STRAIGHT = 0.15  # the most that a straight law may bend, as a share of its rise
_USUAL = 0.9  # a column with one value in this share of the rows is all but constant
_RESIDUE = 1e-11  # so small a share of the other columns' size may be rounding error
_ROWS = 20_000  # enough to find a slope
_MOST_INPUTS = 100


@dataclass(frozen=True)
class Fence:
    """The range of each column's ordinary values. What lies far beyond it is drawn in.

    An ``idle`` column hardly varied, and told nothing. Any value beyond its range is a gap.
    """

    low: np.ndarray
    high: np.ndarray
    unit: np.ndarray  # how far beyond the range a value stays as it is
    idle: np.ndarray

    @classmethod
    def fit(cls, ordinary: np.ndarray, targets: np.ndarray) -> Self:
        """``ordinary`` has NaN for gaps and outliers."""
        scaling = by_mean(ordinary)
        filled = np.where(np.isnan(ordinary), scaling.fill, ordinary)
        low, high = filled.min(axis=0), filled.max(axis=0)
        sample = slice(None, None, len(filled) // _ROWS + 1)
        rows = filled[sample]
        usual = (rows == np.median(rows, axis=0)).mean(axis=0) >= _USUAL
        residue = _is_residue(low, high)
        correlations = scaling.apply(rows).T @ by_mean(targets).apply(targets[sample]) / len(rows)
        silent = np.abs(correlations).max(axis=1) * np.sqrt(len(rows)) < _SURE
        low, high = np.where(residue & silent, 0, [low, high])
        return cls(low, high, scaling.unit, (usual | residue) & silent)

    def apply(self, X: np.ndarray) -> np.ndarray:
        result = np.clip(X, self.low, self.high)
        rows, columns = np.nonzero((X < self.low) | (X > self.high))
        unit = np.where(self.idle, np.nan, self.unit)[columns]
        beyond = X[rows, columns] - result[rows, columns]
        result[rows, columns] += unit * squash(beyond / unit)
        return result


@dataclass(frozen=True)
class Trend:
    """The straight laws from raw columns to scaled targets. The machines fit what they leave."""

    columns: np.ndarray
    scaling: Scaling
    slopes: np.ndarray  # (columns, targets)

    @classmethod
    def fit(cls, X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Self | None:
        """Fit a cubic in each column, and keep the slopes that are sure and hardly bend."""
        if X.shape[1] > _MOST_INPUTS:
            return None
        sample = slice(None, None, len(X) // _ROWS + 1)
        ordinary = without_outliers(X)
        has_outliers = (np.isnan(ordinary) & ~np.isnan(X)).any(axis=0)
        ordinary = ordinary[sample]
        terms = _cubics(by_mean(ordinary).apply(ordinary))
        pairs = zip(targets[sample].T, weights[sample].T)
        slopes = np.column_stack([_straight_slopes(terms, *pair) for pair in pairs])
        can_bend = terms[1].any(axis=0)  # two values lie on any curve
        columns = np.flatnonzero(slopes.any(axis=1) & can_bend & ~has_outliers)
        if not len(columns):
            return None
        return cls(columns, by_mean(ordinary[:, columns]), slopes[columns])

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.scaling.apply(X[:, self.columns]) @ self.slopes


def _is_residue(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Which of these ranges hold 0, and are so narrow beside the others as to be rounding error."""
    sizes, varies = np.maximum(-low, high), high > low
    typical = np.median(sizes[varies]) if varies.any() else 0
    return (low <= 0) & (high >= 0) & (sizes < _RESIDUE * typical)


def _cubics(Z: np.ndarray) -> np.ndarray:
    """For each standardised column, orthonormal terms of degree 1 to 3. Any that cannot be is 0."""
    terms = [np.ones_like(Z), Z]
    for _ in range(2):
        term = Z * terms[-1]
        for lower in terms:
            term = term - lower * (term * lower).mean(axis=0)
        size = term.std(axis=0)
        terms.append(term / np.where(size > 1e-6, size, np.inf))
    return np.array(terms[1:])


def _straight_slopes(terms: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted least squares on all the ``terms``. A slope that is unsure or bends becomes 0."""
    known = weights > 0
    design = np.hstack([*terms[:, known], np.ones((known.sum(), 1))])
    spare = len(design) - design.any(axis=0).sum()
    if spare < len(design) / 2:
        return np.zeros(terms.shape[2])
    weighted = design.T * weights[known] / weights.sum()
    influence = np.linalg.solve(weighted @ design + 1e-8 * np.eye(len(weighted)), weighted)
    fitted = influence @ y[known]
    noise = ((y[known] - design @ fitted) ** 2).sum() / spare
    slope, *bends = fitted[:-1].reshape(3, -1)
    variance, *bend_variances = noise * (influence[:-1] ** 2).sum(axis=1).reshape(3, -1)
    sure = slope**2 > _SURE**2 * variance
    bend = np.sum(np.square(bends) - _SURE * np.array(bend_variances), axis=0)
    return np.where(sure & (bend < (_STRAIGHT * slope) ** 2), slope, 0)
