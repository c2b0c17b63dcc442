"""Exact machines on a fixed feature layer, by SMO or, if they are linear, by Newton's method."""

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._checks import warn
from ...dual import Problem
from ..smo import solve_dual
from .newton import solve_linear

GAP = 1e-3
KERNEL_ROWS = 5000  # the most rows whose kernel matrix fits in 200 MB


def solve_machines(
    problem: Problem, F: np.ndarray, kernel: Any, start: np.ndarray | None = None
) -> tuple[np.ndarray, float, dict[str, Any]]:
    """Return A, the largest relative duality gap, and the machines' fields of a ``Model``.

    ``start`` is a guess at A or, for linear machines (no ``kernel``), at w with b as its last row.
    """
    if kernel is None:
        dual = solve_linear(problem, F, start, GAP)
        fields = {"weights": F.T @ dual.A}
    else:
        data = (kernel(F, F), None) if len(F) <= KERNEL_ROWS else (F, kernel)
        for tol in np.logspace(-2, -12, 11):  # SMO stops on its tolerance, not on the gap
            dual = solve_dual(problem, *data, start=start, tol=tol)
            if dual.gap.max() <= GAP:
                break
            start = dual.A
        support = dual.A.any(axis=1)
        fields = {"weights": dual.A[support], "kernel": kernel, "support": F[support]}
    return dual.A, check_gap(dual.gap), fields | {"intercept": dual.intercept}


def check_gap(gaps: np.ndarray) -> float:
    """The largest of the machines' gaps, with a warning if it is too large."""
    if not (gap := float(gaps.max())) <= GAP:
        warn(f"The relative duality gap is still {gap:.2g}. Lower C.", ConvergenceWarning)
    return gap
