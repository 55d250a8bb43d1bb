"""Module 2's estimators against R, statsmodels and sums by hand."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import mdteach as md
from tests.checks import assert_same_fit, assert_valid
from tests.reference.stored import ANSWERS, data, r_fit, real_nhanes

NHANES = "TotChol ~ Age + Pulse + BPSysAve"


@pytest.mark.parametrize(
    ("answer", "formula", "name", "family"),
    [
        ("linear", "weight ~ height + volume + region", "growth", "gaussian"),
        ("logistic", "Alzheimers ~ APOE4 * Female + Age", "nacc", "binomial"),
        ("poisson", "MMSE ~ APOE4 + Age", "nacc", "poisson"),
    ],
)
def test_listwise_agrees_with_r(answer, formula, name, family):
    fit = md.listwise(formula, data(name), family=family, se="model")
    assert_same_fit(fit, r_fit(answer, fit.terms))


def test_listwise_on_the_real_nhanes():
    fit = md.listwise(NHANES, md.read(real_nhanes()))
    per = np.array([1, 10, 10, 10])
    assert fit.nobs == 1428
    assert (per * fit.params).round(4).tolist() == [2.7276, 0.3007, 0.0350, 0.0755]
    assert (per * fit.bse).round(4).tolist() == [0.2647, 0.0320, 0.0215, 0.0195]


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_listwise_covers_when_a_predictor_hides_itself(family):
    def generate(rng):
        x = rng.normal(size=1500)
        y = (
            rng.random(1500) < expit(0.5 * x)
            if family == "binomial"
            else rng.poisson(np.exp(0.5 * x))
        )
        return pd.DataFrame({"y": y, "x": np.where(rng.random(1500) < expit(x), np.nan, x)})

    assert_valid(md.Scenario(generate, "y ~ x", {"x": 0.5}), partial(md.listwise, family=family))


def test_pairwise_agrees_with_r():
    df = data("nhanes")
    fit = md.pairwise(NHANES + " + BMI", df, rng=1)
    assert fit.params[1:].tolist() == pytest.approx(ANSWERS["pairwise"]["slopes"], rel=1e-8)
    assert fit.params @ [1, *df.mean()[1:]] == pytest.approx(df.TotChol.mean())
    found = md.correlations(df)
    assert found.r.to_numpy() == pytest.approx(np.array(ANSWERS["pairwise"]["r"]))
    assert found.n.loc["Pulse", "BMI"] == len(df[["Pulse", "BMI"]].dropna())


def test_the_pairwise_bootstrap_matches_the_sandwich_without_gaps():
    df = md.datasets.nhanes(complete=True)
    robust = smf.ols(NHANES, df).fit(cov_type="HC0").bse
    ours = md.pairwise(NHANES, df, resamples=4000, rng=1).bse
    assert ours.to_numpy() == pytest.approx(robust.to_numpy(), rel=0.05)


def test_impossible_correlations_are_named():
    t, gap = np.arange(20.0), np.full(20, np.nan)
    df = pd.DataFrame({"a": [*t, *t, *gap], "b": [*t, *gap, *t], "c": [*gap, *t, *-t + 19]})
    assert "Not positive definite" in repr(md.correlations(df))
    with pytest.raises(md.DataError, match="not positive definite"):
        md.pairwise("y ~ a + b + c", df.assign(y=np.sin(np.arange(60))), rng=1)


def test_the_indicator_method_is_least_squares_on_its_filled_data():
    df = data("nhanes")
    fit = md.indicator("TotChol ~ Age + Pulse", df)
    by_hand = df.assign(Pulse=df.Pulse.fillna(0), Pulse_missing=df.Pulse.isna().astype(int))
    pd.testing.assert_frame_equal(fit.filled, by_hand)
    assert_same_fit(fit, smf.ols("TotChol ~ Age + Pulse + Pulse_missing", by_hand).fit())


def test_the_modified_form_has_the_listwise_slopes():
    df = data("nhanes")
    deleted = md.listwise("TotChol ~ Age + Pulse", df).params
    modified = md.indicator("TotChol ~ Age + Pulse", df, modified=True).params
    pd.testing.assert_series_equal(modified[deleted.index], deleted)


def test_the_stratum_form():
    df = data("nhanes")
    fit = md.indicator("TotChol ~ Age + BMI", df.assign(BMI=df.BMI.mask(df.Pulse.isna())), strata=3)
    strata = pd.qcut(df.BMI.mask(df.Pulse.isna()), 3, labels=False).fillna(3)
    theirs = smf.ols("TotChol ~ Age + C(strata)", df.assign(strata=strata)).fit()
    assert sorted(fit.params) == pytest.approx(sorted(theirs.params))
    assert fit.filled.BMI.cat.categories.tolist() == ["Q1", "Q2", "Q3", "missing"]


@pytest.mark.parametrize("method", ["mean", "regression", "stochastic", "hotdeck"])
def test_single_imputation_fits_its_filled_data_and_admits_its_flaw(method):
    df = md.datasets.growth().set_axis(np.arange(424)[::-1] * 2)
    df["region"] = df.region.mask(df.index % 14 == 0)
    formula = "weight ~ height + volume + hair + region"
    fit = md.single(formula, df, method=method, auxiliary=["age"] * (method != "mean"), rng=1)
    assert fit.filled.drop(columns="genital").notna().all(axis=None)
    pd.testing.assert_frame_equal(fit.filled.mask(df.isna()), df)
    assert_same_fit(fit, smf.ols(formula, fit.filled).fit())
    assert "Flawed method" in repr(fit)


def test_what_each_method_fills_in():
    df = md.scenarios.regression("X2|Y", n=20_000).sample(1)
    gaps, model = df.X2.isna(), smf.ols("X2 ~ X1 + Y", df).fit()
    filled = {
        method: md.single("Y ~ X1 + X2", df, method=method, rng=1).filled.X2[gaps]
        for method in ("mean", "regression", "stochastic", "hotdeck")
    }
    assert filled["mean"].to_numpy() == pytest.approx(df.X2.mean())
    assert filled["regression"].to_numpy() == pytest.approx(model.predict(df[gaps]).to_numpy())
    assert filled["hotdeck"].isin(df.X2).all()
    for method in ("stochastic", "hotdeck"):
        noise = filled[method] - filled["regression"]
        assert (noise.mean(), noise.var()) == pytest.approx((0, model.scale), abs=0.12)


def test_a_stochastic_category_has_its_conditional_probabilities():
    rng = np.random.default_rng(1)
    group = rng.integers(2, size=40_000)
    chances = np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])
    level = (rng.random((40_000, 1)) > chances.cumsum(axis=1)[group]).sum(axis=1)
    df = md.ampute(pd.DataFrame({"y": group, "c": np.array(list("abc"))[level]}), "c", rng=1)
    filled = md.single("y ~ c", df, method="stochastic", rng=1).filled[df.c.isna()]
    shares = pd.crosstab(filled.y, filled.c, normalize="index").to_numpy()
    assert shares == pytest.approx(chances, abs=0.03)


@pytest.mark.parametrize(
    ("answer", "method"),
    [("gee", md.gee), ("gee_completers", partial(md.gee, cases="complete")), ("locf", md.locf)],
)
@pytest.mark.parametrize("untidy", [False, True])
def test_repeated_measures_agree_with_geepack(answer, method, untidy):
    df = data("trial").dropna().sample(frac=1, random_state=1) if untidy else data("trial")
    fit = method("y ~ arm * month", df, subject="id", time="month", se="sandwich")
    assert_same_fit(fit, r_fit(answer, fit.terms))


def test_a_logistic_gee_agrees_with_geepack():
    fit = md.gee(
        "worried ~ wave + sex",
        data("panel"),
        subject="id",
        time="wave",
        family="binomial",
        se="sandwich",
    )
    assert_same_fit(fit, r_fit("gee_logistic", fit.terms))


@pytest.mark.parametrize("cases", ["available", "complete"])
def test_gee_covers_under_mcar(cases):
    method = partial(md.gee, subject="id", time="month", cases=cases)
    assert_valid(md.scenarios.dropout("MCAR", n=400), method)


def test_locf_fills_as_pandas_does():
    df = data("panel").sample(frac=1, random_state=1)
    filled = md.locf("worry ~ wave", df, subject="id", time="wave").filled
    expected = df.sort_values("wave").groupby("id").worry.ffill()[df.index]
    pd.testing.assert_frame_equal(filled, df.assign(worry=expected))


@pytest.mark.parametrize("effect", [-1, 1])
def test_locf_shrinks_a_slope_even_under_mcar(effect):
    scenario = md.scenarios.dropout("MCAR", slope=2 * effect)
    method = partial(md.locf, subject="id", time="month")
    row = md.simulate(scenario, {"LOCF": method}, reps=200, rng=1).table.loc[("LOCF", "month")]
    assert -effect * row.bias > 10 * row.bias_mcse


@pytest.mark.parametrize("method", ["regression", "stochastic", "hotdeck"])
def test_many_patterns_are_each_filled_from_their_own_predictors(method):
    rng = np.random.default_rng(1)
    z = rng.normal(size=(1500, 9)) + 3 * rng.normal(size=(1500, 1))
    df = pd.DataFrame(z).mask(rng.random(z.shape) < 0.15).add_prefix("x")
    lacking, complete = df[df.x0.isna()], df.dropna()
    assert len(lacking.isna().drop_duplicates()) > 50
    expected, sds = [], []
    for _, row in lacking.iterrows():
        x = np.insert(complete[row.dropna().index].to_numpy(), 0, 1, axis=1)
        coef, rss, *_ = np.linalg.lstsq(x, complete.x0)
        expected.append(coef @ [1, *row.dropna()])
        sds.append(np.sqrt(rss[0] / (len(x) - len(coef))))
    filled = md.single("x0 ~ .", df, method=method, rng=1).filled.x0[lacking.index]
    errors = (filled - expected) / sds
    if method == "regression":
        assert errors.abs().max() < 1e-9
    else:  # within three standard errors
        assert abs(errors.mean()) < 3 / np.sqrt(len(errors))
        assert abs(errors.std() - 1) < 3 / np.sqrt(2 * len(errors))
    assert filled.isin(complete.x0).all() == (method == "hotdeck")
