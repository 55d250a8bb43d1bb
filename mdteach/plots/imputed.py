"""Diagnostics of multiple imputation."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mdteach.inputs.arguments import one_of, whole_number
from mdteach.inputs.errors import DataError
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.imputations import Imputations
from mdteach.numerics.arrays import Array
from mdteach.plots.theme import IMPUTED, OBSERVED, ROLES, axes, legend, literal, points, themed
from mdteach.plots.thinning import thinned

MOST_POINTS = 500
MOST_SMOOTHED = 2000


@themed
def traces(
    imp: Imputations, variable: str, *, statistic: str = "mean", ax: Axes | None = None
) -> Axes:
    """Draw the "mean" or "sd" of a variable's imputed values in each chain, round by round.

    Chains that have settled weave through each other, with no trend.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.traces(md.mice(md.datasets.growth(), m=5, rng=1), "volume")
    """
    one_of("statistic", statistic, ["mean", "sd"])
    one_of("variable with a trace,", variable, imp.draws.traces)
    lines, ax = imp.traces.loc[variable, statistic].unstack("chain"), axes(ax, (7.2, 3.0))
    ax.plot(
        lines.index, lines.to_numpy(), "^-", color=IMPUTED, linewidth=1, markersize=3, alpha=0.6
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(
        xlabel="Iteration",
        ylabel=f"{'Mean' if statistic == 'mean' else 'SD'} of imputed {literal(variable)}",
    )
    if statistic == "mean" and np.isfinite(imp.rhat[variable]):
        ax.set_title(f"R-hat {imp.rhat[variable]:.2f}", loc="right", weight="normal", size=10)
    return ax


@themed
def densities(imp: Imputations, variable: str, *, most: int = 10, ax: Axes | None = None) -> Axes:
    """Draw the distribution of the observed values, and of those imputed in each of `most` sets.

    Under MAR the two may rightly differ. Look for what is implausible, not for a match.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.densities(md.mice(md.datasets.growth(), m=5, rng=1), "hair")
    """
    (column, seen, drawn), ax = _values(imp, variable, most), axes(ax)
    if column.kind == "continuous":
        # One bandwidth for all, so that the curves differ only as the values do.
        width = 0.9 * (seen.std() or 1) * max(len(drawn[0]), 20) ** -0.2
        draw, marked = partial(_density, ax, width), 40
        ax.set(ylabel="Density", yticks=[])
    else:
        grid = np.unique(np.concatenate([seen, *drawn]))
        draw, marked = partial(_shares, ax, grid), 1
        ax.set_xticks(grid, _labels(column, grid))
        ax.set_ylabel("Share of the values")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    thin = {"color": IMPUTED, "marker": "^", "linewidth": 1, "markersize": 4, "alpha": 0.6}
    for k, values in enumerate(filter(len, drawn)):
        draw(values, **thin, markevery=(k % marked, marked), label="_" if k else "Imputed")
    if len(seen):
        draw(seen, color=OBSERVED, marker="o", linewidth=2.5, markevery=marked, label="Observed")
    ax.set(xlabel=literal(variable), ylim=(0, None))
    legend(ax)
    return ax


@themed
def strip(imp: Imputations, variable: str, *, most: int = 10, ax: Axes | None = None) -> Axes:
    """Draw the observed values in one strip, and each set of imputed values in another.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.strip(md.mice(md.datasets.growth(), m=5, rng=1), "volume")
    """
    import seaborn as sns

    (column, seen, drawn), ax = _values(imp, variable, most), axes(ax)
    for role, first, sets in (("observed", 0, [seen]), ("imputed", 1, drawn)):
        shown = [thinned(np.sort(values), MOST_POINTS) for values in sets]
        across = first + np.repeat(np.arange(len(shown)), [len(values) for values in shown])
        up = np.concatenate(shown)
        if column.kind != "continuous":  # seaborn jitters only across
            up = up + np.random.default_rng(0).uniform(-0.2, 0.2, len(up))
        look = {"color": ROLES[role]["color"], "marker": ROLES[role]["marker"], "alpha": 0.5}
        with _steady_jitter():
            sns.stripplot(x=across, y=up, native_scale=True, jitter=0.28, size=3.5, ax=ax, **look)
        points(ax, [], [], role, markersize=3.5, alpha=0.5)  # for the legend
    if column.kind != "continuous":
        ax.set_yticks(np.unique(seen), _labels(column, np.unique(seen)))
    ax.set_xticks(range(len(drawn) + 1), ["Data", *map(str, range(1, len(drawn) + 1))])
    ax.set(xlabel="Imputation", ylabel=literal(variable))
    legend(ax, markerscale=1.6)
    return ax


def _values(imp: Imputations, name: str, most: int) -> tuple[Variable, Array, list[Array]]:
    if not isinstance(imp, Imputations):
        raise DataError(
            "This plot needs imputations: the result of md.mice, or a fit's .imputations."
        )
    one_of("imputed variable", name, imp.draws.values)
    whole_number("most", most, 1, 1000)
    column = imp.draws.studies[name]
    return (
        column,
        column.values[~column.gaps],
        [row[~np.isnan(row)] for row in imp.draws.values[name][0, :most]],
    )


def _labels(column: Variable, values: Array) -> list[str]:
    return [literal(column.levels[int(v)]) if column.levels else f"{v:g}" for v in values]


def _density(ax: Axes, width: float, values: Array, **style: Any) -> None:
    import seaborn as sns

    values = thinned(np.sort(values), MOST_SMOOTHED)
    if np.ptp(values) < width / 100:  # seaborn draws nothing for values that do not vary
        values = values.mean() + np.array([-width, width]) / 100
    sns.kdeplot(x=values, bw_method=width / values.std(ddof=1), cut=2, ax=ax, **style)


def _shares(ax: Axes, levels: Array, values: Array, **style: Any) -> None:
    ax.plot(levels, (values[:, None] == levels).mean(axis=0), **style)


@contextmanager
def _steady_jitter() -> Iterator[None]:
    """Seaborn jitters from NumPy's global generator. Seed it, and give the user's state back."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
