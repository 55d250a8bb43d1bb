"""`lag(y)` in a formula: the subject's value at the planned visit before."""

from dataclasses import replace

import numpy as np

from mdteach.inputs.formulas.formula import Formula
from mdteach.inputs.repeated.visits import ordered_visits
from mdteach.inputs.studies import Studies


def with_lags(studies: Studies, formula: Formula, subject: str, time: str) -> Studies:
    """Add each lag that the formula reads. The visits that are too early to have one go blank."""
    if not formula.lags:
        return studies
    visits = ordered_visits(studies, subject, time, spaced=True)
    late = visits.visit >= max(steps for _, steps in formula.lags.values())
    grid, variables = visits.grid(), []
    for name in formula.variables:
        source, steps = formula.lags.get(name, (name, 0))
        rows = np.where(late, grid[visits.subject, np.maximum(visits.visit - steps, 0)], -1)
        variables.append(replace(studies.take(rows)[source], name=name).trimmed())
    lagged = studies.afresh(variables)
    lagged.lagged = {name: source for name, (source, _) in formula.lags.items()}
    return lagged
