"""The numbers and claims in lesson 4.5."""

import numpy as np
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.imputation.imputed_trajectories import (
    CONTROLS,
    ImputedTrajectories,
    true_future,
)
from tests.lessons.running import Lesson, within_error

EFFECT = "arm[T.treatment]"
RISING, SICKEST = 54 + 2 * np.arange(4), 66 + 4 * np.arange(5)


@pytest.fixture(scope="module")
def lesson():
    return Lesson("4.5")


@pytest.fixture(scope="module")
def widget():
    return ImputedTrajectories()


def test_the_high_scorer_stays_above_the_low(lesson):
    lesson.says(f"{lesson.wide.y5.isna().mean():.0%} drop out")
    for filled in md.mice(lesson.wide, m=3, by="arm", visit="monotone", method="norm", rng=1):
        low, high = filled.drop(columns="arm").loc[lesson.ranked[[0, -1]]].to_numpy()
        assert (high > low).all()


@pytest.mark.parametrize(("first", "second"), [(3, -1), (-5, 1)])
def test_two_visits_by_hand(lesson, first, second):
    one = 21 + 0.5 * 56
    two = 8 + 0.25 * 56 + 0.5 * (one + first)
    lesson.says(
        f"| {one:g} | {first:+} | {one + first:g} | {two:g} | {second:+} | {two + second:g} |"
    )


def test_the_third_imputation():
    first = 21 + 0.5 * 56 - 1
    assert find("4.5-third-imputation").solution == [first, 8 + 0.25 * 56 + 0.5 * first + 4]


def test_numpy_and_the_library_agree(lesson):
    control, treatment = lesson.final.values()
    gap = lesson.pooled.params - [control, treatment - control]
    assert (gap.abs() < 3 * np.sqrt(1 + 500 / 200) * lesson.pooled.pooling["mcse"]).all()


def test_the_panel(lesson):
    normal, matched = (imp.imputed("w7").to_numpy() for imp in lesson.ratings.values())
    assert (normal < 1).any() and (normal > 4).any()
    ratings, counts = np.unique(matched, return_counts=True)
    assert ratings.tolist() == [1, 2, 3, 4]
    assert counts / matched.size == pytest.approx(lesson.hidden.to_numpy(), abs=0.05)
    available, *imputed, full = lesson.worry.loc[7]
    assert available < full - 0.1
    assert imputed == pytest.approx([full, full], abs=0.01)
    errors = lesson.worry[list(lesson.ratings)].sub(lesson.worry["Nothing missing"], axis=0)
    assert errors.abs().max(axis=None) < 0.025


def test_only_the_right_long_model_removes_the_bias(lesson):
    plain, ignored, intercept, slope, whole = (fit.params["month"] for fit in lesson.fits.values())
    assert [plain, ignored] == pytest.approx([-1.4, -1.4], abs=0.05)
    assert -0.2 < intercept - whole < -0.06
    assert slope == pytest.approx(whole, abs=0.04)


def test_the_short_way_needs_no_rows_for_missed_visits(lesson):
    formula, attended = "y ~ arm * month", lesson.trial.dropna()
    likelihood = md.mmrm(formula, attended, **lesson.layout)
    for fit in (lesson.direct, md.mi(formula, attended, **lesson.layout, rng=1)):
        assert fit.nobs == len(lesson.trial)
        assert ((fit.params - likelihood.params).abs() < likelihood.bse).all()


@pytest.mark.filterwarnings("ignore:'id' repeats")
def test_a_mixed_model_cannot_repair_imputations_that_ignore_the_patients(lesson):
    formula, options = "y ~ arm * month", {"subject": "id", "random": "month"}
    imp = md.mice(lesson.large, m=2, terms="arm * month", exclude="id", method="norm", rng=1)
    slopes = [md.mixed(formula, filled, **options).params["month"] for filled in imp]
    assert np.mean(slopes) < -1.3
    assert md.mixed(formula, lesson.large, **options).params["month"] == pytest.approx(-1, abs=0.1)


def test_the_widget_starts_as_described(lesson, widget):
    start = widget.settings
    lesson.says(
        f"to {CONTROLS} controls. This patient starts at {start.start}, worsens by {start.trend} "
        f"points a month, and is last seen at month {start.last}"
    )


