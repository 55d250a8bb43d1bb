"""Linear regression: y = x b + e, with normal errors."""

from dataclasses import replace

import numpy as np

from mdteach.models.analysis import Analysis
from mdteach.models.generalised_linear import GeneralisedLinear
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import GAUSSIAN
from mdteach.numerics.fitting.maximum import Solution
from mdteach.numerics.links import IDENTITY


class Linear(GeneralisedLinear):
    """Its nuisance parameter is the residual variance by maximum likelihood."""

    name = "linear"
    glm = GAUSSIAN
    link = IDENTITY
    is_linear = True

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """By least squares."""
        y = analysis.y - analysis.offset if analysis.formula.offsets else analysis.y
        fit, nobs = least_squares(analysis.x, y, weights), np.count_nonzero(weights, axis=-1)
        return Solution(
            fit.coef,
            fit.root,
            fit.aliased,
            np.zeros(fit.rss.shape, dtype=bool),
            dispersion=fit.rss / np.maximum(nobs - fit.rank, 1),
            nuisance=(fit.rss / np.maximum(nobs, 1))[..., None],
        )

    def loglik(self, analysis: Analysis, at: Solution) -> Array:
        """The normal log density."""
        assert at.nuisance is not None
        return super().loglik(analysis, at) / at.nuisance - np.log(at.nuisance) / 2

    def draw(
        self, analysis: Analysis, used: Array, at: Solution, rng: np.random.Generator
    ) -> Solution:
        """Exactly: the variance from its scaled inverse chi-squared, then the coefficients."""
        df = np.maximum(used.sum(axis=-1) - (~at.aliased).sum(axis=-1), 1)
        variance = (at.dispersion * df / rng.chisquare(df))[:, None]
        scaled = replace(at, root=at.root * np.sqrt(variance)[..., None], nuisance=variance)
        return super().draw(analysis, used, scaled, rng)

    def draw_outcome(
        self, analysis: Analysis, at: Solution, rows: Array, rng: np.random.Generator
    ) -> Array:
        """The prediction plus normal noise."""
        assert at.nuisance is not None
        mean = self.predictor(analysis, at)[:, rows]
        return mean + np.sqrt(at.nuisance) * rng.standard_normal(mean.shape)
