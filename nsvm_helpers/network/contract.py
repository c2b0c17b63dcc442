"""What the default solver asks of a network, whoever wrote it."""

from copy import deepcopy
from typing import Any, NamedTuple, Protocol

import numpy as np

from .stacked import Networks

_ROWS, _VALUES = 512, 2**20  # at most, at a time, outside training


class Network(Protocol):
    """The contract for ``network=``. Any class with these four members will do.

    Two more are optional. ``scaling`` says how the rows are prepared: ``"columns"``, the default,
    standardises each column; ``"shared"`` uses one mean and one deviation for all, as pixels need;
    and None only fills the gaps. ``schedule(n_rows)`` returns the number of steps, the batch size
    and Adam's highest rate, in place of those for a :class:`~nsvm_helpers.DenseNetwork`.
    """

    parameters: np.ndarray
    """One flat array of floats. The solver overwrites it, so read it afresh in every pass."""

    def start(self, X: np.ndarray, rng: np.random.Generator) -> "Network":
        """Return an untrained network for the prepared rows ``X``, with the other three members.

        It is called on a copy, once for each fold, so it may set ``parameters`` and return self.
        """

    def forward(
        self, X: np.ndarray, rng: np.random.Generator | None = None
    ) -> tuple[Any, np.ndarray]:
        """Return whatever ``backward`` will need, and a row of features for each row of ``X``.

        ``rng`` is given only in training, for dropout or distortions.
        """

    def backward(self, memory: Any, gradient: np.ndarray) -> np.ndarray:
        """Turn an objective's ``gradient`` in the features into one in ``parameters``."""


class Schedule(NamedTuple):
    steps: int
    batch: int
    rate: float


def schedule(network: Any, n_rows: int) -> Schedule:
    """The network's own, or else 40 epochs within limits, and a step more for every 200 rows."""
    if hasattr(network, "schedule"):
        return Schedule(*network.schedule(n_rows))
    return Schedule(int(np.clip(n_rows * 0.14, 400, 3000) + n_rows // 200), 256, 0.015)


def features(network: Any, X: np.ndarray) -> np.ndarray:
    """The features alone, in bounded memory."""
    if isinstance(network, Networks):
        return network.features(X)
    size = int(np.clip(_VALUES // X.shape[1], 1, _ROWS))
    parts = [network.forward(X[k : k + size], None)[1] for k in range(0, len(X), size)]
    return np.vstack(parts, dtype=X.dtype)


def check_contract(network: Any, X: np.ndarray) -> None:
    """Try a started network on a few rows, and name the first thing that is amiss."""
    network, name = deepcopy(network), type(network).__name__
    flat = getattr(network, "parameters", None)
    if not (isinstance(flat, np.ndarray) and flat.ndim == 1 and flat.dtype.kind == "f"):
        raise ValueError(
            f"start must return a network whose parameters are one flat array of floats; "
            f"it returned {name}."
        )
    result = network.forward(X, np.random.default_rng(0))
    if not (isinstance(result, tuple) and len(result) == 2):
        raise ValueError(f"{name}.forward must return a pair: a memory, and the features.")
    memory, F = result
    if np.ndim(F) != 2 or len(F) != len(X):
        raise ValueError(f"For {len(X)} rows, {name} gave features of shape {np.shape(F)}.")
    if (shape := np.shape(network.backward(memory, np.ones_like(F)))) != flat.shape:
        raise ValueError(f"{name}.backward gave the shape {shape} for {len(flat)} parameters.")
    before = features(network, X)
    flat += np.random.default_rng(0).normal(size=len(flat))
    if len(flat) and before.any() and np.array_equal(before, features(network, X)):
        raise ValueError(f"{name}.forward ignores changes to parameters. Read them in every pass.")
