"""The models beside which the NSVM is measured on raw tables, with their text and their gaps."""

import math
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from .._checks import check_choice

__all__ = ["INTERVAL_PEER", "PEERS", "extra", "table_peer"]

PEERS = "linear", "svm_tuned", "forest", "boosting", "catboost", "catboost_text", "realmlp"
INTERVAL_PEER = "catboost_quantiles"  # a peer for intervals alone: it aims at medians

_LIBRARIES = {
    "catboost": "catboost",
    "catboost_text": "catboost",
    INTERVAL_PEER: "catboost",
    "realmlp": "pytabkit",
}
_QUIET = {"thread_count": 1, "verbose": False, "allow_writing_files": False}


def table_peer(name: str, classes: bool) -> Any:
    """A peer, as ``data/benchmark/README.md`` describes it. It takes a DataFrame."""
    check_choice("model", name, PEERS if classes else (*PEERS, INTERVAL_PEER))
    if name == INTERVAL_PEER:
        return _ConformalQuantiles()
    if name == "catboost_text":
        return _CatBoost(classes)
    if name == "realmlp":
        return _RealMLP(classes)
    if name == "catboost":
        return make_pipeline(_encoder("passthrough"), _CatBoost(classes))
    if name == "boosting":
        boosting = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
        return make_pipeline(_encoder("passthrough"), boosting())
    if name == "forest":
        forest = (
            RandomForestClassifier(200) if classes else RandomForestRegressor(max_features=0.33)
        )
        return make_pipeline(_encoder("passthrough"), forest)
    if name == "svm_tuned":
        model = _TunedSVM(classes)
    elif classes:
        folds = StratifiedKFold(5, shuffle=True, random_state=0)  # many tables are sorted
        model = LogisticRegressionCV(cv=folds, scoring="neg_log_loss", max_iter=1000)
    else:
        # The last bit of np.logspace depends on the processor, and would change the digest.
        model = RidgeCV([10 ** (k / 2) for k in range(-6, 7)])
    pipeline = make_pipeline(_encoder(make_pipeline(SimpleImputer(), StandardScaler())), model)
    if classes:
        return pipeline
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler())


def extra(name: str) -> Any:
    """The library behind a peer, if scikit-learn does not have it."""
    library = _LIBRARIES.get(name)
    try:
        return library and import_module(library)
    except ImportError as error:
        raise ImportError(f'{name} needs {library}: pip install ".[peers]"') from error


def _encoder(numbers: Any) -> ColumnTransformer:
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [
            ("numbers", numbers, make_column_selector(dtype_include="number")),
            ("text", one_hot, make_column_selector(dtype_exclude="number")),
        ]
    )


def _text_as_categories(X: pd.DataFrame) -> pd.DataFrame:
    """A gap in a text column is one more category."""
    text = X.select_dtypes(exclude="number")
    return X.assign(**text.astype(object).fillna("").astype(str).astype("category"))


class _Peer(BaseEstimator):
    """A model that is only made in ``fit``, so that its settings can be had without its library."""

    model_: Any

    def __init__(self, classes: bool, random_state: int | None = None) -> None:
        self.classes = classes
        self.random_state = random_state

    def _prepare(self, X: Any) -> Any:
        return X

    def predict(self, X: Any) -> np.ndarray:
        return np.ravel(self.model_.predict(self._prepare(X)))

    @property
    def predict_proba(self) -> Any:
        method = self.model_.predict_proba  # an AttributeError if the model has none
        return lambda X: method(self._prepare(X))

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.classes_


class _TunedSVM(_Peer):
    def fit(self, X: np.ndarray, y: Any) -> Self:
        svm = SVC() if self.classes else SVR()
        grid = {"C": [0.3, 3, 30], "gamma": [g / X.shape[1] for g in (0.03, 0.15, 0.6, 2.5)]}
        scoring = "accuracy" if self.classes else "neg_mean_squared_error"
        rows = np.random.default_rng(self.random_state).permutation(len(X))[:1500]
        search = GridSearchCV(svm, grid, scoring=scoring, cv=KFold(3), refit=False)
        search.fit(X[rows], np.asarray(y)[rows])
        self.model_ = clone(svm).set_params(**search.best_params_).fit(X, y)
        return self


class _CatBoost(_Peer):
    def fit(self, X: Any, y: Any) -> Self:
        library = extra("catboost")
        kind = library.CatBoostClassifier if self.classes else library.CatBoostRegressor
        X = self._prepare(X)
        text = list(X.select_dtypes("category"))
        self.model_ = kind(cat_features=text, random_seed=self.random_state, **_QUIET).fit(X, y)
        return self

    def _prepare(self, X: Any) -> pd.DataFrame:
        return _text_as_categories(X) if isinstance(X, pd.DataFrame) else pd.DataFrame(X)


class _RealMLP(_Peer):
    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        library = extra("realmlp")
        kind = library.RealMLP_TD_Classifier if self.classes else library.RealMLP_TD_Regressor
        self.medians_ = X.median(numeric_only=True)
        self.model_ = kind(device="cpu", n_threads=1, verbosity=0, random_state=self.random_state)
        self.model_.fit(self._prepare(X), np.asarray(y))
        return self

    def _prepare(self, X: pd.DataFrame) -> pd.DataFrame:
        return _text_as_categories(X.fillna(self.medians_))


class _ConformalQuantiles(BaseEstimator):
    """CatBoost's 5%, 50% and 95% quantiles. A held-out fifth of the rows corrects the outer two."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        X, X_held, y, y_held = train_test_split(
            X, np.asarray(y), test_size=0.2, random_state=self.random_state
        )
        trees = extra(INTERVAL_PEER).CatBoostRegressor(
            loss_function="MultiQuantile:alpha=0.05,0.5,0.95",
            random_seed=self.random_state,
            **_QUIET,
        )
        self.model_ = make_pipeline(_encoder("passthrough"), trees).fit(X, y)
        low, _, high = self._quantiles(X_held)
        misses = np.sort(np.maximum(low - y_held, y_held - high))
        rank = math.ceil(9 * (len(misses) + 1) / 10)
        self.margin_ = misses[rank - 1] if rank <= len(misses) else np.inf
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self._quantiles(X)[1]

    def predict_interval(self, X: pd.DataFrame, confidence_level: float = 0.9) -> np.ndarray:
        check_choice("confidence_level", confidence_level, [0.9])
        low, _, high = self._quantiles(X)
        return np.c_[low - self.margin_, high + self.margin_]

    def _quantiles(self, X: pd.DataFrame) -> np.ndarray:
        """In order, since the trees' own may cross."""
        return np.sort(self.model_[-1].predict(self.model_[0].transform(X))).T
