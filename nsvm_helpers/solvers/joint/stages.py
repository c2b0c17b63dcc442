"""The stages between scaling and the model: the networks, then their machines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ...calibration import Calibration
from ...dual import Problem
from ...kernels.mixed import MixedKernel
from ...model import feature_layer
from ..folds import Fold
from ..machines.solve import solve_machines
from .descent import Block
from .heads import radial_kernel
from .prepare import Scaled
from .search import MixedTrial, choose_layer_C, choose_machine, choose_network_C, times

_FLOOR = 0.05  # added to every input's relevance, so that none is shut out
_TRIAL_VALUES = 25_000_000  # in the kernel matrices of all the trials: 200 MB

Train = Callable[[np.ndarray, Problem, np.random.Generator, int], Block]  # given the block's number


@dataclass(frozen=True)
class Trained:
    """The networks: those of the feature layer, and a block for each fold."""

    blocks: list[Block]
    folds: list[Fold]
    fold_blocks: list[Block]
    settings: dict[str, Any]


@dataclass(frozen=True)
class Machines:
    """The solved machines, their settings, and what such machines say of each fold's held rows."""

    A: np.ndarray
    gap: float
    fields: dict[str, Any]  # of a Model
    settings: dict[str, float]
    folds: list[Fold]
    held_outputs: list[np.ndarray]  # only needed for classes


def train_stacked(
    data: Scaled,
    folds: list[Fold],
    C: float | None,
    keep_folds: bool,
    train: Train,
    seed: int,
    parallel: Callable[..., Any],
) -> Trained:
    """Search for the networks' C unless it is given, and train a block on all rows with it."""
    X, problem = data.task.X, data.problem

    def fold_block(C: float, k: int) -> Block:
        rows, rng = folds[k][0], np.random.default_rng([seed, 1, k])
        return train(X[rows], times(problem.subset(rows), C), rng, k + 1)

    fold_blocks = cache(lambda C: parallel(partial(fold_block, C), range(len(folds))))

    def held_outputs(rung: float) -> list[np.ndarray]:
        pairs = zip(folds, fold_blocks(data.unit_C * rung))
        return [block.outputs(X[held]) for (_, held), block in pairs]

    values = data.task.kind != "classification"
    C = C or data.unit_C * choose_network_C(problem, folds, held_outputs, values)
    blocks = [train(X, times(problem, C), data.task.rng, 0)]
    blocks += fold_blocks(C) if keep_folds else []
    settings = {"network_C": C, "keep_folds": keep_folds}
    settings |= {"network_epsilon": problem.epsilon} if problem.epsilon else {}
    return Trained(blocks, folds, fold_blocks(C), settings)


def choose_tube(data: Scaled, trained: Trained) -> float:
    """Half the networks' median error, on held rows if there are any: it grows with the noise."""
    X, problem = data.task.X, data.problem
    if data.task.epsilon is not None or problem.squared:
        return data.task.epsilon or 0.0
    judged = [(held, block) for (_, held), block in zip(trained.folds, trained.fold_blocks)]
    errors = [
        np.abs(problem.targets[rows] - block.outputs(X[rows]))[problem.upper[rows] > 0]
        for rows, block in judged or [(np.arange(X.shape[0]), trained.blocks[0])]
    ]
    return float(np.median(np.concatenate(errors))) / 2


def layer_machines(data: Scaled, trained: Trained) -> Machines:
    """Machines on the networks' features alone, with the kernel that they trained under."""
    task, blocks, epsilon = data.task, trained.blocks, choose_tube(data, trained)
    pairs = list(zip(trained.folds, trained.fold_blocks))
    if "network_C" in trained.settings:
        C = task.C or trained.settings["network_C"] / len(blocks)  # k blocks: k times the kernel
        outputs = [block.outputs(task.X[held]) for (_, held), block in pairs]
    else:
        problem = data.capped.problem(task.targets, 1.0, epsilon)
        C, outputs = choose_layer_C(task.X, problem, pairs, task.C, data.unit_C)
    F = feature_layer(task.X, [block.networks for block in blocks], None)
    problem = task.problem(task.targets, C, epsilon)
    if blocks[0].radial:
        solved = solve_machines(problem, F, radial_kernel(F, problem.targets.shape[1]))
    else:  # start from the average of the networks' own machines
        intercept = np.sum([block.intercept for block in blocks], axis=0)
        start = np.vstack([*(block.weights for block in blocks), intercept]) / len(blocks)
        solved = solve_machines(problem, F, None, start)
    return Machines(*solved, {"C": C, "epsilon": epsilon}, trained.folds, outputs)


def mixed_machines(
    data: Scaled, trained: Trained, mix: float | None, weigh: bool, seed: int
) -> Machines:
    """Machines with a margin or a tube, and the inputs weighed by the networks' slopes."""
    task, X, classes = data.task, data.task.X, data.task.kind == "classification"
    epsilon, rng = choose_tube(data, trained), np.random.default_rng([seed, 2])
    problem = replace(data.problem, epsilon=epsilon)
    trials = _trials(X, problem, trained, weigh, rng) if classes or not task.C else []
    mix, C = choose_machine(trials, mix, task.C, data.unit_C, values=not classes)
    outputs = [trial.outputs(mix, C) for trial in trials if classes]
    folds, trials = [trial.fold for trial in trials], []  # frees their matrices
    weights = relevance(trained.blocks, X, task.rng) if weigh else np.ones(X.shape[1])
    F = feature_layer(X, [block.networks for block in trained.blocks], weights)
    kernel = MixedKernel.scaled_to(F, F.shape[1] - X.shape[1], mix)
    A, gap, fields = solve_machines(task.problem(task.targets, C, epsilon), F, kernel)
    settings = {"C": C, "mix": mix, "epsilon": epsilon}
    return Machines(A, gap, fields | {"relevance": weights}, settings, folds, outputs)


def relevance(blocks: list[Block], X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A weight for each input, about 1 on average. Networks that learned nothing give a tie."""
    slopes = np.mean([block.networks.slopes(X, block.weights, rng) for block in blocks], axis=0)
    return slopes / (slopes.mean() + 1e-4) + _FLOOR


def calibrate(problem: Problem, machines: Machines) -> Calibration:
    """Fit the map to the held-out outputs of the rows whose class their fold has seen."""
    signs, weights = problem.targets, (problem.upper - problem.lower)[:, 0]
    rows, scores = [np.zeros(0, int)], [signs[:0]]
    for (train, held), found in zip(machines.folds, machines.held_outputs):
        seen = ((signs[held] > 0) <= (signs[train] > 0).any(axis=0)).all(axis=1)
        seen &= np.ptp(signs[train]) > 0
        rows, scores = [*rows, held[seen]], [*scores, found[seen]]
    held = np.concatenate(rows)
    return Calibration.fit(np.concatenate(scores), signs[held], weights[held])


def _trials(
    X: np.ndarray, problem: Problem, trained: Trained, weigh: bool, rng: np.random.Generator
) -> list[MixedTrial]:
    """A trial for each fold, on a sample of its rows if their kernel matrices would be large."""
    trials = []
    for (train, held), block in zip(trained.folds, trained.fold_blocks):
        weights = relevance([block], X[train], rng) if weigh else np.ones(X.shape[1])
        share = np.sqrt(_TRIAL_VALUES / len(trained.folds) / len(train) / (len(train) + len(held)))
        train, held = (rng.permutation(k)[: int(share * len(k)) + 1] for k in (train, held))
        F = feature_layer(X, [block.networks], weights)
        trials.append(MixedTrial(problem, F, len(block.weights), (train, held)))
    return trials
