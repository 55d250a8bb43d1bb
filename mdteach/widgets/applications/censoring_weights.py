"""Lesson 8.1: what dependent censoring does to a survival curve, and how weights repair it."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import mdteach.plots as plots
from mdteach.numerics.arrays import Array
from mdteach.widgets.controls import slider, switch
from mdteach.widgets.explorer import Explorer, Settings

PATIENTS = 10_000  # in each group
HAZARDS = np.array([[0.05], [0.4]])  # of death in a year, with mild and with severe disease
YEARS = np.linspace(0, 5, 251)


class CensoringWeights(Explorer):
    """Choose how fast mild and severe patients leave a study, and watch the Kaplan-Meier curve.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.CensoringWeights()
    >>> widget.controls["severe"].value = 0.6
    >>> widget.controls["weighted"].value = True
    """

    alt = (
        "Left: the true survival curve over five years, and its Kaplan-Meier estimate. Right: the "
        "share of the patients at risk who have severe disease, beside the share if nobody left."
    )

    def __init__(self) -> None:
        self._death, self._leave = np.random.default_rng(1).exponential(size=(2, 2, PATIENTS))
        super().__init__(
            mild=slider("Rate of leaving, mild", 0.2, 0.0, 0.6, 0.05),
            severe=slider("Rate of leaving, severe", 0.2, 0.0, 0.6, 0.05),
            weighted=switch("Censoring weights"),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The two curves of a study that nobody leaves."""
        self.left, self.right = figure.subplots(1, 2, sharex=True)
        alive = np.exp(-HAZARDS * YEARS)
        self._truth = alive.mean(axis=0)
        self.left.plot(YEARS, self._truth, **plots.TRUTH, label="Truth")
        self.right.plot(YEARS, alive[1] / alive.sum(axis=0), **plots.TRUTH, label="If nobody left")
        self.left.set(xlim=(0, 5), ylim=(0.2, 1), xlabel="Years", ylabel="Probability of survival")
        self.right.set(ylim=(0, 0.9), xlabel="Years", ylabel="Severe, among those at risk")
        self.right.yaxis.set_major_formatter(PercentFormatter(1))
        for ax, label in ((self.left, "Kaplan-Meier"), (self.right, "In the analysis")):
            ax.plot([], [], color=plots.COLOURS[0], label=label)
            plots.legend(ax)

    def draw(self, settings: Settings) -> str:
        """Censor the same patients at the chosen rates."""
        death = self._death / HAZARDS
        leave = self._leave / np.maximum([[settings.mild], [settings.severe]], 1e-12)
        time = np.minimum(death, leave)
        died, left = _counts(time, death <= leave), _counts(time, leave < death)
        at_risk = PATIENTS - np.cumsum(died + left, axis=1) + died + left
        followed = np.cumprod(1 - left / at_risk, axis=1)
        weights = 1 / followed if settings.weighted else np.ones_like(followed)
        total = (weights * at_risk).sum(axis=0)
        survival = np.cumprod(1 - (weights * died).sum(axis=0) / total)
        look = {"color": plots.COLOURS[0], "alpha": 0.8}
        self.left.plot(YEARS[1:], survival, **look)
        self.right.plot(YEARS[1:], weights[1] * at_risk[1] / total, **look)
        text = f"Five-year survival: estimate {survival[-1]:.1%}, truth {self._truth[-1]:.1%}."
        return text + settings.weighted * f" The largest weight is {weights.max():.1f}."


def _counts(time: Array, chosen: Array) -> Array:
    """How many of the chosen times fall in each step of `YEARS`, in each group."""
    return np.array([np.histogram(t[c], YEARS)[0] for t, c in zip(time, chosen, strict=True)])
