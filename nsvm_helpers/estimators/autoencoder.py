"""The NSVM autoencoder: a regressor whose targets are its own inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from ..scaling import without_outliers
from ..solvers.base import Solver, Task
from ..solvers.encoder import EncoderDescent
from ..solvers.joint import JointDescent
from ..tables.frames import by_name, labels_of, numbering, to_pandas
from ._base import BaseNSVM
from ._refit import forget_fit
from ._units import warn_about_inputs

__all__ = ["NSVMAutoencoder"]


@dataclass(repr=False, eq=False, kw_only=True)
class NSVMAutoencoder(BaseNSVM):
    """Reduce the dimension of data with a neural support vector machine.

    Networks encode a row as ``n_components`` features, and one regression machine for each column
    decodes them. A missing value is left out of its machine's training, so decoding fills it in.
    On a few hundred rows its validation is noisy, and it can do worse than PCA: compare them.

    Parameters
    ----------
    n_components : int or "auto"
        The number of networks, and so the length of a code.
    C : float or "auto"
        The cost of an error beyond ``epsilon``.
    epsilon : float or "auto"
        The half-width of the tube inside which an error costs nothing, in the solver's scaled
        units.
    kernel : {"auto", "linear", "rbf"}
        The decoder's kernel. ``"linear"`` is the thesis' form, which at best ties PCA on the
        training rows. ``"auto"`` is ``"rbf"`` with the default solver.
    solver : Solver or None
        How to train. None is :class:`EncoderDescent`, which needs no tuning.
    random_state : int, Generator or None
        The same seed gives the same model.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    support_, dual_coef_, intercept_, duality_gap_, settings_, history_, n_iter_
        As for :class:`NSVMRegressor`, with a machine for each column.

    Examples
    --------
    >>> from nsvm_helpers import load_dataset
    >>> X, _ = load_dataset("iris")
    >>> model = NSVMAutoencoder(2, random_state=0).fit(X)
    >>> codes = model.transform(X)
    >>> codes.shape, model.inverse_transform(codes).shape
    ((150, 2), (150, 4))
    """

    epsilon: float | str = "auto"

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Train on ``X`` of shape (n_samples, n_inputs). ``y`` is ignored."""
        forget_fit(self)
        table, _ = self._read_training(X)
        inputs = self._encoding().fit_numbers(table, allow_nan=True)
        known = ~np.isnan(inputs)
        empty = np.flatnonzero(~known.any(axis=0)).tolist()
        if empty:
            raise ValueError(f"Columns {empty} of X hold only NaN, so they cannot be decoded.")
        if isinstance(self._solver(), JointDescent):
            raise ValueError("An autoencoder's solver is EncoderDescent or PenalizedAscent.")
        if isinstance(self._solver(), EncoderDescent):
            tame = without_outliers(inputs)  # the solver ignores a mistyped value
            filled = np.where(np.isnan(tame), np.nanmedian(tame, axis=0), tame)
            warn_about_inputs(filled, origin_matters=False)
        rows = np.flatnonzero(known.any(axis=1))
        weights = known[rows].astype(float)
        task = Task("autoencoding", inputs[rows], inputs[rows], weights, **self._task_settings())
        self._solve(task, rows)
        return self

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Decode ``X`` of shape (n_samples, n_components) into rows in the data's own units."""
        check_is_fitted(self)
        table = to_pandas(X)
        given = labels_of(table)
        if given:
            for names in self.get_feature_names_out().tolist(), numbering(len(given)):
                if set(given) == set(names):
                    table = by_name(table, names)
        codes = check_array(table, dtype=float, input_name="X")
        if codes.shape[1] != self._n_features_out:
            raise ValueError(
                f"X has {codes.shape[1]} columns, but a code has {self._n_features_out}. "
                "inverse_transform takes what transform returns."
            )
        return self.model_.target_scaling.invert(self.model_.machines.outputs(codes))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """Minus the mean squared error of encoding and then decoding ``X``: larger is better."""
        decoded = self._outputs(X)
        return -float(np.nanmean((decoded - self._inputs(X)) ** 2))

    def _default_solver(self) -> Solver:
        return EncoderDescent()
