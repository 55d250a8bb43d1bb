"""Inverse probability weighting."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Seed, generator, refuse_unused
from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.studies import Types
from mdteach.inputs.survey import Survey
from mdteach.methods.resampling import bootstrap_cov, check_resamples, jackknife_cov
from mdteach.methods.weighting.censoring import weighted_for_censoring
from mdteach.methods.weighting.response_model import KNOWN, ResponseForm
from mdteach.methods.weighting.weighted import ERRORS, HasWeights, WeightedResult, weighted_fit
from mdteach.methods.weighting.weights import ResponseTerms, Weighting, weigh
from mdteach.models.analysis import Analysis
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method

IPW = Method(
    "Inverse probability weighting",
    assumption=(
        "that values are missing at random, that the response model is right, and that everyone "
        "had a positive probability of being complete."
    ),
)


@estimator
def ipw(
    formula: str,
    data: pd.DataFrame,
    *,
    response: ResponseTerms = None,
    probabilities: str | None = None,
    family: FamilyChoice = None,
    link: str = "logit",
    penalty: float = 0.0,
    truncate: float | None = None,
    stabilise: bool = False,
    censoring: str | None = None,
    subject: str | None = None,
    se: str | None = "robust",
    resamples: int = 1000,
    survey: Survey | None = None,
    types: Types = None,
    rng: Seed = None,
    n_jobs: int = 1,
) -> HasWeights:
    """Fit the complete cases, each weighted by 1 over its probability pi of being complete.

    The estimate solves sum (C / pi) x (y - mean(x b)) = 0. It is consistent if pi is modelled
    rightly, and needs no model for the missing values.

    Parameters
    ----------
    formula, data, family, survey, types
        As for `listwise`. A survey's weights are multiplied by 1 / pi.
    response
        The predictors of being complete, such as ``"bs(age, df=4) * sex"``. They must have no
        missing values. For monotone missing values, a model for each variable in turn: ``{"x":
        "age", "y": "age + x"}``.
    probabilities
        Instead, a column of known probabilities.
    link, penalty
        "logit", "probit" or "robit" (a t distribution on 4 df, whose tails give milder weights);
        and a ridge penalty on the response model's slopes per SD.
    truncate
        The largest weight allowed or, if below 1, the quantile of the weights at which to cap them.
    stabilise
        Multiply each weight by the probability of being complete given the formula's complete
        predictors. That evens the weights, and relies on the formula's mean being right.
    censoring, subject
        For a Cox model, the predictors of being censored. Each moment of follow-up is then weighted
        by 1 over the probability of not yet being censored. With Surv(start, stop, event),
        `subject` is the column that says whose each row is.
    se
        "robust" solves the response model and the regression as one set of equations, with a
        small-sample correction that "sandwich" (or "stacked") lacks. The others are
        "HC0", "HC3", "bootstrap", "jackknife" and the flawed "model".
    resamples, rng, n_jobs
        For the bootstrap.

    Returns
    -------
    Result
        With the `weights`, `probabilities` and `effective_n`. See `md.balance`,
        `md.hosmer_lemeshow` and `md.truncation`.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.ipw("income ~ 1", md.datasets.income(), response="educ + age")
    >>> round(float(fit.weights.sum()), -1)
    1000.0
    """
    check_resamples(resamples, se == "bootstrap")
    analysis = set_up(formula, data, family, se or "robust", types, ERRORS, survey)
    form = ResponseForm(link, penalty)
    if censoring is not None or subject is not None:
        if survey is not None:
            raise DataError("Weights for censoring take no survey design. Leave out one of them.")
        if response is None:
            form.refuse_if_chosen("Censoring has a Cox model, and there is no response=")
        refuse_unused(
            "With censoring=, only the weights for censoring are stabilised, as they always are",
            stabilise=stabilise and (response, probabilities) != (None, None),
        )
        return weighted_for_censoring(
            analysis, censoring, subject, response, probabilities, form, truncate
        )

    if probabilities is not None and not stabilise:
        form.refuse_if_chosen(KNOWN)
    weighting = weigh(analysis.studies, analysis.complete, response, probabilities, form)  # C / pi
    if stabilise:
        weighting = weighting.stabilised(analysis, form)
    weighting = weighting.truncated(truncate)
    fit = weighted_fit(analysis, weighting, IPW, resamples)
    if se in ("bootstrap", "jackknife"):
        fit = replace(
            fit,
            cov=_resampled(replace(analysis, guess=fit.params), weighting, resamples, rng, n_jobs),
        )
    return WeightedResult(fit, weighting, analysis.studies)


def _resampled(
    analysis: Analysis, weighting: Weighting, resamples: int, rng: Seed, n_jobs: int
) -> Array:
    studies, cost = analysis.studies, 4 * analysis.x.size
    if studies.count > 1:
        raise CannotStack("Resamples belong to one study.")

    def refit(counts: Array) -> Array:
        weights = weighting.refitted(counts).weights * counts
        found = analysis.model.solve(analysis, zero_gaps(weights))
        failed = found.aliased.any(axis=-1) | found.diverging | np.isnan(weights).any(axis=-1)
        return np.where(failed[:, None], np.nan, found.coef)[None]

    if analysis.se == "jackknife":
        return jackknife_cov(studies, refit, cost)
    return bootstrap_cov(
        studies, refit, resamples, generator(rng), cost, "cannot be fitted", n_jobs
    )
