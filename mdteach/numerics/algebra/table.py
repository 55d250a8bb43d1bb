"""A tall matrix of predictors, stored so that products with it are quick.

A category of 30 levels makes 29 columns, but in each row it says only one thing: which level. So
such columns are kept as a sparse matrix with a single 1 for each row and category.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mdteach.numerics.arrays import Array


class Categories:
    """The columns that some categories make.

    Parameters
    ----------
    coding
        (levels, p): what each level of each category puts in the table's row.
    shape
        The number of rows, and of categories.
    """

    def __init__(self, coding: csr_array, shape: tuple[int, int]) -> None:
        cells = shape[0] * shape[1]
        starts = np.arange(0, cells + 1, shape[1], dtype=np.int32)
        parts = np.ones(cells), np.zeros(cells, np.int32), starts
        self._has = csr_array(parts, (shape[0], coding.shape[0]))
        self._coding, self._decoding, self.width = coding, coding.T, coding.shape[1]

    def write(self, category: int, rows: Array | slice, codes: Array) -> None:
        """Give these rows their levels, as rows of `coding`."""
        self._has.indices.reshape(self._has.shape[0], -1)[rows, category] = codes

    def times(self, coef: Array) -> Array:
        """X b for each row b of (k, p) coefficients."""
        return np.transpose(self._has @ (self._coding @ coef.T))

    def totals(self, values: Array) -> Array:
        """X'v for each row v of (k, n) values."""
        return np.transpose(self._decoding @ (self._has.T @ values.T))


@dataclass(frozen=True)
class Table:
    """Stands for a stack of (n, p) matrices."""

    numbers: Array  # (..., plain columns, n), in which order BLAS multiplies them most quickly
    places: Array  # where those are among the p columns
    width: int
    categories: Array | None = None  # (...,): the `Categories` that make the other columns

    @classmethod
    def of(cls, x: Array) -> Table:
        """With every column as it is."""
        return cls(x.mT, np.arange(x.shape[-1]), x.shape[-1])

    @property
    def rows(self) -> int:
        """n."""
        return int(self.numbers.shape[-1])

    def __getitem__(self, k: tuple[int, ...]) -> Table:
        """One of the stack."""
        index: Any = (*k, ...)  # the dots keep even a single item in an array
        own = None if self.categories is None else self.categories[index]
        return replace(self, numbers=self.numbers[k], categories=own)

    def beside(self, more: Array) -> Table:
        """With some further (..., n, columns)."""
        added = self.width + np.arange(more.shape[-1])
        numbers = np.concatenate([self.numbers, more.mT], axis=-2)
        return Table(
            numbers, np.append(self.places, added), self.width + len(added), self.categories
        )

    def times(self, coef: Array) -> Array:
        """X b for each row b of (..., k, p) coefficients: (..., k, n)."""
        total = coef.take(self.places, axis=-1) @ self.numbers
        for k, own in self._each():
            total[k] += own.times(coef[k][:, : own.width])
        return total

    def totals(self, values: Array) -> Array:
        """X'v for each row v of (..., k, n) values: (..., k, p)."""
        found = np.zeros((*values.shape[:-1], self.width))
        for k, own in self._each():
            found[k][:, : own.width] = own.totals(values[k])
        found[..., self.places] = values @ self.numbers.mT
        return found

    def _each(self) -> list[tuple[tuple[int, ...], Categories]]:
        return [] if self.categories is None else list(np.ndenumerate(self.categories))
