"""Frames of any library, sparse matrices, arrays and lists as one table, and their labels."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .refusals import refusal

_WIDE = 1000  # so many sparse columns keep a frame sparse, although it has dense ones too


def to_pandas(data: Any) -> Any:
    """Records, or another library's frame or series, in pandas. The rest is unchanged."""
    if isinstance(data, pd.DataFrame | pd.Series | pd.Index | np.ndarray):
        return data
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        return pd.DataFrame(list(data))
    other = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(other, nw.LazyFrame):
        raise TypeError("A lazy frame has no rows yet. Call its collect() first.")
    if isinstance(other, nw.DataFrame):
        return pd.DataFrame({c.name: to_pandas(c.to_native()) for c in other.iter_columns()})
    return _series_to_pandas(other) if isinstance(other, nw.Series) else data


def _series_to_pandas(series: Any) -> pd.Series:
    """narwhals' own ``to_pandas`` would need pyarrow."""
    dtype = series.dtype
    if isinstance(dtype, nw.Enum):
        return pd.Series(pd.Categorical(series.to_list(), dtype.categories, ordered=True))
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        cells = pd.Series(series.to_numpy())
        return cells.dt.tz_localize("UTC") if getattr(dtype, "time_zone", None) else cells
    if dtype.is_numeric() and dtype not in (nw.Int128, nw.UInt128, nw.Decimal):  # NumPy lacks them
        return pd.Series(series.to_numpy())
    cells = pd.Series(series.to_list(), dtype=object).infer_objects()
    return cells.astype("category") if dtype == nw.Categorical else cells


def as_table(X: Any, accept_sparse: bool) -> Any:
    """A float array, a CSR array, or a frame if some column is not plainly numeric."""
    if isinstance(X, pd.DataFrame) and X.size:
        check_unique(X.columns)
        if not all(dtype.kind in "biuf" for dtype in set(X.dtypes)):
            return X
        if not _is_sparse(X, accept_sparse):
            return X.to_numpy(float, na_value=np.nan)
        X = X.astype(pd.SparseDtype(float, 0)).sparse.to_coo()
    if sparse.issparse(X):
        formats = "csr" if accept_sparse else False
        table = check_array(X, formats, dtype=float, ensure_all_finite=False)
        table = sparse.csr_array(table, copy=True)
        table.sum_duplicates()
        return table
    array = check_array(X, dtype=None, ensure_all_finite=False, allow_nd=True, input_name="X")
    if array.ndim > 2:
        raise ValueError(
            f"X has shape {array.shape}, but each sample must be one flat row. Pass "
            f"X.reshape(len(X), -1). For images, an NSVM takes ConvNetwork({array.shape[1:]})."
        )
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)
    if array.dtype.kind in "mM":
        return pd.DataFrame(array)
    # NumPy turns the numbers in a list into text, if any cell is text.
    return pd.DataFrame(np.asarray(X, dtype=object))


def _is_sparse(X: pd.DataFrame, accept_sparse: bool) -> bool:
    fills = [dtype.fill_value for dtype in X.dtypes if isinstance(dtype, pd.SparseDtype)]
    all_sparse = len(fills) == X.shape[1]
    wide = accept_sparse and len(fills) > _WIDE
    return (all_sparse or wide) and not any(fills)


def labels_of(X: Any) -> list[str] | None:
    """A frame's column names as text, so that 2020 and "2020" are one name."""
    return list(map(str, X.columns.tolist())) if isinstance(X, pd.DataFrame) else None


def numbering(n_columns: int) -> list[str]:
    """The labels of a frame whose columns were given no names."""
    return [str(j) for j in range(n_columns)]


def positions(X: pd.DataFrame, names: Any) -> list[int]:
    """Where the named columns are."""
    if np.ndim(names) != 1 or len(names) == 0:
        raise ValueError(f"columns must be None or a list of names; got {names!r}.")
    labels = pd.Index(labels_of(X))
    wanted = list(map(str, names))
    absent = [name for name in wanted if name not in labels]
    if absent:
        raise ValueError(
            f"X must be a DataFrame with the columns {absent}, but has {labels[:30].tolist()}. "
            "To match columns by position and not by name, pass X.to_numpy()."
        )
    check_unique(labels[labels.isin(wanted)])
    return labels.get_indexer_for(wanted).tolist()


def by_name(X: Any, names: list[str] | None) -> pd.DataFrame | None:
    """The named columns in that order, or None if either side has no names but 0, 1, 2..."""
    given = labels_of(X)
    if not (given and names):
        return None
    if given == names:
        return X
    numbered = given == numbering(len(given)) or names == numbering(len(names))
    if numbered and set(given).isdisjoint(names):
        return None
    return X.iloc[:, positions(X, names)]


def check_unique(names: pd.Index) -> None:
    twice = names[names.duplicated()].unique().tolist()
    if twice:
        raise ValueError(f"X has several columns named {twice}. Give each a name of its own.")


def check_order(X: Any, **others: Any) -> None:
    """Rows are paired by position, which is a mistake if their indexes pair them otherwise."""
    if not isinstance(X, pd.DataFrame):
        return
    for name, other in others.items():
        if not isinstance(other, pd.Series | pd.DataFrame) or X.index.equals(other.index):
            continue
        if set(X.index) == set(other.index):
            fault = (
                "has the index of X in another order: "
                f"{other.index[:3].tolist()}... against {X.index[:3].tolist()}..."
            )
            remedies = {
                "To pair the rows by index": f"{name} = {name}.loc[X.index]",
                "To pair them by position": f"{name} = {name}.to_numpy()",
            }
            raise refusal(name, fault, remedies)
