"""A draft of the methods: the missing values, the analyses, and departures from assumptions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version

import pandas as pd

from mdteach.inputs.errors import DataError, figures, joined
from mdteach.methods.imputation.combining.pooling import PooledResult
from mdteach.methods.sensitivity.curve import Sensitivity
from mdteach.methods.sensitivity.tipping import TippingMap
from mdteach.methods.sensitivity.trial_results import OfTrial
from mdteach.models.cox import EVENT, Cox
from mdteach.reporting.document import Draft, counted
from mdteach.reporting.participants import Participants
from mdteach.results.result import Result

MOST_NAMED = 10


def methods_paragraph(
    people: Participants, fits: Sequence[Result], departures: Sequence[Sensitivity | TippingMap]
) -> Draft:
    """The first fit is described as the main analysis. Square brackets are for the author."""
    parts, models = [list(_gaps(people))], [fit.arrays.model for fit in fits]
    for k, (fit, model) in enumerate(zip(fits, models, strict=True)):
        which = "A further analysis" if k else "The main analysis"
        if not model:
            opening = [f"{which} used {_method(fit)}.", "[State its model.]"]
        elif k and model == models[0]:
            opening = [f"The main model was also fitted using {_method(fit)}."]
        elif k and model == models[k - 1]:
            opening = [f"That model was also fitted using {_method(fit)}."]
        else:
            opening = [f"{which} fitted {model}, using {_method(fit)}."]
        if not k and isinstance(fit, OfTrial):
            opening.insert(0, fit.estimand)
        parts.append([*opening, *_details(fit, justify=not k and not people.complete.all())])
    parts += [list(_departure(found, models[0] if models else "")) for found in departures]
    if fits and not departures and not people.complete.all():
        parts.append(["[No sensitivity analysis was given: add one, or say why not.]"])
    parts[-1].append(f"Analyses used mdteach {version('mdteach')}.")
    return Draft("\n\n".join(" ".join(part) for part in parts))


def _gaps(people: Participants) -> Iterator[str]:
    complete = people.complete
    yield from people.restriction
    rows = f"{len(complete):,} {'rows' if people.schedule is None else 'planned visits'}"
    yield f"Of {rows}, {counted(complete)} were complete for the variables of the analysis."
    analysis, auxiliary = _lacking(people.analysis), _lacking(people.auxiliary)
    if analysis:
        yield f"In all, {analysis}."
    if auxiliary:
        yield f"As for auxiliary variables, {auxiliary}."
    elif count := people.auxiliary.shape[1]:
        yield (
            f"The auxiliary variable{'s' * (count > 1)} ({joined(people.auxiliary)}) had no "
            "missing values."
        )
    if people.schedule is not None:
        always = people.attendance.all(axis="columns")
        yield f"Of the {len(always):,} subjects, {counted(always)} were complete at every visit."
        if len(dropouts := people.dropouts) > 1:
            arms = joined(
                f"{counted(flags)} of {len(flags):,} for {arm}" for arm, flags in dropouts
            )
            by = people.schedule.columns[2]
            yield f"By {by}, those incomplete at the last visit numbered {arms}."
    if people.unscheduled:
        yield "[Only the rows in the data are counted: add any people or visits that have none.]"
    if analysis or auxiliary:
        yield "[Say why these values were missing.]"


def _lacking(frame: pd.DataFrame) -> str:
    """How many lack each variable or, if there are many, each of those most often missing."""
    gaps = frame.isna().loc[:, lambda flags: flags.any()]
    named = (
        gaps.sum().nlargest(MOST_NAMED).index if gaps.shape[1] > MOST_NAMED + 1 else gaps.columns
    )
    parts = [f"{counted(gaps[name])} lacked {name}" for name in named]
    if others := gaps.shape[1] - len(named):
        parts.append(f"no more than that lacked each of {others:,} other variables")
    return joined(parts)


def _method(fit: Result) -> str:
    sizes = [f"{fit.nobs:,} {fit.arrays.unit}"] if fit.nobs else []
    with suppress(DataError):  # a fit that was made elsewhere has no analysis
        if isinstance((analysis := fit.analysis).model, Cox):
            sizes.append(f"{analysis.y[0, analysis.complete[0], EVENT].sum():,.0f} events")
    return f"{fit.method.in_prose} ({', '.join(sizes)})" if sizes else fit.method.in_prose


def _details(fit: Result, justify: bool) -> Iterator[str]:
    """What someone would need in order to repeat the analysis, and what it assumes."""
    with suppress(DataError):  # a fit that was made elsewhere has no analysis
        formula = fit.analysis.formula
        if not all(name in formula.text for name in formula.predictors):  # as in y ~ .
            yield f"Its predictors were {joined(formula.predictors)}."
        yield from fit.analysis.outcome.notes
    yield from fit.describe()
    if fit.method.assumption:
        yield f"This analysis assumes {fit.method.assumption}"
        if justify:
            yield "[Say why that is plausible.]"
    if fit.method.flaw:
        yield f"[This method is flawed: {fit.method.flaw}]"


def _departure(found: Sensitivity | TippingMap, main: str) -> Iterator[str]:
    line = found.line() if isinstance(found, TippingMap) else found
    base = line.mar
    of = "" if base.arrays.model == main else f" of {base.arrays.model}"
    count = f" ({base.m} imputations)" if isinstance(base, PooledResult) else ""
    yield (
        f"A sensitivity analysis{of} used {base.method.in_prose}{count}, in which delta is "
        f"{line.meaning}."
    )
    yield from line.account
    estimates = list(line.table["estimate"].xs(line.focus, level="term"))
    if line.deltas[0] < 0 < line.deltas[-1]:  # a slope may peak there
        estimates.append(base.params[line.focus])
    what = "the mean" if line.is_mean else f"the estimate for {line.focus}"
    digits = 3 + (line.is_mean or line.focus == "Intercept")
    low, high = (figures(float(value), digits) for value in (min(estimates), max(estimates)))
    if len(line.deltas) > 1:
        span = f"{figures(line.deltas[0], 6)} to {figures(line.deltas[-1], 6)}"
        yield f"For delta from {span}, {what} lay between {low} and {high}."
    else:
        yield f"At delta {figures(line.deltas[0], 6)}, {what} was {low}."
    if not line.is_mean:
        yield line.tipping_point().sentence
    if isinstance(found, TippingMap) and len(found.reference) > 1:
        yield (
            "Those results leave the reference arm unshifted. Its dropouts were also shifted, from "
            f"{figures(found.reference[0], 6)} to {figures(found.reference[-1], 6)}."
        )
    yield "[Say why those values of delta are plausible.]"
