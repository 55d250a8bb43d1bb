"""Read the estimates, their covariance and their complete-data df from any library's fit."""

from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError
from mdteach.numerics.arrays import Array
from mdteach.results.result import Result


def read_fit(fit: Any) -> tuple[pd.Series, pd.DataFrame, pd.Series]:
    """Each by term."""
    if isinstance(fit, Result):
        own = fit.arrays.complete_df
        if own is None:
            return fit.params, fit.cov_params(), fit.df
        each = pd.Series(np.broadcast_to(own[0], len(fit.arrays.terms)), fit.arrays.terms)
        return fit.params, fit.cov_params(), each[list(fit.terms)]
    if hasattr(fit, "variance_matrix_") and hasattr(fit, "params_"):  # lifelines
        params, cov = fit.params_, fit.variance_matrix_
        names, df = params.index, np.sum(fit.event_observed) - len(params)
    elif hasattr(fit, "params") and hasattr(fit, "cov_params"):
        names, params = _from_statsmodels(fit)
        cov, df = fit.cov_params(), _complete_df(fit, len(params))
    else:
        raise DataError(
            f"A {type(fit).__name__} has no params and cov_params(). Pass the estimates and their "
            "covariances."
        )
    names = pd.Index(names)
    if isinstance(names[0], tuple):
        names = pd.Index([" ~ ".join(map(str, name)) for name in names])
    cov = np.asarray(cov)[: len(names), : len(names)]
    return (
        pd.Series(np.asarray(params), names),
        pd.DataFrame(cov, names, names),
        pd.Series(np.maximum(df, 1.0), names),
    )


def _from_statsmodels(fit: Any) -> tuple[Any, Array]:
    # A mixed model's variances are not near normal, so only its coefficients are pooled.
    params = getattr(fit, "fe_params", fit.params)
    terms = getattr(params, "index", getattr(getattr(fit, "model", None), "exog_names", None))
    terms = range(len(params)) if terms is None else terms
    if np.ndim(params) == 1:
        return terms, np.asarray(params)
    # MNLogit has a column for each level, and its covariance matrix goes level by level.
    by_number = [(k + 1, term) for k in range(np.shape(params)[1]) for term in terms]
    return getattr(fit.cov_params(), "index", by_number), np.asarray(params).ravel(order="F")


def _complete_df(fit: Any, p: int) -> Any:
    model: Any = getattr(fit, "model", None)
    if hasattr(model, "surv"):
        return model.status.sum() - p
    if not hasattr(model, "group_labels"):
        return getattr(fit, "df_resid_inference", None) or getattr(fit, "df_resid", np.inf)
    groups = len(model.group_labels)
    if not hasattr(fit, "fe_params"):  # a sandwich over the clusters
        return groups - p
    # A term that never varies within a cluster is judged between clusters, and so is any term
    # once slopes are random.
    between = (pd.DataFrame(model.exog).groupby(model.groups).nunique() == 1).all().to_numpy()
    by_cluster = between | (model.k_re > 1 or model.k_vc > 0)
    return np.where(by_cluster, groups - between.sum(), len(model.exog) - groups - (~between).sum())
