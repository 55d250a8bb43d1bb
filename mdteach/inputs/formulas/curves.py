"""Find the terms of a formula that are not straight lines in its variables."""

import numpy as np

from mdteach.inputs.formulas.design import Design
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array, as_matrix, standardise


def curved_terms(design: Design) -> list[int]:
    """The design's columns that a model of main effects could not reproduce."""
    columns, curved = list(design.columns().values()), []
    plain = {name for v in design.formula.predictors for name in design.studies[v].named_columns()}
    for j, (term, sources) in enumerate(zip(design.terms, design.sources, strict=True)):
        if (
            sources
            and term not in plain
            and not is_spanned(design, columns[j], list(dict.fromkeys(sources)))
        ):
            curved.append(j)
    return curved


def is_spanned(design: Design, column: Array, names: list[str]) -> bool:
    """Whether a column is a linear function of these variables, wherever it is observed."""
    seen = ~np.isnan(column)
    variables = [
        v if v.kind == "continuous" else v.as_levels()
        for v in map(design.studies.__getitem__, names)
    ]
    mains = [standardise(c[seen]) for variable in variables for c in variable.columns()]
    y = standardise(column[seen])
    return bool(
        least_squares(as_matrix([np.ones(len(y)), *mains]), y, np.ones(len(y), dtype=bool)).rss
        < 1e-12 * len(y)
    )
