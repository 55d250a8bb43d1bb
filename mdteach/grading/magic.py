"""The `%%exercise` line that heads each answer cell."""

import ast
import linecache
from typing import Any

import numpy as np

from mdteach.grading.assessments import as_asked_of, normalised
from mdteach.grading.commands import conclude, mark
from mdteach.grading.feedback import Feedback, Note, Status, from_error
from mdteach.grading.keys import find
from mdteach.grading.questions import Question
from mdteach.inputs.errors import DataError
from mdteach.workspace.folder import find_course


def load_ipython_extension(shell: Any) -> None:
    """Called by ``%load_ext mdteach``."""

    def exercise(line: str, cell: str) -> Feedback | Note:
        """Run this cell and mark the answer. An error is reported, and Run All goes on."""
        return run_exercise(line.strip(), cell, shell)

    shell.register_magic_function(exercise, "cell")


def run_exercise(name: str, cell: str, shell: Any) -> Feedback | Note:
    """Run a learner's cell in the notebook's namespace, and mark what it defines."""
    try:
        question = find(name, course := find_course())
    except DataError as error:
        return Note(f"{error} Restore the cell's first line.")
    if course and normalised(learner := shell.user_ns.get("learner")):
        question = as_asked_of(question, learner, course)
    return conclude(question, mark_cell(question, cell, shell, np.random.default_rng()))


def mark_cell(question: Question, cell: str, shell: Any, rng: np.random.Generator) -> Feedback:
    """The verdict on a cell, with nothing recorded."""
    # Otherwise an answer from an earlier run, or from another exercise, would be marked.
    shell.user_ns.pop(question.name, None)
    filename = f"<exercise {question.id}>"
    try:
        _execute(shell.transform_cell(cell), filename, shell.user_ns)
    except (Exception, SystemExit) as error:
        return from_error(error, filename)
    if question.name not in shell.user_ns:
        return Feedback(Status.NOT_ATTEMPTED, f"This cell should define `{question.name}`.")
    return mark(question, shell.user_ns[question.name], rng)


def _execute(source: str, filename: str, namespace: dict[str, Any]) -> None:
    """Run code as a cell would, showing the value of its last line."""
    from IPython.display import display

    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    tree = ast.parse(source, filename)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, filename, "exec"), namespace)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), filename, "eval"), namespace)
        if value is not None:
            display(value)
