"""Whether the data reject what a likelihood leans on to fill the gaps, in a way that matters."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from mdteach.methods.imputation.for_analysis.densities import outcome_misfit
from mdteach.methods.imputation.imputations import Imputations
from mdteach.models.analysis import Analysis
from mdteach.numerics.arrays import diagonal
from mdteach.results.fit import Fit

LEVEL = 0.01
MATTERS = 1.0  # standard errors: a bias of this size takes coverage from 95% to 83%


def rejected_by(fit: Fit, freer: Fit, chi2: float, df: int) -> bool:
    """Whether a freer model fits plainly better, and moves some combination of the estimates."""
    change = (freer.params - fit.params)[0]
    moves = change @ np.linalg.solve(fit.cov[0], change) > MATTERS**2
    return bool(df > 0 and chdtrc(df, max(chi2, 0)) < LEVEL and moves)


def moved_terms(fit: Fit, pooled: Fit, between: np.ndarray) -> list[str]:
    """The terms that imputation puts elsewhere, by more than its own Monte Carlo error explains."""
    apart = np.abs(pooled.params - fit.params)[0] - np.sqrt(between)
    return np.array(fit.terms)[apart > MATTERS * np.sqrt(diagonal(fit.cov[0]))].tolist()


def departures(analysis: Analysis, imputations: Imputations) -> Iterator[str]:
    """How the data differ from straight lines with normal errors, as imputing them showed."""
    for name, labels in imputations.terms.items():
        yield f"the model for {name} needs {', '.join(labels)}"
    filled = analysis.on(imputations.draws.completed(slice(1)))
    if not analysis.has_predictors.all() and (
        misfit := outcome_misfit(filled, analysis.has_outcome)
    ):
        yield misfit
