"""How much a trained model's outputs depend on each of the caller's columns."""

import numpy as np
from scipy import sparse

from .machines import Machines
from .model import Model
from .network import Networks

_MOST_ROWS = 256  # for each column; the estimate's relative error is about 2 / sqrt(rows)
_FEWEST_ROWS = 24
_SHUFFLED_ROWS = 2500  # for all columns together
_SLOPE_ROWS = 5000
_WIDE = 300  # columns beyond which shuffling each would take longer than the fit


def importances(model: Model, X: np.ndarray, sources: np.ndarray, classes: bool) -> np.ndarray:
    """Shares that sum to 1, or all 0. Column j of ``X`` came from the caller's ``sources[j]``.

    A share is the mean squared change in the scaled outputs when a column is shuffled: Jansen's
    (1999) estimate of its total effect. For wide or sparse tables, the networks' squared slope in
    a column times its variance stands in, which is the same to first order. Where they give no
    slopes, neighbouring columns are shuffled together, and share the effect equally.
    """
    wide = len(np.unique(sources)) > _WIDE
    has_slopes = model.relevance is not None or isinstance(model.blocks[0], Networks)
    if sparse.issparse(X) or (wide and has_slopes):
        effects = np.bincount(sources, _by_slopes(model, X))
    elif wide:
        runs = sources * _WIDE // (sources.max() + 1)
        run_effects = _by_shuffling(model, X, runs, classes)
        run_sizes = np.bincount(runs)
        effects = np.bincount(sources, run_effects[runs] / run_sizes[runs])
    else:
        effects = _by_shuffling(model, X, sources, classes)
    return effects / effects.sum() if effects.any() else effects


def _by_shuffling(model: Model, X: np.ndarray, sources: np.ndarray, classes: bool) -> np.ndarray:
    def outputs(rows: np.ndarray) -> np.ndarray:
        scaled = model.scaled_outputs(rows)
        return np.clip(scaled, -1, 1) if classes else scaled  # beyond the margin nothing changes

    columns = np.unique(sources)
    n_rows = np.clip(_SHUFFLED_ROWS // len(columns), _FEWEST_ROWS, _MOST_ROWS)
    rows, others = X[np.random.default_rng(0).integers(len(X), size=(2, n_rows))]
    before = outputs(rows)
    effects = np.zeros(sources.max() + 1)
    n_batches = len(columns) * n_rows // _SHUFFLED_ROWS + 1
    for batch in np.array_split(columns, n_batches):
        shuffled = np.vstack([np.where(sources == j, others, rows) for j in batch])
        after = outputs(shuffled).reshape(-1, *before.shape)
        effects[batch] = ((after - before) ** 2).mean(axis=(1, 2))
    return effects


def _by_slopes(model: Model, X: np.ndarray) -> np.ndarray:
    sample = np.random.default_rng(0).permutation(X.shape[0])[:_SLOPE_ROWS]
    inputs = model.inputs(X[sample])
    slopes = model.relevance
    if slopes is None:
        assert isinstance(model.machines, Machines)
        rng = np.random.default_rng(0)
        ends = np.cumsum([block.n_features for block in model.blocks])
        weights = np.split(model.machines.weights[0], ends[:-1])
        parts = [block.slopes(inputs, w, rng) for block, w in zip(model.blocks, weights)]
        slopes = np.sum(parts, axis=0)
    variance = (inputs * inputs).mean(axis=0) - inputs.mean(axis=0) ** 2
    read = getattr(model.input_scaling, "columns", slice(None))  # of sparse rows, only some are
    effects = np.zeros(X.shape[1])
    effects[read] = slopes**2 * variance.clip(0)
    return effects
