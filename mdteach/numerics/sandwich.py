"""The sandwich covariance of estimating equations that are stacked on each other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from mdteach.numerics.algebra.least_squares import inverse_triangle
from mdteach.numerics.arrays import (
    Array,
    row_blocks,
    row_products,
    sum_by_group,
    times,
    triangle_cells,
)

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

    @cached_property
    def influence(self) -> Array:
        """How far each unit moves the estimates, in a large sample."""
        total = self._through_own_score()
        for use in self.uses:
            total = total + times(use.earlier.influence, (self.bread @ use.slope).mT)
        return total

    def _through_own_score(self) -> Array:
        return times(self.scores, self.bread.mT)

    def left_out(self, clusters: Array | None = None) -> Array:
        """How far leaving out each unit, or each cluster of them, would move the estimates.

        This is one Newton step of the jackknife. A fit is drawn towards each of its units, which
        shrinks their residuals, and it is without that unit's share of the derivative that they
        must be scaled.
        """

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
                gained = self._gained(use.weight_slopes, totals(use.earlier.influence), first)
                first = first + times(gained, self.bread.mT)
        # The rest is a geometric series whose ratio is the leverage.
        pull = own(self.own, first)
        second = times(pull, self.bread.mT)
        size = row_products(second, pull)
        leverage = row_products(second, own(self.own, second)) / np.where(size > 0, size, np.inf)
        return first + second / np.where(leverage < EXACT, 1 - leverage, np.inf)[..., None]

    def _gained(self, weight_slopes: Array, moves: Array, change: Array) -> Array:
        """What the derivative gains as the earlier estimates make each move, times each change."""
        raise NotImplementedError("Only the rows of a regression are given weights.")


class RowEquations(Equations):
    """Those of a regression, in which a row has the score r x and the information v x x'.

    A row that is fitted exactly has no residual r, so the model speaks for it with its `spreads`.
    """

    def __init__(
        self,
        x: Array,
        residuals: Array,
        information: Array,
        spreads: Array,
        bread: Array,
        uses: list[Use],
    ) -> None:
        self.x, self.information, self.bread, self.uses = x, information, bread, uses
        self.levers = times(x, bread)  # how far a unit of each row's residual moves the estimates
        self.leverages = information * row_products(self.levers, x)
        if (self.leverages > 0.99).any():  # the bread has too few digits to tell which are exact
            white = times(x, inverse_triangle(x, information)[0])
            self.leverages = information * row_products(white, white)
        self.residuals: Array = np.where(self.leverages > EXACT, spreads, residuals)
        # A bound method would make a cycle, and a simulation's arrays would then pile up.
        self.own = partial(_own_information, x, information)

    @cached_property
    def scores(self) -> Array:  # type: ignore[override,unused-ignore]
        """r x."""
        return self.x * self.residuals[..., None]

    def _through_own_score(self) -> Array:
        return self.levers * self.residuals[..., None]

    def left_out(self, clusters: Array | None = None) -> Array:
        """For independent rows with known weights, the result is HC3."""
        if clusters is not None or self.uses:
            return super().left_out(clusters)
        kept = np.where(self.leverages < EXACT, 1 - self.leverages, 1)
        return self.levers * (self.residuals / kept)[..., None]

    def _gained(self, weight_slopes: Array, moves: Array, change: Array) -> Array:
        n, p = self.x.shape[-2:]
        (left, right), places = triangle_cells(p)  # x x' is symmetric, so half is formed
        x, weighted = self.x.mT, self.x.mT * self.information[..., None, :]
        by_pair: Any = sum(
            (x[..., rows].take(left, axis=-2) * weighted[..., rows].take(right, axis=-2))
            @ weight_slopes[..., rows, :]
            for _, rows, _ in row_blocks(n, len(left), 64)
        )
        gained = []
        for part in row_blocks(moves.shape[-2], len(left), 64):
            each: Array = (by_pair @ moves[part].mT).take(places, axis=-2)
            gained.append(np.einsum("...jku,...uk->...ju", each, change[part]))
        return np.concatenate(gained, axis=-1).mT


def _own_information(x: Array, information: Array, change: Array) -> Array:
    along: Array = information * row_products(x, change)
    return x * along[..., None]


def derivative(function: Callable[[Array], Array], at: Array, step: float = 1e-5) -> Array:
    """Of a function from (..., q) standardised parameters to (..., p), by central differences."""
    slopes = [function(at + nudge) - function(at - nudge) for nudge in step * np.eye(at.shape[-1])]
    return np.stack(slopes, axis=-1) / (2 * step)
