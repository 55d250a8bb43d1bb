"""Differences between groups that a fitted model implies."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mdteach.inputs.arguments import one_of
from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import Studies
from mdteach.methods.effects.standardising import (
    analysis_of,
    design_at,
    groups_of,
    in_each_imputation,
    label_of,
    standardised,
)
from mdteach.numerics.arrays import Array
from mdteach.numerics.links import IDENTITY, LOG
from mdteach.results.back_transformed import BackTransformed
from mdteach.results.result import Result

SCALES = {"difference": IDENTITY, "ratio": LOG}
Groups = list[dict[str, Any]]
Pairs = dict[str, tuple[int, int]]  # by label: a group, and the group that it is compared with


def contrast(
    fit: Result,
    between: str,
    *,
    at: Mapping[str, Any] | None = None,
    scale: str | None = None,
    reference: Any = None,
) -> Result:
    """Compare each level of a predictor with its first.

    The model's prediction is averaged over the population that the method estimates, first with
    everyone given one level and then the other. That is the completed data after imputation, the
    weighted cases after weighting, and everyone under a likelihood; with repeated measures, each
    subject counts once. If the difference varies with other predictors, the standard error allows
    for their having been sampled.

    Parameters
    ----------
    fit
        A result from one of the library's estimators.
    between
        A categorical or binary predictor, such as the arm of a trial.
    at
        Values to give other predictors, such as ``{"month": 5}``. A list gives a row for each.
    scale
        "difference" or "ratio" compares the means of `md.means`, such as two risks. By default the
        comparison is on the scale of the coefficients, such as log odds.
    reference
        The level to compare the others with, if not the first.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.mmrm("y ~ arm * C(month)", md.datasets.trial(), subject="id", time="month")
    >>> md.contrast(fit, "arm", at={"month": [1, 5]}).terms
    ('treatment - control, month 1', 'treatment - control, month 5')
    """
    groups = groups_of(analysis_of(fit), between, at)
    pairs = _pairs(groups, between, reference, "/" if scale == "ratio" else "-")
    if scale is None:
        return in_each_imputation(fit, partial(_of_coefficients, groups=groups, pairs=pairs))
    one_of("scale", scale, SCALES)
    found = in_each_imputation(fit, partial(_of_means, groups=groups, pairs=pairs, scale=scale))
    notes = (f"The {scale} of the marginal means, by standardisation.", *found.arrays.notes)
    found = replace(found, arrays=replace(found.arrays, notes=notes))
    return found if scale == "difference" else BackTransformed.of(found, LOG, are_ratios=True)


def _pairs(groups: Groups, between: str, reference: Any, sign: str) -> Pairs:
    levels = list(dict.fromkeys(group[between] for group in groups))
    base = levels[0] if reference is None else reference
    one_of(f"level of {between}", base, levels)
    return {
        label_of(group | {between: f"{group[between]} {sign} {base}"}, between): (
            k,
            groups.index(group | {between: base}),
        )
        for k, group in enumerate(groups)
        if group[between] != base
    }


def _of_means(fit: Result, groups: Groups, pairs: Pairs, scale: str) -> Result:
    analysis, link = analysis_of(fit), SCALES[scale]
    means, slopes, moves = standardised(fit, groups)
    if scale == "ratio" and (means <= 0).any():
        raise DataError("A ratio needs means that are above 0. Use scale='difference'.")
    values, each = link.forward(means), np.eye(len(groups))
    later, first = np.array(list(pairs.values())).T
    weights = np.kron(each[later] - each[first], np.eye(len(means) // len(groups)))
    by_mean = weights / link.slope(values)
    terms = analysis.by_level(list(pairs))
    return fit.from_slopes(terms, weights @ values, by_mean @ slopes, moves @ by_mean.T)


def _of_coefficients(fit: Result, groups: Groups, pairs: Pairs) -> Result:
    analysis, population = analysis_of(fit), fit.arrays.population
    assert population is not None
    slopes = [p for p in analysis.parameters if p.column is not None]

    def change(later: int, first: int, studies: Studies) -> Array:
        after, before = (design_at(analysis, groups[k], studies) for k in (later, first))
        return after.x[0] - before.x[0]

    weights, moves = {}, []
    for label, (later, first) in pairs.items():
        mean, influence = population.average(partial(change, later, first))
        for equation in dict.fromkeys(p.equation for p in slopes):
            own = {p.name: p.column or 0 for p in slopes if p.equation == equation}
            weights[f"{equation} ~ {label}" if equation else label] = {
                n: mean[j] for n, j in own.items()
            }
            moves.append(influence[:, list(own.values())] @ fit.params[list(own)].to_numpy())
    found = fit.contrast(weights).arrays
    return Result(replace(found, cov=found.cov + np.inner(moves, moves)))
