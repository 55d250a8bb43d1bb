"""The data as every method sees them: one study, or a stack of studies of the same shape."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, name_list, one_of
from mdteach.inputs.codes import point_out_extremes
from mdteach.inputs.errors import DataError, unknown
from mdteach.inputs.variables import KINDS, Variable, to_variable
from mdteach.numerics.arrays import Array

MAX_ROWS, MAX_COLUMNS = 10_000_000, 50_000
MAX_CELLS = 500_000_000  # of any one array that a method builds: 4 GB

Types = Mapping[str, str] | None


@dataclass(frozen=True)
class _Source:
    """Another set of studies: the same rows of each, or each several times over."""

    studies: Studies
    positions: Array | None = None  # -1 gives a row of missing values
    times: int = 1
    drops_levels: bool = False  # those that none of these rows has

    def rearrange(self, values: Array, gap: float = np.nan) -> Array:
        """Its (studies, rows) values, as they are in the new set."""
        if self.positions is None:
            return values.repeat(self.times, axis=0)
        if self.positions.min() < 0:
            values = np.concatenate([values, np.full((len(values), 1), gap)], axis=1)
        return values.take(np.maximum(self.positions, -1), axis=1)

    def cells(self) -> Array:
        """Each row's position among the other's, laid end to end."""
        count, rows = self.studies.count, self.studies.rows
        return self.rearrange(np.arange(count * rows).reshape(count, rows), -1)


class Studies:
    """Columns of `count` studies, laid end to end and converted when first asked for.

    A user's data frame is a stack of one, in which a problem raises `DataError`. In a simulated
    stack a problem is recorded in `failures`, and the other studies carry on.
    """

    def __init__(
        self, columns: Any, count: int = 1, *, types: Types = None, simulated: bool = False
    ) -> None:
        self.columns = columns
        if isinstance(columns, pd.DataFrame):
            self.names, length = tuple(columns.columns.tolist()), len(columns)
        else:
            self.names, length = tuple(columns), next(iter(columns.values())).size
        self.count, self.rows = count, length // count
        self.simulated = simulated
        self.failures: dict[int, str] = {}
        self.types = dict(types or {})
        self._variables: dict[str, Variable] = {}
        # Terms such as center(x) and C(x) learn from the data as given, not as later filled in.
        self.origin: Studies | None = None
        self.learnt: dict[str, dict[int, dict[str, Any]]] = {}
        self.levels_of: dict[str, tuple[Any, ...] | None] = {}
        self._source: _Source | None = None
        self.lagged: dict[str, str] = {}  # each lag's source
        for name, kind in self.types.items():
            self.column(name)
            one_of("type", kind, KINDS)

    @classmethod
    def of(cls, data: pd.DataFrame | Studies, types: Types = None) -> Studies:
        """Wrap a user's data frame. A stack that the library made is passed through."""
        if isinstance(data, Studies):
            return data
        check_frame(data)
        return cls(data, types=types)

    def column(self, name: str) -> Any:
        """A column as it was given."""
        if name not in self.names:
            raise unknown("column", name, self.names)
        if self._source is None:
            return self.columns[name]
        return flat(self._source.studies.column(name)).reindex(self._source.cells().ravel())

    def __getitem__(self, name: str) -> Variable:
        is_new = name not in self._variables and self._source is None
        variable = self.convert(name)
        if is_new and not self.simulated:
            point_out_extremes([variable])
        return variable

    def convert(self, name: str) -> Variable:
        """A column as a variable, with no word on suspected codes."""
        if name not in self._variables and self._source is not None:
            variable = self._source.studies[name]
            # Its kind is that of the whole column, whichever values these rows happen to hold.
            values = self._source.rearrange(variable.values)
            declared = variable.declared if variable.levels else variable.kind
            taken = replace(variable, values=values, declared=declared)
            self._variables[name] = taken.trimmed() if self._source.drops_levels else taken
        if name not in self._variables:
            if name not in self.names and str(name).startswith("lag("):
                raise DataError(
                    f"{name} needs subjects and their visits: use md.gee, with subject= and time=."
                )
            declared = self.types.get(name)
            self._variables[name] = to_variable(name, self.column(name), self.count, declared)
        return self._variables[name]

    def replace(self, variables: list[Variable]) -> Studies:
        """These studies with some variables changed. Failures are shared with the original."""
        changed = copy.copy(self)
        changed.origin = self.origin or self
        changed._variables = self._variables | {variable.name: variable for variable in variables}
        return changed

    def afresh(self, variables: list[Variable]) -> Studies:
        """Like `replace`, but terms learn from the changed variables."""
        changed = self.replace(variables)
        changed.origin, changed.learnt, changed.levels_of = None, {}, {}
        return changed

    def take(self, positions: Array) -> Studies:
        """The same rows of every study. Position -1 gives a row of missing values."""
        return self._view(self.count, len(positions), _Source(self, positions))

    def within(self, kept: Array) -> Studies:
        """The rows that `kept` marks, without the levels that only the others have."""
        if self.origin is None:
            frame = self.columns[kept]
            for name in frame.select_dtypes("category"):
                frame[name] = frame[name].cat.remove_unused_categories()
            return Studies(frame, types=self.types)
        view = self._view(self.count, kept.sum(), _Source(self, np.flatnonzero(kept), 1, True))
        view.levels_of = {}
        return view

    def alike(self, new: pd.DataFrame, names: list[str]) -> Studies:
        """Other rows, with these variables coded, and every term computed, as they are here."""
        check_frame(new)
        other = copy.copy(self)
        other.columns, other.names, other.count, other.rows = new, tuple(new), 1, len(new)
        other.origin, other._source = self.origin or self, None
        other._variables = {name: self[name].coded_alike(other.column(name)) for name in names}
        return other

    def repeated(self, times: int) -> Studies:
        """Each study several times over, with a record of failures of its own."""
        stack = self._view(self.count * times, self.rows, _Source(self, times=times))
        stack.failures = {}
        return stack

    def _view(self, count: int, rows: int, source: _Source) -> Studies:
        """Other rows of these studies, which are fetched only when they are asked for."""
        view = self.replace([])
        view.count, view.rows, view._variables, view._source = count, rows, {}, source
        return view

    def refuse(self, bad: Array | np.bool, explain: Callable[[int], str]) -> None:
        """Reject each study where `bad` holds. `explain` words the reason for one of them."""
        for study in np.asarray(bad).ravel().nonzero()[0].tolist():
            if not self.simulated:
                raise DataError(explain(study))
            if study not in self.failures:
                self.failures[study] = explain(study)


