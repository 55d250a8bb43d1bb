"""Read and write the small CSV files that pass through a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from bs4.dammit import UnicodeDammit

from mdteach.inputs.errors import DataError


def read_sheet(path: Path) -> list[list[str]]:
    """Its rows, all of one length. Saving it may have changed its encoding and its separator."""
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise DataError(f"{path.name} is not text. Save it as CSV.")
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    limit = csv.field_size_limit(len(text) + 1)  # Moodle's worksheet holds whole essays
    try:
        rows = list(csv.reader(io.StringIO(text, newline=None), delimiter=separator))
    finally:
        csv.field_size_limit(limit)
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def as_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """With the mark that tells Excel that it is UTF-8."""
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue().encode("utf-8-sig", errors="replace")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_mark(points: float | None) -> str:
    """To two decimal places at most, and blank if it is still to be given."""
    return "" if points is None else f"{round(points, 2):g}"


def number_in(cell: str) -> float | None:
    """With either decimal mark."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
