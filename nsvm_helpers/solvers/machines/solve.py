"""Machines on fixed features. This is the one place that picks the dual's algorithm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._checks import warn
from ...dual import Problem
from ..smo import Solution, solve_dual
from .conjugate import solve_squared
from .newton import solve_linear

GAP, ROUGH_GAP = 1e-3, 0.03
_STEPS, _ROUGH_STEPS = 300, 30  # of conjugate gradients
_PAYING = 0.25  # a guess at the share of the rows that pay, where a margin lets the rest off
_KERNEL_ROWS = 5000  # the most rows whose kernel matrix fits in 200 MB
_FEW = 300  # features, up to which Newton's method beats SMO


class Features:
    """Features of weighted rows, and the products that every problem on them shares."""

    def __init__(self, F: np.ndarray, weights: np.ndarray) -> None:
        self.weights = weights / weights.mean() if weights.any() else np.ones_like(weights)
        self.mean = self.weights @ F / len(F)
        self.centred = F - self.mean
        # The machines' weights lie in the span of the rows, so with few rows they are found there.
        self.span = None
        if F.shape[1] > len(F):
            self.span = np.linalg.qr(self.centred.T).Q
            self.centred = self.centred @ self.span

    @cached_property
    def scatter(self) -> np.ndarray:
        weighted = self.centred * np.sqrt(self.weights)[:, None]
        return weighted.T @ weighted

    @cached_property
    def kernel_matrix(self) -> np.ndarray:
        return self.centred @ self.centred.T


@dataclass(frozen=True)
class Solved:
    """Machines whose outputs are ``F @ weights + intercept``."""

    weights: np.ndarray
    intercept: np.ndarray
    A: np.ndarray
    gap: float  # relative, the largest over the machines


def solve_machines(
    problem: Problem, features: Features, start: Solved | None = None, roughly: bool = False
) -> Solved:
    """Conjugate gradients for a squared loss, and else Newton's method or SMO."""
    F, span = features.centred, features.span
    if problem.squared:
        w, b, A, gaps = _by_conjugate_gradients(problem, features, start, roughly)
    else:
        gap = ROUGH_GAP if roughly else GAP
        if F.shape[1] <= _FEW or len(F) > _KERNEL_ROWS:
            dual = solve_linear(problem, F, None, gap)
        else:
            dual = solve_kernel(problem, features.kernel_matrix, start.A if start else None, gap)
        w = F.T @ dual.A
        b, A, gaps = dual.intercept, dual.A, dual.gap
    if span is not None:
        w = span @ w
    return Solved(w, b - features.mean @ w, A, float(gaps.max()))


def _by_conjugate_gradients(
    problem: Problem, features: Features, start: Solved | None, roughly: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Newton's method finishes any machine that the shared preconditioner does not suit."""
    F, span = features.centred, features.span
    w = np.zeros((F.shape[1], problem.targets.shape[1]))
    if start is not None:
        w = start.weights if span is None else span.T @ start.weights
    two_sided = (problem.lower * problem.upper).any()
    paying = 1 if two_sided else _PAYING
    hessian = paying * problem.costs.mean() * features.scatter
    np.fill_diagonal(hessian, (1 + 1e-12) * hessian.diagonal() + 1)
    if roughly:
        return solve_squared(problem, F, hessian, w, ROUGH_GAP, _ROUGH_STEPS)
    w, b, A, gaps = solve_squared(problem, F, hessian, w, GAP, _STEPS)
    slow = gaps > GAP
    if slow.any():
        dual = solve_linear(problem.subset(machines=slow), F, np.vstack([w, b])[:, slow], GAP)
        w[:, slow] = F.T @ dual.A
        b[slow] = dual.intercept
        A[:, slow] = dual.A
        gaps[slow] = dual.gap
    return w, b, A, gaps


def solve_kernel(problem: Problem, K: np.ndarray, start: np.ndarray | None, gap: float) -> Solution:
    """SMO stops on its tolerance, so tighten that until the relative ``gap`` is met."""
    for tol in 10 * gap * np.logspace(0, -10, 11):
        dual = solve_dual(problem, K, start=start, tol=tol)
        if dual.gap.max() <= gap:
            break
        start = dual.A
    return dual


def check_gap(gap: float) -> float:
    """The gap, with a warning if it is too large."""
    if not gap <= GAP:
        warn(f"The relative duality gap is still {gap:.2g}. Lower C.", ConvergenceWarning)
    return gap
