"""Rows of data with missing values, arranged by their pattern of missing values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdteach.numerics.algebra.sweep import square_root
from mdteach.numerics.arrays import Array, distinct_rows, sum_by_group, zero_gaps


@dataclass(frozen=True)
class GapGroup:
    """The rows that lack the same number q of columns."""

    patterns: Array  # (patterns, q): the columns that each lacks
    rows: Array
    which: Array  # each row's pattern
    pairs: Array  # (patterns, q, q): where each one's block is in a flattened covariance matrix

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
        patterns, which = distinct_rows(self.gaps)
        sizes, groups = patterns.sum(axis=1), []
        of_rows = sizes[which]
        for q in sorted(set(sizes.tolist()) - {0}):
            (own,), (rows,) = (sizes == q).nonzero(), (of_rows == q).nonzero()
            lacks = patterns[own].nonzero()[1].reshape(-1, q)
            pairs = patterns.shape[1] * lacks[:, :, None] + lacks[:, None, :]
            groups.append(GapGroup(lacks, rows, own.searchsorted(which[rows]), pairs))
        return groups

    @cached_property
    def cells(self) -> list[Array]:
        """Where each group's missing values are in the flattened rows: (rows, q)."""
        return [self.gaps.shape[1] * group.rows[:, None] + group.columns for group in self.groups]

    @cached_property
    def pairs(self) -> Array:
        """Those of every group, end to end."""
        return np.concatenate([np.zeros(0, int), *(group.pairs.ravel() for group in self.groups)])

    @cached_property
    def people_by_pattern(self) -> Array:
        """How many people have the pattern of each of `pairs`."""
        return self.by_pattern(self.people)

    def by_pattern(self, counts: Array) -> Array:
        """Add up (..., rows) by pattern, and give each of `pairs` the total of its own."""
        which, owners = self._patterns
        return sum_by_group(counts[..., None], which, which.max() + 1)[..., 0].take(owners, axis=-1)

    @cached_property
    def _patterns(self) -> tuple[Array, Array]:
        """The pattern of each row and of each pair, numbered on from 0 for a complete row."""
        which, pairs = np.zeros(len(self.gaps), dtype=np.intp), [0]
        for group in self.groups:
            which[group.rows] = len(pairs) + group.which
            pairs += [group.pairs[0].size] * len(group.pairs)
        return which, np.repeat(np.arange(len(pairs)), pairs)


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
    common = np.flatnonzero(most > width)
    products = np.empty((studies, len(common), width, width))
    for study, k in np.ndindex(products.shape[:2]):
        block = ordered[(start := starts[study, common[k]]) : start + sizes[study, common[k]]]
        products[study, k] = block.T @ block
    roots = (square_root(products) * ~patterns[common, None]).reshape(studies, -1, width)
    rare = np.repeat(np.arange(len(patterns)), most * (most <= width))
    rank = np.arange(len(rare)) - np.searchsorted(rare, rare)
    present = rank < sizes[:, rare]
    kept = ordered[(starts[:, rare] + rank) * present] * present[..., None]
    sources = np.concatenate([common.repeat(width), rare])
    return GapRows(np.concatenate([roots, kept], axis=1), patterns[sources])
