"""Weighted least squares for a stack of problems."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import prod

import numpy as np

from mdteach.numerics.arrays import (
    Array,
    common_shape,
    diagonal,
    invert_triangles,
    weighted_products,
)

# Both compare the length of a column, after removing the columns before it, with its full length.
ALIASED_BELOW = 1e-9
CHOLESKY_ABOVE = 1e-2
ALONE_ABOVE = 20_000  # cells; problems this large stay in the cache only if taken one at a time


@dataclass(frozen=True)
class LeastSquares:
    """The solution of each problem in a stack."""

    coef: Array  # (..., p), 0 where aliased
    root: Array  # (..., p, p), with root @ root' = inverse(X'WX)
    rss: Array  # (...,)
    aliased: Array  # (..., p): this column is a combination of those before it

    @property
    def rank(self) -> Array:
        """How many coefficients were estimated."""
        return (~self.aliased).sum(axis=-1)


def least_squares(x: Array, y: Array, weights: Array) -> LeastSquares:
    """Minimise the sum of w (y - x b)^2.

    Parameters
    ----------
    x, y, weights
        Finite arrays of shape (..., n, p), (..., n) and (..., n). A weight of 0 leaves a row out.
    """
    batch = common_shape(x.shape[:-2], y.shape[:-1], weights.shape[:-1])
    if prod(batch) == 1 or x.shape[-2] * x.shape[-1] < ALONE_ABOVE:
        return _solved(*_triangle(_weighted(x, y, weights)))
    x = np.broadcast_to(x, (*batch, *x.shape[-2:]))
    y, weights = (np.broadcast_to(each, x.shape[:-1]) for each in (y, weights))
    parts = zip(
        *(_triangle(_weighted(x[k], y[k], weights[k])) for k in np.ndindex(batch)), strict=True
    )
    return _solved(*(np.reshape(part, (*batch, *part[0].shape)) for part in parts))


def subset_regressions(x: Array, y: Array, weights: Array) -> Callable[[Array], LeastSquares]:
    """After one pass over the rows, a function that regresses y on any subset of the columns.

    It takes (..., p) flags, whose leading axes come first in its result. A column that a subset
    lacks comes back as aliased.
    """
    triangle = triangle_of(_weighted(x, y, weights))
    products, identity = triangle.mT @ triangle, np.eye(triangle.shape[-1])

    def regression(subsets: Array) -> LeastSquares:
        has = subsets.reshape(*subsets.shape[:-1], *[1] * (triangle.ndim - 2), -1)
        kept = np.concatenate([has, np.ones_like(has[..., :1])], axis=-1)  # and y
        both: Array = kept[..., None] & kept[..., None, :]
        own = np.where(both, products, identity)
        fits = _solved(*(_by_cholesky(own) or _by_qr(_without(triangle, ~kept))))
        return LeastSquares(fits.coef, fits.root * has[..., None], fits.rss, fits.aliased | ~has)

    return regression


def inverse_triangle(x: Array, weights: Array) -> tuple[Array, Array]:
    """The `root` and `aliased` of any regression on x."""
    unweighted = weights.shape == x.shape[:-1] and (weights == 1).all()
    if found := _by_cholesky(x.mT @ x if unweighted else weighted_products(x, weights)):
        return invert_triangles(found[0]), found[1]
    fit = _solved(*_by_qr(_weighted(x, np.zeros(x.shape[-2]), weights)))
    return fit.root, fit.aliased


def triangle_of(matrix: Array) -> Array:
    """The upper triangle T with T'T = A'A."""
    return _triangle(matrix)[0]


def _weighted(x: Array, y: Array, weights: Array) -> Array:
    """The rows of x beside y, each times the root of its weight."""
    p, batch = x.shape[-1], common_shape(x.shape[:-2], y.shape[:-1], weights.shape[:-1])
    # Follow the layout of x in memory, unless its rows are too short to be worth it.
    by_row = x.strides[-1] < x.strides[-2] and p > 8
    alone = weights.size == x.shape[-2]
    # A resample leaves out over a third of the rows.
    if by_row and alone and len(kept := np.flatnonzero(weights > 0)) < 0.75 * weights.size:
        x, y, weights = _rows(x, kept), y.take(kept, axis=-1), weights.take(kept, axis=-1)
    rows = x.shape[-2]
    root_weights = weights.astype(float) if weights.dtype == bool else np.sqrt(weights)
    columns = np.empty((*batch, rows, p + 1)).mT if by_row else np.empty((*batch, p + 1, rows))
    np.einsum("...np,...n->...pn", x, root_weights, out=columns[..., :p, :])
    np.multiply(y, root_weights, out=columns[..., p, :])
    return columns.mT


def _rows(x: Array, kept: Array) -> Array:
    """Copying each row as a single item is twice as quick as indexing."""
    if x.strides[-1] != x.itemsize or x.size > x.shape[-2] * x.shape[-1]:
        return x[..., kept, :]
    items = x.view((np.void, x.shape[-1] * x.itemsize)).reshape(-1)
    return items[kept].view(x.dtype).reshape(*x.shape[:-2], len(kept), x.shape[-1])


def _triangle(matrix: Array) -> tuple[Array, Array]:
    """The triangle, and which columns are combinations of those before them."""
    return _by_cholesky(matrix.mT @ matrix) or _by_qr(matrix)


def _by_cholesky(products: Array) -> tuple[Array, Array] | None:
    """It is several times quicker than QR. None if near-collinear columns would lose it digits."""
    with suppress(np.linalg.LinAlgError):
        triangle = np.linalg.cholesky(products, upper=True)
        if (diagonal(triangle) > CHOLESKY_ABOVE * np.sqrt(diagonal(products))).all():
            return triangle, np.zeros(products.shape[:-1], dtype=bool)
    return None


def _by_qr(matrix: Array) -> tuple[Array, Array]:
    *batch, rows, width = matrix.shape
    if rows < width:
        matrix = np.concatenate([matrix, np.zeros((*batch, width - rows, width))], axis=-2)
    triangle = np.asarray(np.linalg.qr(matrix, mode="r"))
    triangle *= np.where(diagonal(triangle) < 0, -1, 1)[..., None]  # the signs of Cholesky's
    return triangle, diagonal(triangle) <= ALIASED_BELOW * np.linalg.norm(triangle, axis=-2)


def _solved(triangle: Array, suspect: Array) -> LeastSquares:
    """From the triangle of x beside y."""
    aliased = suspect[..., :-1]
    if aliased.any():
        triangle, aliased = _set_aliased_aside(triangle)
    root = invert_triangles(triangle[..., :-1, :-1]) * ~aliased[..., None]
    coef = np.matvec(root, triangle[..., :-1, -1])
    return LeastSquares(coef, root, triangle[..., -1, -1] ** 2, aliased)


def _without(triangle: Array, absent: Array) -> Array:
    """Rows in which each absent column is replaced by one that is unrelated to all the rest."""
    flags = absent[..., None, :]
    parts = np.broadcast_arrays(triangle * ~flags, np.eye(triangle.shape[-1]) * flags)
    return np.concatenate(parts, axis=-2)


def _set_aliased_aside(triangle: Array) -> tuple[Array, Array]:
    """Find the aliased columns in turn, and give the triangle without them."""
    width = triangle.shape[-1]
    lengths = np.linalg.norm(triangle, axis=-2)
    aliased = np.zeros(lengths.shape, dtype=bool)
    remainder = triangle.copy()
    for j in range(width - 1):
        length = np.linalg.norm(remainder[..., j], axis=-1)
        aliased[..., j] = length <= ALIASED_BELOW * lengths[..., j]
        direction = remainder[..., j] / np.where(aliased[..., j], np.inf, length)[..., None]
        along: Array = np.vecmat(direction, remainder)
        remainder -= direction[..., None] * along[..., None, :]
    return triangle_of(_without(triangle, aliased)), aliased[..., :-1]
