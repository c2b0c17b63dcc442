"""How much a trained model's outputs depend on each of the caller's columns."""

import numpy as np
from scipy import sparse

from .model import Model
from .network import Networks

_ROWS = 256  # at most; the estimate's relative error is about 2 / sqrt(rows)
_FEWEST, _SHUFFLED = 24, 2500  # rows for each column, and rows for all columns together
_WIDE = 300  # columns beyond which shuffling each would take longer than the fit


def importances(model: Model, X: np.ndarray, sources: np.ndarray, classes: bool) -> np.ndarray:
    """Shares that sum to 1, or all 0. Column j of ``X`` came from the caller's ``sources[j]``.

    A share is the mean squared change in the scaled outputs when a column is shuffled: Jansen's
    (1999) estimate of its total effect. For wide or sparse tables, the networks' squared slope in
    a column times its variance stands in, which is the same to first order. Where they give no
    slopes, neighbouring columns are shuffled together, and share the effect equally.
    """
    rng, columns = np.random.default_rng(0), np.unique(sources)
    has_slopes = model.relevance is not None or isinstance(model.blocks[0], Networks)
    if (wide := len(columns) > _WIDE) and has_slopes or sparse.issparse(X):
        effects = np.bincount(sources, _by_slopes(model, X[rng.permutation(X.shape[0])[:5000]]))
        return effects / (effects.sum() or 1)

    def outputs(inputs: np.ndarray) -> np.ndarray:
        scaled = model.scaled_outputs(model.layer(inputs))
        return np.clip(scaled, -1, 1) if classes else scaled  # beyond the margin nothing changes

    teams = sources * min(_WIDE, len(columns)) // (sources.max() + 1) if wide else sources
    columns = np.unique(teams)
    count = np.clip(_SHUFFLED // max(len(columns), 1), _FEWEST, _ROWS)
    inputs, others = (model.inputs(X[rng.integers(len(X), size=count)]) for _ in range(2))
    before, effects = outputs(inputs), np.zeros(sources.max() + 1)
    for some in np.array_split(columns, len(columns) * count // _SHUFFLED + 1):
        after = outputs(np.vstack([np.where(teams == j, others, inputs) for j in some]))
        effects[some] = ((after.reshape(-1, *before.shape) - before) ** 2).mean(axis=(1, 2))
    if wide:
        effects = np.bincount(sources, effects[teams] / np.bincount(teams)[teams])
    return effects / (effects.sum() or 1)


def _by_slopes(model: Model, X: np.ndarray) -> np.ndarray:
    inputs, rng = model.inputs(X), np.random.default_rng(0)
    if (slopes := model.relevance) is None:
        ends = np.cumsum([block.n_features for block in model.blocks])
        pairs = zip(model.blocks, np.split(model.weights, ends[:-1]))
        slopes = np.add.reduce([block.slopes(inputs, w, rng) for block, w in pairs])
    effects = np.zeros(X.shape[1])
    variance = (inputs * inputs).mean(axis=0) - inputs.mean(axis=0) ** 2
    effects[getattr(model.input_scaling, "columns", ...)] = slopes**2 * variance.clip(0)
    return effects
