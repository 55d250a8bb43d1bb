"""Proportional odds: the log odds of being above level k are x b - cut[k], as in R's polr."""

from itertools import pairwise

import numpy as np

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.factors import Values
from mdteach.models.analysis import Analysis
from mdteach.models.model import Model, Outcome, Parameter
from mdteach.models.multinomial import Multinomial, log_odds
from mdteach.numerics.arrays import Array, block_diagonal, pick
from mdteach.numerics.drawing.sampling import draw_category
from mdteach.numerics.fitting.maximum import Solution, maximise, whiten
from mdteach.numerics.fitting.ordinal import ProportionalOdds, ordinal_probabilities
from mdteach.numerics.links import LOGIT


class Ordinal(Model):
    """The slopes come first, and then the cut-points, named "lower|higher"."""

    name = "proportional-odds"
    meaning = "Proportional odds: slopes are log odds ratios of a higher level."
    has_ratios = has_likelihood = absorbs_intercept = True
    takes_offset = False
    outcome_kind = "ordinal"
    link = LOGIT

    def read_outcome(self, values: Values) -> Outcome:
        """Numbers, or categories that have an order."""
        outcome = values.variables[0]
        if outcome.levels and outcome.kind == "nominal":
            raise DataError(
                f"The order of {outcome.name!r} ({listing(outcome.levels)}) is unknown. Make it "
                "pd.Categorical(values, [the levels], ordered=True)."
            )
        return Outcome((found := Multinomial().read_outcome(values)).y, found.levels)

    def parameters(self, analysis: Analysis) -> list[Parameter]:
        """The slopes and the cut-points."""
        levels = analysis.outcome.levels
        cuts = [Parameter(f"{low}|{high}") for low, high in pairwise(levels)]
        return super().parameters(analysis) + cuts

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """By Newton's method."""
        white, cuts = whiten(analysis.x, weights), len(analysis.outcome.levels) - 1
        y = np.broadcast_to(analysis.y, weights.shape)
        x = np.broadcast_to(white.x[..., 1:], (*weights.shape, white.x.shape[-1] - 1))
        model = ProportionalOdds(y, x, 1.0 * weights, cuts)
        back = block_diagonal([np.eye(cuts), white.back[:, 1:, 1:]])
        back[:, :cuts, cuts:] = -white.back[:, :1, 1:]  # undo the centring
        return maximise(model.objective, model.start, np.roll(back, -cuts, axis=1), white.aliased)

    def scores(self, analysis: Analysis, at: Solution, weights: Array) -> Array:
        """Of each row."""
        cuts = len(analysis.outcome.levels) - 1
        model = ProportionalOdds(analysis.y, analysis.x[..., 1:], weights, cuts)
        return np.roll(model.scores(np.roll(at.coef, cuts, axis=-1)), -cuts, axis=-1)

    def predict(self, analysis: Analysis, coef: Array) -> tuple[Array, Array]:
        """The log odds of each level. Its chance is the difference of two cumulative ones."""
        x, count = analysis.x[0, :, 1:], len(analysis.outcome.levels)
        cuts, eta = coef[x.shape[1] :], x @ coef[: x.shape[1]]
        chances = ordinal_probabilities(cuts[None], eta[None])[0]
        steps = np.eye(count, count - 1) - np.eye(count, count - 1, -1)
        by_cut = LOGIT.slope(cuts - eta[:, None])[:, None] * steps
        by_slope = -by_cut.sum(axis=-1, keepdims=True) * x[:, None]
        return log_odds(chances, np.concatenate([by_slope, by_cut], axis=-1))

    def loglik(self, analysis: Analysis, at: Solution) -> Array:
        """The log of the probability of each row's level."""
        own = pick(self._chances(analysis, at), analysis.y[..., None].astype(int))[..., 0]
        return np.log(np.maximum(own, 1e-300))

    def draw_outcome(
        self, analysis: Analysis, at: Solution, rows: Array, rng: np.random.Generator
    ) -> Array:
        """A level, by its probability."""
        return draw_category(self._chances(analysis, at)[:, rows], rng)

    def _chances(self, analysis: Analysis, at: Solution) -> Array:
        cuts = at.coef[:, analysis.x.shape[-1] - 1 :]
        return ordinal_probabilities(cuts, self.predictor(analysis, at))
