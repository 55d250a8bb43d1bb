"""The numbers and claims in lesson 4.2."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, sem

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.imputation import leaving_out
from tests.lessons.running import SEED_SHIFT, Lesson, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("4.2")


def test_leaving_out_the_outcome_halves_the_slope(lesson):
    slopes = [fit.params["X2"] for fit in lesson.pooled.values()]
    assert slopes == pytest.approx([0.5, 1], abs=0.1)
    assert lesson.diluted == pytest.approx(slopes[0], abs=0.04)
    with pytest.warns(md.DataWarning, match="without 'Y'"):
        lesson.without_y.fit("Y ~ X2")


def test_sixteen_people(lesson):
    exposed, unexposed = (np.mean([y] * 4 + [10, 10, 6, 6]) for y in (10, 6))
    lesson.says(f"{exposed:g} - {unexposed:g} = {exposed - unexposed:g}")
    exposed, unexposed = (np.mean([y] * 4 + [10, 6]) for y in (10, 6))
    assert find("4.2-dilution").solution == pytest.approx(exposed - unexposed)
    lesson.says(f"a mean of {exposed:.2f}", f"a mean of {unexposed:.2f}")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_each_omission_leaves_its_own_mark(seed):
    def errors(*switches):
        imp = leaving_out.impute(leaving_out.study(0.5, seed), *switches)
        return (leaving_out.estimates(imp)["estimate"] - leaving_out.TRUTH).to_numpy()

    assert errors(True, True, True) == pytest.approx([0, 0, 0], abs=0.06)
    mean, slope, interaction = errors(False, True, True)
    assert abs(mean) < 0.05 and slope < -0.05 and interaction < -0.1
    assert errors(True, False, True)[0] < -0.15
    mean, slope, interaction = errors(True, True, False)
    assert abs(mean) < 0.05 and slope > 0.02 and interaction < -0.1


def test_the_curve(lesson):
    assert lesson.passive.params.iloc[2] == pytest.approx(0.7, abs=0.05)
    assert lesson.compatible.params.iloc[2] == pytest.approx(1, abs=0.06)
    assert "compatible" in lesson.compatible.imputations.methods["X"]
    lesson.says("coefficient of 1 to about 0.7")
    matched = md.mi("Y ~ X + I(X**2)", lesson.curved, m=10, method="pmm", compatible=False, rng=1)
    assert matched.params.iloc[2] == pytest.approx(1, abs=0.1)


def test_only_the_default_method_searches_for_terms(lesson):
    assert "curve(age)" in md.mice(lesson.boys, m=2, rng=1).terms["volume"]
    x, e = np.random.default_rng(1).standard_normal((2, 1000))
    skewed = md.ampute(pd.DataFrame({"X": x, "Y": np.exp(x + e)}), "Y", share=0.3, rng=1)
    assert "log scale" in md.mice(skewed, m=2, rng=1).terms["Y"]
    assert not lesson.matched.terms and not lesson.normal.terms
    assert not md.mice(lesson.boys, m=2, terms={}, rng=1).terms
    fixed = {"volume": ["curve(age)"]}
    assert md.mice(lesson.boys, m=2, terms=fixed, rng=1).terms == fixed


def test_only_matching_keeps_to_the_observed_volumes(lesson):
    seen = lesson.boys["volume"].dropna()
    lesson.says(f"from {seen.min():g} to {seen.max():g} mL")
    drawn = lesson.normal.imputed("volume").to_numpy()
    assert drawn.min() < 0 and drawn.max() > seen.max()
    assert np.isin(lesson.matched.imputed("volume"), seen).all()


def test_logging_a_predictor_that_is_analysed_raw_wrecks_the_slope():
    rng = np.random.default_rng(1)
    x = rng.lognormal(0, 0.8, 5000)
    data = md.ampute(pd.DataFrame({"X": x, "Y": rng.normal(x)}), "X", share=0.4, rng=rng)
    logged = md.mice(data.assign(X=np.log(data.X)), m=5, method="norm", rng=1)
    assert np.mean([np.polyfit(np.exp(one.X), one.Y, 1)[0] for one in logged]) < 0.7
    raw = md.mi("Y ~ X", data, m=5, method="norm", rng=1)
    assert raw.params["X"] == pytest.approx(1, abs=0.05)


def test_drawn_stages_match_the_hidden_ones_and_the_likeliest_do_not(lesson):
    assert lesson.probabilities.sum() == pytest.approx(1) and (lesson.probabilities > 0).all()
    shares = lesson.shares
    errors = shares[["Proportional odds", "Multinomial", "Tree"]].sub(shares["Hidden"], axis=0)
    assert errors.abs().max(axis=None) < 6
    assert shares.loc["P3", "Most likely level"] < shares.loc["P3", "Hidden"] / 4
    assert (lesson.ordinal == "P3").any(axis="columns").sum() > 40


def test_an_ordered_predictor_with_free_effects_is_imputed_as_unordered(lesson):
    assert md.mice(lesson.stages, m=2, rng=1).methods == {"hair": "polr"}
    fit = md.mi("weight ~ height + hair", lesson.stages, m=2, rng=1)
    assert fit.imputations.methods == {"hair": "polyreg"}


def test_the_verdict(lesson):
    table = lesson.study.table.xs("X2", level="term")
    one, drawn = table.loc["One prediction"], table.iloc[:4]
    within_error("0.23", one.bias, one.bias_mcse)
    assert one.coverage < 1 / 20
    for row, bias, share in zip(
        drawn.itertuples(), ["0.00"] * 3 + ["-0.01"], ["95%"] * 3 + ["90%"], strict=True
    ):
        within_error(bias, row.bias, row.bias_mcse)
        within_error(share, row.coverage, row.coverage_mcse)
    lesson.says("cover close to 95%", "only about nine times in ten")


def test_pooling_identical_tables_warns(lesson):
    with pytest.warns(md.DataWarning):
        md.pool([md.listwise("Y ~ X2", lesson.with_y[0])] * 10)


def test_compatible_imputation_suits_a_cox_model():
    formula = "Surv(time, dead) ~ age + marker + stage"
    fit = md.mi(formula, md.datasets.cohort(), m=2, rng=1)
    assert "compatible" in fit.imputations.methods["marker"]


def test_scikit_learns_default_is_regression_imputation():
    pytest.importorskip("sklearn.experimental.enable_iterative_imputer")
    from sklearn.impute import IterativeImputer

    for seed in range(5):
        data = md.scenarios.regression("X2|Y").sample(seed)
        ours = md.single("Y ~ X1 + X2", data, method="regression")
        theirs, again = (IterativeImputer(random_state=k).fit_transform(data) for k in (0, 1))
        assert (theirs == again).all()
        assert theirs == pytest.approx(ours.filled[data.columns].to_numpy(), abs=0.1)
        filled = data.assign(**dict(zip(data, theirs.T, strict=True)))
        slope = md.listwise("Y ~ X1 + X2", filled).params["X2"]
        assert slope == pytest.approx(ours.params["X2"], abs=0.01)


def test_superefficiency(lesson):
    rng = np.random.default_rng(1 + SEED_SHIFT)
    n, m = 100, 40  # n outcomes seen in each arm, and n missing
    seen = rng.standard_normal((2000, 1, 2, n))
    centre = seen.mean(axis=(2, 3))[..., None] + rng.normal(0, (2 * n) ** -0.5, (2000, m, 1))
    means = (seen.mean(axis=3) + centre + rng.normal(0, n**-0.5, (2000, m, 2))) / 2
    differences, complete = means[..., 1] - means[..., 0], 2 / (2 * n)
    squares, between = differences.mean(axis=1) ** 2, differences.var(axis=1, ddof=1)
    for each in (squares / complete, between / complete):
        within_error("0.50", each.mean(), sem(each))
    lesson.says(f"covers {2 * norm.cdf(1.96 * np.sqrt(1.5 / 0.5)) - 1:.1%} of the time")
