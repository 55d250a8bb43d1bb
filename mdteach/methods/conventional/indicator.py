"""The missing-indicator method, with its modified and stratum forms."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import warn_of_unused, whole_number
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.variables import Variable
from mdteach.methods.conventional.filled import FilledResult
from mdteach.models.analysis import Analysis
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.models.regression import regress
from mdteach.numerics.arrays import Array, as_matrix
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method

INDICATOR = Method(
    "Missing indicator",
    flaw="incomplete rows are not adjusted for the missing variable, which biases the slopes "
    "of predictors that are correlated with it, even when values are missing completely at random.",
    phrase="the missing indicator method",
)
MODIFIED = Method(
    "Modified missing indicator",
    assumption="what listwise deletion does.",
    flaw="incomplete rows add nothing to the slopes, yet enter their standard errors.",
    phrase="the modified missing indicator method",
)


@estimator
def indicator(
    formula: str,
    data: pd.DataFrame,
    *,
    modified: bool = False,
    strata: int | None = None,
    family: FamilyChoice = None,
    se: str | None = None,
    types: Types = None,
) -> FilledResult:
    """Set each missing predictor to 0, and add an indicator R of the gap. A flawed method.

    With X2 incomplete the model is b0 + b1 X1 + b2 X2 (1 - R) + b3 R. For a categorical
    predictor that is the same as adding a "missing" stratum. Rows without the outcome are dropped.

    Parameters
    ----------
    formula, data, family, se, types
        As for `listwise`.
    modified
        Also multiply each indicator by the other predictors. With one incomplete predictor, the
        original coefficients are then those of listwise deletion.
    strata
        First cut each incomplete continuous predictor into this many groups of equal size, so
        that its missing values form one more stratum.

    Examples
    --------
    >>> import mdteach as md
    >>> result = md.indicator("TotChol ~ Age + Pulse", md.datasets.nhanes())
    >>> result.terms
    ('Intercept', 'Age', 'Pulse', 'Pulse_missing')
    >>> int(result.filled["Pulse"].isna().sum())
    0
    """
    analysis = set_up(formula, data, family, se, types)
    studies, parsed = analysis.studies, analysis.formula
    incomplete = [name for name in parsed.predictors if studies[name].gaps.any()]
    if taken := [f"{name}_missing" for name in incomplete if f"{name}_missing" in studies.names]:
        raise DataError(f"The indicator needs the name {listing(taken)}. Rename that column.")
    if fixed := set(incomplete) & {v for f in parsed.offsets + parsed.strata for v in f.variables}:
        raise DataError(
            f"{listing(fixed)} has missing values and no coefficient, so it can have no indicator."
        )
    if strata is not None:
        whole_number("strata", strata, 2, 100)
        numbers = [studies[name] for name in incomplete if studies[name].kind == "continuous"]
        warn_of_unused("No continuous predictor has missing values", strata=not numbers)
        studies = studies.afresh([_cut(variable, strata) for variable in numbers])
        analysis = analysis.on(studies)

    dropped = (~analysis.has_outcome).sum()
    if dropped and not studies.simulated:  # a scenario deletes its outcomes on purpose
        warn(f"{dropped:,} rows lack the outcome {parsed.outcome.text!r}: dropped.")
    extended = _with_indicators(analysis, incomplete, modified)
    method = MODIFIED if modified else INDICATOR
    fit = regress(extended, analysis.has_outcome, method, required=len(analysis.terms))

    redundant = np.isnan(fit.params).all(axis=0) & ~np.isin(fit.terms, analysis.terms)
    if redundant.any():
        warn(f"{listing(np.array(fit.terms)[redundant])} would repeat other terms: left out.")
    return FilledResult(replace(fit, analysis=analysis), partial(_filled, studies, incomplete))


def _with_indicators(analysis: Analysis, incomplete: list[str], modified: bool) -> Analysis:
    """Add the new columns. The design already holds 0 wherever a term depends on a gap."""
    original = dict(zip(analysis.terms, np.moveaxis(analysis.x, -1, 0), strict=True))
    added: dict[str, Array] = {}
    for name in incomplete:
        gaps = analysis.studies[name].gaps
        added[f"{name}_missing"] = gaps.astype(float)
        for (term, column), sources in zip(original.items(), analysis.sources, strict=True):
            if modified and sources and name not in sources:
                added[f"{term}:{name}_missing"] = column * gaps
    columns = original | added
    sources_now = [*analysis.sources, *[tuple(incomplete)] * len(added)]
    return replace(
        analysis, x=as_matrix(list(columns.values())), terms=list(columns), sources=sources_now
    )


def _cut(variable: Variable, strata: int) -> Variable:
    edges = np.nanquantile(variable.values, np.arange(1, strata) / strata, axis=-1, keepdims=True)
    groups = np.where(variable.gaps, np.nan, (variable.values > edges).sum(axis=0))
    return Variable(variable.name, groups, tuple(f"Q{k + 1}" for k in range(strata)))


def _filled(studies: Studies, incomplete: list[str]) -> pd.DataFrame:
    filled = studies.columns.copy()
    for name in incomplete:
        variable = studies[name]
        column = variable.series()
        if variable.levels is not None and "missing" not in variable.levels:
            column = column.cat.add_categories("missing")
        filled[name] = column.fillna(0 if variable.levels is None else "missing").array
        filled[f"{name}_missing"] = variable.gaps[0].astype(int)
    return filled
