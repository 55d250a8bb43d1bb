"""Curves and surfaces of the log-likelihood."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from scipy.special import chdtri

from mdteach.inputs.arguments import one_of, whole_number
from mdteach.inputs.errors import DataError
from mdteach.methods.likelihood.maximised import FIMLResult
from mdteach.methods.likelihood.observed import Likelihood
from mdteach.numerics.arrays import Array
from mdteach.plots.forests import choose_term
from mdteach.plots.theme import (
    COLOURS,
    DASHES,
    GREY,
    INK,
    MARKERS,
    MISSING,
    OBSERVED,
    TRUTH,
    axes,
    legend,
    literal,
    themed,
)
from mdteach.plots.thinning import thinned
from mdteach.results.result import Result

Fits = Result | Mapping[str, Result]
Limits = tuple[float, float]
HILL = LinearSegmentedColormap.from_list("hill", ["#FFFFFF", "#E3E1F1", "#A9A2D4"])
BELOW_PEAK = "Log-likelihood, minus its maximum"


def likelihood_of(fit: Result) -> Likelihood:
    """The function that a fit maximised."""
    if not isinstance(fit, FIMLResult):
        raise DataError(
            "This plot needs a result of md.fiml. For the complete cases' likelihood, give it "
            "data.dropna()."
        )
    return fit.likelihood


@themed
def loglik(
    fits: Fits,
    term: str | None = None,
    *,
    profile: bool = True,
    limits: Limits | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the log-likelihood of one term, for one fit from `md.fiml` or for several by name.

    With `profile`, the other parameters are estimated again at each value, and the curve is above
    the dotted line within the 95% likelihood interval. Otherwise they stay at their estimates.

    Examples
    --------
    >>> import mdteach as md
    >>> df, f = md.scenarios.regression("X2|Y").sample(1), "Y ~ X1 + X2"
    >>> ax = md.plots.loglik({"All": md.fiml(f, df), "Listwise": md.fiml(f, df.dropna())})
    """
    named = _by_name(fits)
    term = choose_term(term, next(iter(named.values())).terms)
    grid, ax = np.linspace(*(limits or span(named, term)), 61), axes(ax)
    for k, (name, fit) in enumerate(named.items()):
        heights = _heights(fit, {term: grid}, profile)
        ax.plot(grid, heights, color=COLOURS[k % 5], linestyle=DASHES[k % 5], label=literal(name))
        ax.plot(fit.params[term], 0, MARKERS[k % 5], color=COLOURS[k % 5])
    if profile:
        ax.axhline(
            -chdtri(1, 0.05) / 2, color=GREY, linestyle=":", linewidth=1.2, label="95% cut-off"
        )
    ax.set(xlabel=literal(term), ylabel=BELOW_PEAK, ylim=(-6, 0.4), xlim=grid[[0, -1]])
    legend(ax)
    return ax


