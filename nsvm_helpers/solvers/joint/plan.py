"""Which kernel and which networks a fit gets, and which settings that leaves idle."""

from typing import Any

from scipy import sparse

from ..._checks import check_choice, check_count, check_number, warn, warn_ignored
from ...network import DenseNetwork
from ..base import Task
from ..machines.solve import KERNEL_ROWS
from .descent import FULL_BATCH
from .prepare import input_scaling, suits_squared_error
from .resume import earlier_network

_STACKED = "hidden_units", "network_C", "keep_folds"  # settings only for those
_DEEP_ROWS = 8000  # from here a third layer pays, on the development tables of chapter 19
_RADIAL_FEATURES = 32
_LINEAR_ROWS = 20_000  # below this, linear machines gain more from the search for weight decay


def plan(solver: Any, task: Task) -> tuple[str, Any]:
    """The kernel and the network; None stands for the stacked ones."""
    _check(solver, task)
    network = earlier_network(solver, task) if task.earlier else task.network
    kernel = task.kernel or ("mixed" if _suits_mixed(task, network) else "linear")
    mixed = kernel == "mixed"
    if not (network or task.earlier):
        network = _default_network(solver, task, mixed)
    if network and mixed and not suits_squared_error(task):
        raise ValueError("With a network, kernel='mixed' needs loss='squared_error' and no tube.")
    _warn_of_idle(solver, task, kernel, network)
    return kernel, network


def _suits_mixed(task: Task, network: Any) -> bool:
    if sparse.issparse(task.X) or input_scaling(task) != "columns":  # no table, with distances
        return False
    if suits_squared_error(task):
        return True
    rare_events = task.kind == "classification" and task.loss is None and not task.C
    return len(task.X) <= KERNEL_ROWS and not (network or rare_events)


def _default_network(solver: Any, task: Task, mixed: bool) -> DenseNetwork | None:
    """Dense, once there are rows enough to hold some out for good, unless the settings say not."""
    if task.kernel == "rbf":
        return DenseNetwork((128, task.n_components or _RADIAL_FEATURES))
    changed = [
        getattr(solver, k) != getattr(type(solver), k) for k in (*_STACKED, "network_epsilon")
    ]
    if any(changed) or task.C or task.n_components or task.kernel == "linear":
        return None
    if sparse.issparse(task.X) or (mixed and not suits_squared_error(task)):
        return None
    if (n := task.X.shape[0]) <= (FULL_BATCH if mixed else _LINEAR_ROWS):
        return None
    return DenseNetwork((128, 128, 128), dropout=0.05) if n > _DEEP_ROWS else DenseNetwork()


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
    check_choice("The network's scaling", input_scaling(task), ("columns", "shared", None))
    if sparse.issparse(task.X):
        check_choice("For sparse X, kernel", task.kernel or "auto", ("auto", "linear"))
        check_choice("For sparse X, network", task.network, [None])


def _warn_of_idle(solver: Any, task: Task, kernel: str, network: Any) -> None:
    if sparse.issparse(task.X):
        warn_ignored(solver, ["squash_inputs"], "X is sparse")
    elif input_scaling(task) != "columns":
        warn_ignored(solver, ["squash_inputs"], "the network does not scale by columns")
    if not (mixed := kernel == "mixed"):
        warn_ignored(solver, ["mix", "weigh_inputs"], f"the machines are {kernel}")
    if network:
        warn_ignored(solver, _STACKED, "the networks are not the stacked ones")
        if task.n_components and task.network:
            warn("n_components has no effect, because the network decides the layer's width.")
    elif task.C and not solver.network_C:
        warn_ignored(solver, ["keep_folds"], "C is fixed and network_C is not given")
    if task.kind == "classification":
        warn_ignored(solver, ["keep_outliers", "network_epsilon"], "the targets are classes")
    if not holds_out(solver, task, mixed, network) and not (task.cv is task.groups is None):
        warn("cv and groups have no effect, because C is fixed and no rows are held out.")


def holds_out(solver: Any, task: Task, mixed: bool, network: Any) -> bool:
    """Whether anything needs folds: a search, the probabilities, a metric or the layer itself."""
    if not task.C or network or task.kind == "classification":
        return True
    return (mixed and suits_squared_error(task)) or bool(solver.network_C and solver.keep_folds)
