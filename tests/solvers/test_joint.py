"""The default solver's parts against independent oracles."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import huber

from nsvm_helpers import JointDescent, NSVMRegressor, scaling
from nsvm_helpers.dual import Problem, feature_gradient
from nsvm_helpers.network import Networks
from nsvm_helpers.network.contract import Schedule
from nsvm_helpers.network.relu import ReluNetworks
from nsvm_helpers.scaling import squash
from nsvm_helpers.solvers.joint.descent import train_with_penalty
from nsvm_helpers.solvers.joint.heads import SMOOTHING, Block, LinearHead
from nsvm_helpers.solvers.machines import solve
from nsvm_helpers.solvers.machines.conjugate import solve_squared
from nsvm_helpers.solvers.machines.newton import solve_linear
from nsvm_helpers.solvers.smo import solve_dual

pytestmark = pytest.mark.filterwarnings("error")


def random_problem(rng, classes, n=30, m=2, C=1.0):
    box = C * rng.choice([0.0, 0.5, 1.0, 2.0], (n, m))
    if classes:
        return Problem.classification(rng.choice([-1.0, 1.0], (n, m)), box)
    return Problem.regression(rng.normal(size=(n, m)), box, 0.1)


def smoothed_loss(problem, outputs):
    residual = problem.targets - outputs
    slack = np.maximum(np.abs(residual) - problem.epsilon, 0)
    cost = np.where(residual > 0, problem.upper, -problem.lower)
    return (cost * huber(SMOOTHING, slack)).sum() / SMOOTHING


def best_dual(problem, K, c):
    a = cp.Variable(len(K))
    W = a @ problem.targets[:, c] - problem.epsilon * cp.norm1(a)
    W -= cp.quad_form(a, cp.psd_wrap(K)) / 2
    box = [a >= problem.lower[:, c], a <= problem.upper[:, c], cp.sum(a) == 0]
    return cp.Problem(cp.Maximize(W), box).solve(cp.CLARABEL)


def best_primal(problem, F):
    """The first machine's least objective, and the w that has it."""
    w, b = cp.Variable(F.shape[1]), cp.Variable()
    residual = problem.targets[:, 0] - F @ w - b
    low, high = (cp.pos(r - problem.epsilon) for r in (residual, -residual))
    if problem.squared:
        low, high = cp.square(low) / 2, cp.square(high) / 2
    cost = cp.sum_squares(w) / 2 + problem.upper[:, 0] @ low + (-problem.lower[:, 0]) @ high
    return cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL), w.value


def loss_and_gradient(parameters, X, problem):
    """Of 4 networks with 2 units on 3 inputs, and their machines, in double precision."""
    network, head = ReluNetworks(3, 4, 2), LinearHead(X, problem, np.arange(len(X)))
    head.arrays = problem.targets, problem.lower, problem.upper
    network.parameters, machines = np.split(parameters, [len(network.parameters)])
    memory, F = network.forward(np.c_[X, np.ones(len(X))])
    in_machines = np.empty_like(machines)
    loss, pull = head.pull(machines, in_machines, F, slice(None))
    return loss, np.r_[network.backward(memory, pull), in_machines]


@pytest.mark.parametrize("classes", [True, False])
def test_gradient_matches_finite_differences(classes):
    rng = np.random.default_rng(0)
    problem, X = random_problem(rng, classes), rng.normal(size=(30, 3))
    start = rng.normal(0, 0.5, 54)

    def loss(parameters):
        return loss_and_gradient(parameters, X, problem)[0]

    numeric = [(loss(start + h) - loss(start - h)) / 2e-6 for h in 1e-6 * np.eye(len(start))]
    np.testing.assert_allclose(loss_and_gradient(start, X, problem)[1], numeric, atol=1e-6)


@pytest.mark.parametrize("squared", [False, True])
def test_the_compiled_gradient_is_the_books_gradient_backpropagated(squared):
    """Where w = F.T @ A, descending the primal moves the features as `feature_gradient` says."""
    rng = np.random.default_rng(0)
    networks, X = Networks.uniform((3, 4, 2), 1, rng, activation="relu"), rng.normal(size=(30, 3))
    hidden, F = networks.forward(X)
    A = rng.uniform(-1, 1, (30, 2))
    compiled, w = ReluNetworks(3, 4, 2), F.T @ A
    compiled.parameters = compiled.parameters.astype(float)
    compiled.load(networks)
    box = np.full_like(A, 0.25 if squared else 1.0)  # only a squared loss lets A leave the box
    problem = Problem(F @ w + SMOOTHING * A / box, -box, box, 0.0, squared)
    _, gradient = loss_and_gradient(np.r_[compiled.parameters, w.ravel(), 0, 0], X, problem)
    compiled.parameters = gradient[: len(compiled.parameters)]
    expected = networks.backward(X, hidden, F, feature_gradient(F, A))
    for found, right in zip(compiled.export().parameters, expected):
        np.testing.assert_allclose(found, right, atol=1e-10)


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("C", [0.01, 1.0, 100.0])
def test_all_three_algorithms_find_the_optimum_of_a_squared_loss(classes, C):
    rng = np.random.default_rng(6)
    problem = replace(random_problem(rng, classes, m=1, C=C), squared=True)
    F = rng.normal(1, 1, size=(30, 4))
    best, best_w = best_primal(problem, F)
    for found in solve_linear(problem, F, None, 1e-8), solve_dual(problem, F @ F.T, tol=1e-7):
        assert problem.dual(found.A, found.KA)[0] == pytest.approx(best, rel=1e-5)
        np.testing.assert_allclose(F.T @ found.A[:, 0], best_w, atol=1e-3)
        assert found.gap.max() < 1e-5
    w = solve_squared(problem, F, np.eye(4), np.zeros((4, 1)), 1e-10, 200)[0]
    np.testing.assert_allclose(w[:, 0], best_w, atol=1e-3)


