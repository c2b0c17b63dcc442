"""Train the networks: one block for each fold, and those of the feature layer."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._checks import warn
from ..._rows import Fold
from ...dual import SQUARED_HINGE, Problem
from ...network import ConvNetwork, DenseNetwork
from ...network.contract import Schedule, schedule
from ...network.dense import Dense
from ...network.trial import check_contract
from ..base import DivergenceError, Task
from ..threads import Threads
from .descent import DIVERGED, train_with_penalty, train_with_stopping
from .heads import Block, LinearHead, RbfHead
from .layer import FeatureMap
from .metric import Metric
from .prepare import Scaled
from .recipe import FULL_BATCH, Recipe

_BY_ERROR, _LARGEST_C = 0.15, 10.0  # the stacked networks' C times the error, and its limit
_FEW = 150  # rows, below which their C rises lest weight decay kill them
_EXPLODED = 1e4  # a network's loss for a row and a machine, where a constant's is about 1


@dataclass(frozen=True)
class Trainer:
    """What the blocks of one fit have in common."""

    solver: Any
    task: Task
    data: Scaled
    recipe: Recipe
    metric: Metric | None
    seed: int
    threads: Threads

    head: ClassVar[type[LinearHead]] = LinearHead

    @property
    def network_C(self) -> float:
        """For stacked networks. The more the kernel leaves unexplained, the harder they decay."""
        if self.solver.network_C:
            return self.solver.network_C
        C = 1.0 if self.metric is None else _BY_ERROR / max(self.metric.error, 1e-9)
        C *= max(1, _FEW / len(self.data.targets))
        return min(C, _LARGEST_C) / self.data.unit

    @property
    def earlier(self) -> list[Any]:
        """The networks that a warm start goes on from."""
        return self.task.earlier.model.blocks if self.task.earlier else []

    def train(self, folds: list[Fold], metrics: list[Any]) -> tuple[FeatureMap, list[FeatureMap]]:
        """Return the feature map of all the rows, and that of each fold."""
        everything = np.arange(len(self.data.targets)), np.arange(0)
        if self.recipe.stacked:
            splits = [everything, *folds]
            first, *own = self.threads(lambda k: self._stacked(k, splits[k]), range(len(splits)))
            blocks = [first, *own] if self.recipe.network.keep_folds else [first]
        else:
            splits = folds or [everything]
            own = self.threads(lambda k: self._other(k, splits[k], metrics[k]), range(len(splits)))
            blocks = own
        feature_map = partial(FeatureMap, self.data, self.recipe.kernel)
        fold_maps = [feature_map([own[k]], metrics[k]) for k in range(len(folds))]
        return feature_map(blocks, self.metric), fold_maps

    def _problem(self) -> Problem:
        """With C = 1. Classes get the squared hinge, whatever the last machines' loss.

        Under the plain one, a constant fits one class against the rest best until the features are
        good, and a network can die of that.
        """
        loss = SQUARED_HINGE if self.data.classes else self.recipe.loss
        return loss.problem(self.data.targets, self.data.capped, self.solver.network_epsilon or 0.0)

    def _schedule(self, steps: int, batch: int, rate: float) -> Schedule:
        return Schedule(self.solver.steps or steps, batch, self.solver.learning_rate or rate)

    def _stacked(self, k: int, fold: Fold) -> Block:
        rows, _ = fold
        if len(rows) <= FULL_BATCH:
            pace = self._schedule(200, len(rows), 0.04)
        else:
            pace = self._schedule(int(np.clip(len(rows) // 5, 500, 6000)), 256, 0.02)
        shape = self.recipe.network.count, self.recipe.network.hidden_units
        problem = self._problem().subset(rows).times(self.network_C)
        start = self.earlier[k] if k < len(self.earlier) else None
        X, rng = self.data.X[rows], np.random.default_rng([self.seed, 1, k])
        block = train_with_penalty(shape, X, problem, pace, rng, self.threads.tick, start)
        _check_progress(block, pace.rate, np.inf)
        return block

    def _other(self, k: int, fold: Fold, metric: Metric | None) -> Block:
        X, rng = self.data.X, np.random.default_rng([self.seed, 1, k])
        rbf = self.recipe.kernel == "rbf"
        pace = self._schedule(*schedule(self.recipe.network, len(X), rbf))
        network, head = self._start(k, metric, rng), RbfHead if rbf else self.head
        problem, tick, warm = self._problem(), self.threads.tick, bool(self.earlier)
        block = train_with_stopping(network, X, problem, fold, pace, rng, tick, head, warm)
        _check_progress(block, pace.rate, _EXPLODED * len(block.intercept))
        if isinstance(block.networks, Dense):
            return replace(block, networks=block.networks.in_precision(np.float16))
        return block

    def _start(self, k: int, metric: Metric | None, rng: np.random.Generator) -> Any:
        X, network = self.data.X, self.recipe.network
        if self.earlier:
            start = self.earlier[k % len(self.earlier)]
            return start.in_precision(np.float32) if isinstance(start, Dense) else start
        if type(network) is DenseNetwork:
            return network.start(X, rng, metric.relevance if metric else None)
        start = deepcopy(network).start(X, rng)
        if k == 0 and type(network) is not ConvNetwork:
            check_contract(start, X[:: len(X) // 8 + 1].astype(np.float32))
        return start


def _check_progress(block: Block, rate: float, ceiling: float) -> None:
    objective = block.history["primal"]
    if not np.isfinite(objective).all():
        raise DivergenceError(DIVERGED.format(rate))
    if objective[-10:].min() > 2 * objective[0] or objective.max() > ceiling:
        warn(DIVERGED.format(rate), ConvergenceWarning)
