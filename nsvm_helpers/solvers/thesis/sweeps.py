"""The compiled inner loops of the thesis' procedure: each is one pass over the patterns."""

import numpy as np

from ..._jit import jit

# Single-precision constants are exact here, and leave the arithmetic in its operands' precision.
_ZERO, _HALF, _ONE, _TWO, _SATURATED, _SIXTEENTH = np.array([0, 0.5, 1, 2, 20, 1 / 16], "f4")
_P0, _P1, _P2, _Q1, _Q2 = np.array([945, 105, 1, 420, 15], "f4") / np.float32(1024)


@jit
def ascend(
    F: np.ndarray,
    targets: np.ndarray,
    alphas: np.ndarray,
    boxes: np.ndarray,
    sweeps: int,
    rate: float,
    epsilon: float,
    penalty: float,
    pair_penalty: float,
) -> None:
    """Sweeps of T(3.16) for each machine, in place. ``alphas[c, i]`` is the pair (alpha*, alpha).

    With targets of +1 and -1, no tube, and one of each pair boxed at 0, this is T(3.12).
    Keeping w and S up to date makes a step cost O(d).
    """
    n, d = F.shape
    for c in range(len(targets)):
        w = np.zeros(d)
        S = 0.0
        for sweep in range(sweeps + 1):
            for i in range(n):
                up, down = alphas[c, i, 0], alphas[c, i, 1]
                change = up - down  # the first pass only adds up w and S
                if sweep > 0:
                    residual = targets[c, i] - 2 * penalty * S
                    for a in range(d):
                        residual -= w[a] * F[i, a]
                    new_up = up + rate * (residual - epsilon - pair_penalty * down)  # T(3.18)
                    new_down = down + rate * (-residual - epsilon - pair_penalty * up)  # T(3.19)
                    alphas[c, i, 0] = min(max(new_up, 0.0), boxes[c, i, 0])
                    alphas[c, i, 1] = min(max(new_down, 0.0), boxes[c, i, 1])
                    change = alphas[c, i, 0] - alphas[c, i, 1] - change
                if change != 0:
                    S += change
                    for a in range(d):
                        w[a] += change * F[i, a]


@jit
def propagate(
    X: np.ndarray,
    parameters: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    sigmoid: bool,
    limit: float,
    pull: np.ndarray,
    reach: float,
    rate: float,
) -> np.ndarray:
    """Present the patterns one at a time, and return their features.

    If ``rate`` is not 0, the networks take a step after each pattern, towards the features plus
    ``pull`` (which is minus T(3.15)) clipped to ``reach``. A ``limit`` of 0 means tanh outputs.
    """
    W, b, v, c = parameters
    D, d, H = W.shape
    W, b, v = W.reshape(D, d * H), b.reshape(d * H), v.reshape(d * H)
    # A sigmoid is a tanh at half the scale: h = middle + half * tanh(half * z).
    middle, half = (_HALF, _HALF) if sigmoid else (_ZERO, _ONE)
    F = np.empty((len(X), d))
    # The d * H hidden units lie in one row, so that the loops over them are long.
    h, step, delta = np.empty_like(b), np.empty_like(b), np.empty_like(b)
    h_by_network = h.reshape(d, H)
    v_by_network = v.reshape(d, H)
    delta_by_network = delta.reshape(d, H)
    for i in range(len(X)):
        for u in range(d * H):
            h[u] = b[u]
        for j in range(D):
            x = X[i, j]
            for u in range(d * H):
                h[u] += x * W[j, u]
        for u in range(d * H):
            h[u] = middle + half * tanh(half * h[u])
        for a in range(d):
            z = c[a]
            for k in range(H):
                z += v_by_network[a, k] * h_by_network[a, k]
            F[i, a] = z
        for a in range(d):
            F[i, a] = _output(F[i, a], limit)
        if rate == 0:
            continue
        for a in range(d):
            error = _output_error(F[i, a], pull[i, a], limit, reach, rate)
            c[a] += error
            for k in range(H):
                delta_by_network[a, k] = error
        for u in range(d * H):
            step[u] = delta[u] * v[u] * (half * half - (h[u] - middle) * (h[u] - middle))
        for u in range(d * H):
            v[u] += delta[u] * h[u]
            b[u] += step[u]
        for j in range(D):
            x = X[i, j]
            for u in range(d * H):
                W[j, u] += x * step[u]
    return F


@jit
def present_group(
    Z: np.ndarray,
    gram: np.ndarray,
    b: np.ndarray,
    v: np.ndarray,
    c: np.ndarray,
    sigmoid: bool,
    limit: float,
    F: np.ndarray,
    pull: np.ndarray,
    reach: float,
    rate: float,
    batch_size: int,
) -> None:
    """The inner loop of ``batches.propagate``, which fills ``F`` for one group of batches.

    If ``rate`` is not 0, it moves b, v and c, and overwrites ``Z`` with the steps s.
    """
    n, d, H = Z.shape
    middle, half = (_HALF, _HALF) if sigmoid else (_ZERO, _ONE)
    hidden, steps = np.empty((n, H), Z.dtype), np.empty((n, H), Z.dtype)
    errors = np.empty(n, Z.dtype)
    for a in range(d):  # the networks do not depend on each other
        for first in range(0, n, batch_size):
            batch = range(first, min(first + batch_size, n))
            for i in batch:
                h = hidden[i]
                for k in range(H):
                    h[k] = Z[i, a, k] + b[a, k]
                for j in range(first if rate else 0):  # the steps that W has yet to take
                    overlap = gram[i, j]
                    for k in range(H):
                        h[k] += overlap * steps[j, k]
                z = c[a]
                for k in range(H):
                    h[k] = middle + half * tanh(half * h[k])
                    z += v[a, k] * h[k]
                F[i, a] = _output(z, limit)
                if rate:
                    errors[i] = _output_error(F[i, a], pull[i, a], limit, reach, rate)
                    for k in range(H):
                        slope = half * half - (h[k] - middle) * (h[k] - middle)
                        steps[i, k] = errors[i] * v[a, k] * slope
            if rate:
                for i in batch:
                    c[a] += errors[i]
                    for k in range(H):
                        v[a, k] += errors[i] * hidden[i, k]
                        b[a, k] += steps[i, k]
                        Z[i, a, k] = steps[i, k]


@jit
def _output(z: float, limit: float) -> float:
    return min(max(z, -limit), limit) if limit else tanh(z)


@jit
def _output_error(f: float, pull: float, limit: float, reach: float, rate: float) -> float:
    """The step of an output unit's bias, when its feature ``f`` is pulled towards a target."""
    target = min(max(f + pull, -reach), reach)
    slope = 1.0 if limit else 1 - f * f
    return rate * (target - f) * slope


@jit
def tanh(x: float) -> float:
    """tanh to full precision from arithmetic alone, which the compiler can vectorise."""
    u = min(max(x, -_SATURATED), _SATURATED) * _SIXTEENTH
    s = u * u
    p = u * (_P0 + s * (_P1 + s * _P2))  # Lambert's fraction is p / q
    q = _P0 + s * (_Q1 + s * _Q2)
    for _ in range(4):
        p, q = _TWO * p * q, p * p + q * q  # tanh(2u) from tanh(u) = p / q
    return p / q
