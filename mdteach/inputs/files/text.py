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
from mdteach.inputs.files.cells import NUMBER, as_arrow
from mdteach.inputs.files.table import Cells
from mdteach.inputs.studies import check_size

MAX_BYTES, BLOCK = 2_000_000_000, 2**20
BYTES_AT_ONCE = 2**18  # Arrow is thrice as quick on parts that stay in the cache
TEXT = pd.ArrowDtype(pa.string())  # half the overhead a cell of pandas' own text
SEPARATORS = "\t;|,"  # commas last, since they may be decimal marks
SAMPLE_ROWS, SAMPLE_BYTES = 80, 2_000_000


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
    content = _as_utf8(file, encoding)
    if separator is None:
        separator = _separator(content, skipped)
    elif not isinstance(separator, str) or not re.fullmatch(
        r'[^"\r\n\0\x80-\U0010ffff]', separator
    ):
        raise DataError(f"separator must be one ASCII character, such as ';', not {separator!r}.")
    quoted = b'"' in content
    if quoted and separator != " ":
        # A space may come before a cell's opening quotation mark. A doubled one is inside a cell.
        spaced = '{0} (?="(?!"[^"{0}\r\n]))'.format(re.escape(separator))
        content = re.sub(spaced.encode(), lambda found: found[0][:1], content)
    width = _usual_width(_sample(content, separator, skipped))[0]
    # Without quotation marks each line is a row, so too many are known before they are split.
    check_size(1 if quoted else _line_count(content) - len(skipped) - 1, width)
    table, lengths = _split(content, separator, width, file.name)
    if quoted:
        _refuse_stray_quotes(table, content, separator, skipped, file.name)
    return Cells(table, lengths, separator, quoted=bool(re.match(rb'[\r\n]*"', content)))


