"""The numbers and claims in lesson 4.4."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.imputation.how_many import MOST, SHARES, analyses, pooled
from tests.lessons.running import MC_ERRORS, SEED_SHIFT, Lesson, agrees, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("4.4")


def test_the_seed_matters_with_five_imputations(lesson):
    few, many = lesson.reruns.values()
    assert few.estimate.std() > 2 * many.estimate.std()
    assert (few.upper - few.lower).std() > 2 * (many.upper - many.lower).std()
    assert np.ptp(few.lower) > 2 * np.ptp(many.lower)
    lesson.says(f"{lesson.women.BPSysAve.isna().mean():.0%} of the women")


def test_the_table_by_hand(lesson):
    small = partial(md.pool, [8, 9, 10, 11, 12], [7] * 5)
    row = small().pooling.iloc[0]
    lesson.says(
        f"{row.ubar:g} + 1.2 × {row.b:g} = {row.t:g} |",
        f"3 / 7 = {row.riv:.2f} |",
        f"3 / 10 = {row['lambda']:.2f} |",
        f"4 / 0.09 = {row.df:.1f} |",
        f"| {row.fmi:.2f} |",
        f"| {row.mcse:.2f} |",
        f"from {row.df:.1f} to {small(df=20).df.item():.1f}",
    )


def test_the_womens_table(lesson):
    table = lesson.fit.pooling
    assert lesson.by_hand.to_numpy() == pytest.approx(table["lambda"].to_numpy())
    many = md.mi(lesson.model, lesson.women, m=2000, method="pmm", rng=2 + SEED_SHIFT).pooling
    for fmi in (table.fmi, many.fmi):
        assert fmi["Age"] < 0.1 and (fmi[["Pulse", "BPSysAve"]].round(1) >= 0.5).all()
    assert lesson.fit.m_needed <= lesson.fit.m
    assert (table.df < (lesson.fit.m - 1) / table["lambda"] ** 2).all()


def test_efficiency(lesson):
    lesson.says(f"only {np.sqrt(1 + 0.5 / 5) - 1:.0%} larger")


def test_five_imputations_give_unsteady_standard_errors():
    errors = np.sqrt(pooled(*(part[:, :5] for part in analyses(0.5))).total)
    assert errors.max() > 1.5 * errors.min()


@pytest.mark.parametrize("share", SHARES.values())
@pytest.mark.parametrize("m", [5, 20])
def test_the_monte_carlo_error_follows_the_curve(share, m):
    estimates, variances = analyses(share)
    everyone = pooled(estimates.ravel(), variances.ravel())
    error = estimates.reshape(-1, m).mean(axis=1).std() / np.sqrt(everyone.total.item())
    assert error == pytest.approx(np.sqrt(everyone.share.item() / m), rel=0.15)


@pytest.mark.parametrize("share", SHARES.values())
def test_the_curve_meets_the_line_within_the_sliders_range(share):
    everyone = pooled(*(part.ravel() for part in analyses(share)))
    assert 3 < 100 * everyone.share.item() < MOST


def test_the_joint_test(lesson):
    d1, d3 = (md.pooled_test(lesson.staged, "hair", method=name) for name in ("D1", "D3"))
    staged, hair = lesson.staged, lesson.staged.select_terms("hair")
    each = [md.listwise("weight ~ height + hair", data) for data in staged.imputations]
    within = np.mean([one.cov_params().loc[hair, hair] for one in each], axis=0)
    r = (1 + 1 / staged.m) * np.trace(np.linalg.solve(within, staged.estimates[hair].cov())) / 5
    wald = staged.params[hair] @ np.linalg.solve(within, staged.params[hair])
    assert d1.statistic == pytest.approx(wald / (5 * (1 + r)))
    again = md.mi(
        "weight ~ height + hair", md.datasets.growth(), m=50, auxiliary="age", rng=2 + SEED_SHIFT
    )
    assert min(d1.pvalue, md.pooled_test(again, "hair").pvalue) > 0.15
    assert d3.statistic == pytest.approx(d1.statistic, rel=0.1)
    lesson.says(
        "p-value is far above 0.05",
        f"{md.datasets.growth().hair.isna().mean():.0%} of the stages",
    )
    population = md.listwise("weight ~ height + hair", md.datasets.growth(20_000, complete=True))
    assert population.tvalues["hair[T.P6]"] > 5


def test_normal_imputation_reproduces_likelihood(lesson):
    likelihood, normal = lesson.fits["Likelihood"], lesson.fits["MI, normal"]
    assert ((normal.params - likelihood.params).abs() < likelihood.bse / 10).all()
    assert normal.bse.to_numpy() == pytest.approx(likelihood.bse.to_numpy(), rel=0.05)
    assert lesson.fits["Listwise"].params["BPSysAve"] == pytest.approx(0.076, abs=0.005)


def test_listwise_deletion_squeezes_the_scatter_and_the_standard_error(lesson):
    errors = pd.Series({name: fit.bse["BPSysAve"] for name, fit in lesson.fits.items()})
    assert errors.idxmin() == "Listwise"
    women = lesson.women
    assert women.TotChol[women.BPSysAve.notna()].std() < 0.9 * women.TotChol.std()


def test_the_overshoot_for_blood_pressure():
    methods = {"LD": md.listwise, "ML": md.fiml, "MI": partial(md.mi, m=5, method="norm")}
    scenario = md.scenarios.case_study("nhanes", missing="heavy")
    table = md.simulate(scenario, methods, reps=300, rng=1).table.xs("BPSysAve", level="term")
    assert (table.bias * [-1, 1, 1] > MC_ERRORS * table.bias_mcse).all()


def test_small_samples(lesson):
    likelihood, imputed = lesson.by_size.loc["Likelihood"], lesson.by_size.loc["MI, normal"]
    assert not lesson.by_size.failures.any()
    agrees("0.00", likelihood, "bias")
    lesson.says(f"cover only about {agrees('90%', likelihood.loc[30], 'coverage')} of the time")
    assert likelihood.se[30] < 0.95 * likelihood.sd[30]
    agrees("-0.06", imputed.loc[30], "bias")
    lesson.says(f"cover about {agrees('95%', imputed, 'coverage')} of the time")
    assert (imputed.width > likelihood.width).all()
    agrees("0.00", imputed.loc[240], "bias")
    agrees("95%", likelihood.loc[240], "coverage")


def test_the_normal_density_fails_and_the_logistic_model_does_not(lesson):
    rows = pd.DataFrame({name: fit.tidy().loc[lesson.term] for name, fit in lesson.results.items()})
    truth, wrong = lesson.truth[lesson.term], ["Likelihood", "MI, compatible"]
    assert (rows.loc["upper", wrong] < truth).all()
    assert abs(rows.loc["estimate", wrong].diff().iloc[1]) < rows.loc["se", "Likelihood"]
    right = rows.drop(columns=wrong)
    assert (right.loc["lower"] < truth).all() and (truth < right.loc["upper"]).all()


def test_the_diagnosis(lesson):
    excess = find("4.4-check-imputations").solution(lesson.carrier, lesson.imputed, lesson.severe)
    assert excess > 0.05
    before, after = (
        (found.drawn - found.APOE4) / found.se
        for found in (lesson.before_repair, lesson.after_repair)
    )
    assert before.iloc[0] > 3 and before.iloc[-1] < -3
    assert after.abs().mean() < before.abs().mean() / 2
    assert lesson.residuals.skew() < -1
    assert (
        lesson.results["Before deletion"]
        .contrast({"Carriers": {"APOE4": 1, "APOE4:Age": 75, lesson.term: 1}})
        .params.item()
        < 0
    )


def test_the_default_makes_the_repair(lesson):
    made = lesson.results["MI, default"].imputations
    assert made.methods == {"APOE4": "logreg"} and "skewed" in made.reasons[0]
    assert len(lesson.products) == 6 and set(lesson.products) <= set(made.terms["APOE4"])


def test_the_table_of_biases(lesson):
    """Each error is measured from the estimate before deletion, which is unbiased."""
    rng, formula = np.random.default_rng(1 + SEED_SHIFT), lesson.formula
    impute = partial(md.mi, formula, m=2, rng=rng)

    def within_groups(people):
        copies = md.mice(people, m=2, by="Alzheimers", rng=rng)
        return md.pool([md.listwise(formula, copy) for copy in copies])

    methods = {
        "Likelihood | Yes": partial(md.fiml, formula),
        "MI, compatible | Yes": partial(impute, compatible=True),
        "MI, logistic with the products | No": partial(
            impute, method="logreg", terms={"APOE4": lesson.products}
        ),
        "MI, logistic within each Alzheimer's group | No": within_groups,
    }
    errors = []
    for seed in rng.integers(2**31, size=10):
        people = md.datasets.nacc(rng=seed)
        whole = md.listwise(formula, md.datasets.nacc(rng=seed, complete=True)).params
        errors.append({k: (fit(people).params - whole)[lesson.term] for k, fit in methods.items()})
    errors = pd.DataFrame(errors)
    for name, quoted in zip(methods, ["-0.5", "-0.5", "0.0", "0.0"], strict=True):
        within_error(quoted, errors[name].mean(), errors[name].sem())
        lesson.says(f"| {name} | {quoted} |")


def test_the_verdict(lesson):
    table = lesson.board.table.xs("X2", level="term").swaplevel()
    imputed, listwise = table.loc["MI, normal"], table.loc["Listwise"]
    agrees("0.00", imputed.drop("X2|X2"), "bias")
    agrees("95%", imputed.drop("X2|X2"), "coverage")
    agrees("0.02", imputed.loc["X2|X2"], "bias")
    agrees("0.000", listwise.loc["X2|X2"], "bias")
    agrees("0.04", lesson.board.table.loc["X2|X2", "MI, normal", "X1"], "bias")
    assert (imputed.width > listwise.width)[["Y", "Y|X2"]].all()
    likelihood = md.simulate(md.scenarios.regression("X2|X2"), {"ML": md.fiml}, rng=1).table
    agrees("0.02", likelihood.loc["ML", "X2"], "bias")
