"""A warm start: what a fit takes over from the last, and which rows it may still hold out."""

from itertools import cycle
from numbers import Number
from typing import Any

import numpy as np
from scipy import sparse

from ..._checks import warn
from ..._rows import Fold
from ...network import Networks
from ..base import Task


def earlier_network(solver: Any, task: Task) -> Any:
    """The last fit's network, or None for stacked ones, unless the settings now ask for another."""
    assert task.earlier
    model, settings = task.earlier.model, task.earlier.settings
    before, first = settings.get("network"), model.blocks[0]
    stacked = isinstance(first, Networks)
    width = task.n_components if task.network is None else None
    by_columns = getattr(before, "scaling", "columns") == "columns" and not sparse.issparse(task.X)
    changes = {
        "solver": not settings,
        "network": task.network is not None and _describe(task.network) != _describe(before),
        "kernel": stacked and task.kernel == "rbf",
        "n_components": width and width != getattr(first, "n_features", None),
        "hidden_units": stacked and solver.hidden_units != first.hidden_biases.shape[1],
        "squash_inputs": by_columns and solver.squash_inputs != bool(model.squashed_scaling),
    }
    for name, changed in changes.items():
        if changed:
            raise ValueError(
                f"warm_start cannot go on from the fitted networks, because {name} has changed. "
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
    if not (task.earlier and folds) or task.hashes is None:
        return folds
    memory = task.earlier.model.trained_on
    if memory is None:
        warn(
            "This model does not know which rows its networks trained on, since it was not saved "
            "with warm_start=True. If these rows include them, its probabilities and intervals "
            "may be too sure."
        )
    if not memory:
        return folds
    trained = [np.isin(task.hashes, hashes) for hashes in memory]
    if task.groups is not None:
        trained = [np.isin(task.groups, task.groups[own]) for own in trained]
    known = np.any(trained, axis=0)
    kept = []
    for (train, held), own in zip(folds, cycle(trained)):
        if isinstance(task.cv, list):  # the caller's choice of training rows stands
            kept.append((train, held[~own[held]]))
        else:
            mask = np.where(known, ~own, np.isin(np.arange(len(own)), held))
            kept.append((np.flatnonzero(~mask), np.flatnonzero(mask)))
    wanted = [len(held) for _, held in folds]
    if all(len(train) and len(held) >= count / 4 for (train, held), count in zip(kept, wanted)):
        return kept
    warn(
        "This warm start must hold out rows that the networks have trained on, so it may overfit "
        "and its probabilities may be too sure. Keep cv and groups as they were, or add new rows."
    )
    return folds


def remember(task: Task, folds: list[Fold]) -> list[np.ndarray] | None:
    """For each fold, the hashes of all the rows that its network has ever trained on."""
    if task.hashes is None:
        return None
    memory = [task.hashes[:0]]
    if task.earlier and task.earlier.model.trained_on:
        memory = task.earlier.model.trained_on
    return [np.union1d(task.hashes[train], old) for (train, _), old in zip(folds, cycle(memory))]
