"""The numbers and claims in lesson 4.1."""

import numpy as np
import pytest
from scipy import stats

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.imputation.within_between import MOST, ROWS, TALLEST
from tests.lessons.running import Lesson, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("4.1")


def widget_fit(share, method="norm"):
    world = md.scenarios.regression("Y", n=ROWS, share=share, formula="Y ~ X2")
    return md.mi(world.formula, world.sample(1), m=MOST, method=method, rng=2)


def test_the_three_copies_disagree(lesson):
    assert (lesson.data["X"][lesson.missing] > 0).all()
    assert len({round(md.listwise("Y ~ X", d).params["X"], 3) for d in lesson.three}) == 3


def test_three_analyses_by_hand(lesson):
    row = lesson.trial.pooling.iloc[0]
    assert row["lambda"] == pytest.approx(1 / 3)
    assert find("4.1-total-variance").solution([7, 8, 9], [2.4, 2.7, 2.9]) == pytest.approx(4)
    lesson.says(
        f"{row.ubar:.2f} + {row.b:g} + {row.b / 3:.2f} = {row.t:g}",
        f"the standard error is {lesson.trial.bse.item():g}",
        f"reported about {np.sqrt(row.ubar):.1f}",
        f"{row.df:g} degrees of freedom and a multiplier of {stats.t.ppf(0.975, row.df):.2f}",
    )


def test_numpy_and_the_library_agree(lesson):
    by_hand = [lesson.slopes.mean(), np.sqrt(lesson.total)]
    assert by_hand == pytest.approx([lesson.pooled.params["X"], lesson.pooled.bse["X"]])
    assert by_hand == pytest.approx([lesson.result.params["X"], lesson.result.bse["X"]], abs=0.04)


def test_missing_data_show_in_the_between_variance():
    few, many = (widget_fit(share).pooling.loc["X2"] for share in (0.1, 0.7))
    assert many.ubar == pytest.approx(few.ubar, rel=0.15)
    assert many.b > 10 * few.b
    assert (widget_fit(0.7).estimates["X2"] > 0.75).mean() > 0.75
    assert widget_fit(0.7, "norm.nob").pooling.loc["X2", "b"] < many.b / 2
    predicted = widget_fit(0.7, "norm.predict").pooling.loc["X2"]
    assert predicted.b == pytest.approx(0)
    assert predicted.ubar < many.ubar / 2


def test_the_widget_pools_as_the_library_does_and_fits_its_axes():
    widget = md.widgets.WithinBetween()
    widget.controls["m"].value = MOST
    row = widget_fit(0.4).tidy().loc["X2"]
    assert f"{row.se:.3f}, 95% interval {row.lower:.2f} to {row.upper:.2f}" in widget.text
    for share in (0.5, 0.6, 0.7):
        fit = widget_fit(share)
        between = fit.estimates["X2"].expanding().var() * (1 + 1 / np.arange(1, MOST + 1))
        assert (fit.variances["X2"].expanding().mean() + between).max() < TALLEST


def test_the_verdict(lesson):
    scores = lesson.scores
    within_error("0.000", scores.bias, scores.bias_mcse)
    for row, share in zip(scores.itertuples(), ["83%", "92%", "95%", "95%"], strict=True):
        within_error(share, row.coverage, row.coverage_mcse)
    lesson.says("one time in six", "to one in twelve", "the correct rate, one in twenty")
    for row, ratio in zip(scores.itertuples(), ["0.69", "0.86", "0.99", "0.99"], strict=True):
        within_error(ratio, row.se / row.sd, np.hypot(row.se_mcse, row.sd_mcse) / row.sd)
    assert scores.sd["Proper MI"] > scores.sd["Listwise"]


def test_a_larger_study_does_not_rescue_improper_imputation(lesson):
    improper = {"MI": lesson.methods["Improper MI"]}
    study = md.simulate(md.scenarios.small_sample(n=1000), improper, reps=2000, rng=1)
    within_error(f"{11 / 12:.1%}", *study.table.loc[("MI", "X"), ["coverage", "coverage_mcse"]])
    lesson.says("A larger study does not repair improper imputation")


def test_imputation_repairs_a_missing_predictor(lesson):
    table = lesson.harder.table.xs("X2", level="term")
    listwise, mi = table.itertuples()
    within_error("-0.08", listwise.bias, listwise.bias_mcse)
    within_error("0.00", mi.bias, mi.bias_mcse)
    within_error("95%", mi.coverage, mi.coverage_mcse)


def test_the_quick_checks(lesson):
    lesson.says(*(f"{np.sqrt(t):.3g}, the square root of {t}" for t in (11, 15, 10 + 5 + 5 // 5)))
    lesson.says(f"from {1 + 1 + 1 / 20} to 2")


def test_the_widgets_high_estimates_come_from_its_complete_cases():
    world = md.scenarios.regression("Y", n=ROWS, share=0.7, formula="Y ~ X2")
    seen = md.listwise(world.formula, world.sample(1)).params["X2"]
    assert seen > 0.8 and widget_fit(0.7).params["X2"] == pytest.approx(seen, abs=0.02)
