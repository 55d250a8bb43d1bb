"""Turn one column of text into numbers, dates or labels, with its gaps. It sees no other column."""

import re
import unicodedata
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
NO_WORDS = "[^A-DF-Za-df-z]*"  # a number has no letter but the E of its exponent
MOST_CHOICES = 20
# Single spaces between Latin letters, digits and signs (up to U+02FF) need no tidying.
UNTIDY = "[^ -~\xa1-\u02ff]|^ | $|  "
FIRST_FEW = 20  # cells that are tried first, since a column that fails a test mostly does so there
SAMPLED = 2_000  # cells that show whether a column repeats itself


def as_text(cell: Any) -> str:
    """A cell as it was typed. A spreadsheet stores 3 as 3.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def tidied(text: pd.Series) -> pd.Series:
    """Remove the differences that nobody can see."""
    untidy = pc.match_substring_regex(as_arrow(text), UNTIDY).to_numpy(zero_copy_only=False)
    if not untidy.any():
        return text
    cells = (unicodedata.normalize("NFC", cell) for cell in text[untidy].tolist())
    visible = (cell.replace("\ufeff", "").replace("\u200b", "") for cell in cells)
    text = text.copy()
    text[untidy] = [" ".join(cell.split()) for cell in visible]
    return text


def as_arrow(text: pd.Series) -> pa.Array:
    """The same text, for Arrow's functions, which cost less to call than those of pandas."""
    cells = pa.array(text.array)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def typed(
    cells: pd.Series, codes: list[Any], marks: list[str], decimal: str | None, separator: str
) -> pd.Series:
    """`cells` is text, indexed by row number. `codes` and `marks` both mean a missing value."""
    gaps = ["", *marks, *map(as_text, codes)]
    distinct, which = _without_repeats(as_arrow(cells))
    numbers = _plain_numbers(distinct, gaps, decimal, separator)
    if numbers is None:  # only now is it worth looking closely
        firsts = np.maximum.accumulate(which).searchsorted(np.arange(len(distinct), dtype="int32"))
        cells = tidied(distinct.to_pandas().set_axis(cells.index[firsts]).rename(cells.name))
        text = cells.mask(cells.isin(gaps))
        if (numbers := _written_numbers(text, decimal, separator)) is None:
            _refuse_doubtful_na(cells, text, codes)
            return pd.Series(_not_numbers(text).array.take(which), copy=False)
    numbers = np.where(is_code(numbers, codes), np.nan, numbers) if codes else numbers
    whole = (numbers == np.trunc(numbers)).all() and np.abs(numbers).max() <= 2**53
    return pd.Series((numbers.astype("int64") if whole else numbers)[which], copy=False)


def _without_repeats(cells: pa.Array) -> tuple[pa.Array, Array]:
    """The cells that need reading, and the place among them of each row's.

    Most columns repeat a few values. One that hardly does is not worth searching for repeats.
    """
    if len(cells) > SAMPLED:
        counts = cells[:SAMPLED].value_counts().field("counts").to_numpy()
        if len(counts) > max(SAMPLED / 10, 0.98 * (SAMPLED - counts.max())):  # blanks aside
            return cells, np.arange(len(cells))
    encoded = cells.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _parsed(text: pa.Array) -> Array | None:
    """None unless every cell is a finite number, as programs write them."""
    with suppress(pa.ArrowInvalid):
        text[:FIRST_FEW].cast(pa.float64())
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
    seen = text.dropna()
    possible = [mark for mark in decimal or ".," if _all(seen, NUMBER[mark])]
    if not possible or _identifiers(seen):
        return None
    if possible == [","] and not decimal and separator != ";" and _could_be_lists(seen):
        return None
    # A file whose cells are parted by commas or spaces has decimal points, or quotes its commas.
    marks = "," if separator in ", " else "[.,]"
    if len(possible) == 2 and len(doubtful := seen[seen.str.contains(marks)]):
        raise DataError(
            f"{text.name!r} holds {doubtful.iloc[0]!r} in row {doubtful.index[0]}, which could be "
            "a decimal or a number in the thousands. Pass decimal='.' or decimal=',' to say which "
            "mark the file uses."
        )
    plain = text.str.replace(THOUSANDS[possible[0]], "", regex=True)
    return _parsed(as_arrow(plain.str.replace(possible[0], ".").str.replace("−", "-")))


def _all(text: pd.Series, pattern: str) -> bool:
    """Whether every cell matches. Arrow, like the parser of numbers, knows only ASCII digits."""
    cells = as_arrow(text)
    if not all(re.fullmatch(pattern, cell) for cell in cells[:FIRST_FEW].to_pylist()):
        return False
    return bool(pc.all(pc.match_substring_regex(cells, f"^(?:{pattern})$"), min_count=0).as_py())


def _identifiers(seen: pd.Series) -> bool:
    return _all(seen, r"\d+(?:[eE]\d+)?") and bool(seen.str.fullmatch(IDENTIFIER).any())


def _could_be_lists(seen: pd.Series) -> bool:
    """Whether "1,3" may be two answers to a question that allows several."""
    cells = seen.tolist()
    choices = {*cells, *map(str, range(MOST_CHOICES + 1)), *map(as_text, USUAL_CODES)}
    return all(part in choices for cell in cells for part in cell.split(","))


def _not_numbers(text: pd.Series) -> pd.Series:
    seen = text.dropna()
    if _all(seen, "(?i:true|false)"):
        return (text.str.lower() == "true").astype("boolean").mask(text.isna())
    if _all(seen, ISO_DATE):
        with suppress(ValueError):
            return pd.to_datetime(text, format="ISO8601")
    if not seen.str.fullmatch(NO_WORDS).any():
        return text
    seen = seen.drop_duplicates()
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
    if "NA" in codes or "NA" not in cells[text.isna()].tolist():
        return
    if _all(text.dropna(), "[A-Z]{2}") and len(seen := text.dropna().unique()) > 1:
        raise DataError(
            f"{text.name!r} holds 'NA' among {listing(seen, 3)}, so it could be an answer or a "
            f"missing value. For a missing value, pass missing={{{text.name!r}: 'NA'}}; for an "
            "answer, marks=[]."
        )
