"""The observed-data log-likelihood of a fit, to evaluate, profile and climb."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mdteach.inputs.arguments import number, one_of
from mdteach.inputs.errors import DataError, unknown
from mdteach.methods.likelihood.joint_model import JointModel
from mdteach.numerics.arrays import Array
from mdteach.numerics.incomplete.constraints import Constraint
from mdteach.numerics.incomplete.em import Expectation, accelerated_em, run_em
from mdteach.numerics.incomplete.normal import FilledRows

Params = Mapping[str, ArrayLike] | None
CELLS_AT_ONCE = 500_000


class Likelihood:
    """What `md.fiml` maximised. Call it with values for some parameters, by name.

    Parameters that you leave out stay at their estimates. Arrays broadcast against each other, so
    a curve or a surface is one call. The likelihood is conditional on the complete predictors.

    A term of the formula keeps its name, "var(Y)" is Y's residual variance, and "X2 ~ X1" is the
    slope of X1 in the model for an incomplete X2.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.fiml("Y ~ X1 + X2", md.scenarios.regression("X2|Y").sample(1))
    >>> held, refitted = fit.likelihood({"X2": 0.4}), fit.likelihood.profile({"X2": 0.4})
    >>> bool(held < refitted < fit.llf)
    True
    """

    def __init__(self, model: JointModel, theta: Array) -> None:
        self._model, self._theta = model, theta
        self.outcome, self.terms = model.outcome, model.terms
        own = [*model.terms, f"var({model.outcome})"]
        self.names = [n for n in own if n in model.names] + [n for n in model.names if n not in own]
        first = slice(None) if model.person is None else model.joint.first_rows
        self._row_constants = sum(
            conditional.log_scale[0, first] for conditional in model.conditionals
        )

    def __repr__(self) -> str:
        return f"Observed-data log-likelihood of {', '.join(self.names)}"

    @cached_property
    def maximum(self) -> float:
        """The log-likelihood at the estimates."""
        return float(self._loglik(self._theta[None])[0])

    @property
    def estimates(self) -> pd.Series:
        """Every parameter."""
        return pd.Series(self._model.in_units(self._theta)[0], self._model.names)[self.names]

    @property
    def data(self) -> pd.DataFrame:
        """The columns that were modelled or conditioned on, with their missing values."""
        return pd.DataFrame({n: c[0] for n, c in self._model.observed.items() if n != "Intercept"})

    def __call__(self, params: Params = None) -> Any:
        """The log-likelihood. It is minus infinity where a variance is not positive."""
        return self._each(self._loglik, self._standardised(params))

    def rows(self, params: Params = None) -> Array:
        """Each row's contribution, along the last axis."""
        step = Expectation(self._model.by_row, self._standardised(params))
        return step.logliks + self._row_constants

    def profile(self, params: Mapping[str, ArrayLike]) -> Any:
        """The log-likelihood with these terms held, and all else estimated again."""
        for name in params:
            one_of("term", name, self.terms)
        model, values = self._model, self._standardised(params)
        part = next(
            k
            for k, conditional in enumerate(model.conditionals)
            if any(r.outcome == self.outcome for r in conditional.regressions)
        )
        where = sorted(model.names.index(term) for term in self.terms)
        inverse = np.linalg.inv(model.matrix[0][np.ix_(where, where)])
        free = np.linalg.qr(inverse[:, [model.names[j] not in params for j in where]]).Q

        def refit(theta: Array) -> Array:
            held = {part: Constraint(theta[:, where], free)}
            start = np.tile(self._theta, (len(theta), 1))
            found, converged = accelerated_em(model.joint, start, held, 1e-6)
            if not converged.all():
                raise DataError(
                    f"With {', '.join(params)} held at those values, EM does not converge."
                )
            return self._loglik(found)

        return self._each(refit, values)

    def bound(self, params: Params = None, *, at: Params) -> Any:
        """EM's lower bound on the log-likelihood, which touches it `at` the current parameters."""
        step = Expectation(self._model.joint, self._standardised(at)[None])
        entropy = self._loglik(step.theta) - step.expected_loglik(step.theta)
        return self._each(
            lambda theta: step.expected_loglik(theta) + entropy, self._standardised(params)
        )

    def expected(self, params: Params = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The E-step: the mean and the SD of every cell of `data`, given the rest of its row."""
        model = self._model
        step = Expectation(model.by_row, self._standardised(params))
        means = {name: column[0] for name, column in model.expanded.items()}
        variances = {name: 0 * column for name, column in means.items()}
        for conditional, state in zip(model.conditionals, step.states, strict=True):
            if isinstance(state, FilledRows):
                back = np.linalg.inv(conditional.whitening[0])
                filled, spread = state.means @ back, state.variances() * back.diagonal() ** 2
                for j, name in list(enumerate(conditional.columns))[conditional.given :]:
                    means[name], variances[name] = filled[:, j], spread[:, j]
        mean, variance = (
            pd.DataFrame(table).drop(columns="Intercept") for table in (means, variances)
        )
        if model.person is not None:
            each, mean = mean, mean.mul(step.weights, axis=0).groupby(model.person).sum(min_count=1)
            variance += (each - mean.to_numpy()[model.person]) ** 2
            variance = variance.mul(step.weights, axis=0).groupby(model.person).sum(min_count=1)
        return mean, np.sqrt(variance)

    def em(self, start: Mapping[str, float] | None = None) -> pd.DataFrame:
        """Run EM from these starting values, giving a table like the result's `history`."""
        model = self._model
        path = np.concatenate(run_em(model.joint, starting_values(model, start)[None])[0])
        table = pd.DataFrame(model.in_units(path), columns=model.names)[self.names]
        logliks = self._each(self._loglik, path)
        table.insert(len(self.names), "loglik", logliks, allow_duplicates=True)
        return table.rename_axis("iteration")

    def score(self, params: Params = None) -> pd.Series:
        """The first derivatives."""
        return pd.Series(self._derivatives(params)[0], self._model.names)[self.names]

    def information(self, params: Params = None, *, complete: bool = False) -> pd.DataFrame:
        """Minus the second derivatives or, if `complete`, what they would be without the gaps."""
        matrix, names = self._derivatives(params)[1 if complete else 2], self._model.names
        return pd.DataFrame(matrix, names, names).loc[self.names, self.names]

    def _derivatives(self, params: Params) -> tuple[Array, Array, Array]:
        step = Expectation(self._model.joint, self._standardised(params)[None])
        score, complete, observed = (part[0] for part in step.derivatives())
        inverse = np.linalg.inv(self._model.matrix[0])
        return score @ inverse, inverse.T @ complete @ inverse, inverse.T @ observed @ inverse

    def _loglik(self, theta: Array) -> Array:
        return Expectation(self._model.joint, theta).loglik + np.sum(self._row_constants)

    def _standardised(self, params: Params) -> Array:
        return _with_values(self._model, self._theta, params)

    def _each(self, function: Callable[[Array], Array], theta: Array) -> Any:
        """Apply a function of a stack of parameters, a block at a time."""
        flat = theta.reshape(-1, theta.shape[-1])
        rows = Expectation(self._model.joint, self._theta[None]).logliks.size
        block = max(1, CELLS_AT_ONCE // (rows * len(self._model.expanded)))
        values = np.concatenate([function(flat[k : k + block]) for k in range(0, len(flat), block)])
        return np.where(np.isnan(values), -np.inf, values).reshape(theta.shape[:-1])[()]


def starting_values(model: JointModel, start: Mapping[str, float] | None) -> Array:
    """Standardised parameters. A line whose intercept is not given goes through the means."""
    if start is None:
        return model.joint.start
    values = _by_name(model, start)
    for name, value in values.items():
        number(f"The start for {name}", value, 1e-300 if name.startswith("var(") else -np.inf)
    default = pd.Series(model.in_units(model.joint.start)[0], model.names)
    for regression in model.regressions:
        intercept, *slopes = regression.names[: regression.centre.shape[-1]]
        shift = [values.get(name, 0.0) for name in slopes] @ regression.centre[0, 1:]
        values.setdefault(intercept, default[intercept] - shift)
    return _with_values(model, model.joint.start, values)


def _by_name(model: JointModel, params: Params) -> dict[str, Any]:
    if params is not None and not isinstance(params, Mapping | pd.Series):
        raise DataError(f"Give parameters by name, as in {{{model.terms[-1]!r}: 0.5}}.")
    values = (
        {}
        if params is None
        else {k: v for k, v in params.items() if k != "loglik" or k in model.names}
    )
    for name in values:
        if name not in model.names:
            raise unknown("parameter", name, model.names)
    return values


def _with_values(model: JointModel, theta: Array, params: Params) -> Array:
    values = _by_name(model, params)
    if not values:
        return theta
    real = [values.get(n, v) for n, v in zip(model.names, model.in_units(theta)[0], strict=True)]
    return model.standardised(np.stack(np.broadcast_arrays(*real), axis=-1).astype(float))
