"""What every estimator returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from mdteach.inputs.arguments import Names, name_list, number, one_of
from mdteach.inputs.errors import DataError, unknown
from mdteach.numerics.arrays import Array
from mdteach.results.cells import estimate_cells, ratio_cells
from mdteach.results.display import Shown, Summary
from mdteach.results.fit import Call, Fit, Method, critical_value
from mdteach.results.hypothesis import HypothesisTest, f_test
from mdteach.results.inference import ByTerm, Inference
from mdteach.results.prediction import predictions

if TYPE_CHECKING:
    from mdteach.models.analysis import Analysis
    from mdteach.models.implied import Implied

# Making an index costs more than all else that a small result does.
_as_index = lru_cache(maxsize=64)(pd.Index)


@dataclass(frozen=True, repr=False, eq=False)
class Result(Shown):
    """Estimates with their uncertainty, in statsmodels' vocabulary.

    Attributes
    ----------
    method
        Its `name`, the `assumption` it rests on and, for a flawed method, its `flaw`.
    nobs, rows
        The number of rows used, and the number given.
    call
        The `function`, `formula`, `data` and `options` that made it.

    Pooled, weighted and likelihood results add attributes of their own, such as `imputations`,
    `weights` or `history`. Each estimator's docstring lists them.

    Examples
    --------
    >>> import mdteach as md
    >>> result = md.listwise("TotChol ~ Age", md.datasets.nhanes())
    >>> list(result.tidy().columns)
    ['estimate', 'se', 'statistic', 'df', 'pvalue', 'lower', 'upper']
    """

    arrays: Fit  # of a stack of studies, of which this shows the first
    call: Call | None = field(default=None, kw_only=True)

    @classmethod
    def from_estimates(
        cls,
        params: Mapping[str, float],
        bse: Mapping[str, float],
        *,
        df: float = np.inf,
        name: str = "Your method",
    ) -> Result:
        """Wrap your own estimates and standard errors, for `md.simulate` or `md.compare`.

        Examples
        --------
        >>> import mdteach as md
        >>> md.Result.from_estimates({"Intercept": 5.0}, {"Intercept": 0.5}).conf_int().round(2)
                   lower  upper
        Intercept   4.02   5.98
        """
        terms = tuple(params.keys())
        if set(terms) != set(bse.keys()):
            raise DataError("params and bse must name the same terms.")
        estimates, errors = np.array([[params[t], bse[t]] for t in terms], dtype=float).T
        # The covariances between terms are unknown, not zero.
        cov = np.where(np.eye(len(terms)), errors**2, np.nan)
        method = Method(name, phrase="[name the method]" if name == "Your method" else "")
        return Result(Fit(method, list(terms), estimates[None], cov[None], np.array([[float(df)]])))

    @property
    def method(self) -> Method:
        """Its name, assumption and any flaw."""
        return self.arrays.method

    @cached_property
    def terms(self) -> tuple[str, ...]:
        """The names of the estimates."""
        return tuple(self.arrays.terms[k] for k in self._kept)

    @property
    def nobs(self) -> int | None:
        """The number of rows used."""
        return None if self.arrays.nobs is None else int(self.arrays.nobs[0])

    @property
    def rows(self) -> int | None:
        """The number of rows given."""
        return self.arrays.rows

    @property
    def notes(self) -> tuple[str, ...]:
        """What the summary says under its table."""
        return self.arrays.notes + self.arrays.findings

    @property
    def params(self) -> pd.Series:
        """The estimate of each term."""
        return self._by_term(self._params)

    @property
    def bse(self) -> pd.Series:
        """The standard error of each term."""
        return self._by_term(self._errors)

    @property
    def df(self) -> pd.Series:
        """The degrees of freedom of each term's t distribution; infinite for a normal."""
        return self._by_term(self._df)

    @property
    def tvalues(self) -> pd.Series:
        """Each estimate divided by its standard error."""
        return self.params / self.bse

    @property
    def pvalues(self) -> pd.Series:
        """The two-sided p-value for each term being 0."""
        return 2 * stdtr(self._df, -self.tvalues.abs())

    def cov_params(self) -> pd.DataFrame:
        """The covariance matrix of the estimates."""
        return pd.DataFrame(self._cov, self.terms, self.terms, copy=True)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """The `lower` and `upper` ends of each term's 1 - alpha confidence interval."""
        return pd.DataFrame(
            self._interval(alpha),
            _as_index(self.terms).view(),
            _as_index(("lower", "upper")).view(),
        )

    def as_array(self) -> Array:
        """A row for each term: the estimate, its SE, and the ends of its 95% interval."""
        return np.column_stack([self._params, self._errors, self._interval(0.05)])

    def tidy(self, alpha: float = 0.05) -> pd.DataFrame:
        """Everything about each term, as a data frame."""
        columns = {
            "estimate": self.params,
            "se": self.bse,
            "statistic": self.tvalues,
            "df": self.df,
            "pvalue": self.pvalues,
        }
        return pd.DataFrame(columns).join(self.conf_int(alpha)).rename_axis("term")

    def ratios(self, alpha: float = 0.05) -> pd.DataFrame:
        """Each slope and its interval, exponentiated: odds, rate or hazard ratios."""
        slopes = self.arrays.ratio_terms
        if slopes == ():
            raise DataError(
                f"The estimates of {self.arrays.model} are not log ratios, so their exponentials "
                "mean nothing. Use .tidy()."
            )
        table = self.tidy(alpha).drop(index="Intercept", errors="ignore")
        table = table if slopes is None else table[table.index.isin(slopes)]
        return (
            np.exp(table[["estimate", "lower", "upper"]])
            .rename(columns={"estimate": "ratio"})
            .join(table["pvalue"])
        )

    def select_terms(self, names: Names) -> list[str]:
        """These terms, in order. A categorical's name stands for all its levels."""
        chosen = sorted({k for name in name_list(names) for k in self._positions(name)})
        if not chosen:
            raise DataError("Name at least one term.")
        return [self.terms[k] for k in chosen]

    def restrictions(self, terms: Names | Result) -> tuple[str, Array]:
        """What a test of these terms, or against a smaller fit, sets to 0: in words and rows."""
        if not isinstance(terms, Result):
            names = self.select_terms(terms)
            return ", ".join(map(str, names)), np.eye(len(self.terms))[np.isin(self.terms, names)]
        smaller = terms.analysis
        words = f"{self.analysis.formula.text} against {smaller.formula.text}"
        return words, self._whole_model().restrictions(smaller)

    def wald_test(self, terms: Names | Result) -> HypothesisTest:
        """Test that several terms are all 0, or that a smaller fit's model is enough.

        A categorical's name stands for all its levels.
        """
        words, weights = self.restrictions(terms)
        read = weights.any(axis=0)
        cov = weights[:, read] @ self._cov[np.ix_(read, read)] @ weights[:, read].T
        errors = np.sqrt(cov.diagonal())
        z, correlation = weights @ self._params / errors, cov / np.outer(errors, errors)
        if np.isnan(correlation).any() or np.linalg.matrix_rank(correlation) < len(z):
            raise DataError("The covariance of these terms is unknown or singular: test fewer.")
        statistic, df = self._inference.joint(weights, float(z @ np.linalg.solve(correlation, z)))
        return f_test(f"Wald test of {words}", statistic, len(z), df)

    def predict(self, new: pd.DataFrame, alpha: float = 0.05) -> pd.DataFrame:
        """The mean outcome for each new row, with its standard error and confidence interval.

        A row that lacks a predictor gets NaN: `imp.transform` completes such rows. An ordinal or
        multinomial model gives the probability of each level.

        Examples
        --------
        >>> import mdteach as md, pandas as pd
        >>> fit = md.listwise("TotChol ~ Age", md.datasets.nhanes())
        >>> fit.predict(pd.DataFrame({"Age": [25, 40]})).columns.tolist()
        ['estimate', 'se', 'lower', 'upper']
        """
        number("alpha", alpha, 1e-12, 1)
        return predictions(self.implied, new, *self._each_fit, alpha)

    @property
    def rsquared(self) -> float:
        """The share of the outcome's variance that a linear regression explains."""
        analysis, weights = self.analysis, self.arrays.weights
        if weights is None or not analysis.model.is_linear:
            raise DataError(
                "R squared is for a linear regression by listwise deletion, imputation or md.ipw."
            )
        return analysis.implied.r_squared(self.arrays.params[0], weights[0])

    @property
    def rsquared_adj(self) -> float:
        """The same, less what so many terms would explain by chance."""
        n, centred = self.nobs or 0, "Intercept" in self.terms
        return 1 - (1 - self.rsquared) * (n - centred) / (n - len(self.terms))

    @property
    def analysis(self) -> Analysis:
        """The model, set out on the data."""
        if (analysis := self._first.analysis) is None:
            raise DataError("This needs the result of an estimator such as md.mmrm.")
        return analysis

    @property
    def implied(self) -> Implied:
        """The way from its coefficients to the mean outcome."""
        if self._first.is_conditional:
            raise DataError(
                "This mixed model describes a given subject or cluster, and its predictions do not "
                "average to the population's. Use md.gee."
            )
        return self._whole_model()

    def contrast(self, weights: Mapping[str, Any]) -> Result:
        """Estimate a weighted sum of terms, given as {term: weight}; or several, by name.

        Examples
        --------
        >>> import mdteach as md
        >>> fit = md.listwise("TotChol ~ Age", md.datasets.nhanes())
        >>> fit.contrast({"Ten years": {"Age": 10}, "At 30": {"Intercept": 1, "Age": 30}}).terms
        ('Ten years', 'At 30')
        """
        if not isinstance(weights, Mapping) or not weights:
            raise DataError(f"Give a weight for each term, as in {{{self.terms[-1]!r}: 10}}.")
        several = all(isinstance(value, Mapping) for value in weights.values())
        sums = weights if several else {"Contrast": weights}
        matrix = np.zeros((len(sums), len(self.terms)))
        for row, each in zip(matrix, sums.values(), strict=True):
            for term, weight in each.items():
                one_of("term", term, self.terms)
                number(f"The weight of {term}", weight)
                row[self.terms.index(term)] = weight
        cov = matrix @ self._cov @ matrix.T
        if not (cov.diagonal() > 0).all():
            raise DataError("The model fixes that contrast at 0, or its variance is unknown.")
        return self.derived(list(sums), matrix @ self._params, cov, self._inference.df(matrix))

    def derived(self, terms: list[Any], params: Array, cov: Array, df: Array) -> Result:
        """Other estimates that follow from these, on the same scale and by the same account."""
        fit = self.arrays
        slopes = fit.ratio_terms and tuple(terms)
        complete = None if fit.complete_df is None else np.minimum(df, fit.complete_df.max())[None]
        same = Fit(
            fit.method,
            terms,
            params[None],
            cov[None],
            df[None],
            fit.nobs,
            fit.rows,
            fit.unit,
            complete,
        )
        return Result(
            replace(same, ratio_terms=slopes, model=fit.model, account=tuple(self.describe()))
        )

    def from_slopes(self, terms: list[str], params: Array, slopes: Array, moves: Array) -> Result:
        """Functions of the estimates, by the delta method. Each sampled unit also `moves` them."""
        cov = slopes @ self._cov @ slopes.T + moves.T @ moves
        if not (cov.diagonal() > 0).all():
            raise DataError("The model fixes that at one value, or its variance is unknown.")
        found = self.derived(terms, params, cov, self._inference.df(slopes))
        return Result(replace(found.arrays, ratio_terms=()))

    def describe(self) -> list[str]:
        """Sentences on what was done, for a methods section."""
        return list(self.arrays.account)

    def summary(self, *, ratios: bool = False) -> Summary:
        """A table to read, with the rows used and the assumption that the method rests on.

        With `ratios`, it shows those in place of the coefficients.
        """
        table = ratio_cells(self.ratios()) if ratios else estimate_cells(self.tidy())
        used = f": {self.nobs:,} of {self.rows:,} rows used" if self.rows else ""
        notes = [
            self.method.flaw and f"Flawed method: {self.method.flaw}",
            self.method.assumption and f"Assumes {self.method.assumption}",
            *self.notes,
        ]
        return Summary(self.method.name + used, table, tuple(filter(None, notes)))

    def plot(self, terms: Names = None, *, ax: Any = None) -> Any:
        """Draw each estimate with its 95% interval."""
        from mdteach import plots

        return plots.coefficients(self, terms, ax=ax)

    @property
    def _first(self) -> Fit:
        """The fit or, if it is pooled, the first imputation's."""
        return self.arrays

    @property
    def _each_fit(self) -> tuple[Array, Array, Callable[[Array], Array]]:
        """The estimates and covariance of each imputation, if any, and the df of combinations."""
        return self._params[None], self._cov[None], self._inference.df

    def _whole_model(self) -> Implied:
        if list(self.terms) != [parameter.name for parameter in self.analysis.parameters]:
            raise DataError(f"The terms of {self.method.in_prose} are not those of its formula.")
        return self.analysis.implied

    @property
    def _inference(self) -> Inference:
        return self.arrays.inference or ByTerm(self._df)

    @cached_property
    def _kept(self) -> Array:
        return np.flatnonzero(~np.isnan(self.arrays.params[0]))

    @property
    def _params(self) -> Array:
        return self.arrays.params[0, self._kept]

    @cached_property
    def _cov(self) -> Array:
        return self.arrays.cov[0][self._kept[:, None], self._kept]

    @property
    def _df(self) -> Array:
        df = self.arrays.df[0]
        return df.repeat(len(self._kept)) if len(df) == 1 else df[self._kept]

    @property
    def _errors(self) -> Array:
        return np.sqrt(self._cov.diagonal())

    def _interval(self, alpha: float) -> Array:
        number("alpha", alpha, 1e-12, 1)
        margin = critical_value(self._df, alpha) * self._errors
        return np.column_stack([self._params - margin, self._params + margin])

    def _by_term(self, values: Array) -> pd.Series:
        return pd.Series(values, _as_index(self.terms).view(), copy=True)

    def _positions(self, name: str) -> list[int]:
        # A multinomial model has each term once for each level: "level ~ term".
        of_level = [str(term).rpartition(" ~ ")[2] for term in self.terms]
        bare = [":".join(part.split("[")[0] for part in own.split(":")) for own in of_level]
        found = [k for k, term in enumerate(self.terms) if name in (term, of_level[k], bare[k])]
        if not found:
            raise unknown("term", name, self.terms)
        return found
