"""Weights for dependent censoring (Robins and Finkelstein, 2000).

A Cox model of being censored gives K(t), each subject's chance of still being followed at t. Their
follow-up at t is weighted by 1 / K(t), stabilised by the same probability given the analysis's
terms.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.design import predictor_design
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.repeated.visits import numbered
from mdteach.methods.weighting.response_model import ResponseForm, refuse_incomplete
from mdteach.methods.weighting.weighted import AS_PRECISIONS, HasWeights
from mdteach.methods.weighting.weights import (
    ResponseTerms,
    Weighting,
    range_sentence,
    weigh,
    weights_note,
)
from mdteach.models.analysis import Analysis
from mdteach.models.cox import ENTRY, EVENT, TIME, Cox
from mdteach.models.model import Outcome
from mdteach.models.population import Population
from mdteach.models.regression import regress, solve
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.results.fit import Method

PERIODS = 50  # each has about as many events, and a subject's weight is constant within it
CENSORING = Method(
    "Inverse probability of censoring weighting",
    "that censoring is unrelated to the outcome given the predictors of censoring, that its model "
    "is right, and that everyone had a positive probability of being followed to the end.",
)


@dataclass(frozen=True, repr=False, eq=False)
class CensoringResult(HasWeights):
    """A Cox model that is weighted for censoring."""

    _last: pd.Series

    @property
    def weights(self) -> pd.Series:
        """Each row's weight at the end of its follow-up."""
        return self._last.copy()


def weighted_for_censoring(
    analysis: Analysis,
    terms: str | None,
    subject: str | None,
    response: ResponseTerms,
    probabilities: str | None,
    form: ResponseForm,
    truncate: float | None,
) -> CensoringResult:
    """Split follow-up into periods, weight each, and fit with errors clustered by subject."""
    studies, complete = analysis.studies, analysis.complete
    who = _subjects(analysis, terms, subject)
    gaps = Weighting(complete, [])
    if not complete.all() or response is not None or probabilities is not None:
        gaps = weigh(studies, complete, response, probabilities, form)
    base, y = zero_gaps(gaps.weights), analysis.y[0]
    entry = y[:, ENTRY] if y.shape[-1] == 3 else np.full(len(y), -1.0)

    solve(analysis, base)
    times = y[complete[0] & (y[:, EVENT] == 1), TIME]
    ends = np.unique(np.quantile(times, np.arange(1, PERIODS + 1) / PERIODS, method="higher"))
    middles = np.array(
        [np.median(times[np.searchsorted(ends, times) == k]) for k in range(len(ends))]
    )
    starts = np.r_[-np.inf, ends[:-1]]
    row, period = np.nonzero(
        complete[0, :, None] & (entry[:, None] < ends) & (y[:, [TIME]] > starts)
    )

    # Censoring after the last event changes no weight, and the end of a study is not dropout.
    last = y[:, TIME] == pd.Series(y[:, TIME]).groupby(who).transform("max").to_numpy()
    censored = y.copy()
    censored[:, EVENT] = last & (y[:, EVENT] == 0) & (y[:, TIME] < ends[-1])
    formula = replace(analysis.formula, outcome=replace(analysis.formula.outcome, text="censoring"))
    simple = replace(
        analysis, formula=formula, outcome=Outcome(censored[None]), offset=0.0, strata=None
    )
    design = predictor_design(terms, studies)
    refuse_incomplete(design, complete, "censoring model")
    full = replace(simple, x=design.x, terms=design.terms, sources=design.sources)
    if design.terms[0] != "Intercept" or not censored[complete[0], EVENT].any():
        raise DataError("censoring= needs some censoring before the last event, and no '- 1'.")
    lived = [_hazard(model, base, who, entry, row, middles[period]) for model in (full, simple)]
    pieces = Weighting(
        np.ones((1, len(row)), dtype=bool), [], np.exp(lived[1] - lived[0]) / base[0, row]
    )
    pieces = pieces.truncated(truncate)

    stop = np.minimum(y[row, TIME], ends[period])
    parts = [np.maximum(entry[row], starts[period]), stop, y[row, EVENT] * (stop == y[row, TIME])]
    split = replace(
        analysis.with_predictors(studies.take(row), row),
        outcome=replace(analysis.outcome, y=np.stack(parts, axis=-1)[None]),
        clusters=who[row],
    )
    flaw = AS_PRECISIONS * (analysis.se == "model")
    fit = regress(split, pieces.weights, replace(CENSORING, flaw=flaw))
    final = np.zeros(len(y))
    final[row] = pieces.weights[0]
    errors = "were model-based" if flaw else "were robust, and treated the weights as known"
    fit = replace(
        fit,
        nobs=complete.sum(axis=-1),
        rows=studies.rows,
        notes=(weights_note(final), *fit.notes),
        account=(
            *filter(None, [gaps.modelled]),
            f"The probability of remaining uncensored was modelled by Cox regression on {terms}.",
            range_sentence(final, "final ", ("stabilised", *pieces.changes)),
            f"Standard errors {errors}.",
        ),
        population=Population(studies, analysis.formula.predictors, base[0] * _firsts(who, entry)),
    )
    return CensoringResult(fit, pd.Series(final, studies.columns.index, name="weight"))


def _subjects(analysis: Analysis, terms: str | None, subject: str | None) -> Array:
    if terms is None or not isinstance(analysis.model, Cox):
        raise DataError("censoring= needs a Surv() outcome, and subject= needs censoring=.")
    if analysis.se not in ("robust", "sandwich", "model"):
        raise DataError("With censoring=, the standard errors are 'robust' or 'model'.")
    if analysis.studies.count > 1:
        raise CannotStack("Each study's follow-up is split at its own events.")
    if subject is None and analysis.y.shape[-1] == 3:
        raise DataError(
            "With Surv(start, stop, event), the end of a row need not be censoring. Pass subject=, "
            "the column that says whose each row is."
        )
    return (
        np.arange(analysis.studies.rows)
        if subject is None
        else numbered(analysis.studies, subject)[0]
    )


def _firsts(who: Array, entry: Array) -> Array:
    return entry == pd.Series(entry).groupby(who).transform("min").to_numpy()


def _hazard(
    model: Analysis, weights: Array, who: Array, entry: Array, row: Array, until: Array
) -> Array:
    """The hazard of censoring that each piece's subject had built up just before `until`."""
    assert isinstance(model.model, Cox)
    coef = solve(model, weights).coef if len(model.terms) > 1 else np.zeros((1, 0))
    fitted = model.model.partial_likelihood(model, coef, weights)
    risks, steps = fitted.sets.unsort(np.stack([fitted.risks, fitted.steps], axis=1))[0]
    time = model.y[0, :, TIME]
    order = np.argsort(time)
    totals = np.r_[0, np.cumsum(steps[order])]
    at_entry = totals[np.searchsorted(time[order], entry, "right")]
    own = pd.Series(risks * (totals[np.searchsorted(time[order], time, "right")] - at_entry))
    earlier = (own.iloc[order].groupby(who[order]).cumsum().sort_index() - own).to_numpy()
    return earlier[row] + risks[row] * (totals[np.searchsorted(time[order], until)] - at_entry[row])
