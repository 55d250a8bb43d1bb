"""The numbers and claims in lesson 5.2."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.widgets.weighting.truncated_weights import STRENGTHS, scores
from tests.lessons.running import MC_ERRORS, SEED_SHIFT, Lesson, agrees, read_notebook, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("5.2")


def test_weights_mend_the_line(lesson):
    assert lesson.lines["Listwise"].params["X2"] < 0.85
    assert lesson.lines["Weighted"].params["X2"] == pytest.approx(1, abs=0.1)
    kept = [4] * 5 + [6]
    assert np.average(kept, weights=[1] * 5 + [5]) == 5
    lesson.says(f"drops to {np.mean(kept):.2f}")


def test_numpy_and_the_library_agree(lesson):
    assert lesson.by_hand == pytest.approx(lesson.fit.params.to_numpy())
    assert lesson.fit.params["X2"] > 0.55


@pytest.mark.parametrize("lacking", ["Y", "X1"])
def test_weights_from_an_auxiliary_remove_the_bias_without_the_outcome(lesson, lacking):
    plain, weighted = (lesson.omitted[name] for name in ("Listwise", f"IPW, {lacking} missing"))
    assert plain.params["X1"] + 5 * plain.bse["X1"] < 0.75
    assert weighted.params["X1"] == pytest.approx(0.75, abs=2 * weighted.bse["X1"])
    rows = getattr(lesson, f"lacks_{lacking.lower()}")
    assert rows.columns[rows.isna().any()].tolist() == [lacking]
    assert md.listwise("Y ~ X1", rows).params.to_numpy() == pytest.approx(plain.params.to_numpy())


def test_weights_from_the_predictors_fail_when_the_outcome_itself_is_the_cause(lesson):
    rows = md.scenarios.regression("X2|Y", n=50_000).sample(rng=1)
    fit = md.ipw("Y ~ X1 + X2", rows, response="X1")
    assert fit.params["X2"] + 5 * fit.bse["X2"] < 0.5


def test_the_monotone_weights_restore_the_sample(lesson):
    assert lesson.stepwise.weights.sum() == pytest.approx(lesson.stepwise.rows, abs=1)
    women = md.datasets.nhanes()
    assert women.Pulse.count() - women.BPSysAve.count() == 2


def test_only_the_model_based_error_is_out_of_line(lesson):
    others = pd.Series(lesson.errors).drop("model")
    assert len(others) == 6 and others["robust"] > others["stacked"]
    assert others["robust"] == lesson.fit.bse["X2"]
    assert others.max() < 1.1 * others.min()
    assert lesson.errors["model"] < 0.9 * others.min()


def test_the_simulation(lesson):
    listwise, right, model, linear = (row for _, row in lesson.slopes.iterrows())
    agrees("0.00", right, "bias")
    agrees("95%", right, "coverage")
    assert right.sd > listwise.sd
    within_error("2", -linear.bias / listwise.bias, -linear.bias_mcse / listwise.bias)
    assert linear.sd > 3 * listwise.sd
    assert model.coverage + MC_ERRORS * model.coverage_mcse < 0.95


def test_the_checks_expose_the_linear_logit(lesson):
    linear, balance = lesson.linear, md.balance(lesson.linear).loc["Y"]
    assert linear.weights.max() > linear.rows and linear.effective_n < 5
    assert abs(balance.after) > 3 * abs(balance.before)
    assert md.hosmer_lemeshow(linear).pvalue < 0.001
    estimates = lesson.study.estimates.estimate["IPW, linear in Y", "X2"]
    assert (abs(estimates - 0.5) < abs(linear.params["X2"] - 0.5)).mean() > 0.6


def test_a_spline_mends_it_and_the_robit_does_not(lesson):
    prose = "\n".join(cell.source for cell in read_notebook("5.2").cells)
    folded = dict(vars(lesson))
    exec(re.search(r"```python\n(.*?)```", prose, flags=re.S)[1], folded)
    for name, fit in (folded["shapes"] | {"Spline": lesson.spline}).items():
        largest, imbalance = fit.weights.max(), abs(md.balance(fit).after["Y"])
        if name in ("Spline", "Kernel"):
            assert largest < 10 and imbalance < 0.1
        else:
            assert 100 < largest < lesson.linear.weights.max() and imbalance > 0.5
    last, before = lesson.data["Y"].nlargest(2).index
    assert lesson.C[last]
    assert lesson.spline.probabilities[last] > 0.8 > lesson.spline.probabilities[before]
    assert md.balance(lesson.spline).after.abs().max() < 0.1


def test_only_the_interaction_balances_each_arm(lesson):
    trial = lesson.trial
    for (treated, severe), group in trial.groupby(["treated", "severe"])["score"]:
        arm, level = ("Control", "Treatment")[treated], ("Mild", "Severe")[severe]
        pi = group.count() / 100
        lesson.says(f"| {arm} | {level} | {len(group)} | {group.count()} | {pi} | {1 / pi} |")
    control, treatment = trial.groupby("treated")["score"].mean()
    lesson.says(f"{control:.1f} under control and {treatment:.1f} under treatment")
    additive, product = (list(found.values()) for found in lesson.found_in_trial.values())
    assert additive == pytest.approx([treatment - control, 0, 1 / 3, 2 / 3], abs=1e-6)
    assert product == pytest.approx([0, 0, 0.5, 0.5], abs=1e-6)
    fit = md.ipw("score ~ treated", trial, response="treated + severe")
    assert fit.probabilities.to_numpy() == pytest.approx(0.6)


def test_truncation_trades_variance_for_bias(lesson):
    moderate, strong = scores(STRENGTHS["Moderate"]), scores(STRENGTHS["Strong"])
    for table in (moderate, strong):
        assert table["size"].is_monotonic_decreasing and table.sd.is_monotonic_increasing
    assert moderate.rmse[["5", "10"]].max() < 0.9 * moderate.rmse[["1", "None"]].min()
    assert strong["size"]["None"] > 4 * strong.bias_mcse["None"]
    lesson.says(f"about {agrees('85%', strong.loc['None'], 'coverage')} of the time")
    world = md.scenarios.logistic_gaps(strength=STRENGTHS["Moderate"])
    longer = md.simulate(world, {"IPW": partial(md.ipw, response="Y")}, reps=4000, rng=1)
    row = longer.table.loc[("IPW", "X2")]
    assert row.coverage + MC_ERRORS * row.coverage_mcse < 0.95


def test_weighting_alone_refuses_without_positivity(lesson):
    with pytest.raises(md.DataError, match="Positivity fails"):
        lesson.right("Y ~ X1 + X2", lesson.hopeless)
    for method in (md.fiml, partial(md.mi, m=2, method="norm", rng=1)):
        assert np.isfinite(method("Y ~ X1 + X2", lesson.hopeless).params).all()


def test_the_nhanes_like_data(lesson):
    light, heavy = (
        pd.DataFrame({name: fit.tidy().loc["BPSysAve"] for name, fit in fits.items()}).T
        for fits in lesson.women.values()
    )
    assert lesson.women["light"]["IPW"].effective_n > 0.99 * lesson.women["light"]["IPW"].nobs
    assert np.ptp(light.estimate) < light.se.min() / 2
    assert heavy.estimate.idxmin() == "Listwise"
    truth = md.datasets.truth("nhanes")["BPSysAve"]
    assert heavy.estimate["Listwise"] == pytest.approx(truth, abs=0.0005)
    assert heavy.estimate["Before deletion"] > truth + 0.001
    assert heavy.se.idxmax() == "IPW" and heavy.se["IPW"] > 1.4 * heavy.se["Listwise"]


def test_weighting_and_the_default_mi_cover_all_three_effects(lesson):
    truth = pd.Series(lesson.true_effects)
    covering = [
        name
        for name, found in lesson.found.items()
        if truth.between(found.tidy().lower, found.tidy().upper).all()
    ]
    assert covering == ["Before deletion", "MI", "IPW"]
    notes = " ".join(repr(lesson.patients["MI"]).split())
    assert "skewed" in notes and "MMSE × Alzheimers" in notes
    fit = lesson.patients["IPW"]
    assert md.hosmer_lemeshow(fit).pvalue > 0.05
    assert fit.weights.max() < 5 and fit.effective_n > 0.98 * fit.nobs


def test_the_biases_in_the_nacc_like_data(lesson):
    formula, rng = md.datasets.formula("nacc"), np.random.default_rng([1, SEED_SHIFT])
    risks = "Age + Female + Alzheimers + Stroke + Parkinsons + Depression"
    rows = {
        "Listwise": (md.listwise, "+0.4 +0.5 +0.1"),
        "Likelihood, normal outcome": (md.fiml, "+0.3 -0.2 -0.5"),
        "MI, logistic with interactions": (partial(md.mi, m=2, rng=rng), "0.0 0.0 0.0"),
        "IPW, MMSE left out": (partial(md.ipw, response=risks), "+0.4 +0.5 +0.1"),
        "IPW, right response model": (partial(md.ipw, response=lesson.response), "0.0 0.0 0.0"),
    }
    found = {name: [] for name in rows}
    for _ in range(20):
        people = md.datasets.nacc(rng=rng)
        for name, (method, _) in rows.items():
            found[name].append(method(formula, people).contrast(lesson.effects).params)
    for name, (_, quoted) in rows.items():
        errors = pd.DataFrame(found[name]) - pd.Series(lesson.true_effects)
        cells = map(within_error, quoted.split(), errors.mean(), errors.sem(), strict=True)
        lesson.says(f"| {name} | {' | '.join(cells)} |")


def test_the_verdict(lesson):
    rows = lesson.board.swaplevel().sort_index()
    listwise, likelihood, ipw = (rows.loc[name] for name in ("Listwise", "Likelihood", "IPW"))
    agrees("0.00", ipw.drop("X2|X2"), "bias")
    agrees("0.03", ipw.loc["X2|X2"], "bias")
    agrees("0.02", likelihood.loc["X2|X2"], "bias")
    agrees("0.000", listwise.drop("X2|Y"), "bias")
    assert ipw.width["Y|X2"] > 1.1 * listwise.width["Y|X2"]
    assert ipw.width["X2|Y"] > 1.1 * likelihood.width["X2|Y"]
