"""Full-information maximum likelihood."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, Seed, generator, name_list
from mdteach.inputs.errors import listing
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.studies import Studies, Types
from mdteach.methods.likelihood.convergence import refuse_failures, refuse_flat
from mdteach.methods.likelihood.joint_model import JointModel
from mdteach.methods.likelihood.maximised import FIMLResult, Posterior
from mdteach.methods.likelihood.observed import starting_values
from mdteach.methods.likelihood.specification import specify
from mdteach.methods.resampling import bootstrap_cov, check_resamples
from mdteach.models.analysis import Analysis, normal_df
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.models.covariance import Uncertainty, covariance
from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array
from mdteach.numerics.incomplete.em import TOLERANCE, Expectation, accelerated_em, supplemented_em
from mdteach.results.display import auxiliary_sentence
from mdteach.results.estimator import estimator
from mdteach.results.fit import Fit, Method

FIML = Method(
    "Maximum likelihood",
    assumption="that values are missing at random, and that the models of the outcome and of each "
    "incomplete variable are right.",
)
SANDWICHES = ("robust", "sandwich")
ERRORS = {
    "observed": "the observed information",
    "model": "the observed information",
    "robust": "a sandwich estimator",
    "sandwich": "a sandwich estimator",
    "sem": "supplemented EM",
    "bootstrap": "{resamples:,} bootstrap resamples",
}


@estimator
def fiml(
    formula: str,
    data: pd.DataFrame,
    *,
    auxiliary: Names = None,
    family: FamilyChoice = None,
    se: str | None = None,
    start: Mapping[str, float] | None = None,
    resamples: int = 1000,
    types: Types = None,
    rng: Seed = None,
    n_jobs: int = 1,
) -> FIMLResult:
    """Maximise the likelihood of everything that was observed, by EM.

    Each row contributes the integral, over its missing values, of f(y | x) f(x) f(auxiliaries | y,
    x). Complete predictors are not modelled. Incomplete continuous ones are jointly normal with the
    outcome. For an incomplete categorical one the integral is a sum over its levels, so it may
    interact with other categorical or complete predictors, and the outcome need not be normal.

    Parameters
    ----------
    formula, data, family, types
        As for `listwise`, with a linear, logistic or Poisson model.
    auxiliary
        Columns that help to predict the missing values, without entering the regression.
    se
        "model" or "observed" (the observed information), "robust" (a sandwich), "sem"
        (supplemented EM) or "bootstrap". The default is "model", except in a Poisson regression.
    start
        Starting values by parameter, named as in `history`. Other slopes start at 0.
    resamples, rng, n_jobs
        For the bootstrap.

    Returns
    -------
    Result
        With `history`, every iterate of plain EM and its log-likelihood; `llf`, the maximum; and
        `likelihood`, the function itself. If the data reject those models, and a flexible
        imputation moves the estimates, the result is marked as flawed.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.fiml("Y ~ X1 + X2", md.scenarios.regression("X2|Y").sample(1))
    >>> fit.nobs, fit.history.columns.tolist()[:5]
    (500, ['Intercept', 'X1', 'X2', 'var(Y)', 'X2 ~ Intercept'])
    """
    check_resamples(resamples, se == "bootstrap")
    analysis = set_up(formula, data, family, se, types, ERRORS)
    studies, se = analysis.studies, analysis.se
    if studies.count > 1 and (start or se in ("bootstrap", *SANDWICHES)):
        raise CannotStack("Starting values, scores and resamples belong to one study.")

    model = specify(analysis, name_list(auxiliary))  # f(y | x) f(x) f(auxiliaries | y, x)
    first = np.tile(starting_values(model, start), (studies.count, 1))
    theta, complete, inverse = _maximise(studies, model, first)  # by EM

    to_terms = model.matrix[:, [model.names.index(term) for term in analysis.terms]]
    cov = inverse
    if se == "sem":
        cov = supplemented_em(model.joint, theta, complete)
    elif se == "bootstrap":
        cov = _bootstrap(studies, model, theta, resamples, rng, n_jobs)
    spread = covariance(
        se if se in SANDWICHES else "model",
        Uncertainty(cov, normal_df(studies)),
        partial(model.equations, theta, inverse),
        analysis.has_outcome.sum(axis=-1) - len(analysis.terms),
        to_units=to_terms,
    )
    fit = _labelled(analysis, model, theta, spread, ERRORS[se].format(resamples=resamples))
    fit = replace(
        fit,
        population=Posterior(
            model.studies, analysis.formula.predictors, None, model.person, model, theta, inverse
        ),
    )
    return FIMLResult(fit, model, theta[0], None if start is None else dict(start))


def _labelled(
    analysis: Analysis, model: JointModel, theta: Array, spread: Uncertainty, errors: str
) -> Fit:
    """The regression's part of the joint model, in real units."""
    studies, terms = analysis.studies, [model.names.index(term) for term in analysis.terms]
    extra = model.auxiliary
    incomplete = [name for name in analysis.formula.predictors if studies[name].gaps.any()]
    seen = [analysis.has_outcome, *(~studies[name].gaps for name in incomplete + extra)]
    return analysis.labelled(
        FIML,
        model.in_units(theta)[:, terms],
        spread,
        np.any(seen, axis=0).sum(axis=-1),
        notes=[f"Standard errors from {errors}.", *[f"Auxiliary: {listing(extra)}."] * bool(extra)],
        account=(
            "The likelihood included a model for each incomplete variable: normal if it was "
            "continuous, and summed over its levels if it was categorical.",
            *auxiliary_sentence(extra),
            f"Standard errors came from {errors}.",
        ),
    )


def _maximise(data: Studies, model: JointModel, theta: Array) -> tuple[Array, Array, Array]:
    """The estimates, the complete-data information and the covariance.

    EM can crawl, so a small last step does not show that it has arrived. Newton's method does.
    """
    # With many parameters a Newton step costs as much as dozens of EM's, so EM goes further.
    for tolerance in (1e-5, TOLERANCE)[len(model.names) > 100 :]:
        theta, converged = accelerated_em(model.joint, theta, tolerance=tolerance)
        refuse_failures(data, model, theta, converged)
        score, complete, observed = Expectation(model.joint, theta).derivatives()
        cov = invert(observed)[0]
        step = np.matvec(cov, score)
        if np.abs(step).max() < 1e-4 and np.vecdot(step, score).max() < 1e-4:
            break
    refuse_flat(data, model, complete, observed, cov)
    refuse_failures(data, model, theta, np.vecdot(step, score) < 1e-2)
    if (np.abs(step) > 10 * TOLERANCE).any():
        _, complete, observed = Expectation(model.joint, theta + step).derivatives()
        cov = invert(observed)[0]
    return theta + step, complete, cov


def _bootstrap(
    data: Studies, model: JointModel, theta: Array, resamples: int, rng: Seed, n_jobs: int
) -> Array:
    def refit(counts: Array) -> Array:
        start = theta.repeat(len(counts), 0)
        found, converged = accelerated_em(model.resampled(counts), start, tolerance=1e-5)
        return np.where(converged[:, None], found, np.nan)[None]

    cost = len(model.expanded) * model.expanded[model.outcome].size
    return bootstrap_cov(data, refit, resamples, generator(rng), cost, "have no maximum", n_jobs)
