"""Survival curves from a Cox model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import number
from mdteach.inputs.errors import DataError
from mdteach.methods.effects.standardising import (
    analysis_of,
    design_at,
    groups_of,
    in_each_imputation,
)
from mdteach.models.covariance import by_unit
from mdteach.models.cox import EVENT, TIME, Cox
from mdteach.numerics.arrays import Array, sum_by_group
from mdteach.numerics.fitting.glm import safe_exp
from mdteach.results.result import Result

MAX_TIMES, USUAL_TIMES = 500, 50
CELLS_AT_ONCE = 500_000  # rows times times: censoring weights make up to 50 rows of each subject


def survival(
    fit: Result,
    between: str | None = None,
    *,
    at: Mapping[str, Any] | None = None,
    times: Iterable[float] | float | None = None,
) -> pd.DataFrame:
    """The probability of being free of the event at each time, with its 95% interval.

    The model's curves are averaged over the population that the method estimates, as in
    `md.contrast`. Intervals are robust, treat any weights as known, and are found on the scale of
    log(-log S), which is also where imputations are pooled.

    Parameters
    ----------
    fit
        A Cox model, by any method.
    between
        A categorical predictor, to give a curve for each of its levels.
    at
        Values to give other predictors. Give them all for the curve of one kind of person.
    times
        By default, up to 50 of the times at which there were events.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.mi(md.datasets.formula("cohort"), md.datasets.cohort(), m=5, rng=1)
    >>> md.survival(fit, "stage", times=[2, 5]).columns.tolist()
    ['stage', 'time', 'survival', 'lower', 'upper']
    """
    analysis = analysis_of(fit)
    if not isinstance(analysis.model, Cox):
        raise DataError("md.survival needs a Cox model: one whose outcome is Surv(time, event).")
    curves = groups_of(analysis, between, at)
    when = _times(times, analysis.y[0, analysis.complete[0]])

    columns = []
    for values in curves:
        found = in_each_imputation(fit, partial(_log_hazards, values=values, times=when)).tidy()
        chances = np.exp(-np.exp(found[["estimate", "upper", "lower"]].reindex(range(len(when)))))
        table = chances.set_axis(["survival", "lower", "upper"], axis=1).fillna(1.0)
        columns.append(pd.concat([pd.DataFrame(values | {"time": when}), table], axis=1))
    return pd.concat(columns, ignore_index=True)


def _times(times: Any, y: Array) -> Array:
    if times is None:
        shares = np.linspace(0, 1, USUAL_TIMES)
        return np.unique(np.quantile(y[y[:, EVENT] == 1, TIME], shares, method="nearest"))
    given = list(times) if isinstance(times, Iterable) else [times]
    if not 1 <= len(given) <= MAX_TIMES:
        raise DataError(f"times= takes 1 to {MAX_TIMES} values.")
    for time in given:
        number("A time within follow-up", time, 0, y[:, TIME].max() * (1 + 1e-9))
    return np.unique(np.array(given, dtype=float))


def _log_hazards(fit: Result, values: dict[str, Any], times: Array) -> Result:
    """log(-log S) at each time that follows an event, named by its position."""
    analysis, weights, population = analysis_of(fit), fit.arrays.weights, fit.arrays.population
    assert isinstance(analysis.model, Cox) and weights is not None and population is not None
    centre = analysis.x[0, weights[0] > 0].mean(axis=0)
    columns = [p.column for p in analysis.parameters]
    coef = fit.params.reindex([p.name for p in analysis.parameters]).to_numpy()
    fitted = analysis.model.partial_likelihood(
        replace(analysis, x=analysis.x - centre), coef[None], weights
    )
    sets, steps = fitted.sets, fitted.steps[0]
    strata = np.zeros(weights.shape, dtype=int) if analysis.strata is None else analysis.strata
    stratum, count = sets.sort(strata[:, None])[0, 0], strata.max() + 1
    ends = sets.sort(analysis.y[:, None, :, TIME])[0, 0, :, None]
    pulls = np.linalg.solve(fitted.derivatives()[2], fitted.scores())

    ((studies, counts),) = population.versions()
    design, shares = design_at(analysis, values, studies), counts / counts.sum()
    x = (design.x[0] - centre)[:, columns]
    own = np.zeros(len(x), dtype=int) if design.strata is None else design.strata[0]
    risks = safe_exp(x @ coef + np.ravel(design.offset) - fitted.top[0])[:, None]

    def at(times: Array) -> tuple[Array, Array]:
        """S at these times, and its variance."""
        reached = ends <= times * (1 + 1e-9)
        baseline = sum_by_group(reached * steps[:, None], stratum, count)
        each = np.exp(-risks * baseline[own])
        mean, pull = shares @ each, shares[:, None] * risks * each

        # How far S falls for a unit of each step of the baseline hazard, and of each coefficient.
        by_step = (reached * sum_by_group(pull, own, count)[stratum]).T
        by_coef = (pull * baseline[own]).T @ x - (by_step * steps) @ fitted.means[0].T
        per_risk = (by_step / fitted.at_risk)[None]
        moves = sets.mean_of_ties(per_risk) - fitted.risks[:, None] * sets.while_at_risk(
            per_risk * sets.share[:, None] / fitted.at_risk[:, None]
        )
        moves += by_coef @ pulls
        influence = sets.unsort(moves * sets.weights[:, None])[0].T
        influence = by_unit(influence, analysis.clusters, analysis.survey)
        sampled = by_unit(shares[:, None] * (each - mean), None, analysis.survey)
        return mean, (influence**2).sum(axis=0) + (sampled**2).sum(axis=0)

    size = max(1, CELLS_AT_ONCE // len(ends))
    mean, variance = np.hstack([at(times[k : k + size]) for k in range(0, len(times), size)])
    kept = np.flatnonzero(mean < 1 - 1e-12)
    if not len(kept):
        raise DataError("There was no event by any of these times. Choose later ones.")
    mean = mean[kept].clip(1e-300)
    slope = 1 / (mean * np.log(mean))
    cov = np.diag(variance[kept] * slope**2)  # the times are never tested together
    df = np.full(len(kept), fit.df.min() if analysis.survey else np.inf)
    return fit.derived(kept.tolist(), np.log(-np.log(mean)), cov, df)
