"""A warm start goes on from the fitted networks, and judges them on rows that they never saw."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.model_selection import KFold, TimeSeriesSplit

from nsvm_helpers import (
    ConvNetwork,
    DenseNetwork,
    JointDescent,
    NSVMClassifier,
    NSVMRegressor,
    PenalizedAscent,
    load_model,
    save_model,
)
from nsvm_helpers.solvers.joint import pipeline

pytestmark = pytest.mark.filterwarnings("error")
RELEASED = Path(__file__).parents[1] / "saved" / "released"
X, Y = (part[:240] for part in load_digits(n_class=3, return_X_y=True))
KINDS = {
    "stacked": {"n_components": 3},
    "dense": {"network": DenseNetwork((6,), pieces=1)},
    "conv": {"network": ConvNetwork((8, 8), (3,), 6)},
    "rbf": {"network": DenseNetwork((6,), pieces=1), "kernel": "rbf"},
}


def warm(name="dense", kind=NSVMClassifier, **settings):
    settings = {"kernel": "linear", "solver": JointDescent(steps=5)} | KINDS[name] | settings
    return kind(warm_start=True, random_state=0, **settings)


@pytest.mark.parametrize("name", KINDS)
def test_a_loaded_model_goes_on_from_its_networks_on_new_rows(name, tmp_path):
    frame = pd.DataFrame(X).add_prefix("pixel ")
    first = warm(name).fit(frame[:120], Y[:120])
    save_model(first, tmp_path / "model.nsvm")
    model, F = load_model(tmp_path / "model.nsvm"), first.transform(frame)
    model.set_params(random_state=1, solver__learning_rate=1e-7).fit(frame[120:], Y[120:])
    assert_allclose(model.transform(frame), F, atol=1e-3)
    assert model.n_iter_ == 10 and model.history_[:5].equals(first.history_)
    assert not np.allclose(first.fit(frame[120:], Y[120:]).transform(frame), F, atol=1e-3)


@pytest.fixture
def folds(monkeypatch):
    """The folds of each fit, in turn."""
    record, remember = [], pipeline.remember
    monkeypatch.setattr(pipeline, "remember", lambda t, f: record.append(f) or remember(t, f))
    return record


@pytest.mark.parametrize("name", ["stacked", "dense"])
@pytest.mark.parametrize("cv", [None, 4, KFold(3, shuffle=True, random_state=0)], ids=str)
def test_no_network_is_judged_on_a_row_that_it_ever_trained_on(name, cv, folds):
    model, rng = warm(name, cv=cv), np.random.default_rng(0)
    visits = [np.arange(80), rng.permutation(160), rng.permutation(240)[:200]]
    for seed, rows in enumerate(visits):
        model.set_params(random_state=seed).fit(X[rows], Y[rows])
    for history in zip(*folds, strict=True):
        trained = set()
        for rows, (train, held) in zip(visits, history):
            trained |= set(rows[train])
            assert len(held) >= 10 and not trained & set(rows[held])


def test_nor_on_a_new_row_of_such_a_group(folds):
    groups, model = np.arange(240) % 24, warm()
    model.fit(X[:120], Y[:120], groups=groups[:120]).fit(X, Y, groups=groups)
    for (_, before), (_, held) in zip(*folds):
        assert set(groups[held]) == set(groups[before])


def test_rows_that_are_equal_by_chance_or_change_their_dtype_keep_their_folds(folds):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(5, size=200), "b": rng.choice(list("uvwxyz"), 200)})
    y = rng.integers(2, size=200)
    warm().fit(frame, y).set_params(random_state=1).fit(frame.astype({"a": float}), y)
    for (_, before), (_, held) in zip(*folds):
        assert_array_equal(held, before)


def test_it_warns_if_cv_leaves_no_unseen_rows():
    model = warm(cv=[(np.arange(200), np.arange(200, 240))]).fit(X, Y)
    with pytest.warns(UserWarning, match="rows that the networks have trained on"):
        model.set_params(cv=TimeSeriesSplit(3)).fit(X, Y)


def test_a_categorys_means_keep_their_columns_and_outlast_its_absence():
    """The commonest class changes, and half the categories are absent from the new rows."""
    codes = np.r_[np.arange(480) % 40, np.tile([2, 2, 2, 5, 5, 0, 1], 30)]
    frame, y = pd.DataFrame({"shop": [f"s{code}" for code in codes]}), codes % 3
    model = warm().fit(frame[:480], y[:480])
    before = model.encoding_.transform(frame[:40], True)[:, -3:]
    after = model.fit(frame[480:], y[480:]).encoding_.transform(frame[:40], True)[:, -3:]
    assert_array_equal(after.argmax(axis=1), before.argmax(axis=1))
    assert_array_equal(after[6:], before[6:])


def test_targets_in_other_units_give_the_same_model_in_those_units():
    y = X[:, :20].sum(axis=1)
    same, other = (warm(kind=NSVMRegressor).fit(X, y).fit(X, k * y) for k in (1, 1024))
    assert_allclose(other.predict(X), 1024 * same.predict(X))


@pytest.mark.parametrize(
    "name, change, rows, message",
    [
        ("dense", {"network": DenseNetwork((7,), pieces=1)}, (X, Y), "network has changed"),
        ("dense", {"squash_inputs": False}, (X, Y), "squash_inputs has changed"),
        ("dense", {"solver": PenalizedAscent()}, (X, Y), "needs the default solver"),
        ("dense", {}, (X, Y % 2), "needs the classes"),
        ("dense", {}, (X[:, 1:], Y), "63 features"),
        ("stacked", {"kernel": "rbf"}, (X, Y), "kernel has changed"),
        ("stacked", {"n_components": 4}, (X, Y), "n_components has changed"),
        ("stacked", {"hidden_units": 2}, (X, Y), "hidden_units has changed"),
    ],
)
def test_a_change_is_refused_and_leaves_the_last_fit(name, change, rows, message):
    model = warm(name).fit(X, Y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**change).fit(*rows)
    assert_array_equal(model.predict_proba(X), before)


def test_after_a_failed_first_fit_it_starts_afresh():
    model = warm(C=-1)
    with pytest.raises(ValueError, match="C == .*must be > 0"):
        model.fit(X[:, :9], Y % 2)
    expected = warm(C=1).fit(X, Y).predict_proba(X)
    assert_array_equal(model.set_params(C=1).fit(X, Y).predict_proba(X), expected)


@pytest.mark.parametrize("name", ["gaps", "columns", "dates"])
def test_a_released_model_goes_on_from_its_first_block(name):
    model, inputs, y, outputs = joblib.load(RELEASED / f"nsvm_regressor_{name}.joblib")
    with pytest.warns(UserWarning, match="does not know which rows its networks trained on"):
        model.set_params(warm_start=True, steps=2, learning_rate=1e-7).fit(inputs, y)
    width = model.model_.blocks[0].n_features
    assert_allclose(model.transform(inputs)[:, :width], outputs["transform"][:, :width], atol=1e-4)
