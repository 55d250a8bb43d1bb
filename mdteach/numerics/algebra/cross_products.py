"""Regressions among the columns of a large table, from cross-products that are kept up to date.

Each step of a chain changes few cells and leaves out few rows. So X'X is found by subtracting those
rows from the whole table's, and the rows that remain are never copied.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf

from mdteach.numerics.algebra.least_squares import LeastSquares
from mdteach.numerics.algebra.table import Table
from mdteach.numerics.arrays import Array, diagonal, invert_triangles

ALIASED_BELOW = 1e-11  # a column's mean square, after removing the columns before it


@dataclass(frozen=True)
class KnownRows:
    """Stands for x: some rows and columns of a table whose columns have SDs of up to about 1."""

    table: Table
    rows: Array
    products: Array  # (..., p, p): of all the columns, in those rows
    used: Array  # (p,): any other column gets a coefficient of 0
    outcome: Array | None = None  # if y is the first columns times these weights: it saves a pass

    def beside(self, more: Array) -> KnownRows:
        """With some further columns."""
        present = np.zeros(more.shape[-2])
        present[self.rows] = 1
        table = self.table.beside(more)
        below = table.totals(more.mT * present)
        above = np.concatenate([self.products, below[..., : len(self.used)].mT], axis=-1)
        used = np.append(self.used, np.ones(more.shape[-1], dtype=bool))
        products = np.concatenate([above, below], axis=-2)
        return KnownRows(table, self.rows, products, used, self.outcome)

    def times(self, coef: Array) -> Array:
        """X b."""
        return self.table.times(coef[..., None, :])[..., 0, :].take(self.rows, axis=-1)

    def _totals(self, y: Array) -> Array:
        """X'y."""
        spread = np.zeros((*self.products.shape[:-2], 1, self.table.rows))
        each = np.broadcast_to(y, (*spread.shape[:-2], len(self.rows))).reshape(-1, len(self.rows))
        for whole, part in zip(spread.reshape(len(each), -1), each, strict=True):
            whole[self.rows] = part
        return self.table.totals(spread)[..., 0, :]

    def _coefficients(self, y: Array) -> Array:
        if self.outcome is None:
            return self._solved(self._totals(y))
        return self._solved(self.products[..., : len(self.outcome)] @ self.outcome)

    def _solved(self, totals: Array) -> Array:
        """inverse(X'X) totals."""
        coef = totals * self.kept
        for row, (triangle, _) in zip(coef.reshape(-1, len(self.used)), self._factors, strict=True):
            row[:] = dtrsv(triangle, dtrsv(triangle, row, lower=True), lower=True, trans=True)
        return coef

    def least_squares(self, y: Array) -> LeastSquares:
        """The regression of y on x."""
        coef = self._coefficients(y)
        triangles = np.triu([triangle.T for triangle, _ in self._factors])
        root = invert_triangles(triangles).reshape(self.products.shape) * self.kept[..., None]
        if self.outcome is None:
            rss = np.square(y - self.times(coef)).sum(axis=-1)
        else:
            residual = -coef  # as weights on the columns
            residual[..., : len(self.outcome)] += self.outcome
            rss = np.maximum(np.vecdot(residual, np.matvec(self.products, residual)), 0)
        return LeastSquares(coef, root, rss, ~self.kept)

    def resampled(self, y: Array, counts: Array) -> Array:
        """The coefficients for a bootstrap sample: one Newton step from those for all the rows."""
        coef = self._coefficients(y)
        # Residuals are smaller than errors, which matters when the columns are many.
        n, rank = len(self.rows), self.kept.sum(axis=-1, keepdims=True)
        shift = self._solved(self._totals(counts * (y - self.times(coef))))
        return coef + shift * np.sqrt(n / np.maximum(n - rank, 1))

    @cached_property
    def _factors(self) -> list[tuple[Array, Array]]:
        each = self.products.reshape(-1, *self.products.shape[-2:])
        least = np.sqrt(ALIASED_BELOW * np.maximum(diagonal(each), len(self.rows)))
        return [_factor(own, self.used, floor) for own, floor in zip(each, least, strict=True)]

    @cached_property
    def kept(self) -> Array:
        """Which columns are used, and are not combinations of those before them."""
        return np.reshape([kept for _, kept in self._factors], self.products.shape[:-1])


def _factor(products: Array, used: Array, least: Array) -> tuple[Array, Array]:
    """Cholesky's lower triangle, and the columns in it. Any other is made unrelated to the rest."""
    kept = used.copy()
    while True:
        matrix = products.copy()
        for column in (~kept).nonzero()[0]:
            matrix[column] = matrix[:, column] = 0
            matrix[column, column] = 1
        triangle, failed = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        aliased = (triangle.diagonal() < least) & kept
        if failed:
            aliased[failed - 1] = True
        if not aliased.any():
            return triangle, kept
        kept[aliased.argmax()] = False
