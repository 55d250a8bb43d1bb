"""Lesson 6.2: tilt the selection curve, and see the missing values that it implies."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

import mdteach.plots as plots
from mdteach.methods.sensitivity.selection import SelectionResult, selection
from mdteach.plots.theme import ROLES
from mdteach.widgets.controls import slider
from mdteach.widgets.explorer import Explorer, Settings

EDGES = np.arange(85, 176, 5)


class SelectionCurve(Explorer):
    """Choose delta for a selection model with no covariates.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.SelectionCurve()
    >>> widget.controls["delta"].value = 0.01
    """

    alt = (
        "Left: the probability of being observed against blood pressure. Right: histograms of the "
        "observed pressures, and of the missing ones that this curve implies."
    )

    def __init__(self) -> None:
        rng, n = np.random.default_rng(1), 1000
        age = rng.uniform(35, 75, n)
        sbp = 130 + 0.6 * (age - 55) + rng.normal(0, 12, n)
        seen = rng.random(n) < expit(0.8 - 0.02 * (age - 55) - 0.05 * (sbp - 130))
        survey = pd.DataFrame({"sbp": np.sort(np.where(seen, sbp, np.nan))})
        self._z = survey["sbp"].dropna().to_numpy()  # sorting put the missing values last
        self._found = selection("sbp ~ 1", survey, variable="sbp", delta=0)
        super().__init__(delta=slider("Delta (per mmHg)", 0.0, -0.2, 0.2, 0.01))

    def background(self, figure: Figure, settings: Settings) -> None:
        """The observed pressures, which no delta changes."""
        self.left, self.right = figure.subplots(1, 2, sharex=True)
        self.left.set(
            ylim=(0, 1.03), xlabel="Pressure (mmHg)", ylabel="Probability of being observed"
        )
        colour = ROLES["observed"]["color"]
        self.right.hist(self._z, EDGES.tolist(), color=colour, alpha=0.4, label="Observed")
        self.right.plot([], [], label="Missing, as implied", **ROLES["missing"])
        self.right.set(xlim=(85, 175), ylim=(0, 150), xlabel="Pressure (mmHg)", ylabel="People")
        plots.legend(self.right)

    def draw(self, settings: Settings) -> str:
        """Each observed person stands for their weight, less one, of the missing."""
        delta = round(settings.delta, 2)
        fit = self._found[delta]
        assert isinstance(fit, SelectionResult)
        weights = fit.weights.to_numpy()[: len(self._z)]
        self.left.plot(self._z, 1 / weights, color=plots.COLOURS[0], linewidth=2.5)
        counts = np.histogram(self._z, EDGES, weights=weights - 1)[0]
        self.right.plot((EDGES[1:] + EDGES[:-1]) / 2, counts, **ROLES["missing"])
        return (
            f"Each 10 mmHg multiplies the odds of being observed by {np.exp(10 * delta):.2f}. The "
            f"largest weight is {weights.max():.1f}.\nMeans in mmHg: {self._z.mean():.1f} for the "
            f"{len(self._z)} observed, {fit.implied_mean:.1f} for the {counts.sum():.0f} missing, "
            f"and {fit.params['Intercept']:.1f} for everyone."
        )
