"""A generalised linear model with a normal random intercept, by adaptive Gauss-Hermite quadrature.

The linear predictor is x b + s u, where u is a standard normal that a subject's rows share.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import logsumexp

from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import ByRow
from mdteach.numerics.fitting.newton import Ascent, Derivatives, newton

MAX_ADAPTATIONS = 30


@dataclass(frozen=True)
class RandomIntercept:
    """Rows are sorted by `subject`, which counts from 0. The parameters are b, then s."""

    x: Array
    subject: Array
    by_row: ByRow
    points: int
    offset: Array | float = 0.0

    def fit(self, start: Array) -> Ascent:
        """Maximise with the nodes fixed, move them to suit the new estimates, and repeat."""
        theta = start
        for _ in range(MAX_ADAPTATIONS):
            nodes, log_weights = self._nodes(theta)
            # Nodes suit only nearby parameters, so at first a rough maximum is enough.
            ascent = newton(partial(self._derivatives, nodes, log_weights), theta, tolerance=1e-2)
            step, theta = ascent.path[-1] - theta, ascent.path[-1]
            if not ascent.converged or abs(step @ ascent.information @ step) < 1e-10:
                return ascent
        return replace(ascent, converged=np.array(False))

    def _nodes(self, theta: Array) -> tuple[Array, Array]:
        """Values of u near each subject's likeliest, with log weights: (points, subjects)."""
        fixed, s = self.offset + self.x @ theta[:-1], theta[-1]

        def posterior(u: Array) -> Derivatives:
            logliks, slopes, bends = self.by_row(fixed + s * u[self.subject, 0])
            return (
                self._by_subject(logliks) - u[:, 0] ** 2 / 2,
                s * self._by_subject(slopes)[:, None] - u,
                1 + s**2 * self._by_subject(bends)[:, None, None],
            )

        mode = newton(posterior, np.zeros((self.subject[-1] + 1, 1)), tolerance=1e-6)
        spread, (points, weights) = mode.information[:, 0, 0] ** -0.5, hermegauss(self.points)
        nodes = mode.path[-1][:, 0] + spread * points[:, None]
        log_weights = (np.log(weights / weights.sum()) + points**2 / 2)[:, None] + np.log(spread)
        return nodes, log_weights - nodes**2 / 2

    def scores(self, theta: Array) -> Array:
        """The derivative of each subject's log-likelihood: (subjects, parameters)."""
        return self._parts(*self._nodes(theta), theta)[1].T

    def _derivatives(self, nodes: Array, log_weights: Array, theta: Array) -> Derivatives:
        value, scores, information = self._parts(nodes, log_weights, theta)
        return value, scores.sum(axis=1), information

    def _parts(self, nodes: Array, log_weights: Array, theta: Array) -> Derivatives:
        u = nodes[:, self.subject]
        eta = self.offset + self.x @ theta[:-1] + theta[-1] * u
        own, residuals, bends = self.by_row(eta)
        joint = log_weights + self._by_subject(own)
        logliks = logsumexp(joint, axis=0)
        chances = np.exp(joint - logliks)

        scores = np.array(
            [
                *(self._by_subject(residuals * c) for c in self.x.T),
                self._by_subject(residuals) * nodes,
            ]
        )
        average = (scores * chances).sum(axis=1)
        centred = ((scores - average[:, None]) * np.sqrt(chances)).reshape(len(scores), -1)

        weights = bends * chances[:, self.subject]
        cross = (weights * u).sum(axis=0) @ self.x
        complete = np.block(
            [
                [(self.x.T * weights.sum(axis=0)) @ self.x, cross[:, None]],
                [cross, np.sum(weights * u**2)],
            ]
        )
        return logliks.sum(), average, complete - centred @ centred.T

    def _by_subject(self, values: Array) -> Array:
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.subject, prepend=-1)), axis=-1)
