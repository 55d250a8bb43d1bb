"""A two-arm study with repeated measures and dropout."""

import numpy as np
from scipy.special import expit

from mdteach.datasets.case_study import Sample, chance
from mdteach.datasets.trial import after_leaving, long_columns
from mdteach.inputs.arguments import number, whole_number
from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import MAX_ROWS
from mdteach.numerics.shares import NORMAL_POINTS, NORMAL_WEIGHTS, intercept_for_share
from mdteach.simulation.ampute import check_mechanism
from mdteach.simulation.scenario import StackedScenario

BASELINE, SD = 50.0, 8.0


def dropout(
    mechanism: str = "MCAR",
    *,
    n: int = 200,
    visits: int = 5,
    slope: float = -2.0,
    effect: float = -1.0,
    share: float | tuple[float, float] = 0.4,
    strength: float = 1.5,
    correlation: float = 0.6,
) -> StackedScenario:
    """Long data (`id`, `arm`, `month`, `y`) for the model "y ~ arm * month".

    Scores start at a mean of 50, and have SD 8 about their arm's line.

    Parameters
    ----------
    mechanism
        What drives leaving. "MCAR": chance, within each arm. "MAR": the residual at the last
        visit. "MNAR": the residual at the visit that is missed.
    n, visits
        The number of subjects, half in each arm, and of visits, at months 0, 1, ...
    slope, effect
        The monthly change under control, and what treatment adds to it.
    share
        The expected share who leave before the end: one number, or (control, treatment).
    strength
        The log odds ratio of leaving for one SD of the residual.
    correlation
        Between any two visits of one subject.

    Examples
    --------
    >>> dropout("MAR", n=10, visits=4).sample(rng=1).shape
    (40, 4)
    """
    check_mechanism(mechanism, strength)
    whole_number("visits", visits, 2, 100)
    whole_number("n", n, 2, MAX_ROWS // visits)
    number("slope", slope)
    number("effect", effect)
    number("correlation", correlation, 0, 0.999)
    if np.shape(share) not in ((), (2,)):
        raise DataError(f"share must be one number or two, not {share!r}.")
    shares = np.broadcast_to(share, 2).tolist()
    for arm_share in shares:
        number("share", arm_share, 0, 1)
    pull = 0.0 if mechanism == "MCAR" else strength
    intercepts = np.array([_intercept(s, pull, visits, correlation) for s in shares])

    def draw(rng: np.random.Generator, count: int) -> Sample:
        treated = np.tile(np.arange(n) % 2, count)[:, None]
        residual = np.sqrt(1 - correlation) * rng.standard_normal((count * n, visits))
        residual += np.sqrt(correlation) * rng.standard_normal((count * n, 1))
        y = BASELINE + (slope + effect * treated) * np.arange(visits) + SD * residual
        driver = residual[:, 1:] if mechanism == "MNAR" else residual[:, :-1]
        leaves = chance(rng, expit(intercepts[treated] + pull * driver))
        columns = long_columns(treated, y) | {
            "id": np.tile(np.repeat(np.arange(1, n + 1), visits), count)
        }
        return Sample(columns, {"y": after_leaving(leaves)})

    truth = {
        "Intercept": BASELINE,
        "arm[T.treatment]": 0,
        "month": slope,
        "arm[T.treatment]:month": effect,
    }
    return StackedScenario(
        draw, "y ~ arm * month", truth, name=f"{mechanism} dropout", rows=n * visits
    )


def _intercept(share: float, strength: float, visits: int, correlation: float) -> float:
    """The log odds of leaving at residual 0 that make this share leave."""
    points, weights = NORMAL_POINTS, NORMAL_WEIGHTS
    scores = strength * (np.sqrt(correlation) * points[:, None] + np.sqrt(1 - correlation) * points)

    # Given a subject's own level, the visits are independent.
    def leavers(intercept: float) -> float:
        return 1 - weights @ (expit(-(intercept + scores)) @ weights) ** (visits - 1)

    return intercept_for_share(leavers, share)
