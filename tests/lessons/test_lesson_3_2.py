"""The numbers and claims in lesson 3.2."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.likelihood.three_surfaces import FORMULA, ROWS
from tests.lessons.running import Lesson, agrees, unbiased_and_covers

SLOPES = ["X1", "X2"]


@pytest.fixture(scope="module")
def lesson():
    return Lesson("3.2")


def three_fits(missing):
    """Estimates and standard errors of the widget's 20 studies: (likelihood, study, slope)."""
    scenario = md.scenarios.regression(missing, n=ROWS)
    fits = []
    for study in range(1, 21):
        data = scenario.sample(study)
        tables = scenario.sample(study, complete=True), data.dropna(), data
        fits.append([md.fiml(FORMULA, table).tidy().loc[SLOPES] for table in tables])
    return (
        np.array([[f[c] for f in row] for row in fits]).swapaxes(0, 1) for c in ("estimate", "se")
    )


def test_the_slice(lesson):
    tau2 = 3 * (1 - 0.5**2)
    variance = 2 + 0.25 * tau2
    assert lesson.area == pytest.approx(norm.pdf(7, 5, np.sqrt(variance)), rel=1e-3)
    lesson.says(f"is {lesson.area:.3f}", f"{tau2} = {variance}}}$")
    assert lesson.grid[lesson.joint(lesson.grid, 7).argmax()] > 5
    lesson.says(f"{1 + 3**2 * 4} It is 1 + 3² × 4")


def test_twenty_four_people(lesson):
    counts = [4, 2, 6, 4, 8]
    ill, smokes = np.repeat([1, 1, 1, 0, 0], counts), np.repeat([1, 0, np.nan, 1, 0], counts)
    data = pd.DataFrame({"ill": ill, "smokes": pd.Categorical(smokes)})
    for method, risk in ((md.fiml, 2 / 3), (md.listwise, 1 / 2)):
        params = method("ill ~ smokes", data, family="binomial").params
        assert params.sum() == pytest.approx(np.log(risk / (1 - risk)), abs=1e-5)
        assert np.exp(params.iloc[1]) == pytest.approx(4, abs=1e-4)
    assert find("3.2-smokers").solution == pytest.approx((4 + 6 * 4 / 6 + 4) / 24)
    lesson.says("| Ill | 4 | 2 | 6 | | Well | 4 | 8 | 0 |", r"= \frac{2}{3}", "4 in 8")
    lesson.says("an odds ratio of 4")


def test_numpy_and_the_library_agree(lesson):
    mine, fit = lesson.by_hand, lesson.fit
    assert mine.params.to_numpy() == pytest.approx(fit.likelihood.estimates.to_numpy(), abs=1e-5)
    assert mine.bse.to_numpy()[:3] == pytest.approx(fit.bse.to_numpy(), rel=1e-3)
    assert mine.llf == pytest.approx(fit.llf)


def test_which_rows_pull(lesson):
    def pulls(fit, data):
        change = fit.likelihood.rows({"X2": fit.params["X2"] + 0.001}) - fit.likelihood.rows()
        return change[data.isna().any(axis="columns")]

    assert pulls(lesson.no_y_fit, lesson.no_y) == pytest.approx(0, abs=1e-10)
    assert (pulls(lesson.fit, lesson.data) > 0).mean() > 0.7
    assert lesson.same["Likelihood"].to_numpy() == pytest.approx(lesson.same["Listwise"].to_numpy())


def test_the_three_profiles(lesson):
    complete, listwise, observed = (fit.tidy().loc["X2"] for fit in lesson.three.values())
    assert abs(observed.estimate - complete.estimate) < complete.se
    assert listwise.estimate < complete.estimate - 2 * complete.se
    assert 1 < observed.se / complete.se < 1.4


@pytest.mark.parametrize("missing", ["Y", "Y|X2"])
def test_a_missing_outcome_gives_identical_panels(missing):
    widget = md.widgets.ThreeSurfaces()
    widget.controls["missing"].value = missing
    _, listwise, observed = (line.partition(",")[2] for line in widget.text.splitlines())
    assert listwise == observed


def test_mcar_gains_most_in_the_complete_predictor():
    estimates, se = three_fits("X2")
    assert estimates.mean(axis=1) == pytest.approx(0.5, abs=0.02)
    ratio = se[2] / se[1]
    assert (ratio[:, 0] < ratio[:, 1]).all() and (ratio < 1).all()


def test_each_method_has_a_scenario_that_shifts_it():
    (complete, listwise, observed), _ = three_fits("X2|Y")
    assert (listwise < complete).all()
    assert (observed - complete).mean(axis=0) == pytest.approx(0, abs=0.012)
    (complete, listwise, observed), _ = three_fits("X2|X2")
    assert ((observed - complete).mean(axis=0) > 0.012).all()
    assert (listwise - complete).mean(axis=0) == pytest.approx(0, abs=0.012)


def test_the_verdict(lesson):
    listwise, likelihood = (lesson.verdict.xs(name, level=1) for name in lesson.methods)
    assert likelihood.width["X2"] < 0.9 * listwise.width["X2"]
    agrees("-0.08", listwise.loc["X2|Y"], "bias")
    agrees("0.04", likelihood.loc["X2|X2"], "bias")
    unbiased_and_covers(listwise.drop("X2|Y"))
    unbiased_and_covers(likelihood.drop("X2|X2"))
