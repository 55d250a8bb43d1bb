"""Lesson 3.1: a normal curve slides over some readings and traces their log-likelihood."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import norm

import mdteach.plots as plots
from mdteach.methods.likelihood.fiml import fiml
from mdteach.numerics.arrays import Array
from mdteach.plots.likelihoods import BELOW_PEAK
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

FIVE = (105.0, 115.0, 120.0, 125.0, 135.0)
MEAN, SD = 120, 10
LOW, HIGH = 105, 135
FLOOR = -12.0


def readings(people: int) -> Array:
    """The lesson's five pressures, or normal quantiles with exactly the same mean and SD."""
    if people == len(FIVE):
        return np.array(FIVE)
    scores = norm.ppf((np.arange(people) + 0.5) / people)
    return np.asarray(MEAN + SD * scores / scores.std())


class SlidingMean(Explorer):
    """Choose a candidate mean, and see how well it accounts for the readings.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.SlidingMean()
    >>> widget.controls["mean"].value = 110.5
    """

    alt = (
        "Left: a normal curve over some blood pressures, with a line from each reading up to the "
        "curve. Right: the log-likelihood of every mean, a curve that peaks at 120, with the "
        "candidate marked on it."
    )
    background_controls = ("people",)

    def __init__(self) -> None:
        super().__init__(
            mean=slider("Candidate mean", 110.0, LOW, HIGH, 0.5, form=".1f"),
            people=menu("People", {str(n): n for n in (5, 20, 80)}),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The readings on the left, and the whole log-likelihood on the right."""
        self.readings = readings(settings.people)
        self.fit = fiml("pressure ~ 1", pd.DataFrame({"pressure": self.readings}))
        self.left, self.right = figure.subplots(1, 2)
        plots.points(self.left, self.readings, 0 * self.readings, "observed", clip_on=False)
        self.left.plot([], [], color=plots.COLOURS[0], label="Candidate's density")
        self.left.set(
            xlim=(80, 160),
            ylim=(0, 0.043),
            xlabel="Systolic pressure (mmHg)",
            ylabel="Density (per mmHg)",
        )
        means = np.linspace(LOW - 1, HIGH + 1, 161)
        heights = self.fit.likelihood({"Intercept": means}) - self.fit.llf
        self.right.plot(means, heights, color=plots.GREY, label="Every mean")
        self.right.plot([], [], "s", color=plots.COLOURS[0], label="Candidate")
        self.right.set(
            xlim=means[[0, -1]], ylim=(FLOOR, 0.6), xlabel="Mean (mmHg)", ylabel=BELOW_PEAK
        )
        plots.legend(self.left)
        plots.legend(self.right)

    def draw(self, settings: Settings) -> str:
        """Move the curve and the marker."""
        mean, colour, grid = settings.mean, plots.COLOURS[0], np.linspace(80, 160, 161)
        self.left.plot(grid, norm.pdf(grid, mean, SD), color=colour)
        stems = norm.pdf(self.readings, mean, SD)
        self.left.vlines(self.readings, 0, stems, color=plots.OBSERVED, linewidth=1)
        height = self.fit.likelihood({"Intercept": mean})
        fall = self.fit.llf - height
        off_chart = -fall < FLOOR
        self.right.plot(
            mean, FLOOR + 0.4 if off_chart else -fall, "v" if off_chart else "s", color=colour, ms=9
        )
        return (
            f"At a mean of {mean:.1f} the log-likelihood is {height:.2f}, which is {fall:z.2f} "
            f"below its maximum{' and off the chart' if off_chart else ''}.\n"
            f"The maximum is at {self.fit.params['Intercept']:.1f}, with a standard error of "
            f"{self.fit.bse['Intercept']:.2f}."
        )
