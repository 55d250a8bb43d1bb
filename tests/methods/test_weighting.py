"""IPW and AIPW against R, against equations written out in full, and in simulation."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit

import mdteach as md
from tests.checks import assert_same_fit, assert_solves, assert_valid
from tests.estimators import ESTIMATORS, people
from tests.reference.stored import data, r_fit, real_nhanes

DF, FORMULA, RESPONSE = data("nhanes"), "TotChol ~ Age + Pulse", "Age + TotChol"


@pytest.mark.parametrize("se", ["model", "HC0", "HC3"])
def test_ipw_agrees_with_r(se):
    fit = md.ipw(FORMULA, DF, response=RESPONSE, se=se)
    assert_same_fit(fit, r_fit(f"ipw_{se}", fit.terms), rtol=1e-6)
    assert bool(fit.method.flaw) == (se == "model")
    known = md.ipw(FORMULA, DF.assign(pi=fit.probabilities), probabilities="pi", se=se)
    assert_same_fit(known, fit)


def test_the_real_nhanes():
    fit = md.ipw(
        "TotChol ~ Age + Pulse + BPSysAve", md.read(real_nhanes()), response=RESPONSE, se="HC3"
    )
    per = np.array([1, 10, 10, 10])
    assert (per * fit.params).round(4).tolist() == [2.7295, 0.3010, 0.0349, 0.0753]
    assert (per * fit.bse).round(4).tolist() == [0.3042, 0.0321, 0.0236, 0.0240]


def test_eight_people_by_hand():
    df = pd.DataFrame({"g": list("aaaabbbb"), "y": [1, 1, 1, 1, 0, None, None, None]})
    fit = md.ipw("y ~ 1", df, response="g")
    assert fit.weights.tolist() == pytest.approx([1, 1, 1, 1, 4, 0, 0, 0], abs=1e-5)
    assert fit.params.item() == pytest.approx(0.5, abs=1e-6)


def study(family="gaussian", n=400, seed=1):
    """z is missing at random given y and a. y2 is missing for some more people, given z too."""
    rng = np.random.default_rng(seed)
    a, v = rng.normal(size=(2, n))
    z = 0.5 * a + rng.normal(size=n)
    eta = 0.4 * a + 0.4 * z + 0.3 * v
    y = {
        "gaussian": eta + rng.normal(size=n),
        "binomial": 1.0 * (rng.random(n) < expit(eta)),
        "poisson": 1.0 * rng.poisson(np.exp(eta)),
    }[family]
    df = pd.DataFrame(
        {
            "y": y,
            "a": a,
            "v": v,
            "z": np.where(rng.random(n) < expit(1 - 0.5 * np.minimum(y, 3) + 0.5 * a), z, np.nan),
        }
    )
    return df.assign(
        y2=df.y.where(df.z.notna() & (rng.random(n) < expit(1 + z / 2))),
        y3=df.y.where(rng.random(n) < expit(0.5 + v)),
    )


def columns(df, *names):
    return np.column_stack([np.ones(len(df)), df[list(names)].fillna(0)])


MEANS = {"gaussian": lambda eta: eta, "binomial": expit, "poisson": np.exp}


@pytest.mark.parametrize("family", MEANS)
@pytest.mark.parametrize(
    "options", [{}, {"link": "robit"}, {"penalty": 30}, {"truncate": 2.0}, {"stabilise": True}]
)
def test_stacked_errors_against_a_numerical_sandwich(family, options):
    df = study(family)
    c, x, v, s = (
        df.z.notna().to_numpy(),
        columns(df, "a", "z"),
        columns(df, "a", "y"),
        columns(df, "a"),
    )

    def equations(theta):
        eta, top = v @ theta[3:6], expit(s @ theta[6:])
        pi, slope = expit(eta), 1.0
        if "link" in options:
            pi = stats.t.cdf(eta, 4)
            slope = stats.t.pdf(eta, 4) / (pi * (1 - pi))
        w = np.minimum(
            c * (top if "stabilise" in options else 1) / pi, options.get("truncate", np.inf)
        )
        ridge = options.get("penalty", 0) * v.var(axis=0) * theta[3:6] / len(df)
        return np.hstack(
            [
                x * (w * (df.y.to_numpy() - MEANS[family](x @ theta[:3])))[:, None],
                v * ((c - pi) * slope)[:, None] - ridge,
                s * (c - top)[:, None],
            ]
        )

    assert_solves(
        md.ipw("y ~ a + z", df, response="a + y", family=family, se="sandwich", **options),
        equations,
        8,
    )


def test_monotone_steps_against_a_numerical_sandwich():
    df = study()
    first, second, x, v = (
        df.z.notna().to_numpy(),
        df.y2.notna().to_numpy(),
        columns(df, "a", "z"),
        columns(df, "a"),
    )

    def equations(theta):
        p1, p2 = expit(v @ theta[3:5]), expit(x @ theta[5:])
        residuals = second / (p1 * p2) * (df.y.to_numpy() - x @ theta[:3])
        return np.hstack(
            [
                x * residuals[:, None],
                v * (first - p1)[:, None],
                x * (first * (second - p2))[:, None],
            ]
        )

    assert_solves(
        md.ipw("y2 ~ a + z", df, response={"z": "a", "y2": "a + z"}, se="sandwich"), equations, 8
    )


@pytest.mark.parametrize("family", MEANS)
def test_aipw_for_an_outcome_against_a_numerical_sandwich(family):
    df = study(family)
    c, y, x, v, mean = (
        df.y3.notna().to_numpy(),
        df.y.to_numpy(),
        columns(df, "a"),
        columns(df, "a", "v"),
        MEANS[family],
    )

    def equations(theta):
        pi, m = expit(v @ theta[2:5]), mean(v @ theta[5:])
        pseudo = c * y / pi - (c - pi) * m / pi
        return np.hstack(
            [
                x * (pseudo - mean(x @ theta[:2]))[:, None],
                v * (c - pi)[:, None],
                v * (c * (y - m))[:, None],
            ]
        )

    assert_solves(
        md.aipw("y3 ~ a", df, response="a + v", outcome="a + v", family=family, se="sandwich"),
        equations,
        8,
    )


@pytest.mark.parametrize("binary", [False, True])
def test_aipw_for_a_predictor_against_a_numerical_sandwich(binary):
    df = study().assign(z=lambda d: np.heaviside(d.z, 0) if binary else d.z)
    c, y, x, v = (
        df.z.notna().to_numpy(),
        df.y.to_numpy(),
        columns(df, "a", "z"),
        columns(df, "a", "y"),
    )

    def equations(theta):
        pi, m = expit(v @ theta[3:6]), (expit if binary else np.asarray)(v @ theta[6:9])
        filled = np.column_stack([x[:, :2], m])
        expected = filled * (y - filled @ theta[:3])[:, None]
        expected[:, 2] -= theta[2] * (m * (1 - m) if binary else theta[9])
        u = (c / pi)[:, None] * x * (y - x @ theta[:3])[:, None] + (1 - c / pi)[:, None] * expected
        e = x[:, 2] - m
        return np.column_stack(
            [u, v * (c - pi)[:, None], v * (c * e)[:, None], c * (e**2 - theta[9])]
        )

    assert_solves(
        md.aipw("y ~ a + z", df, response="a + y", outcome="a + y", se="sandwich"), equations, 10
    )


@pytest.mark.slow
def test_resampling_against_refitting_by_hand():
    df = study(n=60)
    each = np.array([md.ipw("y ~ z", df.drop(index=k), response="a + y").params for k in df.index])
    jackknife = md.ipw("y ~ z", df, response="a + y", se="jackknife")
    assert jackknife.bse.to_numpy() == pytest.approx(np.sqrt(59 * each.var(axis=0)), rel=1e-3)
    fit = partial(md.ipw, "y3 ~ 1", study(n=3000), response="v + a")
    resampled = fit(se="bootstrap", rng=1)
    assert resampled.bse.item() == pytest.approx(fit().bse.item(), rel=4 / np.sqrt(2000))
    assert resampled.bse.equals(fit(se="bootstrap", rng=1, n_jobs=2).bse)
    assert fit(se="jackknife").bse.item() == pytest.approx(fit().bse.item(), rel=0.06)


@pytest.mark.parametrize(
    "method",
    [
        partial(md.ipw, response="educ + age"),
        partial(md.aipw, response="educ + age", outcome="educ + age"),
    ],
)
@pytest.mark.slow
def test_the_income_survey_is_repaired(method):
    assert_valid(md.scenarios.case_study("income"), method)


@pytest.mark.slow
def test_a_separated_response_model_covers():
    assert_valid(md.scenarios.regression("X2|Y", n=2000), partial(md.ipw, response="I(Y > 5)"))


@pytest.mark.slow
def test_ipw_recovers_the_nacc_effects_under_the_skewed_outcome():
    df, formula, truth = (
        md.datasets.nacc(400_000),
        md.datasets.formula("nacc"),
        md.datasets.truth("nacc"),
    )
    fit = md.ipw(
        formula,
        df,
        response="MMSE * (Alzheimers + Age) + Female + Stroke + Parkinsons + Depression",
    )
    assert ((fit.params - truth).abs() < 3.5 * fit.bse).all()
    assert abs(md.fiml(formula, df[:100_000]).params - truth)["APOE4:Alzheimers"] > 0.3


def two_causes(rng, n=40_000):
    a, v = rng.normal(size=(2, n))
    z = a + v + rng.normal(size=n)
    y = a + z + rng.normal(size=n)
    df = pd.DataFrame({"a": a, "v": v, "z": z, "y": y})
    return df.assign(
        y_seen=df.y.where(rng.random(n) < expit(0.5 + 0.6 * v + 0.5 * a)),
        z_seen=df.z.where(rng.random(n) < expit(0.8 + 0.3 * y)),
    )


@pytest.mark.parametrize(
    ("formula", "truth", "right"),
    [
        ("y_seen ~ 1", [0], "a + v"),
        ("y_seen ~ a", [0, 2], "a + v"),
        ("y ~ a + z_seen", [0, 1, 1], "a + y"),
    ],
)
@pytest.mark.parametrize("response_right", [True, False])
@pytest.mark.parametrize("outcome_right", [True, False])
def test_double_robustness(formula, truth, right, response_right, outcome_right):
    response, outcome = (right if each else "a" for each in (response_right, outcome_right))
    fit = md.aipw(formula, two_causes(np.random.default_rng(1)), response=response, outcome=outcome)
    worst = ((fit.params - truth) / fit.bse).abs().max()
    assert worst < 3.5 if response_right or outcome_right else worst > 6


@pytest.mark.parametrize(("response", "outcome"), [("a + y", "a"), ("a", "a + y")])
@pytest.mark.slow
def test_aipw_covers_with_one_model_wrong(response, outcome):
    scenario = md.Scenario(partial(two_causes, n=1000), "y ~ a + z_seen", {"a": 1, "z_seen": 1})
    assert_valid(scenario, partial(md.aipw, response=response, outcome=outcome))


def test_aipw_with_two_predictors_missing_together():
    df = two_causes(np.random.default_rng(1)).assign(v=lambda d: d.v.where(d.z_seen.notna()))
    fit = md.aipw("y ~ a + z_seen + v", df, response="1", outcome="a + y")
    assert ((fit.params - [0, 1, 1, 0]).abs() < 3.5 * fit.bse).all()


def test_weighting_and_imputation_together():
    rng = np.random.default_rng(1)
    df = two_causes(rng, 20_000).assign(came=lambda d: d.y_seen.notna())
    df["z"] = df.z.where(df.came & (rng.random(len(df)) < expit(1 + 0.3 * df.y)))
    for formula, truth in (("y_seen ~ a + z", [0, 1, 1]), ("z ~ 1", [0])):
        fit = md.ipw_mi(
            formula,
            df,
            include="came",
            response="a + v",
            auxiliary=["y_seen", "a", "v"],
            m=5,
            rng=1,
        )
        assert fit.nobs == df.came.sum() and ((fit.params - truth).abs() < 3.5 * fit.bse).all()


@pytest.mark.filterwarnings("ignore:.*hardly anyone stands in")
def test_the_diagnostics_expose_a_logit_that_is_linear_in_y():
    df = md.scenarios.regression("X2|Y", n=20_000).sample(1)
    wrong, right = (md.ipw("Y ~ X1 + X2", df, response=r) for r in ("Y", "I(Y > 5) + X1"))
    assert wrong.effective_n < right.effective_n / 5
    assert abs(md.balance(wrong).after["Y"]) > 0.2 > 0.03 > abs(md.balance(right).after["Y"])
    assert md.hosmer_lemeshow(wrong).pvalue < 1e-10 < 0.001 < md.hosmer_lemeshow(right).pvalue


def test_a_logit_that_is_linear_in_y_is_worse_than_listwise_deletion():
    methods = {"LD": md.listwise, "IPW": partial(md.ipw, response="Y")}
    bias = md.simulate(md.scenarios.regression("X2|Y"), methods, reps=300, rng=1).table.bias
    assert bias["IPW", "X2"] > 1.5 * abs(bias["LD", "X2"])


def test_hosmer_lemeshow_and_balance_by_hand():
    fit = md.ipw(FORMULA, DF, response=RESPONSE)
    chance = smf.logit("C ~ Age + TotChol", DF.assign(C=1 * DF.Pulse.notna())).fit(disp=0).predict()
    groups = pd.DataFrame({"p": chance, "c": DF.Pulse.notna()}).groupby(pd.qcut(chance, 10))
    expected, seen, n = groups.p.sum(), groups.c.sum(), groups.size()
    assert md.hosmer_lemeshow(fit).statistic == pytest.approx(
        ((seen - expected) ** 2 / (expected * (1 - expected / n))).sum(), rel=1e-5
    )
    before = (DF.Age[DF.Pulse.notna()].mean() - DF.Age.mean()) / DF.Age.std(ddof=0)
    assert md.balance(fit).before["Age"] == pytest.approx(before)


def test_truncation_runs_from_listwise_deletion_to_full_weighting():
    fit = md.ipw(FORMULA, DF, response=RESPONSE)
    table = md.truncation(fit, [1, 1000])
    assert table.estimate[1].to_numpy() == pytest.approx(md.listwise(FORMULA, DF).params.to_numpy())
    assert table.estimate[1000].to_numpy() == pytest.approx(fit.params.to_numpy())
    assert table.truncated.groupby("limit").first().tolist() == [fit.nobs, 0]
    assert (
        f"{(fit.weights > fit.weights[fit.weights > 0].quantile(0.9)).sum()} were truncated"
        in md.ipw(FORMULA, DF, response=RESPONSE, truncate=0.9).notes[0]
    )


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ b", {}, "no default"),
        ("y ~ b", {"response": "a + b"}, "uses 'b', which is missing in 24 rows"),
        ("y ~ b", {"response": "C ~ a"}, "only the predictors"),
        ("y ~ c", {"response": "a + g"}, "Positivity fails.* 40 rows.*g is top"),
        ("y ~ c", {"response": "g", "link": "robit"}, "Positivity fails"),
        ("y ~ b", {"probabilities": "a"}, "from 0 to 1"),
        ("y ~ c", {"probabilities": "zero"}, "Positivity fails"),
        ("y ~ b + c", {"response": {"b": "a", "c": "a"}}, "not monotone"),
        ("y ~ b + c", {"response": {"b": "a"}}, "all of them"),
    ],
)
def test_refusals(formula, options, message):
    df = people().assign(c=lambda d: d.a.where(d.g != "top"), zero=lambda d: 1.0 * (d.g != "top"))
    with pytest.raises(md.DataError, match=message):
        md.ipw(formula, df, **options)


@pytest.mark.parametrize("name", ["ipw", "aipw", "ipw_mi", "gee", "weighted_gee", "locf"])
def test_no_choice_of_errors_means_the_default(name):
    estimator = ESTIMATORS[name]
    plain, unsaid = (estimator("y ~ a + b", estimator.data(), **se) for se in ({}, {"se": None}))
    assert unsaid.bse.equals(plain.bse)


def test_terms_reach_the_imputation_model_of_ipw_mi():
    df = people().assign(seen=lambda d: d.index % 5 > 0)
    fit = md.ipw_mi("y ~ a + b", df, include="seen", response="a", terms={"b": "a:y"}, m=3, rng=1)
    assert "a:y" in str(fit.imputations.terms["b"])


def test_a_dropout_model_may_repeat_its_subjects():
    df = md.datasets.trial()
    df = df.assign(last=df.groupby("id").y.shift(), left=df.y.isna()).dropna(subset="last")
    assert not md.listwise("left ~ last", df, family="binomial").method.flaw
    high = md.listwise("I(last > y) ~ month", df, family="binomial")
    assert "'id' repeats" in high.method.flaw
