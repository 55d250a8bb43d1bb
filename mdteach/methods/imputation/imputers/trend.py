"""Matching that follows the trend where no donor is close.

Matching copies an observed value, so it keeps a variable's shape but can never go past the last
donor. Here a row whose donor is far away takes its own prediction, plus the residual of one of
the nearest donors, as long as that is a value that the variable could have.
"""

from dataclasses import dataclass

import numpy as np

from mdteach.methods.imputation.imputers.pmm import Resample
from mdteach.numerics.algebra.cross_products import KnownRows
from mdteach.numerics.arrays import Array, pick
from mdteach.numerics.drawing.matching import match_ranks

FAR = 0.05  # in residual SDs, between a row's prediction and its donor's
NEIGHBOURS = 30
# How far past the observed values a trend may go, in multiples of their range. With no limit, two
# variables that a row lacks can feed each other, through a log scale or a product, and explode.
FARTHEST = 2
FEW_VALUES = 12  # a scale with no more points than this has no others


@dataclass(frozen=True)
class Possible:
    """The values that a variable could take, as far as the observed ones show."""

    low: float
    high: float
    whole: bool
    points: Array | None = None  # the only values within the observed range, if it is a scale

    @classmethod
    def of(cls, values: Array) -> Possible:
        """A heap at either end is a floor or a ceiling. So is 0, and so are 1 and 100 if near."""
        least, most, whole = values.min(), values.max(), bool((values == np.rint(values)).all())
        heaped = [
            np.count_nonzero(values == end) > max(2, len(values) / 100) for end in (least, most)
        ]
        is_scale = whole and most - least < FEW_VALUES
        low = least if heaped[0] or is_scale else 0.0 if least >= 0 else -np.inf
        top = min((t for t in (0, 1, 100) if least >= 0 and 0.9 * t <= most <= t), default=np.inf)
        points, counts = np.unique(values, return_counts=True)
        repeats = np.count_nonzero(counts == 1) < len(values) / 20  # so a new value is unlikely
        high, reach = most if heaped[1] or is_scale else top, FARTHEST * (most - least)
        low, high = max(low, least - reach), min(high, most + reach)
        return cls(low, high, whole, points if repeats else None)

    def moved(self, values: Array, by: Array) -> Array:
        """A value stays as it is if it is at a limit, or if moving would take it to one."""
        moved = np.rint(values + by) if self.whole else values + by
        if (points := self.points) is not None:
            nearest = points[np.searchsorted((points[1:] + points[:-1]) / 2, moved)]
            moved = np.where((moved > points[0]) & (moved < points[-1]), nearest, moved)
        inside = (np.minimum(values, moved) > self.low) & (np.maximum(values, moved) < self.high)
        return np.where(inside, moved, values)


def on_scale(y: Array, logged: Array | bool) -> Array:
    """y, or its logarithm. Padding stays 0."""
    return np.log(y, out=y.copy(), where=logged & (y > 0)) if logged is not False else y


def pmm_trend(
    y: Array,
    x: Array | KnownRows,
    x_new: Array,
    rng: np.random.Generator,
    donors: int,
    possible: Possible,
    bends: bool = False,
    logged: Array | bool = False,
) -> Array:
    """As `pmm`, on a bootstrap sample of the observed rows.

    A trend that `bends` may go on, or level off. Each imputation draws how much of it to follow,
    which puts that doubt into the standard errors. If `logged`, the trend is in log y.
    """
    fit = Resample.of(on_scale(y, logged), x, x_new, rng)
    rows, pool, wanted, sizes, n = fit.rows, fit.pool, fit.wanted, fit.sizes, y.shape[-1]
    order, chosen = match_ranks(pool, wanted, donors, rng)
    donor = order.take(chosen).reshape(wanted.shape)
    values = pick(y, pick(rows, donor))

    far = np.abs(wanted - pick(pool, donor)) > FAR * np.sqrt(fit.rss / sizes)[..., None]
    if not (cells := np.flatnonzero(far & (x_new[..., 0] > 0))).size:
        return values
    chain, rank = np.divmod(chosen.ravel()[cells], n)
    size = sizes.take(chain)
    width = np.minimum(size, NEIGHBOURS)
    start = chain * n + np.minimum(np.maximum(rank - width // 2, 0), size - width)
    near = chain * n + order.take(
        start + rng.integers(width if size.min() < NEIGHBOURS else NEIGHBOURS, size=len(cells))
    )
    seen = y.take(chain * y.size // pool.size * n + rows.take(near))
    trust = rng.random(len(order))[chain] if bends else 1.0
    by = trust * (wanted.ravel()[cells] - pool.ravel()[near])
    if logged is not False:
        in_logs = np.broadcast_to(logged, (*pool.shape[:-1], 1)).ravel()[chain]
        by = np.where(in_logs, seen * np.expm1(by.clip(-30, 30)), by)
    values.ravel()[cells] = possible.moved(seen, by)
    return values
