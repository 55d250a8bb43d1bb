"""Split a text file into cells."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.files.cells import NUMBER
from mdteach.inputs.files.table import Cells
from mdteach.inputs.studies import MAX_ROWS, check_size

MAX_BYTES, BLOCK = 2_000_000_000, 2**20
BYTES_AT_ONCE = 2**18  # Arrow is thrice as quick on parts that stay in the cache
SEPARATORS = "\t;|,"  # commas last, since they may be decimal marks
SAMPLE_ROWS, SAMPLE_CHARACTERS = 80, 2_000_000


def _only_member(file: Path, mode: str) -> Any:
    archive = zipfile.ZipFile(file)
    names = [n for n in archive.namelist() if not n.startswith("__MACOSX") and n[-1] != "/"]
    if len(names) != 1:
        raise DataError(f"{file.name} holds {listing(names)}. Unzip it, and read one file.")
    return archive.open(names[0])


COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def text_cells(
    file: Path, skipped: Collection[int], separator: str | None, encoding: str | None
) -> Cells:
    """Every cell as text."""
    text = _text(file, encoding)
    if separator is None:
        separator = _separator(text, skipped)
    elif not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise DataError(f"separator must be one character, such as ';', not {separator!r}.")
    if separator != " " and '"' in text:
        text = text.replace(f'{separator} "', f'{separator}"')
    width = _usual_width(_sample(text, separator, skipped))[0]
    # Without quotation marks each line is a row, so too many are known before they are split.
    too_long = len(text) > MAX_ROWS and '"' not in text
    check_size(text.count("\n") - len(skipped) - 1 if too_long else 1, width)
    table, lengths = _split(text, separator, width, file.name)
    _refuse_stray_quotes(table, text, separator, skipped, file.name)
    return Cells(table, lengths, separator, quoted=text.lstrip("\r\n").startswith('"'))


def _text(file: Path, encoding: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    try:
        with COMPRESSIONS.get(file.suffix.lower(), open)(file, "rb") as stream:
            # In blocks, since one read would reserve memory for the whole limit.
            blocks = iter(partial(stream.read, BLOCK), b"")
            content = b"".join(islice(blocks, MAX_BYTES // BLOCK + 1))
        named = [codecs.lookup(encoding).name] if encoding else []
    except (OSError, EOFError, LookupError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as why:
        raise DataError(f"{file.name} cannot be opened: {why}.") from None
    if len(content) > MAX_BYTES:
        raise DataError(f"{file.name} unpacks to over the limit of {MAX_BYTES:,} bytes.")
    text = UnicodeDammit(content, named, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if not text or text.isspace():
        raise DataError(f"{file.name} is empty.")
    if "\0" in text:
        raise DataError(f"{file.name} is not text. Save it as CSV in UTF-8, or name its encoding=.")
    ends_once = text.endswith("\n") and not text.endswith(("\n\n", "\n\r\n", "\r\r\n"))
    return text if ends_once else text.rstrip("\r\n") + "\n"


def _rows(text: str, separator: str) -> Any:
    lines = io.StringIO(text, newline=None)
    spaced = separator == " "
    return csv.reader(
        map(str.strip, lines) if spaced else lines, delimiter=separator, skipinitialspace=spaced
    )


def _sample(text: str, separator: str, skipped: Collection[int]) -> list[list[str]]:
    rows = enumerate(_rows(text[:SAMPLE_CHARACTERS], separator), start=1)
    kept: list[list[str]] = []
    try:
        kept += islice((row for k, row in rows if row and k not in skipped), SAMPLE_ROWS)
    except csv.Error:  # a cell too long to be one, as when this is not the separator
        return kept
    return kept


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    counts = Counter(map(len, rows))
    return max(counts.items(), key=lambda pair: pair[::-1], default=(1, 0))


def _separator(text: str, skipped: Collection[int]) -> str:
    """The one that gives the most rows the same number of cells."""
    samples = {mark: _sample(text, mark, skipped) for mark in (*SEPARATORS, " ", "\x1f")}
    agreeing = {m: _usual_width([r for r in rows if r[1:]])[1] for m, rows in samples.items()}
    lines = [row[0] for row in samples["\x1f"]]  # none, if the first is too long to be one cell
    if lines[1:] and "," not in lines[0] and all(re.fullmatch(NUMBER[","], x) for x in lines[1:]):
        return ";"  # one column, perhaps with decimal commas
    best = max(SEPARATORS, key=agreeing.__getitem__)
    # Spaces also part the words of a single column of text.
    tabular = text[0] == '"' or any(re.fullmatch(NUMBER["."], c) for r in samples[" "] for c in r)
    spaced = tabular and agreeing[best] <= len(samples[" "]) / 2 <= agreeing[" "]
    return " " if spaced and agreeing[" "] > agreeing[best] else best if agreeing[best] else ","


def _split(text: str, separator: str, width: int, file: str) -> tuple[pd.DataFrame, pd.Series]:
    """The cells by row number, padded with empty ones; and how many each row really has."""
    # Arrow would pad a blank line, which could not then be told from a row of empty cells.
    content = re.sub(rb"\n(?=\r?\n)", b"\n ", text.encode())
    try:
        table, odd = _even_rows(content, separator, width, max(BYTES_AT_ONCE, 200 * width))
    except pa.ArrowInvalid:  # a row is longer than that
        table, odd = _even_rows(content, separator, width, len(content) + 1)
    numbers = pd.RangeIndex(1, len(table) + len(odd) + 1)
    table = table.set_axis(numbers.difference(list(odd))).set_axis(range(width), axis="columns")
    lengths = pd.Series(width, numbers)
    if odd:
        try:
            rows: list[list[str]] = [next(_rows(line, separator), []) for line in odd.values()]
        except csv.Error:
            raise _stray_quote(max(odd, key=lambda row: len(odd[row])), file) from None
        if odd.get(numbers[-1], "").count('"') % 2:
            raise _stray_quote(numbers[-1], file)
        lengths[list(odd)] = list(map(len, rows))
        check_size(1, lengths.max())
        padded = [row + [""] * (lengths.max() - len(row)) for row in rows]
        table = pd.concat([table, pd.DataFrame(padded, list(odd), dtype="str")]).sort_index()
    return table.fillna("") if odd else table, lengths


def _even_rows(
    content: bytes, separator: str, width: int, at_once: int
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The rows that have `width` cells, and the text of the others by number."""
    from pyarrow import csv as arrow

    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number] = row.text
        return "skip"

    names = [str(k) for k in range(width)]
    table = arrow.read_csv(
        pa.py_buffer(content),
        arrow.ReadOptions(use_threads=False, block_size=at_once, column_names=names),
        arrow.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, "large_string")),
    )
    return table.to_pandas(use_threads=False), odd


def _refuse_stray_quotes(
    table: pd.DataFrame, text: str, separator: str, skipped: Collection[int], file: str
) -> None:
    """A note may run over several lines, but not over lines that are rows of the table."""
    if '"' not in text:
        return
    broken = np.any([table[k].str.contains("[\r\n]") for k in table], axis=0)
    for number, *cells in table[broken].itertuples():
        lines = re.split("\r\n?|\n", separator.join(cells))
        first, *later = (
            [bool(re.fullmatch(NUMBER["."], cell)) for cell in line.split(separator)]
            for line in lines
        )
        unclosed = number == table.index[-1] and text.count('"') % 2
        swallowed = len(first) == len(cells) and any(
            len(line) == len(first) and any(np.logical_and(line, first)) and line[0] == first[0]
            for line in later
        )
        if number not in skipped and (swallowed or unclosed):
            raise _stray_quote(number, file)


def _stray_quote(row: int, file: str) -> DataError:
    return DataError(
        f"A quotation mark in row {row} of {file} opens a cell that runs on into the next rows. "
        "Close it, or remove it."
    )
