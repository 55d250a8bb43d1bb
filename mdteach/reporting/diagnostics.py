"""The section of a report that checks each fit."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

import mdteach.plots as plots
from mdteach.documents import Block, Table, Text
from mdteach.inputs.errors import DataError, figures
from mdteach.methods.imputation.combining.pooling import PooledResult
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.likelihood.maximised import FIMLResult
from mdteach.methods.weighting.diagnostics import hosmer_lemeshow
from mdteach.methods.weighting.weighted import HasWeights
from mdteach.reporting.document import pictured
from mdteach.results.display import p_value
from mdteach.results.result import Result

MOST_PICTURED = 4


def diagnostics(fits: Mapping[str, Result]) -> list[Block]:
    """A subsection for each fit that has anything to check."""
    blocks: list[Block] = []
    for name, fit in fits.items():
        if found := list(_checks(fit)):
            blocks += [Text(str(name), 3), *found]
    return [Text("Diagnostics", 2), *blocks] if blocks else []


def _checks(fit: Result) -> Iterator[Block]:
    yield from map(Text, fit.notes)
    if isinstance(fit, PooledResult):
        yield Table(
            fit.pooling[["df", "fmi", "mcse"]]
            .map(figures)
            .rename(columns={"fmi": "missing information", "mcse": "Monte Carlo error"})
        )
    if isinstance(fit, PooledResult) and (imp := fit.imputations) is not None:
        yield from map(Text, imp.events)
        names = _by_importance(imp, fit)
        if len(names) > MOST_PICTURED:
            yield Text(
                f"Of the {len(names):,} imputed variables, {MOST_PICTURED} are pictured. "
                "md.plots.densities and md.plots.traces draw any other."
            )
        for variable in names[:MOST_PICTURED]:
            yield pictured(
                partial(plots.densities, imp, variable),
                f"Observed and imputed values of {variable}. They may differ under MAR.",
                2.6,
            )
            if variable in imp.draws.traces and imp.draws.traces[variable].shape[1] > 1:
                yield pictured(
                    partial(plots.traces, imp, variable),
                    f"The mean imputed {variable} in each chain. The chains should mingle, with no "
                    "trend.",
                    2.4,
                )
    if isinstance(fit, FIMLResult):
        yield Text(
            f"EM converged in {len(fit.history) - 1} iterations, to a log-likelihood of "
            f"{fit.llf:.2f}."
        )
    if isinstance(fit, HasWeights):
        yield pictured(partial(plots.weights, fit), "A histogram of the weights.", 2.8)
        with suppress(DataError):  # neither check applies to every kind of weight
            yield pictured(
                partial(plots.balance, fit),
                "Balance before and after weighting. The band is 0.1 SD each way.",
                3.6,
            )
        with suppress(DataError):
            test = hosmer_lemeshow(fit)
            yield Text(
                f"Hosmer-Lemeshow test of the response model: {test.statistic:.1f} on {test.df} "
                f"df, p {'= ' * (test.pvalue >= 0.001)}{p_value(test.pvalue)}."
            )


def _by_importance(imp: Imputations, fit: Result) -> list[str]:
    """The imputed variables: those of the analysis first, and among them the most often missing."""
    analysed: list[str] = []
    with suppress(DataError):  # a fit that was made elsewhere has no analysis
        analysed += fit.analysis.formula.variables
    counts = {name: values.size for name, values in imp.draws.values.items()}
    return sorted(counts, key=lambda name: (name not in analysed, -counts[name]))
