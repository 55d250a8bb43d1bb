"""The current values of several chains, as a matrix of predictors."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from mdteach.inputs.variables import Variable
from mdteach.numerics.arrays import Array, end_to_end, observed_mean, zero_gaps


class Encoding:
    """Where each variable's columns are, and how they are centred and scaled.

    A continuous variable has SD 1. An indicator keeps its step of 1, so that the weak prior of a
    logistic model means the same for a rare level as for a common one.
    """

    def __init__(
        self, variables: list[Variable], shape: tuple[int, ...] = (), learns_from: int | None = None
    ) -> None:
        self.variables = variables
        self.columns: dict[str, list[int]] = {}
        self._forms: dict[str, tuple[Array | None, Array, Array]] = {}
        count, n = shape or variables[0].values.shape
        blocks, width = [np.ones((count, n, 1))], 1
        for variable in variables:
            values, levels = variable.values[..., None], None
            if variable.kind != "continuous":
                levels = np.unique(variable.values[~variable.gaps])[1:]
                values = np.where(variable.gaps[..., None], np.nan, values == levels)
            known = values[:, :learns_from]
            centre = zero_gaps(observed_mean(known, axis=1))
            spread = (
                np.sqrt(observed_mean((known - centre) ** 2, axis=1))
                if levels is None
                else np.ones_like(centre)
            )
            scale = 1 / np.where(spread > 1e-13 * np.abs(centre), spread, np.inf)
            self._forms[variable.name] = levels, centre[:, None], scale[:, None]
            self.columns[variable.name] = list(range(width, width + values.shape[-1]))
            blocks.append(zero_gaps((values - centre) * scale))
            width += values.shape[-1]
        # The last row is zeros, and is where padding points.
        self.observed = np.pad(np.concatenate(blocks, axis=-1), [(0, 0), (0, 1), (0, 0)])[:, None]

    def encode(self, name: str, values: Array) -> Array:
        """(studies, chains, k) values as (studies, chains, k, columns). NaN becomes 0."""
        levels, centre, scale = self._forms[name]
        columns = values[..., None] if levels is None else values[..., None] == levels
        return np.where(np.isnan(values)[..., None], 0.0, (columns - centre) * scale)

    def levels(self, name: str) -> Array | None:
        """The values that a category's columns stand for."""
        return self._forms[name][0]

    def is_continuous(self, name: str) -> bool:
        """Whether it is a number, and not a set of indicators."""
        return self._forms[name][0] is None

    def of(self, names: list[str]) -> list[int]:
        """The intercept, and these variables' columns."""
        return [0, *chain.from_iterable(map(self.columns.__getitem__, names))]

    def decoder(self, name: str) -> Array:
        """The weights on the first study's columns that give back a number's own values."""
        _, centre, scale = self._forms[name]
        weights = np.zeros(self.observed.shape[-1])
        weights[0], weights[self.columns[name]] = centre.flat[0], 1 / (scale.flat[0] or np.inf)
        return weights

    def owners(self, columns: Iterable[int]) -> list[int]:
        """A number for the variable that each column belongs to. The intercept's is 0."""
        first = {column: own[0] for own in self.columns.values() for column in own}
        return [first.get(column, 0) for column in columns]


def packed(columns: list[int]) -> list[int]:
    """The order in which `State.rows` gives these columns: the last ones plug the holes."""
    held = set(columns)
    spare = iter(sorted(column for column in held if column >= len(held)))
    return [place if place in held else next(spare) for place in range(len(held))]


class State:
    """A copy of the data for each chain: (studies, chains, rows + 1, columns)."""

    def __init__(self, encoding: Encoding, chains: int) -> None:
        self.encoding, self.chains = encoding, chains
        self.matrix = encoding.observed  # shared, until something is written

    def whole_rows(self, positions: Array, shared: bool = False) -> Array:
        """These (studies, k) rows of each chain, or of the first."""
        wanted = self._flat(positions)[:, : 1 if shared else None]
        return self.matrix.reshape(-1, self.matrix.shape[-1]).take(wanted, axis=0)

    def rows(self, positions: Array, columns: list[int], shared: bool = False) -> Array:
        """These (studies, k) rows of each chain, or of the first. Columns may be reordered."""
        found, size = self.whole_rows(positions, shared), len(columns)
        # Copying whole rows and plugging the few holes is far quicker than picking columns.
        for place, column in enumerate(packed(columns)):
            if place != column:
                found[..., place] = found[..., column]
        return found[..., :size]

    def write(self, name: str, positions: Array, values: Array) -> None:
        """Set a variable in these rows of each chain."""
        if self.matrix is self.encoding.observed:
            self.matrix = self.matrix.repeat(self.chains, axis=1)
        cells = self.matrix.shape[-1] * self._flat(positions)[..., None] + np.array(
            self.encoding.columns[name], dtype=int
        )
        self.matrix.ravel()[cells] = self.encoding.encode(name, values)
        self.matrix[:, :, -1] = 0

    def _flat(self, positions: Array) -> Array:
        return end_to_end(positions[:, None], self.matrix.shape[:-1])
