"""Changes of units that heavy tails and a few mistyped values do not upset."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ._checks import warn

_JUMP = 20  # an outlier is this many times as far from the median as any ordinary one
_STANDS_OUT = 3  # the same, for an input that explains such a value
_RARE = 0.01  # the largest share of a column that can be outliers
_EVIDENCE = 5  # the fewest ordinary values, other than the median, that can show an outlier
_TAIL = 5  # median deviations at which squashing starts: 3.4 standard deviations of a normal


@dataclass
class Scaling:
    """A change of units for each column. ``fill`` stands in for a missing value."""

    fill: np.ndarray
    origin: np.ndarray
    unit: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (np.where(np.isnan(values), self.fill, values) - self.origin) / self.unit

    def invert(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.unit + self.origin


@dataclass
class SparseScaling:
    """Units for sparse rows, which stay sparse: only a column that is mostly filled is centred."""

    columns: np.ndarray  # those that held anything in training
    origin: np.ndarray
    unit: np.ndarray

    @classmethod
    def fit(cls, X: Any) -> Self:
        """Give the entries of each column a median size of 1."""
        counts = np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
        columns = np.flatnonzero(counts)
        origin = np.where(counts > X.shape[0] / 2, _medians(X, X.data, 0), 0)[columns]
        centred = cls(columns, origin, origin)._centre(X)
        return cls(columns, origin, _medians(centred, np.abs(centred.data), np.inf))

    def apply(self, X: Any) -> Any:
        X = self._centre(X)
        X.data = _TAIL * squash(np.nan_to_num(X.data) / self.unit[X.indices] / _TAIL)
        return X

    def _centre(self, X: Any) -> Any:
        origins = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(self.origin[None])
        return sparse.csr_array(X)[:, self.columns] - origins


def _medians(X: Any, values: np.ndarray, empty: float) -> np.ndarray:
    """The median, in each column of a CSR array, of the ``values`` of its entries other than 0."""
    medians = pd.Series(values).where(values != 0).groupby(X.indices).median()
    return medians.reindex(range(X.shape[1])).fillna(empty).to_numpy()


def squash(scaled: np.ndarray) -> np.ndarray:
    """Leave [-1, 1] as it is, and grow as a logarithm beyond. An overflow stays finite."""
    return np.clip(scaled, -1, 1) * (1 + np.log(np.clip(np.abs(scaled), 1, 1e300)))


def without_outliers(values: np.ndarray) -> np.ndarray:
    """A copy with NaN for the few values of a column that a wide gap parts from all the rest."""
    tame = values.copy()
    for column in tame.T:
        median, sizes = _deviations(column)
        first = max(len(sizes) - 1 - int(_RARE * len(column)), _EVIDENCE)
        jumps = np.flatnonzero(sizes[first:] / _JUMP > sizes[first - 1 : -1])
        if len(jumps):
            column[np.abs(column - median) >= sizes[first + jumps[0]]] = np.nan
    return tame


def set_aside(values: np.ndarray, name: str, solver: str, inputs: Any = None) -> np.ndarray:
    """A copy with NaN for each absurd value that stands alone, and that no input explains.

    An input explains a value if it too stands out in that row. With no ``inputs``, the other
    columns are asked.
    """
    kept = values.copy()
    for j, column in enumerate(kept.T):
        while (row := _lone_row(column, _JUMP, _EVIDENCE)) is not None:
            others = np.delete(values, j, axis=1) if inputs is None else inputs
            if _stands_out(others, row):
                break
            column[row] = np.nan
    found = values[np.isnan(kept) & ~np.isnan(values)]
    if len(found):
        warn(
            f"Ignoring {len(found)} value(s) of {name} far from all the others, such as "
            f"{found[0]:g}. If they are real, pass solver={solver}(keep_outliers=True)."
        )
    return kept


def _lone_row(column: np.ndarray, jump: float, evidence: int = 0) -> int | None:
    """The row, if any, that is ``jump`` times as far from the median as every other."""
    median, sizes = _deviations(column)
    if len(sizes) <= evidence or (sizes[:-1] >= sizes[-1] / jump).any():
        return None
    return int(np.nanargmax(np.abs(column - median)))


def _stands_out(inputs: Any, row: int) -> bool:
    if sparse.issparse(inputs):  # nearly every row has a column to itself
        return False
    return any(_lone_row(column, _STANDS_OUT) == row for column in inputs.T)


def by_median(values: np.ndarray) -> Scaling:
    """Put each column's median at 0, and the start of its tails at -1 and 1."""
    median = np.zeros(values.shape[1])
    unit = np.full(values.shape[1], np.inf)  # so whatever a constant column holds later is ignored
    for j, column in enumerate(values.T):
        median[j], sizes = _deviations(column)
        if len(sizes):
            unit[j] = _TAIL * _middle(sizes)
    return Scaling(median, median, unit)


def by_mean(values: np.ndarray) -> Scaling:
    """Give the known values of each column mean 0 and standard deviation 1."""
    known = ~np.isnan(values)
    count = np.maximum(known.sum(axis=0), 1)
    mean = values.sum(axis=0, where=known) / count
    centred = np.where(known, values - mean, 0)
    size = np.abs(centred).max(axis=0)  # divided out first, since squares may overflow
    varies = size > 1e-13 * np.abs(mean)
    shrunk = centred / np.where(varies, size, 1)
    deviation = size * np.sqrt((shrunk**2).sum(axis=0) / count)
    return Scaling(mean, mean, np.where(varies, deviation, 1))


def unscaled(fill: np.ndarray) -> Scaling:
    """Only fill what is missing."""
    return Scaling(fill, np.zeros_like(fill), np.ones_like(fill))


def as_in_thesis(
    values: np.ndarray, kind: str | None, low: float, known: np.ndarray | bool = True
) -> Scaling:
    """Scale to [low, 1], or to mean 0 and deviation 0.3, or only fill what is missing."""
    known = known & ~np.isnan(values)
    mean = values.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    filled = np.where(known, values, mean)
    span = np.ptp(filled, axis=0)
    varies = span > 1e-14 * np.abs(mean)  # more than the mean's own rounding error
    if kind == "range":
        unit = np.where(varies, span / (1 - low), 1)
        return Scaling(mean, np.where(varies, filled.min(axis=0) - low * unit, mean), unit)
    if kind == "pixels":
        return Scaling(mean, mean, np.where(varies, filled.std(axis=0) / 0.3, 1))
    return unscaled(mean)


def _deviations(column: np.ndarray) -> tuple[float, np.ndarray]:
    """The median, and the sorted distances from it that are more than rounding error."""
    known = np.sort(column[~np.isnan(column)])
    median = _middle(known) if len(known) else 0.0
    sizes = np.abs(known - median)
    return median, np.sort(sizes[sizes > 1e-14 * abs(median)])


def _middle(ordered: np.ndarray) -> float:
    return ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2
