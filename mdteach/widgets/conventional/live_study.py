"""Lesson 2.1: a thousand studies of listwise deletion, rerun at each move."""

import numpy as np
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.conventional.listwise import listwise
from mdteach.plots.canvas import clear_data
from mdteach.simulation import scenarios
from mdteach.simulation.runner import simulate
from mdteach.simulation.summary import Simulation
from mdteach.widgets.controls import scenario_menu, slider
from mdteach.widgets.explorer import Explorer, Settings

LIMITS = (0.1, 0.9)


class LiveStudy(Explorer):
    """Choose a scenario, a share missing and a sample size, and watch the intervals.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.LiveStudy()
    >>> widget.controls["share"].value = 0.45
    """

    alt = (
        "Left: the 95% intervals of the first 100 simulated studies, with those that miss the true "
        "slope marked. Right: a histogram of all 1,000 estimates, on the same scale."
    )

    def __init__(self) -> None:
        super().__init__(
            missing=scenario_menu(),
            share=slider("Share missing", 0.4, 0.0, 0.5, 0.05, form=".0%", live=False),
            n=slider("Rows in each study", 500, 100, 2000, 100, live=False),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Two panels that share the scale of the slope."""
        self.left, self.right = figure.subplots(1, 2, sharey=True, width_ratios=(3.2, 1))
        plots.intervals(self._study(settings, reps=2), ax=self.left)
        clear_data(self.left)
        self.left.set(
            xlim=(0, 101),
            ylim=LIMITS,
            xlabel="The first 100 studies",
            ylabel="Slope of X2, with 95% interval",
        )
        self.right.set(xlim=(0, 1.05), xticks=[], xlabel="All 1,000 estimates")

    def draw(self, settings: Settings) -> str:
        """Rerun the studies."""
        study = self._study(settings, reps=1000)
        plots.intervals(study, "X2", ax=self.left)
        counts, edges = np.histogram(
            study.estimates.loc[("Listwise", "X2"), "estimate"], 64, LIMITS
        )
        self.right.stairs(
            counts / counts.max(),
            edges,
            orientation="horizontal",
            fill=True,
            color=plots.COLOURS[0],
            alpha=0.45,
        )
        self.right.axhline(study.truth["X2"], **plots.TRUTH)
        row = study.table.loc[("Listwise", "X2")]
        return (
            f"Over 1,000 studies: bias {row.bias:+z.3f}, SD {row.sd:.3f}, coverage "
            f"{row.coverage:.1%}, mean width {row.width:.3f}."
        )

    def _study(self, settings: Settings, reps: int) -> Simulation:
        scenario = scenarios.regression(settings.missing, n=settings.n, share=settings.share)
        return simulate(scenario, {"Listwise": listwise}, reps=reps, rng=1, progress=False)
