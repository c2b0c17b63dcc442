"""Validation inside a fit: a smooth score, and a short walk along a ladder of settings.

The ladders and thresholds were chosen on the development sets of chapter 19.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...dual import Problem
from ...kernels import kernel_product
from ...kernels.mixed import MixedKernel
from ...network.contract import features
from ..folds import Fold
from ..machines.newton import solve_linear
from ..smo import solve_dual
from .descent import Block

_MIN_GAIN = 0.2  # over the root of the held-out rows: the relative gain that is put down to chance
_NOISE_GAIN = 6  # over the held-out rows: the relative gain on a constant that noise seldom reaches
_MAX_MACHINES = 8  # the most machines that are solved to compare two settings
_SEARCH_TOL = 0.03  # the tolerance to which they are solved
_RADIAL_ROWS = 3000  # the most rows on which RBF machines are compared

NETWORK_C = 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0
MACHINE_C = 0.125, 0.5, 2.0, 8.0, 32.0
SQUARED_C = 2**-7, 2**-5, *MACHINE_C, 128.0  # with no box, C spans a wider range of fits
LINEAR_C = 1e-4, 1e-3, 0.01, 0.1, 1.0, 10.0
RADIAL_C = 0.01, 0.1, 1.0, 10.0, 100.0
MIX = 0.0, 0.03, 0.3, 3.0


def validation_loss(problem: Problem, outputs: np.ndarray) -> float:
    """The weighted sum of squared slacks with no tube, which grows only linearly beyond 2.

    A class's score is first clipped to [-1, 1]: a confident mistake is still just one mistake.
    """
    classes = (problem.lower == 0) | (problem.upper == 0)
    residual = problem.targets - np.where(classes, np.clip(outputs, -1, 1), outputs)
    size = np.abs(residual)
    weight = np.where(residual > 0, problem.upper, -problem.lower)
    return float(np.vdot(weight, np.minimum(size, 2) * (2 * size - np.minimum(size, 2))))


def walk(
    ladder: Sequence[float], start: float, loss: Callable[[float], float], n_held: int
) -> float:
    """Climb from ``start`` while that clearly pays; failing that, descend while it costs little.

    The ladder runs from the most cautious setting to the most flexible. No rung is tried twice.
    """
    loss, share = cache(loss), 1 - _MIN_GAIN / np.sqrt(n_held)
    rung = first = ladder.index(start)
    while rung + 1 < len(ladder) and share * loss(ladder[rung]) > loss(ladder[rung + 1]):
        rung += 1
    while 0 < rung <= first and share * loss(ladder[rung - 1]) <= loss(ladder[rung]):
        rung -= 1
    return ladder[rung]


def is_noise(held_out: list[Problem], loss: float) -> bool:
    """Whether a loss on standardised targets is too near that of predicting their mean."""
    constant = sum(validation_loss(part, np.zeros_like(part.targets)) for part in held_out)
    return loss > constant * np.exp(-_NOISE_GAIN / sum(len(part.targets) for part in held_out))


def times(problem: Problem, C: float) -> Problem:
    """The same problem with costs C times the size."""
    return replace(problem, lower=C * problem.lower, upper=C * problem.upper)


def choose_network_C(
    problem: Problem, folds: list[Fold], outputs: Callable[[float], list[np.ndarray]], values: bool
) -> float:
    """Walk to the networks' C. ``outputs(C)`` trains on each fold, and predicts its held rows."""
    n = len(problem.targets)
    # The networks die when C n is small, so few rows start higher and many may go lower.
    start = 1.0 if n >= 100 else 3.0 if n >= 30 else 10.0
    ladder = [C for C in NETWORK_C if C >= min(0.1, 60 / n)]
    if not folds:
        return start
    held_out = [problem.subset(held) for _, held in folds]
    loss = cache(lambda C: sum(map(validation_loss, held_out, outputs(C))))
    C = walk(ladder, start, loss, sum(len(held) for _, held in folds))
    return ladder[0] if values and is_noise(held_out, loss(C)) else C


