"""Lesson 4.4: the number of imputations, and how much the answer depends on the seed."""

from functools import cache

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import mdteach.plots as plots
from mdteach.methods.imputation.mi import mi
from mdteach.numerics.arrays import Array
from mdteach.numerics.rubin import Rubin
from mdteach.results.fit import critical_value
from mdteach.simulation import scenarios
from mdteach.simulation.ampute import ampute
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

PEOPLE, ANALYSTS, MOST = 150, 40, 100
SHARES = {"20%": 0.2, "50%": 0.5, "70%": 0.7}


@cache
def analyses(share: float) -> tuple[Array, Array]:
    """The slope of X2 and its variance in many imputations of one data set, a row an analyst."""
    world = scenarios.regression(n=PEOPLE)
    data = ampute(world.sample(1), "Y", share=share, rng=2)
    fit = mi(world.formula, data, m=ANALYSTS * MOST, method="norm", rng=3)
    estimates, variances = (
        table["X2"].to_numpy().reshape(ANALYSTS, MOST) for table in (fit.estimates, fit.variances)
    )
    return estimates, variances


def pooled(estimates: Array, variances: Array) -> Rubin:
    """Rubin's rules along the last axis."""
    return Rubin(estimates[..., None], variances[..., None, None], np.array([PEOPLE - 3.0]))


class HowMany(Explorer):
    """Forty analysts impute the same data, each with a different seed.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.HowMany()
    >>> widget.controls["m"].value = 6
    """

    alt = (
        "Left: forty analysts' intervals from the same data, which agree better as m grows. Right: "
        "the Monte Carlo error as a share of the standard error, falling with the square root of "
        "m."
    )

    def __init__(self) -> None:
        super().__init__(
            m=slider("Imputations, m", 5, 3, MOST, 1),
            share=menu("Share of Y missing", SHARES, value=0.5),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Panels for the analysts and for their disagreement."""
        self.intervals, self.error = figure.subplots(1, 2)
        self.intervals.set(xlim=(0, ANALYSTS + 1), ylim=(-0.5, 1.5), title="Same data, forty seeds")
        self.intervals.set(xlabel="Analyst", ylabel="Slope of X2")
        bar = Line2D([], [], color=plots.COLOURS[0], marker="s", label="Estimate and 95% interval")
        plots.legend(self.intervals, handles=[bar])

        self.error.set(xlim=(0, MOST + 3), ylim=(0, 0.6), title="Monte Carlo error")
        self.error.set(xlabel="Imputations, m", ylabel="Share of the standard error")
        self.error.yaxis.set_major_formatter("{x:.0%}")
        handles = [
            Line2D([], [], color=plots.COLOURS[1], label="Theory"),
            Line2D([], [], color=plots.COLOURS[0], marker="D", linestyle="", label="Analysts"),
            self.error.axhline(0.1, color=plots.GREY, linestyle=":", label="A tenth"),
        ]
        plots.legend(self.error, handles=handles)

    def draw(self, settings: Settings) -> str:
        """Let each analyst pool the first m of their imputations."""
        estimates, variances = analyses(settings.share)
        each = pooled(estimates[:, : settings.m], variances[:, : settings.m])
        centre, se = each.mean.ravel(), np.sqrt(each.total.ravel())
        reach, who = critical_value(each.df.ravel()) * se, np.arange(1, ANALYSTS + 1)
        self.intervals.vlines(who, centre - reach, centre + reach, color=plots.COLOURS[0], lw=1)
        self.intervals.plot(who, centre, "s", color=plots.COLOURS[0], markersize=3.5)

        everyone = pooled(estimates.ravel(), variances.ravel())
        share, ms = everyone.share.item(), np.arange(2, MOST + 1)
        error = centre.std(ddof=1) / np.sqrt(everyone.total.item())
        self.error.plot(ms, np.sqrt(share / ms), color=plots.COLOURS[1])
        self.error.plot(settings.m, error, "D", color=plots.COLOURS[0])
        return (
            f"Lambda is {share:.2f}. The analysts' estimates have an SD of {error:.0%} of the "
            f"standard error (theory: {np.sqrt(share / settings.m):.0%}).\nTheir standard errors "
            f"run from {se.min():.3f} to {se.max():.3f}, and their own values of lambda from "
            f"{each.share.min():.2f} to {each.share.max():.2f}."
        )
