"""The exercises run in a kernel with their blanks filled.

The test command runs every notebook with its blanks empty, and tests/lessons fills the lessons'.
"""

import sys

import pytest

import mdteach as md
from mdteach import cli
from mdteach.grading.keys import questions
from mdteach.grading.questions import Choice
from mdteach.workspace.outline import course_root, modules
from tests.end_to_end.conftest import run

pytestmark = pytest.mark.slow

BINDER_MEGABYTES = 450


def test_the_solutions_edition_solves_every_exercise(tmp_path, monkeypatch):
    assert cli.main(["build", "solutions", str(tmp_path)]) == 0
    notebooks = [modules()[0].lessons[0], *(module.exercises for module in modules())]
    nbval = ["-m", "pytest", "-p", "tests.plugin", "--nbval-lax", "--nbval-current-env"]
    paths = [tmp_path / notebook.path for notebook in notebooks]
    options = [f"--kernel-mb={BINDER_MEGABYTES}", "--rootdir", tmp_path]
    run(sys.executable, *nbval, *options, *paths, cwd=course_root())

    monkeypatch.chdir(tmp_path)
    blanks = {
        name
        for notebook in notebooks
        for name, question in questions(notebook.number).items()
        if "." not in notebook.number or not isinstance(question, Choice)
    }
    assert set(md.progress().answers) == blanks
