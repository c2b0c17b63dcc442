"""The one reader of "auto" and None: which kernel, which networks and which loss a fit gets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..._checks import check_choice, check_count, check_number, warn, warn_ignored
from ...dual import LOSSES, SQUARED_ERROR, SQUARED_HINGE, TUBE, Loss
from ...network import DenseNetwork
from ..base import Task
from .resume import earlier_network

FULL_BATCH = 1024  # up to this many rows the networks are stacked, and every step sees all the rows
_STACKED = "hidden_units", "network_C", "keep_folds"  # settings that only those networks have
_DEEP_ROWS = 8000  # from here a third layer pays, on the development tables of chapter 19
_RARE_WORTH = 20  # rows, for each row of a rare class
_RBF_FEATURES = 32
_FIRST_LAYER = 2_000_000  # weights, beyond which a step on sparse rows is all Adam's own work


@dataclass(frozen=True)
class Stacked:
    """The thesis' networks: ``count`` in a block, each of which computes one feature."""

    count: int
    hidden_units: int
    keep_folds: bool


@dataclass(frozen=True)
class Recipe:
    """Three independent choices, and what goes with each. None is left to the held-out rows."""

    kernel: str
    weigh_inputs: bool
    mix: float | None
    network: Any  # Stacked, or any with the contract of `Network`
    scaling: str | None
    loss: Loss
    epsilon: float | None

    @property
    def stacked(self) -> bool:
        return isinstance(self.network, Stacked)

    def settings(self, C: float, mix: float, epsilon: float, network_C: float) -> dict[str, Any]:
        """An estimator's ``settings_``, once the fit has chosen these."""
        kernel = {"mix": mix} if self.kernel == "mixed" else {}
        network = {"network_C": network_C} if self.stacked else {"network": self.network}
        names = {"loss": self.loss.name, "kernel": self.kernel}
        return {"C": C, **kernel, "epsilon": epsilon, **network, **names}


def choose(solver: Any, task: Task) -> Recipe:
    _check(solver, task)
    given = earlier_network(solver, task) if task.earlier else task.network
    scaling = getattr(given, "scaling", "columns")
    check_choice("The network's scaling", scaling, ("columns", "shared", None))
    is_table = scaling == "columns" and not sparse.issparse(task.X)  # whose rows have distances
    kernel = task.kernel or ("mixed" if is_table else "linear")
    network = _choose_network(solver, task) if given is None else given
    mix = solver.mix if kernel == "mixed" else 0.0
    loss = _choose_loss(task)
    recipe = Recipe(kernel, solver.weigh_inputs, mix, network, scaling, loss, task.epsilon)
    _warn_of_idle(solver, task, recipe)
    return recipe


def _choose_loss(task: Task) -> Loss:
    if task.loss is not None:
        return LOSSES[task.loss]
    if task.classes:
        return SQUARED_HINGE
    return SQUARED_ERROR if task.epsilon is None else TUBE


def _choose_network(solver: Any, task: Task) -> DenseNetwork | Stacked:
    """Dense, once there are rows enough to hold some out for good, unless the settings say not."""
    if task.kernel == "rbf":  # only a network that trains on batches can train through it
        return DenseNetwork((128, task.n_components or _RBF_FEATURES))
    n = len(task.targets)
    if task.classes:  # a table is worth no more than its rarer classes
        rarer = np.minimum((task.targets > 0).sum(axis=0), (task.targets < 0).sum(axis=0))
        n = min(n, _RARE_WORTH * rarer.sum())
    named = any(getattr(solver, name) != getattr(type(solver), name) for name in _STACKED)
    if n <= FULL_BATCH or named or task.n_components or task.earlier or sparse.issparse(task.X):
        return _stacked(solver, task)
    if n <= _DEEP_ROWS:
        return DenseNetwork()
    return DenseNetwork((128, 128, 128), dropout=0.05)


def _stacked(solver: Any, task: Task) -> Stacked:
    n, m = task.targets.shape
    fewest = 16 if n <= 2 * FULL_BATCH else 32
    count = int(np.clip(2 * m, fewest, 64))
    if sparse.issparse(task.X):
        affordable = _FIRST_LAYER // (task.X.shape[1] * solver.hidden_units + 1)
        count = min(count, max(affordable, m + 1, 4))
    if task.earlier:
        count = task.earlier.model.blocks[0].n_features
    return Stacked(task.n_components or count, solver.hidden_units, solver.keep_folds)


def _check(solver: Any, task: Task) -> None:
    check_count("hidden_units", solver.hidden_units)
    check_count("steps", solver.steps, optional=True)
    for name in "learning_rate", "network_C":
        check_number(name, getattr(solver, name), above=0, optional=True)
    for name in "mix", "network_epsilon":
        check_number(name, getattr(solver, name), least=0, optional=True)
    for name in "squash_inputs", "weigh_inputs", "keep_folds", "keep_outliers":
        check_choice(name, getattr(solver, name), (True, False))
    check_choice("kernel", task.kernel or "auto", ("auto", "linear", "mixed", "rbf"))
    if sparse.issparse(task.X):
        check_choice("For sparse X, kernel", task.kernel or "auto", ("auto", "linear"))
        check_choice("For sparse X, network", task.network, [None])


def _warn_of_idle(solver: Any, task: Task, recipe: Recipe) -> None:
    if sparse.issparse(task.X):
        warn_ignored(solver, ["squash_inputs"], "X is sparse")
    elif recipe.scaling != "columns":
        warn_ignored(solver, ["squash_inputs"], "the network does not scale by columns")
    if recipe.kernel != "mixed":
        warn_ignored(solver, ["mix", "weigh_inputs"], f"the machines are {recipe.kernel}")
    if not recipe.stacked:
        warn_ignored(solver, _STACKED, "the networks are not the stacked ones")
    if task.n_components and task.network is not None:
        warn("n_components has no effect, because the network decides the layer's width.")
    if task.classes:
        warn_ignored(solver, ["keep_outliers", "network_epsilon"], "the targets are classes")
