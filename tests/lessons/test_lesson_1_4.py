"""The numbers and claims in lesson 1.4."""

import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.introduction.graph_builder import ARROWS, ON_AT_FIRST, QUESTIONS, diagram
from tests.lessons.running import Lesson, unbiased_and_covers


@pytest.fixture(scope="module")
def lesson():
    return Lesson("1.4")


@pytest.fixture(scope="module")
def widget():
    return md.widgets.GraphBuilder()


def test_the_four_graphs(lesson):
    assert [graph.mechanism for graph in lesson.four.values()] == ["MCAR", "MAR", "MNAR", "MNAR"]
    assert not lesson.by_age.separated("Y", "R_Y")
    assert lesson.by_age.separated("Y", "R_Y", given="V")


def test_selecting_on_a_collider(lesson):
    assert abs(lesson.correlation["Everyone"]) < 0.1
    assert lesson.correlation["Those observed"] < -0.25


def test_the_collider_that_the_learner_works_out(lesson):
    observed = 100 - np.array([[0, 40], [40, 80]])
    heavy, total = observed[:, 1], observed.sum(axis=1)
    assert find("1.4-collider").solution == pytest.approx(heavy / total)
    lesson.says(*(f"{h} / {n}" for h, n in zip(heavy, total, strict=True)))


def test_dropout_on_the_last_visit_reads_as_mnar():
    assert md.MissingnessGraph("A -> B -> D, A -> R_B -> R_D, B -> R_D").mechanism == "MNAR"


def test_the_two_stories_about_weight(lesson):
    assert (lesson.shy.mechanism, lesson.referred.mechanism) == ("MNAR", "MAR")
    assert lesson.shy.complete_cases_suffice("Y ~ X")
    assert not lesson.shy.complete_cases_suffice("X ~ 1")
    assert not lesson.referred.complete_cases_suffice("Y ~ X")


def test_a_mean_is_recovered_under_mnar(lesson):
    assert lesson.both.mechanism == "MNAR"
    assert lesson.data["Y"].mean() < -0.25
    assert lesson.recovered == pytest.approx(0, abs=0.02)
    assert lesson.both.recoverable("Y ~ 1").answer == "yes"
    assert lesson.self_hiding.recoverable("Y ~ 1").answer == "no"
    assert lesson.tangled.recoverable("Y ~ X").answer == "cannot tell"


def test_adjusting_for_a_collider_creates_a_small_bias():
    graph = md.MissingnessGraph("U1 -> Y, U1 -> V, U2 -> V, U2 -> R_Y", unmeasured=["U1", "U2"])
    data = md.scenarios.graph(graph, "Y ~ 1", n=400_000).sample(1)
    intercept, slope = md.listwise("Y ~ V", data).params
    assert graph.complete_cases_suffice("Y ~ 1")
    assert data["Y"].mean() == pytest.approx(0, abs=0.01)
    assert 0.04 < intercept + slope * data["V"].mean() < 0.15


@pytest.mark.parametrize(
    ("on", "verdicts", "biased"),
    [
        (ON_AT_FIRST, "yes yes yes yes", [False, False, False]),
        ((*ON_AT_FIRST, "x_ry"), "no yes yes yes", [True, False, False]),
        ((*ON_AT_FIRST, "v_ry"), "no yes no yes", [True, True, False]),
        ((*ON_AT_FIRST, "v_ry", "x_ry"), "no yes no yes", [True, True, True]),
        ((*ON_AT_FIRST, "y_ry"), "no no no no", [True, True, True]),
        ((*ON_AT_FIRST, "u_ry"), "no no no no", [True, True, False]),
        (("v_y", "u_ry"), "yes yes yes yes", [False, False, False]),
    ],
)
def test_the_widget(widget, on, verdicts, biased):
    for name, control in widget.controls.items():
        control.value = name in on
    assert re.findall(r": (yes|no)\.", widget.text) == verdicts.split()
    biases = np.abs([float(bias) for bias in re.findall(r"[+-]\d\.\d+", widget.text)])
    assert (biases > 0.1).tolist() == biased
    assert (biases > 0.01).tolist() == biased


def test_in_every_graph_of_the_widget_the_verdict_matches_the_bias():
    for switches in itertools.product([False, True], repeat=len(ARROWS)):
        graph = diagram(SimpleNamespace(**dict(zip(ARROWS, switches, strict=True))))
        for formula in QUESTIONS.values():
            scenario = md.scenarios.graph(graph, formula, n=50_000)
            error = (md.listwise(formula, scenario.sample(1)).params - scenario.truth).abs().max()
            assert (error < 0.1) == bool(graph.complete_cases_suffice(formula)), (graph, formula)


def test_the_verdict(lesson):
    rows = list(lesson.results.values())
    assert [row[:3] for row in rows] == [
        ("MCAR", "yes", "yes"),
        ("MAR", "yes", "yes"),
        ("MNAR", "yes", "yes"),
        ("MAR", "no", "yes"),
        ("MAR", "no", "yes"),
        ("MNAR", "no", "no"),
    ]
    for _, suffice, _, slope in rows:
        lesson.says(f"The true slope is {slope.truth:.1f}")
        if suffice == "yes":
            unbiased_and_covers(slope)
        else:
            assert slope.bias < -0.1 and slope.coverage < 0.6
    assert rows[3][3].bias == pytest.approx(rows[5][3].bias)


def test_the_graphs_in_the_quick_checks():
    assert md.MissingnessGraph("U -> Y, U -> V -> R_Y", unmeasured="U").mechanism == "MAR"
    income = md.MissingnessGraph("X -> Y, X -> R_X, X -> R_Y")
    assert income.mechanism == "MNAR"
    assert income.complete_cases_suffice("Y ~ X") and not income.complete_cases_suffice("Y ~ 1")
    drinking = "U -> Y, U -> R_Y"
    assert md.MissingnessGraph(drinking, unmeasured="U").recoverable("Y ~ 1").answer == "no"
    assert md.MissingnessGraph(drinking).recoverable("Y ~ 1")


def test_an_interaction_tilts_the_line():
    x, v, noise = np.random.default_rng(1).normal(size=(3, 50_000))
    y, young = x + v + 0.5 * x * v + noise, v < 0
    assert np.polyfit(x[young], y[young], 1)[0] < np.polyfit(x, y, 1)[0] - 0.3
