"""Any regression that statsmodels can fit, one study at a time."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError
from mdteach.models.analysis import Analysis
from mdteach.models.model import Model, Parameter
from mdteach.numerics.algebra.sweep import square_root
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.maximum import Solution, inverse_root, whiten
from mdteach.numerics.fitting.newton import Derivatives, newton
from mdteach.numerics.links import Link
from mdteach.numerics.sandwich import derivative


class FromStatsmodels(Model):
    """`make(y, x)` gives a statsmodels model. Weights and robust errors need its `score_obs`."""

    def __init__(
        self,
        make: Callable[..., Any],
        name: str,
        has_ratios: bool = False,
        link: Link | None = None,
    ) -> None:
        self.make, self.name, self.has_ratios, self.link = make, name, has_ratios, link
        self.meaning = f"Fitted by statsmodels: {name}."
        self._names: dict[tuple[str, ...], list[str]] = {}

    def parameters(self, analysis: Analysis) -> list[Parameter]:
        """The terms, and whatever else the class estimates."""
        terms = tuple(analysis.terms)
        if terms not in self._names:
            self._names[terms] = list(self._fit(analysis, 0, analysis.complete[0]).params.index)
        return [Parameter(n, terms.index(n) if n in terms else None) for n in self._names[terms]]

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """The class's own fit or, with weights, the root of its weighted scores."""
        aliased, p = whiten(analysis.x, weights).aliased, len(self.parameters(analysis))
        coef, root = np.zeros((len(weights), p)), np.zeros((len(weights), p, p))
        failed = np.zeros(len(weights), dtype=bool)
        for k in np.flatnonzero(~aliased.any(axis=-1)).tolist():
            used = weights[k] > 0
            fit = self._fit(analysis, k % len(analysis.x), used)
            coef[k], root[k] = fit.params, square_root(np.nan_to_num(fit.cov_params())).T
            converged = getattr(fit, "mle_retvals", {}).get("converged", True)
            failed[k] = not (converged and np.isfinite(fit.bse).all())
            if not failed[k] and (weights[k, used] != 1).any():
                coef[k], root[k], failed[k] = self._weighted(fit, weights[k, used], root[k])
        return Solution(coef, root, aliased, failed)

    def scores(self, analysis: Analysis, at: Solution, weights: Array) -> Array:
        """Of each row."""
        scores = np.zeros((*weights.shape, at.coef.shape[-1]))
        for k in np.flatnonzero(~at.diverging & ~at.aliased.any(axis=-1)).tolist():
            used = weights[k] > 0
            scores[k, used] = self._scores(self._model(analysis, k, used), at.coef[k])
        return scores

    def _model(self, analysis: Analysis, study: int, used: Array) -> Any:
        x = pd.DataFrame(analysis.x[study, used], columns=analysis.terms)
        y, offset = pd.Series(analysis.y[study, used], name="y"), analysis.offset
        if not isinstance(offset, np.ndarray):
            return self.make(y, x)
        if "offset" not in inspect.signature(self.make).parameters:
            raise DataError(f"statsmodels' {self.name} takes no offset.")
        return self.make(y, x, offset=offset[study, used])

    def _fit(self, analysis: Analysis, study: int, used: Array) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):  # what matters is read from the fit
                model = self._model(analysis, study, used)
                quiet = "disp" in inspect.signature(model.fit).parameters
                fit = model.fit(**({"disp": 0, "maxiter": 1000} if quiet else {}))
        except (ValueError, TypeError, np.linalg.LinAlgError) as error:
            raise DataError(f"statsmodels' {self.name} could not be fitted: {error}") from error
        if fit.params.ndim > 1:
            raise DataError("That class has a table of coefficients. Use family='multinomial'.")
        return fit

    def _scores(self, model: Any, params: Array) -> Array:
        try:
            return np.asarray(model.score_obs(params))
        except AttributeError, NotImplementedError:
            raise DataError(
                f"statsmodels' {self.name} gives no scores by row, which weights and robust "
                "standard errors need. Use another class."
            ) from None

    def _weighted(self, fit: Any, weights: Array, root: Array) -> tuple[Array, Array, bool]:
        """Newton's method, in steps that are measured in unweighted standard errors."""
        start = np.asarray(fit.params)

        def total(step: Array) -> Array:
            return weights @ self._scores(fit.model, start + root @ step) @ root

        def objective(step: Array) -> Derivatives:
            with np.errstate(all="ignore"):
                score, slope = total(step), derivative(total, step, 1e-4)
            return -score @ score, score, -(slope + slope.T) / 2

        ascent = newton(objective, np.zeros(len(start)), tolerance=1e-10)
        found = start + root @ ascent.path[-1]
        return found, root @ inverse_root(ascent.information), not ascent.converged
