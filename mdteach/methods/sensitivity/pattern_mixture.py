"""Pattern-mixture models: the missing values differ from what MAR predicts by delta."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from mdteach.inputs.arguments import Names, Seed, name_list, warn_of_unused
from mdteach.inputs.errors import DataError, joined
from mdteach.inputs.studies import Types
from mdteach.inputs.survey import Survey
from mdteach.inputs.tables import takes_tables
from mdteach.methods.imputation.mi import mi
from mdteach.methods.sensitivity.curve import ByDelta, Sensitivity, read_deltas
from mdteach.methods.sensitivity.departure import Departure, read_departure
from mdteach.methods.sensitivity.shifts import Along, Shifts
from mdteach.models.analysis import Analysis
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.models.covariance import Uncertainty
from mdteach.models.regression import solve
from mdteach.results.fit import Call, Method
from mdteach.results.result import Result

PATTERN_MIXTURE = Method(
    "Pattern mixture",
    "that the missing values differ from what MAR predicts by exactly this delta.",
    phrase="a pattern-mixture model",
)


@takes_tables
def pattern_mixture(
    formula: str,
    data: pd.DataFrame,
    *,
    variable: str,
    delta: float | Iterable[float],
    scale: str = "units",
    multiplier: str | None = None,
    auxiliary: Names = None,
    m: int | None = None,
    family: FamilyChoice = None,
    se: str | None = None,
    method: Any = None,
    terms: Mapping[str, Names] | None = None,
    survey: Survey | None = None,
    types: Types = None,
    rng: Seed = None,
) -> Sensitivity:
    """Impute under MAR, add delta to one variable's imputed values, and analyse again.

    The shift comes after all imputation, so it never feeds back through other variables. A binary
    variable is redrawn with delta added to the log odds of its second level. For a plain mean,
    the estimate is the observed mean plus the share missing times delta, with no imputation.

    Parameters
    ----------
    variable, delta
        The variable whose missing values may be MNAR, and the shifts to try.
    scale
        "units", or "sd" for SDs of the observed values.
    multiplier
        An expression that scales delta in each row: ``"arm == 'treatment'"`` or ``"age / 10"``.
    formula, data, auxiliary, m, family, se, method, terms, survey, types, rng
        As for `mi`.

    Returns
    -------
    Sensitivity
        With a `table`, `plot()` and `tipping_point()`. Index it by a delta for that result.

    Examples
    --------
    >>> import mdteach as md, pandas as pd
    >>> df = pd.DataFrame({"z": [1.0, 2.0, 3.0, None]})
    >>> md.pattern_mixture("z ~ 1", df, variable="z", delta=[-4, 0, 4]).table["estimate"].tolist()
    [1.0, 2.0, 3.0]
    """
    analysis, deltas = set_up(formula, data, family, se, types, survey=survey), read_deltas(delta)
    departure = read_departure(analysis, variable, scale, multiplier)
    if analysis.formula.outcome.code and variable in analysis.formula.outcome.variables:
        raise DataError(
            f"To shift the outcome {analysis.formula.outcome.text}, first make it a column of its "
            "own."
        )
    call = Call(
        "pattern_mixture",
        formula,
        data.copy(deep=False),
        {"auxiliary": auxiliary, "survey": survey},
    )
    by_delta: ByDelta
    is_plain = analysis.model.is_linear and not analysis.formula.offsets and survey is None
    if analysis.terms == ["Intercept"] and is_plain and not name_list(auxiliary):
        warn_of_unused(
            "A mean with no auxiliary= is shifted by a formula, with no imputation",
            m=m is not None,
            se=se is not None,
            method=method is not None,
            terms=terms is not None,
        )
        solve(analysis, analysis.complete)
        by_delta = _ShiftedMean(analysis, departure, call)
        account = ["At delta 0, the missing values have the mean of the observed ones."]
    else:
        under_mar = mi(
            formula,
            data,
            m=m,
            auxiliary=auxiliary,
            family=family,
            se=se,
            method=method,
            terms=terms,
            survey=survey,
            types=types,
            rng=rng,
        ).fits
        direction = departure.sd * departure.multiplier[departure.variable.gaps[0]]
        shifts = Shifts(under_mar, variable, direction[None, None], PATTERN_MIXTURE, call)
        by_delta, names = Along(shifts, np.zeros(1), np.ones(1)), name_list(auxiliary)
        account = [f"Its imputation model also held {joined(names)}."] * bool(names)
    what = "the log odds of " if departure.is_binary else ""
    return Sensitivity(
        PATTERN_MIXTURE.name,
        f"added to {what}the missing values of {variable}{departure.units}",
        deltas,
        by_delta,
        departure.focus,
        tuple(account),
    )


@dataclass(frozen=True)
class _ShiftedMean(ByDelta):
    analysis: Analysis
    departure: Departure
    call: Call

    def result(self, delta: float) -> Result:
        """The variance allows for both the observed mean and the share missing being estimated."""
        y, seen = self.analysis.y[0], self.analysis.complete[0]
        mean = y[seen].mean()
        count = seen.sum()
        shift = delta * self.departure.sd * self.departure.multiplier
        unseen, slope = mean + shift, np.ones(len(y))
        if self.departure.is_binary:
            low, span = y[seen].min(), np.ptp(y[seen])
            share = (mean - low) / span
            shifted = expit(logit(share) + shift)
            unseen, slope = low + span * shifted, shifted * (1 - shifted) / (share * (1 - share))
        filled = np.where(seen, y, unseen)
        through_mean = slope[~seen].sum() * seen * (y - mean) / count
        influence = (filled - filled.mean() + through_mean) / len(y)
        cov = np.array([[influence @ influence * count / (count - 1)]])
        said = (f"The missing values were given the observed mean, shifted by delta = {delta:g}.",)
        estimate, df, nobs = (
            filled.mean().reshape(1, 1),
            np.array([[count - 1.0]]),
            np.array([len(y)]),
        )
        fit = self.analysis.labelled(
            PATTERN_MIXTURE, estimate, Uncertainty(cov[None], df), nobs, account=said
        )
        return Result(fit, call=self.call)
