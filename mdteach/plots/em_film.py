"""EM at work: the missing values, the line, the path over the likelihood, and the traces."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mdteach.inputs.arguments import one_of, whole_number
from mdteach.numerics.arrays import Array
from mdteach.plots.film import Film, Moment, eased, timeline
from mdteach.plots.likelihoods import hill, iterates, likelihood_of, span, two_terms
from mdteach.plots.theme import COLOURS, GREY, IMPUTED, INK, legend, literal, points
from mdteach.plots.thinning import thinned
from mdteach.results.result import Result

MOST_OBSERVED, MOST_FILLED = 300, 75
HEADLINES = {
    "Start": "Start from a guess",
    "E": "E-step: find where each missing value could be",
    "M": "M-step: refit the model, allowing for that spread",
}


class EMFilm(Film):
    """Animate a fit from `md.fiml`. Show it in a notebook, `save` it, or pass it to a `Player`.

    The cloud shows the outcome against one predictor. A row that lacks either is drawn at its
    expected value, with a bar of one conditional SD each way. The line is the model's prediction,
    averaged over the other predictors. The contours are of the profile log-likelihood.

    Parameters
    ----------
    x
        The predictor in the cloud. By default, the one with the most missing values.
    terms
        The two coefficients whose path is drawn.
    history
        Your own iterates, with a row for each and columns named as in the fit's `history`.
    iterations
        The most to show. It stops sooner once nothing visibly moves.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.fiml("weight ~ volume", md.datasets.growth(), start={"volume": -1})
    >>> md.plots.EMFilm(fit).frame(0)[1][:5]
    'Start'
    """

    alt = (
        "EM, step by step. Left: incomplete rows move to their expected values, with bars for "
        "their spread, and the regression line is refitted. Right: the estimates climb the "
        "contours of the likelihood, and the log-likelihood and slope level off."
    )

    def __init__(
        self,
        fit: Result,
        *,
        x: str | None = None,
        terms: tuple[str, str] | None = None,
        history: Any = None,
        iterations: int = 12,
    ) -> None:
        whole_number("iterations", iterations, 1, 200)
        self.fit, self.likelihood = fit, likelihood_of(fit)
        self.data, self.y = self.likelihood.data, self.likelihood.outcome
        others = self.data.drop(columns=self.y)
        self.x = x or (others.isna().sum()[::-1].idxmax() if others.size else None)
        if self.x is not None:
            one_of("predictor", self.x, others.columns)
        self.term = self.x if self.x in fit.terms else fit.terms[-1]
        partners = [term for term in fit.terms if term != self.term]
        self.terms = two_terms(terms or (self.term, partners[-1]), fit) if partners else None
        self.has_cloud = self.x is not None and f"var({self.y})" in self.likelihood.names

        path = iterates(fit, history)
        visible = (path[list(fit.terms)].diff().abs() / fit.bse).max(axis="columns") > 0.02
        visible |= path["loglik"].diff().abs() > 0.01
        self.path = path.head(1 + min(iterations, 1 + int(np.flatnonzero(visible).max(initial=0))))
        self.moments = timeline(len(self.path) - 1)
        if self.has_cloud:
            self._prepare_cloud()

    def _prepare_cloud(self) -> None:
        pair = [self.x, self.y]
        gaps = self.data[pair].isna().any(axis="columns").to_numpy()
        self.seen = self.data[pair].to_numpy()[thinned(np.flatnonzero(~gaps), MOST_OBSERVED)]
        shown = thinned(np.flatnonzero(gaps), MOST_FILLED)
        self.is_sample = len(self.seen) + len(shown) < len(gaps)
        steps = [self.likelihood.expected(row) for _, row in self.path.iterrows()]
        self.means, self.sds = (
            np.array([step[k][pair].to_numpy()[shown] for step in steps]) for k in (0, 1)
        )
        # Iterate k was fitted to the E-step of the one before it.
        self.lines = np.array(
            [self._line(row, *steps[max(k - 1, 0)]) for k, row in self.path.iterrows()]
        )

    def _line(self, params: pd.Series, means: pd.DataFrame, sds: pd.DataFrame) -> Array:
        """The intercept and slope of the model's predictions on x alone."""
        slopes = list(self.fit.terms[1:])
        fitted, x = params["Intercept"] + means[slopes] @ params[slopes], means[self.x]
        hidden = (sds[self.x] ** 2).mean()
        own = params[self.x] if self.x in slopes else 0.0
        slope = (x.cov(fitted, ddof=0) + own * hidden) / (x.var(ddof=0) + hidden)
        return np.array([fitted.mean() - slope * x.mean(), slope])

    def background(self, figure: Figure) -> None:
        """The observed points, the contours and the scales."""
        left = ["cloud"] * 3 if self.has_cloud else []
        top = [[*left, "hill", "hill"]] * 3 if self.terms else [[*left, "loglik", "loglik"]] * 2
        bottom = [*left, *(["loglik", "term"] if self.terms else ["term", "term"])]
        layout: Any = [["headline"] * len(bottom), top[0], bottom]
        self.axes = figure.subplot_mosaic(layout, height_ratios=[0.3, len(top), 1.25])
        self.axes["headline"].set_axis_off()
        if self.has_cloud:
            self._cloud_background(self.axes["cloud"])
        if self.terms:
            limits = [_padded([*span({"": self.fit}, t), *self.path[t]]) for t in self.terms]
            hill(self.axes["hill"], self.fit, self.terms, (limits[0], limits[1]))
            self.axes["hill"].plot(
                *self.fit.params[list(self.terms)], "+", color=INK, markersize=11
            )
            self.axes["hill"].set(xlabel=_label(self.terms[0]), ylabel=_label(self.terms[1]))
            self.axes["hill"].set_title("Up the likelihood", size=10)
        for name, column, title, end in (
            ("loglik", "loglik", "Log-likelihood", self.likelihood.maximum),
            ("term", self.term, _label(self.term[:11], longest=3), self.fit.params[self.term]),
        ):
            ax = self.axes[name]
            ax.axhline(end, color=GREY, linewidth=0.9, linestyle=":")
            ax.set(
                xlim=_padded([0, len(self.path) - 1]),
                ylim=_padded([*self.path[column], end], 0.14),
                xlabel="Iteration",
            )
            ax.set_title(title, size=10)
            ax.xaxis.set_major_locator(MaxNLocator(3, integer=True))
            ax.yaxis.set_major_locator(MaxNLocator(3))
            ax.tick_params(labelsize=9)

    def _cloud_background(self, ax: Axes) -> None:
        points(ax, self.seen[:, 0], self.seen[:, 1], "observed", alpha=0.7, zorder=2.5)
        points(ax, [], [], "imputed", label="Missing: mean ± 1 SD", markersize=6, alpha=1)
        ax.plot([], [], color=COLOURS[0], linewidth=2.5, label="Model")
        reach = np.concatenate([self.seen, *(self.means - self.sds), *(self.means + self.sds)])
        note = " (a sample of the rows)" if self.is_sample else ""
        ax.set(
            xlim=_padded(reach[:, 0]),
            ylim=_padded(reach[:, 1]),
            xlabel=literal(self.x) + note,
            ylabel=literal(self.y),
        )
        legend(ax)

    def draw(self, moment: Moment) -> str:
        """The E-step moves the incomplete rows. The M-step moves the line, path and traces."""
        k, share = moment.iteration, eased(moment.progress)
        position = max(k - 1, 0) + (share if moment.step == "M" else 0)
        moment.announce(self.axes["headline"], HEADLINES)
        if self.has_cloud:
            self._draw_cloud(self.axes["cloud"], moment, position)
        trail = np.append(np.arange(np.ceil(position)), position)
        along = {
            name: np.interp(trail, self.path.index, self.path[name])
            for name in {"loglik", self.term, *(self.terms or ())}
        }
        if self.terms:
            _trail(self.axes["hill"], along[self.terms[0]], along[self.terms[1]], 9)
        _trail(self.axes["loglik"], trail, along["loglik"], 6.5)
        _trail(self.axes["term"], trail, along[self.term], 6.5)
        return moment.sentence(self.term, *self.path[[self.term, "loglik"]].to_numpy().T)

    def _draw_cloud(self, ax: Axes, moment: Moment, position: float) -> None:
        k, share = moment.iteration, eased(moment.progress) if moment.step == "E" else 1.0
        ends = np.array(ax.get_xlim())
        for line in self.lines[: int(np.ceil(position))]:
            ax.plot(ends, line[0] + line[1] * ends, color=COLOURS[0], linewidth=0.8, alpha=0.18)
        if k:
            means, sds = (
                a[max(k - 2, 0)] * (1 - share) + a[k - 1] * share for a in (self.means, self.sds)
            )
            appear = share if k == 1 else 1.0
            reaches = appear * np.concatenate([sds * [1, 0], sds * [0, 1]])
            bars = np.tile(means, (2, 1))[:, None] + reaches[:, None] * np.array([[-1], [1]])
            strength = 0.42 if moment.step == "E" else 0.24
            ax.add_collection(
                LineCollection(
                    list(bars[reaches.any(axis=1)]), color=IMPUTED, linewidth=1.3, alpha=strength
                )
            )
            points(ax, means[:, 0], means[:, 1], "imputed", markersize=6, alpha=0.95 * appear)
        intercept, slope = (np.interp(position, self.path.index, part) for part in self.lines.T)
        for colour, width in (("white", 5.0), (COLOURS[0], 2.8)):
            ax.plot(ends, intercept + slope * ends, color=colour, linewidth=width, zorder=3)


def _trail(ax: Axes, x: Array, y: Array, head: float) -> None:
    ax.plot(x, y, "-o", color=COLOURS[0], linewidth=1.6, markersize=3.2)
    ax.plot(
        x[-1],
        y[-1],
        "o",
        color=COLOURS[1],
        markersize=head,
        markeredgecolor=INK,
        markeredgewidth=0.8,
    )


def _label(term: str, longest: int = 6) -> str:
    """Say that it is a slope, where the term's name leaves room."""
    return f"Slope of {literal(term)}" if len(term) <= longest else literal(term)


def _padded(values: Any, share: float = 0.06) -> tuple[float, float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = share * (high - low or 1)
    return float(low - margin), float(high + margin)
