"""Small operations on stacks of arrays, shared by the other kernels."""

from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dtrtri

Array = NDArray[Any]

PRODUCT_CELLS_AT_ONCE = 50_000
UNBUFFERED = 4_200  # numpy copies any shorter run of cells to a buffer before it multiplies them

common_shape = lru_cache(maxsize=256)(np.broadcast_shapes)


def zero_gaps(values: Array) -> Array:
    """Replace NaN by 0, so that a missing value adds nothing to a sum."""
    # Both skip NaN. Scattered missing values make np.where several times slower, since it branches.
    return np.fmax(values, 0.0) + np.fmin(values, 0.0)


def observed_mean(values: Array, axis: int = -1) -> Array:
    """Average what is not NaN along `axis`, which is kept. With nothing observed, NaN."""
    total = values.sum(axis, keepdims=True)
    if values.shape[axis] and not np.isnan(total).any():
        return total / values.shape[axis]
    count = (~np.isnan(values)).sum(axis, keepdims=True)
    return zero_gaps(values).sum(axis, keepdims=True) / np.where(count > 0, count, np.nan)


def standardise(values: Array, axis: int = -1) -> Array:
    """Centre and scale by the observed values along `axis`. A constant becomes 0."""
    centred = values - observed_mean(values, axis)
    spread = np.sqrt(observed_mean(centred**2, axis))
    return centred / np.where(spread > 0, spread, 1.0)


def as_matrix(columns: list[Array]) -> Array:
    """Join (..., n) columns into (..., n, p), with each column contiguous in memory."""
    return np.stack(columns, axis=-2, dtype=float).mT


def diagonal(matrices: Array) -> Array:
    """The diagonal of each matrix in a stack."""
    return matrices.diagonal(axis1=-2, axis2=-1)


@cache
def triangle_cells(size: int) -> tuple[tuple[Array, ...], Array]:
    """The cells of a symmetric matrix's upper triangle, and every cell's place among them."""
    (down, across), places = np.triu_indices(size), np.empty((size, size), dtype=int)
    places[down, across] = places[across, down] = range(len(down))
    return (down, across), places


def invert_triangles(upper: Array) -> Array:
    """The inverse of each upper triangle in a stack."""
    size, count = upper.shape[-1], prod(upper.shape[:-2])
    if size > 10 or count < 4 * size:
        each = upper.reshape(count, size, size)
        return np.array([dtrtri(triangle)[0] for triangle in each]).reshape(upper.shape)
    # For many small triangles, back-substitution across the stack is quicker than a call for each.
    inverse = np.zeros_like(upper)
    for j in reversed(range(size)):
        later = np.einsum("...k,...kl", upper[..., j, j + 1 :], inverse[..., j + 1 :, :])
        inverse[..., j, :] = ((np.arange(size) == j) - later) / upper[..., j, j, None]
    return inverse


def block_diagonal(blocks: Sequence[Array]) -> Array:
    """Set stacks of square matrices along the diagonal of one."""
    batch = common_shape(*(block.shape[:-2] for block in blocks))
    ends = list(accumulate(block.shape[-1] for block in blocks))
    whole = np.zeros((*batch, ends[-1], ends[-1]))
    for block, start, end in zip(blocks, [0, *ends], ends, strict=False):
        whole[..., start:end, start:end] = block
    return whole


def weighted_products(x: Array, weights: Array) -> Array:
    """X'WX for (..., n, p) x. When many sets of weights share one x, it is a single product."""
    n, p = x.shape[-2:]
    if x.size == n * p and weights.size > p * n:
        pairs = (x[..., :, None] * x[..., None, :]).reshape(n, -1)
        return (weights @ pairs).reshape(*weights.shape[:-1], p, p)
    if weights.shape[-1] != n:
        return (x * weights[..., None]).mT @ x
    weights, parts = weights[..., None], row_blocks(n, p)
    if p < 12 or (weights < 0).any():
        return reduce(np.add, ((x[part] * weights[part]).mT @ x[part] for part in parts))
    # A matrix times its own transpose takes half the work.
    roots = np.sqrt(weights, dtype=float)
    return reduce(np.add, (rows.mT @ rows for rows in (x[part] * roots[part] for part in parts)))


def row_blocks(n: int, width: int, fewest: int = UNBUFFERED) -> list[tuple[Any, slice, slice]]:
    """Indices that cut (..., n, width) into blocks of rows that stay in the cache."""
    size = max(PRODUCT_CELLS_AT_ONCE // max(width, 1), fewest)
    return [np.s_[..., start : start + size, :] for start in range(0, max(n, 1), size)]


def times(x: Array, matrix: Array) -> Array:
    """x @ matrix for a tall x, with each column contiguous in memory."""
    return (matrix.mT @ x.mT).mT


def row_products(a: Array, b: Array) -> Array:
    """As np.vecdot, which is slow when the rows are many and their cells lie apart in memory."""
    return np.einsum("...j,...j", a, b)


def pick(values: Array, positions: Array) -> Array:
    """From (..., n) values, the entries at (..., k) positions. Leading axes broadcast."""
    if positions.size == positions.shape[-1] and positions.ndim <= values.ndim:
        return values.take(positions.ravel(), axis=-1)
    return values.take(end_to_end(positions, values.shape))


def end_to_end(positions: Array, shape: tuple[int, ...]) -> Array:
    """Positions along the last axis of an array of this shape, as positions in the whole of it."""
    count = prod(shape[:-1])
    if count == 1:
        return positions[(None,) * (len(shape) - positions.ndim)]
    return positions + shape[-1] * np.arange(count).reshape(*shape[:-1], 1)


def distinct_rows(flags: Array) -> tuple[Array, Array]:
    """Find the distinct rows of an (n, p) boolean matrix, and which of them each row is."""
    width = flags.shape[-1]
    if width <= 12:  # few enough possible rows to count them, which is quicker than sorting
        bits = 1 << np.arange(width)[::-1]
        codes = np.einsum("nj,j", flags, bits.astype(np.int16)).astype(np.intp)
        present = np.bincount(codes, minlength=1) > 0
        return (np.flatnonzero(present)[:, None] & bits) > 0, (np.cumsum(present) - 1)[codes]
    # Each row becomes one key. A whole number is the quickest kind to sort, if the row fits in one.
    size = max(2, 1 << (-(-width // 8) - 1).bit_length())
    padded = np.zeros((len(flags), 8 * size), dtype=bool)
    padded[:, :width] = flags
    keys = np.packbits(padded).view(f">u{size}" if size <= 8 else f"V{size}")
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return flags[first], which


def sum_by_group(values: Array, groups: Array, count: int) -> Array:
    """Add up the rows of (..., n, p) `values` by (..., n) `groups`, giving (..., count, p)."""
    *batch, _, width = values.shape
    size, slots = prod(batch), end_to_end(groups, (*batch, count)).ravel()
    sums = [np.bincount(slots, values[..., j].ravel(), size * count) for j in range(width)]
    return np.stack([column.reshape(*batch, count) for column in sums], axis=-2).mT
