"""Maximum likelihood against lavaan, against likelihoods written out in full, and in simulation."""

import itertools
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, softmax
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import mdteach as md
from mdteach.numerics.incomplete import em
from tests.checks import assert_same_fit, assert_valid
from tests.estimators import people
from tests.reference.stored import ANSWERS, data, from_r, r_fit, real_nhanes

NHANES, STANDARD = "TotChol ~ Age + Pulse + BPSysAve", "Y ~ X1 + X2"


@pytest.mark.parametrize(
    ("answer", "formula", "name", "auxiliary"),
    [
        ("fiml", STANDARD, "scattered", None),
        ("fiml_auxiliary", STANDARD, "scattered", "V"),
        ("fiml_nhanes", NHANES, "nhanes", None),
    ],
)
@pytest.mark.parametrize("se", ["observed", "sem"])
def test_fiml_agrees_with_lavaan(answer, formula, name, auxiliary, se):
    fit = md.fiml(formula, data(name), auxiliary=auxiliary, se=se)
    assert_same_fit(fit, r_fit(answer, fit.terms), rtol=1e-5)


def test_the_likelihood_and_its_ratio_agree_with_lavaan():
    fit = md.fiml(STANDARD, data("scattered"))
    full, restricted = ANSWERS["fiml"]["loglik"], ANSWERS["fiml_restricted"]["loglik"]
    assert fit.llf == pytest.approx(full, abs=1e-6)
    assert md.lr_test(fit, "X1").statistic == pytest.approx(2 * (full - restricted), abs=1e-6)


def test_the_real_nhanes():
    fit, per = md.fiml(NHANES, md.read(real_nhanes())), np.array([1, 10, 10, 10])
    assert (per * fit.params).round(4).tolist() == [2.6801, 0.3141, 0.0351, 0.0758]
    assert (per * fit.bse).round(4).tolist() == [0.2644, 0.0314, 0.0216, 0.0196]


def test_airquality():
    df = from_r("airquality")
    fit, little = md.fiml("Ozone ~ `Solar.R` + Wind + Temp", df), md.little_test(df)
    assert fit.params.tolist() == pytest.approx(
        [-67.753278, 0.06095459, -3.112645, 1.660856], rel=1e-5
    )
    assert fit.bse.tolist() == pytest.approx([22.608951, 0.02290992, 0.635845, 0.248679], rel=1e-5)
    assert (round(little.statistic, 3), little.df) == (35.106, 14)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_a_missing_outcome_reduces_to_listwise_deletion(family):
    df = people().assign(b=lambda d: (d.b > 0).astype(float).mask(d.b.isna()))
    ours, deleted = (
        method("b ~ a + g", df, family=family, se="model") for method in (md.fiml, md.listwise)
    )
    shrink = np.sqrt(1 - 4 / deleted.nobs) if family == "gaussian" else 1
    assert ours.nobs == deleted.nobs
    assert ours.params.to_numpy() == pytest.approx(deleted.params.to_numpy())
    assert ours.bse.to_numpy() == pytest.approx(shrink * deleted.bse.to_numpy())


def categorical_gaps(rng, family="gaussian", n=150):
    a = rng.normal(size=n)
    level = (rng.random((n, 1)) > softmax(np.outer(a, [0, 0.5, -0.5]), axis=1).cumsum(axis=1)).sum(
        axis=1
    )
    eta = 0.5 * a + 0.6 * (level == 1) - 0.4 * (level == 2) - 0.5 * a * (level == 2)
    y = {
        "gaussian": lambda: eta + rng.normal(size=n),
        "binomial": lambda: 1.0 * (rng.random(n) < expit(eta)),
        "poisson": lambda: 1.0 * rng.poisson(np.exp(eta)),
    }[family]()
    df = pd.DataFrame({"y": y, "a": a, "g": pd.Categorical.from_codes(level, list("pqr"))})
    return df.assign(g=df.g.mask(rng.random(n) < expit(np.minimum(y, 2) - 1.2)))


