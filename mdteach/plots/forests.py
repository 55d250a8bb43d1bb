"""Estimates with their intervals, from one data set."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from mdteach.inputs.arguments import Names, name_list, one_of
from mdteach.plots.theme import COLOURS, GREY, TRUTH, axes, legend, literal, themed
from mdteach.results.comparison import Comparison
from mdteach.results.result import Result


@themed
def coefficients(result: Result, terms: Names = None, *, ax: Axes | None = None) -> Axes:
    """Draw a result's estimates and 95% intervals: by default, of all terms but the intercept.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.coefficients(md.listwise("TotChol ~ Age + BMI", md.datasets.nhanes()))
    """
    chosen = name_list(terms) or [t for t in result.terms if t != "Intercept"] or ["Intercept"]
    for term in chosen:
        one_of("term", term, result.terms)
    table = result.tidy().loc[chosen]
    ax = forest(ax, table["estimate"], table["lower"], table["upper"])
    if chosen != ["Intercept"]:
        ax.axvline(0, color=GREY, linewidth=1)
    ax.set_xlabel("Estimate and 95% interval")
    return ax


@themed
def comparison(compared: Comparison, term: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each method's estimate and 95% interval for one term, and the truth if it is known.

    Examples
    --------
    >>> import mdteach as md
    >>> df, f = md.datasets.nhanes(), "TotChol ~ Pulse"
    >>> ax = md.plots.comparison(md.compare({"Listwise": md.listwise(f, df), "ML": md.fiml(f, df)}))
    """
    term = choose_term(
        term,
        next(iter(compared.results.values())).terms
        if term is None
        else compared.table.index.unique("term"),
    )
    table = compared.table.xs(term, level="term")
    ax = forest(ax, table["estimate"], table["lower"], table["upper"])
    if term in compared.truth:
        ax.axvline(compared.truth[term], **TRUTH, label="Truth")
        legend(ax)
    ax.set_xlabel(f"{literal(term)}: estimate and 95% interval")
    return ax


def choose_term(term: str | None, terms: Iterable[str]) -> str:
    """The term asked for, or else the last."""
    known = list(terms)
    one_of("term", term or known[-1], known)
    return term or known[-1]


def rows_axes(ax: Axes | None, labels: Iterable[str]) -> Axes:
    """Axes with a labelled row for each item, the first on top."""
    names = [literal(label) for label in labels]
    ax = axes(ax, (7.2, 1.3 + 0.4 * len(names)))
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    return ax


def forest(ax: Axes | None, centre: pd.Series, lower: pd.Series, upper: pd.Series) -> Axes:
    """A point and a bar for each entry of `centre`."""
    ax = rows_axes(ax, centre.index)
    _bars(ax, centre, lower, upper)
    return ax


def middle_95(ax: Axes, estimates: ArrayLike) -> None:
    """A point at the mean of each row of estimates, and a bar across its middle 95%."""
    values = np.asarray(estimates)
    _bars(ax, values.mean(axis=1), *np.quantile(values, [0.025, 0.975], axis=1))


def _bars(ax: Axes, centre: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
    rows = np.arange(np.size(centre))
    ax.hlines(rows, lower, upper, color=COLOURS[0], linewidth=2)
    ax.plot(np.asarray(centre), rows, "s", color=COLOURS[0], markersize=6)
