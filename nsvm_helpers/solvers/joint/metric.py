"""Learn the kernel on the inputs, and the C that goes with it, by Adam on batches of rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._rows import Fold, label_rows
from ...kernels.inputs import InputKernel
from ..adam import adam_step
from ..threads import Threads
from .likelihood import FLOOR, SHARED, Likelihood
from .prepare import Scaled
from .recipe import Recipe

_BATCH, _STEPS, _RATE = 256, (50, 100), 0.25
_PATCHES, _PATCH = 4, 32  # half of a batch is patches of near neighbours, which show fine detail
_ROWS = 200_000
_SHARPER, _NOISIER, _TRIES = (1, 4, 16, 64, 256), (1, 16), 2  # starts, and batches to compare them
_SCREENED, _BINS, _DETAIL = 20_000, 16, 0.4  # rows, and the share of the variance, for `_detailed`
_PRIORS = 0.25, 1.0, 4.0, 4.0  # precisions of the logarithms: shared, weights, slopes and rises
_LABEL_NOISE = 0.3  # exact labels would reward a kernel that crushes each class to a point


class Table(NamedTuple):
    """The rows that some machines know."""

    X: np.ndarray
    Y: np.ndarray  # centred
    costs: np.ndarray
    class_sizes: np.ndarray  # of each row's class


@dataclass(frozen=True)
class Metric:
    """Each input's relevance, the kernel on the inputs times that, and the C that suits it."""

    relevance: np.ndarray
    kernel: InputKernel
    slopes: np.ndarray  # the straight part of the kernel is the inner product of rows times these
    C: float
    error: float  # about the mean squared error of such a machine


