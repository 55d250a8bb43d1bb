"""What the linear, logistic and Poisson models share."""

import numpy as np

from mdteach.models.analysis import Analysis
from mdteach.models.model import Model
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import Family, family_objective, first_guess
from mdteach.numerics.fitting.maximum import Solution, maximise, whiten


class GeneralisedLinear(Model):
    """With its canonical link, the estimate solves sum w x (y - mean(x b)) = 0."""

    glm: Family
    has_leverages = has_likelihood = True

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """By Newton's method, from the regression of a transformed outcome."""
        x, y, offset = analysis.x, analysis.y, analysis.offset
        # Rows that no study uses would cost as much as the rest, at every step.
        used = np.flatnonzero(weights.reshape(-1, weights.shape[-1]).any(axis=0))
        if 0 < len(used) < 0.9 * weights.shape[-1]:
            x = x.mT.take(used, axis=-1).mT
            y, weights = y.take(used, axis=-1), weights.take(used, axis=-1)
            offset = offset.take(used, axis=-1) if isinstance(offset, np.ndarray) else offset
        white = whiten(x, weights)
        start = first_guess(white.x, y, weights, self.glm, offset)
        objective = family_objective(white.x, y, weights, self.glm, offset)
        return maximise(objective, start, white.back, white.aliased, analysis.guess)

    def residuals(self, analysis: Analysis, at: Solution, weights: Array) -> Array:
        """y - mean."""
        return analysis.y - self.glm.mean(self.predictor(analysis, at) * (weights > 0))

    def variances(self, analysis: Analysis, at: Solution) -> Array:
        """The variance function."""
        return self.glm.variance(self.glm.mean(self.predictor(analysis, at)))

    def loglik(self, analysis: Analysis, at: Solution) -> Array:
        """Of each row."""
        return self.glm.loglik(analysis.y, self.predictor(analysis, at))
