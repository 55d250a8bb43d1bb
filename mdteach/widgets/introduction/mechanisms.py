"""Lesson 1.3: what each mechanism does to what you can see, and to what you cannot."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.description.little import little_test
from mdteach.numerics.arrays import Array
from mdteach.simulation.ampute import ampute
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

PEOPLE, SHARE = 1000, 0.4
# label: the mechanism and driver for `ampute`, which sees drinking although the analyst does not
RULES = {
    "MCAR: chance alone": ("MCAR", None),
    "MAR: age": ("MAR", "age"),
    "MNAR: the pressure itself": ("MNAR", None),
    "MNAR: unrecorded drinking": ("MAR", "drink"),
}
AGE_EDGES, EXCESS_EDGES = np.linspace(15, 95, 17), np.linspace(-42, 42, 15)


def everyone() -> pd.DataFrame:
    """The survey before deletion. `excess` is a pressure less the mean for its age."""
    rng = np.random.default_rng(1)
    age, drink = rng.normal(55, 10, PEOPLE), rng.normal(size=PEOPLE)
    usual = 130 + 0.9 * (age - 55)
    sbp = usual + 8 * drink + rng.normal(0, 8, PEOPLE)
    return pd.DataFrame({"age": age, "drink": drink, "excess": sbp - usual, "sbp": sbp})


class Mechanisms(Explorer):
    """Choose why blood pressures go missing, and how strongly.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.Mechanisms()
    >>> widget.controls["strength"].value = 1.75
    """

    alt = (
        "Left: blood pressure against age, with observed and missing values marked. Top right: the "
        "ages of the two groups, which an analyst can compare. Bottom right: their pressures "
        "relative to the mean for their age, which an analyst cannot compare."
    )
    size = (8.4, 4.2)

    def __init__(self) -> None:
        self.people = everyone()
        super().__init__(
            rule=menu("Mechanism", list(RULES), value="MAR: age"),
            strength=slider("Strength", 1.5, -3.0, 3.0, 0.25),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The cloud, and beside it one comparison that is possible and one that is not."""
        panels = figure.subplot_mosaic("ab;ac", width_ratios=(1.25, 1))
        self.cloud, self.ages, self.excesses = panels["a"], panels["b"], panels["c"]
        self.cloud.set(
            xlim=(15, 95), ylim=(75, 185), xlabel="Age (years)", ylabel="Blood pressure (mmHg)"
        )
        plots.points(self.cloud, [], [], "observed")
        plots.points(self.cloud, [], [], "missing")
        plots.legend(self.cloud)
        for ax, edges, title, label in (
            (self.ages, AGE_EDGES, "You can check this", "Age (years)"),
            (
                self.excesses,
                EXCESS_EDGES,
                "You cannot check this",
                "Pressure minus mean for age (mmHg)",
            ),
        ):
            ax.set(xlim=edges[[0, -1]], ylim=(0, 40), xlabel=label, ylabel="% of group")
            ax.set_title(title)

    def draw(self, settings: Settings) -> str:
        """Delete afresh from the same people, with the same random numbers."""
        mechanism, by = RULES[settings.rule]
        seen = ampute(
            self.people,
            "sbp",
            mechanism=mechanism,
            by=by,
            share=SHARE,
            strength=0 if mechanism == "MCAR" else settings.strength,
            rng=2,
        )[["age", "sbp"]]
        gaps = seen["sbp"].isna().to_numpy()
        age, sbp, excess = (self.people[name].to_numpy() for name in ("age", "sbp", "excess"))
        for role, rows in (("observed", ~gaps), ("missing", gaps)):
            plots.points(self.cloud, age[rows], sbp[rows], role, markersize=3.2, alpha=0.55)
            _outline(self.ages, age[rows], AGE_EDGES, role)
            _outline(self.excesses, excess[rows], EXCESS_EDGES, role)

        intercept, slope = listwise("sbp ~ age", seen).params
        p = little_test(seen).pvalue
        return (
            f"Mean pressure in mmHg: everyone {sbp.mean():.1f}, "
            f"observed {seen['sbp'].mean():.1f}, "
            f"observed and adjusted for age {intercept + slope * age.mean():.1f}.\n"
            f"{gaps.mean():.0%} are missing. "
            f"Little's test of MCAR: {'p < 0.001' if p < 0.001 else f'p = {p:.3f}'}."
        )


def _outline(ax: Axes, values: Array, edges: Array, role: str) -> None:
    """A histogram as a line through the tops of its bars, in the marker of its role."""
    percent = 100 * np.histogram(values, edges)[0] / len(values)
    plots.points(ax, (edges[:-1] + edges[1:]) / 2, percent, role, linestyle="-", linewidth=1.4)
