"""The numbers and claims in lesson 8.6."""

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.applications.two_estimands import ANALYSES, long_run
from tests.lessons.running import MC_ERRORS, SEED_SHIFT, Lesson, within_error

EFFECT = "arm[T.treatment]"


@pytest.fixture(scope="module")
def lesson():
    return Lesson("8.6")


def test_five_patients(lesson):
    for last in (45, 50, None):
        scores = [36, 38, 40, 41, *([last] if last else [])]
        mean = np.mean(scores)
        lesson.says(f"| 36 | 38 | 40 | 41 | {last or ''} | {mean:g} | {mean - 45:g} |")


def test_potential_outcomes(lesson):
    y1, y0, estimates = lesson.y1, lesson.y0, lesson.estimates
    for y, shown in ((y1, y1[1::2]), (y0, y0[::2])):
        lesson.says(" | ".join(f"{value:g}" for value in (*y, y.mean(), shown.mean())))
    assert len(estimates) == 20 and estimates.mean() == pytest.approx(-5)
    assert np.sort(estimates) + 5 == pytest.approx(-np.sort(estimates)[::-1] - 5)
    assert estimates[-1] == estimates.max() == y1[3:].mean() - y0[:3].mean() == 6


def test_the_policy_effect_is_the_hypothetical_one_diluted(lesson):
    stopped = lesson.final.stopped.notna()
    assert lesson.truth["hypothetical"] == -5
    within_error("0.000", 1 + lesson.truth["treatment policy"] / 5 - stopped.mean(), stopped.sem())
    first = lesson.trial.query("month == 1").groupby(lesson.trial.stopped.notna()).y.mean()
    assert first[True] > first[False]


def test_the_hypothetical_strategy_uses_no_score_after_the_event(lesson):
    trial = lesson.trial
    kept = trial.assign(y=find("8.6-set-aside").solution(trial.y, trial.month, trial.stopped))
    fit = md.reference_based(lesson.formula, kept, method="hypothetical", **lesson.options)
    assert fit.params[EFFECT] == pytest.approx(lesson.fits["Hypothetical"].params[EFFECT])


def test_each_analysis_against_the_truth(lesson):
    trial = md.datasets.trial(20_000, events="J2R", rng=2 + SEED_SHIFT)
    again = [
        md.reference_based(lesson.formula, trial, method=method, **lesson.options)
        for method in ("hypothetical", "MAR", "retrieved", "J2R")
    ]
    for hypothetical, ignored, retrieved, jump in (lesson.fits.values(), again):
        within_error("-5.00", hypothetical.params[EFFECT], hypothetical.bse[EFFECT])
        for fit in (retrieved, jump):
            within_error("-4.16", fit.params[EFFECT], fit.bse[EFFECT])
            assert ignored.params[EFFECT] < fit.params[EFFECT] - 0.2
        assert ignored.params[EFFECT] > hypothetical.params[EFFECT] + 0.2
    assert lesson.truth["treatment policy"] == pytest.approx(-4.16, abs=0.005)


def test_the_diagnosis(lesson):
    status = lesson.status
    assert status.loc["Missing", "Continued"] == 0
    assert f"{status.loc['Measured', 'Stopped'] / status.loc['Measured'].sum():.1f}" == "0.1"
    assert f"{status.loc['Measured', 'Stopped'] / status['Stopped'].sum():.1f}" == "0.5"
    lesson.says("about one measured patient in ten", "About half of those who stop")


def test_the_widget_gives_what_the_library_estimates():
    stop, kept, followed, n = 0.5, 0.4, 0.5, 8000
    rng, month = np.random.default_rng(1 + SEED_SHIFT), np.arange(6)
    treated = np.arange(n)[:, None] % 2
    stops, seen = rng.random((2, n, 1)) < np.reshape([stop, followed], (2, 1, 1))
    after = stops & (month > 2)
    y = 50 - month - treated * month * np.where(after, kept, 1) + rng.normal(0, 2, (n, 6))
    trial = pd.DataFrame(
        {
            "id": np.arange(n).repeat(6),
            "arm": np.where(treated, "treatment", "control").repeat(6),
            "month": np.tile(month, n),
            "y": np.where(after & ~seen, np.nan, y).ravel(),
            "stopped": np.where(stops, 3, np.nan).repeat(6),
        }
    )
    design = {"subject": "id", "time": "month", "arm": "arm", "reference": "control"}
    expected = long_run(stop, kept, followed)
    for name, method in zip(ANALYSES, ("MAR", "retrieved", "J2R"), strict=True):
        fit = md.reference_based(
            "y ~ arm + baseline", trial, method=method, events="stopped", m=5, rng=1, **design
        )
        assert abs(fit.params[EFFECT] - expected[name]) < MC_ERRORS * fit.bse[EFFECT]


def test_what_is_said_of_the_widget():
    policy, ignored, retrieved, jump = long_run(0.5, 0, 0.5).values()
    assert -5 < ignored < policy == retrieved == jump
    policy, ignored, retrieved, jump = long_run(0.5, 0.5, 0.5).values()
    assert ignored < policy == retrieved < jump
    assert len(set(long_run(0.5, 0.5, 1).values())) == 1
    widget = md.widgets.TwoEstimands()
    widget.controls["stop"].value = 0.5
    assert "treatment-policy effect is -2.50" in widget.text and "25%" in widget.text


def test_the_jackknife_by_hand(lesson):
    fit = lesson.jackknifed
    assert lesson.by_hand == pytest.approx((fit.params[EFFECT], fit.bse[EFFECT]))
    assert find("8.6-jackknife").solution(lesson.without) == pytest.approx(fit.bse[EFFECT])
    assert np.isnan(lesson.y[lesson.treated]).mean() == 0.4


def test_the_two_variances(lesson):
    mar, rubin, jackknife, true = lesson.errors.T.to_numpy()
    assert (np.diff(jackknife) < 0).all() and (rubin[1:] > jackknife[1:]).all()
    assert min(mar[-1], rubin[-1]) > 1.1 * rubin[0]
    assert rubin == pytest.approx(mar, rel=0.1)
    # An SD has a relative error of 1 / sqrt(2 n), from 1,000 patients and from 2,000 trials.
    within_error("1.00", jackknife / true, np.sqrt(1 / 2000 + 1 / 4000))
    sds = lesson.full.query("arm == 'control'").y
    within_error("1.00", sds.std() / lesson.score_sd, np.sqrt(1 / (2 * len(sds))))


def test_responders(lesson):
    scores = np.array([[38], [41], [43], [46], [39]])
    rate = find("8.6-responders").solution(scores, 40)
    lesson.says(f"count as {rate} of a responder", f"mean score is {scores.mean()}")
    before, imputed, missing_fails, composite = lesson.percents.to_numpy() / 100
    # Only the imputed patients, under 15% of each arm, can differ.
    within_error("0.000", imputed - before, np.sqrt(0.15 * 0.25 * (1 + 1 / 5) / 10_000))
    assert (composite < missing_fails).all() and (missing_fails < before - 0.005).all()
    assert lesson.seen.query("stopped.isna()").y.notna().all()
