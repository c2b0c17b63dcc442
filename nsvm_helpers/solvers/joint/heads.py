"""The machines that a network trains under, which give the gradient in a batch's features."""

from typing import Any

import numpy as np

from ...dual import Problem, rbf_feature_gradient
from ...kernels import Kernel
from ...network.contract import features
from ..smo import solve_dual
from .descent import Block, fit_head, loss_slope
from .search import times

_SAMPLE = 1000  # training rows, from which machines are solved outside a batch
_RADIAL_C, _TOL = 1.0, 0.03  # a batch's C, and how closely its dual is solved
_GAMMA = 0.25  # over the number of features


class LinearHead:
    """Linear machines, whose w and b descend with the network. They pull by ``-A @ w.T``."""

    def __init__(self, X: np.ndarray, problem: Problem, rows: np.ndarray) -> None:
        """Every method's ``own`` is the flat vector of w and b."""
        self.X, self.problem, self.rows, self.m = X, problem, rows, problem.targets.shape[1]
        self.table = [p.astype(np.float32) for p in (problem.targets, problem.lower, problem.upper)]
        self.sample = rows[:: len(rows) // _SAMPLE + 1]
        # Under the plain hinge, one class against the rest is best fitted by a constant until the
        # features are good, and a deep network can die of that. So classes get the squared one.
        self.ramp = np.inf if problem.squared or not (problem.lower * problem.upper).any() else 1.0

    def start(self, network: Any, warm: bool) -> np.ndarray:
        """A constant for an untrained network, and a least-squares fit for a trained one."""
        F = features(network, self.X[self.sample if warm else self.sample[:1]])
        if warm:
            return fit_head(F, self.problem.subset(self.sample)).ravel()
        return np.r_[np.zeros(F.shape[1] * self.m), self.table[0][self.rows].mean(axis=0)]

    def pull(
        self, own: np.ndarray, gradient: np.ndarray, F: np.ndarray, batch: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Return the batch's objective and its gradient in F, and fill in that in ``own``."""
        (w, b), (dw, db) = self.split(own), self.split(gradient)
        tube, ramp = float(self.problem.epsilon), self.ramp
        slope = np.dot(F, w)
        loss = loss_slope(slope, b, *(part[batch] for part in self.table), tube, ramp, db)
        np.dot(F.T, slope, out=dw)  # slope is now -A
        return loss, np.dot(slope, w.T)

    def block(self, network: Any, own: np.ndarray) -> Block:
        return Block(network, *self.split(own), np.zeros(0))

    def split(self, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return flat[: -self.m].reshape(-1, self.m), flat[-self.m :]


class RadialHead(LinearHead):
    """RBF machines, solved afresh on each batch. The network descends their dual's optimum."""

    def start(self, network: Any, warm: bool) -> np.ndarray:
        return np.zeros(0)

    def pull(
        self, own: np.ndarray, gradient: np.ndarray, F: np.ndarray, batch: np.ndarray
    ) -> tuple[float, np.ndarray]:
        problem, kernel = times(self.problem.subset(batch), _RADIAL_C), radial_kernel(F, self.m)
        K = kernel(F, F)
        solution = solve_dual(problem, K, tol=_TOL)
        optimum = problem.dual(solution.A, solution.KA).sum() / _RADIAL_C
        return optimum, rbf_feature_gradient(F, solution.A, K, kernel.gamma) / _RADIAL_C

    def block(self, network: Any, own: np.ndarray) -> Block:
        F = features(network, self.X[self.sample])
        problem = times(self.problem.subset(self.sample), _RADIAL_C)
        kernel = radial_kernel(F, self.m)
        solution = solve_dual(problem, kernel(F, F), tol=_TOL)
        return Block(network, solution.A, solution.intercept, np.zeros(0), None, (kernel, F))


def radial_kernel(F: np.ndarray, machines: int) -> Kernel:
    """The RBF kernel of the features' mean squared difference.

    The network sets their scale, but tanh limits it. So where more machines than features must find
    room in the layer, the kernel is sharper.
    """
    d = F.shape[1]
    return Kernel("rbf", _GAMMA * max(machines / d, 1) ** 2 / d)
