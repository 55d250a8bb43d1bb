"""The numbers and claims in lesson 3.5."""

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.likelihood.last_response import EFFECT, METHODS, PATIENTS
from tests.lessons.running import Lesson, agrees, unbiased_and_covers, within_error

RIGHT = ["Random slope", "Unstructured"]


@pytest.fixture(scope="module")
def lesson():
    return Lesson("3.5")


def errors(mechanism="MAR", share=(0.6, 0.2), **design):
    """Each of the widget's methods' errors in one large trial: a row for each method."""
    world = md.scenarios.dropout(mechanism, n=PATIENTS, share=share, **design)
    trial = world.sample(rng=2)
    found = {name: fit(world.formula, trial).params - world.truth for name, fit in METHODS.items()}
    return pd.DataFrame(found).T[["month", EFFECT]]


def test_likelihood_follows_the_means_of_everyone(lesson):
    for means in lesson.curves.values():
        error = means.sub(means["If nobody had left"], axis=0)
        assert error["Likelihood"].abs().max() < 0.5
        assert error["Available data"][5] < -2
    lesson.says(f"{lesson.trial.query('month == 5').y.isna().mean():.0%} dropout")


def test_six_patients(lesson):
    y = [44, 44, 50, 50, 56, 56, 41, 45, 44, 48, np.nan, np.nan]
    six = pd.DataFrame({"id": [*range(6)] * 2, "month": np.repeat([0, 1], 6), "y": y})
    fit = md.mmrm("y ~ month", six, subject="id", time="month", reml=False)
    start, change = fit.params
    assert fit.covariance.iloc[0, 1] / fit.covariance.iloc[0, 0] == pytest.approx(0.5, abs=1e-4)
    lesson.says(
        f"starts at {start:.3g}, and those who return average {np.nanmean(y[6:])}",
        f"all six to average {start + change:.3g}. The fall is {-change:.3g} points",
    )


def test_numpy_and_the_library_agree(lesson):
    assert lesson.scores.mean(axis=0) == pytest.approx(lesson.by_month.params.to_numpy(), abs=1e-4)


def test_the_four_likelihoods(lesson):
    slopes = [lesson.fits[name].params["month"] for name in lesson.aic.index]
    assert np.ptp(slopes) > 0.2
    assert [lesson.fits[name].nesting.parameters - 4 for name in lesson.aic.index] == [2, 2, 4, 21]
    assert lesson.aic.drop(RIGHT).min() - lesson.aic[RIGHT].max() > 200
    slope, free = (lesson.fits[name].bse.to_numpy() for name in RIGHT)
    assert free == pytest.approx(slope, rel=0.04)


def test_the_primary_analysis(lesson):
    truth = md.datasets.truth("trial")
    lesson.says(f"true value is {truth['arm[T.treatment]'] + 5 * truth[EFFECT]:g} points")
    baselines = lesson.trial.query("month == 0").set_index("id")["y"]
    assert (lesson.followed["baseline"] == lesson.followed["id"].map(baselines)).all()
    unadjusted = md.contrast(lesson.unadjusted, "arm", at={"month": 5})
    assert lesson.final.bse.item() < 0.9 * unadjusted.bse.item()
    lesson.says("mmrm(y ~ (arm + baseline) * visit + us(visit | id), data = followed)")


def test_the_primary_analysis_is_unbiased(lesson):
    large = md.datasets.trial(20_000)
    large = large.assign(baseline=large.groupby("id")["y"].transform("first")).query("month > 0")
    fit = md.mmrm("y ~ (arm + baseline) * C(month)", large, subject="id", time="month")
    difference = md.contrast(fit, "arm", at={"month": 5})
    within_error("-5.00", difference.params.item(), difference.bse.item())


def test_the_librarys_own_checks(lesson):
    assert [name for name, fit in lesson.fits.items() if fit.method.flaw] == ["AR(1)"]
    chosen = md.mixed("y ~ arm * month", lesson.trial, subject="id")
    assert chosen.params.to_numpy() == pytest.approx(lesson.fits["Random slope"].params, abs=1e-4)
    lesson.says("marked AR(1) as flawed", "for the random slope and added it")


def test_the_fitted_covariances(lesson):
    growth = {name: np.sqrt(s[5, 5] / s[0, 0]) for name, s in lesson.covariances.items()}
    last = {name: s[0, 5] / np.sqrt(s[0, 0] * s[5, 5]) for name, s in lesson.covariances.items()}
    for name in RIGHT:
        assert growth[name] > 1.25
        assert last["AR(1)"] + 0.2 < last[name] < last["Random intercept"] - 0.1


@pytest.mark.parametrize("design", [{"strength": 0}, {"correlation": 0}])
def test_bias_needs_both_links(design):
    assert errors(**design).abs().max(axis=None) < 0.1


def test_a_wrong_covariance_corrects_in_part():
    gee, ar1, unstructured = errors().abs().to_numpy()
    assert (gee > ar1 + 0.2).all() and (ar1 > 0.25).all() and (unstructured < 0.1).all()


def test_equal_dropout_spares_only_the_effect():
    found = errors(share=0.6)
    assert found[EFFECT].abs().max() < 0.12
    assert (found["month"].iloc[:2] < -0.3).all()


def test_all_fail_under_mnar_and_correlation_helps():
    usual, high = errors("MNAR").abs(), errors("MNAR", correlation=0.9).abs()
    assert usual.min(axis=None) > 0.25
    assert (high.iloc[1:] < usual.iloc[1:]).all(axis=None)


def test_each_binary_model_is_right_in_its_own_world(lesson):
    pairs = [("Mixed", "Transition"), ("Transition", "Mixed")]
    for table, (right, wrong) in zip(lesson.shares.values(), pairs, strict=True):
        error = table.sub(table["If nobody had left"], axis=0)
        assert error["Available data"][4] < -10
        assert error[right].abs().max() < 1.5
        assert abs(error[wrong][4]) > 4


def test_the_mixed_slope_is_steeper_than_the_populations(lesson):
    name = "Data from the mixed model"
    share = lesson.worlds[name][1]
    population = np.polyfit(range(5), np.log(share / (1 - share)), 1)[0]
    assert lesson.binary_fits[name][0].params["month"] < 1.3 * population < 0
    u = np.random.default_rng(1).normal(0, 2, 100_000)
    marginal = find("3.5-marginal").solution(-0.3 * 4, u)
    within_error("0.000", marginal - share[4], np.sqrt(share[4] * (1 - share[4]) / 10_000))


def test_the_verdict(lesson):
    table = lesson.study.table
    slope, effect = (table.xs(term, level="term") for term in ("month", EFFECT))
    agrees("-0.45", slope.loc["Plain GEE"], "bias")
    assert effect.bias["Plain GEE"] > 0.1
    agrees("-0.09", slope.loc["Random intercept"], "bias")
    for rows in (slope, effect):
        row = rows.loc["Random intercept"]
        within_error("0.3", 1 - row.se / row.sd, row.se * row.sd_mcse / row.sd**2)
        unbiased_and_covers(rows.loc["Unstructured"])
    lesson.says(f"trial {lesson.study.reps} times", "almost half a point", "about 30% too small")
