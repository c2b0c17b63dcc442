"""Everyday situations in which the default must be right, each against the truth or a peer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, r2_score
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.neighbors import KNeighborsClassifier

from nsvm_helpers import NSVMAutoencoder, NSVMClassifier, NSVMRegressor, load_model, save_model

pytestmark = pytest.mark.filterwarnings("error")


def known_fault(reason):
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def classify(*data, **settings):
    return NSVMClassifier(random_state=0).set_params(**settings).fit(*data)


def regress(*data, **settings):
    return NSVMRegressor(random_state=0).set_params(**settings).fit(*data)


@pytest.mark.parametrize("settings", [{}, {"loss": "hinge"}], ids=str)
def test_a_fine_chequerboard_is_not_taken_for_noise(settings, rng):
    """With rows enough for dense networks and cells. A short training leaves it to the kernel."""
    X = rng.uniform(size=(6600, 2))
    y = (10 * X).astype(int).sum(axis=1) % 2
    model = classify(X[:4600], y[:4600], steps=20, **settings)
    nearest = KNeighborsClassifier(1).fit(X[:4600], y[:4600]).score(X[4600:], y[4600:])
    assert "network" in model.settings_ and len(model.model_.machines.on_inputs.sites) > 1
    assert model.score(X[4600:], y[4600:]) > nearest - 0.03


def test_two_normal_clouds_are_parted_about_as_well_as_by_logistic_regression(rng):
    y = rng.integers(2, size=10_500)
    X = rng.normal(size=(len(y), 20)) + (2 * y - 1)[:, None] * 2.054 / np.sqrt(20)
    ours, peer = classify(X[:500], y[:500]), LogisticRegression().fit(X[:500], y[:500])
    X, y = X[500:], y[500:]
    assert 1 - ours.score(X, y) < 1.15 * (1 - peer.score(X, y))
    assert log_loss(y, ours.predict_proba(X)) < 1.15 * log_loss(y, peer.predict_proba(X))


def test_sampling_weights_give_a_rare_event_its_true_rate(rng):
    X = rng.normal(size=(8000, 5))
    y = rng.random(8000) < expit(-5.6 + 1.2 * X[:, 0] + 0.8 * X[:, 1])
    kept = y | (rng.random(8000) < 0.1)
    model = classify(X[kept], y[kept], np.where(y[kept], 1, 10))
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.2)


def test_counts_as_weights_give_each_groups_own_rate():
    groups = pd.DataFrame({"class": list("112233"), "sex": list("mfmfmf")})
    died, lived = np.array([[59, 2, 77, 6, 190, 44], [28, 70, 7, 40, 37, 38]])
    model = classify(pd.concat([groups, groups]), np.repeat([0, 1], 6), np.r_[died, lived])
    assert_allclose(model.predict_proba(groups)[:, 1], lived / (died + lived), atol=0.06)


def test_counts_give_the_fit_of_repeated_rows_with_many_categories(rng):
    rates, shop = rng.random(40), rng.integers(40, size=800)
    rows = pd.DataFrame({"shop": [f"s{k}" for k in shop], "y": rng.random(800) < rates[shop]})
    counted = rows.groupby(["shop", "y"]).size().reset_index(name="n")
    weighted, repeated = (
        rmse(rates[shop], classify(*data, steps=40).predict_proba(rows[["shop"]])[:, 1])
        for data in [(counted[["shop"]], counted.y, counted.n), (rows[["shop"]], rows.y)]
    )
    assert weighted < 1.2 * repeated < rates.std() / 2


def test_large_targets_that_an_input_explains_are_fitted(rng):
    X = np.c_[rng.normal(size=(400, 3)), np.arange(400) < 4]
    y = np.where(X[:, 3], rng.normal(50_000, 2000, 400), rng.normal(200 + 20 * X[:, 0], 5))
    found = regress(X, y).predict(X)
    assert_allclose(found[:4], y[:4], rtol=0.1)
    assert found.sum() == pytest.approx(y.sum(), rel=0.02)


@pytest.mark.filterwarnings("ignore:Column 0 of X varies")
def test_large_values_that_recur_are_decoded(rng):
    X = 0.3 * rng.normal(size=(400, 2)) @ rng.normal(size=(2, 6))
    X[:4, 0] = 50
    model = NSVMAutoencoder(3, random_state=0).set_params(steps=0).fit(X)
    assert_allclose(model.inverse_transform(model.transform(X))[:4, 0], 50, rtol=0.05)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_straight_law_goes_on_and_a_bent_one_is_not_taken_for_straight(noise, rng):
    X = rng.uniform(0, 10, (150, 2))
    Y = np.c_[X @ [3, 1], 20 * np.tanh(X[:, 0] / 3)] + rng.normal(0, noise, (150, 2))
    straight, bent = regress(X, Y).predict([[30, 5], [3000, 5]]).T
    assert_allclose(straight, [95, 9005], rtol=0.1)
    assert 15 < bent[0] and bent[1] < 100


def test_a_daily_trend_goes_on_for_a_year(rng):
    dates, days = pd.DataFrame({"day": pd.date_range("2020", periods=665)}), np.arange(665.0)
    y = 100 + 0.2 * days + rng.normal(0, 3, 665)
    ours = regress(dates[:300], y[:300], steps=40).predict(dates[300:])
    line = np.polyval(np.polyfit(days[:300], y[:300], 1), days[300:])
    assert rmse(y[300:], ours) < 1.2 * rmse(y[300:], line)


def test_a_date_that_misleads_is_dropped_for_later_rows_also_after_saving(rng, tmp_path):
    """The level swings, and the training rows end on a crest."""
    table = pd.DataFrame({"x": rng.normal(size=400), "day": pd.date_range("2020", periods=400)})
    y = table.x + 2 * np.sin(2 * np.pi * np.arange(400) / 32) + rng.normal(0, 0.2, 400)
    model, blind = (regress(rows[:201], y[:201], steps=40) for rows in (table, table[["x"]]))
    assert model.model_.later is not None
    errors = [rmse(y[201:], each.predict(table[201:])) for each in (model, blind)]
    assert errors[0] < 1.2 * errors[1]
    low, high = model.predict_interval(table[201:]).T
    assert y[201:].between(low, high).mean() > 0.8

    save_model(model, tmp_path / "model.nsvm")
    loaded = load_model(tmp_path / "model.nsvm")
    assert_array_equal(loaded.predict(table), model.predict(table))
    assert_array_equal(loaded.predict_interval(table), model.predict_interval(table))


def test_a_monthly_swing_in_a_date_is_fitted(rng):
    table = pd.DataFrame({"x": rng.normal(size=201), "day": pd.date_range("2020", periods=201)})
    y = table.x + 2 * np.sin(2 * np.pi * np.arange(201) / 32) + rng.normal(0, 0.2, 201)
    assert regress(table, y).score(table, y) > 0.9


def test_fine_detail_along_one_of_several_inputs_is_fitted(rng):
    X = rng.uniform(size=(2000, 5))
    y = np.sin(120 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, 2000)
    assert regress(X[:1500], y[:1500], steps=20).score(X[1500:], y[1500:]) > 0.9


def test_a_shops_effect_is_found_beside_stronger_columns(rng):
    shop, price, sale = rng.integers(60, size=1800), rng.normal(size=1800), rng.random(1800) < 0.3
    y = rng.normal(size=60)[shop] - 3 * price + 4 * sale + rng.normal(0, 0.3, 1800)
    X = pd.DataFrame({"shop": shop.astype(str), "price": price, "sale": np.where(sale, "a", "b")})
    X["shop"] = "s" + X["shop"]
    indicators = pd.get_dummies(X)
    truth = RidgeCV().fit(indicators[:900], y[:900]).predict(indicators[900:])
    found = NSVMRegressor(random_state=0).fit(X[:900], y[:900]).predict(X[900:])
    assert rmse(y[900:], found) < 1.4 * rmse(y[900:], truth)


def test_each_of_many_shops_has_a_slope_of_its_own(rng):
    shop, price = rng.integers(60, size=2300), rng.normal(size=2300)
    X = pd.DataFrame({"shop": [f"s{k}" for k in shop], "price": price})
    y = rng.normal(size=60)[shop] * price
    assert NSVMRegressor(random_state=0).fit(X[:2100], y[:2100]).score(X[2100:], y[2100:]) > 0.9


def test_many_products_tell_their_many_departments(rng):
    product = rng.integers(48, size=600)
    X = pd.DataFrame({"product": [f"p{k}" for k in product]})
    assert classify(X[:480], product[:480] % 24).score(X[480:], product[480:] % 24) > 0.98


def test_idle_columns_stay_idle(rng):
    X, y = make_friedman1(700, 5, noise=1, random_state=0)
    stuck, residue = np.where(np.arange(200) < 3, 2.51, 2.5), rng.normal(0, 1e-13, 200)
    model = regress(np.c_[X[:200], stuck, residue], y[:200])
    usual, moved, exact = (
        model.predict(np.c_[X[200:], np.tile(values, (500, 1))])
        for values in ([2.5, 1e-13], [3, 1e-13], [2.5, 0])
    )
    assert r2_score(y[200:], usual) > 0.85 and r2_score(usual, moved) > 0.999
    assert_array_equal(exact, usual)


@pytest.mark.parametrize(
    "spread", [0.05, pytest.param(0.15, marks=known_fault("Such loose copies are not found."))]
)
def test_near_copies_without_groups_leave_it_modest_about_strangers(spread, rng):
    patient = np.repeat(np.arange(60), 5)
    X = rng.normal(size=(60, 5))[patient] + rng.normal(0, spread, (300, 5))
    model = classify(X, rng.integers(2, size=60)[patient])
    assert log_loss(rng.integers(2, size=500), model.predict_proba(rng.normal(size=(500, 5)))) < 0.9


def test_a_count_is_never_negative(rng):
    X = rng.normal(size=(1300, 3))
    y = rng.poisson(np.exp(1.2 * X[:, 0] - 1.5))
    model = regress(X[:300], y[:300])
    assert model.predict(3 * X).min() >= 0 and model.predict_interval(3 * X).min() >= 0
    assert model.predict(X).mean() == pytest.approx(y[:300].mean(), rel=0.25)


def test_a_weak_signal_in_few_rows_is_found_about_as_by_ridge_regression(rng):
    scores = []
    for _ in range(4):
        X = rng.normal(size=(2100, 5))
        y = X.sum(axis=1) + rng.normal(0, np.sqrt(20), 2100)
        models = regress(X[:100], y[:100]), RidgeCV().fit(X[:100], y[:100])
        scores.append([model.score(X[100:], y[100:]) for model in models])
    ours, ridge = np.transpose(scores)
    assert ours.min() > 0.03 and ours.mean() > ridge.mean() - 0.05
