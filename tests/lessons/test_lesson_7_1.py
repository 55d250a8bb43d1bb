"""The numbers and claims in lesson 7.1, and its guide."""

import warnings

import numpy as np
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.wrap_up.decision_guide import ADVICE, ALWAYS, LINKS, QUESTIONS, SETUP
from mdteach.workspace.outline import course_root
from tests.lessons.running import Lesson, agrees, path_of, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("7.1")


def test_the_scoreboard(lesson):
    bias, width = lesson.board.grid("bias"), lesson.board.grid("width")
    assert bias.shape == (10, 5)
    biased = bias.abs() > 0.04
    assert biased.columns[biased.loc["Listwise"]].tolist() == ["X2|Y"]
    for method in ("Pairwise", "Indicator"):
        assert biased.loc[method, "X2|Y"] and biased.loc[method].sum() > 1
    rows = lesson.board.table.xs("X2", level="term")
    single = rows[rows.index.isin(bias.loc["Mean":"Hot deck"].index, level="method")]
    assert (single.coverage + 2 * single.coverage_mcse).max() < 0.95
    assert width.loc["Likelihood":, "X2|Y"].is_monotonic_increasing
    reps = lesson.board.reps
    lesson.says(f"rests on {reps} studies", f"about {100 * np.sqrt(0.95 * 0.05 / reps):.1f} points")


def test_the_principled_methods(lesson):
    table = lesson.board.table.sort_index()
    sound = table.loc[["Y", "X2", "Y|X2", "X2|Y"], ["Likelihood", "MI", "IPW"], "X2"]
    agrees("0.00", sound, "bias")
    mnar = table.loc["X2|X2", "MI"]
    agrees("0.00", mnar.loc["X2"], "bias")
    assert mnar.bias["X1"] > 3.5 * mnar.bias_mcse["X1"]


def test_the_women(lesson):
    slopes = lesson.light.table.drop("Intercept", level="term").groupby("term")
    assert (slopes["estimate"].agg(np.ptp) < slopes["se"].min() / 2).all()


@pytest.mark.parametrize("term", ["Alzheimers", "APOE4:Alzheimers"])
def test_the_normal_model_fails_and_the_default_imputation_repairs_it(lesson, term):
    rows, truth = lesson.nacc.table.xs(term, level="term"), lesson.nacc.truth[term]
    normal, error = rows.loc[["Likelihood", "MI, compatible"]], (rows.estimate - truth).abs()
    assert not ((normal.lower < truth) & (truth < normal.upper)).any()
    assert error[["MI", "IPW"]].max() < error[normal.index].min()
    for pair in (normal.index, ["MI", "IPW"]):
        assert np.ptp(rows.estimate[pair]) < rows.se.min()
    if term == "Alzheimers":
        assert truth < rows.lower["Listwise"] < 0
    assert "logistic regression" in " ".join(lesson.fits["MI"].describe())


def test_a_simulation_from_the_data_finds_the_biased_method(lesson):
    rows = lesson.study.table.xs("APOE4:Alzheimers", level="term")
    assert rows.bias["Likelihood"] < -3 * rows.bias_mcse["Likelihood"]
    agrees("0.00", rows.loc[["MI", "IPW"]], "bias")
    assert not rows.failures.any()


def test_random_draws_dilute_a_slope():
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000)
    filled = np.where(rng.random(x.size) < 0.7, rng.choice(x, x.size), x)
    slope = np.polyfit(filled, rng.normal(0.5 * x), 1)[0]
    within_error(str(find("7.1-diluted").solution), slope, 0.0035)


def test_the_workers(lesson):
    lesson.says("Each is about 86% complete", f"{10 / 450:.0%} of the study")
    for quoted, found in zip(["1.5", "1.0"], lesson.odds_ratios.values(), strict=True):
        within_error(quoted, found.mean(), found.std(ddof=1) / np.sqrt(len(found)))
    for loss in lesson.worlds.values():
        cohort = lesson.workers(np.random.default_rng(2), loss)
        kept = cohort["Standing"].notna()
        assert kept.mean() == pytest.approx(0.86, abs=0.012)
        assert kept.groupby(cohort["Male"]).mean().diff()[1] < -0.05


