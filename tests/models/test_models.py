"""Each analysis model beside R or statsmodels, and through every method that takes it."""

import pickle
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import mdteach as md
from tests.checks import assert_covers, assert_same_fit
from tests.estimators import ESTIMATORS, FORMULA, having
from tests.reference.stored import ANSWERS, data

DF = data("followed")
COX, RATES = (
    "Surv(time, dead) ~ age + marker + stage",
    "visits ~ marker + stage + offset(log(time))",
)
HARD = "Surv(entry, time, dead) ~ marker * stage + strata(site) + offset(age / 25)"
STAGE = "stage ~ I(age / 10) + marker"
ANALYSES = {
    "cox": (COX, None),
    "cox_hard": (HARD, None),
    "ordinal": (f"{STAGE} + site", "ordinal"),
    "multinomial": (STAGE, "multinomial"),
    "negbin": (RATES, "negbin"),
    "rates": (RATES, "poisson"),
    "linear": ("marker ~ age + stage", None),
    "logistic": ("dead ~ age + stage", "binomial"),
}
NEW = list(ANALYSES)[:6]


def stored(name, fit):
    return SimpleNamespace(**{k: pd.Series(ANSWERS[name][k], fit.terms) for k in ("params", "bse")})


def with_gaps(df=DF):
    rng = np.random.default_rng(1)
    return df.assign(marker=df.marker.mask(rng.random(len(df)) < expit((df.age - 70) / 10)))


@pytest.mark.parametrize(
    "name", [*NEW, *(f"{n}_robust" for n in ANALYSES if n not in ("cox_hard", "multinomial"))]
)
def test_a_model_agrees_with_r(name):
    formula, family = ANALYSES[name.removesuffix("_robust")]
    fit = md.listwise(formula, DF, family=family, se="robust" if "robust" in name else "model")
    # polr and multinom stop early, and polr differentiates numerically.
    assert_same_fit(fit, stored(name, fit), 1e-4 if family in ("ordinal", "multinomial") else 1e-6)


def test_a_weighted_cox_model_agrees_with_r():
    fit = md.ipw(HARD, DF, probabilities="chance")
    assert_same_fit(fit, stored("cox_weighted", fit), 1e-6)


def test_a_robust_multinomial_fit_agrees_with_statsmodels():
    theirs = smf.mnlogit("y ~ marker", DF.assign(y=DF.stage.cat.codes)).fit(disp=0, cov_type="HC0")
    ours = md.listwise("stage ~ marker", DF, family="multinomial", se="robust")
    assert ours.bse.to_numpy() == pytest.approx(theirs.bse.to_numpy().ravel(order="F"))


@pytest.mark.parametrize("name", NEW)
def test_a_weight_of_two_is_a_row_twice_over(name):
    formula, family = ANALYSES[name]
    df = DF.assign(time=DF.time + np.arange(250) / 1e4, chance=np.where(DF.age > 60, 0.5, 1))
    weighted = md.ipw(formula, df, family=family, probabilities="chance")
    doubled = md.listwise(formula, pd.concat([df, df[df.age > 60]]), family=family)
    # Efron's rule takes a doubled event for a tie.
    assert ((weighted.params - doubled.params) / doubled.bse).abs().max() < (
        0.1 if "cox" in name else 1e-5
    )


@pytest.mark.parametrize("name", NEW)
def test_row_order_and_units_change_nothing(name):
    formula, family = ANALYSES[name]
    fit = md.listwise(formula, with_gaps(), family=family, se="robust")
    other = with_gaps().sample(frac=1, random_state=1).assign(marker=lambda d: d.marker * 1e7)
    again = md.listwise(formula, other, family=family, se="robust")
    assert again.tvalues.to_numpy() == pytest.approx(fit.tvalues.to_numpy(), rel=1e-6)


