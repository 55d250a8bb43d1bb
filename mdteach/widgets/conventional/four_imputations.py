"""Lesson 2.3: one study, with its missing values imputed in four ways."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.conventional.single import single
from mdteach.results.result import Result
from mdteach.simulation import scenarios
from mdteach.widgets.controls import scenario_menu, slider
from mdteach.widgets.explorer import Explorer, Settings

METHODS = {
    "Mean": "mean",
    "Regression": "regression",
    "Stochastic": "stochastic",
    "Hot deck": "hotdeck",
}
FORMULA = "Y ~ X2"  # one predictor, so that the slope in the text is the slope in the picture
ROWS = 300
ENDS = np.array([-1.0, 11.0])


class FourImputations(Explorer):
    """Choose a scenario, a share missing and a donor count, and compare the filled clouds.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.FourImputations()
    >>> widget.controls["share"].value = 0.45
    """

    alt = (
        "Four scatter plots of Y against X2 in one study, after mean, regression, stochastic "
        "regression and hot-deck imputation. Each has its fitted line and the true line."
    )
    size = (8.4, 3.3)

    def __init__(self) -> None:
        super().__init__(
            missing=scenario_menu(),
            share=slider("Share missing", 0.4, 0.1, 0.5, 0.05, form=".0%"),
            donors=slider("Hot-deck donors", 5, 1, 120, 1),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Four panels on one scale, under one legend."""
        self.panels = figure.subplots(1, len(METHODS), sharex=True, sharey=True)
        for ax, name in zip(self.panels, METHODS, strict=True):
            ax.set(title=name, xlabel="X2", xlim=ENDS, ylim=(-2.5, 12.5), xticks=[0, 5, 10])
        first = self.panels[0]
        first.set(ylabel="Y", yticks=[0, 5, 10])
        for role in ("observed", "imputed"):
            plots.points(first, [], [], role)
        first.plot([], [], **plots.TRUTH, label="Truth")
        first.plot([], [], color=plots.COLOURS[0], label="Fit to the completed data")
        figure.legend(loc="outside upper left", ncols=4)

    def draw(self, settings: Settings) -> str:
        """Delete from the same people each time, then fill and fit."""
        world = scenarios.regression(
            settings.missing, n=ROWS, share=settings.share, formula=FORMULA
        )
        seen, full = world.sample(1), world.sample(1, complete=True)
        target = settings.missing.partition("|")[0]
        gaps = seen[target].isna().to_numpy()
        lines = [
            _sentence("Before deletion", listwise(FORMULA, full), full[target]),
            _sentence("Complete cases", listwise(FORMULA, seen), seen[target]),
        ]
        for ax, (name, method) in zip(self.panels, METHODS.items(), strict=True):
            options = {"donors": settings.donors} if method == "hotdeck" else {}
            fit = single(FORMULA, seen, method=method, rng=2, **options)
            x, y = fit.filled["X2"].to_numpy(), fit.filled["Y"].to_numpy()
            plots.points(ax, x[~gaps], y[~gaps], "observed", markersize=3, alpha=0.4)
            plots.points(ax, x[gaps], y[gaps], "imputed", markersize=4.5, alpha=0.8)
            ax.plot(ENDS, np.polyval(world.truth.to_numpy()[::-1], ENDS), **plots.TRUTH)
            ax.plot(
                ENDS,
                np.polyval(fit.params.to_numpy()[::-1], ENDS),
                color=plots.COLOURS[0],
                linewidth=1.5,
            )
            lines.append(_sentence(name, fit, fit.filled[target]))
        return "\n".join(lines)


def _sentence(name: str, fit: Result, column: pd.Series) -> str:
    return (
        f"{name}: slope {fit.params['X2']:z.2f}, standard error {fit.bse['X2']:.3f}, SD of "
        f"{column.name} {column.std():.2f}."
    )
