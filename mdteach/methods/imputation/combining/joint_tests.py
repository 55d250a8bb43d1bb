"""Tests of several terms at once, after multiple imputation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mdteach.inputs.arguments import Names, one_of
from mdteach.inputs.errors import DataError
from mdteach.methods.conventional.listwise import LISTWISE
from mdteach.methods.imputation.combining.pooling import ROWS_AT_ONCE, PooledResult
from mdteach.models.analysis import Analysis
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.maximum import Solution
from mdteach.numerics.rubin import d3
from mdteach.results.hypothesis import HypothesisTest, f_test
from mdteach.results.result import Result


def pooled_test(fit: Result, terms: Names | Result, *, method: str = "D1") -> HypothesisTest:
    """Test that several terms of a pooled result are all 0.

    Parameters
    ----------
    terms
        Their names or, to compare nested models, the fit of the smaller one.
    method
        "D1" pools the estimates and their covariances, and is the one to prefer. "D2" pools only
        the Wald statistics, and is rougher. "D3" pools likelihood ratios, and needs a result of
        `md.mi`, or of an ordinary regression by `imp.fit`.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.mi("weight ~ height + hair", md.datasets.growth(), m=5, rng=1)
    >>> md.pooled_test(fit, "hair", method="D3").df
    5
    """
    one_of("pooled test", method, ["D1", "D2", "D3"])
    if not isinstance(fit, PooledResult):
        raise DataError("md.pooled_test needs a result of md.mi, imp.fit or md.pool.")
    words, weights = fit.restrictions(terms)
    rubin, tested = fit.rubin.combined(weights), np.abs(weights).sum(axis=0) > 0
    if method == "D3" and tested.sum() > len(weights):
        raise DataError("D3 needs a smaller model that only drops terms. Use D1.")
    if np.isnan(rubin.within).any():
        raise DataError("A joint test needs whole covariance matrices, not variances alone.")
    statistic, df = (
        _by_likelihood(fit, tested) if method == "D3" else getattr(rubin, method.lower())()
    )
    return f_test(f"{method} test of {words}", float(statistic), len(weights), float(df))


def _by_likelihood(fit: PooledResult, tested: Array) -> tuple[float, float]:
    imputations, analysis, estimate = fit.imputations, fit.fits.one.analysis, fit.fits.estimate
    if (
        imputations is None
        or analysis is None
        or estimate is None
        or fit.fits.one.method != LISTWISE
    ):
        raise DataError("D3 needs an ordinary regression by md.mi or imp.fit. Use D1.")
    columns = np.array([-1 if p.column is None else p.column for p in analysis.parameters])
    kept = ~np.isin(range(len(analysis.terms)), columns[tested])
    if (
        not kept.any()
        or -1 in columns[tested]
        or (np.isin(columns, columns[tested]) != tested).any()
    ):
        raise DataError("D3 needs whole terms to test, and a term left over. Use D1.")
    if analysis.se != "model" or not analysis.model.has_likelihood:
        raise DataError("D3 trusts the model's likelihood, so it needs se='model'. Use D1.")

    def analyses(columns: Array | float) -> Iterator[Analysis]:
        size = 1 if analysis.studies.count == 1 else max(ROWS_AT_ONCE // analysis.studies.rows, 1)
        for k in range(0, fit.m, size):
            full = estimate(imputations.draws.completed(slice(k, k + size))).analysis
            yield replace(full, x=full.x * columns)

    def logliks(columns: Array | float) -> Array:
        """In each imputation, at its own estimates and at their mean."""
        own = [each.model.solve(each, each.complete) for each in analyses(columns)]
        pooled = _mean(own)
        totals = [
            np.column_stack(
                [np.vecdot(each.model.loglik(each, at), each.complete) for at in (mine, pooled)]
            )
            for each, mine in zip(analyses(columns), own, strict=True)
        ]
        return np.concatenate(totals)

    ratios = 2 * (logliks(1.0) - logliks(kept))
    return d3(ratios[:, 0], ratios[:, 1], int(tested.sum()), fit.rubin.complete_df[tested])


def _mean(solutions: list[Solution]) -> Solution:
    nuisances = [at.nuisance for at in solutions if at.nuisance is not None]
    return replace(
        solutions[0],
        coef=np.concatenate([at.coef for at in solutions]).mean(axis=0, keepdims=True),
        nuisance=np.concatenate(nuisances).mean(axis=0, keepdims=True) if nuisances else None,
    )
