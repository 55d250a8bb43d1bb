"""Analyse each imputation, and combine the analyses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.studies import MAX_CELLS, Studies
from mdteach.numerics.arrays import Array, diagonal
from mdteach.numerics.progress_bar import counting
from mdteach.numerics.rubin import Rubin
from mdteach.results.fit import Fit, Method
from mdteach.results.inference import ByTerm, Inference
from mdteach.results.result import Result

if TYPE_CHECKING:
    from mdteach.methods.imputation.imputations import Imputations

ROWS_AT_ONCE = 64_000
FEWEST = 20
# The number needed is itself an estimate. Within this factor of it, the Monte Carlo error is under
# an eighth of a standard error, and more imputations are neither made nor advised.
LEEWAY = 1.5
NAME = "Multiple imputation"
AT_RANDOM = "that values are missing at random, and that the imputation model suits the analysis."
# Of imputations that were made elsewhere, or analysed elsewhere.
AS_IMPUTED = (
    "what the imputation model does (usually, that values are missing at random), and that it "
    "suits the analysis."
)


@dataclass(frozen=True)
class Fits:
    """One analysis of each completed data set."""

    rubin: Rubin  # their estimates and covariances
    one: Fit  # the first, for its labels
    imputations: Imputations | None = None
    estimate: Callable[[Studies], Result] | None = None  # repeats the analysis on a stack


def fit_each(estimate: Callable[[Studies], Result], imputations: Imputations) -> Fits:
    """Analyse the completed data sets, as many at a time as the analysis can take."""
    draws, fits = imputations.draws, []
    studies = draws.studies
    size, done = max(1, ROWS_AT_ONCE // (studies.count * studies.rows)), 0
    with counting(draws.m, "fits") as begin:
        while done < draws.m:
            stack = draws.completed(slice(done, done + size))
            try:
                fit = estimate(stack).arrays
            except CannotStack:
                if stack.count == 1 or studies.count > 1:
                    raise
                size = 1
                continue
            # Only the first keeps its data, so that memory does not grow with m.
            fits.append(replace(fit, analysis=None, weights=None, population=None) if done else fit)
            check_pool_size(draws.m, len(fit.terms))
            done += size
            begin(stack.count // studies.count)
            for k, reason in stack.failures.items():
                studies.failures.setdefault(k * studies.count // stack.count, reason)
    first = fits[0]
    if any(fit.terms != first.terms for fit in fits):
        raise DataError(
            "The terms differ between imputations. Make each categorical variable a pd.Categorical."
        )

    def stacked(arrays: list[Array]) -> Array:
        return np.concatenate([a.reshape(studies.count, -1, *a.shape[1:]) for a in arrays], axis=1)

    df = stacked([fit.df if fit.complete_df is None else fit.complete_df for fit in fits])
    df = np.broadcast_to(np.maximum(df.mean(axis=1), 1), (studies.count, len(first.terms)))
    nobs = stacked([fit.nobs for fit in fits if fit.nobs is not None]).min(axis=1)
    rubin = Rubin(stacked([fit.params for fit in fits]), stacked([fit.cov for fit in fits]), df)
    return Fits(rubin, replace(first, nobs=nobs), imputations, estimate)


def rubins_rules(fits: Fits) -> PooledResult:
    """The estimate is the mean. Its covariance is T = Ubar + (1 + 1/m) B."""
    rubin, one, imputations = fits.rubin, fits.one, fits.imputations
    own = Rubin(rubin.estimates[0], rubin.covariances[0], rubin.complete_df[0])
    made = Method(NAME, AS_IMPUTED) if imputations is None else imputations.method
    method = replace(made, flaw=made.flaw or one.method.flaw)

    worst = f"the largest fraction of missing information is {own.fmi.max():.2f}."
    if _all_alike(own):
        worst = "all gave the same estimates, so no imputed value entered this analysis."
    elif _has_too_few(own, method):
        worst += f" About {m_needed(own):.0f} would make the results steadier."
    pooled = Fit(
        method,
        one.terms,
        rubin.mean,
        rubin.total,
        rubin.df,
        one.nobs,
        one.rows,
        one.unit,
        inference=Pooled(own),
        ratio_terms=one.ratio_terms,
        model=one.model,
        notes=(
            f"{own.m} imputations; {worst}",
            *(imputations.table_notes if imputations else ()),
            *one.notes,
        ),
        account=one.account,
    )
    return PooledResult(pooled, fits)


def with_enough_imputations(analyse: Callable[[int], PooledResult]) -> PooledResult:
    """Start with a few, and add more if their share of missing information calls for it."""
    pooled, enough = analyse(FEWEST), float(FEWEST)
    while (needed := int(np.median(m_needed(pooled.fits.rubin)))) > enough:
        pooled, enough = analyse(needed), LEEWAY * needed
    return pooled


def m_needed(rubin: Rubin) -> Array:
    """Enough imputations for a Monte Carlo error of a tenth of each standard error."""
    wanted: Array = np.ceil(100 * rubin.share.max(axis=-1))
    return np.nan_to_num(wanted.clip(min=FEWEST))


def _has_too_few(rubin: Rubin, method: Method) -> bool:
    return bool(m_needed(rubin) > LEEWAY * rubin.m) and not (method.flaw or _all_alike(rubin))


def _all_alike(rubin: Rubin) -> bool:
    return bool((rubin.estimates == rubin.estimates[0]).all())


def check_pool_size(m: int, terms: int) -> None:
    """Refuse more covariance matrices than can be stored."""
    if m * terms**2 > MAX_CELLS:
        raise DataError(
            f"{m:,} covariance matrices of {terms:,} terms pass the limit of {MAX_CELLS:,} cells. "
            "Lower m, or fit a smaller model."
        )


@dataclass(frozen=True)
class Pooled(Inference):
    """Degrees of freedom by Rubin's rules, and joint tests by D1."""

    rubin: Rubin

    def df(self, weights: Array) -> Array:
        """For each combination."""
        return self.rubin.combined(weights).df

    def joint(self, weights: Array, chi2: float) -> tuple[float, float]:
        """The D1 test."""
        return self.rubin.combined(weights).d1()


