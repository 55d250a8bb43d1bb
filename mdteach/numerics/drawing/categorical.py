"""Posterior draws for regressions of a category, with a weak prior that survives separation.

For each coefficient the prior is half an observation at every level, at one unit of that
predictor alone. It leaves the overall shares almost where they were. A row of zeros is padding.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from mdteach.numerics.arrays import Array, invert_triangles
from mdteach.numerics.fitting.discrete import (
    level_probabilities,
    multinomial_objective,
)
from mdteach.numerics.fitting.glm import log_one_plus_exp
from mdteach.numerics.fitting.newton import Ascent, Derivatives, Objective, newton
from mdteach.numerics.fitting.ordinal import ProportionalOdds, ordinal_probabilities

# The last step is taken from within a third of a standard error, and lands far closer.
ROUGHLY = 0.1

Chances = Callable[[Array, Array, Array, np.random.Generator], Array]  # of y, x, x_new and rng


@dataclass
class WeakPrior:
    """Draws for one model. Each round changes the data little, so its first fit starts the rest."""

    ordered: bool
    guesses: list[Array] = field(default_factory=list)

    def chances(self, y: Array, x: Array, x_new: Array, rng: np.random.Generator) -> Array:
        """Each level's probability in the new rows."""
        draw = ordinal_chances if self.ordered else multinomial_chances
        return draw(y, x, x_new, rng, self.guesses)


def _climb(objective: Objective, start: Array, guesses: list[Array] | None) -> Ascent:
    if guesses:
        ascent = newton(objective, np.broadcast_to(guesses[0], start.shape), tolerance=ROUGHLY)
        if ascent.converged.all():
            return ascent
    ascent = newton(objective, start, tolerance=ROUGHLY)
    if guesses is not None and not guesses:
        guesses.append(ascent.path[-1][..., :1, :])
    return ascent


def draw_around(ascent: Ascent, batch: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Draw from the normal approximation to a posterior."""
    root = invert_triangles(np.linalg.cholesky(ascent.information, upper=True))
    return ascent.path[-1] + np.matvec(root, rng.standard_normal((*batch, root.shape[-1])))


def multinomial_chances(
    y: Array,
    x: Array,
    x_new: Array,
    rng: np.random.Generator | None,
    guesses: list[Array] | None = None,
) -> Array:
    """Each level's probability in the new rows: (..., rows, levels).

    The coefficients are drawn or, without `rng`, are the likeliest.
    """
    levels, p = max(int(y.max()) + 1, 2), x.shape[-1]
    batch = np.broadcast_shapes(y.shape[:-1], x.shape[:-2])
    columns = np.concatenate([x.mT, np.broadcast_to(np.eye(p), (*x.shape[:-2], p, p))], axis=-1)
    columns = np.ascontiguousarray(columns)
    weights = np.concatenate([x[..., 0], np.full((*x.shape[:-2], p), levels / 2)], axis=-1)
    events = np.concatenate(
        [
            y[..., None, :] == np.arange(1, levels)[:, None],
            np.full((*y.shape[:-1], levels - 1, p), 0.5),
        ],
        axis=-1,
    )
    objective = multinomial_objective(columns, events, weights)
    start, counts = np.zeros((*batch, levels - 1, p)), events.sum(axis=-1)
    start[..., 0] = np.log(counts / (weights.sum(axis=-1) - counts.sum(axis=-1))[..., None])
    ascent = _climb(objective, start.reshape(*batch, -1), guesses)
    coef = ascent.path[-1] if rng is None else draw_around(ascent, x_new.shape[:-2], rng)
    coef = coef.reshape(*coef.shape[:-1], -1, p)
    later, normaliser = level_probabilities(coef @ x_new.mT)
    return np.concatenate([np.exp(-normaliser)[..., None, :], later], axis=-2).mT


def ordinal_chances(
    y: Array, x: Array, x_new: Array, rng: np.random.Generator, guesses: list[Array] | None = None
) -> Array:
    """The same under proportional odds: P(y <= k) = expit(cut[k] - x b)."""
    cuts, p = max(int(y.max()), 1), x.shape[-1] - 1
    batch = np.broadcast_shapes(y.shape[:-1], x.shape[:-2])
    level = np.concatenate(
        [
            np.broadcast_to(y, (*batch, y.shape[-1])),
            np.broadcast_to(np.arange(cuts + 1), (*batch, cuts + 1)),
        ],
        axis=-1,
    )
    rows = np.zeros((*level.shape, p + 1))
    rows[..., : y.shape[-1], :], rows[..., y.shape[-1] :, 0] = x, 0.5
    model = ProportionalOdds(level, rows[..., 1:], rows[..., 0], cuts)
    is_slope = np.arange(cuts + p) >= cuts

    def objective(theta: Array) -> Derivatives:
        (value, score, information), prior = model.objective(theta), expit(theta)
        return (
            value + (theta / 2 - log_one_plus_exp(theta)) @ is_slope,
            score + (0.5 - prior) * is_slope,
            information + np.diag(is_slope) * (prior * (1 - prior))[..., None],
        )

    theta = draw_around(_climb(objective, model.start, guesses), x_new.shape[:-2], rng)
    return ordinal_probabilities(theta[..., :cuts], np.matvec(x_new[..., 1:], theta[..., cuts:]))
