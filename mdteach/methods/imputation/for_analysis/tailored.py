"""Choose the imputation model that suits one analysis."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from mdteach.inputs.arguments import Names, Seed, generator, name_list
from mdteach.inputs.columns import refuse_pairs_never_seen
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.formulas.curves import curved_terms
from mdteach.inputs.formulas.design import is_categorical
from mdteach.inputs.formulas.factors import CannotStack, evaluate
from mdteach.inputs.formulas.formula import Factor
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.chained.chains import Chains
from mdteach.methods.imputation.combining.congeniality import matching_labels
from mdteach.methods.imputation.for_analysis.across_visits import Wide
from mdteach.methods.imputation.for_analysis.compatible import PARAMETRIC, Compatible
from mdteach.methods.imputation.for_analysis.sampler import Sampler
from mdteach.methods.imputation.planning.identified import refuse_identities, refuse_unidentified
from mdteach.methods.imputation.planning.order import is_monotone
from mdteach.methods.imputation.planning.plan import make_plan
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.methods.imputation.planning.survey_design import with_design
from mdteach.methods.imputation.recording import (
    check_sizes,
    term_variables,
)
from mdteach.models.analysis import Analysis

INCOMPATIBLE = (
    "the imputation model lacks the analysis's products and curves, which can weaken them."
)


def imputer_for(
    analysis: Analysis,
    auxiliary: Names,
    settings: Settings,
    rng: Seed,
    n_jobs: int = 1,
    time: str | None = None,
) -> Sampler:
    """Chained equations if they agree with the analysis, and otherwise compatible imputation."""
    if not isinstance(settings.terms, Mapping | None):
        raise DataError("List terms= by variable, as in {'x': ['curve(age)', 'age:sex']}.")
    settings, from_design = with_design(settings, analysis.survey)
    if settings.compatible and settings.subject is not None:
        raise DataError("Compatible imputation takes independent rows. Leave out compatible=.")
    analysis = _with_kinds(analysis, settings.method)
    if from_design:
        analysis = replace(analysis, studies=analysis.studies.replace(from_design))
    studies, formula, helping = analysis.studies, analysis.formula, name_list(auxiliary)
    domain = analysis.survey.reads(studies) if analysis.survey else ()
    stand_ins = _stand_ins(analysis)
    own = formula.predictors if stand_ins else formula.variables
    variables = [
        studies[name] for name in dict.fromkeys([*own, *helping, *_incomplete(studies, domain)])
    ] + from_design
    check_sizes(variables, 1, settings.iterations, settings.donors)
    refuse_pairs_never_seen(studies, variables)
    refuse_unidentified(analysis, own)
    refuse_identities(studies, variables)

    curved = curved_terms(analysis)
    inside = [name for j in curved for name in analysis.sources[j]]
    inside += [name for factor in formula.offsets for name in factor.variables]
    inside += formula.predictors * (not analysis.model.suits_chained_equations)
    hidden = {name for name in inside if studies[name].gaps.any()}
    extra = stand_ins + (term_variables(analysis) if settings.compatible is not False else [])
    if time is not None and settings.subject is not None:
        if wide := Wide.of(studies, variables, extra, settings.subject, time):
            chains = _chained(
                wide.studies,
                wide.variables,
                [],
                replace(settings, subject=None, method=wide.by_visit(settings.method)),
            )
            settings = replace(settings, time=time)
            return Sampler(analysis, settings, helping, generator(rng), n_jobs, chains, wide=wide)
        if studies[time].levels is None:
            variables += [studies[time]] * (time not in [variable.name for variable in variables])
            settings = replace(settings, random=time)

    make = partial(Sampler, analysis, settings, helping, generator(rng), n_jobs)
    if settings.compatible is False:
        plain = _chained(studies, variables, extra, replace(settings, terms=settings.terms or {}))
        return make(plain, flaw=INCOMPATIBLE if hidden or curved else "")
    matching = replace(settings, needed=_matching_terms(analysis, curved, hidden))
    chained = partial(_chained, studies, variables, extra, matching)
    # Chained equations can hold neither a baseline hazard nor a product of three variables.
    sources = [set(analysis.sources[j]) for j in curved]
    deep = any(len(names) > 2 and hidden & names for names in sources)
    by_choice = (settings.terms and settings.method) or not analysis.model.has_likelihood
    if not hidden or settings.subject is not None or (by_choice and not settings.compatible):
        return make(chained(), flaw=INCOMPATIBLE * deep)
    may_change = not (settings.compatible or stand_ins or deep)
    return make(
        *_compatible(analysis, variables, stand_ins, settings, hidden),
        chained if may_change else None,
    )


def _incomplete(studies: Studies, names: tuple[str, ...]) -> list[str]:
    """Of the variables that define a domain, those that must be imputed to know who is in it."""
    return [name for name in names if studies[name].gaps.any()]


def _chained(
    studies: Studies, variables: list[Variable], extra: list[Variable], settings: Settings
) -> Chains:
    settings = replace(
        settings, visit="monotone" if is_monotone(variables) and not settings.needed else None
    )
    return Chains(make_plan(studies.replace(extra), variables + extra, settings))


def _matching_terms(
    analysis: Analysis, curved: list[int], hidden: set[str]
) -> dict[str, list[str]]:
    """What chained equations need in order to keep the analysis's curves and products."""
    outcome, needed = analysis.formula.outcome, defaultdict[str, list[str]](list)
    for names in dict.fromkeys(tuple(dict.fromkeys(analysis.sources[j])) for j in curved):
        for target in [*names, outcome.text] if hidden & set(names) and not outcome.code else ():
            labels = matching_labels(names, target, outcome.text)
            needed[target] += [label for label in labels if label not in needed[target]]
    return dict(needed)