@dataclass(frozen=True, repr=False, eq=False)
class PooledResult(Result):
    """The analyses of several imputations, combined by Rubin's rules."""

    fits: Fits

    @property
    def rubin(self) -> Rubin:
        """The arrays behind it."""
        assert isinstance(self.arrays.inference, Pooled)
        return self.arrays.inference.rubin

    @property
    def imputations(self) -> Imputations | None:
        """The completed data sets. A result of `md.pool` has none."""
        return self.fits.imputations

    @property
    def m(self) -> int:
        """The number of imputations."""
        return self.rubin.m

    @property
    def m_needed(self) -> int:
        """100 times the largest lambda, and at least 20."""
        return int(m_needed(self.rubin))

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each imputation."""
        return pd.DataFrame(self.rubin.estimates, columns=self.arrays.terms, copy=True)

    @property
    def variances(self) -> pd.DataFrame:
        """The square of each one's standard error."""
        return pd.DataFrame(diagonal(self.rubin.covariances), columns=self.arrays.terms, copy=True)

    @property
    def pooling(self) -> pd.DataFrame:
        """Each quantity in Rubin's rules, and the Monte Carlo error `mcse` of each estimate."""
        own = self.rubin
        table = {
            "estimate": own.mean,
            "ubar": diagonal(own.within),
            "b": diagonal(own.between),
            "t": diagonal(own.total),
            "df": own.df,
            "riv": own.share / (1 - own.share),
            "lambda": own.share,
            "fmi": own.fmi,
            "mcse": np.sqrt(diagonal(own.between) / own.m),
        }
        return pd.DataFrame(table, self.arrays.terms)

    @property
    def rsquared(self) -> float:
        """Pooled on Fisher's z scale (Harel, 2009)."""
        return _by_fisher_z([each.rsquared for each in self.each()])

    @property
    def rsquared_adj(self) -> float:
        """Pooled likewise."""
        return _by_fisher_z([each.rsquared_adj for each in self.each()])

    @property
    def _first(self) -> Fit:
        return self.fits.one

    @property
    def _each_fit(self) -> tuple[Array, Array, Callable[[Array], Array]]:
        return self.rubin.estimates, self.rubin.covariances, ByTerm(self.rubin.complete_df).df

    def each(self) -> Iterator[Result]:
        """The analysis of each completed data set in turn."""
        if self.imputations is None or self.fits.estimate is None:
            raise DataError(
                "These fits were made elsewhere. Work this out from each of them, and pool that."
            )
        for k in range(self.m):
            yield self.fits.estimate(self.imputations.draws.completed(slice(k, k + 1)))

    def describe(self) -> list[str]:
        """How the imputations were made, analysed and pooled."""
        made = ["[Describe the imputation model.]"]
        advice = [f"[Consider at least {self.m_needed} imputations.]"]
        return [
            *(made if self.imputations is None else self.imputations.describe()),
            *super().describe(),
            f"Results from {self.m} imputations were pooled by Rubin's rules, and the largest "
            f"fraction of missing information was {self.rubin.fmi.max():.2f}.",
            *advice * _has_too_few(self.rubin, self.method),
        ]


def _by_fisher_z(shares: list[float]) -> float:
    return float(np.tanh(np.arctanh(np.sqrt(np.maximum(shares, 0))).mean()) ** 2)
