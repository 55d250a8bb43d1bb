"""Lesson 8.3: three ways to impute pupils' scores, and what each does to the ICC."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.inputs.errors import DataWarning
from mdteach.methods.imputation.mice import mice
from mdteach.methods.likelihood.mixed import mixed
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

SCHOOLS, PUPILS, SHOWN = 100, 20, 12
MODELS = {"Single-level": "single", "School indicators": "indicators", "Two-level": "two-level"}
OPTIONS: dict[str, dict[str, Any]] = {
    "single": {"method": "norm", "exclude": "school"},
    "indicators": {"method": "norm", "types": {"school": "nominal"}},
    "two-level": {"method": "2l.norm", "subject": "school"},
}


class SchoolImputation(Explorer):
    """Choose an imputation model, and compare the completed data with the data before deletion.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.SchoolImputation()
    >>> widget.controls["model"].value = "two-level"
    """

    alt = (
        "Left: observed and imputed scores in twelve schools, ordered from the lowest to the "
        "highest. Right: the intraclass correlation before deletion and after imputation."
    )

    def __init__(self) -> None:
        rng = np.random.default_rng(1)
        effects = np.sort(rng.standard_normal(SCHOOLS))
        self._school = np.repeat(np.arange(SCHOOLS), PUPILS)
        self._effect = ((effects - effects.mean()) / effects.std(ddof=1))[self._school]
        self._prior, self._noise = rng.standard_normal((2, SCHOOLS * PUPILS))
        self._missing, self._jitter = rng.random((2, SCHOOLS * PUPILS))
        super().__init__(
            model=menu("Imputation model", MODELS),
            share=slider("Share missing", 0.5, 0.1, 0.6, 0.1, form=".0%", live=False),
            icc=slider("True ICC", 0.4, 0.05, 0.6, 0.05, live=False),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """A panel for the scores, and one for the ICC."""
        self.left, self.right = figure.subplots(1, 2, width_ratios=(2.8, 1))
        for role in ("observed", "imputed"):
            plots.points(self.left, [], [], role)
        self.left.set(xlim=(0.4, SHOWN + 0.6), ylim=(12, 88), xticks=range(1, SHOWN + 1))
        self.left.set(xlabel=f"{SHOWN} of the {SCHOOLS} schools", ylabel="Score (points)")
        plots.legend(self.left)
        self.right.set(xlim=(-0.6, 1.6), ylim=(0, 0.7), ylabel="Estimated ICC")
        self.right.set_xticks([0, 1], ["Before\ndeletion", "After\nimputation"])

    def draw(self, settings: Settings) -> str:
        """Impute five times, and fit the mixed model to each completed data set."""
        residual = np.sqrt(settings.icc) * self._effect + np.sqrt(1 - settings.icc) * self._noise
        full = pd.DataFrame({"school": self._school, "prior": self._prior})
        full["score"] = 50 + 2 * self._prior + 10 * residual
        missing = self._missing < settings.share
        data = full.assign(score=full["score"].mask(missing))
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # flawed on purpose
            imp = mice(data, m=5, rng=1, **OPTIONS[settings.model])
        before, after = _icc(full), float(np.mean([_icc(filled) for filled in imp]))

        chosen = np.linspace(2, SCHOOLS - 3, SHOWN).round()
        shown, scores = np.isin(self._school, chosen), imp[0]["score"].to_numpy()
        x = 1 + np.searchsorted(chosen, self._school) + 0.16 * (self._jitter - 0.5)
        for role, rows, side in (("observed", ~missing, -0.16), ("imputed", missing, 0.16)):
            plots.points(self.left, x[rows & shown] + side, scores[rows & shown], role)
        self.right.bar([0, 1], [before, after], 0.6, color=[plots.GREY, plots.IMPUTED])
        return f"Estimated ICC: {before:.2f} before deletion, and {after:.2f} after imputation."


def _icc(data: pd.DataFrame) -> float:
    return mixed("score ~ prior", data, subject="school", random=[]).icc or 0.0
