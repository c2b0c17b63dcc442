"""A warm start: what a fit takes over from the last, and which rows it may still hold out."""

from numbers import Number
from typing import Any

import numpy as np
from scipy import sparse

from ..._checks import warn
from ...network import Networks
from ..base import Task
from ..folds import Fold
from .prepare import input_scaling


def earlier_network(solver: Any, task: Task) -> Any:
    """The last fit's network, or None for stacked ones, unless the settings now ask for another."""
    assert task.earlier
    model, settings = task.earlier
    before, first, changed = settings.get("network"), model.blocks[0], None
    width = None if task.network else task.n_components
    by_columns = input_scaling(task) == "columns" and not sparse.issparse(task.X)
    if not settings:
        changed = "solver"
    elif task.network is not None and _describe(task.network) != _describe(before):
        changed = "network"
    elif isinstance(first, Networks) and task.kernel == "rbf":
        changed = "kernel"
    elif width and width != getattr(first, "n_features", None):
        changed = "n_components"
    elif isinstance(first, Networks) and solver.hidden_units != first.hidden_biases.shape[1]:
        changed = "hidden_units"
    elif by_columns and solver.squash_inputs != bool(model.squashed_scaling):
        changed = "squash_inputs"
    if changed:
        raise ValueError(
            f"warm_start cannot go on from the fitted networks, because {changed} has changed. "
            "Change it back, or set warm_start=False."
        )
    return before


def _describe(network: Any) -> Any:
    """The class and the settings, which are equal for a network and its copy."""

    def plain(value: Any) -> Any:
        if hasattr(value, "named_parameters"):  # a module's layers, and which of them are frozen
            layers = [(type(part), part.extra_repr()) for part in value.modules()]
            return layers, [weight.requires_grad for weight in value.parameters()]
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return value if isinstance(value, Number | str) else type(value)

    settings = network.get_params() if hasattr(network, "get_params") else None
    settings = settings or getattr(network, "__dict__", {})
    return type(network), {name: plain(value) for name, value in settings.items()}


def keep_apart(task: Task, folds: list[Fold]) -> list[Fold]:
    """Folds in which each network holds out what it did before, and its share of any new rows.

    A row that it once trained on would flatter it, and make the probabilities too sure.
    """
    memory = task.earlier[0].seen if task.earlier else None
    if not (memory and folds) or task.marks is None:
        return folds
    seen = [np.isin(task.marks, marks) for marks in memory]
    if task.groups is not None:
        seen = [np.isin(task.groups, task.groups[own]) for own in seen]
    known, kept = np.any(seen, axis=0), []
    for k, (train, held) in enumerate(folds):
        own = seen[k % len(seen)]
        if isinstance(task.cv, list):  # the caller's choice of training rows stands
            kept.append((train, held[~own[held]]))
        else:
            mask = np.where(known, ~own, np.isin(np.arange(len(own)), held))
            kept.append((np.flatnonzero(~mask), np.flatnonzero(mask)))
    if all(len(train) and 4 * len(held) >= len(old[1]) for (train, held), old in zip(kept, folds)):
        return kept
    warn(
        "This warm start must hold out rows that the networks have trained on, so it may overfit "
        "and its probabilities may be too sure. Keep cv and groups as they were, or add new rows."
    )
    return folds


def remember(task: Task, folds: list[Fold]) -> list[np.ndarray] | None:
    """For each fold, the marks of all the rows that its network has ever trained on."""
    if task.marks is None:
        return None
    memory = (task.earlier and task.earlier[0].seen) or [task.marks[:0]]
    pairs = ((task.marks[train], memory[k % len(memory)]) for k, (train, _) in enumerate(folds))
    return [np.union1d(*pair) for pair in pairs]
