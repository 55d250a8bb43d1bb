"""Run a lesson, so that its prose can be held against what its code computes.

Set MDTEACH_SEED_SHIFT to 1, 2, ... to run the lessons' simulation studies on other random streams.
The tests must still pass: the prose quotes long-run values, not the luck of one seed.
"""

import io
import os
import warnings
from contextlib import chdir, redirect_stdout

import matplotlib as mpl
import nbformat
import numpy as np

from mdteach.grading.commands import mark
from mdteach.grading.feedback import Status
from mdteach.grading.keys import find, questions
from mdteach.grading.questions import Choice
from mdteach.methods.workers import seeds
from mdteach.simulation import runner
from mdteach.workspace.notebook_cells import exercise_in
from mdteach.workspace.outline import course_root, notebooks

SEED_SHIFT = int(os.environ.get("MDTEACH_SEED_SHIFT") or 0)
MC_ERRORS = 3.5


def _shifted_seeds(rng, count):
    drawn = seeds(rng, count)
    if "lessons/test_" not in os.environ.get("PYTEST_CURRENT_TEST", ""):
        return drawn
    return [np.random.SeedSequence([*s.entropy, SEED_SHIFT], spawn_key=s.spawn_key) for s in drawn]


if SEED_SHIFT:
    runner.seeds = _shifted_seeds


def within_error(quoted, value, mcse):
    """Assert that a figure such as "0.08" or "95%" is a simulation's result, and return the figure.

    They may differ by the figure's rounding plus 3.5 Monte Carlo errors. For a percentage, `value`
    and `mcse` are proportions. They may be arrays, and then every element must agree.
    """
    digits = quoted.replace("−", "-").replace(",", "").removesuffix("%")
    unit = 0.01 if quoted.endswith("%") else 1
    rounding = unit * 0.5 * 10.0 ** -len(digits.partition(".")[2])
    allowed = rounding + MC_ERRORS * np.asarray(mcse)
    gap = np.abs(np.asarray(value) - unit * float(digits))
    assert gap.size and np.all(gap <= allowed), f"{value} is not within {allowed} of {quoted}"
    return quoted


def path_of(number):
    return next(notebook.path for notebook in notebooks() if notebook.number == number)


def read_notebook(number):
    return nbformat.read(course_root() / path_of(number), as_version=4)


class Lesson:
    """A lesson that has been run with its blanks filled. Its variables are attributes."""

    def __init__(self, number):
        cells = read_notebook(number).cells
        texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
        for question in questions(number).values():
            if isinstance(question, Choice):
                texts += [question.prompt, *(f"{o.text} {o.why}" for o in question.options)]
            else:
                texts.append(question.worked().text)
        self._prose = _plain(" ".join(texts))

        namespace = {}
        with (
            chdir((course_root() / path_of(number)).parent),
            mpl.rc_context(),
            redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore"),
        ):
            for cell in cells:
                if cell.cell_type != "code":
                    continue
                if found := exercise_in(cell.source):
                    _solve(find(found[0]), namespace)
                else:
                    exec(cell.source.replace("%load_ext mdteach", ""), namespace)
        vars(self).update(namespace)

    def says(self, *phrases):
        """Assert that each phrase is in the prose or in a quick check."""
        absent = [phrase for phrase in phrases if _plain(phrase) not in self._prose]
        assert not absent, f"the lesson does not say {absent}"


def _solve(question, namespace):
    exec(question.worked().code, namespace)
    feedback = mark(question, namespace[question.name], np.random.default_rng(0))
    assert feedback.status in (Status.CORRECT, Status.NOTED), feedback


def _plain(text):
    return " ".join(text.replace("−", "-").replace("*", "").split())


def cell_runner(cells, **given):
    """A function that runs the cells that hold any of some phrases, with a learner's functions."""

    def run(*phrases, **functions):
        shown = []
        namespace = given | functions | {"display": shown.append, "shown": shown}
        for cell in cells:
            if cell.cell_type == "code" and any(phrase in cell.source for phrase in phrases):
                exec(cell.source, namespace)
        return namespace

    return run


def agrees(quoted, rows, measure, sign=1):
    """`within_error` for a measure, such as "bias", in a row or rows of a study's table."""
    return within_error(quoted, sign * rows[measure], rows[f"{measure}_mcse"])


def unbiased_and_covers(rows):
    """Assert no bias and 95% coverage, within Monte Carlo error."""
    agrees("0.000", rows, "bias")
    agrees("95%", rows, "coverage")
