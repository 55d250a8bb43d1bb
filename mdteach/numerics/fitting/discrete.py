"""Regressions of a category or a count, with their derivatives."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import gammaln

from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import POISSON, RIDGE, index_objective, safe_exp
from mdteach.numerics.fitting.newton import Derivatives, Objective, newton
from mdteach.numerics.incomplete.constraints import Constraint

CELLS_AT_ONCE = 200_000


def level_probabilities(eta: Array) -> tuple[Array, Array]:
    """From (..., levels - 1, n) log odds against the first level: the others' probabilities.

    Also returns the log of the sum of the odds.
    """
    top = np.maximum(eta.max(axis=-2, keepdims=True), 0)
    odds = np.exp(eta - top)
    total = odds.sum(axis=-2, keepdims=True) + np.exp(-top)
    return odds / total, (top + np.log(total))[..., 0, :]


def multinomial_information(x: Array, means: Array, weights: Array) -> Array:
    """The sum of w Cov(y) (x) x x', for (..., p, n) columns and (..., levels - 1, n) means."""
    *batch, others, _ = means.shape
    p = x.shape[-2]
    if others == 1:
        return (x * (weights[..., None, :] * means * (1 - means))) @ x.mT
    # Cov(y) is diag(means) minus their outer product, so each part is one matrix product.
    blocks, each = np.zeros((*batch, others, p, others, p)), np.arange(others)
    size, roots = max(256, CELLS_AT_ONCE // blocks[..., 0, 0].size), np.sqrt(weights)
    for rows in (slice(start, start + size) for start in range(0, x.shape[-1], size)):
        scaled = x[..., rows] * roots[..., None, rows]
        by_level = means[..., None, rows] * scaled[..., None, :, :]
        by_level = by_level.reshape(*batch, others * p, -1)
        blocks -= (by_level @ by_level.mT).reshape(blocks.shape)
        own = (by_level @ scaled.mT).reshape(*batch, others, p, p)
        blocks[..., each, :, each, :] += np.moveaxis(own, -3, 0)
    return blocks.reshape(*batch, others * p, others * p)


def multinomial_objective(x: Array, events: Array, weights: Array, ridge: float = 0.0) -> Objective:
    """For (..., p, n) columns, and the weighted (..., levels - 1, n) indicators of later levels.

    The parameters are by level, then by term.
    """
    totals = events @ x.mT
    totals = totals.reshape(*totals.shape[:-2], -1)
    penalty = ridge * np.eye(totals.shape[-1])

    def objective(theta: Array) -> Derivatives:
        means, normaliser = level_probabilities(
            theta.reshape(*theta.shape[:-1], -1, x.shape[-2]) @ x
        )
        expected = ((means * weights[..., None, :]) @ x.mT).reshape(theta.shape)
        value = np.vecdot(totals - ridge * theta / 2, theta) - np.vecdot(weights, normaliser)
        information = multinomial_information(x, means, weights) + penalty
        return value, totals - expected - ridge * theta, information

    return objective


class DiscreteRegression:
    """A multinomial logistic or a Poisson regression. Its parameters are by level, then by term.

    Parameters
    ----------
    x
        (p, n): the predictors, a row for each.
    y
        (levels - 1, n) indicators of the levels after the first, or (1, n) counts; NaN in a missing
        value.
    """

    def __init__(
        self, x: Array, y: Array, counts: bool = False, offset: Array | float = 0.0
    ) -> None:
        self.x, self.y, self.seen = x, np.nan_to_num(y), ~np.isnan(y[0])
        self.counts, self.offset = counts, offset
        self.constant = -gammaln(self.y[0] + 1) if counts else 0.0
        self.start = np.zeros(len(y) * len(x))
        if counts:
            self.start[0] = np.log(np.nanmean(y) + 0.1) - np.mean(offset)

    def objective(self, weights: Array) -> Objective:
        """The log-likelihood of weighted rows, with the ridge."""
        used = weights * self.seen
        if not self.counts:
            return multinomial_objective(self.x, self.y * used[..., None, :], used, RIDGE)
        by_row = partial(POISSON.by_row, self.y[0])
        return index_objective(self.x.T, used, by_row, self.offset, RIDGE * np.eye(len(self.x)))

    def at(self, theta: Array) -> FittedRows:
        """The fitted values."""
        return FittedRows(self, theta)

    def expected_loglik(self, theta: Array, weights: Array) -> Array:
        """The log-likelihood of weighted rows."""
        return np.vecdot(self.at(theta).logliks, weights)

    def maximise(self, weights: Array, theta: Array, constraint: Constraint | None) -> Array:
        """The M-step: a weighted regression."""
        objective = self.objective(weights)
        # A Newton step squares the error, so one that starts this close ends far closer.
        if constraint is None:
            return newton(objective, theta, tolerance=1e-2).path[-1]
        return newton(
            objective, constraint.nearest(theta), within=constraint.free, tolerance=1e-2
        ).path[-1]

    def distance(self, old: Array, new: Array) -> Array:
        """How far a step went. A large log odds is allowed a larger error."""
        return np.abs(new - old).max(axis=-1) / (1 + np.abs(new).max(axis=-1) ** 4)


@dataclass
class FittedRows:
    """Each row's mean and log probability under `theta`."""

    model: DiscreteRegression
    theta: Array

    def __post_init__(self) -> None:
        model = self.model
        eta = self.theta.reshape(*self.theta.shape[:-1], len(model.y), -1) @ model.x
        if model.counts:
            eta = eta + model.offset
            self.means = safe_exp(eta)
            normaliser = self.means[..., 0, :]
        else:
            self.means, normaliser = level_probabilities(eta)
        self.logliks = ((model.y * eta).sum(axis=-2) - normaliser + model.constant) * model.seen

    @cached_property
    def residuals(self) -> Array:
        """Observed minus expected, and 0 in a missing value."""
        return (self.model.y - self.means) * self.model.seen

    def statistics(self, weights: Array | None) -> Array:
        """All that the M-step needs from the E-step: the weights."""
        return np.ones_like(self.logliks) if weights is None else weights

    def scores(self) -> Array:
        """The derivative of each row's log probability: (..., rows, parameters)."""
        products = self.residuals[..., :, None, :] * self.model.x
        return products.reshape(*self.theta.shape, -1).mT

    def derivatives(self, weights: Array | None) -> tuple[Array, Array, Array]:
        """The score and the information. Nothing is hidden within a row, so none is lost."""
        _, score, information = self.model.objective(self.statistics(weights))(self.theta)
        return score, information, np.zeros_like(information)
