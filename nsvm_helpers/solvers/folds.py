"""Which rows a fit holds out, so that no row is judged by a model that has seen its twin."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from .._rows import Fold, label_rows, repeat_by_chance
from .base import Task

_FOLDS, _EIGHTHS = 3, 8
_ONE_HOLDOUT = 2000  # above this many rows, one fifth of them is a steady enough judge
_PROBES, _TWINS = 200, 64  # rows whose neighbours are looked at, and the most twins of a row
_APART = 2  # how many times further than a row's twins the next row lies, at least
_UNUSUAL = 8  # and how many times the usual step from one neighbour to the next that is
_SOME = 0.5  # the share of the rows that must have twins


def make_folds(task: Task, rng: np.random.Generator, stacked: bool) -> list[Fold]:
    """The caller's splits, or else whole groups dealt in order of class or target.

    Unless ``stacked``, the folds' networks are the only ones, so each of two holds out an eighth.
    """
    if isinstance(task.cv, list):
        return task.cv
    n = len(task.targets)
    if task.cv == 0 or n < 2 * _FOLDS:
        return []
    groups = find_twins(task.X) if task.groups is None else pd.factorize(task.groups)[0]
    if groups.max() == 0:
        return []
    n_groups = groups.max() + 1
    if task.cv or (stacked and (n <= _ONE_HOLDOUT or n_groups <= n / 10)):
        piles = min(task.cv or _FOLDS, n_groups)
        held = list(range(piles))
    elif stacked:
        piles, held = 5, [2]
    else:
        piles = min(_EIGHTHS, n_groups)
        held = [piles // 4, 3 * piles // 4]
    pile = _turns(task, groups, rng) % piles
    return [(np.flatnonzero(pile != k), np.flatnonzero(pile == k)) for k in held]


def _turns(task: Task, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """When each row's group is dealt: in order of class or first target, with ties at random."""
    key = task.targets[:, 0]
    if task.classes and task.targets.shape[1] > 1:
        key = task.targets.argmax(axis=1)
    means = np.bincount(groups, key) / np.bincount(groups)
    order = np.lexsort((rng.random(len(means)), means))
    return np.argsort(order)[groups]


def find_twins(X: np.ndarray) -> np.ndarray:
    """Label alike the rows that are far nearer to each other than to the rest, if many rows are."""
    apart = np.arange(X.shape[0])
    if sparse.issparse(X):
        return apart
    same = label_rows(X)
    points = X[np.unique(same, return_index=True)[1]]
    most = min(int(np.sqrt(len(points))), _TWINS)
    if most < 4:
        return apart
    probes = points[:: len(points) // _PROBES + 1]
    search = NearestNeighbors(n_neighbors=most + 1, algorithm="brute").fit(points)
    distances = search.kneighbors(probes)[0][:, 1:] + 1e-6
    jumps = distances[:, 1:] / distances[:, :-1]
    # Among evenly spread rows, these steps have one distribution for every rank.
    steps = np.log(jumps) * np.arange(1, most)
    jumps[steps <= _UNUSUAL * np.median(steps)] = 1
    twinned = np.flatnonzero(jumps.max(axis=1) > _APART)
    if len(twinned) < _SOME * len(probes):
        return apart
    last = jumps[twinned].argmax(axis=1)
    radius = np.median(np.sqrt(distances[twinned, last] * distances[twinned, last + 1]))
    first, second = KDTree(points).query_pairs(radius, output_type="ndarray").T
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(len(points),) * 2)
    labels = connected_components(links, directed=False)[1][same]
    # Large clusters are the shape of the data, which new rows will share.
    return labels if np.bincount(labels).max() <= len(X) / 10 else apart


def merge_copies(task: Task) -> tuple[Task, Callable[[np.ndarray], np.ndarray]]:
    """Make the copies of a row one row with their total weight, which leaves the dual as it is.

    Also return the function that shares its coefficients out among them again.
    """
    if task.groups is not None or isinstance(task.cv, list):
        return task, lambda A: A
    targets = np.where(task.weights > 0, task.targets, np.nan)
    same_inputs = label_rows(task.X)
    same = label_rows(np.c_[same_inputs, targets])
    first = np.unique(same, return_index=True)[1]
    if len(first) == len(same) or repeat_by_chance(task.X, targets, np.ones(len(same))):
        return task, lambda A: A
    total = np.zeros((len(first), targets.shape[1]))
    np.add.at(total, same, task.weights)
    share = task.weights / np.where(total > 0, total, 1)[same]
    inputs = same_inputs[first]
    merged = replace(
        task,
        X=task.X[first],
        targets=task.targets[first],
        weights=total,
        groups=inputs if inputs.max() + 1 < len(inputs) else None,
        hashes=None if task.hashes is None else task.hashes[first],
    )
    return merged, lambda A: A[same] * share
