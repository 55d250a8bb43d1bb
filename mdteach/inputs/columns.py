"""Choose variables when no formula names them, and check that they can be modelled together."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mdteach.inputs.arguments import Names, name_list
from mdteach.inputs.codes import point_out_extremes
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.studies import MAX_CELLS, Studies, flat
from mdteach.inputs.variables import NotAVariable, Variable

MAX_MODEL_COLUMNS = 2_000
RECORD_NAMES = re.compile(
    r"(?i:(^|[\W_])id$|^(seqn|row|rownames|record|subject|patient|participant)$)|[a-z]I[Dd]$"
)
GROUP_NAMES = ("usubjid", "subjid", "person", "cluster", "school", "household", "family")


def usable_variables(studies: Studies, columns: Names, aside: Sequence[str] = ()) -> list[Variable]:
    """The named columns or, by default, all but dates, identifiers and free text, and `aside`."""
    if columns is not None and name_list(columns):
        return [studies[name] for name in name_list(columns)]
    variables, ignored = variables_and_others(studies, list(aside))
    if ignored:
        warn(f"Left out, as dates, identifiers or free text: {listing(ignored)}.")
    return variables


def variables_and_others(studies: Studies, aside: list[str]) -> tuple[list[Variable], list[str]]:
    """The variables among the columns that are not set `aside`, and the names of the rest."""
    for name in aside:
        studies.column(name)
    variables, ignored = [], []
    for name in (name for name in studies.names if name not in aside):
        try:
            variable = studies.convert(name)
        except NotAVariable:
            ignored.append(name)
        else:
            if _is_record_number(variable):
                ignored.append(name)
            else:
                variables.append(variable)
    if not variables:
        raise DataError("There is no variable to analyse: only dates, identifiers or free text.")
    point_out_extremes(variables)
    return variables, ignored


def _is_record_number(variable: Variable) -> bool:
    """Whole numbers that never repeat, under a name that says they only count the rows."""
    if variable.declared or variable.levels or not RECORD_NAMES.search(str(variable.name)):
        return False
    values = variable.values[0]
    return bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)


def repeated_identifier(studies: Studies) -> str | None:
    """A column that is named like an identifier, and that most rows share with another row."""
    for name in () if studies.simulated else _identifier_names(studies.names):
        fewest = 3 if RECORD_NAMES.search(str(name)) else 10  # a few schools are a category
        column = flat(studies.columns[name])
        if column.nunique() >= fewest and column.duplicated(keep=False).mean() > 0.5:
            return name
    return None


@lru_cache(maxsize=64)
def _identifier_names(names: tuple[str, ...]) -> list[str]:
    return [n for n in names if RECORD_NAMES.search(str(n)) or str(n).lower() in GROUP_NAMES]


def check_width(variables: list[Variable]) -> None:
    """Refuse variables that make too large a matrix to model together."""
    width, rows = sum(variable.width for variable in variables), variables[0].values.size
    if width > MAX_MODEL_COLUMNS or width * rows > MAX_CELLS:
        raise DataError(
            f"The variables make {width:,} columns of {rows:,} rows. The limits are "
            f"{MAX_MODEL_COLUMNS:,} columns and {MAX_CELLS:,} cells. Use fewer variables."
        )


def refuse_pairs_never_seen(
    studies: Studies,
    variables: list[Variable],
    remedy: str = "Leave one out.",
    predictors: dict[str, list[str]] | None = None,
) -> None:
    """Refuse each study in which two of these variables are never observed together.

    Given each variable's `predictors`, a pair matters only if one predicts the other.
    """
    check_width(variables)
    incomplete = [variable for variable in variables if variable.gaps.any()]
    if len(incomplete) < 2:
        return
    seen = np.stack([~variable.gaps for variable in incomplete], axis=1).astype(np.float32)
    apart = np.triu(seen @ seen.mT == 0, 1)
    if predictors is not None and apart.any():
        linked = np.array([[b.name in predictors[a.name] for b in incomplete] for a in incomplete])
        apart &= linked | linked.T
    studies.refuse(
        apart.any(axis=(1, 2)),
        lambda study: (
            f"{listing(incomplete[j].name for j in np.argwhere(apart[study])[0])} are never "
            f"observed together, so their covariance is not identified. {remedy}"
        ),
    )
