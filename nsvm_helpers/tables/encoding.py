"""From the columns of a table to the floats that a solver reads."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._rows import Fold
from . import refusals
from .categories import UNSEEN, Categories
from .cells import distinct, factorize, kind_of, plain_spaces, unwrap
from .columns import Column, describe
from .frames import check_unique, to_pandas
from .means import TrainingRows
from .totals import refuse_totals

_NUMBERS = Column()
_FEWEST_GAPS = 3  # in a column, from which to learn what a gap means
_RELIED_ON = 0.02  # the share of the importance that a batch may not lose
_USUAL = 0.1  # with so many gaps or rare categories in fit, the model has learnt to do without


@dataclass
class Encoding:
    """What ``fit`` learnt of a table: a float array, a CSR array, or a frame of anything.

    The encoded columns are the numbers, dates and durations in their own order, then the inputs
    added by each column of categories or dates, then an indicator for each column that had gaps.
    """

    labels: list[str] | None = None  # the names of all the columns of the training frame
    chosen: list[int] | None = None  # the positions in it of the estimator's ``columns``
    sparse: bool = False
    columns: dict[int, Column | Categories] = field(default_factory=dict)  # bar plain numbers
    gaps: list[int] = field(default_factory=list)  # the columns whose gaps are an input
    unusable: np.ndarray | None = None  # each column's share of gaps and rare categories in fit
    blank_rows: bool = True  # whether a row may be all gaps
    targets: tuple[Column, ...] = ()  # how a regressor's were written

    def fit_numbers(self, table: Any, allow_nan: bool) -> Any:
        """Learn and encode a table that may hold no categories. Each column stays one column."""
        self._describe(table, lambda cells, name: describe(unwrap(cells), name) or Categories())
        worded = [table.columns[j] for j in self._categorical()]
        if worded:
            raise ValueError(
                f"could not convert string to float: The columns {worded} are not numeric. "
                "Encode or drop them."
            )
        return self.transform(table, allow_nan)

    def fit_transform(
        self,
        table: Any,
        targets: np.ndarray,
        rng: np.random.Generator,
        enrich: bool,
        splits: list[Fold] | None = None,
        weights: np.ndarray | None = None,
    ) -> tuple[Any, np.ndarray]:
        """Learn and encode any table. Also return which encoded columns are indicators.

        ``targets`` has a column for each machine, with NaN where it is ignored. ``enrich`` adds
        the phases of dates and the indicators of gaps. In ``splits``, pairs of training and held
        rows, only the targets of the first encode the categories of the second.
        """
        self._describe(table, partial(_describe_any, enrich=enrich))
        values = self._read(table, allow_nan=True)
        if self.sparse:
            return values, np.zeros(values.shape[1], bool)
        plain = self._plain(values.shape[1])
        refuse_totals(table, {self._name(j): values[:, j] for j in plain}, targets)
        if weights is None:
            weights = np.ones(len(targets))
        training = TrainingRows(values, targets, weights, rng, splits)
        indicators = [False] * len(plain)
        for j, column in self.columns.items():
            n_indicators = 0
            if isinstance(column, Categories):
                n_indicators = column.choose_inputs(table.iloc[:, j], self._name(j), training, j)
            elif column.kind == "date" and enrich:
                column.find_cycles(values[:, j])
            indicators += [k < n_indicators for k in range(column.n_added)]
        if enrich:
            n_gaps = np.isnan(values).sum(axis=0)
            self.gaps = [j for j in plain if _FEWEST_GAPS <= n_gaps[j] < len(values)]
        indicators += [True] * len(self.gaps)
        if not indicators:
            raise ValueError("No column of X is left to learn from: each is an ID or is constant.")
        return self._learn(training), np.array(indicators)

    def refresh(
        self,
        table: Any,
        targets: np.ndarray,
        rng: np.random.Generator,
        splits: list[Fold] | None,
        weights: np.ndarray,
    ) -> Any:
        """Encode the rows of a warm start as before, but learn their target means afresh."""
        for j, column in self.columns.items():
            cells = self._frame(table).iloc[:, j]
            if isinstance(column, Categories):
                column.admit(cells, self._name(j))
            elif column.kind == "empty" and cells.notna().any():
                raise refusals.new_in_warm_start(self._name(j), str(cells.dropna().iloc[0]))
        values = self._read(table, allow_nan=True)
        if self.sparse:
            return values
        return self._learn(TrainingRows(values, targets, weights, rng, splits))

    def transform(self, table: Any, allow_nan: bool, importances: np.ndarray | None = None) -> Any:
        """Encode new rows. With ``importances``, refuse those that lack what the model needs."""
        values = self._read(table, allow_nan)
        if importances is not None:
            self._refuse_blank_rows(values)
            self._refuse_lost_columns(table, values, importances)
        added = [column.expand(values[:, j]) for j, column in self.columns.items()]
        return self._join(values, added)

    def sources(self, n_columns: int) -> np.ndarray:
        """For each encoded column, which of the estimator's ``n_features_in_`` it comes from."""
        added = [j for j, column in self.columns.items() for _ in range(column.n_added)]
        return np.array(self._plain(n_columns) + added + self.gaps, dtype=int)

    def dates(self, n_columns: int) -> np.ndarray:
        """The positions among the encoded columns of the dates themselves, without their phases."""
        kinds = [self.columns.get(j, _NUMBERS).kind for j in self._plain(n_columns)]
        return np.flatnonzero([kind == "date" for kind in kinds])

    def names(self) -> list[str] | None:
        """The labels of the columns that are read."""
        if self.labels and self.chosen:
            return [self.labels[j] for j in self.chosen]
        return self.labels

    def _name(self, j: int) -> str:
        position = self.chosen[j] if self.chosen else int(j)
        return refusals.name_of(self.labels[position] if self.labels else position)

    def _categorical(self) -> dict[int, Categories]:
        return {j: column for j, column in self.columns.items() if isinstance(column, Categories)}

    def _plain(self, n_columns: int) -> list[int]:
        """The columns that are encoded as themselves."""
        categorical = self._categorical()
        return [j for j in range(n_columns) if j not in categorical]

    def _describe(self, table: Any, find: Callable[[pd.Series, str], Column | Categories]) -> None:
        self.sparse = sparse.issparse(table)
        if isinstance(table, pd.DataFrame):
            found = [find(cells, refusals.name_of(label)) for label, cells in table.items()]
            self.columns = {j: column for j, column in enumerate(found) if column != _NUMBERS}
        elif not self.sparse:
            empty = np.flatnonzero(np.isnan(table).all(axis=0))
            self.columns = {j: Column("empty") for j in empty.tolist()}

    def _learn(self, training: TrainingRows) -> np.ndarray:
        values = training.values
        added = {j: column.expand(values[:, j]) for j, column in self.columns.items()}
        with_means = {j: column for j, column in self._categorical().items() if column.machines}
        if with_means:
            others = self._join(values, [added[j] for j in added if j not in with_means])
            added |= {j: column.learn(training, j, others) for j, column in with_means.items()}
        for j, categories in self._categorical().items():
            values[:, j] = categories.forget_rare(values[:, j])
        self.unusable = self._unusable_shares(values)
        self.blank_rows = values.shape[1] == 1 or bool(self._blank(values).any())
        return self._join(values, list(added.values()))

    def _join(self, values: Any, added: list[np.ndarray]) -> Any:
        if not (self.columns or self.gaps):
            return values
        plain = values[:, self._plain(values.shape[1])]
        return np.hstack([plain, *added, np.isnan(values[:, self.gaps])])

    def _frame(self, table: Any) -> pd.DataFrame:
        if isinstance(table, pd.DataFrame):
            return table
        array = table.toarray() if sparse.issparse(table) else table
        return pd.DataFrame(array, columns=self.names())

    def _read(self, table: Any, allow_nan: bool) -> Any:
        """One column of floats for each of the table's, sparse if the training table was."""
        values = table
        if self.columns or isinstance(table, pd.DataFrame):
            values = self._read_frame(self._frame(table))
        if self.sparse:
            values = sparse.csr_array(values)
            bad = ~np.isfinite(values.data)
            if bad.any():
                k = bad.argmax()
                raise refusals.not_finite(self._name(values.indices[k]), values.data[k])
            return values
        if sparse.issparse(values):
            values = values.toarray()
        bad = np.isinf(values) if allow_nan else ~np.isfinite(values)
        if bad.any():
            i, j = np.argwhere(bad)[0]
            raise refusals.not_finite(self._name(j), values[i, j])
        return values

    def _read_frame(self, table: pd.DataFrame) -> np.ndarray:
        """Plain numbers and categories leave pandas together, since a Series is slow to make."""
        values = np.empty(table.shape)
        names = [refusals.name_of(label) for label in table.columns.tolist()]
        kinds = [dtype.kind for dtype in table.dtypes]
        numbers = [j for j, kind in enumerate(kinds) if kind in "biuf" and j not in self.columns]
        values[:, numbers] = table.take(numbers, axis=1).to_numpy(float, na_value=np.nan)

        categorical = self._categorical()
        if len(table) == 1 and "O" in kinds:  # such a row keeps its cells' types, and is quicker
            row = table.iloc[0].to_numpy(object)
            words = row[None, list(categorical)]
        else:
            words = table.take(list(categorical), axis=1).to_numpy(object)
        for j, cells in zip(categorical, words.T):
            values[:, j] = categorical[j].read(cells, names[j])

        others = set(range(len(names))).difference(numbers, categorical)
        for j in sorted(others):
            column = self.columns.get(j, _NUMBERS)
            values[:, j] = column.read(unwrap(table.iloc[:, j]), names[j])
        return values

    def _unusable_shares(self, values: np.ndarray) -> np.ndarray:
        """Each column's share of gaps and unseen categories."""
        unusable = np.isnan(values)
        categorical = list(self._categorical())
        unusable[:, categorical] |= values[:, categorical] == UNSEEN
        return unusable.mean(axis=0)

    def _blank(self, values: np.ndarray) -> np.ndarray:
        """The rows that have gaps in all the columns that are not ignored."""
        ignored = [j for j, column in self._categorical().items() if not column.n_added]
        return np.delete(np.isnan(values), ignored, axis=1).all(axis=1)

    def _refuse_blank_rows(self, values: np.ndarray) -> None:
        if self.blank_rows:
            return
        blank = self._blank(values)
        if blank.any():
            raise ValueError(
                f"Row {blank.argmax()} of X has a gap in every column, such as {self._name(0)}, "
                "so there is nothing to predict from.\nDrop such rows:\n    X = X.dropna(how='all')"
            )

    def _refuse_lost_columns(self, table: Any, values: np.ndarray, importances: np.ndarray) -> None:
        """Refuse a batch in which important columns are unusable, as chance cannot explain."""
        if self.unusable is None or len(values) == 1:
            return
        chance = self.unusable ** len(values)
        lost = (self._unusable_shares(values) > 0.9) & (self.unusable < _USUAL) & (chance < 1e-3)
        if importances[lost].sum() < _RELIED_ON:
            return
        errors = {}
        for j in np.flatnonzero(lost).tolist():
            column = self.columns.get(j)
            name = self._name(j)
            if not isinstance(column, Categories) or np.isnan(values[:, j]).mean() > 0.5:
                errors[j] = refusals.unusable(name, [], [])
                continue
            unseen = values[:, j] == UNSEEN
            new = distinct(self._frame(table).iloc[unseen, j], name)
            if len(new) > 1 or len(column.places) == 2:  # all the rows of one new shop may pass
                errors[j] = refusals.unusable(name, new, column.known())
        if importances[list(errors)].sum() >= _RELIED_ON:
            most_important = max(errors, key=lambda j: importances[j])
            raise errors[most_important]


