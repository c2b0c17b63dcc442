"""One fit of the default, stage by stage. Chapter 15 derives each."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...machines import find_cells
from ..base import Task, Training
from ..folds import make_folds
from ..machines.cells import choose_sites
from ..machines.solve import check_gap
from ..threads import Threads
from .held_out import HeldOut, choose_tube
from .layer import share_of, solve_cells
from .metric import learn_metrics
from .prepare import scale
from .recipe import choose
from .resume import keep_apart, remember


def fit(solver: Any, task: Task, seed: int, threads: Threads) -> Training:
    """Each stage has a random stream of its own, so that fixing a setting moves no other."""
    recipe = choose(solver, task)
    data = scale(task, recipe.scaling, solver.squash_inputs, solver.keep_outliers)
    folds = make_folds(replace(task, X=data.X), np.random.default_rng([seed, 0]), recipe.stacked)
    folds = keep_apart(task, folds)
    metric, fold_metrics = learn_metrics(recipe, data, folds, seed, threads)
    trainer = solver._trainer(solver, task, data, recipe, metric, seed, threads)
    feature_map, fold_maps = trainer.train(folds, fold_metrics)
    layer = feature_map.read(data.X)
    sites = choose_sites(layer.kernel, layer.points, seed)
    cells = find_cells(layer.kernel, layer.points, sites)

    epsilon, slack = choose_tube(recipe, data, folds, fold_maps or [feature_map])
    problem = recipe.loss.problem(data.targets, slack * data.capped, epsilon)
    held_out = HeldOut(problem, data, folds, fold_maps, cells, threads)
    C, mix, outputs = held_out.choose(slack * held_out.first_guess(layer.C), task.C, recipe.mix)

    problem = recipe.loss.problem(data.targets, C * data.weights, epsilon)
    machines, A, gap = solve_cells(problem, layer, share_of(mix), cells, sites, threads)
    model = feature_map.model(machines, share_of(mix))
    model.trained_on = remember(task, folds)
    if task.classes:
        model.calibration = held_out.calibrate(outputs, task.labels)
    else:
        model.spread = held_out.spread(outputs, model, task)
    settings = recipe.settings(C, mix, epsilon, trainer.network_C)
    return Training(model, A, check_gap(gap), feature_map.blocks[0].history, settings)
