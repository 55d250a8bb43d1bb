"""Mixed models, MMRM and transition models."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import mdteach as md
from tests.checks import assert_same_fit, assert_valid
from tests.reference.stored import data, from_r, r_fit

LONG = {"subject": "id", "time": "month"}
LINEAR, BY_VISIT = "y ~ arm * month", "y ~ arm * C(month)"


@pytest.mark.parametrize(
    ("answer", "options"),
    [
        ("mixed_intercept", {}),
        ("mixed_slope", {"random": "month"}),
        ("mixed_slope_ml", {"random": "month", "reml": False}),
    ],
)
def test_a_linear_mixed_model_agrees_with_nlme(answer, options):
    fit = md.mixed(LINEAR, data("trial"), subject="id", **{"random": []} | options)
    theirs = r_fit(answer, fit.terms)
    assert_same_fit(fit, theirs, rtol=1e-5)
    assert (fit.llf, fit.scale) == (
        pytest.approx(theirs.loglik, abs=1e-6),
        pytest.approx(theirs.scale, rel=1e-5),
    )
    assert fit.cov_re.to_numpy().ravel() == pytest.approx(np.ravel(theirs.cov_re), rel=1e-4)


@pytest.mark.parametrize(
    ("answer", "outcome", "family"),
    [("mixed_logistic", "worried", "binomial"), ("mixed_poisson", "I(worry - 1)", "poisson")],
)
def test_quadrature_agrees_with_lme4(answer, outcome, family):
    fit = md.mixed(
        f"{outcome} ~ wave + sex", data("panel"), subject="id", family=family, points=60, se="model"
    )
    theirs = r_fit(answer, fit.terms)
    # lme4's standard errors come from finite differences.
    assert_same_fit(fit, theirs, rtol=1e-4)
    assert fit.cov_re.iloc[0, 0] == pytest.approx(theirs.cov_re, rel=1e-4)
    if family == "binomial":  # for counts, lme4 leaves out a constant
        assert fit.llf == pytest.approx(theirs.loglik, abs=1e-5)


@pytest.mark.parametrize(
    ("answer", "options"),
    [
        ("mmrm_us", {}),
        ("mmrm_cs", {"covariance": "cs"}),
        ("mmrm_ar1", {"covariance": "ar1"}),
        ("mmrm_ml", {"reml": False}),
    ],
)
def test_mmrm_agrees_with_r(answer, options):
    df = data("trial")
    df = df[(3 * df.id + df.month) % 11 != 0].sample(frac=1, random_state=1)
    fit = md.mmrm(BY_VISIT, df, **LONG, **options)
    theirs = r_fit(answer, fit.terms)
    assert_same_fit(fit, theirs, rtol=1e-5)
    uncounted = 2 * len(fit.terms) * ("reml" in options)  # mmrm's AIC omits the mean, even under ML
    assert (fit.llf, fit.aic) == pytest.approx((theirs.loglik, theirs.aic + uncounted), abs=1e-6)
    assert fit.df[theirs.params.index].tolist() == pytest.approx(theirs.df, rel=1e-4)
    assert fit.covariance.to_numpy() == pytest.approx(np.array(theirs.covariance), rel=1e-4)
    last = md.contrast(fit, "arm", at={"month": 5}).tidy().iloc[0]
    assert [last.estimate, last.se, last.df] == pytest.approx(
        [theirs.last[k] for k in ("est", "se", "df")], rel=1e-4
    )
    joint = fit.wald_test("arm:C(month)")
    assert (joint.statistic, joint.df_denominator) == pytest.approx(
        (theirs.interaction["f_stat"], theirs.interaction["denom_df"]), rel=1e-4
    )


def test_fev_data():
    df = from_r("mmrm::fev_data")
    fit = md.mmrm("FEV1 ~ RACE + SEX + ARMCD * AVISIT", df, subject="USUBJID", time="AVISIT")
    row = fit.tidy().loc["ARMCD[T.TRT]"]
    assert fit.llf == pytest.approx(-1693.224938, abs=1e-5)
    # Those are the figures of mmrm's default optimiser, which stops at about four digits.
    assert [row.estimate, row.se, row.df] == pytest.approx([3.774230, 1.074147, 145.552], rel=1e-4)
    slope = md.mixed("FEV1 ~ RACE + SEX + ARMCD * AVISIT", df, subject="USUBJID", random="VISITN")
    assert slope.llf > -1775.085


def test_balanced_data_give_the_exact_t_tests():
    df = md.datasets.trial(30, complete=True)
    last = smf.ols("y ~ arm", df[df.month == 5]).fit()
    ours = md.contrast(md.mmrm(BY_VISIT, df, **LONG), "arm", at={"month": 5}).tidy().iloc[0]
    assert [ours.estimate, ours.se, ours.df] == pytest.approx(
        [last.params.iloc[1], last.bse.iloc[1], 28]
    )
    assert md.mixed("y ~ arm + month", df, subject="id", random=[]).df[
        1:
    ].tolist() == pytest.approx([28, 149])


def test_a_random_intercept_is_compound_symmetry():
    df = data("trial")
    first, second = (
        md.mixed(LINEAR, df, subject="id", random=[]),
        md.mmrm(LINEAR, df, covariance="cs", **LONG),
    )
    pd.testing.assert_frame_equal(first.tidy(), second.tidy(), rtol=1e-5)


def test_irregular_times_units_and_row_order():
    df = data("trial").assign(month=lambda d: d.month + d.id * (d.month + 2) % 13 / 13)
    fit = md.mixed(LINEAR, df, subject="id", random="month")
    assert_same_fit(fit, r_fit("mixed_irregular", fit.terms), rtol=1e-5)
    other = df.assign(y=1e4 * df.y + 1e8, month=30 * df.month + 7e5, id="p" + df.id.astype(str))
    rescaled = md.mixed(LINEAR, other.iloc[::-1], subject="id", random="month")
    assert rescaled.tidy().iloc[-1][["statistic", "df"]].tolist() == pytest.approx(
        fit.tidy().iloc[-1][["statistic", "df"]].tolist(), rel=1e-5
    )


def test_a_variance_of_zero_is_reported():
    df = data("trial").dropna().assign(y=lambda d: d.y - d.groupby("id").y.transform("mean"))
    fit = md.mixed("y ~ month", df, subject="id", random=[])
    assert "on the boundary" in repr(fit)
    assert_same_fit(fit, md.listwise("y ~ month", df), rtol=1e-6)


def test_likelihood_ratio_tests():
    fit = partial(md.mmrm, data=data("trial"), **LONG)
    free, simple = fit(LINEAR), fit(LINEAR, covariance="cs")
    test = md.lr_test(free, simple)
    assert (test.statistic, test.df) == (pytest.approx(2 * (free.llf - simple.llf)), 19)
    assert md.lr_test(fit(LINEAR, reml=False), fit("y ~ arm + month", reml=False)).df == 1
    for first, second, message in [
        (free, fit("y ~ arm + month"), "reml=False"),
        (simple, fit(LINEAR, covariance="ar1"), "special case"),
        (free, md.mmrm(LINEAR, data("trial")[6:], **LONG), "different rows"),
        (free, "month", "two fits"),
    ]:
        with pytest.raises(md.DataError, match=message):
            md.lr_test(first, second)


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", [partial(md.mmrm, **LONG), partial(md.mixed, subject="id", random="month")]
)
def test_coverage_under_mar_dropout(method):
    assert_valid(md.scenarios.case_study("trial"), method)


@pytest.mark.slow
def test_a_logistic_mixed_model_covers_under_mar_dropout():
    def generate(rng):
        month = np.tile(np.arange(4), 400)
        y = rng.random(1600) < expit(-0.5 + 0.3 * month + np.repeat(rng.normal(0, 1.5, 400), 4))
        df = pd.DataFrame({"id": np.repeat(np.arange(400), 4), "month": month, "y": 1.0 * y})
        return md.ampute(df, "y", mechanism="MAR", strength=0.7, share=0.4, rng=rng, **LONG)

    scenario = md.Scenario(generate, "y ~ month", {"Intercept": -0.5, "month": 0.3})
    assert_valid(scenario, partial(md.mixed, subject="id", family="binomial", points=11))


def test_a_lag_is_the_subjects_value_at_the_planned_visit_before():
    df = data("trial")
    shifted = df.assign(one=df.groupby("id").y.shift(), two=df.groupby("id").y.shift(2))
    untidy = df.dropna().sample(frac=1, random_state=1)
    fit = md.gee("y ~ arm * lag(y) + I(lag(y, 2) / 2) + C(month)", untidy, **LONG)
    theirs = md.gee("y ~ arm * one + I(two / 2) + C(month)", shifted[shifted.month > 1], **LONG)
    assert fit.tidy().to_numpy() == pytest.approx(theirs.tidy().to_numpy())


def test_a_visit_after_a_missed_one_is_dropped_with_a_warning():
    with pytest.warns(md.DataWarning, match=r"have an outcome but lack 'lag\(worried\)'"):
        md.gee(
            "worried ~ lag(worried)", data("panel"), subject="id", time="wave", family="binomial"
        )


def test_a_transition_model_covers_under_mar_dropout():
    # With equal correlations of 0.6, two earlier visits each have slope 0.6 / 1.6.
    base = md.scenarios.dropout("MAR", n=600, visits=3, slope=0, effect=0)
    scenario = type(base)(
        base.draw,
        "y ~ lag(y) + lag(y, 2)",
        {"lag(y)": 0.375, "lag(y, 2)": 0.375},
        name="",
        rows=base.rows,
    )
    assert_valid(scenario, partial(md.gee, **LONG))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda df: md.mmrm("y ~ lag(y)", df, **LONG), "transition model with md.gee"),
        (lambda df: md.listwise("y ~ lag(y)", df), "needs subjects and their visits"),
        (lambda df: md.gee("y ~ lag(y, -1)", df, **LONG), "Write a lag as"),
        (
            lambda df: md.mmrm(LINEAR, df[df.month != df.id % 2], **LONG),
            "visits 0, 1 of 'month' are never",
        ),
        (lambda df: md.mmrm(LINEAR, df.dropna().head(28), **LONG), "did not converge"),
        (lambda df: md.mmrm(LINEAR, df.assign(month=df.index), **LONG), "use md.mixed"),
        (
            lambda df: md.mixed(LINEAR, df[df.month < 2], subject="id", random="month"),
            "not identified",
        ),
        (lambda df: md.mixed("y ~ arm", df[df.month == 0], subject="id"), "some that are repeated"),
        (lambda df: md.mixed(LINEAR, df, subject="id", random="arm"), "must be a number"),
        (
            lambda df: md.mixed("I(id > 50) ~ month", df, subject="id", family="binomial"),
            "did not converge",
        ),
        (lambda df: md.mixed("id ~ month", df, subject="id"), "did not converge"),
        (
            lambda df: md.contrast(md.mmrm(BY_VISIT, df, **LONG), "arm", at={"month": 9}),
            "undefined.*month is 9",
        ),
        (lambda df: md.contrast(md.mmrm(LINEAR, df, **LONG), "month"), "is continuous"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(md.DataError, match=message):
        call(data("trial"))


def test_a_mixed_model_of_pupils_speaks_of_no_visits():
    pupils = md.datasets.trial(60).rename(columns={"id": "school", "month": "age"})
    fit = md.mixed("y ~ age", pupils, subject="school", random=[])
    said = " ".join([repr(fit), *fit.describe(), fit.arrays.unit])
    assert "60 groups by school" in said and "visit" not in said and "subject" not in said


@pytest.mark.parametrize(
    "method", [partial(md.mixed, subject="id", random=[]), partial(md.mmrm, **LONG)]
)
def test_unused_parts_of_an_outcome_are_pointed_out(method):
    df = md.datasets.trial(60, complete=True)
    df = df.assign(q=df.y.shift(1).mask(df.index % 40 == 0), base=df.id % 7)
    with pytest.warns(md.DataWarning, match=r"^9 rows have only part of the outcome I\(y \+ q\)"):
        method("I(y + q) ~ month", df)
    assert method("I(q - base) ~ month", df).nobs == 351  # a baseline is no loss, so no warning


def test_unequal_variances_are_no_flaw_when_dropout_is_completely_at_random():
    rng, n = np.random.default_rng(0), 100
    wide = np.arange(n) % 4 < 2
    y = (rng.normal(size=(n, 1)) + rng.normal(size=(n, 4))) * (1 + wide[:, None])
    y[np.arange(4) >= rng.integers(1, 7, (n, 1))] = np.nan
    people = pd.DataFrame({"id": range(n), "wide": wide, "arm": np.arange(n) % 2})
    df = people.assign(x=rng.normal(size=n)).merge(pd.DataFrame({"month": range(4)}), "cross")
    fit = partial(md.mmrm, "y ~ (arm + x) * C(month) + wide", df.assign(y=y.ravel()), **LONG)
    shared, own = fit(), fit(by="wide")
    change = own.params - shared.params
    assert md.lr_test(own, shared).pvalue < 0.001
    assert change @ np.linalg.solve(shared.cov_params(), change) > 1
    assert not shared.method.flaw
