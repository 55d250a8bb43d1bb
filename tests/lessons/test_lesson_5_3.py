"""The numbers and claims in lesson 5.3."""

import re
from functools import partial

import numpy as np
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.weighting.break_a_model import STUDIES, attendance, clinic, pressure
from tests.lessons.running import Lesson, agrees, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("5.3")


def test_the_weighted_residuals_reveal_the_wrong_line(lesson):
    assert lesson.residual.mean() == pytest.approx(0, abs=1e-8)
    assert np.average(lesson.residual, weights=lesson.weight) > 0.5
    assert (lesson.residual[lesson.weight.nlargest(40).index] > 0).mean() > 0.6
    assert lesson.g.mean() < 130
    assert lesson.by_hand > lesson.g.mean()


def test_eight_people(lesson):
    young, old = np.array([118, 118, 122, 122]), np.array([138, 142])
    for first, (a, b) in {"Right": (120, 140), "Wrong": (125, 125)}.items():
        for second, (p, q) in {"Right": (1, 0.5), "Wrong": (0.75, 0.75)}.items():
            r, s, mean = (young - a).sum(), (old - b).sum(), (a + b) / 2
            lesson.says(
                f"| {first} | {second} | {mean:g} | ({r} / {p} + {s} / {q}) / 8 "
                f"| {mean + (r / p + s / q) / 8:.4g} |"
            )


def test_the_learners_own_row():
    young, old = np.sum(np.array([118, 118, 122, 122]) - 115), (138 - 150 + 142 - 150) / 0.5
    assert find("5.3-by-hand").solution == [young, old, (young + old) / 8]
    assert (115 + 150) / 2 + (young + old) / 8 == 130


def test_numpy_and_the_library_agree(lesson):
    assert lesson.by_hand == pytest.approx(lesson.fit.params.item())
    equal_weights = md.aipw("sbp ~ 1", lesson.survey, response="1", outcome="age")
    assert equal_weights.params.item() == pytest.approx(lesson.g.mean())


def test_the_widget_has_the_lessons_survey(lesson):
    rng = np.random.default_rng(1)
    age = rng.uniform(40, 80, 1000)
    assert lesson.everyone["sbp"].to_numpy() == pytest.approx(rng.normal(pressure(age, 1), 8))
    assert (lesson.everyone["came"] == (rng.random(1000) < attendance(age, 1))).all()


def test_breaking_the_models():
    widget = md.widgets.BreakAModel()

    def biases(**settings):
        for name, value in settings.items():
            widget.controls[name].value = value
        return [float(each) for each in re.findall(r"[+-]\d\.\d", widget.text)]

    def near(found, *quoted):
        for figure, value in zip(quoted, found, strict=True):
            within_error(figure, value, 0.6 / np.sqrt(STUDIES))

    near(biases(break_outcome=True), "-1.4", "0.0", "0.0")
    near(biases(break_response=True), "-1.4", "-1.5", "-1.4")
    near(biases(response_bend=0)[2:], "0.0")
    near(biases(response_bend=1, outcome_bend=0)[2:], "0.0")
    near(biases(break_outcome=False, outcome_bend=1), "0.0", "-1.5", "0.0")


def test_two_wrong_models_are_no_better_than_one(lesson):
    methods = {
        "Prediction": partial(md.aipw, response="1", outcome="age"),
        "IPW": partial(md.ipw, response="age"),
        "AIPW": partial(md.aipw, response="age", outcome="age"),
    }
    table = md.simulate(clinic(1, 1), methods, reps=2000, rng=1).table
    least = agrees("1.4", table.drop("IPW"), "bias", -1)
    most = agrees("1.5", table.loc["IPW"], "bias", -1)
    lesson.says(f"all three are about {least} to {most} mmHg too low")


def test_augmentation_recovers_most_of_the_efficiency(lesson):
    table = lesson.slopes.table.drop("Intercept", level="term")
    assert (table.bias.abs() < table.sd / 4).all()
    sd = table.sd.unstack("term")
    assert (sd.loc["AIPW"] < (sd.loc["IPW"] + sd.loc["MI"]) / 2).all()
    gain = sd.loc["IPW"] / sd.loc["AIPW"]
    assert gain["X1"] > gain["X2"]


def test_extreme_weights_often_leave_no_solution():
    method = partial(md.aipw, response="Y", outcome="X1 + Y")
    with pytest.warns(md.DataWarning, match=r"failed in \d+ of 200.*no solution"):
        study = md.simulate(md.scenarios.regression("X2|Y"), {"AIPW": method}, reps=200, rng=1)
    assert (study.table.failures >= 200 / 4).all()


def test_only_both_halves_remove_both_biases(lesson):
    z = {name: (fit.params.item() - 130) / fit.bse.item() for name, fit in lesson.halves.items()}
    assert abs(z.pop("Both")) < 2
    assert max(z.values()) < -4


def test_the_verdict(lesson):
    table = lesson.study.table.xs("Intercept", level="term")
    sound, wrong = table.iloc[:3], table.loc["Both wrong"]
    agrees("0.0", sound, "bias")
    agrees("95%", sound, "coverage")
    agrees("-1.4", wrong, "bias")
    assert wrong.coverage < 0.5 and wrong.width <= sound.width.max()
    lesson.says(f"error of {100 * np.sqrt(0.95 * 0.05 / lesson.study.reps):.1f} points")
