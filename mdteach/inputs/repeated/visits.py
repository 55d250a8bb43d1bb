"""Long data: who was seen when, and the full grid of subjects by visits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.studies import Studies, flat
from mdteach.numerics.arrays import Array

# Past this many grid cells for each row of data, the times are not a shared schedule.
MAX_CELLS_PER_ROW = 20


@dataclass(frozen=True)
class Visits:
    """For each row, which subject and which visit it is. Both are numbered in sorted order."""

    subject: Array
    visit: Array
    subjects: pd.Index
    times: pd.Index
    planned: bool = False  # the user listed the visits, so they are known to be a schedule

    def grid(self) -> Array:
        """The row that holds each subject's each visit, or -1: (subjects, visits)."""
        shape = (len(self.subjects), len(self.times))
        scattered = not self.planned and shape[1] > 3 * np.bincount(self.subject).max()
        if scattered or shape[0] * shape[1] > MAX_CELLS_PER_ROW * len(self.subject):
            raise DataError(
                f"{self.times.name!r} takes {shape[1]:,} values, and each subject has few of them, "
                "so a missed visit cannot be recognised. Give the planned visit as time=."
            )
        rows = np.full(shape, -1)
        rows[self.subject, self.visit] = np.arange(len(self.subject))
        return rows

    def packed(self) -> Array:
        """Like `grid`, with each subject's rows side by side, whatever their times."""
        order = np.argsort(self.subject, kind="stable")
        who = self.subject[order]
        place = np.arange(len(who)) - np.searchsorted(who, who)
        rows = np.full((len(self.subjects), place.max() + 1), -1)
        rows[who, place] = order
        return rows


def fill_traits(values: Array) -> Array:
    """Fill a (..., subjects, visits) grid that never varies within a subject, or within a visit."""
    by_visit = np.ascontiguousarray(values.mT)  # numpy is slow along a short last axis
    gaps = np.isnan(by_visit)
    for axis in (-2, -1) if gaps.any() else ():
        shared = np.fmax.reduce(by_visit, axis=axis, keepdims=True)
        if (gaps | (by_visit == shared)).all():
            return np.broadcast_to(shared.mT, values.shape)
    return values


def on_grid(studies: Studies, visits: Visits, traits: Iterable[str]) -> Studies:
    """A row for each subject at each visit, with these traits of subjects or visits filled in."""
    grid = visits.grid()
    padded, filled = studies.take(grid.ravel()), []
    for name in traits:
        values = fill_traits(padded[name].values.reshape(-1, *grid.shape))
        filled.append(replace(padded[name], values=values.reshape(studies.count, -1)))
    return padded.replace(filled)


def find_visits(studies: Studies, subject: str, time: str) -> Visits:
    """Read the layout of long data, which may come in any order."""
    if subject == time:
        raise DataError(f"subject= and time= must be two columns, but both are {time!r}.")
    who, subjects = numbered(studies, subject)
    when, times = numbered(studies, time)
    repeated = pd.Index(who * len(times) + when).duplicated()
    if repeated.any():
        pairs = zip(subjects[who[repeated]].tolist(), times[when[repeated]].tolist(), strict=True)
        raise DataError(
            f"These pairs of ({subject}, {time}) are in more than one row: "
            f"{listing(dict.fromkeys(pairs))}. Keep one row for each."
        )
    return Visits(who, when, subjects, times)


def ordered_visits(studies: Studies, subject: str, time: str, spaced: bool = False) -> Visits:
    """Like `find_visits`, for methods to which the order of the visits matters.

    If `spaced`, a declared visit that nobody attended keeps its place between the others.
    """
    visits = find_visits(studies, subject, time)
    if not has_order(visits.times):
        raise DataError(
            f"{time!r} is text ({listing(visits.times, 3)}), so the order of the visits is "
            "unknown. Make it a number, or pd.Categorical(visit, [the visits], ordered=True)."
        )
    if not (spaced and isinstance(visits.times, pd.CategoricalIndex)):
        return visits
    places = visits.times.codes.astype(int)
    between = pd.Categorical.from_codes(range(places[0], places[-1] + 1), dtype=visits.times.dtype)
    return replace(
        visits, visit=(places - places[0])[visits.visit], times=pd.Index(between, name=time)
    )


def has_order(times: pd.Index) -> bool:
    """Whether sorted labels are in order of time. Text in alphabetical order need not be."""
    if isinstance(times, pd.CategoricalIndex):
        return times.ordered or not _is_alphabetical(times.categories)
    return len(times) == 1 or not _is_text(times)


def _is_text(labels: pd.Index) -> bool:
    return pd.api.types.infer_dtype(labels) in ("string", "mixed", "mixed-integer")


def _is_alphabetical(labels: pd.Index) -> bool:
    return len(labels) > 1 and _is_text(labels) and labels.is_monotonic_increasing


def _by_number(column: pd.Series) -> pd.Series:
    """Order categories such as "Week 8" and "Week 12" by their numbers, if nobody gave an order."""
    if column.dtype != "category" or column.cat.ordered:
        return column
    labels = column.cat.categories
    if not _is_alphabetical(labels):
        return column
    parts = labels.astype(str).str.extract(r"^(\D*?)((?<!\S)-?\d+\.?\d*|\d+\.?\d*)(\D*)$")
    if parts[1].isna().any() or (parts[[0, 2]].nunique() > 1).any():
        return column
    return column.cat.reorder_categories(labels[parts[1].astype(float).argsort()], ordered=True)


def numbered(studies: Studies, name: str) -> tuple[Array, pd.Index]:
    """Number the subjects or the visits in sorted order: each row's number, and the labels."""
    codes, labels = pd.factorize(_by_number(flat(studies.column(name))), sort=True)
    if (codes < 0).any():
        raise DataError(
            f"{name!r} is missing in {(codes < 0).sum():,} rows. Every row needs its subject and "
            "its visit: fill them in, or drop those rows."
        )
    codes = codes.reshape(studies.count, -1)
    if (codes != codes[0]).any():
        raise CannotStack(f"{name!r} differs between the studies.")
    return codes[0], labels.rename(name)
