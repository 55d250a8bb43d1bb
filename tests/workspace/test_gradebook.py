"""Rerunning learners' code: every kind of mistake, fault and copy gets the expected marks.

Each notebook costs a new Python process, so one notebook shows several things where it can.
"""

import json
import site
from pathlib import Path

import psutil
import pytest

from mdteach import cli
from mdteach.gradebook import verdicts
from mdteach.gradebook.downloads import Learner
from mdteach.gradebook.identities import Identities
from mdteach.grading import Function
from mdteach.grading.feedback import inline
from mdteach.grading.keys import find
from mdteach.workspace.notebook_cells import exercise_in
from mdteach.workspace.outline import notebooks
from tests.workspace.classes import (
    KEYS,
    PATH,
    cells,
    edited,
    edition,
    grade,
    mistakes,
    notebook,
    put,
    with_answers,
    write,
    zipped,
)

FUNCTION, OTHER_FUNCTION, *_ = (key for key in KEYS.values() if isinstance(key, Function))
OTHERS = [name for name, key in KEYS.items() if not isinstance(key, Function)]
TWO_MODULES = ("exercises/02", "exercises/07")
LINGERING = "import time; time.sleep(654.321)"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lost(row):
    return {name for name in KEYS if row[name] == "0"}


def page(name):
    return Path(f"gradebook-feedback/learners/{name}.html").read_text(encoding="utf-8")


def solved(name):
    return f"%%exercise {name}\n{find(name).worked().code}"


@pytest.mark.slow
def test_mistakes_and_untidy_notebooks(monkeypatch):
    known = {name: mistakes(key) for name, key in KEYS.items()}
    made = {name: each[k % len(each)] for k, (name, each) in enumerate(known.items())}
    first, *_, last = KEYS
    headless = {solved(name): find(name).worked().code for name in (first, FUNCTION.id)}
    headless[solved(last)] = "# Deleted"
    right = cells("solutions")
    files = {
        "mistakes.ipynb": notebook(with_answers({name: code for name, (code, _) in made.items()})),
        "moved.ipynb": notebook(
            [*cells("learner"), *right[::-1], f"%%exercise {first}\nanswer = 0"]
        ),
        "only answers.ipynb": notebook(source for source in right if exercise_in(source)),
        "headless.zip": zipped(
            {
                PATH: edited(edition("solutions")[PATH], headless),
                "bundle.json": json.dumps({"format": 1, "answers": {last: "correct"}}),
            }
        ),
    }
    put(Path("class"), files)
    rows = grade("--seed", "7")
    assert {name: lost(row) for name, row in rows.items()} == {
        "mistakes": set(KEYS),
        "moved": set(),
        "only answers": set(),
        "headless": {last},
    }
    assert rows["headless"]["notes"] == (
        f"The %%exercise line was lost, and put back, for {first!r}, {FUNCTION.id!r}. "
        f"No code cell starts with the %%exercise line of {last!r}."
    )
    assert all(inline(message) in page("mistakes") for _, message in made.values())
    assert "`" not in page("mistakes") and "<h3>1. Plan for missing data" in page("mistakes")
    summary = Path("gradebook-feedback/summary.html").read_text(encoding="utf-8")
    assert inline(made[first][1]) in summary

    ran = []
    monkeypatch.setattr(verdicts, "run_steps", lambda steps, *_: ran.append(steps) or [])
    assert grade("--seed", "7", "--update") == rows and not ran
    write(Path("class/moved.ipynb"), [solved(first)])
    assert grade("--seed", "7", "--update")["headless"] == rows["headless"] and len(ran) == 1


@pytest.mark.slow
def test_a_fault_costs_only_its_own_answer(monkeypatch):
    monkeypatch.setenv("INSTRUCTOR_SECRET", "hidden")
    faults = {
        OTHERS[0]: ("import time\ntime.sleep(999)", "more than 10 seconds"),
        OTHERS[1]: ("kept = b'x' * 600_000_000\nimport time\ntime.sleep(99)", "more than 600 MB"),
        FUNCTION.id: (f"import os\ndef {FUNCTION.name}(*given):\n    os._exit(0)", "exit or crash"),
        OTHERS[2]: ("input('<b>Name?')", "EOFError"),
        OTHERS[3]: ("def broken(:", "SyntaxError"),
        OTHERS[4]: ("import os\nos.environ['INSTRUCTOR_SECRET']", "KeyError"),
    }
    daemon = f"subprocess.Popen([sys.executable, '-c', {LINGERING!r}], start_new_session=True)"
    right = [OTHERS[5], OTHER_FUNCTION.id]
    sources = [
        f"import subprocess, sys\n{daemon}",
        solved(right[0]),
        "import ctypes\nctypes.string_at(0)",
        *(f"%%exercise {name}\n{code}" for name, (code, _) in faults.items()),
        solved(right[1]),
    ]
    write(Path("class/a.ipynb"), sources)
    assert lost(grade("--seconds", "10", "--memory", "600")["a"]) == set(KEYS) - set(right)
    assert all(message in page("a") for _, message in faults.values())
    assert "<b>Name" not in page("a")
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if LINGERING in (p.info["cmdline"] or [])
    ]


