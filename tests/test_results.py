"""A result speaks statsmodels' vocabulary, cannot be changed, and keeps names as text."""

import dataclasses

import numpy as np
import pytest
import statsmodels.formula.api as smf

import mdteach as md
from tests.estimators import FORMULA, people


@pytest.mark.parametrize(("family", "model"), [("gaussian", smf.ols), ("binomial", smf.logit)])
def test_inference_is_that_of_statsmodels(family, model):
    df = people(n=300)
    df["y"] = df.y if family == "gaussian" else (df.y > 1).astype(int)
    ours, theirs = md.listwise(FORMULA, df, family=family), model(FORMULA, df).fit(disp=0)
    terms = list(ours.terms)
    assert ours.nobs == theirs.nobs
    assert ours.pvalues.to_numpy() == pytest.approx(theirs.pvalues[terms].to_numpy(), rel=1e-5)
    assert ours.conf_int(0.1).to_numpy() == pytest.approx(
        theirs.conf_int(0.1).loc[terms].to_numpy()
    )
    assert ours.cov_params().to_numpy() == pytest.approx(
        theirs.cov_params().loc[terms, terms].to_numpy()
    )
    joint, reference = (
        ours.wald_test("g"),
        theirs.wald_test("g[T.mid] = 0, g[T.top] = 0", scalar=True),
    )
    assert (joint.statistic, joint.df) == (pytest.approx(reference.statistic), 2)
    assert joint.pvalue == pytest.approx(reference.pvalue, rel=1e-5, abs=0)


def test_a_result_is_frozen():
    fit = md.single(FORMULA, people(), method="mean")
    before = fit.tidy()
    params, filled = fit.params, fit.filled
    params[:], filled["b"] = 0, np.nan
    assert fit.tidy().equals(before) and fit.filled.b.notna().all()
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.nobs = 3


def test_a_result_shows_its_rows_and_its_assumption():
    df = people()
    html = md.listwise(FORMULA, df)._repr_html_()
    assert f"{len(df.dropna())} of 120 rows used" in html and "Assumes that being" in html


def test_names_from_the_data_stay_text():
    df = people().replace({"top": "top<img src=x>"})
    fit = md.listwise(FORMULA, df)
    for shown in (fit, fit.wald_test("g"), md.compare({"<img>": fit}), md.split_table(df, "b")):
        assert "&lt;img" in shown._repr_html_() and "<img" not in shown._repr_html_()


def test_a_comparison_lines_up_terms_and_flags_flawed_methods():
    fits = {"LD": md.listwise(FORMULA, people()), "Dummy": md.indicator(FORMULA, people())}
    both = md.compare(fits, truth={"a": 1})
    assert both.table.loc["LD"].equals(fits["LD"].tidy())
    assert both.summary().table.loc["b_missing", "LD"] == ""
    assert "Marked as flawed: Dummy" in repr(both)


def test_unknown_covariances_are_not_taken_as_zero():
    own = md.Result.from_estimates({"a": 1, "b": 2}, {"a": 1, "b": 1})
    with pytest.raises(md.DataError, match="unknown"):
        own.wald_test(["a", "b"])
