"""Mixed models: each subject has their own level, and perhaps their own slope."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc, gammaln

from mdteach.inputs.arguments import Names, name_list, warn_of_unused, whole_number
from mdteach.inputs.errors import DataError, figures, joined, listing
from mdteach.inputs.repeated.visits import numbered
from mdteach.inputs.studies import Studies, Types
from mdteach.methods.likelihood.clustered import (
    AT_RANDOM,
    OneStudy,
    RepeatedResult,
    Rows,
    fit_covariance,
    fit_studies,
    nesting,
    warn_of_unused_values,
    with_residuals,
)
from mdteach.models import negative_binomial
from mdteach.models.analysis import Analysis
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array, sum_by_group
from mdteach.numerics.fitting.glm import ByRow
from mdteach.numerics.fitting.newton import Ascent
from mdteach.numerics.repeated.covariances import random_effects
from mdteach.numerics.repeated.gls import by_random_effects
from mdteach.numerics.repeated.quadrature import RandomIntercept
from mdteach.numerics.sandwich import Equations
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method

MAX_SLOPES = 4
PLAINLY = 0.001
LARGEST_SD = 15  # on the log-odds scale; past it, subjects hardly ever change


@dataclass(frozen=True, repr=False, eq=False)
class MixedResult(RepeatedResult):
    """A fit with random effects."""

    @property
    def cov_re(self) -> pd.DataFrame:
        """The covariance of the random effects."""
        return self._found.variances.copy()

    @property
    def scale(self) -> float | None:
        """The residual variance of a linear model."""
        return self._found.scale

    @property
    def icc(self) -> float | None:
        """The subjects' share of a linear model's variance, where any random slopes have x = 0."""
        return share_between(self.cov_re, self.scale)


def share_between(cov_re: pd.DataFrame, scale: float | None) -> float | None:
    """The intraclass correlation."""
    return None if scale is None else float(cov_re.iloc[0, 0] / (cov_re.iloc[0, 0] + scale))


@estimator
def mixed(
    formula: str,
    data: pd.DataFrame,
    *,
    subject: str,
    random: Names = None,
    family: FamilyChoice = None,
    reml: bool = True,
    points: int = 25,
    se: str | None = None,
    types: Types = None,
) -> MixedResult:
    """Fit a regression in which each subject has normal random effects: x b + z u.

    A "subject" is whatever groups the rows: a patient's visits, or a school's pupils.

    The likelihood of the visits attended is valid when dropout depends on earlier outcomes, if
    the model is right. A logistic or Poisson coefficient compares a subject with themselves, or
    with one who has the same u. A logistic one is further from 0 than the population's.

    Parameters
    ----------
    formula, data, subject, family, types
        As for `gee`. Visits need not be on a schedule.
    random
        Numeric columns whose slopes vary between subjects, for a linear model. The intercept
        always does, and [] asks for that alone. By default the data decide: a slope, or for counts
        a negative binomial scatter, is added if its likelihood-ratio test has p below 0.001.
    reml
        Restricted maximum likelihood, for a linear model. The others use maximum likelihood.
    points
        The number of adaptive quadrature points, for a logistic or Poisson model.
    se
        "model", or "robust" for a sandwich over the subjects, which is a Poisson model's default.

    Returns
    -------
    Result
        With `cov_re`, the covariance of the random effects; `llf` and `aic`; and for a linear
        model `scale`, the residual variance, `icc`, and Satterthwaite degrees of freedom.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.mixed("y ~ arm * month", md.datasets.trial(), subject="id", random="month")
    >>> fit.cov_re.index.tolist()
    ['Intercept', 'month']
    """
    slopes = name_list(random)
    whole_number("points", points, 5, 200)
    whole_number("The number of random slopes", len(slopes), 0, MAX_SLOPES)
    analysis = set_up(formula, data, family, se, types)
    analysis.glm_for("md.mixed")
    studies, model = analysis.studies, analysis.model
    analysis = analysis.clustered(subject, numbered(studies, subject)[0])
    warn_of_unused("A linear model needs no quadrature", points=model.is_linear and points != 25)
    if slopes and not model.is_linear:
        raise DataError(
            f"A {model.name} mixed model has a random intercept only. Leave out random=."
        )
    for variable in (studies[name] for name in slopes):
        if variable.levels is not None or (variable.gaps & analysis.complete).any():
            raise DataError(
                f"The random slope {variable.name!r} must be a number in every row used."
            )

    def fit(rows: Rows) -> OneStudy:
        if rows.subject[-1] < 2 or rows.subject[-1] + 1 == len(rows.y):
            raise DataError(
                f"A mixed model needs three or more values of {subject!r}, and some that are "
                "repeated. Is it the column that groups the rows?"
            )
        if not model.is_linear:
            return _by_quadrature(rows, analysis, points, random is None)
        if random is None:
            return _with_plain_slopes(
                partial(_linear, rows, studies, reml), _varying(rows, analysis)
            )
        return _linear(rows, studies, reml, slopes)

    warn_of_unused_values(analysis)
    phrase = f"a mixed model with rows grouped by {subject}"
    method = Method("Mixed model", AT_RANDOM.format("outcomes"), phrase=phrase)
    return MixedResult(*fit_studies(analysis, fit, method, f"groups by {subject}"))


def _varying(rows: Rows, analysis: Analysis) -> list[str]:
    """The numeric predictors that change within most subjects."""
    starts, names = np.flatnonzero(np.diff(rows.subject, prepend=-1)), []
    for variable in map(analysis.studies.__getitem__, analysis.formula.predictors):
        values = variable.values[rows.study, rows.used]
        changes = np.maximum.reduceat(values, starts) > np.minimum.reduceat(values, starts)
        if variable.levels is None and changes.mean() > 0.5:
            names.append(variable.name)
    return names


def _with_plain_slopes(fit: Callable[[list[str]], OneStudy], candidates: list[str]) -> OneStudy:
    """Add random slopes one at a time, while the data plainly call for one."""
    best, slopes = fit([]), list[str]()
    while len(slopes) < MAX_SLOPES:
        tried = {}
        for name in (name for name in candidates if name not in slopes):
            with suppress(DataError):  # the visits cannot support it
                tried[name] = fit([*slopes, name])
        name = max(tried, key=lambda name: tried[name].llf, default="")
        if (
            not tried
            or chdtrc(len(slopes) + 2, max(2 * (tried[name].llf - best.llf), 0)) >= PLAINLY
        ):
            break
        best, slopes = tried[name], [*slopes, name]
    if not slopes:
        return best
    said = (
        f"The random slope of {joined(slopes)} was added, as a likelihood-ratio test called for it."
    )
    return replace(best, findings=(*best.findings, said), account=(*best.account, said))


def _linear(rows: Rows, studies: Studies, reml: bool, slopes: list[str]) -> OneStudy:
    z = np.column_stack(
        [np.ones(len(rows.y)), *(studies[n].values[rows.study, rows.used] for n in slopes)]
    )
    spreads = z.std(axis=0)[1:]
    if not spreads.all():
        raise DataError(
            f"The random slope {listing(np.array(slopes)[spreads == 0])} is constant. Drop it."
        )
    to_standard = np.diag([1, *1 / spreads])
    to_standard[0, 1:] = -z.mean(axis=0)[1:] / spreads
    (columns, scale), r = with_residuals(rows), z.shape[1]
    clusters = by_random_effects(columns, rows.subject, z @ to_standard)
    start = np.diag([0.5, *[0.1] * (r - 1), *[0.4] * r])
    advice = "Drop a random slope, or use md.mmrm."
    weigh, features = partial(_weigh, z @ to_standard, rows.subject), {"random", *slopes}
    found = fit_covariance(
        rows, clusters, scale, random_effects(r), start, reml, features, advice, weigh
    )
    s = found.variances.to_numpy()

    names = ["Intercept", *slopes]
    cov_re = pd.DataFrame(to_standard @ s[:r, :r] @ to_standard.T, names, names)
    sds = ", ".join(f"{name} {figures(np.sqrt(cov_re.loc[name, name]))}" for name in names)
    notes = [f"SD between groups: {sds}. Residual SD: {figures(np.sqrt(s[-1, -1]))}."]
    if np.linalg.eigvalsh(s[:r, :r])[0] < 1e-8 * s[-1, -1]:
        notes.append("The maximum is on the boundary: a random effect has no variance of its own.")
    varying = f", and a random slope for {joined(slopes)}" * bool(slopes)
    said = f"Each group had a random intercept{varying}."
    return replace(
        found, variances=cov_re, scale=float(s[-1, -1]), findings=tuple(notes), account=(said,)
    )


def _weigh(z: Array, subject: Array, s: Array, residuals: Array) -> Array:
    """What is left of the residuals after each subject's predicted effects, over its variance."""
    r, count = z.shape[1], subject[-1] + 1
    g, noise = s[:r, :r], s[-1, -1]
    zz = sum_by_group((z[:, :, None] * z[:, None]).reshape(len(z), -1), subject, count)
    totals = sum_by_group(z * residuals[:, None], subject, count) @ g
    effects = np.linalg.solve(g @ zz.reshape(-1, r, r) + noise * np.eye(r), totals[..., None])
    return (residuals - np.vecdot(z, effects[subject, :, 0])) / noise


