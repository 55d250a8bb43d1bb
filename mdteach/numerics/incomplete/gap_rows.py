"""Rows of data with missing values, arranged by their pattern of missing values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdteach.numerics.algebra.sweep import square_root
from mdteach.numerics.arrays import Array, distinct_rows, zero_gaps


@dataclass(frozen=True)
class GapGroup:
    """The rows that lack the same number q of columns."""

    patterns: Array  # (patterns, q): the columns that each lacks
    rows: Array
    which: Array  # each row's pattern

    @cached_property
    def columns(self) -> Array:
        """The columns that each row lacks: (rows, q)."""
        return self.patterns[self.which]


@dataclass(frozen=True)
class GapRows:
    """Values whose missing values are in the same places throughout a stack.

    The square of a row's first column is the number of people it stands for: 1, unless condensed.
    """

    values: Array  # (..., rows, columns), 0 in the missing values
    gaps: Array  # (rows, columns)

    @cached_property
    def people(self) -> Array:
        """How many people each row stands for."""
        return self.values[..., 0] ** 2

    @cached_property
    def groups(self) -> list[GapGroup]:
        """The incomplete rows, grouped so that each group's matrices have one size."""
        counts, groups = self.gaps.sum(axis=1), []
        for q in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == q)
            patterns, which = distinct_rows(self.gaps[rows])
            groups.append(GapGroup(np.nonzero(patterns)[1].reshape(-1, q), rows, which))
        return groups


def condense(data: Array, given: int) -> GapRows:
    """Replace the rows of each common pattern by a few that have the same cross-products.

    A normal likelihood sees nothing else, so an EM step then costs nothing for each person.
    `data` is (studies, rows, columns) with NaN in the missing values. A row that has only the first
    `given` columns says nothing, and is left out.
    """
    studies, n, width = data.shape
    patterns, which = distinct_rows(np.isnan(data).reshape(-1, width))
    cell = which + len(patterns) * np.repeat(np.arange(studies), n)
    order = np.argsort(cell.astype(np.min_scalar_type(cell.max())), kind="stable")
    ordered = zero_gaps(data.reshape(-1, width).take(order, axis=0))
    sizes = np.bincount(cell, minlength=studies * len(patterns)).reshape(studies, -1)
    starts = (np.cumsum(sizes) - sizes.ravel()).reshape(sizes.shape)

    most = sizes.max(axis=0) * ~patterns[:, given:].all(axis=1)
    parts, sources = [], []
    for k in np.flatnonzero(most > width):
        blocks = (ordered[a : a + size] for a, size in zip(starts[:, k], sizes[:, k], strict=True))
        parts.append(square_root(np.array([block.T @ block for block in blocks])) * ~patterns[k])
        sources.append(np.full(width, k))
    rare = np.repeat(np.arange(len(patterns)), most * (most <= width))
    rank = np.arange(len(rare)) - np.searchsorted(rare, rare)
    present = rank < sizes[:, rare]
    parts.append(ordered[(starts[:, rare] + rank) * present] * present[..., None])
    return GapRows(np.concatenate(parts, axis=1), patterns[np.concatenate([*sources, rare])])
