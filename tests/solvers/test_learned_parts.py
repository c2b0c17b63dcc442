"""The learned kernel, its centres and cells, and the dense network, against independent oracles."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import huber
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RBF

from nsvm_helpers import DenseNetwork
from nsvm_helpers.calibration import Calibration
from nsvm_helpers.centres import make_centres
from nsvm_helpers.dual import Problem
from nsvm_helpers.kernels.inputs import InputKernel
from nsvm_helpers.network.contract import Schedule
from nsvm_helpers.network.pieces import Pieces
from nsvm_helpers.solvers.joint import likelihood, metric
from nsvm_helpers.solvers.joint.descent import train_with_stopping
from nsvm_helpers.solvers.machines import cells
from nsvm_helpers.solvers.machines.reduced import ReducedSet

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def random_kernel(Z, rng):
    pieces = Pieces.at_quantiles(Z, 4)
    rises, scales = rng.uniform(0.05, 0.3, len(pieces.columns)), rng.uniform(0.3, 1, Z.shape[1])
    return InputKernel(pieces, rises, 0.7, scales, np.array([0.5, 0.3, 0.2]))


def bent(kernel, Z):
    V, pieces = np.zeros_like(Z), kernel.pieces
    for j, lower, upper, rise in zip(pieces.columns, pieces.lower, pieces.upper, kernel.rises):
        V[:, j] += np.interp(Z[:, j], [lower, upper], [0, rise])
    return V


def formula(kernel, Z, other):
    rough = np.exp(-cdist(bent(kernel, Z), bent(kernel, other), "cityblock"))
    smooth, circle = (RBF(1 / scale)(Z, other) for scale in (kernel.smooth, kernel.round))
    return np.stack([rough, smooth, circle], axis=-1) @ kernel.sizes


@pytest.mark.parametrize("D", [1, 4, 7])
def test_the_learned_kernel_is_its_formula_and_positive_definite(D, rng):
    Z, other = rng.normal(size=(300, D)), rng.normal(0, 3, (70, D))  # more than one tile
    kernel = random_kernel(Z, rng)
    for pair in (Z, Z), (Z, other), (other, Z):
        assert_allclose(kernel(*pair), formula(kernel, *pair), atol=1e-10)
    assert np.linalg.eigvalsh(kernel(Z, Z)).min() > 0


def covariance(found, logs, X):
    """The likelihood's kernel, without its intercept and its noise."""
    s = found.settings(logs)
    rough = formula(InputKernel(found.pieces, s.rises, 1, 1, np.eye(3)[0]), X, X)
    smooth = s.smooth_size * RBF(1 / (s.smooth_scale * s.weights))(X)
    return rough + smooth + s.round_size * RBF(1 / s.round_scale)(X) + (X * s.slopes**2) @ X.T


def test_the_likelihood_is_a_normal_density_and_its_gradient_matches(rng, monkeypatch):
    monkeypatch.setattr(likelihood, "FLOOR", 0)  # the gradient leaves this guard out
    X = np.c_[rng.normal(size=(25, 3)), rng.integers(2, size=25), np.zeros(25)]
    batch = _, Y, costs = X, rng.normal(size=(25, 2)), rng.uniform(0.5, 2, 25)
    found = likelihood.Likelihood(X)
    logs = rng.normal(0, 0.3, len(found.start))
    value, gradient, error = found(logs, *batch)
    numeric = approx_fprime(logs, lambda logs: found(logs, *batch).value, 1e-6)
    assert_allclose(gradient, numeric, atol=1e-4)

    K = covariance(found, logs, X) + 1 + np.diag(found.settings(logs).noise / costs)
    variance = np.mean(Y * np.linalg.solve(K, Y))
    density = multivariate_normal(cov=variance * K).logpdf(Y.T).mean()
    assert value == pytest.approx(-density - 25 / 2 * np.log(2 * np.pi * np.e / Y.size))
    others = enumerate(~np.eye(25, dtype=bool))
    left_out = [Y[i] - K[i, k] @ np.linalg.solve(K[k][:, k], Y[k]) for i, k in others]
    assert error == pytest.approx(np.average(np.square(left_out).mean(axis=1), weights=costs))


def test_the_machines_get_the_kernel_and_the_noise_that_the_likelihood_chose(rng, monkeypatch):
    monkeypatch.setattr(metric, "FLOOR", 0)
    X = rng.normal(size=(25, 4))
    found = likelihood.Likelihood(X)
    logs = rng.normal(0, 0.5, len(found.start))
    restated = metric._metric(found, 1.0, logs, 0.0)
    Z = X * restated.relevance
    K = restated.kernel(Z, Z) + (Z * restated.slopes**2) @ Z.T
    assert_allclose(restated.C * K, covariance(found, logs, X) / found.settings(logs).noise)
    assert restated.relevance.mean() == pytest.approx(1)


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