def _as_utf8(file: Path, encoding: str | None) -> bytes:
    """The file's text, ending in one line break."""
    from bs4.dammit import UnicodeDammit

    try:
        with COMPRESSIONS.get(file.suffix.lower(), open)(file, "rb") as stream:
            # In blocks, since one read would reserve memory for the whole limit.
            size = max(BLOCK, file.stat().st_size)
            blocks = iter(partial(stream.read, size), b"")
            content = b"".join(islice(blocks, MAX_BYTES // size + 1))
        named = [codecs.lookup(encoding).name] if encoding else []
    except (OSError, EOFError, LookupError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as why:
        raise DataError(f"{file.name} cannot be opened: {why}.") from None
    if len(content) > MAX_BYTES:
        raise DataError(f"{file.name} unpacks to over the limit of {MAX_BYTES:,} bytes.")
    text = UnicodeDammit(content, named, user_encodings=["utf-8", "cp1252"]).unicode_markup
    content = (text or "").encode()
    if not content or content.isspace():
        raise DataError(f"{file.name} is empty.")
    if b"\0" in content:
        raise DataError(f"{file.name} is not text. Save it as CSV in UTF-8, or name its encoding=.")
    ends_once = content.endswith(b"\n") and not content.endswith((b"\n\n", b"\n\r\n", b"\r\r\n"))
    return content if ends_once else content.rstrip(b"\r\n") + b"\n"


def _line_count(content: bytes) -> int:
    """As bytes.count does, in a tenth of its time."""
    parts = np.array_split(np.frombuffer(content, "uint8"), len(content) // BYTES_AT_ONCE + 1)
    return int(sum(np.count_nonzero(part == ord("\n")) for part in parts))


def _rows(content: bytes, separator: str) -> Any:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", "ignore")  # a sample may cut a character
    spaced = separator == " "
    return csv.reader(
        map(str.strip, lines) if spaced else lines, delimiter=separator, skipinitialspace=spaced
    )


def _sample(content: bytes, separator: str, skipped: Collection[int]) -> list[list[str]]:
    rows = enumerate(_rows(content[:SAMPLE_BYTES], separator), start=1)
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


def _separator(content: bytes, skipped: Collection[int]) -> str:
    """The one that gives the most rows the same number of cells."""
    samples = {mark: _sample(content, mark, skipped) for mark in (*SEPARATORS, " ", "\x1f")}
    agreeing = {m: _usual_width([r for r in rows if r[1:]])[1] for m, rows in samples.items()}
    lines = [row[0] for row in samples["\x1f"]]  # none, if the first is too long to be one cell
    if lines[1:] and "," not in lines[0] and all(re.fullmatch(NUMBER[","], x) for x in lines[1:]):
        return ";"  # one column, perhaps with decimal commas
    best = max(SEPARATORS, key=agreeing.__getitem__)
    # Spaces also part the words of a single column of text.
    words = (cell for row in samples[" "] for cell in row)
    tabular = content.startswith(b'"') or any(re.fullmatch(NUMBER["."], word) for word in words)
    spaced = tabular and agreeing[best] <= len(samples[" "]) / 2 <= agreeing[" "]
    return " " if spaced and agreeing[" "] > agreeing[best] else best if agreeing[best] else ","


def _split(content: bytes, separator: str, width: int, file: str) -> tuple[pd.DataFrame, pd.Series]:
    """The cells by row number, padded with empty ones; and how many each row really has."""
    # Arrow would pad a blank line, which could not then be told from a row of empty cells.
    content = re.sub(rb"\n(?=\r?\n)", b"\n ", content)
    try:
        table, odd = _even_rows(content, separator, width, max(BYTES_AT_ONCE, 200 * width))
    except pa.ArrowInvalid:  # a row is longer than that
        table, odd = _even_rows(content, separator, width, len(content) + 1)
    numbers = pd.RangeIndex(1, len(table) + len(odd) + 1)
    table = table.set_axis(numbers.difference(list(odd))).set_axis(range(width), axis="columns")
    lengths = pd.Series(width, numbers)
    if odd:
        try:
            rows: list[list[str]] = [
                next(_rows(line.encode(), separator), []) for line in odd.values()
            ]
        except csv.Error:
            raise _stray_quote(max(odd, key=lambda row: len(odd[row])), file) from None
        if odd.get(numbers[-1], "").count('"') % 2:
            raise _stray_quote(numbers[-1], file)
        lengths[list(odd)] = list(map(len, rows))
        check_size(1, lengths.max())
        padded = [row + [""] * (lengths.max() - len(row)) for row in rows]
        table = pd.concat([table, pd.DataFrame(padded, list(odd), dtype=TEXT)]).sort_index()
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
        arrow.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, "string")),
    )
    return table.to_pandas(use_threads=False, types_mapper=pd.ArrowDtype), odd  # with no copy


def _refuse_stray_quotes(
    table: pd.DataFrame, content: bytes, separator: str, skipped: Collection[int], file: str
) -> None:
    """A note may run over several lines, but not over lines that are rows of the table."""
    notes = [column for _, column in table.items() if _may_break_lines(column)]
    if not notes:
        return
    broken = np.any([column.str.contains("[\r\n]").to_numpy(bool) for column in notes], axis=0)
    for number, *cells in table[broken].itertuples():
        lines = re.split("\r\n?|\n", separator.join(cells))
        first, *later = (
            [bool(re.fullmatch(NUMBER["."], cell)) for cell in line.split(separator)]
            for line in lines
        )
        unclosed = number == table.index[-1] and content.count(b'"') % 2
        swallowed = len(first) == len(cells) and any(
            len(line) == len(first) and any(np.logical_and(line, first)) and line[0] == first[0]
            for line in later
        )
        if number not in skipped and (swallowed or unclosed):
            raise _stray_quote(number, file)


def _may_break_lines(column: pd.Series) -> bool:
    """Arrow keeps a column's characters end to end, and one search of them all is quick."""
    *_, stored = as_arrow(column).buffers()
    characters = stored.to_pybytes()
    return b"\n" in characters or b"\r" in characters


def _stray_quote(row: int, file: str) -> DataError:
    return DataError(
        f"A quotation mark in row {row} of {file} opens a cell that runs on into the next rows. "
        "Close it, or remove it."
    )
