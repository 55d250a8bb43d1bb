"""Likelihood-ratio tests."""

import numpy as np

from mdteach.inputs.arguments import Names
from mdteach.inputs.errors import DataError
from mdteach.methods.likelihood.clustered import RepeatedResult
from mdteach.methods.likelihood.maximised import FIMLResult
from mdteach.results.hypothesis import HypothesisTest, chi2_test
from mdteach.results.result import Result


def lr_test(fit: Result, against: Names | Result) -> HypothesisTest:
    """Refer twice the fall in log-likelihood under a restriction to a chi-squared distribution.

    Parameters
    ----------
    fit
        The larger model.
    against
        For `md.fiml`, the terms to set to 0. They stay in the models of the incomplete variables,
        which dropping them from the formula would change too. For `md.mixed` and `md.mmrm`, the
        fit of a smaller model to the same rows.

    Examples
    --------
    >>> import mdteach as md
    >>> fit = md.fiml("TotChol ~ Age + Pulse + BPSysAve", md.datasets.nhanes())
    >>> md.lr_test(fit, ["Pulse", "BPSysAve"]).df
    2
    """
    if isinstance(fit, FIMLResult) and not isinstance(against, Result):
        terms = fit.select_terms(against)
        fall = fit.llf - fit.likelihood.profile(dict.fromkeys(terms, 0.0))
        return _test(f"Likelihood-ratio test of {', '.join(terms)}", fall, len(terms))
    if not (isinstance(fit, RepeatedResult) and isinstance(against, RepeatedResult)):
        raise DataError(
            "Pass a fit from md.fiml with the terms to test, or two fits from md.mixed or md.mmrm."
        )
    small, large = sorted((fit, against), key=lambda result: result.nesting.parameters)
    a, b = small.nesting, large.nesting
    if a.outcomes != b.outcomes:
        raise DataError(
            "The two fits use different rows or outcomes. Drop the incomplete rows first."
        )
    if a.reml != b.reml or (a.reml and set(small.terms) != set(large.terms)):
        raise DataError("REML compares only models with the same terms. Fit both with reml=False.")
    if (
        a.parameters == b.parameters
        or not a.covariance <= b.covariance
        or small.llf > large.llf + 1e-6
    ):
        raise DataError("Neither model is a special case of the other. Compare their aic instead.")
    notes = ["The smaller model's mean must be a special case of the larger one's."]
    if "random" in b.covariance and a.covariance != b.covariance:
        notes.append("A variance of 0 is on the boundary, so this p is too large, if anything.")
    return _test(
        "Likelihood-ratio test", large.llf - small.llf, b.parameters - a.parameters, *notes
    )


def _test(name: str, fall: float, df: int, *notes: str) -> HypothesisTest:
    return chi2_test(name, float(np.maximum(2 * fall, 0)), df, *notes)
