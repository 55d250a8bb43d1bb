"""Maximise a regression's likelihood whatever the units, and notice when there is no maximum."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mdteach.numerics.algebra.least_squares import inverse_triangle
from mdteach.numerics.arrays import Array, diagonal, invert_triangles, times
from mdteach.numerics.fitting.newton import NEGLIGIBLE, Derivatives, Objective, newton, uphill

TOLERANCE = 1e-7
# Past a finite maximum the next step is about 1e-7. Under separation it stays near 1, until
# rounding has left no information at all.
STILL_MOVING, NO_INFORMATION = 1e-5, 1e-11


@dataclass(frozen=True)
class Solution:
    """The estimates of each problem in a stack."""

    coef: Array  # (..., parameters), 0 where aliased
    root: Array  # (..., parameters, parameters): root @ root' is the inverse of the information
    aliased: Array  # (..., columns): this column is a combination of those before it
    diverging: Array  # (...,): there is no finite maximum
    dispersion: Array | float = 1.0  # the residual variance, in a model that has one
    nuisance: Array | None = None  # anything else that was estimated: (..., 1) or (..., rows)

    def of_rows(self, rows: Array) -> Solution:
        """For some of the rows, if there is a nuisance parameter for each."""
        if self.nuisance is None or self.nuisance.shape[-1] == 1:
            return self
        return replace(self, nuisance=self.nuisance[..., rows])

    @property
    def bread(self) -> Array:
        """The inverse of the information, without the dispersion."""
        return self.root @ self.root.mT

    @property
    def cov(self) -> Array:
        """The covariance of the estimates, if the model is right."""
        return self.bread * np.asarray(self.dispersion)[..., None, None]


@dataclass(frozen=True)
class Whitened:
    """Columns that are uncorrelated, with mean square 1, in the weighted rows."""

    x: Array  # an aliased column is 0
    back: Array  # a triangle that turns coefficients of these into those of the real columns
    aliased: Array


def whiten(x: Array, weights: Array) -> Whitened:
    """If the first column is an intercept, it stays one, and the others become centred."""
    root, aliased = inverse_triangle(x, weights)
    back = root * np.sqrt(weights.sum(axis=-1))[..., None, None]
    return Whitened(times(x, back), back, aliased)


def maximise(
    objective: Objective, start: Array, back: Array, aliased: Array, guess: Array | None = None
) -> Solution:
    """Climb in whitened parameters, which `back` turns into real ones, such as any `guess`."""
    if guess is not None and not aliased.any():
        start = np.linalg.solve(back, guess[..., None])[..., 0]
    idle = np.eye(start.shape[-1]) * ~back.any(axis=-2, keepdims=True)

    def anchored(theta: Array) -> Derivatives:
        value, score, information = objective(theta)
        return value, score, information + idle

    for _ in range(2):  # with little information, a finite maximum may need one more step
        ascent = newton(anchored, start, tolerance=TOLERANCE, negligible=NEGLIGIBLE)
        start, step = ascent.path[-1], uphill(ascent.score, ascent.information)
        moving = np.abs(step).max(axis=-1) > STILL_MOVING
        if not (moving.any() and ascent.converged.all()):
            break
    root = inverse_root(ascent.information)
    diverging = (
        ~ascent.converged | moving | (diagonal(root @ root.mT).max(axis=-1) > 1 / NO_INFORMATION)
    )
    top: Array = ascent.path[-1] + step * ~diverging[..., None]
    return Solution(np.matvec(back, top), back @ root, aliased, diverging)


def inverse_root(information: Array) -> Array:
    """R with R R' = inverse(information). It is huge, and finite, where that is singular."""
    information = np.nan_to_num(information)
    with suppress(np.linalg.LinAlgError):
        return invert_triangles(np.linalg.cholesky(information, upper=True))
    values, vectors = np.linalg.eigh(information)
    return vectors / np.sqrt(np.maximum(values, NO_INFORMATION / 1e4))[..., None, :]
