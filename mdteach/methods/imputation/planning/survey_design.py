"""Put a survey's design into the imputation model.

A weighted analysis sees how each variable differs between heavy rows and light ones, and its
standard errors see how clusters differ. Imputations that knew of neither would erase both.
"""

from dataclasses import replace

import numpy as np

from mdteach.inputs.survey import SurveyDesign
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.planning.plan import WEIGHT
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.numerics.arrays import Array

STRATUM, CLUSTER = "(stratum)", "(cluster)"
FROM_DESIGN = WEIGHT, STRATUM, CLUSTER
MOST_INDICATORS, ROWS_AN_INDICATOR = 60, 30


def with_design(settings: Settings, design: SurveyDesign | None) -> tuple[Settings, list[Variable]]:
    """The settings for a survey, and the predictors to add.

    A few large clusters get an indicator each. Many small ones get random effects.
    """
    if design is None:
        return settings, []
    survey, predictors = design.survey, []
    if np.ptp(design.weights) > 0:
        predictors.append(Variable(WEIGHT, design.weights[None], declared="continuous"))
    clusters = _indicators(CLUSTER, design.units) if survey.cluster else []
    predictors += clusters or _indicators(STRATUM, design.strata[design.units])
    subject = settings.subject if clusters or not survey.cluster else survey.cluster
    return replace(settings, survey=design, subject=subject), predictors


def _indicators(name: str, groups: Array) -> list[Variable]:
    levels, codes = np.unique(groups, return_inverse=True)
    if not 1 < len(levels) <= min(MOST_INDICATORS, len(groups) / ROWS_AN_INDICATOR):
        return []
    return [Variable(name, 1.0 * codes[None], tuple(range(len(levels))))]
