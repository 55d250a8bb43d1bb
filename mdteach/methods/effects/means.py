"""The mean outcome that a fitted model implies for each group."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np

from mdteach.inputs.arguments import one_of
from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.design import is_categorical
from mdteach.methods.effects.standardising import (
    analysis_of,
    groups_of,
    in_each_imputation,
    label_of,
    standardised,
    with_values,
)
from mdteach.numerics.arrays import Array
from mdteach.results.back_transformed import BackTransformed
from mdteach.results.result import Result

MAX_GRID = 100_000
KINDS = {
    "marginal": "Marginal means: the model's prediction, averaged over the population.",
    "least-squares": (
        "Least-squares means: other numbers are at their means, and the levels of other categories "
        "count equally."
    ),
}


def means(
    fit: Result,
    between: str | None = None,
    *,
    at: Mapping[str, Any] | None = None,
    kind: str = "marginal",
) -> Result:
    """The mean outcome, or the risk, with everyone given each level of a predictor in turn.

    Intervals are found on the model's link scale, which is also where imputations are pooled. An
    ordinal or multinomial model gives the probability of each level of its outcome.

    Parameters
    ----------
    fit, between, at
        As for `md.contrast`. Without `between` there is one mean for each value in `at`.
    kind
        "marginal" averages the predictions over the population that the method estimates, and
        allows for its having been sampled. "least-squares" is as in R's emmeans: the other numbers
        are fixed at their means, and the levels of the other categories count equally.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.mmrm("y ~ arm * C(month)", md.datasets.trial(), subject="id", time="month")
    >>> md.means(fit, "arm", at={"month": 5}).terms
    ('control, month 5', 'treatment, month 5')
    """
    one_of("kind of mean", kind, KINDS)
    analysis_of(fit)
    link = fit.implied.link
    linked = in_each_imputation(fit, partial(_linked_means, between=between, at=at, kind=kind))
    notes = (KINDS[kind], *linked.arrays.notes)
    return BackTransformed.of(replace(linked, arrays=replace(linked.arrays, notes=notes)), link)


def _linked_means(
    fit: Result, between: str | None, at: Mapping[str, Any] | None, kind: str
) -> Result:
    analysis, link = analysis_of(fit), fit.implied.link
    groups = groups_of(analysis, between, at)
    if kind == "marginal":
        natural, slopes, moves = standardised(fit, groups)
        values = link.forward(natural)
        slopes, moves = slopes / link.slope(values)[:, None], moves / link.slope(values)
    else:
        values, slopes = _on_grid(fit, groups)
        moves = np.zeros((1, len(values)))
    labels = [label_of(group, between) for group in groups]
    return fit.from_slopes(analysis.by_level(labels), values, slopes, moves)


def _on_grid(fit: Result, groups: list[dict[str, Any]]) -> tuple[Array, Array]:
    """The linked mean over every combination of the other categories, with its derivatives."""
    analysis, studies = analysis_of(fit), analysis_of(fit).studies
    others = [name for name in analysis.formula.predictors if name not in groups[0]]
    axes = {
        name: np.unique(studies[name].values[~studies[name].gaps])
        if is_categorical(studies[name], analysis)
        else _mean_of(fit, name)
        for name in others
    }
    if (size := prod(map(len, axes.values()))) > MAX_GRID:
        raise DataError(
            f"The categories make {size:,} combinations, and the limit is {MAX_GRID:,}. Use "
            "kind='marginal', or fix some with at=."
        )
    columns = np.array(list(product(*axes.values()))).T
    grid = studies.take(np.zeros(size, dtype=int)).replace(
        [replace(studies[name], values=c[None]) for name, c in zip(axes, columns, strict=True)]
    )
    rows = (fit.implied.for_rows(with_values(grid, group)) for group in groups)
    found = [analysis.model.predict(each, fit.params.to_numpy()) for each in rows]
    values, slopes = (np.concatenate([part[k].mean(axis=0) for part in found]) for k in (0, 1))
    return values, slopes


def _mean_of(fit: Result, name: str) -> Array:
    """In the rows that were fitted or, if those include rows with gaps, in the population."""
    analysis, weights, population = analysis_of(fit), fit.arrays.weights, fit.arrays.population
    assert population is not None

    if weights is None and fit.nobs != analysis.complete.sum():
        if name in population.lacking():
            raise DataError(
                f"This fit does not fill the missing values in {name!r}. Give it a value in at=."
            )
        return population.average(lambda studies: np.nan_to_num(studies[name].values.T))[0]
    counts = (analysis.complete if weights is None else weights)[0]
    return np.average(np.nan_to_num(analysis.studies[name].values), axis=1, weights=counts)
