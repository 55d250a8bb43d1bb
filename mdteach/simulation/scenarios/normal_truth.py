"""True regression coefficients in a normal population."""

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.formula import parse
from mdteach.numerics.arrays import Array


def true_coefficients(formula: str, names: list[str], mean: Array, cov: Array) -> dict[str, float]:
    """The coefficients of a model with an intercept and main effects."""
    model = parse(formula, tuple(names))
    factors = [model.outcome, *(factor for term in model.terms for factor in term)]
    if model.terms[0] or len(factors) != len(model.terms) or any(f.code for f in factors):
        raise DataError(
            "This scenario knows the truth only for an intercept and main effects, not for "
            f"{formula!r}. Use md.Scenario to state the truth yourself."
        )
    y, *x = (names.index(factor.text) for factor in factors)
    slopes = np.linalg.solve(cov[np.ix_(x, x)], cov[x, y])
    values = np.round([mean[y] - slopes @ mean[x], *slopes], 12) + 0.0
    return dict(zip(["Intercept", *(names[j] for j in x)], values.tolist(), strict=True))
