"""The duals of many machines that share one small kernel matrix.

The alternating direction method of multipliers (ADMM; Boyd et al., 2011) keeps two copies of the
coefficients. One sees the quadratic term and ``sum(a) = 0``, which costs a product with one inverse
for all the machines. The other sees the tube and the box. A multiplier makes them agree.
"""

import numpy as np
from scipy.linalg import inv

from ...dual import Problem

_RELAXATION = 1.7  # over-relaxation may be from 1 (none) to 2


def solve_roughly(problem: Problem, K: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Nearly optimal coefficients, which keep to their box only roughly, and the intercepts."""
    stiffness = 1 / problem.upper.mean()
    M = inv(K + (stiffness + 1e-12 * K.trace()) * np.eye(len(K)), check_finite=False)
    sums = M.sum(axis=0)
    to_intercept = sums / sums.sum()
    M -= np.outer(sums, to_intercept)  # now each column of a product with M sums to 0
    unboxed = M @ problem.targets

    # The loop is in single precision, with the coefficients in units of the mean box.
    step = (stiffness * M).astype(np.float32)
    base = (stiffness * unboxed).astype(np.float32)
    lower = (stiffness * problem.lower).astype(np.float32)
    upper = (stiffness * problem.upper).astype(np.float32)
    boxed, multiplier = np.zeros_like(base), np.zeros_like(base)
    for _ in range(steps):
        balanced = base + step @ (boxed - multiplier)
        free = multiplier + boxed + _RELAXATION * (balanced - boxed)
        outside = free - np.clip(free, -problem.epsilon, problem.epsilon)
        boxed = np.clip(outside, lower, upper)
        multiplier = free - boxed
    A = unboxed + M @ (boxed - multiplier)
    return A, to_intercept @ (problem.targets + boxed - multiplier)
