"""Learn the kernel on the inputs, and the C that goes with it, from the marginal likelihood.

With the squared loss, the dual's optimum is ``y.(K + I / C)^-1 y / 2``. A larger kernel always
lowers it, so the likelihood adds ``log det(K + I / C) / 2``, which grows with the kernel
(Rasmussen and Williams, 2006, chapter 5). Adam minimises the sum on small batches of rows.
The constants were chosen on the development tables of chapter 19.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ..._jit import jit
from ...kernels.learned import LearnedKernel, minus_euclidean, minus_manhattan
from ...network.pieces import Pieces
from .. import cholesky
from ..adam import adam_step
from ..folds import Fold
from ..threads import Threads
from .prepare import Scaled

_BATCH, _STEPS, _RATE = 256, (30, 100), 0.25
_PIECES, _ROWS = 6, 50_000
_PRIORS = 1.0, 1.0, 4.0  # precisions of the logarithms: shared settings, inputs' weights, rises
_FLOOR = 2e-5  # the least 1 / C, as a share of the kernel's diagonal, that single precision allows
_RANGE = 3.5  # standard deviations that most of a column spans
_BLUR = 0.3  # noise on labels: exact ones would reward a kernel that crushes each class to a point

Team = tuple[np.ndarray, np.ndarray]  # rows, and the centred targets of machines that know them


class Likelihood:
    """The kernel's settings as logarithms in one vector, which is 0 at the centre of their prior.

    First come five that all inputs share: a factor on their weights, the smooth kernel's size and
    scale, the linear kernel's size, and 1 / C. Then each input's weight, then each piece's rise.
    """

    def __init__(self, X: np.ndarray) -> None:
        self.pieces = pieces = Pieces.at_quantiles(X, _PIECES)
        self.D, columns, widths = X.shape[1], pieces.columns, pieces.upper - pieces.lower
        # A piece starts halfway, in ratio, between its own width and an equal share of its input's.
        equal = np.minimum(np.bincount(columns, widths), _RANGE)[columns]
        rises = np.sqrt(widths * equal / np.bincount(columns)[columns])
        manhattan = 1.5 * np.abs(X - X.mean(axis=0)).mean(axis=0).sum() or 1  # typical distances
        euclidean = np.sqrt(2 * X.var(axis=0).sum()) / manhattan or 1
        shared = 1 / manhattan, 1, 1 / euclidean, 0.3 / euclidean**2, 0.2
        self.start = np.r_[shared, np.ones(self.D), rises]

    def settings(self, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The last four shared settings, the inputs' weights and the rises."""
        shared, weights, rises = np.split(self.start * np.exp(logs), [5, 5 + self.D])
        return shared[1:], shared[0] * weights, shared[0] * weights[self.pieces.columns] * rises

    def __call__(
        self, logs: np.ndarray, X: np.ndarray, Y: np.ndarray, costs: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Minus the log likelihood of a batch for each machine, and its gradient in ``logs``.

        The targets' own variance is set to its best value, so only ratios of sizes matter.
        """
        (smooth, scale, linear, noise), weights, rises = (
            p.astype(X.dtype) for p in self.settings(logs)
        )
        Z, V = X * weights, self.pieces.bend(X, rises)
        products, bent = Z @ Z.T, V.T.copy()
        sizes = products.diagonal().copy()
        r = minus_euclidean(products, sizes, sizes, scale)
        rough, decay = np.exp(minus_manhattan(V, bent)), np.exp(r)
        matern = (1 - r) * decay
        K = (rough + smooth * matern + linear * products + 1).astype(float)  # 1 is the intercept
        K.flat[:: len(K) + 1] += noise / costs + _FLOOR * (1 + smooth + linear * sizes)

        cholesky.factorise(K)
        volume = np.log(K.diagonal()).sum()
        cholesky.invert(K)
        inverse = np.where(np.tri(len(K), dtype=bool), K.T, K)
        A = inverse @ Y  # the machines' coefficients
        fit = np.vdot(A, Y) + 1e-12
        G = (inverse - np.dot(len(K) / fit * A, A.T)).astype(X.dtype)  # twice the slope in K

        # The chain rule, from K to the logarithm of each setting.
        pulls = G * decay * (smooth * scale**2)
        by_scale = ((pulls @ Z - pulls.sum(axis=1)[:, None] * Z) * Z).sum(axis=0)
        by_linear = linear * ((G @ Z) * Z).sum(axis=0)
        by_bent = _slope_in_bent(bent, G * rough)[self.pieces.columns]
        by_rise = rises * np.einsum("ki,ik->k", by_bent, self.pieces(X))
        by_weight = by_scale + by_linear + np.bincount(self.pieces.columns, by_rise, self.D)
        by_smooth, by_noise = smooth * np.vdot(G, matern), noise * G.diagonal() @ (1 / costs)
        shared = by_weight.sum(), by_smooth / 2, by_scale.sum(), by_linear.sum() / 2, by_noise / 2
        return len(K) / 2 * np.log(fit) + volume, np.r_[shared, by_weight, by_rise]


class Metric(NamedTuple):
    """Each input's relevance, the kernel on the inputs times that, and the C that suits it."""

    relevance: np.ndarray
    kernel: LearnedKernel
    C: float


def learn_metrics(
    data: Scaled, folds: list[Fold], weigh: bool, seed: int, threads: Threads
) -> tuple[Metric, list[Metric]]:
    """Learn a metric on each fold's training rows. That for all the rows is their geometric mean.

    With many inputs and few rows the likelihood can fit noise. A metric that has seen no held-out
    row lets validation notice.
    """
    X, targets, weights = data.task.X, data.task.targets, data.capped.weights
    known = weights > 0
    costs = weights.sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    unit, sample = costs[costs > 0].mean(), X[:: len(X) // _ROWS + 1]
    likelihood, splits = Likelihood(sample), [train for train, _ in folds] or [np.arange(len(X))]
    blur = _BLUR if data.task.kind == "classification" else 0.0

    def learn(k: int) -> np.ndarray:
        rng, rows = np.random.default_rng([seed, 3, k]), splits[k]
        rows = rng.permutation(rows[costs[rows] > 0])[:_ROWS]
        table = X[rows].astype(np.float32), costs[rows] / unit, _teams(targets[rows], known[rows])
        return _descend(likelihood, *table, blur, weigh, rng, threads.tick)

    def metric(logs: np.ndarray) -> Metric:
        (smooth, scale, linear, noise), weights, rises = likelihood.settings(logs.astype(float))
        size, total, pieces = weights.mean(), 1 + smooth, likelihood.pieces
        stretch = weights[pieces.columns] / size
        pieces = replace(pieces, lower=stretch * pieces.lower, upper=stretch * pieces.upper)
        shape = size * scale, smooth / total, size**2 * linear / total
        noise += _FLOOR * (total + linear * (sample * sample).mean(axis=0) @ weights**2)
        kernel = LearnedKernel(pieces, rises, *map(float, shape))
        return Metric(weights / size, kernel, float(total / noise / unit))

    found = threads(learn, range(len(splits)))
    return metric(np.mean(found, axis=0)), [metric(logs) for logs in found]


def _teams(targets: np.ndarray, known: np.ndarray) -> list[Team]:
    """Group the machines by the rows whose targets they know, and keep those that can learn."""
    machines: dict[bytes, list[int]] = {}
    for c, mask in enumerate(known.T):
        machines.setdefault(mask.tobytes(), []).append(c)
    teams = []
    for members in machines.values():
        rows = np.flatnonzero(known[:, members[0]])
        Y = targets[rows[:, None], members]
        if len(rows) > 1 and np.ptp(Y, axis=0).any():
            teams.append((rows, Y - Y.mean(axis=0)))
    return teams


def _descend(
    likelihood: Likelihood,
    X: np.ndarray,
    costs: np.ndarray,
    teams: list[Team],
    blur: float,
    weigh: bool,
    rng: np.random.Generator,
    tick: Callable[[], object],
) -> np.ndarray:
    """The logarithms that Adam finds. Unless it is to ``weigh``, only the shared ones move."""
    counts = 5, X.shape[1], len(likelihood.pieces.columns)
    prior = np.repeat(_PRIORS, counts).astype(np.float32)
    moves = np.repeat([1, weigh, weigh], counts)
    logs, moments = np.zeros_like(prior), np.zeros((2, len(prior)), np.float32)
    steps = int(np.clip(len(X) // 35, *_STEPS))
    for step, (rows, Y) in zip(range(steps), cycle(teams)):
        (n, m), size = Y.shape, min(len(Y), _BATCH)
        # A batch stands for all the rows, and several machines for a little more than one.
        evidence = n / size * np.sqrt(min(m, 3)) * moves
        batch = rng.choice(n, size, replace=False)
        blurred = Y[batch] + blur * rng.normal(size=(size, m))
        rate = _RATE * min(1, 2 - 2 * step / steps)
        with suppress(np.linalg.LinAlgError):  # a batch whose matrix rounding has spoilt is skipped
            gradient = evidence * likelihood(logs, X[rows[batch]], blurred, costs[rows[batch]])[1]
            adam_step(logs, gradient.astype(np.float32), prior, moments, rate, step + 1)
        tick()
    return logs


@jit
def _slope_in_bent(columns: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """For each input and row, the ``pulls`` of the rows above it less those of the rows below."""
    result, zero = np.empty_like(columns), columns.dtype.type(0)
    for i in range(len(pulls)):
        row = pulls[i]
        for k in range(len(columns)):
            others, value, total = columns[k], columns[k, i], zero
            for j in range(len(others)):
                total += row[j] if others[j] > value else zero
                total -= row[j] if others[j] < value else zero
            result[k, i] = total
    return result