def flat(column: Any) -> pd.Series:
    """A column as a Series that is indexed by position."""
    if isinstance(column, pd.Series):
        return column.reset_index(drop=True)
    return pd.Series(column.ravel())


def check_frame(data: object) -> None:
    """Refuse anything but a data frame with rows and with distinct column names."""
    if not isinstance(data, pd.DataFrame):
        raise DataError(
            f"The data must be a pandas DataFrame, or a Polars or Arrow table, and not "
            f"{type(data).__name__}. md.read opens a file as one, and a lazy table has .collect()."
        )
    if data.empty:
        raise DataError(
            f"The data have {len(data)} rows and {data.shape[1]} columns: nothing to analyse."
        )
    check_size(*data.shape)
    if isinstance(data.columns, pd.MultiIndex):
        raise DataError(
            "The column names have several levels, as after a pivot. Give each column one name, as "
            "md.to_wide does."
        )
    if not data.columns.is_unique:
        repeated = data.columns[data.columns.duplicated()][0]
        raise DataError(f"More than one column is called {repeated!r}. Rename or drop one.")


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    for count, limit, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise DataError(
                f"The data have {count:,} {what}, and the limits are {MAX_ROWS:,} rows and "
                f"{MAX_COLUMNS:,} columns. Select the columns that you need, or sample rows."
            )


def select(data: pd.DataFrame, columns: Names) -> pd.DataFrame:
    """The named columns of a data frame, or all of them."""
    check_frame(data)
    names = name_list(columns)
    for name in names:
        if name not in data.columns:
            raise unknown("column", name, data.columns)
    return data[names] if names else data
