"""One rule for what a column is, and its conversion to numbers."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, listing, warn
from mdteach.numerics.arrays import Array, observed_mean

KINDS = ("continuous", "binary", "nominal", "ordinal")
MAX_LEVELS = 500
LARGEST_VALUE = 1e100  # squares and sums of squares must not overflow
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_DATES = {"date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period"}
_WRITTEN_DATE = (
    r"\s*(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?([-/.]\d\d?[-/.]|[- ]?[A-Za-z]{3}[- ]?)\d\d(\d\d)?)\b"
)


class NotAVariable(DataError):
    """The column holds dates, identifiers or free text."""


@dataclass(frozen=True)
class Variable:
    """A column as floats of shape (studies, rows), with NaN in the missing values.

    A column of labels has `levels`, and its values are positions among them.
    """

    name: str
    values: Array
    levels: tuple[Any, ...] | None = None
    declared: str | None = None

    @cached_property
    def gaps(self) -> Array:
        """True where the value is missing."""
        return np.isnan(self.values)

    @cached_property
    def kind(self) -> str:
        """Binary with two observed values; otherwise continuous, ordinal or nominal."""
        if self.levels is not None:
            return "binary" if len(self.levels) == 2 else self.declared or "nominal"
        if self.declared:
            return self.declared
        low, high = np.fmin.reduce(self.values, axis=None), np.fmax.reduce(self.values, axis=None)
        between = (self.values > low) & (self.values < high)
        return "binary" if low < high and not between.any() else "continuous"

    @property
    def width(self) -> int:
        """How many columns it makes as a predictor."""
        return 1 if self.levels is None else len(self.levels) - 1

    def as_levels(self) -> Variable:
        """The same variable with each distinct value as a level."""
        if self.levels is not None:
            return self
        column = pd.Series(self.values.ravel())
        return labelled(self.name, whole_if_possible(column), len(self.values), self.declared)

    def trimmed(self) -> Variable:
        """The same variable without the levels that no row has."""
        if self.levels is None:
            return self
        seen = np.unique(self.values[~self.gaps])
        codes = np.where(self.gaps, np.nan, np.searchsorted(seen, self.values))
        return replace(self, values=codes, levels=tuple(self.levels[int(k)] for k in seen))

    def coded_alike(self, column: pd.Series) -> Variable:
        """Other values of this variable, of which any or all may be missing."""
        if self.levels is None:
            values = _parse_numbers(self.name, column)
            if (np.abs(values) > LARGEST_VALUE).any():
                _numeric(self.name, values, None)
        else:
            values = 1.0 * pd.Index(self.levels, dtype=object).get_indexer(column.astype(object))
            if (unseen := (values < 0) & column.notna().to_numpy()).any():
                raise DataError(
                    f"{self.name!r} has the level {listing(column[unseen].unique())}, which the "
                    f"model has not seen. It knows {listing(self.levels)}."
                )
            values[values < 0] = np.nan
        return replace(self, values=values[None], declared=self.kind)

    def columns(self) -> list[Array]:
        """The variable as predictors: itself, or an indicator of each level but the first."""
        if self.levels is None:
            return [self.values]
        return [np.where(self.gaps, np.nan, self.values == k) for k in range(1, len(self.levels))]

    def named_columns(self) -> dict[str, Array]:
        """The same, named as the terms of a formula are."""
        names = (
            [self.name] if self.levels is None else [f"{self.name}[T.{k}]" for k in self.levels[1:]]
        )
        return dict(zip(names, self.columns(), strict=True))

    def centre(self) -> Array:
        """The observed mean of each study, or its commonest level if not continuous."""
        if self.kind == "continuous":
            return observed_mean(self.values)
        seen = np.unique(self.values[~self.gaps])
        counts = [(self.values == value).sum(axis=-1, keepdims=True) for value in seen]
        return seen[np.argmax(counts, axis=0)]

    def series(self) -> pd.Series:
        """The values of all studies, end to end, with labels in place of positions."""
        if self.levels is None:
            return pd.Series(self.values.ravel(), name=self.name)
        codes = np.where(self.gaps, -1, self.values).astype(int).ravel()
        labels = pd.Categorical.from_codes(codes, self.levels, ordered=self.declared == "ordinal")
        return pd.Series(labels, name=self.name)


def to_variable(name: str, column: Any, studies: int, declared: str | None = None) -> Variable:
    """Convert and check a column that holds `studies` data sets end to end."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub" and declared is None:
        values = column if isinstance(column, np.ndarray) else column.to_numpy()
        return _numeric(
            name, values.astype(float, order="C", copy=False).reshape(studies, -1), None
        )

    column = column if isinstance(column, pd.Series) else pd.Series(column.ravel())
    content = pd.api.types.infer_dtype(column, skipna=True)
    if content in _DATES:
        raise NotAVariable(
            f"{name!r} holds dates or times, which are not variables. Convert it to a number, such "
            "as days since baseline."
        )
    if content in ("complex", "mixed", "mixed-integer") and (other := _other_type(column)):
        raise NotAVariable(
            f"{name!r} holds {other} objects, and a variable holds real numbers or labels. Convert "
            "it, or leave it out."
        )
    if content in _NUMBERS or column.array.isna().all():
        numbers = column.astype(object) if content == "categorical" else column
        values = numbers.to_numpy(float, na_value=np.nan).reshape(studies, -1)
        variable = _numeric(name, values, declared)
        variable = variable.as_levels() if declared in ("nominal", "ordinal") else variable
    elif declared == "continuous":
        values = _parse_numbers(name, column).reshape(studies, -1)
        variable = _numeric(name, values, declared)
    else:
        if content != "categorical" and declared is None:
            _check_text(name, column)
        variable = labelled(name, column, studies, declared)

    if declared == "binary" and len(np.unique(variable.values[~variable.gaps])) != 2:
        raise DataError(f"{name!r} is declared binary but does not have two observed values.")
    return variable


