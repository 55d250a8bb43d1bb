"""Lesson 1.2: the same number of missing values, arranged in different ways."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.description.patterns import pattern_kind, patterns
from mdteach.numerics.arrays import Array
from mdteach.plots.canvas import clear_data
from mdteach.plots.theme import OBSERVED_TINT
from mdteach.widgets.controls import menu, slider, switch
from mdteach.widgets.explorer import Explorer, Settings

ROWS = 100
LAYOUTS = {
    "All in one variable": "one",
    "Dropout": "dropout",
    "Dropout and skipped visits": "both",
    "Scattered": "scattered",
}


def arrange(layout: str, count: int, variables: int) -> Array:
    """Place exactly `count` missing values in a table of `ROWS` rows, marked True."""
    rng = np.random.default_rng(1)
    gaps = np.zeros((ROWS, variables), dtype=bool)
    people = rng.permutation(ROWS)
    if layout == "one":
        gaps[people[:count], -1] = True
        return gaps

    # Each leaver misses between one visit and all but the first, until the count is reached.
    lost = {"dropout": count, "both": count // 2, "scattered": 0}[layout]
    missed = np.diff(rng.integers(1, variables, ROWS).cumsum().clip(max=lost), prepend=0)
    gaps[people] = np.arange(variables) >= variables - missed[:, None]

    free = ~gaps
    free[:, 0] = layout == "scattered"  # a study over time sees everyone at its first visit
    cells = rng.permutation(gaps.size)
    gaps.flat[cells[free.flat[cells]][: count - lost]] = True
    return gaps


class PatternExplorer(Explorer):
    """Choose how the missing values are arranged, and count the complete rows.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.PatternExplorer()
    >>> widget.controls["share"].value = 0.06
    """

    alt = (
        "Left: a grid of 100 rows with a column for each variable, and the missing values dark. "
        "Right: a bar chart of how many rows have no missing value, one, two and so on."
    )
    size = (8.4, 4.0)
    background_controls = ("variables",)

    def __init__(self) -> None:
        super().__init__(
            layout=menu("Arrangement", LAYOUTS, value="scattered"),
            share=slider("Missing", 0.05, 0.01, 0.08, 0.01, form=".0%"),
            variables=slider("Variables", 10, 4, 12, 1, live=False),
            sort=switch("Sort rows by pattern"),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The grid on the left, and the number missing in a row on the right."""
        self.left, self.right = figure.subplots(
            1, 2, width_ratios=(1.6, 1), gridspec_kw={"wspace": 0.08}
        )
        data = self._data(settings)
        plots.matrix(data, ax=self.left)
        clear_data(self.left)
        self.left.set_xticks(range(settings.variables), list(data), rotation=0, ha="center")
        self.left.set_xlabel("Variable, or visit")
        self.right.set(
            xlim=(-0.6, 4.6), ylim=(0, 105), xlabel="Missing values in the row", ylabel="Rows"
        )
        self.right.set_xticks(range(5), ["0", "1", "2", "3", "4+"])

    def draw(self, settings: Settings) -> str:
        """Lay out the missing values, and tabulate them."""
        data = self._data(settings)
        plots.matrix(data, sort_by="pattern" if settings.sort else None, ax=self.left)
        table = patterns(data)
        rows = np.bincount(table["gaps"].clip(upper=4), table["rows"], minlength=5).astype(int)
        self.right.bar(range(5), rows, color=[OBSERVED_TINT] + 4 * [plots.MISSING])
        for gaps, count in enumerate(rows):
            self.right.text(gaps, count + 1, str(count), ha="center", va="bottom")
        return (
            f"{table['gaps'] @ table['rows']} of the {data.size:,} values are missing, and "
            f"{rows[0]} of the {ROWS} rows are complete.\n"
            f"There are {len(table)} distinct patterns. Together they are {pattern_kind(data)}."
        )

    def _data(self, settings: Settings) -> pd.DataFrame:
        count = round(settings.share * ROWS * settings.variables)
        gaps = arrange(settings.layout, count, settings.variables)
        names = [str(column + 1) for column in range(settings.variables)]
        return pd.DataFrame(np.where(gaps, np.nan, 0.0), columns=names)
