"""Points that stand for the rows of a table, and are none of them."""

import numpy as np

from ._rows import label_rows

GROUP = 3  # rows to a centre


def make_centres(points: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """The means of groups of distinct points whose ``coordinates`` are near each other.

    No row is used twice. A point that occurs several times may join a group in each of 3 rounds.
    """
    _, first, counts = np.unique(label_rows(points), return_index=True, return_counts=True)
    coordinates = (coordinates - coordinates.mean(axis=0)).astype(np.float32)
    rng = np.random.default_rng(0)
    groups = set()
    for used in range(GROUP):
        rows = rng.permutation(first[counts > used])
        groups |= {tuple(np.sort(rows[group])) for group in _group(coordinates[rows])}
    members = np.array(sorted(groups), int).reshape(-1, GROUP)
    return points[members].mean(axis=1).astype(np.float32)


def _group(V: np.ndarray) -> list[np.ndarray]:
    """Each row that is still free takes its nearest free neighbours."""
    distances = (V * V).sum(axis=1) - 2 * V @ V.T  # squared, less a constant for each row
    taken = np.zeros(len(V), np.float32)
    groups: list[np.ndarray] = []
    for row in range(len(V)):
        if not taken[row] and len(groups) < len(V) // GROUP:
            group = np.argpartition(distances[row] + taken, GROUP - 1)[:GROUP]
            taken[group] = np.inf
            groups.append(group)
    return groups
