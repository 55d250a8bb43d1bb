"""Choose the joint model for a formula and its missing values, or say why likelihood cannot serve.

The order is: incomplete categorical predictors, incomplete continuous ones, the outcome, and then
the auxiliaries. Each is regressed on the complete predictors and on whatever comes before it.
"""

from dataclasses import replace

import numpy as np

from mdteach.inputs.columns import refuse_pairs_never_seen
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.curves import curved_terms
from mdteach.inputs.formulas.design import is_categorical
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.variables import Variable
from mdteach.methods.likelihood.joint_model import (
    Columns,
    Conditional,
    JointModel,
    discrete_conditional,
    normal_conditional,
)
from mdteach.models.analysis import Analysis
from mdteach.models.linear import Linear
from mdteach.models.regression import solve
from mdteach.numerics.arrays import Array, as_matrix, observed_mean, zero_gaps

MAX_PARAMETERS = 2_000
MAX_EXPANDED_CELLS = 50_000_000
USE_MI = "Use md.mi, which imputes to suit the model."


def specify(analysis: Analysis, helping: list[str]) -> JointModel:
    """Build the model."""
    analysis.glm_for("md.fiml", offsets=analysis.model.outcome_kind == "count")
    studies, formula, outcome = analysis.studies, analysis.formula, analysis.formula.outcome.text
    if analysis.needs_its_parts:
        raise DataError(
            f"Several parts of the outcome {outcome} have missing values, and a likelihood for the "
            "whole would ignore the parts that were observed. Use md.mi, which imputes the parts."
        )
    names = [name for name in helping if name not in formula.variables]
    names += [name for name in analysis.telling_parts if name not in formula.predictors]
    auxiliary = [studies[name] for name in names]
    incomplete = [studies[name] for name in analysis.formula.predictors if studies[name].gaps.any()]
    categorical = [v for v in incomplete if is_categorical(v, analysis)]
    continuous = [v for v in incomplete if not is_categorical(v, analysis)]
    y = Variable(outcome, np.where(analysis.has_outcome, analysis.y, np.nan))
    _check(analysis, y, categorical, continuous, auxiliary)
    _refuse_too_many(_fewest_parameters(analysis, categorical, continuous, auxiliary))
    refuse_pairs_never_seen(studies, [*incomplete, y, *auxiliary])

    labelled = [v for v in auxiliary if v.kind != "continuous"]
    if analysis.model.is_linear and not categorical and not any(v.gaps.any() for v in labelled):
        labelled = []  # complete indicators can join a normal model, which only needs their moments
    elif labelled and (continuous or (y.gaps.any() and analysis.model.is_linear)):
        raise DataError(
            f"The categorical auxiliary {labelled[0].name!r} cannot be modelled together with "
            "these missing values in continuous variables. Leave it out, or use md.mi."
        )
    hidden_outcome = [y] if analysis.model.outcome_kind == "binary" and auxiliary else []
    person, rows = _expand(analysis, [*categorical, *hidden_outcome, *labelled], [y, *auxiliary])
    wide = analysis
    if person is not None:
        changed = studies.take(person).replace([rows[v.name] for v in categorical])
        wide = analysis.with_predictors(changed, person)

    x = wide.columns()
    measures = {
        n: c
        for v in auxiliary
        if v.name not in {w.name for w in labelled}
        for n, c in rows[v.name].named_columns().items()
    }
    _refuse_redundant_terms(wide, x)
    conditionals = _conditionals(wide, x, rows, categorical, measures, [v.name for v in labelled])
    extras = {n: c for v in auxiliary for n, c in v.named_columns().items()}
    model = JointModel(
        conditionals,
        outcome,
        analysis.terms,
        person,
        analysis.columns() | {outcome: y.values} | extras,
        x
        | {outcome: rows[outcome].values}
        | {n: c for v in auxiliary for n, c in rows[v.name].named_columns().items()},
        wide.studies,
        [variable.name for variable in auxiliary],
    )
    _refuse_too_many(len(model.names))
    return model


def _fewest_parameters(
    analysis: Analysis,
    categorical: list[Variable],
    continuous: list[Variable],
    auxiliary: list[Variable],
) -> int:
    """A floor on the size of the model, which is known before any of it is built."""
    incomplete = {variable.name for variable in categorical + continuous}
    count, before = 0, sum(incomplete.isdisjoint(names) for names in analysis.sources)
    for width in (variable.as_levels().width for variable in categorical):
        count, before = count + width * before, before + width
    # Each of the rest has a coefficient for each term, less the incomplete ones that follow it.
    before = len(analysis.terms) - len(continuous)
    for width in [1] * (len(continuous) + 1) + [variable.width for variable in auxiliary]:
        count, before = count + width * before, before + width
    return count


def _refuse_too_many(parameters: int) -> None:
    if parameters > MAX_PARAMETERS:
        raise DataError(
            f"The joint model has at least {parameters:,} parameters, and the limit is "
            f"{MAX_PARAMETERS:,}. Use fewer variables, or md.mi."
        )


