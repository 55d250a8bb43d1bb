"""One best guess for each missing value, as a step of a scikit-learn pipeline."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mdteach.inputs.columns import check_width
from mdteach.inputs.tables import as_pandas
from mdteach.inputs.variables import Variable, to_variable
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.numerics.incomplete.gap_rows import GapRows, condense
from mdteach.numerics.incomplete.normal import NormalChain

MOST_ROUNDS, SETTLED = 15, 0.01  # the largest change in a correlation that ends EM
CELLS_AT_ONCE = 4_000_000


class Imputer(TransformerMixin, BaseEstimator):
    """Replace each missing value by its expected value given its row. It never sees the outcome.

    The expectation is a linear regression on whatever the row has, from means and covariances
    that EM finds in the training rows. EM stops early, which shrinks the slopes of a column that
    is mostly missing. That suits prediction. It does not suit inference, for which guesses that
    have no scatter bias slopes and shorten intervals: use `md.mi`.

    The output is all numbers. A categorical column becomes an indicator for each level but the
    first, and its missing values get each level's expected share. A level not seen in training is a
    missing value.

    Parameters
    ----------
    add_indicator
        Add a column that marks the missing values, for each column that had any in training.

    Examples
    --------
    >>> import mdteach as md
    >>> from sklearn.linear_model import LinearRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> x = md.datasets.nhanes(missing="heavy")
    >>> y = x.pop("TotChol")
    >>> make_pipeline(md.Imputer(), LinearRegression()).fit(x, y).predict(x[:3]).shape
    (3,)
    """

    def __init__(self, *, add_indicator: bool = False) -> None:
        self.add_indicator = add_indicator

    def fit(self, X: Any, y: Any = None) -> Imputer:
        """Learn the means and covariances. `y` is ignored."""
        frame = self._frame(X, reset=True)
        variables = [_learn(str(name), column) for name, column in frame.items()]
        check_width(variables)
        self.variables_ = [Variable(v.name, np.zeros((1, 0)), v.levels, v.kind) for v in variables]
        self.had_gaps_ = np.array([variable.gaps.any() for variable in variables])
        values = _as_numbers(variables)
        seen = pd.DataFrame(values)
        self.centre_, self.low_, self.high_ = seen.agg(["mean", "min", "max"]).fillna(0).to_numpy()
        self.scale_ = np.where(self.high_ > self.low_, seen.std(ddof=0), 1.0)
        self.theta_ = _em(self._standard(values))
        return self

    def transform(self, X: Any) -> Array:
        """Fill these rows. Each is filled from itself alone, within the range seen in training."""
        check_is_fitted(self)
        pairs = zip(self.variables_, self._frame(X, reset=False).items(), strict=True)
        variables = [_apply(known, column) for known, (_, column) in pairs]
        values = _as_numbers(variables)
        standard, gaps = self._standard(values), np.isnan(values)
        size = max(1, CELLS_AT_ONCE // (1 + gaps.sum(axis=1).max()) ** 2)
        expected = [
            NormalChain(GapRows(zero_gaps(rows), np.isnan(rows)), 1).at(self.theta_).means[:, 1:]
            for rows in np.split(standard, range(size, len(standard), size))
        ]
        guesses = (self.centre_ + self.scale_ * np.vstack(expected)).clip(self.low_, self.high_)
        marks = [variables[j].gaps[0] for j in self._marked]
        return np.column_stack([np.where(gaps, guesses, values), *marks])

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the output's columns."""
        check_is_fitted(self)
        names = [v.name for v in self.variables_] if input_features is None else input_features
        renamed = [
            Variable(str(n), v.values, v.levels)
            for n, v in zip(names, self.variables_, strict=True)
        ]
        columns = [name for variable in renamed for name in variable.named_columns()]
        return np.array(columns + [f"{renamed[j].name} missing" for j in self._marked], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _marked(self) -> Array:
        return np.flatnonzero(self.had_gaps_ & self.add_indicator)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(table := as_pandas(X), pd.DataFrame) and not table.empty:
            return validate_data(self, table, reset=reset, skip_check_array=True)
        values = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan", dtype=float)
        return pd.DataFrame(values).add_prefix("x")

    def _standard(self, values: Array) -> Array:
        return np.insert((values - self.centre_) / self.scale_, 0, 1, axis=1)


def _learn(name: str, column: pd.Series) -> Variable:
    """A fold may lack a rare level, or all of a column, and that is no cause to stop."""
    if column.isna().all():
        return Variable(name, np.full((1, len(column)), np.nan), levels=("",))
    if isinstance(column.dtype, pd.CategoricalDtype):
        return to_variable(name, column.cat.remove_unused_categories(), 1, "nominal")
    return to_variable(name, column, 1)


def _apply(known: Variable, column: pd.Series) -> Variable:
    if known.levels is not None:
        column = column.where(column.isin(known.levels))
    return known.coded_alike(column)


def _as_numbers(variables: list[Variable]) -> Array:
    columns = [column[0] for variable in variables for column in variable.columns()]
    return np.column_stack([np.zeros((variables[0].values.size, 0)), *columns])


def _em(rows: Array) -> Array:
    """A ridge, which grows as the columns near the rows in number, keeps the covariance regular."""
    n, width = rows.shape
    ridge = np.diag(np.append(0, np.full(width - 1, width**2 / n + 1e-4 * n)))
    chain = NormalChain(condense(np.vstack([rows, np.eye(1, width)])[None], 1), 1)
    theta, before = chain.start[None], np.array(np.inf)
    for _ in range(MOST_ROUNDS):
        moments = chain.at(theta).statistics(None) + ridge
        theta = chain.maximise(moments, theta, None)
        if np.abs(moments - before).max() < SETTLED * n:
            break
        before = moments
    return theta[0]
