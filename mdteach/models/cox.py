"""Cox regression: the hazard is a baseline that is left free, times exp(x b)."""

from dataclasses import replace

import numpy as np

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.factors import Values
from mdteach.inputs.variables import Variable
from mdteach.models.analysis import Analysis
from mdteach.models.model import Model, Outcome
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.numerics.fitting.glm import safe_exp
from mdteach.numerics.fitting.maximum import Solution, maximise, whiten
from mdteach.numerics.fitting.newton import Derivatives
from mdteach.numerics.fitting.risk_sets import PartialLikelihood, RiskSets

ENTRY, TIME, EVENT = -3, -2, -1  # the parts of y. Without delayed entry there are two.


class Cox(Model):
    """The outcome is Surv(time, event), or Surv(entry, time, event). Ties follow Efron's rule."""

    name = "Cox"
    meaning = "Cox regression, with Efron's rule for ties: slopes are log hazard ratios."
    has_ratios = has_likelihood = absorbs_intercept = takes_strata = True
    suits_chained_equations = False

    def read_outcome(self, values: Values) -> Outcome:
        """The times, and the event as 0 and 1."""
        *times, event = values.variables
        if any(time.levels is not None for time in times):
            raise DataError("The times in Surv() must be numbers, such as days since baseline.")
        happened, notes = _events(event)
        y = np.stack([*(time.values for time in times), happened], axis=1)
        # Times that were worked out by subtraction can differ in their last digits.
        longest: float = np.nanmax(np.abs(y[:, TIME]))
        unit = 2.0 ** (int(np.frexp(longest)[1]) - 40)
        y[:, :EVENT] = np.rint(y[:, :EVENT] / unit) * unit
        if len(times) == 1 and (early := np.count_nonzero(y[:, TIME] < 0)):
            raise DataError(f"The time in Surv() is negative in {early:,} rows. Correct them.")
        if len(times) == 2 and (early := np.count_nonzero(y[:, TIME] <= y[:, ENTRY])):
            raise DataError(
                f"In Surv(entry, time, event), {early:,} rows end no later than they enter. "
                "Correct them, or leave them out."
            )
        return Outcome((zero_gaps(y) if event.gaps.any() else y).mT, notes=notes)

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """Maximise the partial likelihood."""
        if len(analysis.terms) == 1:
            raise DataError("A Cox model has no intercept, so it needs at least one predictor.")
        white, sets = whiten(analysis.x, weights), risk_sets(analysis, weights)
        x, offset = sets.sort(white.x.mT[:, 1:]), _sorted_offset(analysis, sets)

        def objective(coef: Array) -> Derivatives:
            return PartialLikelihood(sets, x, np.vecmat(coef, x) + offset).derivatives()

        back = white.back[:, 1:, 1:]
        return maximise(objective, np.zeros(back.shape[:-1]), back, white.aliased, analysis.guess)

    def partial_likelihood(
        self, analysis: Analysis, coef: Array, weights: Array
    ) -> PartialLikelihood:
        """At these coefficients."""
        sets = risk_sets(analysis, weights)
        x = sets.sort(analysis.x.mT[:, 1:])
        return PartialLikelihood(sets, x, np.vecmat(coef, x) + _sorted_offset(analysis, sets))

    def scores(self, analysis: Analysis, at: Solution, weights: Array) -> Array:
        """The score residuals."""
        fitted = self.partial_likelihood(analysis, at.coef, weights)
        return fitted.sets.unsort(fitted.scores()).mT

    def residual_df(self, analysis: Analysis, used: Array) -> Array:
        """The number of events."""
        return np.vecdot(analysis.y[..., EVENT], used)

    def findings(self, analysis: Analysis, at: Solution) -> tuple[str, ...]:
        """The number of events."""
        return (f"{self.residual_df(analysis, analysis.complete)[0]:,.0f} events.",)

    def loglik(self, analysis: Analysis, at: Solution) -> Array:
        """event eta - H exp(eta), where the nuisance is the log of each row's baseline hazard H."""
        if at.nuisance is None:
            raise DataError("A Cox model has only a partial likelihood. Use D1.")
        eta = self.predictor(analysis, at)
        return analysis.y[..., EVENT] * eta - safe_exp(eta + at.nuisance)

    def draw(
        self, analysis: Analysis, used: Array, at: Solution, rng: np.random.Generator
    ) -> Solution:
        """Draw the coefficients, and estimate the baseline hazard that goes with them."""
        drawn = super().draw(analysis, used, at, rng)
        fitted = self.partial_likelihood(analysis, drawn.coef, used)
        logs = np.log(np.maximum(fitted.hazards, 1e-300)) - fitted.top
        return replace(drawn, nuisance=fitted.sets.unsort(logs[:, None])[:, 0])

    def stand_ins(self, analysis: Analysis) -> list[Variable]:
        """The event and the Nelson-Aalen cumulative hazard (White and Royston, 2009)."""
        seen = analysis.has_outcome
        alone = replace(analysis, offset=0.0, strata=None)
        fitted = self.partial_likelihood(alone, np.zeros(analysis.x[:, 0, 1:].shape), seen)
        hazards = fitted.sets.unsort(fitted.hazards[:, None])[:, 0]
        parts = {"(event)": analysis.y[..., EVENT], "(cumulative hazard)": hazards}
        # A row with no outcome is given the average, which says nothing about its predictors.
        return [
            Variable(
                name, np.where(seen, v, v.mean(-1, keepdims=True, where=seen)), None, "continuous"
            )
            for name, v in parts.items()
        ]


def risk_sets(analysis: Analysis, weights: Array) -> RiskSets:
    """Of the rows with a positive weight."""
    if analysis.strata is None and len(analysis.y) == 1 and (weights == weights[:1]).all():
        weights = weights[:1]  # chains of imputations share them
    y = np.broadcast_to(analysis.y, (*weights.shape, analysis.y.shape[-1]))
    entry = y[..., ENTRY] if y.shape[-1] == 3 else None
    return RiskSets(entry, y[..., TIME], y[..., EVENT], analysis.strata, weights)


def _sorted_offset(analysis: Analysis, sets: RiskSets) -> Array | float:
    offset = analysis.offset
    return sets.sort(offset[:, None])[:, 0] if isinstance(offset, np.ndarray) else offset


def _events(event: Variable) -> tuple[Array, tuple[str, ...]]:
    values = event.values
    if event.levels is None:
        if ((values == 0) | (values == 1) | event.gaps).all():
            return values, ()
        if ((values == 1) | (values == 2) | event.gaps).all():
            return values - 1, ("The event is coded 2, and censoring 1.",)
    seen = event.levels or np.unique(values[~event.gaps])
    raise DataError(
        f"The event in Surv() takes the values {listing(seen, 5)}. Say which is the event, as in "
        f"Surv(time, status == {listing(seen[-1:])})."
    )
