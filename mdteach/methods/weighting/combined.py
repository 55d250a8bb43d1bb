"""Impute the people who gave enough, and weight them to stand for the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, Seed
from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.formulas.formula import parse
from mdteach.inputs.studies import Studies, Types
from mdteach.methods.imputation.combining.pooling import (
    PooledResult,
    fit_each,
    rubins_rules,
    with_enough_imputations,
)
from mdteach.methods.imputation.for_analysis.tailored import imputer_for, with_plain_outcome
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.methods.weighting.response_model import ResponseForm
from mdteach.methods.weighting.weighted import WeightedResult, weighted_fit
from mdteach.methods.weighting.weights import Weighting, weigh
from mdteach.models.analysis import Analysis
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array, as_matrix
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method
from mdteach.results.result import Result

COMBINED = Method(
    "Weighting and multiple imputation",
    assumption=(
        "that values are missing at random, that the model of being included is right, and so is "
        "the imputation model among those included."
    ),
)


@dataclass(frozen=True, repr=False, eq=False)
class CombinedResult(PooledResult, WeightedResult):
    """Both pooled and weighted."""


@estimator
def ipw_mi(
    formula: str,
    data: pd.DataFrame,
    *,
    include: str,
    response: str,
    auxiliary: Names = None,
    m: int | None = None,
    family: FamilyChoice = None,
    method: Any = None,
    terms: Mapping[str, Names] | None = None,
    link: str = "logit",
    penalty: float = 0.0,
    truncate: float | None = None,
    se: str | None = "robust",
    types: Types = None,
    rng: Seed = None,
) -> CombinedResult:
    """Weight for those who fail an inclusion rule, and impute the scattered gaps of the others.

    The weight, and its products with the complete predictors, join the imputation model (Seaman,
    White, Copas and Li, 2012). Each analysis treats the weights as known, which errs on the side
    of wide intervals.

    Parameters
    ----------
    include
        A complete column of True or False, such as having attended the examination.
    response
        The predictors of being included.
    formula, data, auxiliary, m, family, method, terms, rng
        As for `mi`.
    link, penalty, truncate, se, types
        As for `ipw`.

    Examples
    --------
    >>> import mdteach as md
    >>> df = md.datasets.nhanes(missing="heavy").assign(examined=lambda d: d["Pulse"].notna())
    >>> fit = md.ipw_mi("TotChol ~ Pulse + BMI", df, include="examined", response="TotChol", rng=1)
    >>> fit.nobs == df["examined"].sum()
    np.True_
    """
    studies = Studies.of(data, types)
    if studies.simulated:
        raise CannotStack("Each study includes its own rows.")
    rule = studies[include].values
    if studies[include].levels is not None or not np.isin(rule, (0, 1)).all() or not rule.any():
        raise DataError(f"{include!r} must be True or False in every row, and True in some.")
    form, event = ResponseForm(link, penalty), f"being included ({include})"
    weighting = weigh(studies, rule == 1, response, None, form, event).truncated(truncate)
    rows = np.flatnonzero(rule[0])
    weights, included = weighting.weights[0, rows], studies.columns.iloc[rows]

    # Among those included the rule is constant, so a dot in the formula does not stand for it.
    parsed = parse(formula, tuple(name for name in studies.names if name != include))
    analysis = set_up(parsed, included, family, se or "robust", studies.types)
    analysis, helping = with_plain_outcome(analysis, auxiliary)
    extra = _weight_columns(analysis, weights, helping)
    analysis = analysis.on(Studies.of(analysis.studies.columns.assign(**extra), studies.types))
    impute = imputer_for(analysis, [*helping, *extra], Settings(method, terms=terms), rng)

    def analyse(m: int) -> PooledResult:
        imputations = replace(impute(m), made_by=COMBINED, notes=(weighting.note,))
        return rubins_rules(fit_each(partial(_weighted, analysis, weights), imputations))

    pooled = with_enough_imputations(analyse) if m is None else analyse(m)
    fit = replace(
        pooled.arrays, rows=studies.rows, account=(*weighting.account, *pooled.arrays.account)
    )
    return CombinedResult(fit, weighting=weighting, studies=studies, fits=pooled.fits)


def _weighted(analysis: Analysis, weights: Array, stack: Studies) -> Result:
    filled = analysis.on(stack)
    fit = weighted_fit(filled, Weighting(filled.complete, [], 1 / weights), COMBINED)
    how = "model-based" if filled.se == "model" else "robust, and treated the weights as known"
    said = (f"Standard errors were {how}.",)
    return Result(replace(fit, notes=(*said, *fit.notes[2:]), account=said))


def _weight_columns(analysis: Analysis, weights: Array, auxiliary: list[str]) -> dict[str, Array]:
    """The weight times each complete term, where that adds something to the complete variables."""
    studies = analysis.studies
    terms = {
        term: column[0] for term, column in analysis.columns().items() if not np.isnan(column).any()
    }
    variables = [studies[name] for name in (*analysis.formula.variables, *auxiliary)]
    known = [
        np.ones(len(weights)),
        *terms.values(),
        *(c[0] for v in variables if not v.gaps.any() for c in v.columns()),
    ]
    products = {f"(weight):{term}": weights * column for term, column in terms.items()}
    aliased = least_squares(
        as_matrix([*known, *products.values()]), weights, np.ones(len(weights))
    ).aliased[len(known) :]
    return {
        name: column
        for (name, column), drop in zip(products.items(), aliased, strict=True)
        if not drop
    }
