"""Support vector machines with a fixed kernel."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._checks import check_choice, check_count, check_number, warn_ignored
from ..dual import Problem
from ..kernels import KERNEL_NAMES, Kernel, KernelFunction, check_finite, kernel_product
from ..solvers.smo import solve_dual
from ..tables.weights import ClassWeight, decode_classes, encode_classes, weigh_targets
from ._reading import Estimator, Scored
from ._refit import forget_fit
from ._units import variance_of_inputs, warn_about_inputs, warn_about_target

__all__ = ["SVMClassifier", "SVMRegressor"]

_READ_BY = {
    "degree": ["poly"],
    "coef0": ["poly", "tanh", "sigmoid"],
    "gamma": ["poly", "tanh", "sigmoid", "rbf", "laplace"],
}


@dataclass(repr=False, eq=False, kw_only=True)
class _BaseSVM(Estimator):
    """What the classifier and the regressor share: everything but the targets."""

    C: float = 1.0
    kernel: str | KernelFunction = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    cache_size: float = 200
    max_iter: int | None = None
    warm_start: bool = False

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "dual_coef_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    @property
    def coef_(self) -> np.ndarray:
        """The weight vectors, of shape (n_machines, n_features). Only for the linear kernel."""
        if self.kernel != "linear":
            raise AttributeError("coef_ exists only for kernel='linear'.")
        check_is_fitted(self)
        if sparse.issparse(self.support_vectors_):
            return self.dual_coef_ @ self.support_vectors_
        # The coefficients sum to zero, so a shift changes nothing but the rounding.
        return self.dual_coef_ @ (self.support_vectors_ - self.support_vectors_[:1])

    def _read(self, X: Any, y: Any, weights: Any) -> tuple[Any, np.ndarray]:
        self._check_parameters()
        table, y = self._read_training(X, y, weights)
        rows = self._encoding().fit_numbers(table, allow_nan=False)
        if not sparse.issparse(rows):
            rows = np.ascontiguousarray(rows)
        return rows, y

    def _check_parameters(self) -> None:
        if not callable(self.kernel):
            check_choice("kernel", self.kernel, (*KERNEL_NAMES, "sigmoid", "precomputed"))
        if isinstance(self.gamma, str):
            check_choice("gamma", self.gamma, ("scale", "auto"))
        else:
            check_number("gamma", self.gamma, least=0)
        for name in ("C", "tol", "cache_size"):
            check_number(name, getattr(self, name), above=0)
        if self.max_iter not in (None, -1):
            check_count("max_iter", self.max_iter)
        name = "a function" if callable(self.kernel) else self.kernel
        idle = [key for key, kernels in _READ_BY.items() if name not in kernels]
        warn_ignored(self, idle, f"the kernel is {name}")

    def _choose_gamma(self, X: np.ndarray) -> float:
        if not isinstance(self.gamma, str):
            return float(self.gamma)
        gamma = 1 / X.shape[1]
        if self.gamma == "scale" and X.max() > X.min():
            gamma /= variance_of_inputs(X)
        return float(np.sqrt(gamma) if self.kernel == "laplace" else gamma)

    def _kernel(self) -> KernelFunction:
        if callable(self.kernel):
            return self._call_kernel
        name = "tanh" if self.kernel == "sigmoid" else self.kernel
        return Kernel(name, self.gamma_, self.degree, self.coef0)

    def _call_kernel(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        assert callable(self.kernel)
        K: Any = self.kernel(X, Z)
        K = np.asarray(K.toarray() if sparse.issparse(K) else K, dtype=float)
        shape = X.shape[0], Z.shape[0]
        if K.shape != shape:
            raise ValueError(
                f"kernel(X, Z) must return a matrix of shape (len(X), len(Z)) = "
                f"{shape}; got shape {K.shape}."
            )
        return K

    def _start(self, last: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray | None:
        """The last fit's coefficients, if they are wanted and fit the new problem."""
        if not (self.warm_start and "dual_coef_" in last):
            return None
        n_rows, n_machines = shape
        support = last["support_"]
        if len(last["dual_coef_"]) != n_machines or (support >= n_rows).any():
            return None
        start = np.zeros(shape)
        start[support] = last["dual_coef_"].T
        return start

    def _solve(self, X: np.ndarray, problem: Problem, last: dict[str, Any]) -> Self:
        precomputed = self.kernel == "precomputed"
        self.gamma_ = 0.0
        centre = None
        if not precomputed and not callable(self.kernel):
            used = X[(problem.lower < problem.upper).any(axis=1)]
            warn_about_inputs(used, origin_matters=self.kernel in ("poly", "tanh", "sigmoid"))
            self.gamma_ = self._choose_gamma(used)
            if self.kernel == "linear" and not sparse.issparse(X):
                # Centring leaves the dual as it is, and keeps the digits that matter.
                centre = np.median(used, axis=0)
        solution = solve_dual(
            problem,
            X if centre is None else X - centre,
            None if precomputed else self._kernel(),
            start=self._start(last, problem.targets.shape),
            tol=self.tol,
            max_iter=None if self.max_iter == -1 else self.max_iter,
            cache_size=self.cache_size,
        )
        self.support_: np.ndarray = np.flatnonzero(solution.A.any(axis=1))
        self.support_vectors_ = np.empty((0, 0)) if precomputed else X[self.support_]
        self.dual_coef_: np.ndarray = np.ascontiguousarray(solution.A[self.support_].T)
        self.intercept_ = solution.intercept
        if centre is not None:
            self.intercept_ = solution.intercept - self.coef_ @ centre
        self.duality_gap_ = float(solution.gap.max())
        self.n_iter_ = max(int(solution.n_iter.max()), 1)
        return self

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        """Every machine's output, of shape (n_samples, n_machines)."""
        rows = self._inputs(X)
        if self.kernel == "precomputed":
            sums = rows[:, self.support_] @ self.dual_coef_.T
        elif self.kernel == "linear":
            sums = rows @ self.coef_.T
        else:
            sums = kernel_product(self._kernel(), rows, self.support_vectors_, self.dual_coef_.T)
        return check_finite(sums) + self.intercept_


