"""Models for the probability of being observed: logistic, penalised, robit or probit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, gammaln, stdtr

from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import (
    BINOMIAL,
    RIDGE,
    first_guess,
    index_objective,
    linear_predictor,
)
from mdteach.numerics.fitting.newton import NEGLIGIBLE, Derivatives, newton
from mdteach.numerics.sandwich import Equations

# The degrees of freedom of the t distribution behind each link.
LINKS = {"logit": None, "robit": 4.0, "probit": np.inf}
PROBIT_SCALE = 0.6  # roughly, its coefficients over the logit's


@dataclass(frozen=True)
class Response:
    """A regression of being observed, among those at risk of going missing."""

    x: Array  # (..., n, q), orthonormal in the rows at risk and 0 elsewhere
    observed: Array  # (..., n)
    at_risk: Array
    penalty: Array  # (..., q, q): the log-likelihood loses half of coef' penalty coef
    df: float | None = None

    def fit(self, counts: Array | None = None, start: Array | None = None) -> FittedResponse:
        """Estimate the coefficients, with each row counted this often."""
        weights = self.at_risk * (1.0 if counts is None else counts)

        y = 1.0 * self.observed

        def by_row(eta: Array) -> Derivatives:
            if not self.df:
                return BINOMIAL.by_row(y, eta)
            rows = Chances(self, eta)
            return rows.logliks, rows.residuals, rows.curvature

        objective = index_objective(self.x, weights, by_row, penalty=self.ridge)
        if start is None:
            start = first_guess(self.x, y, self.at_risk, BINOMIAL) * (
                PROBIT_SCALE if self.df else 1
            )
        first = np.broadcast_to(start, (*weights.shape[:-1], self.x.shape[-1]))
        # A resample needs its estimate only to within a small fraction of a standard error.
        tolerance = 1e-8 if counts is None else 0.05
        ascent = newton(objective, first, tolerance=tolerance, negligible=NEGLIGIBLE)
        coef = np.where(ascent.converged[..., None], ascent.path[-1], np.nan)
        return FittedResponse(self, coef, information=ascent.information)

    @cached_property
    def ridge(self) -> Array:
        """The penalty, with enough added that a probability of 1 has a finite estimate."""
        return self.penalty + RIDGE * np.eye(self.x.shape[-1])


class Chances:
    """Each row's probability of being observed, with its derivatives in the linear predictor."""

    def __init__(self, model: Response, eta: Array) -> None:
        self.model, self.eta = model, eta
        self.chance = stdtr(model.df, eta) if model.df else expit(eta)

    @cached_property
    def _own(self) -> Array:
        """The probability of what happened to each row, under a t link."""
        return stdtr(self.model.df, np.where(self.model.observed, self.eta, -self.eta)).clip(1e-300)

    @cached_property
    def _density(self) -> Array:
        df = self.model.df or np.inf
        if df == np.inf:
            return np.exp(-(self.eta**2) / 2) / np.sqrt(2 * np.pi)
        constant = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(np.pi * df) / 2
        return np.exp(constant) * (1 + self.eta**2 / df) ** (-(df + 1) / 2)

    @property
    def logliks(self) -> Array:
        """The log of the probability of what happened."""
        if self.model.df:
            return np.log(self._own)
        return BINOMIAL.loglik(self.model.observed, self.eta)

    @cached_property
    def residuals(self) -> Array:
        """Its first derivative."""
        if self.model.df:
            return np.where(self.model.observed, 1, -1) * self._density / self._own
        return self.model.observed - self.chance

    @property
    def curvature(self) -> Array:
        """Minus its second derivative."""
        if self.model.df:
            pull = self.eta * (1 + 1 / self.model.df) / (1 + self.eta**2 / self.model.df)
            return self.residuals * (self.residuals + pull)
        return self.chance * (1 - self.chance)

    @property
    def log_chance_slope(self) -> Array:
        """The derivative of the log chance of being observed."""
        return self._density / self.chance.clip(1e-300) if self.model.df else 1 - self.chance


class FittedResponse(Chances):
    """The probabilities under some coefficients, and the information if those were estimated."""

    def __init__(
        self,
        model: Response,
        coef: Array,
        offset: Array | float = 0.0,
        information: Array | None = None,
    ) -> None:
        super().__init__(model, offset + linear_predictor(model.x, coef))
        self.coef, self.information = coef, information

    @property
    def log_chance_slopes(self) -> Array:
        """The derivative of the log chance in each coefficient: (..., n, q)."""
        return self.model.x * self.log_chance_slope[..., None]

    @cached_property
    def equations(self) -> Equations:
        """The score equations, with the penalty shared out among the rows."""
        assert self.information is not None
        scores = self.model.x * self.residuals[..., None]
        if self.model.penalty.any():
            scores -= scores.mean(axis=-2, keepdims=True)
        return Equations(scores, invert(self.information)[0])

    @property
    def hopeless(self) -> Array:
        """The rows at risk whose chance is running off to 0, as nobody like them was observed."""
        low = self.model.at_risk & (self.chance < 1e-3)
        if not low.any():
            return low
        return low & (np.vecdot(self.model.x @ self.equations.bread, self.model.x) > 1e3)
