"""Find the table among a file's cells, and the rows of it that are participants."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdteach.inputs.arguments import whole_number
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.files.cells import as_arrow, tidied
from mdteach.inputs.files.headers import as_numbers, read_header
from mdteach.inputs.studies import check_size
from mdteach.numerics.arrays import Array

MOST_SKIPPED = 1_000_000_000
EMPTY = pa.scalar("")
TOTAL, MEAN = r"(?i)((grand|sub) ?)?(totals?|sum)\W*$", r"(?i)(mean|average)\W*$"
NOTE = r"(?i)(notes?|source|exported|generated)\b.|[#*]"


@dataclass(frozen=True)
class Cells:
    """A file's cells as text, by row number. A short row is padded with empty ones."""

    text: pd.DataFrame
    lengths: pd.Series  # how many cells each row really has
    separator: str = ","
    quoted: bool = False  # the first cell is in quotation marks


def rows_to_skip(skip: int | Iterable[int]) -> Collection[int]:
    """The numbers of the rows to leave out, counted from 1."""
    if not isinstance(skip, Iterable):
        whole_number("skip", skip, 0, MOST_SKIPPED)
        return range(1, skip + 1)
    rows = set(skip)
    for row in rows:
        whole_number("A row in skip", row, 1, MOST_SKIPPED)
    return rows


def as_table(cells: Cells, skipped: Collection[int], gaps: set[str], file: str) -> pd.DataFrame:
    """The rows of data under their column names, indexed by their numbers in the file."""
    text = cells.text[[row not in skipped for row in cells.text.index]] if skipped else cells.text
    check_size(len(text) - 1, text.shape[1])
    counts = _cells_filled(text)
    counts = counts[counts > 0]
    used = counts.index[len(_titles(text, counts, file)) :]
    if len(used) < 2:
        raise DataError(f"{file} has no rows of data.")
    top, rows = used[0], text.loc[used] if len(used) < len(text) else text
    columns = _columns_in_use(rows)
    if len(columns) == 1:  # an empty line is then a participant with a missing value
        rows = text.loc[top:, columns]
    else:
        uncut, rows = rows, rows[columns]
        _refuse_summaries(rows.iloc[1:], file)
        if _has_row_names(cells, rows):
            rows.loc[top] = ["", *rows.loc[top].iloc[:-1]]
        else:
            _refuse_ragged_rows(cells.lengths.loc[used], uncut, file)
        _point_out_empty_rows(cells.lengths.loc[text.index], uncut, file)

    try:
        names, depth = read_header(rows, gaps, file)
    except DataError:
        _refuse_skipped_names(cells.text.loc[: top - 1, columns], file)
        raise
    header, rows = rows.iloc[0], rows.iloc[depth:].set_axis(names, axis="columns")
    repeats = _repeats(header, rows)
    if len(repeats) == len(rows):
        raise DataError(f"{file} has no rows of data.")
    if repeats.size:
        warn(f"Row {listing(repeats)} of {file} repeats the column names: left out.")
    return rows.drop(repeats) if repeats.size else rows


def _filled(cells: pd.Series) -> Array:
    """Which cells hold more than spaces."""
    text = as_arrow(cells)
    flags = pc.and_not(pc.not_equal(text, EMPTY), pc.utf8_is_space(text))
    return flags.to_numpy(zero_copy_only=False)


def _cells_filled(text: pd.DataFrame) -> pd.Series:
    """How many cells each row fills, up to two: that tells a blank line and a title from data."""
    counts, undecided = np.zeros(len(text), dtype=int), np.arange(len(text))
    for _, column in text.items():
        counts[undecided] += _filled(column.iloc[undecided])
        if not (undecided := undecided[counts[undecided] < 2]).size:
            break
    return pd.Series(counts, text.index)


def _columns_in_use(text: pd.DataFrame) -> pd.Index:
    """The columns that hold anything. Most have a name, so the first row shows that they do."""
    used = _filled(text.iloc[0]).copy()
    for k in np.flatnonzero(~used):
        used[k] = _filled(text.iloc[:, k]).any()
    return text.columns[used]


def _repeats(header: pd.Series, rows: pd.DataFrame) -> pd.Index:
    """The rows that are the header again, as where files were joined."""
    alike = (rows.iloc[:, 0].str.lstrip("\ufeff") == header.iloc[0]).to_numpy(bool)
    if not alike.any():
        return rows.index[:0]
    return rows.index[alike][(rows[alike].to_numpy()[:, 1:] == header.to_numpy()[1:]).all(axis=1)]


