"""A warm start: what a fit takes over from the last, and which rows it may still hold out."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ...network import Networks
from ..base import Task
from ..folds import Fold


def earlier_network(solver: Any, task: Task) -> Any:
    """The last fit's network, or None for stacked ones, unless the settings now ask for another."""
    assert task.earlier
    model, settings = task.earlier
    before, first, changed = settings.get("network"), model.blocks[0], None
    if not settings:
        changed = "solver"
    elif task.network is not None and _describe(task.network) != _describe(before):
        changed = "network"
    elif isinstance(first, Networks) and task.kernel == "rbf":
        changed = "kernel"
    elif not task.network and task.n_components and task.n_components != first.n_features:
        changed = "n_components"
    elif isinstance(first, Networks) and solver.hidden_units != first.hidden_biases.shape[1]:
        changed = "hidden_units"
    elif model.squashed_scaling and not solver.squash_inputs:
        changed = "squash_inputs"
    if changed:
        raise ValueError(
            f"warm_start cannot go on from the fitted networks, because {changed} has changed. "
            "Change it back, or set warm_start=False."
        )
    return before


def _describe(network: Any) -> Any:
    return repr(network) if isinstance(network, BaseEstimator) else type(network)


def keep_apart(task: Task, folds: list[Fold]) -> list[Fold]:
    """Folds in which each network holds out what it did before, and its share of any new rows.

    A row that it once trained on would flatter it, and make the probabilities too sure.
    """
    memory = task.earlier[0].seen if task.earlier else None
    if not (memory and folds) or task.marks is None or isinstance(task.cv, list):
        return folds
    seen = [np.isin(task.marks, marks) for marks in memory]
    masks = [np.any(seen, axis=0) & ~own for own in seen]
    for mask, own, (_, held) in zip(masks, seen, folds):
        mask[held] = ~own[held]
    if not all(0 < mask.mean() < 1 for mask in masks):  # every row has a twin that was seen
        return folds
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]


def remember(task: Task, folds: list[Fold]) -> list[np.ndarray] | None:
    """For each fold, the marks of all the rows that its network has ever trained on."""
    if task.marks is None:
        return None
    memory = (task.earlier and task.earlier[0].seen) or []
    marks = [task.marks[train] for train, _ in folds]
    return [np.unique(np.concatenate([new, *memory[k : k + 1]])) for k, new in enumerate(marks)]
