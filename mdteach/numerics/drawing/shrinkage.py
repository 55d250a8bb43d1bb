"""Draws for a regression of a category that has many coefficients.

Thirty levels and 200 columns make 6,000 coefficients. Under a weak prior most would be noise, which
drowns the real associations. So each predictor's coefficients get a normal prior, whose variance is
estimated from the data: a predictor that matters is hardly shrunk, and none is dropped.

A draw is a weighted Bayesian bootstrap: the posterior mode, given a random weight for each row and
a random centre for the prior. That needs only scores, and never the information matrix.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from mdteach.numerics.algebra.table import Table
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.category_scores import Ordered, Unordered
from mdteach.numerics.fitting.quasi_newton import quasi_newton

MANY_COEFFICIENTS = 64
ROUNDS = 4  # of estimating the prior's variances
LEAST_SPREAD = 4.0  # the variance in log odds that the prior allows, however little the data show
# The variances are then multiplied by this. The best prediction would shrink more, but an analysis
# inherits any shrinkage as bias, while noise only widens its intervals.
CAUTION = 6.0
MOST_VARIANCE = 25.0  # of one coefficient, which keeps it finite under separation
# A fit takes its last step when a typical coefficient is within this many standard errors. A draw
# that a later round will replace only has to move the chain along.
CLOSE, IN_PASSING = 0.2, 0.6


def has_many_coefficients(levels: int, columns: int, ordered: bool) -> bool:
    """Whether the model of a category is large enough to be shrunk."""
    return min(levels, columns) > 1 and columns * (1 if ordered else levels - 1) > MANY_COEFFICIENTS


@dataclass(frozen=True)
class Posterior:
    """A mode and a prior, along axes in which the prior is N(0, 1) and the columns unrelated."""

    model: Ordered | Unordered
    sd: Array  # of each column's slopes, in the prior
    turn: Array  # (columns, axes): the rotation from the columns, each times its `sd`
    lengths: Array  # the sum of squares of the columns along each axis
    curvature: Array  # (equations,)
    counts: Array  # the weight of each level
    intercepts: Array
    position: Array  # (equations, columns)

    @property
    def slopes(self) -> Array:
        """(equations, columns)."""
        return self.position @ self.turn.T * self.sd

    def refitted(self, x: Table, weights: Array, centre: Array, within: float = CLOSE) -> Posterior:
        """The mode for these weighted rows, when the prior has this centre."""
        model, levels, centre = self.model, self.model.levels, _centred(centre)
        counts = np.bincount(model.level, weights)
        growth = counts / self.counts
        scale = self.curvature * (growth if model.equations > 1 else 1)
        information = 1 + np.outer(scale, self.lengths)

        def objective(theta: Array) -> tuple[float, Array]:
            position = _centred(theta[levels:].reshape(centre.shape))
            eta, away = x.times(position @ self.turn.T * self.sd), position - centre
            value, by_intercept, by_eta = model.scores(theta[:levels], eta, weights)
            score = (x.totals(by_eta) * self.sd) @ self.turn - away
            return value - np.vdot(away, away) / 2, np.append(by_intercept, score)

        start = np.append(self.intercepts + np.log(growth), self.position + centre / information)
        theta = quasi_newton(
            objective, start, np.append(counts, information), len(start) * within**2
        )
        position = _centred(theta[levels:].reshape(centre.shape))
        return replace(self, intercepts=theta[:levels], position=position)


def _centred(position: Array) -> Array:
    """Only the differences between a multinomial's equations matter."""
    return position - position.mean(axis=0) if len(position) > 1 else position


