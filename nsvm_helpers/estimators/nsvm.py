"""The NSVM classifier and regressor: validation and bookkeeping around a solver."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from .._checks import check_number
from ..calibration import LabelCalibration
from ..model import Model
from ..solvers.joint import JointDescent
from ..tables.weights import (
    ClassWeight,
    decode_classes,
    encode_classes,
    encode_label_matrix,
    weigh_targets,
)
from ._reading import Scored
from ._refit import fitting
from ._supervised import SupervisedNSVM

__all__ = ["NSVMClassifier", "NSVMRegressor"]


@dataclass(repr=False, eq=False, kw_only=True)
class NSVMClassifier(Scored, ClassifierMixin, SupervisedNSVM):
    r"""A neural support vector machine for two or more classes.

    Small networks compute a feature layer, and one machine for each class (one in all for two
    classes) reads it. ``X`` is an array, or a pandas or polars frame whose columns hold numbers in
    any units, text, categories, Booleans, dates or durations, with or without gaps, or a list of
    records. Columns are matched by name, and one that can be read in two ways is refused. There may
    be up to 1000 classes. A fit that fails or is interrupted leaves the estimator unfitted, or
    after a warm start as it was.

    ``y`` may also be a matrix of 0 and 1, with a column for each of several labels, and NaN where
    one was not measured. Each label then gets a machine and a probability of its own.

    Parameters
    ----------
    n_components : int or "auto"
        The number of networks in a block, each of which computes one feature. The layer has
        several blocks and may carry the inputs too: see :meth:`transform`.
    C : float or "auto"
        The last machines' cost of a margin violation, and so the hinge's upper bound on
        :math:`\alpha`. With ``"auto"`` the default solver chooses it on held-out training rows.
    loss : {"auto", "hinge", "squared_hinge", "squared_error"}
        The last machines' loss. ``"auto"`` is the squared hinge, or for the thesis' solver the
        hinge. The squared error gives a least-squares SVM, in which every row is a support vector.
    cv : int, splitter, list of (train, test) indices or None
        The rows to hold out in the search and for the probabilities, in at most 50 splits. None
        is three stratified folds, or for larger tables a fifth or a quarter of the rows. Give
        ``TimeSeriesSplit(3)`` for rows in order of time, and see ``groups`` in :meth:`fit`. With 0
        nothing is held out, which is quicker, but leaves the probabilities uncalibrated.
    kernel : {"auto", "linear", "mixed", "rbf"}
        The kernel on the feature layer. ``"linear"`` is the thesis' form. With ``"mixed"`` the
        layer also carries the weighted inputs, which a kernel of distances reads. With ``"rbf"``
        the networks train through that kernel. The default solver takes ``"auto"`` as ``"mixed"``,
        but as ``"linear"`` for sparse rows and for images.
    network : DenseNetwork, ConvNetwork, TorchNetwork, a class of your own, or None
        What computes the features: see :class:`~nsvm_helpers.network.Network`. Each fold trains
        one, and the layer holds them all. None leaves the choice to the solver.
    warm_start : bool
        Whether ``fit`` goes on from the fitted networks, on the same rows or on new ones. It keeps
        the inputs' encoding and scaling, so it refuses a new category in a column of up to 32. It
        holds out no row that a network has trained on, or else warns. The columns, the
        classes and ``network`` must be as before. The machines are solved for the rows given.
        Only while this is True does ``save_model`` keep a hash of each training row, to that end.
    solver : Solver or None
        How to train. None is ``JointDescent()``.
    columns : list of str or None
        The columns of a DataFrame to read. None reads all of them. Once fitted, the model also
        takes an array as wide as that frame.
    class_weight : dict, "balanced" or None
        A factor on ``C`` for each class. ``"balanced"`` evens out the weighted counts.
    random_state : int, Generator or None
        The same seed gives the same model on one computer, whatever the number of threads. With
        Apple's Accelerate, whose threads cannot be limited, the last digits may differ.
    n_jobs : int or None
        Threads for the default solver's folds and cells. None is 1, and -1 is one for each core.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    feature_importances_ : ndarray of shape (n_features_in_,)
        For each column that the model reads, its share of the change in the outputs when one
        column is shuffled. It says what the model uses, and not whether that helps.
    support_ : ndarray of shape (n_support,)
        The rows of the training data whose coefficient is not 0 in some machine.
    dual_coef_ : ndarray of shape (n_machines, n_support)
        The signed coefficients :math:`\alpha_i y_i`. ``save_model`` leaves out these and
        ``support_``, which describe the training rows.
    intercept_ : ndarray of shape (n_machines,)
        If the rows are divided into cells, the mean of theirs.
    duality_gap_ : float
        Primal minus dual, relative to their size, for the worst machine.
    settings_ : dict
        The values that the default solver used, such as ``"C"``. Empty for the thesis' solver.
        With the same seed, ``set_params(**settings_)`` fits the same model without the search.
    history_ : DataFrame
        A row for each epoch or step of training, or for each of the 40 checks of a
        ``network``. The column ``"validation_loss"`` is there if that network held out any rows.
        A warm start adds its rows to the last fit's.
    n_iter_ : int
        The length of ``history_``.

    Examples
    --------
    >>> from nsvm_helpers import load_dataset
    >>> X, y = load_dataset("iris")
    >>> model = NSVMClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    """

    class_weight: ClassWeight = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train on ``X`` of shape (n_samples, n_inputs). A row's weight multiplies its ``C``.

        A weight may be a count of equal rows, or the inverse of a sampling rate.
        Rows with the same label in ``groups``, such as one patient's, are held out together.
        """
        with fitting(self) as warm:
            table, y = self._read_training(X, y, sample_weight, groups, warm)
            if np.ndim(y) == 2:
                signs, weights = encode_label_matrix(y, sample_weight, self.class_weight)
                classes = np.arange(signs.shape[1])
            else:
                classes, signs, weights = encode_classes(y, sample_weight, self.class_weight)
            if warm and not np.array_equal(classes, self.classes_):
                raise ValueError(
                    f"warm_start needs the classes {self.classes_}, as before; y has {classes}."
                )
            self.classes_: np.ndarray = classes
            self._train(table, y, signs, weights, sample_weight, groups)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A score for each class or label, or for two classes one in favour of ``classes_[1]``."""
        scores = self._outputs(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the largest score, or 1 for each label whose score is above 0."""
        scores = self.decision_function(X)
        if isinstance(self.model_.calibration, LabelCalibration):
            return (scores > 0).astype(int)
        return decode_classes(self.classes_, scores)

    def _calibrated(self) -> bool:
        if hasattr(self, "model_"):
            if self.model_.calibration is not None:
                return True
        elif isinstance(self._solver(), JointDescent):
            return True
        raise AttributeError(
            "Probabilities need a fit by the default solver. Fit an older model again, and wrap "
            "one with another solver in CalibratedClassifierCV."
        )

    @available_if(_calibrated)
    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """The logarithm of :meth:`predict_proba`."""
        return self._answer(Model.log_probabilities, self._inputs(X))

    @available_if(_calibrated)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each of ``classes_``. The likeliest is the one that is predicted.

        They are fitted to held-out rows, weighted as in training, so ``class_weight`` shifts them.
        Only the default solver gives them. Those of several labels need not sum to 1.
        """
        return np.exp(self.predict_log_proba(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = isinstance(self._solver(), JointDescent)
        return tags


@dataclass(repr=False, eq=False, kw_only=True)
class NSVMRegressor(Scored, MultiOutputMixin, RegressorMixin, SupervisedNSVM):
    """A neural support vector machine for one or several real outputs.

    Each output has its own machine, and all machines read one feature layer. The solver scales
    each target by itself; ``epsilon``, ``dual_coef_`` and ``intercept_`` are in those scaled units,
    and predictions are in the target's own. With the default solver, a straight law goes on beyond
    the training rows, and a target that was never negative is never predicted to be.

    Parameters
    ----------
    epsilon : float or "auto"
        The half-width of the tube inside which an error costs nothing. With ``"auto"`` the
        default solver takes half the networks' median error, or 0 with the squared loss.
    loss : {"auto", "epsilon_insensitive", "squared_error"}
        The first loss aims near the median of the target, and the second at its mean. ``"auto"``
        is the squared error, unless ``epsilon`` is a number. The thesis' solver has only the first.
    n_components, C, kernel, network, warm_start, solver, columns, cv, n_jobs, random_state, verbose
        As for :class:`NSVMClassifier`, whose fitted attributes it also has, bar ``classes_``.

    Examples
    --------
    >>> from nsvm_helpers import load_dataset
    >>> X, y = load_dataset("concrete_slump")
    >>> NSVMRegressor(random_state=0).fit(X, y).predict(X).shape
    (103, 3)
    """

    epsilon: float | str = "auto"

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train on ``y`` of shape (n_samples,) or (n_samples, n_outputs).

        ``sample_weight`` has a weight for each row or for each target, and multiplies ``C``.
        Among several targets, one that is NaN or has weight 0 is ignored, so a row may teach only
        some of the machines.
        Rows with the same label in ``groups`` are held out together.
        """
        with fitting(self) as warm:
            table, values = self._read_training(X, y, sample_weight, groups, warm)
            targets, weights = weigh_targets(values, sample_weight)
            self.target_ndim_ = values.ndim
            self._train(table, values, targets, weights, sample_weight, groups)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predictions in the units of ``y``, with as many dimensions as it had."""
        outputs = self._outputs(X)
        return outputs[:, 0] if self.target_ndim_ == 1 else outputs

    def predict_interval(self, X: ArrayLike, confidence_level: float = 0.9) -> np.ndarray:
        """The low and the high end of an interval that holds a new target with this chance.

        The shape is (n_samples, 2), or (n_samples, n_outputs, 2) if ``y`` had columns. The chance
        is an average over rows like those that ``fit`` held out, by their weights, so give it
        ``groups`` or ``cv`` if new rows will be strangers or come later. With n rows held out, a
        level beyond 1 - 2 / (n + 1) rests on a guess at the tails. Chapter 22 derives the method.
        """
        level = check_number("confidence_level", confidence_level, above=0)
        if level >= 1:
            raise ValueError(f"confidence_level must be below 1, such as 0.9; got {level:g}.")
        inputs = self._inputs(X)
        if self.model_.spread is None:
            raise ValueError(
                "This model has no intervals. They need the default solver, and rows to hold out: "
                "at least 6, and a cv other than 0. A model from an older file must be refitted."
            )
        ends = self._answer(partial(Model.intervals, level=level), inputs)
        return ends[:, 0] if self.target_ndim_ == 1 else ends
