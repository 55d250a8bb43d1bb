"""Variables that are computed from others, and items that apply only to some people."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mdteach.inputs.errors import DataError, listing, unknown
from mdteach.inputs.formulas.expressions import Rule
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable


def derive(studies: Studies, derived: Mapping[str, str] | None) -> tuple[Studies, dict[str, Rule]]:
    """Read the derived variables, adding any that the data lack."""
    rules = {}
    for name, text in (derived or {}).items():
        rule = rules[name] = Rule(text, studies.names)
        if name in rule.reads:
            raise DataError(f"{name!r} cannot be derived from itself.")
        computed = rule.values(studies)
        if name not in studies.names:
            studies = Studies.of(studies.columns.assign(**{name: computed[0]}), studies.types)
            continue
        given = studies[name].values
        if (orphans := ~np.isnan(given) & np.isnan(computed)).any():
            raise DataError(
                f"{name!r} is observed in {orphans.sum():,} rows that lack {listing(rule.reads)}, "
                "so imputing those would break the identity. Work them out from it, or set it to "
                "missing there."
            )
        # A recorded value may have been rounded.
        if (
            studies[name].levels
            or (np.abs(given - computed) > 0.1 * np.nanstd(computed) + 1e-9).any()
        ):
            raise DataError(
                f"{name!r} is not {text} where it is observed. Check the expression, or drop the "
                "column."
            )
    return studies, rules


def read_conditions(studies: Studies, conditional: Mapping[str, Any] | None) -> dict[str, Rule]:
    """Read each item's condition: text, or (text, the value where it does not hold)."""
    rules = {}
    for name, given in (conditional or {}).items():
        text, otherwise = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
        rule = rules[name] = Rule(text, studies.names, _code(studies[name], otherwise))
        applies = rule.values(studies)
        if not np.isin(applies[~np.isnan(applies)], (0, 1)).all() or name in rule.reads:
            raise DataError(
                f"The condition for {name!r} must be True or False, and read other columns."
            )
        if (unsure := ~studies[name].gaps & np.isnan(applies)).any():
            raise DataError(
                f"{name!r} is observed in {unsure.sum():,} rows that lack {listing(rule.reads)}. "
                "Fill in the answer that it implies, or an imputation could contradict it."
            )
    return rules


def _code(variable: Variable, value: Any) -> float:
    if value is None or variable.levels is None:
        return np.nan if value is None else float(value)
    if value not in variable.levels:
        raise unknown(f"level of {variable.name}", value, variable.levels)
    return variable.levels.index(value)
