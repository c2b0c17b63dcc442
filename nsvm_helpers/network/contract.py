"""What the default solver asks of a network, whoever wrote it."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from .._checks import check_count, check_number
from .stacked import Networks

_ROWS_AT_ONCE, _VALUES_AT_ONCE = 512, 2**20  # at most, outside training


class Network(Protocol):
    """The contract for ``network=``. Any class with these four members will do.

    Two more are optional. ``scaling`` says how the rows are prepared: ``"columns"``, the default,
    standardises each column; ``"shared"`` uses one mean and one deviation for all, as pixels need;
    and None only fills the gaps. Those two take no text, and make ``kernel="auto"`` linear.
    ``schedule(n_rows)`` returns the number of steps, the batch size and Adam's highest rate, in
    place of those for a dense network.

    A fit first tries the network on a few rows, and warns if ``backward`` disagrees with finite
    differences. Rows come as float32 in training and as float64 afterwards. Derive your class from
    scikit-learn's ``BaseEstimator`` to reach its settings as ``network__name``.

    Examples
    --------
    >>> import numpy as np
    >>> class Waves:
    ...     def start(self, X, rng):
    ...         self.parameters = rng.normal(0, 0.5, X.shape[1] * 8)
    ...         return self
    ...
    ...     def forward(self, X, rng=None):
    ...         angles = X @ self.parameters.reshape(-1, 8)
    ...         return (X, angles), np.sin(angles)
    ...
    ...     def backward(self, memory, gradient):
    ...         X, angles = memory
    ...         return (X.T @ (gradient * np.cos(angles))).ravel()
    >>> from nsvm_helpers import NSVMClassifier, load_dataset
    >>> X, y = load_dataset("iris")
    >>> model = NSVMClassifier(network=Waves(), kernel="linear", random_state=0)
    >>> model.fit(X, y).score(X, y) > 0.9
    True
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

        ``rng`` is given only in training, for dropout or distortions. Without it, a row's features
        must depend on that row alone.
        """

    def backward(self, memory: Any, gradient: np.ndarray) -> np.ndarray:
        """Turn an objective's ``gradient`` in the features into one in ``parameters``."""


class Schedule(NamedTuple):
    steps: int
    batch: int
    rate: float


def schedule(network: Any, n_rows: int, rbf: bool = False) -> Schedule:
    """The network's own, or else 40 epochs within limits, and a step more for every 200 rows.

    Under ``rbf`` machines, large batches and a high rate let a network memorise its rows.
    """
    if hasattr(network, "schedule"):
        steps, batch, rate = network.schedule(n_rows)
        return Schedule(
            check_count("A schedule's steps", steps),
            check_count("A schedule's batch", batch),
            check_number("A schedule's rate", rate, above=0),
        )
    steps = int(np.clip(n_rows * 0.14, 400, 3000) + n_rows // 200)
    return Schedule(steps, 64, 0.005) if rbf else Schedule(steps, 256, 0.015)


def features(network: Any, X: np.ndarray) -> np.ndarray:
    """The features alone, in bounded memory."""
    if isinstance(network, Networks):
        return network.features(X)
    size = int(np.clip(_VALUES_AT_ONCE // X.shape[1], 1, _ROWS_AT_ONCE))
    parts = []
    for first in range(0, len(X), size):
        # Copies both ways, since a network may write on its rows or reuse its array of features.
        _, F = network.forward(np.copy(X[first : first + size]), None)
        parts.append(np.array(F, X.dtype))
    return np.vstack(parts)
