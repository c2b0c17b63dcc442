"""The autoencoder and its default solver, against finite differences, Clarabel and PCA."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from nsvm_helpers import (
    EncoderDescent,
    JointDescent,
    NSVMAutoencoder,
    NSVMRegressor,
    PenalizedAscent,
    load_eyes,
    thesis_model,
)
from nsvm_helpers.kernels.radial import RadialKernel
from nsvm_helpers.network import Networks
from nsvm_helpers.solvers.encoder import ridge
from nsvm_helpers.solvers.thesis import batches

rng = np.random.default_rng(0)
ANGLE = rng.uniform(0, 4, 160)
HELIX = np.c_[np.cos(ANGLE), np.sin(ANGLE), ANGLE / 2] + rng.normal(0, 0.02, (160, 3))
FLAT = rng.normal(size=(400, 2)) @ rng.normal(size=(2, 8)) + rng.normal(0, 0.3, (400, 8))


def fit(X, d=1, *, solver=None, **settings):
    return NSVMAutoencoder(d, solver=solver, random_state=0, **settings).fit(X)


def rmse(model, X):
    return np.sqrt(np.mean((model.inverse_transform(model.transform(X)) - X) ** 2))


def test_leave_one_out_errors_are_those_of_refitting():
    F, T, w = FLAT[:12, :2], FLAT[:12, 2:5], np.linspace(0.5, 2, 12)
    K, residuals = RadialKernel(0.1)(F, F), np.empty_like(T)
    for i, rest in enumerate(~np.eye(12, dtype=bool)):
        A = np.linalg.solve(K[rest][:, rest] + np.diag(1 / (3 * w[rest])), T[rest])
        residuals[i] = T[i] - K[i, rest] @ A
    assert_allclose(ridge.leave_one_out(K, T, w, 3)[0], np.mean(w[:, None] * residuals**2))
    [(left_out, _)] = ridge.errors_by_cost(K, K[:1], T, T[:1], w, [3])
    assert_allclose(left_out, np.mean(residuals**2, axis=0))
    [(_, held)] = ridge.errors_by_cost(K[1:, 1:], K[:1, 1:], T[1:], T[:1], w[1:], [3])
    assert_allclose(held, residuals[0] ** 2)


@pytest.mark.parametrize("gamma", [0, 0.1])
def test_gradient_in_the_features_matches_finite_differences(gamma):
    F, T, w, kernel = FLAT[:9, :2], FLAT[:9, 2:5], np.linspace(0.5, 2, 9), RadialKernel(gamma)

    def error(F):
        return ridge.leave_one_out(kernel(F, F), T, w, 3)

    nudges = 1e-6 * np.eye(F.size).reshape(-1, *F.shape)
    slopes = [(error(F + nudge)[0] - error(F - nudge)[0]) / 2e-6 for nudge in nudges]
    assert_allclose(kernel.gradient(F, error(F)[1]).ravel(), slopes, atol=1e-7)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_machines_solve_the_epsilon_insensitive_dual(kernel):
    X = HELIX[:40]
    model = fit(X, C=2, epsilon=0.2, kernel=kernel, solver=EncoderDescent(steps=5, reweight=False))
    assert model.duality_gap_ <= 1e-3 and (model.settings_["gamma"] > 0) == (kernel == "rbf")
    F, A = model.transform(X), np.zeros(X.shape)
    K = RadialKernel(model.settings_["gamma"])(F, F)
    A[model.support_] = model.dual_coef_.T
    scaling = model.model_.target_scaling
    # The decoder is those machines, or with the RBF kernel a copy on a third as many centres.
    shortfall = scaling.apply(model.inverse_transform(F)) - K @ A
    assert shortfall.std(axis=0).max() < (0.25 if kernel == "rbf" else 1e-6)
    assert kernel == "rbf" or np.allclose(shortfall, model.intercept_, atol=1e-6)
    assert rmse(model, X) < X.std() / 2
    for ours, targets in zip(A.T, scaling.apply(X).T):
        a = cp.Variable(len(X))
        W = a @ targets - 0.2 * cp.norm1(a) - cp.quad_form(a, cp.psd_wrap(K)) / 2
        best = cp.Problem(cp.Maximize(W), [cp.abs(a) <= 2, cp.sum(a) == 0]).solve("CLARABEL")
        a.value = ours
        assert np.abs(ours).max() <= 2 and abs(ours.sum()) < 1e-5
        assert_allclose(W.value, best, rtol=1e-3)


def test_the_untrained_encoder_is_whitened_pca():
    codes = fit(FLAT, 2, solver=EncoderDescent(steps=0, reweight=False)).transform(FLAT)
    components = PCA(2).fit_transform(FLAT)
    assert_allclose(np.abs(codes), np.abs(components / components.std(axis=0)), atol=1e-9)


def test_a_linear_decoder_ties_pca_and_cannot_beat_it_on_its_training_rows():
    model, pca = fit(FLAT[:300], 2, kernel="linear"), PCA(2).fit(FLAT[:300])
    assert rmse(model, FLAT[:300]) >= rmse(pca, FLAT[:300])
    assert rmse(model, FLAT[300:]) <= 1.01 * rmse(pca, FLAT[300:])


def test_training_from_a_random_start_finds_the_principal_plane():
    X, pca = FLAT[:80], PCA(2).fit(FLAT[:80])
    before, after = (
        rmse(fit(X, 2, kernel="linear", solver=EncoderDescent(start="random", steps=steps)), X)
        for steps in (0, 200)
    )
    assert after < 1.05 * rmse(pca, X) < before


def test_an_rbf_decoder_follows_a_curve():
    model = fit(HELIX[:100])
    assert rmse(model, HELIX[100:]) < 0.2 * rmse(PCA(1).fit(HELIX[:100]), HELIX[100:])
    assert_allclose(model.score(HELIX), -(rmse(model, HELIX) ** 2))


@pytest.mark.parametrize("d", [2, 9])
def test_data_of_low_rank_are_decoded_all_but_exactly(d):
    X = FLAT[:60, :2] @ FLAT[-2:]
    model = fit(X[:40], d)
    assert model.transform(X).shape == (60, d) and rmse(model, X[40:]) < 1e-4 * X.std()


def test_an_rbf_decoder_reads_a_bounded_number_of_rows(monkeypatch):
    monkeypatch.setitem(EncoderDescent.solve.__globals__, "_RBF_ROWS", 50)
    model = fit(HELIX, solver=EncoderDescent(steps=0))
    assert len(model.support_) <= 50 < model.support_.max()
    assert rmse(model, HELIX) < 0.5 * rmse(PCA(1).fit(HELIX), HELIX)


def test_a_missing_value_teaches_nothing_to_its_machine():
    X = FLAT[:60].copy()
    X[:5, 0] = np.nan
    for solver in None, PenalizedAscent(epochs=5):
        model = fit(X, 2, solver=solver)
        assert not model.dual_coef_[0, model.support_ < 5].any()
        assert np.isfinite(model.inverse_transform(model.transform(X))).all()


def test_with_the_thesis_solver_it_is_the_regressor_of_its_own_inputs():
    settings = {"solver": PenalizedAscent(epochs=5), "random_state": 0}
    model, regressor = NSVMAutoencoder(2, **settings), NSVMRegressor(2, **settings)
    decoded = model.fit(HELIX).inverse_transform(model.transform(HELIX))
    assert_allclose(decoded, regressor.fit(HELIX, HELIX).predict(HELIX))


def test_batches_agree_with_plain_backpropagation_across_groups():
    X, pull = FLAT[:301], FLAT[:301, :2].copy()
    plain = Networks.uniform((8, 2, 3), 0.5, np.random.default_rng(0), activation="sigmoid")
    fast = plain.copy()
    batches.propagate(X, fast.parameters, True, 0.0, pull, np.inf, 0.01, 3)
    for first in range(0, len(X), 3):
        rows = slice(first, first + 3)
        steps = plain.backward(X[rows], *plain.forward(X[rows]), 0.01 * pull[rows])
        for parameter, step in zip(plain.parameters, steps):
            parameter += step
    for ours, expected in zip(fast.parameters, plain.parameters):
        assert_allclose(ours, expected, atol=1e-10)


def test_the_thesis_rate_grows_after_a_fall_in_error_and_shrinks_after_a_rise():
    model = thesis_model("eyes10", 0, solver__epochs=25, solver__hidden_units=30)
    error, rate = model.fit(load_eyes()[::2]).history_[["error", "network_rate"]].to_numpy().T
    assert_allclose(rate[2:] / rate[1:-1], np.where(np.diff(error)[:-1] < 0, 1.1, 0.7))
    assert error.min() < error[0] / 2


@pytest.mark.parametrize("rate", [1e4, 1e30])
def test_a_rate_that_wrecks_the_encoder_is_named(rate):
    with pytest.warns(ConvergenceWarning, match="learning_rate"):
        fit(HELIX, solver=EncoderDescent(steps=20, learning_rate=rate))


def test_a_column_that_drowns_the_others_is_named():
    with pytest.warns(UserWarning, match="Column 1 of X"):
        fit(HELIX[:20] * [1, 1e7, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1, 1e-200])
def test_what_the_solver_copes_with_gives_no_warning_about_units(unit):
    X = HELIX[:40] * unit
    X[3, 1] *= 1e6
    with pytest.warns(UserWarning, match="Ignoring 1 value"):
        assert np.isfinite(fit(X, kernel="linear").transform(HELIX * unit)).all()


@pytest.mark.filterwarnings("error")
def test_a_mistyped_value_is_set_aside_even_in_a_tiny_unit():
    X = FLAT[:40] * 1e-200
    X[3, 1] *= 1e6
    with pytest.warns(UserWarning, match="Ignoring 1 value"):
        model = fit(X, 2, kernel="linear", solver=EncoderDescent(steps=0))
    errors = model.inverse_transform(model.transform(FLAT[40:] * 1e-200)) * 1e200 - FLAT[40:]
    assert errors.std() < 1.1 * rmse(PCA(2).fit(FLAT[:40]), FLAT[40:])


@pytest.mark.parametrize(
    "X, settings, message",
    [
        (HELIX, {"kernel": "poly"}, "kernel must be one of"),
        (HELIX, {"solver": JointDescent()}, "EncoderDescent or PenalizedAscent"),
        (HELIX, {"solver": EncoderDescent(steps=-1)}, "steps must be"),
        (HELIX[:1], {}, "at least 2 rows"),
        (HELIX * [1, np.nan, 1], {}, r"Columns \[1\]"),
    ],
)
def test_bad_input_is_named(X, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(X, **settings)


def test_only_codes_are_decoded():
    with pytest.raises(ValueError, match="a code has 1"):
        fit(HELIX[:20], kernel="linear").inverse_transform(HELIX)
