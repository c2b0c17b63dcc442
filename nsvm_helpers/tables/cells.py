"""The cells of one column, whatever their dtype: their kind, their text and their gaps."""

import unicodedata
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

GAPS = {"", *"- -- . ? na n/a n.a. #n/a <na> nan nat null none missing unknown".split()}

_NUMERIC = "integer", "floating", "mixed-integer-float", "decimal", "boolean"


def unwrap(cells: pd.Series) -> pd.Series:
    """The values themselves, of a categorical, periodic, sparse or Arrow column."""
    if isinstance(cells.dtype, pd.CategoricalDtype | pd.SparseDtype | pd.ArrowDtype):
        cells = cells.astype(object).where(cells.notna(), None).infer_objects()
    return cells.dt.to_timestamp() if isinstance(cells.dtype, pd.PeriodDtype) else cells


def kind_of(cells: pd.Series | np.ndarray, name: str) -> str:
    """What the dtype says: "number", "date", "duration", or else "text"."""
    kind = cells.dtype.kind
    if kind == "c":
        raise ValueError(f"Complex data not supported, as in {name}.")
    if kind in "biuf":
        return "number"
    if cells.dtype == object and pd.api.types.infer_dtype(cells) in _NUMERIC:
        return "number"
    return {"M": "date", "m": "duration"}.get(kind, "text")


def factorize(cells: ArrayLike, name: str) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the distinct values, and those as text. The last is the gap."""
    cells = np.asarray(cells, dtype=object)
    if len(cells) == 1 and isinstance(cells[0], str):  # a web service's usual call
        return np.zeros(1, int), [as_text(cells[0]), ""]
    try:
        codes, values = pd.factorize(cells)
    except TypeError as error:
        raise TypeError(
            f"{name} holds an {error}. Each cell of that argument must be a string, a number, a "
            "date or a duration."
        ) from None
    return codes, [*map(as_text, values), ""]


def distinct(cells: ArrayLike, name: str) -> list[str]:
    """The distinct values that are not missing, as text."""
    _, texts = factorize(cells, name)
    return texts[:-1]


def as_text(value: Any) -> str:
    """One spelling for what differs only by dtype or padding, such as 1, 1.0 and " 1"."""
    if isinstance(value, timedelta | np.timedelta64):
        value = pd.Timedelta(value)
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = unicodedata.normalize("NFC", text.strip())
    if text.lower() in ("true", "false"):
        return text.title()
    whole = text.removesuffix(".0")
    return whole if whole.lstrip("-").isdigit() else text


def plain_spaces(text: str) -> str:
    """A no-break space, wide or narrow, looks like any other, so it must be read as one."""
    return text.replace("\u00a0", " ").replace("\u202f", " ")


def without_gaps(texts: list[str]) -> list[str]:
    return [text for text in texts if text.lower() not in GAPS]