def summed_over_levels(df, family, p):
    """Each row's log-likelihood for y ~ a * g, written out."""
    a, total = df.a.to_numpy(), 0
    odds = [0 * a] + [p[f"g[T.{k}] ~ Intercept"] + p[f"g[T.{k}] ~ a"] * a for k in "qr"]
    for level, chance in zip("pqr", softmax(odds, axis=0), strict=True):
        eta = (
            p["Intercept"] + p.get(f"g[T.{level}]", 0) + (p["a"] + p.get(f"a:g[T.{level}]", 0)) * a
        )
        density = {
            "gaussian": lambda eta: stats.norm.pdf(df.y, eta, np.sqrt(p["var(y)"])),
            "binomial": lambda eta: stats.bernoulli.pmf(df.y, expit(eta)),
            "poisson": lambda eta: stats.poisson.pmf(df.y, np.exp(eta)),
        }[family](eta)
        total += (df.g.isna() | (df.g == level)).to_numpy() * chance * np.nan_to_num(density, nan=1)
    return np.log(total)


def assert_maximum(fit, loglik):
    """The estimates maximise this function, and the errors come from its curvature."""
    best = fit.likelihood.estimates

    def total(values):
        return np.sum(loglik(dict(zip(best.index, values, strict=True))))

    assert fit.llf == pytest.approx(total(best))
    assert np.abs(approx_fprime(best.to_numpy(), total, centered=True)).max() < 1e-4
    errors = np.sqrt(np.diag(np.linalg.inv(-approx_hess(best.to_numpy(), total, epsilon=1e-4))))
    assert fit.bse.to_numpy() == pytest.approx(errors[: len(fit.terms)], rel=1e-4)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_a_categorical_predictor_against_the_likelihood_written_out(family):
    df = categorical_gaps(np.random.default_rng(1), family)
    df.loc[:9, "y"] = np.nan
    fit = md.fiml("y ~ a * g", df, family=family, se="model")
    assert fit.likelihood.rows() == pytest.approx(
        summed_over_levels(df, family, fit.likelihood.estimates)
    )
    assert_maximum(fit, partial(summed_over_levels, df, family))
    assert_same_fit(md.fiml("y ~ a * g", df, family=family, se="sem"), fit, rtol=1e-4)


def test_categorical_and_continuous_gaps_against_the_likelihood_written_out():
    rng = np.random.default_rng(1)
    g = rng.integers(2, size=150)
    x = 5 + g + rng.normal(size=150)
    df = pd.DataFrame({"y": x - 2 * g + rng.normal(size=150), "x": x, "g": g})
    df = df.mask(rng.random(df.shape) < 0.25)

    def loglik(p):
        total, t, b = 0, p["var(x)"], p["x"]
        for level, chance in enumerate(expit([-p["g[T.1] ~ Intercept"], p["g[T.1] ~ Intercept"]])):
            centre, base = p["x ~ Intercept"] + p["x ~ g"] * level, p["Intercept"] + p["g"] * level
            spread = np.sqrt(p["var(y)"] + df.x.isna() * b**2 * t)
            parts = [
                stats.norm.pdf(df.x, centre, np.sqrt(t)),
                stats.norm.pdf(df.y, base + b * df.x.fillna(centre), spread),
            ]
            total += (df.g.fillna(level) == level) * chance * np.nanprod(parts, axis=0)
        return np.log(total)

    assert_maximum(md.fiml("y ~ x + g", df), loglik)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_auxiliaries_of_each_kind_repair_gaps_that_depend_on_them(family):
    rng = np.random.default_rng(1)
    df = categorical_gaps(rng, family, 20_000).dropna().reset_index(drop=True)
    truth = md.listwise("y ~ a * g", df, family=family).params
    df["v"] = df.y + 2 * (df.g == "q") + rng.normal(size=len(df))
    df["w"] = rng.random(len(df)) < expit(2 * df.y + 2 * (df.g == "r") - 1)
    df["g"] = df.g.mask(rng.random(len(df)) < expit(df.y * df.v + 2 * df.w - 2))
    df = md.ampute(df.assign(w2=rng.integers(2, size=len(df))), "w2", rng=rng)
    with_them, without = (
        md.fiml("y ~ a * g", df, family=family, auxiliary=extra)
        for extra in (["v", "w", "w2"], None)
    )
    assert ((with_them.params - truth).abs() < 3 * with_them.bse).all()
    assert ((without.params - truth).abs() > 5 * without.bse).any()


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10_000),
    kind=st.sampled_from(["normal", "gaussian", "binomial"]),
    slope=st.floats(-3, 3),
)
def test_the_log_likelihood_never_falls_and_the_start_does_not_matter(seed, kind, slope):
    rng = np.random.default_rng(seed)
    if kind == "normal":
        df = people(seed, share=0).drop(columns="g").mask(rng.random((120, 3)) < 0.25)
        fit = partial(md.fiml, "y ~ a + b", df)
    else:
        fit = partial(md.fiml, "y ~ a + g", categorical_gaps(rng, kind), family=kind)
    far = fit(start={"a": slope})
    assert far.history.a[0] == pytest.approx(slope)
    assert far.history.loglik.diff().min() > -1e-9
    assert far.history.iloc[-1][list(far.terms)].to_numpy() == pytest.approx(far.params.to_numpy())
    assert_same_fit(far, fit(), rtol=1e-5)


