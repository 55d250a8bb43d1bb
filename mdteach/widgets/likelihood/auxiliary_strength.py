"""Lesson 3.4: how much an auxiliary variable repairs, and how strong it must be."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import expit

import mdteach.plots as plots
from mdteach.datasets.case_study import Sample, chance
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.likelihood.fiml import fiml
from mdteach.numerics.shares import NORMAL_POINTS, NORMAL_WEIGHTS, intercept_for_share
from mdteach.plots.canvas import clear_data
from mdteach.plots.forests import forest, rows_axes
from mdteach.simulation.runner import Methods, simulate
from mdteach.simulation.scenario import StackedScenario
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

DRIVERS = {"None (MCAR)": "chance", "A high V (MAR)": "V", "A high Y (MNAR)": "Y"}
BEFORE = "Before deletion"
METHODS: Methods = {"Without V": fiml, "With V": partial(fiml, auxiliary="V")}
PEOPLE, STUDIES = 200, 500
PULL = 1.0  # the log odds ratio of a missing value, for one SD of its cause


def scenario(correlation: float, share: float, driver: str) -> StackedScenario:
    """Standard normal Y and V. The estimand is the mean of Y, and `share` of Y is missing."""
    pull = 0.0 if driver == "chance" else PULL
    intercept = intercept_for_share(
        lambda a: NORMAL_WEIGHTS @ expit(a + pull * NORMAL_POINTS), share
    )

    def draw(rng: np.random.Generator, count: int) -> Sample:
        y, noise = rng.standard_normal((2, count * PEOPLE))
        v = correlation * y + np.sqrt(1 - correlation**2) * noise
        gaps = chance(rng, expit(intercept + pull * (v if driver == "V" else y)))
        return Sample({"Y": y, "V": v}, {"Y": gaps})

    return StackedScenario(draw, "Y ~ 1", {"Intercept": 0}, name="An auxiliary", rows=PEOPLE)


class AuxiliaryStrength(Explorer):
    """Estimate a mean by maximum likelihood, with and without an auxiliary variable.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.AuxiliaryStrength()
    >>> widget.controls["correlation"].value = 0.4
    """

    alt = (
        "Left: one study's observed and missing values of Y, against the auxiliary V. Right: the "
        "centre and spread of the estimated mean of Y before deletion, without V and with V."
    )

    def __init__(self) -> None:
        super().__init__(
            correlation=slider(
                "Correlation of V and Y", 0.3, 0.0, 0.9, 0.1, form=".1f", live=False
            ),
            share=slider("Share of Y missing", 0.5, 0.1, 0.7, 0.1, form=".0%", live=False),
            driver=menu("Cause of missingness", DRIVERS),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Panels for one study and for all of them."""
        self.one, self.estimates = figure.subplots(1, 2)
        self.one.set(xlim=(-3.6, 3.6), ylim=(-3.6, 3.6), title="One study")
        self.one.set(xlabel="Auxiliary V (SD units)", ylabel="Y (SD units)")
        for role in ("observed", "missing"):
            plots.points(self.one, [], [], role)
        plots.legend(self.one)
        clear_data(self.one)

        rows_axes(self.estimates, [BEFORE, *METHODS])
        self.estimates.set(xlim=(-0.95, 0.45), title=f"{STUDIES} studies")
        self.estimates.set_xlabel("Estimated mean of Y (SD units)")
        self.estimates.axvline(0, **plots.TRUTH)
        handles = [
            Line2D([], [], color=plots.COLOURS[0], marker="s", label="Mean ± 2 SD"),
            Line2D([], [], **plots.TRUTH, label="Truth"),
        ]
        plots.legend(self.estimates, handles=handles)

    def draw(self, settings: Settings) -> str:
        """Rerun the studies."""
        world = scenario(settings.correlation, settings.share, settings.driver)
        full, gaps = world.sample(1, complete=True), world.sample(1)["Y"].isna()
        for role, rows in (("observed", ~gaps), ("missing", gaps)):
            plots.points(self.one, full["V"][rows], full["Y"][rows], role)

        run = partial(simulate, reps=STUDIES, rng=1, progress=False)
        studies = run(world.complete(), {BEFORE: listwise}), run(world, METHODS)
        table = pd.concat([study.table for study in studies]).droplevel("term")
        forest(self.estimates, table.bias, table.bias - 2 * table.sd, table.bias + 2 * table.sd)
        return "\n".join(
            f"{name}: bias {row.bias:+z.2f}, SD {row.sd:.3f}, coverage {row.coverage:.0%}."
            for name, row in table.iterrows()
        )
