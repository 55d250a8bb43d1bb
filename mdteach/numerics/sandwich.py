"""The sandwich covariance of estimating equations that are stacked on each other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mdteach.numerics.arrays import Array, row_products, sum_by_group, times

EXACT = 1 - 1e-8  # a unit with this leverage is fitted exactly


# From a change of parameters for each unit, (..., units, q), the change in that unit's own part
# of some equations, (..., units, p).
OwnPart = Callable[[Array], Array]


@dataclass
class Use:
    """How some equations depend on the estimates of earlier ones."""

    earlier: Equations
    slope: Array  # (..., p, q): the derivative of their sums in the earlier parameters
    own: OwnPart | None = None  # each unit's share of that
    # If they give each unit a weight: (..., units, q), the derivative of its logarithm.
    weight_slopes: Array | None = None


@dataclass
class Equations:
    """Equations that sum to 0 over independent units at their own estimates.

    They may use the estimates of earlier equations, whose error then passes into theirs.
    """

    scores: Array  # (..., units, p): each unit's contribution
    bread: Array  # (..., p, p): the inverse of minus their derivative in their own parameters
    uses: list[Use] = field(default_factory=list)
    own: OwnPart | None = None  # each unit's share of minus that derivative
    leverages: Array | None = None  # (..., units), if each unit is one row of a regression

    @cached_property
    def influence(self) -> Array:
        """How far each unit moves the estimates, in a large sample."""
        total = self.scores
        for use in self.uses:
            total = total + times(use.earlier.influence, use.slope.mT)
        return times(total, self.bread.mT)

    def left_out(self, clusters: Array | None = None) -> Array:
        """How far leaving out each unit, or each cluster of them, would move the estimates.

        This is one Newton step of the jackknife. A fit is drawn towards each of its units, which
        shrinks their residuals, and it is without that unit's share of the derivative that they
        must be scaled. For a row of a regression the result is HC3.
        """
        if self.leverages is not None and clusters is None and not self.uses:
            return (
                self.influence / np.where(self.leverages < EXACT, 1 - self.leverages, 1)[..., None]
            )

        def totals(values: Array) -> Array:
            return (
                values if clusters is None else sum_by_group(values, clusters, clusters.max() + 1)
            )

        def own(part: OwnPart, change: Array) -> Array:
            return totals(
                part(change if clusters is None else change.mT.take(clusters, axis=-1).mT)
            )

        first = totals(self.influence)
        for use in self.uses:
            if use.own is not None:
                first = first - times(own(use.own, totals(use.earlier.influence)), self.bread.mT)
        if self.own is None:
            return first
        for use in self.uses:
            if use.weight_slopes is not None:  # the others' weights rise, and their information too
                moves, gained = totals(use.earlier.influence), np.zeros_like(first)
                for k, unit in enumerate(np.eye(first.shape[-1])):
                    by_weight = use.weight_slopes.mT @ self.own(unit)
                    gained += first[..., k, None] * times(moves, by_weight)
                first = first + times(gained, self.bread.mT)
        # The rest is a geometric series whose ratio is the leverage.
        pull = own(self.own, first)
        second = times(pull, self.bread.mT)
        size = row_products(second, pull)
        leverage = row_products(second, own(self.own, second)) / np.where(size > 0, size, np.inf)
        return first + second / np.where(leverage < EXACT, 1 - leverage, np.inf)[..., None]


def derivative(function: Callable[[Array], Array], at: Array, step: float = 1e-5) -> Array:
    """Of a function from (..., q) standardised parameters to (..., p), by central differences."""
    slopes = [function(at + nudge) - function(at - nudge) for nudge in step * np.eye(at.shape[-1])]
    return np.stack(slopes, axis=-1) / (2 * step)