@dataclass(repr=False, eq=False, kw_only=True)
class SVMClassifier(Scored, ClassifierMixin, _BaseSVM):
    r"""A soft-margin support vector classifier, trained by sequential minimal optimisation.

    The parameters mean what they do in scikit-learn's ``SVC``, so standardise the inputs first.
    More than two classes get one machine each, against the rest; ``SVC`` trains one for each pair.
    There may be up to 1000. ``X`` may be sparse, and then stays so, as do ``support_vectors_``.

    Parameters
    ----------
    C : float
        The cost of a margin violation, and so the upper bound on :math:`\alpha`. It must be
        finite; a large value gives a hard margin.
    kernel : str or callable
        ``"linear"``, ``"poly"``, ``"rbf"``, ``"laplace"`` or ``"tanh"`` (also called
        ``"sigmoid"``), as in :class:`nsvm_helpers.kernels.Kernel`; a function ``kernel(X, Z)``
        that returns the kernel matrix; or ``"precomputed"``, for which ``X`` holds the kernel
        values against the training rows.
    degree : int
        The power in the polynomial kernel.
    gamma : float, "scale" or "auto"
        The kernel's scale. ``"auto"`` is ``1 / n_inputs`` and ``"scale"`` is
        ``1 / (n_inputs * X.var())``; the Laplace kernel takes their square roots. The variance
        leaves out rows of weight 0 and rows a thousand times further out than the rest.
    coef0 : float
        The constant in the polynomial and tanh kernels.
    tol : float
        The largest violation of the optimality conditions that may remain.
    cache_size : float
        Megabytes for kernel rows, which all machines share.
    class_weight : dict, "balanced" or None
        A factor on ``C`` for each class. ``"balanced"`` evens out the weighted counts.
    max_iter : int or None
        The most steps for each machine. None or -1 allows 1000 for each row, and at least a
        million. Reaching it gives a ``ConvergenceWarning`` that names the duality gap.
    warm_start : bool
        Start from the last fit's coefficients. This saves steps when ``C`` changes a little or
        rows are added at the end.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    support_ : ndarray of shape (n_support,)
        The rows of the training data whose coefficient is not 0 in some machine, in order.
    support_vectors_ : ndarray of shape (n_support, n_inputs)
        Those rows. Empty for a precomputed kernel.
    dual_coef_ : ndarray of shape (n_machines, n_support)
        The signed coefficients :math:`\alpha_i y_i`.
    intercept_ : ndarray of shape (n_machines,)
    gamma_ : float
        The value of ``gamma`` in use; 0 for a callable or precomputed kernel.
    duality_gap_ : float
        Primal minus dual, relative to their size, for the worst machine. It proves nothing if
        the kernel is not positive semidefinite.
    n_iter_ : int
        The steps of the machine that took the most, and at least 1.

    Examples
    --------
    >>> model = SVMClassifier(kernel="linear").fit([[0], [1], [3], [4]], ["a", "a", "b", "b"])
    >>> model.support_, model.coef_, model.intercept_
    (array([1, 2]), array([[1.]]), array([-2.]))
    """

    class_weight: ClassWeight = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve the dual. A sample's weight multiplies its ``C``; 0 leaves the sample out."""
        last = forget_fit(self)
        rows, labels = self._read(X, y, sample_weight)
        self.classes_, signs, weights = encode_classes(labels, sample_weight, self.class_weight)
        problem = Problem.classification(signs, self.C * weights[:, None])
        return self._solve(rows, problem, last)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The scores: shape (n_samples,) for two classes, else (n_samples, n_classes)."""
        outputs = self._outputs(X)
        return outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the largest score."""
        scores = self.decision_function(X)
        return decode_classes(self.classes_, scores)


