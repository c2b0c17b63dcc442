"""The convolutional NSVM and its peers, on USPS and on scikit-learn's 8 x 8 digits."""

from functools import cache
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold

from ..._checks import check_choice
from ...downloads import load_usps
from ...estimators.nsvm import NSVMClassifier
from ...estimators.svm import SVMClassifier
from ...network import ConvNetwork
from ...solvers.joint import JointDescent
from ..cases import Case, with_changes
from ..digit_peers import SoftmaxDescent, VirtualSVM
from . import usps
from .default import timed_fit

__all__ = ["build", "run"]

ROW_NAMES = ("reader",)

_SIDES = {"usps": 16, "usps_held_out": 16, "bundled": 8}
_PARTS = 3
_cached_usps = cache(load_usps)


def build(case: Case) -> Any:
    """``"svm"`` is chapter 7's best on USPS, and an RBF SVM on the bundled digits."""
    name, dataset = case["model"], case["dataset"]
    check_choice("dataset", dataset, _SIDES)
    check_choice("model", name, ("conv", "conv_softmax", "default", "svm", "svm_copies"))
    if name.startswith("conv"):
        solver = SoftmaxDescent() if name == "conv_softmax" else JointDescent()
        network = ConvNetwork((_SIDES[dataset], _SIDES[dataset]))
        return with_changes(NSVMClassifier(network=network, solver=solver), case)
    if name == "default":
        return NSVMClassifier()
    svm = usps.build({"model": "svm", "degree": 3, "blur": 0.5, "standardise": True, "coef0": 0})
    if dataset == "bundled":
        svm.set_params(functiontransformer="passthrough", svmclassifier=SVMClassifier(C=10))
    return svm if name == "svm" else with_changes(VirtualSVM(svm), case)


def run(model: Any, case: Case, seed: int) -> list[dict[str, Any]]:
    """The errors of the machines and, if the networks trained under softmax heads, of those."""
    X, y, X_test, y_test = _split(case["dataset"], seed)
    row = {"n_train": len(y), "n_test": len(y_test)} | timed_fit(model, X, y, seed)
    guesses = {"machines": model.predict(X_test)}
    if case["model"] == "conv_softmax":
        chances = sum(b.outputs(model.model_.inputs(X_test)) for b in model.solver.blocks_)
        guesses["softmax"] = model.classes_[np.argmax(chances, axis=1)]
    elif case["model"] == "conv":
        row["support_vectors"] = len(model.support_)
    return [{"reader": k, "errors": np.sum(guess != y_test)} | row for k, guess in guesses.items()]


def _split(name: str, seed: int) -> tuple[np.ndarray, ...]:
    """Held out, a third of USPS' training images train: with more, too few errors are left.

    Of the bundled digits the first 900 train, as in chapter 20.
    """
    if name == "usps":
        return _cached_usps()
    if name == "bundled":
        X, y = load_digits(return_X_y=True)
        train, held = np.split(np.arange(len(y)), [900])
    else:
        X, y = _cached_usps()[:2]
        folds = StratifiedKFold(_PARTS, shuffle=True, random_state=seed // _PARTS)
        held, train = list(folds.split(X, y))[seed % _PARTS]
    return X[train], y[train], X[held], y[held]
