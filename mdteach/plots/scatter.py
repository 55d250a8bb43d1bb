"""Scatter plots that show the rows an ordinary one would leave out."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon

from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import Studies
from mdteach.numerics.arrays import Array
from mdteach.plots.theme import (
    GREY,
    MISSING,
    OBSERVED,
    OBSERVED_TINT,
    axes,
    legend,
    literal,
    points,
    shortened,
    themed,
)


def numbers(data: pd.DataFrame, name: str) -> Array:
    """A numeric column as floats."""
    variable = Studies.of(data)[name]
    if variable.levels is not None:
        raise DataError(f"{name!r} holds labels, and this plot needs numbers. Try md.split_table.")
    return variable.values[0]


@themed
def cloud(
    data: pd.DataFrame,
    x: str,
    y: str,
    *,
    complete: pd.DataFrame | None = None,
    filled: pd.DataFrame | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the observed points, with the missing or the imputed ones beside them.

    Parameters
    ----------
    complete
        The same rows before deletion, which only a simulation can give.
    filled
        The same rows after imputation.

    Examples
    --------
    >>> import mdteach as md
    >>> scenario = md.scenarios.regression("X2|Y")
    >>> df, full = scenario.sample(1), scenario.sample(1, complete=True)
    >>> ax = md.plots.cloud(df, "X2", "Y", complete=full)
    """
    across, up = numbers(data, x), numbers(data, y)
    gaps = np.isnan(across) | np.isnan(up)
    ax = axes(ax)
    look = {"markersize": 3.2, "alpha": 0.5} if len(data) > 600 else {}
    points(ax, across[~gaps], up[~gaps], "observed", **look)
    for role, other in (("missing", complete), ("imputed", filled)):
        if other is not None:
            if len(other) != len(data):
                raise DataError(
                    f"The {role} values must come from the same {len(data):,} rows, not "
                    f"{len(other):,}."
                )
            # A triangle looks smaller than a dot of the same size, and its shape must be legible.
            style = look or ({"markersize": 6} if role == "imputed" else {})
            points(ax, numbers(other, x)[gaps], numbers(other, y)[gaps], role, **style)
    _name_axes(ax, x, y)
    legend(ax)
    return ax


@themed
def margin(data: pd.DataFrame, x: str, y: str, *, ax: Axes | None = None) -> Axes:
    """Plot y against x, and put the rows that lack one of them in the margin of the other.

    Two box plots in each margin compare those rows with the rest. If the missing values are
    completely at random, the boxes differ only by chance.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.margin(md.datasets.growth(), "age", "volume")
    """
    across, up = numbers(data, x), numbers(data, y)
    both = ~np.isnan(across) & ~np.isnan(up)
    ax = axes(ax, (7.2, 4.4))
    points(
        ax, across[both], up[both], "observed", alpha=0.5, label=f"Both observed ({both.sum():,})"
    )
    short_x, short_y = map(literal, shortened([x, y], 20))
    _draw_margin(ax, across, up, short_y, horizontal=True)
    _draw_margin(ax, up, across, short_x, horizontal=False)
    if neither := (np.isnan(across) & np.isnan(up)).sum():
        ax.plot([], [], linestyle="", label=f"Both missing ({neither:,}), not drawn")
    _name_axes(ax, x, y)
    legend(ax, ncols=2)
    return ax


def _name_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(literal(fill(str(x), 80)))
    ax.set_ylabel(literal(fill(str(y), 40)))


def _draw_box(
    ax: Axes, values: Array, at: float, half: float, colour: str, tint: str, horizontal: bool
) -> None:
    """A box plot whose whiskers reach the extremes. Axes.boxplot takes several times as long."""
    least, lower, median, upper, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    order = 1 if horizontal else -1
    corners = [(lower, at - half), (upper, at - half), (upper, at + half), (lower, at + half)]
    box = [corner[::order] for corner in corners]
    ax.add_patch(Polygon(box, facecolor=tint, edgecolor=colour, linewidth=1.3, zorder=2))
    whiskers = [[(least, at), (lower, at)], [(upper, at), (most, at)]]
    caps = [[(end, at - half / 2), (end, at + half / 2)] for end in (least, most)]
    lines = np.array([*whiskers, *caps, [(median, at - half), (median, at + half)]])[..., ::order]
    ax.add_collection(LineCollection(list(lines), colors=colour, linewidths=[1.3] * 4 + [2]))


def _draw_margin(ax: Axes, seen: Array, other: Array, other_name: str, horizontal: bool) -> None:
    """Draw `seen`, for the rows that lack `other`, just outside the range of `other`."""
    lone = seen[~np.isnan(seen) & np.isnan(other)]
    if not len(lone):
        return
    low, high = np.nanmin(other), np.nanmax(other)
    step = (0.06 if horizontal else 0.04) * (high - low or 1)
    strip = np.full(len(lone), low - 1.8 * step)
    x, y = (lone, strip) if horizontal else (strip, lone)
    points(ax, x, y, "missing", label=f"{other_name} missing ({len(lone):,})")
    paired = seen[~np.isnan(seen) & ~np.isnan(other)]
    for values, colours, offset in (
        (lone, (MISSING, "white"), 2.9),
        (paired, (OBSERVED, OBSERVED_TINT), 4.0),
    ):
        if len(values):
            _draw_box(ax, values, low - offset * step, 0.375 * step, *colours, horizontal)
    (ax.axhline if horizontal else ax.axvline)(low - step, color=GREY, linewidth=0.8)
    # The margin is not part of the scale, so it has no ticks.
    axis = ax.yaxis if horizontal else ax.xaxis
    ticks = np.asarray(axis.get_major_locator().tick_values(low, high))
    axis.set_ticks(ticks[(ticks > low - step) & (ticks < high + step)])
