"""A set of imputed data sets, of which only the imputed cells are stored."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Seed, generator
from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.formula import Formula
from mdteach.inputs.frames import typed_like, with_gaps_filled
from mdteach.inputs.studies import Types
from mdteach.inputs.survey import Survey, SurveyDesign, read_design
from mdteach.inputs.tables import as_pandas
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.imputation.account import added_terms, sentences
from mdteach.methods.imputation.combining.analysing import analyse
from mdteach.methods.imputation.combining.pooling import (
    AS_IMPUTED,
    AT_RANDOM,
    NAME,
    PooledResult,
)
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.long_form import from_long, to_long
from mdteach.methods.imputation.new_rows import complete_new_rows
from mdteach.methods.imputation.planning.predictors import as_table
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.results.display import Shown, Summary
from mdteach.results.fit import Method


@dataclass(frozen=True, repr=False, eq=False)
class Imputations(Shown):
    """m completed data sets. `imp[k]` is a data frame, and `imp.fit(formula)` a pooled result.

    A slice, such as `imp[:5]`, is a smaller set of imputations.

    Attributes
    ----------
    data
        The data with their missing values.
    methods
        The method that imputed each variable, in the order of their visits.
    terms
        The curves and products in each variable's model. Pass it as `terms=` to fix them.
    events
        A sentence on each thing that was dropped or changed.

    Examples
    --------
    >>> import mdteach as md
    >>> imp = md.mice(md.datasets.nhanes(), m=5, rng=1)
    >>> len(imp), imp[0].shape, imp.fit("TotChol ~ Pulse").m
    (5, (1503, 5), 5)
    """

    data: pd.DataFrame
    draws: Draws
    methods: dict[str, str]
    used: dict[str, list[str]] | None = None  # each variable's predictors, if they are known
    events: tuple[str, ...] = ()
    flaw: str = ""
    grouped: list[str] = field(default_factory=list)
    made_for: Formula | None = None  # the formula that they were drawn to suit
    terms: dict[str, list[str]] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    made_by: Method = field(default=Method(NAME, AT_RANDOM))
    notes: tuple[str, ...] = ()  # for the foot of a pooled table
    reasons: tuple[str, ...] = ()  # for any choice that the data made
    account: tuple[str, ...] = ()  # for a methods paragraph, if they were not made by chains
    variables: tuple[str, ...] = ()  # all those of the imputation model
    shrunk: tuple[str, ...] = ()  # the categories whose models had their prior estimated

    @property
    def method(self) -> Method:
        """What an analysis of them assumes."""
        return replace(self.made_by, flaw=self.flaw)

    @property
    def table_notes(self) -> tuple[str, ...]:
        """What a pooled table says of them."""
        added = [f"The model for {name} also has {terms}." for name, terms in added_terms(self)]
        return (*self.notes, *self.reasons, *added)

    def describe(self) -> list[str]:
        """Sentences on how they were made, for a methods section."""
        return list(self.account or sentences(self))

    def __len__(self) -> int:
        return self.draws.m

    @overload
    def __getitem__(self, k: int) -> pd.DataFrame: ...

    @overload
    def __getitem__(self, k: slice) -> Imputations: ...

    def __getitem__(self, k: int | slice) -> pd.DataFrame | Imputations:
        if isinstance(k, slice):
            return replace(self, draws=self.draws.some(k))
        k = range(len(self))[operator.index(k)]
        return with_gaps_filled(
            self.data,
            [self.draws.filled(name, slice(k, k + 1)) for name in self.draws.values],
            self._fractional,
        )

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (self[k] for k in range(len(self)))

    @property
    def _fractional(self) -> list[str]:
        return [name for name, values in self.draws.values.items() if (values % 1 > 0).any()]

    @property
    def predictors(self) -> pd.DataFrame:
        """The predictor matrix that was really used."""
        used = self.used or {}
        return as_table(
            used, list(dict.fromkeys([*self.data, *(p for row in used.values() for p in row)]))
        )

    def imputed(self, name: str) -> pd.DataFrame:
        """One variable's imputed values: a row for each gap, and a column for each imputation."""
        variable = self.draws.studies[name]
        if name not in self.draws.values:
            raise DataError(f"Nothing was imputed in {name!r}.")
        columns = {
            k: replace(variable, values=row[None]).series().array
            for k, row in enumerate(self.draws.values[name][0])
        }
        return pd.DataFrame(columns, self.data.index[variable.gaps[0]])

    @property
    def traces(self) -> pd.DataFrame:
        """The `mean` and `sd` of the imputed values, by variable, chain and iteration."""
        parts = {
            name: pd.DataFrame(
                trace.reshape(-1, 2),
                pd.MultiIndex.from_product([range(len(trace)), range(1, trace.shape[1] + 1)]),
                ["mean", "sd"],
            )
            for name, trace in self.draws.traces.items()
        }
        if not parts:
            raise DataError("These imputations have no traces.")
        return pd.concat(parts, names=["variable", "chain", "iteration"])

    @property
    def rhat(self) -> pd.Series:
        """Gelman and Rubin's ratio for each imputed mean, over the second half of the iterations.

        Near 1, the chains agree. It needs a few dozen iterations to settle, and is NaN below four.
        """
        ratios = dict.fromkeys(self.draws.traces, np.nan)
        for name, trace in self.draws.traces.items():
            late = trace[:, trace.shape[1] // 2 :, 0]
            if min(late.shape) > 1 and (within := late.var(axis=1, ddof=1).mean()) > 0:
                ratios[name] = np.sqrt(
                    1 - 1 / late.shape[1] + late.mean(axis=1).var(ddof=1) / within
                )
        return pd.Series(ratios, name="rhat", dtype=float)

    def fit(
        self,
        formula: str,
        estimator: Callable[..., Any] = listwise,
        *,
        subset: str | None = None,
        **options: Any,
    ) -> PooledResult:
        """Fit a model to each completed data set, and pool the results.

        `estimator` is an ordinary regression unless you pass another: `md.gee`, say, or any
        function of (formula, data) whose fits `md.pool` can read. It is given the `options`, such
        as ``family="binomial"``. `subset` is a condition, such as ``"BMI >= 30"``, which picks the
        rows afresh in each data set.
        """
        return analyse(self, formula, estimator, subset, options)

    def transform(self, new: pd.DataFrame, *, rng: Seed = None) -> Imputations:
        """Complete other rows m times, by models that learn only from the rows imputed here.

        A column that `new` lacks, such as an outcome that is yet to happen, counts as missing.

        Examples
        --------
        >>> import mdteach as md
        >>> df = md.datasets.nhanes(missing="heavy")
        >>> filled = md.mice(df[:1000], m=5, rng=1).transform(df[1000:], rng=2)
        >>> len(filled), int(filled[0].isna().sum().sum())
        (5, 0)
        """
        new = as_pandas(new)
        draws, methods = complete_new_rows(self, new, generator(rng))
        flaw = "these rows were completed for prediction, by models that were fitted to others."
        return Imputations(typed_like(new, self.data, methods), draws, methods, flaw=flaw)

    def design(self, survey: Survey | SurveyDesign | None = None) -> SurveyDesign | None:
        """A survey, set out on these rows. By default, the one that they were imputed with.

        That one knows of clusters whose rows are not here.
        """
        own = self.settings.survey
        if not isinstance(survey, Survey):
            return survey or own
        if own is not None and own.survey.columns == survey.columns:
            return (
                own
                if survey.subset in (None, own.survey.subset)
                else own.narrowed(survey.subset or "")
            )
        return read_design(self.draws.studies, survey)

    def to_long(self) -> pd.DataFrame:
        """All the data sets in one frame, as R's mice keeps them. `.imp` is 0 for the original."""
        return to_long([self.data, *self])

    @classmethod
    def from_long(cls, long: pd.DataFrame, *, types: Types = None) -> Imputations:
        """Read what `to_long` gives, or what mice's ``complete(imp, "long", TRUE)`` does."""
        data, draws = from_long(as_pandas(long), types)
        methods, account = (
            dict.fromkeys(draws.values, "unknown"),
            ("[Describe the imputation model.]",),
        )
        return cls(data, draws, methods, made_by=Method(NAME, AS_IMPUTED), account=account)

    def summary(self) -> Summary:
        """A table to read."""
        rows = {
            name: {
                "missing": f"{self.draws.studies[name].gaps.sum():,}",
                "method": method,
                "predictors": "" if self.used is None else str(len(self.used[name])),
            }
            for name, method in self.methods.items()
        }
        rounds = self.draws.rounds
        title = f"{len(self)} imputations of {len(self.data):,} rows" + {
            0: "",
            1: ", in one pass",
        }.get(rounds, f", after {rounds} iterations")
        notes = (
            *([f"Flawed method: {self.flaw}"] if self.flaw else []),
            *self.table_notes,
            *self.events,
        )
        if not rows:
            notes += (
                "No variable has a missing value. A missed visit is imputed only if it has a row.",
            )
        return Summary(
            title,
            pd.DataFrame.from_dict(
                rows, orient="index", columns=["missing", "method", "predictors"]
            ),
            notes,
        )
