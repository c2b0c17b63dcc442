"""Linear machines under a squared loss, by preconditioned conjugate gradients on the primal.

The preconditioner is the Hessian that the primal would have if every row paid. So the squared error
takes one step, and the machines of all the classes share one Cholesky factor.
"""

import numpy as np
from scipy.linalg import cho_solve

from ..._jit import jit
from ...dual import Problem


def solve_squared(
    problem: Problem, F: np.ndarray, hessian: np.ndarray, w: np.ndarray, gap: float, steps: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Improve ``w`` for at most so many ``steps``. Return w, b, A and each machine's relative gap.

    With the best intercept, ``A`` is feasible, and the gap is half the gradient's squared length.
    """
    factor = np.linalg.cholesky(hessian).T, False
    negligible = 1e-12 * problem.costs.mean() + 1e-300
    epsilon = float(problem.epsilon)
    # A machine is a row from here on.
    lower, upper = problem.lower.T.copy(), problem.upper.T.copy()
    w = w.T.copy()
    b = np.zeros(len(w))
    residual = problem.targets.T - w @ F.T
    ones, zeros = np.ones_like(residual), np.zeros(len(w))
    direction, last_downhill = np.zeros_like(w), np.zeros_like(w)
    last_size = np.full(len(w), np.inf)
    for step in range(steps + 1):
        b += _move(residual, ones, zeros, zeros, lower, upper, epsilon)  # b has no penalty
        outside = residual - np.clip(residual, -epsilon, epsilon)
        A = np.where(outside > 0, upper, -lower) * outside  # a row's cost times its slack
        downhill = A @ F - w
        primal = _dot(A, outside) / 2 + _dot(w, w) / 2
        gaps = _dot(downhill, downhill) / 2 / (primal + negligible)
        if step == steps or (step > 0 and gaps.max() <= gap):
            break
        newton = cho_solve(factor, downhill.T, check_finite=False).T
        # Polak and Ribière's share of the last direction.
        keep = np.maximum(_dot(newton, downhill - last_downhill) / last_size, 0)
        direction = newton + keep[:, None] * direction
        slope, curvature = _dot(w, direction), _dot(direction, direction)
        lengths = _move(residual, direction @ F.T, slope, curvature, lower, upper, epsilon)
        w += lengths[:, None] * direction
        last_downhill = downhill
        last_size = _dot(newton, downhill) + 1e-300
    return w.T, b, A.T, gaps


def _dot(U: np.ndarray, V: np.ndarray) -> np.ndarray:
    return (U * V).sum(axis=1)


@jit
def _move(
    residual: np.ndarray,
    change: np.ndarray,
    slope: np.ndarray,
    curvature: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    epsilon: float,
) -> np.ndarray:
    """Move each machine's outputs by the best multiple of ``change``, and return the multiples.

    ``slope`` and ``curvature`` are the penalty's along that line. Newton's method finds the
    minimum, and bisection takes over where it would leave the bracket.
    """
    lengths = np.zeros(len(residual))
    for c in range(len(residual)):
        length = 0.0
        low, high = -np.inf, np.inf
        for _ in range(50):
            first = slope[c] + length * curvature[c]  # the objective's two derivatives
            second = curvature[c]
            scale = abs(slope[c])
            for i in range(residual.shape[1]):
                r = residual[c, i] - length * change[c, i]
                cost = upper[c, i] * (r > epsilon) - lower[c, i] * (r < -epsilon)
                pull = cost * (r - min(max(r, -epsilon), epsilon)) * change[c, i]
                first -= pull
                second += cost * change[c, i] ** 2
                scale += abs(pull)
            if abs(first) <= 1e-12 * scale or second == 0:
                break
            if first < 0:
                low = length
            else:
                high = length
            newton = length - first / second
            if newton == length:
                break
            length = newton if low < newton < high else (low + high) / 2
        residual[c] -= length * change[c]
        lengths[c] = length
    return lengths
