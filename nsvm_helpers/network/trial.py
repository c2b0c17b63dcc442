"""Try a user's network on a few rows before it is trained, and name the first thing amiss."""

from copy import deepcopy
from typing import Any

import numpy as np

from .._checks import warn
from .contract import features

_LENGTHS = 1e-2, 1e-3, 1e-4  # of finite differences: a kink spoils long ones, and rounding short
_TOL = 0.05  # relative, and wide enough for half precision


def check_contract(network: Any, X: np.ndarray) -> None:
    """``network`` is what ``start`` returned, and stays as it is."""
    network = deepcopy(network)
    shape = _check_members(network, X)
    flat = network.parameters
    flat += np.random.default_rng(0).normal(0, 0.01, len(flat))  # away from zeros and kinks
    together = features(network, X)
    alone = np.vstack([features(network, row[None]) for row in X])
    if np.abs(alone - together).max() > _TOL * np.abs(together).max():
        raise ValueError(
            "Outside training, a row's features must depend on that row alone, but this network's "
            "are random or change with the batch. Look at its dropout and its normalisation."
        )
    if len(flat):
        _check_gradient(network, X, shape)


def _check_members(network: Any, X: np.ndarray) -> tuple[int, ...]:
    """One pass forward and one backward. Return the shape of the features."""
    name = type(network).__name__
    flat = getattr(network, "parameters", None)
    if not (isinstance(flat, np.ndarray) and flat.ndim == 1 and flat.dtype.kind == "f"):
        raise ValueError(
            f"start must return a network whose parameters are one flat array of floats; "
            f"it returned {name}, with {_describe(flat)}."
        )
    for method in "forward", "backward":
        if not hasattr(network, method):
            raise ValueError(f"A network needs the method {method}, which {name} lacks.")
    result = network.forward(X.copy(), np.random.default_rng(0))
    if not (isinstance(result, tuple) and len(result) == 2):
        raise ValueError(f"{name}.forward must return a pair: a memory, and the features.")
    memory, F = result
    if not (isinstance(F, np.ndarray) and F.ndim == 2 and len(F) == len(X) and F.size):
        raise ValueError(f"For {len(X)} rows, the network's features were {_describe(F)}.")
    if not np.isfinite(F).all():
        raise ValueError("The network's features are NaN or infinite before any training.")
    gradient = network.backward(memory, np.ones(F.shape, np.float32))
    if not (isinstance(gradient, np.ndarray) and gradient.shape == flat.shape):
        raise ValueError(f"{name}.backward gave {_describe(gradient)} for {len(flat)} parameters.")
    if not np.isfinite(gradient).all():
        raise ValueError("The network's gradient is NaN or infinite before any training.")
    return F.shape


def _check_gradient(network: Any, X: np.ndarray, shape: tuple[int, ...]) -> None:
    """Compare ``backward`` with finite differences, along a random way uphill."""
    rng = np.random.default_rng(1)
    start = network.parameters.copy()
    pull = rng.normal(size=shape).astype(np.float32)

    def forward(move: Any) -> tuple[Any, np.ndarray]:
        network.parameters[:] = start + move
        return network.forward(X.copy(), np.random.default_rng(0))

    def height(move: np.ndarray) -> float:
        _, F = forward(move)
        return float(np.vdot(pull, F.astype(float)))

    memory, _ = forward(0)
    gradient = network.backward(memory, pull.copy())
    way = np.where(gradient < 0, -1, 1) * rng.uniform(0.5, 1.5, len(start)) / np.sqrt(len(start))
    claimed = gradient @ way
    found = [(height(h * way) - height(-h * way)) / (2 * h) for h in _LENGTHS]
    if claimed and not any(found):
        raise ValueError("forward ignores changes to parameters. Read them in every pass.")
    if not np.isclose(found, claimed, rtol=_TOL, atol=0).any():
        warn(
            f"The network's gradient seems wrong: backward gives a slope of {claimed:.3g} where "
            f"finite differences of forward give {found[1]:.3g}."
        )


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} of shape {value.shape}"
    return "None" if value is None else f"a {type(value).__name__}"
