"""Errors about a column. Each names it, shows a cell, and gives lines of code that mend it.

A ``name`` is the column as Python writes it, such as ``X['price']`` or ``y``.
"""

import math
import re

_DATES = "pd.to_datetime({name}, format='mixed', errors='coerce', "
_CLOCKS = r"{name}.astype(str).str.replace(r'^\s*(\d+:\d+)\s*$', "
_REWRITES = {
    "thousands": ("its mark parts thousands", "{name}.replace('[.,]', '', regex=True)"),
    "decimals": ("it is a decimal mark", r"{name}.replace(r'[.,]\d+', r'\g<0>0', regex=True)"),
    "dmy": ("the day comes first", _DATES + "dayfirst=True)"),
    "mdy": ("the month comes first", _DATES + "dayfirst=False)"),
    "ymd": ("the year comes first", _DATES + "yearfirst=True)"),
    "h:m": ("it is hours and minutes", _CLOCKS + r"r'\1:00', regex=True)"),
    "m:s": ("it is minutes and seconds", _CLOCKS + r"r'0:\1', regex=True)"),
}


def name_of(label: object, table: str = "X") -> str:
    return f"{table}[{label!r}]"


def subject(name: str) -> str:
    """``X['price']`` as a sentence begins with it."""
    table, _, label = name.removesuffix("]").partition("[")
    return f"Column {label} of {table}" if label else table


def refusal(name: str, fault: str, remedies: dict[str, str]) -> ValueError:
    """``remedies`` maps each purpose to the line that serves it."""
    lines = [f"\n{purpose}:\n    {line}" for purpose, line in remedies.items()]
    return ValueError(f"{subject(name)} {fault}{''.join(lines)}")


def not_finite(name: str, value: float) -> ValueError:
    what = "infinity" if math.isinf(value) else "NaN, a missing value"
    label = name.removeprefix("X[").removesuffix("]")
    return ValueError(f"Input X contains {what}, in column {label}.")


def ambiguous(name: str, cell: str, kind: str, styles: list[str]) -> ValueError:
    remedies = _rewrites(name, ["thousands", "decimals"] if kind == "number" else styles)
    return refusal(name, f"holds {cell!r}, which can be read in more than one way.", remedies)


def strays(name: str, cells: list[str], usual: str | None, kind: str, codes: bool) -> ValueError:
    """Some ``cells`` are not written as the ``usual`` one is. They may be ``codes`` after all."""
    fault = f"holds {kind} such as {usual!r}, but also {cells[0]!r}. Write them all in one way."
    if usual is None:
        fault = f"seems to hold {kind}, but {cells[0]!r} is in no known notation. Convert it first."
    remedies = _without(name, cells if usual else [])
    if codes:
        remedies["Or, if they are codes"] = f"{name} = {name}.astype('category')"
    return refusal(name, fault, remedies)


def changed(name: str, cells: list[str], n_cells: int, kind: str, suffix: str = "") -> ValueError:
    """These ``cells``, among ``n_cells`` different ones, are not written as in ``fit``."""
    held = "text" if kind == "text" else f"{kind}s"
    if suffix:
        held += f" ending in {suffix!r}"
    cell = cells[0]
    fault = f"held {held} in fit, and {cell!r} cannot be read in the same way."
    remedies = {}
    if kind == "date" and re.search(r"\d[-/. ]\w+[-/., ]+\d", cell):
        remedies = _rewrites(name, ["dmy", "mdy"])
    elif suffix and cell[-1].isdigit():
        line = f"{name} = {name}.astype(str).replace(r'(?<=\\d)$', {suffix!r}, regex=True)"
        remedies = {"If it is in the same unit": line}
    remedies |= _without(name, cells if len(cells) < n_cells else [])
    return refusal(name, f"{fault} Write it as it was then.", remedies)


def no_century(name: str, cell: str) -> ValueError:
    dates = _DATES.format(name=name) + "dayfirst=True)"
    line = f"{name} = {dates}.pipe(lambda t: t.mask(t > 'now', t - pd.DateOffset(years=100)))"
    remedies = {"If all are past, and the day comes first": line}
    return refusal(name, f"holds {cell!r}, and does not show its century.", remedies)


def time_zone(name: str, cell: str, wanted: bool) -> ValueError:
    line = f"{name} = pd.to_datetime({name}, format='mixed', utc=True)"
    if wanted:
        fault = f"holds {cell!r}, which has no time zone, though other times, here or in fit, do."
        return refusal(name, fault, {"If it is in UTC (or else see dt.tz_localize)": line})
    line += ".dt.tz_convert('UTC').dt.tz_localize(None)"
    fault = f"holds {cell!r}, but had no time zone in fit."
    return refusal(name, fault, {"With the zone of the training times in place of 'UTC'": line})


def new_in_warm_start(name: str, cell: str) -> ValueError:
    fault = f"holds {cell!r}, for which the fitted networks have no input."
    return refusal(name, fault, {"Start afresh": "model.set_params(warm_start=False)"})


def unusable(name: str, new: list[str], known: list[str]) -> ValueError:
    """A whole batch has gaps, or ``new`` categories in place of the ``known``."""
    held = f"new categories, such as {new[0]!r}" if new else "gaps (NaN)"
    fault = f"holds nothing but {held}, and the model relies on it. Give it cells like those of fit"
    fault += f": {known}." if known else "."
    longer = {cell: [k for k in known if k.lower().startswith(cell.lower())] for cell in new}
    remedies = {}
    if new and all(len(names) == 1 for names in longer.values()):
        renamed = {cell: names[0] for cell, names in longer.items()}
        remedies["If they are short for those"] = f"{name} = {name}.replace({renamed})"
    return refusal(name, fault, remedies | _without(name, []))


def _rewrites(name: str, styles: list[str]) -> dict[str, str]:
    rewrites = [_REWRITES[style] for style in styles if style in _REWRITES]
    return {f"If {case}": f"{name} = {code.format(name=name)}" for case, code in rewrites}


def _without(name: str, cells: list[str]) -> dict[str, str]:
    """The remedy of doing without these cells, if they are few, or else without the column."""
    if 0 < len(cells) <= 20:
        line = f"{name} = {name}.mask({name}.astype(str).str.strip().isin({cells!r}))"
        return {"Or, to make gaps of such cells": line}
    if name == "y":
        return {}
    return {"Or, to fit without the column": f"del {name}"}
