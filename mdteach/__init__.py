"""A course on missing-data methods, and the library under it.

Every estimator is ``method(formula, data, ...) -> Result``. `datasets`, `plots`, `widgets`,
`report`, `Imputer` and the exercise checker load when first used. From Python 3.15, all names do.
"""
# ruff: noqa: E402

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any


class _OwnModules:
    def __contains__(self, name: str) -> bool:
        return name.startswith("mdteach.")


# Each import below waits until its name is used, so a command starts without pandas and SciPy.
__lazy_modules__ = _OwnModules()

from mdteach.inputs import errors
from mdteach.inputs.errors import DataError, DataWarning
from mdteach.inputs.files.read import read
from mdteach.inputs.repeated.reshaping import pad_visits, to_long, to_wide
from mdteach.inputs.survey import Survey
from mdteach.methods.conventional.correlations import correlations
from mdteach.methods.conventional.indicator import indicator
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.conventional.locf import locf
from mdteach.methods.conventional.pairwise import pairwise
from mdteach.methods.conventional.single import single
from mdteach.methods.description.graph import MissingnessGraph
from mdteach.methods.description.little import little_test
from mdteach.methods.description.patterns import pattern_kind, patterns
from mdteach.methods.description.split import split_table
from mdteach.methods.description.table_one import table_one
from mdteach.methods.effects.contrasts import contrast
from mdteach.methods.effects.means import means
from mdteach.methods.effects.survival import survival
from mdteach.methods.imputation.combining.joint_tests import pooled_test
from mdteach.methods.imputation.combining.pool import pool
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.imputation.joint_normal import joint_normal
from mdteach.methods.imputation.mi import mi
from mdteach.methods.imputation.mice import mice
from mdteach.methods.imputation.planning.predictors import predictor_matrix
from mdteach.methods.likelihood.fiml import fiml
from mdteach.methods.likelihood.mixed import mixed
from mdteach.methods.likelihood.mmrm import mmrm
from mdteach.methods.likelihood.newton_raphson import newton_raphson
from mdteach.methods.likelihood.ratio import lr_test
from mdteach.methods.sensitivity.bounds import bounds
from mdteach.methods.sensitivity.pattern_mixture import pattern_mixture
from mdteach.methods.sensitivity.reference import reference_based
from mdteach.methods.sensitivity.selection import selection
from mdteach.methods.sensitivity.tipping import tipping_map
from mdteach.methods.weighting.aipw import aipw
from mdteach.methods.weighting.combined import ipw_mi
from mdteach.methods.weighting.diagnostics import balance, calibration, hosmer_lemeshow, truncation
from mdteach.methods.weighting.gee import gee
from mdteach.methods.weighting.ipw import ipw
from mdteach.results.comparison import compare
from mdteach.results.result import Result
from mdteach.simulation import scenarios
from mdteach.simulation.ampute import ampute
from mdteach.simulation.runner import simulate
from mdteach.simulation.scenario import Scenario
from mdteach.simulation.scoreboard import scoreboard

if TYPE_CHECKING:
    from mdteach import datasets, plots, widgets
    from mdteach.grading import assignment, bundle, check, hint, progress, quiz, restore, solution
    from mdteach.methods.imputation.for_prediction import Imputer
    from mdteach.reporting import report

__all__ = [
    "DataError",
    "DataWarning",
    "Imputations",
    "MissingnessGraph",
    "Result",
    "Scenario",
    "Survey",
    "aipw",
    "ampute",
    "assignment",
    "balance",
    "bounds",
    "bundle",
    "calibration",
    "check",
    "compare",
    "contrast",
    "correlations",
    "datasets",
    "fiml",
    "gee",
    "hint",
    "hosmer_lemeshow",
    "indicator",
    "ipw",
    "ipw_mi",
    "joint_normal",
    "listwise",
    "little_test",
    "locf",
    "lr_test",
    "means",
    "mi",
    "mice",
    "mixed",
    "mmrm",
    "newton_raphson",
    "pad_visits",
    "pairwise",
    "pattern_kind",
    "pattern_mixture",
    "patterns",
    "plots",
    "pool",
    "pooled_test",
    "predictor_matrix",
    "progress",
    "quiz",
    "read",
    "reference_based",
    "report",
    "restore",
    "scenarios",
    "scoreboard",
    "selection",
    "simulate",
    "single",
    "solution",
    "split_table",
    "survival",
    "table_one",
    "tipping_map",
    "to_long",
    "to_wide",
    "truncation",
    "widgets",
]
if find_spec("sklearn"):  # so that `import *` works without it
    __all__ += ["Imputer"]


def __getattr__(name: str) -> Any:
    if name in ("datasets", "plots", "widgets"):
        return import_module(f"mdteach.{name}")
    if name == "Imputer":
        errors.optional("sklearn", "md.Imputer", "scikit-learn")
        return import_module("mdteach.methods.imputation.for_prediction").Imputer
    if name == "report":
        return import_module("mdteach.reporting").report
    if name in (*__all__, "load_ipython_extension"):
        return getattr(import_module("mdteach.grading"), name)
    raise AttributeError(f"module 'mdteach' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
