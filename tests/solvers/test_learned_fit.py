"""Whole fits with the learned kernel. Small limits give few rows the path of a large table."""

import pickle
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning

from nsvm_helpers import (
    DenseNetwork,
    JointDescent,
    NSVMClassifier,
    NSVMRegressor,
    load_model,
    save_model,
)
from nsvm_helpers.solvers.joint import held_out, pipeline, recipe
from nsvm_helpers.solvers.joint.layer import FeatureMap
from nsvm_helpers.solvers.machines import cells, solve

pytestmark = pytest.mark.filterwarnings("error")

X, Y = make_friedman1(120, 6, noise=0.3, random_state=0)
X_TEST, Y_TEST = make_friedman1(200, 6, random_state=1)
LABELS = np.digitize(Y, [12, 16])


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(recipe, "FULL_BATCH", 0)
    monkeypatch.setattr(held_out, "_JUDGED", 20)
    monkeypatch.setattr(solve, "_FEW", 15)
    for name, value in {"_ONE_CELL": 50, "_CELL": 25, "_LARGEST": 50, "_SMALLEST": 5}.items():
        monkeypatch.setattr(cells, name, value)


@pytest.fixture(params=["small", "large"])
def size(request):
    if request.param == "large":
        request.getfixturevalue("large")
    return request.param


def quick(classes, steps=30, **settings):
    model = NSVMClassifier if classes else NSVMRegressor
    return model(solver=JointDescent(steps=steps), random_state=0).set_params(**settings)


def answers(model, rows=X_TEST):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    return np.c_[model.predict(rows), model.predict_interval(rows)]


def spy(monkeypatch, owner, name):
    """The list to which each call of ``owner.name`` adds its result."""
    results, function = [], getattr(owner, name)

    def call(*arguments):
        results.append(function(*arguments))
        return results[-1]

    monkeypatch.setattr(owner, name, call)
    return results


def objective(loss, epsilon, targets, outputs, costs, weights):
    if "hinge" in loss:
        slack = cp.pos(1 - cp.multiply(targets, outputs))
    else:
        slack = cp.pos(cp.abs(targets - outputs) - epsilon)
    paid = cp.square(slack) / 2 if "squared" in loss else slack
    return cp.sum_squares(weights) / 2 + cp.sum(cp.multiply(costs, paid))


@pytest.mark.parametrize(
    "loss, kernel",
    [(loss, "mixed") for loss in ("squared_hinge", "hinge", "squared_error", "epsilon_insensitive")]
    + [("hinge", "linear"), ("squared_error", "linear")]
    + [("squared_hinge", "rbf"), ("epsilon_insensitive", "rbf")],
)
def test_a_fit_is_the_optimum_of_its_stated_problem(loss, kernel, size, monkeypatch):
    """With copies of rows, weights, and for values a target that some rows lack."""
    metrics, classes = spy(monkeypatch, pipeline, "learn_metrics"), "hinge" in loss
    inputs, weights = np.r_[X[:110], X[:10]], np.random.default_rng(0).uniform(1, 4, (120, 1))
    model = quick(classes, loss=loss, kernel=kernel)
    if classes:
        outputs = model.fit(inputs, LABELS, weights[:, 0]).decision_function(inputs)
        targets, weights = 2 * np.eye(3)[LABELS] - 1, np.tile(weights, 3)
    else:
        y = np.c_[Y, np.sin(6 * X[:, 0])] - 10
        weights = weights * np.c_[np.ones(120), np.arange(120) % 3 > 0]
        known = np.where(weights, y, np.nan)
        mean, deviation = np.nanmean(known, axis=0), np.nanstd(known, axis=0)
        outputs = (model.fit(inputs, y, weights).predict(inputs) - mean) / deviation
        targets = (y - mean) / deviation

    fitted, settings, points = model.model_, model.settings_, model.transform(inputs)
    given = fitted.trend(inputs) if fitted.trend else 0 * targets
    machines, slopes = fitted.machines, np.full(points.shape[1], kernel == "linear")
    if kernel == "mixed":
        blocks = np.hsplit(points[:, :-6], len(machines.heads))
        scores = [F @ head[:-1] + head[-1] for F, head in zip(blocks, machines.heads)]
        scores = np.mean(np.clip(scores, -1, 1) if classes else scores, axis=0)
        given = given + settings["mix"] / (1 + settings["mix"]) * scores
        points, machines, slopes = points[:, -6:], machines.on_inputs, metrics[0][0].slopes
    assert (machines.sites is None) == (size == "small" or kernel == "linear")
    homes = np.zeros(120, int)
    if machines.sites is not None:
        places = machines.kernel.bend(points) if kernel == "mixed" else points
        homes = cdist(places, machines.sites).argmin(axis=1)

    for cell in np.unique(homes):
        rows, own = homes == cell, machines.homes == cell
        F = (points[rows] * slopes)[:, slopes > 0]
        ours = machines.weights[cell][slopes > 0] / slopes[slopes > 0, None]
        if own.any():  # in these coordinates the penalty is a sum of squares
            centres = machines.centres[own].astype(float)
            values, vectors = np.linalg.eigh(machines.kernel(centres, centres))
            roots = np.sqrt(values + 1e-6)
            F = np.c_[F, machines.kernel(points[rows], centres) @ vectors / roots]
            ours = np.r_[ours, (vectors * roots).T @ machines.coefficients[own]]
        w, b = cp.Variable(ours.shape), cp.Variable((1, ours.shape[1]))
        free = given[rows] + F @ w + np.ones((len(F), 1)) @ b
        stated, costs = (loss, settings["epsilon"], targets[rows]), settings["C"] * weights[rows]
        goal = cp.Minimize(objective(*stated, free, costs, w))
        best = cp.Problem(goal).solve(
            cp.CLARABEL, tol_gap_rel=1e-6, tol_gap_abs=1e-7, tol_feas=1e-7
        )
        reached = objective(*stated, outputs[rows], costs, ours).value
        assert reached == pytest.approx(best, rel=1e-3, abs=1e-6)
    assert model.duality_gap_ <= 1e-3
    assert_allclose(model.dual_coef_.sum(axis=1), 0, atol=1e-4 * settings["C"])


