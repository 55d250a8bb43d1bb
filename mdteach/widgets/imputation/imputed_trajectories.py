"""Lesson 4.5: the scores that five imputation models draw for one patient who left."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.datasets.trial import (
    COVARIANCE,
    TRUTH,
    VISITS,
    trial,
)
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.imputation.mice import mice
from mdteach.numerics.arrays import Array
from mdteach.plots.canvas import clear_data
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

LONG: dict[str, Callable[..., Imputations]] = {
    "Long, patients ignored": lambda long, **options: mice(
        long.drop(columns="id"), method="norm", **options
    ),
    "Long, random intercept": partial(mice, subject="id", method="2l.norm"),
    "Long, random slope": partial(mice, subject="id", random="month", method="2l.norm"),
}
WIDE = {
    "Wide, normal": partial(mice, visit="monotone", method="norm"),
    "Wide, matching": partial(mice, visit="monotone", method="pmm"),
}
MONTHS = np.arange(VISITS)
CONTROLS, M, SHOWN = 600, 100, 12
LIMITS = (0, 105)


class ImputedTrajectories(Explorer):
    """Invent a patient who leaves a trial, and see what each model imputes for them.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.ImputedTrajectories()
    >>> widget.controls["last"].value = 4
    """

    alt = (
        "Left: one patient's observed scores, followed by twelve imputed courses and a band that "
        "holds 95% of such patients' true scores. Right: a histogram of the scores imputed for "
        "month 5, beside their true distribution."
    )
    size = (8.4, 3.9)

    def __init__(self) -> None:
        scores = trial(2 * CONTROLS).query("arm == 'control'")["y"]
        self.others = scores.to_numpy().reshape(-1, VISITS)
        super().__init__(
            model=menu("Imputation model", [*WIDE, *LONG]),
            last=slider("Last seen at month", 3, 0, 4, 1, live=False),
            start=slider("Baseline score", 54, 34, 66, 4, live=False),
            trend=slider("Change a month", 2, -4, 4, 1, live=False),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Panels for the patient's course and for month 5."""
        self.course, self.final = figure.subplots(1, 2, sharey=True, width_ratios=[5, 2])
        self.course.set(xlim=(-0.2, 5.2), ylim=LIMITS, xticks=MONTHS, xlabel="Month")
        self.course.set(title="One patient", ylabel="Score (points)")
        self.final.set(xlim=(0, 0.2), title="Month 5", xlabel="Density (per point)")
        plots.points(self.course, [], [], "observed")
        plots.points(self.course, [], [], "imputed")
        self.course.fill_between([], [], color=plots.GREY, alpha=0.2, label="True 95% range")
        self.course.plot([], [], **plots.TRUTH, label="True distribution")
        handles, labels = self.course.get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=4)
        clear_data(self.course)

    def draw(self, settings: Settings) -> str:
        """Add the patient to the control arm, and impute everyone."""
        before, after = np.split(MONTHS, [settings.last + 1])
        seen = settings.start + settings.trend * before
        futures, (mean, sd) = self.impute(settings.model, seen), true_future(seen)

        onwards = MONTHS[settings.last :]
        low, high = (np.append(seen[-1], mean + z * sd) for z in (-1.96, 1.96))
        self.course.fill_between(onwards, low, high, color=plots.GREY, alpha=0.2, linewidth=0)
        paths = [np.column_stack([onwards, [seen[-1], *future]]) for future in futures[:SHOWN]]
        self.course.add_collection(
            LineCollection(paths, color=plots.IMPUTED, linestyle=":", linewidth=1)
        )
        plots.points(self.course, np.tile(after, SHOWN), futures[:SHOWN].ravel(), "imputed")
        self.course.plot(before, seen, color=plots.OBSERVED)
        plots.points(self.course, before, seen, "observed")

        final, scores = futures[:, -1], np.linspace(*LIMITS, 200)
        density, edges = np.histogram(final, np.linspace(*LIMITS, 22), density=True)
        look = {"fill": True, "color": plots.IMPUTED, "alpha": 0.6}
        self.final.stairs(density, edges, orientation="horizontal", **look)
        curve = np.exp(-0.5 * ((scores - mean[-1]) / sd[-1]) ** 2) / (sd[-1] * np.sqrt(2 * np.pi))
        self.final.plot(curve, scores, **plots.TRUTH)
        return (
            f"Month 5 in {M} imputations: mean {final.mean():.1f}, SD {final.std(ddof=1):.1f}, "
            f"highest {final.max():.1f}.\n"
            f"The truth for patients with this history: mean {mean[-1]:.1f}, SD {sd[-1]:.1f}."
        )

    def impute(self, model: str, seen: Array) -> Array:
        """The patient's missed visits, with a row for each imputation."""
        missed = MONTHS[len(seen) :]
        scores = np.vstack([self.others, np.append(seen, np.full(len(missed), np.nan))])
        if model in WIDE:
            wide = pd.DataFrame(scores).add_prefix("y")
            drawn = WIDE[model](wide, m=M, rng=1).draws.values
            return np.column_stack([drawn[f"y{month}"][0, :, -1] for month in missed])
        who, when = np.indices(scores.shape).reshape(2, -1)
        long = pd.DataFrame({"id": who, "month": when, "y": scores.ravel()})
        return LONG[model](long, m=M, rng=1).draws.values["y"][0, :, -len(missed) :]


def true_future(seen: Array) -> tuple[Array, Array]:
    """The mean and SD of each later score, in the world that the controls were drawn from."""
    line, cov, k = TRUTH["Intercept"] + TRUTH["month"] * MONTHS, COVARIANCE, len(seen)
    slopes = np.linalg.solve(cov[:k, :k], cov[:k, k:])
    left = cov[k:, k:] - cov[k:, :k] @ slopes
    return line[k:] + (seen - line[:k]) @ slopes, np.sqrt(left.diagonal())