def read_columns(table: Any) -> pd.DataFrame:
    """Read a frame's columns as the estimators do, for use with other models.

    Numbers written as text become floats, and durations seconds. A date becomes seconds since
    1970, and gains columns for the sines and cosines of its phases. Categories become text.

    Examples
    --------
    >>> table = pd.DataFrame({"price": ["£1,200", "?"], "paid": ["yes ", "no"]})
    >>> read_columns(table).to_dict("list")
    {'price': [1200.0, nan], 'paid': ['yes', 'no']}
    """
    table = pd.DataFrame(to_pandas(table))
    check_unique(table.columns)
    result = {}
    numbers = {}
    for label, cells in table.items():
        name = refusals.name_of(label)
        column = _describe_any(cells, name, enrich=True)
        if isinstance(column, Categories):
            codes, texts = factorize(unwrap(cells), name)
            words = np.array([plain_spaces(text) or None for text in texts], dtype=object)
            result[label] = words[codes]
            continue
        values = column.read(unwrap(cells), name)
        result[label] = numbers[name] = values
        if column.kind == "date":
            column.find_cycles(values)
            for k, phase in enumerate(column.expand(values).T):
                result[f"{label} phase {k}"] = phase
    refuse_totals(table, numbers)
    return pd.DataFrame(result, index=table.index)


def _describe_any(cells: pd.Series, name: str, enrich: bool) -> Column | Categories:
    plain = unwrap(cells)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        # The thesis' solver reads categories that are numbers as numbers.
        quantities = "mM" if enrich else "mMbiuf"
        if plain.dtype.kind not in quantities:
            return Categories.of(cells, name)
    elif kind_of(plain, name) == "text" and _are_codes(distinct(plain, name)):
        return Categories.of(cells, name)
    column = describe(plain, name)
    if column is None:
        return Categories.of(cells, name)
    return replace(column, unit="s") if enrich else column


def _are_codes(texts: list[str]) -> bool:
    """Whether a float would lose some of the digits, as of 007."""
    written = "\n".join(texts)
    return bool(re.search(r"(?m)^(0\d+|\d{17,})$", written)) and not re.search(r"\d[.,]", written)
