"""Multiple imputation for one analysis."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from mdteach.inputs.arguments import Names, Seed
from mdteach.inputs.studies import Types
from mdteach.inputs.survey import Survey
from mdteach.methods.conventional.listwise import refit
from mdteach.methods.imputation.combining.pooling import (
    PooledResult,
    fit_each,
    rubins_rules,
    with_enough_imputations,
)
from mdteach.methods.imputation.for_analysis.across_visits import with_subjects
from mdteach.methods.imputation.for_analysis.tailored import imputer_for, with_plain_outcome
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.results.estimator import estimator


@estimator
def mi(
    formula: str,
    data: pd.DataFrame,
    *,
    m: int | None = None,
    auxiliary: Names = None,
    family: FamilyChoice = None,
    se: str | None = None,
    subject: str | None = None,
    time: str | None = None,
    method: Any = None,
    terms: Mapping[str, Names] | None = None,
    compatible: bool | None = None,
    iterations: int = 10,
    donors: int = 5,
    survey: Survey | None = None,
    types: Types = None,
    rng: Seed = None,
    n_jobs: int = 1,
) -> PooledResult:
    """Impute the formula's variables from each other and the auxiliaries, fit, and pool.

    The outcome always helps to impute the predictors, by the chained equations of `md.mice`. If an
    incomplete predictor is inside a product or a curve, or the outcome is a count or a survival
    time, it is drawn with probability proportional to f(y | x) f(x | the other predictors). But if
    the data contradict those densities, chained equations are given the matching terms instead.

    Parameters
    ----------
    formula, data, family, se, survey, types
        As for `listwise`. A survey's weights, strata and clusters help to impute.
    m
        The number of imputations. By default 20 are made, and then more until there are 100 times
        the share of variance that is due to missing data.
    auxiliary
        Columns that help to predict the missing values, without entering the regression.
    subject, time
        For clustered rows, whose each is: the imputations and the standard errors allow for that.
        With `time` too, each visit is imputed from the subject's others, even if it has no row.
    method, terms, iterations, donors, rng, n_jobs
        As for `md.mice`.
    compatible
        True insists on the densities above. False ignores products and curves, and is flawed.

    Returns
    -------
    Result
        As from `md.pool`, with the `imputations`.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.mi("TotChol ~ Age + Pulse", md.datasets.nhanes(), auxiliary="BMI", rng=1)
    >>> fit.m, fit.nobs
    (20, 1503)
    """
    analysis = set_up(formula, data, family, se, types, survey=survey)
    analysis, auxiliary = with_plain_outcome(analysis, auxiliary)
    analysis = with_subjects(analysis, subject, time, se)
    settings = Settings(method, terms=terms, compatible=compatible, subject=subject)
    settings = replace(settings, iterations=iterations, donors=donors)
    impute = imputer_for(analysis, auxiliary, settings, rng, n_jobs, time)

    def analyse(m: int) -> PooledResult:
        imputations = impute(m)
        fits = fit_each(partial(refit, analysis), imputations)
        return rubins_rules(fits)

    return with_enough_imputations(analyse) if m is None else analyse(m)
