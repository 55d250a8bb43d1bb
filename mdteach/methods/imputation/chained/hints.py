"""Rough tests of every curve and product at once, which say which are worth fitting."""

import numpy as np

from mdteach.numerics.arrays import Array


class Hints:
    """For weighted (..., n, 1 + p) rows, whose first column is 1, or 0 in padding."""

    def __init__(self, x: Array, weights: Array) -> None:
        present, self.weights = x[..., 0], weights
        self.sizes = np.maximum(present.sum(axis=-1), 1)
        # Each column is made contiguous, and arrays are reused, since the work is mostly memory.
        x = np.array(x[..., 1:].mT, order="C")
        x -= x.sum(axis=-1, keepdims=True) / self.sizes[..., None, None]
        if not present.all():
            x *= present[..., None, :]
        total = np.maximum(weights.sum(axis=-1), 1e-300)[..., None, None]
        work = x * np.sqrt(weights)[..., None, :]
        products = work @ work.mT
        work *= x
        self.spreads = work @ work.mT - products**2 / total
        self.varies = self.spreads > 1e-9 * total

        wave = x * x  # x / (1 + x^2) catches a bend that a square misses
        wave += 1
        np.divide(x, wave, out=wave)
        slope = np.matvec(np.multiply(wave, x, out=work), weights)
        slope /= np.maximum(products.diagonal(axis1=-2, axis2=-1), 1e-300)
        wave -= np.multiply(slope[..., None], x, out=work)
        self.wave_spreads = np.matvec(np.multiply(wave, wave, out=work), weights)
        self.x, self.wave, self._work = x, wave, work

    def __call__(self, residuals: Array) -> Array:
        """A chi-squared for the product of each two columns, and on the diagonal for a curve."""
        pull = self.weights * residuals
        variance = (np.vecdot(pull, residuals) / self.sizes)[..., None]
        scores = np.multiply(self.x, pull[..., None, :], out=self._work) @ self.x.mT
        chi2 = scores**2 / np.maximum(self.spreads * variance[..., None], 1e-300)
        each, sizes = np.arange(chi2.shape[-1]), np.maximum(self.wave_spreads * variance, 1e-300)
        chi2[..., each, each] += np.matvec(self.wave, pull) ** 2 / sizes
        chi2[..., each, each] /= 1.5  # a curve has two columns to pay for
        return np.where(self.varies, chi2, 0)
