"""Flattened images: their shape, their patches, and small random distortions of them."""

from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._jit import jit

_SMALLEST = 8  # side. A first size below it must therefore count channels.


def read_shape(shape: Any, n_columns: int) -> tuple[tuple[int, int, int], bool]:
    """The height, width and channels, and whether a row holds one whole channel after another."""
    sizes = list(shape) if np.ndim(shape) == 1 else []
    if len(sizes) not in (2, 3) or not all(isinstance(s, Integral) and int(s) > 0 for s in sizes):
        raise ValueError(
            f"shape must be (height, width) or (height, width, channels); got {shape!r}."
        )
    planar = len(sizes) == 3 and sizes[0] < _SMALLEST
    if planar:
        channels, height, width = map(int, sizes)
    else:
        height, width = map(int, sizes[:2])
        channels = int(sizes[2]) if len(sizes) == 3 else 1
    named = " x ".join(map(str, sizes))
    if min(height, width) < _SMALLEST:
        raise ValueError(f"Images must be at least {_SMALLEST} x {_SMALLEST}; got {named}.")
    values = height * width * channels
    if values != n_columns:
        raise ValueError(f"An image of {named} has {values} values, but X has {n_columns} columns.")
    return (height, width, channels), bool(planar)


@cache
def patch_index(height: int, width: int, channels: int, side: int) -> np.ndarray:
    """Row p lists where, in a flat image, the values of the patch around pixel p are.

    A place beyond the edge points just past the end, where the caller keeps a 0.
    """
    size = height * width * channels
    rim = side // 2, side // 2
    places = np.arange(size, dtype=np.uint32).reshape(height, width, channels)
    places = np.pad(places, (rim, rim, (0, 0)), constant_values=size)
    return sliding_window_view(places, (side, side, channels)).reshape(height * width, -1).copy()


def distort(images: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """Shift, turn, stretch and shear each of the (n, height, width, channels) images at random.

    Normal noise of deviation ``size`` is added to the identity matrix, and to a shift that is
    measured in half sides. What comes in from beyond the edge is 0.
    """
    maps = np.eye(2, 3) + rng.normal(0, size, (len(images), 2, 3))
    maps[:, :, 2] *= np.array(images.shape[1:3]) / 2
    return _resample(np.ascontiguousarray(images), maps)


@jit
def _resample(images: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """Each pixel is read, from the four nearest, where its map sends it from the centre."""
    n, height, width, channels = images.shape
    result = np.zeros_like(images)
    middle, centre = (height - 1) / 2, (width - 1) / 2
    for k in range(n):
        (a, b, c), (d, e, f) = maps[k, 0], maps[k, 1]
        for i in range(height):
            for j in range(width):
                y = a * (i - middle) + b * (j - centre) + c + middle
                x = d * (i - middle) + e * (j - centre) + f + centre
                top, left = int(np.floor(y)), int(np.floor(x))
                for row in range(max(top, 0), min(top + 2, height)):
                    for column in range(max(left, 0), min(left + 2, width)):
                        weight = (1 - abs(y - row)) * (1 - abs(x - column))
                        for channel in range(channels):
                            result[k, i, j, channel] += weight * images[k, row, column, channel]
    return result
