"""Regressions among the columns of a large table, from cross-products that are kept up to date.

Each step of a chain changes few cells and leaves out few rows. So X'X is found by subtracting those
rows from the whole table's, and the rows that remain are never copied.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from mdteach.numerics.algebra.least_squares import LeastSquares
from mdteach.numerics.arrays import Array, invert_triangles

ALIASED_BELOW = 1e-11  # a column's mean square, after removing the columns before it


@dataclass(frozen=True)
class KnownRows:
    """Stands for x: some rows and columns of a table whose columns have SDs of up to about 1."""

    blocks: list[Array]  # the table, in (..., rows, columns) parts that lie side by side
    rows: Array
    products: Array  # (..., p, p): of all the columns, in those rows
    used: Array  # (p,): any other column gets a coefficient of 0
    outcome: Array | None = None  # if y is the first columns times these weights: it saves a pass

    def beside(self, more: Array) -> KnownRows:
        """With some further columns."""
        present = np.zeros(more.shape[-2])
        present[self.rows] = 1
        blocks, kept = [*self.blocks, more], more.mT * present
        below = np.concatenate([kept @ block for block in blocks], axis=-1)
        above = np.concatenate([self.products, below[..., : len(self.used)].mT], axis=-1)
        used = np.append(self.used, np.ones(more.shape[-1], dtype=bool))
        products = np.concatenate([above, below], axis=-2)
        return KnownRows(blocks, self.rows, products, used, self.outcome)

    def times(self, coef: Array) -> Array:
        """X b."""
        width = self.blocks[0].shape[-1]
        total = np.matvec(self.blocks[0], coef[..., :width])
        for block in self.blocks[1:]:
            total += np.matvec(block, coef[..., width : (width := width + block.shape[-1])])
        return total.take(self.rows, axis=-1)

    def _totals(self, y: Array) -> Array:
        """X'y."""
        spread = np.zeros((*y.shape[:-1], self.blocks[0].shape[-2]))
        for whole, part in zip(*(a.reshape(-1, a.shape[-1]) for a in (spread, y)), strict=True):
            whole[self.rows] = part
        return np.concatenate([np.vecmat(spread, block) for block in self.blocks], axis=-1)

    def _coefficients(self, y: Array) -> Array:
        if self.outcome is None:
            return self._solved(self._totals(y))
        return self._solved(self.products[..., : len(self.outcome)] @ self.outcome)

    def _solved(self, totals: Array) -> Array:
        """inverse(X'X) totals."""
        coef = np.empty_like(totals)
        for k, (triangle, kept) in zip(np.ndindex(coef.shape[:-1]), self._factors, strict=True):
            coef[k] = dpotrs(triangle, totals[k] * kept)[0]
        return coef

    def least_squares(self, y: Array) -> LeastSquares:
        """The regression of y on x."""
        coef = self._coefficients(y)
        triangles = np.array([triangle for triangle, _ in self._factors])
        root = invert_triangles(triangles).reshape(self.products.shape) * self._kept[..., None]
        if self.outcome is None:
            rss = np.square(y - self.times(coef)).sum(axis=-1)
        else:
            residual = -coef  # as weights on the columns
            residual[..., : len(self.outcome)] += self.outcome
            rss = np.maximum(np.vecdot(residual, np.matvec(self.products, residual)), 0)
        return LeastSquares(coef, root, rss, ~self._kept)

    def resampled(self, y: Array, counts: Array) -> Array:
        """The coefficients for a bootstrap sample: one Newton step from those for all the rows."""
        coef = self._coefficients(y)
        # Residuals are smaller than errors, which matters when the columns are many.
        n, rank = len(self.rows), self._kept.sum(axis=-1, keepdims=True)
        shift = self._solved(self._totals(counts * (y - self.times(coef))))
        return coef + shift * np.sqrt(n / np.maximum(n - rank, 1))

    @cached_property
    def _factors(self) -> list[tuple[Array, Array]]:
        each = self.products.reshape(-1, *self.products.shape[-2:])
        return [_factor(products, self.used, len(self.rows)) for products in each]

    @cached_property
    def _kept(self) -> Array:
        return np.reshape([kept for _, kept in self._factors], self.products.shape[:-1])


def _factor(products: Array, used: Array, n: int) -> tuple[Array, Array]:
    """Cholesky's triangle, and the columns in it. Any other is made unrelated to the rest."""
    kept, least = used.copy(), ALIASED_BELOW * np.maximum(products.diagonal(), n)
    while True:
        matrix, out = products.copy(), np.flatnonzero(~kept)
        matrix[out] = matrix[:, out] = 0
        matrix[out, out] = 1
        triangle, failed = dpotrf(matrix.T, overwrite_a=True)
        aliased = (triangle.diagonal() ** 2 < least) & kept
        if failed:
            aliased[failed - 1] = True
        if not aliased.any():
            return triangle, kept
        kept[aliased.argmax()] = False
