"""Lesson 8.5: three risk models, used where a test is ordered for other reasons."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

import mdteach.plots as plots
from mdteach.methods.conventional.listwise import listwise
from mdteach.numerics.arrays import Array
from mdteach.widgets.controls import slider
from mdteach.widgets.explorer import Explorer, Settings

MODELS = {
    "No marker": ["age", "pulse"],
    "Imputed": ["age", "pulse", "marker"],
    "With indicator": ["age", "pulse", "marker", "untested"],
}
SHARE, SELECTION = 0.4, 2.5  # in the hospital where the models are built
PATIENTS, GROUPS = 20_000, 10


class ShiftingTests(Explorer):
    """Change who is tested, and see how three models that were built before the change perform.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.ShiftingTests()
    >>> widget.controls["share"].value = 0.6
    """

    alt = (
        "Left: observed against predicted risk for three models, beside the line of perfect "
        "calibration. Right: the Brier score of each model."
    )

    def __init__(self) -> None:
        train = _hospital(SHARE, SELECTION, seed=1)
        self._imputation = listwise("marker ~ age + pulse", train).params.to_numpy()
        train = self._completed(train)
        self._coefficients = {
            name: listwise(f"icu ~ {' + '.join(terms)}", train, family="binomial").params.to_numpy()
            for name, terms in MODELS.items()
        }
        super().__init__(
            share=slider("Patients tested", SHARE, 0.1, 1.0, 0.1, form=".0%", live=False),
            selection=slider(
                "Selection by illness", SELECTION, 0.0, 3.0, 0.5, form=".1f", live=False
            ),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """A calibration plot, and a row for each model's score."""
        self.curves, self.scores = figure.subplots(1, 2)
        self.curves.plot([0, 70], [0, 70], **plots.TRUTH, label="Perfect calibration")
        self.curves.set(
            xlim=(0, 70), ylim=(0, 70), xlabel="Predicted risk (%)", ylabel="Observed risk (%)"
        )
        for k, name in enumerate(MODELS):
            self.curves.plot([], [], marker=plots.MARKERS[k], color=plots.COLOURS[k], label=name)
        figure.legend(loc="outside upper left", ncols=4)
        self.scores.set_yticks(range(len(MODELS)), list(MODELS))
        self.scores.set(xlim=(0.12, 0.18), ylim=(2.5, -0.5), xlabel="Brier score (lower is better)")
        self.scores.grid(axis="y")

    def draw(self, settings: Settings) -> str:
        """Predict for the same new patients each time. Only the testing changes."""
        new = self._completed(_hospital(settings.share, settings.selection, seed=2))
        outcome = new["icu"].to_numpy()
        lines = [f"Observed risk: {outcome.mean():.1%}."]
        for k, (name, terms) in enumerate(MODELS.items()):
            risk = expit(_linear(new[terms], self._coefficients[name]))
            groups = risk.argsort().reshape(GROUPS, -1)
            brier = np.mean((risk - outcome) ** 2)
            look = plots.MARKERS[k]
            predicted, observed = (
                100 * risk[groups].mean(axis=1),
                100 * outcome[groups].mean(axis=1),
            )
            self.curves.plot(predicted, observed, f"{look}-", color=plots.COLOURS[k], markersize=5)
            self.scores.plot(brier, k, look, color=plots.COLOURS[k], markersize=9)
            lines.append(f"{name}: mean predicted risk {risk.mean():.1%}, Brier score {brier:.3f}.")
        return "\n".join(lines)

    def _completed(self, patients: pd.DataFrame) -> pd.DataFrame:
        untested = patients["marker"].isna()
        expected = _linear(patients[["age", "pulse"]], self._imputation)
        return patients.assign(
            marker=np.where(untested, expected, patients["marker"]), untested=untested.astype(float)
        )


def _linear(columns: pd.DataFrame, coefficients: Array) -> Array:
    return coefficients[0] + columns.to_numpy() @ coefficients[1:]


def _hospital(share: float, selection: float, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    age, illness, pulse, marker = rng.standard_normal((4, PATIENTS))
    icu = rng.random(PATIENTS) < expit(-2 + 0.5 * age + 1.6 * illness)
    concern = selection * illness + rng.logistic(size=PATIENTS)
    tested = concern >= np.quantile(concern, 1 - share)
    columns = {
        "age": 60 + 10 * age,
        "pulse": 85 + 6 * illness + 13 * pulse,
        "marker": np.where(tested, 6 + illness + marker, np.nan),
        "icu": icu.astype(float),
    }
    return pd.DataFrame(columns)
