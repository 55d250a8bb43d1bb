"""Generalised estimating equations for repeated measures, with or without dropout weights."""

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import one_of, refuse_unused
from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.formula import parse
from mdteach.inputs.repeated.lags import with_lags
from mdteach.inputs.repeated.visits import Visits, find_visits, ordered_visits
from mdteach.inputs.studies import Studies, Types
from mdteach.methods.weighting.dropout import fit_dropout, on_schedule
from mdteach.methods.weighting.equations import GEEResult, labelled_fit, of_visits, solve_on_grid
from mdteach.methods.weighting.response_model import ResponseForm
from mdteach.methods.weighting.weighted_gee import weighted_gee
from mdteach.models.analysis import Analysis
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.models.regression import regress, warn_of_missing_predictors
from mdteach.numerics.sandwich import Equations
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method
from mdteach.results.result import Result

CORRELATIONS = ("independence", "exchangeable", "ar1", "unstructured")
UNWEIGHTED = {
    "available": Method(
        "Available-data GEE",
        "that being seen at a visit is unrelated to the outcomes, given the predictors.",
    ),
    "complete": Method(
        "Complete-case GEE",
        "that attending every visit is unrelated to the outcomes, given the predictors.",
    ),
}


@estimator
def gee(
    formula: str,
    data: pd.DataFrame,
    *,
    subject: str,
    time: str,
    family: FamilyChoice = None,
    correlation: str = "independence",
    cases: str = "available",
    dropout: str | None = None,
    weights: str = "visit",
    outcome: str | None = None,
    intermittent: str = "error",
    link: str = "logit",
    penalty: float = 0.0,
    se: str | None = "robust",
    types: Types = None,
) -> Result:
    """Fit the mean of repeated measures, with standard errors clustered by subject.

    The estimate solves sum D' inverse(V) W (y - mean) = 0. Without `dropout`, W is 1 and V covers
    the visits attended, which is biased when leaving depends on earlier outcomes. With it, V
    covers all planned visits, and W is 1 over the probability of still being seen, or 0 once gone.
    The standard errors allow for the weights having been estimated.

    Parameters
    ----------
    formula, family, types
        As for `listwise`, with a linear, logistic or Poisson model. ``lag(y)`` is the outcome at
        the visit before, which makes a transition model, and ``lag(y, 2)`` is the one before that.
    data
        Long data, in any order. A missed visit may be a row with a missing value, or have no row.
    subject, time
        The columns that say whose row it is, and which visit.
    correlation
        The working correlation: "independence", "exchangeable", "ar1" or "unstructured".
    cases
        "available" uses every observed visit; "complete" only the subjects seen at all visits.
    dropout
        The predictors of staying, among those seen at the visit before: "lag(y) + C(month)". A lag
        that reaches back before the first visit counts as 0.
    weights
        "visit", or "subject": one weight for all of a subject's visits, 1 over the probability of
        leaving when they did. That is less precise.
    outcome
        Predictors of later outcomes, such as "lag(y) + lag(y, 2) + arm", for the doubly robust
        form. They are refitted for each pair of visits.
    intermittent
        "drop" treats a subject as gone from their first missed visit, even if they came back.
    link, penalty
        Of the dropout model, as for `ipw`. The outcome's link follows from `family`.
    se
        "robust" is the "sandwich" with a small-sample correction, and t intervals. The flawed
        "model" trusts the working correlation.

    Returns
    -------
    Result
        With the working `correlation` and, given `dropout`, the `weights` by subject and visit.

    Examples
    --------
    >>> import mdteach as md
    >>> trial = md.datasets.trial()
    >>> fit = md.gee("y ~ arm * month", trial, subject="id", time="month", dropout="lag(y) + arm")
    >>> fit.weights.shape
    (400, 6)
    """
    one_of("choice of cases", cases, UNWEIGHTED)
    one_of("working correlation", correlation, CORRELATIONS)
    one_of("kind of weights", weights, ["visit", "subject"])
    one_of("choice for intermittent missing values", intermittent, ["error", "drop"])
    studies = Studies.of(data, types)
    parsed, se = parse(formula, studies.names), se or "robust"
    if dropout is None:
        refuse_unused(
            "Without dropout=, the predictors of staying, there is no dropout model",
            weights=weights != "visit",
            outcome=outcome is not None,
            intermittent=intermittent != "error",
            link=link != "logit",
            penalty=penalty != 0,
        )
        spaced = correlation == "ar1"
        visits = (
            ordered_visits(studies, subject, time, cases == "available")
            if spaced
            else find_visits(studies, subject, time)
        )
        analysis = set_up(parsed, with_lags(studies, parsed, subject, time), family, se)
        return _unweighted(analysis.clustered(subject, visits.subject), visits, cases, correlation)
    if cases != "available" or (outcome is not None and weights == "subject") or parsed.lags:
        raise DataError(
            "dropout= goes with neither cases='complete' nor lag() in the formula, and outcome= "
            "needs visit weights."
        )

    visits = ordered_visits(studies, subject, time)
    analysis = set_up(parsed, on_schedule(studies, visits, parsed, dropout, outcome), family, se)
    leaving = fit_dropout(
        analysis, visits, dropout, ResponseForm(link, penalty), intermittent == "drop"
    )
    return weighted_gee(analysis, visits, leaving, correlation, weights == "subject", outcome)


def _unweighted(analysis: Analysis, visits: Visits, cases: str, correlation: str) -> Result:
    analysis.glm_for("md.gee")
    warn_of_missing_predictors(analysis)
    used = analysis.complete
    if cases == "complete":
        grid = visits.grid()
        used = used & np.asarray((used[:, grid] & (grid >= 0)).all(axis=-1))[:, visits.subject]
    if correlation == "independence":
        return Result(of_visits(regress(analysis, used, UNWEIGHTED[cases]), visits, correlation))

    grid = visits.packed() if correlation == "exchangeable" else visits.grid()
    seen = used[:, grid] & (grid >= 0)
    solution, to_units = solve_on_grid(
        analysis, used, grid, analysis.y[:, grid], 1.0 * seen, seen, correlation
    )
    scores = np.vecmat(seen * solution.residuals, solution.levers)
    equations = Equations(scores, solution.bread)
    fit = labelled_fit(analysis, used, UNWEIGHTED[cases], solution, to_units, equations)
    return GEEResult(
        of_visits(fit, visits, correlation), solution.correlation, visits.times, correlation
    )