@pytest.mark.parametrize("name", NEW)
def test_a_model_goes_through_every_general_method(name):
    (formula, family), df = ANALYSES[name], with_gaps()
    whole = md.listwise(formula, DF, family=family)
    imp = md.mi(formula, df, family=family, m=5, rng=1).imputations
    shifted = md.pattern_mixture(
        formula, df, family=family, variable="marker", delta=[0, 1], m=5, rng=1
    )
    fits = {
        "mi": imp.fit(formula, family=family),
        "ipw": md.ipw(formula, df, family=family, response="age"),
        "bootstrap": md.ipw(
            formula, df, family=family, response="age", se="bootstrap", resamples=50, rng=1
        ),
        "selection": md.selection(
            formula, df, family=family, variable="marker", delta=0.1, response="age"
        )[0.1],
        "single": md.single(formula, df, family=family, method="stochastic", rng=1),
        "shifted": shifted[0],
    }
    assert_same_fit(fits["mi"], fits["shifted"])
    for fit in fits.values():
        assert (
            fit.terms == whole.terms and ((fit.params - whole.params).abs() < 2.5 * fit.bse).all()
        )
        assert_same_fit(pickle.loads(pickle.dumps(fit)), fit)
    assert not fits["mi"].method.flaw and not any("|" in term for term in whole.ratios().index)
    paragraph = md.report(df, fits, sensitivity=shifted).paragraph
    assert f"{whole.arrays.model}, using multiple" in paragraph and "[State" not in paragraph


@pytest.mark.parametrize("name", NEW)
def test_a_stack_of_studies_gives_what_each_gives_alone(name):
    formula, family = ANALYSES[name]
    truth = md.listwise(formula, DF, family=family).params
    scenario = md.Scenario(
        lambda rng: with_gaps().sample(250, replace=True, random_state=rng), formula, truth
    )
    method = partial(md.ipw, family=family, response="age")
    both = {"stack": method, "alone": lambda formula, df: method(formula, df)}
    found = md.simulate(scenario, both, reps=4, rng=1).estimates.astype(float)
    assert found.loc["stack"].to_numpy() == pytest.approx(found.loc["alone"].to_numpy(), rel=1e-5)


@pytest.mark.parametrize("name", [n for n in ESTIMATORS if n != "pairwise"])
def test_every_estimator_takes_both_kinds_of_standard_error(name):
    estimator = ESTIMATORS[name]
    model, robust = (estimator(FORMULA, estimator.data(), se=se) for se in ("model", "robust"))
    assert robust.params.to_numpy() == pytest.approx(model.params.to_numpy())
    assert (robust.bse != model.bse).all()


@pytest.mark.parametrize("fitted", [md.mixed, partial(md.mmrm, time="month", covariance="cs")])
def test_robust_errors_of_a_linear_mixed_model_are_the_sandwich_of_its_equations(fitted):
    df = data("trial").dropna()
    options = {"random": []} if fitted is md.mixed else {}
    fit = fitted("y ~ month", df, subject="id", se="sandwich", **options)
    variances = md.mixed("y ~ month", df, subject="id", random=[])
    bread, scores = 0, []
    for _, rows in df.groupby("id"):
        x = np.column_stack([np.ones(len(rows)), rows.month])
        weigh = x.T @ np.linalg.inv(variances.cov_re.iloc[0, 0] + variances.scale * np.eye(len(x)))
        bread, scores = bread + weigh @ x, [*scores, weigh @ (rows.y - x @ fit.params)]
    influence = np.linalg.solve(bread, np.transpose(scores))
    assert fit.bse.to_numpy() == pytest.approx(np.linalg.norm(influence, axis=1), rel=1e-4)


def test_robust_likelihood_errors_are_the_sandwich_of_its_scores():
    ours = md.fiml(RATES, DF.assign(visits=DF.visits.mask(DF.age > 70)), family="poisson")
    theirs = smf.poisson(
        "visits ~ marker + stage", DF[DF.age <= 70], exposure=DF.time[DF.age <= 70]
    )
    assert_same_fit(ours, theirs.fit(disp=0, cov_type="HC0"), 1e-5)


def test_model_based_gee_errors_are_the_naive_ones():
    ours = md.gee("y ~ month", data("trial"), subject="id", time="month", se="model")
    assert_same_fit(ours, smf.ols("y ~ month", data("trial")).fit())
    assert ours.method.flaw


@pytest.mark.parametrize("name", [n for n in having("glm") if n != "robust_gee"])
def test_an_offset_moves_only_its_own_coefficient(name):
    estimator = ESTIMATORS[name]
    df = estimator.data().assign(y=lambda d: np.floor(np.exp(d.y / 4)))
    df = df.assign(b=(df.b > 0).astype(float).mask(df.b.isna())) if name == "fiml" else df
    plain, moved = (
        estimator(f, df, family="poisson") for f in (FORMULA, f"{FORMULA} + offset(a / 2)")
    )
    assert plain.params["a"] - moved.params["a"] == pytest.approx(0.5, abs=1e-4)
    assert moved.bse.to_numpy() == pytest.approx(plain.bse.to_numpy(), rel=1e-3)


