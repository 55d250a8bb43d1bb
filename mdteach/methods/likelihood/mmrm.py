"""The mixed model for repeated measures: a regression with a covariance between visits."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mdteach.inputs.arguments import one_of
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.design import is_categorical
from mdteach.inputs.formulas.formula import parse
from mdteach.inputs.repeated.lags import with_lags
from mdteach.inputs.repeated.visits import Visits, find_visits, ordered_visits
from mdteach.inputs.studies import Studies, Types
from mdteach.methods.likelihood.assumptions import LEVEL, MATTERS, rejected_by
from mdteach.methods.likelihood.clustered import (
    AT_RANDOM,
    OneStudy,
    RepeatedResult,
    Rows,
    fit_covariance,
    fit_studies,
    refuse_lagged_outcome,
    warn_of_unused_values,
    with_residuals,
)
from mdteach.models.analysis import Analysis
from mdteach.models.choosing import set_up
from mdteach.numerics.arrays import Array
from mdteach.numerics.repeated.covariances import (
    Autoregressive,
    ByGroup,
    Structure,
    Toeplitz,
    compound_symmetry,
    heterogeneous,
    unstructured,
)
from mdteach.numerics.repeated.gls import Clusters, by_visit
from mdteach.results.estimator import estimator
from mdteach.results.fit import Fit, Method

MAX_VISITS = 40
MAX_GROUPS = 4  # that are tried for a covariance of their own
# name: (label, structure, the structures that are special cases of it)
COVARIANCES: dict[str, tuple[str, Callable[[int], Structure], set[str]]] = {
    "cs": ("compound symmetry", compound_symmetry, {"cs"}),
    "ar1": ("AR(1)", Autoregressive, {"ar1"}),
    "toep": ("Toeplitz", Toeplitz, {"toep", "cs", "ar1"}),
}
COVARIANCES |= {
    f"{name}h": (
        f"heterogeneous {label}",
        partial(heterogeneous, family),
        cases | {f"{case}h" for case in cases},
    )
    for name, (label, family, cases) in COVARIANCES.items()
}
COVARIANCES["unstructured"] = ("unstructured", unstructured, {"unstructured", *COVARIANCES})
BY_LAG = ("ar1", "ar1h", "toep", "toeph")


@dataclass(frozen=True, repr=False, eq=False)
class MMRMResult(RepeatedResult):
    """A fit with a covariance matrix between the visits."""

    _visits: Visits
    _structure: str
    _by: str | None

    @property
    def covariance(self) -> pd.DataFrame:
        """By visit or, with `by`, by group and visit."""
        return self._found.variances.copy()

    @cached_property
    def method(self) -> Method:
        """Its name and assumption, and its flaw if the data reject its covariance."""
        own, analysis = self.arrays.method, self.arrays.analysis
        assert analysis is not None
        if own.flaw or self.nobs == len(self._visits.subjects) * len(self._visits.times):
            return own  # with no missing values, the covariance hardly bears on the estimates
        refit = partial(_fit, replace(analysis, se="model"), self._visits, reml=self.nesting.reml)
        for structure, by, advice in self._freer(analysis):
            with suppress(DataError):
                freer, found = refit(structure, by)
                extra = found.nesting.parameters - self.nesting.parameters
                rejected = rejected_by(self.arrays, freer, 2 * (found.llf - self.llf), extra)
                if rejected and _moves_beyond_chance(refit(self._structure, self._by)[1], found):
                    flaw = (
                        "the data reject its covariance, which the missing data make it rely on. "
                        f"Pass {advice}."
                    )
                    return replace(own, flaw=flaw)
        return own

    def _freer(self, analysis: Analysis) -> Iterator[tuple[str, str | None, str]]:
        if self._structure != "unstructured":
            yield "unstructured", self._by, "covariance='unstructured'"
        for name in analysis.formula.predictors if self._by is None else ():
            variable = analysis.studies[name]
            if is_categorical(variable, analysis) and variable.as_levels().width < MAX_GROUPS:
                yield self._structure, name, f"by={name!r}"


def _moves_beyond_chance(own: OneStudy, freer: OneStudy) -> bool:
    """Whether two fits differ by a bias that matters, and not by weighing subjects differently.

    That alone moves many coefficients a little, even when values are missing completely at random.
    Its size shows in how differently each subject pulls on the two fits, as in Hausman's test.
    """
    assert own.equations is not None and freer.equations is not None
    root = np.linalg.inv(np.linalg.cholesky(own.cov)).T  # to units of standard errors
    pulls = (freer.equations().influence - own.equations().influence)[0] @ root
    change, noise = (freer.params - own.params) @ root, pulls.T @ pulls
    chi2 = change @ np.linalg.pinv(noise, 1e-8, hermitian=True) @ change
    is_real = chdtrc(np.linalg.matrix_rank(noise, rtol=1e-8), chi2) < LEVEL
    return bool(is_real and change @ change - np.trace(noise) > MATTERS**2)


@estimator
def mmrm(
    formula: str,
    data: pd.DataFrame,
    *,
    subject: str,
    time: str,
    covariance: str = "unstructured",
    by: str | None = None,
    reml: bool = True,
    df: str = "satterthwaite",
    se: str | None = "model",
    types: Types = None,
) -> MMRMResult:
    """Fit a linear model to repeated measures, with a covariance matrix between the visits.

    A subject contributes the normal density of the visits they attended. That is valid when
    dropout depends on earlier outcomes, if the mean and the covariance are modelled rightly.

    Parameters
    ----------
    formula, data, subject, time, types
        As for `gee`. Write ``C(month)`` to give each visit its own mean.
    covariance
        "unstructured"; "cs" (compound symmetry); or "ar1" or "toep" (Toeplitz), which count lags
        in visits. "csh", "ar1h" and "toeph" give each visit a variance of its own.
    by
        A column of groups, such as the arm, that each have a covariance matrix of their own.
    reml
        Restricted maximum likelihood. Pass False to compare mean models with `md.lr_test`.
    df
        "satterthwaite", or "kenward-roger", which also enlarges the standard errors. It is the
        form that R's mmrm calls linear.
    se
        "model", or "robust" for a sandwich over the subjects.

    Returns
    -------
    Result
        With the `covariance` between visits, `llf` and `aic`.
        `md.contrast` gives the difference between arms at a visit. If the data reject the
        covariance, and a freer one moves the estimates, the result is marked as flawed.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.mmrm("y ~ arm * C(month)", md.datasets.trial(), subject="id", time="month")
    >>> fit.covariance.shape
    (6, 6)
    """
    se = se or "model"
    one_of("covariance", covariance, COVARIANCES)
    one_of("kind of degrees of freedom", df, ["satterthwaite", "kenward-roger"])
    if (adjusts := df == "kenward-roger") and (se != "model" or not reml):
        raise DataError("Kenward and Roger's method needs REML and se='model'.")
    studies = Studies.of(data, types)
    parsed = parse(formula, studies.names)
    visits = (
        ordered_visits(studies, subject, time, spaced=True)
        if covariance in BY_LAG
        else find_visits(studies, subject, time)
    )
    analysis = set_up(parsed, with_lags(studies, parsed, subject, time), "gaussian", se)
    analysis = analysis.clustered(subject, visits.subject)
    refuse_lagged_outcome(analysis)
    if not 2 <= len(visits.times) <= MAX_VISITS:
        raise DataError(
            f"md.mmrm takes 2 to {MAX_VISITS} planned visits, and {time!r} has "
            f"{len(visits.times):,} values. For irregular times, use md.mixed."
        )

    warn_of_unused_values(analysis)
    return MMRMResult(
        *_fit(analysis, visits, covariance, by, reml, adjusts), visits, covariance, by
    )


def _fit(
    analysis: Analysis,
    visits: Visits,
    covariance: str,
    by: str | None,
    reml: bool,
    adjusts: bool = False,
) -> tuple[Fit, OneStudy]:
    label, structure, features = COVARIANCES[covariance]
    groups, levels = _groups(analysis, visits, by)
    features = features | ({f"{feature} by {by}" for feature in features} if by else set())

    def fit(rows: Rows) -> OneStudy:
        # A visit that nobody attended still spaces out the others.
        kept = (
            np.arange(len(visits.times))
            if covariance in BY_LAG
            else np.unique(visits.visit[rows.used])
        )
        times, (columns, scale) = visits.times[kept], with_residuals(rows)
        visit = np.searchsorted(kept, visits.visit[rows.used])
        visit += len(kept) * groups[rows.study, rows.used]  # each group's visits are others
        clusters = by_visit(columns, rows.subject, visit, len(kept) * len(levels))
        needed = np.kron(np.eye(len(levels)), np.ones((len(kept), len(kept))))
        together, start = _residual_covariance(clusters)
        if covariance == "unstructured" and (apart := np.argwhere(needed > together)).size:
            raise DataError(
                f"The visits {listing(times[apart[0] % len(kept)])} of {times.name!r} are never "
                f"observed together{f' in a level of {by}' * bool(by)}, so their covariance is not "
                "identified. Use covariance='ar1' or 'cs'."
            )
        advice = "Choose a simpler covariance=, or fewer visits."
        family = ByGroup(structure(len(kept)), len(levels)) if by else structure(len(kept))
        weigh = partial(_weigh, clusters, rows.subject, visit)
        found = fit_covariance(
            rows, clusters, scale, family, start, reml, features, advice, weigh, adjusts
        )
        s = found.variances.to_numpy()
        own = {
            level: pd.DataFrame(s[np.ix_(k, k)], times, times)
            for level, k in zip(levels, np.split(np.arange(len(s)), len(levels)), strict=True)
        }
        return replace(
            found,
            variances=pd.concat(own, names=[by]) if by else own[None],
            account=(f"The covariance of the visits was {label}.",),
        )

    label += f", by {by}" * bool(by)
    phrase = "a mixed model for repeated measures"
    method = Method(f"MMRM, {label}", AT_RANDOM.format("missed visits"), phrase=phrase)
    return fit_studies(analysis, fit, method, "subjects", visits)


def _groups(analysis: Analysis, visits: Visits, by: str | None) -> tuple[Array, tuple[object, ...]]:
    """Each row's group, counted from 0, and their labels."""
    if by is None:
        return np.zeros(analysis.y.shape, dtype=int), (None,)
    variable = analysis.studies[by].as_levels()
    levels, used = variable.levels or (), analysis.complete
    if len(levels) * len(visits.times) > 2 * MAX_VISITS:
        raise DataError(
            f"by= takes groups times visits up to a limit of {2 * MAX_VISITS}. Merge levels."
        )
    own = pd.DataFrame(np.where(used, variable.values, np.nan).T).groupby(visits.subject)
    if (variable.gaps & used).any() or (own.max() > own.min()).any(axis=None):
        raise DataError(f"{by!r} must have one known value for each subject.")
    return np.nan_to_num(variable.values).astype(int), levels


def _weigh(clusters: Clusters, subject: Array, visit: Array, s: Array, residuals: Array) -> Array:
    grid, a = np.zeros(clusters.data.shape[:2]), clusters.loadings
    grid[subject, visit] = residuals
    return np.matvec(np.linalg.pinv(a @ s @ a.mT, hermitian=True)[clusters.which], grid)[
        subject, visit
    ]


def _residual_covariance(clusters: Clusters) -> tuple[Array, Array]:
    """How many subjects have each pair of visits, and a positive definite first guess."""
    seen, residuals = clusters.loadings.sum(axis=-1), clusters.data[..., -1]
    together = (seen.T * clusters.counts) @ seen
    values, vectors = np.linalg.eigh(residuals.T @ residuals / np.maximum(together, 1))
    return together, (vectors * np.maximum(values, 0.02)) @ vectors.T
