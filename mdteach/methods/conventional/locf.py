"""Last observation carried forward."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mdteach.inputs.errors import warn
from mdteach.inputs.frames import with_gaps_filled
from mdteach.inputs.repeated.visits import Visits, fill_traits, ordered_visits
from mdteach.inputs.studies import Types
from mdteach.inputs.variables import Variable
from mdteach.methods.conventional.filled import FilledResult
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.models.regression import regress, warn_of_missing_predictors
from mdteach.numerics.arrays import Array, pick
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method

LOCF = Method(
    "Last observation carried forward",
    assumption="that nobody's outcome changes, on average, after they were last seen.",
    flaw="it can be biased in either direction, even when dropout is completely at random.",
)


@estimator
def locf(
    formula: str,
    data: pd.DataFrame,
    *,
    subject: str,
    time: str,
    family: FamilyChoice = None,
    se: str | None = "robust",
    types: Types = None,
) -> FilledResult:
    """Fill each missed visit with the subject's last observed value, then fit `gee`. Flawed.

    Every time that occurs in the data is taken as a visit planned for everyone, and the result's
    `filled` has a row for each subject and visit. A missing value in a predictor takes the
    subject's value if it never changes within subjects, the visit's value if it is the same for all
    subjects, and otherwise the last one observed.

    Parameters
    ----------
    formula, data, subject, time, family, se, types
        As for `gee`.

    Examples
    --------
    >>> import mdteach as md
    >>> result = md.locf("y ~ arm * month", md.datasets.trial(), subject="id", time="month")
    >>> int(result.filled["y"].isna().sum())
    0
    """
    analysis = set_up(formula, data, family, se or "robust", types)
    analysis.glm_for("md.locf")
    studies, outcome = analysis.studies, analysis.formula.outcome
    visits = ordered_visits(studies, subject, time)
    grid = visits.grid()
    in_order = np.array_equal(grid.ravel(), np.arange(studies.rows))
    padded = studies if in_order else studies.take(grid.ravel())

    filled = []
    for name in analysis.formula.variables:
        values = padded[name].values.reshape(studies.count, *grid.shape)
        values = carry_forward(values if name in outcome.variables else fill_traits(values))
        filled.append(replace(padded[name], values=values.reshape(studies.count, -1)))

    who = np.repeat(np.arange(grid.shape[0]), grid.shape[1])
    analysis = analysis.clustered(subject, who).on(padded.replace(filled))
    if early := int((~analysis.has_outcome).sum(axis=-1).max()):
        warn(f"{early:,} visits have no earlier {outcome.text!r} to carry forward: dropped.")
    warn_of_missing_predictors(analysis)
    fit = replace(regress(analysis, analysis.complete, LOCF), unit="visits")
    return FilledResult(fit, partial(_long_frame, studies.columns, visits, filled))


def carry_forward(values: Array) -> Array:
    """Fill each NaN with the last number before it on the last axis, if there is one."""
    if not np.isnan(values).any():
        return values
    latest = np.maximum.accumulate(~np.isnan(values) * np.arange(values.shape[-1]), axis=-1)
    return pick(values, latest)


def _long_frame(data: pd.DataFrame, visits: Visits, filled: list[Variable]) -> pd.DataFrame:
    grid = visits.grid()
    if (grid >= 0).all():  # no row was added, so the rows keep their order and their index
        order = np.argsort(grid.ravel())
        return with_gaps_filled(data, [replace(v, values=v.values[:, order]) for v in filled])
    frame = data.reset_index(drop=True).reindex(grid.ravel()).reset_index(drop=True)
    frame[visits.subjects.name] = visits.subjects.repeat(grid.shape[1])
    frame[visits.times.name] = visits.times[np.tile(np.arange(grid.shape[1]), grid.shape[0])]
    return with_gaps_filled(frame, filled)
