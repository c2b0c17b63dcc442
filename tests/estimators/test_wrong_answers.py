"""Data on which a fit could go wrong without a word, and settings that could be ignored."""

from unittest.mock import Mock

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1
from threadpoolctl import threadpool_limits

from nsvm_helpers import (
    EncoderDescent,
    JointDescent,
    NSVMAutoencoder,
    NSVMClassifier,
    NSVMRegressor,
    PenalizedAscent,
    SVMRegressor,
)
from nsvm_helpers.solvers.joint import learned, metric, solver, stages

pytestmark = pytest.mark.filterwarnings("error")

X, Y = make_friedman1(200, 6, noise=3, random_state=0)
X_TEST, Y_TEST = make_friedman1(1000, 6, random_state=1)


def test_a_rare_class_with_extreme_inputs_is_found():
    rng = np.random.default_rng(0)
    inputs, y = rng.lognormal(size=(2000, 3)), np.arange(2000) % 125 == 0
    inputs[y, 0] = 5000
    model = NSVMClassifier(random_state=0).fit(inputs[:1000], y[:1000])
    np.testing.assert_array_equal(model.predict(inputs[1000:]), y[1000:])


def test_a_huge_target_is_set_aside_with_a_warning_or_kept():
    inputs, y = X.copy(), Y.copy()
    inputs[:2, 5], y[:2] = 3, 1e5
    with pytest.warns(UserWarning, match="keep_outliers=True"):
        assert NSVMRegressor(random_state=0).fit(inputs, y).predict(inputs[:2]).max() < 100
    kept = NSVMRegressor(solver=JointDescent(keep_outliers=True), random_state=0).fit(inputs, y)
    assert kept.predict(inputs[:2]).min() > 5e4


def test_the_autoencoder_names_the_values_that_it_sets_aside():
    inputs = X.copy()
    inputs[0, 0] = 1e6
    with pytest.warns(UserWarning, match=r"EncoderDescent\(keep_outliers=True\)"):
        NSVMAutoencoder(2, solver=EncoderDescent(steps=0)).fit(inputs)


@pytest.mark.parametrize("copies", [2, 5])
def test_repeated_rows_give_the_fit_of_the_rows_once(copies):
    order = np.random.default_rng(0).permutation(copies * len(X)) % len(X)
    once, again = (NSVMRegressor(random_state=0).fit(X[k], Y[k]) for k in (slice(None), order))
    assert again.score(X_TEST, Y_TEST) == pytest.approx(once.score(X_TEST, Y_TEST), abs=0.04)
    assert again.dual_coef_.sum() == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("weight", [1e3, 1e6])
def test_one_heavy_row_is_fitted_and_does_not_ruin_the_rest(weight):
    inputs, y = make_friedman1(300, 6, noise=0.5, random_state=2)
    model = NSVMRegressor(random_state=0).fit(inputs, y, np.r_[weight, np.ones(299)])
    assert model.score(X_TEST, Y_TEST) > 0.9
    assert model.predict(inputs[:1])[0] == pytest.approx(y[0], abs=0.5)


def test_the_search_for_a_mixed_kernel_has_bounded_matrices(monkeypatch):
    sizes = []

    def trial(problem, F, n_learned, fold):
        sizes.append(len(fold[0]) * (len(fold[0]) + len(fold[1])))
        raise InterruptedError

    monkeypatch.setattr(stages, "MixedTrial", trial)
    model = NSVMRegressor(2, kernel="mixed", loss="epsilon_insensitive")
    with pytest.raises(InterruptedError):
        model.set_params(steps=2, network_C=1).fit(*make_friedman1(50_000, 5, random_state=0))
    assert 8 * sizes[0] < 250e6


def test_the_defaults_cells_have_bounded_matrices(monkeypatch):
    sizes = []

    def solve(problem, cells, *arguments):
        sizes.extend(np.unique(cells, return_counts=True)[1])
        raise InterruptedError

    monkeypatch.setattr(learned, "solve_cells", solve)
    monkeypatch.setattr(metric, "_STEPS", (2, 2))
    model = NSVMRegressor(2, C=1, loss="squared_error", solver=JointDescent(steps=2, mix=1))
    with pytest.raises(InterruptedError):
        model.fit(*make_friedman1(50_000, 5, random_state=0))
    assert sum(sizes) == 50_000 and 8 * max(sizes) ** 2 < 250e6


def test_the_number_of_threads_does_not_change_the_model():
    inputs, y = make_classification(700, 40, random_state=0)
    scores = []
    for threads in 1, 2:
        with threadpool_limits(threads):
            model = NSVMClassifier(C=1, random_state=0).fit(inputs, y)
        scores.append(model.decision_function(inputs))
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize(
    "name, model",
    [
        ("mix", NSVMRegressor(kernel="linear", solver=JointDescent(mix=5))),
        ("weigh_inputs", NSVMRegressor(kernel="linear", solver=JointDescent(weigh_inputs=False))),
        ("keep_folds", NSVMRegressor(C=1, solver=JointDescent(keep_folds=False))),
        ("keep_outliers", NSVMClassifier(C=1, solver=JointDescent(keep_outliers=True))),
        ("cv", NSVMRegressor(C=1, cv=4)),
        ("cv", NSVMRegressor(cv=4, solver=PenalizedAscent(epochs=2))),
        ("pair_penalty", NSVMClassifier(solver=PenalizedAscent(epochs=2, pair_penalty=0.123))),
        ("gamma", NSVMAutoencoder(kernel="linear", solver=EncoderDescent(gamma=1, steps=1))),
        ("learning_rate", NSVMAutoencoder(solver=EncoderDescent(steps=0, learning_rate=1))),
        ("gamma", SVMRegressor(kernel="linear", gamma=2)),
        ("degree", SVMRegressor(degree=2)),
    ],
)
def test_a_setting_that_has_no_effect_is_named(name, model):
    with pytest.warns(Warning) as caught:
        model.fit(X[:40], np.arange(40) % 2)
    assert any(name in str(w.message) and "no effect" in str(w.message) for w in caught)


@pytest.mark.parametrize("kernel", ["auto", "linear"])
@pytest.mark.parametrize(
    "model, y",
    [
        (NSVMRegressor(), Y),
        (NSVMRegressor(), np.exp(Y / 5)),
        (NSVMRegressor(epsilon=0.2), Y),
        (NSVMRegressor(C=2), Y),
        (NSVMClassifier(), np.digitize(Y, [12, 16])),
        (NSVMClassifier(), Y > 20),
    ],
)
def test_the_reported_settings_repeat_the_fit_without_a_search(model, y, kernel, monkeypatch):
    first = clone(model).set_params(kernel=kernel, steps=40, random_state=0).fit(X[:120], y[:120])
    monkeypatch.setattr(solver, "train_block", train := Mock(wraps=solver.train_block))
    again = clone(first).set_params(**first.settings_).fit(X[:120], y[:120])
    assert train.call_count == len(first.model_.blocks) and again.settings_ == first.settings_
    for method in {"predict", "predict_proba"} & set(dir(first)):
        np.testing.assert_allclose(getattr(again, method)(X_TEST), getattr(first, method)(X_TEST))


def test_the_layer_is_as_wide_as_the_docstring_says():
    assert NSVMRegressor(3, random_state=0).fit(X[:, :4], Y).transform(X[:1, :4]).shape == (1, 16)
