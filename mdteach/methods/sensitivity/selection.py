"""Selection models: the probability of being observed depends on the value itself."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from mdteach.inputs.arguments import Names, name_list, one_of
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.formula import main_effects, parse_predictors
from mdteach.inputs.studies import Types
from mdteach.inputs.tables import takes_tables
from mdteach.methods.sensitivity.curve import ByDelta, Sensitivity, read_deltas
from mdteach.methods.sensitivity.departure import read_departure
from mdteach.methods.weighting.response_model import ResponseForm
from mdteach.methods.weighting.weighted import WeightedResult, weighted_fit
from mdteach.methods.weighting.weights import Weighting, weigh
from mdteach.models.analysis import Analysis
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array, weighted_products, zero_gaps
from mdteach.numerics.fitting.glm import RIDGE
from mdteach.numerics.fitting.newton import Derivatives, newton
from mdteach.numerics.fitting.response import FittedResponse
from mdteach.numerics.sandwich import Equations, Use
from mdteach.results.fit import Call, Method
from mdteach.results.result import Result

SELECTION = Method(
    "Selection model",
    "that the response model is right, with exactly this delta.",
    phrase="a selection model",
)


@takes_tables
def selection(
    formula: str,
    data: pd.DataFrame,
    *,
    variable: str,
    delta: float | Iterable[float],
    scale: str = "units",
    multiplier: str | None = None,
    response: str | None = None,
    auxiliary: Names = None,
    family: FamilyChoice = None,
    link: str = "logit",
    se: str | None = "robust",
    types: Types = None,
) -> Sensitivity:
    """Weight the complete cases by 1 over P(C = 1 | z, v) = expit(a'v + delta z), for each delta.

    The data cannot estimate delta. Given it, a is chosen so that the weighted complete cases
    match everyone: sum (C / pi - 1) p(v) v = 0, where p(v) is the probability fitted under MAR. So
    delta 0 is exactly `md.ipw`. The standard errors allow for a having been estimated.

    Parameters
    ----------
    variable, delta
        The variable z, and log odds ratios of being observed for one unit of it. A negative delta
        says that high values tend to go missing.
    scale, multiplier
        As for `pattern_mixture`. The multiplier scales z's distance from its observed mean. If it
        marks a group, put the group in `response` too, so that each group has its own intercept.
    response
        The predictors v. By default, the formula's complete variables and the `auxiliary` columns.
    link
        "logit" or "probit".
    formula, data, family, se, types
        As for `ipw`.

    Returns
    -------
    Sensitivity
        Each of its results has the `weights`, and the `implied_mean` of the missing values.

    Examples
    --------
    >>> import mdteach as md
    >>> found = md.selection("BPSysAve ~ 1", md.datasets.nhanes(), variable="BPSysAve", delta=-0.05)
    >>> bool(found[-0.05].implied_mean > found[0].implied_mean)
    True
    """
    one_of("link", link, ["logit", "probit"])
    analysis, deltas = set_up(formula, data, family, se or "robust", types), read_deltas(delta)
    studies = analysis.studies
    departure = read_departure(analysis, variable, scale, multiplier)
    z = departure.variable
    if others := [
        name for name in analysis.formula.variables if (studies[name].gaps & ~z.gaps).any()
    ]:
        raise DataError(
            f"{listing(others)} has missing values where {variable!r} is observed, and a selection "
            "model takes one kind of missing value. Use md.pattern_mixture."
        )
    if response is None:
        names = [
            name
            for name in analysis.formula.variables
            if name != variable and not studies[name].gaps.any()
        ]
        predictors = main_effects(list(dict.fromkeys(names + name_list(auxiliary))))
    elif auxiliary is None:
        predictors = parse_predictors(response, studies.names)
    else:
        raise DataError(
            "Give response= or auxiliary=, not both: an auxiliary is a term of the response model."
        )

    values = (z.values == np.nanmax(z.values)) * 1.0 if departure.is_binary else z.values
    # Centring is absorbed by the intercept, and makes a multiplier's effect free of z's origin.
    centred = zero_gaps(values - values[~z.gaps].mean()) * ~z.gaps
    call = Call(
        "selection",
        formula,
        data.copy(deep=False),
        {"response": response, "auxiliary": auxiliary},
    )
    by_delta = _Selection(
        analysis,
        weigh(studies, analysis.complete, predictors, None, ResponseForm(link)),
        centred * departure.multiplier / departure.sd,
        zero_gaps(values),
        call,
    )
    effect = "log odds ratio" if link == "logit" else "probit slope"
    return Sensitivity(
        SELECTION.name,
        f"the {effect} of being observed for one unit of {variable}{departure.units}",
        deltas,
        by_delta,
        departure.focus,
        (f"Its response model also held {predictors.text}.",) * bool(predictors.predictors),
    )


@dataclass(frozen=True, repr=False, eq=False)
class SelectionResult(WeightedResult):
    """A weighted result in which only the complete cases have a known probability."""

    implied_mean: float  # of the missing values

    @property
    def probabilities(self) -> pd.Series:
        """Each complete case's chance of being complete."""
        return super().probabilities.where(self.weighting.complete[0])

    @property
    def response(self) -> None:
        """The incomplete rows have no fitted probability to check."""
        return None


class _Tilted(FittedResponse):
    """A response model with an offset. Only the complete cases' chances are known."""

    def __init__(self, coef: Array, offset: Array, mar: FittedResponse) -> None:
        super().__init__(mar.model, coef, offset)
        self.mar = mar

    @cached_property
    def balance(self) -> tuple[Array, Array]:
        """Each row's part in the equations for a, and minus their derivative."""
        inverse = self.model.observed / np.maximum(self.chance, 1e-100)
        scores = self.model.x * ((inverse - 1) * self.mar.chance)[..., None]
        return scores, weighted_products(
            self.model.x, inverse * self.mar.chance * self.log_chance_slope
        ) + self.model.ridge

    @cached_property
    def equations(self) -> Equations:
        scores, slope = self.balance
        return Equations(
            scores,
            invert(slope)[0],
            [Use(self.mar.equations, scores.mT @ self.mar.log_chance_slopes)],
        )


@dataclass(frozen=True)
class _Selection(ByDelta):
    analysis: Analysis
    at_random: Weighting
    tilt: Array
    z: Array
    call: Call

    def result(self, delta: float) -> Result:
        weighting = self.at_random
        if delta and weighting.steps:
            weighting = replace(weighting, steps=[self._solve(weighting.steps[0], delta)])
        stands_for = (weighting.weights - weighting.complete)[0]
        implied = float(stands_for @ self.z[0] / stands_for.sum()) if stands_for.any() else np.nan
        fit = weighted_fit(self.analysis, weighting, SELECTION)
        said = f"It also depended on the value that might be missing, with delta = {delta:g}."
        fit = replace(fit, account=(fit.account[0], said, *fit.account[1:]))
        return SelectionResult(fit, weighting, self.analysis.studies, implied, call=self.call)

    def _solve(self, mar: FittedResponse, delta: float) -> FittedResponse:
        offset, seen = delta * self.tilt, mar.model.observed
        # For a logit with an intercept alone, this start is the solution.
        lift = logsumexp(-(mar.eta + offset)[seen]) - logsumexp(-mar.eta[seen])
        start = mar.coef + lift * mar.model.x.mean(axis=-2)

        def objective(coef: Array) -> Derivatives:
            scores, slope = _Tilted(coef, offset, mar).balance
            total = scores.sum(axis=-2) - RIDGE * coef
            return -np.vecdot(total, total), total, slope

        ascent = newton(objective, start, tolerance=1e-10)
        if not ascent.converged.all():
            raise DataError(
                f"At delta = {delta:g} no weights make the complete cases match everyone. Try a "
                "smaller delta, or a simpler response=."
            )
        return _Tilted(ascent.path[-1], offset, mar)
