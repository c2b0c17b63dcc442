"""What the NSVM classifier and regressor share: the way from a table to a solver's task."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from scipy import sparse
from sklearn.base import clone, is_classifier

from .._checks import check_choice
from ..solvers.base import Earlier, Task
from ..solvers.joint import JointDescent
from ..tables.counts import spread_counts
from ..tables.splits import encoding_splits, read_splits
from ._base import BaseNSVM

_LOSSES = {
    "classification": ("hinge", "squared_hinge", "squared_error"),
    "regression": ("epsilon_insensitive", "squared_error"),
}


@dataclass(repr=False, eq=False, kw_only=True)
class SupervisedNSVM(BaseNSVM):
    columns: Sequence[str] | None = None
    loss: str = "auto"
    cv: Any = None
    network: Any = None
    n_jobs: int | None = None
    warm_start: bool = False

    def _train(
        self,
        table: Any,
        y: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        sample_weight: Any,
        groups: Any,
    ) -> None:
        """Encode the table and solve. ``targets`` and ``weights`` are ``y`` for the machines."""
        kind: Any = "classification" if is_classifier(self) else "regression"
        default_solver = isinstance(self._solver(), JointDescent)
        settings = self._task_settings()
        network = _copy_network(self.network)
        earlier = self._earlier(default_solver, targets.shape[1])
        check_choice("loss", self.loss, ("auto", *_LOSSES[kind]))

        # Leave out the rows without weight, and repeat those whose weight is a count.
        weights = np.broadcast_to(weights.reshape(len(targets), -1), targets.shape)
        known = np.where(weights > 0, targets, np.nan)
        rows = np.flatnonzero(weights.any(axis=1))
        counts = np.asarray(sample_weight)
        if default_solver and counts.ndim == 1:
            repeated = spread_counts(_take(table, rows), known[rows], counts[rows])
            rows = rows[repeated]
        copies = np.bincount(rows)
        weights = weights[rows] / copies[rows, None]
        cv, groups = read_splits(self.cv, groups, table, y, rows)
        table = _take(table, rows)

        encoding = self._encoding()
        rng = settings["rng"]
        splits = encoding_splits(cv, groups, len(rows))
        row_weights = weights.max(axis=1)
        indicators = None
        if earlier:
            X = encoding.refresh(table, known[rows], rng, splits, row_weights)
        elif getattr(network, "scaling", "columns") == "columns":
            X, indicators = encoding.fit_transform(
                table, known[rows], rng, enrich=default_solver, splits=splits, weights=row_weights
            )
        else:  # such a network knows a column by its place, which encoding text would shift
            X = encoding.fit_numbers(table, allow_nan=True)

        task = Task(
            kind,
            X,
            targets[rows],
            weights,
            indicators=indicators,
            loss=None if self.loss == "auto" else self.loss,
            cv=cv,
            groups=groups,
            subjects=groups,
            network=network,
            n_jobs=_count_threads(self.n_jobs),
            earlier=earlier,
            hashes=_hash_rows(table) if default_solver else None,
            dates=tuple(encoding.dates(self.n_features_in_)),
            labels=kind == "classification" and y.ndim == 2,
            **settings,
        )
        self._solve(task, rows)

    def _earlier(self, default_solver: bool, n_machines: int) -> Earlier | None:
        check_choice("warm_start", self.warm_start, (True, False))
        if self.warm_start and not default_solver:
            raise ValueError("warm_start=True needs the default solver, JointDescent.")
        if not hasattr(self, "model_"):
            return None
        count = len(self.intercept_)
        if count != n_machines:
            raise ValueError(f"warm_start needs {count} target(s), as before; y has {n_machines}.")
        return Earlier(self.model_, self.settings_)


def _take(table: Any, rows: np.ndarray) -> Any:
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def _copy_network(network: Any) -> Any:
    if network is None:
        return None
    if isinstance(network, type) or not hasattr(network, "start"):
        raise ValueError(
            "network must be None or an object with a method start, such as DenseNetwork() or, for "
            f"PyTorch, TorchNetwork(module); got {network!r}."
        )
    return clone(network, safe=False)


def _hash_rows(table: Any) -> np.ndarray:
    """A hash of each row as the caller gave it, plus the number of equal rows before it."""
    if sparse.issparse(table):
        table = table @ np.random.default_rng(0).random(table.shape[1])
    if isinstance(table, pd.DataFrame):  # one gap among the new rows turns whole numbers to floats
        numeric = [label for label, dtype in table.dtypes.items() if dtype.kind in "biuf"]
        table = table.astype(dict.fromkeys(numeric, float))
    hashes = pd.util.hash_pandas_object(pd.DataFrame(table), index=False).to_numpy()
    equal_before = pd.Series(hashes).groupby(hashes).cumcount()
    return hashes + equal_before.to_numpy(np.uint64)


def _count_threads(n_jobs: Any) -> int:
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
    count = int(n_jobs)
    return count if count > 0 else max(cpu_count() + 1 + count, 1)
