"""Lesson 7.3: one outcome and one predictor from any data, by four methods."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import mdteach.plots as plots
from mdteach import datasets
from mdteach.inputs.errors import DataError
from mdteach.inputs.tables import as_pandas
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.imputation.mi import mi
from mdteach.methods.likelihood.fiml import fiml
from mdteach.methods.weighting.ipw import ipw
from mdteach.plots.theme import literal
from mdteach.results.result import Result
from mdteach.widgets.controls import menu
from mdteach.widgets.explorer import Explorer, Settings

METHODS = ["Imputation", "Likelihood", "Weighting", "Listwise"]
MOST_POINTS = 1500


def built_in() -> dict[str, pd.DataFrame]:
    """Four measurements from each of three data sets, the usual outcome first."""
    names = ["TotChol", "BPSysAve", "Pulse", "Age"]
    return {
        "NHANES-like, many missing": datasets.nhanes(missing="heavy")[names],
        "NHANES-like, few missing": datasets.nhanes()[names],
        "Growth": measurements(datasets.growth()).iloc[:, ::-1],
    }


def measurements(data: pd.DataFrame) -> pd.DataFrame:
    """The numeric columns with more than two values."""
    numbers = data.select_dtypes(["integer", "floating"], exclude="timedelta").astype(float)
    return numbers.loc[:, numbers.nunique() > 2]


def fitted(pair: pd.DataFrame, method: str) -> Result:
    """The line of y on x. Weights depend on whichever of the two is complete."""
    whole = [name for name in ("y", "x") if pair[name].notna().all()]
    if method == "Listwise" or len(whole) == 2:
        return listwise("y ~ x", pair)
    if method == "Imputation":
        return mi("y ~ x", pair, m=20, rng=1)
    if method == "Likelihood":
        return fiml("y ~ x", pair)
    return ipw("y ~ x", pair, response=whole[0] if whole else "1")


class YourModel(Explorer):
    """Choose the data, an outcome, a predictor and a method, and see the line beside listwise's.

    Parameters
    ----------
    data
        A data frame, or several by name. By default, some of the course's data sets. The menus
        offer the numeric columns with more than two values.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.YourModel()
    >>> widget.controls["data"].label = "NHANES-like, few missing"
    """

    alt = "A scatter plot of the complete cases, with the listwise line and the chosen method's."
    size = (8.4, 3.8)
    background_controls = ("data", "outcome", "predictor", "method")

    def __init__(self, data: pd.DataFrame | Mapping[str, pd.DataFrame] | None = None) -> None:
        named = built_in() if data is None else data
        if not isinstance(named, Mapping):
            named = {"Your data": named}
        named = {name: as_pandas(frame) for name, frame in named.items()}
        if not named or not all(isinstance(frame, pd.DataFrame) for frame in named.values()):
            raise DataError("Pass a data frame, such as md.read gives, or {name: data frame}.")
        self.frames = {str(name): measurements(frame) for name, frame in named.items()}
        for name, frame in self.frames.items():
            if frame.shape[1] < 2:
                raise DataError(f"{name!r} needs two numeric columns with more than two values.")
        self._relabelling = False
        super().__init__(
            data=menu("Data", list(self.frames)),
            outcome=menu("Outcome", {"": 0}),
            predictor=menu("Predictor", {"": 0}),
            method=menu("Method", METHODS),
        )

    def _redraw(self, _change: object = None) -> None:
        """First make the menus fit the data. Their values are places in the lists of columns."""
        if self._relabelling:
            return
        self._relabelling, self.names = True, []
        left = list(self.frames[self.settings.data])
        for role in ("outcome", "predictor"):
            control = self.controls[role]
            place = min(control.value, len(left) - 1)
            control.options = [(str(name), k) for k, name in enumerate(left)]
            control.value = place
            self.names.append(left.pop(place))
        self._relabelling = False
        super()._redraw()

    def background(self, figure: Figure, settings: Settings) -> None:
        """The complete cases."""
        self.pair = self.frames[settings.data][self.names].set_axis(["y", "x"], axis="columns")
        outcome, predictor = (literal(str(name)) for name in self.names)
        self.left = figure.subplots()
        seen = self.pair.dropna()
        seen = seen.sample(min(len(seen), MOST_POINTS), random_state=1)
        self.left.plot(seen["x"], seen["y"], "o", color=plots.OBSERVED, markersize=3, alpha=0.35)
        self.left.set(xlabel=predictor, ylabel=outcome)
        self.left.set(xlim=self.left.get_xlim(), ylim=self.left.get_ylim())

        self.styles = {"Listwise": (plots.COLOURS[1], ":")}
        self.styles.setdefault(settings.method, (plots.COLOURS[0], "-"))
        keys = [
            Line2D([], [], color=c, ls=ls, lw=2.5, label=n) for n, (c, ls) in self.styles.items()
        ]
        plots.legend(self.left, handles=keys)

    def draw(self, settings: Settings) -> str:
        """Fit and draw the lines."""
        lines = [
            f"{len(self.pair.dropna()):,} of {len(self.pair):,} rows have both {self.names[0]} (y) "
            f"and {self.names[1]} (x)."
        ]
        ends = np.array(self.left.get_xlim())
        for name, (colour, dashes) in self.styles.items():
            on_top = name == "Listwise"  # its dots still show when the lines coincide
            fit = fitted(self.pair, name)
            row = fit.tidy().loc["x"]
            line = fit.params["Intercept"] + fit.params["x"] * ends
            self.left.plot(
                ends, line, color=colour, linestyle=dashes, linewidth=2.5, zorder=3 + on_top
            )
            lines.append(
                f"{name}: slope {row['estimate']:.3g} (95% interval {row['lower']:.3g} to "
                f"{row['upper']:.3g})."
            )
        if settings.method == "Weighting" and self.pair.isna().any().all():
            lines.append("Both are incomplete, so the weights have no predictor and are all equal.")
        return "\n".join(lines)
