"""Read a data file, without guessing what is a missing value."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from mdteach.inputs.arguments import name_list, one_of
from mdteach.inputs.codes import point_out_codes
from mdteach.inputs.errors import DataError, listing, unknown
from mdteach.inputs.files.cells import GAP_MARKS, as_text, typed
from mdteach.inputs.files.sheets import sheet_cells
from mdteach.inputs.files.stored import READERS, stored_columns
from mdteach.inputs.files.table import as_table, rows_to_skip
from mdteach.inputs.files.text import COMPRESSIONS, MAX_BYTES, text_cells
from mdteach.numerics.progress_bar import collect

TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", *COMPRESSIONS)
SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*TEXT, *SHEETS, *READERS)


def read(
    path: str | PathLike[str],
    *,
    missing: Any = None,
    marks: Iterable[str] = GAP_MARKS,
    skip: int | Iterable[int] = 0,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    catalog: str | PathLike[str] | None = None,
    labels: bool = True,
) -> pd.DataFrame:
    """Read a table from a CSV, TSV, Excel, Stata, SPSS, SAS or Parquet file.

    In text and Excel files an empty cell is a missing value, and so is ``NA``, ``N/A`` or a lone
    dot. The word ``None`` is not. In the other files, whatever they declare as missing is a missing
    value, and value labels become categories. A suspected code, such as -99, is pointed out and
    left as it is.

    Parameters
    ----------
    path
        The file. A text file may be compressed. Stata, SPSS and SAS files need the ``files`` extra.
    missing
        Further values or labels that mean a missing value, by column: ``{"income": [-99,
        "refused"]}``. A list applies to every column.
    marks
        All the text that means a missing value in a text or Excel file, besides an empty cell. Pass
        ``[]`` if NA is an answer.
    skip
        How many rows lie above the column names, or a list of rows to leave out, counted from 1.
    decimal
        The decimal mark, "." or ",". Needed only when the numbers could be read both ways.
    separator, encoding
        Of a text file, if they are not found by themselves.
    sheet
        The Excel sheet to read. Needed when several hold data.
    catalog
        The .sas7bcat file that holds a SAS data set's value labels.
    labels
        Pass False to keep the numbers behind value labels, so that a questionnaire's items can be
        added up. A label still works in `missing`.

    Examples
    --------
    >>> import mdteach as md, pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "study.csv"
    >>> _ = path.write_text("income,drug\\n52,None\\n-99,Statin\\n")
    >>> md.read(path, missing={"income": [-99]})
       income    drug
    0    52.0    None
    1     NaN  Statin
    """
    file = _checked(path)
    suffix, marks = file.suffix.lower(), list(map(as_text, name_list(marks)))
    if decimal is not None:
        one_of("decimal mark", decimal, ".,")
    for option, given, suffixes in (
        ("skip", skip != 0, TEXT + SHEETS),
        ("marks", marks not in ([], list(GAP_MARKS)), TEXT + SHEETS),
        ("decimal", decimal, TEXT + SHEETS),
        ("separator", separator, TEXT),
        ("encoding", encoding, (*TEXT, *READERS.keys() - {".parquet"})),
        ("sheet", sheet is not None, SHEETS),
        ("catalog", catalog, (".sas7bdat",)),
        ("labels", not labels, tuple(READERS.keys() - {".parquet"})),
    ):
        if given is not False and given is not None and suffix not in suffixes:
            raise DataError(f"{option}= does not apply to a {suffix} file. Leave it out.")

    def codes(names: pd.Index) -> dict[str, list[Any]]:
        return _codes_by_column(missing, names)

    if suffix in READERS:
        data = stored_columns(file, codes, encoding, catalog, labels)
    else:
        skipped = rows_to_skip(skip)
        cells = (
            sheet_cells(file, sheet, decimal)
            if suffix in SHEETS
            else text_cells(file, skipped, separator, encoding)
        )
        declared = missing.values() if isinstance(missing, Mapping) else [missing]
        gaps = {"", *marks, *(as_text(code) for each in declared for code in name_list(each))}
        table = as_table(cells, skipped, gaps, file.name)
        by_name = codes(table.columns)
        each = (typed(table[n], own, marks, decimal, cells.separator) for n, own in by_name.items())
        columns = collect(each, [1] * len(by_name), "columns")
        data = pd.DataFrame(dict(zip(by_name, columns, strict=True)), copy=False)
    point_out_codes(data)
    return data


def _checked(path: str | PathLike[str]) -> Path:
    if not isinstance(path, str | PathLike):
        raise DataError(f"md.read takes the path of a file, not {type(path).__name__}.")
    file = Path(path).expanduser()
    if file.suffix.lower() not in SUFFIXES:
        raise DataError(
            f"{file.name} is not a kind of file that md.read opens: {listing(SUFFIXES, 20)}."
        )
    if not file.is_file():
        raise DataError(f"There is no file {file.absolute()}.")
    if (size := file.stat().st_size) > MAX_BYTES:
        raise DataError(
            f"{file.name} has {size:,} bytes, and the limit is {MAX_BYTES:,}. Save only the "
            "columns that you need."
        )
    return file


def _codes_by_column(missing: Any, names: pd.Index) -> dict[str, list[Any]]:
    if not isinstance(missing, Mapping):
        return {name: name_list(missing) for name in names}
    for name in missing:
        if name not in names:
            raise unknown("column", name, names)
    return {name: name_list(missing.get(name)) for name in names}
