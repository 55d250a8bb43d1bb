"""Lesson 8.7: whom to test in a two-phase study, and how three analyses then do."""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

import mdteach.plots as plots
from mdteach.numerics.arrays import Array
from mdteach.plots.forests import middle_95, rows_axes
from mdteach.widgets.controls import slider
from mdteach.widgets.explorer import Explorer, Settings

COHORTS, PEOPLE, TESTS = 500, 1000, 200
EXTREME = 0.2  # the proportion of outcomes that count as extreme, half of them at each end
ANALYSES = ("Complete cases", "Weighting", "Likelihood")


def probabilities(outcome: Array, extremes: float) -> Array:
    """Each person's probability of a test, if a proportion `extremes` go to extreme outcomes."""
    extreme = np.abs(outcome) > ndtri(1 - EXTREME / 2)
    return TESTS / PEOPLE * np.where(extreme, extremes / EXTREME, (1 - extremes) / (1 - EXTREME))


def slopes(marker: Array, outcome: Array, tested: Array, probability: Array) -> Array:
    """The slope by each of `ANALYSES` (rows) in each cohort (columns), from the markers tested."""
    xx, xy, yy = _moments(marker, outcome, tested)
    weighted_xx, weighted_xy, _ = _moments(marker, outcome, tested / probability)
    # The normal likelihood factors into the outcome, known for all, and the marker given it.
    reverse, variance = xy / yy, outcome.var(axis=1)
    likelihood = reverse * variance / (xx + reverse**2 * (variance - yy))
    return np.stack([xy / xx, weighted_xy / weighted_xx, likelihood])


def _moments(x: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """In each row, the weighted variance of x, covariance, and variance of y."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    dx, dy = (values - np.vecdot(weights, values)[:, None] for values in (x, y))
    return np.vecdot(weights, dx * dx), np.vecdot(weights, dx * dy), np.vecdot(weights, dy * dy)


class TwoPhase(Explorer):
    """Give more of a fixed number of tests to extreme outcomes, and watch bias and precision.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.TwoPhase()
    >>> widget.controls["extremes"].value = 0.6
    """

    alt = (
        "Left: outcome against biomarker in one simulated cohort, with the people tested marked as "
        "observed. Right: the mean and middle 95% of the estimated slopes in 500 cohorts, for "
        "complete cases, weighting and likelihood, beside the true slope."
    )

    def __init__(self) -> None:
        rng = np.random.default_rng(1)
        self._marker, self._noise = rng.normal(size=(2, COHORTS, PEOPLE))
        self._draws = rng.random((COHORTS, PEOPLE))
        super().__init__(
            extremes=slider("Tests on extremes", 0.2, 0.2, 0.9, 0.1, form=".0%", live=False),
            slope=slider("True slope", 0.3, 0.0, 0.6, 0.1, form=".1f", live=False),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """One cohort on the left, and a row for each analysis on the right."""
        self.left, self.right = figure.subplots(1, 2, width_ratios=(1, 1.15))
        self.left.set(xlim=(-4, 4), ylim=(-4, 4), xlabel="Biomarker (SDs)", ylabel="Outcome (SDs)")
        for role in ("observed", "missing"):
            plots.points(self.left, [], [], role)
        plots.legend(self.left)
        rows_axes(self.right, ANALYSES)
        self.right.set(xlim=(-0.35, 1.25), xlabel="Estimated slope")
        self.right.plot([], [], "s-", color=plots.COLOURS[0], label="Mean, middle 95%")
        self.right.plot([], [], **plots.TRUTH, label="Truth")
        plots.legend(self.right)

    def draw(self, settings: Settings) -> str:
        """Choose afresh whom to test in the same cohorts, and analyse each in three ways."""
        marker, slope = self._marker, settings.slope
        outcome = slope * marker + np.sqrt(1 - slope**2) * self._noise
        probability = probabilities(outcome, settings.extremes)
        tested = self._draws < probability
        for role, who, alpha in (("missing", ~tested[0], 0.3), ("observed", tested[0], 0.9)):
            plots.points(
                self.left, marker[0, who], outcome[0, who], role, markersize=3, alpha=alpha
            )

        found = slopes(marker, outcome, tested, probability)
        self.right.axvline(slope, **plots.TRUTH)
        middle_95(self.right, found)
        results = (
            f"{name}: bias {row.mean() - slope:+z.2f}, SD {row.std(ddof=1):.3f}."
            for name, row in zip(ANALYSES, found, strict=True)
        )
        return (
            f"About {TESTS} of {PEOPLE:,} people are tested, in each of {COHORTS} simulated "
            f"cohorts. The largest weight is {1 / probability.min():.1f}.\n{' '.join(results)}"
        )