def test_the_cholesterol_ratio(lesson):
    rows = {name: fit.tidy().loc["Ratio"] for name, fit in lesson.risk.items()}
    for name in ("Complete cases", "Ratio itself, with outcome"):
        assert rows[name].estimate == pytest.approx(0.2, abs=0.025)
    assert 0 < 0.25 - rows["Complete cases"].estimate < 3 * rows["Complete cases"].se
    halved = rows["Ratio itself, no outcome"].estimate
    assert halved < 0.7 * rows["Complete cases"].estimate
    for name in ("From parts, no outcome", "From parts, with outcome"):
        assert abs(rows[name].estimate) < halved
    draws = md.mice(lesson.patients[["Total", "HDL"]], m=5, method="norm", rng=1).imputed("HDL")
    assert draws.min(axis=None) < 0


def test_the_trial(lesson):
    assert lesson.trial["Score"].notna().mean() == pytest.approx(0.64, abs=0.03)
    lesson.says(f"that is {0.36 * 0.5 * -5:.1f} points")
    for name, share in {"All": 1, "Half": 0.5}.items():
        curve = lesson.curves[name]
        change = curve[-5].params["Arm"] - curve[0].params["Arm"]
        assert change == pytest.approx(0.36 * share * -5, rel=0.2)
    everyone, half = (curve.tipping_point("Arm").delta for curve in lesson.curves.values())
    assert half / everyone == pytest.approx(2, abs=0.35)


@pytest.mark.parametrize(
    ("settings", "method"),
    [
        ({"rule": True, "mnar": True}, "Listwise deletion"),
        ({"mnar": True, "likelihood": True}, "A range of MNAR analyses"),
        ({"imputation": True, "response": True}, "Multiple imputation"),
        ({"response": True}, "Inverse probability weighting"),
        ({"design": "Repeated measures", "likelihood": True}, "A mixed model or MMRM"),
        ({}, "No safe choice"),
    ],
)
def test_the_guide_stops_at_the_first_yes(settings, method):
    guide = md.widgets.DecisionGuide()
    for name, value in settings.items():
        guide.controls[name].value = value
    assert guide.text.startswith(method)


def test_the_page_gives_the_widgets_advice():
    page = (course_root() / "course" / "choosing.md").read_text(encoding="utf-8")
    assert ALWAYS in page
    for number, question in enumerate(QUESTIONS.values(), 1):
        assert f"{number}. {question.text}" in page
    for design, rows in ADVICE.items():
        section = page.split(f"## {design}\n")[1].split("\n## ")[0]
        assert f"```python\n{SETUP[design]}\n" in section
        for first, advice in zip([1, 2, 3, 4, 5, "None"], rows, strict=True):
            links = " and ".join(f"[{n}](../{path_of(n)})" for n in advice.lessons)
            assert f"| {first} | {advice.method} | {advice.steps} | {links} |" in section
            assert f"# {first}. {advice.method}\n{advice.call}\n" in section


def test_the_guide_does_not_link_to_a_lesson_that_is_left_out(tmp_path, monkeypatch):
    for kept in (tmp_path / path_of("6.1"), tmp_path / path_of("7.1")):
        kept.parent.mkdir(parents=True)
        kept.touch()
    monkeypatch.chdir(kept.parent)
    shown = md.widgets.DecisionGuide().children[-1].value
    assert f'See lesson 5.3 and <a href="{LINKS["6.1"]}"' in shown


@pytest.fixture(scope="module")
def guide():
    return md.widgets.DecisionGuide()


@pytest.mark.parametrize("design", ADVICE)
@pytest.mark.parametrize("first_yes", [*QUESTIONS, None])
def test_each_path_ends_with_links_and_a_call_that_runs(guide, design, first_yes, monkeypatch):
    monkeypatch.chdir((course_root() / path_of("7.1")).parent)
    guide.controls["design"].value = design
    for name in QUESTIONS:
        guide.controls[name].value = name == first_yes
    assert guide.text.endswith(guide.code)
    for number in guide.advice.lessons:
        assert LINKS[number] == path_of(number).replace("lessons", "..", 1)
        assert f'href="{LINKS[number]}"' in guide.children[-1].value
    *setup, call = guide.code.splitlines()
    namespace = {"md": md}
    with warnings.catch_warnings(action="error", category=md.DataWarning):
        exec("\n".join(setup), namespace)
        shown = repr(eval(call, namespace))
    assert shown and "flawed" not in shown.lower()
