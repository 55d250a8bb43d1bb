"""The numbers and claims in lesson 7.2."""

import numpy as np
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.wrap_up.report_builder import METHODS, fitted, shifted
from tests.lessons.running import Lesson, agrees, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("7.2")


def test_the_counts(lesson):
    pulse, pressure, bmi = lesson.women[["Pulse", "BPSysAve", "BMI"]].isna().sum()
    rows, complete = len(lesson.women), lesson.fits["Listwise"].nobs
    assert lesson.first.sum(axis=0).tolist() == [0, 0, 561, 1]
    lesson.says(f"Of {rows:,} women, {complete} are complete", f"No: {pressure} do")
    for count in (pulse, pressure, bmi, complete):
        assert f"{count} ({count / rows:.1%})" in lesson.results
    assert lesson.split.table.loc["TotChol", "smd"] == pytest.approx(1, abs=0.1)


def test_six_people():
    missing = np.array([[0, 1, 1, 0, 0, 0], [0, 1, 1, 1, 0, 0]], bool).T
    assert find("7.2-steps").solution(missing).tolist() == [2, 1]


def test_the_results(lesson):
    mi, ld = (10 * fit.tidy().loc["BPSysAve"] for fit in lesson.fits.values())
    for row in (mi, ld):
        assert f"{row.estimate:.2f} mmol/L higher (95% interval {row.lower:.2f}" in lesson.results
    truth = 10 * md.datasets.truth("nhanes")["BPSysAve"]
    lesson.says(f"slope is {truth:.3f} for each 10")
    assert 0 < mi.lower < truth < mi.upper and ld.lower > 0 and mi.estimate > ld.estimate
    assert ld.upper - ld.lower < mi.upper - mi.lower


def test_the_methods_paragraph_describes_what_was_run(lesson):
    draft, main = lesson.report.paragraph, lesson.fits["Imputation"]
    lesson.says(f"We made {main.m} imputations")
    assert "Consider" not in draft
    for phrase in ("7 (0.5%) lacked BMI", "10 iterations", "where no donor was close", "LogChol"):
        assert phrase in draft
    assert "log scale" in main.imputations.terms["BPSysAve"]
    assert fitted("heavy", "Imputation").params.equals(main.params)


def test_the_digits(lesson):
    estimates = 10 * lesson.main.estimates["BPSysAve"].to_numpy()
    assert find("7.2-digits").solution(estimates) == pytest.approx(lesson.digits.mcse)
    assert 0.001 < lesson.digits.mcse < min(0.005, lesson.digits.se / 8)


def test_the_tipping_point(lesson):
    sd = lesson.women["BPSysAve"].std()
    assert 1.5 < -lesson.tip < sd / 2 and 10 < sd < 12.5
    assert f"about {-lesson.tip:.0f} mmHg lower" in lesson.results
    assert lesson.shifts.table["estimate"][:, "BPSysAve"].is_monotonic_increasing


def test_the_logarithm_repairs_the_imputation(lesson):
    rows = lesson.study.table.xs("BPSysAve", level="term")
    ld, linear, repaired = (row for _, row in rows.iterrows())
    assert ld.bias < -3 * ld.bias_mcse and linear.bias > 3 * linear.bias_mcse
    low = within_error("15%", -ld.bias / ld.truth, ld.bias_mcse / ld.truth)
    high = within_error("15%", linear.bias / ld.truth, linear.bias_mcse / ld.truth)
    lesson.says(f"about {low} too low", f"about {high} too high")
    agrees("0.0000", repaired, "bias")
    assert (rows.bias.abs() < rows.sd).all() and not rows.failures.any()


def test_few_missing_values_matter_less():
    light = [fitted("light", method) for method in METHODS]
    assert np.ptp([fit.params["BPSysAve"] for fit in light]) < light[0].bse["BPSysAve"] / 2
    moved = {
        gaps: np.ptp(shifted(gaps).table["estimate"][:, "BPSysAve"]) for gaps in ("light", "heavy")
    }
    assert moved["light"] < moved["heavy"] / 5
