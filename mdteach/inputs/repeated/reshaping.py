"""Move repeated measures between wide and long form, keeping the missed visits."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, name_list
from mdteach.inputs.errors import DataError, listing, unknown
from mdteach.inputs.files.cells import as_text
from mdteach.inputs.repeated.visits import Visits, find_visits, has_order, numbered
from mdteach.inputs.studies import Studies, select
from mdteach.inputs.tables import takes_tables
from mdteach.numerics.arrays import Array


@takes_tables
def pad_visits(
    data: pd.DataFrame,
    *,
    subject: str,
    time: str,
    visits: Iterable[Any] | None = None,
    measures: Names = None,
) -> pd.DataFrame:
    """Give long data a row for every subject at every planned visit, in order.

    An added row has the subject's traits, and missing values in the repeated measures. Unless you
    name the `measures`, it also has whatever is the same for everyone at that visit, such as its
    week.

    Parameters
    ----------
    subject, time
        The columns that say whose row it is, and which visit.
    visits
        The planned visits, in order. By default, all the values of `time`.
    measures
        The repeated measures. By default, the columns that ever change within a subject.

    Examples
    --------
    >>> import mdteach as md, pandas as pd
    >>> long = pd.DataFrame({"id": [1, 1, 2], "week": [0, 4, 0], "arm": [0, 0, 1], "y": [7, 8, 5]})
    >>> md.pad_visits(long, subject="id", time="week")
       id  week  arm    y
    0   1     0    0  7.0
    1   1     4    0  8.0
    2   2     0    1  5.0
    3   2     4    1  NaN
    """
    plan, traits, repeated = _layout(data, subject, time, visits, measures)
    grid = plan.grid()
    who, when = np.indices(grid.shape).reshape(2, -1)
    rows = grid.ravel()
    columns = {name: _rows(data[name], rows) for name in repeated} | {time: plan.times[when]}
    shared = {name: (trait, who) for name, trait in traits.items()}
    for name in repeated if measures is None else ():
        if (by_visit := _shared(data[name], plan.visit)) is not None:
            shared[name] = by_visit.reindex(range(len(plan.times))), when
    for name, (values, place) in shared.items():
        # An added row points past the data, to the value that its subject or its visit has.
        source = np.where(rows < 0, len(data) + place, rows)
        columns[name] = _rows(_end_to_end([data[name], values]), source)
    return pd.DataFrame(columns)[data.columns]


@takes_tables
def to_wide(
    data: pd.DataFrame,
    *,
    subject: str,
    time: str,
    visits: Iterable[Any] | None = None,
    measures: Names = None,
) -> pd.DataFrame:
    """Give each subject one row, with a column for each repeated measure at each visit.

    A missed visit is a missing value, whether or not it had a row. The options are those of
    `pad_visits`.

    Examples
    --------
    >>> import mdteach as md, pandas as pd
    >>> long = pd.DataFrame({"id": [1, 1, 2], "week": [0, 4, 0], "arm": [0, 0, 1], "y": [7, 8, 5]})
    >>> md.to_wide(long, subject="id", time="week")
       id  arm  y_0  y_4
    0   1    0    7  8.0
    1   2    1    5  NaN
    """
    plan, traits, repeated = _layout(data, subject, time, visits, measures)
    if not plan.planned and not has_order(plan.times):
        raise DataError(
            f"{time!r} is text ({listing(plan.times, 3)}), so the order of the columns is unknown. "
            "List the visits in order, with visits=."
        )
    rows_at = dict(zip(map(as_text, plan.times), plan.grid().T, strict=True))
    measured = [
        (f"{name}_{visit}", _rows(column, rows))
        for name, column in data[repeated].items()
        for visit, rows in rows_at.items()
    ]
    return _joined([*traits.items(), *measured])


@takes_tables
def to_long(
    data: pd.DataFrame,
    measures: Names | Mapping[str, Iterable[str]],
    *,
    subject: str = "id",
    time: str = "visit",
    visits: Iterable[Any] | None = None,
) -> pd.DataFrame:
    """Give each subject a row for each visit, missed or not.

    Parameters
    ----------
    measures
        The stems of the repeated columns: "y" takes y_0 and y_4, or y0 and y4, or y_pre and
        y_post. Or each measure's columns in the order of the visits: ``{"y": ["base", "final"]}``.
    subject
        The column that identifies the subjects. If there is no "id", the rows are numbered.
    time
        The name for the new column of visits.
    visits
        The visits of the listed columns. By default 0, 1, ...

    Examples
    --------
    >>> import mdteach as md, pandas as pd
    >>> wide = pd.DataFrame({"id": [1, 2], "y_0": [7, 5], "y_4": [8, None]})
    >>> md.to_long(wide, "y", time="week")
       id  week    y
    0   1     0  7.0
    1   1     4  8.0
    2   2     0  5.0
    3   2     4  NaN
    """
    data = select(data, None).reset_index(drop=True)
    if subject == "id" and subject not in data:
        data.insert(0, subject, np.arange(1, len(data) + 1))
    who, subjects = numbered(Studies.of(data), subject)
    if len(subjects) < len(data):
        raise DataError(
            f"{subject!r} repeats {listing(subjects[np.bincount(who) > 1], 3)}, and wide data have "
            "one row for each subject. Are these data long already?"
        )
    sources = _sources(data, measures, visits)
    times = _schedule(visit for columns in sources.values() for visit in columns)
    who, when = np.indices((len(data), len(times))).reshape(2, -1)
    stacked = []
    for measure, columns in sources.items():
        place = pd.Index(columns).get_indexer(times)[when]
        whole = _end_to_end([data[name] for name in columns.values()])
        stacked.append((measure, _rows(whole, np.where(place < 0, -1, place * len(data) + who))))
    used = {subject, *(name for columns in sources.values() for name in columns.values())}
    traits = [(name, _rows(data[name], who)) for name in data if name not in used]
    return _joined([(subject, _rows(data[subject], who)), (time, times[when]), *traits, *stacked])


def _layout(
    data: pd.DataFrame, subject: str, time: str, visits: Iterable[Any] | None, measures: Names
) -> tuple[Visits, dict[str, pd.Series], list[str]]:
    """The schedule, each subject's traits, and the names of the repeated measures."""
    plan = find_visits(Studies.of(data), subject, time)
    if visits is not None:
        times = _schedule(visits)
        places = pd.Index(times.tolist()).get_indexer(plan.times.tolist())
        if (places < 0).any():
            raise DataError(f"{time!r} holds {listing(plan.times[places < 0])}: not among visits=.")
        plan = replace(plan, visit=places[plan.visit], times=times.rename(time), planned=True)
    traits = {name: _shared(data[name], plan.subject) for name in data if name != time}
    changing = [name for name, trait in traits.items() if trait is None]
    repeated = changing if measures is None else list(select(data, measures))
    if unnamed := [name for name in changing if name not in repeated]:
        raise DataError(f"{listing(unnamed)} changes within a subject. Add it to measures=.")
    return plan, {n: t for n, t in traits.items() if t is not None and n not in repeated}, repeated


