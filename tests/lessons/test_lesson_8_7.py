"""The numbers and claims in lesson 8.7."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from statsmodels.stats.power import TTestIndPower

import mdteach as md
from mdteach.widgets.applications import two_phase
from tests.lessons.running import Lesson, agrees, unbiased_and_covers, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("8.7")


def per_arm(effect):
    return 2 * 10**2 * (1.96 + 0.84) ** 2 / effect**2


def row(lesson, n, analysis):
    return lesson.by_size.loc[(n, analysis, "arm")]


def test_the_usual_formula(lesson):
    lesson.says(f"{(1.96 + 0.84) ** 2:.2f}}}{{16}} = {per_arm(4):.0f}")
    assert math.ceil(TTestIndPower().solve_power(0.4, alpha=0.05, power=0.8)) - 98 in (1, 2)
    reached = [(curve >= 0.8).idxmax() for curve in lesson.curves.values()]
    assert np.round(reached, -1).tolist() == [100, 140, 200]
    lesson.says(f"0.7 × 4 = {0.7 * 4:g} points", f"gives {per_arm(0.7 * 4):.0f} patients")


def test_three_plans(lesson):
    for n in (98, math.ceil(98 * 1.3), round(98 / 0.7)):
        lesson.says(f"| {n} | {0.7 * n:.0f} | {lesson.curves[0.3][n]:.0%} |")


def test_the_formula_with_an_early_visit(lesson):
    factor = 0.7**2 + (1 - 0.7**2) / 0.7
    lesson.says(f"rounds up to {math.ceil(98 * factor)}")
    full = np.random.default_rng(1).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 20_000)
    data = pd.DataFrame(full, columns=["early", "final"])
    data.loc[:5999, "final"] = np.nan
    se = md.fiml("final ~ 1", data, auxiliary="early").bse.item()
    assert len(data) * se**2 == pytest.approx(factor, rel=0.04)


def test_the_simulated_dropout(lesson):
    assert lesson.leaving.mean() == pytest.approx(0.3, abs=0.01)
    assert lesson.leaving.tolist() == pytest.approx([1 / 3, 1 / 4], abs=0.02)
    stayed = lesson.patients.dropna().groupby("arm")["final"].mean()
    control, treatment = stayed - [50, 54]
    assert control > treatment > 0


def test_the_usual_plan_lacks_power_because_it_is_biased(lesson):
    completers, likelihood = (row(lesson, 140, name) for name in lesson.analyses)
    agrees("-0.6", completers, "bias")
    unbiased_and_covers(likelihood)
    lesson.says(
        f"only about {agrees('70%', completers, 'power')} power",
        f"its power is about {agrees('85%', likelihood, 'power')}",
        "gives about 85% power in simulation",
    )


def test_the_sizes_that_reach_the_target(lesson):
    agrees("80%", row(lesson, 120, "Likelihood"), "power")
    agrees("80%", row(lesson, 180, "Completers"), "power")
    agrees("-0.6", row(lesson, 180, "Completers"), "bias")
    assert max(row(lesson, 100, "Likelihood").power, row(lesson, 140, "Completers").power) < 0.8
    lesson.says("needs about 120", "needs about 180")
    lesson.says(f"about {100 * np.sqrt(0.8 * 0.2 / 1000):.1f} points")


def test_with_no_effect_both_analyses_keep_their_level(lesson):
    agrees("5%", lesson.no_effect.table, "power")


def test_the_likelihood_analysis_is_an_mmrm(lesson):
    wide = lesson.trial(np.random.default_rng(1)).rename_axis("id").reset_index()
    long = wide.rename(columns={"early": 0, "final": 1}).melt(["id", "arm"], var_name="visit")
    long["visit"] = long["visit"].astype(int)
    fit = md.mmrm("value ~ arm * visit", long, subject="id", time="visit", reml=False)
    ours = lesson.analyses["Likelihood"]("final ~ arm", wide)
    assert fit.params[["arm", "arm:visit"]].sum() == pytest.approx(ours.params["arm"], abs=1e-4)


def test_the_tables_of_planned_missingness(lesson):
    lesson.says(*(f"| {n} | {np.sqrt(900 / n):.3g} |" for n in (900, 600, 300)))
    for people, p in zip((200, 800), two_phase.probabilities(np.array([2, 0]), 0.6), strict=True):
        lesson.says(f"| {people} | {people * p:.0f} | {p:.1f} | {1 / p:.3g} |")
    middle = two_phase.probabilities(np.array(0), 0.9)
    lesson.says(f"only about {800 * middle:.0f} people", f"a weight of {1 / middle:.0f}")


def test_the_widget_and_the_library_agree(lesson):
    cohort = lesson.cohort.assign(tested=lesson.tested)
    columns = (cohort[c].to_numpy()[None] for c in ("marker", "outcome", "tested", "probability"))
    assert two_phase.slopes(*columns)[:, 0] == pytest.approx(lesson.slopes["estimate"], abs=1e-6)
    assert two_phase.probabilities(cohort["outcome"], 0.6) == pytest.approx(cohort["probability"])
    assert lesson.extreme.equals(cohort["outcome"].abs() > norm.isf(0.1))


def test_the_three_fits(lesson):
    complete, *valid = lesson.slopes.itertuples()
    assert complete.lower < 2 * 0.3 < complete.upper and complete.lower > 0.3
    assert all(abs(fit.estimate - 0.3) < 3 * fit.se for fit in valid)
    lesson.says("about twice that")


def test_the_widget(lesson):
    widget = md.widgets.TwoPhase()

    def read(extremes, slope=0.3):
        widget.controls["extremes"].value, widget.controls["slope"].value = extremes, slope
        found = np.array(re.findall(r"bias (\S+), SD (\d\.\d+)", widget.text), float)
        return pd.DataFrame(found, two_phase.ANALYSES, ["bias", "sd"])

    simple, moderate, extreme = read(0.2), read(0.4), read(0.9)
    assert simple["bias"].abs().max() <= 0.01
    assert 0.1 < moderate.bias["Complete cases"] < extreme.bias["Complete cases"]
    assert abs(extreme.bias["Likelihood"]) <= 0.01 and 0 < extreme.bias["Weighting"] < 0.05
    assert simple.sd["Likelihood"] > moderate.sd["Likelihood"] > extreme.sd["Likelihood"]
    assert moderate.sd["Weighting"] < simple.sd["Weighting"] < extreme.sd["Weighting"] / 1.5
    ratio = (extreme.sd["Likelihood"] / simple.sd["Likelihood"]) ** 2
    within_error("0.50", ratio, ratio * 2 / np.sqrt(two_phase.COHORTS))
    lesson.says("about half of that at 20%")
    assert (read(0.9, 0.6).sd["Likelihood"] / read(0.2, 0.6).sd["Likelihood"]) ** 2 > ratio + 0.1
    assert abs(read(0.9, 0).bias["Complete cases"]) <= 0.02
