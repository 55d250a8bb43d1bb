"""Imputed values, stored without the rest of the data."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.numerics.arrays import Array, end_to_end, observed_mean


def positions(flags: Array) -> Array:
    """Where (studies, n) `flags` hold, in order. Shorter lists are padded with n."""
    counts = flags.sum(axis=-1, keepdims=True)
    found = np.full((len(flags), max(counts.max(), 1)), flags.shape[-1])
    found[np.arange(found.shape[1]) < counts] = np.nonzero(flags)[1]
    return found


@dataclass(frozen=True)
class Draws:
    """For each imputed variable, its gaps' values in order: (studies, m, gaps), with padding."""

    studies: Studies
    m: int
    values: dict[str, Array]
    # For a binary variable: how far, in log odds, each draw was from being its first level.
    margins: dict[str, Array] = field(default_factory=dict)
    traces: dict[str, Array] = field(default_factory=dict)  # (m, iterations, mean and SD)

    @classmethod
    def join(cls, parts: list[Draws]) -> Draws:
        """Put sets of imputations side by side."""
        values, margins, traces = (
            {
                name: np.concatenate([getattr(p, kind)[name] for p in parts], axis=axis)
                for name in getattr(parts[0], kind)
            }
            for kind, axis in (("values", 1), ("margins", 1), ("traces", 0))
        )
        return cls(parts[0].studies, sum(part.m for part in parts), values, margins, traces)

    @cached_property
    def _found(self) -> dict[str, Array]:
        return {}

    def _gaps(self, name: str) -> Array:
        if name not in self._found:
            self._found[name] = positions(self.studies[name].gaps)
        return self._found[name]

    @property
    def rounds(self) -> int:
        """How many iterations the longest chain ran for, or 0 if that is not known."""
        return max((trace.shape[1] for trace in self.traces.values()), default=0)

    def some(self, chains: slice) -> Draws:
        """Only these imputations."""
        if not (m := len(range(self.m)[chains])):
            raise DataError(f"That slice holds none of the {self.m} imputations.")
        values, margins = (
            {n: v[:, chains] for n, v in d.items()} for d in (self.values, self.margins)
        )
        return Draws(
            self.studies, m, values, margins, {n: t[chains] for n, t in self.traces.items()}
        )

    def filled(self, name: str, chains: slice = slice(None)) -> Variable:
        """One variable in each completed data set: those of the first study, then the next."""
        variable, drawn = self.studies[name], self.values[name][:, chains]
        (count, n), c = variable.values.shape, drawn.shape[1]
        values = np.empty((count, c, n + 1))
        values[..., :n] = variable.values[:, None]
        values.ravel()[end_to_end(self._gaps(name)[:, None], values.shape)] = drawn
        return replace(variable, values=values.reshape(count * c, -1)[:, :n])

    def completed(self, chains: slice = slice(None)) -> Studies:
        """The completed data sets, as one stack."""
        stack = self.studies.repeated(len(range(self.m)[chains]))
        return stack.replace([self.filled(name, chains) for name in self.values])


def record(draws: Draws, name: str, values: Array) -> None:
    """Keep a variable's latest values and, for a user's own data, add to its trace."""
    draws.values[name] = values
    if not draws.studies.simulated:
        mean = observed_mean(values[0])
        point = np.hstack([mean, np.sqrt(observed_mean((values[0] - mean) ** 2))])[:, None]
        draws.traces[name] = np.concatenate([draws.traces.get(name, point[:, :0]), point], axis=1)
