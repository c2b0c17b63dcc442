import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

from nsvm_helpers.dual import Problem
from nsvm_helpers.experiments.digit_peers import SoftmaxHead
from nsvm_helpers.experiments.protocols import digits

QUICK = {"solver__steps": 40, "network__filters": [4], "network__n_features": 16}


def test_the_softmax_head_descends_the_log_loss():
    rng = np.random.default_rng(0)
    F, own, labels = rng.normal(size=(6, 2)), rng.normal(size=9), np.arange(6) % 3
    head = SoftmaxHead(F, Problem.classification(2 * np.eye(3)[labels] - 1, 1.0), np.arange(6))

    def loss(flat):
        scores = np.exp(flat[9:].reshape(6, 2) @ flat[:6].reshape(2, 3) + flat[6:9])
        return log_loss(labels, scores / scores.sum(axis=1, keepdims=True), normalize=False)

    gradient, both = np.zeros(9), np.r_[own, F.ravel()]
    value, pull = head.pull(own, gradient, F, np.arange(6))
    assert value == pytest.approx(loss(both))
    np.testing.assert_allclose(np.r_[gradient, pull.ravel()], approx_fprime(both, loss), atol=1e-5)


def test_softmax_networks_are_read_both_ways():
    case = {"dataset": "bundled", "model": "conv_softmax"} | QUICK
    rows = digits.run(digits.build(case), case, 0)
    assert [row["reader"] for row in rows] == ["machines", "softmax"]
    assert all(row["errors"] < 0.6 * row["n_test"] for row in rows)


def test_undistorted_copies_are_the_support_vectors():
    X, y = load_digits(n_class=3, return_X_y=True)
    model = digits.build(
        {"dataset": "bundled", "model": "svm_copies", "distortion": 0, "copies": 1}
    )
    plain = digits.build({"dataset": "bundled", "model": "svm"}).set_params(
        svmclassifier__gamma=1e-3
    )
    model.set_params(svm=plain).fit(X - 5, y)
    scores = model.svm_.decision_function(X - 5)
    np.testing.assert_allclose(scores, plain.fit(X - 5, y).decision_function(X - 5), atol=0.01)


def test_the_design_needs_no_test_images(monkeypatch):
    X, y = load_digits(return_X_y=True)
    X = np.kron(X[:300].reshape(-1, 8, 8), np.ones((2, 2))).reshape(-1, 256) / 8 - 1
    monkeypatch.setattr(digits, "_cached_usps", lambda: (X, y[:300], None, None))
    case = {"dataset": "usps_held_out", "model": "svm"}
    (row,) = digits.run(digits.build(case), case, 2)
    assert (row["n_train"], row["n_test"]) == (100, 200)
