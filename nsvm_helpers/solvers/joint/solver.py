"""The default solver: scale, learn a metric, train the networks, and solve the machines exactly."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from ..._checks import warn
from ...dual import Problem
from ...model import Model
from ...network import ConvNetwork, DenseNetwork
from ...network.contract import Schedule, schedule
from ...network.trial import check_contract
from ..base import DivergenceError, Solver, Task, Training
from ..folds import Fold, make_folds, merge_copies
from ..threads import Threads
from .batches import train_on_batches
from .descent import FULL_BATCH, Block, train_block
from .heads import LinearHead, RadialHead
from .learned import least_squares_machines
from .metric import learn_metrics
from .plan import plan
from .prepare import Scaled, scale
from .resume import keep_apart, remember
from .stages import Trained, calibrate, layer_machines, mixed_machines, train_stacked

_EXPLODED = 1e4  # a dense network's loss for a row and a machine, where a constant's is about 1
_FIRST_LAYER = 2_000_000  # weights, beyond which a step on sparse rows is all Adam's own work


@dataclass(repr=False, eq=False, kw_only=True)
class JointDescent(Solver):
    """The default solver, which chooses its own regularisation from the training rows.

    It scales the data robustly, and trains networks together with linear machines by Adam on a
    smooth primal objective. Then it fixes the feature layer and solves each machine's dual to a
    relative gap of 0.001. Chapter 15 derives each stage.

    - **Networks.** Up to 1024 rows they are the thesis' stacked ones, with ReLU units, and
      validation picks their ``network_C``. Beyond, a :class:`DenseNetwork` for each fold stops
      early. They stay stacked with sparse rows or ``kernel="linear"``, and if you set ``C``,
      ``n_components``, ``hidden_units``, ``network_C``, ``network_epsilon`` or ``keep_folds``.
    - **Machines with the squared error** get a kernel and a ``C`` that are learned from the
      marginal likelihood. Beyond 4500 distinct rows that kernel acts within cells of about 2000.
    - **With** ``kernel="rbf"`` the networks are dense, and descend the optimum of the dual on each
      batch. Chapter 20 derives that.
    - **Machines with another loss** get a Laplace kernel, with the inputs weighed by the
      networks' slopes, and validation picks their ``C``. Their time grows faster than the rows.

    A number for ``C`` skips the search for it. Without ``network_C`` it also trains the stacked
    networks, as a single block.

    Copies of a row count as one heavier row. A value is an *outlier* if it is over 20 times as far
    from its column's median as all the ordinary ones, and at most about 1% of the column is so.
    Such an input is kept, but drawn in by a logarithm. Such a target is ignored with a warning. A
    setting that cannot take effect gives a warning too, unless it has its default value.

    Parameters
    ----------
    hidden_units : int
        Hidden units in each stacked network.
    steps : int or None
        Steps of Adam for each block. For stacked networks, None is 200 on up to 1024 rows, which
        every step sees whole, and beyond that one batch of 256 for every 5 rows, but from 500 to
        6000. For a dense one it is 40 epochs, but from 400 to 3000 batches, plus one per 200 rows,
        and for a convolutional one 30 epochs, but from 500 to 10,000 batches of 64.
    learning_rate : float or None
        Adam's highest rate. None is 0.04 for whole steps, 0.02 for batches, 0.015 if dense and
        0.006 if convolutional. With ``kernel="rbf"`` a dense one has 0.005, and batches of 64.
    network_C : float or None
        The ``C`` with which the stacked networks are trained.
    network_epsilon : float or None
        The tube with which any networks are trained. None is the estimator's ``epsilon`` if that
        is a number and ``network_C`` is not, and otherwise 0.
    mix : float or None
        The weight of the networks' part of the mixed kernel. None is searched for. With no search
        it is 1 for the squared error, and otherwise 0.03.
    squash_inputs : bool
        Whether the inputs' tails are drawn in by a logarithm before they are standardised.
    weigh_inputs : bool
        Whether the mixed kernel gives each input a weight of its own.
    keep_folds : bool
        Whether the networks that each fold trained at ``network_C`` join the feature layer.
    keep_outliers : bool
        Whether an outlier among the targets is real, and is to be fitted like any other value.

    Examples
    --------
    >>> from nsvm_helpers import NSVMClassifier, load_dataset
    >>> X, y = load_dataset("iris")
    >>> model = NSVMClassifier(2, C=1, kernel="linear", solver=JointDescent(steps=300)).fit(X, y)
    >>> model.transform(X).shape, model.duality_gap_ <= 1e-3
    ((150, 2), True)
    """

    hidden_units: int = 8
    steps: int | None = None
    learning_rate: float | None = None
    network_C: float | None = None
    network_epsilon: float | None = None
    mix: float | None = None
    squash_inputs: bool = True
    weigh_inputs: bool = True
    keep_folds: bool = True
    keep_outliers: bool = False

    def solve(self, task: Task) -> Training:
        task, share_out = merge_copies(task)
        kernel, network, least_squares, holds_out = plan(self, task)
        classes, earlier = task.kind == "classification", task.earlier[1] if task.earlier else {}
        tube = self.network_epsilon
        if tube is None:
            tube = 0.0 if self.network_C else task.epsilon or 0.0
        data = scale(task, self.squash_inputs, self.keep_outliers, tube, least_squares)

        # Each stage has a stream of its own, so that skipping the search leaves the model the same.
        task, seed = data.task, int(deepcopy(task.rng).integers(2**63))
        rng = np.random.default_rng([seed, 0])
        folds = keep_apart(task, make_folds(task, rng, bool(network))) if holds_out else []

        with tqdm(desc="Networks", unit=" steps", disable=not task.verbose) as bar:
            threads = Threads(task.n_jobs, bar.update)
            metrics = None
            if least_squares:
                metrics = learn_metrics(data, folds, self.weigh_inputs, seed, threads)
            if network:
                own = [metric.relevance for metric in metrics[1]] if metrics else None
                trained = self._train_bagged(data, network, kernel, own, folds, seed, threads)
            else:
                train = partial(self._train, task, tick=threads.tick)
                C = self.network_C or task.C or earlier.get("network_C")
                keep_folds = self.keep_folds and bool(self.network_C or not task.C)
                trained = train_stacked(data, folds, C, keep_folds, train, seed, threads)
            bar.set_description("Machines")
            if metrics:
                machines = least_squares_machines(data, trained, metrics, self.mix, seed, threads)
            elif kernel == "mixed":
                machines = mixed_machines(data, trained, self.mix, self.weigh_inputs, seed)
            else:
                machines = layer_machines(data, trained)

        calibration = calibrate(data.problem, machines) if classes else None
        networks, first = [block.networks for block in trained.blocks], trained.blocks[0]
        fields, seen = data.units | machines.fields, remember(task, folds)
        model = Model(blocks=networks, calibration=calibration, seen=seen, **fields)
        history = {"primal": first.objective}
        history |= {} if first.validation is None else {"validation_loss": first.validation}
        settings = machines.settings | trained.settings | {"loss": task.loss, "kernel": kernel}
        if network and settings["epsilon"] != tube:  # or these settings would train with a tube
            settings["network_epsilon"] = tube
        return Training(model, share_out(machines.A), machines.gap, history, settings)

    def _head(self, kernel: str) -> type[LinearHead]:
        return RadialHead if kernel == "rbf" else LinearHead

    def _train_bagged(
        self,
        data: Scaled,
        network: Any,
        kernel: str,
        relevances: list[np.ndarray] | None,
        folds: list[Fold],
        seed: int,
        threads: Threads,
    ) -> Trained:
        """One network for each fold, which its held-out rows stop early."""
        X, n, earlier = data.task.X, len(data.task.targets), data.task.earlier
        steps, size, rate = schedule(network, n, kernel == "rbf")
        pace = Schedule(self.steps or steps, size, rate := self.learning_rate or rate)
        splits = folds or [(np.arange(n), np.arange(0))]
        head = self._head(kernel)

        def train(k: int) -> Block:
            rng = np.random.default_rng([seed, 1, k])
            if earlier:
                start = earlier[0].blocks[k % len(earlier[0].blocks)]
            elif relevances and type(network) is DenseNetwork:
                start = network.start(X, rng, relevances[k])
            else:
                start = deepcopy(network).start(X, rng)
            if not (k or earlier or type(network) in (DenseNetwork, ConvNetwork)):
                check_contract(start, X[:: n // 8 + 1].astype(np.float32))
            task = start, X, data.problem, splits[k]
            return train_on_batches(*task, pace, rng, threads.tick, head, warm=bool(earlier))

        blocks = threads(train, range(len(splits)))
        for block in blocks:
            _check_descent(block.objective, rate, _EXPLODED * len(block.intercept))
        return Trained(blocks, folds, blocks[: len(folds)], {"network": network})

    def _train(
        self,
        task: Task,
        X: np.ndarray,
        problem: Problem,
        rng: np.random.Generator,
        number: int,
        tick: Callable[[], object],
    ) -> Block:
        n, m = problem.targets.shape
        d = int(np.clip(2 * m, 16 if len(task.targets) <= 2 * FULL_BATCH else 32, 64))
        if sparse.issparse(X):
            d = min(d, max(_FIRST_LAYER // (X.shape[1] * self.hidden_units + 1), m + 1, 4))
        steps, rate = (200, 0.04) if n <= FULL_BATCH else (int(np.clip(n // 5, 500, 6000)), 0.02)
        steps, rate = self.steps or steps, self.learning_rate or rate
        fitted = task.earlier[0].blocks if task.earlier else []
        if task.earlier and not task.earlier[0].seen:  # its folds' blocks may have seen any row
            fitted = fitted[:1]
        shape = fitted[0].n_features if fitted else task.n_components or d, self.hidden_units
        block = train_block(X, problem, shape, steps, rate, rng, tick, *fitted[number : number + 1])
        _check_descent(block.objective, rate)
        return block


def _check_descent(objective: np.ndarray, rate: float, ceiling: float = np.inf) -> None:
    message = f"Training diverged. Lower learning_rate (now {rate})."
    if not np.isfinite(objective).all():
        raise DivergenceError(message)
    if objective[-10:].min() > 2 * objective[0] or objective.max() > ceiling:
        warn(message, ConvergenceWarning)
