"""Regress several outcomes that have gaps on the same predictors, for many weightings of the rows.

All that is needed of the rows is their cross-products within each pattern of missing values, so
leaving one out, as the jackknife does, changes only a few numbers.
"""

from dataclasses import dataclass

import numpy as np

from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array, diagonal, distinct_rows, zero_gaps
from mdteach.numerics.progress_bar import pulse

MAX_ROUNDS, TOLERANCE = 5_000, 1e-9


@dataclass(frozen=True)
class Multivariate:
    """For each weighting, the mean is x @ coef and the covariance is `cov`. NaN if it failed."""

    coef: Array  # (weightings, predictors, outcomes)
    cov: Array


def restricted_ml(x: Array, y: Array, weights: Array, start: Array) -> Multivariate:
    """By EM from the covariance `start`, with the coefficients among the missing data."""
    seen, which = distinct_rows(~np.isnan(y))
    p, t, rows = x.shape[1], y.shape[1], np.hstack([x, zero_gaps(y)])
    members = [np.flatnonzero(which == g) for g in range(len(seen))]
    squares = (rows[k, :, None] * rows[k, None] for k in members)
    products = np.stack(
        [np.tensordot(weights[:, k], s, 1) for k, s in zip(members, squares, strict=True)], axis=1
    )
    counts = np.stack([weights[:, k].sum(axis=1) for k in members], axis=1)[..., None, None]
    both, n = seen[:, :, None] & seen[:, None], counts[:, seen.any(axis=1)].sum(axis=1)
    xx = products[..., :p, :p].reshape(len(weights), len(seen), -1)

    def swapped(blocks: Array, a: int, b: int, c: int, d: int) -> Array:
        """From axes (a, b) by (c, d) to (a, c) by (b, d)."""
        return blocks.reshape(-1, a, b, c, d).swapaxes(2, 3).reshape(-1, a * c, b * d)

    cov = np.broadcast_to(start, (len(weights), t, t))
    for _ in range(MAX_ROUNDS):
        pulse()
        precisions = invert(np.where(both, cov[:, None], np.eye(t)))[0] * both
        coef_cov = invert(swapped(xx.mT @ precisions.reshape(*xx.shape[:2], -1), p, p, t, t))[0]
        pull = (products[..., :p, p:] @ precisions).sum(axis=1).reshape(len(weights), -1)
        coef = np.matvec(coef_cov, pull).reshape(-1, p, t)

        to_residuals = np.concatenate([-coef, np.broadcast_to(np.eye(t), cov.shape)], 1)[:, None]
        squared = to_residuals.mT @ products @ to_residuals
        squared += (xx @ swapped(coef_cov, p, t, p, t)).reshape(squared.shape)
        step = cov @ (precisions @ squared @ precisions - counts * precisions).sum(axis=1) @ cov / n
        cov = cov + (step + step.mT) / 2
        sds = np.sqrt(np.abs(diagonal(cov)))
        moving = (np.abs(step) > TOLERANCE * sds[..., None] * sds[:, None]).any(axis=(1, 2))
        if not moving.any():
            break
    return Multivariate(np.where(moving[:, None, None], np.nan, coef), cov)


def complete(residuals: Array, gaps: Array, whitener: Array, noise: Array | None = None) -> Array:
    """Fill the (rows, k) gaps of (draws, rows, k) normal residuals, given the rest of each row.

    `whitener` turns a row into independent standard normals. With no `noise` a missing value gets
    its mean.
    """
    precision, filled = whitener.mT @ whitener, np.where(gaps, 0, residuals)
    patterns, which = distinct_rows(gaps)
    for g, lacks in enumerate(map(np.flatnonzero, patterns)):
        if len(lacks):
            rows = np.flatnonzero(which == g)
            cov = np.linalg.inv(precision[:, lacks[:, None], lacks])
            values = -filled[:, rows] @ precision[..., lacks] @ cov
            if noise is not None:
                values += noise[:, rows[:, None], lacks] @ np.linalg.cholesky(cov).mT
            filled[:, rows[:, None], lacks] = values
    return filled
