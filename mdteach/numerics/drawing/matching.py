"""Find donors: observed rows whose predictions lie near those of a row with a missing value."""

import numpy as np

from mdteach.numerics.arrays import Array, end_to_end, pick

ABSENT = 1e300  # the prediction of a row that is only padding


def match(pool: Array, wanted: Array, donors: int, rng: np.random.Generator) -> Array:
    """For each of (..., k) `wanted`, pick at random one of the `donors` nearest in (..., n) `pool`.

    Ties are broken afresh for each recipient, so every tied donor can be used. The result holds
    positions in `pool`.
    """
    order, chosen = match_ranks(pool, wanted, donors, rng)
    return order.take(chosen).reshape(wanted.shape)


def match_ranks(
    pool: Array, wanted: Array, donors: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The order of each pool, and each chosen donor's place in those orders laid end to end."""
    n = pool.shape[-1]
    pool, targets = pool.reshape(-1, n), wanted.reshape(-1, wanted.shape[-1])
    order, donors = _order(pool), min(donors, n)
    ranked, sizes = pick(pool, order), np.full((len(pool), 1), n)
    if ranked[:, -1].max() >= ABSENT:
        sizes = np.maximum((ranked < ABSENT).sum(axis=-1, keepdims=True), 1)
    # The window of nearest donors slides one place each time a value passes the midpoint of
    # the donor that would leave it and the one that would join.
    chosen = _search(ranked[:, :-donors] + ranked[:, donors:], 2 * targets)
    chosen = end_to_end(chosen, ranked.shape) + rng.integers(
        donors if sizes.min() >= donors else np.minimum(sizes, donors), size=chosen.shape
    )

    # Equal predictions can differ in their last digits.
    low, high = ranked[:, :1], pick(ranked, sizes - 1)
    new = np.ones(ranked.size + 1, dtype=bool)
    steps, least = ranked[:, 1:] - ranked[:, :-1], 1e-10 * (high - low) + 1e-14 * np.abs(low)
    np.greater(steps, least, out=new[:-1].reshape(ranked.shape)[:, 1:])
    if not new.all():
        edges, tie = new.nonzero()[0], new.cumsum(dtype=np.int32).take(chosen)
        first = edges.take(tie - 1)
        chosen = first + (rng.random(chosen.shape) * (edges.take(tie) - first)).astype(int)
    return order, chosen


def _order(values: Array) -> Array:
    """Like argsort for each row, but thrice as quick, and it orders ties alike on every processor.

    Each value's last few bits are replaced by its position, which a plain sort then carries along.
    """
    last_bits = (1 << (values.shape[-1] - 1).bit_length()) - 1
    keys = values - values[:, :1]  # so that those bits matter little beside the spread
    bits = keys.view(np.int64)
    bits &= ~last_bits
    bits |= np.arange(values.shape[-1])
    keys.sort()
    bits &= last_bits
    return bits


def _search(ranked: Array, targets: Array) -> Array:
    """Where each row's targets fall among its ranked values. Searching in order is quicker."""
    found = np.empty(targets.shape, dtype=np.intp)
    for row, values, order, places in zip(ranked, targets, _order(targets), found, strict=True):
        places[order] = row.searchsorted(values[order])
    return found
