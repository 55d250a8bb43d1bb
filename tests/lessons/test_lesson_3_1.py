"""The numbers and claims in lesson 3.1."""

import numpy as np
import pytest
from scipy.stats import binom, chi2, norm, t

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.likelihood.sliding_mean import readings
from tests.lessons.running import Lesson, agrees, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("3.1")


def test_the_table_of_candidates(lesson):
    heights = {mean: norm.logpdf(lesson.y, mean, 10).sum() for mean in (110, 120, 125)}
    for mean, height in heights.items():
        errors = lesson.y - mean
        lesson.says(f"| {mean} | {str(errors.tolist())[1:-1]} | {errors @ errors} | {height:.2f} |")
    lead = heights[120] - heights[110]
    lesson.says(
        f"that is {5 * norm.logpdf(0, 0, 10):.2f} minus",
        f"beats 110 by {lead:.1f}",
        f"or about {np.exp(lead):.0f}, times",
        f"exp(3), or about {np.exp(3):.0f}",
    )
    assert find("3.1-normal-loglik").solution(lesson.y, 110, 10) == pytest.approx(heights[110])


def test_the_grid_and_the_library_agree(lesson):
    assert lesson.means[lesson.logliks.argmax()] == pytest.approx(lesson.y.mean())
    assert lesson.five.likelihood.estimates.tolist() == pytest.approx([120, 100])
    assert lesson.five.llf == pytest.approx(lesson.logliks.max())
    information = lesson.five.likelihood.information().loc["Intercept", "Intercept"]
    lesson.says(f"of {information:.2f} and a standard error of {lesson.five.bse.item():.2f} mmHg")


def test_more_people_sharpen_the_same_peak(lesson):
    assert readings(5).tolist() == lesson.y.tolist()
    widget, falls = md.widgets.SlidingMean(), []
    widget.controls["mean"].value = 125
    for people in (5, 20, 80):
        widget.controls["people"].value = people
        falls.append(widget.fit.llf - widget.fit.likelihood({"Intercept": 125}))
        assert "The maximum is at 120.0" in widget.text
        assert f"{falls[-1]:.2f} below" in widget.text
    lesson.says(
        f"is {falls[0]:.1f} below the peak with 5 people, {falls[1]:.1f} below with 20, and "
        f"{falls[2]:.0f} below with 80"
    )
    assert falls[1] == pytest.approx(4 * falls[0])
    widget.controls["mean"].value = 135
    assert "off the chart" in widget.text


def test_regression_is_least_squares_with_divisor_n(lesson):
    assert lesson.fit.params.to_numpy() == pytest.approx(lesson.least_squares)
    residuals = lesson.women["TotChol"] - lesson.X @ lesson.least_squares
    assert lesson.fit.likelihood.estimates["var(TotChol)"] == pytest.approx((residuals**2).mean())


def test_the_profile_and_its_parabola(lesson):
    fit, cutoff = lesson.fit, chi2.ppf(0.95, 1) / 2
    lesson.says(f"and {cutoff:.2f} at 1.96")
    falls = fit.llf - fit.likelihood.profile({"Decades": fit.conf_int().loc["Decades"].to_numpy()})
    assert ((0.9 * cutoff < falls) & (falls < cutoff)).all()
    assert fit.params["Decades"] > 0
    assert fit.llf - fit.likelihood.profile({"Decades": 0}) > cutoff


def test_newton_raphson(lesson):
    assert f"{lesson.p:.5f}" == "0.70000"
    path = lesson.climb.history["p"]
    assert path[4] == pytest.approx(lesson.p, abs=1e-7)
    assert path[1] < 0.6 and path[2] == pytest.approx(0.7, abs=0.01)
    assert find("3.1-newton-step").solution(0.3) == pytest.approx(path[1], abs=1e-4)
    lesson.says(f"To {2 - 6 / 12}.")


@pytest.mark.parametrize("p", [0.1, 0.3, 0.9])
def test_scoring_takes_one_step(p):
    k = np.arange(11)
    expected = binom.pmf(k, 10, p) @ (k / p**2 + (10 - k) / (1 - p) ** 2)
    assert expected == pytest.approx(10 / (p * (1 - p)))
    assert p + (7 / p - 3 / (1 - p)) / expected == pytest.approx(0.7)


def test_the_verdict(lesson):
    table = lesson.verdict
    within_error("0.000", table["bias"], table["sd"] / np.sqrt(2000))
    n = table.index.to_numpy()
    exact = 2 * t.cdf(norm.ppf(0.975) * np.sqrt((n - 3) / n), n - 3) - 1
    within_error("0.000", table["coverage"] - exact, np.sqrt(exact * (1 - exact) / 2000))
    lesson.says(f"only about {exact[0]:.0%} of the time")
    largest = lesson.study.table.loc["Likelihood", "X2"]
    within_error("0.000", largest.se - largest.sd, largest.sd_mcse)
    agrees("95%", largest, "coverage")