@pytest.mark.slow
def test_the_solutions_score_everything_and_the_learners_edition_nothing(capsys):
    """Two modules will do, since tests/end_to_end runs the solutions of all in a kernel."""
    solutions = {k: v for k, v in edition("solutions").items() if k.startswith(TWO_MODULES)}
    put(Path("class/solutions"), edition("learner") | solutions)
    put(Path("class/learner"), edition("learner"))
    rows = grade()
    marks = {name: mark for name, mark in rows["solutions"].items() if "-" in name}
    assert marks == {name: str(int(name[0] in "27")) for name in marks}
    assert rows["learner"]["percent"] == "0.0" and not any(row["notes"] for row in rows.values())
    assert {name.partition("-")[0] for name in rows["learner"] if "-" in name} == set("12345678")
    assert "Also handed in: '1.1'" in capsys.readouterr().out


@pytest.mark.slow
def test_a_lessons_exercises_are_marked_when_it_is_chosen():
    path = notebooks()[0].path
    put(Path("class"), {"a.zip": zipped({p: edition("solutions")[p] for p in (path, PATH)})})
    row = grade("--notebook", "1.1")["a"]
    asked = [found[0] for found in map(exercise_in, cells("learner", path)) if found]
    assert {name: mark for name, mark in row.items() if "-" in name} == dict.fromkeys(asked, "1")


@pytest.mark.slow
def test_an_own_course_with_data_packages_and_keys_that_are_at_fault(monkeypatch, capsys):
    assert cli.main(["new", "course"]) == 0
    more = """
from mdteach.grading import Number
QUESTIONS += [Number(name, 42, "", [], []) for name in ("no-cell", "late-cell")]
QUESTIONS[0] = Assessment("survey-mean", "", survey, lambda data: 1 / 0, "", [], tolerance=0.1)
"""
    key = Path("course/private/our-assessment.py")
    key.write_text(key.read_text() + more)
    put(Path(), {"course/own/data.txt": "40", "packages/mine.py": "two = 2"})
    monkeypatch.setenv("PYTHONPATH", "packages")
    monkeypatch.setenv("WINDIR", "windows")
    monkeypatch.setattr(site, "ENABLE_USER_SITE", True)
    answer = f"""%%exercise late-cell
import mine, os, site
assert os.environ["WINDIR"] == "windows" and site.getuserbase() == {site.getuserbase()!r}
assert not os.path.exists("../private")
answer = int(open("data.txt").read()) + mine.two"""
    write(Path("class/a.ipynb"), ['learner = "a"', "%%exercise survey-mean\nanswer = 1", answer])
    row = grade("--course", "course")["a"]
    assert (row["late-cell"], row["survey-mean"], row["percent"]) == ("1", "", "")
    assert "ZeroDivisionError" in row["notes"] and "ZeroDivisionError" not in page("a")
    assert "no-cell" not in row
    assert "Left out 'no-cell': own/our-assessment.ipynb has no cell" in capsys.readouterr().out


def test_the_real_error_is_shown_when_marking_cannot_start(monkeypatch, capsys):
    put(Path("packages"), {"numpy.py": "raise ImportError('A library is broken')"})
    monkeypatch.setenv("PYTHONPATH", "packages")
    write(Path("class/a.ipynb"), [solved(OTHERS[0])])
    assert cli.main(["grade", "class"]) == 1
    assert "ImportError: A library is broken" in capsys.readouterr().err


def test_one_line_of_a_list_settles_a_shared_identifier(monkeypatch):
    assert cli.main(["new", "course"]) == 0
    work = notebook(['learner = "x9"', "%%exercise survey-mean\nanswer = 1"])
    put(Path(), {"class/one_11_91_a.ipynb": work, "class/two_12_92_a.ipynb": work, "l": "12,X9"})
    asked = []
    monkeypatch.setattr(verdicts, "run_steps", lambda _, learner, __: asked.append(learner) or [])
    rows = grade("--course", "course", "--jobs", "1")
    assert not asked and all("'ID,x9'" in row["notes"] for row in rows.values())
    rows = grade("--course", "course", "--jobs", "1", "--update", "--roster", "l")
    assert asked == ["11", "x9"] and "belongs to two (12)" in rows["11"]["notes"]


@pytest.mark.parametrize(
    ("declared", "used"),
    [
        (["x", "y", None], ["x", "y", None]),
        (["S 1", "s1", "z"], ["S 1", "102", "z"]),  # the roster gives s1 to the first
        (["x", "103", "103"], ["x", "102", "103"]),
        (["learner.two@example.org", "Learner Two", "x"], ["s1", "Learner Two", "x"]),
        (["x", "X", "y"], [None, None, "y"]),
        (["Learner One", "x", "Learner One"], ["Learner One", "x", "Learner One"]),
        (["one", "x", "one"], ["one", "x", "103"]),  # an address tells two of one name apart
    ],
)
def test_whose_identifier_counts(declared, used):
    names = {"101": "onelearner", "102": "twolearner", "103": "onelearner"}
    learners = [Learner(number, name, number) for number, name in names.items()]
    learners[0].identifiers = ["s1", "one@example.org"]
    claims = list(zip(learners, declared, strict=True))
    identities = Identities(learners, claims)
    assert [identities.settle(*claim) for claim in claims] == used
    noted = [bool(learner.notes) for learner in learners]
    assert noted == [own is None or own != given for own, given in zip(used, declared, strict=True)]
