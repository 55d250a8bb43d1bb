"""Lesson 7.2: the flow diagram and the methods paragraph follow from what was run."""

from functools import cache

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach import datasets
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.imputation.mi import mi
from mdteach.methods.likelihood.fiml import fiml
from mdteach.methods.sensitivity.curve import Sensitivity
from mdteach.methods.sensitivity.pattern_mixture import pattern_mixture
from mdteach.methods.weighting.ipw import ipw
from mdteach.reporting.paragraph import methods_paragraph
from mdteach.reporting.participants import read_participants
from mdteach.results.comparison import compare
from mdteach.results.result import Result
from mdteach.widgets.controls import menu, switch
from mdteach.widgets.explorer import Explorer, Settings

FORMULA, TERM = "TotChol ~ Age + Pulse + BPSysAve", "BPSysAve"
COLUMNS, DELTAS = ["TotChol", "Age", "Pulse", "BPSysAve"], (-10, 10)
AUXILIARY = ["BMI", "LogChol"]  # the logarithm lets the imputation model bend
METHODS = ["Imputation", "Likelihood", "Weighting", "Listwise"]


@cache
def women(gaps: str) -> pd.DataFrame:
    """The NHANES-like data, with light or heavy missingness."""
    data = datasets.nhanes(missing=gaps)
    return data.assign(LogChol=np.log(data["TotChol"]))


@cache
def fitted(gaps: str, method: str) -> Result:
    """One analysis."""
    if method == "Imputation":
        return mi(FORMULA, women(gaps), auxiliary=AUXILIARY, m=80, rng=1)
    if method == "Likelihood":
        return fiml(FORMULA, women(gaps), auxiliary="BMI")
    if method == "Weighting":
        return ipw(FORMULA, women(gaps), response="Age + bs(TotChol, df=4)")
    return listwise(FORMULA, women(gaps))


@cache
def shifted(gaps: str) -> Sensitivity:
    """The imputation analysis, with the imputed pressures moved down and up."""
    return pattern_mixture(
        FORMULA, women(gaps), variable=TERM, delta=DELTAS, auxiliary=AUXILIARY, m=80, rng=1
    )


class ReportBuilder(Explorer):
    """Choose the missing data and the analyses, and read the draft that describes them.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.ReportBuilder()
    >>> widget.controls["gaps"].label = "Light"
    """

    alt = (
        "Left: a flow diagram from all rows to the complete cases. Right: the slope of blood "
        "pressure, with its 95% interval, in each analysis that was run."
    )
    size = (8.4, 3.0)
    background_controls = ("gaps", "main", "others", "sensitivity")

    def __init__(self) -> None:
        super().__init__(
            gaps=menu("Missing data", {"Heavy": "heavy", "Light": "light"}),
            main=menu("Main analysis", METHODS),
            others=switch("The other methods too"),
            sensitivity=switch("Sensitivity analysis"),
        )
        self.add_class("mdteach-wordy")  # a slide sets the draft in smaller type

    def background(self, figure: Figure, settings: Settings) -> None:
        """Both panels, because every control changes their labels."""
        left, right = figure.subplots(1, 2, width_ratios=(1.35, 1))
        plots.flow(women(settings.gaps), COLUMNS, ax=left)
        shown = _fits(settings)
        if settings.sensitivity:
            shown |= {f"Delta {delta:+d}": shifted(settings.gaps)[delta] for delta in DELTAS}
        compare(shown).plot(TERM, ax=right)
        right.axvline(0, color=plots.GREY, linewidth=1)
        right.set(xlim=(-0.012, 0.03), xlabel="Slope (mmol/L per mmHg)")

    def draw(self, settings: Settings) -> str:
        """The draft paragraph."""
        departures = [shifted(settings.gaps)] if settings.sensitivity else []
        fits = _fits(settings)
        used = [*fits.items(), *((found.name, found.mar) for found in departures)]
        sample = read_participants(women(settings.gaps), used, COLUMNS)
        return methods_paragraph(sample, list(fits.values()), departures).replace("\n\n", "\n")


def _fits(settings: Settings) -> dict[str, Result]:
    names = dict.fromkeys([settings.main, *(METHODS if settings.others else [])])
    return {name: fitted(settings.gaps, name) for name in names}