def learn_prior(model: Ordered | Unordered, x: Table, rows: Array, owners: Array) -> Posterior:
    """Fit these rows, and estimate each predictor's variance from its slopes (empirical Bayes).

    `owners` numbers the predictor that each column belongs to, with 0 for a column to ignore.
    """
    place, owners = np.eye(x.width)[:, owners > 0], owners[owners > 0]
    columns, known = x.times(place.T).take(rows, axis=1), replace(model, level=model.level[rows])
    products, weights = columns @ columns.T, 1.0 * np.bincount(rows, minlength=x.rows)
    spreads = np.bincount(owners, columns.var(axis=1))
    least = LEAST_SPREAD / np.count_nonzero(np.bincount(owners)) / np.maximum(spreads, 1e-9)
    variances, counts = np.ones(len(spreads)), np.bincount(known.level)
    intercepts, slopes = np.log(counts), np.zeros((model.equations, len(owners)))
    for remaining in reversed(range(ROUNDS + 1)):
        sd = np.sqrt(variances)[owners]
        lengths, turn = np.linalg.eigh(products * np.outer(sd, sd))
        lengths, position = np.maximum(lengths, 0), slopes / sd @ turn
        curvature = known.curvature(intercepts, slopes @ columns)
        fit = Posterior(
            model, place @ sd, place @ turn, lengths, curvature, counts, intercepts, position
        ).refitted(x, weights, np.zeros_like(slopes))
        intercepts, slopes = fit.intercepts, fit.slopes @ place
        # The sum of the squared slopes, over how many of them the data and not the prior decide.
        decided = turn**2 @ (1 - 1 / (1 + np.outer(curvature, lengths))).sum(axis=0)
        estimates = np.bincount(owners, (slopes**2).sum(axis=0)) / np.maximum(
            np.bincount(owners, decided), 1e-9
        )
        variances = np.maximum(estimates * (CAUTION if remaining == 1 else 1), least)
        variances = np.minimum(variances, MOST_VARIANCE)
    return fit


@dataclass
class Shrinkage:
    """Draws for one model. It learns each study's prior at the first call, and keeps it.

    Parameters
    ----------
    owners
        A number for the predictor behind each column of x, with 0 for the intercept and for any
        column to ignore. Further columns stand alone.
    rows
        Which rows of x have a y. By default all do, but for the padding.
    """

    owners: list[int]
    ordered: bool
    rows: Array | None = None
    learnt: dict[int, Posterior] = field(default_factory=dict)

    def chances(
        self, y: Array, x: Array | Table, x_new: Array, rng: np.random.Generator, last: bool = True
    ) -> Array:
        """As `multinomial_chances`, for arrays that begin (studies, chains) or (chains,)."""
        batch = x_new.shape[:-2]
        chances = np.zeros((*x_new.shape[:-1], max(int(y.max()) + 1, 2)))
        y = np.broadcast_to(y, (*batch, y.shape[-1]))
        table = x if isinstance(x, Table) else Table.of(np.broadcast_to(x, batch + x.shape[-2:]))
        for k in np.ndindex(batch):
            rows = np.flatnonzero(table.numbers[k][0]) if self.rows is None else self.rows
            codes = y[k][: len(rows)].astype(int)
            present = np.bincount(codes) > 0
            if len(seen := np.flatnonzero(present)) < 2:
                chances[k][:, seen] = 1
                continue
            kind = Ordered if self.ordered or len(seen) == 2 else Unordered
            # A row that has no y stays in x with no weight, which is quicker than copying the rest.
            weights: Array = np.zeros(table.rows)
            level: Array = weights.astype(int)
            level[rows] = (np.cumsum(present) - 1).take(codes)
            if (study := k[0] if len(k) > 1 else 0) not in self.learnt:
                alone = np.arange(table.width - len(self.owners)) + max(self.owners) + 1
                owners = np.append(self.owners, alone)
                self.learnt[study] = learn_prior(kind(level, len(seen)), table[k], rows, owners)
            weights[rows] = rng.standard_exponential(len(rows))
            fit = replace(self.learnt[study], model=kind(level, len(seen)))
            # The axes' signs vary between processors, so the centre is drawn for the columns.
            centre = rng.standard_normal((fit.model.equations, len(fit.turn))) @ fit.turn
            fit = fit.refitted(table[k], weights, centre, CLOSE if last else IN_PASSING)
            chances[k][:, seen] = fit.model.chances(fit.intercepts, fit.slopes @ x_new[k].T)
        return chances
