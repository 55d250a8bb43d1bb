"""Lesson 1.1: one survey, in which the probability of nonresponse rises or falls with income."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

import mdteach.datasets as datasets
import mdteach.plots as plots
from mdteach.methods.conventional.listwise import listwise
from mdteach.plots.theme import OBSERVED_TINT
from mdteach.simulation.ampute import ampute
from mdteach.widgets.controls import slider
from mdteach.widgets.explorer import Explorer, Settings

MOST_HOUSEHOLDS = 10_000
EDGES = np.arange(0, 241, 15)  # of the histogram; the last bar takes all higher incomes too


class NonResponse(Explorer):
    """Choose how many households do not give their income, and which, and watch the mean.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.NonResponse()
    >>> widget.controls["share"].value = 0.35
    """

    alt = (
        "Left: a histogram of household incomes, split into those stated and those missing. Right: "
        "the mean and its 95% interval, from all households and from those who answered, beside "
        "the true mean."
    )

    def __init__(self) -> None:
        self._households = datasets.income(MOST_HOUSEHOLDS, complete=True)[["income"]]
        self._truth = float(datasets.truth("income")["Intercept"])
        super().__init__(
            share=slider("Missing", 0.3, 0.0, 0.6, 0.05, form=".0%"),
            link=slider("Link with income", 0.5, -1.5, 1.5, 0.25, form="+.2f"),
            n=slider("Households asked", 2000, 500, MOST_HOUSEHOLDS, 500),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The incomes on the left, and the estimates of their mean on the right."""
        self.left, self.right = figure.subplots(1, 2, width_ratios=(1.15, 1))
        self.left.set(
            xlim=(0, EDGES[-1]),
            ylim=(0, 0.23),
            yticks=np.arange(0, 0.21, 0.05),
            xlabel="Income (thousands a year)",
            ylabel="Percentage of households asked",
        )
        self.left.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        plots.legend(
            self.left,
            handles=[
                Patch(color=OBSERVED_TINT, label="Observed"),
                Patch(color=plots.MISSING, label="Missing"),
            ],
        )
        self.right.axvline(self._truth, **plots.TRUTH, label="Truth")
        self.right.set(xlim=(55, 120), ylim=(1.7, -0.7), xlabel="Mean income (thousands a year)")
        self.right.set_yticks([0, 1], ["If all had\nanswered", "Those who\nanswered"])
        plots.legend(self.right)

    def draw(self, settings: Settings) -> str:
        """Delete some incomes, and average the rest."""
        full = self._households.head(settings.n)
        seen = ampute(
            full, "income", mechanism="MNAR", share=settings.share, strength=settings.link, rng=1
        )
        income, gaps = full["income"].to_numpy(), seen["income"].isna().to_numpy()
        everyone, stated = (
            np.histogram(values.clip(max=EDGES[-1]), EDGES)[0] / settings.n
            for values in (income, income[~gaps])
        )
        self.left.stairs(everyone, EDGES, baseline=stated, fill=True, color=plots.MISSING)
        self.left.stairs(stated, EDGES, fill=True, color=OBSERVED_TINT)

        whole, part = (listwise("income ~ 1", data).tidy().iloc[0] for data in (full, seen))
        for row, (fit, colour, marker) in enumerate(
            [(whole, plots.COLOURS[0], "s"), (part, plots.OBSERVED, "o")]
        ):
            self.right.plot([fit.lower, fit.upper], [row, row], "|-", color=colour, markersize=12)
            self.right.plot(fit.estimate, row, marker, color=colour, markersize=5)

        verdict = "contains" if part.lower <= self._truth <= part.upper else "misses"
        hidden = (
            f"The missing ones average {income[gaps].mean():.1f}"
            if gaps.any()
            else "None is missing"
        )
        return (
            f"The {(~gaps).sum():,} stated incomes average {part.estimate:.1f}. The 95% interval, "
            f"{part.lower:.1f} to {part.upper:.1f}, {verdict} the truth of {self._truth:.1f}.\n"
            f"{hidden}. All {settings.n:,} together average {whole.estimate:.1f} "
            f"({whole.lower:.1f} to {whole.upper:.1f})."
        )