@pytest.mark.parametrize("classes", [True, False])
def test_conjugate_gradients_report_the_true_gap_before_they_converge(classes):
    rng = np.random.default_rng(7)
    problem, F = replace(random_problem(rng, classes), squared=True), rng.normal(size=(30, 8))
    w, b, A, gaps = solve_squared(problem, F, np.eye(8), np.zeros((8, 2)), 0, 1)
    primal = (w * w).sum(axis=0) / 2 + problem.loss(F @ w + b)
    np.testing.assert_allclose(A.sum(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(gaps, 1 - problem.dual(A, F @ F.T @ A) / primal)
    assert gaps.min() > 0.01


@pytest.mark.parametrize("n, D", [(30, 3), (30, 50), (1280, 3)], ids=["whole", "wide", "batches"])
def test_the_returned_block_has_the_recorded_objective(n, D):
    rng = np.random.default_rng(1)
    problem, X = random_problem(rng, False, n, C=3.0), rng.normal(size=(n, D))
    schedule = Schedule(100, min(n, 256), 0.04)
    block = train_with_penalty((4, 3), X, problem, schedule, rng, lambda: None)
    weights = block.networks.hidden_weights, block.networks.output_weights, block.weights
    value = smoothed_loss(problem, block.outputs(X)) + sum((w**2).sum() for w in weights) / 2
    assert block.history["primal"][-5:].mean() == pytest.approx(value, rel=1e-3)
    assert value < block.history["primal"][:5].mean()


def test_compiled_features_and_slopes_match_the_plain_forward_pass():
    rng = np.random.default_rng(2)
    networks, X = Networks.uniform((3, 5, 4), 1, rng, activation="relu"), rng.normal(size=(400, 3))
    many = np.tile(X, (10, 1))
    np.testing.assert_allclose(networks.features(many), networks.forward(many)[1], atol=1e-13)
    block = Block(networks, rng.normal(size=(5, 1)), np.zeros(1))
    slopes = [(block.outputs(X + h) - block.outputs(X - h)) / 2e-7 for h in 1e-7 * np.eye(3)]
    expected = np.sqrt(np.mean(np.square(slopes), axis=(1, 2)))
    np.testing.assert_allclose(networks.slopes(X, block.weights, rng), expected, rtol=1e-5)


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("C", [1e-3, 1.0, 1e3])
@pytest.mark.parametrize("d", [1, 5, 40])
def test_linear_dual_matches_clarabel(classes, C, d):
    rng = np.random.default_rng(d)
    problem, F = random_problem(rng, classes, m=1, C=C), rng.normal(1, 1, size=(30, d))
    F[:4] = F[4:8]
    solution = solve_linear(problem, F, np.zeros((d + 1, 1)), 1e-6)
    A = solution.A
    assert ((problem.lower <= A) & (A <= problem.upper)).all() and abs(A.sum()) < 1e-8 * C
    assert solution.gap.max() <= 1e-6
    best = best_dual(problem, F @ F.T, 0)
    assert problem.dual(A, F @ F.T @ A)[0] == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("d", [5, 40], ids=["tall", "wide"])
@pytest.mark.parametrize(
    "squared, limits",
    [(True, {}), (True, {"_STEPS": 0}), (False, {}), (False, {"_FEW": 0})],
    ids=["conjugate gradients", "finished by Newton", "Newton", "SMO"],
)
def test_whichever_algorithm_is_picked_meets_the_gap(squared, limits, d, classes, monkeypatch):
    for name, value in limits.items():
        monkeypatch.setattr(solve, name, value)
    rng = np.random.default_rng(d)
    problem = replace(random_problem(rng, classes, C=3.0), squared=squared)
    F = rng.normal(2, 1, (30, d))
    features = solve.Features(F, problem.costs.mean(axis=1))
    first = solve.solve_machines(problem, features)
    for found in first, solve.solve_machines(problem, features, first):
        w = found.weights
        primal = (w * w).sum(axis=0) / 2 + problem.loss(F @ w + found.intercept)
        best = [best_primal(problem.subset(machines=[c]), F)[0] for c in range(2)]
        np.testing.assert_allclose(primal, best, rtol=1e-3)
        assert found.gap <= 1e-3 and not found.A[problem.costs == 0].any()


def test_squash_changes_only_the_tails():
    np.testing.assert_allclose(squash(np.array([-np.e, -1, 0, 0.3, np.e**2])), [-2, -1, 0, 0.3, 3])
    assert np.isfinite(squash(np.array([np.inf, -np.inf]))).all()


def test_only_isolated_values_are_outliers():
    rng = np.random.default_rng(5)
    rare, sentinel = np.arange(300) < 2, np.where(np.arange(300) < 30, 9999, rng.random(300))
    X = np.c_[rng.normal(size=300), rng.lognormal(0, 2, 300), rare, sentinel, np.ones(300)]
    assert not np.isnan(scaling.without_outliers(X)).any()
    X[[7, 9], 0] = 1e6, -1e9
    assert np.argwhere(np.isnan(scaling.without_outliers(X))).tolist() == [[7, 0], [9, 0]]


@pytest.mark.parametrize(
    "name, value",
    [("hidden_units", 0), ("steps", 1.5), ("learning_rate", 0), ("mix", -1), ("keep_folds", "no")],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        NSVMRegressor(solver=JointDescent(**{name: value})).fit([[0], [1]], [0, 1])