def learn_metrics(
    recipe: Recipe, data: Scaled, folds: list[Fold], seed: int, threads: Threads
) -> tuple[Metric | None, list[Metric | None]]:
    """Learn a metric on each fold's training rows. That for all the rows is their geometric mean.

    With many inputs and few rows the likelihood can fit noise. A metric that has seen no held-out
    row lets validation notice.
    """
    splits = [train for train, _ in folds] or [np.arange(len(data.targets))]
    if recipe.kernel != "mixed":
        return None, [None] * len(splits)
    likelihood = Likelihood(data.X[:: len(data.X) // _ROWS + 1])

    def learn(k: int) -> tuple[np.ndarray, float]:
        rng = np.random.default_rng([seed, 3, k])
        rows = rng.permutation(splits[k])[:_ROWS]
        return _descend(likelihood, data, rows, recipe.weigh_inputs, rng, threads.tick)

    logs, errors = zip(*threads(learn, range(len(splits))))
    restate = partial(_metric, likelihood, data.unit)
    return restate(np.mean(logs, axis=0), np.mean(errors)), list(map(restate, logs, errors))


def _metric(likelihood: Likelihood, unit: float, logs: np.ndarray, error: float) -> Metric:
    """Restate the settings for inputs times a relevance of mean 1, and a kernel of size 1."""
    s = likelihood.settings(logs.astype(float))
    relevance = s.weights / s.weights.mean()
    sizes = np.array([1, s.smooth_size, s.round_size])
    pieces = likelihood.pieces
    stretch = relevance[pieces.columns]
    kernel = InputKernel(
        replace(pieces, lower=stretch * pieces.lower, upper=stretch * pieces.upper),
        s.rises,
        float(s.smooth_scale * s.weights.mean()),
        s.round_scale / relevance,
        sizes / sizes.sum(),
    )
    noise = s.noise + FLOOR * (1 + sizes.sum() + likelihood.squares @ s.slopes**2)
    slopes = s.slopes / relevance / np.sqrt(sizes.sum())
    return Metric(relevance, kernel, slopes, float(sizes.sum() / noise / unit), float(error))


def _descend(
    likelihood: Likelihood,
    data: Scaled,
    rows: np.ndarray,
    weigh: bool,
    rng: np.random.Generator,
    tick: Callable[[], object],
) -> tuple[np.ndarray, float]:
    """The logarithms that Adam finds, and their error. Unless ``weigh``, only shared ones move."""
    counts = SHARED, likelihood.D, likelihood.D, len(likelihood.pieces.columns)
    prior = np.repeat(_PRIORS, counts).astype(np.float32)
    moves = np.repeat([1, weigh, weigh, weigh], counts)
    tables = _tables(data, rows)
    if not tables:
        return np.zeros_like(prior), 1.0
    logs = _start(likelihood, tables[0], data.dates, rng)
    moments = np.zeros((2, len(prior)), np.float32)
    steps = int(np.clip(len(rows) // 20, *_STEPS))
    label_noise = _LABEL_NOISE if data.classes else 0.0
    errors = [1.0]
    for step, table in zip(range(steps), cycle(tables)):
        X, Y, costs, _ = table
        batch = _draw_batch(table, likelihood.settings(logs).weights, rng)
        targets = Y[batch] + rng.normal(0, label_noise, Y[batch].shape)
        # A batch stands for all the rows, and several machines for a little more than one.
        evidence = len(X) / len(batch) * np.sqrt(min(Y.shape[1], 3))
        rate = _RATE * min(1, 2 - 2 * step / steps)
        with suppress(np.linalg.LinAlgError):  # a batch whose matrix rounding has spoilt is skipped
            found = likelihood(logs, X[batch], targets, costs[batch])
            gradient = (evidence * moves * found.gradient).astype(np.float32)
            adam_step(logs, gradient, prior, moments, rate, step + 1)
            errors.append(found.error - label_noise**2)
        tick()
    return logs, float(np.mean(errors[-steps // 4 :]))


def _start(
    likelihood: Likelihood, table: Table, dates: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    """The likeliest of a few widths. To a wide kernel fine detail is noise, and has no slope.

    Detail may also lie along a date or another input alone, where the other inputs would hide it.
    """
    X, Y, costs, _ = table
    batches = [_draw_batch(table, np.ones(X.shape[1], np.float32), rng) for _ in range(_TRIES)]

    def value(start: tuple[float, float, int | None]) -> float:
        factor, noise, column = start
        logs = likelihood.sharpened(factor, noise, column)
        try:
            values = [likelihood(logs, X[k], Y[k], costs[k]).value for k in batches]
        except np.linalg.LinAlgError:
            return np.inf
        return np.mean(values) + np.log(factor) ** 2 / 2

    starts = product(_SHARPER, _NOISIER, [None, *dates, *_detailed(X, Y[:, 0])])
    return likelihood.sharpened(*min(starts, key=value))


def _detailed(X: np.ndarray, y: np.ndarray) -> list[int]:
    """The input, if any, along which the next row tells far more of a target than its bin does."""
    X, y = X[:_SCREENED], y[:_SCREENED] - y[:_SCREENED].mean()
    if len(y) < _BATCH:
        return []
    ordered = y[np.argsort(X, axis=0, kind="stable")]
    by_next = (ordered[1:] * ordered[:-1]).sum(axis=0)
    by_bin = sum(len(part) * part.mean(axis=0) ** 2 for part in np.array_split(ordered, _BINS))
    gains = by_next - by_bin
    return [int(gains.argmax())] if gains.max() > _DETAIL * (y @ y) else []


def _tables(data: Scaled, rows: np.ndarray) -> list[Table]:
    """One for each set of machines that know the same rows."""
    weights = data.capped[rows]
    alike = label_rows(weights.T > 0)
    tables = []
    for label in range(alike.max() + 1):
        costs = weights[:, alike == label].mean(axis=1)
        known = rows[costs > 0]
        Y = data.targets[known][:, alike == label]
        if len(known) > 1 and np.ptp(Y, axis=0).any():
            X = data.X[known].astype(np.float32)
            classes = label_rows(Y) if data.classes else np.zeros(len(Y), int)
            sizes = np.bincount(classes)[classes]
            tables.append(Table(X, Y - Y.mean(axis=0), costs[costs > 0] / data.unit, sizes))
    return tables


def _draw_batch(table: Table, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random rows, with all classes equally likely, and the nearest neighbours of the first few."""
    X = table.X
    if len(X) <= _BATCH:
        return np.arange(len(X))
    waits = rng.exponential(table.class_sizes)  # the first to end are a weighted sample
    rows = np.sort(np.argpartition(waits, _BATCH)[:_BATCH])
    rng.shuffle(rows)
    Z = X * weights
    distances = np.einsum("ij,ij->i", Z, Z) - 2 * Z[rows[:_PATCHES]] @ Z.T
    patches = np.argpartition(distances, _PATCH, axis=1)[:, :_PATCH]
    return pd.unique(np.r_[np.sort(patches.ravel()), rows])[:_BATCH]
