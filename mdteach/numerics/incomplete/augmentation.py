"""The two steps of data augmentation for a normal chain, in several Markov chains at once.

They pass the parameters as a root R of the chain's quadratic form, Q = R' R. Its rows are the
residuals of the regressions, each over its SD.
"""

import numpy as np

from mdteach.numerics.algebra.sweep import eliminate
from mdteach.numerics.arrays import Array, diagonal
from mdteach.numerics.incomplete.gap_rows import GapGroup, GapRows


class MissingCells:
    """The missing values of some rows, column after column. Draws for them are (chains, cells).

    Every chain has the same observed values, so no chain needs a completed copy of the rows.
    """

    def __init__(self, rows: GapRows) -> None:
        self._groups, self._width = rows.groups, rows.gaps.shape[1]
        sizes = rows.gaps.sum(axis=0)
        self.columns, self._ends = np.flatnonzero(sizes), np.cumsum(sizes)
        self.sizes = sizes[self.columns]
        # For each of those columns, the observed values of the rows that lack it.
        self._beside = [rows.values[rows.gaps[:, j]].T.copy() for j in self.columns]
        # Where each group's cells are among all the cells, (q, rows), and the way back.
        places = np.cumsum(rows.gaps.T).reshape(self._width, -1) - 1
        self._places = [
            places[group.columns, group.rows[:, None]].T.copy() for group in rows.groups
        ]
        self._order = np.argsort(np.concatenate([np.zeros(0, int), *map(np.ravel, self._places)]))
        self._pairs, self._slots, self._starts = self._find_pairs()

    def _find_pairs(self) -> tuple[Array, Array, Array]:
        """Every two cells of a row, sorted by cross-product; those products; where each begins."""
        pairs = [places[np.vstack(np.triu_indices(len(places), 1))] for places in self._places]
        cells = np.hstack([np.zeros((2, 0), int), *(each.reshape(2, -1) for each in pairs)])
        down, across = self.columns.repeat(self.sizes)[cells]
        slots = (self._width * down + across).astype(np.min_scalar_type(self._width**2))
        order = np.argsort(slots, kind="stable")
        distinct, starts = np.unique(slots[order], return_index=True)
        return cells.take(order, axis=1), distinct, starts

    def by_column(self, drawn: Array) -> list[Array]:
        """The cells of each of `columns`."""
        ends = self._ends[self.columns].tolist()
        return [drawn[:, start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def draw(self, root: Array, rng: np.random.Generator) -> Array:
        """The I-step: draw each missing value, given the rest of its row."""
        form, pulls = root.mT @ root, np.empty((len(root), self._ends[-1]))  # Q, and Q u
        for j, beside, own in zip(self.columns, self._beside, self.by_column(pulls), strict=True):
            np.matmul(form[:, j], beside, out=own)
        drawn = [pulls[:, :0]]
        for group, places in zip(self._groups, self._places, strict=True):
            noise = rng.standard_normal((len(root), *group.columns.shape)).mT
            values = _given_the_rest(form, group, pulls.take(places, axis=1), noise)
            drawn.append(values.reshape(len(root), -1))
        return np.concatenate(drawn, axis=1).take(self._order, axis=1)

    def products(self, drawn: Array) -> Array:
        """What the draws add to the sum of u u'."""
        half = np.zeros((len(drawn), self._width, self._width))
        for j, beside, own in zip(self.columns, self._beside, self.by_column(drawn), strict=True):
            half[:, j] = own @ beside.T
            half[:, j, j] = np.vecdot(own, own) / 2
        shared = drawn.take(self._pairs[0], axis=1) * drawn.take(self._pairs[1], axis=1)
        half.reshape(len(half), -1)[:, self._slots] += np.add.reduceat(shared, self._starts, axis=1)
        return half + half.mT


def _given_the_rest(form: Array, group: GapGroup, pull: Array, noise: Array) -> Array:
    """With Q's block for the missing values as U' U, they are inverse(U) (z - inverse(U') Q u).

    The triangles are many and small, so the rows go along the last axis and are solved together.
    U is taken as its diagonal times a triangle with 1s there, which saves the divisions.
    """
    blocks = form.reshape(len(form), -1).take(group.pairs.T, axis=-1)
    eliminate(by_pattern := blocks.transpose(0, 3, 1, 2))
    pivots, size = diagonal(by_pattern).mT, pull.shape[1]
    slopes = [
        (blocks[:, j, j + 1 :] / pivots[:, j, None]).take(group.which, axis=-1)
        for j in range(size - 1)
    ]
    for j, slope in enumerate(slopes):
        pull[:, j + 1 :] -= slope * pull[:, j, None]
    scale = (1 / np.sqrt(pivots)).take(group.which, axis=-1)
    pull *= scale
    drawn = np.subtract(noise, pull, out=pull)
    drawn *= scale
    for j in reversed(range(size - 1)):
        drawn[:, j] -= np.einsum("ckr,ckr->cr", slopes[j], drawn[:, j + 1 :])
    return drawn


def draw_root(products: Array, n: int, given: int, rng: np.random.Generator) -> Array:
    """The P-step: every regression at once, from the sum of u u', by Bartlett's decomposition."""
    count, _, width = products.shape
    noise = rng.standard_normal((count, width, width)) * np.tri(width, k=-1).T
    each = np.arange(width)
    noise[:, each, each] = np.sqrt(rng.chisquare(n - each, (count, width)))
    return np.linalg.solve(np.linalg.cholesky(products, upper=True), noise).mT[:, given:]
