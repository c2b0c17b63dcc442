"""The first stage: from the caller's units and weights to those that training assumes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ...dual import Problem
from ...model import scale_inputs
from ...scaling import (
    Scaling,
    SparseScaling,
    by_mean,
    by_median,
    set_aside,
    squash,
    without_outliers,
)
from ..base import Task

_SKEW = 0.75  # a log-normal target this skewed has a median 3% below its mean
_OFF_CENTRE = 0.2  # standard deviations between the mean and the median
_MAJORITY = 0.75  # a class with this share of the weight can make a constant the best hinge fit
_ORDINARY = 10  # a weight up to this many times its class's median is never capped


@dataclass(frozen=True)
class Scaled:
    """A task with its inputs and targets scaled, its loss chosen, and no units left in it."""

    task: Task
    capped: Task  # with the heaviest weights lowered, for all but the last machines
    problem: Problem  # the networks', with C = 1
    units: dict[str, Any]  # the fields of a Model that lead there and back

    @property
    def unit_C(self) -> float:
        """The C at which an average row costs 1, which the ladders of the search assume."""
        costs = np.maximum(self.problem.upper, -self.problem.lower)
        return float(1 / costs[costs > 0].mean())


def scale(
    task: Task, squashed: bool, keep_outliers: bool, tube: float, least_squares: bool
) -> Scaled:
    input_units = fit_input_units(task, squashed)
    task, target_units = scale_targets(task, keep_outliers)
    task = replace(
        task, X=scale_inputs(task.X, **input_units), loss=choose_loss(task, least_squares)
    )
    capped = replace(task, weights=capped_weights(task))
    # A network gains nothing from pulling a score back to the margin, whatever the machines do.
    hinged = task.kind == "classification" and task.loss == "squared_error"
    problem = replace(capped, loss="squared_hinge" if hinged else task.loss)
    return Scaled(
        task,
        capped,
        problem.problem(task.targets, 1.0, tube),
        input_units | {"target_scaling": target_units},
    )


def input_scaling(task: Task) -> str | None:
    """How the network wants its rows: see :class:`~nsvm_helpers.network.Network`."""
    network = task.network or (task.earlier and task.earlier[1].get("network"))
    return getattr(network, "scaling", "columns")


def fit_input_units(task: Task, squashed: bool) -> dict[str, Any]:
    """The fields of a ``Model`` that scale the inputs."""
    if task.earlier:
        names = "input_scaling", "squashed_scaling", "knees"
        return {name: getattr(task.earlier[0], name) for name in names}
    if sparse.issparse(task.X):
        return {"input_scaling": SparseScaling.fit(task.X)}
    if input_scaling(task) == "columns":
        return _column_units(task.X, squashed, task.indicators)
    fill, ones = by_mean(without_outliers(task.X)).fill, np.ones(task.X.shape[1])
    if input_scaling(task) is None:
        return {"input_scaling": Scaling(fill, 0 * ones, ones)}
    shared, _, knee = _column_units(task.X.reshape(-1, 1), False, None).values()
    return {
        "input_scaling": Scaling(fill, shared.origin * ones, shared.unit * ones),
        "knees": None if knee is None else knee * ones,
    }


def _column_units(raw: np.ndarray, squashed: bool, indicators: np.ndarray | None) -> dict[str, Any]:
    """Outliers do not set a column's unit."""
    X = without_outliers(raw)
    has_outliers = (np.isnan(X) & ~np.isnan(raw)).any(axis=0)
    first = last = by_median(X) if squashed else by_mean(X)
    if squashed:
        X = squash(first.apply(X))
        last = by_mean(X)
    if indicators is not None:  # standardised, a rare category would outweigh all else
        spans = np.ptp(X, axis=0)
        last.unit = np.where(indicators & (spans > 0), spans / 2, last.unit)
    knees = np.where(has_outliers, np.abs(last.apply(X)).max(axis=0), np.inf)
    return {
        "input_scaling": first,
        "squashed_scaling": last if squashed else None,
        "knees": knees if has_outliers.any() else None,
    }


def scale_targets(task: Task, keep_outliers: bool) -> tuple[Task, Scaling]:
    """The task with each real target standardised, and with no weight on an outlier."""
    if task.kind == "classification":
        zeros = np.zeros(task.targets.shape[1])
        return task, Scaling(zeros, zeros, zeros + 1)
    targets = np.where(task.weights > 0, task.targets, np.nan)
    targets = targets if keep_outliers else set_aside(targets, "y", "JointDescent")
    units, weights = by_mean(targets), np.where(np.isnan(targets), 0, task.weights)
    scaled = units.apply(targets)
    scaled[:, np.ptp(scaled, axis=0) == 0] = 0  # a constant, less its mean, is only rounding error
    return replace(task, targets=scaled, weights=weights), units


def choose_loss(task: Task, least_squares: bool) -> str:
    """The squared error for the mixed kernel, and a squared loss where a median would not do.

    A number for C or epsilon is the size of the plain loss's box or tube, so it keeps that loss.
    """
    if task.loss is not None:
        return task.loss
    if least_squares:
        return "squared_error"
    if task.kind == "classification":
        return "squared_hinge" if majority(task) > _MAJORITY and not task.C else "hinge"
    known = np.where(task.weights > 0, task.targets, np.nan)
    skew, median = np.nanmean(known**3, axis=0), np.nanmedian(known, axis=0)
    skewed = (np.abs(skew) > _SKEW).any() or (np.abs(median) > _OFF_CENTRE).any()
    free = not task.C and task.epsilon is None
    return "squared_error" if skewed and free else "epsilon_insensitive"


def majority(task: Task) -> float:
    """The largest class's share of the weight."""
    share = np.average(task.targets > 0, axis=0, weights=task.weights)
    return share.max() if len(share) > 1 else max(share[0], 1 - share[0])


def capped_weights(task: Task) -> np.ndarray:
    """The weights with the very heaviest lowered, for the networks and the search.

    An exact solver fits a heavy row and then attends to the rest. Gradient steps and validation
    would see nothing else. So, as in truncated importance sampling (Ionides, 2008), a row's share
    of the total is held to the order of 1 / sqrt(n), and a class's to ten times all the others'.
    """
    weights = task.weights.copy()
    for column in weights.T if np.ptp(weights) else []:
        rows = column > 0
        w, labels = column[rows], np.zeros(rows.sum())
        if task.kind == "classification":
            labels = np.where(task.targets[rows] > 0, 1 + np.arange(len(weights.T)), 0).max(axis=1)
        overall, typical = np.median(w), np.empty(len(w))
        for members in (labels == label for label in np.unique(labels)):
            median = np.median(w[members])
            typical[members] = min(median, _ORDINARY * overall / members.mean())
            w[members] *= typical[members] / median
        ordered = np.sort(w)
        totals = ordered.cumsum() + ordered * np.arange(len(w))[::-1]  # were each weight the cap
        cap = ordered[ordered * 3 * np.sqrt(len(w)) <= totals].max(initial=0)
        column[rows] = np.minimum(w, np.maximum(cap, _ORDINARY * typical))
    return weights
