"""The reasons for a prediction, in the caller's own columns."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._checks import check_choice, check_count
from ..calibration import LabelCalibration
from ..model import Model
from ..shapley import Game, Walks
from ..tables.frames import by_name, positions, to_pandas
from .nsvm import NSVMClassifier, NSVMRegressor

__all__ = ["explain"]

Supervised = NSVMClassifier | NSVMRegressor


def explain(
    model: Supervised,
    rows: Any,
    *,
    background: Any,
    target: Any = None,
    evaluations: int = 2**14,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Divide each prediction among the columns, by their Shapley values.

    A row's contributions add up to its prediction less the mean prediction for ``background``.
    They describe the model, and not causes in the world. Chapter 22 derives them.

    Parameters
    ----------
    model : fitted NSVMClassifier or NSVMRegressor
        It must have been fitted on dense rows, and a classifier must have probabilities.
    rows : frame or array of shape (n_rows, n_inputs)
        The rows to explain, as ``predict`` takes them.
    background : frame or array
        The rows to compare them with, such as the training rows.
    target : class, int or None
        The class whose probability is explained. None is ``classes_[1]`` of two classes, and of
        more the one that is likeliest on average over ``rows``. For a model of several targets
        or labels, give the position of one in ``y``.
    evaluations : int
        About how many predictions to spend on a row. Exact values for D columns take
        ``2**D * len(background)``, and are given if that is at most four times this number.
        Otherwise they are sampled, and still add up. Four times as many halve a sample's error.
    random_state : int, Generator or None
        The seed of that sample.

    Returns
    -------
    DataFrame
        With the index and the columns of ``rows``. A column that the model does not read has 0.
        ``columns.name`` says what is explained, and ``attrs["baseline"]`` is its background mean.

    Examples
    --------
    >>> from nsvm_helpers import NSVMClassifier, load_dataset
    >>> X, y = load_dataset("iris")
    >>> model = NSVMClassifier(random_state=0).fit(X, y)
    >>> reasons = explain(model, X[:1], background=X)
    >>> total = reasons.attrs["baseline"] + reasons.iloc[0].sum()
    >>> bool(abs(total - model.predict_proba(X[:1]).max()) < 1e-6)
    True
    """
    _check_model(model)
    evaluations = check_count("evaluations", evaluations)
    rng = np.random.default_rng(random_state)
    inputs = _encode(model, rows, "rows")
    others = _encode(model, background, "background")
    name, output = _choose_output(model, target, inputs)
    read, players = np.unique(model._sources(), return_inverse=True)
    game = Game(output, players, others, output(others))
    if 2 ** len(read) * len(others) <= 4 * evaluations:
        values = [game.exact(row) for row in inputs]
    else:
        walks = Walks.draw(game, evaluations, rng)
        values = [game.sampled(row, walks) for row in inputs]

    rows = to_pandas(rows)
    labels, places = _find_columns(model, rows)
    table = np.zeros((len(inputs), len(labels)))
    table[:, places[read]] = values
    index = rows.index if isinstance(rows, pd.DataFrame) else None
    result = pd.DataFrame(table, index, labels.to_flat_index().rename(name))
    result.attrs["baseline"] = float(game.outputs.mean())
    return result


def _check_model(model: Any) -> None:
    if not isinstance(model, Supervised):
        raise TypeError(
            f"explain takes an NSVMClassifier or an NSVMRegressor; got {type(model).__name__}. "
            "Of a search, pass best_estimator_. Of a pipeline, pass model[-1], with rows and a "
            "background that have been through model[:-1].transform."
        )
    check_is_fitted(model)
    if model._encoding().sparse:
        raise ValueError("explain needs a model fitted on dense rows. Refit it on X.toarray().")
    if isinstance(model, NSVMClassifier) and model.model_.calibration is None:
        raise ValueError(
            "explain needs a classifier's probabilities, and this one has none. "
            "Refit it with the default solver."
        )


def _encode(model: Supervised, table: Any, name: str) -> np.ndarray:
    if table is None or isinstance(table, pd.Series | Mapping):
        raise ValueError(
            f"{name} must be a table; got {type(table).__name__}. "
            "For one row, pass X.iloc[[0]] or a list of one record."
        )
    try:
        return model._inputs(table)
    except ValueError as error:
        raise ValueError(f"The model cannot read {name} as its X. {error}") from error


def _choose_output(
    model: Supervised, target: Any, inputs: np.ndarray
) -> tuple[str, Callable[[np.ndarray], np.ndarray]]:
    """The name of the one number to explain, and the function that gives it."""

    def outputs(X: np.ndarray) -> np.ndarray:
        if isinstance(model, NSVMClassifier):
            return np.exp(model._answer(Model.log_probabilities, X))
        return model._answer(Model.outputs, X)

    means = outputs(inputs).mean(axis=0)
    if isinstance(model, NSVMRegressor):
        k = _position(target, len(means), "targets")
        name = "prediction" if len(means) == 1 else f"prediction of target {k}"
    elif isinstance(model.model_.calibration, LabelCalibration):
        k = _position(target, len(means), "labels")
        name = f"probability of label {k}"
    else:
        classes = pd.Index(model.classes_).tolist()
        if target is None:
            target = classes[1 if len(classes) == 2 else means.argmax()]
        check_choice("target", target, classes)
        k = classes.index(target)
        name = f"probability of {classes[k]}"
    return name, lambda X: outputs(X)[:, k]


def _position(target: Any, count: int, kind: str) -> int:
    if target is None and count == 1:
        return 0
    if target not in range(count):
        raise ValueError(
            f"target must be the position of one of the model's {kind} in y, "
            f"from 0 to {count - 1}; got {target!r}."
        )
    return int(target)


def _find_columns(model: Supervised, rows: Any) -> tuple[pd.Index, np.ndarray]:
    """The labels of the caller's columns, and where among them are those that the model reads."""
    encoding = model._encoding_for(rows)
    if by_name(rows, encoding.names()) is not None:
        return rows.columns, np.array(positions(rows, encoding.names()))
    width = np.shape(rows)[1]
    if encoding.labels is None or width == len(encoding.labels):  # as wide as the training table
        names = encoding.labels
        places = np.array(encoding.chosen or range(width))
    else:
        names = encoding.names()
        places = np.arange(width)
    if isinstance(rows, pd.DataFrame):
        return rows.columns, places
    return pd.Index(names or range(width)), places
