"""The bootstrap, with a resample held as a count for each row."""

import numpy as np

from mdteach.numerics.arrays import Array, end_to_end, observed_mean, zero_gaps


def resample_counts(rows: int, resamples: int, rng: np.random.Generator) -> Array:
    """How often each row appears in each resample: (resamples, rows)."""
    return _counted(rng.integers(rows, size=(resamples, rows)))


def resample(
    present: Array, batch: tuple[int, ...], rng: np.random.Generator
) -> tuple[Array, Array]:
    """Resample the rows that are `present`, which come first: the picks, and each row's count."""
    n = present.shape[-1]
    uniform = rng.random((*batch, n))
    if present[..., -1].all():
        picks = (uniform * n).astype(np.intp)
    else:  # padding picks itself
        picks = (uniform * present.sum(axis=-1, keepdims=True)).astype(np.intp)
        picks = np.where(present > 0, picks, np.arange(n))
    return picks, _counted(picks)


def _counted(picks: Array) -> Array:
    counts = np.bincount(end_to_end(picks, picks.shape).ravel(), minlength=picks.size)
    return counts.reshape(picks.shape).astype(float)


def replicate_cov(replicates: Array) -> Array:
    """The covariance of (..., b, p) estimates, leaving out the resamples that failed."""
    centred = zero_gaps(replicates - observed_mean(replicates, axis=-2))
    count = (~np.isnan(replicates[..., :1])).sum(axis=-2, keepdims=True)
    return centred.mT @ centred / np.maximum(count - 1, 1)
