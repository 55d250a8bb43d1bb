"""Solve a GEE with a working correlation, and label what it gives."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, warn
from mdteach.inputs.repeated.visits import Visits
from mdteach.models.analysis import Analysis, normal_df
from mdteach.models.covariance import Uncertainty, covariance
from mdteach.models.population import Subjects
from mdteach.models.regression import by_subject, solve, spare_subjects
from mdteach.numerics.arrays import Array
from mdteach.numerics.repeated.gee_solver import GEESolution, Grid, solve_gee
from mdteach.numerics.sandwich import Equations
from mdteach.results.fit import Fit, Method
from mdteach.results.result import Result

MAX_PAIRS = 200_000_000  # subjects times visits squared


def solve_on_grid(
    analysis: Analysis,
    used: Array,
    grid: Array,
    y: Array,
    weights: Array,
    planned: Array,
    correlation: str,
    actual: tuple[Array, Array] | None = None,
) -> tuple[GEESolution, Array]:
    """Solve on orthonormal predictors, from the ordinary regression. Also returns the way back."""
    if grid.size * grid.shape[1] > MAX_PAIRS:
        raise DataError(
            f"With {grid.shape[1]:,} visits a subject, the working correlation is too large. Use "
            "'independence', or fewer visits."
        )
    start = solve(analysis, used)
    to_units = start.root * np.sqrt(used.sum(axis=-1))[:, None, None]
    x = (analysis.x @ to_units)[:, grid] * planned[..., None]
    coef = np.matvec(np.linalg.pinv(to_units), start.coef)
    offset = analysis.offset[:, grid] if isinstance(analysis.offset, np.ndarray) else 0.0
    solution = solve_gee(
        Grid(x, y, weights, planned, analysis.glm_for("md.gee"), actual, offset), coef, correlation
    )
    analysis.studies.refuse(
        np.isnan(solution.coef).any(axis=-1),
        lambda _: (
            f"The equations did not converge with the {correlation} working correlation. Choose a "
            "simpler one."
        ),
    )
    if (np.linalg.eigvalsh(np.nan_to_num(solution.correlation))[:, 0] < -1e-9).any():
        warn(
            f"The {correlation} working correlation is not positive definite, as happens when the "
            "spread changes between visits. The estimates may be imprecise: choose a simpler one."
        )
    return solution, to_units


def labelled_fit(
    analysis: Analysis,
    used: Array,
    method: Method,
    solution: GEESolution,
    to_units: Array,
    equations: Equations,
) -> Fit:
    """The solution in the units of the data."""
    scale = solution.scale[:, None, None] if analysis.model.is_linear else 1.0
    model_based = Uncertainty(solution.bread * scale, normal_df(analysis.studies))
    spare, equations = spare_subjects(analysis, used), replace(equations, own=solution.own)
    spread = covariance(analysis.se, model_based, lambda: equations, spare, to_units=to_units)
    fit = analysis.labelled(method, np.matvec(to_units, solution.coef), spread, used.sum(axis=-1))
    return by_subject(fit, analysis, spare)


def of_visits(fit: Fit, visits: Visits | None, structure: str, *more: str) -> Fit:
    """Say that a fit is to repeated measures, with this working correlation."""
    analysis, name = fit.analysis, "AR(1)" if structure == "ar1" else structure
    assert analysis is not None
    return replace(
        fit,
        unit="visits",
        account=(f"The working correlation was {name}.", *more, *fit.account),
        population=Subjects(
            analysis.studies, analysis.formula.predictors, None, analysis.clusters, visits
        ),
    )


@dataclass(frozen=True, repr=False, eq=False)
class GEEResult(Result):
    """A fit with a working correlation."""

    _correlation: Array
    _times: pd.Index
    _structure: str

    @property
    def correlation(self) -> pd.DataFrame:
        """The working correlation between the visits."""
        labels = self._times if len(self._times) == self._correlation.shape[-1] else None
        table = pd.DataFrame(self._correlation[0], labels, labels, copy=True)
        return table.rename_axis(columns=self._structure)
