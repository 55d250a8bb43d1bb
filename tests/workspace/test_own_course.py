"""An instructor's own course, through the commands that the guide gives."""

import json
import posixpath
import re
import shutil
import zipfile
from types import SimpleNamespace
from urllib.parse import unquote

import nbformat
import pytest

import mdteach as md
from mdteach import cli
from mdteach.editions.hosting import binder_link
from mdteach.editions.navigation import contents
from mdteach.editions.notebooks import edition_files
from mdteach.grading.assessments import assigned, declared_learner
from mdteach.grading.feedback import Status
from mdteach.grading.magic import run_exercise
from mdteach.workspace.outline import START_PAGE, course_root, notebooks
from mdteach.workspace.storage import files_in

GUIDE = (course_root() / "course/own-course.md").read_text(encoding="utf-8")
(OUTLINE,) = re.findall(r"```toml\n(.*?)```", GUIDE, flags=re.S)
LESSON, ASSESSMENT = "own/our-study.ipynb", "own/our-assessment.ipynb"


def run(line):
    return cli.main([*line.split(), *["--no-launch"] * line.startswith("start")])


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("new course") == 0
    (tmp_path / "course/course.toml").write_text(OUTLINE.replace('"A2",', ""))
    return tmp_path / "course"


@pytest.fixture
def handout(course):
    assert run("build learner handout --course course") == 0
    return course.with_name("handout")


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def edit(path, name, **changes):
    notebook = nbformat.read(path, 4)
    next(cell for cell in notebook.cells if cell.id == name).update(changes)
    nbformat.write(notebook, path)


def answer(name, code, **variables):
    return run_exercise(name, code, SimpleNamespace(user_ns=variables, transform_cell=str))


def test_our_start_page_lists_our_outline():
    cells = json.loads((course_root() / START_PAGE).read_bytes())["cells"]
    assert any(contents(None) in "".join(cell["source"]) for cell in cells)


def test_a_new_course_lists_all_of_ours_and_overwrites_nothing(tmp_path, capsys):
    assert cli.main(["new", str(tmp_path)]) == 0
    assert notebooks(tmp_path)[:-2] == notebooks()
    before = files_in(tmp_path)
    assert cli.main(["new", str(tmp_path)]) == 1 == cli.main(["start", str(tmp_path)])
    assert "course's source" in capsys.readouterr().err and files_in(tmp_path) == before


@pytest.mark.parametrize("edition", ["learner", "solutions", "live"])
def test_every_edition_follows_the_outline(course, edition):
    replace(course / "course.toml", '"Our study"', '"A [study] | <b>of</b> $5"')
    files, listed = edition_files(edition, course), [each.path for each in notebooks(course)]
    assert {name for name in files if name.endswith(".ipynb")} == {START_PAGE, *listed}
    links = {}
    for name in (name for name in files if name.endswith((".ipynb", ".md"))):
        text = files[name].decode()
        if name.endswith(".ipynb"):
            nbformat.validate(notebook := nbformat.reads(text, 4))
            text = "\n".join(cell.source for cell in notebook.cells)
        assert "<b>of</b>" not in text
        links[name] = [
            posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(target)))
            for target in re.findall(r"\]\(([^()\s]+\.ipynb)", text)
        ]
        assert set(links[name]) <= set(files), name
    assert links[START_PAGE] == [listed[0], *listed]
    if edition != "live":
        assert links[listed[1]][-3:] == [listed[0], START_PAGE, LESSON]
        assert links[ASSESSMENT] == [listed[-2], START_PAGE]


@pytest.mark.parametrize("edition", ["learner", "solutions", "live"])
def test_nothing_private_is_handed_out(course, edition):
    saved = [nbformat.v4.new_output("stream", text="SAVED OUTPUT")]
    edit(course / ASSESSMENT, "data-1", outputs=saved)
    edit(course / ASSESSMENT, "learner", source='learner = "MY LOGIN"')
    replace(course / ASSESSMENT, '"language_info"', '"widgets": {"s": "STATE"}, "language_info"')
    (course / "own/draft.ipynb").write_text("NEXT EXAM")
    files = edition_files(edition, course)
    everything = b"".join(c for name, c in files.items() if not name.startswith("course/"))
    secrets = ["SAVED OUTPUT", "MY LOGIN", "STATE", "NEXT EXAM", "adjusted_mean", "def survey"]
    secrets += ["within an age group", (course / "private/seed.txt").read_text().strip()]
    assert [secret for secret in secrets if secret.encode() in everything] == []
    assert (b"Only the live edition" in everything) == (edition == "live")


