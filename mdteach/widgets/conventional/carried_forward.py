"""Lesson 2.4: what carrying the last value forward does to a two-arm trial."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import mdteach.plots as plots
from mdteach.methods.conventional.locf import locf
from mdteach.methods.weighting.gee import gee
from mdteach.plots.canvas import clear_data
from mdteach.plots.forests import forest, rows_axes
from mdteach.simulation import scenarios
from mdteach.simulation.runner import Methods, simulate
from mdteach.simulation.scenarios.longitudinal import BASELINE
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

EFFECT = "arm[T.treatment]:month"
METHODS: Methods = {
    "Complete cases": partial(gee, subject="id", time="month", cases="complete"),
    "Available data": partial(gee, subject="id", time="month"),
    "LOCF": partial(locf, subject="id", time="month"),
}
REASONS = {
    "Nothing (MCAR in each arm)": "MCAR",
    "A high last score (MAR)": "MAR",
    "A high missed score (MNAR)": "MNAR",
}
ARMS = {"control": (plots.COLOURS[0], "s"), "treatment": (plots.COLOURS[1], "D")}
MONTHS = np.arange(5)
TRIALS, SHOWN = 250, 10
MANY = 10_000  # patients, so that the mean curves show bias and hardly any noise


class CarriedForward(Explorer):
    """Set the course of the illness and the dropout in each arm, and compare three analyses.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.CarriedForward()
    >>> widget.controls["slope"].value = -1.5
    """

    alt = (
        "Left: ten patients' scores by month, running flat once they have left. Middle: each arm's "
        "true mean, and its mean with the last values carried forward. Right: the treatment effect "
        "that complete cases, available data and LOCF estimate, against the truth."
    )
    size = (8.4, 3.9)
    background_controls = ("slope", "effect")

    def __init__(self) -> None:
        super().__init__(
            slope=slider("Control slope", -2.0, -3.0, 3.0, 0.5, form=".1f", live=False),
            effect=slider("Treatment effect", -1.0, -1.5, 1.5, 0.5, form=".1f", live=False),
            control=slider("Dropout, control", 0.4, 0.0, 0.7, 0.1, form=".0%", live=False),
            treatment=slider("Dropout, treated", 0.4, 0.0, 0.7, 0.1, form=".0%", live=False),
            mechanism=menu("Dropout depends on", REASONS),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Panels for the patients, the means of the arms, and the estimates."""
        self.patients, self.means, self.estimates = figure.subplots(1, 3)
        changes = MONTHS[-1] * np.array([0, settings.slope, settings.slope + settings.effect])
        for ax, margin in ((self.patients, 26), (self.means, 5)):
            limits = (BASELINE + changes.min() - margin, BASELINE + changes.max() + margin)
            ax.set(xlim=(-0.2, 4.2), ylim=limits, xticks=MONTHS, xlabel="Month")
        self.patients.set(title="Ten patients", ylabel="Score (points)")
        plots.points(self.patients, [], [], "observed")
        plots.points(self.patients, [], [], "imputed", label="Carried forward")
        plots.legend(self.patients, ncols=1)
        clear_data(self.patients)

        self.means.set(title="Mean of each arm", ylabel="Mean score (points)")
        handles = [
            Line2D([], [], color=c, marker=m, ls="", label=a.capitalize())
            for a, (c, m) in ARMS.items()
        ]
        handles += [
            Line2D([], [], color=plots.GREY, label="LOCF"),
            Line2D([], [], **plots.TRUTH, label="Truth"),
        ]
        plots.legend(self.means, handles=handles, ncols=2)

        rows_axes(self.estimates, [name.replace(" ", "\n") for name in METHODS])
        limits = (settings.effect - 3.6, settings.effect + 3.6)
        self.estimates.set(xlim=limits, title="Treatment effect", xlabel="Points a month")
        spread = Line2D([], [], color=plots.COLOURS[0], marker="s", label="Mean ± 2 SD")
        plots.legend(self.estimates, handles=[spread, handles[-1]], ncols=1)

    def draw(self, settings: Settings) -> str:
        """Draw one very large trial, and analyse many of the usual size."""
        design = partial(
            scenarios.dropout,
            settings.mechanism,
            slope=settings.slope,
            effect=settings.effect,
            share=(settings.control, settings.treatment),
        )
        large = design(n=MANY)
        seen = large.sample(rng=1)
        filled = METHODS["LOCF"](large.formula, seen).filled
        # Evenly spaced in length of follow-up, so that the right share of those shown leave.
        by_stay = seen.groupby("id")["y"].count().sort_values(kind="stable").index
        few = seen["id"].isin(by_stay[MANY // SHOWN // 2 :: MANY // SHOWN])
        plots.trajectories(
            seen[few],
            "y",
            subject="id",
            time="month",
            filled=filled[few],
            mean=False,
            ax=self.patients,
        )
        self._draw_means(filled, large.truth)

        study = simulate(design(), METHODS, reps=TRIALS, rng=1, progress=False)
        table = study.table.xs(EFFECT, level="term")
        mean = table.truth + table.bias
        forest(self.estimates, mean, mean - 2 * table.sd, mean + 2 * table.sd)
        self.estimates.axvline(settings.effect, **plots.TRUTH)
        results = (f"{name} {mean[name]:+z.2f} ({table.coverage[name]:.0%})" for name in METHODS)
        return (
            f"True effect: {settings.effect:+z.2f} points a month. "
            f"Mean estimate (coverage) over {TRIALS} trials:\n{', '.join(results)}."
        )

    def _draw_means(self, filled: pd.DataFrame, truth: pd.Series) -> None:
        carried = filled.groupby(["arm", "month"], observed=True)["y"].mean()
        for treated, (arm, (colour, marker)) in enumerate(ARMS.items()):
            line = truth["Intercept"] + (truth["month"] + treated * truth[EFFECT]) * MONTHS
            self.means.plot(MONTHS, line, **(plots.TRUTH | {"color": colour}))
            self.means.plot(MONTHS, carried[arm], color=colour, marker=marker, markersize=4)
            self.means.plot(MONTHS[-1], line[-1], marker, color=colour, markersize=5, mfc="white")
