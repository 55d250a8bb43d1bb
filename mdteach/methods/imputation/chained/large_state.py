"""The chains of one large study, kept in the forms that make each step quick."""

import numpy as np
from scipy.sparse import csr_array

from mdteach.methods.imputation.chained.state import Encoding, State
from mdteach.numerics.algebra.cross_products import KnownRows
from mdteach.numerics.algebra.table import Categories, Table
from mdteach.numerics.arrays import Array

SPARSE_FROM = 4  # columns of one category


class LargeState(State):
    """It also has the rows as a `Table`, and the cross-products of those that models learn from."""

    def __init__(self, encoding: Encoding, chains: int, learns_from: int) -> None:
        super().__init__(encoding, chains)
        self.matrix, self.learns_from = self.matrix.repeat(chains, axis=1), learns_from
        rows = encoding.observed[..., :learns_from, :]
        self.products = (rows.mT @ rows).repeat(chains, axis=1)
        self._taken: tuple[Array, Array] | None = None

        wide = [v for v in encoding.variables if len(encoding.columns[v.name]) >= SPARSE_FROM]
        *_, n, width = self.matrix.shape
        self._coded: dict[str, tuple[int, int]] = {}  # a category's place, and its first code
        self._categories: list[Categories] = []  # of each chain
        if wide:
            codings = [_coding(encoding, variable.name) for variable in wide]
            firsts = np.cumsum([0, *map(len, codings)])
            self._coded = {variable.name: (j, firsts[j]) for j, variable in enumerate(wide)}
            coding = csr_array(np.concatenate(codings))
            self._categories = [Categories(coding, (n, len(wide))) for _ in range(chains)]
        for variable in wide:
            values = np.append(variable.values, np.nan)  # the last row is padding
            self._write_codes(variable.name, slice(None), np.tile(values, (chains, 1)))
        plain = np.setdiff1d(np.arange(width), encoding.of(list(self._coded))[1:])
        numbers = encoding.observed.mT.take(plain, axis=-2).repeat(chains, axis=1)
        self.table = Table(numbers, plain, width, np.array([self._categories]) if wide else None)

    def whole_rows(self, positions: Array, shared: bool = False) -> Array:
        """These (1, k) rows of each chain, or of the first."""
        return self.matrix[:, : 1 if shared else None].take(positions[0], axis=-2)

    def few_rows(self, positions: Array) -> Array:
        """The same, to read only. A step asks for its incomplete rows three times."""
        if self._taken is None or not np.array_equal(self._taken[0], positions):
            self._taken = positions, self.whole_rows(positions)
        return self._taken[1]

    def known_rows(self, usable: Array, columns: list[int], outcome: str | None) -> KnownRows:
        """These columns, in the rows that are `usable`. y is the number `outcome`, if given."""
        usable, used = usable[0, : self.learns_from], np.zeros(self.table.width, dtype=bool)
        others = self.few_rows((~usable).nonzero()[0][None])
        used[columns], products = True, others.mT @ others
        np.subtract(self.products, products, out=products)
        recipe = None if outcome is None else self.encoding.decoder(outcome)
        return KnownRows(self.table, usable.nonzero()[0], products, used, recipe)

    def write(self, name: str, positions: Array, values: Array) -> None:
        """Set a variable in these rows of each chain."""
        if not (columns := self.encoding.columns[name]):
            return
        own, count = slice(columns[0], columns[-1] + 1), positions[0].searchsorted(self.learns_from)
        changed, new = self.few_rows(positions[:, :count]), self.encoding.encode(name, values)
        self.matrix[..., positions[0], own], self._taken = new, None
        if name in self._coded:
            self._write_codes(name, positions[0], values[0])
        else:
            first = self.table.places.searchsorted(columns[0])
            self.table.numbers[..., first : first + len(columns), positions[0]] = new.mT
        # With d the change in those rows, X'X gains d'X and X'd, where X is half way there.
        step = new[..., :count, :] - changed[..., own]
        changed[..., own] += step / 2
        gain = step.mT @ changed
        self.products[..., own, :] += gain
        self.products[..., own] += gain.mT

    def _write_codes(self, name: str, rows: Array | slice, values: Array) -> None:
        (j, first), levels = self._coded[name], self.encoding.levels(name)
        assert levels is not None
        later = (values[..., None] == levels) @ np.arange(1, len(levels) + 1)
        codes = first + np.where(np.isnan(values), len(levels) + 1, later)
        for categories, own in zip(self._categories, codes, strict=True):
            categories.write(j, rows, own)


def _coding(encoding: Encoding, name: str) -> Array:
    """What a category puts in a row: for its first level, each later one, and a missing value."""
    each: Array = np.r_[np.inf, encoding.levels(name), np.nan]
    rows = np.zeros((len(each), encoding.observed.shape[-1]))
    rows[:, encoding.columns[name]] = encoding.encode(name, each[None, None])
    return rows
