"""Repeated measures: a line for each subject."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mdteach.inputs.arguments import whole_number
from mdteach.inputs.errors import DataError
from mdteach.inputs.repeated.visits import Visits, ordered_visits
from mdteach.inputs.studies import Studies
from mdteach.numerics.arrays import Array, observed_mean
from mdteach.plots.scatter import numbers
from mdteach.plots.theme import INK, OBSERVED, ROLES, axes, legend, literal, points, themed


@themed
def trajectories(
    data: pd.DataFrame,
    y: str,
    *,
    subject: str,
    time: str,
    complete: pd.DataFrame | None = None,
    filled: pd.DataFrame | None = None,
    most: int = 30,
    mean: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the course of up to `most` subjects, evenly spaced in the order of their identifiers.

    Parameters
    ----------
    data, y, subject, time
        Long data, and the columns that hold the outcome, the subject and the visit.
    complete, filled
        The same subjects before deletion, or after imputation. Dotted lines lead to those values.
    mean
        Also draw the mean at each visit of all who were seen at it.

    Examples
    --------
    >>> import mdteach as md
    >>> ax = md.plots.trajectories(md.datasets.trial(), "y", subject="id", time="month")
    """
    whole_number("most", most, 1, 1_000_000)
    visits, values = _wide(data, y, subject, time)
    ax = axes(ax)
    if pd.api.types.is_numeric_dtype(visits.times):
        when = visits.times.to_numpy(float)
    else:
        when = np.arange(len(visits.times), dtype=float)
    if len(when) <= 15 or not pd.api.types.is_numeric_dtype(visits.times):
        ax.set_xticks(when, [literal(t) for t in visits.times])

    chosen = np.unique(np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int))
    gaps, times = np.isnan(values[chosen]), np.tile(when, (len(chosen), 1))
    _lines(ax, times, values[chosen], color=OBSERVED, alpha=0.4)
    points(ax, times[~gaps], values[chosen][~gaps], "observed", markersize=4)
    for role, other in (("missing", complete), ("imputed", filled)):
        if other is None:
            continue
        layout, hidden = _wide(other, y, subject, time)
        if not (layout.subjects.equals(visits.subjects) and layout.times.equals(visits.times)):
            raise DataError(f"The {role} values must come from the same subjects and visits.")
        hidden, touches_gap = hidden[chosen], gaps[:, :-1] | gaps[:, 1:]
        steps = [
            np.stack([a[:, :-1][touches_gap], a[:, 1:][touches_gap]], axis=1)
            for a in (times, hidden)
        ]
        _lines(ax, *steps, color=ROLES[role]["color"], linestyle=":", alpha=0.8)
        points(ax, times[gaps], hidden[gaps], role, markersize=5, alpha=0.9)
    if mean:
        ax.plot(
            when,
            observed_mean(values, axis=0)[0],
            color=INK,
            linewidth=2.5,
            label="Mean of those seen",
        )
    ax.set(xlabel=literal(time), ylabel=literal(y))
    legend(ax)
    return ax


def _wide(data: pd.DataFrame, y: str, subject: str, time: str) -> tuple[Visits, Array]:
    visits = ordered_visits(Studies.of(data), subject, time)
    return visits, np.append(numbers(data, y), np.nan)[visits.grid()]


def _lines(ax: Axes, times: Array, values: Array, **style: Any) -> None:
    ax.add_collection(
        LineCollection(list(np.stack([times, values], axis=-1)), linewidth=1, **style)
    )
