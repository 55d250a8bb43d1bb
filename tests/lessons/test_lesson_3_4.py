"""The numbers and claims in lesson 3.4."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2, norm

import mdteach as md
from mdteach.grading.keys import find
from mdteach.plots.scoreboards import verdicts
from mdteach.widgets.likelihood.auxiliary_strength import METHODS, scenario
from tests.lessons.running import Lesson, agrees, read_notebook, unbiased_and_covers, within_error

# From md.datasets.nacc(rng=seed) for seeds 1001 to 2000. The test draws 12 other studies.
BIASES = {
    ("normal", "Listwise"): ["+0.22", "+0.22", "0.00"],
    ("normal", "Likelihood"): ["0.00", "0.00", "0.00"],
    ("skewed", "Listwise"): ["+0.37", "+0.45", "+0.08"],
    ("skewed", "Likelihood"): ["+0.28", "-0.20", "-0.48"],
}


@pytest.fixture(scope="module")
def lesson():
    return Lesson("3.4")


@pytest.fixture(scope="module")
def folded():
    """The variables of the code that the learner may copy from the prose."""
    prose = "\n".join(cell.source for cell in read_notebook("3.4").cells)
    namespace = {"md": md, "np": np}
    exec(re.search(r"```python\n(.*?)```", prose, flags=re.S)[1], namespace)
    return namespace


def auxiliary_study(correlation, driver):
    world = scenario(correlation, 0.5, driver)
    table = md.simulate(world, METHODS, reps=2000, rng=1).table.droplevel("term")
    return table.loc["Without V"], table.loc["With V"]


def test_the_methods_agree_when_little_is_missing(lesson):
    listwise, likelihood = lesson.fits.values()
    assert ((listwise.params - likelihood.params).abs() < listwise.bse / 3).all()
    lesson.says(f"Only {1 - listwise.nobs / listwise.rows:.0%} of rows")


def test_heavy_missingness(lesson):
    table = lesson.heavy.table
    age, pressure = table.xs("Age", level="term"), table.xs("BPSysAve", level="term")
    lesson.says("overestimates the slope by about a fifth")
    assert age.bias["Listwise"] < -5 * abs(age.bias["Likelihood"])
    assert pressure.bias["Listwise"] < 0
    assert 1 / 3 < md.datasets.nhanes(missing="heavy").BPSysAve.isna().mean() < 0.42
    over = pressure.loc["Likelihood"]
    within_error("0.2", over.bias / over.truth, over.bias_mcse / over.truth)


def test_normal_errors_remove_most_of_the_overshoot(lesson):
    rng, truth = np.random.default_rng(1), md.datasets.truth("nhanes")
    women = md.datasets.nhanes(600_000, complete=True).assign(Intercept=1)
    women["TotChol"] = rng.normal(women[truth.index] @ truth, 0.88)
    gaps = rng.random(len(women)) < 0.05 + 0.8 * expit(2 * (women["TotChol"] - 5))
    women.loc[gaps, ["Pulse", "BPSysAve"]] = np.nan
    error = (md.fiml(lesson.model, women.drop(columns="Intercept")).params - truth)["BPSysAve"]
    assert abs(error) < lesson.heavy.table.bias["Likelihood", "BPSysAve"] / 3


def test_six_people(lesson):
    six = pd.DataFrame({"V": [1, 1, 3, 3, 5, 5], "Y": [2, 4, 4, 6, np.nan, np.nan]})
    mean = md.fiml("Y ~ 1", six, auxiliary="V").params.item()
    lesson.says(f"The observed mean is {six.Y.mean():g}", f"by one unit, to {mean:.4g}.")


def test_numpy_and_the_library_agree(lesson):
    assert lesson.by_hand == pytest.approx(lesson.mean_fit.params.item())
    y, v = lesson.data[["Y", "X2"]].to_numpy().T
    assert find("3.4-adjusted-mean").solution(y, v, lesson.b) == pytest.approx(lesson.by_hand)


def test_the_omitted_predictor(lesson):
    bias = lesson.omitted.table.xs("X1", level="term").bias
    assert bias["Likelihood"] == pytest.approx(bias["Listwise"], abs=1e-6)
    assert bias["Listwise"] < -0.05
    unbiased_and_covers(lesson.omitted.table.loc["Likelihood with X2", "X1"])


@pytest.mark.parametrize("correlation", [0.3, 0.9])
def test_what_an_auxiliary_adds_to_precision(lesson, correlation):
    without, with_v = auxiliary_study(correlation, "chance")
    ratio = np.sqrt(1 - correlation**2 / 2)
    # The estimates are paired, with a correlation of `ratio`.
    within_error(f"{ratio:.2f}", with_v.sd / without.sd, ratio * np.sqrt((1 - ratio**2) / 2000))
    lesson.says(f"by {1 - ratio:.0%} at")
    assert round(1 - np.sqrt(1 - 0.6**2 / 2), 1) == 0.1


def test_a_collider_as_an_auxiliary_creates_bias():
    rng = np.random.default_rng(1)
    y, cause, noise = rng.standard_normal((3, 20_000))
    data = pd.DataFrame({"Y": np.where(cause > 0, np.nan, y), "V": y + cause + noise})
    assert abs(md.fiml("Y ~ 1", data).params.item()) < 0.03
    assert md.fiml("Y ~ 1", data, auxiliary="V").params.item() > 0.2


def test_what_an_auxiliary_does_to_bias():
    without, with_v = auxiliary_study(0.3, "V")
    assert without.bias < -0.1
    agrees("0.000", with_v, "bias")
    without, with_v = auxiliary_study(0.9, "Y")
    assert without.bias / 2 < with_v.bias < -0.05


def test_the_profile_interval(lesson, folded):
    grid, inside = folded["grid"], folded["inside"]
    assert grid[0] < inside[0] < folded["small"].params["X2"] < inside[-1] < grid[-1]
    lesson.says(f"within {chi2.ppf(0.95, 1) / 2:.2f} of the peak")


def test_the_profile_matches_a_direct_maximisation(folded):
    y, x1, x2 = folded["small"].likelihood.data[["Y", "X1", "X2"]].to_numpy().T
    slope = 0.5

    def minus_loglik(theta):
        b0, b1, a0, a1, s, t = *theta[:4], *np.exp(theta[4:])
        mean, line = a0 + a1 * x1, b0 + b1 * x1
        both = norm.logpdf(y, line + slope * x2, s) + norm.logpdf(x2, mean, t)
        alone = norm.logpdf(y, line + slope * mean, np.hypot(s, slope * t))
        return -np.where(np.isnan(x2), alone, both).sum()

    best = -minimize(minus_loglik, np.zeros(6)).fun
    assert folded["small"].likelihood.profile({"X2": slope}) == pytest.approx(best, abs=1e-4)


def test_one_patient(lesson):
    found = find("3.4-carrier-probability").solution(0.5, *norm.pdf(12, [23, 21], 5))
    assert found == pytest.approx(lesson.terms[1] / lesson.terms.sum())


def test_the_course_sample(lesson):
    def carriers(fit):
        return fit.contrast(lesson.effects).params["Carriers"]

    listwise, likelihood = map(carriers, lesson.results["normal"].values())
    before = md.listwise(lesson.formula, md.datasets.nacc(outcome="normal", complete=True))
    assert likelihood == pytest.approx(carriers(before), abs=0.03)
    assert listwise > carriers(before) + 0.15
    lesson.says(f"{lesson.people.APOE4.isna().mean():.0%} of {len(lesson.people):,} people")
    bias = float(BIASES["skewed", "Likelihood"][-1])
    assert bias / lesson.true_effects["Difference"] == pytest.approx(1 / 3, abs=0.03)
    skewed = lesson.results["skewed"]["Likelihood"].contrast(lesson.effects)
    errors = (skewed.params - pd.Series(lesson.true_effects)) / skewed.bse
    assert (errors * [1, -1, -1] > 2).all()


@pytest.mark.parametrize("outcome", ["normal", "skewed"])
def test_the_table_of_biases(lesson, outcome):
    """The fit before deletion is unbiased, and subtracting it removes most of the noise."""

    def effects(method, people):
        return method(lesson.formula, people).contrast(lesson.effects).params

    errors = {name: [] for name in lesson.methods}
    for seed in range(1, 13):
        people = md.datasets.nacc(rng=seed, outcome=outcome)
        before = effects(md.listwise, md.datasets.nacc(rng=seed, outcome=outcome, complete=True))
        for name, method in lesson.methods.items():
            errors[name].append(effects(method, people) - before)
    for name, found in errors.items():
        found = pd.DataFrame(found)
        cells = " | ".join(
            map(within_error, BIASES[outcome, name], found.mean(), found.sem(), strict=True)
        )
        lesson.says(f"| {outcome.capitalize()} | {name} | {cells} |")


def test_the_repair(lesson):
    errors = lesson.repaired.sub(lesson.repaired["Before deletion"], axis=0).abs()
    assert (errors["Logistic imputation"] < errors["Normal likelihood"] / 2).all()


def test_the_weights_are_those_of_the_e_step(lesson):
    fit, gaps = lesson.results["skewed"]["Likelihood"], lesson.people.APOE4.isna()
    weights = lesson.e_step_weight(fit, lesson.people[gaps])
    assert weights.to_numpy() == pytest.approx(fit.likelihood.expected()[0].APOE4[gaps].to_numpy())


def test_only_the_skewed_score_fails_the_check(lesson):
    normal, skewed = ((c.weight - c.APOE4) / c.se for c in lesson.checks.values())
    assert normal.abs().max() < 2.5
    assert skewed.iloc[0] > 3 and skewed.iloc[-1] < -3


def test_only_the_skewed_fit_is_marked_as_flawed(lesson):
    normal, skewed = (found["Likelihood"].method.flaw for found in lesson.results.values())
    assert not normal and "md.mi" in skewed
    assert not md.fiml(lesson.model, md.datasets.nhanes(missing="heavy")).method.flaw
    lesson.says("it is marked as flawed", "a smaller bias can pass unmarked")


def test_the_verdict(lesson):
    marks = verdicts(lesson.board)
    assert ["".join(marks.loc[name]) for name in lesson.methods] == ["✓✓✓✗✓", "✓✓✓✓✗"]
    width = lesson.board.grid("width")["X2"]
    assert width["Likelihood"] < 0.95 * width["Listwise"]
