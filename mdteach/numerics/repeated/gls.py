"""The normal likelihood of clustered outcomes, with the regression coefficients profiled out.

A cluster's covariance is V = A S A', where A is known and S is shared. For repeated measures, A
picks the visits attended. For a mixed model, it holds the predictors of the random effects.
"""

from dataclasses import dataclass

import numpy as np

from mdteach.numerics.algebra.sweep import invert, square_root
from mdteach.numerics.arrays import Array, distinct_rows, sum_by_group
from mdteach.numerics.fitting.newton import Derivatives, newton
from mdteach.numerics.incomplete.normal import LOG_2PI
from mdteach.numerics.repeated.covariances import Structure


@dataclass(frozen=True)
class Clusters:
    """Clusters padded with zeros to one length."""

    data: Array  # (clusters, rows, p + 1): the predictors and then the outcome
    which: Array  # each cluster's pattern
    loadings: Array  # (patterns, rows, size): A
    counts: Array  # how many clusters each pattern stands for


def by_visit(columns: Array, subject: Array, visit: Array, visits: int) -> Clusters:
    """Arrange (n, p + 1) columns for a covariance S between visits."""
    data = np.zeros((subject.max() + 1, visits, columns.shape[1]))
    seen = np.zeros(data.shape[:2], dtype=bool)
    data[subject, visit], seen[subject, visit] = columns, True
    patterns, which = distinct_rows(seen)
    return Clusters(data, which, patterns[:, :, None] * np.eye(visits), np.bincount(which))


def by_random_effects(columns: Array, subject: Array, z: Array) -> Clusters:
    """Arrange the columns for S = [[G, 0], [0, s2 I]], where G is the covariance of the effects.

    Rotating a subject's rows leaves the random effects in only as many rows as there are effects.
    The other rows are independent, so those of all subjects are pooled into a few.
    """
    (n, r), width, count = z.shape, columns.shape[1], subject.max() + 1
    both = np.hstack([z, columns])
    sums = np.stack([sum_by_group(both * z[:, [j]], subject, count) for j in range(r)], axis=1)
    values, vectors = np.linalg.eigh(sums[..., :r])
    used = values > 1e-10 * values[:, -1:]
    roots = np.sqrt(np.where(used, values, 1.0))[..., None]
    rotated = vectors.mT @ sums[..., r:] / roots * used[..., None]
    loadings = np.concatenate([roots * vectors.mT, np.tile(np.eye(r), (count, 1, 1))], axis=-1)

    flat = rotated.reshape(-1, width)
    rest = square_root(columns.T @ columns - flat.T @ flat)[:, None, :] * np.eye(r)[:, :1]
    only_noise = np.outer(np.eye(r)[0], np.eye(2 * r)[r])
    return Clusters(
        np.concatenate([rotated, rest]),
        np.r_[np.arange(count), np.full(width, count)],
        np.concatenate([loadings * used[..., None], only_noise[None]]),
        np.r_[np.ones(count), n - used.sum()],
    )


