"""Jointly normal variables with missing values, as a chain of regressions.

The first `given` columns are complete and are not modelled. Each later column j is regressed on
all those before it, with residual variance t[j]. Write the residuals as e = A u for a row u. Its
log density is then -(u' Q u + sum of log(2 pi t)) / 2, where Q = A' diag(1 / t) A.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdteach.numerics.algebra.sweep import eliminate, invert
from mdteach.numerics.arrays import Array, diagonal, end_to_end, triangle_cells
from mdteach.numerics.incomplete.constraints import Constraint
from mdteach.numerics.incomplete.gap_rows import GapRows

# A variable that the others predict this well (as 1 - R^2) makes the covariance singular.
SINGULAR_BELOW = 1e-7
LOG_2PI = np.log(2 * np.pi)
CELLS_AT_ONCE = 1_000_000


class NormalChain:
    """The model. Its parameters are each regression's coefficients and then its variance."""

    def __init__(self, rows: GapRows, given: int) -> None:
        self.rows, self.given, width = rows, given, rows.gaps.shape[1]
        self.own = np.eye(width, dtype=bool)[given:]  # where a table of parameters has variances
        self.layout = np.tri(width, dtype=bool)[given:]
        self.is_variance = self.own[self.layout]
        self.start = self.is_variance.astype(float)

    def residual_map(self, theta: Array) -> tuple[Array, Array]:
        """A and t."""
        table = np.zeros((*theta.shape[:-1], *self.layout.shape))
        table[..., self.layout] = -theta
        table[..., self.own] = 1
        variances = theta[..., self.is_variance]
        return table, np.where(variances > 0, variances, np.nan)

    def at(self, theta: Array) -> FilledRows:
        """The E-step."""
        return FilledRows(self, theta)

    def root(self, theta: Array) -> Array:
        """R, with Q = R' R: each row of A over its residual SD."""
        a, t = self.residual_map(theta)
        return a / np.sqrt(t[..., None])

    def from_root(self, root: Array) -> Array:
        """The parameters that have this R."""
        scale: Array = root[..., self.own, None]
        variances: Array = scale**-2
        slopes: Array = -root / scale
        return np.where(self.own, variances, slopes)[..., self.layout]

    def expected_loglik(self, theta: Array, moments: Array) -> Array:
        """The complete data's log-likelihood, from the sum of their u u'."""
        a, t = self.residual_map(theta)
        squares = np.vecdot(a @ moments, a)
        return -(squares / t + moments[..., :1, 0] * (LOG_2PI + np.log(t))).sum(axis=-1) / 2

    def maximise(self, moments: Array, theta: Array, constraint: Constraint | None) -> Array:
        """The M-step: least squares for each regression. NaN from the first that is singular."""
        average: Array = moments / moments[..., :1, :1]
        width = average.shape[-1]
        # Eliminating the moments turns an identity matrix beside them into A.
        work: Array = np.empty((*average.shape[:-1], 2 * width))
        work[..., :width], work[..., width:] = average, np.eye(width)
        with np.errstate(all="ignore"):
            eliminate(work)
        a: Array = work[..., width:]
        t: Array = diagonal(work).copy()
        regular: Array = t > SINGULAR_BELOW * diagonal(average)
        singular: Array = np.logical_or.accumulate(~regular, axis=-1)
        a[singular] = t[singular] = np.nan
        if constraint and (j := constraint.size) < width:
            a[..., j, :j] = -constraint.least_squares(average[..., :j, :j], average[..., :j, j])
            row: Array = a[..., j, :]
            pulled: Array = np.matvec(average, row)
            t[..., j] = np.vecdot(pulled, row)
        slopes: Array = -a[..., self.given :, :]
        variances: Array = t[..., self.given :, None]
        return np.where(self.own, variances, slopes)[..., self.layout]

    def distance(self, old: Array, new: Array) -> Array:
        """How far a step went, with variances compared by ratio."""
        change = np.abs(new - old) / np.where(self.is_variance, new, 1.0)
        # Rounding grows as a variance shrinks, so less is asked of a nearly singular chain.
        return change.max(axis=-1) * new[..., self.is_variance].min(axis=-1)


