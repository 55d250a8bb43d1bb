"""Multinomial logistic regression: each level has its own log odds against the first."""

import numpy as np
from scipy.special import softmax

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import Values
from mdteach.models.analysis import Analysis
from mdteach.models.model import Model, Outcome, Parameter, one_column
from mdteach.numerics.arrays import Array, block_diagonal, zero_gaps
from mdteach.numerics.drawing.sampling import draw_category
from mdteach.numerics.fitting.discrete import level_probabilities, multinomial_objective
from mdteach.numerics.fitting.maximum import Solution, maximise, whiten
from mdteach.numerics.links import LOGIT

MAX_LEVELS = 50


class Multinomial(Model):
    """Its estimates are named "level ~ term"."""

    name = "multinomial logistic"
    meaning = "Multinomial logistic regression: slopes are log odds ratios against the first level."
    has_ratios = has_likelihood = True
    takes_offset = False
    outcome_kind = "nominal"
    link = LOGIT

    def read_outcome(self, values: Values) -> Outcome:
        """Each distinct value is a level."""
        outcome = one_column(values)
        count = len(outcome.levels or np.unique(outcome.values[~outcome.gaps]))
        if not 2 <= count <= MAX_LEVELS:
            raise DataError(
                f"The outcome {outcome.name!r} has {count:,} distinct values, and this model takes "
                f"2 to {MAX_LEVELS} levels."
            )
        coded = outcome.as_levels()
        assert coded.levels is not None
        note = f"The first level of {outcome.name} is {coded.levels[0]}."
        return Outcome(zero_gaps(coded.values), coded.levels, (note,))

    def parameters(self, analysis: Analysis) -> list[Parameter]:
        """By level, and then by term."""
        return [
            Parameter(f"{level} ~ {term}", j, str(level))
            for level in analysis.outcome.levels[1:]
            for j, term in enumerate(analysis.terms)
        ]

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """By Newton's method."""
        white, events = whiten(analysis.x, weights), _indicators(analysis) * weights[:, None]
        back = block_diagonal([white.back] * events.shape[1])
        objective = multinomial_objective(white.x.mT, 1.0 * events, 1.0 * weights)
        return maximise(objective, np.zeros(back.shape[:-1]), back, white.aliased, analysis.guess)

    def scores(self, analysis: Analysis, at: Solution, weights: Array) -> Array:
        """x (indicator - chance), for each level."""
        residuals = _indicators(analysis) - level_probabilities(self.predictor(analysis, at))[0]
        return (residuals.mT[..., None] * analysis.x[..., None, :]).reshape(*weights.shape, -1)

    def predictor(self, analysis: Analysis, at: Solution) -> Array:
        """(studies, later levels, rows)."""
        return at.coef.reshape(len(at.coef), -1, analysis.x.shape[-1]) @ analysis.x.mT

    def predict(self, analysis: Analysis, coef: Array) -> tuple[Array, Array]:
        """The log odds of each level against all the others."""
        x = analysis.x[0]
        chances = softmax(np.insert(x @ coef.reshape(-1, x.shape[1]).T, 0, 0, axis=1), axis=1)
        by_predictor = chances[..., None] * (np.eye(chances.shape[1]) - chances[:, None])[..., 1:]
        slopes = by_predictor[..., None] * x[:, None, None]
        return log_odds(chances, slopes.reshape(*chances.shape, -1))

    def loglik(self, analysis: Analysis, at: Solution) -> Array:
        """The log of the probability of each row's level."""
        eta = self.predictor(analysis, at)
        return (_indicators(analysis) * eta).sum(axis=1) - level_probabilities(eta)[1]

    def draw_outcome(
        self, analysis: Analysis, at: Solution, rows: Array, rng: np.random.Generator
    ) -> Array:
        """A level, by its probability."""
        later, normaliser = level_probabilities(self.predictor(analysis, at)[..., rows])
        return draw_category(np.concatenate([np.exp(-normaliser)[:, None], later], axis=1).mT, rng)


def log_odds(chances: Array, slopes: Array) -> tuple[Array, Array]:
    """Chances and their derivatives, on the logit scale."""
    chances = chances.clip(1e-15, 1 - 1e-15)
    return LOGIT.forward(chances), slopes / (chances * (1 - chances))[..., None]


def _indicators(analysis: Analysis) -> Array:
    return analysis.y[:, None] == np.arange(1, len(analysis.outcome.levels))[:, None]
