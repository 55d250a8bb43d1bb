"""Pattern tables, split tables and Little's test."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

import mdteach as md
from tests.reference.stored import ANSWERS, data


def test_patterns_count_what_pandas_counts():
    df = md.datasets.growth()
    table = md.patterns(df)
    assert (
        table.set_index(list(df)).rows.to_dict() == df.isna().astype(int).value_counts().to_dict()
    )
    assert table.rows.is_monotonic_decreasing and table.share.sum() == pytest.approx(1)
    assert table.gaps.equals(table[list(df)].sum(axis="columns"))


def test_patterns_of_many_columns_and_of_a_column_called_rows():
    df = pd.DataFrame(np.where(np.eye(70), np.nan, 1)).rename(columns={0: "rows"})
    assert md.patterns(df)["rows_"].tolist() == [1] * 70


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ([[1, 1], [1, 1]], "complete"),
        ([[1, None], [1, 1]], "univariate"),
        ([[None, None, 1], [None, 1, 1], [1, 1, 1]], "monotone"),
        ([[None, 1], [1, None]], "general"),
    ],
)
def test_pattern_kinds(rows, kind):
    assert md.pattern_kind(pd.DataFrame(rows)) == kind


def test_a_split_table_by_hand():
    df = pd.DataFrame({"z": [1, 2, 3, None, None], "x": [1, 2, 3, 4, 8], "s": list("ffmmm")})
    table = md.split_table(df, "z").table
    assert table.loc["x", ["observed", "missing"]].tolist() == [2, 6]
    assert table.smd["x"] == pytest.approx(4 / np.sqrt((1 + 8) / 2))
    assert table.loc["s = m", ["observed", "missing"]].tolist() == pytest.approx([1 / 3, 1])


def test_a_split_table_counts_a_variable_that_has_gaps_of_its_own():
    df = pd.DataFrame({"z": [1, 2, 3, None, None], "x": [1, 2, 3, None, 8]})
    assert md.split_table(df, "z").summary().table.iloc[0, 1] == "8.00, n = 1"


@pytest.mark.parametrize("name", ["nhanes", "trial"])
def test_littles_test_agrees_with_naniar(name):
    df = data(name)
    df = df.pivot(index="id", columns="month", values="y") if name == "trial" else df
    test, theirs = md.little_test(df), ANSWERS[f"little_{name}"]
    # naniar's EM stops at a relative change of 1e-4.
    assert test.statistic == pytest.approx(theirs["statistic"], rel=1e-4)
    assert test.df == theirs["df"]


@pytest.mark.slow
def test_littles_p_values_are_uniform_under_mcar():
    rng, scenario = np.random.default_rng(1), md.scenarios.regression(rho=0.8, n=300)
    frames = (scenario.sample(rng).mask(rng.random((300, 3)) < 0.2) for _ in range(400))
    assert kstest([md.little_test(df).pvalue for df in frames], "uniform").pvalue > 0.001


def test_littles_test_ignores_units_and_order():
    df = data("nhanes")
    other = (df * [1e6, 1, 1e-6, 3, 1] + [0, 1e6, 0, 0, 0]).iloc[::-1, ::-1]
    assert md.little_test(other).statistic == pytest.approx(md.little_test(df).statistic)


def test_littles_test_says_when_nothing_is_missing():
    assert "Nothing is missing" in repr(md.little_test(md.datasets.nhanes(complete=True)))


def test_identifiers_are_left_out_by_name():
    df = data("nhanes")
    with pytest.warns(md.DataWarning, match="'code', 'seen'"):
        test = md.little_test(df.assign(code=[f"p{k}" for k in df.index], seen=pd.Timestamp(0)))
    assert test == md.little_test(df)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda df: df.assign(BMI=df.BMI.where(df.Pulse.isna())), "'Pulse', 'BMI' are never"),
        (lambda df: df.assign(twice=2 * df.Age), "singular at 'twice'"),
        (lambda df: df[["Pulse"]], "takes 2 to"),
    ],
)
def test_littles_test_refuses(change, message):
    with pytest.raises(md.DataError, match=message):
        md.little_test(change(data("nhanes")))