@pytest.mark.parametrize(
    "y, loss",
    [(Y, "auto"), (Y, "epsilon_insensitive"), (LABELS, "auto"), (Y > 23, "hinge")],
    ids=["values", "tube", "classes", "rare events"],
)
def test_threads_replay_and_saving_all_give_the_same_model(y, loss, size, tmp_path):
    model = quick(y is not Y, loss=loss).fit(X, y)
    assert ("network" in model.settings_) == (size == "large")
    save_model(model, tmp_path / "model.nsvm")
    threaded = clone(model).set_params(n_jobs=2).fit(X, y)
    replayed = clone(model).set_params(**model.settings_).fit(X, y)
    loaded, unpickled = load_model(tmp_path / "model.nsvm"), pickle.loads(pickle.dumps(model))
    for twin in threaded, replayed, loaded, unpickled:
        assert_array_equal(answers(twin), answers(model))
    assert repr(replayed.settings_) == repr(model.settings_)


# After a single step, held-out rows have no choice of where a dense network stops.
@pytest.mark.parametrize("settings", [{"network_C": 1}, {"network": DenseNetwork(), "steps": 1}])
def test_no_held_out_label_reaches_a_folds_metric_network_or_machines(settings, monkeypatch):
    metrics = spy(monkeypatch, pipeline, "learn_metrics")
    parts = spy(monkeypatch, held_out, "FoldMachines")
    first, second = np.arange(80), np.arange(80, 120)
    for y in LABELS, np.r_[LABELS[first], (LABELS[second] + 1) % 3]:
        quick(True, cv=[(first, second), (second, first)], **settings).fit(X, y)
    one, other = (fold_metrics[0] for _, fold_metrics in metrics)
    assert_array_equal(np.r_[one.relevance, one.C], np.r_[other.relevance, other.C])
    outputs = [part.outputs(1, [0.0, 0.5], True) for part in parts]
    assert_array_equal(outputs[0], outputs[2])
    assert not np.allclose(outputs[1], outputs[3])  # the fold that trains on those rows


def test_the_networks_get_a_larger_share_if_their_scores_help(monkeypatch):
    y, read, shares = Y + np.random.default_rng(0).normal(0, 3, 120), FeatureMap.read, []

    def read_with_answers(self, rows):
        truth = self.data.targets[cdist(rows, self.data.X).argmin(axis=1)]
        noise = np.random.default_rng(1).normal(size=truth.shape)
        scores = truth + noise / 10 if helpful else noise
        return replace(read(self, rows), scores=scores)

    monkeypatch.setattr(FeatureMap, "read", read_with_answers)
    for helpful in True, False:  # noqa: B007
        mix = quick(False, 1).fit(X, y).settings_["mix"]
        shares.append(mix / (1 + mix))
    assert shares[0] > 0.8 and shares[1] < 0.2


def test_probabilities_of_memorised_noise_stay_near_a_half():
    y = np.random.default_rng(0).integers(2, size=120)
    model = quick(True, 200, C=1000, kernel="linear", network_C=10).fit(X, y)
    assert model.score(X, y) > 0.9 and np.abs(answers(model) - 0.5).mean() < 0.1


def test_the_metric_finds_the_inputs_that_matter_unless_told_not_to():
    y = np.sin(6 * X[:, 0]) + X[:, 1]
    model = quick(False, 1).fit(X, y)
    relevance = model.model_.relevance
    assert relevance[:2].min() > 2 * relevance[2:].max()
    assert_allclose(model.transform(X)[:, -6:].std(axis=0), relevance)
    assert_allclose(quick(False, 1, weigh_inputs=False).fit(X, y).model_.relevance, 1)


