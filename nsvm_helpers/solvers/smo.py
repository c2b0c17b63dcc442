"""Sequential minimal optimisation (SMO) for the dual problem, with any kernel.

Each sample bounds the intercept. With the residual ``r = targets - K a``, a coefficient that can
still rise puts a *floor* under it (the slope of W to its right), and one that can still fall puts
a *ceiling* over it (the slope to its left). The coefficients are optimal when no floor is above
any ceiling. Until then, a step moves weight from a low ceiling to the highest floor.

The steps run in rounds on a shrunken problem, whose block of the kernel matrix is small enough
to stay in the processor's cache. Whole kernel rows are read only between rounds.
SMO is Platt's (1998), and the choice of a pair is that of Fan, Chen and Lin (2005).
"""

from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._checks import warn
from .._jit import jit
from ..dual import Problem
from ..kernels import Kernel, KernelFunction, check_finite
from .machines.gram import CachedGram, Gram, LinearGram, StoredGram

__all__ = ["Solution", "solve_dual"]

_ACTIVE = 512  # the most samples in a shrunken problem
_ROUND = 50_000  # the most steps in a round; Python sees Ctrl-C between rounds
_FLAT = 1e-12  # stands in for a curvature that is zero or negative
_DUST = 1e-12  # a relative difference that is only rounding


@dataclass(frozen=True)
class Solution:
    """What :func:`solve_dual` found. The machines' training outputs are ``KA + intercept``.

    ``A`` (the signed coefficients) and ``KA`` have shape (n_samples, n_machines). ``intercept``,
    ``gap`` (the relative duality gap) and ``n_iter`` (the steps) have shape (n_machines,).
    """

    A: np.ndarray
    KA: np.ndarray
    intercept: np.ndarray
    gap: np.ndarray
    n_iter: np.ndarray


def solve_dual(
    problem: Problem,
    X: np.ndarray,
    kernel: KernelFunction | None = None,
    *,
    start: np.ndarray | None = None,
    tol: float = 1e-3,
    max_iter: int | None = None,
    cache_size: float = 200,
) -> Solution:
    """Maximise the dual of every machine in ``problem``. The machines share kernel rows.

    Parameters
    ----------
    problem : Problem
        The targets and the boxes.
    X : ndarray of shape (n_samples, n_features) or (n_samples, n_samples)
        The samples, or their kernel matrix if ``kernel`` is None.
    kernel : callable, optional
        ``kernel(X, Z)`` returns a matrix of shape (len(X), len(Z)).
    start : ndarray of shape (n_samples, n_machines), optional
        Signed coefficients to start from. They need not be feasible.
    tol : float
        Stop when no optimality condition is violated by more than this, as LIBSVM does.
    max_iter : int, optional
        The most steps for each machine; by default 1000 for each sample, and at least a million.
        Stopping short of ``tol`` gives a ``ConvergenceWarning`` that names the duality gap.
    cache_size : float
        Megabytes for kernel rows.

    Returns
    -------
    Solution
    """
    n, m = problem.targets.shape
    if kernel is None and X.shape != (n, n):
        raise ValueError(f"A precomputed kernel matrix must be {n} x {n}; got shape {X.shape}.")
    gram = _gram(X, kernel, cache_size)
    max_iter = max(10**6, 1000 * n) if max_iter is None else max_iter
    start = np.zeros((n, m)) if start is None else np.reshape(start, (n, m))

    machines = [
        _solve_machine(gram, problem.subset(machines=[c]), start[:, c], tol, max_iter)
        for c in range(m)
    ]
    A, KA, intercept, n_iter, violation = (np.array(part).T for part in zip(*machines))
    gap = problem.gap(A, KA, intercept)
    if (violation > tol).any():
        cause = f"at max_iter={max_iter}" if n_iter.max() >= max_iter else "at rounding error"
        warn(
            f"SMO stopped {cause}, short of tol={tol}, with a relative duality gap of "
            f"{gap.max():.2g}. Standardise the data, lower C, or raise max_iter or tol.",
            ConvergenceWarning,
        )
    return Solution(A, KA, intercept, gap, n_iter)


def _gram(X: np.ndarray, kernel: KernelFunction | None, cache_size: float) -> Gram:
    if kernel is None:
        return StoredGram(X)
    if X.shape[0] <= _ACTIVE:
        return StoredGram(kernel(X, X))
    if isinstance(kernel, Kernel) and kernel.name == "linear":
        return LinearGram(X)
    return CachedGram(X, kernel, cache_size)


