"""What becomes of the last fit when a new one begins, and when that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.base import BaseEstimator


@contextmanager
def fitting(estimator: Any) -> Iterator[bool]:
    """Say whether this fit is a warm start. If that fails, the last fit stays as it was."""
    if not (estimator.warm_start and estimator.__sklearn_is_fitted__()):
        forget_fit(estimator)
        yield False
        return
    state = dict(vars(estimator))
    try:
        yield True
    except BaseException:
        forget_fit(estimator)
        vars(estimator).update(state)
        raise


def forget_fit(estimator: BaseEstimator) -> dict[str, Any]:
    """Remove the fitted attributes and return them.

    A fit that fails then leaves the estimator unfitted. Were the last model kept, it would meet
    new settings, or the refitted steps of its pipeline, and predict wrongly.
    """
    state = vars(estimator)
    return {name: state.pop(name) for name in list(state) if name.endswith("_")}