def test_one_em_step_by_its_formulas():
    df = md.scenarios.logistic_gaps().sample(1)
    fit = md.fiml(STANDARD, df, start={"X2": 0.5, "X2 ~ X1": 1})
    b0, b1, b2, s2, a0, a1, t2, _ = fit.history.iloc[0]
    mu = a0 + a1 * df.X1
    mean = df.X2.fillna(mu + b2 * t2 * (df.Y - b0 - b1 * df.X1 - b2 * mu) / (b2**2 * t2 + s2))
    variance = df.X2.isna() * s2 * t2 / (b2**2 * t2 + s2)
    means, sds = fit.likelihood.expected(fit.history.iloc[0])
    assert (means.X2.to_numpy(), sds.X2.to_numpy() ** 2) == (
        pytest.approx(mean),
        pytest.approx(variance),
    )
    x = np.column_stack([np.ones(500), df.X1, mean])
    following = np.linalg.solve(x.T @ x + np.diag([0, 0, variance.sum()]), x.T @ df.Y)
    assert fit.history.iloc[1, :3].to_numpy() == pytest.approx(following)


@pytest.fixture(params=["normal", "gaussian", "binomial"])
def likelihood(request):
    if request.param == "normal":
        return md.fiml("y ~ a + b + g", people()).likelihood
    df = categorical_gaps(np.random.default_rng(1), request.param)
    return md.fiml("y ~ a + g", df, family=request.param).likelihood


def test_the_bound_touches_the_likelihood_from_below(likelihood):
    grid = {"a": likelihood.estimates["a"] + np.linspace(-1, 1, 21)}
    gap = likelihood(grid) - likelihood.bound(grid, at={"a": grid["a"][3]})
    assert gap[3] == pytest.approx(0, abs=1e-8) and (np.delete(gap, 3) > 0).all()


@pytest.mark.parametrize("term", ["Intercept", "a"])
def test_the_profile_curves_as_the_standard_error_says(likelihood, term):
    se = np.sqrt(np.linalg.inv(likelihood.information())[(likelihood.names.index(term),) * 2])
    near = likelihood.profile({term: likelihood.estimates[term] + se * np.array([-0.05, 0.05])})
    assert likelihood.maximum - near.mean() == pytest.approx(0.05**2 / 2, rel=1e-3)


def test_derivatives_away_from_the_maximum(likelihood):
    point = likelihood.estimates * 1.1

    def function(values):
        return likelihood(dict(zip(point.index, values, strict=True)))

    assert likelihood.score(point).to_numpy() == pytest.approx(
        approx_fprime(point.to_numpy(), function, centered=True), abs=1e-5
    )
    assert likelihood.information(point).to_numpy() == pytest.approx(
        -approx_hess(point.to_numpy(), function, epsilon=1e-4), abs=1e-3
    )
    climbed = md.newton_raphson(likelihood, point)
    assert climbed.params.to_numpy() == pytest.approx(likelihood.estimates.to_numpy(), abs=1e-6)


