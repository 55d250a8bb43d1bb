"""Random draws of parameters and of categories."""

import numpy as np

from mdteach.numerics.algebra.least_squares import LeastSquares
from mdteach.numerics.arrays import Array


def draw_regression(
    fit: LeastSquares, df: Array, rng: np.random.Generator, batch: tuple[int, ...] | None = None
) -> tuple[Array, Array]:
    """Draw the coefficients and residual SD of a linear model from their posterior.

    sigma^2 = RSS / chi2(df), and then beta = b + sigma L z, where L L' = inverse(X'X).
    A larger `batch` than the fit's gives several draws from each.
    """
    sigma = np.sqrt(fit.rss / rng.chisquare(df, batch))
    noise = np.matvec(fit.root, rng.standard_normal((*sigma.shape, fit.coef.shape[-1])))
    return fit.coef + sigma[..., None] * noise, sigma


def draw_binary(probabilities: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw 0 or 1 for each row of (..., 2) probabilities, with the margin in log odds.

    The draw is 1 where the margin is positive, so adding to it redraws at shifted log odds.
    """
    logs = np.log(np.maximum(probabilities, 1e-300))
    margins = logs[..., 1] - logs[..., 0] + rng.logistic(size=logs.shape[:-1])
    return 1.0 * (margins > 0), margins


def draw_category(probabilities: Array, rng: np.random.Generator) -> Array:
    """Draw a level for each row of (..., levels) probabilities."""
    uniform = rng.random((*probabilities.shape[:-1], 1))
    return (uniform > np.cumsum(probabilities[..., :-1], axis=-1)).sum(axis=-1)
