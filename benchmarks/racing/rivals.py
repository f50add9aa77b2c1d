"""Tuners that can be stopped at any time. Each yields its current pick after every run."""

import logging
import math
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import ConfigSpace
import numpy as np
import optuna
import smac

from dualtune.space.parameters import Choice
from dualtune.space.space import Space

_SLACK = 1.3  # SMAC stops a challenger at this multiple of the incumbent's time


@dataclass(frozen=True)
class Problem:
    space: Space
    default: dict
    cost: Callable  # of a configuration, an instance's number and perhaps a cap in seconds
    instances: int
    per_trial: int  # how many of them a tuner averages if it cannot choose for itself
    timed: bool = False


def random_search(problem, seed):
    """It drops a configuration once its total passes the best one's, which loses nothing."""
    rng = np.random.default_rng(seed)
    best, least, candidate = problem.default, math.inf, problem.default
    while True:
        total = 0.0
        for index in range(problem.per_trial):
            total += problem.cost(candidate, index, least - total)
            if total >= least:
                break
            yield best
        if total < least:
            best, least = candidate, total
        yield best
        candidate = problem.space.sample(rng)


def with_optuna(problem, seed, estimate_pruned=True):
    """TPE and the Wilcoxon pruner. `estimate_pruned` tells TPE a pruned trial's mean so far."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    sampler, pruner = optuna.samplers.TPESampler(seed=seed), optuna.pruners.WilcoxonPruner()
    study, rng = optuna.create_study(sampler=sampler, pruner=pruner), np.random.default_rng(seed)
    study.enqueue_trial(problem.default)
    best = problem.default
    while True:
        trial, costs = study.ask(), []
        candidate = {name: _suggest(trial, each) for name, each in problem.space.parameters.items()}
        for index in rng.permutation(problem.per_trial).tolist():
            if costs:
                yield best
            costs.append(problem.cost(candidate, index))
            trial.report(costs[-1], index)
            if pruned := trial.should_prune():
                break
        if pruned and not estimate_pruned:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:
            study.tell(trial, np.mean(costs))
        best = study.best_params
        yield best


def _suggest(trial, parameter):
    if isinstance(parameter, Choice):
        return trial.suggest_categorical(parameter.name, parameter.values)
    suggest = trial.suggest_int if parameter.integer else trial.suggest_float
    return suggest(parameter.name, parameter.low, parameter.high, log=parameter.log)


def with_smac(problem, seed, features=False, lean=True):
    """Its facade for algorithm configuration, with adaptive capping where the cost is a time.

    `features` gives its model each instance's number. `lean` cuts the cost of its own work.
    """
    names = [str(index) for index in range(problem.instances)]
    # Its cutoff bounds a configuration's total time. The limit on one run is the problem's.
    capping = {"runtime_cutoff": 10**6, "adaptive_capping_slackfactor": _SLACK}
    space = ConfigSpace.ConfigurationSpace(seed=seed)
    space.add(
        [_hyperparameter(each, problem.default) for each in problem.space.parameters.values()]
    )
    with tempfile.TemporaryDirectory() as folder:
        scenario = smac.Scenario(
            space,
            instances=names,
            instance_features={name: [int(name)] for name in names} if features else None,
            deterministic=True,  # each instance has one seed, as its capping requires
            n_trials=10**6,
            seed=seed,
            output_directory=Path(folder),
            **(capping | {"adaptive_capping": True} if problem.timed else {}),
        )
        tuner = smac.AlgorithmConfigurationFacade(
            scenario,
            (lambda config, instance, seed, cutoff: 0)
            if problem.timed
            else (lambda config, instance, seed: 0),
            logging_level=logging.ERROR,
            **(_lean_parts(scenario) if lean else {}),
        )
        while True:
            trial = tuner.ask()
            cap = (trial.additional_info or {}).get("cutoff", math.inf)
            cost = problem.cost(_plain(trial.config), int(trial.instance), cap)
            tuner.tell(trial, smac.runhistory.TrialValue(cost), save=False)
            yield _plain(tuner.intensifier.get_incumbent())


def _lean_parts(scenario):
    """By default, one step of its model takes seconds, which suits far longer runs than ours."""
    space, seed = scenario.configspace, scenario.seed
    # The facade's forest, without the memory for a million leaves in each tree.
    forest = smac.model.random_forest.RandomForest(
        space, n_trees=10, max_depth=20, max_leaf_nodes=4096, n_jobs=1, seed=seed
    )
    maximizer = smac.acquisition.maximizer.LocalAndSortedRandomSearch(
        space, challengers=500, local_search_iterations=2, n_steps_plateau_walk=2, seed=seed
    )
    return {"model": forest, "acquisition_maximizer": maximizer}


def _hyperparameter(parameter, defaults):
    name = parameter.name
    if isinstance(parameter, Choice):
        return ConfigSpace.Categorical(name, parameter.values, default=defaults[name])
    kind = ConfigSpace.Integer if parameter.integer else ConfigSpace.Float
    return kind(name, (parameter.low, parameter.high), default=defaults[name], log=parameter.log)


def _plain(configuration):
    return {name: np.asarray(value).item() for name, value in configuration.items()}
