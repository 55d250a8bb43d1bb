"""Negative binomial regression: a count with mean m = exp(x b) and variance m + alpha m^2."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import digamma, gammaln, zeta

from mdteach.inputs.errors import figures
from mdteach.inputs.formulas.factors import Values
from mdteach.models.analysis import Analysis
from mdteach.models.model import Model, Outcome
from mdteach.models.poisson import Poisson
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import index_objective, safe_exp
from mdteach.numerics.fitting.maximum import Solution, inverse_root, maximise, whiten
from mdteach.numerics.fitting.newton import Derivatives, newton
from mdteach.numerics.links import LOG

MAX_ROUNDS = 100
LEAST_ALPHA = 1e-7  # below it the counts are Poisson, to rounding


class NegativeBinomial(Model):
    """Alpha is a nuisance. As in R's glm.nb, the standard errors take it as known."""

    name = "negative binomial"
    meaning = "Negative binomial regression: slopes are log rate ratios."
    has_ratios = has_leverages = has_likelihood = True
    suits_chained_equations = False
    link = LOG

    def read_outcome(self, values: Values) -> Outcome:
        """As for a Poisson model."""
        return Poisson().read_outcome(values)

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """From the Poisson fit, estimate alpha and the coefficients in turn."""
        at, white, y = Poisson().solve(analysis, weights), whiten(analysis.x, weights), analysis.y
        weights = weights * ~at.diverging[:, None]
        alpha, diverging = np.zeros((len(weights), 1)), at.diverging
        for _ in range(MAX_ROUNDS):
            eta = self.predictor(analysis, at) * (weights > 0)
            before, alpha = alpha, _best_alpha(y, safe_exp(eta), weights, alpha)
            objective = index_objective(white.x, weights, partial(by_row, y, alpha), eta)
            step = maximise(objective, np.zeros(at.coef.shape), white.back, white.aliased)
            at = replace(at, coef=at.coef + step.coef, nuisance=alpha)
            if (settled := np.abs(alpha - before)[:, 0] <= 1e-7 * alpha[:, 0] + 1e-9).all():
                break
        expected = (white.x * (weights * self.variances(analysis, at))[..., None]).mT @ white.x
        root = white.back @ inverse_root(
            expected + np.eye(expected.shape[-1]) * white.aliased[:, None]
        )
        return replace(at, root=root, diverging=diverging | ~settled)

    def residuals(self, analysis: Analysis, at: Solution, weights: Array) -> Array:
        """(y - m) / (1 + alpha m)."""
        eta = self.predictor(analysis, at) * (weights > 0)
        return by_row(analysis.y, _alpha(at), eta)[1]

    def variances(self, analysis: Analysis, at: Solution) -> Array:
        """m / (1 + alpha m)."""
        mean = safe_exp(self.predictor(analysis, at))
        return mean / (1 + _alpha(at) * mean)

    def findings(self, analysis: Analysis, at: Solution) -> tuple[str, ...]:
        """The dispersion."""
        if (alpha := _alpha(at)[0, 0]) <= LEAST_ALPHA:
            return ("The counts vary no more than Poisson ones, so this is the Poisson fit.",)
        return (
            f"The variance is the mean plus {figures(alpha)} times its square "
            f"(theta {figures(1 / alpha)}).",
        )

    def loglik(self, analysis: Analysis, at: Solution) -> Array:
        """Of each row."""
        return _loglik(analysis.y, safe_exp(self.predictor(analysis, at)), 1 / _alpha(at))

    def draw(
        self, analysis: Analysis, used: Array, at: Solution, rng: np.random.Generator
    ) -> Solution:
        """The coefficients, and then the log of alpha, which is uncorrelated with them."""
        mean = safe_exp(self.predictor(analysis, at) * used)
        information = _in_log_alpha(analysis.y, mean, 1.0 * used, np.log(_alpha(at)))[2][..., 0]
        noise = rng.standard_normal(information.shape) / np.sqrt(np.maximum(information, 1))
        return replace(super().draw(analysis, used, at, rng), nuisance=_alpha(at) * np.exp(noise))

    def draw_outcome(
        self, analysis: Analysis, at: Solution, rows: Array, rng: np.random.Generator
    ) -> Array:
        """A Poisson count whose mean has gamma noise."""
        mean = safe_exp(self.predictor(analysis, at)[:, rows])
        return 1.0 * rng.poisson(rng.gamma(1 / _alpha(at), _alpha(at) * mean).clip(max=1e15))


def _alpha(at: Solution) -> Array:
    assert at.nuisance is not None
    return at.nuisance


def by_row(y: Array, alpha: Array, eta: Array) -> Derivatives:
    """Each row's log-likelihood, less its `constant`, and its derivatives in eta."""
    mean = safe_exp(eta)
    spread = 1 + alpha * mean
    logliks = y * eta - (y + 1 / alpha) * np.log1p(alpha * mean)
    return logliks, (y - mean) / spread, mean / spread * (1 + alpha * y) / spread


def constant(y: Array, size: Array) -> Array:
    """The part that depends on the size 1 / alpha, and not on the mean."""
    return gammaln(y + size) - gammaln(size) - y * np.log(size)


def _loglik(y: Array, mean: Array, size: Array) -> Array:
    return constant(y, size) + y * np.log(mean + 1e-300) - (y + size) * np.log1p(mean / size)


def _in_log_alpha(y: Array, mean: Array, weights: Array, log_alpha: Array) -> Derivatives:
    size = np.exp(-log_alpha.clip(np.log(LEAST_ALPHA), 20))
    total = mean + size
    slope = digamma(y + size) - digamma(size) - np.log1p(mean / size) + (mean - y) / total
    bend = zeta(2, y + size) - zeta(2, size) + mean / (size * total) + (y - mean) / total**2
    value, slope, bend = (np.vecdot(weights, v) for v in (_loglik(y, mean, size), slope, bend))
    score = -size * slope[:, None]
    return value, score, (score - size**2 * bend[:, None])[..., None]


def _best_alpha(y: Array, mean: Array, weights: Array, start: Array) -> Array:
    """Where the likelihood falls on leaving the Poisson model, alpha stays at its least."""
    excess = np.vecdot(weights, (y - mean) ** 2 - y) / np.vecdot(weights, mean**2).clip(1e-300)
    inside = excess[:, None] > 100 * LEAST_ALPHA
    first = np.where(start > LEAST_ALPHA, start, np.where(inside, excess[:, None], 1.0))
    objective = partial(_in_log_alpha, y, mean, weights * inside)
    found = newton(objective, np.log(first), tolerance=1e-8).path[-1]
    return np.where(inside, np.exp(found.clip(max=20)), 0).clip(LEAST_ALPHA)