def with_plain_outcome(analysis: Analysis, auxiliary: Names) -> tuple[Analysis, list[str]]:
    """Make an outcome such as log(y) a column, so that it is imputed, and used, on that scale.

    What is known of its parts must not be lost. They join the auxiliaries, or are imputed instead.
    """
    studies, formula = analysis.studies, analysis.formula
    outcome, helping = formula.outcome, name_list(auxiliary)
    shared = set(outcome.variables) & set(formula.predictors)
    if outcome.code is None or shared or analysis.y.ndim > 2 or analysis.needs_its_parts:
        return analysis, helping
    if studies.simulated:
        raise CannotStack("A transformed outcome is added to one data frame at a time.")
    name, values = outcome.column_name, evaluate(outcome, studies).variables[0].series().array
    wider = Studies.of(studies.columns.assign(**{name: values}), studies.types)
    plain = replace(analysis, formula=replace(formula, outcome=Factor.column(name))).on(wider)
    return plain, list(dict.fromkeys(helping + analysis.telling_parts))


def _with_kinds(analysis: Analysis, method: Any) -> Analysis:
    """Impute each variable as the kind that the analysis takes it for, unless that is overruled.

    The analysis gives each level of a predictor its own effect, which neither a number nor
    proportional odds would preserve. So such a predictor is imputed as unordered.
    """
    studies, formula = analysis.studies, analysis.formula
    kinds = {
        name: "nominal"
        for name in formula.predictors
        if studies[name].kind in ("continuous", "ordinal")
        and is_categorical(studies[name], analysis)
    }
    if analysis.outcome.levels and formula.outcome.code is None:
        kinds[formula.outcome.text] = analysis.model.outcome_kind or "nominal"
    chosen = method if isinstance(method, Mapping) else kinds if method == "polr" else ()
    changed = [replace(studies[n], declared=kind) for n, kind in kinds.items() if n not in chosen]
    return replace(analysis, studies=studies.replace(changed))


def _stand_ins(analysis: Analysis) -> list[Variable]:
    """An outcome of several parts is not imputed. Its gaps hold nothing on the coefficients."""
    stand_ins = analysis.model.stand_ins(analysis)
    if stand_ins and (lacking := (~analysis.has_outcome).sum()) and not analysis.studies.simulated:
        warn(
            f"{lacking:,} rows lack the outcome {analysis.formula.outcome.text}: left out of the "
            "fit."
        )
    return stand_ins


def _compatible(
    analysis: Analysis,
    variables: list[Variable],
    stand_ins: list[Variable],
    settings: Settings,
    hidden: set[str],
) -> tuple[Chains, Compatible]:
    studies, formula = analysis.studies, analysis.formula
    if studies.count > 1:
        raise CannotStack("Compatible imputation takes one study at a time.")
    if set(formula.outcome.variables) & set(formula.predictors):
        raise DataError(
            f"The outcome {formula.outcome.text} shares a variable with the predictors. Make it a "
            "column of its own."
        )
    if analysis.needs_its_parts:
        raise DataError(
            f"Several parts of the outcome {formula.outcome.text} have missing values, and so has "
            f"{listing(sorted(hidden))}, in which the analysis is not linear. Impute with md.mice, "
            "giving it terms=, and then fit."
        )
    if strata := hidden & {name for factor in formula.strata for name in factor.variables}:
        raise DataError(
            f"{listing(strata)} has missing values, so it cannot define strata. Make it a term."
        )
    if not analysis.model.has_likelihood:
        raise DataError(
            f"{listing(sorted(hidden))} has missing values and is inside a product, a curve or an "
            f"offset. To impute it md.mi needs a likelihood, which the {analysis.model.name} model "
            "does not give. Use md.ipw, or md.mice with method='rf'."
        )
    asked = settings.method.values() if isinstance(settings.method, Mapping) else [settings.method]
    if any(each is not None and each not in PARAMETRIC.values() for each in asked):
        warn(
            f"The analysis is not linear in {listing(sorted(hidden))}, so it was imputed to suit "
            "that, and not by your method=. To insist, pass compatible=False."
        )
    # Matching gives the chains a start that the terms of the formula can be computed from.
    plan = make_plan(
        studies.replace(stand_ins), variables + stand_ins, Settings(iterations=2, terms={})
    )
    names = [variable.name for variable in variables]
    return Chains(plan), Compatible(plan, analysis, names, settings.iterations, settings.terms)
