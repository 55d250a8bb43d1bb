"""Shift imputed values after they are drawn, and analyse them again."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from mdteach.inputs.errors import DataError, joined
from mdteach.methods.imputation.combining.pooling import Fits, PooledResult, fit_each, rubins_rules
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.sensitivity.conditional_means import MeanShifts
from mdteach.methods.sensitivity.curve import ByDelta
from mdteach.numerics.arrays import Array, diagonal
from mdteach.numerics.progress_bar import collect
from mdteach.numerics.rubin import barnard_rubin
from mdteach.results.fit import Call, Method
from mdteach.results.result import Result


@dataclass(frozen=True)
class Shifts:
    """One variable's imputations, and the directions in which they can be moved.

    The same draws serve every shift, so that curves are smooth and a shift of 0 changes nothing.
    """

    unshifted: Fits
    name: str
    directions: Array  # (directions, m, gaps): what one unit of each adds to each imputed value
    method: Method
    call: Call

    @property
    def imputations(self) -> Imputations:
        """Before any shift."""
        assert self.unshifted.imputations is not None
        return self.unshifted.imputations

    def draws(self, sizes: Array) -> Draws:
        """The imputations after moving this far in each direction."""
        draws, shift = self.imputations.draws, np.tensordot(sizes, self.directions, axes=1)
        variable = draws.studies[self.name]
        if self.name not in draws.values or not shift.any():
            return draws
        if variable.kind != "binary":
            return replace(
                draws, values=draws.values | {self.name: draws.values[self.name] + shift}
            )
        if self.name not in draws.margins:
            raise DataError(
                f"To shift the log odds of {self.name!r}, it must be imputed by logreg."
            )
        values = np.where(
            draws.margins[self.name] + shift > 0,
            np.nanmax(variable.values),
            np.nanmin(variable.values),
        )
        return replace(draws, values=draws.values | {self.name: values})

    def result(self, sizes: Array) -> PooledResult:
        """The pooled analysis, with the shifted imputations."""
        fits = self._fits(sizes)
        deltas = joined(f"{size:g}" for size in sizes)
        said = f"The imputed values of {self.name} were shifted by delta = {deltas}."
        one = replace(fits.one, account=(said, *fits.one.account))
        return replace(rubins_rules(replace(fits, one=one)), call=self.call)

    def numbers(self, sizes: Array) -> tuple[Array, Array, Array]:
        """The estimates, standard errors and df for each row of (shifts, directions) `sizes`."""
        if self._polynomial is None:
            parts = np.array(collect(map(self._parts, sizes), [1] * len(sizes), "deltas"))
        else:
            step, coef = self._polynomial
            parts = np.tensordot(_powers(sizes / step), coef, axes=1)
        mean, within, between = parts.swapaxes(0, 1)
        rubin = self.unshifted.rubin
        added = (1 + 1 / rubin.m) * np.maximum(between, 0)
        df = barnard_rubin(added / (within + added), rubin.m, rubin.complete_df)
        return mean, np.sqrt(within + added), df

    def _fits(self, sizes: Array) -> Fits:
        imputations = replace(self.imputations, draws=self.draws(sizes), made_by=self.method)
        if not sizes.any():
            return replace(self.unshifted, imputations=imputations)
        assert self.unshifted.estimate is not None
        return fit_each(self.unshifted.estimate, imputations)

    def _parts(self, sizes: Array) -> Array:
        rubin = self._fits(sizes).rubin
        return np.concatenate([rubin.mean, diagonal(rubin.within), diagonal(rubin.between)])

    @cached_property
    def _polynomial(self) -> tuple[float, Array] | None:
        """If a linear model's outcome is shifted, those parts are quadratic in the shifts.

        A few ordinary fits then give them exactly for every shift, which lets a slider keep up.
        """
        analysis, variable = self.unshifted.one.analysis, self.imputations.draws.studies[self.name]
        assert analysis is not None
        formula = analysis.formula
        is_outcome = formula.outcome.text == self.name and self.name not in formula.predictors
        is_outcome &= not (analysis.survey and self.name in analysis.survey.reads(analysis.studies))
        if not (analysis.model.is_linear and is_outcome) or variable.kind == "binary":
            return None
        step, units = (
            float(np.nanstd(variable.values)) or 1.0,
            np.eye(len(self.directions) + 1)[:, 1:],
        )
        points = np.array([a + b for a, b in combinations_with_replacement(units, 2)])
        found = np.array([self._parts(step * point) for point in points])
        coef = np.tensordot(np.linalg.inv(_powers(points)), found, axes=1)
        coef[len(units) :, 0] = 0  # the estimate itself is linear
        return step, coef


def _powers(sizes: Array) -> Array:
    """1, each size, and then each of their products."""
    columns = np.insert(sizes, 0, 1, axis=1).T
    return np.column_stack([a * b for a, b in combinations_with_replacement(columns, 2)])


@dataclass(frozen=True)
class Along(ByDelta):
    """Shifts along one line: `origin` plus delta times `direction`."""

    shifts: Shifts | MeanShifts
    origin: Array
    direction: Array

    def result(self, delta: float) -> Result:
        """In full."""
        return self.shifts.result(self.origin + delta * self.direction)

    def numbers(self, deltas: Array) -> tuple[Array, Array, Array]:
        """The estimates, standard errors and df."""
        return self.shifts.numbers(self.origin + deltas[:, None] * self.direction)
