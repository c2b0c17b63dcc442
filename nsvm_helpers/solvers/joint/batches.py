"""Train any network under its machines on batches, and stop where held-out rows say.

The network is only asked for features, and given the gradient in them. Weight decay is decoupled
from Adam's scaling (Loshchilov and Hutter, 2019), and the weights that are judged and kept are a
running average. The constants were chosen on the development tables of chapter 19.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from ...dual import Problem
from ...network.contract import Schedule
from ..adam import adam_step
from ..base import DivergenceError
from ..folds import Fold
from .descent import Block
from .heads import LinearHead
from .search import validation_loss

_DECAY, _WARM_UP = 0.05, 0.05
_MEMORY = 0.1  # of the running average, as a share of the steps so far
_CHECKS, _JUDGED = 40, 4000  # validations in a run, and the most rows in each
_WORSE = 1.02  # a loss this many times the best, after twice its steps, ends the run


def train_on_batches(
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
    """Train a copy of ``network`` on the fold's first rows, and judge it on the second.

    A ``warm`` network is trained already. It gets worse while the rate is high, so it runs on.
    """
    (steps, size, rate), network = schedule, deepcopy(network)
    rows, held = fold[0], rng.permutation(fold[1])[:_JUDGED]
    judge, X_held = problem.subset(held), X[held].astype(np.float32)
    unit = np.maximum(problem.upper, -problem.lower)[rows].mean() or 1.0
    head = kind(X, replace(problem, lower=problem.lower / unit, upper=problem.upper / unit), rows)

    # One vector holds the network's parameters and the head's, and a second their running average.
    count, start = len(network.parameters), np.r_[network.parameters, head.start(network, warm)]
    parameters, average = np.array([start, start], np.float32)
    gradient, no_decay = np.zeros((2, len(start)), np.float32)
    moments = np.zeros((2, len(start)), np.float32)

    size, every = min(size, len(rows)), -(-steps // _CHECKS)
    lowest, best_step, total = np.inf, 0, 0.0
    objective, validation = [], []
    for step, batch in zip(range(1, steps + 1), _batches(rows, size, rng)):
        network.parameters[:] = parameters[:count]
        memory, F = network.forward(X[batch].astype(np.float32), rng)
        if not np.isfinite(F := np.asarray(F, np.float32)).all():
            raise DivergenceError(f"Training diverged. Lower learning_rate (now {rate}).")
        loss, pull = head.pull(parameters[count:], gradient[count:], F, batch)
        gradient[:count] = network.backward(memory, pull.astype(np.float32, copy=False))
        total += loss

        now = rate * min(step / _WARM_UP, (steps + 1 - step) / (1 - _WARM_UP)) / steps
        parameters *= np.float32(1 - now * _DECAY)
        adam_step(parameters, gradient, no_decay, moments, now, step)
        average += np.float32(1 / (1 + _MEMORY * step)) * (parameters - average)
        tick()

        if step % every == 0 or step == steps:
            objective.append(total / size / ((step - 1) % every + 1))
            network.parameters[:], total = average[:count], 0.0
            block = head.block(network, average[count:])
            if len(held):
                validation.append(validation_loss(judge, block.outputs(X_held)) / unit / len(held))
            if not (validation and best_step) or validation[-1] < lowest:
                best, lowest, best_step = deepcopy(block), min([lowest, *validation[-1:]]), step
            elif validation[-1] > _WORSE * lowest and step > 2 * best_step + steps / 8 and not warm:
                break
    w, b = best.weights.astype(float), best.intercept.astype(float)
    losses = np.array(validation) if validation else None
    return replace(best, weights=w, intercept=b, objective=np.array(objective), validation=losses)


def _batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Whole batches without end, in a new order for each epoch."""
    while True:
        order = rng.permutation(rows)
        for first in range(0, len(rows) - size + 1, size):
            yield order[first : first + size]
