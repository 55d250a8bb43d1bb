"""Lesson 4.1: the parts of the pooled variance, in one study."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

import mdteach.plots as plots
from mdteach.methods.imputation.mi import mi
from mdteach.numerics.rubin import Rubin
from mdteach.results.fit import critical_value
from mdteach.simulation import scenarios
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

METHODS = {"Proper": "norm", "Improper": "norm.nob", "Predictions only": "norm.predict"}
PARTS = {"Within": "", "Between": "///", "Between / m": "xxx"}  # and their hatching
ROWS, MOST = 500, 100
TALLEST = 0.009


class WithinBetween(Explorer):
    """Choose a share missing, a number of imputations and their kind, and pool a slope.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.WithinBetween()
    >>> widget.controls["share"].value = 0.5
    """

    alt = (
        "Left: the slope and 95% interval from each imputed data set, and the pooled interval. "
        "Right: the pooled variance as a stack of its within and between parts."
    )

    def __init__(self) -> None:
        super().__init__(
            share=slider("Share of Y missing", 0.4, 0.1, 0.7, 0.1, form=".0%"),
            m=slider("Imputations, m", 20, 2, MOST, 1),
            method=menu("Imputations are", METHODS),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Panels for the intervals and for the variance."""
        self.each, self.parts = figure.subplots(1, 2, width_ratios=(2.6, 1))
        self.each.set(xlim=(-0.02, 1.22), ylim=(0.5, 1.2), ylabel="Slope, with 95% interval")
        self.each.set_xticks([0.5, 1.13], ["Each imputed data set", "Pooled"])
        self.each.axhline(0.75, **plots.TRUTH, label="Truth")
        plots.legend(self.each)
        self.parts.set(xlim=(-0.5, 2.1), ylim=(0, TALLEST), ylabel="Variance of the slope")
        self.parts.set_xticks([0], ["Total"])
        handles = [
            Patch(facecolor=colour, edgecolor="white", hatch=hatch, label=name)
            for (name, hatch), colour in zip(PARTS.items(), plots.COLOURS, strict=False)
        ]
        self.parts.legend(handles=handles[::-1], loc="upper right", borderaxespad=0)

    def draw(self, settings: Settings) -> str:
        """Pool the first m of one set of imputations, so that raising m only adds to them."""
        world = scenarios.regression("Y", n=ROWS, share=settings.share, formula="Y ~ X2")
        fit = mi(world.formula, world.sample(1), m=MOST, method=settings.method, rng=2)
        m = settings.m
        slopes, variances = (part["X2"].to_numpy()[:m] for part in (fit.estimates, fit.variances))
        pooled = Rubin(slopes[:, None], variances[:, None, None], np.array([ROWS - 2]))
        slope, total = pooled.mean.item(), pooled.total.item()
        lower, upper = slope + np.array([-1, 1]) * critical_value(pooled.df) * np.sqrt(total)

        places, reach = (np.arange(m) + 0.5) / m, 1.96 * np.sqrt(variances)
        self.each.vlines(places, slopes - reach, slopes + reach, color=plots.GREY, linewidth=0.8)
        self.each.plot(places, slopes, "o", color=plots.COLOURS[0], markersize=3)
        self.each.vlines(1.13, lower, upper, plots.COLOURS[0], linewidth=3)
        self.each.plot(1.13, slope, "s", color=plots.COLOURS[0], markersize=8)
        heights = np.array([pooled.within.item(), pooled.between.item(), pooled.between.item() / m])
        self.parts.bar(
            0,
            heights,
            0.7,
            heights.cumsum() - heights,
            color=plots.COLOURS[:3],
            edgecolor="white",
            linewidth=0,
            hatch=list(PARTS.values()),
        )
        return (
            f"Within {heights[0]:.5f} + between {heights[1]:.5f} + between / m {heights[2]:.5f} "
            f"= total {total:.5f}. Missing data cause {pooled.share.item():.0%} of it.\n"
            f"Pooled slope {slope:.3f}, standard error {np.sqrt(total):.3f}, 95% interval "
            f"{lower:.2f} to {upper:.2f}."
        )
