"""The dual of linear machines on few features, at a cost that is linear in the samples.

SMO crawls when the kernel has low rank and C is large. Instead, each round here maximises
``W - |a - previous|^2 / (2 stride)``, a proximal step. That problem's primal is a smooth, piecewise
quadratic function of (w, b), which Newton's method minimises in a few steps. This is the proximal
point method (Rockafellar, 1976).
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from ..._jit import jit
from ...dual import Problem
from ..smo import Solution

_ROUNDS, _STEPS = 14, 100  # limits: after 14 rounds the stride has grown by 1e8
_GROWTH = 4  # of the stride, from one round to the next


def solve_linear(problem: Problem, F: np.ndarray, start: np.ndarray | None, gap: float) -> Solution:
    """Solve each machine to the relative ``gap``. ``start`` is w with b as its last row."""
    centre = F.mean(axis=0)
    rows = np.column_stack([F - centre, np.ones(len(F))])
    if start is None:
        start = np.linalg.lstsq(np.c_[F, np.ones(len(F))], problem.targets)[0]
    start = np.vstack([start[:-1], start[-1] + centre @ start[:-1]])
    machines = [
        _solve_machine(problem.subset(machines=[c]), rows, z.copy(), gap)
        for c, z in enumerate(start.T)
    ]
    A, b, n_iter = (np.array(part).T for part in zip(*machines))
    w = F.T @ A
    KA = F @ w
    intercept = b - centre @ w
    return Solution(A, KA, intercept, problem.gap(A, KA, intercept), n_iter)


def _solve_machine(
    problem: Problem, rows: np.ndarray, z: np.ndarray, gap: float
) -> tuple[np.ndarray, float, int]:
    """Return a, b and the number of Newton steps. ``z`` is (w, b), and ``rows`` end in a 1."""
    targets, lower, upper, ridge = problem.vectors()
    epsilon = float(problem.epsilon)
    a = np.zeros(len(rows))
    known = targets[upper > lower]
    if not len(known):
        return a, 0.0, 0
    if np.ptp(known) <= 2 * epsilon:  # a constant fits inside the tube
        return a, (known.max() + known.min()) / 2, 0

    size = (problem.upper - problem.lower).max()
    penalised = np.append(np.ones(len(z) - 1), 0)  # w is, and b is not
    diagonal = np.diag(np.where(penalised, 1, 1e-9 * size))
    residual = targets - rows @ z
    total = np.zeros(len(z))  # rows.T @ a, which is (w, sum of a)
    stride = 2 * size
    steps = 0
    for _ in range(_ROUNDS):
        shift = a / stride
        give = 1 / (1 + stride * ridge)
        rise = stride * give  # of a free coefficient with its residual
        for _ in range(_STEPS):
            shifted = residual + shift
            new = _coefficients(shifted, rise, lower, upper, epsilon)
            moved = np.flatnonzero(new != a)
            total += (new - a)[moved] @ rows[moved]
            a = new
            gradient = penalised * z - total
            if np.abs(gradient).max() <= 1e-9 * size:
                break
            inside = (lower < a) & (a < upper) & (a != 0)
            free = rows[inside] * np.sqrt(give[inside, None])
            direction = -np.linalg.solve(stride * (free.T @ free) + diagonal, gradient)
            change = rows @ direction
            slope = (penalised * direction) @ z
            curvature = penalised @ direction**2
            line = _Line(shifted, change, slope, curvature, rise, lower, upper, epsilon)
            length = _line_search(line)
            z += length * direction
            residual -= length * change
            steps += 1
            if length == 0:
                break
        Ka = rows @ (penalised * total)
        if problem.gap(a, Ka, z[-1]).item() <= gap / 2:
            break
        stride *= _GROWTH
    return a, z[-1], steps


class _Line(NamedTuple):
    """The objective along a direction in (w, b), in which the outputs grow by ``change``."""

    residual: np.ndarray
    change: np.ndarray
    slope: float  # the penalty's
    curvature: float
    rise: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    epsilon: float


def _line_search(line: _Line) -> float:
    """The step, at most 1, at which the objective stops falling along the line."""
    if _derivative(1.0, line) <= 0:
        return 1.0
    if _derivative(0.0, line) >= 0:  # only rounding error is left
        return 0.0
    return brentq(_derivative, 0.0, 1.0, args=(line,), xtol=1e-300, rtol=1e-6, disp=False)


def _derivative(length: float, line: _Line) -> float:
    residual = line.residual - length * line.change
    a = _coefficients(residual, line.rise, line.lower, line.upper, line.epsilon)
    return line.slope + length * line.curvature - line.change @ a


@jit
def _coefficients(
    residual: np.ndarray, rise: np.ndarray, lower: np.ndarray, upper: np.ndarray, epsilon: float
) -> np.ndarray:
    """The part of each residual outside the tube, times its ``rise`` and clipped to the box."""
    a = np.empty(len(residual))
    for i in range(len(a)):
        outside = residual[i] - min(max(residual[i], -epsilon), epsilon)
        a[i] = min(max(rise[i] * outside, lower[i]), upper[i])
    return a
