"""The default solver's kernel on the feature layer, for least-squares machines."""

from dataclasses import dataclass

import numpy as np

from .learned import LearnedKernel
from .standard import kernel_product


@dataclass(frozen=True)
class LayerKernel:
    """A linear kernel on the networks' scores, plus a learned kernel on the weighted inputs.

    ``k = linear * s.s' + [both rows lie in one cell] * inputs(z, z')``

    A row of the layer is the features of each block and then ``z``. Its scores ``s`` are those of
    the blocks' own machines, clipped to ``limit`` and averaged. Its cell is the nearest of the
    ``centres``. The kernel needs no more of a row than its *summary*: cell, scores and ``z``.
    """

    heads: list[np.ndarray]  # for each block, w with b as its last row
    limit: float | None
    linear: float
    inputs: LearnedKernel
    centres: np.ndarray | None = None  # among the bent inputs; None is one cell

    @property
    def n_learned(self) -> int:
        return sum(len(head) - 1 for head in self.heads)

    def __call__(self, F: np.ndarray, G: np.ndarray) -> np.ndarray:
        """Return the kernel matrix of two feature layers."""
        return self.between(self.summarise(F), self.summarise(G))

    def summarise(self, F: np.ndarray) -> np.ndarray:
        *blocks, Z = np.split(F, np.cumsum([len(head) - 1 for head in self.heads]), axis=1)
        scores = [block @ head[:-1] + head[-1] for block, head in zip(blocks, self.heads)]
        scores = scores if self.limit is None else np.clip(scores, -self.limit, self.limit)
        cells = np.zeros(len(F))
        if self.centres is not None:
            cells = nearest(self.inputs.bend(Z), self.centres)
        return np.column_stack([cells, np.mean(scores, axis=0), Z])

    def split(self, summary: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells, the scores and the weighted inputs."""
        end = 1 + self.heads[0].shape[1]
        return summary[:, 0], summary[:, 1:end], summary[:, end:]

    def between(self, summary: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The kernel matrix of two summaries."""
        (cells, S, Z), (other_cells, other_S, other_Z) = self.split(summary), self.split(other)
        K = self.inputs(Z, other_Z)
        K *= cells[:, None] == other_cells
        K += (self.linear * S) @ other_S.T
        return K

    def times(self, F: np.ndarray, support: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """``between(summarise(F), support) @ weights``, which visits only each row's own cell."""
        (cells, S, Z), (homes, known, Z_known) = self.split(self.summarise(F)), self.split(support)
        result = self.linear * S @ (known.T @ weights)
        for cell in np.unique(cells):
            rows, near = cells == cell, homes == cell
            result[rows] += kernel_product(self.inputs, Z[rows], Z_known[near], weights[near])
        return result


def nearest(V: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of the centre nearest to each row."""
    sizes = (centres * centres).sum(axis=1) / 2
    parts = np.array_split(V, len(V) // 2048 + 1)
    return np.concatenate([(sizes - part @ centres.T).argmin(axis=1) for part in parts])
