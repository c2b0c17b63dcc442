"""Adam on a network and its machines together, with either of two guards against overfitting.

The network is only asked for features, and given the gradient in them. That is ``-A @ w.T``, the
thesis' (3.15) with ``A`` read off the residuals. The constants were chosen on the development
tables of chapter 19.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import repeat
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import huber

from ..._rows import Fold
from ...dual import Problem
from ...network.contract import Schedule
from ...network.relu import ReluNetworks
from ...network.stacked import Networks
from ..adam import adam_step
from ..base import DivergenceError
from .heads import Block, LinearHead, fit_head

DIVERGED = "Training diverged. Lower learning_rate (now {})."
_DECAY, _WARM_UP = 0.05, 0.05
_MEMORY = 0.1  # of the running average, as a share of the steps so far
_CHECKS, _JUDGED = 40, 4000  # validations in a run, and the most rows in each
_WORSE = 1.02  # a loss this many times the best, after twice its steps, ends the run


class Descent:
    """One vector holds the network's parameters, and then those of its ``head``."""

    def __init__(self, network: Any, head: LinearHead, start: np.ndarray, rate: float) -> None:
        self.network, self.head, self.rate = network, head, rate
        self.count = len(network.parameters)
        self.parameters = np.r_[network.parameters, start].astype(np.float32)
        self.gradient = np.zeros_like(self.parameters)
        self.moments = np.zeros((2, len(self.parameters)), np.float32)

    def evaluate(self, X: np.ndarray, batch: Any, rng: np.random.Generator) -> float:
        """Return the loss of the ``batch``, whose rows are ``X``, and keep its gradient."""
        ours, heads = slice(self.count), slice(self.count, None)
        self.network.parameters[:] = self.parameters[ours]
        memory, F = self.network.forward(X, rng)
        F = np.asarray(F, np.float32)
        if not np.isfinite(F).all():
            raise DivergenceError(DIVERGED.format(self.rate))
        loss, pull = self.head.pull(self.parameters[heads], self.gradient[heads], F, batch)
        self.gradient[ours] = self.network.backward(memory, np.asarray(pull, np.float32))
        return loss

    def step(self, number: int, rate: float, decay: np.ndarray) -> float:
        return adam_step(self.parameters, self.gradient, decay, self.moments, rate, number)

    def block(self, parameters: np.ndarray) -> Block:
        self.network.parameters[:] = parameters[: self.count]
        return self.head.block(self.network, parameters[self.count :])


def train_with_penalty(
    shape: tuple[int, int],
    X: np.ndarray,
    problem: Problem,
    schedule: Schedule,
    rng: np.random.Generator,
    tick: Callable[[], object],
    start: Networks | None = None,
) -> Block:
    """Lower (15.4) for ``shape`` = (d, H) stacked networks, at a rate that falls as a cosine."""
    steps, size, rate = schedule
    (n, m), d = problem.targets.shape, shape[0]
    basis = None
    if X.shape[1] > n and start is None and not sparse.issparse(X):
        basis = np.linalg.qr(X.T)[0]  # the penalty keeps the first layer in the span of the rows
        X = X @ basis
    network = ReluNetworks(X.shape[1], *shape)
    network.draw(np.sqrt(max((X * X).sum() / n, 1)), rng)
    machines = np.r_[rng.normal(0, 0.1, d * m), np.zeros(m)]
    if start is not None:
        network.load(start)
        machines = fit_head(start.features(X), problem).ravel()

    unit = max(problem.costs.max(), 1.0)  # dividing by it keeps single precision in range
    X = _with_ones(X)
    descent = Descent(network, LinearHead(X, problem.times(1 / unit), np.arange(n)), machines, rate)
    network.parameters = descent.parameters[: descent.count]  # a view needs no copying
    decay = np.r_[network.are_weights(), np.ones(d * m), np.zeros(m)] * size / n / unit
    decay = decay.astype(np.float32)
    batches: Iterator[Any] = repeat(slice(None)) if size == n else _batches(np.arange(n), size, rng)
    objective = np.empty(steps)
    for step, batch in zip(range(steps), batches):
        loss = descent.evaluate(X[batch], batch, rng)
        penalty = descent.step(step + 1, rate * (1 + np.cos(np.pi * step / steps)) / 2, decay)
        objective[step] = (loss + penalty) * unit * n / size
        tick()
    block = descent.block(descent.parameters)
    return replace(block, networks=network.export(basis), history={"primal": objective})


def train_with_stopping(
    network: Any,
    X: np.ndarray,
    problem: Problem,
    fold: Fold,
    schedule: Schedule,
    rng: np.random.Generator,
    tick: Callable[[], object],
    kind: type[LinearHead] = LinearHead,
    warm: bool = False,
) -> Block:
    """Train a copy of ``network``, and keep the running average that does best on the held rows.

    Weight decay is decoupled from Adam's scaling (Loshchilov and Hutter, 2019). A ``warm`` network
    is trained already. It gets worse while the rate is high, so it is not stopped.
    """
    steps, size, rate = schedule
    rows, held = fold
    held = rng.permutation(held)[:_JUDGED]
    size = min(size, len(rows))
    problem = problem.times(1 / (problem.costs[rows].mean() or 1.0))
    judge, X_held = problem.subset(held), X[held].astype(np.float32)
    network, head = deepcopy(network), kind(X, problem, rows)
    descent = Descent(network, head, head.start(network, warm), rate)
    average = descent.parameters.copy()
    no_decay = np.zeros_like(average)

    lowest, best_step = np.inf, 0
    losses, objective, validation = [], [], []
    for step, batch in zip(range(1, steps + 1), _batches(rows, size, rng)):
        losses.append(descent.evaluate(X[batch].astype(np.float32), batch, rng) / size)
        now = rate * min(step / _WARM_UP, (steps + 1 - step) / (1 - _WARM_UP)) / steps
        descent.parameters *= np.float32(1 - now * _DECAY)
        descent.step(step, now, no_decay)
        average += np.float32(1 / (1 + _MEMORY * step)) * (descent.parameters - average)
        tick()
        if step % ceil(steps / _CHECKS) and step < steps:
            continue

        objective.append(np.mean(losses))
        losses.clear()
        block = descent.block(average)
        error = _mean_loss(judge, block.outputs(X_held)) if len(held) else 0.0
        validation.append(error)
        if error <= lowest or not best_step:
            best, lowest, best_step = deepcopy(block), error, step
        elif error > _WORSE * lowest and step > 2 * best_step + steps / 8 and not warm:
            break
    history = {"primal": np.array(objective)}
    if len(held):
        history["validation_loss"] = np.array(validation)
    return replace(best, history=history)


def _with_ones(X: np.ndarray) -> np.ndarray:
    ones = np.ones((X.shape[0], 1))
    if sparse.issparse(X):
        return sparse.hstack([X, ones], "csr", np.float32)
    return np.ascontiguousarray(np.hstack([X, ones]), np.float32)


def _mean_loss(problem: Problem, outputs: np.ndarray) -> float:
    """The squared slack with no tube. Beyond 2 it grows as a line, or for a class not at all."""
    residual = problem.targets - outputs
    costs = np.where(residual > 0, problem.upper, -problem.lower)
    one_sided = problem.lower * problem.upper == 0
    sizes = np.where(one_sided, np.minimum(np.abs(residual), 2), residual)
    return float(np.vdot(costs, 2 * huber(2, sizes)) / len(outputs))


def _batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Whole batches without end, in a new order for each epoch."""
    while True:
        order = rng.permutation(rows)
        for first in range(0, len(rows) - size + 1, size):
            yield order[first : first + size]
