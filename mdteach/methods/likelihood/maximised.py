"""The result of md.fiml, and the population that it estimates."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, DataWarning, joined, listing
from mdteach.inputs.studies import Studies
from mdteach.methods.imputation.mi import mi
from mdteach.methods.likelihood.assumptions import departures, moved_terms
from mdteach.methods.likelihood.joint_model import JointModel
from mdteach.methods.likelihood.observed import Likelihood
from mdteach.models.population import Population, Quantity
from mdteach.numerics.arrays import Array
from mdteach.numerics.incomplete.em import Expectation
from mdteach.numerics.sandwich import derivative
from mdteach.results.fit import Method
from mdteach.results.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class FIMLResult(Result):
    """The regression's estimates, with the likelihood behind them."""

    _model: JointModel
    _theta: Array
    _start: dict[str, float] | None

    @cached_property
    def method(self) -> Method:
        """Its name and assumption, and its flaw if the data reject its models of the gaps.

        That takes a flexible imputation to find out, so it waits until it is looked at.
        """
        own, analysis, helping = self.arrays.method, self.arrays.analysis, self._model.auxiliary
        assert analysis is not None
        # Gaps in the outcome alone leave the complete cases' fit, which models nothing else.
        if own.flaw or (analysis.has_predictors.all() and (not helping or analysis.complete.all())):
            return own
        studies, family = analysis.studies, analysis.model
        try:
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                pooled = mi(
                    analysis.formula.text,
                    studies.columns,
                    auxiliary=helping,
                    family=family,
                    m=10,
                    iterations=5,
                    types=studies.types,
                    rng=0,
                )
        except DataError:
            return own
        assert pooled.imputations is not None
        moved = moved_terms(self.arrays, pooled.arrays, pooled.rubin.between.diagonal() / pooled.m)
        if not moved or not (found := list(departures(analysis, pooled.imputations))):
            return own
        flaw = (
            f"the data reject its straight lines and normal errors ({joined(found)}), which moves "
            f"{listing(moved)} by over a standard error. Use md.mi with the same formula"
            f"{' and auxiliary=' * bool(helping)}."
        )
        return replace(own, flaw=flaw)

    @cached_property
    def likelihood(self) -> Likelihood:
        """The observed-data log-likelihood, as a function."""
        return Likelihood(self._model, self._theta)

    @property
    def llf(self) -> float:
        """Its maximum."""
        return self.likelihood.maximum

    @property
    def history(self) -> pd.DataFrame:
        """Every iterate of plain EM, and its log-likelihood."""
        return self._history.copy()

    @cached_property
    def _history(self) -> pd.DataFrame:
        return self.likelihood.em(self._start)  # it can be slow, so it waits until it is looked at


@dataclass(frozen=True)
class Posterior(Population):
    """Everyone, with a missing category shared among its levels as the E-step would.

    A missing number is in no product, so it plays no part in a contrast.
    """

    model: JointModel | None = None
    theta: Array | None = None
    inverse: Array | None = None  # of the observed information

    def versions(self) -> Iterator[tuple[Studies, Array]]:
        """A row for each person and each level that their missing values could hide."""
        yield self.studies, self._chances(self.theta)[0]

    def average(self, quantity: Quantity) -> tuple[Array, Array]:
        """Each person also moves the mean through the estimates that the sharing rests on."""
        mean, influence = super().average(quantity)
        if self.units is None or not influence.any():
            return mean, influence
        assert self.model is not None and self.theta is not None and self.inverse is not None
        values = quantity(self.studies) / len(influence)
        slope = derivative(lambda theta: self._chances(theta) @ values, self.theta)[0]
        return mean, influence + self.model.equations(self.theta, self.inverse).influence[
            0
        ] @ slope.T

    def _chances(self, theta: Array | None) -> Array:
        assert self.model is not None and theta is not None
        chances = None if self.units is None else Expectation(self.model.by_row, theta).weights
        return np.ones((1, self.studies.rows)) if chances is None else chances
