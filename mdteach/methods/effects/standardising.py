"""Give everyone the same values, and average what a fitted model then predicts."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mdteach.inputs.arguments import number, one_of
from mdteach.inputs.errors import DataError, listing, unknown
from mdteach.inputs.formulas.design import is_categorical
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.combining.pool import read_fits
from mdteach.methods.imputation.combining.pooling import PooledResult, rubins_rules
from mdteach.models.analysis import Analysis
from mdteach.numerics.arrays import Array
from mdteach.numerics.progress_bar import collect
from mdteach.results.result import Result


def standardised(fit: Result, groups: list[dict[str, Any]]) -> tuple[Array, Array, Array]:
    """The mean outcome in each group, for each level of the outcome if it has several.

    Also their derivatives in the coefficients, and how far each sampled unit moves them.
    """
    implied, population, coef = fit.implied, fit.arrays.population, fit.params.to_numpy()
    assert population is not None
    model, link = implied.analysis.model, implied.link
    if lacking := [name for name in population.lacking() if name not in groups[0]]:
        raise DataError(
            f"This fit does not fill the missing values in {listing(dict.fromkeys(lacking))}, so "
            "its predictions cannot be averaged. Use md.mi, or give values with at=."
        )

    def predicted(group: dict[str, Any], studies: Studies) -> Array:
        rows = design_at(implied.analysis, group, studies)
        linked, slopes = model.predict(rows, coef)
        parts = [link.inverse(linked)[..., None], link.slope(linked)[..., None] * slopes]
        return np.concatenate(parts, axis=-1).reshape(len(linked), -1)

    found = [population.average(partial(predicted, group)) for group in groups]
    means = np.concatenate([mean for mean, _ in found]).reshape(-1, 1 + len(coef))
    moves = np.hstack([influence[:, :: 1 + len(coef)] for _, influence in found])
    return means[:, 0], means[:, 1:], moves


def in_each_imputation(fit: Result, quantity: Callable[[Result], Result]) -> Result:
    """Work something out from a fit or, if it is pooled, from each of its parts, and pool those."""
    if not isinstance(fit, PooledResult):
        return quantity(fit)
    found = collect(map(quantity, fit.each()), [1] * fit.m, "imputations")
    fits = replace(read_fits(found), imputations=fit.imputations)
    return rubins_rules(replace(fits, one=replace(fits.one, account=fit.arrays.account)))


def analysis_of(fit: Result) -> Analysis:
    """The model and the data behind a result, or behind the first of its imputations."""
    if not isinstance(fit, Result):
        raise DataError("This needs the result of an estimator such as md.mmrm.")
    return fit.analysis


def groups_of(
    analysis: Analysis, between: str | None, at: Mapping[str, Any] | None
) -> list[dict[str, Any]]:
    """Each level of `between`, within each combination of the values in `at`."""
    held = {
        name: np.atleast_1d(np.array(v, dtype=object)).tolist() for name, v in (at or {}).items()
    }
    for name in held:
        one_of("predictor", name, analysis.formula.predictors)
    if between in held or not all(held.values()):
        raise DataError("at= needs one value or more for each name, and may not name `between`.")
    levels = [{}] if between is None else [{between: k} for k in _levels(analysis, between)]
    places = (dict(zip(held, values, strict=True)) for values in product(*held.values()))
    return [level | place for place in places for level in levels]


def label_of(group: Mapping[str, Any], between: str | None) -> str:
    """Such as "treatment, month 5"."""
    return ", ".join(str(v) if k == between else f"{k} {v}" for k, v in group.items()) or "Mean"


def with_values(studies: Studies, values: Mapping[str, Any]) -> Studies:
    """These rows, had they all these values."""
    return studies.replace([_set(studies[name], value) for name, value in values.items()])


def design_at(analysis: Analysis, values: Mapping[str, Any], studies: Studies) -> Analysis:
    """The model on them."""
    return analysis.implied.for_rows(with_values(studies, values), values)


def _levels(analysis: Analysis, name: str) -> tuple[Any, ...]:
    one_of("predictor", name, analysis.formula.predictors)
    if not is_categorical(analysis.studies[name], analysis):
        raise DataError(
            f"{name!r} is continuous. Use md.means with at=, or fit.contrast with a weight for "
            "each term."
        )
    return analysis.studies[name].as_levels().levels or ()


def _set(variable: Variable, value: Any) -> Variable:
    if variable.levels is None:
        number(f"The value of {variable.name}", float(value) if isinstance(value, bool) else value)
    elif value not in variable.levels:
        raise unknown(f"level of {variable.name}", value, variable.levels)
    code = value if variable.levels is None else variable.levels.index(value)
    return replace(variable, values=np.full(variable.values.shape, float(code)))