@themed
def curvature(fit: Result, term: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a profile log-likelihood with its parabola, which falls by 1/2 in one standard error.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.curvature(md.fiml("weight ~ volume", md.datasets.growth()))
    """
    term = choose_term(term, fit.terms)
    ax = loglik({"Profile": fit}, term, ax=ax)
    estimate, se, z = fit.params[term], fit.bse[term], np.linspace(-3.5, 3.5, 71)
    ax.plot(estimate + se * z, -(z**2) / 2, color=COLOURS[1], linestyle="--", label="Parabola")
    arrow = {"arrowstyle": "<->", "color": INK, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", (estimate, -0.5), (estimate + se, -0.5), arrowprops=arrow)
    ax.text(estimate + se / 2, -0.7, f"SE {se:.3g}", ha="center", va="top")
    ax.vlines(estimate, -6, 0, color=GREY, linewidth=0.8)
    legend(ax)
    return ax


@themed
def loglik_surface(
    fits: Fits,
    terms: tuple[str, str] | None = None,
    *,
    truth: Mapping[str, float] | None = None,
    limits: tuple[Limits, Limits] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw contours of the profile log-likelihood of two terms (by default the last two).

    One fit is drawn as a hill. Several, by name, are each drawn as their 50% and 95% regions.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.loglik_surface(md.fiml("weight ~ height + volume", md.datasets.growth()))
    """
    named = _by_name(fits)
    across, up = two_terms(terms, next(iter(named.values())))
    ax = axes(ax, (6.0, 4.6))
    for k, (name, fit) in enumerate(named.items()):
        window = (span({name: fit}, across), span({name: fit}, up))
        if len(named) == 1:
            hill(ax, fit, (across, up), limits or window)
        else:
            x, y, heights = surface(fit, (across, up), window)
            levels = -chdtri(2, [0.05, 0.5]) / 2
            ax.contourf(x, y, heights, [levels[0], 1], colors=COLOURS[k % 5], alpha=0.1)
            ax.contour(
                x,
                y,
                heights,
                levels,
                colors=COLOURS[k % 5],
                linestyles=[DASHES[k % 5]],
                linewidths=[1.8, 0.8],
            )
        ax.plot(
            *fit.params[[across, up]], MARKERS[k % 5], color=COLOURS[k % 5], label=literal(name)
        )
    if truth is not None:
        ax.plot(truth[across], truth[up], "*", color=TRUTH["color"], markersize=13, label="Truth")
    if limits:
        ax.set(xlim=limits[0], ylim=limits[1])
    ax.set(xlabel=literal(across), ylabel=literal(up))
    legend(ax)
    return ax


@themed
def contributions(
    fit: Result,
    term: str | None = None,
    *,
    most: int = 40,
    limits: Limits | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the log-likelihood of up to `most` rows as one term varies, relative to its estimate.

    A flat line is a row that says nothing about the term. The other parameters stay fixed.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.contributions(md.fiml("weight ~ volume", md.datasets.growth()))
    """
    likelihood, term = likelihood_of(fit), choose_term(term, fit.terms)
    whole_number("most", most, 1, 1000)
    gaps = likelihood.data.isna().any(axis="columns").to_numpy()
    rows = thinned(np.arange(len(gaps)), most)
    grid, ax = np.linspace(*(limits or span({"": fit}, term)), 41), axes(ax)
    curves = (
        np.array([likelihood.rows({term: value})[rows] for value in grid]) - likelihood.rows()[rows]
    )
    for label, colour, dash, chosen in (
        ("Complete row", OBSERVED, "-", ~gaps[rows]),
        ("Row with a missing value", MISSING, "--", gaps[rows]),
    ):
        lines = ax.plot(grid, curves[:, chosen], dash, color=colour, linewidth=1.2, alpha=0.8)
        for line in lines[:1]:
            line.set_label(label)
    ax.set(xlabel=literal(term), ylabel="Change in the row's log-likelihood")
    legend(ax)
    return ax


def surface(
    fit: Result, terms: tuple[str, str], limits: tuple[Limits, Limits]
) -> tuple[Array, Array, Array]:
    """The profile log-likelihood on a fine grid, by a spline through a coarse one."""
    from scipy.interpolate import RectBivariateSpline

    (x, y), (fine_x, fine_y) = ([np.linspace(*ends, n) for ends in limits] for n in (11, 121))
    heights = _heights(fit, {terms[0]: x[:, None], terms[1]: y}, profile=True)
    return fine_x, fine_y, RectBivariateSpline(x, y, heights, kx=5, ky=5)(fine_x, fine_y).T


def hill(ax: Axes, fit: Result, terms: tuple[str, str], limits: tuple[Limits, Limits]) -> None:
    """Shade a profile log-likelihood, with contours that a parabola would space evenly."""
    x, y, heights = surface(fit, terms, limits)
    closeness = -np.sqrt(np.maximum(-heights, 0))
    levels = np.linspace(min(closeness.min(), -1e-6), 0, 15)
    ax.contourf(x, y, closeness, levels, cmap=HILL)
    ax.contour(
        x, y, closeness, levels[1:-1], colors=COLOURS[0], linewidths=0.5, linestyles="-", alpha=0.3
    )


def span(fits: Mapping[str, Result], term: str) -> Limits:
    """Values of a term that hold every fit's peak."""
    ends = [fit.params[term] + k * fit.bse[term] for fit in fits.values() for k in (-3.5, 3.5)]
    return min(ends), max(ends)


def two_terms(terms: tuple[str, str] | None, fit: Result) -> tuple[str, str]:
    """The pair asked for, or else the last two."""
    pair = tuple(terms or fit.terms[-2:])
    if len(pair) != 2 or pair[0] == pair[1]:
        raise DataError(f"A surface needs two different terms, not {pair}.")
    for term in pair:
        one_of("term", term, fit.terms)
    return pair[0], pair[1]


def _by_name(fits: Fits) -> dict[str, Result]:
    named = dict(fits) if isinstance(fits, Mapping) else {"Maximum likelihood": fits}
    for fit in named.values():
        likelihood_of(fit)
    return named


def _heights(fit: Result, values: dict[str, Array], profile: bool) -> Array:
    likelihood = likelihood_of(fit)
    return np.asarray((likelihood.profile if profile else likelihood)(values) - likelihood.maximum)


def iterates(fit: Result, history: pd.DataFrame | None) -> pd.DataFrame:
    """A fit's history, or a learner's own, with the log-likelihood of each iterate."""
    likelihood = likelihood_of(fit)
    assert isinstance(fit, FIMLResult)
    table = pd.DataFrame(fit.history if history is None else history).reset_index(drop=True)
    table = table.drop(columns="loglik", errors="ignore")
    if table.empty or not np.isfinite(table.to_numpy(float)).all():
        raise DataError("history must have a row of finite parameters for each iteration.")
    logliks = likelihood({name: column.to_numpy() for name, column in table.items()})
    if not np.isfinite(logliks).all():
        raise DataError(
            f"Iteration {np.isinf(logliks).argmax()} has a variance that is not positive."
        )
    return table.assign(
        **{k: v for k, v in likelihood.estimates.items() if k not in table}, loglik=logliks
    )
