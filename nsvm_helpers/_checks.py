"""Checks of settings, with errors that name the setting, and warnings."""

import math
import sys
import warnings
from collections.abc import Collection
from inspect import signature
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar


def check_number(
    name: str,
    value: Any,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    optional: bool = False,
) -> Any:
    """A finite number that is greater than ``above`` and no smaller than ``least``."""
    if optional and value is None:
        return None
    if not (isinstance(value, Real) and math.isfinite(value)):  # check_scalar lets NaN through
        raise ValueError(f"{name} must be a finite number; got {value!r}.")
    check_scalar(value, name, Real, min_val=above, include_boundaries="neither")
    check_scalar(value, name, Real, min_val=least, include_boundaries="left")
    return float(value)


def check_count(name: str, value: Any, least: int = 1, optional: bool = False) -> Any:
    """A whole number that is no smaller than ``least``."""
    if optional and value is None:
        return None
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    return int(value)


def check_counts(name: str, values: Any) -> list[int]:
    """One or more whole numbers above 0, in a sequence."""
    if not (np.ndim(values) == 1 and len(values)):
        raise ValueError(f"{name} must be widths, such as (64, 64); got {values!r}.")
    return [check_count(f"A width in {name}", value) for value in values]


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """One of a few named options."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def warn_ignored(owner: Any, names: Collection[str], reason: str) -> None:
    """Warn of each of these settings that does not have its default value."""
    defaults = signature(type(owner)).parameters
    for name in names:
        if name in defaults and getattr(owner, name) != defaults[name].default:
            warn(f"{name}={getattr(owner, name)!r} has no effect, because {reason}.")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into this package."""
    level = 2
    while sys._getframe(level - 1).f_globals.get("__name__", "").startswith(f"{__package__}."):
        level += 1
    warnings.warn(message, category, stacklevel=level)
