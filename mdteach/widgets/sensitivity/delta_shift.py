"""Lesson 6.1: move the imputed pressures, and watch the mean and the slope."""

import numpy as np
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.imputation.combining.pooling import PooledResult
from mdteach.methods.sensitivity.pattern_mixture import pattern_mixture
from mdteach.plots.theme import GREY
from mdteach.simulation.ampute import ampute
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings
from mdteach.widgets.introduction.mechanisms import everyone

WHO = {"Everyone missing": "age > 0", "Only those under 55": "age < 55"}
TARGET, REACH = 135, 20


class DeltaShift(Explorer):
    """Add delta to the imputed values of the survey in lesson 1.3.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.DeltaShift()
    >>> widget.controls["delta"].value = 1
    """

    alt = (
        "Left: observed pressures by age, and imputed ones that move with delta. Right: the mean "
        "and its 95% interval against delta, with a target of 135 mmHg."
    )
    background_controls = ("who",)

    def __init__(self) -> None:
        full = everyone()[["age", "sbp"]]
        self._survey = ampute(full, "sbp", share=0.4, mechanism="MAR", by="age", rng=2)
        super().__init__(
            delta=slider("Delta (mmHg)", 0, -REACH, REACH, 1), who=menu("Who is shifted", WHO)
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The observed points, and the mean at every delta."""
        self._means, self._lines = (
            pattern_mixture(
                formula,
                self._survey,
                variable="sbp",
                delta=range(-REACH, REACH + 1),
                multiplier=settings.who,
                auxiliary=auxiliary,
                method="norm",
                m=20,
                rng=1,
            )
            for formula, auxiliary in (("sbp ~ 1", "age"), ("sbp ~ age", None))
        )
        self.left, self.right = figure.subplots(1, 2)
        plots.points(self.left, self._survey["age"], self._survey["sbp"], "observed", markersize=3)
        plots.points(self.left, [], [], "imputed")
        self.left.plot([], [], color=plots.COLOURS[0], label="Fit")
        self.left.set(xlim=(15, 95), ylim=(60, 210), xlabel="Age (years)", ylabel="Pressure (mmHg)")
        plots.legend(self.left)

        table = self._means.table.xs("Intercept", level="term")
        self.right.fill_between(
            table.index, table["lower"], table["upper"], color=GREY, alpha=0.3, label="95% interval"
        )
        self.right.axhline(TARGET, color=GREY, linestyle=":", label="Target")
        self.right.set(ylim=(120, 140), xlabel="Delta (mmHg)", ylabel="Mean pressure (mmHg)")
        plots.legend(self.right)

    def draw(self, settings: Settings) -> str:
        """One shifted imputation, and the estimates pooled over all of them."""
        delta, gaps = float(settings.delta), self._survey["sbp"].isna()
        fit = self._lines[delta]
        assert isinstance(fit, PooledResult) and fit.imputations is not None
        filled = fit.imputations[1][gaps]
        plots.points(self.left, filled["age"], filled["sbp"], "imputed", markersize=3.5)
        ends, (intercept, slope) = np.array([20, 90]), fit.params
        self.left.plot(ends, intercept + slope * ends, color=plots.COLOURS[0], linewidth=2.5)
        mean, lower, upper = self._means.table.loc[delta].iloc[0][["estimate", "lower", "upper"]]
        self.right.plot(delta, mean, "s", color=plots.COLOURS[0], markersize=8)
        where = "lies below" if upper < TARGET else "lies above" if lower > TARGET else "includes"
        return (
            f"The mean is {mean:.1f} mmHg. Its 95% interval, {lower:.1f} to {upper:.1f}, {where} "
            f"{TARGET}.\nThe slope is {slope:.2f} mmHg for each year of age."
        )
