"""The decoder: its kernel, C and epsilon, which held rows choose, and its exact machines."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import solve

from ...dual import Problem
from ...kernels.radial import RadialKernel
from ...machines import Machines
from ..base import Task
from ..machines.admm import solve_roughly
from ..machines.reduced import ReducedSet
from ..machines.solve import GAP, solve_kernel
from .ridge import errors_by_cost
from .training import Encoder

# The ladders and the tie were chosen on one split of the eyes of chapter 14.
_COSTS = [0.25 * 2.0**k for k in range(13)]
_LINEAR_COSTS = [0.25 * 8.0**k for k in range(9)]  # Newton's method is not slowed by a large C
_TUBES = 0.3, 0.6, 1.0
_TIE = 2e-4  # a share of the error too small to pay for a narrower kernel or a larger C
_RIDGE = 1e-3  # on the features' weights, where the kernel's diagonal is about 2


@dataclass(frozen=True)
class Candidate:
    """An encoder, least-squares machines on it, and each column's mean squared errors."""

    encoder: Encoder
    kernel: RadialKernel
    C: float
    left_out: np.ndarray  # on rows that the encoder has seen and the machine has not
    errors: np.ndarray  # on the held rows, which neither has seen


def choose_kernel(
    task: Task, encoder: Encoder, X: np.ndarray, held: np.ndarray, gammas: list[float]
) -> Candidate:
    """The gamma and the C whose least-squares machines decode best."""
    F, F_held = encoder.networks.features(X), encoder.networks.features(held)
    candidates = []
    for kernel in map(RadialKernel, gammas):
        ladder = _COSTS if kernel.gamma else _LINEAR_COSTS
        costs = [task.C] if task.C else ladder
        results = errors_by_cost(kernel(F, F), kernel(F_held, F), X, held, encoder.weights, costs)
        for C, (left_out, errors) in zip(costs, results):
            candidates.append(Candidate(encoder, kernel, C, left_out, errors))
    # The held rows are a fifth of all. Of candidates that all but tie, the first is simplest.
    totals = np.array([4 * each.left_out.sum() + each.errors.sum() for each in candidates])
    return candidates[np.argmax(totals <= (1 + _TIE) * totals.min())]


def choose_tube(
    task: Task, best: Candidate, X: np.ndarray, held: np.ndarray, noise: np.ndarray
) -> tuple[float, float]:
    """The C, and then the epsilon, whose epsilon-insensitive machines decode the held rows best."""
    F, F_held = best.encoder.networks.features(X), best.encoder.networks.features(held)
    K, K_held = best.kernel(F, F), best.kernel(F_held, F)

    @cache
    def errors(C: float, epsilon: float) -> np.ndarray:
        problem = Problem.regression(X / noise, C * best.encoder.weights[:, None], epsilon)
        A, intercept = solve_roughly(problem, K, 20)
        return np.mean((held - noise * (K_held @ A + intercept)) ** 2, axis=1)

    costs = [task.C] if task.C else [best.C / 2, best.C / 4, best.C]
    tubes = _TUBES if task.epsilon is None else (task.epsilon,)
    C = costs[_clear_winner([errors(cost, tubes[0]) for cost in costs])]
    epsilon = tubes[_clear_winner([errors(C, tube) for tube in tubes])]
    return C, epsilon


def _clear_winner(errors: list[np.ndarray]) -> int:
    """The first option, unless another's errors are lower by more than a standard error."""
    excess = np.array(errors) - errors[0]
    standard_error = excess.std(axis=1) / np.sqrt(excess.shape[1])
    return int(np.argmin(excess.mean(axis=1) + standard_error))


def solve_rbf(
    problem: Problem, F: np.ndarray, kernel: RadialKernel, rows: np.ndarray
) -> tuple[Machines, np.ndarray, float]:
    """Solve the dual on the ``rows``, and fit a reduced set, which holds no code, to its outputs.

    Return those machines, and the dual's coefficients and gap.
    """
    own, codes = problem.subset(rows), F[rows]
    K = kernel(codes, codes)
    start, _ = solve_roughly(own, K, 100)
    dual = solve_kernel(own, K, start, GAP)
    A = np.zeros_like(problem.targets)
    A[rows] = dual.A

    outputs = dual.KA + dual.intercept
    reduced = ReducedSet(kernel, np.ones(F.shape[1]), codes)
    features = reduced.features(codes)
    mean = features.mean(axis=0)
    features -= mean
    scatter = features.T @ features + _RIDGE * np.eye(len(mean))
    weights = solve(scatter, features.T @ outputs, assume_a="pos")
    machines = reduced.machines(weights, outputs.mean(axis=0) - mean @ weights)
    return machines, A, float(dual.gap.max())
