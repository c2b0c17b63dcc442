"""How models of formats 1 and 2 read their tables, in terms of today's encoding."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._checks import warn
from ..tables import columns
from ..tables.categories import Categories
from ..tables.encoding import Encoding
from ..tables.frames import as_table, by_name
from ..tables.notation import CURRENCY

_FIELDS = {"d": "d", "m": "m", "b": "m", "B": "m", "y": "y", "Y": "y"}  # of a date's format


def column(
    kind: str, style: str, categories: list[str], inputs: Any, means: Any, **times: Any
) -> columns.Column | Categories:
    """Format 2 had one class for every kind of column, and did not record a currency."""
    if kind == "text":
        found = Categories()
        found.add(categories)
        found.inputs = inputs
        found.machines = means
        return found
    if kind == "number":
        suffix = CURRENCY.sub("", style[1:])
        return columns.Column(kind, style[0], suffix, currency="*", grouped=True)
    times["zoned"] |= "%z" in style.lower()
    order = "".join(_FIELDS[code] for code in re.findall("%([dmbByY])", style))
    return columns.Column(kind, order if kind == "date" else "h:m", **times)


class Column:
    """What a pickle of format 2 names. It turns into today's class as it loads."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        today = column(**state)
        self.__class__ = type(today)  # type: ignore[assignment]
        self.__dict__ = vars(today)


def first_encoding(estimator: Any, X: Any) -> Encoding:
    """Format 1 had no encoding, and read times in any unit. Their size in ``X`` tells which."""
    names = getattr(estimator, "feature_names_in_", getattr(estimator, "columns", None))
    encoding = Encoding(None if names is None else list(map(str, names)))
    has_names = hasattr(X, "columns") and not isinstance(X.columns, pd.RangeIndex)
    if names is None and has_names:
        warn("This model did not record the names of its columns, and goes by position.")
    named = by_name(X, encoding.labels)
    table = as_table(X if named is None else named, accept_sparse=True)
    if not isinstance(table, pd.DataFrame):
        return encoding
    values = encoding.fit_numbers(table, allow_nan=True)
    sizes = _sizes(estimator)
    for j, found in encoding.columns.items():
        size = sizes[j]
        assert isinstance(found, columns.Column)
        seconds = np.nan_to_num(np.abs(values[:, j])).max() / columns.PER_SECOND[found.unit]
        if found.kind == "date" and seconds > 1e8 and size > 1:  # far from 1970
            misfit = {u: abs(np.log(seconds * n / size)) for u, n in columns.PER_SECOND.items()}
            found.unit = min(misfit, key=misfit.__getitem__)
        elif found.kind in ("date", "duration"):
            warn(f"This model did not record the unit of time of column {j}. Fit it again.")
    return encoding


def _sizes(estimator: Any) -> np.ndarray:
    """About how large the training values of each column were."""
    if hasattr(estimator, "support_vectors_"):
        return np.abs(estimator.support_vectors_).max(axis=0, initial=0)
    scaling = estimator.model_.input_scaling
    return np.abs(scaling.origin) + scaling.unit
