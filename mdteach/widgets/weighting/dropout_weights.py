"""Lesson 5.4: dropout weights, and what the working correlation does to them."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.weighting.gee import gee
from mdteach.methods.weighting.weighted import HasWeights
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.numerics.fitting.glm import GAUSSIAN
from mdteach.numerics.repeated.gee_solver import Grid, solve_gee
from mdteach.plots.forests import rows_axes
from mdteach.simulation import scenarios
from mdteach.simulation.scenarios.longitudinal import BASELINE
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings
from mdteach.widgets.looks import LOOKS, legend_below

CORRELATIONS = {"Independence": "independence", "AR(1)": "ar1", "Exchangeable": "exchangeable"}
METHODS = ("Unweighted", "Weighted, V cut", "Weighted, V whole")
MONTHS, SLOPE = np.arange(4), -2.0
PATIENTS = 20_000  # so that what shows is bias, with little noise


def with_cut_covariance(trial: pd.DataFrame, weighted: HasWeights, correlation: str) -> Array:
    """The mistake that `md.gee` will not make: visit weights, with V over the visits attended."""
    y = trial["y"].to_numpy().reshape(1, -1, len(MONTHS))
    seen = ~np.isnan(y)
    x = np.vander(MONTHS, 2, increasing=True) * seen[..., None]
    grid = Grid(1.0 * x, zero_gaps(y), weighted.weights.to_numpy()[None], seen, GAUSSIAN)
    return np.asarray(solve_gee(grid, weighted.params.to_numpy()[None], correlation).coef[0])


class DropoutWeights(Explorer):
    """Fit one very large study by GEE: unweighted, weighted wrongly and weighted rightly.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.DropoutWeights()
    >>> widget.controls["share"].value = 0.6
    """

    alt = (
        "Unweighted GEE, and weighted GEE with the covariance cut to the visits attended or kept "
        "whole. Left: the spread of the weights at each month. Middle: each fitted line and the "
        "true one. Right: each slope against the true slope."
    )
    size = (8.4, 3.7)

    def __init__(self) -> None:
        super().__init__(
            share=slider("Dropout", 0.5, 0.1, 0.6, 0.1, form=".0%", live=False),
            strength=slider("Strength", 1.0, 0.0, 1.5, 0.25, live=False),
            correlation=menu("Working correlation", CORRELATIONS),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Panels for the weights, the fitted lines and the slopes."""
        self.weights, self.lines, self.slopes = figure.subplots(1, 3)
        self.weights.set(yscale="log", ylim=(0.8, 1000), xlim=(-0.4, 3.4), xticks=MONTHS)
        self.weights.set(title="Weights", xlabel="Month", ylabel="Median, middle 90% and range")
        self.weights.yaxis.set_major_formatter("{x:,.0f}")
        self.lines.set(xlim=(-0.2, 3.2), ylim=(38, 52), xticks=MONTHS)
        self.lines.set(title="Fitted line", xlabel="Month", ylabel="Mean score (points)")
        rows_axes(self.slopes, [name.replace(", ", ",\n") for name in METHODS])
        self.slopes.axvline(SLOPE, **plots.TRUTH)
        self.slopes.set(xlim=(-4, 0.5), title="Slope", xlabel="Points a month")
        legend_below(figure, METHODS)

    def draw(self, settings: Settings) -> str:
        """Draw the study, and fit it three ways."""
        trial = scenarios.dropout(
            "MAR",
            n=PATIENTS,
            visits=len(MONTHS),
            slope=SLOPE,
            effect=0,
            share=settings.share,
            strength=settings.strength,
        ).sample(rng=1)
        options = {"subject": "id", "time": "month", "correlation": settings.correlation}
        weighted = gee("y ~ month", trial, dropout="lag(y) + month", **options)
        assert isinstance(weighted, HasWeights)
        found = (
            gee("y ~ month", trial, **options).params.to_numpy(),
            with_cut_covariance(trial, weighted, settings.correlation),
            weighted.params.to_numpy(),
        )
        for k, (intercept, slope) in enumerate(found):
            self.lines.plot(MONTHS, intercept + slope * MONTHS, **LOOKS[k])
            self.slopes.plot(slope, k, **(LOOKS[k] | {"markersize": 8}))
        self.lines.plot(MONTHS, BASELINE + SLOPE * MONTHS, **plots.TRUTH)

        weights = weighted.weights.where(weighted.weights > 0)
        least, low, median, high, most = weights.quantile([0, 0.05, 0.5, 0.95, 1]).to_numpy()
        self.weights.vlines(MONTHS, least, most, color=plots.GREY, linewidth=1)
        self.weights.vlines(MONTHS, low, high, color=plots.GREY, linewidth=6)
        self.weights.plot(MONTHS, median, "_", color="black", markersize=14)
        slopes = (f"{name}: {line[1]:+.2f}" for name, line in zip(METHODS, found, strict=True))
        return (
            f"Slope, truly {SLOPE:+.0f}. {'; '.join(slopes)}.\nLargest weight: {most.max():,.1f}."
        )
