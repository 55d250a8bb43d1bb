"""Read the column names, which survey platforms spread over two or three rows."""

import pandas as pd

from mdteach.inputs.codes import USUAL_WORDS
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.files.cells import tidied

ROWS_LOOKED_AT = 30
UNINFORMATIVE = ("", "Response", "Open-Ended Response")  # in SurveyMonkey's second row


def as_numbers(text: pd.Series) -> pd.Series:
    """Roughly, to tell numbers from words: NaN where a cell is not a number."""
    return pd.to_numeric(text.str.strip().str.replace(",", "."), errors="coerce")


def read_header(rows: pd.DataFrame, gaps: set[str], file: str) -> tuple[list[str], int]:
    """The column names, and how many rows they take up. `gaps` holds the text that means one."""
    head = rows.head(ROWS_LOOKED_AT)
    cells = tidied(pd.Series(head.to_numpy().ravel(), dtype="str"))
    text, numbers = (
        pd.DataFrame(values.reshape(head.shape), head.index, head.columns, dtype=values.dtype)
        for values in (cells.to_numpy(), as_numbers(cells).to_numpy())
    )
    absent = (cells.isin(gaps) | cells.str.lower().isin(USUAL_WORDS)).to_numpy().reshape(head.shape)
    words = numbers.isna() & ~absent
    names, depth, platform = _survey_header(text)
    if platform:
        warn(
            f"Row {listing(text.index[1:depth])} of {file} is part of {platform}'s header, and no "
            "participant: left out."
        )
    else:
        _refuse_data_as_names(text, numbers, words, file)
        _refuse_second_header(text, numbers, words, file)
    if "" in names[1:]:
        raise DataError(
            f"Column {text.columns[names.index('', 1)] + 1} of {file} has no name in row "
            f"{text.index[0]}. Name it or, if the names are further down, pass skip= with the "
            "number of rows above them."
        )
    names[0] = names[0] or "row"  # R and pandas leave the column of row labels without a name
    if repeated := pd.Index(names)[pd.Index(names).duplicated()].unique().tolist():
        raise DataError(f"{file} has more than one column called {listing(repeated)}.")
    return names, depth


def _survey_header(text: pd.DataFrame) -> tuple[list[str], int, str]:
    """The names, their rows, and the platform if it is one that adds rows."""
    first, second = text.iloc[0], text.iloc[1]
    plain = first.str.lower().str.replace(" ", "")
    for depth in (3, 2):
        if len(text) >= depth and text.iloc[depth - 1].str.contains("ImportId").any():
            return first.tolist(), depth, "Qualtrics"
    # Its ids start with R_, and the row of question texts has none.
    ids = text.loc[:, (plain == "responseid") | (second == "ResponseID")].iloc[1:, :1]
    if ids.size > 1 and ids.iloc[:2, 0].str.startswith("R_").tolist() == [False, True]:
        return first.tolist(), 2, "Qualtrics"
    if plain.iloc[0] == "respondentid" and not second.iloc[0]:
        questions = first.mask(first == "").ffill()  # a question heads all the columns of its items
        names = questions + (": " + second).mask(second.isin(UNINFORMATIVE), "")
        return names.tolist(), 2, "SurveyMonkey"
    return first.tolist(), 1, ""


def _refuse_data_as_names(
    text: pd.DataFrame, numbers: pd.DataFrame, words: pd.DataFrame, file: str
) -> None:
    """Numbers can name the columns of visits or years, after a column for the subject."""
    named = numbers.iloc[0].dropna()
    if named.empty:
        return
    word_above_numbers = words.iloc[0] & numbers.iloc[1:].notna().any() & ~words.iloc[1:].any()
    shapes = text.iloc[:2, 0].str.replace(r"\d+", "0", regex=True)
    schedule = named.is_monotonic_increasing or named.between(1900, 2100).all()
    if text.columns[0] in named.index or not (
        word_above_numbers.any() or (schedule and shapes.is_unique)
    ):
        raise DataError(
            f"Row {text.index[0]} of {file} holds {listing(text.iloc[0], 4)}, which look like "
            "data. Add a row of column names above it."
        )


def _refuse_second_header(
    text: pd.DataFrame, numbers: pd.DataFrame, words: pd.DataFrame, file: str
) -> None:
    """A row of units or question texts has different words above several columns of numbers."""
    above_numbers = words.iloc[1] & numbers.iloc[2:].notna().any() & ~words.iloc[2:].any()
    labels = text.iloc[1][above_numbers]
    if (
        "" not in text.iloc[0].tolist()[1:]
        and labels.nunique() > 1
        and numbers.iloc[1].isna().all()
    ):
        raise DataError(
            f"Row {text.index[1]} of {file} holds {listing(labels, 3)} above columns of numbers, "
            f"so it looks like part of the header. Leave it out with skip=[{text.index[1]}] or, if "
            "those words mean a missing value, declare them with missing=."
        )
