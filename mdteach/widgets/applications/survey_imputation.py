"""Lesson 8.2: a survey's design belongs in the imputation model as well as in the analysis."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.inputs.survey import Survey
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.imputation.combining.pool import pool
from mdteach.methods.imputation.mice import mice
from mdteach.widgets.controls import slider, switch
from mdteach.widgets.explorer import Explorer, Settings

PEOPLE, SHOWN = 10_000, 500
LOW_INCOME, LEVEL, EXTRA = 0.25, 122, 12  # their share of the population; and pressures in mmHg
TRUTH = LEVEL + LOW_INCOME * EXTRA


class SurveyImputation(Explorer):
    """Oversample one group, impute with or without it, and estimate the population's mean.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.SurveyImputation()
    >>> widget.controls["by_income"].value = True
    """

    alt = (
        "Left: observed and imputed blood pressures in each income group, with their means. "
        "Right: the estimate of the population's mean, with its 95% interval, beside the truth."
    )

    def __init__(self) -> None:
        rng = np.random.default_rng(1)
        self._group, self._missing, self._jitter = rng.random((3, PEOPLE))
        self._age, self._noise = rng.standard_normal((2, PEOPLE))
        super().__init__(
            oversampling=slider("Oversampling factor", 4, 1, 8, 1, live=False),
            share=slider("Share missing", 0.4, 0.1, 0.7, 0.1, form=".0%", live=False),
            weighted=switch("Weighted analysis", True),
            by_income=switch("Impute from income too"),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """A panel for the values, and one for the estimate."""
        self.left, self.right = figure.subplots(1, 2, width_ratios=(2.6, 1))
        for role in ("observed", "imputed"):
            plots.points(self.left, [], [], role)
        self.left.plot([], [], color="black", label="Mean")
        self.left.set(xlim=(-0.55, 1.55), ylim=(85, 170), ylabel="Blood pressure (mmHg)")
        self.left.set_xticks([0, 1], ["Other incomes", "Low income"])
        self.left.set_xlabel(f"The first {SHOWN} people")
        self.right.axhline(TRUTH, **plots.TRUTH, label="Truth")
        self.right.set(xlim=(-1, 1), ylim=(123, 132), xticks=[], xlabel="Estimate, 95% interval")
        self.right.set_ylabel("Population mean (mmHg)")
        plots.legend(self.left)
        plots.legend(self.right)

    def draw(self, settings: Settings) -> str:
        """Draw the sample, impute it ten times, and pool."""
        drawn = settings.oversampling * LOW_INCOME
        low = self._group < drawn / (drawn + 1 - LOW_INCOME)
        missing = self._missing < settings.share
        pressure = LEVEL + EXTRA * low + 5 * self._age + 10 * self._noise
        data = pd.DataFrame(
            {
                "pressure": np.where(missing, np.nan, pressure),
                "age": self._age,
                "low": 1 * low,
                "weight": np.where(low, 1, settings.oversampling),
            }
        )
        unused = ["weight"] if settings.by_income else ["weight", "low"]
        imp = mice(data, m=10, method="norm", exclude=unused, rng=1)
        design = Survey(weights="weight") if settings.weighted else None
        fit = pool([listwise("pressure ~ 1", filled, survey=design) for filled in imp])

        values, shown = imp[0]["pressure"].to_numpy(), np.arange(PEOPLE) < SHOWN
        for role, rows, side in (("observed", ~missing, -0.2), ("imputed", missing, 0.2)):
            x = low + side + 0.3 * (self._jitter - 0.5)
            plots.points(self.left, x[rows & shown], values[rows & shown], role, alpha=0.5)
            for group in (0, 1):
                mean = values[rows & (low == group)].mean()
                self.left.plot(group + side + np.array([-0.18, 0.18]), [mean] * 2, color="black")
        estimate, lower, upper = fit.tidy().loc["Intercept", ["estimate", "lower", "upper"]]
        self.right.plot([0, 0], [lower, upper], color=plots.COLOURS[0])
        self.right.plot(0, estimate, "s", color=plots.COLOURS[0], markersize=5)
        return (
            f"Low income: {LOW_INCOME:.0%} of the population and {low.mean():.0%} of the sample. "
            f"Estimate {estimate:.1f} mmHg ({lower:.1f} to {upper:.1f}), truth {TRUTH:.1f}."
        )
