"""Evaluate one factor of a formula, on the rows where its own variables are observed.

That rule keeps a missing value missing: `center(x)` uses every observed x, `I(x > 5)` is
missing where x is, and a missing category never becomes the reference level.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.formula import FUNCTIONS, Categories, Factor
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import LARGEST_VALUE, Variable, labelled, whole_if_possible
from mdteach.numerics.arrays import Array, zero_gaps


class CannotStack(DataError):
    """These studies must be analysed one at a time."""


@dataclass(frozen=True)
class Values:
    """A factor's values: one variable, or several for a spline or polynomial."""

    variables: list[Variable]
    contrasts: Any = None

    @property
    def levels(self) -> tuple[Any, ...] | None:
        """The levels of a categorical factor."""
        return self.variables[0].levels

    def width(self, reduced: bool) -> int:
        """How many columns it makes."""
        return len(self.variables) if self.levels is None else len(self.levels) - reduced

    def columns(self, reduced: bool) -> dict[str, Array]:
        """Named columns, 0 in the gaps. `reduced` drops a categorical's reference level."""
        if self.levels is None:
            return {
                v.name: zero_gaps(v.values) if v.gaps.any() else v.values for v in self.variables
            }
        variable, levels = self.variables[0], list(self.levels)
        if reduced and len(levels) == 1:
            raise DataError(f"{variable.name!r} has the one level {levels[0]!r}. Leave it out.")
        if self.contrasts is None:
            return {
                f"{variable.name}[{'T.' * reduced}{level}]": variable.values == code
                for code, level in list(enumerate(levels))[reduced:]
            }
        contrasts = self.contrasts() if isinstance(self.contrasts, type) else self.contrasts
        try:
            names = contrasts.get_coding_column_names(levels, reduced_rank=reduced)
            coding = np.asarray(contrasts.get_coding_matrix(levels, reduced_rank=reduced), float)
        except (ValueError, AttributeError) as error:
            raise DataError(f"The contrasts of {variable.name!r} do not fit it: {error}") from None
        pattern = contrasts.get_factor_format(levels, reduced_rank=reduced)
        codes = np.where(variable.gaps, len(levels), variable.values).astype(int)
        return {
            pattern.format(name=variable.name, field=name): np.append(column, 0.0)[codes]
            for name, column in zip(names, coding.T, strict=True)
        }


def gaps_in(studies: Studies, names: list[str] | tuple[str, ...]) -> Array:
    """True in the rows that lack any of these variables."""
    gaps = np.zeros((studies.count, studies.rows), dtype=bool)
    for name in names:
        gaps |= studies[name].gaps
    return gaps


def evaluate(factor: Factor, studies: Studies) -> Values:
    """Compute a factor for every study."""
    if factor.code is None:
        return Values([studies[factor.text]])
    origin = studies.origin or studies
    if (studies.count > 1 and not factor.row_by_row) or (origin.count > 1 and factor.learns):
        raise CannotStack(f"{factor.text} looks across the rows of a study.")
    if factor.text not in origin.learnt:
        origin.learnt[factor.text] = defaultdict(dict)
        if origin is not studies and set(factor.variables) <= set(origin.names):
            evaluate(factor, origin)

    seen = ~gaps_in(studies, factor.variables).ravel()
    if not seen.any():
        raise DataError(f"{listing(factor.variables)} are never observed together.")
    rows = slice(None) if seen.all() else seen
    # pandas is slow, and is needed only for labels and for methods such as x.mean().
    plain = factor.row_by_row and not factor.learns
    inputs = {
        f"v{k}": v.values.ravel()[rows] if plain and v.levels is None else v.series()[rows]
        for k, v in enumerate(map(studies.__getitem__, factor.variables))
    }
    names = {"__builtins__": {}, "memory": origin.learnt.get(factor.text), **FUNCTIONS}
    try:
        with np.errstate(all="ignore"):
            result = eval(factor.code, names, inputs)
        contrasts = result.contrasts if isinstance(result, Categories) else None
        parts = _parts(factor.text, result, pd.RangeIndex(len(seen))[rows])
    except Exception as error:
        why = _why_not(error, [studies[name] for name in factor.variables])
        raise DataError(f"The term {factor.text} cannot be computed: {why}") from error
    values = Values(
        [_spread(name, part, factor, studies) for name, part in parts.items()], contrasts
    )
    studies.levels_of.setdefault(factor.text, values.levels)
    return values


def _why_not(error: Exception, variables: list[Variable]) -> str:
    """The commonest cause is arithmetic on a questionnaire's items, whose values have labels."""
    labels = [variable for variable in variables if variable.levels is not None]
    if not labels or not isinstance(error, TypeError):
        return str(error)
    return (
        f"{labels[0].name!r} holds labels, such as {listing(labels[0].levels or (), 2)}, where "
        "the term may need numbers. Read a Stata, SPSS or SAS file with labels=False, or give each "
        f"label its score with data[{labels[0].name!r}].map(scores).astype(float). ({error})"
    )


def _parts(text: str, result: Any, rows: pd.Index) -> dict[str, pd.Series]:
    """Whatever an expression returned, as named Series over the observed rows."""
    if isinstance(result, Categories):
        (values,) = _parts(text, result.values, rows).values()
        labels = whole_if_possible(values).astype("category")
        if result.levels is not None:
            labels = labels.cat.set_categories(result.levels)
        return {text: labels}
    if isinstance(result, dict):
        return {
            f"{text}[{key}]": pd.Series(np.asarray(v), rows, copy=False)
            for key, v in result.items()
        }
    if isinstance(result, pd.Series):
        return {text: result.set_axis(rows)}
    array = np.asarray(result)
    if array.ndim == 2:
        return {f"{text}[{k + 1}]": pd.Series(column, rows) for k, column in enumerate(array.T)}
    return {text: pd.Series(array, rows, copy=False)}


def _spread(name: str, part: pd.Series, factor: Factor, studies: Studies) -> Variable:
    """Put computed values back among the missing values."""
    numeric, levels = pd.api.types.is_numeric_dtype(part), studies.levels_of.get(factor.text)
    if levels is not None:
        part = part.astype("category").cat.set_categories(levels)
    numbers = part.to_numpy(float, na_value=np.nan) if numeric else np.where(part.isna(), np.nan, 0)
    undefined = ~(np.abs(numbers) <= LARGEST_VALUE)
    if undefined.any():
        row = part.index[undefined][0]
        example = ", ".join(f"{v} is {studies[v].series()[row]}" for v in factor.variables)
        raise DataError(
            f"The term {factor.text} is undefined in {undefined.sum():,} rows, for example where "
            f"{example}. Change the term, or set those values to missing."
        )
    size = studies.count * studies.rows
    part = (pd.Series(numbers, part.index, copy=False) if numeric else part).reindex(range(size))
    if numeric:
        return Variable(name, part.to_numpy().reshape(studies.count, -1))
    if levels is not None:
        return Variable(
            name,
            part.cat.codes.mask(part.isna()).to_numpy(float).reshape(studies.count, -1),
            levels,
        )
    return labelled(name, part, studies.count)
