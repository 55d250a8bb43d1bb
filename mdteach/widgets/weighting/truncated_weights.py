"""Lesson 5.2: a cap on the weights lowers the variance and raises the bias."""

from functools import cache, partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

import mdteach.plots as plots
from mdteach.methods.weighting.ipw import ipw
from mdteach.simulation import scenarios
from mdteach.simulation.runner import simulate
from mdteach.simulation.summary import Simulation
from mdteach.widgets.controls import menu
from mdteach.widgets.explorer import Explorer, Settings

CAPS = {"1": 1, "2": 2, "5": 5, "10": 10, "20": 20, "50": 50, "None": None}
STRENGTHS = {"Weak": 0.4, "Moderate": 0.8, "Strong": 1.6}
REPS, EDGES = 400, np.linspace(0.75, 1.25, 41)
CURVES = {"size": "Size of bias", "sd": "SD", "rmse": "RMSE"}


@cache
def studies(strength: float) -> Simulation:
    """The same studies under every cap, each with the right response model."""
    methods = {label: partial(ipw, response="Y", truncate=cap) for label, cap in CAPS.items()}
    world = scenarios.logistic_gaps(strength=strength)
    return simulate(world, methods, reps=REPS, rng=1, progress=False)


def scores(strength: float) -> pd.DataFrame:
    """How well the slope of X2 is estimated: a row for each cap."""
    table = pd.DataFrame(studies(strength).table.xs("X2", level="term"))
    return table.assign(size=table["bias"].abs(), rmse=np.hypot(table["bias"], table["sd"]))


class TruncatedWeights(Explorer):
    """Choose the largest weight allowed, and how much missingness depends on the outcome.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.TruncatedWeights()
    >>> widget.controls["cap"].label = "2"
    """

    alt = (
        "Left: a histogram of the estimated slope under the chosen cap, beside the truth. Right: "
        "as the cap is raised, the bias falls and the SD rises. RMSE combines the two."
    )

    def __init__(self) -> None:
        super().__init__(
            cap=menu("Cap on the weights", list(CAPS), value="None"),
            strength=menu("Strength", STRENGTHS, value=0.8),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """A panel for the estimates, and one for their errors under every cap."""
        self.left, self.right = figure.subplots(1, 2)
        self.left.set(xlim=EDGES[[0, -1]], ylim=(0, 0.24 * REPS))
        self.left.set(xlabel="Slope of X2", ylabel="Studies")
        handles = [
            Patch(color=plots.COLOURS[0], alpha=0.45, label="This cap"),
            Patch(fill=False, edgecolor=plots.GREY, label="No cap"),
            Line2D([], [], **plots.TRUTH, label="Truth"),
        ]
        plots.legend(self.left, handles=handles)

        self.right.set(xlim=(-0.5, len(CAPS) - 0.5), ylim=(0, 0.075))
        self.right.set(xlabel="Cap on the weights", ylabel="Error in the slope of X2")
        self.right.set_xticks(range(len(CAPS)), list(CAPS))
        keys = [
            Line2D([], [], color=colour, marker=marker, label=label)
            for label, colour, marker in zip(
                CURVES.values(), plots.COLOURS, plots.MARKERS, strict=False
            )
        ]
        plots.legend(self.right, handles=keys)

    def draw(self, settings: Settings) -> str:
        """Show the chosen cap among the others."""
        study, table = studies(settings.strength), scores(settings.strength)
        slopes = study.estimates["estimate"].xs("X2", level="term").clip(EDGES[0], EDGES[-1])
        capped, free = (np.histogram(slopes[cap], EDGES)[0] for cap in (settings.cap, "None"))
        self.left.stairs(capped, EDGES, fill=True, color=plots.COLOURS[0], alpha=0.45)
        self.left.stairs(free, EDGES, color=plots.GREY)
        self.left.axvline(study.truth["X2"], **plots.TRUTH)

        place = list(CAPS).index(settings.cap)
        self.right.axvspan(place - 0.3, place + 0.3, color=plots.GREY, alpha=0.18, linewidth=0)
        for name, colour, marker in zip(CURVES, plots.COLOURS, plots.MARKERS, strict=False):
            self.right.plot(table[name].to_numpy(), color=colour, marker=marker, markersize=5)
        row = table.loc[settings.cap]
        return (
            f"Over {REPS} studies: bias {row['bias']:+z.3f}, SD {row['sd']:.3f}, RMSE "
            f"{row['rmse']:.3f}, mean standard error {row['se']:.3f}, coverage "
            f"{row['coverage']:.0%}."
        )