def _solve_machine(
    gram: Gram, problem: Problem, start: np.ndarray, tol: float, max_iter: int
) -> tuple[np.ndarray, np.ndarray, float, int, float]:
    """Return a, K a, the intercept, the number of steps and the violation that remains."""
    targets, lower, upper, ridge = problem.vectors()
    epsilon = float(problem.epsilon)
    a = _feasible(start, lower, upper)
    Ka = np.zeros(len(a))
    gram.add_rows(Ka, np.flatnonzero(a), a[a != 0])
    moved = np.zeros(0, dtype=int)
    steps = 0
    stalled = False
    while True:
        residual = targets - check_finite(Ka) - ridge * a
        floor = np.where(a < upper, residual + np.where(a < 0, epsilon, -epsilon), -np.inf)
        ceiling = np.where(a > lower, residual + np.where(a > 0, -epsilon, epsilon), np.inf)
        free = (lower < a) & (a < upper) & (a != 0)
        violation = floor.max() - ceiling.min()
        if violation <= tol or steps >= max_iter or stalled:
            return a, Ka, _intercept(floor, ceiling, free), steps, violation

        active = _shrink(floor, ceiling, moved[free[moved]])
        # A shrunken problem is not worth solving exactly while the rest is far from optimal.
        goal = float(tol if len(active) == len(a) else max(tol, violation / 10))
        limit = int(min(_ROUND, max_iter - steps))
        block = check_finite(gram.block(active))
        if problem.squared:
            block = block + np.diag(ridge[active])
        new = a[active]
        steps += _take_steps(
            block, new, residual[active], lower[active], upper[active], epsilon, goal, limit
        )
        change = new - a[active]
        stalled = np.abs(change).max() <= 16 * np.spacing(np.abs(new).max())
        moved = active[change != 0]
        gram.add_rows(Ka, moved, change[change != 0])
        a[active] = new


def _feasible(start: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Clip to the box, then take any excess of the sum from the smallest coefficients."""
    a = np.clip(start, lower, upper, dtype=float)
    excess = a.sum()
    if abs(excess) > _DUST * np.abs(a).sum():
        heavy = np.flatnonzero(np.sign(a) == np.sign(excess))
        heavy = heavy[np.argsort(np.abs(a[heavy]))]
        sizes = np.abs(a[heavy])
        a[heavy] = np.sign(excess) * np.clip(sizes.cumsum() - abs(excess), 0, sizes)
    return a


def _shrink(floor: np.ndarray, ceiling: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """The samples of the next round: free ones that just moved, then the worst violators."""
    if len(floor) <= _ACTIVE:
        return np.arange(len(floor))
    rising = np.flatnonzero(floor > ceiling.min())
    falling = np.flatnonzero(ceiling < floor.max())
    recent = recent[: _ACTIVE // 2]
    half = (_ACTIVE - len(recent)) // 2
    highest = _smallest(rising, -floor, half)
    lowest = _smallest(falling, ceiling, half)
    return np.unique(np.concatenate([recent, highest, lowest]))


def _smallest(samples: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The ``count`` samples with the smallest values. Ties go by position on every processor."""
    if len(samples) > count:
        threshold = np.partition(values[samples], count)[count]
        samples = samples[values[samples] <= threshold]
    order = np.argsort(values[samples], kind="stable")
    return samples[order[:count]]


def _intercept(floor: np.ndarray, ceiling: np.ndarray, free: np.ndarray) -> float:
    """A free vector's floor and ceiling meet at b. With none, take the middle of the interval."""
    if free.any():
        return floor[free].mean()
    ends = [end for end in (floor.max(), ceiling.min()) if np.isfinite(end)]
    return float(np.mean(ends)) if ends else 0.0


@jit
def _take_steps(
    K: np.ndarray,
    a: np.ndarray,
    residual: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    epsilon: float,
    tol: float,
    limit: int,
) -> int:
    """Take at least one step and at most ``limit``, in place. Return how many."""
    n = len(a)
    diagonal, to_floor, to_ceiling = np.empty(n), np.empty(n), np.empty(n)
    for t in range(n):
        diagonal[t] = K[t, t]
        to_floor[t], to_ceiling[t] = _offsets(a[t], lower[t], upper[t], epsilon)

    for step in range(limit):
        i = 0
        highest, lowest = -np.inf, np.inf
        for t in range(n):
            if residual[t] + to_floor[t] > highest:
                i = t
                highest = residual[t] + to_floor[t]
            lowest = min(lowest, residual[t] + to_ceiling[t])
        if step > 0 and highest - lowest <= tol:
            return step

        # Second-order selection: the partner whose unclipped step would gain the most.
        j = i
        gain, size = -1.0, 0.0
        for t in range(n):
            slope = max(highest - residual[t] - to_ceiling[t], 0.0)
            curvature = max(diagonal[i] + diagonal[t] - 2 * K[i, t], _FLAT)
            if slope * slope > gain * curvature:
                j = t
                gain, size = slope * slope / curvature, slope / curvature

        # Stop at the box, or at zero, where the slope of epsilon |a| jumps.
        top = 0.0 if a[i] < 0 else upper[i]
        bottom = 0.0 if a[j] > 0 else lower[j]
        size = min(size, top - a[i], a[j] - bottom)
        dust = _DUST * max(abs(a[i]), abs(a[j]), size)
        a[i] = top if top - a[i] - size <= dust else a[i] + size
        a[j] = bottom if a[j] - bottom - size <= dust else a[j] - size
        for t in (i, j):
            to_floor[t], to_ceiling[t] = _offsets(a[t], lower[t], upper[t], epsilon)
        for t in range(n):
            residual[t] -= size * (K[i, t] - K[j, t])
    return limit


@jit
def _offsets(a: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """What a sample's floor and ceiling add to its residual."""
    to_floor = epsilon if a < 0 else -epsilon
    to_ceiling = -epsilon if a > 0 else epsilon
    if a >= upper:
        to_floor = -np.inf
    if a <= lower:
        to_ceiling = np.inf
    return to_floor, to_ceiling
