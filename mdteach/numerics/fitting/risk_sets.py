"""Who is at risk at each event, and Cox's partial likelihood with Efron's rule for ties.

Rows are sorted from the latest time to the earliest, so that a risk set is a running total. The
strata lie end to end, and a row joins the risk sets where its own stratum begins: the same device
as delayed entry. Arrays of values are (studies, k, rows), in that order of the rows.
"""

from functools import cached_property

import numpy as np

from mdteach.numerics.arrays import Array, pick
from mdteach.numerics.fitting.newton import Derivatives


class RiskSets:
    """For (studies, rows) outcomes. A row is at risk after its `entry`, and up to its `time`."""

    def __init__(
        self, entry: Array | None, time: Array, event: Array, strata: Array | None, weights: Array
    ) -> None:
        count, n = time.shape
        used = weights > 0
        if strata is not None or entry is not None:
            entry, time = _on_one_axis(entry, time, strata)
        if not used.all():  # these go last, and tie with nobody
            time = np.where(used, time, -1.0 - np.arange(n))
        self.order = np.argsort(-time, axis=-1)
        time, self.weights = pick(time, self.order), pick(1.0 * weights, self.order)
        self.event = pick(event * used, self.order)
        self.share = self.event * self.weights  # the weight of each row's term in the likelihood

        # The first row whose time is no later than each row's entry.
        self.leaves = None
        if entry is not None:
            entry = np.minimum(pick(entry, self.order), time)
            self.leaves = np.array(
                [np.searchsorted(-t, -e) for t, e in zip(time, entry, strict=True)]
            )
            self.leaves = np.maximum(self.leaves, np.arange(n) + 1)

        self.ties = None
        new = np.ones((count, n), dtype=bool)
        new[:, 1:] = time[:, 1:] != time[:, :-1]
        if not new.all():
            places = np.arange(n)
            first = np.maximum.accumulate(places * new, axis=-1)
            ends = np.where(np.roll(new, -1, axis=-1), places + 1, n)
            self.ties = first, np.minimum.accumulate(ends[:, ::-1], axis=-1)[:, ::-1]
            tied = np.maximum(self._among_ties(self.event[:, None])[:, 0], 1)
            before = np.cumsum(self.event, axis=-1) - self.event
            # Efron: the kth of d tied events finds k/d of them gone, and has their mean weight.
            self.gone = (self.event * (before - pick(before, first)) / tied)[:, None]
            self.share = self.event * self._among_ties(self.share[:, None])[:, 0] / tied

    def sort(self, values: Array) -> Array:
        """Put values that are in the data's order into this one."""
        return pick(np.ascontiguousarray(values), self.order[:, None])

    def unsort(self, values: Array) -> Array:
        """And back."""
        return pick(values, self._places[:, None])

    def totals(self, values: Array) -> Array:
        """The sum over those at risk at each row's time."""
        flow = values if self.leaves is None else values - self._at_leaving(values)
        totals = np.cumsum(flow, axis=-1)
        if self.ties is None:
            return totals
        events = self._among_ties(values * self.event[:, None])
        return pick(totals, self.ties[1][:, None] - 1) - self.gone * events

    def while_at_risk(self, steps: Array) -> Array:
        """For each row, the sum of the steps at the events for which it was at risk."""
        n = steps.shape[-1]
        later = np.zeros((*steps.shape[:-1], n + 1))
        np.cumsum(steps[..., ::-1], axis=-1, out=later[..., n - 1 :: -1])
        if self.ties is None:
            sums = later[..., :n]
        else:
            sums = pick(later, self.ties[0][:, None])
            sums -= self.event[:, None] * self._among_ties(self.gone * steps)
        return sums if self.leaves is None else sums - pick(later, self.leaves[:, None])

    def mean_of_ties(self, values: Array) -> Array:
        """For each event, the mean over the events that it is tied with. Otherwise 0."""
        own = values * self.event[:, None]
        if self.ties is None:
            return own
        tied = np.maximum(self._among_ties(self.event[:, None]), 1)
        return self.event[:, None] * self._among_ties(own) / tied

    @cached_property
    def _places(self) -> Array:
        places = np.empty_like(self.order)
        np.put_along_axis(places, self.order, np.arange(places.shape[-1]), axis=-1)
        return places

    def _among_ties(self, values: Array) -> Array:
        assert self.ties is not None
        sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
        np.cumsum(values, axis=-1, out=sums[..., 1:])
        return pick(sums, self.ties[1][:, None]) - pick(sums, self.ties[0][:, None])

    def _at_leaving(self, values: Array) -> Array:
        assert self.leaves is not None
        count, k, n = values.shape
        slots = self.leaves[:, None] + (n + 1) * np.arange(count * k).reshape(count, k, 1)
        sums = np.bincount(slots.ravel(), values.ravel(), count * k * (n + 1))
        return sums.reshape(count, k, -1)[..., :n]


def _on_one_axis(entry: Array | None, time: Array, strata: Array | None) -> tuple[Array, Array]:
    """Entries and times as whole numbers that put each stratum after the one before."""
    both = np.stack([np.full(time.shape, -1.0) if entry is None else entry, time])
    ranks = np.unique(both, return_inverse=True)[1].reshape(both.shape)
    keys = 1.0 * (ranks if strata is None else ranks + (ranks.max() + 1) * strata)
    return keys[0], keys[1]


class PartialLikelihood:
    """At one value of the coefficients, for sorted (studies, p, rows) predictors."""

    def __init__(self, sets: RiskSets, x: Array, eta: Array) -> None:
        self.sets, self.x = sets, x
        self.top = eta.max(axis=-1, keepdims=True, where=sets.weights > 0, initial=-1e300)
        self.eta = np.minimum(eta - self.top, 0)
        self.risks = np.exp(self.eta)
        self.weighted = sets.weights * self.risks
        self.at_risk = np.maximum(sets.totals(self.weighted[:, None])[:, 0], 1e-150)
        self.steps = sets.share / self.at_risk  # of the cumulative hazard, where eta is `top`

    @cached_property
    def hazards(self) -> Array:
        """The cumulative hazard that each row lived through, had its eta been `top`."""
        return self.sets.while_at_risk(self.steps[:, None])[:, 0]

    @cached_property
    def means(self) -> Array:
        """The mean of x in each row's risk set, weighted by risk."""
        return self.sets.totals(self.x * self.weighted[:, None]) / self.at_risk[:, None]

    def derivatives(self) -> Derivatives:
        """The log-likelihood, score and information."""
        sets, x = self.sets, self.x
        observed, expected = sets.weights * sets.event, self.weighted * self.hazards
        value = np.vecdot(observed, self.eta) - np.vecdot(sets.share, np.log(self.at_risk))
        information = (x * expected[:, None]) @ x.mT
        information -= (self.means * sets.share[:, None]) @ self.means.mT
        return value, np.matvec(x, observed - expected), information

    def scores(self) -> Array:
        """Each row's part in the score, for a unit of its weight."""
        sets = self.sets
        own = self.x * sets.event[:, None] - sets.mean_of_ties(self.means)
        passed = sets.while_at_risk(self.means * self.steps[:, None])
        return own - self.risks[:, None] * (self.x * self.hazards[:, None] - passed)
