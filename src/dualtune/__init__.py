"""Tune an algorithm's parameter exactly, and certify the choice for unseen inputs.

Only the names in `__all__` and the modules `paper` and `plots` are public. They load on first use,
so importing is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dualtune import paper as paper
    from dualtune import plots as plots
    from dualtune.bounds.certificate import Certificate as Certificate
    from dualtune.bounds.certify import certify as certify
    from dualtune.errors import InputError as InputError
    from dualtune.families.branching import Branching as Branching
    from dualtune.families.contract import check_family as check_family
    from dualtune.families.linkage import Linkage as Linkage
    from dualtune.families.linkage.estimator import LinkageClustering as LinkageClustering
    from dualtune.families.rounding import Rounding as Rounding
    from dualtune.families.table import Table as Table
    from dualtune.families.traced import Traced as Traced
    from dualtune.families.traced.argmax import argmax as argmax
    from dualtune.families.traced.trace import trace as trace
    from dualtune.learn.dispersion import dispersion as dispersion
    from dualtune.learn.online import OnlineTuner as OnlineTuner
    from dualtune.piecewise.approximate import approximate as approximate
    from dualtune.piecewise.approximate import approximation_errors as approximation_errors
    from dualtune.piecewise.distance import distance as distance
    from dualtune.piecewise.quadratics import Quadratics as Quadratics
    from dualtune.piecewise.steps import Steps as Steps
    from dualtune.report.page import write_page as write_page
    from dualtune.study.plan import plan as plan
    from dualtune.study.private import tune_privately as tune_privately
    from dualtune.study.result import Result as Result
    from dualtune.study.result import Study as Study
    from dualtune.study.result import load as load
    from dualtune.study.tune import tune as tune
    from dualtune.targets.cplex import Cplex as Cplex
    from dualtune.targets.function import Function as Function
    from dualtune.targets.highs import Highs as Highs
    from dualtune.targets.scip import Scip as Scip

__version__ = "0.1.0"

_HOMES = {
    "Branching": "families.branching",
    "Certificate": "bounds.certificate",
    "Cplex": "targets.cplex",
    "Function": "targets.function",
    "Highs": "targets.highs",
    "InputError": "errors",
    "Linkage": "families.linkage",
    "LinkageClustering": "families.linkage.estimator",
    "OnlineTuner": "learn.online",
    "Quadratics": "piecewise.quadratics",
    "Result": "study.result",
    "Rounding": "families.rounding",
    "Scip": "targets.scip",
    "Steps": "piecewise.steps",
    "Study": "study.result",
    "Table": "families.table",
    "Traced": "families.traced",
    "approximate": "piecewise.approximate",
    "approximation_errors": "piecewise.approximate",
    "argmax": "families.traced.argmax",
    "certify": "bounds.certify",
    "check_family": "families.contract",
    "dispersion": "learn.dispersion",
    "distance": "piecewise.distance",
    "load": "study.result",
    "plan": "study.plan",
    "trace": "families.traced.trace",
    "tune": "study.tune",
    "tune_privately": "study.private",
    "write_page": "report.page",
}

_MODULES = ("paper", "plots")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"dualtune.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'dualtune' has no attribute {name!r}")
    return getattr(import_module(f"dualtune.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
