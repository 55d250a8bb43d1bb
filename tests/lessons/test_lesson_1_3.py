"""The numbers and claims in lesson 1.3."""

import inspect
import itertools
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, sem

import mdteach as md
from mdteach.grading.keys import find
from tests.lessons.running import Lesson, within_error

MCAR, MAR, DIRECT, DRINKING = "MCAR", "MAR: age", "MNAR: pressure", "MNAR: drinking"


@pytest.fixture(scope="module")
def lesson():
    return Lesson("1.3")


def excess_of_the_missing(world, gaps):
    """How much higher the missing pressures are than the observed ones, at the same age."""
    return md.listwise("sbp ~ age + R", world.assign(R=gaps.astype(int))).tidy().loc["R"]


def test_the_three_panels(lesson):
    for seen, older, higher in [
        (lesson.mcar, False, False),
        (lesson.mar, True, False),
        (lesson.mnar, True, True),
    ]:
        gaps = seen["sbp"].isna()
        excess = excess_of_the_missing(lesson.full, gaps)
        assert gaps.mean() == pytest.approx(0.4, abs=0.04)
        assert (gaps.corr(seen["age"]) > 0.1) == older
        assert (excess["lower"] > 2) == higher
        assert higher or abs(excess["estimate"]) < 2.5
    strength = inspect.signature(md.ampute).parameters["strength"].default
    lesson.says(f"{strength} by default", f"the odds by about {np.exp(strength):.1f}")


@pytest.mark.parametrize("lost", [[[30, 30], [30, 30]], [[10, 10], [50, 50]], [[10, 60], [10, 60]]])
def test_two_hundred_people(lesson, lost):
    seen = np.array([[80, 20], [40, 60]]) * (100 - np.array(lost)) // 100
    high, total = seen[:, 1], seen.sum(axis=1)
    cells = [f"{h} of {n} = {h / n:.0%}" for h, n in zip(high, total, strict=True)]
    lesson.says(
        f"Each row loses {200 - total.sum()} people",
        " | ".join([*cells, f"{high.sum() / total.sum():.0%}", f"{np.mean(high / total):.0%} |"]),
    )


def test_the_row_that_the_learner_adds(lesson):
    seen = np.array([[80, 20], [40, 60]]) * [[0.2], [0.8]]
    high, total = seen[:, 1], seen.sum(axis=1)
    assert find("1.3-new-row").solution == pytest.approx(
        [high.sum() / total.sum(), np.mean(high / total)]
    )
    lesson.says(*(f"{h:.0f} of {n:.0f}" for h, n in zip(high, total, strict=True)))


def test_randomisation_is_unbiased_over_the_six_assignments(lesson):
    y0 = np.array([130, 140, 160, 170])
    lesson.says(*(f"| {name} | {y} | {y - 10} |" for name, y in zip("ABCD", y0, strict=True)))
    pairs, differences = list(itertools.combinations("ABCD", 2)), []
    for pair in pairs:
        columns = find("1.3-potential-outcomes").solution(y0, y0 - 10, np.isin([*"ABCD"], pair))
        untreated, treated = np.nanmean(columns, axis=1)
        differences.append(treated - untreated)
    lesson.says(
        " | ".join(map(", ".join, pairs)),
        " | ".join(f"{difference:g}" for difference in differences),
        f"average exactly {np.mean(differences):g}",
        f"a mean of {treated:g} in the treated and {untreated:g} in the others",
        f"raise pressure by {differences[-1]:g}",
    )


def test_the_widget(lesson):
    widget = md.widgets.Mechanisms()
    pd.testing.assert_frame_equal(widget.people.drop(columns="excess"), lesson.full)

    def read(rule, strength):
        widget.controls["rule"].value, widget.controls["strength"].value = rule, strength
        truth, observed, adjusted, p = map(float, re.findall(r"\d+\.\d+", widget.text))
        return observed - truth, adjusted - truth, p

    rules = widget.controls["rule"].options
    chance, age, direct, drinking = (read(rule, 1.5) for rule in rules)
    assert max(abs(chance[0]), abs(chance[1]), abs(age[1])) < 1
    assert age[0] < -2
    assert direct[0] < direct[1] < -2
    assert max(drinking[:2]) < -2
    assert max(age[2], direct[2]) <= 0.001 < 0.05 < min(chance[2], drinking[2])
    assert {read(rule, 0) for rule in rules} == {chance}
    assert abs(read(rules[2], 0.25)[0]) < abs(read(rules[1], 3)[0])


def test_those_who_stay_look_better_unless_dropout_is_mcar(lesson):
    error = {name: (means - lesson.everyone).iloc[-1] for name, means in lesson.stayers.items()}
    assert abs(error["MCAR"]) < 0.7
    assert max(error["MAR"], error["MNAR"]) < -3


def test_the_model_for_r_and_littles_test(lesson):
    assert lesson.odds_ratio["lower"] > 3
    assert lesson.missingness_model.nobs == len(lesson.mar)
    test = md.little_test(lesson.mar)
    assert (test.statistic, test.df) == (pytest.approx(lesson.by_hand, abs=5e-4), 1)
    lesson.says(f"exceed {chi2.isf(0.05, 1):.2f}")


def test_littles_test_misses_missingness_at_both_ends(lesson):
    rng = np.random.default_rng(1)
    pvalues = []
    for _ in range(40):
        one = lesson.people(rng).assign(extreme=lambda df: abs(df["age"] - 55))
        seen = md.ampute(one, "sbp", mechanism="MAR", by="extreme", share=0.4, rng=rng)
        pvalues.append(md.little_test(seen, ["age", "sbp"]).pvalue)
    assert np.mean(np.array(pvalues) < 0.05) < 0.3


def test_two_worlds(lesson):
    assert lesson.file_a.equals(lesson.file_b) and lesson.file_a.equals(lesson.mar)
    apart = lesson.world_b["sbp"].mean() - lesson.world_a["sbp"].mean()
    lesson.says(f"differ by about {apart:.0f} mmHg")
    assert excess_of_the_missing(lesson.world_b, lesson.unseen)["lower"] > 10


def test_the_verdict(lesson):
    sound = {("Observed mean", MCAR), ("Adjusted for age", MCAR), ("Adjusted for age", MAR)}
    error = np.sqrt(0.95 * 0.05 / len(lesson.surveys))
    bias_error = {key: sem(estimates) for key, (estimates, _) in lesson.studies.items()}
    for key, bias in lesson.bias.items():
        if key in sound:
            within_error("0.00", bias, bias_error[key])
            within_error("95%", lesson.coverage[key], error)
        else:
            assert bias < -3 and lesson.coverage[key] < 0.02
    assert lesson.rejects[MAR] == lesson.rejects[DIRECT] == 1
    for name in (MCAR, DRINKING):
        within_error("5%", lesson.rejects[name], error)
    for model in lesson.models:
        within_error("-3", lesson.bias[model, DRINKING], bias_error[model, DRINKING])
    lesson.says("about 3 mmHg too low")
    lesson.says(f"survey {len(lesson.surveys)} times")
