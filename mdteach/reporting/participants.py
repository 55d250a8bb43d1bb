"""Which rows and variables a report describes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, name_list
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.expressions import may_meet
from mdteach.inputs.formulas.formula import parse, parse_predictors
from mdteach.inputs.repeated.reshaping import pad_visits
from mdteach.inputs.studies import Studies, select
from mdteach.inputs.survey import NO_WEIGHT, Survey, SurveyDesign
from mdteach.methods.imputation.combining.pooling import PooledResult
from mdteach.methods.sensitivity.trial_data import BASELINE
from mdteach.results.result import Result

SHIFTED = ("pattern_mixture", "selection")
MOST_ARMS = 6


@dataclass(frozen=True)
class Participants:
    """The variables of the analysis, and the `auxiliary` ones that served only to handle gaps.

    Long data have a row for every planned visit, and a `schedule` that gives each row's subject,
    visit and any arm. If a missed visit cannot be recognised, they are `unscheduled`.
    """

    analysis: pd.DataFrame
    auxiliary: pd.DataFrame
    schedule: pd.DataFrame | None = None
    unscheduled: bool = False
    restriction: tuple[str, ...] = ()  # a sentence on the rows that are left out, if any are
    has_weights: bool = False  # the main analysis is of a survey with sampling weights

    @property
    def complete(self) -> pd.Series:
        """Whether each row has every variable of the analysis."""
        return self.analysis.notna().all(axis="columns")

    @property
    def attendance(self) -> pd.DataFrame:
        """For long data, whether each subject (a row) is complete at each visit (a column)."""
        assert self.schedule is not None
        time = self.schedule.iloc[:, 1]
        visits = [f"{time.name} {visit}" for visit in time.unique()]
        return pd.DataFrame(self.complete.to_numpy().reshape(-1, len(visits)), columns=visits)

    @property
    def dropouts(self) -> Any:
        """For long data, whether each subject is incomplete at the last visit, grouped by arm."""
        assert self.schedule is not None
        visits = self.attendance.shape[1]
        arms = self.schedule.iloc[::visits, 2:].reset_index(drop=True)
        groups = arms.iloc[:, 0] if arms.shape[1] else pd.Series("everyone", arms.index)
        return (~self.attendance.iloc[:, -1]).groupby(groups, observed=True)

    @property
    def variables(self) -> pd.DataFrame:
        """Both kinds of variable."""
        return pd.concat([self.analysis, self.auxiliary], axis="columns")


def read_participants(
    data: pd.DataFrame, fits: list[tuple[str, Result]], columns: Names
) -> Participants:
    """Find what the fits used, and refuse any that was made from other data."""
    modelled, helping, layout = list[str](), list[str](), dict[str, Any]()
    everyone, main = len(data), next((fit.call.options for _, fit in fits if fit.call), {})
    data = _studied(data, main)
    for label, fit in fits:
        if fit.call is None or fit.call.function == "tipping_map":  # it keeps only the last visit
            continue
        given, options = _studied(fit.call.data, main), fit.call.options
        if layout and fit.call.function in SHIFTED and len(given) != len(data):
            continue  # one visit of long data
        shared = [name for name in _variables(fit.call.formula, given) if name in data]
        if (
            len(given) != len(data)
            or not shared
            or (given[shared].isna().to_numpy() != data[shared].isna().to_numpy()).any()
        ):
            raise DataError(
                f"{label!r} was fitted to other rows or missing values than these data have. Pass "
                "the data that it was given."
            )
        helpers = list(_helpers(fit))
        used = [name for name in dict.fromkeys(shared + helpers) if name in given and name in data]
        if changed := [name for name in used if not _same(given[name], data[name])]:
            raise DataError(
                f"{listing(changed)} has changed since {label!r} was fitted. Fit it again, or pass "
                "the data that it was given."
            )
        modelled += shared
        helping += helpers
        layout = {
            key: options[key] for key in ("subject", "time", "arm") if options.get(key)
        } | layout

    names = list(select(data, list(dict.fromkeys(name_list(columns) + modelled)) or None))
    known = {*names, *layout.values()}
    others = [name for name in dict.fromkeys(helping) if name in data and name not in known]
    data, schedule = data.reset_index(drop=True), None
    left_out = f"The data had {everyone - len(data):,} further rows, outside the analysis's domain."
    restriction = (left_out,) * (everyone > len(data))
    if "time" in layout and "arm" not in layout:
        layout |= _arm(data, names, layout["subject"])
    if "time" in layout and all(name in data for name in layout.values()):
        with suppress(DataError):
            data = pad_visits(data, subject=layout["subject"], time=layout["time"])
            keys = [key for key in ("subject", "time", "arm") if key in layout]
            schedule = data[[layout[key] for key in keys]]
    unscheduled, survey = bool(layout) and schedule is None, _survey(main)
    has_weights = survey is not None and survey.weights is not None
    return Participants(data[names], data[others], schedule, unscheduled, restriction, has_weights)


def _survey(options: Mapping[str, Any]) -> Survey | None:
    survey = options.get("survey")
    return survey.survey if isinstance(survey, SurveyDesign) else survey


def _studied(data: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
    """The rows that have a sampling weight, and that may be in the domain or the subset."""
    survey = _survey(options)
    if survey is not None and survey.weights in data:
        data = data[data[survey.weights] >= NO_WEIGHT]
    for subset in filter(None, [survey and survey.subset, options.get("subset")]):
        data = data[may_meet(subset, Studies.of(data))]
    return data


def _arm(data: pd.DataFrame, names: list[str], subject: str) -> dict[str, str]:
    """The first predictor that puts every subject in one of a few groups."""
    for name in names[1:] if subject in data else ():
        if (
            1 < data[name].nunique() <= MOST_ARMS
            and (data.groupby(subject, observed=True)[name].nunique() == 1).all()
        ):
            return {"arm": name}
    return {}


def _variables(formula: str, data: pd.DataFrame) -> list[str]:
    for names in (tuple(data), (*data, BASELINE)):
        with suppress(DataError):
            return [name for name in parse(formula, names).variables if name in data]
    return list(data)  # it is another library's formula


def _same(given: pd.Series, now: pd.Series) -> bool:
    """In their values, whatever their dtypes."""
    return given.equals(now) or np.array_equal(
        given.dropna().to_numpy(object), now.dropna().to_numpy(object)
    )


def _helpers(fit: Result) -> Iterator[str]:
    assert fit.call is not None
    options = fit.call.options
    yield from name_list(options.get("auxiliary"))
    for key in ("response", "dropout", "outcome", "censoring"):
        model = options.get(key)
        for terms in model.values() if isinstance(model, Mapping) else filter(None, [model]):
            yield from parse_predictors(terms, tuple(fit.call.data)).predictors
    if isinstance(fit, PooledResult) and fit.imputations is not None:
        for name, predictors in (fit.imputations.used or {}).items():
            yield from (name, *predictors)
