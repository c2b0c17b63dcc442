"""Solved machines as plain arrays: what turns a feature layer into outputs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .kernels import kernel_product


@dataclass(frozen=True)
class Machines:
    """In each cell, ``F @ weights + kernel(F, centres) @ coefficients + intercept``.

    A row's cell is that of the nearest of the ``sites``. With no sites there is one cell.
    """

    weights: np.ndarray  # (cells, features, machines)
    intercepts: np.ndarray  # (cells, machines)
    kernel: Any
    centres: np.ndarray  # (centres, features)
    coefficients: np.ndarray  # (centres, machines)
    homes: np.ndarray  # the cell of each centre
    sites: np.ndarray | None = None

    @classmethod
    def linear(cls, weights: np.ndarray, intercept: np.ndarray) -> Self:
        d, m = weights.shape
        return cls.in_one_cell(weights, intercept, None, np.zeros((0, d)), np.zeros((0, m)))

    @classmethod
    def in_one_cell(
        cls,
        weights: np.ndarray,
        intercept: np.ndarray,
        kernel: Any,
        centres: np.ndarray,
        coefficients: np.ndarray,
    ) -> Self:
        homes = np.zeros(len(centres), np.int32)
        return cls(weights[None], intercept[None], kernel, centres, coefficients, homes)

    @classmethod
    def join(cls, cells: list[Self], sites: np.ndarray | None) -> Self:
        """The machines of several cells, which have the same kernel."""
        return cls(
            np.concatenate([cell.weights for cell in cells]),
            np.concatenate([cell.intercepts for cell in cells]),
            cells[0].kernel,
            np.concatenate([cell.centres for cell in cells]),
            np.concatenate([cell.coefficients for cell in cells]),
            np.concatenate([cell.homes + k for k, cell in enumerate(cells)]),
            sites,
        )

    @property
    def intercept(self) -> np.ndarray:
        return self.intercepts.mean(axis=0)

    def outputs(self, F: np.ndarray) -> np.ndarray:
        cells = find_cells(self.kernel, F, self.sites)
        result = np.empty((len(F), self.intercepts.shape[1]))
        for cell in np.unique(cells):
            rows = cells == cell
            own = self.homes == cell
            points = F[rows]
            centres = self.centres[own].astype(float)
            local = kernel_product(self.kernel, points, centres, self.coefficients[own])
            result[rows] = points @ self.weights[cell] + local + self.intercepts[cell]
        return result


@dataclass(frozen=True)
class MixedMachines:
    """A ``share`` of the networks' scores, plus machines on the inputs that the layer carries.

    A row of the layer is the features of each block, and then the inputs. Its scores are those of
    the blocks' own machines, clipped to ``limit`` and averaged.
    """

    heads: list[np.ndarray]  # for each block, w with b as its last row
    limit: float
    share: float | np.ndarray
    on_inputs: Machines

    @property
    def intercept(self) -> np.ndarray:
        return self.on_inputs.intercept

    def outputs(self, F: np.ndarray) -> np.ndarray:
        ends = np.cumsum([len(head) - 1 for head in self.heads])
        *blocks, inputs = np.split(F, ends, axis=1)
        scores = [block @ head[:-1] + head[-1] for block, head in zip(blocks, self.heads)]
        mean = np.clip(scores, -self.limit, self.limit).mean(axis=0)
        return np.dot(mean, self.share) + self.on_inputs.outputs(inputs)


def coordinates(kernel: Any, F: np.ndarray) -> np.ndarray:
    """The coordinates in which rows are near each other for this kernel."""
    return kernel.bend(F) if hasattr(kernel, "bend") else F


def find_cells(kernel: Any, F: np.ndarray, sites: np.ndarray | None) -> np.ndarray:
    return np.zeros(len(F), int) if sites is None else nearest(coordinates(kernel, F), sites)


def nearest(points: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """The index of the site nearest to each point."""
    half_squares = (sites * sites).sum(axis=1) / 2
    parts = np.array_split(points, len(points) // 2048 + 1)
    return np.concatenate([(half_squares - part @ sites.T).argmin(axis=1) for part in parts])
