"""One look for the whole course. Colours are Okabe and Ito's, and never the only cue."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator
from numpy.typing import ArrayLike

from mdteach.inputs.tables import takes_tables

OBSERVED, MISSING, IMPUTED = "#0072B2", "#D55E00", "#009E73"
OBSERVED_TINT = "#B9D8EA"  # for areas, so that missing values differ in darkness as well as in hue
INK, GREY = "#222222", "#767676"
# For anything else, such as methods or arms, so that the three above keep their meaning.
COLOURS = ("#332288", "#E69F00", "#CC79A7", "#56B4E9", GREY)
MARKERS = ("s", "D", "v", "P", "h")
DASHES: tuple[Any, ...] = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
TRUTH: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1.3}

ROLES: dict[str, dict[str, Any]] = {
    "observed": {"color": OBSERVED, "marker": "o", "markeredgewidth": 0},
    "missing": {"color": MISSING, "marker": "x", "markeredgewidth": 1.1},
    "imputed": {"color": IMPUTED, "marker": "^", "markeredgewidth": 0},
}

THEME: dict[Any, Any] = {
    "figure.figsize": (7.2, 3.8),
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 10.5,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "lines.linewidth": 2,
    "hatch.linewidth": 0.8,
}


def use_theme() -> None:
    """Give your own matplotlib figures the course's look.

    Examples
    --------
    >>> import mdteach as md
    >>> import matplotlib.pyplot as plt
    >>> with plt.rc_context():  # without this, the look stays for the rest of the notebook
    ...     md.plots.use_theme()
    ...     ax = plt.subplots()[1]
    >>> ax.spines["top"].get_visible()
    False
    """
    mpl.rcParams.update(THEME)


def themed[**P, T](draw: Callable[P, T]) -> Callable[P, T]:
    """Run a drawing function under the theme, leaving the user's settings as they were."""

    @takes_tables
    @functools.wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        # Not rc_context: it would also undo the settings of a backend that loads meanwhile.
        before = {key: mpl.rcParams[key] for key in THEME}
        use_theme()
        try:
            return draw(*args, **kwargs)
        finally:
            mpl.rcParams.update(before)

    return wrapper


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """The axes given, or those of a new figure."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size)[1]


def points(ax: Axes, x: ArrayLike, y: ArrayLike, role: str, **style: Any) -> Line2D:
    """Plot points in the colour and marker of a role: "observed", "missing" or "imputed".

    Examples
    --------
    >>> import mdteach as md
    >>> import matplotlib.pyplot as plt
    >>> ax = plt.subplots()[1]
    >>> md.plots.points(ax, [1, 2], [3, 4], "imputed").get_marker()
    '^'
    """
    look: dict[str, Any] = {
        "linestyle": "",
        "markersize": 4.5,
        "alpha": 0.7,
        "label": role.capitalize(),
    }
    return ax.plot(x, y, **(look | ROLES[role] | style))[0]


def legend(ax: Axes, **options: Any) -> Legend:
    """Put the legend in one row above the axes, where it covers no data. A title moves up.

    Examples
    --------
    >>> import mdteach as md
    >>> import matplotlib.pyplot as plt
    >>> ax = plt.subplots()[1]
    >>> line = md.plots.points(ax, [1, 2], [3, 4], "observed")
    >>> md.plots.legend(ax).get_texts()[0].get_text()
    'Observed'
    """
    handles = options.get("handles") or ax.get_legend_handles_labels()[0]
    place: dict[str, Any] = {
        "loc": "lower left",
        "bbox_to_anchor": (0, 1),
        "ncols": min(len(handles), 4) or 1,
    }
    spacing = {"borderaxespad": 0.1, "borderpad": 0.2, "columnspacing": 1.3, "handletextpad": 0.5}
    options = place | spacing | options
    if title := ax.get_title("left"):
        ax.set_title(title, pad=8 + 15 * -(-len(handles) // options["ncols"]))
    return ax.legend(**options)


def plain_log_scale(ax: Axes) -> None:
    """Make the horizontal axis logarithmic, labelled 1, 2, 5, 10 and not in powers."""
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter("")


def shortened(names: Iterable[object], most: int) -> list[str]:
    """Long names without their middles, as far as that leaves them distinct."""
    whole = list(map(str, names))
    for kept in range(most // 2, max(map(len, whole)) // 2, 4):
        short = [f"{n[:kept]}…{n[-kept:]}" if len(n) > 2 * kept + 1 else n for n in whole]
        if len(set(short)) == len(set(whole)):
            return short
    return whole


def literal(name: object) -> str:
    """A name from the data, kept from being read as mathematics or as a hidden label."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
