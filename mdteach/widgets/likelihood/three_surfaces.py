"""Lesson 3.2: the complete-data, listwise and observed-data likelihoods of one study."""

from functools import lru_cache

import numpy as np
from contourpy import contour_generator
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.special import chdtri

import mdteach.plots as plots
from mdteach.methods.likelihood.fiml import fiml
from mdteach.numerics.arrays import Array
from mdteach.plots.likelihoods import span, surface
from mdteach.results.result import Result
from mdteach.simulation import scenarios
from mdteach.widgets.controls import scenario_menu, slider
from mdteach.widgets.explorer import Explorer, Settings

FORMULA, TERMS = "Y ~ X1 + X2", ("X1", "X2")
NAMES = ("Complete data", "Listwise", "Observed data")
ROWS = 2000  # enough for a bias to stand out from the noise of one study
LIMITS = (0.23, 0.7)
LEVELS = -chdtri(2, [0.05, 0.5]) / 2  # the edges of the 95% and 50% regions
STAR = {"marker": "*", "color": plots.TRUTH["color"], "markersize": 11, "linestyle": ""}

Hill = tuple[Result, list[Array]]


class ThreeSurfaces(Explorer):
    """Delete values from a study, and see what becomes of the likelihood of its two slopes.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.ThreeSurfaces()
    >>> widget.controls["share"].value = 0.45
    """

    alt = (
        "Three contour maps of the likelihood of the slopes of X1 and X2, each with its peak, its "
        "50% and 95% regions and the truth: before deletion, from the complete rows alone, and "
        "from everything that was observed."
    )
    size = (8.4, 3.5)

    def __init__(self) -> None:
        super().__init__(
            missing=scenario_menu(value="Y"),
            share=slider("Share deleted", 0.4, 0.0, 0.45, 0.05, form=".0%", live=False),
            study=slider("Study number", 1, 1, 20, 1, live=False),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Three panels on one scale."""
        self.panels = figure.subplots(1, 3, sharex=True, sharey=True)
        for ax, name in zip(self.panels, NAMES, strict=True):
            ax.set(xlim=LIMITS, ylim=LIMITS, xlabel="Slope of X1", title=name)
        self.panels[0].set_ylabel("Slope of X2")
        key = [
            Patch(color=plots.GREY, alpha=0.4, label="50% and 95% regions"),
            Line2D([], [], color=plots.GREY, marker="s", markersize=4, linestyle="", label="Peak"),
            Line2D([], [], color=plots.COLOURS[0], ls=":", lw=1.2, label="95% before deletion"),
            Line2D([], [], **STAR, label="Truth"),
        ]
        figure.legend(handles=key, loc="outside upper center", ncols=4)

    def draw(self, settings: Settings) -> str:
        """Delete, refit and draw each hill from above."""
        scenario = scenarios.regression(settings.missing, n=ROWS, share=settings.share)
        data = scenario.sample(settings.study)
        before = _before_deletion(settings.study)
        hills = [before, _hill(fiml(FORMULA, data.dropna())), _hill(fiml(FORMULA, data))]
        for ax, colour, (fit, rings) in zip(self.panels, plots.COLOURS, hills, strict=False):
            for ring in rings:
                ax.fill(*ring.T, facecolor=(colour, 0.25), edgecolor=colour)
            ax.plot(*before[1][0].T, ":", color=plots.COLOURS[0], linewidth=1.2)
            ax.plot(*scenario.truth[list(TERMS)], **STAR)
            ax.plot(*(fit.params[t] for t in TERMS), "s", color=colour, markersize=4, mec="black")
        return "\n".join(_sentence(name, fit) for name, (fit, _) in zip(NAMES, hills, strict=True))


@lru_cache(maxsize=20)
def _before_deletion(study: int) -> Hill:
    """Every scenario deletes from the same values, so they can share this fit."""
    return _hill(fiml(FORMULA, scenarios.regression(n=ROWS).sample(study)))


def _hill(fit: Result) -> Hill:
    """A fit, with the contours of its profile log-likelihood at `LEVELS`."""
    window = span({"": fit}, TERMS[0]), span({"": fit}, TERMS[1])
    contours = contour_generator(*surface(fit, TERMS, window))
    return fit, [np.asarray(contours.lines(level)[0]) for level in LEVELS]


def _sentence(name: str, fit: Result) -> str:
    slopes = ", ".join(f"{t} {fit.params[t]:.3f} (SE {fit.bse[t]:.3f})" for t in TERMS)
    return f"{name}, {fit.nobs:,} rows: {slopes}."