def test_a_fit_can_be_pickled_and_a_negative_variance_is_impossible():
    fit = pickle.loads(pickle.dumps(md.fiml(STANDARD, data("scattered"))))
    assert fit.likelihood({"var(Y)": [-1, fit.history["var(Y)"].iloc[-1]]}).tolist() == [
        -np.inf,
        pytest.approx(fit.llf),
    ]


@pytest.mark.parametrize("unit", [1e-4, 1, 1e5])
def test_newton_raphson_on_a_learners_function(unit):
    df = people(share=0).assign(y=lambda d: 1 * (d.y > 1), a=lambda d: unit * d.a)

    def loglik(p):
        return stats.bernoulli.logpmf(df.y, expit(p["Intercept"] + p["a"] * df.a)).sum()

    fit = md.newton_raphson(loglik, {"Intercept": 3, "a": 0})
    assert_same_fit(fit, smf.logit("y ~ a", df).fit(disp=0, method="newton"), rtol=1e-5)
    assert fit.history.loglik.diff().min() > -1e-8


@pytest.mark.parametrize(
    "loglik", [lambda p: p["a"], lambda p: 0.0, lambda p: -((p["a"] + p["b"]) ** 2)]
)
def test_newton_raphson_names_a_missing_maximum(loglik):
    with pytest.raises(md.DataError, match="no maximum"):
        md.newton_raphson(loglik, {"a": 1, "b": 1})


@pytest.mark.slow
@pytest.mark.parametrize("normal", [True, False])
def test_the_bootstrap_is_close_to_the_sandwich(normal):
    rng = np.random.default_rng(1)
    formula, df = (
        (STANDARD, md.scenarios.logistic_gaps(n=2000).sample(rng))
        if normal
        else ("y ~ a + g", categorical_gaps(rng, n=800))
    )
    resampled = md.fiml(formula, df, se="bootstrap", resamples=400, rng=rng)
    likelihood = resampled.likelihood
    scores = approx_fprime(
        likelihood.estimates.to_numpy(),
        lambda values: likelihood.rows(dict(zip(likelihood.names, values, strict=True))),
    )
    sandwich = np.linalg.norm(scores @ np.linalg.inv(likelihood.information()), axis=0)
    # Four Monte Carlo errors of an SD from 400 resamples.
    assert resampled.bse.to_numpy() == pytest.approx(
        sandwich[: len(resampled.terms)], rel=4 / np.sqrt(800)
    )


@pytest.mark.parametrize("noise", [1e-1, 1e-2, 3e-3, 1e-3])
def test_nearly_collinear_incomplete_predictors(noise):
    rng = np.random.default_rng(1)
    df = people(n=400).assign(
        a=lambda d: (d.b.fillna(0) + noise * rng.normal(size=400)).mask(d.index % 5 == 0)
    )
    fit = md.fiml("y ~ a + b", df).contrast({"a": 1, "b": 1})
    alone = md.listwise("y ~ I((a + b) / 2)", df)
    assert abs(fit.params.item() - alone.params.iloc[1]) < 2 * alone.bse.iloc[1]


@pytest.mark.parametrize("missing", ["Y", "X2", "Y|X2", "X2|Y"])
def test_coverage_under_mar(missing):
    assert_valid(md.scenarios.regression(missing), md.fiml, terms=["X1", "X2"])


def test_coverage_with_an_auxiliary():
    assert_valid(
        md.scenarios.regression("Y|X2", formula="Y ~ X1"), partial(md.fiml, auxiliary="X2")
    )


@pytest.mark.slow
def test_coverage_on_the_nacc_data_with_normal_errors():
    scenario = md.scenarios.case_study("nacc", n=4000, outcome="normal")
    assert_valid(scenario, md.fiml, terms=["Age", "Alzheimers", "APOE4:Age", "APOE4:Alzheimers"])


