"""The first stage: from the caller's units and weights to those that training assumes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ...far_field import Fence, Trend
from ...model import scale_inputs
from ...scaling import (
    Scaling,
    SparseScaling,
    by_mean,
    by_median,
    set_aside,
    squash,
    unscaled,
    without_outliers,
)
from ..base import Task

_HEAVIEST = 20  # outside the last machines, no row has more than one part in so many of the weight


@dataclass(frozen=True)
class Scaled:
    """The training rows with no units left in them."""

    X: np.ndarray
    targets: np.ndarray  # less the trend
    weights: np.ndarray  # 0 for a target that is set aside
    capped: np.ndarray  # the weights with the heaviest lowered, for all but the last machines
    classes: bool
    dates: tuple[int, ...]
    units: dict[str, Any]  # the fields of a Model that lead there and back

    @property
    def unit(self) -> float:
        """The weight of an average row."""
        return float(self.capped[self.capped > 0].mean())


def scale(task: Task, scaling: str | None, squashed: bool, keep_outliers: bool) -> Scaled:
    """``scaling`` is the network's: see :class:`~nsvm_helpers.network.Network`."""
    targets = np.where(task.weights > 0, task.targets, np.nan)
    if not (task.classes or keep_outliers):
        targets = set_aside(targets, "y", "JointDescent", task.X)
    weights = np.where(np.isnan(targets), 0, task.weights)
    capped = np.column_stack([cap(column) for column in weights.T])
    units = _input_units(task, targets, scaling, squashed)
    X = scale_inputs(task.X, **units)
    if task.classes:
        units["target_scaling"] = unscaled(np.zeros(targets.shape[1]))
        return Scaled(X, task.targets, weights, capped, True, task.dates, units)

    units["floor"] = np.where(np.nanmin(targets, axis=0) >= 0, 0, -np.inf)
    units["target_scaling"] = by_mean(targets)
    targets = units["target_scaling"].apply(targets)
    targets[:, np.ptp(targets, axis=0) == 0] = 0  # a constant less its mean is rounding error
    if scaling == "columns" and not sparse.issparse(X):
        units["trend"] = Trend.fit(task.X, targets, capped)
    if units.get("trend"):
        targets -= units["trend"](task.X)
    return Scaled(X, targets, weights, capped, False, task.dates, units)


def cap(weights: np.ndarray) -> np.ndarray:
    """The weights with the very heaviest lowered.

    An exact solver fits a heavy row and then attends to the rest. Gradient steps and validation
    would see nothing else.
    """
    ordered = np.sort(weights[weights > 0])
    n = len(ordered)
    parts = min(_HEAVIEST, np.sqrt(n))
    totals = ordered.cumsum() + ordered * np.arange(n)[::-1]  # if each in turn were the cap
    light = np.count_nonzero(ordered * parts <= totals * (1 + 1e-9))
    if light in (0, n):
        return weights
    return np.minimum(weights, ordered[:light].sum() / (parts - n + light))


def _input_units(
    task: Task, targets: np.ndarray, scaling: str | None, squashed: bool
) -> dict[str, Any]:
    """The fields of a ``Model`` that scale the inputs. Outliers have no say in them."""
    if task.earlier:
        names = "input_scaling", "fence", "squashed_scaling"
        return {name: getattr(task.earlier.model, name) for name in names}
    if sparse.issparse(task.X):
        return {"input_scaling": SparseScaling.fit(task.X)}
    if scaling == "columns":
        return _column_units(without_outliers(task.X), targets, squashed, task.indicators)
    fill = by_mean(without_outliers(task.X)).fill
    if scaling is None:
        return {"input_scaling": unscaled(fill)}
    values = without_outliers(task.X.reshape(-1, 1))
    shared, ones = by_mean(values), np.ones_like(fill)
    unit = shared.unit * ones
    fence = Fence(np.nanmin(values) * ones, np.nanmax(values) * ones, unit, idle=ones == 0)
    return {"input_scaling": Scaling(fill, shared.origin * ones, unit), "fence": fence}


def _column_units(
    X: np.ndarray, targets: np.ndarray, squashed: bool, indicators: np.ndarray | None
) -> dict[str, Any]:
    fence = Fence.fit(X, targets)
    X = fence.apply(X)
    rare = fence.idle if indicators is None else fence.idle | indicators
    if not squashed:
        return {"input_scaling": _standardise(X, rare), "fence": fence}
    first = by_median(X)
    second = _standardise(squash(first.apply(X)), rare)
    return {"input_scaling": first, "fence": fence, "squashed_scaling": second}


def _standardise(X: np.ndarray, rare: np.ndarray) -> Scaling:
    """A ``rare`` column gets a range of 2 instead, or its few odd rows would outweigh all else."""
    scaling = by_mean(X)
    spans = np.ptp(np.where(np.isnan(X), scaling.fill, X), axis=0)
    scaling.unit = np.where(rare & (spans > 0), spans / 2, scaling.unit)
    return scaling
