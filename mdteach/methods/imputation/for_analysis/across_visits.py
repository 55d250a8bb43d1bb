"""Impute long data in wide form, where each visit is a variable that can predict the others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.repeated.reshaping import pad_visits
from mdteach.inputs.repeated.visits import find_visits, numbered
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.imputations import Imputations
from mdteach.models.analysis import Analysis
from mdteach.numerics.arrays import Array

SUBJECTS_A_COLUMN = 4


def with_subjects(
    analysis: Analysis, subject: str | None, time: str | None, se: str | None
) -> Analysis:
    """The analysis with errors clustered by subject, and with a row for every planned visit."""
    if subject is None:
        if time is not None:
            raise DataError("time= needs subject=: the column that says whose each row is.")
        return analysis
    if analysis.survey is not None:
        raise DataError("A survey's clusters hold its subjects. Leave out subject=.")
    studies = analysis.studies
    if studies.simulated:
        raise CannotStack("Clustered studies are imputed one at a time.")
    grid = None if time is None else schedule(studies, subject, time)
    if time and grid is not None and ((grid < 0).any() or not analysis.has_predictors.all()):
        outcomes = list(analysis.formula.outcome.variables)
        padded = pad_visits(studies.columns, subject=subject, time=time)
        unseen = padded[[subject, time]].merge(
            studies.columns[[subject, time, *outcomes]], how="left"
        )
        studies = Studies.of(padded.assign(**{n: unseen[n].array for n in outcomes}), studies.types)
    analysis = analysis.clustered(subject, numbered(studies, subject)[0])
    return replace(analysis, se=se or "robust").on(studies)


def schedule(studies: Studies, subject: str, time: str) -> Array | None:
    """The row of each subject's each visit, or None if the times are not a shared schedule."""
    visits = find_visits(studies, subject, time)
    try:
        return visits.grid()
    except DataError:
        return None


@dataclass(frozen=True)
class Wide:
    """A row for each subject. `places` gives each long variable's name at each visit."""

    long: Studies
    grid: Array
    studies: Studies
    variables: list[Variable]
    places: dict[str, list[str]]
    of_visits: list[str]  # the time, and whatever else only describes a visit

    @classmethod
    def of(
        cls,
        long: Studies,
        variables: list[Variable],
        terms: list[Variable],
        subject: str,
        time: str,
    ) -> Wide | None:
        """None if there is no schedule, or if it has too many visits for so few subjects."""
        if (grid := schedule(long, subject, time)) is None:
            return None
        times, wide, places = find_visits(long, subject, time).times, {}, {}
        of_visits = [time]
        for variable in variables + terms:
            values = variable.values[0, grid]
            trait = np.fmax.reduce(values, axis=1, keepdims=True)
            if not variable.gaps.any() and (values == values[:1]).all():
                of_visits += [] if any(variable is t for t in terms) else [variable.name]
                continue
            is_trait = (np.isnan(values) == np.isnan(trait)).all() and not (values < trait).any()
            if not is_trait and any(variable is term for term in terms):
                continue  # a product with time, which separate models have no need of
            names = [variable.name if is_trait else f"{variable.name} at {time} {t}" for t in times]
            places[variable.name] = names
            for name, column in zip(names, values.T, strict=True):
                if np.isnan(column).all():
                    return None
                declared = variable.declared if variable.levels else variable.kind
                wide[name] = replace(variable, name=name, values=column[None], declared=declared)
        rows = min(np.count_nonzero(~variable.gaps) for variable in wide.values())
        if rows < 2 + sum(v.width for v in wide.values()) or len(grid) < SUBJECTS_A_COLUMN * len(
            wide
        ):
            return None
        studies = Studies({name: variable.values for name, variable in wide.items()})
        return cls(
            long, grid, studies.replace(list(wide.values())), list(wide.values()), places, of_visits
        )

    def by_visit(self, method: Any) -> Any:
        """A method that is named for a variable serves it at every visit."""
        if not isinstance(method, Mapping):
            return method
        return {at: own for name, own in method.items() for at in self.places.get(name, [name])}

    def as_long(self, found: Imputations) -> Imputations:
        """Imputations of the wide variables, as imputations of the long ones."""
        draws, wide = Draws(self.long, len(found), {}), found.draws
        filled, methods, used = wide.completed(), {}, {}
        source = {at: name for name, names in self.places.items() for at in names}
        for name, names in self.places.items():
            if imputed := [at for at in dict.fromkeys(names) if at in wide.values]:
                values = np.empty((len(found), self.long.rows))
                values[:, self.grid] = np.stack([filled[at].values for at in names], axis=-1)
                draws.values[name] = values[None, :, self.long[name].gaps[0]]
                draws.traces[name] = wide.traces[imputed[-1]]
                methods[name] = found.methods[imputed[-1]]
                held = (source[p] for at in imputed for p in (found.used or {})[at] if p in source)
                used[name] = [p for p in dict.fromkeys(held) if p != name]
        reason = (
            "Each visit had its own imputation model, which drew on the subject's other visits."
        )
        return replace(
            found,
            draws=draws,
            methods=methods,
            used=used,
            grouped=list(dict.fromkeys(self.of_visits)),
            reasons=(*found.reasons, reason),
        )
