"""A user's ``y`` as an array: of values, of classes, or of 0 and 1 for several labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from . import refusals
from .categories import Categories
from .cells import GAPS, as_text, factorize, plain_spaces, unwrap
from .columns import Column, describe
from .frames import to_pandas

_AMOUNTS = 20  # more different amounts than this, such as £231,000, are not classes


def read_values(y: Any, columns: Sequence[Column] = ()) -> tuple[np.ndarray, tuple[Column, ...]]:
    """A regressor's targets as floats, and how they are written, unless ``columns`` says so.

    Among several targets, NaN is one that was not measured.
    """
    y = _dense(y)
    table = pd.DataFrame(y)
    found = []
    parts = []
    for k, (label, cells) in enumerate(table.items()):
        name = "y" if np.ndim(y) == 1 else refusals.name_of(label, "y")
        cells = unwrap(cells)
        as_in_fit = k < len(columns) and cells.dtype.kind not in "biuf"
        column = columns[k] if as_in_fit else describe(cells, name)
        if column is None:
            raise ValueError(
                f"could not convert string to float: {name} holds {cells.dropna().iloc[0]!r}, but "
                "a regressor needs numbers. For classes, use a classifier."
            )
        found.append(column)
        parts.append(column.read(cells, name))
        if table.shape[1] == 1:
            _refuse_gaps(cells, np.isnan(parts[0]), name)
    values = check_array(np.transpose(parts), ensure_all_finite="allow-nan", input_name="y")
    return values.reshape(np.shape(y)), tuple(found)


def read_labels(y: Any, classes: np.ndarray | None = None) -> np.ndarray:
    """One label for each row, in its own type. Text takes the spelling of fitted ``classes``."""
    y = _dense(y)
    if np.ndim(y) != 1:
        column_or_1d(np.empty(np.shape(y)), warn=True)
        y = pd.DataFrame(y).iloc[:, 0]
    cells = unwrap(pd.Series(y))
    _refuse_gaps(cells, cells.isna().to_numpy(), "y")
    labels = np.asarray(y)
    if labels.dtype.kind in "OT":
        labels = pd.Series(labels, dtype=object).infer_objects().to_numpy()
    if labels.dtype.kind not in "OU":
        return check_array(labels, dtype=None, ensure_2d=False, input_name="y")
    if not all(isinstance(label, str) for label in labels):
        types = ", ".join(sorted({type(label).__name__ for label in labels}))
        raise ValueError(
            f"Unknown label type: {types}. Labels must be all strings, all whole numbers or all "
            "Booleans; y.astype(str) makes them so."
        )
    if classes is not None:
        return _spell_as(classes, cells)
    if not isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        _refuse_quantities(cells)
    return _merge_spellings(cells).to_numpy(labels.dtype)


def is_label_matrix(y: Any) -> bool:
    """Whether a classifier's ``y`` has a column for each of several labels."""
    shape = np.shape(_dense(y))
    return len(shape) == 2 and shape[1] > 1


def read_label_matrix(y: Any) -> np.ndarray:
    """Floats that are 0 or 1, or NaN for a label that was not measured."""
    values, _ = read_values(y)
    wrong = ~np.isin(values, (0, 1)) & ~np.isnan(values)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(
            f"y has several columns, so each must hold only 0 and 1, but column {column} holds "
            f"{values[row, column]:g}. For several classes in each, use MultiOutputClassifier."
        )
    return values


def _dense(y: Any) -> Any:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y = y.toarray() if sparse.issparse(y) else to_pandas(y)
    if isinstance(y, pd.DataFrame | pd.Series):
        return y
    if isinstance(y, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(y)
    array = np.asarray(y)
    if array.ndim not in (1, 2):
        raise ValueError(f"y should be a 1d array or a matrix, but has shape {array.shape}.")
    # NumPy turns the numbers and gaps in a list into text, if any entry is text.
    if array.dtype.kind == "U":
        entries = np.asarray(y, dtype=object)
        if entries.tolist() != array.tolist():
            return entries
    return array


def _refuse_gaps(cells: pd.Series, gaps: np.ndarray, name: str) -> None:
    if gaps.any():
        written = cells[gaps].dropna().unique().tolist()
        example = written[0] if written else "?"
        line = f"keep = pd.notna({name}) & ~np.isin({name}, {written}); X, y = X[keep], y[keep]"
        raise ValueError(
            f"Input y contains NaN or None in {gaps.sum()} row(s), or a gap such as "
            f"{example!r}.\nDrop those rows:\n    {line}"
        )


def _refuse_quantities(cells: pd.Series) -> None:
    """Read text labels as an input would be read, to find the gaps and amounts among them."""
    codes, texts = factorize(cells, "y")
    count = len(texts) - 1
    many = count > _AMOUNTS
    try:
        column = describe(cells, "y")
    except ValueError:
        if many:
            raise
        column = None
    gaps = GAPS if column else {""}
    is_gap = np.array([text.lower() in gaps for text in texts])
    _refuse_gaps(cells, is_gap[codes], "y")
    if column and many and not "".join(texts).isdigit():
        fault = f"holds {count} {column.kind}s, such as {texts[0]!r}. Use a regressor."
        raise refusals.refusal("y", fault, {"Or, if they are classes": "y = y.astype('category')"})


def _merge_spellings(cells: pd.Series) -> pd.Series:
    """Of labels that look the same but for their padding, the commonest stands for all."""
    rarest_first = cells.value_counts(ascending=True).index
    looks = {label: plain_spaces(as_text(label)) for label in rarest_first}
    commonest = {look: label for label, look in looks.items()}
    return cells.map({label: commonest[look] for label, look in looks.items()})


def _spell_as(classes: np.ndarray, cells: pd.Series) -> np.ndarray:
    known = Categories()
    known.add(list(map(as_text, classes)))
    places = known.read(cells, "y")
    found = places >= 0
    labels = cells.to_numpy(object, copy=True)
    labels[found] = classes[places[found].astype(int)]
    return np.array(labels.tolist())
