"""Pool fits that were made elsewhere: by statsmodels, by this library, or by hand."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import number
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.methods.imputation.combining.other_fits import read_fit
from mdteach.methods.imputation.combining.pooling import Fits, PooledResult, rubins_rules
from mdteach.numerics.rubin import Rubin
from mdteach.results.fit import Fit, Method
from mdteach.results.result import Result


def pool(fits: Iterable[Any], covariances: Any = None, *, df: float | None = None) -> PooledResult:
    """Pool one analysis of each imputed data set by Rubin's rules.

    The estimate is the mean. Its covariance is T = Ubar + (1 + 1/m) B, where Ubar is the mean of
    the covariances and B is the covariance of the estimates.

    Parameters
    ----------
    fits
        Results from statsmodels, lifelines or this library. Or, with `covariances`, the
        estimates themselves: a number or a row for each imputation.
    covariances
        For each imputation, a variance, a row of variances or a covariance matrix.
    df
        The degrees of freedom that complete data would have. By default they are read from the
        fits (from the events in a Cox model, and the clusters in a mixed model or a GEE), or are
        infinite.

    Returns
    -------
    Result
        With `pooling`, a table of ubar, b, t, df, riv, lambda, fmi and the Monte Carlo error
        `mcse` of each estimate; `m`; and `m_needed`, which is 100 times the largest lambda.

    Examples
    --------
    >>> import mdteach as md
    >>> pooled = md.pool([13, 14, 15, 16, 17], [3, 4, 5, 6, 7], df=23)
    >>> pooled.pooling[["t", "riv", "df"]].round(3).to_numpy().tolist()
    [[8.0, 0.6, 9.048]]
    """
    found = read_fits(_one_each(fits), covariances, df)
    if (found.rubin.estimates == found.rubin.estimates[:, :1]).all():
        warn(
            "Every fit has the same estimates, so the missing values add nothing to the standard "
            "errors. Was each one given a different imputation, and does the model use an imputed "
            "variable?"
        )
    return rubins_rules(found)


def read_fits(listed: list[Any], covariances: Any = None, df: float | None = None) -> Fits:
    """Line up the estimates of fits that were made one at a time."""
    if any(isinstance(fit, pd.DataFrame) for fit in listed):
        raise DataError(
            "These are data sets, not fits. Use imp.fit(formula), or md.pool([your_fit(d) for d in "
            "imp])."
        )
    if len(listed) < 2:
        raise DataError(
            "Pooling needs two or more imputations, to see how much their results differ."
        )
    if covariances is None:
        parts = [read_fit(fit) for fit in listed]
    elif len(covariances) != len(listed):
        raise DataError(f"There are {len(listed)} estimates but {len(covariances)} covariances.")
    else:
        parts = [_read_plain(*pair) for pair in zip(listed, _one_each(covariances), strict=True)]

    terms = parts[0][0].index
    for k, (params, cov, _) in enumerate(parts):
        if differ := set(params.index) ^ set(terms):
            raise DataError(
                f"Fits 0 and {k} differ in the terms {listing(sorted(differ, key=str))}. Make the "
                "variable a pd.Categorical, or merge its rare levels."
            )
        if not (
            np.isfinite(params).all()
            and (np.diag(cov) > 0).all()
            and np.isfinite(np.diag(cov)).all()
        ):
            raise DataError(
                f"Fit {k} has an estimate that is not finite, or a variance that is not positive."
            )
    if df is not None and df != np.inf:
        number("df", df, 1e-9)
    complete = (
        np.mean([each.reindex(terms) for _, _, each in parts], axis=0)
        if df is None
        else np.full(len(terms), float(df))
    )
    places = [params.index.get_indexer(terms) for params, _, _ in parts]
    rubin = Rubin(
        np.array([[p.to_numpy()[k] for (p, _, _), k in zip(parts, places, strict=True)]]),
        np.array(
            [[c.to_numpy()[np.ix_(k, k)] for (_, c, _), k in zip(parts, places, strict=True)]]
        ),
        complete[None],
    )
    labels = (terms.tolist(), rubin.mean, rubin.within, rubin.complete_df)
    if isinstance(first := listed[0], Result):
        one = replace(first.arrays, terms=labels[0], notes=(), account=tuple(first.describe()))
    else:
        name = type(getattr(first, "model", None) or first).__name__
        one = Fit(Method(name, phrase=name), *labels)
    return Fits(rubin, one)


def _one_each(given: Any) -> list[Any]:
    """An item for each imputation. A table has a row for each."""
    if isinstance(given, pd.DataFrame):
        return [row for _, row in given.iterrows()]
    return list(given) if isinstance(given, Iterable) else [given]


def _read_plain(estimate: Any, covariance: Any) -> tuple[pd.Series, pd.DataFrame, pd.Series]:
    params = (
        pd.Series(estimate, dtype=float)
        if np.ndim(estimate) or isinstance(estimate, dict)
        else pd.Series({"Estimate": float(estimate)})
    )
    if isinstance(covariance, dict | pd.Series):
        covariance = pd.Series(covariance).reindex(params.index)
    elif isinstance(covariance, pd.DataFrame):
        covariance = covariance.reindex(index=params.index, columns=params.index)
    cov = np.atleast_1d(np.asarray(covariance, dtype=float))
    if cov.shape not in ((len(params),), (len(params),) * 2):
        raise DataError(
            f"{len(params)} estimates need as many variances, or a square matrix of that size."
        )
    cov = cov if cov.ndim == 2 else np.where(np.eye(len(cov)), cov, np.nan)  # unknown, not zero
    return params, pd.DataFrame(cov, params.index, params.index), pd.Series(np.inf, params.index)
