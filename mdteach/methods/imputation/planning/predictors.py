"""Which variables predict which."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, name_list, number, whole_number
from mdteach.inputs.columns import usable_variables
from mdteach.inputs.errors import DataError, unknown
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.tables import takes_tables
from mdteach.inputs.variables import Variable
from mdteach.numerics.arrays import as_matrix, standardise, zero_gaps


@takes_tables
def predictor_matrix(
    data: pd.DataFrame,
    *,
    least: float = 0.0,
    most: int | None = None,
    include: Names = None,
    types: Types = None,
) -> pd.DataFrame:
    """A table to edit and pass to `md.mice`: 1 where the column predicts the row's missing values.

    By default every variable predicts every other. For wide data, select predictors by the larger
    of their correlations with the incomplete variable and with its being missing.

    Parameters
    ----------
    least, most
        The smallest correlation to keep, and the most predictors for each variable.
    include
        Variables that always predict. Name everything that your analysis will use.

    Examples
    --------
    >>> import mdteach as md
    >>> md.predictor_matrix(md.datasets.nhanes()).loc["Pulse"].to_dict()
    {'TotChol': 1, 'Age': 1, 'Pulse': 0, 'BPSysAve': 1, 'BMI': 1}
    """
    studies = Studies.of(data, types)
    number("least", least, 0, 1)
    if most is not None:
        whole_number("most", most, 0, 1_000_000)
    variables = usable_variables(studies, None)
    forced = [studies[name].name for name in name_list(include)]
    return as_table(select(variables, least, most, forced), [v.name for v in variables])


def select(
    variables: list[Variable],
    least: float = 0.0,
    most: int | None = None,
    forced: Any = (),
    rows_each: int = 0,
) -> dict[str, list[str]]:
    """The predictors of each incomplete variable, with `rows_each` observed rows to a column."""
    names, targets = [v.name for v in variables], [v for v in variables if v.gaps.any()]
    if not least and most is None:
        return {v.name: [name for name in names if name != v.name] for v in targets}
    owners = np.repeat(np.arange(len(names)), [v.width for v in variables])
    z = standardise(as_matrix([c[0] for v in variables for c in v.columns()]), axis=0)
    seen, z, chosen = ~np.isnan(z), zero_gaps(z), {}
    for target in targets:
        own = np.column_stack(
            [z[:, owners == names.index(target.name)], standardise(1.0 * target.gaps[0])]
        )
        # With 0 in the gaps, a predictor that is seldom seen with the target counts for less.
        r = np.abs(z.T @ own) / np.sqrt(
            np.outer(seen.sum(axis=0), np.maximum((own**2).sum(axis=0), 1))
        )
        strength = pd.Series(r.max(axis=1)).groupby(owners).max().rename(names.__getitem__)
        best = (
            strength[strength >= least]
            .drop([target.name, *forced], errors="ignore")
            .nlargest(len(names) if most is None else most)
        )
        if rows_each:
            widths = np.cumsum([variables[names.index(name)].width for name in best.index])
            best = best[rows_each * widths <= np.count_nonzero(~target.gaps)]
        chosen[target.name] = [n for n in names if n != target.name and (n in forced or n in best)]
    return chosen


def as_table(chosen: dict[str, list[str]], names: list[str]) -> pd.DataFrame:
    """A row for each imputed variable, with 1 under each of its predictors."""
    return pd.DataFrame(
        [[name in row for name in names] for row in chosen.values()], list(chosen), names, dtype=int
    )


def read_predictors(given: Any, variables: list[Variable]) -> dict[str, list[str]]:
    """From None, "auto", a table or lists by variable. A variable left out keeps all predictors."""
    if isinstance(given, str) and given == "auto":
        return select(variables, least=0.1, most=25, rows_each=3)
    if isinstance(given, pd.DataFrame):
        if not given.isin([0, 1]).all(axis=None):
            raise DataError("A predictor matrix holds only 0 and 1.")
        given = {name: row.index[row == 1] for name, row in given.iterrows()}
    if not isinstance(given, Mapping | None):
        raise DataError(
            "predictors must be 'auto', a table from md.predictor_matrix, or {variable: "
            "[predictors]}."
        )
    names, chosen = [v.name for v in variables], select(variables)
    for target, row in (given or {}).items():
        for name in (target, *name_list(row)):
            if name not in names:
                raise unknown("variable", name, names)
        if target in chosen:
            chosen[target] = [name for name in name_list(row) if name != target]
    return chosen
