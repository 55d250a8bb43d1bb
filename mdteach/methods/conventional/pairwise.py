"""Pairwise deletion: each covariance from the rows that have both of its variables."""

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Seed, generator
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.studies import Types
from mdteach.methods.resampling import bootstrap_cov, check_resamples
from mdteach.models.analysis import Analysis, normal_df
from mdteach.models.choosing import set_up
from mdteach.models.covariance import Uncertainty
from mdteach.numerics.algebra.positive_definite import solve_positive_definite
from mdteach.numerics.arrays import Array, as_matrix, diagonal
from mdteach.numerics.incomplete.pairwise_moments import PairwiseMoments
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method
from mdteach.results.result import Result

PAIRWISE = Method(
    "Pairwise deletion",
    assumption="that values are missing completely at random.",
    flaw="its covariances come from different rows, and need not fit together.",
)


@estimator
def pairwise(
    formula: str,
    data: pd.DataFrame,
    *,
    se: str = "robust",
    resamples: int = 1000,
    types: Types = None,
    rng: Seed = None,
    n_jobs: int = 1,
) -> Result:
    """Fit a linear regression from pairwise covariances, with bootstrap standard errors.

    The slopes are inverse(Sxx) Sxy, where each entry of S uses every row in which its two
    variables are observed. No single n lies behind them, so the usual standard errors do not
    apply. Consistent when values are missing completely at random, and in general not otherwise.

    Parameters
    ----------
    formula, data
        A linear model with an intercept, and a data frame.
    se
        The bootstrap is "robust". No "model" gives these standard errors.
    resamples
        The number of bootstrap resamples.
    rng, n_jobs
        A seed or generator for the bootstrap, and its number of joblib workers.

    Examples
    --------
    >>> import mdteach as md
    >>> md.pairwise("TotChol ~ Age + Pulse", md.datasets.nhanes(), rng=1).nobs
    1503
    """
    check_resamples(resamples)
    analysis = set_up(formula, data, "gaussian", se, types)
    analysis.glm_for("md.pairwise", offsets=False)
    studies = analysis.studies
    if se in ("model", "sandwich"):
        raise DataError(f"No single n lies behind pairwise deletion, so it has no se={se!r}.")
    if analysis.terms[0] != "Intercept":
        raise DataError(
            "Pairwise deletion works from covariances, so the model needs an intercept."
        )
    z = _with_gaps(analysis)
    moments = PairwiseMoments(z)
    means, cov, counts = moments(np.ones((1, studies.rows)))
    params = _coefficients(means, cov)[:, 0]
    _check(analysis, cov[:, 0], counts[:, 0], params)

    spread = bootstrap_cov(
        studies,
        lambda weights: _coefficients(*moments(weights)[:2]),
        resamples,
        generator(rng),
        cost=studies.count * z.shape[-1] ** 2,
        failure="have a covariance matrix that is not positive definite",
        n_jobs=n_jobs,
    )
    nobs = (~np.isnan(z)).any(axis=-1).sum(axis=-1)
    words = {
        "notes": [f"Standard errors from {resamples:,} bootstrap resamples."],
        "account": (f"Standard errors came from {resamples:,} bootstrap resamples.",),
    }
    return Result(
        analysis.labelled(PAIRWISE, params, Uncertainty(spread, normal_df(studies)), nobs, **words)
    )


def _with_gaps(analysis: Analysis) -> Array:
    """The predictors and then the outcome, with NaN in the missing values."""
    outcome = np.where(analysis.has_outcome, analysis.y, np.nan)
    return as_matrix([*list(analysis.columns().values())[1:], outcome])


def _coefficients(means: Array, cov: Array) -> Array:
    slopes = solve_positive_definite(cov[..., :-1, :-1], cov[..., :-1, -1])
    intercept = means[..., -1] - np.vecdot(slopes, means[..., :-1])
    coef = np.concatenate([intercept[..., None], slopes], axis=-1)
    return np.where(np.isnan(intercept)[..., None], np.nan, coef)


def _check(analysis: Analysis, cov: Array, counts: Array, params: Array) -> None:
    studies, names = (
        analysis.studies,
        np.array([*analysis.terms[1:], analysis.formula.outcome.text]),
    )
    studies.refuse(
        (counts < 2).any(axis=(-2, -1)),
        lambda study: (
            f"{listing(dict.fromkeys(names[np.argwhere(counts[study] < 2)[0]]))} are observed "
            "together in fewer than two rows, so their covariance is not identified. Drop one of "
            "them."
        ),
    )
    constant = diagonal(cov) <= 0
    studies.refuse(
        constant.any(axis=-1),
        lambda study: f"{listing(names[constant[study]])} is constant where observed. Drop it.",
    )
    studies.refuse(
        np.isnan(params[:, 0]),
        lambda _: (
            f"The pairwise covariance matrix of {listing(names[:-1])} is not positive definite: "
            "the predictors are collinear, or no data set could have these covariances. Drop a "
            "predictor, or use another method."
        ),
    )
    if (np.vecdot(params[:, 1:], cov[:, :-1, -1]) > cov[:, -1, -1]).any():
        warn(
            "The pairwise covariances imply a negative residual variance for "
            f"{listing(names[-1:])}: no complete data set could have them."
        )
