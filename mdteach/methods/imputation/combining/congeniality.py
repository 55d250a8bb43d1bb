"""Whether imputations know about everything that an analysis will look for."""

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from mdteach.inputs.arguments import name_list
from mdteach.inputs.errors import listing
from mdteach.inputs.formulas.curves import curved_terms, is_spanned
from mdteach.inputs.formulas.design import Design
from mdteach.inputs.formulas.expressions import Rule
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.planning.order import sources_of
from mdteach.methods.imputation.planning.plan import DERIVED
from mdteach.models.choosing import set_up
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array, as_matrix, standardise

if TYPE_CHECKING:
    from mdteach.methods.imputation.imputations import Imputations

NEARLY = 0.95  # the share of a column's variance that something close to it explains
USE_MI = "md.mi(formula, data) imputes to suit the analysis."


def omission(
    imp: Imputations, design: Design, options: Mapping[str, Any]
) -> tuple[str, str] | None:
    """What the imputation model lacks, as a clause, and a remedy. `options` are the estimator's."""
    assert imp.used is not None
    formula, rules = design.formula, imp.settings.derived
    drawn = {name: row for name, row in imp.used.items() if imp.methods[name] != DERIVED}

    def behind(names: Any) -> list[str]:
        """These variables, with each derived one replaced by what it is computed from."""
        return [s for n in names for s in sorted(sources_of(n, rules) - set(rules)) or [n]]

    outcomes, predictors = behind(formula.outcome.variables), behind(formula.predictors)
    imputed = [name for name in dict.fromkeys(outcomes + predictors) if name in drawn]
    if not imputed:
        return None
    if lack := _of_clusters(imp, options) or _of_sampling(imp, imputed, options):
        return lack
    if formula == imp.made_for:
        return None
    is_survival = formula.outcome.calls("Surv")
    for name in imputed:
        known = {name, *imp.grouped, *drawn[name], *behind(drawn[name])}
        partners = predictors if name in outcomes else [] if is_survival else outcomes
        if absent := [p for p in partners if p not in known and name not in drawn.get(p, ())]:
            lacks = listing(dict.fromkeys(absent))
            return f"{name!r} was imputed without {lacks}, which weakens their association.", USE_MI
    if is_survival and (
        lack := _of_survival(imp, design, [n for n in imputed if n not in outcomes])
    ):
        return lack
    if {imp.methods[name] for name in drawn} <= {"cart", "rf"}:  # these find curves by themselves
        return None
    term = _curve(imp, design, imputed) or _derived_curve(imp, design, imputed)
    advice = "Pass it to md.mice as terms=." if imp.settings.subject else USE_MI
    return (
        (f"the imputation model lacks the term {term!r}, which can weaken it.", advice)
        if term
        else None
    )


def _of_clusters(imp: Imputations, options: Mapping[str, Any]) -> tuple[str, str] | None:
    subject, settings = options.get("subject"), imp.settings
    if subject is not None and subject != settings.subject:
        return (
            f"the imputation model ignores the other rows of the same {subject}.",
            f"Pass subject={subject!r} to md.mice, or impute in wide form.",
        )
    if settings.time is not None:
        return None
    if slopes := [
        s for s in name_list(options.get("random")) if s not in name_list(settings.random)
    ]:
        return (
            f"the imputation model lacks the random slope of {listing(slopes)}, which shrinks its "
            "variance.",
            "Pass the same random= to md.mice.",
        )
    return None


def _of_sampling(
    imp: Imputations, imputed: list[str], options: Mapping[str, Any]
) -> tuple[str, str] | None:
    """A survey's design, and the variables that pick a subset, are part of the analysis."""
    assert imp.used is not None
    design, own, studies = options.get("survey"), imp.settings.survey, imp.draws.studies
    known = {*imp.grouped, *imp.used, *(p for name in imputed for p in imp.used[name])}
    if own is not None:
        known |= {*own.survey.columns, *own.reads(studies)}
    if design is not None and design.survey.weights not in (None, *known):
        return "the imputation model ignores the survey's design.", "Pass survey= to md.mice."
    subset = options.get("subset") or (design and design.survey.subset)
    if absent := [n for n in Rule(subset, studies.names).reads if n not in known] if subset else []:
        return (
            f"the imputation model lacks {listing(absent)}, which defines the subset.",
            "Impute with it among the predictors.",
        )
    return None


