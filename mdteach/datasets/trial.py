"""A two-arm trial in which patients who feel worse tend to leave."""

import numpy as np
import pandas as pd
from scipy.special import expit

from mdteach.datasets.case_study import NO_GAPS, CaseStudy, Sample, categories, chance
from mdteach.inputs.arguments import Seed, one_of
from mdteach.numerics.arrays import Array

VISITS, FIRST_STOP = 6, 2
TRUTH = {"Intercept": 50.0, "arm[T.treatment]": 0.0, "month": -1.0, "arm[T.treatment]:month": -1.0}
INTERCEPT_SD, SLOPE_SD, RESIDUAL_SD = 6.0, 1.2, 3.5
COVARIANCE = (  # of one patient's scores
    INTERCEPT_SD**2
    + SLOPE_SD**2 * np.outer(np.arange(VISITS), np.arange(VISITS))
    + RESIDUAL_SD**2 * np.eye(VISITS)
)


def trial(
    n: int = 400, *, rng: Seed = 0, complete: bool = False, events: str | None = None
) -> pd.DataFrame:
    """Simulated patients whose symptoms are scored at baseline and monthly for five months.

    The data are in long form. Lower scores are better, and about 30% of patients drop out.

    Parameters
    ----------
    events
        Patients stop their treatment in place of leaving, and half of those are still followed up.
        The column `stopped` is the first month without it. Scores then go on as this strategy
        assumes: "MAR", "J2R", "CR", "CIR" or "LMCF". See `truth` for the effects.

    Examples
    --------
    >>> trial().columns.tolist()
    ['id', 'arm', 'month', 'y']
    """
    return TRIAL.frame(n, rng, complete, events=events)


def _draw(rng: np.random.Generator, n: int, events: str | None = None) -> Sample:
    month, treated = np.arange(VISITS), np.arange(n)[:, None] % 2
    start = rng.normal(TRUTH["Intercept"], INTERCEPT_SD, (n, 1))
    slope = rng.normal(TRUTH["month"] + TRUTH["arm[T.treatment]:month"] * treated, SLOPE_SD)
    y = np.round(start + slope * month + rng.normal(0, RESIDUAL_SD, (n, VISITS)), 1)
    leaves = chance(rng, _chance_of_leaving(y[:, :-1], treated))
    if events is None:
        return Sample(long_columns(treated, y), {"y": after_leaving(leaves)})
    after = after_leaving(leaves & (month[1:] >= FIRST_STOP))
    first = VISITS - after.sum(axis=1)
    y = np.round(y + _shifts(events)[treated[:, 0], first], 1)
    stopped = np.where(first < VISITS, first, np.nan).repeat(VISITS)
    lost = chance(rng, np.full((n, 1), 0.5))
    return Sample(long_columns(treated, y) | {"stopped": stopped}, {"y": after & lost})


def effects(events: str) -> dict[str, float]:
    """Treatment less control at the last month: had nobody stopped, and whether or not they did."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    weights, month = weights / weights.sum(), np.arange(FIRST_STOP - 1, VISITS - 1)
    level, slope = INTERCEPT_SD * nodes[:, None, None], SLOPE_SD * nodes[:, None]
    shifts = []
    for treated, means in enumerate(_means()):
        scores = (means[month] + level + slope * month)[..., None] + RESIDUAL_SD * nodes
        stays = np.cumprod(1 - _chance_of_leaving(scores, treated) @ weights, axis=-1)
        stops = -np.diff(weights @ (weights @ stays), prepend=1)
        shifts.append(stops @ _shifts(events)[treated, month + 1, -1])
    on_treatment = float(np.diff(_means()[:, -1])[0])
    return {"hypothetical": on_treatment, "treatment policy": on_treatment + shifts[1] - shifts[0]}


def _chance_of_leaving(last_score: Array, treated: Array | int) -> Array:
    return expit(-2.35 + 0.13 * (last_score - 50) - 0.45 * treated)


def _means() -> Array:
    slopes = TRUTH["month"] + TRUTH["arm[T.treatment]:month"] * np.arange(2)
    return TRUTH["Intercept"] + np.outer(slopes, np.arange(VISITS))


def _shifts(strategy: str) -> Array:
    """What stopping adds to a score, by arm, first month without treatment, and month."""
    one_of("setting of events", strategy, ["MAR", "J2R", "CR", "CIR", "LMCF"])
    means, cov, shifts = _means(), COVARIANCE, np.zeros((2, VISITS + 1, VISITS))
    gap = means[0] - means
    for k in range(1, VISITS):
        shifts[:, k, k:] = {
            "MAR": 0,
            "J2R": gap[:, k:],
            "CR": gap[:, k:] - gap[:, :k] @ np.linalg.solve(cov[:k, :k], cov[:k, k:]),
            "CIR": gap[:, k:] - gap[:, [k - 1]],
            "LMCF": means[:, [k - 1]] - means[:, k:],
        }[strategy]
    return shifts


def long_columns(treated: Array, y: Array) -> dict[str, Array]:
    """Lay out a trial's (subjects, visits) outcomes in long form."""
    n, visits = y.shape
    return {
        "id": np.repeat(np.arange(1, n + 1), visits),
        "arm": categories(np.repeat(treated, visits), ["control", "treatment"]),
        "month": np.tile(np.arange(visits), n),
        "y": y,
    }


def after_leaving(leaves: Array) -> Array:
    """From who would leave before each follow-up visit, the missing values at all visits."""
    gone = np.logical_or.accumulate(leaves, axis=-1)
    return np.concatenate([np.zeros_like(gone[..., :1]), gone], axis=-1)


TRIAL = CaseStudy(
    "trial",
    _draw,
    400,
    "y ~ arm * month",
    TRUTH,
    {
        "id": ("Patient", NO_GAPS),
        "arm": ("Randomised to control or treatment", NO_GAPS),
        "month": ("Months since baseline, 0 to 5", NO_GAPS),
        "y": (
            "Symptom score, points; lower is better",
            "30% drop out, MAR on arm and the last score",
        ),
    },
    subject="id",
)
