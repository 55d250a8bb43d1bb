"""What the defaults choose on untidy data, how they record it, and when they own up."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from tests.checks import assert_same_fit
from tests.estimators import FORMULA, people
from tests.untidy.designs import DESIGNS, LAST, VISITS, hide, trial
from tests.untidy.further import clinics


def sample(name, seed=1):
    scenario, method = DESIGNS[name]
    return scenario.formula, scenario.sample(seed), method


@pytest.mark.parametrize(
    ("name", "variable", "term", "words"),
    [
        ("Curved covariates", "x", "curve(z)", "a natural spline in z"),
        ("Lognormal mean", "y", "log scale", "a log scale"),
        ("Auxiliary modifies the effect", "y", "t:a", "the product t × a"),
    ],
)
def test_a_term_is_found_recorded_shown_and_can_be_fixed(name, variable, term, words):
    formula, df, method = sample(name)
    fit = method(formula, df, m=3, rng=1)
    imp = fit.imputations
    assert term in imp.terms[variable] and words in repr(imp) and words in repr(fit)
    assert "after a search by BIC" in md.report(df, fit).paragraph
    fixed = method(formula, df, m=3, terms=imp.terms, method=imp.methods, rng=1)
    assert_same_fit(fixed, fit)
    assert "BIC" not in md.report(df, fixed).paragraph
    assert not method(formula, df, m=3, terms={}, rng=1).imputations.terms
    assert not method(formula, df, m=3, method="pmm", rng=1).imputations.terms
    assert term in md.mice(df, m=2, rng=1).terms[variable]


def test_tidy_data_seldom_get_a_term():
    found = [md.mice(people(seed, 400), m=1, rng=1).terms for seed in range(60)]
    assert np.mean([bool(terms) for terms in found]) < 0.15


def test_a_category_gets_its_curve_too():
    rng = np.random.default_rng(1)
    z = rng.normal(size=2000)
    g = np.where(z**2 + rng.logistic(size=2000) > 1, "far", "near")
    df = pd.DataFrame({"z": z, "g": pd.Series(g).mask(rng.random(2000) < 0.3)})
    assert md.mice(df, m=2, rng=1).terms["g"][0] == "curve(z)"


def test_a_stack_finds_each_studys_own_terms():
    scenario, _ = DESIGNS["Curved covariates"]
    methods = {"found": partial(md.mi, m=3), "none": partial(md.mi, m=3, terms={})}
    table = md.simulate(scenario, methods, reps=30, rng=1).table
    assert abs(table.bias["found"].item()) < abs(table.bias["none"].item()) / 4


@pytest.mark.parametrize(
    ("make", "check"),
    [
        (lambda v: v, lambda v, seen: v.max() > seen.max() + 1),
        (lambda v: np.rint(10 * v), lambda v, seen: (v % 1 == 0).all() and v.max() > seen.max()),
        (lambda v: np.exp(-v), lambda v, seen: v.min() > 0),
        (lambda v: np.minimum(v, 0.5), lambda v, seen: v.max() == 0.5),
        (lambda v: np.clip(np.rint(v), -2, 2), lambda v, seen: set(v) <= set(seen)),
        (lambda v: 100 / (1 + np.exp(-3 * v)), lambda v, seen: v.max() < 100),
    ],
)
def test_the_trend_is_followed_only_to_possible_values(make, check):
    rng = np.random.default_rng(1)
    z = rng.normal(size=1000)
    df = pd.DataFrame(
        {"z": z, "v": np.where(z < 0.8, make(z + 0.3 * rng.normal(size=1000)), np.nan)}
    )
    assert check(md.mice(df, m=10, rng=1).imputed("v").to_numpy().ravel(), df.v.dropna())


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("Overdispersed count", "times as much as a Poisson"),
        ("Square of a skewed x", "x is skewed"),
        ("Square of a normal", None),
    ],
)
def test_a_density_is_leant_on_only_if_the_data_allow(name, reason):
    formula, df, method = sample(name)
    fit = method(formula, df, m=3, rng=1)
    assert ("compatible" in fit.imputations.methods["x"]) == (reason is None)
    assert reason is None or (reason in repr(fit) and reason in md.report(df, fit).paragraph)
    assert "compatible" in method(formula, df, m=3, compatible=True, rng=1).imputations.methods["x"]


def test_fixing_the_terms_does_not_lose_those_of_the_analysis():
    formula, df, method = sample("Square of a skewed x")
    assert "curve(y)" in method(formula, df, m=2, terms={}, rng=1).imputations.terms["x"]
    chained = method(formula, df, m=2, terms={"x": "y:z"}, method="pmm.trend", rng=1).imputations
    assert chained.terms == {"x": ["curve(y)", "y:z"]} and not chained.reasons
    formula, df, method = sample("Square of a normal")
    assert "compatible" in method(formula, df, m=2, terms={}, rng=1).imputations.methods["x"]


def test_visits_are_imputed_whether_or_not_they_have_rows():
    df = trial(np.random.default_rng(1), 150)
    fits = [
        md.mi("y ~ arm * t", d, **VISITS, m=4, rng=1)
        for d in (df, df.dropna().sample(frac=1, random_state=1))
    ]
    assert_same_fit(*fits)
    assert (
        md.mi("y ~ t", df, **VISITS, method={"y": "norm"}, m=2).imputations.methods["y"] == "norm"
    )
    assert fits[1].nobs == 600 and not fits[1].imputations.fit(LAST, md.mmrm, **VISITS).method.flaw
    assert (
        "600 planned visits"
        in md.report(df.dropna(), md.mi("y ~ t", df.dropna(), **VISITS, m=2, rng=1)).paragraph
    )


def test_irregular_visits_get_a_random_slope():
    df = trial(np.random.default_rng(1), 100).assign(t=lambda d: d.t + np.arange(400) / 1e3)
    imp = md.mi("y ~ t", df, **VISITS, m=2, rng=1).imputations
    assert imp.methods == {"y": "2l.pmm.trend"} and "random slopes for t" in " ".join(
        imp.describe()
    )


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"], ["a", "b", "c"]])
def test_a_clustered_category_keeps_its_clustering(labels):
    rng = np.random.default_rng(1)
    who = np.arange(2000) // 20
    codes = (
        2 * rng.normal(size=(100, len(labels)))[who] + rng.gumbel(size=(2000, len(labels)))
    ).argmax(axis=1)
    whole = pd.DataFrame({"id": who, "z": rng.normal(size=2000), "g": np.array(labels)[codes]})
    imp = md.mice(whole.assign(g=whole.g.mask(rng.random(2000) < 0.4)), subject="id", m=5, rng=1)

    def spread(df):
        return (df.g == labels[1]).groupby(df.id).mean().std()

    assert np.mean([spread(d) for d in imp]) == pytest.approx(spread(whole), rel=0.06)


def test_a_random_slope_may_be_on_an_incomplete_variable():
    rng = np.random.default_rng(1)
    who, x = np.arange(1500) // 25, rng.normal(size=1500)
    y = (
        rng.normal(size=60)[who]
        + (0.5 + 0.5 * rng.normal(size=60))[who] * x
        + rng.normal(size=1500)
    )
    df, options = pd.DataFrame({"id": who, "x": x, "y": y}), {"subject": "id", "random": "x"}
    gappy = df.assign(x=hide(rng, x, -1.5), y=hide(rng, y, -1.5))
    pooled = md.mice(gappy, **options, m=4, iterations=5, rng=1).fit("y ~ x", md.mixed, **options)
    whole = md.mixed("y ~ x", df, **options)
    assert pooled.cov_re.loc["x", "x"] == pytest.approx(whole.cov_re.loc["x", "x"], rel=0.3)
    assert (pooled.icc, pooled.scale) == pytest.approx((whole.icc, whole.scale), rel=0.15)


@pytest.mark.parametrize("method", [md.mi, md.listwise, md.fiml, partial(md.ipw, response="y")])
def test_long_data_without_a_subject_do_not_look_sound(method):
    df = clinics(np.random.default_rng(1))
    assert "subject='id'" in method("y ~ x + z", df).method.flaw
    assert not md.mi("y ~ x + z", df, subject="id", m=2, iterations=2).method.flaw


def test_nor_do_their_imputations():
    with pytest.warns(md.DataWarning, match="'id' repeats"):
        assert md.mice(clinics(np.random.default_rng(1)), exclude="id", m=2).flaw


@pytest.mark.parametrize(
    ("name", "added"),
    [("Slopes vary", "slope of t"), ("Overdispersed visits", "negative binomial")],
)
def test_a_mixed_model_adds_what_the_data_call_for_and_says_so(name, added):
    formula, df, method = sample(name)
    fit, plain = method(formula, df), method(formula, df, random=[])
    assert added in repr(fit) and added in md.report(df, fit).paragraph and added not in repr(plain)
    assert md.lr_test(fit, plain).pvalue < 0.001


def test_a_covariance_for_each_arm_is_a_fit_to_each_arm():
    df = trial(np.random.default_rng(1), 200, (0.8, 0.3))
    both = md.mmrm("y ~ 0 + C(arm):C(t)", df, **VISITS, by="arm")
    each = [md.mmrm("y ~ 0 + C(t)", rows, **VISITS) for _, rows in df.groupby("arm")]
    assert both.llf == pytest.approx(sum(fit.llf for fit in each))
    for arm, fit in enumerate(each):
        own = both.tidy().iloc[arm::2].to_numpy()
        assert own == pytest.approx(fit.tidy().to_numpy(), rel=1e-3, abs=1e-6)
        assert both.covariance.loc[arm].to_numpy() == pytest.approx(
            fit.covariance.to_numpy(), rel=1e-4
        )
    with pytest.raises(md.DataError, match="one known value for each subject"):
        md.mmrm("y ~ t", df, **VISITS, by="t")


def test_a_likelihood_that_the_data_reject_gives_the_right_call():
    assert "md.mi" in md.fiml(*sample("Curved covariates")[:2]).method.flaw
    assert "by='arm'" in md.mmrm(*sample("Arms differ in correlation")[:2], **VISITS).method.flaw
    assert not md.fiml(FORMULA, people(n=500)).method.flaw
    assert not md.mmrm(LAST, trial(np.random.default_rng(1), 400), **VISITS).method.flaw


def test_a_scenario_from_data_keeps_their_types_and_their_gaps():
    df = md.datasets.growth()
    scenario = md.scenarios.from_data("weight ~ height + volume + hair", df, auxiliary="age", rng=1)
    drawn = pd.concat([scenario.sample(seed) for seed in range(20)])
    assert drawn.hair.dtype == df.hair.dtype and set(drawn.volume.dropna()) <= set(df.volume)
    for rows in (lambda d: d, lambda d: d[d.age > 15], lambda d: d[d.hair.isna()]):
        assert rows(drawn).volume.isna().mean() == pytest.approx(
            rows(df).volume.isna().mean(), abs=0.05
        )
    study = md.simulate(scenario, {"Listwise": md.listwise}, reps=50, rng=1)
    assert "no data can test it" in repr(study) and "no data can test it" in repr(scenario)
    assert "no data can test it" in md.report(df, simulation=study).html
    whole = md.simulate(scenario.complete(), {"All": md.listwise}, reps=400, rng=1).table
    assert (whole.bias.abs() < 4 * whole.bias_mcse).all()


def test_power_is_the_share_of_intervals_that_exclude_zero():
    scenario = md.Scenario(
        lambda rng: pd.DataFrame({"y": rng.normal(0.14, 1, 400)}), "y ~ 1", {"Intercept": 0.14}
    )
    row = md.simulate(scenario, {"it": md.listwise}, reps=2000, rng=1).table.iloc[0]
    assert row.power == pytest.approx(0.798, abs=4 * row.power_mcse)


def test_a_log_scale_and_a_straight_line_do_not_feed_each_other():
    rng, n = np.random.default_rng(1), 600
    income = np.exp(rng.normal(size=n))
    df = pd.DataFrame({"income": income, "assets": income + rng.normal(size=n)})
    df = df.assign(age=rng.normal(size=n))
    df.loc[:200, ["income", "assets"]] = np.nan
    imp = md.mice(df, m=5, terms={"income": "log scale"}, rng=1)
    assert imp.imputed("income").max(axis=None) < 3 * df.income.max()
    assert imp.imputed("income").mean(axis=None) < 2 * df.income.mean()
