"""Complex surveys, beside R's survey and mitools, and in samples from a known population."""

from functools import partial

import docx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mdteach as md
from tests.checks import assert_covers, assert_same_fit
from tests.reference.stored import ANSWERS, data, from_r

PARTS = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
DESIGN, OLD = md.Survey(**PARTS), md.Survey(**PARTS, subset="Age >= 70 and Income == 'other'")
IMP = md.Imputations.from_long(data("surveyed"))
SMALL, DF, MODEL = IMP.data, md.datasets.survey(1500), md.datasets.formula("survey")
MODELS = {
    "mean": ("BMI ~ 1", None),
    "linear": (MODEL, None),
    "logistic": ("dead ~ Age + BMI", "binomial"),
    "cox": ("Surv(time, dead) ~ Age + BMI", None),
}
METHODS = {
    "listwise": md.listwise,
    "mi": partial(md.mi, m=5, rng=1),
    "ipw": partial(md.ipw, response="BPSysAve"),
    "aipw": partial(md.aipw, response="BPSysAve", outcome="BPSysAve + Age"),
    "pattern mixture": lambda *args, **options: md.pattern_mixture(
        *args, variable="BMI", delta=[1], m=5, rng=1, **options
    )[1],
}
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def assert_as_in_r(fit, stored):
    assert fit.params.to_numpy() == pytest.approx(np.ravel(stored["params"]), rel=1e-6)
    assert fit.bse.to_numpy() == pytest.approx(np.ravel(stored["bse"]), rel=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("name", "design"), [("all", DESIGN), ("old", OLD)])
def test_complete_cases_match_the_survey_package(model, name, design):
    formula, family = MODELS[model]
    fit, stored = md.listwise(formula, SMALL, family=family, survey=design), ANSWERS[f"svy_{name}"]
    assert_as_in_r(fit, stored[model])
    assert (fit.df == stored[model]["df"]).all()


def test_pooled_fits_match_mitools_even_where_the_domain_is_imputed():
    assert_as_in_r(IMP.fit(MODEL, survey=DESIGN), ANSWERS["svy_mi"])
    obese = IMP.fit("BPSysAve ~ Age", survey=DESIGN, subset="BMI >= 30")
    assert_as_in_r(obese, ANSWERS["svy_mi_obese"])
    assert (obese.df < 15).all()


def test_table_one_is_weighted():
    table, stored = md.table_one(SMALL, by="Income", survey=DESIGN).table, ANSWERS["svy_table"]
    assert table["mean"]["BMI"][""][["low", "other"]].tolist() == pytest.approx(stored["mean"])
    assert table["sd"]["BPSysAve"][""]["All"] == pytest.approx(stored["sd"], rel=1e-4)
    shares = md.table_one(SMALL, survey=DESIGN).table["share"]
    assert shares["Income"]["low"]["All"] == pytest.approx(stored["low"])


@each_method
def test_the_scale_of_the_weights_and_the_labels_of_the_clusters_do_not_matter(method):
    other = DF.assign(weight=DF.weight / 1e7, psu=DF.stratum.astype(str) + "/" + DF.psu.astype(str))
    assert_same_fit(method(MODEL, other, survey=DESIGN), method(MODEL, DF, survey=DESIGN))


@each_method
def test_rows_outside_the_domain_give_only_their_place_in_the_design(method):
    design = md.Survey(**PARTS, subset="30 <= Age < 60")
    outside = ~DF.Age.between(30, 59)
    other = DF.assign(BMI=DF.BMI.mask(outside), BPSysAve=DF.BPSysAve.mask(outside, 0))
    weightless = DF.assign(weight=DF.weight.mask(outside, 0))
    fit = method(MODEL, DF, survey=design)
    assert_same_fit(method(MODEL, other, survey=design), fit)
    assert_same_fit(method(MODEL, weightless, survey=DESIGN), fit)
    assert "30 clusters, in the domain 30 <= Age < 60" in " ".join(fit.describe())


def test_a_domain_keeps_a_cluster_that_has_none_of_it():
    design = md.Survey(**PARTS, subset="not (stratum == 1 and psu == 1)")
    fit = md.mi(MODEL, DF, m=3, rng=1, survey=design)
    assert_same_fit(fit.imputations.fit(MODEL), fit)
    assert_same_fit(fit.imputations.fit(MODEL, survey=design), fit)
    with pytest.raises(md.DataError, match=r"stratum 1 has only one cluster.*subset="):
        md.listwise(MODEL, DF.query(design.subset), survey=DESIGN)


def test_a_dot_leaves_out_the_columns_of_the_design():
    imp = md.mice(DF, m=2, rng=1, survey=DESIGN)
    for fit in (md.listwise("BPSysAve ~ .", DF, survey=DESIGN), imp.fit("BPSysAve ~ .")):
        assert fit.terms == ("Intercept", "Age", "BMI", "Income[T.low]")


