"""The estimators that the thesis' appendix describes."""

import tomllib
from copy import deepcopy
from pathlib import Path
from typing import Any

from .._checks import check_choice
from ..estimators.autoencoder import NSVMAutoencoder
from ..estimators.nsvm import NSVMClassifier, NSVMRegressor
from ..solvers.thesis import PenalizedAscent

__all__ = ["thesis_model"]

_ESTIMATORS = {cls.__name__: cls for cls in (NSVMAutoencoder, NSVMClassifier, NSVMRegressor)}
_PRESETS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def thesis_model(name: str, random_state: Any = None, **changes: Any) -> Any:
    """An unfitted estimator with the thesis' preprocessing, procedure and settings.

    It takes the raw columns, missing values included, and predicts in the target's own units.

    Parameters
    ----------
    name : str
        ``"ionosphere"``, ``"glass"``, ``"hepatitis"``, ``"iris"``, ``"baseball"``,
        ``"electric"``, ``"concrete"``, or one of the autoencoders ``"eyes10"``, ``"eyes20"`` and
        ``"eyes50"``.
    random_state : int or None
    **changes
        Settings to change, named as for ``set_params``.

    Examples
    --------
    >>> model = thesis_model("ionosphere", solver__epochs=10)
    >>> model.n_components, model.solver.penalty, model.solver.epochs
    (14, 40, 10)
    """
    check_choice("name", name, _PRESETS)
    settings = deepcopy(_PRESETS[name])
    estimator = _ESTIMATORS[settings.pop("estimator")]
    solver = PenalizedAscent(**settings.pop("solver"))
    return estimator(**settings, solver=solver, random_state=random_state).set_params(**changes)
