"""Normal linear imputation: two proper forms, and two that are taught as warnings."""

import numpy as np

from mdteach.numerics.algebra.cross_products import KnownRows
from mdteach.numerics.algebra.least_squares import LeastSquares, least_squares
from mdteach.numerics.arrays import Array
from mdteach.numerics.drawing.bootstrap import resample
from mdteach.numerics.drawing.sampling import draw_regression

Fitted = tuple[LeastSquares, Array]  # a regression and its residual df, if the caller has them


def norm(y: Array, x: Array | KnownRows, x_new: Array, rng: np.random.Generator) -> Array:
    """Draw sigma and the coefficients from their posterior, and then x b + sigma z."""
    coef, sigma = draw_regression(*regression(y, x), rng, x_new.shape[:-2])
    return _scatter(x_new, coef, sigma, rng)


def norm_boot(y: Array, x: Array, x_new: Array, rng: np.random.Generator) -> Array:
    """Take them from a bootstrap sample instead."""
    fit, df = regression(y, x, resample(x[..., 0], x_new.shape[:-2], rng)[1])
    return _scatter(x_new, fit.coef, np.sqrt(fit.rss / df), rng)


def norm_improper(
    y: Array, x: Array, x_new: Array, rng: np.random.Generator, fitted: Fitted | None = None
) -> Array:
    """Treat the estimates as if they were the truth."""
    fit, df = fitted or regression(y, x)
    return _scatter(x_new, fit.coef, np.sqrt(fit.rss / df), rng)


def norm_predict(
    y: Array, x: Array, x_new: Array, rng: np.random.Generator, fitted: Fitted | None = None
) -> Array:
    """The prediction alone."""
    return np.matvec(x_new, (fitted or regression(y, x))[0].coef)


def regression(y: Array, x: Array | KnownRows, counts: Array | None = None) -> Fitted:
    """Least squares, with each row counted this often, and its residual df."""
    if isinstance(x, KnownRows):
        fit = x.least_squares(y)
        return fit, np.maximum(len(x.rows) - fit.rank, 1)
    fit = least_squares(x, y, x[..., 0] > 0 if counts is None else counts)
    return fit, np.maximum(x[..., 0].sum(axis=-1) - fit.rank, 1)


def _scatter(x_new: Array, coef: Array, sigma: Array, rng: np.random.Generator) -> Array:
    return np.matvec(x_new, coef) + sigma[..., None] * rng.standard_normal(x_new.shape[:-1])
