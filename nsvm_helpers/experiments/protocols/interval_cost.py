"""How much of the default regressor's fit is spent on its intervals."""

import time
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

from ..._checks import check_choice
from ...solvers.joint.held_out import HeldOut
from ..cases import Case
from . import tables
from .default import warm_up

__all__ = ["build", "run"]

ROW_NAMES = ()  # a split has one row


def build(case: Case) -> Any:
    check_choice("model", case["model"], ["nsvm"])
    check_choice("dataset", case["dataset"], tables.index().query("task == 'regression'").index)
    return tables.build(case)


def run(model: Any, case: Case, seed: int) -> dict[str, Any]:
    """CPU seconds of the fit, and of the two stages in it that only the intervals need.

    They are the folds' predictions at the chosen settings, and the fit of the errors' sizes.
    """
    spent = []

    def timed(stage: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            start = time.process_time()
            result = stage(*arguments, **options)
            if options.get("afresh", True):  # the search for the settings passes False
                spent.append(time.process_time() - start)
            return result

        return call

    warm_up()
    with (
        patch.object(HeldOut, "outputs", timed(HeldOut.outputs)),
        patch.object(HeldOut, "spread", timed(HeldOut.spread)),
    ):
        row = tables.run(model, case, seed)
    return {"fit_seconds": row["fit_seconds"], "interval_seconds": round(sum(spent), 3)}
