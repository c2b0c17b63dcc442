"""The dual problem that classification, regression and the autoencoder share.

With features ``F`` (samples x d) and signed coefficients ``A`` (samples x machines), each machine
maximises ``W = sum(A * targets) - epsilon * sum(|A|) - |F.T @ A|^2 / 2`` over a box, subject to
``sum(A) = 0``. For classes ``A = alpha * y``, which gives T(3.6); for regression
``A = alpha* - alpha``, which gives T(3.9) and T(4.2). A squared loss opens the box, and adds the
term ``-sum(A^2 / C) / 2``.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

__all__ = ["Problem", "feature_gradient", "rbf_feature_gradient"]


@dataclass(frozen=True)
class Problem:
    """Targets and box of several machines that read the same samples.

    All three arrays have shape (n_samples, n_machines). A sample whose box is [0, 0] has no
    influence on that machine. Every method returns one value for each machine. If ``squared``,
    a slack costs half its square, and ``-lower`` and ``upper`` are only the costs on either side.
    """

    targets: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    epsilon: float = 0.0
    squared: bool = False

    @classmethod
    def classification(
        cls, signs: np.ndarray, C: float | np.ndarray = 1.0, squared: bool = False
    ) -> Self:
        """Labels of +1 and -1 with ``0 <= alpha <= C``.

        ``C`` is a number, or has a cost for each entry, each machine or else each row.
        """
        signs = _columns(signs)
        C = _costs(C, signs)
        lower = np.where(signs < 0, -C, 0.0)
        upper = np.where(signs > 0, C, 0.0)
        return cls(signs, lower, upper, 0.0, squared)

    @classmethod
    def regression(
        cls,
        targets: np.ndarray,
        C: float | np.ndarray = 1.0,
        epsilon: float = 0.1,
        squared: bool = False,
    ) -> Self:
        """Real targets with a tube of half-width ``epsilon`` and ``0 <= alpha, alpha* <= C``."""
        targets = _columns(targets)
        box = _costs(C, targets)
        return cls(targets, -box, box, epsilon, squared)

    @property
    def costs(self) -> np.ndarray:
        """The C of each sample in each machine."""
        return np.maximum(self.upper, -self.lower)

    def times(self, factor: float) -> Self:
        """The same problem with every cost multiplied."""
        return replace(self, lower=factor * self.lower, upper=factor * self.upper)

    @property
    def ridge(self) -> np.ndarray:
        """What the loss adds to the kernel's diagonal."""
        if not self.squared:
            return np.zeros_like(self.upper)
        return 1 / np.where(self.costs > 0, self.costs, np.inf)

    def vectors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Of a problem with one machine: targets, the two bounds on a coefficient, and ridge."""
        lower, upper = self.lower, self.upper
        if self.squared:
            lower = np.where(lower < 0, -np.inf, 0)
            upper = np.where(upper > 0, np.inf, 0)
        return self.targets.ravel(), lower.ravel(), upper.ravel(), self.ridge.ravel()

    def subset(self, rows: Any = slice(None), machines: Any = slice(None)) -> Self:
        """The same problem on some of the samples or some of the machines."""
        return replace(
            self,
            targets=self.targets[rows][:, machines],
            lower=self.lower[rows][:, machines],
            upper=self.upper[rows][:, machines],
        )

    def loss(self, outputs: np.ndarray) -> np.ndarray:
        """C times the sum of the slacks: the hinge loss or the epsilon-insensitive loss."""
        if np.ndim(outputs) == 1 and self.targets.shape[1] == 1:
            outputs = _columns(outputs)  # a vector would broadcast to a square
        residual = self.targets - outputs
        too_low = np.maximum(residual - self.epsilon, 0)
        too_high = np.maximum(-residual - self.epsilon, 0)
        if self.squared:
            too_low, too_high = too_low**2 / 2, too_high**2 / 2
        return (self.upper * too_low - self.lower * too_high).sum(axis=0)

    def dual(self, A: np.ndarray, KA: np.ndarray) -> np.ndarray:
        """The dual objective W. ``KA`` is the kernel matrix times ``A``, or ``F @ (F.T @ A)``."""
        A, KA = _columns(A), _columns(KA)
        if self.squared:
            KA = KA + self.ridge * A
        return (A * (self.targets - KA / 2) - self.epsilon * np.abs(A)).sum(axis=0)

    def primal(self, A: np.ndarray, KA: np.ndarray, intercept: float | np.ndarray) -> np.ndarray:
        """The primal objective T(3.3) of the machine whose outputs are ``KA + intercept``."""
        A, KA = _columns(A), _columns(KA)
        return (A * KA).sum(axis=0) / 2 + self.loss(KA + intercept)

    def gap(self, A: np.ndarray, KA: np.ndarray, intercept: float | np.ndarray) -> np.ndarray:
        """Primal minus dual, relative to the larger of the two. It is 0 at the optimum."""
        primal, dual = self.primal(A, KA, intercept), self.dual(A, KA)
        size = np.maximum(np.abs(primal), np.abs(dual))
        return np.divide(primal - dual, size, out=np.zeros_like(size), where=size > 0)


@dataclass(frozen=True)
class Loss:
    """What a machine pays for a slack."""

    name: str
    one_sided: bool  # a label of +1 or -1 may be overshot for nothing
    squared: bool

    def problem(self, targets: np.ndarray, costs: np.ndarray, epsilon: float = 0.0) -> Problem:
        if self.one_sided:
            return Problem.classification(targets, costs, self.squared)
        return Problem.regression(targets, costs, epsilon, self.squared)


HINGE = Loss("hinge", one_sided=True, squared=False)
SQUARED_HINGE = Loss("squared_hinge", one_sided=True, squared=True)
TUBE = Loss("epsilon_insensitive", one_sided=False, squared=False)
SQUARED_ERROR = Loss("squared_error", one_sided=False, squared=True)
LOSSES = {loss.name: loss for loss in (HINGE, SQUARED_HINGE, TUBE, SQUARED_ERROR)}


def feature_gradient(F: np.ndarray, A: np.ndarray) -> np.ndarray:
    """The derivative of W, summed over the machines, in each feature: T(3.15), T(3.20), T(4.5)."""
    A = _columns(A)
    return -A @ (A.T @ F)


def rbf_feature_gradient(F: np.ndarray, A: np.ndarray, K: np.ndarray, gamma: float) -> np.ndarray:
    """The same when the kernel matrix ``K`` is ``exp(-gamma |f - f'|^2)``: see chapter 20."""
    springs = (_columns(A) @ _columns(A).T) * K
    return 2 * gamma * (springs.sum(axis=1)[:, None] * F - springs @ F)


def _columns(values: np.ndarray) -> np.ndarray:
    return np.asarray(values, dtype=float).reshape(len(values), -1)


def _costs(C: float | np.ndarray, targets: np.ndarray) -> np.ndarray:
    n, m = targets.shape
    costs = np.asarray(C, dtype=float)
    if costs.shape == (n,) and n != m:
        costs = costs[:, None]
    if costs.shape not in ((), (1,), (m,), (1, 1), (1, m), (n, 1), (n, m)):
        raise ValueError(f"C has shape {costs.shape}, but the targets have {n} rows of {m}.")
    if not (costs >= 0).all():
        raise ValueError("C must be 0 or more.")
    return costs * np.ones_like(targets)
