"""What a trained machine's margin and support vectors say about its error on new data.

Chapter 7 derives both bounds. Each concerns one two-class machine, not a vote among several.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from ._checks import check_count, check_number
from .dual import Problem
from .kernels import KernelFunction, check_finite, kernel_product
from .solvers.smo import solve_dual

_TOL = 1e-8  # on squared distances, relative to the largest from the first sample
_ROUNDING = 1e-13  # relative to the largest kernel value


@dataclass(frozen=True)
class Ball:
    """A ball in feature space whose centre is ``sum(weights[i] * phi(X[i]))``."""

    radius: float
    weights: np.ndarray


def enclosing_ball(X: ArrayLike, kernel: KernelFunction) -> Ball:
    """The smallest ball in the kernel's feature space that holds every row of ``X``.

    Its squared radius is the maximum of ``u @ diag(K) - u @ K @ u`` over weights ``u >= 0`` that
    sum to 1. The kernel must be positive semidefinite. The whole of ``K`` is never held.

    Examples
    --------
    >>> from nsvm_helpers.kernels import Kernel
    >>> ball = enclosing_ball([[0, 0], [6, 8], [3, 3]], Kernel("linear"))
    >>> ball.radius, ball.weights
    (5.0, array([0.5, 0.5, 0. ]))
    """
    rows = check_array(X, dtype=np.float64, order="C", input_name="X")
    blocks = np.array_split(rows, math.ceil(len(rows) / 64))
    diagonal = check_finite(np.concatenate([np.diag(kernel(block, block)) for block in blocks]))
    to_first = check_finite(kernel(rows, rows[:1]))[:, 0]
    spread = (diagonal - 2 * to_first + diagonal[0]).max()

    # SMO wants coefficients that sum to 0, so it solves for u minus a weight of 1 on row 0.
    first = np.eye(len(rows), 1)
    problem = Problem((diagonal / 2 - to_first)[:, None], -first, 1 - first)
    tol = max(_TOL * spread, _ROUNDING * np.abs(diagonal).max())
    solution = solve_dual(problem, rows, kernel, tol=tol)
    weights = (solution.A + first)[:, 0]
    to_centre = solution.KA[:, 0] + to_first
    squared_distances = diagonal - 2 * to_centre + weights @ to_centre
    return Ball(math.sqrt(max(squared_distances.max(), 0)), weights)


def weight_norms(
    support_vectors: ArrayLike, dual_coef: ArrayLike, kernel: KernelFunction
) -> np.ndarray:
    """The length of each machine's ``w`` in feature space: one over its margin.

    The first two arguments are a fitted SVM's ``support_vectors_`` and ``dual_coef_``.
    """
    rows = check_array(support_vectors, dtype=np.float64, input_name="support_vectors")
    A = check_array(dual_coef, dtype=np.float64, input_name="dual_coef").T
    if len(A) != len(rows):
        raise ValueError(
            f"dual_coef needs a column for each of the {len(rows)} support vectors; got {len(A)}."
        )
    squares = check_finite((A * kernel_product(kernel, rows, rows, A)).sum(axis=0))
    return np.sqrt(np.maximum(squares, 0))


def vc_estimate(radius: float, weight_norm: float, dimension: int | None = None) -> int:
    """Vapnik's ``min(ceil(R^2 |w|^2), dimension) + 1``.

    No more points than this can be shattered, inside a ball of that radius, with a margin of
    ``1 / weight_norm``. Leave ``dimension`` out for a feature space of infinite dimension.

    Examples
    --------
    >>> vc_estimate(2, 1.5), vc_estimate(2, 1.5, dimension=3)
    (10, 4)
    """
    radius = check_number("radius", radius, least=0)
    weight_norm = check_number("weight_norm", weight_norm, least=0)
    ratio = math.ceil((radius * weight_norm) ** 2)
    if dimension is not None:
        ratio = min(ratio, check_count("dimension", dimension))
    return ratio + 1


def vc_bound(training_error: float, h: int, n_samples: int, confidence: float = 0.95) -> float:
    """An error rate that a classifier from a family of VC dimension ``h`` does not exceed.

    It holds with probability ``confidence`` over training sets of ``n_samples`` rows, if the
    family was fixed beforehand. Rates are fractions, and a result above 1 says nothing.

    Examples
    --------
    >>> round(vc_bound(0.01, h=3, n_samples=10_000), 3)
    0.068
    """
    if check_number("training_error", training_error, least=0) > 1:
        raise ValueError(f"training_error must be a fraction, at most 1; got {training_error!r}.")
    if check_number("confidence", confidence, above=0) >= 1:
        raise ValueError(f"confidence must be below 1; got {confidence!r}.")
    n = check_count("n_samples", n_samples)
    h = min(check_count("h", h), 2 * n)  # beyond this the formula would fall again
    capacity = h * (math.log(2 * n / h) + 1)
    return float(training_error) + math.sqrt((capacity + math.log(4 / (1 - confidence))) / n)


def support_vector_bound(dual_coef: ArrayLike, n_samples: int) -> np.ndarray:
    """Each machine's support vectors, as a fraction of the training rows.

    This bounds the machine's leave-one-out error if its intercept is unique. Its mean over
    training sets therefore bounds the mean error of a machine trained on ``n_samples - 1`` rows.

    Examples
    --------
    >>> support_vector_bound([[0.5, -0.5, 0], [1, 1, -2]], n_samples=10)
    array([0.2, 0.3])
    """
    coefficients = check_array(dual_coef, input_name="dual_coef")
    n = check_count("n_samples", n_samples, least=coefficients.shape[1])
    return np.count_nonzero(coefficients, axis=1) / n
