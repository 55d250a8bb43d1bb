"""Imputation of long data, in which a subject's rows resemble each other."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.algebra.sweep import square_root
from mdteach.numerics.arrays import Array, sum_by_group
from mdteach.numerics.repeated.covariances import random_effects
from mdteach.numerics.repeated.gls import GLS, by_random_effects, fit_structure

Pair = tuple[Array, Array]  # for the observed rows, and for the rows to fill


def two_level(
    y: Array,
    x: Array,
    x_new: Array,
    rng: np.random.Generator,
    clusters: Pair,
    slopes: Pair | None = None,
) -> Array:
    """Draw from a linear mixed model: its variances, its coefficients, and each subject's effects.

    `slopes` holds the predictors of the random effects, beginning with a column of ones. Each
    subject's mean of every predictor joins the model, since the slope between subjects need not
    be the slope within them.
    """
    slopes, (x, x_new) = slopes or (x[..., :1], x_new[..., :1]), _with_means(x, x_new, clusters)
    coef, sigma, _, effects = _each_chain(y[0, 0], x, len(x_new[0]), clusters, slopes, rng)
    noise = sigma[:, None] * rng.standard_normal(effects.shape)
    return np.matvec(x_new, coef) + effects + noise


def with_cluster_effects(
    impute: Callable[..., Any],
    nominal: bool,
    y: Array,
    x: Array,
    x_new: Array,
    rng: np.random.Generator,
    clusters: Pair,
    slopes: Pair | None = None,
    **options: Any,
) -> Any:
    """Make any imputer two-level, by giving it each subject's drawn effect as a predictor.

    The effect is drawn from its posterior, so it bears on the subject's observed rows just as it
    does on their missing ones, and the imputer can learn its weight. An unordered variable has an
    effect for each level.
    """
    slopes, (x, x_new) = slopes or (x[..., :1], x_new[..., :1]), _with_means(x, x_new, clusters)
    known, wanted = [np.broadcast_to(x, (*x_new.shape[:2], *x.shape[2:]))], [x_new]
    for part in [1.0 * (y == level) for level in np.unique(y)[1:]] if nominal else [y]:
        _, _, own, theirs = _each_chain(part[0, 0], x, len(x_new[0]), clusters, slopes, rng)
        spread = np.maximum(own.std(axis=-1, keepdims=True), 1e-300)
        known.append((own / spread)[None, ..., None])
        wanted.append((theirs / spread)[None, ..., None])
    return impute(
        y, np.concatenate(known, axis=-1), np.concatenate(wanted, axis=-1), rng, **options
    )


def _each_chain(
    y: Array, x: Array, chains: int, clusters: Pair, slopes: Pair, rng: np.random.Generator
) -> list[Array]:
    """For each chain: the coefficients, the residual SD, and the effects in both sets of rows."""
    drawn = []
    for chain in range(chains):
        if chain < x.shape[1]:  # chains share one fit when their predictors are complete
            z, z_new = (each[0, chain % each.shape[1]] for each in slopes)
            draw = _posterior(y, x[0, chain], clusters, (z, z_new), rng)
        drawn.append(draw())
    return [np.array(part) for part in zip(*drawn, strict=True)]


def _posterior(
    y: Array, x: Array, clusters: Pair, slopes: Pair, rng: np.random.Generator
) -> Callable[[], tuple[Array, Array, Array, Array]]:
    ordinary = least_squares(x, y, np.ones(len(y)))
    root = ordinary.root[:, ~ordinary.aliased] * np.sqrt(len(y))
    scale = np.sqrt(ordinary.rss / len(y)) or 1.0
    columns, z = np.column_stack([x @ root, (y - x @ ordinary.coef) / scale]), slopes[0]
    r, count = z.shape[1], 1 + max(clusters[0].max(), clusters[1].max())
    data = by_random_effects(columns, np.unique(clusters[0], return_inverse=True)[1], z)
    structure = random_effects(r)
    fit = fit_structure(data, structure, np.diag([0.5, *[0.1] * (r - 1), *[0.4] * r]), reml=True)
    if fit.problem:
        raise DataError(
            f"The two-level imputation model {fit.problem}. Drop a random slope, or impute in wide "
            "form."
        )
    zz = sum_by_group(
        (z[:, :, None] * z[:, None, :]).reshape(len(z), -1), clusters[0], count
    ).reshape(-1, r, r)

    def draw() -> tuple[Array, Array, Array, Array]:
        s, _ = structure.matrix(
            fit.theta + rng.standard_normal(len(fit.theta)) @ square_root(fit.theta_cov)
        )
        gls, g, noise = GLS(data, s, reml=True), s[:r, :r], s[-1, -1]
        coef = gls.coef + rng.standard_normal(len(gls.coef)) @ square_root(gls.cov)
        totals = sum_by_group(z * (columns @ np.append(-coef, 1))[:, None], clusters[0], count)
        spread = noise * np.linalg.solve(g @ zz + noise * np.eye(r), np.broadcast_to(g, zz.shape))
        effects = np.matvec(spread, totals) / noise + np.vecmat(
            rng.standard_normal((count, r)), square_root(spread)
        )
        own, theirs = (
            np.vecdot(a, scale * effects[b]) for a, b in zip(slopes, clusters, strict=True)
        )
        return ordinary.coef + scale * root @ coef, scale * np.sqrt(noise), own, theirs

    return draw


def _cluster_means(x: Array, x_new: Array, clusters: Pair) -> Array:
    count = 1 + max(clusters[0].max(), clusters[1].max())
    sums = sum_by_group(x, clusters[0], count) + sum_by_group(
        x_new[:, : x.shape[1]], clusters[1], count
    )
    sizes: Array = np.maximum(sums[..., :1], 1)
    return sums / sizes


def _with_means(x: Array, x_new: Array, clusters: Pair) -> Pair:
    means = _cluster_means(x, x_new, clusters)[..., 1:]
    means *= np.abs(means).max(axis=-2, keepdims=True) > 1e-9  # a balanced predictor's are all 0
    later = np.broadcast_to(means[..., clusters[1], :], (*x_new.shape[:-1], means.shape[-1]))
    known = np.concatenate([x, means[..., clusters[0], :]], axis=-1)
    return known, np.concatenate([x_new, later], axis=-1)


def once_a_subject(
    impute: Callable[..., Any],
    y: Array,
    x: Array,
    x_new: Array,
    rng: np.random.Generator,
    clusters: Pair,
    **options: Any,
) -> Array:
    """Impute a trait of the subject: from their own rows if they have it, or else by one draw."""
    means = _cluster_means(x, x_new, clusters)
    means *= np.abs(means).max(axis=-2, keepdims=True) > 1e-9
    seen, first = np.unique(clusters[0], return_index=True)
    values = np.zeros((*x_new.shape[:-2], means.shape[-2]))
    values[..., seen] = y[..., first]
    if len(unseen := np.setdiff1d(clusters[1], seen)):
        rows = np.broadcast_to(
            means[..., unseen, :], (*x_new.shape[:-2], len(unseen), means.shape[-1])
        )
        drawn = impute(y[..., first], means[..., seen, :], rows, rng, **options)
        values[..., unseen] = drawn[0] if isinstance(drawn, tuple) else drawn
    return values[..., clusters[1]]