def test_a_learner_gets_feedback_only_from_public_keys(handout, monkeypatch):
    assert run("start work --course handout") == 0
    shutil.rmtree(handout.with_name("course"))
    monkeypatch.chdir(handout.with_name("work") / "own")
    data = md.assignment("survey-mean", "Learner One")
    assert data.equals(md.assignment("survey-mean", " learnerone")) and len(data) == 600
    assert not data.equals(md.assignment("survey-mean", "Learner Two"))
    with pytest.raises(md.DataError, match="Write your identifier"):
        md.assignment("survey-mean", "...")
    assert "marked later" in repr(answer("survey-mean", "answer = 1", learner="one"))
    assert answer("survey-assumption", 'answer = """\n...\n"""').status is Status.NOT_ATTEMPTED
    assert "keeps the solution" in repr(md.solution("survey-mean"))
    assert md.check("study-bias", "b").status is Status.CORRECT
    assert list(md.quiz("study-bias").buttons) == ["a", "b", "c"]
    lines = repr(md.progress()).splitlines()
    assert len(lines) == 5 and (lines[2], lines[4]) == (
        "Our study: 1 of 2",
        "Our assessment: 1 of 2",
    )


def test_an_assessment_is_marked_on_the_learners_own_data(handout, course, monkeypatch):
    monkeypatch.chdir(course / "own")
    data = assigned(handout / "keys/survey-mean.zip", "one")[2]
    weights = 1 / data["pressure"].notna().groupby(data["age"]).transform("mean")
    right = (weights * data["pressure"]).sum() / len(data)
    assert answer("survey-mean", f"answer = {right:.2f}", learner="one").status is Status.CORRECT
    naive = answer("survey-mean", f"answer = {data['pressure'].mean()}", learner="one")
    assert naive.message == "That is the mean of the complete cases."
    # The seed is random, and one copier in some hundreds is right by chance.
    copied = [answer("survey-mean", f"answer = {right}", learner=k).status for k in range(12)]
    assert copied.count(Status.WRONG) >= 9


def test_data_are_drawn_once(handout, course):
    first = (handout / "keys/survey-mean.zip").read_bytes()
    replace(course / "private/our-assessment.py", "1200", "800")
    assert edition_files("learner", course)["keys/survey-mean.zip"] == first
    (course / "private/drawn/survey-mean.zip").unlink()
    assert run("build learner handout --course course") == 0
    assert len(assigned(handout / "keys/survey-mean.zip", "one")[2]) == 400
    assert len(zipfile.ZipFile(handout / "keys/survey-mean.zip").namelist()) == 17


def test_start_never_undoes_a_handout(handout):
    shutil.rmtree(handout / ".mdteach")  # as when hidden files are not zipped
    edit(handout / ASSESSMENT, "answer-1", source="%%exercise survey-mean\nanswer = 1")
    before = files_in(handout)
    assert run("start handout") == 0 and files_in(handout) == before


def test_a_later_handout_adds_and_removes_but_keeps_work(handout, course, capsys):
    work = handout.with_name("work")
    assert run("start work --course handout") == 0
    edit(work / ASSESSMENT, "answer-1", source="%%exercise survey-mean\nanswer = 1")
    mine = (work / ASSESSMENT).read_bytes()
    replace(course / "course.toml", '"1.1"', '"1.3"')
    (course / "keys/our-study.py").rename(course / "private/our-study.py")
    edit(course / LESSON, "quiz", source='md.quiz("study-bias")')
    edit(course / LESSON, "count", source="%%exercise study-bias\nanswer = ...", metadata={})
    assert run("build learner handout --course course") == 0
    assert run("start work --course handout") == 0 == run("start work")
    for folder in (handout, work):
        assert sorted(path.name for path in folder.glob("lessons/01*/*")) == ["3-mechanisms.ipynb"]
        assert not (folder / "keys/our-study.py").exists()
    assert (work / ASSESSMENT).read_bytes() == mine
    sealed = (work / "keys/marked-later.json").read_text()
    assert "(b) Too little" in sealed and "Bias also" not in sealed

    assert run("new other") == 0 and run("start work --course other") == 1
    assert "holds another course" in capsys.readouterr().err


