"""The ordinary regression in which most methods end, and the reasons it can fail."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from mdteach.inputs.errors import listing, warn
from mdteach.inputs.formulas.design import Design
from mdteach.models.analysis import Analysis, normal_df
from mdteach.models.covariance import Uncertainty, covariance
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array, diagonal, sum_by_group
from mdteach.numerics.fitting.maximum import Solution
from mdteach.numerics.sandwich import Equations, RowEquations, Use
from mdteach.results.fit import Fit, Method

# From each row's score for a unit of weight, how the models behind the weights enter the equations.
PassedOn = Callable[[Array], list[Use]]


def regress(
    analysis: Analysis,
    weights: Array,
    method: Method,
    passed_on: PassedOn | None = None,
    required: int | None = None,
) -> Fit:
    """Fit the model to the rows that `weights` marks, or to weighted rows.

    Only the first `required` columns must be estimable. Any other that is not comes back as NaN.
    """
    if analysis.survey is not None:
        weights = weights * analysis.sampling_weights
    model, at, used = analysis.model, solve(analysis, weights, required), weights > 0
    columns = [parameter.column for parameter in analysis.parameters]
    lost = at.aliased[:, [j or 0 for j in columns]] & [j is not None for j in columns]
    spare = np.maximum(model.residual_df(analysis, used) - (~lost).sum(axis=-1), 1.0)[:, None]
    own = Uncertainty(at.cov, spare if model.is_linear else normal_df(analysis.studies))
    if analysis.clusters is not None and analysis.se != "model":
        own, spare = replace(own, df=normal_df(analysis.studies)), spare_subjects(analysis, used)
    if analysis.survey is not None:
        spare = design_df(analysis, used)

    equations = partial(_equations, analysis, at, weights, passed_on)
    spread = covariance(
        analysis.se, own, equations, spare, analysis.clusters, survey=analysis.survey
    )
    fit = analysis.labelled(
        method,
        np.where(lost, np.nan, at.coef),
        spread,
        used.sum(axis=-1),
        complete_df=np.minimum(spread.df, spare),
        weights=weights,
        findings=model.findings(analysis, at),
    )
    if analysis.clusters is not None:
        return by_subject(fit, analysis, spare)
    if analysis.se not in ("robust", "sandwich") or passed_on or analysis.survey:
        return fit
    kind = "HC3" if analysis.se == "robust" and model.has_leverages else "sandwich"
    return replace(
        fit,
        notes=(f"Robust ({kind}) standard errors.", *fit.notes),
        account=(f"Standard errors were robust ({kind}).",),
    )


def _equations(
    analysis: Analysis, at: Solution, weights: Array, passed_on: PassedOn | None
) -> Equations:
    model, uses = analysis.model, []
    if passed_on:
        uses = passed_on(model.scores(analysis, at, weights) * analysis.sampling_weights[..., None])
    if not model.has_leverages or analysis.se not in ("robust", "HC3"):
        return Equations(model.scores(analysis, at, weights) * weights[..., None], at.bread, uses)
    variances = np.where(weights > 0, model.variances(analysis, at), 0)
    dispersion: Array = np.asarray(at.dispersion)[..., None]
    spreads: Array = np.sqrt(variances * dispersion)
    residuals = model.residuals(analysis, at, weights)
    return RowEquations(
        analysis.x, weights * residuals, weights * variances, weights * spreads, at.bread, uses
    )


def spare_subjects(analysis: Analysis, used: Array) -> Array:
    """How many more clusters there are than coefficients. A sandwich needs some."""
    who, terms = analysis.clusters, len(analysis.parameters)
    assert who is not None
    subjects = (sum_by_group(used[..., None], who, who.max() + 1) > 0).sum(axis=(-2, -1))
    analysis.studies.refuse(
        (subjects <= terms) & (analysis.se != "model"),
        lambda study: (
            f"Too few clusters: with standard errors clustered by {analysis.clustered_by}, {terms} "
            f"coefficients need more than {subjects[study]}. Fit a smaller model."
        ),
    )
    return np.maximum(subjects - terms, 1.0)[:, None]


def design_df(analysis: Analysis, used: Array) -> Array:
    """A survey's degrees of freedom, of which there must be some."""
    assert analysis.survey is not None
    df = analysis.survey.df(used)
    analysis.studies.refuse(
        df[:, 0] < 1,
        lambda _: (
            "The rows used lie in one cluster of each stratum, which leaves the design no degrees "
            "of freedom. Widen the subset."
        ),
    )
    return df


