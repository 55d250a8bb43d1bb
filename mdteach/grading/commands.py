"""What a learner calls: check, hint, solution, quiz, assignment and progress."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mdteach.grading.assessments import assigned, drawn, handed_out
from mdteach.grading.comparing import is_blank
from mdteach.grading.feedback import BLANK, Feedback, Note, Status, folded_hints, from_error
from mdteach.grading.keys import find
from mdteach.grading.progress_file import (
    Progress,
    last_choice,
    progress_record,
    remember,
    remember_choice,
)
from mdteach.grading.questions import Assessment, Choice, Question
from mdteach.grading.sealed import Sealed
from mdteach.inputs.errors import DataError
from mdteach.workspace.folder import find_course
from mdteach.workspace.storage import StorageError

_hints_shown: Counter[str] = Counter()


def check(name: str, answer: Any) -> Feedback:
    """Mark an answer, and record it. An error in your function is reported, not raised.

    Examples
    --------
    >>> check("2.1-coverage", ...)
    ○ Not attempted. Replace the `...` with your answer, and run the cell again.
    """
    question = find(name, find_course())
    return conclude(question, mark(question, answer, np.random.default_rng()))


def mark(question: Question, answer: Any, rng: np.random.Generator) -> Feedback:
    """The verdict on an answer, with nothing recorded."""
    if is_blank(answer) or answer is None:
        return BLANK
    try:
        return question.judge(answer, rng)
    except (Exception, SystemExit) as error:
        return from_error(error, getattr(getattr(answer, "__code__", None), "co_filename", None))


def conclude(question: Question, feedback: Feedback) -> Feedback:
    """Record a verdict, and offer the hints unless it is right."""
    try:
        remember(question.id, feedback.status)
    except (StorageError, OSError) as error:
        feedback = replace(
            feedback, message=f"{feedback.message}\nYour progress was not saved: {error}"
        )
    if feedback.status in (Status.CORRECT, Status.NOTED) or not question.hints:
        return feedback
    return replace(feedback, help=folded_hints(tuple(question.hints), question.id))


def hint(name: str) -> Note:
    """Show one more hint each time it is called.

    Examples
    --------
    >>> import mdteach as md
    >>> md.hint("2-hot-deck")
    Hint 1 of ...
    """
    hints = find(name, find_course()).hints
    _hints_shown[name] += 1
    lines = [
        f"Hint {k} of {len(hints)}. {text}"
        for k, text in enumerate(hints[: _hints_shown[name]], start=1)
    ]
    if _hints_shown[name] > len(hints):
        lines.append(f'There are no more hints. `md.solution("{name}")` shows the answer.')
    return Note("\n".join(lines))


def solution(name: str) -> Note:
    """Show a worked answer.

    Examples
    --------
    >>> import mdteach as md
    >>> md.solution("2.1-coverage").code
    'answer = "b"'
    """
    return find(name, find_course()).worked()


def quiz(name: str) -> Any:
    """Show a multiple-choice question that is marked when you pick an answer, and remembers it.

    Examples
    --------
    >>> import mdteach as md
    >>> list(md.quiz("2.1-coverage").buttons)[:2]
    ['a', 'b']
    """
    from mdteach.grading.quick_check import QuickCheck

    question = find(name, find_course())
    if isinstance(question, Sealed) and question.prompt:
        return Note(f"{question.prompt}\nGive its letter, in quotes, in the answer cell.")
    if not isinstance(question, Choice):
        raise DataError(f"{name!r} is not a multiple-choice question. Answer it with md.check.")

    def answer(letter: str) -> Feedback:
        with suppress(StorageError, OSError):  # `check` says so if nothing can be saved
            remember_choice(name, letter)
        return check(name, letter)

    shown = QuickCheck(question, answer)
    with suppress(StorageError, OSError):
        if letter := last_choice(question):
            shown.show(letter, mark(question, letter, np.random.default_rng()))
    return shown


def assignment(name: str, learner: str | int) -> pd.DataFrame:
    """Show your own task in one of your instructor's assessments, and return your own data.

    Both depend only on the handout and on `learner`, your identifier, whose capitals and spaces
    are ignored.

    Examples
    --------
    >>> import mdteach as md
    >>> md.assignment("2.1-coverage", "s123")
    Traceback (most recent call last):
    mdteach...DataError: '2.1-coverage' has no data of its own...
    """
    from IPython.display import Markdown, display

    question = find(name, course := find_course())
    if course and isinstance(question, Assessment):
        _, task, data = assigned(drawn(question, course), learner)
    elif course and (course / handed_out(name)).exists():
        _, task, data = assigned(course / handed_out(name), learner)
    else:
        raise DataError(f"{name!r} has no data of its own. They come with an instructor's handout.")
    display(Markdown(task))
    return data


def progress() -> Progress | Note:
    """Show how many questions you have answered in each notebook.

    Examples
    --------
    >>> import mdteach as md
    >>> md.progress()
    1.1 Why ...
    """
    try:
        return Progress(progress_record().read(), find_course())
    except (StorageError, OSError) as error:
        return Note(f"Your progress cannot be shown: {error}")
