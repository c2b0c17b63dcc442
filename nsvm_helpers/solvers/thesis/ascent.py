"""The thesis' machines while they are trained. Each machine is a row of the arrays here."""

from dataclasses import dataclass

import numpy as np

from ...dual import Problem
from .sweeps import ascend


@dataclass(frozen=True)
class Epoch:
    """The machines after an epoch's sweeps."""

    A: np.ndarray
    KA: np.ndarray
    w: list[np.ndarray]  # for each block of networks
    intercept: np.ndarray
    error: float
    dual: float


class Ascent:
    """Every alpha, and what it climbs. ``readers[k]`` are the machines that read block k."""

    def __init__(
        self, problem: Problem, shares: np.ndarray, classes: bool, separate: bool, start: float
    ) -> None:
        m = problem.targets.shape[1]
        self.readers = [slice(c, c + 1) for c in range(m)] if separate else [slice(0, m)]
        self.classes = classes
        self.epsilon = problem.epsilon
        self.targets = problem.targets.T.copy()
        self.shares = shares.T.copy()  # of a machine's whole weight
        self.boxes = np.stack([problem.upper.T, -problem.lower.T], axis=2).copy()
        self.alphas = np.minimum(start, self.boxes)

    def climb(
        self, features: list[np.ndarray], sweeps: int, rate: float, P1: float, P2: float
    ) -> Epoch:
        """Sweep alpha up the penalised dual, and set each intercept to the mean residual."""
        targets, alphas, boxes = self.targets, self.alphas, self.boxes
        for F, c in zip(features, self.readers):
            ascend(F, targets[c], alphas[c], boxes[c], sweeps, rate, self.epsilon, P1, P2)
        A = alphas[..., 0] - alphas[..., 1]
        w = [A[c] @ F for F, c in zip(features, self.readers)]
        KA = np.concatenate([w_c @ F.T for w_c, F in zip(w, features)])
        intercept = np.vecdot(self.shares, targets - KA)
        dual = np.vdot(A, targets - KA / 2) - self.epsilon * alphas.sum()
        return Epoch(A, KA, w, intercept, self.error(KA + intercept[:, None]), dual)

    def error(self, outputs: np.ndarray) -> float:
        """The weighted error rate, or mean squared error."""
        targets = self.targets
        if not self.classes:
            return float(np.vdot(self.shares, (targets - outputs) ** 2)) / len(targets)
        if len(targets) == 1:
            wrong = (outputs[0] > 0) != (targets[0] > 0)
        else:
            wrong = outputs.argmax(axis=0) != targets.argmax(axis=0)
        return round(float(self.shares[0] @ wrong), 12)  # equal counts must tie, in any order

    def constant_error(self) -> float:
        return self.error(np.vecdot(self.shares, self.targets)[:, None])
