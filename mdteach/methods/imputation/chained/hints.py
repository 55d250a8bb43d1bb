"""Rough tests of every curve and product at once, which say which are worth fitting."""

import numpy as np

from mdteach.numerics.arrays import Array, diagonal

# Single precision halves the work. What it suggests is then fitted in double precision.
ROUGH, TINY = np.float32, 1e-20


class Hints:
    """For some columns of weighted (..., n, width) rows. The first is 1, or 0 in padding."""

    def __init__(self, rows: Array, columns: list[int], weights: Array) -> None:
        present, self.weights = rows[..., 0], weights
        self.sizes, weights = np.maximum(present.sum(axis=-1), 1), weights.astype(ROUGH)
        # Each column is made contiguous, and arrays are reused, since the work is mostly memory.
        x = np.ascontiguousarray(rows.astype(ROUGH).mT[..., columns[1:], :])
        x -= x.sum(axis=-1, keepdims=True) / self.sizes[..., None, None].astype(ROUGH)
        if not present.all():
            x *= present[..., None, :].astype(ROUGH)
        total = np.maximum(weights.sum(axis=-1), TINY)[..., None, None]
        work = x * np.sqrt(weights)[..., None, :]
        products = work @ work.mT
        work *= x
        squares = work @ work.mT
        self.spreads = squares - products**2 / total
        self.varies = self.spreads > np.maximum(1e-4 * squares, 1e-9 * total)

        wave = x * x  # x / (1 + x^2) catches a bend that a square misses
        wave += 1
        np.divide(x, wave, out=wave)
        slope = np.matvec(np.multiply(wave, x, out=work), weights)
        slope /= np.maximum(diagonal(products), TINY)
        wave -= np.multiply(slope[..., None], x, out=work)
        self.wave_spreads = np.matvec(np.multiply(wave, wave, out=work), weights)
        self.x, self.wave, self._work = x, wave, work

    def __call__(self, residuals: Array) -> Array:
        """A chi-squared for the product of each two columns, and on the diagonal for a curve."""
        pull = self.weights * residuals
        spread = np.sqrt(np.vecdot(pull, residuals) / self.sizes)[..., None]
        pull = (pull / np.maximum(spread, 1e-300)).astype(ROUGH)
        scores = np.multiply(self.x, pull[..., None, :], out=self._work) @ self.x.mT
        chi2 = scores**2 / np.maximum(self.spreads, TINY)
        each, sizes = np.arange(chi2.shape[-1]), np.maximum(self.wave_spreads, TINY)
        chi2[..., each, each] += np.matvec(self.wave, pull) ** 2 / sizes
        chi2[..., each, each] /= 1.5  # a curve has two columns to pay for
        return np.where(self.varies, chi2, 0)
