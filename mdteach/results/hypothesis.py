"""The outcome of a hypothesis test."""

from dataclasses import dataclass
from math import inf

import pandas as pd
from scipy.special import chdtrc, fdtrc

from mdteach.results.display import Shown, Summary, p_value


@dataclass(frozen=True, repr=False)
class HypothesisTest(Shown):
    """A chi-squared statistic on `df`, or an F statistic if `df_denominator` is finite."""

    name: str
    statistic: float
    df: int
    pvalue: float
    df_denominator: float = inf
    notes: tuple[str, ...] = ()

    def summary(self) -> Summary:
        """A table to read."""
        is_f = self.df_denominator < inf
        cells = {
            "F" if is_f else "chi-squared": f"{self.statistic:.3f}",
            "df": f"{self.df} and {self.df_denominator:.1f}" if is_f else str(self.df),
            "p": p_value(self.pvalue),
        }
        return Summary(self.name, pd.DataFrame(cells, index=[""]), self.notes)


def chi2_test(name: str, statistic: float, df: int, *notes: str) -> HypothesisTest:
    """A chi-squared test."""
    return HypothesisTest(name, statistic, df, float(chdtrc(df, statistic)), notes=notes)


def f_test(name: str, statistic: float, df: int, denominator: float) -> HypothesisTest:
    """An F test or, if its denominator df is infinite, the chi-squared test that it becomes."""
    if denominator == inf:
        return chi2_test(name, statistic * df, df)
    return HypothesisTest(
        name, statistic, df, float(fdtrc(df, denominator, statistic)), denominator
    )
