"""The design matrix is formulaic's on complete data, and keeps a gap a gap."""

import formulaic
import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.models.choosing import set_up
from tests.estimators import people


def matrix(formula, df):
    design = set_up(formula, df)
    return pd.DataFrame(design.x[0], columns=design.terms), design.complete[0]


@pytest.mark.parametrize(
    "right",
    [
        "1",
        "a * g",
        "0 + g",
        "0 + g + h",
        "a:g",
        "g:h",
        "g * h * a",
        "g + g:h",
        "0 + g:h",
        "(a + b + g) ** 2",
        "center(a) + scale(b)",
        "np.exp(a) + I(b ** 2)",
        "bs(a, df=4) + poly(b, 2)",
        "C(g, contr.sum) * a",
        "C(g, contr.treatment('mid'))",
        "C(k)",
    ],
)
def test_columns_are_those_of_formulaic(right):
    df = people(share=0).assign(h=["u", "v"] * 60, k=[1, 2, 3, 4] * 30)
    theirs = pd.DataFrame(formulaic.model_matrix(right, df), dtype=float)
    pd.testing.assert_frame_equal(matrix(f"y ~ {right}", df)[0], theirs, check_column_type=False)


@pytest.mark.parametrize("term", ["center(b)", "bs(b, df=4)", "I(b > 0)", "C(b > 0)"])
def test_a_term_is_computed_from_the_observed_values(term):
    df = people()
    x, complete = matrix(f"y ~ {term}", df)
    assert complete.tolist() == df.b.notna().tolist()
    assert x[complete].to_numpy() == pytest.approx(matrix(f"y ~ {term}", df.dropna())[0].to_numpy())


def test_a_missing_category_is_not_the_reference_level():
    df = people(share=0).assign(g=lambda d: d.g.mask(d.index < 20))
    assert md.listwise("y ~ g", df).nobs == 100
    assert "g_missing" in md.indicator("y ~ g", df).terms


def test_a_labelled_outcome_says_which_level_counts():
    df = people().assign(ill=lambda d: np.where(d.y > 1, "yes", "no"))
    assert "1 where ill is yes" in repr(md.listwise("ill ~ a", df, family="binomial"))


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("a + b", "gaussian", "outcome ~ predictors"),
        ("y + a ~ b", "gaussian", "one outcome"),
        ("y ~ a +", "gaussian", "cannot be read"),
        ("y ~ 0", "gaussian", "nothing to estimate"),
        ("y ~ lgo(a)", "gaussian", "no formula function 'lgo'"),
        ("y ~ log(a)", "gaussian", r"log\(a\) is undefined"),
        ("y ~ I(y)", "gaussian", "exactly"),
        ("g ~ a", "gaussian", "must be numeric or have two levels"),
        ("y ~ a", "binomial", "has two values"),
        ("y ~ a", "poisson", "cannot be negative"),
        ("y ~ a", "gausian", "Did you mean 'gaussian'"),
    ],
)
def test_refusals(formula, family, message):
    with pytest.raises(md.DataError, match=message):
        md.listwise(formula, people(), family=family)


def test_adding_up_labelled_items_names_the_item_and_the_remedy():
    answers = pd.Categorical.from_codes([0, 1, 2, 1, 0], ["Never", "Often", "Always"], ordered=True)
    df = pd.DataFrame({"q1": answers, "q2": answers[::-1], "age": range(5)})
    with pytest.raises(md.DataError, match=r"'q1' holds labels, such as 'Never'.*its score"):
        md.listwise("I(q1 + q2) ~ age", df)