def _by_quadrature(rows: Rows, analysis: Analysis, points: int, may_add: bool) -> OneStudy:
    def climb(by_row: ByRow, start: Array) -> tuple[RandomIntercept, Ascent]:
        model = RandomIntercept(rows.x, rows.subject, by_row, points, rows.offset)
        return model, model.fit(start)

    model, ascent = climb(
        partial(analysis.glm_for("md.mixed").by_row, rows.y), np.r_[rows.coef, 1.0]
    )
    loglik, added = float(ascent.values[-1]), list[str]()
    if may_add and analysis.model.outcome_kind == "count" and ascent.converged:
        start, tried = ascent.path[-1], {}

        def fall(log_alpha: float) -> float:
            alpha = np.array(np.exp(log_alpha))
            tried[log_alpha] = climb(partial(negative_binomial.by_row, rows.y, alpha), start)
            return (
                -tried[log_alpha][1].values[-1]
                - negative_binomial.constant(rows.y, 1 / alpha).sum()
            )

        least = np.log(0.01 / (1 + rows.y.mean()))
        if fall(least) < -loglik:  # a little more scatter fits better, so see how much
            from scipy.optimize import minimize_scalar

            best = minimize_scalar(fall, bounds=(least, 4), options={"xatol": 0.02})
            if chdtrc(1, max(-2 * (best.fun + loglik), 0)) / 2 < PLAINLY:
                (model, ascent), loglik = tried[best.x], -best.fun
                added = [
                    "A group's counts were taken as negative binomial (alpha "
                    f"{np.exp(best.x):.2g}), as a likelihood-ratio test called for it."
                ]
    theta, cov = ascent.path[-1], invert(ascent.information)[0]
    if not ascent.converged or np.isnan(cov).any() or abs(theta[-1]) > LARGEST_SD:
        raise DataError(
            f"The mixed model did not converge. Does {analysis.formula.outcome.text!r} hardly ever "
            f"change within one {analysis.clustered_by}? Raise points=, or use md.gee."
        )
    loglik -= gammaln(rows.y + 1).sum()
    cov_re = pd.DataFrame(theta[-1] ** 2, ["Intercept"], ["Intercept"])
    return OneStudy(
        rows.root @ theta[:-1],
        rows.root @ cov[:-1, :-1] @ rows.root.T,
        np.full(len(rows.coef), np.inf),
        float(loglik),
        nesting(rows, 1 + len(added), False, {"random", *["scatter"] * len(added)}),
        cov_re,
        lambda: Equations(model.scores(theta)[None], rows.root @ cov[:-1]),
        findings=(f"SD between groups: {figures(abs(theta[-1]))}.", *added),
        account=("Each group had a random intercept.", *added),
    )
