"""The one judge: machines that never saw some rows choose C and the mix, and show their errors."""

from dataclasses import replace

import numpy as np
from scipy.special import huber

from ..._rows import Fold
from ...calibration import Calibration, LabelCalibration, rough_log_loss
from ...dual import Problem
from ...intervals import Spread
from ...model import Model
from ..base import Task
from ..machines.reduced import ReducedSet
from ..machines.solve import Features, Solved, solve_machines
from ..threads import Threads
from .layer import FeatureMap, Layer, share_of
from .prepare import Scaled
from .recipe import Recipe

_JUDGED = 1500  # held-out rows of a fold that are enough
_RUNG, _RUNGS = 4.0, 4  # the ladder of C: its factor, and how many rungs it has either way
_DOUBT = 4  # a rung from the first guess must earn its square over this, in log likelihood
_TRUST = 0.25  # half of what normal errors would earn, since the folds also chose the networks
_SHARES = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99])


class FoldMachines:
    """Those of one fold in one cell. They train on the first ``count`` rows, and hold the rest."""

    def __init__(self, problem: Problem, layer: Layer, count: int, unit: float) -> None:
        train, held = slice(count), slice(count, None)
        reduced = ReducedSet(layer.kernel, layer.slopes, layer.points[train])
        F = reduced.features(layer.points)
        self.noise = unit * reduced.missed(F[train])
        self.problem = problem.subset(train).times(_with_noise(layer.C, self.noise))
        self.features = Features(F[train], self.problem.costs.mean(axis=1))
        self.F_held = F[held].copy()  # lets go of the rest
        self.scores, self.held_scores = layer.scores[train], layer.scores[held]
        self.last: Solved | None = None

    def outputs(self, factor: float, shares: list[float], afresh: bool) -> np.ndarray:
        """The held rows' outputs for each share, all of which are solved together."""
        own = self.problem.times(factor)
        targets = np.hstack([own.targets - share * self.scores for share in shares])
        lower, upper = np.tile(own.lower, len(shares)), np.tile(own.upper, len(shares))
        problem = replace(own, targets=targets, lower=lower, upper=upper)
        start = None if afresh else self.last
        self.last = solve_machines(problem, self.features, start, roughly=True)
        rests = np.hsplit(self.F_held @ self.last.weights + self.last.intercept, len(shares))
        return np.array([share * self.held_scores + rest for share, rest in zip(shares, rests)])


