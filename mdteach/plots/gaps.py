"""Pictures of where the missing values are."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from mdteach.inputs.arguments import Names, whole_number
from mdteach.inputs.studies import select
from mdteach.methods.description.patterns import count_patterns
from mdteach.plots.theme import (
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

SHADES = LinearSegmentedColormap.from_list("gaps", [OBSERVED_TINT, MISSING])
# Past this many rows they share stripes, since thinner ones would fall between the pixels.
MOST_ROWS, SHARED_STRIPES = 300, 200
FAINTEST = 0.2  # the shade of a stripe with any missing value
LONGEST_NAME = 30
# In inches: a letter's width, and how far apart slanted names and upright ones must be.
LETTER, SLANTED, UPRIGHT = 0.08, 0.19, 0.125


@themed
def matrix(
    data: pd.DataFrame, columns: Names = None, *, sort_by: Names = None, ax: Axes | None = None
) -> Axes:
    """Draw the data as a grid with a stripe for each row, and the missing values dark.

    `sort_by` orders the rows by some columns, or by "pattern". Past 300 rows a stripe stands for
    several, and is darker the more of them are missing. A single missing value still shows.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.matrix(md.datasets.growth(), sort_by="age")
    """
    gaps = select(data, columns).isna()
    label = "Row"
    if isinstance(sort_by, str) and sort_by == "pattern" and sort_by not in data.columns:
        flags = gaps.to_numpy()
        gaps = gaps.iloc[np.lexsort(flags.T[np.argsort(-flags.sum(axis=0))])]
        label = "Row, sorted by pattern"
    elif sort_by is not None:
        keys = select(data, sort_by).reset_index(drop=True)
        gaps = gaps.iloc[keys.sort_values(list(keys), kind="stable").index]
        label = f"Row, sorted by {literal(', '.join(map(str, keys)))}"

    ax = axes(ax, _figure_size(gaps, 3.8))
    rows, width = gaps.shape
    starts = np.arange(0, rows, 1 if rows <= MOST_ROWS else math.ceil(rows / SHARED_STRIPES))
    shares = np.add.reduceat(gaps.to_numpy(), starts, dtype=int) / np.diff([*starts, rows])[:, None]
    ax.pcolormesh(
        np.arange(width + 1) - 0.5,
        np.r_[starts, rows] + 0.5,
        np.where(shares > 0, FAINTEST + (1 - FAINTEST) * shares, 0),
        cmap=SHADES,
        vmin=0,
        vmax=1,
        antialiased=False,
    )
    ax.vlines(
        np.arange(width - 1) + 0.5, 0.5, rows + 0.5, color="white", linewidth=min(2, 30 / width)
    )
    ax.set(ylim=(rows + 0.5, 0.5), ylabel=label)
    ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    _label_variables(ax, gaps)
    key = {"Observed": 0.0, "Missing in some rows": 0.5, "Missing": 1.0}
    if not (shares % 1).any():
        del key["Missing in some rows"]
    legend(ax, handles=[Patch(color=SHADES(shade), label=text) for text, shade in key.items()])
    return ax


@themed
def aggregate(
    data: pd.DataFrame, columns: Names = None, *, most: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw the `most` commonest patterns of missing values, with how many rows have each.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.aggregate(md.datasets.nhanes())
    """
    data = select(data, columns)
    whole_number("most", most, 1, 100)
    flags, counts = count_patterns(data)
    shown = min(most, len(counts))
    ax = axes(ax, _figure_size(data, 1.7 + 0.3 * shown))
    seen, unseen = np.nonzero(~flags[:most]), np.nonzero(flags[:most])
    size = min(11, max(4, 260 / data.shape[1]))
    points(ax, seen[1], seen[0], "observed", markersize=size, alpha=1)
    cross = {"markersize": 0.85 * size, "markeredgewidth": max(0.22 * size, 1)}
    points(ax, unseen[1], unseen[0], "missing", alpha=1, **cross)
    for row in range(0, shown, 2):
        ax.axhspan(row - 0.5, row + 0.5, color=OBSERVED, alpha=0.06, linewidth=0)
    ax.set_yticks(range(shown), [f"{n:,} ({_percent(n / len(data))})" for n in counts[:most]])
    others = f"\n({counts[most:].sum():,} more in other patterns)" if len(counts) > most else ""
    ax.set(xlim=(-0.5, data.shape[1] - 0.5), ylim=(shown - 0.5, -0.5), ylabel="Rows" + others)
    _label_variables(ax, data.isna())
    legend(ax, markerscale=0.7)
    return ax


def _figure_size(data: pd.DataFrame, height: float) -> tuple[float, float]:
    """Wider for many variables, and taller for long names."""
    letters = max(map(len, shortened(data.columns, LONGEST_NAME)))
    width = min(max(7.2, 1.5 + UPRIGHT * data.shape[1] / 0.9), 12)
    return width, height + 0.7 * LETTER * max(0, letters - 12)


def _label_variables(ax: Axes, gaps: pd.DataFrame) -> None:
    names, shares = shortened(gaps.columns, LONGEST_NAME), gaps.mean().tolist()
    inches_each = ax.bbox.width / ax.figure.dpi / len(names)
    crowded = LETTER * max(5, *map(len, names)) > inches_each
    look: dict[str, Any] = {"fontsize": 9.5}
    if inches_each < SLANTED:
        look = {"fontsize": 8, "rotation": 90}
    elif crowded:
        look |= {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    # The layout has yet to widen the axes, which start with a wide margin.
    step = math.ceil(UPRIGHT / (1.15 * inches_each))
    named, between = range(0, len(names), step), " " if crowded else "\n"
    labels = [f"{literal(names[k])}{between}({_percent(shares[k])})" for k in named]
    ax.tick_params(length=0 if step == 1 else 3, bottom=step > 1, left=False)
    ax.set_xticks(named, labels, **look)
    some = f"; one in {step} is named" if step > 1 else ""
    ax.set_xlabel(f"{literal(gaps.columns.name or 'Variable')} (share missing{some})")
    ax.spines[["left", "bottom"]].set_visible(False)


def _percent(share: float) -> str:
    """Never round a few to none, or most to all."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"
