"""The convolutional network and its distortions, against SciPy and finite differences."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal
from sklearn.datasets import load_digits

from nsvm_helpers import ConvNetwork, JointDescent, NSVMClassifier
from nsvm_helpers.network import images
from nsvm_helpers.network.dense import split_layers

pytestmark = pytest.mark.filterwarnings("error")
shapes = pytest.mark.parametrize("shape", [(8, 8), (9, 13), (11, 8, 3), (2, 8, 9), (35, 10)])
X, Y = (part[:160] for part in load_digits(n_class=3, return_X_y=True))


def started(shape, distortion=0.0):
    """Rows, and a network in double precision whose biases are not 0."""
    rng = np.random.default_rng(0)
    rows = rng.normal(1, 2, (3, np.prod(shape)))
    network = ConvNetwork(shape, (3, 2), 4, distortion).start(rows, rng)
    network.parameters = network.parameters + rng.normal(0, 0.1, len(network.parameters))
    return rows, network


def stage(image, W, b):
    """Correlate with zeros beyond the edge, take the best of each 2 x 2, and apply a ReLU."""
    side = round((len(W) / image.shape[2]) ** 0.5)
    padded = np.pad(image, [(side // 2,) * 2] * 2 + [(0, 0)])
    maps = [signal.correlate(padded, w.reshape(side, side, -1), "valid") for w in W.T]
    maps = np.concatenate(maps, axis=2) + b
    return ndimage.maximum_filter(maps, (2, 2, 1), origin=(-1, -1, 0))[::2, ::2].clip(0)


@shapes
def test_the_forward_pass_is_scipys_correlation_and_pooling(shape):
    rows, network = started(shape)
    *stages, (V, c) = split_layers(network.parameters, network.sizes)
    for row, found in zip(rows, network.forward(rows)[1]):
        image = np.atleast_3d(row.reshape(shape))
        image = np.moveaxis(image, 0, 2) if shape[0] < 8 else image
        image = (image - network.origin) * network.gains
        for W, b in stages:
            image = stage(image, W, b)
        assert_allclose(found, np.tanh(image.ravel() @ V + c), atol=1e-10)


@shapes
@pytest.mark.parametrize("distortion", [0, 0.1])
def test_the_gradient_matches_finite_differences(shape, distortion):
    rows, network = started(shape, distortion)
    pulls, start = np.random.default_rng(1).normal(size=(3, 4)), network.parameters

    def forward(parameters):
        return replace(network, parameters=parameters).forward(rows, np.random.default_rng(2))

    memory, F = forward(start)
    numeric = [np.vdot(forward(start + h)[1] - F, pulls) / 1e-7 for h in 1e-7 * np.eye(len(start))]
    assert_allclose(network.backward(memory, pulls), numeric, rtol=1e-4, atol=1e-5)


def test_resampling_is_scipys_affine_transform():
    rng = np.random.default_rng(0)
    stack, maps = rng.normal(size=(4, 9, 12, 2)), np.eye(2, 3) + rng.normal(0, 0.4, (4, 2, 3))
    maps[:, :, 2] *= 8
    centre = np.array([4, 5.5])
    for image, M, found in zip(stack, maps, images._resample(stack, maps)):
        offset = centre - M[:, :2] @ centre + M[:, 2]
        for k in range(2):
            expected = ndimage.affine_transform(
                image[..., k], M[:, :2], offset, order=1, mode="grid-constant"
            )
            assert_allclose(found[..., k], expected, atol=1e-10)


def test_images_are_distorted_by_default_and_only_in_training():
    rng = np.random.default_rng(0)
    network, still = (ConvNetwork((8, 8), **off).start(X, rng) for off in ({}, {"distortion": 0}))
    assert_array_equal(network.forward(X)[1], network.forward(X)[1])
    assert not np.allclose(network.forward(X, rng)[1], network.forward(X)[1], atol=0.01)
    assert_array_equal(still.forward(X, rng)[1], still.forward(X)[1])


def fit(rows, shape=(8, 8), **settings):
    network, solver = ConvNetwork(shape, (4,), 8, **settings), JointDescent(steps=10)
    return NSVMClassifier(C=0.1, network=network, solver=solver, random_state=0).fit(rows, Y)


@pytest.mark.parametrize(
    "change", [lambda X: X.astype(np.uint8), pd.DataFrame, lambda X: X / 16, lambda X: 4 * X + 64]
)
def test_the_pixels_type_and_units_do_not_matter(change):
    found = fit(change(X)).decision_function(change(X))
    assert_allclose(found, fit(X).decision_function(X), atol=1e-3)


def test_channels_may_come_first_or_last():
    last = np.stack([X, X[:, ::-1], 16 - X], axis=2)
    first, last = last.swapaxes(1, 2).reshape(len(X), -1), last.reshape(len(X), -1)
    expected = fit(last, (8, 8, 3)).decision_function(last)
    assert_allclose(fit(first, (3, 8, 8)).decision_function(first), expected, atol=1e-3)


def test_a_missing_pixel_is_filled_with_its_mean_and_adds_no_column():
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    model, filled = fit(gappy), np.where(np.isnan(gappy), np.nanmean(gappy, axis=0), gappy)
    assert_allclose(model.decision_function(gappy), model.decision_function(filled), atol=1e-9)


@pytest.mark.parametrize(
    "rows, settings, message",
    [
        (X, {"shape": (16, 16)}, "16 x 16 has 256 values, but X has 64 columns"),
        (X, {"shape": (8, 8, 3)}, "8 x 8 x 3 has 192 values, but X has 64 columns"),
        (X, {"shape": (16, 4)}, "at least 8 x 8; got 16 x 4"),
        (X, {"shape": 64}, r"shape must be \(height, width\)"),
        (X, {"distortion": 2}, "distortion must be"),
        (pd.DataFrame(X[:, 1:]).assign(side=["a", "b"] * 80), {}, r"\['side'\] are not numeric"),
        (X.reshape(-1, 8, 8), {}, r"X.reshape\(len\(X\), -1\).*ConvNetwork\(\(8, 8\)\)"),
    ],
)
def test_a_mistake_is_named(rows, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(rows, **settings)
