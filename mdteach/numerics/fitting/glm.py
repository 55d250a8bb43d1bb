"""The log-likelihood of a regression with one linear predictor, for a stack of problems.

Every logistic, Poisson or probit fit in the library climbs `index_objective`, and every one with
several levels climbs `multinomial_objective`. Under separation no finite maximum exists, and what
is done then depends on the purpose. An analysis is refused (`maximum.py`). A model that only
serves another, for weights or within EM, takes the `RIDGE`. An imputation model must be drawn
from, so it takes a weak prior (`categorical.py`).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from scipy.special import expit

from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array, row_blocks, weighted_products
from mdteach.numerics.fitting.newton import Derivatives, Objective, newton

# Far too weak to move a finite estimate. It only stops one from running off under separation.
RIDGE = 1e-7

# From each row's linear predictor: its log-likelihood, the slope of that, and minus its bend.
ByRow = Callable[[Array], Derivatives]


@dataclass(frozen=True)
class Family:
    """An outcome distribution with its canonical link."""

    mean: Callable[[Array], Array]  # of the linear predictor
    variance: Callable[[Array], Array]  # of the mean
    # A first linear predictor, from y, its fitted values by least squares, and its average.
    start: Callable[[Array, Array, Array], Array]
    by_row: Callable[[Array, Array], Derivatives]  # of y and the linear predictor

    def loglik(self, y: Array, eta: Array) -> Array:
        """Each row's log-likelihood, less a constant."""
        return self.by_row(y, eta)[0]


def safe_exp(eta: Array) -> Array:
    """An exponential that cannot overflow."""
    return np.exp(np.minimum(eta, 300))


def log_one_plus_exp(eta: Array) -> Array:
    """log(1 + exp(eta)), which is quicker than numpy's logaddexp."""
    return np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))


def _normal_rows(y: Array, eta: Array) -> Derivatives:
    residuals = y - eta
    return -(residuals**2) / 2, residuals, np.ones_like(residuals)


def _logistic_rows(y: Array, eta: Array) -> Derivatives:
    odds = np.exp(np.copysign(eta, -1))  # of the less likely value, so that nothing overflows
    likelier = 1 / (1 + odds)
    other, beyond = odds * likelier, np.subtract(y, ~np.signbit(eta), dtype=float)
    return beyond * eta + np.log(likelier), beyond + np.copysign(other, eta), other * likelier


def _poisson_rows(y: Array, eta: Array) -> Derivatives:
    mean = safe_exp(eta)
    return y * eta - mean, y - mean, mean


def _logistic_start(y: Array, fitted: Array, average: Array) -> Array:
    average = average.clip(1e-6, 1 - 1e-6)
    chance = fitted.clip(average / 4, 1 - (1 - average) / 4)
    return np.log(chance / (1 - chance))


def _poisson_start(y: Array, fitted: Array, average: Array) -> Array:
    """A large count is a good guide to its own mean, and a small one is not."""
    own, floor = average / (average + 5), np.where(average > 0, average / 4, 1e-6)
    return np.log(own * y + (1 - own) * np.maximum(fitted, floor))


GAUSSIAN = Family(lambda eta: eta, np.ones_like, lambda y, *_: y, _normal_rows)
BINOMIAL = Family(expit, lambda mu: mu * (1 - mu), _logistic_start, _logistic_rows)
POISSON = Family(safe_exp, lambda mu: mu, _poisson_start, _poisson_rows)


def linear_predictor(x: Array, coef: Array) -> Array:
    """x b. When many sets of coefficients share one x, it is a single product."""
    return coef @ x[0].T if x.ndim == 3 and len(x) == 1 else np.matvec(x, coef)


def index_objective(
    x: Array,
    weights: Array,
    by_row: ByRow,
    offset: Array | float = 0.0,
    penalty: Array | None = None,
) -> Objective:
    """The sum of w loglik(x b + offset), less half of b' penalty b."""
    weights = weights.astype(float, copy=False)

    def objective(coef: Array) -> Derivatives:
        logliks, slopes, bends = by_row(linear_predictor(x, coef) + offset)
        value, score = np.vecdot(weights, logliks), linear_predictor(x.mT, weights * slopes)
        information = weighted_products(x, weights * bends)
        if penalty is None:
            return value, score, information
        pull = np.matvec(penalty, coef)
        return value - np.vecdot(pull, coef) / 2, score - pull, information + penalty

    return objective


def family_objective(
    x: Array, y: Array, weights: Array, family: Family, offset: Array | float
) -> Objective:
    """A family's `index_objective`, added up over blocks of rows that stay in the cache."""
    offsets = np.broadcast_to(offset, np.broadcast_shapes(np.shape(offset), y.shape))
    blocks = [
        index_objective(
            x[..., rows, :],
            weights[..., rows],
            partial(family.by_row, y[..., rows]),
            offsets[..., rows],
        )
        for _, rows, _ in row_blocks(*x.shape[-2:])
    ]

    def objective(coef: Array) -> Derivatives:
        value, score, information = zip(*(block(coef) for block in blocks), strict=True)
        return reduce(np.add, value), reduce(np.add, score), reduce(np.add, information)

    return objective


def first_guess(
    x: Array, y: Array, weights: Array, family: Family, offset: Array | float = 0.0
) -> Array:
    """Coefficients of whitened columns to start from: by least squares, on the link's scale."""
    shares = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    parts = shares * y
    fitted = linear_predictor(x, linear_predictor(x.mT, parts))
    eta = family.start(y, fitted, parts.sum(axis=-1, keepdims=True))
    return linear_predictor(x.mT, shares * (eta - offset))


def solve_quasi(
    x: Array,
    y: Array,
    weights: Array,
    family: Family,
    offset: Array | float = 0.0,
    ridge: float = RIDGE,
) -> tuple[Array, Array]:
    """Solve sum w x (y - mean) = 0, even if weights are negative or y is out of its range.

    Returns the coefficients, NaN on failure, and the inverse of the equations' negated derivative.
    """
    p = x.shape[-1]
    objective = index_objective(x, weights, partial(family.by_row, y), offset, ridge * np.eye(p))
    ascent = newton(objective, np.zeros((len(x), p)), tolerance=1e-8)
    coef = np.where(ascent.converged[..., None], ascent.path[-1], np.nan)
    return coef, invert(ascent.information)[0]
