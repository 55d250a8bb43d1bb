"""The sections of a report on what was estimated."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

import pandas as pd

from mdteach.documents import Block, Table, Text
from mdteach.inputs.errors import DataError, joined
from mdteach.methods.effects.contrasts import contrast
from mdteach.methods.imputation.combining.pooled_mixed import PooledMixedResult
from mdteach.methods.likelihood.mixed import MixedResult
from mdteach.methods.sensitivity.trial_results import OfTrial
from mdteach.reporting.document import pictured
from mdteach.reporting.participants import Participants
from mdteach.results.comparison import compare
from mdteach.results.result import Result

MOST_VISITS = 12


def main_analysis(fit: Result) -> Iterator[Block]:
    """Its table, with all that is needed to read it."""
    yield Text("Main analysis", 2)
    summary, meanings = fit.summary(), list[str]()
    yield Text(summary.title)
    if fit.arrays.model:
        yield Text(f"Estimates of {fit.arrays.model}:")
    yield Table(summary.table)
    with suppress(DataError):  # a fit that was made elsewhere has no analysis
        meanings += filter(None, [*fit.analysis.outcome.notes, fit.analysis.model.meaning])
    if isinstance(fit, OfTrial):
        meanings.append(fit.about)
    yield from map(Text, meanings)
    if fit.arrays.ratio_terms and set(fit.arrays.ratio_terms) != {"Intercept"}:
        yield from (Text("The slopes, as ratios:"), Table(fit.summary(ratios=True).table))
    if fit.method.flaw:
        yield Text(f"This analysis is flawed: {fit.method.flaw}")


def trial_sections(fits: Mapping[str, Result]) -> Iterator[Block]:
    """If the main analysis is of a trial: its estimand, its events, and each fit's effects."""
    main = next(iter(fits.values()))
    if not isinstance(main, OfTrial):
        return
    yield from (Text("Estimand", 2), Text(main.estimand), Text("Events and missing values", 2))
    yield Table(main.disposition.rename_axis(columns=", ".join(main.disposition.index.names)))
    yield Text("An event counts at its first affected visit and at every later one.")
    yield Text("The effect at each visit", 2)
    yield from main.by_visit().summary().blocks
    trials = {name: fit for name, fit in fits.items() if isinstance(fit, OfTrial)}
    if len(trials) > 1:
        tables = {name: fit.effects().summary().table for name, fit in trials.items()}
        yield Text("The primary analysis beside its sensitivity analyses", 2)
        yield Table(pd.concat(tables))
        if others := [name for name, fit in trials.items() if fit.estimand != main.estimand]:
            yield Text(f"The estimand differs from the primary one in {joined(others)}.")


def arms_by_visit(fits: Mapping[str, Result], people: Participants) -> Iterator[Block]:
    """If an arm's effect may change with time, no one coefficient gives it at the later visits."""
    schedule = people.schedule
    if schedule is None or schedule.shape[1] < 3 or schedule.iloc[:, 1].nunique() > MOST_VISITS:
        return
    _, time, arm = schedule.columns
    at = {time: schedule[time].unique().tolist()}
    trials = {name: fit for name, fit in fits.items() if isinstance(fit, OfTrial)}
    reference = next((fit.trial.reference for fit in trials.values()), None)
    tables = {}
    for name, fit in fits.items():
        with suppress(DataError):  # it was made elsewhere, or it fixes a difference at 0
            if any({arm, time} <= set(sources) for sources in fit.analysis.sources):
                tables[name] = contrast(fit, arm, at=at, reference=reference).summary().table
    if tables:
        yield Text(f"Differences by {arm} at each visit", 2)
        yield Table(pd.concat(tables))
        yield Text("Each is on the scale of its model's coefficients.")


def side_by_side(fits: Mapping[str, Result], focus: str | None) -> Iterator[Block]:
    """Only fits of the main model share a picture: in another, a term means something else."""
    main = next(iter(fits.values()))
    alike = {
        name: fit
        for name, fit in fits.items()
        if set(fit.terms) == set(main.terms)
        and fit.arrays.is_conditional == main.arrays.is_conditional
    }
    yield Text("The methods side by side", 2)
    yield from compare(fits).summary().blocks
    if others := [name for name in fits if name not in alike]:
        yield Text(
            f"The model differs from the main one in {joined(others)}, so a term of the same name "
            "need not estimate the same thing."
        )
    mixed = [name for name, fit in fits.items() if isinstance(fit, MixedResult | PooledMixedResult)]
    if 0 < len(mixed) < len(fits):
        yield Text(
            f"There are random effects only in {joined(mixed)}. A mixed model leans on comparisons "
            "within groups, so its estimates can differ from the others with no missing values."
        )
    if len(alike) > 1:
        term = focus or _most_disputed(alike)
        why = "" if term == focus else ", the term on which they differ most"
        yield pictured(
            partial(compare(alike).plot, term),
            f"Each method's estimate and 95% interval for {term}{why}.",
            1.4 + 0.4 * len(alike),
        )


def _most_disputed(fits: Mapping[str, Result]) -> str:
    """The slope whose estimates span the most standard errors."""
    estimates = pd.DataFrame([fit.params for fit in fits.values()])
    spans = (estimates.max() - estimates.min()) / next(iter(fits.values())).bse
    return str(
        spans.drop("Intercept", errors="ignore").idxmax() if len(spans) > 1 else spans.index[0]
    )