def by_subject(fit: Fit, analysis: Analysis, spare: Array) -> Fit:
    """Label a fit to clustered rows."""
    if analysis.se == "model":
        flaw = "its standard errors take the working correlation to be the true one."
        method = replace(fit.method, flaw=fit.method.flaw or flaw)
        return replace(fit, method=method, account=("Standard errors were model-based.",))
    mended = ", with a small-sample correction" * (analysis.se == "robust")
    by, count = analysis.clustered_by, spare[0, 0] + len(fit.terms)
    return replace(
        fit,
        complete_df=np.minimum(fit.df, spare),
        notes=(f"Standard errors clustered by {by} ({count:,.0f} clusters){mended}.", *fit.notes),
        account=(f"Standard errors were clustered by {by}{mended}.",),
    )


def solve(analysis: Analysis, weights: Array, required: int | None = None) -> Solution:
    """Estimate the coefficients, refusing each study that does not determine them."""
    at, studies = analysis.model.solve(analysis, weights), analysis.studies
    used = weights > 0
    nobs, rank = used.sum(axis=-1), (~at.aliased).sum(axis=-1)
    too_few = nobs <= np.maximum(rank, len(analysis.terms[:required]))
    studies.refuse(too_few, lambda study: _too_few(analysis, study, nobs[study]))
    aliased = at.aliased[:, :required]
    studies.refuse(
        aliased.any(axis=-1),
        lambda study: collinear(analysis, study, used[study], int(aliased[study].argmax())),
    )
    studies.refuse(at.diverging, lambda study: _diverging(analysis, at, study, used))
    if analysis.model.is_linear:
        studies.refuse(
            at.dispersion * (nobs - rank) <= 1e-26 * np.vecdot(analysis.y, analysis.y),
            lambda _: (
                f"The model fits {analysis.formula.outcome.text!r} exactly in the rows used, so "
                "there are no standard errors. Is the outcome constant, or computed from the "
                "predictors?"
            ),
        )
    return at


def _diverging(analysis: Analysis, at: Solution, study: int, used: Array) -> str:
    outcome = analysis.formula.outcome.text
    if not analysis.model.residual_df(analysis, used)[study]:
        return f"{outcome} has no event in the rows used, so there is nothing to estimate."
    sizes = np.abs(analysis.x[study, used[study]]).max(axis=0)
    scales = [1.0 if p.column is None else sizes[p.column] for p in analysis.parameters]
    spreads = np.sqrt(diagonal(at.bread[study])) * scales
    names = [
        p.name
        for p, s in zip(analysis.parameters, spreads, strict=True)
        if s >= 1e-3 * spreads.max()
    ]
    within = ", or they never vary within a stratum" * (analysis.strata is not None)
    return (
        f"The estimates of {listing(names)} do not converge: they predict {outcome!r} perfectly in "
        f"some of the rows used (separation){within}. Merge rare levels, or drop the term."
    )


def warn_of_missing_predictors(design: Design) -> None:
    """Say so if rows that have an outcome are lost for lack of a predictor."""
    lost = design.has_outcome & ~design.complete
    if lost.any():
        names = [v for v in design.formula.predictors if (design.studies[v].gaps & lost).any()]
        warn(
            f"{lost.sum(axis=-1).max():,} rows have an outcome but lack {listing(names)}: dropped."
        )


def _too_few(design: Design, study: int, nobs: int) -> str:
    gaps = {name: design.studies[name].gaps[study].sum() for name in design.formula.variables}
    worst = max(gaps, key=gaps.__getitem__)
    cause = f" {worst!r} is missing in {gaps[worst]:,} of them." if gaps[worst] else ""
    return (
        f"Too few rows: {len(design.terms)} coefficients need more than the {nobs} that can be "
        f"used, out of {design.studies.rows:,}.{cause} Fit a smaller model."
    )


def collinear(design: Design, study: int, used: Array, column: int) -> str:
    """Say which terms a column repeats in these rows."""
    x, term = design.x[study, used], design.terms[column]
    sizes = np.linalg.norm(x, axis=0)
    partners = []
    if column > 0:
        coef = least_squares(x[:, :column], x[:, column], np.ones(len(x))).coef
        involved = np.abs(coef) * sizes[:column] > 1e-6 * sizes[column]
        partners = [design.terms[j] for j in np.flatnonzero(involved)]
    if partners in ([], ["Intercept"]):
        return f"{term!r} is constant in the rows used. Drop it, or merge its level with another."
    return f"{term!r} is collinear with {listing(partners)} in the rows used. Drop one of them."
