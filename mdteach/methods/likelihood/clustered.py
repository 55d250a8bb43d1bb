"""What the linear mixed model and MMRM share: fit a covariance, then generalised least squares."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, warn
from mdteach.inputs.repeated.visits import Visits
from mdteach.models.analysis import Analysis
from mdteach.models.covariance import Uncertainty, covariance
from mdteach.models.population import Subjects
from mdteach.models.regression import solve, warn_of_missing_predictors
from mdteach.numerics.arrays import Array, sum_by_group
from mdteach.numerics.repeated.covariances import Structure
from mdteach.numerics.repeated.gls import Clusters, fit_structure
from mdteach.numerics.sandwich import Equations
from mdteach.results.fit import Fit, Method
from mdteach.results.inference import Inference, KenwardRoger, Satterthwaite
from mdteach.results.result import Result

AT_RANDOM = "that {} are missing at random, and that the mean and covariance models are right."


@dataclass(frozen=True)
class Nesting:
    """What decides whether two fits to repeated measures can be compared."""

    outcomes: tuple[object, ...]  # a fingerprint of the rows used
    reml: bool
    parameters: int
    covariance: frozenset[str]  # a structure holds the features of each one nested in it


@dataclass(frozen=True)
class OneStudy:
    """One study's estimates, in real units."""

    params: Array
    cov: Array
    df: Array
    llf: float
    nesting: Nesting
    variances: pd.DataFrame  # of the random effects, or between the visits
    equations: Callable[[], Equations] | None  # by subject
    scale: float | None = None
    inference: Inference | None = None
    findings: tuple[str, ...] = ()
    account: tuple[str, ...] = ()  # on its covariance


@dataclass(frozen=True, repr=False, eq=False)
class RepeatedResult(Result):
    """A likelihood fit to repeated measures."""

    _found: OneStudy

    def __post_init__(self) -> None:
        # The equations are a closure over the working arrays, which would stop a pickle.
        object.__setattr__(self, "_found", replace(self._found, equations=None))

    @property
    def llf(self) -> float:
        """The maximum of the log-likelihood."""
        return self._found.llf

    @property
    def aic(self) -> float:
        """Akaike's criterion. Under REML it counts only the variance parameters."""
        return -2 * self.llf + 2 * (self.nesting.parameters - len(self.terms) * self.nesting.reml)

    @property
    def nesting(self) -> Nesting:
        """What `md.lr_test` checks."""
        return self._found.nesting


@dataclass(frozen=True)
class Rows:
    """One study's usable rows, with orthonormal predictors, and its ordinary regression."""

    study: int
    used: Array  # their positions
    subject: Array  # numbered afresh
    x: Array
    y: Array
    root: Array  # x is the real predictors times this
    coef: Array  # of the ordinary regression, on x
    offset: Array | float


def fit_studies(
    analysis: Analysis,
    fit: Callable[[Rows], OneStudy],
    method: Method,
    groups: str,
    visits: Visits | None = None,
) -> tuple[Fit, OneStudy]:
    """Fit the studies one at a time. `fit` raises a DataError if one cannot be fitted.

    `groups` is the plural of what the rows are grouped in.
    """
    studies, p, complete = analysis.studies, len(analysis.terms), analysis.complete
    ordinary = solve(analysis, complete)
    params, cov, df = (np.full((studies.count, *shape), np.nan) for shape in ([p], [p, p], [p]))
    found, subject, offset = None, analysis.clusters, analysis.offset
    assert subject is not None
    for k in (k for k in range(studies.count) if k not in studies.failures):
        used = np.flatnonzero(complete[k])
        used = used[np.argsort(subject[used], kind="stable")]
        root = ordinary.root[k] * np.sqrt(len(used))
        rows = Rows(
            k,
            used,
            np.unique(subject[used], return_inverse=True)[1],
            analysis.x[k, used] @ root,
            analysis.y[k, used],
            root,
            np.linalg.solve(root, ordinary.coef[k]),
            offset[k, used] if isinstance(offset, np.ndarray) else offset,
        )
        try:
            _refuse_too_few_subjects(rows)
            found = _with_errors(fit(rows), rows, analysis.se)
        except DataError as error:
            studies.refuse(np.arange(studies.count) == k, lambda _, why=str(error): why)  # type: ignore[misc]
        else:
            params[k], cov[k], df[k] = found.params, found.cov, found.df
    if found is None:
        raise DataError(next(iter(studies.failures.values())))

    robust, reml = analysis.se != "model", found.nesting.reml
    errors = "robust standard errors" if robust else "Satterthwaite degrees of freedom"
    if isinstance(found.inference, KenwardRoger):
        errors = "Kenward-Roger standard errors and degrees of freedom"
    if analysis.model.is_linear:
        note = f"{'REML' if reml else 'ML'}; {errors}."
        how = f"{'restricted ' * reml}maximum likelihood, with {errors}"
    else:
        effects = "effects are for a given subject or cluster"
        note = f"{errors}; " * robust + f"{effects}, not for the population."
        how = f"maximum likelihood{f', with {errors}' * robust}, and {effects}"
    labelled = analysis.labelled(
        method,
        params,
        Uncertainty(cov, df, found.inference),
        complete.sum(axis=-1),
        unit="rows" if visits is None else "visits",
        notes=[f"{rows.subject[-1] + 1:,} {groups}; {note}"],
        findings=found.findings,
        account=(*found.account, f"Estimation was by {how}."),
        population=Subjects(studies, analysis.formula.predictors, None, subject, visits),
        is_conditional=not analysis.model.is_linear,
    )
    return labelled, found


