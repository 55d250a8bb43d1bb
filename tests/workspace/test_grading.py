"""The grading engine, on questions of its own."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell

import mdteach as md
from mdteach.grading import Function, Mistake, Number, commands, magic
from mdteach.grading.feedback import Status


def centre(z):
    return np.nanmean(z)


def noisy(z, rng):
    return rng.normal(np.nanmean(z), np.nanstd(z), 200)


def values(rng):
    return (np.r_[rng.exponential(size=30), np.nan],)


CENTRE = Function(
    "2-centre", centre, values, "Yes.", [Mistake(np.nanmedian, "A median.")], ["A.", "B."]
)
NOISY = Function("2-noisy", noisy, values, "Yes.", [], [], lambda out, z: (out.mean(), out.std()))
THIRD = Number("2-third", 1 / 3, "Yes.", [Mistake(3, "Upside down.")], [])


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    (tmp_path / "course").mkdir()
    (tmp_path / "course/outline.toml").touch()
    (tmp_path / "lessons").mkdir()
    monkeypatch.chdir(tmp_path / "lessons")
    return tmp_path


@pytest.fixture
def run_cell(monkeypatch):
    for module in (commands, magic):
        monkeypatch.setattr(module, "find", lambda name, course: CENTRE)
    shell = InteractiveShell()
    return lambda cell: magic.run_exercise(CENTRE.id, cell, shell)


def vandal(z):
    z[np.isnan(z)] = np.nanmean(z)
    return z.mean()


@pytest.mark.parametrize(
    ("question", "answer", "status", "message"),
    [
        (CENTRE, lambda z: pd.Series(z).mean(), Status.CORRECT, "Yes."),
        (CENTRE, vandal, Status.CORRECT, "Yes."),
        (CENTRE, lambda z: pd.Series(z).median(), Status.WRONG, "A median."),
        (CENTRE, lambda z: z.mean(), Status.WRONG, "NaN"),
        (CENTRE, lambda z: 1.0, Status.WRONG, "same for every input"),
        (CENTRE, 1.0, Status.WRONG, "must be a function"),
        (CENTRE, lambda z: z, Status.WRONG, "one number, not 31 numbers"),
        (CENTRE, lambda z: None, Status.WRONG, "`return`"),
        (CENTRE, lambda z: ..., Status.NOT_ATTEMPTED, "Replace"),
        (CENTRE, lambda z: z[99], Status.ERROR, "IndexError"),
        (CENTRE, lambda z: sys.exit(), Status.ERROR, "SystemExit"),
        (
            NOISY,
            lambda z, rng: centre(z) - np.nanstd(z) * rng.standard_normal(200),
            Status.CORRECT,
            "Yes.",
        ),
        (
            NOISY,
            lambda z, rng: rng.normal(centre(z), 1.1 * np.nanstd(z), 200),
            Status.WRONG,
            "distribution",
        ),
        (NOISY, lambda z, rng: noisy(z, np.random.default_rng(1)), Status.WRONG, "same result"),
        (THIRD, 0.33, Status.CORRECT, "Yes."),
        (THIRD, [..., ...], Status.NOT_ATTEMPTED, "Replace"),
        (THIRD, 3, Status.WRONG, "Upside down."),
        (THIRD, "a third", Status.WRONG, "numbers"),
    ],
)
def test_verdicts(question, answer, status, message):
    feedback = commands.mark(question, answer, np.random.default_rng(1))
    assert feedback.status is status and message in feedback.message


@pytest.mark.parametrize(
    ("cell", "status", "message"),
    [
        ("import numpy\ndef centre(z):\n    return numpy.nanmean(z)", Status.CORRECT, "Yes."),
        ("def centre(z)\n    return 1", Status.ERROR, "SyntaxError"),
        ("def centre(z):\n    return meen(z)", Status.ERROR, "`return meen(z)`"),
        ("1 / 0", Status.ERROR, "ZeroDivisionError"),
        ("def center(z): ...", Status.NOT_ATTEMPTED, "should define `centre`"),
    ],
)
def test_a_cell_is_marked_and_never_raises(run_cell, cell, status, message):
    run_cell("from numpy import nanmean as centre")
    feedback = run_cell(cell)
    assert feedback.status is status and message in feedback.message


def test_a_learners_text_stays_text(run_cell):
    assert "<script>" not in run_cell("raise ValueError('<script>')")._repr_html_()


def test_hints_come_one_at_a_time(run_cell):
    shown = [md.hint(CENTRE.id).text for _ in range(3)]
    assert [text.count("Hint") for text in shown] == [1, 2, 2]
    assert "md.solution" in shown[2] and "nanmean" in repr(md.solution(CENTRE.id))


def test_an_unknown_question_suggests_the_nearest():
    with pytest.raises(md.DataError, match=r"Did you mean '2\.1-coverage'"):
        md.check("2.1-coverge", "a")


def test_a_quick_check_is_marked_by_its_buttons():
    quiz = md.quiz("2.1-coverage")
    quiz.buttons["a"].click()
    assert "Not yet" in quiz.verdict.value
    quiz.buttons["b"].click()
    assert "Correct" in quiz.verdict.value


def test_progress_survives_a_restart_and_a_later_wrong_answer(workspace):
    md.check("2.1-coverage", "b")
    md.check("2.1-coverage", "a")
    md.check("2.1-larger-study", ...)
    stored = json.loads((workspace / ".mdteach/progress.json").read_text())
    assert stored == {"format": 1, "answers": {"2.1-coverage": "correct"}}
    code = "import mdteach; print(mdteach.progress())"
    assert "listwise deletion: 1 of 8" in subprocess.check_output(
        [sys.executable, "-c", code], text=True
    )


def test_answers_to_questions_that_no_longer_exist_are_kept(workspace):
    path = workspace / ".mdteach/progress.json"
    path.parent.mkdir()
    path.write_text('{"format": 1, "answers": {"2.1-gone": "correct"}}')
    md.check("2.1-coverage", "b")
    assert set(json.loads(path.read_text())["answers"]) == {"2.1-gone", "2.1-coverage"}


@pytest.mark.parametrize("content", ["", '{"format": 2, "answers": {}}'])
def test_a_file_that_cannot_be_read_is_left_alone(workspace, content):
    path = workspace / ".mdteach/progress.json"
    path.parent.mkdir()
    path.write_text(content)
    feedback = md.check("2.1-coverage", "b")
    assert feedback.status is Status.CORRECT and "was not saved" in feedback.message
    assert "cannot be shown" in repr(md.progress())
    assert path.read_text() == content