class GLS:
    """The best coefficients for one S, and the log-likelihood there with its derivatives in S."""

    def __init__(self, clusters: Clusters, s: Array, reml: bool) -> None:
        a, self.clusters, self.reml = clusters.loadings, clusters, reml
        present = np.asarray(a.any(axis=-1))
        weights, logdets = invert(a @ s @ a.mT + ~present[..., None] * np.eye(a.shape[1]))
        self._kernel = a.mT @ weights @ a
        self._weighted = weights[clusters.which] @ clusters.data
        width = clusters.data.shape[-1]
        products = clusters.data.reshape(-1, width).T @ self._weighted.reshape(-1, width)
        self.cov, logdet = invert(products[:-1, :-1])
        self.coef = self.cov @ products[:-1, -1]
        squares = products[-1, -1] - self.coef @ products[:-1, -1]
        n = clusters.counts @ present.sum(axis=-1) - reml * (width - 1)
        self.loglik = -(clusters.counts @ logdets + squares + reml * logdet + n * LOG_2PI) / 2

    def derivatives(self, slopes: Array) -> tuple[Array, Array, Array]:
        """The gradient in S; and along (q, size, size) `slopes`, the information and d cov."""
        clusters, size, p = self.clusters, slopes.shape[-1], len(self.coef)
        root = np.linalg.cholesky(self.cov)
        # Predictors in units of their standard errors, then the residual.
        change = np.block([[root, -self.coef[:, None]], [np.zeros(p), 1]])
        rotated = clusters.loadings.mT[clusters.which] @ self._weighted
        z = (rotated.reshape(-1, p + 1) @ change).reshape(len(rotated), size, p + 1)

        flat = z.reshape(len(z), -1)
        products = (flat.T @ flat).reshape(size, p + 1, size, p + 1)
        along = np.tensordot(slopes, products, axes=([1, 2], [0, 2]))
        of_coef, of_residual = along[:, :p, :p].reshape(len(slopes), -1), along[:, :p, p]

        counted = z if self.reml else z[..., p:]
        seen = sum_by_group(
            (counted @ counted.mT).reshape(len(z), -1), clusters.which, len(self._kernel)
        )
        seen = seen.reshape(self._kernel.shape)
        expected = clusters.counts[:, None, None] * self._kernel
        information = self._traces(slopes, seen - expected / 2) - of_residual @ of_residual.T
        information -= self.reml * of_coef @ of_coef.T / 2
        return (seen - expected).sum(axis=0) / 2, information, root @ along[:, :p, :p] @ root.T

    def kenward_roger(self, slopes: Array, theta_cov: Array, cov_slopes: Array) -> Array:
        """The coefficients' covariance, enlarged because S was estimated. The linear form."""
        clusters, mixed = self.clusters, np.tensordot(theta_cov, slopes, 1)
        middle = np.array([(slopes @ kernel @ mixed).sum(axis=0) for kernel in self._kernel])
        x = clusters.loadings.mT[clusters.which] @ self._weighted[..., :-1]
        direct = np.tensordot(x, middle[clusters.which] @ x, ([0, 1], [0, 1]))
        through = cov_slopes @ np.linalg.solve(self.cov, np.tensordot(theta_cov, cov_slopes, 1))
        return self.cov + 2 * (self.cov @ direct @ self.cov - through.sum(axis=0))

    def expected_information(self, slopes: Array) -> Array:
        """What the pattern of the data could say about S along `slopes`."""
        return self._traces(slopes, self.clusters.counts[:, None, None] * self._kernel / 2)

    def _traces(self, slopes: Array, other: Array) -> Array:
        """The sum over patterns of trace(E K F H), for each pair E, F of slopes."""
        size, flat = slopes.shape[-1], slopes.reshape(len(slopes), -1)
        pairs = np.tensordot(self._kernel, other, axes=(0, 0))
        return flat @ pairs.transpose(0, 3, 1, 2).reshape(size**2, -1) @ flat.T


@dataclass
class StructureFit:
    """The parameters of S at the maximum, unless there is a `problem`."""

    theta: Array
    theta_cov: Array
    gls: GLS
    cov_slopes: Array  # the derivative of the coefficients' covariance in each parameter
    problem: str = ""


def fit_structure(
    clusters: Clusters, structure: Structure, start: Array, reml: bool
) -> StructureFit:
    """Maximise the likelihood over a family of matrices S, from near `start`."""
    theta = structure.near(start)
    s, slopes = structure.matrix(theta)
    fit = StructureFit(theta, theta, GLS(clusters, s, reml), slopes)
    possible = fit.gls.expected_information(slopes)
    sizes = np.sqrt(np.maximum(possible.diagonal(), 1e-300))
    if not np.linalg.eigvalsh(np.nan_to_num(possible / np.outer(sizes, sizes)))[0] > 1e-10:
        fit.problem = "is not identified: each subject or cluster has too few rows"
        return fit

    def objective(theta: Array) -> Derivatives:
        s, slopes = structure.matrix(theta)
        fit.gls = GLS(clusters, s, reml)
        if not np.isfinite(fit.gls.loglik):
            return fit.gls.loglik, theta, np.eye(len(theta))
        try:
            gradient, information, fit.cov_slopes = fit.gls.derivatives(slopes)
        except np.linalg.LinAlgError:  # a step so long that S is singular to rounding
            return np.array(np.nan), theta, np.eye(len(theta))
        return (
            fit.gls.loglik,
            np.tensordot(slopes, gradient),
            information - structure.bending(theta, gradient),
        )

    ascent = newton(objective, theta, tolerance=1e-9)
    curvatures = np.linalg.eigvalsh(ascent.information)
    if not ascent.converged or curvatures[0] < -1e-6 * curvatures[-1]:
        fit.problem = "did not converge: there are too few subjects or clusters for it"
    fit.theta = ascent.path[-1]
    fit.theta_cov = np.linalg.pinv(ascent.information, 1e-12, hermitian=True)
    return fit
