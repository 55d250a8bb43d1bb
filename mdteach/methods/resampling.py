"""Bootstrap and jackknife standard errors, with an account of the resamples that failed."""

from collections.abc import Callable

import numpy as np

from mdteach.inputs.arguments import warn_of_unused, whole_number
from mdteach.inputs.errors import DataError, warn
from mdteach.inputs.studies import Studies
from mdteach.methods.workers import RESAMPLED_CELLS_PER_STREAM, spawn, spread_over
from mdteach.numerics.arrays import Array
from mdteach.numerics.drawing.bootstrap import replicate_cov, resample_counts
from mdteach.numerics.progress_bar import collect

MAX_RESAMPLES = 100_000
MOST_JACKKNIFE_GROUPS = 2_000

# Maps (b, rows) counts to (studies, b, p) estimates, with NaN where a resample fails.
Statistic = Callable[[Array], Array]


def check_resamples(resamples: int, is_bootstrap: bool = True) -> None:
    """Refuse too few or too many."""
    whole_number("resamples", resamples, 20, MAX_RESAMPLES)
    if not is_bootstrap:
        warn_of_unused("Only se='bootstrap' draws resamples", resamples=resamples != 1000)


def bootstrap_cov(
    studies: Studies,
    statistic: Statistic,
    resamples: int,
    rng: np.random.Generator,
    cost: int,
    failure: str,
    n_jobs: int = 1,
) -> Array:
    """The covariance of `statistic` over resamples of the rows.

    `cost` is how many numbers it holds for each resample, and `failure` what a NaN from it means.
    """
    rows = studies.rows
    sizes = [len(block) for block in _blocks(resamples, max(studies.rows, cost))]
    lots = zip(sizes, spawn(rng, len(sizes)), strict=True)
    found = spread_over(
        n_jobs, lambda size, stream: statistic(resample_counts(rows, size, stream)), lots
    )
    replicates = np.concatenate(collect(found, sizes, "resamples"), axis=-2)
    failed = np.isnan(replicates[..., 0]).sum(axis=-1)
    reason = f"of {resamples} bootstrap resamples {failure}"
    studies.refuse(
        failed > resamples / 2, lambda study: f"{failed[study]} {reason}. Use fewer predictors."
    )
    if failed.any():
        warn(f"{failed.max()} {reason}: left out, so the standard errors may be too small.")
    return replicate_cov(replicates)


def jackknife_cov(studies: Studies, statistic: Statistic, cost: int) -> Array:
    """The covariance from leaving out each row or, in a large study, each of many groups."""
    groups = min(studies.rows, MOST_JACKKNIFE_GROUPS)
    member = np.random.default_rng(0).permutation(studies.rows) % groups
    blocks = _blocks(groups, cost)
    found = (statistic(1.0 * (member != block[:, None])) for block in blocks)
    replicates = np.concatenate(collect(found, list(map(len, blocks)), "refits"), axis=-2)
    if np.isnan(replicates).any():
        raise DataError(
            "The model cannot be fitted without one of its rows, so there is no jackknife. Merge "
            "rare levels."
        )
    return left_out_cov(replicates)


def left_out_cov(estimates: Array) -> Array:
    """The jackknife's covariance, from (..., n, p) estimates that each leave out one unit."""
    n = estimates.shape[-2]
    return replicate_cov(estimates) * (n - 1) ** 2 / n


def _blocks(count: int, cost: int) -> list[Array]:
    return np.array_split(np.arange(count), -(-count // max(1, RESAMPLED_CELLS_PER_STREAM // cost)))