def test_a_handout_that_its_author_has_answered_is_refused(handout, capsys):
    edit(handout / ASSESSMENT, "answer-1", source="%%exercise survey-mean\nanswer = 1")
    assert run("build learner handout --course course") == 1
    assert f"may hold your answers: {ASSESSMENT}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            LESSON,
            "exercise study-response-rate",
            "exercise rate",
            r"our-study.ipynb, cell 7 .*no q",
        ),
        (LESSON, "study-bias", "study-bais", r"our-study.ipynb, cell 8 .*study-bias"),
        (LESSON, "women = md", "women = = md", r"our-study.ipynb, cell 5 "),
        (LESSON, "%load_ext mdteach", "", r"cell 7 .*load_ext"),
        (ASSESSMENT, "answer = ...", "answer = 120.5", r"cell 6 .*your own answer"),
        (ASSESSMENT, "learner = ", "who = ", r"cell 5 .*learner = "),
        (ASSESSMENT, "%%exercise survey-mean", "", r"no cell that starts `%%exercise survey-mean`"),
        (ASSESSMENT, '"cells"', "cells", "not a readable notebook"),
        ("keys/our-study.py", "import numpy as np", "import nunpy", "our-study.py, line 3: Mod"),
        ("keys/our-study.py", "QUESTIONS", "questions", "must end with QUESTIONS"),
        ("keys/our-study.py", "study-bias", "2.1-coverage", "is taken"),
        ("keys/our-study.py", "study-bias", "survey-mean", "is taken"),
        ("keys/our-study.py", "study-bias", "../bias", "must be made of"),
        ("course.toml", '"2.1"', "2.1", "lists 2.1. Write, in quotes"),
        ("course.toml", '"2.1"', '"1.1"', "twice"),
        ("course.toml", '"2.1",', '"2.1"', r"cannot be read.*line \d"),
        ("course.toml", "minutes", "mins", "has 'mins'"),
        ("course.toml", "our-study", "our-studies", "our-studies.ipynb, which is absent"),
        ("course.toml", "our-study", "../private/x", "must be the name of a notebook"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(course, capsys, file, old, new, message):
    replace(course / file, old, new)
    assert run("build live slides --course course") == 1
    assert re.search(message, capsys.readouterr().err)
    assert not course.with_name("slides").exists()


def test_the_bank_is_handed_out_without_its_keys(course, monkeypatch):
    (course / "course.toml").write_text(OUTLINE)
    assert run("build learner handout --course course") == 0 == run("start work --course handout")
    monkeypatch.chdir(course.with_name("work") / "own")
    text = "\n".join(cell.source for cell in nbformat.read("assessment-A2.ipynb", 4).cells)
    names = re.findall(r"%%exercise (\S+)", text)
    assert len(names) == 4 and len(md.assignment(names[0], "one")) >= 100
    assert all("marked later" in repr(md.check(name, "A few words")) for name in names)
    assert all("keeps the solution" in repr(md.solution(name)) for name in names)


@pytest.mark.parametrize(
    ("cell", "declared"),
    [
        ('learner = "s12"  # mine', "s12"),
        ("import os\nlearner=48210", "48210"),
        ('learner = "..."', None),
        ("learner = Ridge()", None),
        ('# learner = "s12"', None),
    ],
)
def test_the_identifier_is_read_from_the_code(cell, declared):
    assert declared_learner([cell]) == declared


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("https://github.com/a/b.git", "gh/a/b/HEAD"),
        ("https://github.com/a/b/tree/term/one", "gh/a/b/term%2Fone"),
        ("https://gitlab.com/a/b/c/-/tree/main", "gl/a%2Fb%2Fc/main"),
        ("https://git.example.org/a/b/", "git/https%3A%2F%2Fgit.example.org%2Fa%2Fb/HEAD"),
    ],
)
def test_binder_links(address, link):
    assert binder_link(address) == f"https://mybinder.org/v2/{link}"


def test_a_handout_with_an_address_is_ready_for_binder(course, capsys):
    build = "build learner handout --course course --address https://github.com/a/b"
    assert run(build) == 1 and "Binder must install mdteach" in capsys.readouterr().err
    replace(course / "course.toml", "\n\n[[", '\nmdteach = "git+https://example.org/m@1"\n[[')
    assert run(build.replace("//", "//me:secret@")) == 1
    assert run(build) == 0 and "v2/gh/a/b/HEAD" in capsys.readouterr().out
    files = {name: c.decode("latin-1") for name, c in files_in(course.with_name("handout")).items()}
    assert "(https://mybinder.org/v2/gh/a/b/HEAD)" in files["README.md"]
    unpinned = re.findall(r"(?m)^(?!#|.*==).+", files["binder/requirements.txt"])
    assert unpinned == ["mdteach[course] @ git+https://example.org/m@1"]
    assert "mdteach start --course . --no-launch" in files["binder/postBuild"]
