"""Pairwise correlations, with the number of rows behind each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, name_list
from mdteach.inputs.columns import MAX_MODEL_COLUMNS, usable_variables
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.tables import takes_tables
from mdteach.numerics.arrays import as_matrix
from mdteach.numerics.incomplete.pairwise_moments import pairwise_correlations
from mdteach.results.display import Shown, Summary

MOST_SHOWN = 100  # variables; the table grows as their square


@dataclass(frozen=True, repr=False, eq=False)
class Correlations(Shown):
    """The correlations `r`, and the number of rows `n` behind each."""

    r: pd.DataFrame
    n: pd.DataFrame

    @property
    def smallest_eigenvalue(self) -> float:
        """Negative when no complete data set could have these correlations."""
        return float(np.linalg.eigvalsh(self.r)[0])

    def summary(self) -> Summary:
        """A table to read."""
        r, n = (table.iloc[:MOST_SHOWN, :MOST_SHOWN] for table in (self.r, self.n))
        cells, notes = r.map("{:z.2f}".format) + n.map(" ({:,})".format), []
        if (smallest := self.smallest_eigenvalue) < -1e-10:
            notes.append(
                f"Not positive definite (smallest eigenvalue {smallest:.2f}): no complete data set "
                "could have these correlations."
            )
        if len(self.r) > MOST_SHOWN:
            notes.append(
                f"The first {MOST_SHOWN} of {len(self.r):,} variables. All are in r and n."
            )
        return Summary("Pairwise correlation (rows used)", cells, tuple(notes))


@takes_tables
def correlations(data: pd.DataFrame, columns: Names = None, *, types: Types = None) -> Correlations:
    """Correlate each pair of variables over the rows in which both are observed.

    The correlations describe the whole sample only if values are missing completely at random.

    Parameters
    ----------
    data
        A data frame.
    columns
        The variables to use; by default all. Those with more than two labels are left out.

    Examples
    --------
    >>> import mdteach as md, pandas as pd
    >>> df = pd.DataFrame({"a": [1, 2, 3, 4], "b": [2, 4, 6, None]})
    >>> md.correlations(df)
    Pairwise correlation (rows used)
              a         b
    a  1.00 (4)  1.00 (3)
    b  1.00 (3)  1.00 (3)
    """
    studies = Studies.of(data, types)
    if (count := len(name_list(columns) or studies.names)) > MAX_MODEL_COLUMNS:
        raise DataError(
            f"There are {count:,} columns to correlate, and the limit is {MAX_MODEL_COLUMNS:,}. "
            "Choose them with columns=."
        )
    variables = usable_variables(studies, columns)
    labels = [v.name for v in variables if v.levels is not None and v.kind != "binary"]
    if len(variables) - len(labels) < 2:
        raise DataError("Correlations need two or more numeric or binary variables.")
    if labels:
        warn(f"Left out, as neither numeric nor binary: {listing(labels)}.")
    numbers = {v.name: v.values[0] for v in variables if v.name not in labels}
    names, tables = pd.Index(numbers), pairwise_correlations(as_matrix(list(numbers.values())))
    r, n = (pd.DataFrame(table, names, names.view()) for table in tables)
    if r.isna().any(axis=None):
        a, b = r.columns[np.argwhere(r.isna())[0]]
        raise DataError(
            f"{a!r} and {b!r} have no correlation: they do not both vary in the {n.loc[a, b]} rows "
            "where they are observed together. Leave one out with columns=."
        )
    return Correlations(r, n)
