"""What the three NSVMs share: their settings, the call to a solver, and its records."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from .._checks import check_count, check_number
from ..importance import importances
from ..model import Model
from ..solvers.base import Solver, Task
from ..solvers.joint import JointDescent
from ..solvers.threads import libraries_on_one_thread
from ._reading import Estimator

_BATCH_ROWS = 2**16  # of the feature layer at a time


@dataclass(repr=False, eq=False, kw_only=True)
class BaseNSVM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    n_components: int | str = field(default="auto", kw_only=False)
    C: float | str = "auto"
    kernel: str = "auto"
    solver: Solver | None = None
    random_state: Any = None
    verbose: bool = False

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The feature layer of each row, which is usually wider than ``n_components``.

        First come the blocks of ``n_components`` learned features each: the block trained on all
        rows, then one for each fold that was kept. With the mixed kernel, the encoded and scaled
        inputs follow, each times its relevance. ``NSVMRegressor(3)`` on a small table of 4 numeric
        columns gives 4 x 3 + 4 = 16. With ``kernel="linear"`` and ``keep_folds=False`` there are
        exactly ``n_components``, as for an autoencoder. With dense networks, which over 1024 rows
        get by default, each of two blocks is the 128 units of a network's last layer.
        """
        inputs = self._inputs(X)
        return _refuse_overflow(self.model_.features(inputs))

    def set_params(self, **params: Any) -> Self:
        """Change settings. With no solver given, ``solver__name`` reaches the default solver.

        So does a bare name that only the solver has: ``set_params(**settings_)`` repeats a fit.
        """
        own = self.get_params(deep=False)
        solver = params.get("solver", self.solver)
        if solver is None:
            solver = self._default_solver()
        if isinstance(solver, Solver):
            bare = solver.get_params().keys() - own.keys()
            params = {f"solver__{k}" if k in bare else k: value for k, value in params.items()}
        if "epsilon" not in own and params.get("epsilon") == 0:  # a classifier's, in settings_
            del params["epsilon"]
        if any(name.startswith("solver__") for name in params):
            params["solver"] = solver
        if any(name.startswith("network__") for name in params):
            network = params.get("network", own.get("network"))
            if not hasattr(network, "set_params"):
                raise ValueError(
                    "To set network__name, network must be a scikit-learn BaseEstimator, such as "
                    f"DenseNetwork(); got {network!r}."
                )
        return super().set_params(**params)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Names for the columns of ``transform``."""
        if getattr(self, "columns", None) is not None:  # scikit-learn knows only those columns
            input_features = None
        return super().get_feature_names_out(input_features)

    @property
    def _n_features_out(self) -> int:
        row = np.zeros((1, len(self._sources())))
        return self.model_.features(row).shape[1]

    def _sources(self) -> np.ndarray:
        """For each encoded column, which of the caller's it comes from."""
        return self._encoding().sources(self.n_features_in_)

    def _answer(self, question: Callable[[Model, Any], np.ndarray], inputs: Any) -> np.ndarray:
        """One of the model's methods on encoded rows, in bounded memory."""
        batches = (inputs[k : k + _BATCH_ROWS] for k in range(0, inputs.shape[0], _BATCH_ROWS))
        answers = [self.model_.answer(question, batch) for batch in batches]
        return _refuse_overflow(np.concatenate(answers))

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        return self._answer(Model.outputs, self._inputs(X))

    def _default_solver(self) -> Solver:
        return JointDescent()

    def _solver(self) -> Solver:
        return self._default_solver() if self.solver is None else self.solver

    def _task_settings(self) -> dict[str, Any]:
        """Check the settings that all three NSVMs have, as fields of a task. "auto" is None."""
        solver = self._solver()
        if not isinstance(solver, Solver):
            raise ValueError(f"solver must be None or, say, PenalizedAscent(); got {solver!r}.")
        d = self.n_components
        epsilon = getattr(self, "epsilon", 0.0)
        return {
            "n_components": None if d == "auto" else check_count("n_components", d),
            "C": None if self.C == "auto" else check_number("C", self.C, above=0),
            "epsilon": None if epsilon == "auto" else check_number("epsilon", epsilon, least=0),
            "kernel": None if self.kernel == "auto" else self.kernel,
            "rng": _generator(self.random_state),
            "verbose": bool(self.verbose),
        }

    def _solve(self, task: Task, rows: np.ndarray) -> None:
        """Train, and keep the records. Row i of the task is the caller's ``rows[i]``."""
        with libraries_on_one_thread():
            training = self._solver().solve(task)
            if task.kind != "autoencoding":
                shares = importances(training.model, task.X, self._sources(), task.classes)
                self.feature_importances_ = np.pad(shares, (0, self.n_features_in_ - len(shares)))
        A = np.zeros((rows.max() + 1, training.A.shape[1]))
        np.add.at(A, rows, training.A)
        self.support_ = np.flatnonzero(A.any(axis=1))
        self.dual_coef_ = A[self.support_].T
        self.intercept_: np.ndarray = training.model.machines.intercept
        self.duality_gap_ = training.gap
        self.settings_: dict[str, Any] = training.settings
        history = pd.DataFrame(training.history)
        if task.earlier:
            history = pd.concat([self.history_, history], ignore_index=True)
        self.history_: pd.DataFrame = history
        self.n_iter_ = len(self.history_)
        self.model_: Model = training.model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = isinstance(self._solver(), JointDescent)
        return tags


def _generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        expected = "None, a whole number of at least 0 or a NumPy generator"
        raise ValueError(f"random_state must be {expected}; got {seed!r}.") from None


def _refuse_overflow(values: np.ndarray) -> np.ndarray:
    rows = np.isnan(values).reshape(len(values), -1).any(axis=1)
    if rows.any():
        raise ValueError(
            f"Row {rows.argmax()} of X is so far from the training data that it overflows."
        )
    return values