def _of_survival(imp: Imputations, design: Design, imputed: list[str]) -> tuple[str, str] | None:
    """The event and the cumulative hazard must be among the predictors, under whatever names."""
    assert imp.used is not None
    analysis = set_up(design.formula, design.studies)
    for name in imputed:
        held = [design.studies[p] for p in imp.used[name]]
        complete = [v for v in held if not (v.gaps & design.has_outcome).any()]
        for part in analysis.model.stand_ins(analysis):
            if _explained(part.values[0], _columns(complete), design.has_outcome[0]) < NEARLY:
                return (
                    f"{name!r} was imputed without the {part.name.strip('()')}, which weakens its "
                    "hazard ratio.",
                    f"Pass survival={design.formula.outcome.text!r} to md.mice, or use md.mi.",
                )
    return None


def _curve(imp: Imputations, design: Design, imputed: list[str]) -> str:
    """A product or a curve that some imputed variable was drawn without."""
    assert imp.used is not None
    columns, studies = list(design.columns().values()), design.studies
    complete = {
        name: tuple(p for p in imp.used[name] if not studies[p].gaps.any()) for name in imputed
    }
    for j in curved_terms(design):
        sources = tuple(dict.fromkeys(design.sources[j]))
        by_group = len(set(sources) - set(imp.grouped)) < min(len(sources), 2)
        held = {complete[name] for name in imputed if not _was_given(imp, design, name, sources)}
        if not by_group and not all(is_spanned(design, columns[j], list(known)) for known in held):
            return design.terms[j]
    return ""


def matching_labels(sources: tuple[str, ...], target: str, outcome: str) -> list[str]:
    """The terms that a target's model needs, for a term of the analysis in these variables.

    If y depends on x times z, then x depends on y times z; and if y bends with x, x bends with y.
    """
    held = [outcome if name == target else name for name in sources]
    return [f"{a}:{b}" for a, b in combinations(held, 2)] or [f"curve({held[0]})"]


def _was_given(imp: Imputations, design: Design, target: str, sources: tuple[str, ...]) -> bool:
    """Whether `terms=` gave a target what matches a curve, or a product of two variables."""
    if imp.settings.terms is None or len(sources) > 2:
        return False
    labels = imp.terms.get(target, [])
    return any(
        matching_labels(order, target, design.formula.outcome.text)[0] in labels
        for order in (sources, sources[::-1])
    )


def _derived_curve(imp: Imputations, design: Design, imputed: list[str]) -> str:
    """A derived term whose own part, beside the other terms, is far from linear in its sources."""
    rules, rows = imp.settings.derived, design.has_predictors[0]
    for j, names in enumerate(design.sources):
        sources = {s for name in names for s in sources_of(name, rules)} - set(rules)
        if sources & set(imputed) and (len(sources - set(imp.grouped)) > 1 or not imp.grouped):
            others, own = list(np.delete(design.x[0], j, axis=1).T), design.x[0, :, j]
            mains = _columns([design.studies[name] for name in sources])
            left = 1 - _explained(own, others + mains, rows)
            if left > (1 - NEARLY) * (1 - _explained(own, others, rows)):
                return design.terms[j]
    return ""


def _columns(variables: list[Variable]) -> list[Array]:
    return [column[0] for variable in variables for column in variable.columns()]


def _explained(y: Array, columns: list[Array], rows: Array) -> float:
    """R squared, in these rows."""
    x = as_matrix([np.ones(rows.sum()), *(standardise(column[rows]) for column in columns)])
    return float(1 - least_squares(x, standardise(y[rows]), x[:, 0] > 0).rss / len(x))