def test_the_widgets_truth_is_that_of_the_trial():
    everyone = md.datasets.trial(100_000, complete=True).query("arm == 'control'")
    scores = everyone["y"].to_numpy().reshape(-1, 6)
    past = np.column_stack([np.ones(len(scores)), scores[:, :4]])
    b, rss = np.linalg.lstsq(past, scores[:, 4:])[:2]
    mean, sd = true_future(RISING)
    assert mean == pytest.approx([1, *RISING] @ b, abs=0.2)
    assert sd == pytest.approx(np.sqrt(rss / len(scores)), rel=0.02)


def test_what_each_model_remembers(widget):
    def means(model, seen=RISING):
        return widget.impute(model, seen).mean(axis=0)

    stayers, truth = np.nanmean(widget.others, axis=0)[4:], true_future(RISING)[0]
    assert means("Long, patients ignored") == pytest.approx(stayers, abs=2)
    level = means("Long, random intercept")
    assert (stayers + 5 < level).all() and (level < truth - 4).all()
    assert level == pytest.approx(means("Long, random intercept", RISING[::-1]), abs=0.3)
    for model in ("Long, random slope", "Wide, normal"):
        assert means(model) == pytest.approx(truth, abs=1.5)
        assert means(model, RISING[::-1])[-1] + 3 < means(model)[-1] < 54 + 2 * 5 - 3


def test_a_short_history_spreads_and_matching_runs_out_of_donors(widget):
    short, long = (widget.impute("Wide, normal", seen)[:, -1] for seen in (RISING[:1], RISING))
    assert short.std() > 1.3 * long.std()
    highest = np.nanmax(widget.others[:, -1])
    assert widget.impute("Wide, matching", SICKEST).max() <= highest < true_future(SICKEST)[0] - 10


def test_each_imputation_converges_to_its_mmrm(lesson):
    for name, (imp, likelihood) in lesson.pairs.items():
        fit = imp.fit("y5 ~ arm")
        assert lesson.running[name][-1] == pytest.approx(fit.params[EFFECT])
        assert abs(fit.params[EFFECT] - likelihood) < 3 * fit.pooling["mcse"][EFFECT]
        assert abs(fit.params[EFFECT] + 5) < 1.96 * fit.bse[EFFECT]
    joint = md.fiml("y5 ~ arm", lesson.wide, auxiliary=lesson.history)
    assert joint.params[EFFECT] == pytest.approx(lesson.shared.params.iloc[0], abs=1e-3)


def test_the_responders(lesson):
    wide = lesson.wide
    month5 = np.tile(wide.y5, (lesson.pooled.m, 1))
    month5[:, wide.y5.isna()] = lesson.by_arm.imputed("y5").T
    each = wide.assign(responds=(wide.y0.to_numpy() - month5 >= 10).mean(axis=0))
    control, treatment = each.groupby("arm").responds.mean()
    assert lesson.responders.params.tolist() == pytest.approx([control, treatment - control])


def test_the_verdict(lesson):
    assert not lesson.study.table.failures.any()
    mean, effect = (lesson.study.table.xs(term, level="term") for term in lesson.truth)
    assert mean.bias["Complete cases"] < -2
    within_error("-1.05", *mean.loc["MI, baseline only", ["bias", "bias_mcse"]])
    within_error("-0.25", *mean.loc["MI, matching", ["bias", "bias_mcse"]])
    lesson.says("about 1 point of that", "leaves a small bias")
    lesson.says(f"about {100 * np.sqrt(0.95 * 0.05 / lesson.study.reps):.0f} percentage point")
    # Each method's own error is what it adds to that of likelihood in the same trials.
    added = [(rows.bias - rows.bias["Likelihood"]).abs().iloc[:3] for rows in (effect, mean)]
    assert (added[0] < added[1]).all()
    for rows in (mean, effect):
        right = rows.loc[["MI, normal", "Likelihood"]]
        within_error("0.00", right.bias, right.bias_mcse)
        within_error("95%", right.coverage, right.coverage_mcse)
