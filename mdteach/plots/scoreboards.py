"""The scoreboard as a grid of verdicts."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle

from mdteach.plots.theme import GREY, axes, legend, literal, themed
from mdteach.simulation.scenarios import STANDARD
from mdteach.simulation.scoreboard import Scoreboard

MOST_BIAS = 0.25  # in SDs of the estimates
MOST_MISCOVERAGE = 0.025  # either side of 95%
# symbol: (verdict, colour)
VERDICTS = {
    "✓": ("Sound", "#E3E1F1"),
    "!": ("Wrong coverage", "#FDF1CF"),
    "✗": ("Biased", "#F2BF5E"),
    "?": ("Undecided: too few studies", "#F4F4F4"),
}


def verdicts(board: Scoreboard, term: str = "X2") -> pd.DataFrame:
    """The symbol in each cell of the board."""
    bias_excess = board.grid("bias", term).abs() - MOST_BIAS * board.grid("sd", term)
    bias_margin = 2 * board.grid("bias_mcse", term)
    coverage_excess = (board.grid("coverage", term) - 0.95).abs() - MOST_MISCOVERAGE
    # A short run in which every interval covers would otherwise have no error at all.
    least_error = np.sqrt(0.95 * 0.05 / board.reps)
    coverage_margin = 2 * board.grid("coverage_mcse", term).clip(lower=least_error)
    shown = {
        "✗": bias_excess > bias_margin,
        "!": coverage_excess > coverage_margin,
        "✓": (bias_excess < -bias_margin) & (coverage_excess < -coverage_margin),
    }
    symbols = np.select(list(shown.values()), list(shown), "?")
    return pd.DataFrame(symbols, bias_excess.index, bias_excess.columns)


@themed
def scoreboard(board: Scoreboard, term: str = "X2", *, ax: Axes | None = None) -> Axes:
    """Draw bias, coverage and interval width for each method in each scenario.

    A method is sound if its bias is under a quarter of its SD and its coverage is between 92.5%
    and 97.5%. It is marked as sound, as biased or as having the wrong coverage only if the run
    shows that by more than two Monte Carlo errors. Any other cell is marked as undecided.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.scoreboard(md.scoreboard("2.1", reps=20))
    """
    bias, coverage, width = (board.grid(name, term) for name in ("bias", "coverage", "width"))
    symbols = verdicts(board, term).to_numpy()

    rows, columns = bias.shape
    # Shallow rows, so that the whole board is enlarged on a slide and not shrunk.
    ax = axes(ax, (8.4, 1.45 + 0.43 * rows))
    for (i, j), symbol in np.ndenumerate(symbols):
        _, colour = VERDICTS[symbol]
        ax.add_patch(
            Rectangle((j - 0.5, i - 0.5), 1, 1, facecolor=colour, edgecolor="white", linewidth=2)
        )
        ax.text(j - 0.4, i, symbol, ha="center", va="center", size=12, weight="bold")
        ax.text(
            j + 0.08,
            i - 0.17,
            f"{bias.iat[i, j]:+z.2f}  {coverage.iat[i, j]:.0%}",
            ha="center",
            va="center",
            size=11,
        )
        ax.text(
            j + 0.08,
            i + 0.25,
            f"width {width.iat[i, j]:.2f}",
            ha="center",
            va="center",
            size=9.5,
            color="#444444",
        )
    headings = [
        STANDARD[name].replace(" missing ", " missing\n").replace(" (", "\n(") for name in bias
    ]
    ax.set_xticks(range(columns), headings, size=9.5)
    ax.set_yticks(range(rows), [literal(name) for name in bias.index])
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(f"Bias, coverage and width for {literal(term)}, over {board.reps:,} studies")
    keys = [
        Patch(facecolor=colour, edgecolor=GREY, linewidth=0.5, label=f"{symbol} {name}")
        for symbol, (name, colour) in VERDICTS.items()
    ]
    legend(ax, handles=keys)
    return ax
