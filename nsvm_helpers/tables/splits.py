"""From the caller's ``cv`` and ``groups`` to the rows that a fit may hold out."""

from collections.abc import Iterable
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from .._checks import check_count, warn
from .._rows import Fold
from .frames import to_pandas
from .means import deal_folds

_MOST_SPLITS = 50  # each trains networks of its own, which join the feature layer


def read_splits(
    cv: Any, groups: Any, X: Any, y: np.ndarray, rows: np.ndarray
) -> tuple[int | list[Fold] | None, np.ndarray | None]:
    """``cv`` and ``groups`` as a ``Task`` takes them, for the ``rows`` that have any weight."""
    codes = kept = None
    if groups is not None:
        codes = _group_codes(groups, len(y))
        kept, distinct = pd.factorize(codes[rows])
        if len(distinct) == 1:
            raise ValueError("groups has one value, so no group can be held out. Leave it out.")
    if cv is None:
        return None, kept
    if isinstance(cv, Integral):
        count = 0 if cv == 0 else check_count("cv", cv, least=2)
        _check_length(count)
        return count, kept
    pairs = check_cv(cv).split(X, y, codes) if hasattr(cv, "split") else cv
    if not isinstance(pairs, Iterable):
        raise ValueError(f"cv must be a number of folds, a splitter or a list; got {cv!r}.")
    folds = _read_pairs(pairs, len(y), rows)
    if kept is not None and any(np.isin(kept[held], kept[train]).any() for train, held in folds):
        warn("cv puts rows of one group on both sides of a split. Use GroupKFold, or leave cv out.")
    return folds, kept


def encoding_splits(cv: Any, groups: np.ndarray | None, n: int) -> list[Fold] | None:
    """The splits that keep a category's mean target from leaking, if the caller's decide them."""
    if isinstance(cv, list):
        ever_held = np.unique(np.concatenate([held for _, held in cv]))
        if len(ever_held) > n / 2:
            return cv
    return None if groups is None else deal_folds(groups)


def _read_pairs(pairs: Iterable[Any], n: int, rows: np.ndarray) -> list[Fold]:
    """From pairs of indices into the caller's ``n`` rows to positions in ``rows``."""
    # A splitter such as LeaveOneOut is stopped at the limit, before it fills the memory.
    pairs = list(islice(pairs, _MOST_SPLITS + 1))
    _check_length(len(pairs))
    every = np.arange(n)
    folds = []
    for pair in pairs:
        try:
            train, held = (every[np.asarray(part)] for part in pair)
        except (IndexError, TypeError, ValueError) as error:
            raise ValueError(f"cv must give pairs of indices into the {n} rows.") from error
        train = np.flatnonzero(np.isin(rows, train))
        held = np.flatnonzero(np.isin(rows, held))
        if np.isin(held, train).any():
            raise ValueError("A split of cv holds out rows that it also trains on.")
        if len(train) and len(held):
            folds.append((train, held))
    if not folds:
        raise ValueError("cv gave no split with rows on both sides. A generator serves only once.")
    return folds


def _group_codes(groups: Any, n: int) -> np.ndarray:
    labels = np.asarray(to_pandas(groups), dtype=object)
    if labels.shape not in ((n,), (n, 1)):
        raise ValueError(
            f"groups has shape {labels.shape}; expected one label for each of {n} rows."
        )
    codes, _ = pd.factorize(labels.ravel())
    missing = np.count_nonzero(codes < 0)
    if missing:
        raise ValueError(f"groups is missing in {missing} row(s). Give each of them a label.")
    return codes


def _check_length(splits: int) -> None:
    if splits > _MOST_SPLITS:
        raise ValueError(f"cv may have at most {_MOST_SPLITS} splits, since each trains networks.")