def test_the_metric_heeds_the_weights():
    light = np.arange(120) % 2 > 0
    y = np.sin(6 * np.where(light, X[:, 1], X[:, 0]))
    relevance = quick(False, 1).fit(X, y, np.where(light, 1e-3, 1)).model_.relevance
    assert relevance[0] > 5 * relevance[1]


def test_exact_labels_do_not_shut_out_all_other_inputs_as_exact_values_do():
    y = np.arange(120) % 2
    labels, values = (quick(classes, 1).fit(np.c_[X, y], y).model_ for classes in (True, False))
    assert labels.relevance.min() > 5 * values.relevance.min()


def test_the_metric_does_not_take_a_masked_target_for_noise():
    model = quick(False, 1).fit(X, np.sin(5 * X[:, :2]), np.eye(2)[np.arange(120) % 2])
    assert model.model_.relevance[2:].max() < 0.15
    assert model.score(X_TEST, np.sin(5 * X_TEST[:, :2])) > 0.95


def test_tiny_weights_give_the_fit_of_none():
    plain, tiny = (quick(False).fit(X, Y, weights) for weights in (None, np.full(120, 2.0**-70)))
    assert_allclose(answers(tiny), answers(plain))


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge"])
@pytest.mark.parametrize("y", [Y > 14, np.arange(120) < 60], ids=["mixed", "one class in each"])
def test_a_held_out_group_may_have_cells_of_its_own(y, loss, large):
    groups = np.arange(120) // 60
    inputs = X + 50 * groups[:, None]
    model = quick(True, loss=loss).fit(inputs, y, groups=groups)
    assert np.isfinite(model.predict_proba(inputs)).all() and model.score(inputs, y) > 0.75


@pytest.mark.parametrize("loss", ["squared_error", "epsilon_insensitive"])
def test_a_cell_may_lack_one_of_the_targets(loss, large):
    far = np.arange(120) < 60
    inputs, y = X + 50 * far[:, None], np.c_[Y, np.where(far, np.nan, Y)]
    model = quick(False, loss=loss).fit(inputs, y)
    assert np.isfinite(model.predict_interval(inputs)).all() and model.score(inputs, y) > 0.5


DEGENERATE = {
    "constant inputs": 0 * X[:30],
    "two rows": X[:2],
    "six rows": X[:6],
    "two distinct rows": np.round(X[:60, :1]),
    "a few distinct rows": np.round(X[:, :2]),
    "huge": 1e300 * X[:30],
    "tiny": 1e-300 * X[:30],
    "wide": np.tile(X[:8], 5),
    "sparse": sparse.csr_array(X[:30] * (X[:30] > 0.7)),
    "sparse and empty": sparse.csr_array((30, 4)),
}


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge", "squared_error", "epsilon_insensitive"])
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_inputs_give_sensible_answers(name, loss, request):
    inputs, classes = DEGENERATE[name], "hinge" in loss
    if "squared" in loss:
        request.getfixturevalue("large")
    n = inputs.shape[0]
    model = quick(classes, 5, loss=loss).fit(inputs, np.arange(n) % 2 if classes else Y[:n])
    if classes:
        assert model.predict_proba(inputs).mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.25)
    else:
        assert model.predict(inputs).mean() == pytest.approx(Y[:n].mean(), abs=Y[:n].std() / 2)
        assert n < 12 or np.isfinite(model.predict_interval(inputs)).all()
    assert np.isfinite(model.feature_importances_).all()


@pytest.mark.parametrize("loss", ["squared_error", "epsilon_insensitive"])
@pytest.mark.parametrize("inputs", [X, 0 * X, X[:1]], ids=["rows", "constant inputs", "one row"])
def test_a_large_tables_constant_target_is_predicted(inputs, loss, large):
    model = quick(False, 5, loss=loss).fit(inputs, np.full(len(inputs), 3.0))
    assert_allclose(model.predict(X_TEST), 3)


def test_a_fold_may_train_on_nothing_but_an_outlier(large):
    model = quick(False, cv=[([0], np.arange(1, 120))])
    with pytest.warns(UserWarning, match="Ignoring 1 value"):
        assert np.isfinite(answers(model.fit(X, np.r_[1e9, Y[1:]]))).all()


@pytest.mark.parametrize("squash_inputs", [True, False])
def test_a_huge_row_gets_finite_probabilities(squash_inputs):
    model = quick(True, squash_inputs=squash_inputs).fit(X, LABELS)
    assert_allclose(model.predict_proba(X[:2] * [[-1e200], [1e200]]).sum(axis=1), 1)


def test_a_rate_that_ruins_a_dense_network_is_named(large):
    with pytest.warns(ConvergenceWarning, match="learning_rate"):
        quick(False, 200, learning_rate=30).fit(X, Y)


def test_splits_that_part_a_group_are_named():
    with pytest.warns(UserWarning, match="one group on both sides"):
        quick(False, cv=[(np.arange(80), np.arange(80, 120))]).fit(X, Y, groups=np.arange(120) % 9)
