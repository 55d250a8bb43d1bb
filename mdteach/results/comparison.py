"""Several results side by side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mdteach.inputs.errors import DataError, figures
from mdteach.results.display import Shown, Summary, to_precision
from mdteach.results.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Shown):
    """Results by name, and the true values if they are known."""

    results: dict[str, Result]
    truth: dict[str, float]

    @property
    def table(self) -> pd.DataFrame:
        """Each result's `tidy()` table, indexed by method and term."""
        return pd.concat({name: r.tidy() for name, r in self.results.items()}, names=["method"])

    def summary(self) -> Summary:
        """A table to read: a row for each term and a column for each method."""
        columns = {name: _cells(result) for name, result in self.results.items()}
        terms = list(dict.fromkeys(term for r in self.results.values() for term in r.terms))
        table = pd.DataFrame(columns, index=[*terms, "rows used"])
        if self.truth:
            truth = pd.Series(
                {term: figures(float(value), 4) for term, value in self.truth.items()}
            )
            table.insert(0, "truth", truth, allow_duplicates=True)
        flawed = [str(name) for name, result in self.results.items() if result.method.flaw]
        notes = (f"Marked as flawed: {', '.join(flawed)}.",) if flawed else ()
        return Summary("Estimate (standard error)", table.fillna(""), notes)

    def plot(self, term: str | None = None, *, ax: Any = None) -> Any:
        """Draw each method's estimate and 95% interval for one term (by default the last)."""
        from mdteach import plots

        return plots.comparison(self, term, ax=ax)


def compare(
    results: Mapping[str, Result], *, truth: Mapping[str, float] | None = None
) -> Comparison:
    """Put results side by side, with the `truth` beside them if you know it.

    Examples
    --------
    >>> import mdteach as md
    >>> df, f = md.datasets.nhanes(), "TotChol ~ Pulse"
    >>> both = md.compare({"Listwise": md.listwise(f, df), "Mean": md.single(f, df, method="mean")})
    >>> both.table.index.tolist()[:2]
    [('Listwise', 'Intercept'), ('Listwise', 'Pulse')]
    """
    if not isinstance(results, Mapping) or not results:
        raise DataError('Name the results to compare: md.compare({"Listwise": a, "Mean": b}).')
    for name, result in results.items():
        if not isinstance(result, Result):
            raise DataError(
                f"{name!r} is a {type(result).__name__}, not a Result. "
                "md.Result.from_estimates(fit.params, fit.bse) converts another library's fit."
            )
    return Comparison(dict(results), {} if truth is None else dict(truth))


def _cells(result: Result) -> pd.Series:
    cells = {
        term: f"{to_precision(estimate, se)} ({to_precision(se, se)})"
        for term, estimate, se in zip(result.terms, result.params, result.bse, strict=True)
    }
    return pd.Series(cells | {"rows used": f"{result.nobs:,}" if result.nobs else ""})