def _conditionals(
    analysis: Analysis,
    x: Columns,
    rows: dict[str, Variable],
    categorical: list[Variable],
    measures: Columns,
    labelled: list[str],
) -> list[Conditional]:
    outcome, conditionals = analysis.formula.outcome.text, []
    y, known = {outcome: rows[outcome].values}, _without_gaps(x)
    hidden = {variable.name for variable in categorical}
    before = {
        t: x[t]
        for t, s in zip(analysis.terms, analysis.sources, strict=True)
        if t in known and not hidden & set(s)
    }
    # A variable that is in the formula only through an interaction can still help to fill others.
    alone = {s[0] for s in analysis.sources if len(set(s)) == 1}
    for name in analysis.formula.predictors:
        if name not in alone | hidden:
            before |= analysis.studies[name].named_columns()
    for variable in categorical:
        levels = rows[variable.name].as_levels().named_columns()
        conditionals.append(discrete_conditional(before, levels, None))
        before |= levels

    if analysis.model.is_linear:
        gappy = {term: column for term, column in x.items() if term not in known}
        conditionals.append(normal_conditional(known, gappy | y | measures, outcome))
    else:
        counts, offset = analysis.model.outcome_kind == "count", np.squeeze(analysis.offset)
        conditionals.append(discrete_conditional(known, y, outcome, counts, offset))
        conditionals += [normal_conditional(known | y, measures, None)] if measures else []

    before = known | y | _without_gaps(measures)
    for name in labelled:
        levels = rows[name].as_levels().named_columns()
        conditionals.append(discrete_conditional(before, levels, None))
        before |= levels
    return conditionals


def _expand(
    analysis: Analysis, hidden: list[Variable], others: list[Variable]
) -> tuple[Array | None, dict[str, Variable]]:
    """Give each person a row for every combination of levels that their gaps could hide."""
    variables = {variable.name: variable for variable in [*others, *hidden]}
    if analysis.studies.count > 1 and (hidden or not analysis.model.is_linear):
        raise CannotStack("Only the normal model is fitted to many studies at once.")
    hidden = [variable for variable in hidden if variable.gaps.any()]
    if not hidden:
        return None, variables
    choices = [np.unique(v.values[~v.gaps]) for v in hidden]
    sizes = np.array([np.where(v.gaps[0], len(c), 1) for v, c in zip(hidden, choices, strict=True)])
    if (total := sizes.prod(axis=0, dtype=float).sum()) * len(analysis.terms) > MAX_EXPANDED_CELLS:
        raise DataError(
            f"The missing values in {listing(v.name for v in hidden)} could be filled in "
            f"{total:,.0f} ways, which is too many to add up. {USE_MI}"
        )
    person = np.repeat(np.arange(analysis.studies.rows), sizes.prod(axis=0))
    code = np.arange(len(person)) - np.searchsorted(person, person)
    rows = {name: replace(v, values=v.values[:, person]) for name, v in variables.items()}
    for variable, levels, size in zip(hidden, choices, sizes[:, person], strict=True):
        code, level = np.divmod(code, size)
        values = np.where(variable.gaps[:, person], levels[level], variable.values[:, person])
        rows[variable.name] = replace(variable, values=values)
    return person, rows


def _check(
    analysis: Analysis,
    y: Variable,
    categorical: list[Variable],
    continuous: list[Variable],
    auxiliary: list[Variable],
) -> None:
    if analysis.terms[0] != "Intercept":
        raise DataError("md.fiml needs a model with an intercept.")
    if set(analysis.formula.outcome.variables) & {v.name for v in categorical + continuous}:
        raise DataError(f"An incomplete predictor is also part of the outcome {y.name}. {USE_MI}")
    exposed = {name for factor in analysis.formula.offsets for name in factor.variables}
    if gappy := exposed & {v.name for v in categorical + continuous}:
        raise DataError(f"The offset has missing values, in {listing(gappy)}. {USE_MI}")
    curved = curved_terms(analysis) if continuous else []
    for variable in continuous:
        terms = [j for j, sources in enumerate(analysis.sources) if variable.name in sources]
        if len(terms) > 1 or terms[0] in curved or len(set(analysis.sources[terms[0]])) > 1:
            raise DataError(
                f"{variable.name!r} is continuous, has missing values, and is inside a product or "
                f"a curve ({listing(analysis.terms[j] for j in terms)}), so no normal model fits "
                f"it. {USE_MI}"
            )
        if not analysis.model.is_linear:
            raise DataError(
                f"In a {analysis.model.name} model md.fiml can sum over missing values in a "
                f"categorical predictor, but {variable.name!r} is continuous. {USE_MI}"
            )
    if analysis.model.is_linear and categorical and y.kind == "binary":
        raise DataError(f"{y.name!r} has two values, so it is not normal. Pass family='binomial'.")
    if analysis.model.outcome_kind == "count" and auxiliary and y.gaps.any():
        raise DataError(
            f"md.fiml cannot use auxiliaries for missing values in the count {y.name!r}. {USE_MI}"
        )


def _refuse_redundant_terms(analysis: Analysis, x: Columns) -> None:
    filled = as_matrix(
        [zero_gaps(c - observed_mean(c)) if np.isnan(c).any() else c for c in x.values()]
    )
    solve(replace(analysis, x=filled, model=Linear()), analysis.has_outcome)


def _without_gaps(columns: Columns) -> Columns:
    return {name: column for name, column in columns.items() if not np.isnan(column).any()}