def test_a_level_that_lies_outside_the_domain_is_dropped():
    df = DF.assign(band=pd.cut(DF.Age, [0, 39, 59, 99], labels=["young", "middle", "old"]))
    imp, adults = md.mice(df.drop(columns="Age"), m=3, rng=1, survey=DESIGN), "band != 'young'"
    for fit in (
        md.listwise("BMI ~ band", df, survey=md.Survey(**PARTS, subset=adults)),
        imp.fit("BMI ~ band", subset=adults),
    ):
        assert fit.terms == ("Intercept", "band[T.old]")


@pytest.mark.slow
def test_weighted_errors_agree_with_a_jackknife_of_the_clusters():
    df = md.datasets.survey(6000).assign(stratum=np.arange(6000) % 150, weight=1.0)
    df["weight"] = np.where(df.Income == "low", 1.0, 4.0)
    for method in (METHODS["ipw"], METHODS["aipw"]):
        fit, one_stratum = (
            method(MODEL, df, survey=md.Survey(weights="weight", cluster="stratum")),
            [],
        )
        for k in range(150):
            one_stratum.append(
                method(MODEL, df[df.stratum != k], survey=md.Survey(weights="weight")).params
            )
        assert fit.bse.to_numpy() == pytest.approx(np.std(one_stratum, axis=0) * 149**0.5, rel=0.02)


def test_the_weights_of_a_fit_are_the_product_of_both():
    fit = md.ipw(MODEL, DF, response="BPSysAve", survey=DESIGN)
    assert fit.weights.to_numpy() == pytest.approx(DF.weight * DF.BMI.notna() / fit.probabilities)
    assert md.balance(fit).loc["BPSysAve"].abs().diff().iloc[-1] < 0
    assert (
        md.truncation(fit, [2])["truncated"].iloc[0]
        == (1 / fit.probabilities[DF.BMI.notna()] > 2).sum()
    )


def test_a_joint_test_is_the_adjusted_wald_test():
    fit = md.listwise(MODEL, DF, survey=DESIGN)
    b, test = fit.params[1:], fit.wald_test(["Age", "BMI"])
    assert test.statistic == pytest.approx(
        b @ np.linalg.solve(fit.cov_params().iloc[1:, 1:], b) * 14 / 30
    )


def test_imputations_know_the_design_or_are_marked():
    account = " ".join(md.mi(MODEL, DF, m=3, rng=1, survey=DESIGN).describe())
    assert "the sampling weight and the cluster" in account
    blind = md.mice(DF, exclude=list(PARTS.values()), m=3, rng=1)
    with pytest.warns(md.DataWarning, match="ignores the survey's design"):
        assert blind.fit(MODEL, survey=DESIGN).method.flaw


def test_a_cox_model_is_imputed_though_some_clusters_have_no_event():
    df = DF.assign(time=DF.index % 50 + 1, dead=1 * ((DF.BPSysAve > 140) & (DF.stratum > 2)))
    fit = md.mi("Surv(time, dead) ~ Age + BMI", df, m=2, rng=1, survey=DESIGN)
    assert "compatible" in fit.imputations.methods["BMI"] and (fit.df < 15).all()
    assert md.survival(fit, times=25).survival.between(0.5, 1).all()


def test_a_marginal_mean_is_that_of_the_population():
    df = DF.dropna()
    mean = md.listwise("BPSysAve ~ 1", df, survey=DESIGN)
    marginal = md.means(md.listwise(MODEL, df, survey=DESIGN))
    assert marginal.params.iloc[0] == pytest.approx(mean.params.iloc[0])
    assert marginal.bse.iloc[0] == pytest.approx(mean.bse.iloc[0], rel=0.25)
    assert marginal.df.iloc[0] == 15


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weight": DF.weight.mask(DF.index < 3)}, "missing in 3 rows.*their weight is 0"),
        ({"weight": -DF.weight}, "not below 0"),
        ({"weight": 0.0}, "0 in every row"),
        ({"weight": DF.Income}, "must be numbers"),
        ({"psu": DF.psu.mask(DF.index < 2)}, "'psu' is missing in 2 rows"),
        ({"psu": DF.psu.mask(DF.stratum == 4, 1)}, "stratum 4 has only one cluster"),
        ({"weight": DF.weight * (DF.psu == 1)}, "no degrees of freedom"),
    ],
)
def test_a_faulty_design_is_named(change, message):
    with pytest.raises(md.DataError, match=message):
        md.listwise(MODEL, DF.assign(**change), survey=DESIGN)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(md.fiml, survey=DESIGN), "fiml takes no survey design"),
        (partial(md.selection, survey=DESIGN), "selection takes no survey design"),
        (partial(md.listwise, survey="weight"), "takes a design"),
        (partial(md.listwise, survey=DESIGN, se="model"), "come from its design"),
        (partial(md.mi, survey=DESIGN, subject="psu"), "Leave out subject"),
        (partial(md.listwise, survey=md.Survey(**PARTS, subset="Age")), "True or False"),
        (partial(md.listwise, survey=md.Survey(**PARTS, subset="Age > 99")), "No row"),
        (partial(md.listwise, survey=md.Survey(**PARTS, subset="Income == '(0,9]'")), "No row"),
        (partial(md.listwise, survey=md.Survey(**PARTS, subset="Age = 30")), "Compare with =="),
        (partial(md.listwise, survey=md.Survey(**PARTS, subset="Age > 9 & Age < 60")), "'and'"),
        (partial(METHODS["ipw"], survey=md.Survey(**PARTS, subset="BMI > 25")), "who is in"),
    ],
)
def test_what_cannot_be_done_is_refused(call, message):
    with pytest.raises(md.DataError, match=message):
        call(MODEL, DF)


