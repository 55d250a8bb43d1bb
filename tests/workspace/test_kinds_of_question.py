"""Predictions, written answers, and quick checks that remember."""

import numpy as np
import pytest

import mdteach as md
from mdteach.editions.notebooks import for_presenting, with_solutions
from mdteach.grading import Function, Number, Written
from mdteach.grading.commands import mark
from mdteach.grading.feedback import Status
from mdteach.grading.keys import solution_code
from mdteach.grading.progress_file import remember
from tests.lessons.running import read_notebook


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pressed(quiz):
    return [letter for letter, button in quiz.buttons.items() if button.button_style]


@pytest.mark.parametrize("name", ["2.1-coverage", "2.1-predict-scenarios"])
@pytest.mark.parametrize("letter", "abc")
def test_a_check_still_looks_answered_when_its_cell_is_run_again(name, letter):
    first = md.quiz(name)
    assert not pressed(first) and not first.verdict.value
    first.buttons[letter].click()
    again = md.quiz(name)
    assert pressed(again) == [letter] and again.verdict.value == first.verdict.value


def test_so_does_one_whose_progress_was_restored():
    remember("2.1-coverage", Status.CORRECT)
    assert pressed(md.quiz("2.1-coverage")) == ["b"]


def test_a_prediction_keeps_its_verdict_folded_and_counts_as_done():
    right, wrong = (md.check("2.1-predict-scenarios", letter) for letter in "ca")
    assert repr(right) == repr(wrong)
    assert "You were right" in right.help and "You were right" not in wrong.help
    assert "2.1 Judging a method; listwise deletion: 1 of" in repr(md.progress())


def test_the_model_answer_shows_only_after_an_attempt():
    question, rng = Written("w", "The model.", ["Names the <estimand>."]), np.random.default_rng()
    assert mark(question, "...", rng).status is Status.NOT_ATTEMPTED
    shown = mark(question, "word " * 20, rng)._repr_html_()
    assert "The model." in shown and "&lt;estimand&gt;" in shown


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda x: (x.max(), x.min()), "wrong order"),
        (lambda x: (x.min(), x.max(), x), "should have 2 parts, and yours has 3"),
        (lambda x: (x.min(), x.mean()), "values are not"),
    ],
)
def test_the_parts_of_an_answer(answer, message):
    question = Function("f", lambda x: (x.min(), x.max()), lambda rng: (rng.random(9),), "", [], [])
    assert message in mark(question, answer, np.random.default_rng(1)).message


def test_numbers_in_the_wrong_order():
    question, rng = Number("n", [1, 2, 3], "", [], []), np.random.default_rng()
    assert "wrong order" in mark(question, (3, 1, 2), rng).message
    assert "wrong order" not in mark(question, (3, 1, 1), rng).message


def test_the_editions_carry_a_lessons_blanks():
    cells = read_notebook("2.1").cells
    slides = {cell["source"]: cell["metadata"] for cell in for_presenting(cells, solution_code)}
    blank, solved = (
        next(source for source in slides if "def complete_cases" in source and text in source)
        for text in ("...", "dropna")
    )
    assert slides[blank]["slideshow"]["slide_type"] == "fragment"
    assert slides[solved]["jupyter"]["source_hidden"]
    assert any(source.startswith("**Your turn.**") for source in slides)
    assert not any("return ..." in cell["source"] for cell in with_solutions(cells, solution_code))
