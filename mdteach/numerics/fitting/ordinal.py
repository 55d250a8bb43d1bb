"""The proportional-odds model: P(y <= k) = expit(cut[k] - x b). The cuts come first."""

import numpy as np
from scipy.special import expit, logit

from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.newton import Derivatives


class ProportionalOdds:
    """For (..., n) levels from 0 to `cuts`, and (..., n, p) predictors with no intercept."""

    def __init__(self, level: Array, x: Array, weights: Array, cuts: int) -> None:
        self.level, self.weights, self.cuts = level, weights, cuts
        # The derivatives of the upper and of the lower end of each row's interval.
        self.upper, self.lower = (
            np.concatenate([level[..., None] == np.arange(cuts) + k, -x], axis=-1) for k in (0, 1)
        )

    @property
    def start(self) -> Array:
        """The cuts that match the overall shares, and slopes of 0."""
        at_most = 1.0 * (self.level[..., None] <= np.arange(self.cuts))
        below = np.vecmat(self.weights, at_most) / self.weights.sum(axis=-1, keepdims=True)
        start = np.zeros((*below.shape[:-1], self.upper.shape[-1]))
        start[..., : self.cuts] = logit(below.clip(1e-12, 1 - 1e-12))
        return start

    def scores(self, theta: Array) -> Array:
        """The derivative of each row's log-likelihood."""
        return self._rows(theta)[1]

    def objective(self, theta: Array) -> Derivatives:
        """The weighted log-likelihood, which is NaN if the cuts are out of order."""
        chance, scores, bends = self._rows(theta)
        information = (scores * self.weights[..., None]).mT @ scores
        for end, bend in zip((self.upper, self.lower), bends, strict=True):
            information += (end * (self.weights * bend)[..., None]).mT @ end
        return np.vecdot(self.weights, np.log(chance)), np.vecmat(self.weights, scores), information

    def _rows(self, theta: Array) -> tuple[Array, Array, tuple[Array, Array]]:
        high = np.where(self.level == self.cuts, 1.0, expit(np.matvec(self.upper, theta)))
        low = np.where(self.level == 0, 0.0, expit(np.matvec(self.lower, theta)))
        chance = np.where(self.weights > 0, np.where(high > low, high - low, np.nan), 1.0)
        up, down = high * (1 - high) / chance, low * (1 - low) / chance
        scores = self.upper * up[..., None] - self.lower * down[..., None]
        return chance, scores, (-up * (1 - 2 * high), down * (1 - 2 * low))


def ordinal_probabilities(cuts: Array, eta: Array) -> Array:
    """Each level's probability: (..., rows, levels)."""
    return np.diff(expit(np.sort(cuts[..., None, :]) - eta[..., None]), prepend=0, append=1)
