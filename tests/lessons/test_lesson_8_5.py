"""The numbers and claims in lesson 8.5."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.widgets.applications.shifting_tests import (
    MODELS,
    PATIENTS,
    SELECTION,
    SHARE,
    _hospital,
)
from tests.lessons.running import Lesson, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("8.5")


@pytest.fixture(scope="module")
def widget():
    return md.widgets.ShiftingTests()


def shown(widget, share=SHARE, selection=SELECTION):
    """Each model's mean predicted risk minus the observed risk, and its Brier score."""
    widget.controls["share"].value, widget.controls["selection"].value = share, selection
    observed, *numbers = map(float, re.findall(r"\d+\.\d+", widget.text))
    return pd.DataFrame(
        {"excess": np.subtract(numbers[::2], observed), "brier": numbers[1::2]}, list(MODELS)
    )


def test_tested_patients_have_a_higher_risk_at_every_pulse(lesson):
    lesson.says(f"Only {lesson.X['marker'].notna().mean():.0%} have a blood test")
    risk = lesson.by_pulse["icu"]
    assert (risk[False] > 2 * risk[True]).all()


def test_a_hundred_patients(lesson):
    for patients, events in [(20, 10), (20, 4), (60, 6)]:
        lesson.says(f"| {patients} | {events} | {events / patients:.0%} |")
    outcome = np.arange(60) < 6
    wrong, right = (np.mean((risk - outcome) ** 2) for risk in (0.35, 0.1))
    lesson.says(f"35% has a Brier score of {wrong:.2f}", f"10% scores {right:.2f}")


def test_numpy_and_the_library_are_close(lesson):
    difference = lesson.imputer.transform(lesson.X_new)[:, 2] - lesson.by_hand
    assert difference.abs().mean() < lesson.X["marker"].std() / 20


def test_only_the_indicator_calibrates_both_groups(lesson):
    assert lesson.check["Predicted"].mean() == pytest.approx(lesson.y_new.mean(), abs=0.02)
    excess = {key: curve["risk"] - curve["icu"] for key, curve in lesson.curves.items()}
    assert (excess["Regression imputation", "Tested"] < 0).all()
    assert (excess["Regression imputation", "Not tested"] > 0).all()
    for group in ("Tested", "Not tested"):
        before, after = (
            excess[name, group].abs().mean() for name in ("Regression imputation", "With indicator")
        )
        assert after < before / 2


def test_the_four_models(lesson):
    auc, brier = (column for _, column in lesson.scores.items())
    for score in (auc, -brier):
        none, multiple, single, indicator = score
        assert none < multiple <= single < indicator
        assert indicator - single > single - none > 2 * (single - multiple)


def test_only_the_outcome_leaks_enough_to_matter(lesson):
    mean, error = lesson.optimism.mean().to_numpy(), lesson.optimism.sem().to_numpy()
    assert mean[0] > 4 * error[0]
    within_error("0.000", mean[1:], error[1:])
    assert mean[1] == pytest.approx(mean[2], abs=0.005)


def test_the_widget_has_the_lessons_hospital(lesson):
    X, y = lesson.hospital(PATIENTS, rng=2)
    pd.testing.assert_frame_equal(_hospital(SHARE, SELECTION, 2), X.assign(icu=y.astype(float)))


def test_what_the_widget_shows(widget):
    home, everyone, at_random = shown(widget), shown(widget, share=1), shown(widget, selection=0)
    assert home.brier.idxmin() == "With indicator" and (home.excess.abs() < 1).all()
    assert everyone.excess["With indicator"] > 5 and -5 < everyone.excess["Imputed"] < -2
    assert everyone.brier["With indicator"] > home.brier["With indicator"]
    assert at_random.brier.idxmax() == "With indicator"
    for changed in (everyone, at_random):
        assert changed.loc["No marker"].equals(home.loc["No marker"])


def test_the_widgets_scores_stay_on_their_axis(widget):
    for share, selection in product([0.1, 0.5, 1], [0, 3]):
        assert shown(widget, share, selection).brier.between(*widget.scores.get_xlim()).all()


def test_the_second_hospital(lesson):
    contrast = lesson.local.groupby(lesson.X_local["marker"].notna()).mean().diff().iloc[1]
    assert contrast["Predicted"] > 0.12
    within_error("0.00", contrast["Observed"], np.sqrt(0.2 * 0.8 * (1 / 800 + 1 / 1200)))
    first = lesson.scores.loc["With indicator"].iloc[0]
    assert lesson.later["Original"] + 0.02 < lesson.later["Updated"] < first - 0.02
