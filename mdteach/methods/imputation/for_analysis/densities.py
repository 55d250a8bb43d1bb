"""Whether the data contradict the densities that compatible imputation leans on.

The checks are made on completed data. Among the complete cases alone, missing values that depend on
the outcome would make a right model look wrong.
"""

import numpy as np

from mdteach.models.analysis import Analysis
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array

PLAINLY = 3.3  # standard errors


def not_normal(residuals: Array, x: Array) -> str:
    """How (n,) residuals of a regression on x plainly differ from normal ones, if they do."""
    n, z = len(residuals), (residuals - residuals.mean()) / (residuals.std() or 1)
    squares = z * z
    if abs(np.mean(squares * z)) > max(PLAINLY * np.sqrt(6 / n), 0.25):
        return "skewed"
    if abs(np.mean(squares * squares) - 3) > max(1.5 * PLAINLY * np.sqrt(24 / n), 0.75):
        return "too heavy or too light in the tails"
    fit = least_squares(x, squares, np.ones(n, dtype=bool))
    explained, df = n * (1 - fit.rss / max(n * squares.var(), 1e-300)), max(int(fit.rank) - 1, 1)
    return (
        "unequal in scatter"
        if explained > max(df + 2 * PLAINLY * np.sqrt(2 * df), 0.01 * n)
        else ""
    )


def outcome_misfit(filled: Analysis, seen: Array) -> str:
    """A clause on what is wrong with the outcome's density, in one completed data set."""
    model, name = filled.model, filled.formula.outcome.text
    if model.glm is None or model.outcome_kind == "binary":
        return ""
    mean = model.glm.mean(model.predictor(filled, model.solve(filled, seen)))[seen]
    residuals = (filled.y[seen] - mean) / np.sqrt(np.maximum(model.glm.variance(mean), 1e-12))
    if model.is_linear:
        shape = not_normal(residuals, filled.x[seen])
        return shape and f"the residuals of {name} are {shape}"
    squares = residuals**2
    error = np.sqrt(np.mean(2 + 1 / np.maximum(mean, 1e-3)) / len(mean))
    apart = abs(squares.mean() - 1) > max(PLAINLY * error, 0.1)
    return f"{name} varies {squares.mean():.2g} times as much as a {model.name} count" * bool(apart)
