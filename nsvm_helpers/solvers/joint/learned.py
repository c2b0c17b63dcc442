"""The last stage with the squared error: a learned kernel, cells, and least-squares machines."""

from dataclasses import replace
from functools import cache

import numpy as np

from ...kernels.layer import LayerKernel
from ...kernels.mixed import FAINT
from ...model import feature_layer
from ..folds import label_rows
from ..machines.cells import LeastSquares, choose_centres, solve_cells
from ..machines.solve import check_gap
from ..threads import Threads
from .blend import Blend, Trial
from .descent import FULL_BATCH, Block
from .metric import Metric
from .prepare import Scaled
from .search import is_noise, validation_loss, walk
from .stages import Machines, Trained

_FACTORS = [4.0**k for k in range(-8, 3)]  # on the likelihood's C
_LOWER = 16.0**-2, 16.0**-1, 1.0  # for large tables, where each trial is slow
_HARM = 0.95  # the networks' own loss over the machines', below which the kernel is doing harm
_ROWS = 4096  # of the feature layer at a time, which is far wider than its summary


def least_squares_machines(
    data: Scaled,
    trained: Trained,
    metrics: tuple[Metric, list[Metric]],
    mix: float | None,
    seed: int,
    threads: Threads,
) -> Machines:
    """Choose whichever of ``mix`` and C is open, and solve the machines."""
    task, (metric, fold_metrics) = data.task, metrics
    n, classes = len(task.X), task.kind == "classification"
    centres = choose_centres(task.X * metric.relevance, metric.kernel, seed)
    kernel = LayerKernel([], 1.0 if classes else None, 0.0, metric.kernel, centres)
    kernel, summary = _summarise(kernel, trained.blocks, task.X, metric.relevance, threads)
    cells, scores, Z = kernel.split(summary)
    variance = max(float(scores.var(axis=0).sum()), FAINT)

    C = task.C or metric.C
    trials: list[Trial] = []
    outputs: list[np.ndarray] = []
    if trained.folds and (classes or mix is None or not task.C):
        parts = zip(trained.folds, trained.fold_blocks, fold_metrics)
        trials = threads(lambda part: Trial(data, cells, *part), parts)
        given_factor = task.C / metric.C if task.C else None
        given_weight = None if mix is None else mix * n / variance
        factor, weight, outputs = _search(trials, given_factor, given_weight, classes, threads)
        C = task.C or factor * metric.C
        mix = weight / n * variance if mix is None else mix
    mix = 1.0 if mix is None else mix
    kernel = replace(kernel, linear=mix / variance)

    problem = task.problem(task.targets, C, 0.0)
    solved = LeastSquares(problem, scores)
    solve_cells(solved, cells, Z, metric.kernel, threads)
    A, KA, intercept = solved.machines(kernel.linear)
    gap = check_gap(problem.gap(A, KA, intercept))
    same = label_rows(Z)  # equal rows are one support vector
    fields = {
        "weights": np.column_stack([np.bincount(same, a) for a in A.T]),
        "support": summary[np.unique(same, return_index=True)[1]],
        "intercept": intercept,
        "kernel": kernel,
        "relevance": metric.relevance,
    }
    settings = {"C": C, "mix": mix, "epsilon": 0.0}
    return Machines(A, gap, fields, settings, [trial.fold for trial in trials], outputs)


def _search(
    trials: list[Trial], factor: float | None, weight: float | None, classes: bool, threads: Threads
) -> tuple[float, float, list[np.ndarray]]:
    """The factor on C and the scores' weight, unless given, and the held-out outputs with them."""

    @cache
    def blend_at(factor: float) -> tuple[Blend, float]:
        blend = Blend(trials, threads(lambda trial: trial.solve(factor), trials))
        return blend, blend.best_weight() if weight is None else weight

    def loss(factor: float) -> float:
        return Blend.loss(*blend_at(factor))

    if factor is None:
        judges = [trial.judge for trial in trials]
        # Many rows leave little doubt about C, unless noise that varies from row to row has misled
        # the likelihood. The sign of that is that the networks do better alone.
        few = max(trial.count for trial in trials) <= FULL_BATCH
        alone = sum(validation_loss(t.judge, t.scores[t.count :]) for t in trials)
        ladder = _FACTORS if few else _LOWER if alone < _HARM * loss(1.0) else [1.0]
        factor = walk(ladder, 1.0, loss, sum(len(j.targets) for j in judges))
        if not classes and is_noise(judges, loss(factor)):
            factor, weight = _FACTORS[0], weight or 0.0
            blend_at.cache_clear()
    return factor, blend_at(factor)[1], Blend.outputs(*blend_at(factor))


def _summarise(
    kernel: LayerKernel,
    blocks: list[Block],
    X: np.ndarray,
    relevance: np.ndarray,
    threads: Threads,
) -> tuple[LayerKernel, np.ndarray]:
    """The kernel with the blocks' own machines as its heads, and its summary of every row."""
    kernel = replace(kernel, heads=[np.vstack([b.weights, b.intercept]) for b in blocks])
    networks, parts = [b.networks for b in blocks], np.array_split(X, len(X) // _ROWS + 1)
    summaries = threads(lambda x: kernel.summarise(feature_layer(x, networks, relevance)), parts)
    return kernel, np.vstack(summaries)
