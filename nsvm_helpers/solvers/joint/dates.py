"""Rows held out at random cannot show whether a date helps in the future. The latest rows can."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...model import Later, Model
from ..base import Task

_ROWS, _FEWEST = 1500, 30  # for the test
_LATEST = 1 / 3


def fit_later(task: Task, fit: Callable[[Task], Model]) -> Later | None:
    """A second model, without the dates that would mislead it about rows after the last."""
    dates = np.array([j for j in task.dates if _misleads(task, j, fit)])
    if not len(dates):
        return None
    return Later(dates, np.nanmax(task.X[:, dates], axis=0), fit(_without(task, dates)))


def _misleads(task: Task, date: int, fit: Callable[[Task], Model]) -> bool:
    """Whether the latest rows are better predicted from the earlier ones without this date."""
    rows = np.flatnonzero(~np.isnan(task.X[:, date]))
    if len(rows) < _FEWEST:
        return False
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _ROWS)).astype(int)]
    times = task.X[rows, date]
    late = times > np.quantile(times, 1 - _LATEST)
    early, latest = rows[~late], rows[late]
    if not (len(latest) and task.weights[early].any(axis=0).all()):
        return False
    past = replace(
        task,
        X=task.X[early],
        targets=task.targets[early],
        weights=task.weights[early],
        cv=None,
        groups=None,
        subjects=None,
        earlier=None,
        hashes=None,
    )

    def loss(model: Model) -> float:
        outputs = model.scaled_outputs(task.X[latest])
        targets = model.target_scaling.apply(task.targets[latest])
        errors = (targets - outputs.clip(-1, 1)) ** 2 if task.classes else np.abs(targets - outputs)
        return np.vdot(task.weights[latest], errors)

    return loss(fit(_without(past, np.array([date])))) < loss(fit(past))


def _without(task: Task, dates: np.ndarray) -> Task:
    """A column that is constant in training is ignored ever after."""
    X = task.X.copy()
    X[:, dates] = 0
    return replace(task, X=X, earlier=None, hashes=None)