def choose_layer_C(
    X: np.ndarray, problem: Problem, pairs: list[tuple[Fold, Block]], C: float | None, unit: float
) -> tuple[float, list[np.ndarray]]:
    """Walk to a C for machines on the first fold's block alone. Also give the held-out outputs."""
    layers = [features(block.networks, X) for _, block in pairs]

    @cache
    def outputs(C: float, k: int) -> np.ndarray:
        ((train, held), block), F = pairs[k], layers[k]
        if block.radial:  # a sample of the rows, with C raised to make up for the rest
            kernel, some = block.radial[0], train[:: len(train) // _RADIAL_ROWS + 1]
            costly = times(problem.subset(some), C * len(F) / len(some))
            found = solve_dual(costly, kernel(F[some], F[some]), tol=_SEARCH_TOL / 3)
            return kernel_product(kernel, F[held], F[some], found.A) + found.intercept
        start = np.vstack([block.weights, block.intercept])
        # In the end the machines read all the blocks, whose kernels add up.
        found = solve_linear(times(problem.subset(train), C * len(pairs)), F[train], start, 0.02)
        return F[held] @ (F[train].T @ found.A) + found.intercept

    def loss(rung: float) -> float:
        return validation_loss(problem.subset(pairs[0][0][1]), outputs(unit * rung, 0))

    if not (C or pairs):
        C = unit
    elif not C:
        ladder = RADIAL_C if pairs[0][1].radial else LINEAR_C
        C = unit * walk(ladder, ladder[2], loss, len(pairs[0][0][1]))
    return C, [outputs(C, k) for k in range(len(pairs))]


class MixedTrial:
    """Machines with the mixed kernel on one fold, whose networks never saw its held-out rows."""

    def __init__(self, problem: Problem, F: np.ndarray, n_learned: int, fold: Fold) -> None:
        self.fold = train, held = fold
        m = problem.targets.shape[1]
        self.problem, self.growth = problem.subset(train), len(F) / len(train)
        problem = problem.subset(machines=np.linspace(0, m - 1, min(m, _MAX_MACHINES)).astype(int))
        self.training, self.held_out = problem.subset(train), problem.subset(held)
        kernel = MixedKernel.scaled_to(F[train], n_learned, mix=1.0)
        laplace, learned = replace(kernel, linear=0.0), F[:, :n_learned] * np.sqrt(kernel.linear)
        self.K, self.K_held = laplace(F[train], F[train]), laplace(F[held], F[train])
        self.U, self.U_held = learned[train], learned[held]
        self.A = np.zeros_like(self.training.targets)

    def loss(self, mix: float, C: float) -> float:
        """Solve roughly, starting from the last solution, and score the held-out rows."""
        self.A, outputs = self._solve(times(self.training, C), mix, self.A, _SEARCH_TOL)
        return validation_loss(self.held_out, outputs)

    def outputs(self, mix: float, C: float) -> np.ndarray:
        """Every machine's held-out outputs, with C raised to make up for the rows that it lacks."""
        return self._solve(times(self.problem, C * self.growth), mix, None, _SEARCH_TOL / 3)[1]

    def _solve(
        self, problem: Problem, mix: float, start: np.ndarray | None, tol: float
    ) -> tuple[np.ndarray, np.ndarray]:
        K = (mix * self.U) @ self.U.T
        K += self.K
        solution = solve_dual(problem, K, start=start, tol=tol)
        A = solution.A
        return A, self.K_held @ A + mix * self.U_held @ (self.U.T @ A) + solution.intercept


def choose_machine(
    trials: list[MixedTrial], mix: float | None, C: float | None, unit: float, values: bool
) -> tuple[float, float]:
    """Walk to the linear part's weight and, for each weight tried, to a C.

    For real ``values``, a result that might be noise gives way to the most cautious setting.
    """
    if C or not trials:
        return MIX[1] if mix is None else mix, C or unit * MACHINE_C[3]
    mixes = MIX if mix is None else (mix,)
    costs = [unit * rung for rung in (SQUARED_C if trials[0].problem.squared else MACHINE_C)]
    n_held = sum(len(trial.U_held) for trial in trials)

    @cache
    def loss(mix: float, C: float) -> float:
        return sum(trial.loss(mix, C) for trial in trials)

    def best_C(mix: float) -> float:
        return walk(costs, costs[len(costs) // 2], partial(loss, mix), n_held)

    mix = walk(mixes, mixes[(len(mixes) - 1) // 2], lambda mix: loss(mix, best_C(mix)), n_held)
    if values and is_noise([trial.held_out for trial in trials], loss(mix, best_C(mix))):
        return mixes[0], costs[0]
    return mix, best_C(mix)
