"""Lesson 2.2: pairwise deletion and the indicator method, beside listwise deletion."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.conventional.indicator import indicator
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.conventional.pairwise import pairwise
from mdteach.simulation import scenarios
from mdteach.simulation.runner import Methods, simulate
from mdteach.simulation.summary import Simulation
from mdteach.widgets.controls import scenario_menu, slider
from mdteach.widgets.explorer import Explorer, Settings

METHODS: Methods = {
    "Listwise": listwise,
    "Pairwise": partial(pairwise, resamples=100),
    "Indicator": indicator,
}
TERMS = ("X1", "X2")
LIMITS = (-0.25, 1.25)
TRUE_SLOPE = 0.5


class KeepingRows(Explorer):
    """Choose a scenario and a correlation, and see where each method's estimates fall.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.KeepingRows()
    >>> widget.controls["rho"].value = 0.6
    """

    alt = (
        "Histograms of 1,000 estimates from listwise deletion, pairwise deletion and the indicator "
        "method, beside the truth. Left: the slope of X1. Right: the slope of X2."
    )

    def __init__(self) -> None:
        super().__init__(
            missing=scenario_menu(value="X2"),
            # Beyond 0.8, some bootstrap resamples have no pairwise solution.
            rho=slider("Correlation of X1, X2", 0.5, 0.0, 0.8, 0.1, form=".1f", live=False),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """A panel for each slope, with a row for each method."""
        self.panels = dict(zip(TERMS, figure.subplots(1, 2, sharey=True), strict=True))
        for term, ax in self.panels.items():
            ax.axvline(TRUE_SLOPE, **plots.TRUTH, label="Truth")
            ax.set_yticks(range(len(METHODS)), list(METHODS))
            ax.tick_params(axis="y", length=0)
            ax.set(
                xlim=LIMITS,
                ylim=(len(METHODS) - 0.5, -0.6),
                xticks=[0, 0.25, 0.5, 0.75, 1],
                xlabel=f"Slope of {term} in each of 1,000 studies",
            )
        first = self.panels["X1"]
        first.plot([], [], "s", color=plots.COLOURS[0], label="Mean estimate")
        plots.legend(first)

    def draw(self, settings: Settings) -> str:
        """Rerun the studies."""
        scenario = scenarios.regression(settings.missing, rho=settings.rho)
        study = simulate(scenario, METHODS, reps=1000, rng=1, progress=False)
        for term, ax in self.panels.items():
            _histograms(ax, study, term)
        return "\n".join(_sentence(study, method) for method in METHODS)


def _histograms(ax: Axes, study: Simulation, term: str) -> None:
    colour = plots.COLOURS[0]
    for row, method in enumerate(METHODS):
        estimates = study.estimates.loc[(method, term), "estimate"]
        counts, edges = np.histogram(estimates, 75, LIMITS)
        floor = row + 0.35
        tops = floor - 0.8 * counts / counts.max()
        ax.stairs(tops, edges, baseline=floor, fill=True, color=colour, alpha=0.45)
        ax.plot(estimates.mean(), floor, "s", color=colour)


def _sentence(study: Simulation, method: str) -> str:
    rows = {term: study.table.loc[(method, term)] for term in TERMS}
    return f"{method}. " + " ".join(
        f"{term}: bias {row.bias:+z.2f}, SD {row.sd:.3f}, coverage {row.coverage:.0%}."
        for term, row in rows.items()
    )
