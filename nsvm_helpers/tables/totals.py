"""A spreadsheet's row of totals, which would pass for one huge sample."""

import re

import numpy as np
import pandas as pd

from . import refusals

_LABEL = re.compile(r"(?i)\s*((grand|sub)\W?)?(totals?|sum)\W*")
_TERMS = 5  # the fewest whose sum is no coincidence


def refuse_totals(
    table: pd.DataFrame | np.ndarray,
    inputs: dict[str, np.ndarray],
    targets: np.ndarray | None = None,
) -> None:
    """Raise if one row is the sum of the others in a target, or in half of the numeric columns.

    Once rows have been split off, it is no longer their sum. It then shows by its label.
    """
    numbers = dict(inputs)
    if targets is not None:
        numbers |= {f"y[{k}]" if k else "y": target for k, target in enumerate(targets.T)}
    for row, names in _towering_rows(numbers).items():
        sums = [name for name in names if _is_sum(numbers[name], row)]
        in_target = any(name not in inputs for name in sums)
        in_half = len(sums) >= max(len(numbers) / 2, 2)
        if in_target or in_half or _is_labelled(table, row):
            name = sums[0] if sums else names[0]
            fault = f"holds {numbers[name][row]:g} in row {row}, which is a row of totals."
            line = f"keep = np.arange(len(X)) != {row}; X = X[keep]"
            if targets is not None:
                line += "; y = y[keep]"
            raise refusals.refusal(name, fault, {"Drop it": line})


def _towering_rows(numbers: dict[str, np.ndarray]) -> dict[int, list[str]]:
    """Each row that is over twice as large as any other in some columns, and their names."""
    rows: dict[int, list[str]] = {}
    for name, values in numbers.items():
        sizes = np.nan_to_num(np.abs(values))
        if np.count_nonzero(sizes) > _TERMS and np.count_nonzero(sizes >= sizes.max() / 2) == 1:
            rows.setdefault(int(sizes.argmax()), []).append(name)
    return rows


def _is_sum(values: np.ndarray, row: int) -> bool:
    return bool(np.isclose(np.nansum(values) / values[row], 2, rtol=1e-3))


def _is_labelled(table: pd.DataFrame | np.ndarray, row: int) -> bool:
    cells = table.iloc[row] if isinstance(table, pd.DataFrame) else []
    return any(_LABEL.fullmatch(str(cell)) for cell in cells)
