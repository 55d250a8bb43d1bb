"""A trial's long data as a row for each subject, with baseline told apart from later visits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mdteach.inputs.errors import DataError, figures, listing, unknown
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.formulas.formula import Formula, parse
from mdteach.inputs.repeated.visits import ordered_visits
from mdteach.inputs.studies import Studies
from mdteach.methods.sensitivity.events import Events, read_events

BASELINE = "baseline"
BEYOND_CHANCE = 1e-4  # randomisation gives so small a p-value in one trial of ten thousand


@dataclass(frozen=True)
class Trial:
    """The formula's variables at the last visit, and the outcome at each visit after baseline."""

    formula: Formula
    frame: pd.DataFrame
    types: dict[str, str]
    name: str  # of the variable that is measured at each visit
    outcomes: pd.DataFrame
    times: pd.Index
    has_baseline: bool  # the first visit was taken for it
    arm: str
    reference: Any
    events: Events

    def label(self, visit: int) -> str:
        """Such as "month 5"."""
        return f"{self.times.name} {self.times[visit]}"


def by_subject(
    formula: str,
    data: Studies,
    subject: str,
    time: str,
    arm: str,
    reference: Any,
    events: pd.DataFrame | str | None,
    method: str,
) -> Trial:
    """A visit is baseline only if the formula says so, or if a covariate is the same thing."""
    if data.simulated:
        raise CannotStack("Each trial is imputed on its own.")
    parsed, visits = parse(formula, (*data.names, BASELINE)), ordered_visits(data, subject, time)
    own = [name for name in parsed.outcome.variables if name not in parsed.predictors]
    name, grid = next(iter(own), parsed.outcome.text), visits.grid()
    if len(own) != 1 or data[name].kind != "continuous":
        raise DataError(
            f"The outcome {parsed.outcome.text!r} must be a continuous column, or be computed from "
            "one and from the formula's predictors."
        )
    if arm not in parsed.predictors:
        raise unknown("predictor", arm, parsed.predictors)
    labels = [f"{time} {t}" for t in visits.times]
    values = data.take(grid.ravel())[name].values.reshape(grid.shape)
    y = pd.DataFrame(values, visits.subjects, [f"{name} at {label}" for label in labels])
    traits = [data[predictor].name for predictor in parsed.predictors if predictor in data.names]
    groups = data.columns[traits].groupby(visits.subject)
    if varying := [trait for trait in traits if (groups[trait].nunique() != 1).any()]:
        raise DataError(f"{listing(varying)} must have one known value for each subject.")

    frame, first = groups.first().set_axis(visits.subjects), y.iloc[:, 0]
    has_baseline = BASELINE in parsed.predictors and BASELINE not in traits
    if has_baseline:
        _check_baseline(first, frame[arm], len(labels))
        frame[BASELINE] = first
    seen, numbers = first.dropna(), frame.select_dtypes("number").astype(float)
    # A change from baseline is 0 there, and a value is its own covariate.
    is_known = seen.nunique() <= 1 or any(
        np.allclose(seen, numbers[n][seen.index], 1e-9, 0) for n in numbers
    )
    is_modelled = y.notna().any().to_numpy() & (np.arange(len(labels)) >= is_known)
    kept = np.union1d(np.flatnonzero(is_modelled), len(labels) - 1)
    if not (frame[arm] == reference).any():
        raise unknown(f"level of {arm}", reference, frame[arm].unique())
    later = y.iloc[:, kept]
    found = read_events(events, method, data, visits, kept, later.notna().to_numpy())
    if at_once := found.under("LMCF")[:, 0].sum():
        raise DataError(
            f"{at_once:,} subjects have no visit after baseline and before their event, so they "
            "have no last mean to carry forward. Give them another strategy in events=."
        )
    frame = frame.assign(**{name: y.iloc[:, -1]})
    types = {column: kind for column, kind in data.types.items() if column in frame}
    times = visits.times[kept]
    return Trial(parsed, frame, types, name, later, times, has_baseline, arm, reference, found)


def _check_baseline(first: pd.Series, arms: pd.Series, visits: int) -> None:
    elsewhere = "If baseline is in a column of its own, name that column in the formula instead."
    if visits < 2:
        raise DataError(f"The term `baseline` takes the only visit, and leaves none. {elsewhere}")
    seen = first.dropna()
    groups = seen.groupby(arms, observed=True)
    within, df = (
        ((seen - groups.transform("mean")) ** 2).sum(),
        (groups.ngroups - 1, len(seen) - groups.ngroups),
    )
    if min(*df, within) > 0:
        between = seen.var() * (len(seen) - 1) - within
        if fdtrc(*df, max(between, 0) / df[0] / (within / df[1])) < BEYOND_CHANCE:
            means = ", ".join(
                f"{figures(mean)} in {level}" for level, mean in groups.mean().items()
            )
            raise DataError(
                f"The term `baseline` stands for {first.name}, but the arms plainly differ there "
                f"({means}), so that visit cannot have come before treatment. {elsewhere}"
            )
    if lacking := len(first) - len(seen):
        raise DataError(
            f"The term `baseline` stands for {first.name}, which {lacking:,} subjects lack. If "
            "that "
            "visit came before randomisation, fill it in with its overall mean. If it came after, "
            f"it must not be filled in, and is not baseline. {elsewhere}"
        )
