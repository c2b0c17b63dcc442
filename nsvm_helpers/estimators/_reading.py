"""What all five estimators share: reading the caller's data, to fit, to predict and to score."""

from copy import deepcopy
from threading import RLock
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..tables.encoding import Encoding
from ..tables.frames import as_table, by_name, check_order, labels_of, positions, to_pandas
from ..tables.targets import is_label_matrix, read_label_matrix, read_labels, read_values
from ..tables.weights import weigh_targets

# pandas and scikit-learn swap the process' filters of warnings as they read. Threads that overlap
# there would put back the wrong ones.
_READING = RLock()


class Estimator(BaseEstimator):
    """Reads the caller's data in ``fit``, and in the same way afterwards.

    The estimators are dataclasses, whose defaults stand on the class. So one that an earlier
    release pickled takes the default of a new parameter. A new fitted attribute needs one too.
    """

    encoding_: Encoding | None = None  # a model of format 1 has none

    def _read_training(
        self, X: Any, y: Any = None, weights: Any = None, groups: Any = None, warm: bool = False
    ) -> tuple[Any, Any]:
        """The chosen columns and the targets. Unless ``warm``, this starts a new encoding."""
        check_order(X, y=y, sample_weight=weights, groups=groups)
        X = to_pandas(X)
        if warm:
            encoding = deepcopy(self._encoding_for(X))
            table = self._known_table(X, encoding)
        else:
            encoding = Encoding(labels_of(X))
            table = self._new_table(X, encoding)
        if is_classifier(self):
            y = _read_classes(self, y, self.classes_ if warm else None)
        elif get_tags(self).target_tags.required:
            y, encoding.targets = read_values(y, encoding.targets)
        if y is not None and len(y) != table.shape[0]:
            raise ValueError(
                f"X and y have inconsistent numbers of samples: {table.shape[0]} and {len(y)}."
            )
        self.encoding_ = encoding
        return table, y

    def _inputs(self, X: Any) -> Any:
        """New rows, checked against the training table and encoded as it was."""
        check_is_fitted(self)
        importances = vars(self).get("feature_importances_")
        with _READING:
            X = to_pandas(X)
            encoding = self._encoding_for(X)
            table = self._known_table(X, encoding)
            return encoding.transform(table, get_tags(self).input_tags.allow_nan, importances)

    def _encoding(self) -> Encoding:
        return self.encoding_ or Encoding()

    def _encoding_for(self, X: Any) -> Encoding:
        """That of ``fit``. For a model of format 1, it is worked out from ``X``."""
        from ..persistence._old_tables import first_encoding  # persistence imports the estimators

        return self.encoding_ or first_encoding(self, X)

    def _new_table(self, X: Any, encoding: Encoding) -> Any:
        """The estimator's ``columns``, whose positions the encoding records."""
        columns = getattr(self, "columns", None)
        if columns is not None:
            if not encoding.labels:
                X = pd.DataFrame(as_table(X, accept_sparse=False))
            encoding.chosen = positions(X, columns)
            X = X.iloc[:, encoding.chosen]
        return self._table(X, reset=True)

    def _known_table(self, X: Any, encoding: Encoding) -> Any:
        """The columns that ``fit`` read: by name, or by position if there are no names."""
        names = encoding.names()
        named = by_name(X, names)
        if named is not None:
            if encoding.columns and len(named):  # their dtypes matter
                return named
            return as_table(named, get_tags(self).input_tags.sparse)
        if encoding.chosen is None:
            return self._table(X, reset=False)
        table = pd.DataFrame(as_table(X, accept_sparse=False))
        for labels in encoding.labels, names:  # an array is as wide as one of the two
            if labels and table.shape[1] == len(labels):
                table.columns = labels
                break
        return table.iloc[:, positions(table, names or encoding.chosen)]

    def _table(self, X: Any, reset: bool) -> Any:
        tags = get_tags(self).input_tags
        table = as_table(X, tags.sparse)
        if tags.pairwise:
            table = np.asarray(table, dtype=float)
            assert_all_finite(table, input_name="X")
        # scikit-learn records column names only if all are strings, and refuses a mixture.
        named = isinstance(X, pd.DataFrame) and all(type(name) is str for name in X.columns)
        stand_in = X if named else np.empty((0, table.shape[1]))
        validate_data(self, stand_in, reset=reset, skip_check_array=True)
        return table


class Scored:
    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of a classifier's predictions, or the R² of a regressor's.

        A target that was not measured is left out. Several targets get their mean R², and a row
        of several labels is right if all are.
        """
        check_order(X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        if is_classifier(self):
            truth = _read_classes(self, y, self.classes_)
            if truth.ndim == 2:
                truth = np.where(np.isnan(truth), predicted, truth)
            return accuracy_score(truth, predicted, sample_weight=sample_weight)
        truth, _ = read_values(y, self._encoding().targets)
        return _mean_r2(truth, predicted, sample_weight)


def _mean_r2(truth: np.ndarray, predicted: np.ndarray, sample_weight: Any) -> float:
    truth = truth.reshape(len(truth), -1)
    predicted = predicted.reshape(len(predicted), -1)
    if truth.shape != predicted.shape:
        raise ValueError(f"y has shape {truth.shape}; expected {predicted.shape}.")
    measured = ~np.isnan(truth).all(axis=0)  # a small fold may lack a target
    if np.ndim(sample_weight) == 2:
        sample_weight = np.asarray(sample_weight)[:, measured]
    truth, weights = weigh_targets(truth[:, measured], sample_weight)
    columns = zip(truth.T, predicted[:, measured].T, weights.T)
    return float(np.mean([r2_score(t, p, sample_weight=w) for t, p, w in columns]))


def _read_classes(estimator: Any, y: Any, classes: np.ndarray | None) -> np.ndarray:
    if get_tags(estimator).classifier_tags.multi_label and is_label_matrix(y):
        return read_label_matrix(y)
    return read_labels(y, classes)