@pytest.mark.slow
def test_ml_recovers_the_carriers_effects_that_listwise_deletion_understates():
    df, truth = md.datasets.nacc(300_000, outcome="normal"), md.datasets.truth("nacc")
    carriers = {risk: {risk: 1, f"APOE4:{risk}": 1} for risk in ("Age", "Alzheimers")}
    true = [truth[risk] + truth[f"APOE4:{risk}"] for risk in carriers]
    ml, deleted = (
        m(md.datasets.formula("nacc"), df).contrast(carriers) for m in (md.fiml, md.listwise)
    )
    assert ((ml.params - true).abs() < 3 * ml.bse).all()
    assert (deleted.params - true > 3 * deleted.bse).all()


@pytest.mark.slow
def test_coverage_with_a_logistic_outcome():
    truth = {"a": 0.5, "g[T.q]": 0.6, "g[T.r]": -0.4, "a:g[T.r]": -0.5}
    scenario = md.Scenario(partial(categorical_gaps, family="binomial", n=3000), "y ~ a * g", truth)
    assert_valid(scenario, partial(md.fiml, family="binomial"))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ a * b", {}, "inside a product or a curve.*md.mi"),
        ("y ~ b + I(b ** 2)", {}, "inside a product or a curve"),
        ("y ~ exp(b)", {}, "inside a product or a curve"),
        ("ill ~ b", {"family": "binomial"}, "'b' is continuous.*md.mi"),
        ("ill ~ h", {}, "family='binomial'"),
        ("y ~ b", {"auxiliary": "h"}, "categorical auxiliary 'h'"),
        ("y ~ 0 + g + b", {}, "intercept"),
        ("b ~ apart", {}, "never observed together"),
        ("y ~ b + twin", {}, "singular at 'twin'"),
        ("y ~ a + rare", {}, "'rare' has the most missing values"),
        ("b ~ a + g", {"auxiliary": "twin"}, "singular at 'twin'"),
        ("ill ~ h + copy", {"family": "binomial"}, "separation"),
        ("y ~ b", {"start": {"c": 1}}, "no parameter 'c'"),
        ("y ~ b", {"start": {"var(y)": 0}}, "start for var"),
    ],
)
def test_refusals(formula, options, message):
    df = people()
    df = df.assign(
        ill=df.y > 1,
        h=df.g.mask(df.index % 5 == 0),
        apart=df.a.where(df.b.isna()),
        twin=2 * df.b.mask(df.index % 7 == 0),
        rare=df.b.where(df.index.isin(df.dropna().index[:3])),
        copy=(df.y > 1) & (df.a > 0),
    )
    with pytest.raises(md.DataError, match=message):
        md.fiml(formula, df, **options)


def test_a_slope_that_the_data_cannot_reach_is_named():
    df = people(share=0).assign(b=lambda d: d.b.mask(d.g == "top"))
    with pytest.raises(md.DataError, match=r"not identified|did not converge"):
        md.fiml("y ~ b + g", df)


def test_non_convergence_is_named(monkeypatch):
    monkeypatch.setattr(em, "MAX_ITERATIONS", 3)
    with pytest.raises(md.DataError, match=r"did not converge.*'b' has the most missing values"):
        md.fiml("y ~ a + b", people())


def test_ways_of_writing_one_model_agree():
    df = people().assign(k=lambda d: d.g.map({"lo": 1, "mid": 2, "top": 3}).mask(d.index % 4 == 0))
    df["g"] = df.g.mask(df.k.isna())
    fits = [md.fiml(f, df) for f in ("y ~ b + g", "y ~ center(b) + C(k)", "y ~ g + I(b + 1e5)")]
    for first, second in itertools.pairwise(fits):
        assert first.llf == pytest.approx(second.llf)
        assert sorted(first.params[1:]) == pytest.approx(sorted(second.params[1:]), rel=1e-6)
