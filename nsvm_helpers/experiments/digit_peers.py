"""What the convolutional NSVM is compared with: a softmax head, and an SVM on distorted copies."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from .._rows import Fold
from ..network.images import distort
from ..solvers.joint import JointDescent
from ..solvers.joint.heads import Block, LinearHead
from ..solvers.joint.layer import FeatureMap
from ..solvers.joint.networks import Trainer

__all__ = ["SoftmaxDescent", "VirtualSVM"]


class SoftmaxBlock(Block):
    def outputs(self, X: np.ndarray) -> np.ndarray:
        """The probabilities, stretched to the machines' targets of -1 and 1."""
        return 2 * softmax(super().outputs(X), axis=1) - 1


class SoftmaxHead(LinearHead):
    """The usual last layer of a classifier, with the log loss, for three or more classes."""

    def pull(
        self, own: np.ndarray, gradient: np.ndarray, F: np.ndarray, batch: np.ndarray
    ) -> tuple[float, np.ndarray]:
        (w, b), (dw, db) = self.split(own), self.split(gradient)
        logs, right = log_softmax(F @ w + b, axis=1), self.problem.targets[batch] > 0
        slope = np.exp(logs) - right
        dw[:], db[:] = F.T @ slope, slope.sum(axis=0)
        return -logs[right].sum(), slope @ w.T

    def block(self, network: Any, own: np.ndarray) -> Block:
        return SoftmaxBlock(network, *self.split(own.astype(float)))


class SoftmaxTrainer(Trainer):
    head = SoftmaxHead

    def train(self, folds: list[Fold], metrics: list[Any]) -> tuple[FeatureMap, list[FeatureMap]]:
        feature_map, fold_maps = super().train(folds, metrics)
        self.solver.blocks_ = feature_map.blocks
        return feature_map, fold_maps


class SoftmaxDescent(JointDescent):
    """The default solver, with the same folds, starts and batches, but softmax heads in training.

    The machines are still solved afterwards. The heads stay in ``blocks_``.
    """

    _trainer = SoftmaxTrainer


@dataclass(repr=False, eq=False)
class VirtualSVM(ClassifierMixin, BaseEstimator):
    """Fit a pipeline that ends in an SVM, add distorted copies of its support vectors, fit again.

    The images are square, and their lowest value is the background.
    """

    svm: Any
    copies: int = 8
    distortion: float = 0.1
    random_state: int | None = None

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        rows = np.tile(clone(self.svm).fit(X, y)[-1].support_, self.copies)
        side, rng = round(X.shape[1] ** 0.5), np.random.default_rng(self.random_state)
        images = distort(X[rows].reshape(-1, side, side, 1) - X.min(), self.distortion, rng)
        more = images.reshape(len(rows), -1) + X.min()
        self.svm_ = clone(self.svm).fit(np.r_[X, more], np.r_[y, y[rows]])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.predict(X)
