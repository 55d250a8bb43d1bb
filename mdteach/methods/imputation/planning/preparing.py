"""From a data frame and md.mice's options to the variables of the imputation model."""

from collections.abc import Sequence
from dataclasses import replace

from mdteach.inputs.columns import check_width, refuse_pairs_never_seen, variables_and_others
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.design import predictor_design
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.planning.identified import refuse_identities
from mdteach.methods.imputation.planning.plan import Plan, make_plan
from mdteach.methods.imputation.planning.predictors import read_predictors
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.methods.imputation.recording import term_variables
from mdteach.models.choosing import set_up

NEVER_TOGETHER = (
    "Name one in exclude=, say when an item applies with conditional=, or keep them apart with "
    "predictors=."
)


def choose_variables(
    studies: Studies,
    aside: list[str],
    terms: str | None = None,
    survival: str | None = None,
    from_design: Sequence[Variable] = (),
) -> tuple[Studies, list[Variable], list[str]]:
    """The studies with any added predictors, the variables, and a sentence on what is left out."""
    extra = [] if terms is None else term_variables(predictor_design(terms, studies), strict=True)
    if survival is not None:
        if not str(survival).startswith("Surv("):
            raise DataError(f"Write survival= as 'Surv(time, event)', not {survival!r}.")
        alone = set_up(f"{survival} ~ 1", studies)
        extra += alone.model.stand_ins(alone)
        aside = [*aside, *alone.formula.outcome.variables]
    extra += from_design
    variables, ignored = variables_and_others(studies, aside)
    events = [f"Carried through untouched, as dates, identifiers or free text: {listing(ignored)}."]
    return studies.replace(extra), variables + extra, events if ignored else []


def checked_plan(studies: Studies, variables: list[Variable], settings: Settings) -> Plan:
    """The plan for these rows, unless the data cannot support it."""
    own = [studies[variable.name] for variable in variables]
    check_width(own)
    chosen = read_predictors(settings.predictors, own)
    always_apply = [v for v in own if v.name not in settings.conditions]
    refuse_pairs_never_seen(studies, always_apply, NEVER_TOGETHER, chosen)
    plan = make_plan(studies, own, replace(settings, predictors=chosen))
    copied = {t.variable.name for t in plan.targets if t.rule}
    drawn = {t.variable.name for t in plan.targets} - copied
    refuse_identities(studies, [v for v in own if v.name in drawn or not v.gaps.any()])
    return plan