def test_poisson_errors_are_robust_unless_the_model_is_asked_for():
    fit = md.listwise(RATES, DF, family="poisson")
    assert_same_fit(fit, stored("rates_robust", fit), 1e-6)


def test_a_row_that_is_fitted_exactly_keeps_a_standard_error():
    df = pd.DataFrame({"y": [10, 14, 9, 25], "g": list("aaab")})
    fit = md.listwise("y ~ 0 + g", df, family="poisson")
    assert fit.bse["g[b]"] == pytest.approx(25**-0.5)


def test_such_a_row_is_found_among_nearly_collinear_columns():
    rng = np.random.default_rng(1)
    df = pd.DataFrame(rng.normal(size=(200, 2)), columns=["y", "year"])
    df["alone"] = df.index == 0
    near, far = (
        md.listwise("y ~ alone + year + I(year**2)", df.assign(year=df.year + by), se="robust")
        for by in (0, 2000)
    )
    assert far.bse["alone"] == pytest.approx(near.bse["alone"], rel=1e-3)


@pytest.mark.parametrize("largest", [30, 1_000, 30_000, 100_000])
def test_a_level_with_a_tiny_rate_is_not_taken_for_separation(largest):
    df = pd.DataFrame({"y": np.array([largest, 5, 0, 1, 0, 0]) / 1e8, "g": list("aaabbb")})
    fit = md.listwise("y ~ g", df, family="poisson")
    assert fit.params["g[T.b]"] == pytest.approx(-np.log(largest + 5))


def test_counts_that_are_not_overdispersed_give_the_poisson_fit():
    df = DF.assign(y=np.random.default_rng(1).binomial(8, expit(DF.marker / 3)))
    fit = md.listwise("y ~ marker", df, family="negbin")
    assert_same_fit(fit, md.listwise("y ~ marker", df, family="poisson", se="model"), 1e-5)
    assert "the Poisson fit" in fit.notes[-1]


@pytest.mark.parametrize(
    ("formula", "family", "native"),
    [
        ("dead ~ age + marker", sm.Logit, "binomial"),
        (RATES, sm.Poisson, "poisson"),
        (RATES, sm.families.Poisson(), "poisson"),
    ],
)
def test_a_statsmodels_class_is_a_family(formula, family, native):
    for method in (
        partial(md.listwise, se="model"),
        partial(md.ipw, response="age", se="sandwich"),
    ):
        theirs, ours = (method(formula, with_gaps(), family=f) for f in (family, native))
        assert_same_fit(theirs, ours, 1e-4)


def test_a_statsmodels_class_is_imputed_for_and_reported():
    fit = md.mi("dead ~ age + marker", with_gaps(), family=sm.Probit, m=4, rng=1)
    each = [smf.probit("dead ~ age + marker", d).fit(disp=0) for d in fit.imputations]
    assert_same_fit(fit, md.pool(each), 1e-5)
    assert "the Probit model dead ~" in md.report(with_gaps(), fit).paragraph


def test_imp_fit_takes_a_users_estimator_for_any_outcome():
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    def proportional_odds(formula, df):
        return OrderedModel.from_formula(formula, df, distr="logit").fit(method="newton", disp=0)

    imp = md.mice(with_gaps()[["stage", "marker", "age"]], m=3, rng=1)
    theirs, ours = imp.fit(STAGE, proportional_odds), imp.fit(STAGE, family="ordinal")
    assert theirs.tidy().loc["marker"].to_numpy() == pytest.approx(
        ours.tidy().loc["marker"], rel=1e-3
    )
    assert f"the model {STAGE}" in md.report(imp.data, theirs).paragraph


