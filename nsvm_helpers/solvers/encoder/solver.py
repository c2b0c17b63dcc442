"""The autoencoder's default solver: start from PCA, train the encoder, then solve the dual."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from ..._checks import check_choice, check_count, check_number, warn, warn_ignored
from ...dual import Problem
from ...machines import Machines
from ...model import Model
from ...scaling import Scaling, by_mean, set_aside
from ..base import Solver, Task, Training
from ..folds import merge_copies
from ..machines.solve import Features, check_gap, solve_machines
from .decoder import Candidate, choose_kernel, choose_tube, solve_rbf
from .training import Trainer

# The ladders and thresholds were chosen on one split of the eyes of chapter 14.
_STEPS = 40, 300
_WIDTHS = 0.0, 0.03, 0.1, 0.3  # gamma times the number of features; 0 is the linear kernel
_GAIN = 0.005  # the share of the squared error that longer training must save
_HARM = 1.25  # a rise in the held-out error that overfitting alone does not explain
_SEARCH_ROWS, _RBF_ROWS = 1500, 4000


@dataclass(repr=False, eq=False, kw_only=True)
class EncoderDescent(Solver):
    """The default solver of :class:`NSVMAutoencoder`, which chooses its settings by validation.

    The networks start as whitened PCA. Adam then lowers the leave-one-out error of least-squares
    machines on their features. Last, each column gets an epsilon-insensitive machine, whose dual
    is solved to a relative gap of 0.001. A fifth of the rows (of at most 1500) chooses whatever is
    left open here or on the estimator; then training is repeated on all the rows. An RBF decoder
    learns from at most 4000 of them, drawn at random, and gives way to a linear one that
    validates better. It is then condensed to a centre for every three of those rows' codes.

    As with PCA, errors count in the data's own units, so standardise columns whose units differ.
    Each machine's ``epsilon``, coefficients and intercept are in units of its validation error.
    Left on ``"auto"``, ``n_components`` is half the number of columns, but at most 10. Copies of
    a row count as one heavier row. An outlier, as :class:`JointDescent` defines it, is left out of
    training with a warning. Passing ``settings_`` back repeats its choices, with new random draws.

    Parameters
    ----------
    hidden_units : int
        ReLU units in each network, beside the two that pass on its starting feature.
    start : {"pca", "random"}
        Whether the features start as the principal components or as random mixtures of them.
        A random start is there for comparison: it can end in a poor local minimum.
    steps : int or None
        Steps of Adam. None tries 0, 40 and 300 in turn, for as long as validation improves.
    learning_rate : float
        Adam's highest rate.
    reweight : bool or None
        Whether a row counts for less, in the start and in ``C``, the worse plain PCA fits it.
    gamma : float or None
        The width parameter of the RBF decoder, where 0 makes it linear. None is searched for.
    keep_outliers : bool
        Whether outliers are real, and are to be fitted like any other value.

    Examples
    --------
    >>> from nsvm_helpers import NSVMAutoencoder, load_dataset
    >>> X, _ = load_dataset("iris")
    >>> model = NSVMAutoencoder(1, solver=EncoderDescent(steps=10), random_state=0).fit(X)
    >>> model.settings_["steps"], model.duality_gap_ <= 1e-3
    (10.0, True)
    """

    hidden_units: int = 8
    start: str = "pca"
    steps: int | None = None
    learning_rate: float = 0.02
    reweight: bool | None = None
    gamma: float | None = None
    keep_outliers: bool = False

    def solve(self, task: Task) -> Training:
        self._check(task)
        task, share_out = merge_copies(task)
        raw = task.X if self.keep_outliers else set_aside(task.X, "X", "EncoderDescent")
        counts = task.weights.max(axis=1)
        scaling = _common_scaling(raw)
        X = scaling.apply(raw)
        d = task.n_components or int(np.clip(X.shape[1] // 2, 1, 10))
        order = task.rng.permutation(len(X))
        sample = X[order[:_SEARCH_ROWS]]
        held, rest = np.split(sample, [max(len(sample) // 5, 1)])

        with tqdm(desc="Encoder", unit=" steps", disable=not task.verbose) as bar:
            rate = self.learning_rate
            trainer = Trainer(d, self.hidden_units, self.start, rate, task.rng, bar.update)
            untrained, best = self._search(task, trainer, rest, held)
            reweight, steps = best.encoder.reweight, best.encoder.steps
            decoder = untrained.kernel, untrained.C
            encoder = trainer.train(X, reweight, steps, decoder, counts / counts.mean())
            worse = best.errors.sum() > _HARM * untrained.errors.sum()
            if worse and encoder.history[-1] > encoder.history[0]:
                message = f"Training raised the error. Lower learning_rate ({rate})."
                warn(message, ConvergenceWarning)

            bar.set_description("Machines")
            # In units of its own column's error, every machine can have the same epsilon and C.
            noise = np.sqrt(0.9 * best.errors + 0.1 * best.errors.mean())
            noise = np.maximum(noise, 1e-6 * X.std(axis=0) + 1e-9)
            C, epsilon = choose_tube(task, best, rest, held, noise)
            if task.C is None:  # the search counted each distinct row once
                C /= counts.mean()
            box = C * counts.mean() * encoder.weights[:, None] * ~np.isnan(raw)
            problem = Problem.regression(X / noise, box, epsilon)
            F = encoder.networks.features(X)
            if best.kernel.gamma:
                machines, A, gap = solve_rbf(problem, F, best.kernel, order[:_RBF_ROWS])
            else:
                solved = solve_machines(problem, Features(F, counts))
                machines = Machines.linear(solved.weights, solved.intercept)
                A, gap = solved.A, solved.gap

        units = replace(scaling, unit=scaling.unit * noise)
        model = Model(scaling, [encoder.networks], machines, units)
        chosen = dict(C=C, epsilon=epsilon, gamma=best.kernel.gamma, steps=steps, reweight=reweight)
        settings = {name: float(value) for name, value in chosen.items()}
        return Training(model, share_out(A), check_gap(gap), {"error": encoder.history}, settings)

    def _search(
        self, task: Task, trainer: Trainer, X: np.ndarray, held: np.ndarray
    ) -> tuple[Candidate, Candidate]:
        """The best candidate before any training, and the best of all."""
        if task.kernel == "linear":
            gammas = [0.0]
        elif self.gamma is None:
            gammas = [width / trainer.d for width in _WIDTHS]
        else:
            gammas = [self.gamma]
        options = (False, True) if self.reweight is None else (self.reweight,)
        encoders = [trainer.train(X, reweight) for reweight in options]
        starts = [choose_kernel(task, encoder, X, held, gammas) for encoder in encoders]
        untrained = min(starts, key=lambda start: start.errors.sum())

        def trained(steps: int) -> Candidate:
            decoder = untrained.kernel, untrained.C
            encoder = trainer.train(X, untrained.encoder.reweight, steps, decoder)
            return choose_kernel(task, encoder, X, held, gammas)

        if self.steps == 0:
            return untrained, untrained
        if self.steps is not None:
            return untrained, trained(int(self.steps))
        best = untrained
        for longer in map(trained, _STEPS):
            if not longer.errors.sum() < (1 - _GAIN) * best.errors.sum():
                break
            best = longer
        return untrained, best

    def _check(self, task: Task) -> None:
        if task.kind != "autoencoding":
            raise ValueError("EncoderDescent trains only an NSVMAutoencoder.")
        if len(task.X) < 2:
            raise ValueError("An autoencoder needs at least 2 rows; got 1 sample.")
        check_count("hidden_units", self.hidden_units, least=0)
        steps = self.steps
        if isinstance(steps, float) and steps.is_integer():  # as in settings_
            steps = int(steps)
        check_count("steps", steps, least=0, optional=True)
        check_number("gamma", self.gamma, least=0, optional=True)
        check_number("learning_rate", self.learning_rate, above=0)
        check_choice("start", self.start, ("pca", "random"))
        check_choice("reweight", self.reweight, (None, True, False))
        check_choice("keep_outliers", self.keep_outliers, (True, False))
        check_choice("kernel", task.kernel or "auto", ("auto", "linear", "rbf"))
        if self.gamma and task.kernel == "linear":
            warn_ignored(self, ["gamma"], "the kernel is linear")
        if self.steps == 0:
            warn_ignored(self, ["hidden_units", "learning_rate"], "steps is 0")


def _common_scaling(X: np.ndarray) -> Scaling:
    """Centre the columns and give them all one unit, so that errors weigh as they do for PCA."""
    columns = by_mean(X)
    centred = (X - columns.origin).reshape(-1, 1)
    return replace(columns, unit=np.repeat(by_mean(centred).unit, X.shape[1]))