def _shared(column: pd.Series, groups: Array) -> pd.Series | None:
    """Each group's one observed value, or None if some group has two."""
    codes = pd.factorize(column)[0]
    seen, rows = np.flatnonzero(codes >= 0), np.full(groups.max() + 1, -1)
    rows[groups[seen]] = seen
    return _rows(column, rows) if (codes[rows[groups[seen]]] == codes[seen]).all() else None


def _sources(data: pd.DataFrame, measures: Any, visits: Any) -> dict[str, dict[Any, str]]:
    """For each measure, its column at each visit."""
    if not isinstance(measures, Mapping):
        if visits is not None or not name_list(measures):
            raise DataError(
                "Give the stems of the columns, or list the columns with their visits=."
            )
        stems = name_list(measures)
        return {stem: _columns_of(stem, stems, data.columns) for stem in stems}
    sources = {}
    for measure, names in measures.items():
        columns = list(select(data, names))
        times = range(len(columns)) if visits is None else name_list(visits)
        if len(times) != len(columns):
            raise DataError(f"{measure!r} has {len(columns)} columns for {len(times)} visits.")
        sources[measure] = dict(zip(times, columns, strict=True))
    return sources


def _columns_of(stem: str, stems: list[str], names: pd.Index) -> dict[Any, str]:
    longer = tuple(other for other in stems if other != stem and other.startswith(stem))
    own = [name for name in names if not str(name).startswith(longer)]
    for suffix, read in ((r"[_. ]?(-?\d+(?:\.\d+)?)", pd.to_numeric), (r"[_. ](.+)", str)):
        matches = [m for name in own if (m := re.fullmatch(re.escape(stem) + suffix, str(name)))]
        found = {read(match[1]): match[0] for match in matches}
        if len(found) < len(matches):
            raise DataError(f"Two of {listing(m[0] for m in matches)} are the same visit.")
        if found:
            return found
    raise unknown("column that starts with", f"{stem}_", names)


def _schedule(visits: Iterable[Any]) -> pd.Index:
    """Numbers are sorted. Labels keep the order in which they come."""
    times = pd.Index(name_list(visits))
    if pd.api.types.is_object_dtype(times) or pd.api.types.is_string_dtype(times):
        return pd.CategoricalIndex(times, times, ordered=True)
    return times.sort_values()


def _rows(column: pd.Series, positions: Array) -> pd.Series:
    """These rows of a column. Position -1 gives a missing value."""
    if column.dtype == bool and positions.min() < 0:
        column = column.astype("boolean")
    return pd.Series(column.array.take(positions, allow_fill=True), copy=False)


def _end_to_end(columns: list[pd.Series]) -> pd.Series:
    whole = pd.concat(columns, ignore_index=True)
    if whole.dtype != object:
        return whole
    # A visit that everyone missed has no type of its own.
    dtypes = {column.dtype for column in columns if column.notna().any()}
    dtype = dtypes.pop() if len(dtypes) == 1 else object
    return whole.astype("boolean" if dtype == np.dtype(bool) else dtype)


def _joined(columns: list[tuple[str, Any]]) -> pd.DataFrame:
    counts = Counter(name for name, _ in columns)
    if repeated := [name for name in counts if counts[name] > 1]:
        raise DataError(f"The result would have two columns called {repeated[0]!r}. Rename one.")
    return pd.DataFrame({name: column.array for name, column in columns})
