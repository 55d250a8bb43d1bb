"""Newton-Raphson with step halving, for a stack of problems."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mdteach.numerics.arrays import Array, diagonal
from mdteach.numerics.progress_bar import pulse

MAX_STEPS, MAX_HALVINGS = 200, 40
# On the squared distance to the maximum, measured in standard errors.
TOLERANCE = 1e-12
# A step this short, in the coefficients of whitened columns, leaves the information as it was.
NEGLIGIBLE = 1e-7

Derivatives = tuple[Array, Array, Array]  # a log-likelihood, its score and its information
Objective = Callable[[Array], Derivatives]


@dataclass(frozen=True)
class Ascent:
    """Each point that was visited with its value, and the derivatives at the last."""

    path: list[Array]
    values: list[Array]
    information: Array
    converged: Array
    score: Array


def newton(
    objective: Objective,
    start: Array,
    *,
    within: Array | None = None,
    tolerance: float = TOLERANCE,
    negligible: float = 0.0,
) -> Ascent:
    """Climb by inverse(information) @ score, halving any step that would go down.

    `within` is a matrix whose columns are the only directions allowed. A problem that is NaN at
    its start stays where it is, and has not converged. After a last step that is `negligible` in
    every parameter, the objective is not evaluated again.
    """
    value, score, information = objective(start)
    path, values = [start], [value]
    for _ in range(MAX_STEPS):
        pulse()
        if within is None:
            step = uphill(score, information)
        else:
            step = np.matvec(within, uphill(score @ within, within.T @ information @ within))
        converged = np.vecdot(step, score) < tolerance
        if converged.all() and (np.abs(step) < negligible).all():
            return Ascent(
                [*path, path[-1] + step], [*values, value], information, converged, 0 * score
            )
        for _ in range(MAX_HALVINGS):
            trial = objective(path[-1] + step)
            falls = ~(trial[0] >= value - 1e-11 * (1 + np.abs(value))) & np.isfinite(value)
            if not falls.any():
                break
            step = np.where(falls[..., None], step / 2, step)
        else:
            break
        value, score, information = trial
        path.append(path[-1] + step)
        values.append(value)
        if (converged | ~np.isfinite(value)).all():
            break
    return Ascent(path, values, information, converged, score)


def uphill(score: Array, information: Array) -> Array:
    """The Newton step. Where the surface curves the wrong way, the step is turned round."""
    if not (np.isfinite(score).all() and np.isfinite(information).all()):
        score, information = np.nan_to_num(score), np.nan_to_num(information)
    with suppress(np.linalg.LinAlgError):
        if (diagonal(np.linalg.cholesky(information)) ** 2 > 1e-10 * diagonal(information)).all():
            return np.linalg.solve(information, score[..., None])[..., 0]
    scale = np.sqrt(np.abs(diagonal(information)))
    scale = np.where(scale > 0, scale, 1.0)
    scaled: Array = information / scale[..., None] / scale[..., None, :]
    values, vectors = np.linalg.eigh(scaled)
    along = np.vecmat(score / scale, vectors) / np.maximum(np.abs(values), 1e-12)
    return np.matvec(vectors, along) / scale
