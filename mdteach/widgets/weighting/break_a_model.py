"""Lesson 5.3: three estimates of a mean, with either model right or wrong."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from scipy.special import expit

import mdteach.plots as plots
from mdteach.datasets.case_study import Sample
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.weighting.aipw import aipw
from mdteach.methods.weighting.ipw import ipw
from mdteach.numerics.arrays import Array
from mdteach.plots.forests import middle_95, rows_axes
from mdteach.simulation.runner import simulate
from mdteach.simulation.scenario import StackedScenario
from mdteach.widgets.controls import slider, switch
from mdteach.widgets.explorer import Explorer, Settings

PEOPLE, STUDIES, MEAN, NOISE = 500, 200, 130.0, 8.0
CURVE, LINE = "age + I(age**2)", "age"
METHODS = ("Prediction", "IPW", "AIPW")
AGES = np.linspace(40, 80, 41)


def pressure(age: Array, bend: float) -> Array:
    """The mean blood pressure at each age. It averages `MEAN` whatever the bend."""
    x = (age - 60) / 20
    return MEAN + 10 * x + 18 * bend * (x**2 - 1 / 3)


def attendance(age: Array, bend: float) -> Array:
    """The probability of being measured at each age."""
    x = (age - 60) / 20
    return np.asarray(expit(0.6 - 0.5 * x - 2.4 * bend * (x**2 - 1 / 3)))


def clinic(outcome_bend: float, response_bend: float, n: int = PEOPLE) -> StackedScenario:
    """A survey of people aged 40 to 80. With both bends at 1 it is the lesson's."""

    def draw(rng: np.random.Generator, count: int) -> Sample:
        age = rng.uniform(40, 80, count * n)
        sbp = rng.normal(pressure(age, outcome_bend), NOISE)
        absent = rng.random(count * n) >= attendance(age, response_bend)
        return Sample({"age": age, "sbp": sbp}, {"sbp": absent})

    return StackedScenario(draw, "sbp ~ 1", {"Intercept": MEAN}, name="Clinic", rows=n)


class BreakAModel(Explorer):
    """Fit a straight line to either curve, or to both, and see which estimates survive.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.BreakAModel()
    >>> widget.controls["outcome_bend"].value = 1.25
    """

    alt = (
        "Left: the true and fitted mean blood pressure by age. Middle: the true and fitted "
        "probability of attending. Right: the estimates of prediction, weighting and augmented "
        "weighting over 200 surveys, against the true mean."
    )

    def __init__(self) -> None:
        super().__init__(
            outcome_bend=slider("Bend in pressure", 1.0, 0.0, 1.5, 0.25, live=False),
            response_bend=slider("Bend in attendance", 1.0, 0.0, 1.5, 0.25, live=False),
            break_outcome=switch("Break outcome model"),
            break_response=switch("Break response model"),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """A panel for each model, and one for the estimates."""
        self.outcome, self.response, self.estimates = figure.subplots(1, 3)
        self.outcome.set(title="Outcome model", ylabel="Mean pressure (mmHg)", ylim=(115, 160))
        self.response.set(title="Response model", ylabel="Probability of attending", ylim=(0, 1))
        self.response.yaxis.set_major_formatter(PercentFormatter(1))
        for ax in (self.outcome, self.response):
            ax.set(xlim=(40, 80), xlabel="Age (years)")
        rows_axes(self.estimates, METHODS)
        self.estimates.axvline(MEAN, **plots.TRUTH)
        self.estimates.set(title="Estimates", xlabel="Mean (mmHg)", xlim=(124.5, 133))
        handles = [
            Line2D([], [], **plots.TRUTH, label="Truth"),
            Line2D([], [], color=plots.COLOURS[1], linewidth=3, label="Model, in a large sample"),
            Line2D([], [], color=plots.COLOURS[0], marker="s", label="Mean and middle 95%"),
        ]
        figure.legend(handles=handles, loc="outside lower center", ncols=3)

    def draw(self, settings: Settings) -> str:
        """Rerun the surveys."""
        outcome = LINE if settings.break_outcome else CURVE
        response = LINE if settings.break_response else CURVE
        self._draw_models(settings, outcome, response)
        methods = (
            partial(aipw, response="1", outcome=outcome),  # equal weights correct nothing
            partial(ipw, response=response),
            partial(aipw, response=response, outcome=outcome),
        )
        study = simulate(
            clinic(settings.outcome_bend, settings.response_bend),
            dict(zip(METHODS, methods, strict=True)),
            reps=STUDIES,
            rng=1,
            progress=False,
        )
        estimates = study.estimates["estimate"].xs("Intercept", level="term")
        middle_95(self.estimates, [estimates[name] for name in METHODS])
        table = study.table.xs("Intercept", level="term")
        found = (f"{row.Index} {row.bias:+z.1f} ({row.sd:.2f})" for row in table.itertuples())
        return f"Bias (and SD) in mmHg, over {STUDIES} surveys: {'; '.join(found)}."

    def _draw_models(self, settings: Settings, outcome: str, response: str) -> None:
        large = clinic(settings.outcome_bend, settings.response_bend, 20_000).sample(rng=1)
        large["came"] = large["sbp"].notna()
        means = listwise(f"sbp ~ {outcome}", large).params
        log_odds = listwise(f"came ~ {response}", large, family="binomial").params
        look = {"color": plots.COLOURS[1], "linewidth": 3}
        self.outcome.plot(AGES, np.polyval(means.to_numpy()[::-1], AGES), **look)
        self.response.plot(AGES, expit(np.polyval(log_odds.to_numpy()[::-1], AGES)), **look)
        self.outcome.plot(AGES, pressure(AGES, settings.outcome_bend), **plots.TRUTH)
        self.response.plot(AGES, attendance(AGES, settings.response_bend), **plots.TRUTH)
