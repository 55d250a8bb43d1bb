"""A GEE whose visits are weighted for dropout, and perhaps augmented."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.repeated.visits import Visits
from mdteach.methods.weighting.augmented_dropout import Augmented
from mdteach.methods.weighting.dropout import Dropout
from mdteach.methods.weighting.equations import GEEResult, labelled_fit, of_visits, solve_on_grid
from mdteach.methods.weighting.weighted import HasWeights
from mdteach.methods.weighting.weights import predictions, range_sentence, weights_note
from mdteach.models.analysis import Analysis
from mdteach.models.population import Population
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.numerics.sandwich import Equations
from mdteach.results.fit import Method

WEIGHTED = Method("Weighted GEE", "that dropout is at random, and that its model is right.")
DOUBLY_ROBUST = Method(
    "Doubly robust GEE",
    "that dropout is at random, and that its model or the model for later outcomes is right.",
)


@dataclass(frozen=True, repr=False, eq=False)
class WeightedGEEResult(GEEResult, HasWeights):
    """A GEE with a model of dropout."""

    _weights: Array
    _subjects: pd.Index
    _leaving: Dropout

    @property
    def weights(self) -> pd.DataFrame:
        """By subject and visit."""
        return pd.DataFrame(self._weights[0], self._subjects, self._times, copy=True)

    @property
    def response(self) -> pd.DataFrame:
        """The fitted `chance` of staying at each visit at risk, and whether it was `observed`."""
        return predictions([self._leaving.staying])


def weighted_gee(
    analysis: Analysis,
    visits: Visits,
    leaving: Dropout,
    correlation: str,
    by_subject: bool,
    outcome: str | None,
) -> WeightedGEEResult:
    """Solve the weighted equations or, given `outcome`, the doubly robust ones."""
    seen = leaving.seen
    grid, used = (
        np.arange(analysis.studies.rows).reshape(seen.shape[1:]),
        seen.reshape(len(seen), -1),
    )
    diagonal = by_subject or (correlation == "independence" and outcome is None)
    lacking = [
        name
        for name in analysis.formula.predictors
        if (analysis.studies[name].gaps & (used | (not diagonal))).any()
    ]
    if lacking:
        raise DataError(
            f"{listing(lacking)} is unknown at some visits. Weighting needs it at every visit "
            "attended and, unless correlation='independence' or weights='subject' (without "
            "outcome=), at every missed one too."
        )
    weights = zero_gaps(leaving.subject_weights if by_subject else leaving.visit_weights)
    planned, y = seen if diagonal else np.ones_like(seen), analysis.y[:, grid]
    if outcome is None:
        solution, to_units = solve_on_grid(analysis, used, grid, y, weights, planned, correlation)
        parts = solution.levers * (weights * solution.residuals)[..., None]
        equations = Equations(
            parts.sum(axis=-2), solution.bread, leaving.passed_on(parts, by_subject)
        )
    else:
        augmented = Augmented(analysis, leaving, outcome)
        solution, to_units = solve_on_grid(
            analysis,
            used,
            grid,
            augmented.y,
            np.ones(seen.shape),
            planned,
            correlation,
            (y, weights),
        )
        equations = Equations(
            np.vecmat(solution.residuals, solution.levers),
            solution.bread,
            augmented.passed_on(solution.levers),
        )
    analysis = analysis.clustered(str(visits.subjects.name), grid.ravel() // len(visits.times))
    method = WEIGHTED if outcome is None else DOUBLY_ROBUST
    fit = labelled_fit(analysis, used, method, solution, to_units, equations)
    if analysis.se != "model":
        fit = replace(
            fit,
            notes=(fit.notes[0], "They allow for the estimated weights.", *fit.notes[1:]),
            account=(*fit.account, "They allowed for the estimation of the weights."),
        )
    spread = range_sentence(weights[0], "subject " if by_subject else "visit ")
    predicted = [f"The missing values were predicted by regression on {outcome}."] * bool(outcome)
    fit = of_visits(fit, None, correlation, *leaving.account, *predicted, spread)
    if not analysis.has_predictors.all():  # those who stayed must stand for the visits missed
        everyone = zero_gaps(leaving.visit_weights)[0].ravel()
        fit = replace(fit, population=Population(analysis.studies, [], everyone, analysis.clusters))
    fit = replace(fit, notes=(f"Over the visits: {weights_note(weights[0]).lower()}", *fit.notes))
    return WeightedGEEResult(
        fit, solution.correlation, visits.times, correlation, weights, visits.subjects, leaving
    )
