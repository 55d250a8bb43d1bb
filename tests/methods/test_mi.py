"""Multiple imputation gives valid inference with its default settings."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import mdteach as md
from tests.checks import assert_covers
from tests.estimators import people
from tests.reference.stored import real_nhanes

NHANES = "TotChol ~ Age + Pulse + BPSysAve"


def test_the_real_nhanes():
    fit, per = md.mi(NHANES, md.read(real_nhanes()), m=100, rng=1), np.array([1, 10, 10, 10])
    # Both sides have Monte Carlo error, and the reference is rounded.
    slack = 4 * np.sqrt(2) * per * fit.pooling.mcse + [0.005, 0.0005, 0.0005, 0.0005]
    assert (np.abs(per * fit.params - [2.67, 0.314, 0.035, 0.077]) < slack).all()
    assert (per * fit.bse).tolist() == pytest.approx([0.267, 0.031, 0.0217, 0.0197], rel=0.03)


@pytest.mark.slow
def test_on_the_nacc_data_mi_agrees_with_ml_and_recovers_the_truth():
    df, formula = md.datasets.nacc(outcome="normal"), md.datasets.formula("nacc")
    fit, ml = md.mi(formula, df, m=30, rng=1), md.fiml(formula, df)
    assert ((fit.params - ml.params).abs() < 4 * fit.pooling.mcse).all()
    assert fit.bse.to_numpy() == pytest.approx(ml.bse.to_numpy(), rel=0.12)
    assert ((fit.params - md.datasets.truth("nacc")).abs() < 3.5 * fit.bse).all()


def test_m_grows_with_the_missing_information():
    light, heavy = (md.mi("y ~ a + b", people(n=500, share=share), rng=1) for share in (0.05, 0.8))
    assert light.m == 20 and 45 < heavy.m == len(heavy.imputations) <= 100
    assert "steadier" in md.mi("y ~ a + b", people(share=0.7), m=5, rng=1).notes[0]


def test_the_result_is_the_pooled_fit_of_its_imputations():
    fit = md.mi(
        "log(weight) ~ volume * age + hair",
        md.ampute(md.datasets.growth(), "weight", rng=1),
        m=3,
        rng=1,
    )
    again = md.pool(md.listwise("`log(weight)` ~ volume * age + hair", d) for d in fit.imputations)
    pd.testing.assert_frame_equal(fit.tidy(), again.tidy())


def test_a_spline_has_the_same_knots_in_every_imputation():
    df = people(n=400)
    fit = md.mi("y ~ a + bs(b, df=4) + center(I(a * b))", df, m=3, rng=1)
    knot, low, high = df.b.quantile([0.5, 0, 1])
    spline = f"bs(b, knots=[{knot}], lower_bound={low}, upper_bound={high})"
    formula = f"y ~ a + {spline} + I(a * b - {(df.a * df.b).mean()})"
    assert md.listwise(formula, fit.imputations[2]).params.to_numpy() == pytest.approx(
        fit.estimates.iloc[2].to_numpy()
    )


def test_a_number_that_the_formula_treats_as_a_category_is_imputed_as_one():
    df = people().assign(k=lambda d: d.g.map({"lo": 1, "mid": 2, "top": 7}).mask(d.b.isna()))
    assert md.mi("y ~ a + C(k)", df, m=3, rng=1).imputations.methods == {"k": "polyreg"}


def test_flawed_choices_are_flagged():
    assert "not drawn" in md.mi("y ~ b", people(), m=2, method="norm.nob", rng=1).method.flaw
    assert "lacks" in md.mi("y ~ a * b", people(), m=2, compatible=False, rng=1).method.flaw
    with pytest.warns(md.DataWarning, match="not by your method="):
        md.mi("y ~ a * b", people(), m=2, method="pmm", rng=1)


def covariate(kind, rng, n=500):
    """y = 0.5 a + an effect of z, and z is missing more often when y is high."""
    a = rng.normal(size=n)
    if kind == "ordinal":
        z = np.digitize(a + rng.logistic(size=n), [-0.7, 0.7])
    else:
        odds = np.outer(a, [0, 0.7, -0.5][: 2 + (kind == "nominal")])
        z = (rng.random((n, 1)) > softmax(odds, axis=1).cumsum(axis=1)).sum(axis=1)
    y = 0.5 * a + 0.5 * z + rng.normal(size=n)
    labels = pd.Categorical.from_codes(z, list("pqr")[: z.max() + 1], ordered=kind == "ordinal")
    return pd.DataFrame(
        {"y": y, "a": a, "z": pd.Series(labels).mask(rng.random(n) < expit(y - 1.2))}
    )


def product(rng, n=500, family="gaussian", interaction=0.5):
    a = rng.normal(size=n)
    b = 0.5 * a + rng.normal(size=n)
    eta = 0.5 * a + 0.5 * b + interaction * a * b
    y = {
        "gaussian": lambda: eta + rng.normal(size=n),
        "binomial": lambda: 1.0 * (rng.random(n) < expit(eta)),
        "poisson": lambda: 1.0 * rng.poisson(np.exp(eta)),
    }[family]()
    return pd.DataFrame(
        {"y": y, "a": a, "b": np.where(rng.random(n) < expit(np.minimum(y, 2) - 1), np.nan, b)}
    )


def curved(rng, n):
    b = rng.lognormal(0, 0.6, n)
    y = np.log(b) + rng.normal(0, 0.7, n)
    return pd.DataFrame(
        {
            "y": y,
            "b": np.where(rng.random(n) < expit(y - 0.5), np.nan, b),
            "v": y + np.log(b) + rng.normal(size=n),
        }
    )


@pytest.mark.parametrize(
    ("formula", "make", "options", "truth"),
    [
        ("y ~ a * b", product, {}, {"a": 0.5, "b": 0.5, "a:b": 0.5}),
        (
            "y ~ a * b",
            partial(product, family="binomial"),
            {"family": "binomial"},
            {"b": 0.5, "a:b": 0.5},
        ),
        (
            "y ~ a + b",
            partial(product, family="poisson", interaction=0),
            {"family": "poisson"},
            {"a": 0.5, "b": 0.5},
        ),
        ("y ~ log(b)", curved, {}, {"log(b)": 1}),
        (
            "y ~ a * b",
            lambda rng, n: md.ampute(
                product(rng, n).assign(v=rng.normal(size=n)), "y", share=0.1, rng=rng
            ),
            {"auxiliary": "v"},
            {"a:b": 0.5},
        ),
    ],
)
def test_compatible_imputation_is_unbiased_in_a_large_study(formula, make, options, truth):
    fit = md.mi(formula, make(np.random.default_rng(1), 12_000), m=5, rng=1, **options)
    assert all(
        abs(fit.params[term] - value) < 3.5 * fit.bse[term] for term, value in truth.items()
    ), fit


def test_ignoring_an_interaction_shrinks_it():
    fit = md.mi(
        "y ~ a * b", product(np.random.default_rng(1), 12_000), m=5, compatible=False, rng=1
    )
    assert fit.params["a:b"] < 0.5 - 5 * fit.bse["a:b"]


@pytest.mark.slow
@pytest.mark.parametrize("missing", ["Y", "X2", "Y|X2", "X2|Y"])
def test_default_coverage_in_the_standard_scenarios(missing):
    table = md.simulate(md.scenarios.regression(missing), {"MI": md.mi}, reps=2000, rng=1).table
    assert (table.coverage["MI"][["X1", "X2"]] >= 0.92).all(), table


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_coverage_with_a_categorical_covariate(kind):
    truth = {"a": 0.5, "z[T.q]": 0.5} | ({} if kind == "binary" else {"z[T.r]": 1.0})
    assert_covers(md.Scenario(partial(covariate, kind), "y ~ a + z", truth), md.mi)


@pytest.mark.slow
def test_coverage_of_a_logistic_analysis():
    scenario = md.Scenario(
        partial(product, family="binomial", interaction=0), "y ~ a + b", {"a": 0.5, "b": 0.5}
    )
    assert_covers(scenario, partial(md.mi, family="binomial"))


@pytest.mark.slow
def test_coverage_of_an_interaction():
    scenario = md.Scenario(partial(product, n=300), "y ~ a * b", {"a": 0.5, "b": 0.5, "a:b": 0.5})
    assert_covers(scenario, partial(md.mi, m=5))


@pytest.mark.slow
def test_coverage_of_the_two_level_model():
    def two_level(formula, data, rng):
        imp = md.mice(data, m=5, subject="id", random="month", terms="arm * month", rng=rng)
        return imp.fit(formula, md.gee, subject="id", time="month")

    assert_covers(md.scenarios.case_study("trial", n=200), two_level)


@pytest.mark.slow
def test_coverage_of_joint_normal_imputation():
    assert_covers(
        md.scenarios.regression("X2|Y", n=200),
        lambda f, d, rng: md.joint_normal(d, m=5, rng=rng).fit(f),
    )
