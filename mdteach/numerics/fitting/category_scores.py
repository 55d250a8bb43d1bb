"""The weighted log-likelihood of a category, and its scores, given each row's linear predictor.

Both models have an intercept for each level, which with no predictors is the log of its share.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.ordinal import ordinal_probabilities

Scores = tuple[float, Array, Array]  # the value, and its derivatives in the intercepts and in eta


@dataclass(frozen=True)
class Unordered:
    """The multinomial logistic model of (n,) levels. `eta` is (levels, n)."""

    level: Array
    levels: int

    @property
    def equations(self) -> int:
        """How many slopes each column has."""
        return self.levels

    def chances(self, intercepts: Array, eta: Array) -> Array:
        """Each level's probability: (n, levels)."""
        return softmax(eta + intercepts[:, None], axis=0).T

    def scores(self, intercepts: Array, eta: Array, weights: Array) -> Scores:
        """This is most of the work of a draw, so it overwrites `eta`."""
        own = self.level * len(weights) + np.arange(len(weights))
        eta += intercepts[:, None]
        eta -= eta.max(axis=0)
        value, odds = eta.take(own), np.exp(eta, out=eta)
        total = odds.sum(axis=0)
        odds *= -weights / total
        odds.ravel()[own] += weights
        return float(weights @ (value - np.log(total))), odds.sum(axis=1), odds

    def curvature(self, intercepts: Array, eta: Array) -> Array:
        """The information in a row about each equation's linear predictor, on average."""
        chances = self.chances(intercepts, eta)
        # As the predictors of all the levels can shift together, none loses to its own share.
        return (chances * (1 - chances)).mean(axis=0) / (1 - chances.mean(axis=0))


@dataclass(frozen=True)
class Ordered:
    """The proportional-odds model, which is the logistic one for two levels. `eta` is (1, n)."""

    level: Array
    levels: int
    equations: int = 1

    def chances(self, intercepts: Array, eta: Array) -> Array:
        """Each level's probability: (n, levels)."""
        return ordinal_probabilities(self._cuts(intercepts)[0][1:-1], eta[0])

    def scores(self, intercepts: Array, eta: Array, weights: Array) -> Scores:
        """A row's probability is P(not higher) P(not lower) (1 - exp(-width of its interval))."""
        cuts, slopes = self._cuts(intercepts)
        higher, lower = self._tails(cuts, eta)
        counts, up, down = (
            np.bincount(self.level, weights * each, self.levels) for each in (1, higher, lower)
        )
        inside: Array = -np.expm1(-np.diff(cuts))
        widening: Array = counts * (1 / inside - 1)
        between: Array = (1 - higher) * (1 - lower)
        logs: Array = np.log(between.clip(min=1e-300))
        by_cut: Array = (up + widening)[:-1] - (down + widening)[1:]
        value = float(weights @ logs + counts @ np.log(inside))
        return value, by_cut @ slopes, (weights * (lower - higher))[None]

    def curvature(self, intercepts: Array, eta: Array) -> Array:
        """The information in a row about its linear predictor, on average."""
        tails = self._tails(self._cuts(intercepts)[0], eta)
        return np.array([sum(np.mean(tail * (1 - tail)) for tail in tails)])

    def _tails(self, cuts: Array, eta: Array) -> tuple[Array, Array]:
        """The probabilities of a higher level than each row's, and of a lower one."""
        return expit(eta[0] - cuts[1:].take(self.level)), expit(cuts.take(self.level) - eta[0])

    def _cuts(self, intercepts: Array) -> tuple[Array, Array]:
        """The cuts from -inf to inf, which cannot cross, and the finite ones' derivatives."""
        shares = np.exp(np.maximum(intercepts - intercepts.max(), -30))
        before = np.tri(self.levels - 1, self.levels)
        below, above = before @ shares, (1 - before) @ shares
        slopes = shares * (before / below[:, None] - (1 - before) / above[:, None])
        return np.concatenate([[-np.inf], np.log(below / above), [np.inf]]), slopes
