"""Augmented inverse probability weighting, which is doubly robust."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mdteach.inputs.formulas.design import predictor_design
from mdteach.inputs.studies import Types
from mdteach.inputs.survey import Survey
from mdteach.methods.weighting.response_model import KNOWN, ResponseForm, refuse_incomplete
from mdteach.methods.weighting.weighted import (
    AS_PRECISIONS,
    TIMES_SAMPLING,
    WeightedResult,
    refuse_unknown_domain,
)
from mdteach.methods.weighting.weights import ResponseTerms, weigh
from mdteach.methods.weighting.working import Augmenting, working_model
from mdteach.models.analysis import Analysis, normal_df
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.models.covariance import Uncertainty, covariance
from mdteach.models.regression import design_df, solve
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.numerics.fitting.glm import Family, solve_quasi
from mdteach.numerics.fitting.maximum import Solution
from mdteach.numerics.sandwich import Equations, Use, derivative
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method

AIPW = Method(
    "Augmented weighting",
    assumption=(
        "that values are missing at random, and that the response model or the model for the "
        "missing values is right."
    ),
)


@estimator
def aipw(
    formula: str,
    data: pd.DataFrame,
    *,
    outcome: str,
    response: ResponseTerms = None,
    probabilities: str | None = None,
    family: FamilyChoice = None,
    link: str = "logit",
    penalty: float = 0.0,
    truncate: float | None = None,
    se: str | None = "robust",
    survey: Survey | None = None,
    types: Types = None,
) -> WeightedResult:
    """Combine weights with a model for the missing values. Either one being right is enough.

    With u a row's usual estimating function, solve sum (C / pi) u + (1 - C / pi) E(u | V) = 0.
    For a mean that is the average of C y / pi - (C - pi) m(V) / pi. The standard errors allow for
    both models having been estimated.

    Parameters
    ----------
    formula, data, response, probabilities, family, link, penalty, truncate, se, survey, types
        As for `ipw`, with a linear, logistic or Poisson model. The missing values may be in the
        outcome, in one categorical predictor, or in some continuous predictors.
    outcome
        The predictors V of whatever is missing. They must have no missing values, and should
        include the formula's complete variables, its outcome among them.

    Examples
    --------
    >>> import mdteach as md
    >>> df = md.datasets.income()
    >>> md.aipw("income ~ 1", df, response="age + educ", outcome="age + educ").nobs
    1000
    """
    se = se or "robust"
    analysis = set_up(formula, data, family, se, types, survey=survey)
    refuse_unknown_domain(analysis)
    glm, studies, complete = analysis.glm_for("md.aipw"), analysis.studies, analysis.complete
    helper = predictor_design(outcome, studies)
    refuse_incomplete(helper, np.ones_like(complete), "model for the missing values")
    form = ResponseForm(link, penalty)
    if probabilities is not None:
        form.refuse_if_chosen(KNOWN)
    weighting = weigh(studies, complete, response, probabilities, form).truncated(truncate)
    weights, working = zero_gaps(weighting.weights), working_model(analysis, helper)

    # Each row counts C / pi times as it is, and 1 - C / pi times as the working model expects it.
    sampled = analysis.sampling_weights
    start = solve(analysis, sampled * weights)
    versions = [
        (analysis, sampled * weights),
        *((a, sampled * (1 - weights) * p) for a, p in working.versions(working.params)),
    ]
    coef, bread = _solve(versions, glm, start)

    def score(version: Analysis) -> Array:
        mean = glm.mean(np.matvec(version.x, coef) + version.offset)
        return version.x * (version.y - mean)[..., None]

    def expected(params: Array) -> Array:
        return np.sum([score(a) * p[..., None] for a, p in working.versions(params)], axis=0)

    def own(change: Array) -> Array:
        parts = [
            (a.x, w * glm.variance(glm.mean(np.matvec(a.x, coef) + a.offset))) for a, w in versions
        ]
        return np.sum([x * (v * np.vecdot(x, change))[..., None] for x, v in parts], axis=0)

    def equations() -> Equations:
        average = sampled[..., None] * expected(working.params)
        surprise = sampled[..., None] * score(analysis) - average
        rest: Array = sampled * (1 - weights)
        through = derivative(lambda params: np.vecmat(rest, expected(params)), working.params)
        # The augmented information is that of everyone, whatever the weights.
        uses = [replace(use, weight_slopes=None) for use in weighting.passed_on(surprise)]
        uses.append(Use(working.equations, through))
        return Equations(average + weights[..., None] * surprise, bread, uses, own)

    spare = complete.sum(axis=-1) - len(analysis.terms)
    if survey is not None:
        spare = design_df(analysis, np.ones_like(complete))
    own_errors = Uncertainty(start.cov, normal_df(studies))
    mended = " with a small-sample correction, which" if se == "robust" else " that"
    errors = f"came from a sandwich estimator{mended} allowed for every fitted model"
    fit = analysis.labelled(
        replace(AIPW, flaw=AS_PRECISIONS * (se == "model")),
        coef,
        covariance(analysis.se, own_errors, equations, spare, survey=analysis.survey),
        np.full(studies.count, studies.rows),
        notes=[weighting.note],
        account=(
            *weighting.account,
            f"The missing values were predicted by regression on {outcome}.",
            TIMES_SAMPLING
            if survey
            else f"Standard errors {'were model-based' if se == 'model' else errors}.",
        ),
        population=Augmenting(
            studies, [], parts=[(a.studies, w[0]) for a, w in versions], survey=analysis.survey
        ),
    )
    return WeightedResult(fit, weighting, studies)


def _solve(
    versions: list[tuple[Analysis, Array]], glm: Family, start: Solution
) -> tuple[Array, Array]:
    """Step from the weighted fit, in coordinates where each estimate's SE is about 1 / sqrt(n)."""
    studies = versions[0][0].studies
    parts = [(a.x, a.y, w, np.matvec(a.x, start.coef) + a.offset) for a, w in versions]
    x, y, weights, eta = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
    dispersion = np.maximum(start.dispersion, 1e-300) * np.ones(studies.count)
    root = start.root * np.sqrt(studies.rows * dispersion)[:, None, None]
    step, bread = solve_quasi(x @ root, y, weights / dispersion[:, None], glm, eta, ridge=0)
    studies.refuse(
        ~np.isfinite(bread + step[..., None]).all(axis=(-2, -1)),
        lambda _: (
            "The augmented equations have no solution, as some weights are extreme. Simplify "
            "response=, or pass truncate=."
        ),
    )
    return start.coef + np.matvec(root, step), root @ bread @ root.mT / dispersion[:, None, None]
