"""The machines that a network trains under, which give the gradient in a batch's features."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from ..._jit import jit
from ...dual import Problem, rbf_feature_gradient
from ...kernels import Kernel, kernel_product
from ...network.contract import features
from ..smo import solve_dual

SMOOTHING = 0.5  # the residual over which a coefficient rises from 0 to its bound
_SAMPLE = 1000  # training rows, from which machines are solved outside a batch
_ROWS = 2**14  # whose features are held at a time
_TOL = 0.03  # how closely a batch's dual is solved
_GAMMA = 0.25  # over the number of features


@dataclass(frozen=True)
class Block:
    """Trained networks, the machines trained with them, and the record of their training."""

    networks: Any  # stacked, or any with the contract of `Network`
    weights: np.ndarray
    intercept: np.ndarray
    history: dict[str, np.ndarray] = field(default_factory=dict)

    def outputs(self, X: np.ndarray) -> np.ndarray:
        parts = (X[k : k + _ROWS] for k in range(0, X.shape[0], _ROWS))
        scores = [features(self.networks, part) @ self.weights for part in parts]
        return np.concatenate(scores) + self.intercept


@dataclass(frozen=True, kw_only=True)
class RbfBlock(Block):
    """Its ``weights`` are the coefficients of the ``support`` vectors."""

    support: np.ndarray

    def outputs(self, X: np.ndarray) -> np.ndarray:
        F = features(self.networks, X)
        kernel = rbf_on_layer(F.shape[1], len(self.intercept))
        return kernel_product(kernel, F, self.support, self.weights) + self.intercept


class LinearHead:
    """Linear machines, whose w and b descend with the network. They pull by ``-A @ w.T``.

    Every method's ``own`` is the flat vector of w and b.
    """

    def __init__(self, X: np.ndarray, problem: Problem, rows: np.ndarray) -> None:
        self.X, self.problem, self.rows = X, problem, rows
        self.m = problem.targets.shape[1]
        arrays = problem.targets, problem.lower, problem.upper
        self.arrays = [np.ascontiguousarray(array, np.float32) for array in arrays]
        self.sample = rows[:: len(rows) // _SAMPLE + 1]

    def start(self, network: Any, warm: bool) -> np.ndarray:
        """A constant for an untrained network, and a least-squares fit for a trained one."""
        if warm:
            F = features(network, self.X[self.sample])
            return fit_head(F, self.problem.subset(self.sample)).ravel()
        width = features(network, self.X[:1]).shape[1]
        return np.r_[np.zeros(width * self.m), self.problem.targets[self.rows].mean(axis=0)]

    def pull(
        self, own: np.ndarray, gradient: np.ndarray, F: np.ndarray, batch: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Return the batch's objective and its gradient in F, and fill in that in ``own``."""
        w, b = self.split(own)
        dw, db = self.split(gradient)
        targets, lower, upper = (array[batch] for array in self.arrays)
        epsilon, squared = float(self.problem.epsilon), self.problem.squared
        slope = np.dot(F, w)
        loss = _loss_slope(slope, b, targets, lower, upper, epsilon, squared, db)
        np.dot(F.T, slope, out=dw)  # slope is now -A
        return loss, np.dot(slope, w.T)

    def block(self, network: Any, own: np.ndarray) -> Block:
        return Block(network, *self.split(own.astype(float)))

    def split(self, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return flat[: -self.m].reshape(-1, self.m), flat[-self.m :]


class RbfHead(LinearHead):
    """RBF machines, solved afresh on each batch. The network descends their dual's optimum."""

    def start(self, network: Any, warm: bool) -> np.ndarray:
        return np.zeros(0)

    def pull(
        self, own: np.ndarray, gradient: np.ndarray, F: np.ndarray, batch: np.ndarray
    ) -> tuple[float, np.ndarray]:
        problem, kernel = self.problem.subset(batch), rbf_on_layer(F.shape[1], self.m)
        K = kernel(F, F)
        solution = solve_dual(problem, K, tol=_TOL)
        optimum = problem.dual(solution.A, solution.KA).sum()
        return optimum, rbf_feature_gradient(F, solution.A, K, kernel.gamma)

    def block(self, network: Any, own: np.ndarray) -> Block:
        F = features(network, self.X[self.sample])
        K = rbf_on_layer(F.shape[1], self.m)(F, F)
        solution = solve_dual(self.problem.subset(self.sample), K, tol=_TOL)
        return RbfBlock(network, solution.A, solution.intercept, support=F)


def rbf_on_layer(width: int, machines: int) -> Kernel:
    """The RBF kernel of the features' mean squared difference.

    The network sets their scale, but tanh limits it. So where more machines than features must find
    room in the layer, the kernel is sharper.
    """
    return Kernel("rbf", _GAMMA * max(machines / width, 1) ** 2 / width)


def fit_head(F: np.ndarray, problem: Problem) -> np.ndarray:
    """Ridge regression on trained features gives a warm start its w, with b as the last row."""
    targets = np.where(problem.costs > 0, problem.targets, 0)
    ridge = Ridge(alpha=1e-3 * len(F) * F.var(axis=0).mean() + 1e-6).fit(F.astype(float), targets)
    return np.vstack([ridge.coef_.reshape(-1, F.shape[1]).T, ridge.intercept_])


@jit
def _loss_slope(
    outputs: np.ndarray,
    b: np.ndarray,
    targets: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    epsilon: float,
    squared: bool,
    db: np.ndarray,
) -> float:
    """Return the smoothed loss, and overwrite ``outputs`` with its slope in each of them.

    A coefficient rises to its bound or, if the loss is ``squared``, without end.
    """
    loss = 0.0
    db[:] = 0
    for i in range(len(outputs)):
        for c in range(len(b)):
            residual = targets[i, c] - outputs[i, c] - b[c]
            slack = max(abs(residual) - epsilon, 0.0)
            share = slack / SMOOTHING if squared else min(slack / SMOOTHING, 1.0)
            a = share * (upper[i, c] if residual > 0 else lower[i, c])
            loss += abs(a) * (slack - share * SMOOTHING / 2)
            outputs[i, c] = -a
            db[c] -= a
    return loss
