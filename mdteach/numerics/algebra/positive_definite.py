"""Solve symmetric systems, some of which may not be positive definite."""

import numpy as np

from mdteach.numerics.arrays import Array, diagonal

SMALLEST_PIVOT = 1e-11


def solve_positive_definite(a: Array, b: Array) -> Array:
    """Solve a x = b for (..., p, p) and (..., p). NaN where `a` is not positive definite.

    numpy's Cholesky abandons the whole stack when one matrix fails, so this is elimination with
    the stack along the last axis. A matrix is positive definite if every pivot is positive.
    """
    p = a.shape[-1]
    floor = SMALLEST_PIVOT * np.abs(np.moveaxis(diagonal(a), -1, 0))
    work = np.moveaxis(np.concatenate([a, b[..., None]], axis=-1), (-2, -1), (0, 1)).copy()
    for j in range(p):
        row = work[j, j + 1 :] / np.where(work[j, j] > floor[j], work[j, j], np.nan)
        work[:, j + 1 :] -= work[:, j, None] * row
        work[j, j + 1 :] = row
    return np.moveaxis(work[:, p], 0, -1)
