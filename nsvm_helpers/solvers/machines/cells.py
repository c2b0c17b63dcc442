"""Cells of near neighbours. Each gets machines of its own, so the cost is linear in the rows.

These are the localised SVMs of Meister and Steinwart (2016).
"""

from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from ..._rows import label_rows
from ...machines import coordinates, nearest

_ONE_CELL = 4500  # the size up to which a table is not divided
_SMALLEST, _CELL, _LARGEST = 50, 2000, 4000  # a cell's least, usual and greatest size


def choose_sites(kernel: Any, points: np.ndarray, seed: int) -> np.ndarray | None:
    """The means of k-means, with any cell that is too large split again. None is one cell.

    A cell's features have a row for each row, and a column for every few *distinct* rows. Its
    size is the geometric mean of those two counts.
    """
    if kernel is None or len(points) <= _ONE_CELL:
        return None
    _, first, counts = np.unique(label_rows(points), return_index=True, return_counts=True)
    if len(first) * len(points) <= _ONE_CELL**2:
        return None
    V = coordinates(kernel, points[first])
    rng = np.random.default_rng(seed)

    def sizes(cells: np.ndarray) -> np.ndarray:
        return np.sqrt(np.bincount(cells) * np.bincount(cells, counts))

    def divide(rows: np.ndarray, size: float) -> np.ndarray:
        count = min(int(size // _CELL), len(rows))
        means = KMeans(count, init="random", n_init=1, max_iter=10, random_state=seed % 2**32)
        sample = rng.permutation(rows)[: 200 * count]
        return means.fit(V[sample]).cluster_centers_

    sites = V.mean(axis=0, keepdims=True)
    for _ in range(20):
        cells = nearest(V, sites)
        parts = [
            divide(np.flatnonzero(cells == cell), size) if size > _LARGEST else sites[[cell]]
            for cell, size in enumerate(sizes(cells))
        ]
        if all(len(part) == 1 for part in parts):
            break
        sites = np.vstack(parts)
    # A few stray rows are too few for machines of their own, and their site would give them away.
    large_enough = sizes(nearest(V, sites)) >= _SMALLEST
    return sites[np.flatnonzero(large_enough)]
