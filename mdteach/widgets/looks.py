"""How a widget tells several methods apart, across its panels."""

from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mdteach.plots.theme import COLOURS, MARKERS, TRUTH

LOOKS: list[dict[str, Any]] = [
    {"color": colour, "marker": marker, "markersize": 5, "linewidth": 1.5}
    for colour, marker in zip(COLOURS, MARKERS, strict=True)
]


def legend_below(figure: Figure, methods: Iterable[str]) -> None:
    """Name the look of each method, and that of the truth."""
    handles = [Line2D([], [], **LOOKS[k], label=name) for k, name in enumerate(methods)]
    handles.append(Line2D([], [], **TRUTH, label="Truth"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
