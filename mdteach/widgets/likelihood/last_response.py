"""Lesson 3.5: plain GEE and likelihood, when the last response drives dropout."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.likelihood.mmrm import mmrm
from mdteach.methods.weighting.gee import gee
from mdteach.plots.forests import rows_axes
from mdteach.simulation import scenarios
from mdteach.simulation.runner import Methods
from mdteach.simulation.scenarios.longitudinal import BASELINE
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings
from mdteach.widgets.looks import LOOKS, legend_below

EFFECT = "arm[T.treatment]:month"
METHODS: Methods = {
    "Plain GEE": partial(gee, subject="id", time="month"),
    "ML, AR(1)": partial(mmrm, subject="id", time="month", covariance="ar1"),
    "ML, unstructured": partial(mmrm, subject="id", time="month"),
}
REASONS = {"The last score (MAR)": "MAR", "The missed score (MNAR)": "MNAR"}
MONTHS = np.arange(5)
TRUE_SLOPE, TRUE_EFFECT = -2.0, -1.0
PATIENTS = 20_000  # so that what shows is bias, with little noise
TRUTH = plots.TRUTH | {"zorder": 3}


class LastResponse(Explorer):
    """Analyse one very large trial by plain GEE, and by likelihood with two covariances.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.LastResponse()
    >>> widget.controls["strength"].value = 2.0
    """

    alt = (
        "Plain GEE, and likelihood with an AR(1) and an unstructured covariance, against the "
        "truth. Left: the control arm's fitted line. Middle: the correlation that each uses "
        "between baseline and later months. Right: the treatment effect."
    )
    size = (8.4, 3.7)

    def __init__(self) -> None:
        super().__init__(
            strength=slider("Strength", 1.5, 0.0, 3.0, 0.5, form=".1f", live=False),
            correlation=slider("Correlation of visits", 0.6, 0.0, 0.9, 0.1, form=".1f", live=False),
            control=slider("Dropout, control", 0.6, 0.0, 0.7, 0.1, form=".0%", live=False),
            treatment=slider("Dropout, treated", 0.2, 0.0, 0.7, 0.1, form=".0%", live=False),
            mechanism=menu("Dropout depends on", REASONS),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Panels for the control arm, the correlations and the treatment effect."""
        self.lines, self.correlations, self.effects = figure.subplots(1, 3)
        self.lines.set(xlim=(-0.2, 4.2), ylim=(31, 52), xticks=MONTHS, yticks=range(35, 51, 5))
        self.lines.set(title="Control arm", xlabel="Month", ylabel="Fitted mean (points)")
        self.correlations.set(xlim=(0.8, 4.2), ylim=(-0.08, 1), xticks=MONTHS[1:])
        self.correlations.set(title="Correlation used", xlabel="Month", ylabel="With baseline")
        rows_axes(self.effects, [name.replace(", ", ",\n") for name in METHODS])
        self.effects.axvline(TRUE_EFFECT, **plots.TRUTH)
        self.effects.set(xlim=(-3.7, 1.7), title="Treatment effect", xlabel="Points a month")
        legend_below(figure, METHODS)

    def draw(self, settings: Settings) -> str:
        """Draw the trial, and fit it three ways."""
        world = scenarios.dropout(
            settings.mechanism,
            n=PATIENTS,
            slope=TRUE_SLOPE,
            effect=TRUE_EFFECT,
            share=(settings.control, settings.treatment),
            strength=0 if settings.mechanism == "MCAR" else settings.strength,
            correlation=settings.correlation,
        )
        trial = world.sample(rng=1)
        fits = {name: method(world.formula, trial) for name, method in METHODS.items()}
        for k, fit in enumerate(fits.values()):
            cov = np.asarray(getattr(fit, "covariance", np.eye(len(MONTHS))))
            with_baseline = cov[0] / np.sqrt(cov[0, 0] * cov.diagonal())
            line = fit.params["Intercept"] + fit.params["month"] * MONTHS
            self.lines.plot(MONTHS, line, **LOOKS[k])
            self.correlations.plot(MONTHS[1:], with_baseline[1:], **LOOKS[k])
            self.effects.plot(fit.params[EFFECT], k, **(LOOKS[k] | {"markersize": 8}))
        self.lines.plot(MONTHS, BASELINE + TRUE_SLOPE * MONTHS, **TRUTH)
        self.correlations.axhline(settings.correlation, **TRUTH)

        def report(label: str, term: str) -> str:
            found = (f"{name}: {fit.params[term]:+z.2f}" for name, fit in fits.items())
            return f"{label}, truly {world.truth[term]:+.0f}. {'; '.join(found)}."

        return f"{report('Control slope', 'month')}\n{report('Treatment effect', EFFECT)}"