def warn_of_unused_values(analysis: Analysis) -> None:
    """Say so if observed values are lost, for lack of a predictor or of the rest of an outcome."""
    warn_of_missing_predictors(analysis)
    formula, studies = analysis.formula, analysis.studies
    # A baseline, as in I(y - base), is known from the subject's other rows.
    parts = [
        studies[name]
        for name in analysis.telling_parts
        if name not in formula.predictors
        and _varies_within(studies[name].values, analysis.clusters)
    ]
    if parts:
        partial = np.any([~part.gaps for part in parts], axis=0) & ~analysis.has_outcome
        warn(
            f"{partial.sum(axis=-1).max():,} rows have only part of the outcome "
            f"{formula.outcome.text}: dropped. That is valid only if the parts that they do have "
            "play no role in what is missing. md.mi with subject= uses those parts."
        )


def _varies_within(values: Array, groups: Array | None) -> bool:
    own = pd.DataFrame(values.T).groupby(groups)
    return bool((own.max() > own.min()).any(axis=None))


def _with_errors(found: OneStudy, rows: Rows, se: str) -> OneStudy:
    assert found.equations is not None
    spare = rows.subject[-1:] + 1 - len(found.df)
    if se != "model" and spare[0] < 1:
        raise DataError("Too few groups for robust standard errors. Pass se='model'.")
    own = Uncertainty(found.cov[None], found.df[None], found.inference)
    spread = covariance(se, own, found.equations, spare)
    return replace(found, cov=spread.cov[0], df=spread.df[0], inference=spread.inference)


def _refuse_too_few_subjects(rows: Rows) -> None:
    """If the terms can fit every subject's level, nothing is left to show how subjects vary."""
    counts = np.bincount(rows.subject)
    if len(counts) > rows.x.shape[1]:
        return
    sums = sum_by_group(rows.x, rows.subject, len(counts))
    between = np.linalg.svdvals(sums / np.sqrt(counts * len(rows.y))[:, None])
    if (between > 1 - 1e-9).all():
        raise DataError(
            f"Too few groups: the terms fit the level of each of the {len(counts)} exactly, so "
            "the variation between them is unknown. Fit a smaller model."
        )


def with_residuals(rows: Rows) -> tuple[Array, float]:
    """The predictors beside the ordinary residuals divided by their SD, and that SD."""
    residuals = rows.y - rows.offset - rows.x @ rows.coef
    scale = float(np.sqrt(np.mean(residuals**2)))
    return np.column_stack([rows.x, residuals / scale]), scale


def fit_covariance(
    rows: Rows,
    clusters: Clusters,
    scale: float,
    structure: Structure,
    start: Array,
    reml: bool,
    features: set[str],
    advice: str,
    weigh: Callable[[Array, Array], Array],
    kenward_roger: bool = False,
) -> OneStudy:
    """Maximise over the structure. `weigh(S, residuals)` is inverse(V) times each subject's."""
    fit, p = fit_structure(clusters, structure, start, reml), rows.x.shape[1]
    if fit.problem:
        raise DataError(f"The covariance {fit.problem}. {advice}")
    gls, back = fit.gls, scale * rows.root
    cov = back @ gls.cov @ back.T
    kind = KenwardRoger if kenward_roger else Satterthwaite
    inference = kind(cov, back @ fit.cov_slopes @ back.T, fit.theta_cov)
    if kenward_roger:
        slopes = structure.matrix(fit.theta)[1]
        cov = back @ gls.kenward_roger(slopes, fit.theta_cov, fit.cov_slopes) @ back.T
    loglik = gls.loglik - len(rows.y) * np.log(scale) + reml * np.linalg.slogdet(back).logabsdet
    params, s = rows.root @ rows.coef + back @ gls.coef, scale**2 * structure.matrix(fit.theta)[0]

    def equations() -> Equations:
        residuals = rows.y - rows.offset - rows.x @ (rows.coef + scale * gls.coef)
        count = rows.subject[-1] + 1

        def scores(residuals: Array) -> Array:
            return sum_by_group(rows.x * weigh(s, residuals)[:, None], rows.subject, count)[None]

        def own(change: Array) -> Array:
            return scores(np.vecdot(real, change[0, rows.subject])) @ to_real

        to_real = np.linalg.inv(rows.root)
        real = rows.x @ to_real
        return Equations(scores(residuals) @ to_real, cov[None], own=own)

    nested = nesting(rows, len(fit.theta), reml, features)
    df, table = inference.df(np.eye(p)), pd.DataFrame(s)
    return OneStudy(params, cov, df, float(loglik), nested, table, equations, inference=inference)


def nesting(rows: Rows, variances: int, reml: bool, features: set[str]) -> Nesting:
    """What is needed to compare one maximum with another."""
    outcomes = (len(rows.y), int(rows.subject[-1]), float(np.sort(rows.y) @ np.arange(len(rows.y))))
    return Nesting(outcomes, reml, variances + rows.x.shape[1], frozenset(features))


def refuse_lagged_outcome(analysis: Analysis) -> None:
    """A model of the correlation and a lagged outcome would explain the same thing twice."""
    lagged = [analysis.studies.lagged.get(name) for name in analysis.formula.predictors]
    if set(lagged) & set(analysis.formula.outcome.variables):
        raise DataError(
            "A lagged outcome is correlated with a subject's own level, which would bias this "
            "model. Fit a transition model with md.gee."
        )
