"""What the last machines read of the feature layer, under each of the three kernels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...dual import Problem
from ...machines import Machines, MixedMachines
from ...model import Model
from ...network.contract import features
from ..machines.reduced import ReducedSet
from ..machines.solve import Features, solve_machines
from ..threads import Threads
from .heads import Block, rbf_on_layer
from .metric import Metric
from .prepare import Scaled

_LINEAR_C = 3.0  # over the features' total variance
_FAINT = 0.01  # a total variance below which features are not magnified


@dataclass(frozen=True)
class Layer:
    """The machines' outputs are a share of the ``scores``, plus a function of the ``points``.

    That function's kernel is ``kernel``, if any, plus the inner product of points times ``slopes``.
    """

    points: np.ndarray
    scores: np.ndarray
    kernel: Any
    slopes: np.ndarray
    C: float  # a first guess


@dataclass(frozen=True)
class FeatureMap:
    """What was learned from one fold's training rows, or from all, before the last machines."""

    data: Scaled
    kernel: str
    blocks: list[Block]
    metric: Metric | None  # only the mixed kernel has one

    @property
    def limit(self) -> float:
        """A class's score says nothing more once it is beyond the margin."""
        return 1.0 if self.data.classes else np.inf

    def read(self, X: np.ndarray) -> Layer:
        """The mixed kernel reads the inputs, and the others the networks' features."""
        metric, unit = self.metric, self.data.unit
        if metric is not None:
            scores = [block.outputs(X).clip(-self.limit, self.limit) for block in self.blocks]
            points = X * metric.relevance
            return Layer(points, np.mean(scores, axis=0), metric.kernel, metric.slopes, metric.C)
        F = np.hstack([features(block.networks, X) for block in self.blocks])
        d, m = F.shape[1], self.data.targets.shape[1]
        no_scores = np.zeros((len(F), m))
        if self.kernel == "rbf":
            return Layer(F, no_scores, rbf_on_layer(d, m), np.zeros(d), 1 / unit)
        variance = max(F.var(axis=0).sum(), _FAINT)
        return Layer(F, no_scores, None, np.ones(d), float(_LINEAR_C / variance / unit))

    def model(self, machines: Machines, share: float) -> Model:
        networks = [block.networks for block in self.blocks]
        model = Model(blocks=networks, machines=machines, **self.data.units)
        if self.metric is not None:
            heads = [np.vstack([block.weights, block.intercept]) for block in self.blocks]
            model.machines = MixedMachines(heads, self.limit, share, machines)
            model.relevance = self.metric.relevance
        return model


def share_of(mix: float) -> float:
    """The mix is the odds of the networks' share."""
    return mix / (1 + mix)


def solve_cells(
    problem: Problem,
    layer: Layer,
    share: float,
    cells: np.ndarray,
    sites: np.ndarray | None,
    threads: Threads,
) -> tuple[Machines, np.ndarray, float]:
    """The machines of every cell, their signed coefficients, and the largest relative gap."""
    problem = replace(problem, targets=problem.targets - share * layer.scores)
    A = np.zeros_like(problem.targets)

    def solve(cell: int) -> tuple[Machines, float]:
        rows = np.flatnonzero(cells == cell)
        points, own = layer.points[rows], problem.subset(rows)
        reduced = ReducedSet(layer.kernel, layer.slopes, points)
        solved = solve_machines(own, Features(reduced.features(points), own.costs.mean(axis=1)))
        A[rows] = solved.A
        threads.tick()
        return reduced.machines(solved.weights, solved.intercept), solved.gap

    machines, gaps = zip(*threads(solve, range(cells.max() + 1)))
    return Machines.join(list(machines), sites), A, max(gaps)
