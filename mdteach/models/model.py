"""What the methods ask of an analysis model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.factors import Values
from mdteach.inputs.variables import Variable
from mdteach.numerics.arrays import Array, pick, zero_gaps
from mdteach.numerics.drawing.matching import match
from mdteach.numerics.fitting.glm import Family
from mdteach.numerics.fitting.maximum import Solution
from mdteach.numerics.links import Link

if TYPE_CHECKING:
    from mdteach.models.analysis import Analysis


@dataclass(frozen=True)
class Outcome:
    """An outcome as the model sees it, with 0 in its missing values."""

    y: Array  # (studies, rows), with a further axis if it has several parts
    levels: tuple[object, ...] = ()  # if y counts among them from 0
    notes: tuple[str, ...] = ()  # on how it was coded


@dataclass(frozen=True)
class Parameter:
    """One estimate: its name, the design's column that it multiplies, and in which equation."""

    name: str
    column: int | None = None
    equation: str = ""


class Model:
    """A regression model. Only `solve`, and `scores` or `residuals`, must be written.

    Every array has a leading axis of studies. A row with a weight of 0 is left out.
    """

    name = "regression"  # in the middle of a sentence: "the logistic model"
    meaning = ""  # what the slopes are, for the foot of a table
    has_ratios = False  # the slopes are log ratios
    default_se = "model"
    outcome_kind: str | None = None  # "binary", "count", "ordinal" or "nominal"
    glm: Family | None = None  # set for a generalised linear model with its canonical link
    link: Link | None = None  # from the outcome's mean to the linear predictor
    is_linear = False  # the errors are normal, and add to the linear predictor
    absorbs_intercept = False  # cut-points or a baseline hazard take its place
    takes_strata = False
    takes_offset = True
    has_leverages = False  # `residuals` and `variances` are written
    has_likelihood = False  # `loglik` is written
    # A regression of a predictor on the outcome, as chained equations fit, agrees with the model.
    suits_chained_equations = True

    def read_outcome(self, values: Values) -> Outcome:
        """Check the outcome, and code it. Two labels become 0 and 1."""
        outcome = one_column(values)
        if outcome.levels is None:
            return Outcome(zero_gaps(outcome.values) if outcome.gaps.any() else outcome.values)
        if len(outcome.levels) != 2:
            raise DataError(
                f"The outcome {outcome.name!r} has the levels {listing(outcome.levels)}. It must "
                "be "
                "numeric or have two levels: recode it, or pass family='ordinal' or 'multinomial'."
            )
        note = f"The outcome is 1 where {outcome.name} is {outcome.levels[1]}."
        return Outcome(1.0 * (outcome.values == 1), notes=(note,))

    def parameters(self, analysis: Analysis) -> list[Parameter]:
        """What it estimates, in order."""
        first = int(self.absorbs_intercept)
        return [Parameter(term, j) for j, term in enumerate(analysis.terms)][first:]

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """Maximise the weighted log-likelihood."""
        raise NotImplementedError

    def scores(self, analysis: Analysis, at: Solution, weights: Array) -> Array:
        """Each row's part in the equations, per unit of weight: (studies, rows, estimates)."""
        return analysis.x * self.residuals(analysis, at, weights)[..., None]

    def residuals(self, analysis: Analysis, at: Solution, weights: Array) -> Array:
        """For each row, r such that its score is r x, in a model that has one."""
        raise NotImplementedError

    def variances(self, analysis: Analysis, at: Solution) -> Array:
        """For each row, v such that its information is v x x'. That gives its leverage."""
        raise NotImplementedError

    def residual_df(self, analysis: Analysis, used: Array) -> Array:
        """How much information there is, before the estimates take their share: usually n."""
        return used.sum(axis=-1)

    def findings(self, analysis: Analysis, at: Solution) -> tuple[str, ...]:
        """What else a table should say of the first study's fit."""
        return ()

    def predictor(self, analysis: Analysis, at: Solution) -> Array:
        """Each row's linear predictor."""
        x = analysis.x[..., int(self.absorbs_intercept) :]
        return np.matvec(x, at.coef[..., : x.shape[-1]]) + analysis.offset

    def predict(self, analysis: Analysis, coef: Array) -> tuple[Array, Array]:
        """One study's means on the link scale, (rows, k), and their derivatives, (rows, k, p).

        k is 1, or the number of levels of the outcome.
        """
        x = analysis.x[0]
        return (x @ coef + np.ravel(analysis.offset))[:, None], x[:, None]

    def loglik(self, analysis: Analysis, at: Solution) -> Array:
        """Each row's log-likelihood, less anything that depends on the outcome alone."""
        raise NotImplementedError

    def draw(
        self, analysis: Analysis, used: Array, at: Solution, rng: np.random.Generator
    ) -> Solution:
        """Draw the parameters from their approximate posterior."""
        return replace(at, coef=at.coef + np.matvec(at.root, rng.standard_normal(at.coef.shape)))

    def draw_outcome(
        self, analysis: Analysis, at: Solution, rows: Array, rng: np.random.Generator
    ) -> Array:
        """Outcomes for these rows. By default, those of rows with a similar linear predictor."""
        eta, known = self.predictor(analysis, at), analysis.has_outcome[0]
        return pick(analysis.y[:, known], match(eta[:, known], eta[:, rows], 5, rng))

    def stand_ins(self, analysis: Analysis) -> list[Variable]:
        """What a chained equation should hold in place of the outcome, if not the outcome."""
        return []


def one_column(values: Values) -> Variable:
    """Refuse an outcome of several columns."""
    outcome, *others = values.variables
    if others:
        advice = " A Surv() outcome takes no family=." * outcome.name.startswith("Surv(")
        raise DataError(
            f"The outcome must be one column, and {outcome.name} is one of several.{advice}"
        )
    return outcome
