"""The kernel of the default autoencoder's decoder."""

from dataclasses import dataclass

import numpy as np

from .standard import Kernel


@dataclass(frozen=True)
class RadialKernel:
    """A linear kernel plus RBF kernels of three widths, each half as wide and high as the last.

    With ``r = exp(-gamma |f - g|^2)``, it is ``k = f.g + r + r^4 / 2 + r^16 / 4``. A ``gamma``
    of 0 leaves the linear part and a constant, which an intercept makes irrelevant.

    Examples
    --------
    >>> F = np.array([[0.0], [1.0]])
    >>> RadialKernel(0.1)(F, F).round(3)
    array([[1.75, 1.29],
           [1.29, 2.75]])
    """

    gamma: float

    def __call__(self, F: np.ndarray, G: np.ndarray) -> np.ndarray:
        """Return the kernel matrix, of shape (len(F), len(G))."""
        wide, middle, narrow = self._bumps(F, G)
        return F @ G.T + wide + middle / 2 + narrow / 4

    def gradient(self, F: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Turn an objective's symmetric ``slope`` in ``kernel(F, F)`` into its gradient in F."""
        wide, middle, narrow = self._bumps(F, F)
        pull = self.gamma * slope * (wide + 2 * middle + 4 * narrow)
        return (2 * slope + 4 * pull) @ F - 4 * pull.sum(axis=1)[:, None] * F

    def _bumps(self, F: np.ndarray, G: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        wide = Kernel("rbf", self.gamma)(F, G)
        middle = (wide**2) ** 2
        return wide, middle, (middle**2) ** 2
