"""Lesson 4.2: what each omission from the imputation model does, in one large study."""

import warnings

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

import mdteach.plots as plots
from mdteach.inputs.errors import DataWarning
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.imputation.mice import mice
from mdteach.numerics.shares import NORMAL_POINTS, NORMAL_WEIGHTS, intercept_for_share
from mdteach.plots.forests import forest, rows_axes
from mdteach.widgets.controls import slider, switch
from mdteach.widgets.explorer import Explorer, Settings

TRUTH = pd.Series({"Mean of X": 0.0, "Slope in group 0": 0.3, "Interaction": 0.7})
PEOPLE, SHOWN, IMPUTATIONS = 5000, 300, 10
CORRELATION = 0.6  # of X and V
PULL = 2.0  # the log odds ratio of being missing, for one SD of V


def study(share: float, seed: int = 1) -> pd.DataFrame:
    """Y depends on X more steeply in group 1. X tends to be missing where V is high."""
    rng = np.random.default_rng(seed)
    draws = rng.standard_normal((3, PEOPLE))
    v, own, noise = draws - draws.mean(axis=1, keepdims=True)  # so only deletion moves the mean
    x, group = CORRELATION * v + np.sqrt(1 - CORRELATION**2) * own, np.arange(PEOPLE) % 2
    y = (TRUTH["Slope in group 0"] + TRUTH["Interaction"] * group) * x + 0.7 * noise
    intercept = intercept_for_share(
        lambda a: NORMAL_WEIGHTS @ expit(a + PULL * NORMAL_POINTS), share
    )
    gaps = rng.random(PEOPLE) < expit(intercept + PULL * v)
    return pd.DataFrame({"Y": y, "X": np.where(gaps, np.nan, x), "G": group, "V": v})


def impute(data: pd.DataFrame, outcome: bool, auxiliary: bool, interaction: bool) -> Imputations:
    """Impute X with what is switched on. The interaction enters by imputing each group apart."""
    return mice(
        data,
        m=IMPUTATIONS,
        method="norm",
        exclude=[name for name, used in (("Y", outcome), ("V", auxiliary)) if not used],
        by="G" if interaction else None,
        rng=2,
    )


def estimates(imp: Imputations) -> pd.DataFrame:
    """The pooled estimate and interval of each quantity in `TRUTH`."""
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # omitting is the point
        mean, slopes = (imp.fit(formula).tidy() for formula in ("X ~ 1", "Y ~ X * G"))
    return pd.concat([mean, slopes.loc[["X", "X:G"]]]).set_axis(TRUTH.index)


class LeavingOut(Explorer):
    """Leave the outcome, an auxiliary or an interaction out of the imputation model.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.LeavingOut()
    >>> widget.controls["share"].value = 0.6
    """

    alt = (
        "Left and middle: observed and imputed points in two groups, with the true lines. Right: "
        "the errors in the pooled mean, slope and interaction, with their 95% intervals."
    )
    size = (8.4, 3.4)

    def __init__(self) -> None:
        super().__init__(
            outcome=switch("Use the outcome Y", True),
            auxiliary=switch("Use the auxiliary V", True),
            interaction=switch("Allow the interaction", True),
            share=slider("Share of X missing", 0.5, 0.1, 0.7, 0.1, form=".0%", live=False),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """A cloud for each group, and a row for each estimate."""
        *self.clouds, self.errors = figure.subplots(1, 3)
        ends = np.array([-3.6, 3.6])
        for group, ax in enumerate(self.clouds):
            ax.set(xlim=ends, ylim=(-4, 4), title=f"Group {group}", xlabel="X (SD units)")
            slope = TRUTH["Slope in group 0"] + TRUTH["Interaction"] * group
            ax.plot(ends, slope * ends, **plots.TRUTH, label="_" if group else "Truth")
        self.clouds[0].set_ylabel("Y")
        for role in ("observed", "imputed"):
            plots.points(self.clouds[0], [], [], role)
        figure.legend(loc="outside upper left", ncols=3)
        rows_axes(self.errors, TRUTH.index)
        self.errors.axvline(0, **plots.TRUTH)
        self.errors.set(xlim=(-0.65, 0.2), xlabel="Estimate minus truth", title="Pooled results")

    def draw(self, settings: Settings) -> str:
        """Impute the same people again, and show the first few of them."""
        data = study(settings.share)
        imp = impute(data, settings.outcome, settings.auxiliary, settings.interaction)
        filled, gaps = imp[0].head(SHOWN), data["X"].isna().head(SHOWN)
        for group, ax in enumerate(self.clouds):
            for role, rows in (("observed", ~gaps), ("imputed", gaps)):
                part = filled[rows & (filled["G"] == group)]
                plots.points(ax, part["X"], part["Y"], role)
        table = estimates(imp)
        forest(self.errors, *(table[name] - TRUTH for name in ("estimate", "lower", "upper")))
        return "\n".join(
            f"{name}: {row['estimate']:z.2f} (95% interval {row['lower']:z.2f} to "
            f"{row['upper']:z.2f}); the truth is {TRUTH[str(name)]:g}."
            for name, row in table.iterrows()
        )
