"""Read the files that store their own types and missing values: Stata, SPSS, SAS and Parquet."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.codes import is_code
from mdteach.inputs.errors import DataError, optional, warn
from mdteach.inputs.files.cells import as_text
from mdteach.inputs.studies import check_size

# pandas' own reader turns each 0 in an .xpt file into 5.4e-79.
READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".parquet": None,
}
Labels = dict[Any, str]  # by value


def stored_columns(
    file: Path,
    codes_for: Callable[[pd.Index], dict[str, list[Any]]],
    encoding: str | None,
    catalog: str | PathLike[str] | None,
    as_categories: bool,
) -> pd.DataFrame:
    """The data, with declared codes as missing values and labelled values as categories."""
    reader = READERS[file.suffix.lower()]
    module = optional("pyreadstat", f"A {file.suffix} file") if reader else None
    try:
        data, labels, ordered = (
            _with_labels(module, reader, file, encoding, catalog) if reader else _parquet(file)
        )
    except DataError:
        raise
    except Exception as error:  # each reader has errors of its own
        advice = " If its text is not in UTF-8, name its encoding=." if reader else ""
        raise DataError(f"{file.name} cannot be read as {file.suffix}: {error}.{advice}") from None
    if data.empty:
        raise DataError(f"{file.name} has no rows of data.")
    codes = codes_for(data.columns)
    columns = {name: _column(data[name], codes[name], labels.get(name, {})) for name in data}
    for name in columns:
        if as_categories and labels.get(name):
            columns[name] = _labelled(columns[name], labels[name], name in ordered)
    return pd.DataFrame(columns)


def _with_labels(
    pyreadstat: Any, reader: str, file: Path, encoding: str | None, catalog: Any
) -> tuple[pd.DataFrame, dict[str, Labels], set[str]]:
    options = {"encoding": encoding} if encoding else {}
    read = partial(getattr(pyreadstat, reader), file, **options)
    about = read(metadataonly=True)[1]
    check_size(about.number_rows or 0, about.number_columns or 0)  # if the format says
    data, about = read(dates_as_pandas_datetime=True)
    labels = about.variable_value_labels
    if catalog is not None:
        formats = pyreadstat.read_sas7bcat(catalog, **options)[1].value_labels
        labels = {name: formats.get(used, {}) for name, used in about.variable_to_label.items()}
    return data, labels, {n for n, kind in about.variable_measure.items() if kind == "ordinal"}


def _parquet(file: Path) -> tuple[pd.DataFrame, dict[str, Labels], set[str]]:
    from pyarrow.parquet import read_metadata

    about = read_metadata(file)
    check_size(about.num_rows, about.num_columns)
    data = pd.read_parquet(file)
    return data.reset_index(drop=not any(data.index.names)), {}, set()


def _column(column: pd.Series, codes: list[Any], labels: Labels) -> pd.Series:
    content = pd.api.types.infer_dtype(column, skipna=True)
    codes = [*codes, *(value for value, label in labels.items() if label in codes)]
    if content == "string":
        column, codes = column.astype("str").str.strip(), ["", *map(as_text, codes)]
    elif column.dtype == object and content in ("integer", "floating", "empty"):
        column = column.astype(float)
    if codes and column.dtype.kind in "iuf":
        column = column.mask(is_code(column.to_numpy(float, na_value=np.nan), codes))
    elif codes and content != "boolean":  # False equals 0, but is no code
        column = column.mask(column.isin(codes))
    if content == "categorical":
        return column.cat.remove_categories([c for c in column.cat.categories if c in codes])
    return column


def _labelled(column: pd.Series, labels: Labels, ordered: bool) -> pd.Series:
    values = sorted(column.dropna().unique())
    used = {value: labels[value] for value in values if value in labels}
    if len(used) < len(values) or not used:
        if used:
            some = ", ".join(f"{as_text(v)} is {label!r}" for v, label in list(used.items())[:4])
            warn(
                f"{column.name!r} keeps its values, since only some have labels ({some}). Declare "
                "any that mean a missing value with missing=."
            )
        return column
    counts = Counter(used.values())
    names = {v: f"{n} ({as_text(v)})" if counts[n] > 1 else n for v, n in used.items()}
    return column.map(names).astype(pd.CategoricalDtype(list(names.values()), ordered))