def test_the_report_counts_the_domain():
    design = md.Survey(**PARTS, subset="Age >= 50")
    imp = md.mice(DF, m=3, rng=1, survey=design)
    for fit in (md.mi(MODEL, DF, m=3, rng=1, survey=design), imp.fit(MODEL)):
        paragraph = md.report(DF, fit).paragraph
        assert f"Of {(DF.Age >= 50).sum():,} rows" in paragraph
        assert "15 design degrees of freedom" in paragraph


def test_the_real_nhanes_goes_from_a_file_to_word_and_agrees_with_r(tmp_path):
    real = 'get(data(nhanes, package = "survey"))'
    model = """survey::svyglm(HI_CHOL ~ agecat + factor(race), subset(survey::svydesign(
        ~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = d
    ), agecat != '(0,19]'), family = quasibinomial, control = list(epsilon = 1e-12))"""
    from_r(f"local({{{real}}})", "survey").to_csv(file := tmp_path / "nhanes.csv", index=False)
    theirs = from_r(f"local({{d <- {{{real}}}; coef(summary({model}))}})", "survey")

    df, formula = md.read(file), "HI_CHOL ~ agecat + C(race)"
    design = md.Survey(
        weights="WTMEC2YR", strata="SDMVSTRA", cluster="SDMVPSU", subset="agecat != '(0,19]'"
    )
    fits = {
        "MI": md.mi(formula, df, family="binomial", survey=design, rng=1),
        "Complete cases": md.listwise(formula, df, family="binomial", survey=design),
    }
    assert fits["Complete cases"].as_array()[:, :2] == pytest.approx(theirs.to_numpy()[:, :2], 1e-6)
    assert (fits["MI"].params - theirs.Estimate.to_numpy()).abs().max() < 0.1
    md.report(df, fits).save(tmp_path / "report.docx")
    assert "31 clusters" in " ".join(
        p.text for p in docx.Document(tmp_path / "report.docx").paragraphs
    )


def households(rng):
    """Many small clusters. Selection depends on a trait that changes the slope, and y has gaps."""
    home = np.arange(900) // 3
    oversampled = (rng.random(300) < 2 / 3)[home]  # a third of the population
    x, u = rng.normal(size=900), rng.normal(size=300)[home]
    y = oversampled + x * (0.3 + 0.6 * oversampled) + 0.7 * u + rng.normal(size=900)
    seen = rng.random(900) < expit(1 + x - oversampled)
    columns = {"y": np.where(seen, y, np.nan), "x": x, "high": oversampled, "psu": home}
    return pd.DataFrame(columns).assign(weight=np.where(oversampled, 1.0, 4.0))


SURVEY = md.scenarios.case_study("survey")
HOMES = md.Scenario(households, "y ~ x", {"Intercept": 1 / 3, "x": 0.5})
BY_HOME = md.Survey(weights="weight", cluster="psu")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "method"),
    [
        (SURVEY, partial(md.mi, m=5, survey=DESIGN)),
        (SURVEY, partial(METHODS["ipw"], survey=DESIGN)),
        (SURVEY, partial(METHODS["aipw"], survey=DESIGN)),
        (HOMES, partial(md.mi, m=5, survey=BY_HOME)),
        (HOMES, partial(md.ipw, response="x + high", survey=BY_HOME)),
    ],
    ids=["mi", "ipw", "aipw", "households-mi", "households-ipw"],
)
def test_coverage(scenario, method):
    assert_covers(scenario, method)


def test_the_unweighted_analysis_fails():
    table = md.simulate(SURVEY, {"it": METHODS["ipw"]}, reps=100, rng=1).table
    assert table.coverage["it"]["Age"] < 0.3