def _titles(text: pd.DataFrame, counts: pd.Series, file: str) -> pd.Index:
    """The rows at the top that have only one cell. `counts` leaves out the blank ones."""
    above = counts.index[: (counts > 1).argmax() if len(counts) else 0]
    if above.empty:
        return above
    # With two columns, that is also how the names look if the first has none.
    if (
        len(_columns_in_use(text)) == 2
        and _filled(text.loc[above[-1]]).argmax() > _columns_in_use(text.drop(above))[0]
    ):
        return above[:0]
    title = "".join(text.loc[above[0]]).strip()
    warn(f"Row {listing(above)} of {file} was taken for a title ({title!r}): left out.")
    return above


def _refuse_skipped_names(above: pd.DataFrame, file: str) -> None:
    """If the header is no good, and a full row above it was skipped, that row is the header."""
    if len(full := above[(above.iloc[:, 1:] != "").all(axis="columns")]) and above.shape[1] > 1:
        raise DataError(
            f"skip= leaves out row {full.index[-1]} of {file}, which holds the column names "
            f"({listing(full.iloc[-1], 3)}). Pass skip={full.index[-1] - 1}."
        ) from None


def _has_row_names(cells: Cells, rows: pd.DataFrame) -> bool:
    """R's write.table gives each row a name, and that column no cell in the header."""
    lengths = cells.lengths[rows.index].to_numpy()
    header = lengths[0]
    return bool(
        (cells.quoted or cells.separator.isspace())
        and (lengths[1:] == header + 1).all()
        and rows.shape[1] == header + 1
        and rows.iloc[1:, 0].is_unique
    )


def _refuse_summaries(rows: pd.DataFrame, file: str) -> None:
    """Totals and footnotes are not participants, but "Average" can be an answer."""
    last = tidied(rows.iloc[-1].astype("str"))
    kind = next((k for k in (TOTAL, MEAN, NOTE) if re.match(k, last.iloc[0])), None)
    if kind is None:
        return
    rows = rows.astype("str")
    labels = rows.iloc[:, 0].str.strip()
    flagged = np.any([labels.str.match(k) for k in (TOTAL, MEAN, NOTE)], axis=0)
    above, numbers = rows[~flagged], as_numbers(last)
    expected = above.apply(as_numbers).agg("mean" if kind == MEAN else "sum") if len(above) else 0
    rounding = np.where(numbers % 1 > 0, 0.051, 0.005 * numbers.abs())
    adds_up = ((numbers - expected).abs() <= rounding)[numbers.notna()]
    others = labels[~flagged]
    identifiers = as_numbers(others).notna().all() or (others.is_unique and len(others) >= 10)
    if len(above) and (identifiers or (flagged.sum() < len(rows) / 5 + 1 and adds_up.all())):
        found = labels[flagged]
        raise DataError(
            f"Row {found.index[0]} of {file} starts with {found.iloc[0]!r}, so it looks like a "
            f"total or a note. Remove it, or add it to skip=, as in skip={found.index.tolist()}."
        )


def _refuse_ragged_rows(lengths: pd.Series, rows: pd.DataFrame, file: str) -> None:
    """A row with a cell too few or too many could have its values in the wrong columns."""
    width, needed = lengths.iloc[0], np.flatnonzero(_filled(rows.iloc[0]))[-1] + 1
    ragged = (lengths < needed) | (_cells_filled(rows.iloc[:, width:]) > 0)
    if ragged.any():
        row = ragged.idxmax()
        raise DataError(
            f"Row {row} of {file} has {lengths[row]} cells, and row {lengths.index[0]}, with the "
            f"column names, has {width}. Each row needs a cell for each column, even an empty one. "
            "Correct the file, name its separator=, or leave out a title or a note with skip=."
        )


def _point_out_empty_rows(lengths: pd.Series, rows: pd.DataFrame, file: str) -> None:
    """With no column that is always filled, a row of empty cells could be a participant."""
    between = lengths.loc[rows.index[1] : rows.index[-1]]
    empty = between.index[between > 1].difference(rows.index)
    if empty.size and not any(_filled(column).all() for _, column in rows.items()):
        warn(
            f"Row {listing(empty)} of {file} has only empty cells: left out. If that is a "
            "participant with nothing observed, add a column of identifiers."
        )