@pytest.mark.parametrize("copies", [1, 4])
def test_a_centre_is_the_mean_of_three_distinct_rows(copies, rng):
    rows = rng.normal(size=(20, 3))
    centres = make_centres(*2 * [np.tile(rows, (copies, 1))])
    triples = np.array(list(combinations(range(20), 3)))
    distances = cdist(centres, rows[triples].mean(axis=1))
    assert distances.min(axis=1).max() < 1e-6 and len(centres) >= 6
    assert np.bincount(triples[distances.argmin(axis=1)].ravel()).max() <= min(copies, 3)
    assert not len(make_centres(*2 * [np.tile(rows[:2], (9, 1))]))


def test_a_centres_rows_are_neighbours(rng):
    places = 100 * rng.normal(size=(10, 2))
    rows = places[rng.permutation(30) % 10] + rng.normal(0, 0.1, (30, 2))
    assert cdist(places, make_centres(rows, rows)).min(axis=1).max() < 1


def test_the_reduced_sets_features_give_the_projected_kernel_and_its_machines_agree(rng):
    Z, new, slopes = rng.normal(size=(60, 3)), rng.normal(size=(9, 3)), np.array([0.1, 0, 2])
    kernel = random_kernel(Z, rng)
    reduced = ReducedSet(kernel, slopes, Z)
    F, centres = reduced.features(Z), reduced.centres.astype(float)
    across = formula(kernel, Z, centres)
    projected = across @ np.linalg.solve(formula(kernel, centres, centres), across.T)
    assert_allclose(F @ F.T, projected + (Z * slopes**2) @ Z.T, atol=1e-4)
    assert reduced.missed(F) == pytest.approx(1 - projected.diagonal().mean(), abs=1e-4)
    w, b = rng.normal(size=(F.shape[1], 2)), rng.normal(size=2)
    assert_allclose(reduced.machines(w, b).outputs(new), reduced.features(new) @ w + b)


@pytest.mark.parametrize("machines", [1, 4])
def test_calibration_recovers_the_map_that_drew_the_labels(machines, rng):
    scores = rng.normal(-0.4, 0.8, (8000, machines))
    weights = np.logaddexp(0, (1 + (np.c_[-scores, scores] if machines == 1 else scores)) / 0.3)
    chances = weights**2 / (weights**2).sum(axis=1, keepdims=True)
    signs = 2.0 * rng.multinomial(1, chances)[:, -machines:] - 1
    found = Calibration.fit(scores, signs, np.ones(8000))
    assert_allclose(np.exp(Calibration(0.3, 2).log_probabilities(scores)), chances)
    assert_allclose(np.exp(found.log_probabilities(scores)), chances, atol=0.03)
    assert np.isfinite(found.log_probabilities(1e12 * scores)).all()


def test_only_distinct_rows_call_for_cells_and_none_is_too_large_or_small(rng, monkeypatch):
    for name, value in {"_ONE_CELL": 90, "_CELL": 40, "_LARGEST": 80, "_SMALLEST": 4}.items():
        monkeypatch.setattr(cells, name, value)
    Z = np.r_[rng.normal(0, 0.01, (300, 2)), rng.normal(size=(300, 2))]
    kernel = random_kernel(Z, rng)
    assert cells.choose_sites(kernel, np.tile(Z[:30], (9, 1)), 0) is None
    sites = cells.choose_sites(kernel, Z, 0)
    sizes = np.bincount(cdist(bent(kernel, Z), sites).argmin(axis=1), minlength=len(sites))
    assert 4 <= sizes.min() and sizes.max() <= 80


def train(X, y, fold, steps, costs=1.0):
    rng, problem = np.random.default_rng(1), Problem.regression(y, costs, 0, squared=True)
    start = DenseNetwork((16,), dropout=0).start(X, rng)
    pace = Schedule(steps, 256, 0.02)
    return start, problem, train_with_stopping(start, X, problem, fold, pace, rng, lambda: 0)


def test_training_on_noise_stops_early_and_keeps_its_best_weights(rng):
    X, held = rng.normal(size=(120, 5)), np.arange(60, 120)
    _, problem, block = train(X, rng.normal(size=120), (np.arange(60), held), 400)
    losses = block.history["validation_loss"]
    assert len(losses) < 20 and losses[-1] > 1.02 * losses.min()
    kept = 2 * huber(2, problem.targets[held] - block.outputs(X[held])).mean()
    assert kept == pytest.approx(losses.min(), rel=1e-4)


def test_with_nothing_to_learn_a_dense_networks_weights_only_decay(rng):
    X = rng.normal(size=(30, 2))
    start, _, block = train(X, np.zeros(30), (np.arange(30), np.arange(0)), 200)
    # The rate averages half of 0.02, and the decay is 0.05 of the rate.
    assert_allclose(block.networks.parameters, np.exp(-200 * 0.01 * 0.05) * start.parameters, 0.01)


def test_a_dense_network_aims_at_the_weighted_mean(rng):
    X, y = np.tile(rng.normal(size=(20, 2)), (2, 1)), np.repeat([1.0, -1.0], 20)
    block = train(X, y, (np.arange(40), np.arange(0)), 200, costs=2 + y)[2]
    assert_allclose(block.outputs(X), 0.5, atol=0.05)
