"""Pictures of where the missing values are."""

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
    themed,
)

SHADES = LinearSegmentedColormap.from_list("gaps", [OBSERVED_TINT, MISSING])
MOST_STRIPES = 2_000


@themed
def matrix(
    data: pd.DataFrame, columns: Names = None, *, sort_by: Names = None, ax: Axes | None = None
) -> Axes:
    """Draw the data as a grid with a stripe for each row, and the missing values dark.

    `sort_by` orders the rows by some columns, or by "pattern". In long data frames a stripe
    stands for several rows, and its shade for the share of them that is missing.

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

    ax = axes(ax)
    rows, width = gaps.shape
    starts = np.linspace(0, rows, min(rows, MOST_STRIPES), endpoint=False).astype(int)
    shares = np.add.reduceat(gaps.to_numpy(float), starts) / np.diff([*starts, rows])[:, None]
    ax.pcolormesh(
        np.arange(width + 1) - 0.5,
        np.r_[starts, rows] + 0.5,
        shares,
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
    legend(
        ax,
        handles=[
            Patch(color=OBSERVED_TINT, label="Observed"),
            Patch(color=MISSING, label="Missing"),
        ],
    )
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
    ax = axes(ax, (7.2, 1.7 + 0.3 * shown))
    seen, unseen = np.nonzero(~flags[:most]), np.nonzero(flags[:most])
    size = min(11, 260 / data.shape[1])
    points(ax, seen[1], seen[0], "observed", markersize=size, alpha=1)
    points(
        ax, unseen[1], unseen[0], "missing", markersize=0.85 * size, markeredgewidth=2.4, alpha=1
    )
    for row in range(0, shown, 2):
        ax.axhspan(row - 0.5, row + 0.5, color=OBSERVED, alpha=0.06, linewidth=0)
    ax.set_yticks(range(shown), [f"{n:,} ({_percent(n / len(data))})" for n in counts[:most]])
    others = f"\n({counts[most:].sum():,} more in other patterns)" if len(counts) > most else ""
    ax.set(xlim=(-0.5, data.shape[1] - 0.5), ylim=(shown - 0.5, -0.5), ylabel="Rows" + others)
    _label_variables(ax, data.isna())
    legend(ax, markerscale=0.7)
    return ax


def _label_variables(ax: Axes, gaps: pd.DataFrame) -> None:
    inches_each = ax.bbox.width / ax.figure.dpi / gaps.shape[1]
    crowded = 0.08 * max(5, *(len(str(name)) for name in gaps)) > inches_each
    between = " " if crowded else "\n"
    labels = [f"{literal(name)}{between}({_percent(share)})" for name, share in gaps.mean().items()]
    slant: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    )
    ax.tick_params(length=0, bottom=False, left=False)
    ax.set_xticks(range(len(labels)), labels, fontsize=9.5, **slant)
    ax.set_xlabel(f"{literal(gaps.columns.name or 'Variable')} (share missing)")
    ax.spines[["left", "bottom"]].set_visible(False)


def _percent(share: float) -> str:
    """Never round a few to none, or most to all."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.01 else f"{share:.0%}"
