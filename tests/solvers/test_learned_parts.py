"""The learned kernel, its cells and the dense network's training, against independent oracles."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern

from nsvm_helpers import DenseNetwork
from nsvm_helpers.dual import Problem
from nsvm_helpers.kernels.layer import LayerKernel
from nsvm_helpers.kernels.learned import LearnedKernel
from nsvm_helpers.network.contract import Schedule
from nsvm_helpers.network.pieces import Pieces
from nsvm_helpers.solvers.joint import metric
from nsvm_helpers.solvers.joint.batches import train_on_batches
from nsvm_helpers.solvers.joint.search import validation_loss
from nsvm_helpers.solvers.machines import cells

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def random_kernel(Z, rng):
    pieces = Pieces.at_quantiles(Z, 4)
    return LearnedKernel(pieces, rng.uniform(0.05, 0.3, len(pieces.columns)), 0.7, 0.4, 0.1)


def bent(kernel, Z):
    V, pieces = np.zeros_like(Z), kernel.pieces
    for j, lower, upper, rise in zip(pieces.columns, pieces.lower, pieces.upper, kernel.rises):
        V[:, j] += np.interp(Z[:, j], [lower, upper], [0, rise])
    return V


def formula(kernel, Z, other):
    rough = np.exp(-cdist(bent(kernel, Z), bent(kernel, other), "cityblock"))
    smooth = Matern(np.sqrt(3) / kernel.scale, nu=1.5)(Z, other)
    return (1 - kernel.smooth) * rough + kernel.smooth * smooth + kernel.linear * Z @ other.T


@pytest.mark.parametrize("D", [1, 4, 7])
def test_the_learned_kernel_is_its_formula_and_positive_definite(D, rng):
    Z, other = rng.normal(size=(300, D)), rng.normal(0, 3, (70, D))  # more than one tile
    kernel = random_kernel(Z, rng)
    for pair in (Z, Z), (Z, other), (other, Z):
        assert_allclose(kernel(*pair), formula(kernel, *pair), atol=1e-10)
    assert np.linalg.eigvalsh(kernel(Z, Z)).min() > 0


@pytest.mark.parametrize("limit", [None, 1.0])
def test_the_layers_kernel_is_its_formula_and_times_is_its_product(limit, rng):
    F, heads = rng.normal(size=(60, 8)), [rng.normal(size=(4, 2)), rng.normal(size=(3, 2))]
    Z, weights = F[:, 5:], rng.normal(size=(60, 2))
    inputs = random_kernel(Z, rng)
    centres = bent(inputs, Z[:4])
    kernel = LayerKernel(heads, limit, 0.3, inputs, centres)
    scores = [np.c_[part, np.ones(60)] @ head for part, head in zip((F[:, :3], F[:, 3:5]), heads)]
    S = np.mean(np.clip(scores, -1, 1) if limit else scores, axis=0)
    cell = cdist(bent(inputs, Z), centres).argmin(axis=1)
    K = 0.3 * S @ S.T + (cell[:, None] == cell) * formula(inputs, Z, Z)
    assert_allclose(kernel(F, F), K, atol=1e-10)
    known = cell != 2  # a cell may have no support vector
    found = kernel.times(F, kernel.summarise(F[known]), weights[known])
    assert_allclose(found, K[:, known] @ weights[known], atol=1e-10)


def test_the_likelihood_is_a_normal_density_and_its_gradient_matches(rng, monkeypatch):
    monkeypatch.setattr(metric, "_FLOOR", 0)  # the gradient leaves this guard out
    X = np.c_[rng.normal(size=(25, 3)), rng.integers(2, size=25), np.zeros(25)]
    batch = _, Y, costs = X, rng.normal(size=(25, 2)), rng.uniform(0.5, 2, 25)
    likelihood = metric.Likelihood(X)
    logs = rng.normal(0, 0.3, len(likelihood.start))
    value, gradient = likelihood(logs, *batch)
    numeric = approx_fprime(logs, lambda logs: likelihood(logs, *batch)[0], 1e-6)
    assert_allclose(gradient, numeric, atol=1e-4)

    (smooth, scale, linear, noise), weights, rises = likelihood.settings(logs)
    K = formula(LearnedKernel(likelihood.pieces, rises, 1, 0, 0), X, X) + 1
    K += smooth * Matern(np.sqrt(3) / scale, nu=1.5)(X * weights)
    K += linear * (X * weights**2) @ X.T + np.diag(noise / costs)
    variance = np.mean(Y * np.linalg.solve(K, Y))
    density = multivariate_normal(cov=variance * K).logpdf(Y.T).mean()
    assert value == pytest.approx(-density - 25 / 2 * np.log(2 * np.pi * np.e / Y.size))


@pytest.mark.parametrize("dropout", [0, 0.4])
def test_a_dense_networks_gradient_matches_finite_differences(dropout, rng):
    X, pulls = rng.normal(size=(20, 2)), rng.normal(size=(20, 3))
    network = DenseNetwork((5, 4, 3), 3, dropout).start(X, rng, np.array([0.5, 1.5]))

    def forward(parameters):
        return replace(network, parameters=parameters).forward(X, np.random.default_rng(1))

    network.parameters = start = 2 * network.parameters.astype(float)
    numeric = approx_fprime(start, lambda parameters: np.vdot(forward(parameters)[1], pulls), 1e-7)
    assert_allclose(network.backward(forward(start)[0], pulls), numeric, rtol=1e-4, atol=1e-4)


def test_dropout_leaves_the_mean_of_a_unit_as_it_is(rng):
    X = rng.normal(size=(20, 2))
    network = DenseNetwork((4,), dropout=0.25).start(X, rng)
    draws = network.forward(X[[0] * 20_000], rng)[1]
    assert np.mean(draws == 0) == pytest.approx(0.25, abs=0.01)
    assert_allclose(draws.mean(axis=0), network.forward(X)[1][0], rtol=0.02)


@pytest.mark.parametrize("roughly", [False, True])
@pytest.mark.parametrize("linear", [0.0, 2.0])
def test_least_squares_in_cells_match_one_dense_system(linear, roughly, rng):
    """With equal rows, a masked cell, and machines that share their costs or do not."""
    Z = rng.normal(size=(40, 3))[rng.integers(40, size=70)]
    cell, scores = np.digitize(Z[:, 0], [-0.5, 0.5]), rng.normal(size=(70, 2))
    costs = rng.choice([0, 0.5, 3], (70, 2))[:, [0, 1, 0]]
    costs[cell == 1, 1] = 0
    kernel, targets = random_kernel(Z, rng), rng.normal(size=(70, 3))
    solved = cells.LeastSquares(Problem.regression(targets, costs, 0, squared=True), scores)
    cells.solve_cells(solved, cell, Z, kernel, roughly=roughly)
    A, KA, intercept = solved.machines(linear)

    K = (cell[:, None] == cell) * formula(kernel, Z, Z) + linear * scores @ scores.T
    tol = 1e-3 if roughly else 1e-9
    assert_allclose(KA, K @ A, atol=tol)
    for c, used in enumerate(costs.T > 0):
        M = np.pad(K[used][:, used] + np.diag(1 / costs[used, c]), (0, 1), constant_values=1)
        M[-1, -1] = 0
        expected = np.linalg.solve(M, np.r_[targets[used, c], 0])
        assert_allclose(np.r_[A[used, c], intercept[c]], expected, atol=tol)
        assert not A[~used, c].any()


def test_only_distinct_rows_call_for_cells_and_none_is_too_large(rng, monkeypatch):
    for name, value in {"_ONE_CELL": 90, "_CELL": 40, "_LARGEST": 80}.items():
        monkeypatch.setattr(cells, name, value)
    Z = np.r_[rng.normal(0, 0.01, (300, 2)), rng.normal(size=(300, 2))]
    kernel = random_kernel(Z, rng)
    assert cells.choose_centres(np.tile(Z[:90], (9, 1)), kernel, 0) is None
    centres = cells.choose_centres(Z, kernel, 0)
    assert np.bincount(cdist(bent(kernel, Z), centres).argmin(axis=1)).max() <= 80


def train(X, y, fold, steps, costs=1.0):
    rng, problem = np.random.default_rng(1), Problem.regression(y, costs, 0, squared=True)
    start = DenseNetwork((16,), dropout=0).start(X, rng)
    pace = Schedule(steps, 256, 0.02)
    return start, problem, train_on_batches(start, X, problem, fold, pace, rng, lambda: 0)


def test_training_on_noise_stops_early_and_keeps_its_best_weights(rng):
    X, held = rng.normal(size=(120, 5)), np.arange(60, 120)
    _, problem, block = train(X, rng.normal(size=120), (np.arange(60), held), 400)
    assert len(block.validation) < 20 and block.validation[-1] > 1.02 * block.validation.min()
    kept = validation_loss(problem.subset(held), block.outputs(X[held])) / 60
    assert kept == pytest.approx(block.validation.min(), rel=1e-4)


def test_with_nothing_to_learn_a_dense_networks_weights_only_decay(rng):
    X = rng.normal(size=(30, 2))
    start, _, block = train(X, np.zeros(30), (np.arange(30), np.arange(0)), 200)
    # The rate averages half of 0.02, and the decay is 0.05 of the rate.
    assert_allclose(block.networks.parameters, np.exp(-200 * 0.01 * 0.05) * start.parameters, 0.01)


def test_a_dense_network_aims_at_the_weighted_mean(rng):
    X, y = np.tile(rng.normal(size=(20, 2)), (2, 1)), np.repeat([1.0, -1.0], 20)
    block = train(X, y, (np.arange(40), np.arange(0)), 200, costs=2 + y)[2]
    assert_allclose(block.outputs(X), 0.5, atol=0.05)
