"""Find a question's answer key from its id.

"2.1-bias" is a quick check, kept in exercises/keys/lesson_2_1.py. "2-hot-deck" is an exercise,
kept in exercises/keys/module_2.py. Each file lists its `QUESTIONS`, and may list as `RETIRED`
those that only learners' older notebooks still ask.

An instructor's notebook own/NAME.ipynb has its keys in keys/NAME.py and private/NAME.py, and the
bank's "A2" in exercises/keys/bank_2.py. A handout holds only stand-ins for the last two.
"""

import runpy
import traceback
from functools import cache
from pathlib import Path
from typing import Any

from mdteach.grading import sealed
from mdteach.grading.questions import Question
from mdteach.inputs.errors import unknown
from mdteach.workspace.outline import PRIVATE, PUBLIC, bank, course_root, notebooks
from mdteach.workspace.storage import StorageError


def key_file(number: str) -> dict[str, Any]:
    """All that the key of our lesson, module or assessment with this number defines."""
    kind = "lesson" if "." in number else "bank" if number in bank() else "module"
    stem = f"{kind}_{number.removeprefix('A').replace('.', '_')}"
    return _defined_in(course_root() / "exercises" / "keys" / f"{stem}.py")


def questions(
    number: str, retired: bool = False, course: Path | None = None
) -> dict[str, Question]:
    """A notebook's questions, by id."""
    if course is None or _is_ours(number):
        return _by_id(key_file(number), retired)
    public = _by_id(_defined_in(course / PUBLIC / f"{number}.py"), retired)
    return public | private_questions(number, course, retired)


def private_questions(number: str, course: Path, retired: bool = False) -> dict[str, Question]:
    """Those whose keys are not handed out or, in a handout, what stands in for them."""
    if not holds_private_keys(course):
        return dict(sealed.sealed_in(course, number))
    key = key_file(number) if number in bank() else _defined_in(course / PRIVATE / f"{number}.py")
    return _by_id(key, retired)


def holds_private_keys(course: Path) -> bool:
    """Whether this is the instructor's own folder, and not a handout or a learner's copy."""
    return not (course / sealed.FILE).exists()


def find(name: str, course: Path | None = None) -> Question:
    """The question with this id."""
    number = str(name).partition("-")[0]
    own = [notebook.number for notebook in notebooks(course) if notebook.is_own]
    likely = [number] * _is_ours(number) + own
    known: dict[str, Question] = {}
    for number in likely or [notebook.number for notebook in notebooks()]:
        known |= questions(number, True, course)
        if name in known:
            return known[name]
    raise unknown("question", name, known)


def solution_code(name: str, course: Path | None = None) -> str | None:
    """The worked answer to put in an edition, or None if its key is private."""
    own = (notebook.number for notebook in notebooks(course) if notebook.is_own)
    if course and any(name in private_questions(number, course, True) for number in own):
        return None
    return find(name, course).worked().code


def _is_ours(number: str) -> bool:
    return any(notebook.number == number for notebook in notebooks())


def _by_id(key: dict[str, Any], retired: bool) -> dict[str, Question]:
    listed = [*key.get("QUESTIONS", ()), *(key.get("RETIRED", ()) if retired else ())]
    return {question.id: question for question in listed}


def _defined_in(path: Path) -> dict[str, Any]:
    return _run(path, path.read_bytes()) if path.exists() else {}


@cache
def _run(path: Path, content: bytes) -> dict[str, Any]:
    """The content is an argument so that a key runs again once its author has changed it."""
    try:
        key = runpy.run_path(str(path))
        ids = [question.id for question in key["QUESTIONS"]]
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, KeyError | AttributeError | TypeError) and not lines:
            problem = "It must end with QUESTIONS, a list of questions"
        raise StorageError(f"{path}{f', line {lines[-1]}' if lines else ''}: {problem}.") from None
    if twice := next((name for name in ids if ids.count(name) > 1), None):
        raise StorageError(f"{path} has two questions with the id {twice!r}.")
    return key
