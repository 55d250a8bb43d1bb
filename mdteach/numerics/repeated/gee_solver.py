"""Generalised estimating equations on a grid of subjects by visits.

They are sum D' inverse(V) W (y - mean) = 0, where V covers a subject's `planned` visits. Written
with standardised residuals r, that is sum x' sqrt(v) inverse(R) W r.
"""

from dataclasses import dataclass

import numpy as np

from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array, distinct_rows
from mdteach.numerics.fitting.glm import Family
from mdteach.numerics.progress_bar import pulse

MAX_STEPS, TOLERANCE = 100, 1e-9
# Any working correlation gives a valid estimate, so one that will not settle is held still.
MAX_UPDATES = 40


@dataclass(frozen=True)
class Grid:
    """Arrays of shape (studies, subjects, visits), and x with a further axis of terms."""

    x: Array
    y: Array
    weights: Array  # 0 at a missed visit
    planned: Array
    family: Family
    actual: tuple[Array, Array] | None = None  # other outcomes and weights for the correlation
    offset: Array | float = 0.0


@dataclass(frozen=True)
class GEESolution:
    """The estimates, with what a sandwich needs. NaN in a study that did not converge."""

    coef: Array
    correlation: Array
    levers: Array  # D' inverse(V), like x: a subject's equations are the sum of levers w (y - mean)
    residuals: Array
    bread: Array
    scale: Array  # the mean squared Pearson residual
    mean_slopes: Array  # D times the weights, like x

    def own(self, change: Array) -> Array:
        """Each subject's share of the negated derivative, times a change for each subject."""
        return np.vecmat(np.matvec(self.mean_slopes, change), self.levers)


def solve_gee(grid: Grid, coef: Array, structure: str) -> GEESolution:
    """Alternate between the working correlation and a scoring step, from `coef`."""
    count, subjects, visits, p = grid.x.shape
    patterns, which = distinct_rows(grid.planned.reshape(-1, visits))
    pairs, which = patterns[:, :, None] & patterns[:, None, :], which.reshape(count, subjects)
    flat = grid.x.reshape(count, -1, p)
    for done in range(MAX_STEPS):
        mean = grid.family.mean(np.matvec(flat, coef).reshape(grid.y.shape) + grid.offset)
        sd, residuals = np.sqrt(np.maximum(grid.family.variance(mean), 1e-30)), grid.y - mean
        if done < MAX_UPDATES:
            y, weights = grid.actual or (grid.y, grid.weights)
            r, scale = working_correlation((y - mean) / sd, weights, structure)
            inverses = _inverse_within(np.nan_to_num(r[:, None]), pairs)
        scaled = grid.x * sd[..., None]
        mixed = (
            inverses if len(patterns) == 1 else inverses[np.arange(count)[:, None], which]
        ) @ scaled
        weighted = mixed * grid.weights[..., None]
        slope = weighted.reshape(flat.shape).mT @ scaled.reshape(flat.shape)
        usable = np.isfinite(slope).all(axis=(-2, -1), keepdims=True)
        bread = np.where(usable, np.linalg.pinv(np.where(usable, slope, 0)), np.nan)
        levers = mixed / sd[..., None]
        step = np.matvec(
            bread,
            np.vecmat((grid.weights * residuals).reshape(count, -1), levers.reshape(flat.shape)),
        )
        enough = TOLERANCE * np.sqrt(scale) + 1e-13 * np.abs(coef).max(axis=-1)
        moving = np.abs(step).max(axis=-1) > enough
        coef = coef + step
        if not moving.any():
            break
    slopes = scaled * (sd * grid.weights)[..., None]
    return GEESolution(
        np.where(moving[:, None], np.nan, coef), r, levers, residuals, bread, scale, slopes
    )


def _inverse_within(r: Array, pairs: Array) -> Array:
    """Invert r among each pattern's visits. An estimated r need not be positive definite."""
    inverses = invert(np.where(pairs, r, np.eye(r.shape[-1])))[0] * pairs
    if (failed := np.isnan(inverses).any(axis=(-2, -1))).any():
        inverses[failed] = np.linalg.pinv((r * pairs)[failed], hermitian=True)
    return inverses


def working_correlation(r: Array, weights: Array, structure: str) -> tuple[Array, Array]:
    """Fit a structure to the products of residuals by least squares. Also returns the scale.

    A pair of visits has the weight of the later one.
    """
    visits, seen = r.shape[-1], 1.0 * (weights > 0)
    products, counts = (r * seen).mT @ (r * weights), seen.mT @ weights
    scale = np.trace(products, axis1=-2, axis2=-1) / np.trace(counts, axis1=-2, axis2=-1)
    products, counts = np.triu(products / scale[:, None, None], 1), np.triu(counts, 1)
    lags = np.abs(np.subtract.outer(np.arange(visits), np.arange(visits)))
    if structure == "unstructured":
        upper = products / np.where(counts > 0, counts, 1)
        return upper + upper.mT + np.eye(visits), scale
    if structure == "ar1":
        by_lag = [
            (each * (lags == np.arange(1, visits)[:, None, None, None])).sum(axis=(-2, -1))
            for each in (products, counts)
        ]
        return _autoregression(*by_lag)[:, None, None] ** lags, scale
    total = products.sum(axis=(-2, -1)) / np.maximum(counts.sum(axis=(-2, -1)), 1e-300)
    return np.where(lags == 0, 1.0, (structure == "exchangeable") * total[:, None, None]), scale


def _autoregression(products: Array, counts: Array) -> Array:
    """The rho whose powers are closest to the mean product at each lag."""
    lags = np.arange(1, len(products) + 1)[:, None]
    low, high = np.full(products.shape[-1], -0.999), np.full(products.shape[-1], 0.999)
    for _ in range(45):
        pulse()
        rho = (low + high) / 2
        rising = (lags * rho ** (lags - 1) * (products - counts * rho**lags)).sum(axis=0) > 0
        low, high = np.where(rising, rho, low), np.where(rising, high, rho)
    return rho
