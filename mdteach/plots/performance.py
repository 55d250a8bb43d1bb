"""How methods performed over the studies of a simulation."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from mdteach.inputs.arguments import one_of, whole_number
from mdteach.plots.forests import choose_term, forest, rows_axes
from mdteach.plots.theme import COLOURS, GREY, INK, TRUTH, axes, legend, literal, themed
from mdteach.simulation.summary import Simulation

Z = 1.96


@themed
def bias(study: Simulation, term: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each method's bias for one term (by default the last), with its Monte Carlo error.

    Examples
    --------
    >>> import mdteach as md
    >>> study = md.simulate(md.scenarios.regression("X2|Y"), {"LD": md.listwise}, reps=50, rng=1)
    >>> ax = md.plots.bias(study, "X2")
    """
    term = choose_term(term, study.truth.index)
    table = study.table.xs(term, level="term")
    ax = forest(ax, table.bias, table.bias - Z * table.bias_mcse, table.bias + Z * table.bias_mcse)
    ax.axvline(0, **TRUTH)
    ax.set_xlabel(f"Bias in {literal(term)}, with 95% Monte Carlo interval")
    return ax


@themed
def coverage(study: Simulation, term: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each method's coverage for one term, beside the 95% that it promises.

    Examples
    --------
    >>> import mdteach as md
    >>> study = md.simulate(md.scenarios.regression("X2|Y"), {"LD": md.listwise}, reps=50, rng=1)
    >>> ax = md.plots.coverage(study, "X2")
    """
    term = choose_term(term, study.truth.index)
    table = study.table.xs(term, level="term")
    error = Z * table.coverage_mcse
    ax = forest(ax, table.coverage, table.coverage - error, table.coverage + error)
    ax.axvline(0.95, **TRUTH, label="Promised: 95%")
    ax.set(xlim=(-0.02, 1.02), xlabel=f"Intervals that cover the true {literal(term)}")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend(ax)
    return ax


@themed
def estimates(study: Simulation, term: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a histogram of each method's estimates of one term, with their mean and the truth.

    Examples
    --------
    >>> import mdteach as md
    >>> study = md.simulate(md.scenarios.regression("X2|Y"), {"LD": md.listwise}, reps=50, rng=1)
    >>> ax = md.plots.estimates(study, "X2")
    """
    term = choose_term(term, study.truth.index)
    column = study.estimates["estimate"].xs(term, level="term")
    ax = rows_axes(axes(ax, (7.2, 1.4 + 0.8 * len(study.methods))), study.methods)
    edges = np.histogram_bin_edges(column, 30 + 10 * min(len(study.methods), 4))
    counts = [np.histogram(column[method], edges)[0] for method in study.methods]
    for row, count in enumerate(counts):
        floor = row + 0.4
        ax.stairs(
            floor - 0.85 * count / np.max(counts),
            edges,
            baseline=floor,
            fill=True,
            color=COLOURS[0],
            alpha=0.45,
        )
    means = [column[method].mean() for method in study.methods]
    ax.plot(
        means,
        np.arange(len(means)) + 0.4,
        "s",
        color=COLOURS[0],
        markersize=6,
        label="Mean estimate",
    )
    ax.axvline(study.truth[term], **TRUTH, label="Truth")
    ax.set_xlabel(f"Estimate of {literal(term)} in each of {study.reps:,} studies")
    legend(ax)
    return ax


@themed
def intervals(
    study: Simulation,
    term: str | None = None,
    *,
    method: str | None = None,
    most: int = 100,
    ax: Axes | None = None,
) -> Axes:
    """Draw one method's 95% intervals in the first `most` studies, and mark those that miss.

    Examples
    --------
    >>> import mdteach as md
    >>> study = md.simulate(md.scenarios.regression("X2|Y"), {"LD": md.listwise}, reps=50, rng=1)
    >>> ax = md.plots.intervals(study, "X2")
    """
    term, method = choose_term(term, study.truth.index), method or study.methods[0]
    one_of("method", method, study.methods)
    whole_number("most", most, 1, 10_000)
    shown = study.estimates.loc[(method, term)].head(most)
    ax = axes(ax)
    looks = {True: ("Covers the truth", GREY, 1.0, "."), False: ("Misses", COLOURS[1], 2.0, "D")}
    for covers, (label, colour, width, marker) in looks.items():
        part = shown[shown["covers"] == covers]
        ax.vlines(part.index + 1, part["lower"], part["upper"], color=colour, linewidth=width)
        edge = colour if covers else INK
        ax.plot(
            part.index + 1,
            part["estimate"],
            marker,
            color=colour,
            markersize=6 if covers else 4,  # a dot is drawn at half its size
            markeredgecolor=edge,
            markeredgewidth=0.6,
            label=label,
        )
    ax.axhline(study.truth[term], **TRUTH, label="Truth")
    ax.set(xlabel="Study", ylabel=f"{literal(term)}: estimate and 95% interval")
    legend(ax)
    return ax
