"""What every way of imputing shares: its limits, and the record of what it did."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from mdteach.inputs.arguments import warn_of_unused, whole_number
from mdteach.inputs.columns import repeated_identifier
from mdteach.inputs.errors import DataError, listing, warn
from mdteach.inputs.formulas.curves import curved_terms
from mdteach.inputs.formulas.design import Design
from mdteach.inputs.studies import MAX_CELLS
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.chained.chains import Chains
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.imputation.planning.plan import DERIVED
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.methods.imputation.planning.survey_design import ROWS_AN_INDICATOR

MAX_M, MAX_ITERATIONS = 10_000, 10_000


def check_sizes(variables: list[Variable], m: int, iterations: int = 1, donors: int = 1) -> None:
    """Refuse more than can be stored or would ever finish."""
    whole_number("m", m, 1, MAX_M)
    whole_number("iterations", iterations, 1, MAX_ITERATIONS)
    whole_number("donors", donors, 1, 1_000_000)
    if (cells := m * sum(np.count_nonzero(v.gaps) for v in variables)) > MAX_CELLS:
        raise DataError(
            f"That is {cells:,} imputed values, and the limit is {MAX_CELLS:,}. Lower m, or drop "
            "columns."
        )


def term_variables(design: Design, strict: bool = False) -> list[Variable]:
    """The products and curves of complete variables, as predictors of their own."""
    columns = list(design.columns().items())
    curved = [Variable(*columns[j], declared="continuous") for j in curved_terms(design)]
    if strict and (incomplete := [v.name for v in curved if v.gaps.any()]):
        raise DataError(
            f"The term {listing(incomplete)} has missing values. md.mi imputes to suit such a term."
        )
    return [variable for variable in curved if not variable.gaps.any()]


def recorded(data: pd.DataFrame, chains: Chains, draws: Draws) -> Imputations:
    """Imputations, with the record of how they were made."""
    plan, (used, dropped) = chains.plan, chains.screening.predictors_used()
    methods = {target.variable.name: target.method for target in plan.targets}
    events = (*plan.events, *dropped, *_without_donors(chains), *_drifting(draws))
    events += tuple(
        f"A slope varies with the sampling weight, but not in the model that imputes {name!r}, "
        "which can bias a weighted analysis. Leave out method=, or pass "
        f"terms={{{name!r}: {labels}}}."
        for name, labels in chains.lacking.items()
        if labels
    )
    found = Imputations(data, draws, methods, used, events, plan.flaw, terms=chains.terms_used())
    variables = tuple(variable.name for variable in plan.variables)
    return replace(found, variables=variables, shrunk=chains.shrunk())


def minding_clusters(found: Imputations) -> Imputations:
    """Mark imputations of long data that took its rows for independent."""
    survey = found.settings.survey
    name = (
        None
        if found.settings.subject or not found.methods or (survey and survey.survey.cluster)
        else repeated_identifier(found.draws.studies)
    )
    if name is None or name in found.grouped:
        return found
    how = "its rows were imputed as if unrelated"
    studies, used = found.draws.studies, found.used or {}
    drawn = [
        row for target, row in used.items() if found.methods[target] != DERIVED and target != name
    ]
    if drawn and all(name in row for row in drawn) and studies[name].kind != "continuous":
        if studies.rows >= ROWS_AN_INDICATOR * studies[name].width:
            return found
        how = "each of its small groups has an indicator, which exaggerates their differences"
    flaw = f"{name!r} repeats, yet {how}. Pass subject={name!r}."
    return replace(found, flaw=found.flaw or flaw, events=(*found.events, flaw))


def announced(found: Imputations, earlier: list[str]) -> Imputations:
    """Add some events to the record, and warn of all that it holds."""
    found = replace(found, events=(*earlier, *found.events))
    for event in found.events:
        warn(event)
    return found


def warn_of_unused_settings(found: Imputations) -> None:
    """Say so if `method=` or `donors=` bore on none of the variables that were imputed."""
    used, method = " ".join(found.methods.values()), found.settings.method
    if isinstance(method, str) and used and "compatible" not in used:
        why = f"{method!r} is not for the kinds of variable that are incomplete"
        warn_of_unused(why, method=method not in found.methods.values())
    if used and "pmm" not in used:
        warn_of_unused("Nothing was matched", donors=found.settings.donors != Settings.donors)


def _without_donors(chains: Chains) -> list[str]:
    return [
        f"{share:.0%} of the missing values in {name!r} are predicted beyond every donor, where "
        "matching cannot follow a trend. The result rests on that choice: leave out method=, or "
        "restrict the question to people like those observed."
        for name, share in chains.screening.beyond.items()
        if share > 0.15
    ]


def _drifting(draws: Draws) -> list[str]:
    """Name the variables whose chains all moved one way over the last third of the run."""
    names = []
    for name, trace in draws.traces.items():
        m, rounds, _ = trace.shape
        moves = trace[:, -1, 0] - trace[:, 2 * rounds // 3 - 1, 0]
        if (
            m > 2
            and rounds > 3
            and moves.std() > 0
            and stdtr(m - 1, -abs(moves.mean()) * np.sqrt(m) / moves.std(ddof=1)) < 1e-6
        ):
            names.append(name)
    return (
        [f"The imputations of {listing(names)} were still drifting. Raise iterations=."]
        if names
        else []
    )
