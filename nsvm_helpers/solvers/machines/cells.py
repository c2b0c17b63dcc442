"""Least-squares machines on the layer's kernel, at a cost that is linear in the rows.

With the squared error and no tube, the dual is a linear system (Suykens and Vandewalle, 1999b).
Its matrix has a block for each cell (Meister and Steinwart, 2016), plus the scores' part, of low
rank. So each cell is solved by itself for the targets, the scores and a constant, and the Woodbury
identity joins the answers. Only that last, small step depends on the weight of the scores.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans

from ...dual import Problem
from ...kernels.layer import nearest
from ...kernels.learned import LearnedKernel
from .. import cholesky
from ..folds import label_rows

_ONE_CELL, _CELL, _LARGEST = 4500, 2000, 4000  # distinct rows; a cell's cost is their cube
_SINGLE = 1e6  # the condition number up to which single precision serves a search


def choose_centres(Z: np.ndarray, kernel: LearnedKernel, seed: int) -> np.ndarray | None:
    """The centres of k-means among the bent rows, with any cell that is too large split again."""
    distinct = np.unique(label_rows(Z), return_index=True)[1]
    if len(distinct) <= _ONE_CELL:
        return None
    V = np.vstack([kernel.bend(Z[k]) for k in np.array_split(distinct, len(distinct) // _CELL)])
    rng = np.random.default_rng(seed)

    def divide(rows: np.ndarray) -> np.ndarray:
        count = len(rows) // _CELL
        means = KMeans(count, init="random", n_init=1, max_iter=10, random_state=seed % 2**32)
        return means.fit(rows[rng.permutation(len(rows))[: 200 * count]]).cluster_centers_

    centres = divide(V)
    for _ in range(20):
        cells = nearest(V, centres)
        large = np.bincount(cells, minlength=len(centres)) > _LARGEST
        if not large.any():
            break
        parts = [divide(V[cells == cell]) for cell in np.flatnonzero(large)]
        centres = np.vstack([centres[~large], *parts])
    return centres


@dataclass
class _System:
    """Machines with the same costs. ``columns`` are their targets, the scores and a constant."""

    machines: np.ndarray
    costs: np.ndarray
    columns: np.ndarray
    solved: np.ndarray  # (K + diag(1 / costs))^-1 columns, with K the cells' part of the kernel
    fitted: np.ndarray  # K @ solved


class LeastSquares:
    """A problem with the squared error, to be passed to :func:`solve_cells` and then asked."""

    def __init__(self, problem: Problem, scores: np.ndarray) -> None:
        self.shape, self.scores, self.systems = problem.targets.shape, scores, []
        alike = label_rows(problem.upper.T)
        for machines in (np.flatnonzero(alike == k) for k in range(alike.max() + 1)):
            columns = np.c_[problem.targets[:, machines], scores, np.ones(len(scores))]
            empty = np.zeros((2, *columns.shape))
            self.systems.append(_System(machines, problem.upper[:, machines[0]], columns, *empty))

    def roughness(self) -> float:
        """The squared norm that the cells' kernel would need, to stand in for one score."""
        norms = []
        for system in self.systems:
            m = len(system.machines)
            G = system.columns[:, m:].T @ system.solved[:, m:]
            norms.append(np.mean(G.diagonal()[:-1] - G[-1, :-1] ** 2 / (G[-1, -1] or 1)))
        return float(np.mean(norms))

    def machines(self, linear: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A, KA and the intercepts, when the kernel has ``linear`` times the scores' product."""
        (A, KA), intercept = np.zeros((2, *self.shape)), np.zeros(self.shape[1])
        width = self.scores.shape[1]
        sizes = np.append(np.full(width, linear), 1)[:, None]
        penalty = np.diag(np.append(np.ones(width), 0))  # the intercept is free
        for system in (system for system in self.systems if system.costs.any()):
            c, m = system.machines, len(system.machines)
            # z has each machine's weights on the scores, and then its intercept.
            G = sizes * (system.columns[:, m:].T @ system.solved)
            z = np.linalg.solve(G[:, m:] + penalty, G[:, :m])
            A[:, c] = system.solved[:, :m] - system.solved[:, m:] @ z
            KA[:, c] = system.fitted[:, :m] - system.fitted[:, m:] @ z + self.scores @ z[:-1]
            intercept[c] = z[-1]
        return A, KA, intercept


def solve_cells(
    problem: LeastSquares,
    cells: np.ndarray,
    Z: np.ndarray,
    kernel: LearnedKernel,
    parallel: Callable[..., Any] = map,
    roughly: bool = False,
) -> None:
    """Fill in the problem's systems. They share each cell's matrix, which is then dropped."""

    def solve(rows: np.ndarray) -> None:
        same = label_rows(Z[rows])  # equal rows are one heavier row, with their mean target
        points = Z[rows[np.unique(same, return_index=True)[1]]]
        K = kernel(points, points)
        for system in problem.systems:
            costs, columns = system.costs[rows], system.columns[rows]
            totals = np.bincount(same, costs)
            shares = costs / np.where(totals > 0, totals, 1)[same]
            means = sparse.csr_array((shares, (same, np.arange(len(rows))))) @ columns
            a = _ridge(K, totals, means, roughly)
            # A row has its share of the joint coefficient, plus what its own target adds.
            own = costs[:, None] * (columns - means[same])
            system.solved[rows] = own + shares[:, None] * a[same]
            system.fitted[rows] = (K @ a)[same]

    members = pd.Series(cells).groupby(cells).indices.values()
    list(parallel(solve, sorted(members, key=len, reverse=True)))


def _ridge(K: np.ndarray, costs: np.ndarray, columns: np.ndarray, roughly: bool) -> np.ndarray:
    """Solve ``(K + diag(1 / costs)) a = columns`` on the rows that have a cost."""
    a, used = np.zeros_like(columns), np.flatnonzero(costs)
    if len(used):
        single = roughly and K.diagonal() @ costs < _SINGLE and costs[used].min() > 1e-30
        real = np.float32 if single else np.float64
        M: np.ndarray = K.astype(real, copy=len(used) == len(K))
        M = M if len(used) == len(K) else M.take(used, 0).take(used, 1)
        M.flat[:: len(M) + 1] += np.maximum(1 / costs[used], 1e-11 * M.diagonal())
        cholesky.factorise(M)
        a[used] = cholesky.solve(M, columns[used])
    return a
