"""Which kernel and which networks a fit gets, and which settings that leaves idle."""

from typing import Any, NamedTuple

from scipy import sparse

from ..._checks import check_choice, check_count, check_number, warn, warn_ignored
from ...network import DenseNetwork
from ..base import Task
from ..machines.solve import KERNEL_ROWS
from .descent import FULL_BATCH
from .prepare import input_scaling, majority
from .resume import earlier_network

_STACKED = "hidden_units", "network_C", "keep_folds"  # settings only for those
_DEEP_ROWS = 8000  # from here a third layer pays, on the development tables of chapter 19
_RADIAL_FEATURES = 32
_LINEAR_ROWS = 20_000  # below this, linear machines gain more from the search for weight decay
_RARE = 0.95  # a class with this share makes the others rare events


class Plan(NamedTuple):
    kernel: str
    network: Any  # None stands for the stacked ones
    least_squares: bool  # the mixed kernel with the squared error, which is then a learned one
    holds_out: bool


def plan(solver: Any, task: Task) -> Plan:
    _check(solver, task)
    network = earlier_network(solver, task) if task.earlier else task.network
    squared = _suits_squared_error(task)
    kernel = task.kernel or ("mixed" if _suits_mixed(task, network, squared) else "linear")
    mixed = kernel == "mixed"
    if not (network or task.earlier):
        network = _default_network(solver, task, mixed, squared)
    if network and mixed and not squared:
        raise ValueError("With a network, kernel='mixed' needs loss='squared_error' and no tube.")
    least_squares = mixed and squared
    holds_out = _holds_out(solver, task, network, least_squares)
    _warn_of_idle(solver, task, kernel, network, holds_out)
    return Plan(kernel, network, least_squares, holds_out)


def _suits_squared_error(task: Task) -> bool:
    """Whether the squared error with no tube is asked for, or else is open and will do.

    It will not do for rare events: fitting the many rows that are all but sure blurs their order.
    """
    if task.loss is not None or task.C:
        return task.loss == "squared_error" and not task.epsilon
    return majority(task) <= _RARE if task.kind == "classification" else task.epsilon is None


def _suits_mixed(task: Task, network: Any, squared: bool) -> bool:
    if sparse.issparse(task.X) or input_scaling(task) != "columns":  # no table, with distances
        return False
    if squared:
        return True
    rare_events = task.kind == "classification" and task.loss is None and not task.C
    return len(task.X) <= KERNEL_ROWS and not (network or rare_events)


def _default_network(solver: Any, task: Task, mixed: bool, squared: bool) -> DenseNetwork | None:
    """Dense, once there are rows enough to hold some out for good, unless the settings say not."""
    if task.kernel == "rbf":
        return DenseNetwork((128, task.n_components or _RADIAL_FEATURES))
    changed = [
        getattr(solver, k) != getattr(type(solver), k) for k in (*_STACKED, "network_epsilon")
    ]
    if any(changed) or task.C or task.n_components or task.kernel == "linear":
        return None
    if sparse.issparse(task.X) or (mixed and not squared):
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


def _warn_of_idle(solver: Any, task: Task, kernel: str, network: Any, holds_out: bool) -> None:
    if sparse.issparse(task.X):
        warn_ignored(solver, ["squash_inputs"], "X is sparse")
    elif input_scaling(task) != "columns":
        warn_ignored(solver, ["squash_inputs"], "the network does not scale by columns")
    if kernel != "mixed":
        warn_ignored(solver, ["mix", "weigh_inputs"], f"the machines are {kernel}")
    if network:
        warn_ignored(solver, _STACKED, "the networks are not the stacked ones")
        if task.n_components and task.network:
            warn("n_components has no effect, because the network decides the layer's width.")
    elif task.C and not solver.network_C:
        warn_ignored(solver, ["keep_folds"], "C is fixed and network_C is not given")
    if task.kind == "classification":
        warn_ignored(solver, ["keep_outliers", "network_epsilon"], "the targets are classes")
    if not holds_out and not (task.cv is task.groups is None):
        warn("cv and groups have no effect, because C is fixed and no rows are held out.")


def _holds_out(solver: Any, task: Task, network: Any, least_squares: bool) -> bool:
    """Whether anything needs folds: a search, the probabilities, a metric or the layer itself."""
    if not task.C or network or task.kind == "classification":
        return True
    return least_squares or bool(solver.network_C and solver.keep_folds)