class HeldOut:
    """The held-out ``rows`` of all the folds, each of which has a feature map of its own."""

    def __init__(
        self,
        problem: Problem,
        data: Scaled,
        folds: list[Fold],
        maps: list[FeatureMap],
        cells: np.ndarray,
        threads: Threads,
    ) -> None:
        def prepare(split: tuple[int, np.ndarray, np.ndarray]) -> FoldMachines:
            k, train, held = split
            rows = np.r_[train, held]
            layer = maps[k].read(data.X[rows])
            threads.tick()
            return FoldMachines(problem.subset(rows), layer, len(train), data.unit)

        splits = [(k, *split) for k, fold in enumerate(folds) for split in _by_cell(fold, cells, k)]
        self.machines = threads(prepare, splits)
        self.rows, self.met = np.zeros(0, int), np.zeros(0, bool)
        for k, _, held in splits:
            trained, _ = folds[k]
            self.rows = np.r_[self.rows, held]
            self.met = np.r_[self.met, _has_met(data.targets[trained], data.targets[held])]
        self.targets, self.weights = data.targets[self.rows], data.capped[self.rows]
        self.data, self.squared, self.threads = data, problem.squared, threads

    def first_guess(self, C: float) -> float:
        """The C for machines on centres, if this one suits the exact machines."""
        noises = [own.noise for own in self.machines] or [0.0]
        return _with_noise(C, float(np.mean(noises)))

    def choose(
        self, guess: float, C: float | None, mix: float | None
    ) -> tuple[float, float, np.ndarray]:
        """C and the mix, unless they are given, and the held-out outputs with them.

        Each is an average, weighted by how well it does, so that thin evidence moves it little.
        """
        if not self.machines:
            return C or guess, 1.0 if mix is None else mix, self.targets
        share = None if mix is None else share_of(mix)
        if C is None:
            factor, share = self._climb(share)
            C = float(factor * guess)
        if share is None:
            share, _ = self._best_share(C / guess, None)
        if mix is None:
            mix = float(share / (1 - share))
        [outputs] = self.outputs(C / guess, [share_of(mix)])
        self.machines.clear()  # their features are as large as the last machines'
        return C, mix, outputs

    def outputs(self, factor: float, shares: list[float], afresh: bool = True) -> np.ndarray:
        """With ``factor`` times the first guess at C: shape (shares, held rows, machines)."""
        found = self.threads(lambda own: own.outputs(factor, shares, afresh), self.machines)
        return np.concatenate(found, axis=1)

    def calibrate(self, outputs: np.ndarray, labels: bool) -> Calibration | LabelCalibration:
        if labels:
            return LabelCalibration.fit(outputs, self.targets, self.weights)
        met = self.met  # a fold says nothing of a class that it has never met
        return Calibration.fit(outputs[met], self.targets[met], self.weights[met, 0])

    def spread(self, outputs: np.ndarray, model: Model, task: Task) -> Spread | None:
        """Fit the intervals to what the folds would have predicted, with the trend and floor."""
        inputs = self.data.X[self.rows]
        relevance = np.ones(inputs.shape[1]) if model.relevance is None else model.relevance.copy()
        targets = self.targets
        if model.trend:
            trend = model.trend(task.X[self.rows])
            targets, outputs = targets + trend, outputs + trend
            relevance[model.trend.columns] = relevance.max()
        assert model.floor is not None
        outputs = np.maximum(outputs, model.target_scaling.apply(model.floor))
        groups = self.rows if task.subjects is None else task.subjects[self.rows]
        return Spread.fit(inputs, relevance, outputs, targets - outputs, self.weights, groups)

    def _climb(self, share: float | None) -> tuple[float, float]:
        """Go down the ladder while the loss falls, or else up. Return the mean factor and share."""
        shares, losses = {}, {}
        shares[0], losses[0] = self._best_share(1.0, share)
        for step in -1, 1:
            for rung in range(step, step * (_RUNGS + 1), step):
                shares[rung], losses[rung] = self._best_share(_RUNG**rung, share)
                if losses[rung] >= losses[rung - step]:
                    break
            if losses[step] < losses[0]:
                break
        rungs = np.array(list(losses))
        belief = self._belief(list(losses.values())) * np.exp(-(rungs**2) / _DOUBT)
        factor = _RUNG ** np.average(rungs, weights=belief)
        return factor, np.average(list(shares.values()), weights=belief)

    def _best_share(self, factor: float, share: float | None) -> tuple[float, float]:
        """A share and its loss. Outputs are taken to be linear in it, as with the squared error."""
        if share is not None:
            [outputs] = self.outputs(factor, [share], afresh=False)
            return share, self._loss(outputs)
        without, whole = self.outputs(factor, [0.0, 1.0], afresh=False)
        losses = [self._loss(without + share * (whole - without)) for share in _SHARES]
        best = float(np.average(_SHARES, weights=self._belief(losses)))
        return best, self._loss(without + best * (whole - without))

    def _loss(self, outputs: np.ndarray) -> float:
        if self.data.classes:
            return rough_log_loss(self.targets * outputs, self.weights)
        if self.squared:
            return np.vdot(self.weights, huber(2, self.targets - outputs))
        return np.vdot(self.weights, np.abs(self.targets - outputs))  # a tube aims at the median

    def _belief(self, losses: list[float]) -> np.ndarray:
        """The first factor of (15.13). Padding gives even a perfect fit a ratio."""
        padded = np.array(losses) + 1e-12 * self.weights.sum() + 1e-300
        return (padded.min() / padded) ** (_TRUST * len(self.rows))


def choose_tube(
    recipe: Recipe, data: Scaled, folds: list[Fold], maps: list[FeatureMap]
) -> tuple[float, float]:
    """Epsilon, and the slack at which the loss pulls as hard as a squared one with the same C.

    Both follow the networks' median error, on held-out rows if there are any.
    """
    if recipe.loss.squared or data.classes:
        return recipe.epsilon or 0.0, 1.0
    judged = [held for _, held in folds] or [np.arange(len(data.targets))]
    errors = []
    for rows, feature_map in zip(judged, maps):
        error = np.abs(data.targets[rows] - feature_map.blocks[0].outputs(data.X[rows]))
        errors.extend(error[data.weights[rows] > 0])
    median = float(np.median(errors or [0.0]))
    epsilon = median / 2 if recipe.epsilon is None else recipe.epsilon
    return epsilon, max(median, 0.01)


def _with_noise(C: float, noise: float) -> float:
    """What the centres miss is noise to their machines, and adds to 1 / C."""
    return float(1 / (1 / C + noise))


def _by_cell(fold: Fold, cells: np.ndarray, seed: int) -> list[Fold]:
    """The fold within cells drawn at random, until they hold out rows enough."""
    train, held = fold
    splits: list[Fold] = []
    for cell in np.random.default_rng(seed).permutation(np.unique(cells[held])):
        own = train[cells[train] == cell]
        # A held-out group may have a cell to itself.
        splits.append((own if len(own) else train[:_JUDGED], held[cells[held] == cell]))
        if sum(len(rows) for _, rows in splits) >= _JUDGED:
            break
    return splits


def _has_met(trained: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Whether each ``held`` row's class, and some other, occur among the ``trained``."""
    unknown = (held > 0) & ~(trained > 0).any(axis=0)
    return ~unknown.any(axis=1) & (np.ptp(trained) > 0)
