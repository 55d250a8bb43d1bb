"""The numbers and claims in lesson 6.3."""

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.widgets.sensitivity.tipping_point import TippingPoint
from tests.lessons.running import SEED_SHIFT, Lesson, within_error

EFFECT = "arm[T.treatment]"


@pytest.fixture(scope="module")
def lesson():
    return Lesson("6.3")


def test_the_main_analysis_and_one_shift(lesson):
    gone, treated, row = lesson.gone, lesson.treated, lesson.shifts.table.loc[0, 0]
    lesson.says(
        f"{gone[~treated].sum()} controls and {gone[treated].sum()} treated",
        f"{gone[treated].mean():.3f} × 10",
    )
    lesson.says(f"true benefit of {-5 * md.datasets.truth('trial')[EFFECT + ':month']:.0f} points")
    assert 3.5 < -row.estimate < 4 and row.upper < 0
    assert lesson.by_hand == pytest.approx(lesson.by_library)
    assert lesson.by_hand == pytest.approx(2.55, abs=0.05)
    for arm in (treated, ~treated):
        assert lesson.filled[arm & gone].mean() > lesson.filled[arm & ~gone].mean()


def test_the_tipping_points(lesson):
    shifts = lesson.shifts
    tip, half = (shifts.with_share(s).line().tipping_point().delta for s in (1, 0.5))
    lesson.says(
        f"a shift of about {tip:.0f} points", "nearly doubles", "a little over half as large"
    )
    mar = shifts[0, 0].params[EFFECT]
    assert 1.75 < tip / -mar < 2 and 1.8 < half / tip < 2
    assert shifts[10, 10].params[EFFECT] < mar < shifts[0, tip].params[EFFECT] < 0
    assert shifts.with_share(0.5)[0, 2 * tip].bse[EFFECT] > shifts[0, tip].bse[EFFECT]
    assert shifts[-5, 0].pvalues[EFFECT] < 0.05 < shifts[-5.5, 0].pvalues[EFFECT]


def test_the_reference_based_analyses(lesson):
    assert [future[5] for future in lesson.futures.values()] == [40, 43, 44, 45]
    mar, cir, cr, jump = (-fit.params[EFFECT] for fit in lesson.fits.values())
    assert jump < min(cir, cr) <= max(cir, cr) < min(mar, min(cir, cr) + 0.1)
    assert all(fit.pvalues[EFFECT] < 0.05 for fit in lesson.fits.values())


def test_the_conclusions_hold_for_other_imputations(lesson):
    given = (lesson.formula, lesson.trial)
    options = lesson.design | {"m": 1000, "rng": 2 + SEED_SHIFT}
    shifts = md.tipping_map(*given, **options, delta=range(0, 17, 4))
    mar = shifts[0, 0].params[EFFECT]
    tip, half = (shifts.with_share(s).line().tipping_point().delta for s in (1, 0.5))
    error = shifts[0, 0].pooling.mcse[EFFECT] / lesson.gone[lesson.treated].mean()
    within_error("7", tip, error)
    assert 1.75 < tip / -mar < 2 and 1.8 < half / tip < 2
    jump = md.reference_based(*given, **options, method="J2R")
    assert mar < jump.params[EFFECT] < 0 and jump.pvalues[EFFECT] < 0.05


def test_rubins_variance_is_conservative_for_jump_to_reference(lesson):
    rng, rows = np.random.default_rng(2 + SEED_SHIFT), []
    for _ in range(1000):
        y, left = rng.normal([[45], [40]], 10, (2, 200)), rng.random((2, 200)) < 0.3
        rows += lesson.analyse(y, left, rng)
    again = pd.DataFrame(rows, columns=["method", "estimate", "se"]).set_index("method")
    claims = [("MAR", "-5.0", "1.20", "1.20", "95%"), ("J2R", "-3.5", "0.85", "1.15", "99%")]
    for study in (lesson.study, again):
        for method, centre, sd, se, coverage in claims:
            estimate, error = study.loc[method, "estimate"], study.loc[method, "se"]
            covers = (estimate - float(centre)).abs() < 1.96 * error
            within_error(centre, estimate.mean(), estimate.sem())
            within_error(sd, estimate.std(), estimate.sem() / np.sqrt(2))
            within_error(se, error.mean(), error.sem())
            within_error(coverage, covers.mean(), covers.sem())
    lesson.says("-5 and J2R on -3.5", "cover about 99%")
    mar, jump = lesson.verdict.loc[["MAR", "J2R"]].to_numpy()
    assert max(mar[4], jump[3]) < 90


def test_the_widget_agrees_with_the_lesson(lesson):
    widget = TippingPoint()
    for shift, verdict in [(6, "favours treatment"), (7, "includes 0")]:
        widget.controls["treatment"].value = shift
        assert f"{lesson.shifts[0, shift].params[EFFECT]:.2f} points" in widget.text
        assert verdict in widget.text
