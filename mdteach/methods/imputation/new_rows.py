"""Complete rows that the imputation models have not seen.

The chains run again with the new rows beneath the old. Every model learns from the old rows
alone, so nothing passes from one new row to another, or back into the models.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.studies import Studies, check_frame
from mdteach.methods.imputation.chained.chains import Chains
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.planning.plan import make_plan

if TYPE_CHECKING:
    from mdteach.methods.imputation.imputations import Imputations


def complete_new_rows(
    imp: Imputations, new: pd.DataFrame, rng: np.random.Generator
) -> tuple[Draws, dict[str, str]]:
    """Draws for the missing values in `new`, and the method of each variable."""
    check_frame(new)
    old, names = imp.draws.studies, _variables(imp)
    given = [name for name in names if name in new]
    if not given:
        raise DataError(f"The new rows have none of the columns {listing(names)}.")
    fresh = old.alike(new.reindex(columns=list(dict.fromkeys([*new, *names]))), names)
    for name in (name for name in names if not old[name].levels and old[name].kind == "binary"):
        if not np.isin(fresh[name].values[~fresh[name].gaps], old[name].values).all():
            raise DataError(f"{name!r} had two values, and the new rows have another.")

    both = [replace(fresh[n], values=np.hstack([old[n].values, fresh[n].values])) for n in names]
    studies = Studies({variable.name: variable.values for variable in both}).replace(both)
    # A variable that had no missing values has no model yet, so all the others predict it.
    used, terms = imp.used or {}, imp.terms
    predictors = {name: used.get(name, [n for n in names if n != name]) for name in names}
    settings = replace(
        imp.settings, predictors=predictors, visit=None, terms=terms, learns_from=old.rows
    )
    plan = make_plan(studies, both, settings)
    drawn = Chains(plan).run(len(imp), rng)

    wanted = [name for name in given if fresh[name].gaps.any() and name in drawn.values]
    values = {name: drawn.values[name][..., old[name].gaps.sum() :] for name in wanted}
    methods = {t.variable.name: t.method for t in plan.targets if t.variable.name in wanted}
    return Draws(fresh, len(imp), values), methods


def _variables(imp: Imputations) -> list[str]:
    """Those of the imputation model, which must be plain columns of independent rows."""
    settings = imp.settings
    if (
        imp.used is None
        or not imp.variables
        or any("compatible" in how for how in imp.methods.values())
    ):
        raise DataError("transform needs the chained equations of md.mice. Impute with that.")
    made_with = {"subject": settings.subject, "by": imp.grouped, "survey": settings.survey}
    names = list(dict.fromkeys([*imp.variables, *imp.used]))
    made_with["survival= or terms"] = [name for name in names if name not in imp.data]
    if option := next((name for name, given in made_with.items() if given), None):
        raise DataError(f"transform cannot complete new rows for imputations made with {option}=.")
    return names
