"""Fit any estimator to each of some imputations, after checking that they suit it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from mdteach.inputs.arguments import name_list
from mdteach.inputs.errors import DataError, warn
from mdteach.inputs.formulas.design import build_design
from mdteach.inputs.formulas.expressions import Rule, may_meet
from mdteach.inputs.formulas.factors import gaps_in
from mdteach.inputs.formulas.formula import Factor, Formula, parse
from mdteach.inputs.studies import Studies
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.imputation.combining.congeniality import omission
from mdteach.methods.imputation.combining.pool import read_fits
from mdteach.methods.imputation.combining.pooled_mixed import PooledMixedResult
from mdteach.methods.imputation.combining.pooling import PooledResult, fit_each, rubins_rules
from mdteach.methods.imputation.planning.identified import refuse_unidentified
from mdteach.methods.likelihood.mixed import mixed
from mdteach.numerics.progress_bar import collect
from mdteach.results.estimator import takes_stacks
from mdteach.results.fit import Call, Fit
from mdteach.results.result import Result

if TYPE_CHECKING:
    from mdteach.methods.imputation.imputations import Imputations


def analyse(
    imp: Imputations,
    formula: str,
    estimator: Callable[..., Any],
    subset: str | None,
    options: dict[str, Any],
) -> PooledResult:
    """What `imp.fit` does."""
    if len(imp) < 2:
        raise DataError(
            "Pooling needs two or more imputations, to see how much their results differ."
        )
    if estimator is mixed and options.get("random") is None:
        options["random"] = name_list(imp.settings.random)  # one model for every imputation
    ours = takes_stacks(estimator)
    call = Call("mice", formula, imp.data, options | ({"subset": subset} if subset else {}))
    design = imp.design(options.pop("survey", None)) if ours else None
    if design:
        options["survey"], subset = design.narrowed(subset) if subset else design, None
        call.options["survey"] = design
    parsed = _parsed(imp, formula, ours, design.survey.columns if design else [])
    if parsed and not imp.flaw:
        imp = replace(imp, flaw=_check(imp, parsed, options | {"subset": subset}))

    if ours and "types" not in options:
        fits = fit_each(partial(_on_stack, estimator, parsed, subset, options), imp)
    else:
        frames = (
            frame if subset is None else _within(Studies.of(frame), subset).columns for frame in imp
        )
        each = (estimator(formula, frame, **options) for frame in frames)
        fits = read_fits(collect(each, [1] * len(imp), "fits"))
        one = replace(fits.one, model=fits.one.model or f"the model {formula}")
        fits = replace(fits, one=one, imputations=imp)
    fits = replace(fits, one=_described(fits.one, estimator, subset, len(imp.data)))
    kind = PooledMixedResult if estimator is mixed else PooledResult
    return kind(rubins_rules(fits).arrays, fits, call=call)


def _described(one: Fit, estimator: Callable[..., Any], subset: str | None, rows: int) -> Fit:
    if estimator is not listwise:
        said = f"Each completed data set was analysed by {one.method.in_prose}."
        one = replace(
            one, notes=(f"Each was analysed by: {one.method.name}.",), account=(said, *one.account)
        )
    if subset is None:
        return one
    said = f"After imputing, the analysis kept the rows in which {subset}."
    notes = (f"Subset: {subset}.", *one.notes)
    return replace(one, notes=notes, rows=rows, account=(said, *one.account))


def _parsed(imp: Imputations, formula: str, strict: bool, aside: list[str]) -> Formula | None:
    """None for another library's formula, if this one cannot read it."""
    try:
        parsed = parse(formula, imp.draws.studies.names, aside)
    except DataError:
        if strict:
            raise
        return None
    if parsed.outcome.column_name in imp.draws.values:  # it was imputed on that scale
        return replace(parsed, outcome=Factor.column(parsed.outcome.column_name))
    return parsed


def _check(imp: Imputations, formula: Formula, options: dict[str, Any]) -> str:
    """Refuse an analysis that the data cannot support, and name what the imputations lack."""
    design = build_design(formula.without_lags(), imp.draws.studies)
    refuse_unidentified(design, set(imp.draws.values) - set(imp.settings.conditions))
    if imp.used is None or not (found := omission(imp, design, options)):
        return ""
    lack, remedy = found
    warn(f"{lack[0].upper()}{lack[1:]} {remedy}")
    return lack


def _on_stack(
    estimator: Callable[..., Any],
    formula: Any,
    subset: str | None,
    options: dict[str, Any],
    stack: Studies,
) -> Result:
    return estimator(formula, _within(stack, subset), **options)


def _within(studies: Studies, subset: str | None) -> Studies:
    if subset is None:
        return studies
    known = ~gaps_in(studies, Rule(subset, studies.names).reads)[0]
    return studies.within(may_meet(subset, studies) & known)
