"""The sweep operator: regression and inversion on a stack of symmetric matrices.

A matrix that is not positive definite becomes NaN, and the rest of its stack is unharmed.
"""

from contextlib import suppress

import numpy as np

from mdteach.numerics.arrays import Array, diagonal, invert_triangles

# LAPACK takes one matrix at a time. Sweeping the whole stack is quicker if they are many and small.
SWEEP_UP_TO, SWEEP_FROM_COUNT = 6, 24
SMALLEST_PIVOT = 1e-14  # as a share of the diagonal


def sweep(matrix: Array, j: int, floor: Array) -> Array:
    """Regress the other columns on column j, in place. Returns the pivot, NaN if below `floor`.

    Once the columns before k are swept, column k holds its coefficients on them, and its
    residual sum of squares on the diagonal.
    """
    pivot = np.where(matrix[..., j, j] > floor, matrix[..., j, j], np.nan)
    scaled = matrix[..., j, :] / pivot[..., None]
    matrix -= matrix[..., :, j, None] * scaled[..., None, :]
    matrix[..., j, :] = matrix[..., :, j] = scaled
    matrix[..., j, j] = -1 / pivot
    return pivot


def eliminate(matrix: Array) -> None:
    """Gaussian elimination in place: the part of the sweeps that gives the upper triangle.

    The diagonal then holds each column's residual sum of squares on those before it.
    """
    for j in range(matrix.shape[-2] - 1):
        scaled = matrix[..., j, None, j + 1 :] / matrix[..., j, None, j, None]
        matrix[..., j + 1 :, j + 1 :] -= matrix[..., j + 1 :, j, None] * scaled


def invert(matrix: Array) -> tuple[Array, Array]:
    """The inverse and the log determinant of each matrix."""
    size = matrix.shape[-1]
    if size > SWEEP_UP_TO or (size > 2 and matrix.size < SWEEP_FROM_COUNT * size**2):
        with suppress(np.linalg.LinAlgError):
            triangle = np.linalg.cholesky(matrix, upper=True)
            if ((pivots := diagonal(triangle) ** 2) > SMALLEST_PIVOT * diagonal(matrix)).all():
                root = invert_triangles(triangle)
                return root @ root.mT, np.log(pivots).sum(axis=-1)
    work, logdet = matrix.copy(), np.zeros(matrix.shape[:-2])
    for j in range(size):
        logdet += np.log(sweep(work, j, SMALLEST_PIVOT * np.abs(matrix[..., j, j])))
    return -work, logdet


def square_root(matrix: Array) -> Array:
    """Rows whose cross-products are this positive semi-definite matrix."""
    values, vectors = np.linalg.eigh(matrix)
    return np.sqrt(np.maximum(values, 0))[..., None] * vectors.mT
