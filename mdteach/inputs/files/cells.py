"""Turn one column of text into numbers, dates or labels, with its gaps. It sees no other column."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdteach.inputs.codes import USUAL_CODES, is_code
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.variables import looks_numeric
from mdteach.numerics.arrays import Array

# "None" is absent on purpose: it is often an answer, such as no treatment.
GAP_MARKS = (
    *("NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NULL"),
    *("#NULL!", "\\N", ".", *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")),
)
THOUSANDS = {".": "[, '’]", ",": "[. '’]"}  # by decimal mark
NUMBER = {
    mark: rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][-+]?\d+)?"
    for mark, group in THOUSANDS.items()
}
ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
# Numbers are not written as 007 or 1E2, and over 15 digits would be rounded.
IDENTIFIER = r"0\d+|\d+[eE]\d+|\d{16,}"
MOST_CHOICES = 20


def as_text(cell: Any) -> str:
    """A cell as it was typed. A spreadsheet stores 3 as 3.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def tidied(text: pd.Series) -> pd.Series:
    """Remove the differences that nobody can see."""
    text = text.str.normalize("NFC").str.replace("[\ufeff\u200b]", "", regex=True)
    return text.str.replace("[\\s\xa0\u2009\u202f]+", " ", regex=True).str.strip()


def typed(
    cells: pd.Series, codes: list[Any], marks: list[str], decimal: str | None, separator: str
) -> pd.Series:
    """`cells` is text, indexed by row number. `codes` and `marks` both mean a missing value."""
    gaps = ["", *map(as_text, [*marks, *codes])]
    # Most columns repeat a few values, so each distinct cell is read once. Arrow is quicker here.
    column = pa.table([cells.array], [""])[0].combine_chunks().dictionary_encode()
    which, distinct = column.indices.to_numpy(), column.dictionary
    numbers = _plain_numbers(distinct, gaps, decimal, separator)
    if numbers is None:  # only now is it worth looking closely
        first_rows = cells.index[np.maximum.accumulate(which).searchsorted(range(len(distinct)))]
        cells = tidied(distinct.to_pandas().set_axis(first_rows).rename(cells.name))
        text = cells.mask(cells.isin(gaps))
        if (numbers := _written_numbers(text, decimal, separator)) is None:
            _refuse_doubtful_na(cells, text, codes)
            return pd.Series(_not_numbers(text).array.take(which), copy=False)
    numbers = np.where(is_code(numbers, codes), np.nan, numbers) if codes else numbers
    whole = (numbers == np.trunc(numbers)).all() and np.abs(numbers).max() <= 2**53
    return pd.Series((numbers.astype("int64") if whole else numbers).take(which), copy=False)


def _parsed(text: pa.Array) -> Array | None:
    """None unless every cell is a finite number, as programs write them."""
    with suppress(pa.ArrowInvalid):
        text[:50].cast(pa.float64())  # fail early
        cells = text.cast(pa.float64())
        numbers = cells.to_numpy(zero_copy_only=False)
        if np.isfinite(numbers).sum() + cells.null_count == len(numbers):
            return numbers
    return None


def _plain_numbers(
    cells: pa.Array, gaps: list[str], decimal: str | None, separator: str
) -> Array | None:
    """The common case: numbers that can be read in only one way."""
    absent = pc.is_in(cells, pa.array(gaps, cells.type))
    text = pc.if_else(absent, pa.scalar(None, cells.type), cells)
    if decimal == "," or (numbers := _parsed(text)) is None:
        return None
    if not (numbers > np.floor(numbers)).any():
        if pc.any(pc.match_substring_regex(text, f"^(?:{IDENTIFIER})$")).as_py():
            return None
        if not pc.any(pc.match_substring(text, ".")).as_py():
            return numbers
    if decimal or separator in ", ":
        return numbers
    ambiguous = all(map(re.compile(NUMBER[","]).fullmatch, text[:200].drop_null().to_pylist()))
    return None if ambiguous else numbers


def _written_numbers(text: pd.Series, decimal: str | None, separator: str) -> Array | None:
    """Numbers as people write them, with decimal commas or separators of thousands."""
    seen = text.dropna().drop_duplicates()
    possible = [mark for mark in decimal or ".," if _all(seen, NUMBER[mark])]
    if not possible or _identifiers(seen):
        return None
    if possible == [","] and not decimal and separator != ";" and _could_be_lists(seen):
        return None
    # A file whose cells are parted by commas or spaces has decimal points, or quotes its commas.
    doubtful = seen[seen.str.contains("," if separator in ", " else "[.,]")]
    if len(possible) == 2 and len(doubtful):
        raise DataError(
            f"{text.name!r} holds {doubtful.iloc[0]!r} in row {doubtful.index[0]}, which could be "
            "a decimal or a number in the thousands. Pass decimal='.' or decimal=',' to say which "
            "mark the file uses."
        )
    plain = text.str.replace(THOUSANDS[possible[0]], "", regex=True)
    return _parsed(pa.array(plain.str.replace(possible[0], ".").str.replace("−", "-")))


def _all(text: pd.Series, pattern: str) -> bool:
    return bool(text.str.fullmatch(pattern).all())


def _identifiers(seen: pd.Series) -> bool:
    return _all(seen, r"\d+(?:[eE]\d+)?") and bool(seen.str.fullmatch(IDENTIFIER).any())


def _could_be_lists(seen: pd.Series) -> bool:
    """Whether "1,3" may be two answers to a question that allows several."""
    choices = {*seen, *map(str, range(MOST_CHOICES + 1)), *map(as_text, USUAL_CODES)}
    return all(part in choices for cell in seen for part in cell.split(","))


def _not_numbers(text: pd.Series) -> pd.Series:
    seen = text.dropna().drop_duplicates()
    if seen.str.lower().isin(["true", "false"]).all():
        return (text.str.lower() == "true").astype("boolean").mask(text.isna())
    if _all(seen, ISO_DATE):
        with suppress(ValueError):
            return pd.to_datetime(text, format="ISO8601")
    numeric = looks_numeric(seen)
    if numeric.mean() > 0.5 and not seen.str.isdigit().all():
        odd = seen[~numeric if not numeric.all() else ~seen.str.fullmatch(r"-?\d+(?:\.\d+)?")]
        odd = seen if odd.empty else odd
        advice = (
            "If those commas are decimal marks, pass decimal=','."
            if _all(seen, NUMBER[","]) and "," in odd.iloc[0]
            else "If it should hold numbers, declare a code for a missing value with missing=, "
            "leave out a row with skip=, or correct the values."
        )
        warn(
            f"{text.name!r} was read as text, because it holds {listing(odd, 3)} (first in row "
            f"{odd.index[0]}). {advice}"
        )
    return text


def _refuse_doubtful_na(cells: pd.Series, text: pd.Series, codes: list[Any]) -> None:
    if "NA" in codes or not (text.isna() & (cells == "NA")).any():
        return
    seen = text.dropna().unique()
    if len(seen) > 1 and all(re.fullmatch("[A-Z]{2}", cell) for cell in seen):
        raise DataError(
            f"{text.name!r} holds 'NA' among {listing(seen, 3)}, so it could be an answer or a "
            f"missing value. For a missing value, pass missing={{{text.name!r}: 'NA'}}; for an "
            "answer, marks=[]."
        )
