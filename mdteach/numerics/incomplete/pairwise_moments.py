"""Moments of data with missing values, each from the rows that have the variables it needs."""

import numpy as np

from mdteach.numerics.arrays import Array, diagonal, observed_mean, zero_gaps


class PairwiseMoments:
    """Means and pairwise covariances of (..., n, p) data with gaps, under any row weights."""

    def __init__(self, z: Array) -> None:
        self.p = z.shape[-1]
        self.shift = observed_mean(z, axis=-2)  # centring first keeps the digits of a covariance
        self.columns = np.concatenate([zero_gaps(z - self.shift).mT, ~np.isnan(z).mT], axis=-2)

    def __call__(self, weights: Array) -> tuple[Array, Array, Array]:
        """From (b, n) weights: the means (..., b, p), covariances and counts (..., b, p, p)."""
        p, rows = self.p, self.columns.shape[-1]
        batch = self.columns.shape[:-2]
        sums = np.empty((2 * p, 2 * p, *batch, len(weights)))
        for j in range(2 * p):
            products = np.moveaxis(self.columns[..., j:, :] * self.columns[..., [j], :], -2, 0)
            totals = (products.reshape(-1, rows) @ weights.T).reshape(2 * p - j, *batch, -1)
            sums[j, j:] = sums[j:, j] = totals
        sums = np.moveaxis(sums, (0, 1), (-2, -1))
        products, totals, counts = sums[..., :p, :p], sums[..., :p, p:], sums[..., p:, p:]
        n = np.where(counts > 1, counts, np.nan)
        cov = (products - totals * totals.mT / n) / (n - 1)
        return diagonal(totals) / diagonal(n) + self.shift, cov, counts


def pairwise_correlations(z: Array) -> tuple[Array, Array]:
    """Of (n, p) data with missing values, and their counts. NaN where a pair does not both vary."""
    seen, z = (~np.isnan(z)).astype(float), zero_gaps(z)
    counts = seen.T @ seen
    z -= seen * (z.sum(axis=0) / np.maximum(diagonal(counts), 1))  # centring keeps the digits
    totals, squares = z.T @ seen, (z * z).T @ seen
    means = totals / np.maximum(counts, 1)
    spread = squares - totals * means
    spread = np.where(spread > 1e-12 * squares, spread, np.nan)
    r = (z.T @ z - totals * means.T) / np.sqrt(spread) / np.sqrt(spread.T)
    return np.where(np.eye(len(r)), np.sign(r), r.clip(-1, 1)), counts.astype(int)
