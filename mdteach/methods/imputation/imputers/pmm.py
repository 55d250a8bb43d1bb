"""Predictive mean matching: copy the value of an observed row whose prediction is close."""

from dataclasses import dataclass

import numpy as np

from mdteach.methods.imputation.imputers.norm import Fitted, regression
from mdteach.numerics.algebra.cross_products import KnownRows
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array, pick
from mdteach.numerics.drawing.bootstrap import resample
from mdteach.numerics.drawing.matching import ABSENT, match
from mdteach.numerics.drawing.sampling import draw_regression


@dataclass(frozen=True)
class Resample:
    """A regression on a bootstrap sample of the observed rows."""

    rows: Array  # which were picked
    pool: Array  # their predictions
    wanted: Array  # the predictions of the rows to fill
    rss: Array
    sizes: Array  # how many rows are not padding

    @classmethod
    def of(cls, y: Array, x: Array | KnownRows, x_new: Array, rng: np.random.Generator) -> Resample:
        """Draw the sample, and fit it."""
        batch, n = x_new.shape[:-2], y.shape[-1]
        if isinstance(x, KnownRows):
            rows, counts = resample(np.ones(n, dtype=bool), batch, rng)
            fitted = x.times(coef := x.resampled(y, counts))
            rss = np.vecdot(counts, (y - fitted) ** 2)
            return cls(rows, pick(fitted, rows), np.matvec(x_new, coef), rss, np.full(batch, n))
        rows, counts = resample(x[..., 0], batch, rng)
        fit = least_squares(x, y, counts)
        sizes = np.full(batch, n if x[..., -1, 0].all() else x[..., 0].sum(axis=-1).clip(1), int)
        pool = without_padding(pick(np.matvec(x, fit.coef), rows), x)
        return cls(rows, pool, np.matvec(x_new, fit.coef), fit.rss, sizes)


def pmm(
    y: Array, x: Array | KnownRows, x_new: Array, rng: np.random.Generator, donors: int = 5
) -> Array:
    """Fit to a bootstrap sample of the observed rows, and match among that sample.

    Resampling the donors carries the uncertainty about who they should be, which matters where
    they are few.
    """
    fit = Resample.of(y, x, x_new, rng)
    return pick(y, pick(fit.rows, match(fit.pool, fit.wanted, donors, rng)))


def pmm_type1(
    y: Array,
    x: Array,
    x_new: Array,
    rng: np.random.Generator,
    donors: int = 5,
    fitted: Fitted | None = None,
) -> Array:
    """Place donors by the least-squares coefficients, and recipients by a posterior draw."""
    fit, df = fitted or regression(y, x)
    drawn, _ = draw_regression(fit, df, rng, x_new.shape[:-2])
    pool = without_padding(np.matvec(x, fit.coef), x)
    pool = np.broadcast_to(pool, (*x_new.shape[:-2], pool.shape[-1]))
    return pick(y, match(pool, np.matvec(x_new, drawn), donors, rng))


def without_padding(predictions: Array, x: Array) -> Array:
    """Put the rows that are only padding out of every recipient's reach."""
    return predictions if x[..., -1, 0].all() else np.where(x[..., 0] > 0, predictions, ABSENT)
