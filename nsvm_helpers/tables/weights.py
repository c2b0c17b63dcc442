"""From targets and weights to the signs and boxes of the machines, and from scores to classes."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from .._checks import check_number

ClassWeight = dict[Any, float] | str | None

_MOST_CLASSES = 1000  # or a quarter as many, if they average under two rows each


def _check_weights(sample_weight: ArrayLike | None, *shapes: tuple[int, ...]) -> np.ndarray:
    """Finite, non-negative weights of one of the given shapes. ``None`` means all ones."""
    if sample_weight is None:
        return np.ones(shapes[0])
    if isinstance(sample_weight, Real):
        sample_weight = np.full(shapes[0], sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape not in shapes:
        expected = " or ".join(map(str, shapes))
        raise ValueError(f"sample_weight has shape {weights.shape}; expected {expected}.")
    if (weights < 0).any():
        raise ValueError("sample_weight has negative values; weights must be 0 or more.")
    weighted = weights.any(axis=0)
    if not weighted.all():
        which = f" of column {weighted.argmin()}" if weights.any() else ""
        raise ValueError(
            f"sample_weight is zero in every row{which}, so there is nothing to learn from."
        )
    return weights


def weigh_targets(
    values: np.ndarray, sample_weight: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """The targets and their weights, with a column for each machine. NaN gives 0 in both."""
    weights = _check_weights(sample_weight, values.shape[:1], values.shape)
    targets = values.reshape(len(values), -1)
    weights = weights.reshape(len(values), -1) * ~np.isnan(targets)
    measured = weights.any(axis=0)
    if not measured.all():
        raise ValueError(f"Column {measured.argmin()} of y has no measured value.")
    return np.nan_to_num(targets), weights


def encode_label_matrix(
    y: np.ndarray, sample_weight: ArrayLike | None, class_weight: ClassWeight
) -> tuple[np.ndarray, np.ndarray]:
    """The signs and their weights, with a column for each label. A class weight is for 0 or 1."""
    labels, weights = weigh_targets(y, sample_weight)
    for label, weight in zip(labels.T.astype(int), weights.T):
        weight *= _class_factors(label, weight, class_weight)
    return 2 * labels - 1, weights


def encode_classes(
    y: np.ndarray, sample_weight: ArrayLike | None, class_weight: ClassWeight
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the classes, the signs (n_samples, n_machines) and the weight of each row.

    Two classes share one machine, whose +1 is the second class. More get one each, against the
    rest. A class with no weight is left out, exactly as if its rows had been deleted.
    """
    count = len(pd.unique(y))
    limit = _MOST_CLASSES if len(y) >= 2 * count else _MOST_CLASSES // 4
    fractions = y.dtype.kind == "f" and (y % 1).any()  # scikit-learn refuses those, below
    if count > limit and not fractions:
        raise ValueError(
            f"y has {count} classes in {len(y)} rows, and each needs a machine. The limit is "
            f"{_MOST_CLASSES}, or {_MOST_CLASSES // 4} with under two rows for each. Is y an ID, "
            "or a real value that a regressor should predict?"
        )
    check_classification_targets(y)
    weights = _check_weights(sample_weight, y.shape)
    weights = weights * _class_factors(y, weights, class_weight)
    classes = np.unique(y[weights > 0])
    if len(classes) < 2:
        raise ValueError(
            f"y has {len(classes)} class with a positive weight; a classifier needs at least 2."
        )
    positive = classes[1:] if len(classes) == 2 else classes
    return classes, np.where(y[:, None] == positive, 1.0, -1.0), weights


def _class_factors(y: np.ndarray, weights: np.ndarray, class_weight: ClassWeight) -> np.ndarray:
    """The factor on each row's weight that its class gives it."""
    classes, codes = np.unique(y, return_inverse=True)
    if isinstance(class_weight, dict):  # scikit-learn's function would miss a key such as "1"
        # A fold may lack a class, so a stray key is a mistake only if some class has no key.
        labels = pd.Index(classes).tolist()
        strays = [key for key in class_weight if key not in labels]
        if strays and not all(label in class_weight for label in labels):
            raise ValueError(f"class_weight has the keys {strays}, but the classes are {labels}.")
        given = [class_weight.get(label, 1) for label in labels]
        factors = np.array([check_number("A class_weight", f, least=0) for f in given])
        return factors[codes]
    used = weights > 0
    present = np.unique(codes[used])
    factors = np.zeros(len(classes))
    factors[present] = compute_class_weight(
        class_weight, classes=present, y=codes[used], sample_weight=weights[used]
    )
    return factors[codes]


def decode_classes(classes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The class with the largest score. ``scores`` has one dimension for two classes."""
    if scores.ndim == 1:
        return classes[(scores > 0).astype(int)]
    return classes[scores.argmax(axis=1)]