@dataclass(repr=False, eq=False, kw_only=True)
class SVMRegressor(Scored, MultiOutputMixin, RegressorMixin, _BaseSVM):
    r"""Support vector regression, with one machine for each output.

    The parameters mean what they do in scikit-learn's ``SVR``. ``C``, ``epsilon`` and ``tol`` are
    in the units of the target, so standardise it as well as the inputs. ``dual_coef_`` holds
    :math:`\alpha^*_i - \alpha_i`.

    Parameters
    ----------
    epsilon : float
        The half-width of the tube inside which an error costs nothing.
    C, kernel, degree, gamma, coef0, tol, cache_size, max_iter, warm_start
        As for :class:`SVMClassifier`, whose fitted attributes it also has, bar ``classes_``.

    Examples
    --------
    >>> model = SVMRegressor(kernel="linear", epsilon=0.5).fit([[0], [1], [2]], [0, 1, 2])
    >>> model.predict([[0], [2]])
    array([0.5, 1.5])
    """

    epsilon: float = 0.1

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve the dual. A weight, for each row or each entry of ``y``, multiplies its ``C``."""
        last = forget_fit(self)
        check_number("epsilon", self.epsilon, least=0)
        rows, values = self._read(X, y, sample_weight)
        targets, weights = weigh_targets(values, sample_weight)
        self.target_ndim_ = values.ndim
        problem = Problem.regression(targets, self.C * weights, self.epsilon)
        for target, box in zip(problem.targets.T, problem.upper.T):
            warn_about_target(target[box > 0], self.C, self.epsilon, self.tol)
        return self._solve(rows, problem, last)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The outputs, with as many dimensions as the ``y`` given to ``fit``."""
        outputs = self._outputs(X)
        return outputs[:, 0] if self.target_ndim_ == 1 else outputs