@dataclass
class FilledRows:
    """The mean and covariance of each row's missing values, given what it has, under `theta`."""

    chain: NormalChain
    theta: Array

    def __post_init__(self) -> None:
        rows = self.chain.rows
        self.a, self.t = self.chain.residual_map(self.theta)
        self.form = self.a.mT @ (self.a / self.t[..., None])
        self.means = rows.values @ self.form  # Q u for now, which saves an array
        flat, form = _flat(self.means), _flat(self.form)
        self.spreads: list[Array] = []  # for each group, (..., patterns, q, q)
        self._logdets, found = [], []
        for group, cells in zip(rows.groups, rows.cells, strict=True):
            spread, logdet = invert(form.take(group.pairs, axis=-1))
            own = spread.take(group.which, axis=-3)
            found.append(np.einsum("...ij,...j->...i", own, flat.take(cells, axis=-1)))
            self.spreads.append(spread)
            self._logdets.append(logdet)
        self.means[...] = rows.values
        for cells, values in zip(rows.cells, found, strict=True):
            flat[..., cells] = -values

    @cached_property
    def logliks(self) -> Array:
        """The log density of what each row has."""
        freedom = np.zeros(self.means.shape[:-1])  # what integrating out the missing values adds
        for group, logdet in zip(self.chain.rows.groups, self._logdets, strict=True):
            own = group.patterns.shape[1] * LOG_2PI - logdet
            freedom[..., group.rows] = own.take(group.which, axis=-1)
        root: Array = self.a / np.sqrt(self.t[..., None])
        logs: Array = LOG_2PI + np.log(self.t)
        scaled: Array = self.means @ root.mT
        constant: Array = freedom - logs.sum(axis=-1, keepdims=True)
        squares: Array = np.einsum("...j,...j", scaled, scaled)
        return (self.chain.rows.people * constant - squares) / 2

    def statistics(self, weights: Array | None) -> Array:
        """The expected sum of u u': the means' products, plus the covariance of the gaps."""
        weighted = self.means if weights is None else self.means * weights[..., None]
        moments, rows = weighted.mT @ self.means, self.chain.rows
        if not self.spreads:
            return moments
        spreads = np.concatenate([s.reshape(*s.shape[:-3], -1) for s in self.spreads], axis=-1)
        people = (
            rows.people_by_pattern if weights is None else rows.by_pattern(self._people(weights))
        )
        slots = end_to_end(rows.pairs, _flat(moments).shape).ravel()
        parts: Array = spreads * people
        added: Array = np.bincount(slots, parts.ravel(), moments.size)
        return moments + added.reshape(moments.shape)

    def variances(self) -> Array:
        """The variance of each cell: 0 where it is observed."""
        variances = np.zeros_like(self.means)
        for group, spread in zip(self.chain.rows.groups, self.spreads, strict=True):
            variances[..., group.rows[:, None], group.columns] = diagonal(spread)[
                ..., group.which, :
            ]
        return variances

    def scores(self) -> Array:
        """The derivative of each row's log density: (..., rows, parameters)."""
        cross = (self.means @ self.a.mT)[..., :, None] * self.means[..., None, :]
        for group, spread in zip(self.chain.rows.groups, self.spreads, strict=True):
            from_gaps = spread.take(group.which, axis=-3) @ self.a.mT[..., group.columns, :]
            cross.mT[..., group.rows[:, None], group.columns, :] += from_gaps
        return _score(self.chain, self.a[..., None, :, :], self.t[..., None, :], cross, 1.0)

    def derivatives(self, weights: Array | None) -> tuple[Array, Array, Array]:
        """The score, the information that complete data would have, and the part that is lost."""
        chain, moments = self.chain, self.statistics(weights)
        count, cross = moments[..., :1, 0], self.a @ moments
        regression, column = np.nonzero(chain.layout)
        t, residuals = self.t[..., regression], self.a[..., regression, :]
        # A parameter's score is (c'u) e / t, less a constant, where c is its row here.
        of_variance: Array = residuals / (2 * t[..., None])
        of_slope: Array = np.eye(moments.shape[-1])[column]
        c: Array = np.where(chain.is_variance[:, None], of_variance, of_slope)
        doubled = c * (1 + chain.is_variance[:, None])
        complete = (
            doubled @ moments @ doubled.mT * (regression[:, None] == regression) / t[..., None]
        )
        constant: Array = count / (2 * t**2)
        complete -= np.diag(chain.is_variance) * constant[..., None]

        lost = self._score_changes(self._score_changes(self._fourth_moments(weights)).mT)
        return _score(chain, self.a, self.t, cross, count), complete, lost

    def _score_changes(self, changes: Array) -> Array:
        """The score is linear in u u'. Give its change when that gains D + D', for each row D.

        A row holds the columns of D that belong to modelled variables, since the rest are 0.
        """
        a, t, given = self.a[..., None, :, :], self.t[..., None, :], self.chain.given
        d = np.ascontiguousarray(changes).reshape(*changes.shape[:-1], a.shape[-1], -1)
        cross = a[..., given:] @ d.mT
        cross[..., given:] += a @ d
        return _score(self.chain, a, t, cross, 0.0)

    def _fourth_moments(self, weights: Array | None) -> Array:
        """The sum of (m m' + V / 2)[l, h] V[i, j] over rows, with (l, i) by (h, j) as its axes."""
        *batch, _, width = self.means.shape
        given, people = self.chain.given, self._people(weights)
        k = width - given
        means = self.means
        if weights is not None:
            roots: Array = np.sqrt(weights)
            means = means * roots[..., None]
        # Both factors are symmetric, so only one triangle of each is formed.
        (left, right), in_outer = triangle_cells(width)
        in_v = triangle_cells(k)[1]
        total = np.zeros((*batch, len(left), in_v.max() + 1))
        block = max(1, CELLS_AT_ONCE // (len(left) * int(np.prod(batch))))
        for group, spread in zip(self.chain.rows.groups, self.spreads, strict=True):
            for part in (slice(s, s + block) for s in range(0, len(group.rows), block)):
                rows, lacks = group.rows[part], group.columns[part]
                (i, j), each = triangle_cells(lacks.shape[1])[0], np.arange(len(rows))[:, None]
                own = spread[..., i, j].take(group.which[part], axis=-2)
                down, across = lacks[:, i], lacks[:, j]
                v = np.zeros((*batch, len(rows), total.shape[-1]))
                v[..., each, in_v[down - given, across - given]] = own
                m = means.take(rows, axis=-2)
                outer = m.take(left, axis=-1) * m.take(right, axis=-1)
                half: Array = own * people[..., rows, None] / 2
                outer[..., each, in_outer[down, across]] += half
                total += outer.mT @ v
        by_outer = total.take(in_outer, axis=-2).take(in_v, axis=-1)
        return by_outer.swapaxes(-3, -2).reshape(*batch, width * k, -1)

    def _people(self, weights: Array | None) -> Array:
        return self.chain.rows.people * (1.0 if weights is None else weights)


def _flat(matrices: Array) -> Array:
    return matrices.reshape(*matrices.shape[:-2], -1)


def _score(chain: NormalChain, a: Array, t: Array, cross: Array, count: Array | float) -> Array:
    """From the expected sum of e u'."""
    of_variance = (np.vecdot(cross, a) / t - count) / 2
    table = np.where(chain.own, of_variance[..., None], cross) / t[..., None]
    return table[..., chain.layout]