def labelled(name: str, column: pd.Series, studies: int, declared: str | None = None) -> Variable:
    """Code a column of labels by position. Categories keep their order; text is sorted."""
    labels = column.array if isinstance(column.array, pd.Categorical) else pd.Categorical(column)
    used = (
        np.bincount(labels.codes.astype(np.intp) + 1, minlength=len(labels.categories) + 1)[1:] > 0
    )
    if not used.all():
        warn(f"No row of {name!r} has the level {listing(labels.categories[~used])}: left out.")
        labels = labels.remove_unused_categories()
    if len(labels.categories) > MAX_LEVELS:
        raise DataError(
            f"{name!r} has {len(labels.categories):,} levels, and the limit is {MAX_LEVELS}. Merge "
            "levels, or leave it out."
        )
    values = np.where(labels.codes < 0, np.nan, labels.codes).reshape(studies, -1)
    declared = declared or ("ordinal" if labels.ordered else None)
    return Variable(name, values, tuple(labels.categories.tolist()), declared)


def whole_if_possible(column: pd.Series) -> pd.Series:
    """Make floats integers when all are whole, so that a level reads 2 and not 2.0."""
    if (
        column.dtype.kind == "f"
        and ((column.dropna() % 1 == 0) & (column.dropna().abs() < 2**53)).all()
    ):
        return column.astype("Int64")
    return column


def _numeric(name: str, values: Array, declared: str | None) -> Variable:
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if np.isnan(low):
        raise DataError(f"{name!r} is missing in every row. Leave it out.")
    if max(-low, high) > LARGEST_VALUE:
        raise DataError(
            f"{name!r} holds the value {high if high > LARGEST_VALUE else low}, which is infinite "
            "or too large to work with. Correct it, or set it to missing."
        )
    return Variable(name, values, None, declared)


def _other_type(column: pd.Series) -> str:
    kinds = set(map(type, column.dropna()))
    return min((k.__name__ for k in kinds if not issubclass(k, str | Real | np.bool)), default="")


def _parse_numbers(name: str, column: pd.Series) -> Array:
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    unreadable = column[numbers.isna() & column.notna()]
    if len(unreadable):
        raise DataError(
            f"{name!r} is declared continuous but holds {listing(unreadable.unique(), 3)}. Correct "
            "such values, or set them to missing."
        )
    return numbers.to_numpy(float, na_value=np.nan)


def looks_numeric(text: pd.Series) -> pd.Series:
    """True for a number written as text, even with a currency or a percentage sign."""
    return text.str.fullmatch(
        r"\s*[-+−(]?[$£€]? ?-?[\d.,]*\d[\d., \xa0]*([eE][-+]?\d+)?[%$£€)]?\s*"
    )


def _check_text(name: str, column: pd.Series) -> None:
    distinct = pd.Series(column.dropna().unique()).astype(str)
    if (distinct.str.strip() == "").any():
        raise DataError(
            f"{name!r} holds empty text, which would count as a level. If it marks a missing "
            f"value, set it to missing: data[{name!r}].str.strip().replace('', None)."
        )
    if distinct.str.match(_WRITTEN_DATE).mean() > 0.5:
        raise NotAVariable(
            f"{name!r} holds dates, such as {distinct[0]!r}, which are not variables. Convert it "
            "to a number, such as days since baseline."
        )
    numeric = looks_numeric(distinct)
    if len(distinct) > 2 and numeric.mean() > 0.5:
        others = f", beside {listing(distinct[~numeric], 3)}" if not numeric.all() else ""
        repair = "Correct those, or set them to missing. Then convert" if others else "Convert"
        raise DataError(
            f"{name!r} holds numbers stored as text, such as "
            f"{distinct[numeric].iloc[0]!r}{others}. {repair} it with pd.to_numeric or, if they "
            f"are labels, pass types={{{name!r}: 'nominal'}}."
        )
    if len(distinct) > max(10, column.count() / 2):
        raise NotAVariable(
            f"{name!r} is text whose values are mostly distinct, such as {distinct[0]!r}, so it "
            "looks like an identifier or a comment. Leave it out."
        )
    plain = distinct.str.normalize("NFKC").str.casefold().str.strip().str.rstrip(".")
    if plain.duplicated().any():
        twins = distinct[plain == plain[plain.duplicated()].iloc[0]]
        raise DataError(
            f"{name!r} holds {listing(twins)}, which look like one label. Spell them alike or, if "
            f"they do differ, pass types={{{name!r}: 'nominal'}}."
        )
