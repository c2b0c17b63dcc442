"""The thesis' training procedure: penalised ascent on alpha, backpropagation on the networks."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from sklearn.exceptions import ConvergenceWarning
from tqdm import trange

from ..._checks import check_choice, check_count, check_number, warn, warn_ignored
from ...dual import HINGE, TUBE, feature_gradient
from ...machines import Machines
from ...model import Model
from ...network import Networks
from ...scaling import as_in_thesis, without_outliers
from ..base import DivergenceError, Solver, Task, Training
from . import batches, sweeps
from .ascent import Ascent, Epoch

_DIVERGED = 1e4  # hidden units and features are of order 1, so no output weight needs this size
_NO_PULL = np.empty((0, 0))


@dataclass(repr=False, eq=False, kw_only=True)
class PenalizedAscent(Solver):
    r"""The training procedure of van der Ree (2011), with every metaparameter of its appendix.

    An epoch visits the patterns in one fixed random order. It computes the features, sweeps
    :math:`\alpha` up the penalised dual, sets each intercept to the mean residual, scores the
    training set, and backpropagates the dual's gradient once. The machines are linear in the
    features. Left on ``"auto"``, the estimator's ``n_components`` is 10, ``C`` is 4 and
    ``epsilon`` is 0.02.

    The estimator's ``history_`` has the columns ``error`` (on the training set), ``dual`` (summed
    over the machines), ``alpha_sum`` (the sum of coefficients furthest from 0), ``n_support``
    (counted for each machine) and ``network_rate``.

    Parameters
    ----------
    hidden_units : int
        Hidden units in each network.
    hidden_activation : {"tanh", "sigmoid"}
        The hidden units' function, which the thesis does not name.
    output_limit : float or None
        None gives tanh outputs; a number gives linear outputs clipped to that size.
    epochs : int
        Passes over the training set.
    alpha_sweeps : int
        Sweeps over :math:`\alpha` in each epoch.
    alpha_init : float
        The starting value of every :math:`\alpha`.
    weight_range : float
        Weights and biases start uniform between minus and plus this.
    alpha_rate, network_rate : float
        The learning rates :math:`\lambda` and :math:`\beta`. A ``network_rate`` of 0 freezes
        the networks.
    alpha_rate_decay, network_rate_decay : float
        :math:`\gamma_\lambda` and :math:`\gamma_\beta`, which multiply the rates after an epoch.
    network_rate_growth : float or None
        If set, it replaces ``network_rate_decay`` after an epoch whose training error fell.
    penalty, pair_penalty : float
        :math:`P` (or :math:`P_1`), on the squared sum of the coefficients, and :math:`P_2`, on
        each product :math:`\alpha_i^* \alpha_i`.
    clip_error : bool
        Whether a feature's target is clipped to the range of its output unit.
    keep_best : bool
        Keep the first epoch with the lowest training error, instead of the last epoch.
    batch_size : int
        Patterns whose steps are added up before the networks move. The thesis has 1.
    scaling : {"range", "pixels", None}
        ``"range"`` maps inputs to [-1, 1] and real targets to [0, 1]; ``"pixels"`` gives every
        column mean 0 and standard deviation 0.3. A missing input takes its column's mean.
    shared_features : bool
        Whether the machines of several classes share a feature layer, as several real outputs
        always do. Otherwise each class has its own networks.
    dtype : {"float64", "float32"}
        The precision of the networks during training. Wide ones train faster in single precision.

    Examples
    --------
    >>> from nsvm_helpers import NSVMClassifier, load_dataset
    >>> X, y = load_dataset("iris")
    >>> model = NSVMClassifier(4, solver=PenalizedAscent(epochs=30), random_state=0).fit(X, y)
    >>> model.transform(X).shape, len(model.history_)
    ((150, 12), 30)
    """

    hidden_units: int = 4
    hidden_activation: str = "tanh"
    output_limit: float | None = None
    epochs: int = 80
    alpha_sweeps: int = 5
    alpha_init: float = 1.0
    weight_range: float = 0.5
    alpha_rate: float = 0.05
    network_rate: float = 0.05
    alpha_rate_decay: float = 1.0
    network_rate_decay: float = 1.0
    network_rate_growth: float | None = None
    penalty: float = 1.0
    pair_penalty: float = 1.0
    clip_error: bool = True
    keep_best: bool = True
    batch_size: int = 1
    scaling: str | None = "range"
    shared_features: bool = False
    dtype: str = "float64"

    def solve(self, task: Task) -> Training:
        self._check(task)
        _warn_of_outliers("X", task.X)
        _warn_of_outliers("y", np.where(task.weights > 0, task.targets, np.nan))
        inputs = as_in_thesis(task.X, self.scaling, low=-1)
        target_scaling = None if task.classes else self.scaling
        outputs = as_in_thesis(task.targets, target_scaling, 0, task.weights > 0)
        loss = HINGE if task.classes else TUBE
        C = 4.0 if task.C is None else task.C
        epsilon = 0.02 if task.epsilon is None else task.epsilon
        problem = loss.problem(outputs.apply(task.targets), C * task.weights, epsilon)

        order = task.rng.permutation(len(task.X))
        X = np.ascontiguousarray(inputs.apply(task.X)[order], self.dtype)
        problem = problem.subset(order)
        shares = task.weights[order] / task.weights.sum(axis=0)
        separate = task.classes and not self.shared_features
        ascent = Ascent(problem, shares, task.classes, separate, float(self.alpha_init))
        blocks, kept, history = self._train(task, X, ascent)
        self._warn_if_useless(kept.error, history["error"], ascent.constant_error())

        machines = Machines.linear(block_diag(*kept.w).T, kept.intercept)
        model = Model(inputs, blocks, machines, outputs)
        # The penalty is the kernel K + 2P with no intercept, so that is the problem being solved.
        KA = kept.KA.T + 2 * self.penalty * kept.A.sum(axis=1)
        gap = problem.gap(kept.A.T, KA, 0.0).max()
        return Training(model, kept.A.T[np.argsort(order)], float(gap), history)

    def _train(
        self, task: Task, X: np.ndarray, ascent: Ascent
    ) -> tuple[list[Networks], Epoch, dict[str, np.ndarray]]:
        """Run the epochs. Return the networks and machines that are kept, and the history."""
        blocks = [self._new_networks(task) for _ in ascent.readers]
        P1, P2 = float(self.penalty), float(self.pair_penalty)
        alpha_rate, network_rate = float(self.alpha_rate), float(self.network_rate)
        # An adaptive rate can collapse until its steps are lost in rounding. Batches skip those.
        negligible = 0 if self.batch_size == 1 else np.finfo(X.dtype).eps / (1000 * len(X))
        history: dict[str, list[Any]] = defaultdict(list)
        lowest = last_error = np.inf
        moved = True
        for number in trange(1, self.epochs + 1, unit="epoch", disable=not task.verbose):
            if moved:
                features = [self._propagate(block, X) for block in blocks]
            epoch = ascent.climb(features, self.alpha_sweeps, alpha_rate, P1, P2)
            bounded = all(np.abs(block.output_weights).max() < _DIVERGED for block in blocks)
            if not (bounded and np.isfinite(epoch.error)):
                raise DivergenceError(f"Training diverged in epoch {number}. {self._advice()}")
            history["error"].append(epoch.error)
            history["dual"].append(epoch.dual)
            history["alpha_sum"].append(max(epoch.A.sum(axis=1), key=abs))
            history["n_support"].append(np.count_nonzero(epoch.A))
            history["network_rate"].append(network_rate)
            if epoch.error < lowest or not self.keep_best:
                kept, lowest = epoch, epoch.error
                kept_blocks = [block.copy() for block in blocks]

            moved = network_rate > negligible
            if moved:
                for block, F, c in zip(blocks, features, ascent.readers):
                    self._propagate(block, X, -feature_gradient(F, epoch.A[c].T), network_rate)
            if self.network_rate_growth is not None and epoch.error < last_error:
                network_rate *= self.network_rate_growth
            else:
                network_rate *= self.network_rate_decay
            alpha_rate *= self.alpha_rate_decay
            last_error = epoch.error
        return kept_blocks, kept, {name: np.array(values) for name, values in history.items()}

    def _new_networks(self, task: Task) -> Networks:
        shape = task.X.shape[1], task.n_components or 10, self.hidden_units
        units = {"activation": self.hidden_activation, "output_limit": self.output_limit}
        return Networks.uniform(shape, self.weight_range, task.rng, **units).copy(self.dtype)

    def _propagate(
        self, networks: Networks, X: np.ndarray, pull: np.ndarray = _NO_PULL, rate: float = 0.0
    ) -> np.ndarray:
        """The features. With a rate, move them by ``pull``: minus T(3.15), with w held still."""
        sigmoid = self.hidden_activation == "sigmoid"
        limit = float(self.output_limit or 0)
        reach = float(self.output_limit or 1) if self.clip_error else np.inf
        propagate = sweeps.propagate
        if self.batch_size > 1:
            propagate = partial(batches.propagate, batch_size=self.batch_size)
        return propagate(X, networks.parameters, sigmoid, limit, pull, reach, rate)

    def _warn_if_useless(self, kept: float, errors: np.ndarray, constant: float) -> None:
        """The first epoch's networks are untrained, so a later one must beat the constant too."""
        trained = errors[1:] if len(errors) > 1 else errors
        if constant > 1e-12 and max(kept, trained.min()) >= constant:
            message = f"Training does no better than a constant prediction. {self._advice()}"
            warn(message, ConvergenceWarning)

    def _advice(self) -> str:
        return (
            f"A learning rate may be too high: lower alpha_rate (now {self.alpha_rate}) "
            f"or network_rate (now {self.network_rate})."
        )

    def _check(self, task: Task) -> None:
        for name in "hidden_units", "epochs", "alpha_sweeps", "batch_size":
            check_count(name, getattr(self, name))
        for name in "weight_range", "alpha_rate", "alpha_rate_decay", "network_rate_decay":
            check_number(name, getattr(self, name), above=0)
        for name in "alpha_init", "network_rate", "penalty":
            check_number(name, getattr(self, name), least=0)
        for name in "output_limit", "network_rate_growth":
            check_number(name, getattr(self, name), above=0, optional=True)
        for name in "clip_error", "keep_best", "shared_features":
            check_choice(name, getattr(self, name), (True, False))
        check_number("pair_penalty", self.pair_penalty)
        check_choice("hidden_activation", self.hidden_activation, ("tanh", "sigmoid"))
        check_choice("dtype", self.dtype, ("float64", "float32"))
        check_choice("scaling", self.scaling, ("range", "pixels", None))
        check_choice("With PenalizedAscent, kernel", task.kernel or "auto", ("auto", "linear"))
        check_choice("With PenalizedAscent, network", task.network, [None])
        loss = HINGE if task.classes else TUBE
        check_choice("With PenalizedAscent, loss", task.loss or "auto", ("auto", loss.name))
        if task.n_jobs != 1:
            warn("n_jobs has no effect, because PenalizedAscent runs on one thread.")
        if task.cv is not None or task.groups is not None:
            warn("cv and groups have no effect, because PenalizedAscent holds out no rows.")
        if task.classes:
            warn_ignored(self, ["pair_penalty"], "the targets are classes")
        if not task.classes or task.targets.shape[1] == 1:
            warn_ignored(self, ["shared_features"], "there are not three classes or more")


def _warn_of_outliers(name: str, values: np.ndarray) -> None:
    outliers = np.argwhere(np.isnan(without_outliers(values)) & ~np.isnan(values))
    if len(outliers):
        row, column = outliers[0]
        warn(
            f"Column {column} of {name} holds {values[row, column]:g}, so far from its other "
            "values that the thesis' scaling flattens them. Correct it, or use the default solver."
        )
