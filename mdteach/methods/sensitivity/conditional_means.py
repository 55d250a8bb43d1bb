"""Fill each gap with its conditional mean, and jackknife the whole (Wolbers and others, 2022).

For a linear analysis this is what infinitely many imputations from the estimated model would
give, so there is no Monte Carlo error.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdteach.inputs.errors import DataError, figures, joined
from mdteach.methods.resampling import left_out_cov
from mdteach.methods.sensitivity.trial_model import TrialModel
from mdteach.models.analysis import normal_df
from mdteach.models.covariance import Uncertainty
from mdteach.models.regression import solve
from mdteach.numerics.arrays import Array
from mdteach.numerics.progress_bar import collect
from mdteach.results.fit import Call, Fit, Method
from mdteach.results.result import Result

MAX_SUBJECTS, CELLS_AT_ONCE = 10_000, 2_000_000
JACKKNIFE_VARIANCE = (
    "Standard errors are by the jackknife, which gives the estimate's variance over repeated "
    "trials. Under a reference-based strategy that is smaller than Rubin's, because it takes the "
    "assumption as information."
)


@dataclass(frozen=True)
class ConditionalMeans:
    """The completed visits, and the coefficients at each with every subject left out in turn."""

    model: TrialModel
    filled: Array  # (subjects, visits)
    coefs: Array  # (1 + subjects, terms, visits); the first is of the whole trial

    @classmethod
    def of(cls, model: TrialModel) -> ConditionalMeans:
        """Fit, fill and analyse, n + 1 times."""
        n, visits = model.analysed.shape
        if n > MAX_SUBJECTS:
            raise DataError(
                f"The jackknife refits the trial once for each of its {n:,} subjects, and the "
                f"limit is {MAX_SUBJECTS:,}. Use inference='rubin'."
            )

        def fill(left_out: Array) -> Array:
            weights = 1.0 * (np.arange(n) != left_out[:, None])
            return model.fill(model.estimate(weights), weights)

        solve(model.analysis, model.analysis.has_predictors)  # refuses collinear terms by name
        filled = fill(np.array([-1]))[0]
        lots = np.array_split(np.arange(-1, n), -(-n * n * visits // CELLS_AT_ONCE))
        found = (regress_without(model, fill(lot), lot) for lot in lots)
        return cls(model, filled, np.concatenate(collect(found, list(map(len, lots)), "refits")))

    def fit(self, visit: int, method: Method, shift: Array | float = 0.0) -> Fit:
        """The analysis of one visit, with `shift` added to each subject's value."""
        model, name = self.model, self.model.trial.name
        studies, everyone = model.analysis.studies, np.arange(-1, len(self.filled))
        outcome = replace(studies[name], values=(self.filled[:, visit] + shift)[None])
        analysis = model.analysis.on(studies.replace([outcome]))
        coefs = self.coefs[..., visit]
        if np.any(shift):
            coefs = coefs + regress_without(model, np.reshape(shift, (1, -1, 1)), everyone)[..., 0]
        return analysis.labelled(
            method,
            coefs[:1],
            Uncertainty(left_out_cov(coefs[1:])[None], normal_df(studies)),
            np.array([studies.rows]),
            unit="subjects",
            notes=(model.about(visit), JACKKNIFE_VARIANCE),
            account=(*model.account(visit), JACKKNIFE_VARIANCE),
        )


def regress_without(model: TrialModel, y: Array, left_out: Array) -> Array:
    """Analyse each (samples, subjects, k) y without one subject, or with all if that is -1."""
    q, triangle = np.linalg.qr(model.analysis.x[0])
    coef = np.broadcast_to(q.T @ y, (len(left_out), q.shape[1], y.shape[-1]))
    own = q[left_out] * (left_out >= 0)[:, None]
    residuals = y[np.arange(len(left_out)) % len(y), left_out] - np.vecmat(own, coef)
    pull = own / (1 - np.vecdot(own, own))[:, None]
    return np.linalg.inv(triangle) @ (coef - pull[..., None] * residuals[:, None])


@dataclass(frozen=True)
class MeanShifts:
    """The last visit's conditional means, and the directions in which they can be moved."""

    unshifted: ConditionalMeans
    directions: Array  # (directions, subjects)
    method: Method
    call: Call

    def result(self, sizes: Array) -> Result:
        """The analysis after moving this far in each direction."""
        fit = self.unshifted.fit(-1, self.method, sizes @ self.directions)
        deltas = joined(figures(float(size), 6) for size in sizes)
        said = f"The imputed values were shifted by delta = {deltas}."
        return Result(replace(fit, account=(*fit.account, said)), call=self.call)

    def numbers(self, sizes: Array) -> tuple[Array, Array, Array]:
        """The estimates, standard errors and df for each row of (shifts, directions) `sizes`."""
        weights = np.insert(sizes, 0, 1, axis=1)
        cov = left_out_cov(self._coefs[1:].swapaxes(0, 1))
        bse = np.sqrt(np.vecdot(weights @ cov, weights)).T
        return weights @ self._coefs[0].T, bse, np.full(bse.shape, np.inf)

    @cached_property
    def _coefs(self) -> Array:
        """With no shift, and then the change for a unit of each direction."""
        found, everyone = self.unshifted, np.arange(-1, self.directions.shape[1])
        changes = regress_without(found.model, self.directions.T[None], everyone)
        return np.concatenate([found.coefs[..., -1:], changes], axis=-1)
