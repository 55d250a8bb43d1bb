"""Checks on a response model, and on what its weights do."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, whole_number
from mdteach.inputs.columns import usable_variables, variables_and_others
from mdteach.inputs.errors import DataError, DataWarning, listing
from mdteach.methods.description.split import quantities
from mdteach.methods.weighting.aipw import aipw
from mdteach.methods.weighting.ipw import ipw
from mdteach.methods.weighting.weighted import HasWeights, WeightedResult
from mdteach.results.hypothesis import HypothesisTest, chi2_test
from mdteach.results.result import Result


def balance(fit: Result, columns: Names = None) -> pd.DataFrame:
    """Compare the complete cases with everyone, `before` and `after` weighting.

    Each entry is a difference in means, in SDs of the whole sample, for a variable that has no
    missing values. Good weights bring it near 0; a usual allowance is 0.1. Stabilised weights do
    not aim to balance the formula's predictors.

    Examples
    --------
    >>> import mdteach as md
    >>> table = md.balance(md.ipw("income ~ 1", md.datasets.income(), response="educ + age"))
    >>> bool(abs(table.loc["educ = graduate", "after"]) < 0.02)
    True
    """
    if not isinstance(fit, WeightedResult) or fit.call is None:
        raise DataError("md.balance needs a result of md.ipw, md.aipw or md.ipw_mi.")
    studies, weights = fit.studies, fit.weights.to_numpy()
    survey = fit.arrays.analysis and fit.arrays.analysis.survey
    sampled = survey.weights if survey else np.ones(len(weights))
    if columns is None:
        aside = [
            name
            for name in studies.names
            if studies.column(name).isna().any() or name == fit.call.options.get("include")
        ]
        aside += survey.survey.columns if survey else []
        variables = variables_and_others(studies, aside)[0]
    else:
        variables = usable_variables(studies, columns)
    if incomplete := [variable.name for variable in variables if variable.gaps.any()]:
        raise DataError(
            f"{listing(incomplete)} has missing values, so its mean in everyone is unknown."
        )
    rows = {
        label: [
            (np.average(values, weights=w) - np.average(values, weights=sampled)) / values.std()
            for w in ((weights > 0) * sampled, weights)
        ]
        for variable in variables
        for label, values, _ in quantities(variable)
        if values.std() > 0
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["before", "after"])


def calibration(fit: Result, *, groups: int = 10) -> pd.DataFrame:
    """Group rows by fitted probability, giving each group's `rows`, `chance` and share `observed`.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.ipw("weight ~ volume", md.datasets.growth(), response="age")
    >>> int(md.calibration(fit)["rows"].sum())
    424
    """
    if not isinstance(fit, HasWeights) or fit.response is None:
        raise DataError("This needs a result with a response model, such as one of md.ipw.")
    whole_number("groups", groups, 3, 1000)
    rows = fit.response.dropna()
    chance = rows["chance"].round(6)
    cuts = (
        np.unique(chance)
        if chance.nunique() <= groups
        else np.unique(chance.quantile(np.arange(1, groups) / groups))
    )
    table = rows.groupby(np.searchsorted(cuts, chance)).agg(
        rows=("chance", "size"), chance=("chance", "mean"), observed=("observed", "mean")
    )
    return table.reset_index(drop=True)


def hosmer_lemeshow(fit: Result, *, groups: int = 10) -> HypothesisTest:
    """Test whether the shares observed match the fitted probabilities, in groups of similar chance.

    Examples
    --------
    >>> import mdteach as md
    >>> md.hosmer_lemeshow(md.ipw("weight ~ volume", md.datasets.growth(), response="age")).df
    8
    """
    table = calibration(fit, groups=groups)
    if len(table) < 3:
        raise DataError(
            "The fitted probabilities take fewer than three values, so they match by construction."
        )
    variance = (table.chance * (1 - table.chance)).clip(lower=1e-12)
    statistic = float((table.rows * (table.observed - table.chance) ** 2 / variance).sum())
    df = len(table) - 2
    note = (
        "A small p says that the response model is the wrong shape. A large one cannot show that "
        "it has the right variables."
    )
    return chi2_test("Hosmer-Lemeshow test", statistic, df, note)


def truncation(fit: Result, limits: Iterable[float] | None = None) -> pd.DataFrame:
    """Refit with the weights capped at each limit: a row for each limit and term.

    By default the limits run from the median weight to the largest.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.ipw("income ~ 1", md.datasets.income(), response="educ + age")
    >>> md.truncation(fit, [1.5, 5]).index.tolist()
    [(1.5, 'Intercept'), (5.0, 'Intercept')]
    """
    if not isinstance(fit, Result) or fit.call is None or fit.call.function not in ("ipw", "aipw"):
        raise DataError("md.truncation needs a result of md.ipw or md.aipw.")
    call, tables = fit.call, {}
    method: Callable[..., HasWeights] = ipw if call.function == "ipw" else aipw
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # the fit has given them

        def refit(limit: float | None) -> HasWeights:
            options: dict[str, Any] = call.options | {"se": "robust", "truncate": limit}
            return method(call.formula, call.data, **options)

        whole = refit(None)
        assert isinstance(whole, WeightedResult)
        weights = pd.Series(whole.weighting.weights[0])
        for limit in (
            np.unique(
                np.geomspace(max(weights[weights > 0].median(), 1), max(weights.max(), 1), 12)
            ).tolist()
            if limits is None
            else limits
        ):
            found = refit(limit)
            capped = {
                "truncated": int((found.weights < whole.weights * (1 - 1e-9)).sum()),
                "effective_n": found.effective_n,
            }
            tables[limit] = found.tidy()[["estimate", "se", "lower", "upper"]].assign(**capped)
    return pd.concat(tables, names=["limit"])
