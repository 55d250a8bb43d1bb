"""Expressions of columns, such as the rule for a derived variable or the condition for a subset."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import CannotStack, evaluate
from mdteach.inputs.formulas.formula import Factor, parse_expression
from mdteach.inputs.studies import Studies
from mdteach.numerics.arrays import Array


@dataclass(frozen=True)
class Rule:
    """An expression of other columns."""

    text: str
    names: tuple[str, ...]
    otherwise: float = np.nan  # for a condition: the value of an item that does not apply

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise DataError(
                "Write the rule as text, such as 'weight / height ** 2' or 'age >= 20', and not as "
                f"a {type(self.text).__name__}."
            )

    @property
    def _factor(self) -> Factor:
        return parse_expression(self.text, self.names)

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns in it."""
        return self._factor.variables

    def values(self, studies: Studies) -> Array:
        """Its value in each row, or NaN where a column is missing."""
        result = evaluate(self._factor, studies)
        if result.levels is not None or len(result.variables) > 1:
            raise DataError(f"{self.text!r} must give one number, or True or False, for each row.")
        return result.variables[0].values


def may_meet(condition: Any, studies: Studies) -> Array:
    """The rows that meet a condition, or that might if their missing values were known."""
    values = Rule(condition, studies.names).values(studies)
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise DataError(f"The subset {condition!r} must be True or False in each row.")
    if not (values == 1).any():
        raise DataError(f"No row is in the subset {condition!r}.")
    kept = values != 0
    if (kept != kept[0]).any():
        raise CannotStack("The subset differs between the studies.")
    return kept[0]