@pytest.mark.parametrize(
    ("formula", "same"),
    [
        ("marker ~ I(age^2 + 1)", "marker ~ I(age**2 + 1)"),
        ("marker ~ I(-age^2 / time)", "marker ~ I(-(age**2) / time)"),
        ("marker ~ I((age > 60) ^ (time > 2))", "marker ~ I((age > 60) != (time > 2))"),
        ("marker ~ factor(dead)", "marker ~ C(dead)"),
        ("marker ~ (age + time)^2", "marker ~ age * time"),
        ("Surv(time, dead + 1) ~ marker - 1", "Surv(time, dead == 1) ~ marker"),
    ],
)
def test_r_habits_that_have_a_meaning(formula, same):
    ours, theirs = md.listwise(formula, DF), md.listwise(same, DF)
    assert ours.params.to_numpy() == pytest.approx(theirs.params.to_numpy())


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("marker ~ age + (1 + time | site)", None, r"md.mixed.*subject='site', random=\['time'\]"),
        ("marker ~ age + age^2", None, r"I\(age\^2\)"),
        ("marker ~ as.factor(dead)", None, r"Use factor\(x\)"),
        ("marker ~ age + strata(site)", None, "belongs in a Cox model"),
        ("stage ~ age", None, "family='ordinal'"),
        ("site ~ age", "ordinal", "order of 'site'"),
        ("marker ~ age", "multinomial", "2 to 50 levels"),
        ("stage ~ age + offset(time)", "ordinal", "takes no offset"),
        ("stage ~ C(stage == 'late') + age", "ordinal", "separation"),
        ("Surv(time, stage) ~ age", None, "Say which is the event"),
        ("Surv(time, 0 * dead) ~ age", None, "no event"),
        ("Surv(time - 1, dead) ~ age", None, "negative"),
        ("Surv(time, entry, dead) ~ age", None, "no later than they enter"),
        ("Surv(time, dead) ~ site + strata(site)", None, "never vary within a stratum"),
        ("Surv(time, dead) ~ age + I(time < 1)", None, "separation"),
        ("Surv(time, dead) ~ 1", None, "at least one predictor"),
        ("Surv(time, dead) ~ age", "poisson", "takes no family="),
    ],
)
def test_refusals(formula, family, message):
    with pytest.raises(md.DataError, match=message):
        md.listwise(formula, DF, family=family)


def test_a_method_says_which_models_it_cannot_fit():
    with pytest.raises(md.DataError, match=r"md.fiml does not fit the Cox model"):
        md.fiml(COX, with_gaps())
    with pytest.raises(md.DataError, match="not log ratios"):
        md.listwise("marker ~ age", DF).ratios()


def outcomes(rng, kind):
    z, g = rng.normal(size=500), 1.0 * (rng.random(500) < 0.4)
    x = 0.4 * z + rng.normal(size=500)
    eta = 0.5 * x + 0.4 * g
    y = {
        "ordinal": lambda: np.digitize(eta + rng.logistic(size=500), [-0.5, 0.7, 2]),
        "multinomial": lambda: (np.outer(eta, [0, 1, -1]) + rng.gumbel(size=(500, 3))).argmax(
            axis=1
        ),
        "negbin": lambda: rng.poisson(np.exp(1 + eta) * rng.gamma(1.5, 1 / 1.5, 500)),
    }["negbin" if kind == "poisson" else kind]()
    hidden = rng.random(500) < expit(-1.2 + 0.5 * z + 0.8 * (y > 1) * (kind != "poisson"))
    return pd.DataFrame({"y": y, "x": np.where(hidden, np.nan, x), "g": g, "z": z, "high": y > 1})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "method"),
    [
        *((f, m) for f in ("ordinal", "multinomial", "negbin") for m in ("mi", "ipw")),
        ("poisson", "listwise"),
    ],
)
def test_coverage(family, method):
    truth = {"1 ~ x": 0.5, "2 ~ g": -0.4} if family == "multinomial" else {"x": 0.5, "g": 0.4}
    options = {"mi": {"m": 5, "iterations": 5}, "ipw": {"response": "z + high"}, "listwise": {}}
    scenario = md.Scenario(partial(outcomes, kind=family), "y ~ x + g + z", truth)
    estimator = partial(getattr(md, method), family=family, **options[method])
    assert_covers(scenario, estimator, 1000 if method == "mi" else 2000)


def test_the_units_of_a_rate_change_only_the_intercept():
    fits = [md.listwise(f"I(visits * {k}) ~ marker", DF, family="poisson") for k in (1, 1e-10)]
    assert fits[1].tidy().loc["marker"].to_numpy() == pytest.approx(fits[0].tidy().loc["marker"])
