"""Which questions a learner has answered, kept in the workspace."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

from mdteach.grading.feedback import Status
from mdteach.grading.keys import questions
from mdteach.grading.questions import Choice
from mdteach.workspace.folder import find_workspace
from mdteach.workspace.outline import Notebook, notebooks
from mdteach.workspace.storage import STATE_FOLDER, Record

FORMAT = 1


def progress_record() -> Record:
    """The file for the workspace that this kernel runs in."""
    return Record(find_workspace() / STATE_FOLDER / "progress.json", "answers", FORMAT)


def remember(name: str, status: Status) -> None:
    """Store an attempt. Once right, a question stays right, so it is safe to experiment."""
    if status is Status.NOT_ATTEMPTED:
        return
    record = progress_record()
    with record.locked():
        answers = record.read()
        if answers.get(name) not in (Status.CORRECT, status):
            record.write(answers | {name: status.value})


def _choices() -> Record:
    return Record(find_workspace() / STATE_FOLDER / "choices.json", "letters", FORMAT)


def remember_choice(name: str, letter: str) -> None:
    """Store the option that was last picked in a quick check."""
    record = _choices()
    with record.locked():
        record.write(record.read() | {name: letter})


def last_choice(question: Choice) -> str | None:
    """The option that was last picked. Restored progress knows only whether it was right."""
    if (letter := _choices().read().get(question.id)) in list(question.letters):
        return letter
    return (
        question.solution if progress_record().read().get(question.id) == Status.CORRECT else None
    )


@dataclass(frozen=True, repr=False)
class Progress:
    """The status of each question that has been tried, by id."""

    answers: dict[str, str]
    course: Path | None = None

    def rows(self) -> list[tuple[Notebook, int, int, int]]:
        """For each notebook, how many of its questions are done, are tried, and exist."""
        rows = []
        for notebook in notebooks(self.course):
            asked, ever = (
                questions(notebook.number, retired, self.course) for retired in (False, True)
            )
            statuses = [self.answers.get(n) for n in ever if n in asked or n in self.answers]
            tried = len(statuses) - statuses.count(None)
            done = statuses.count(Status.CORRECT) + statuses.count(Status.NOTED)
            rows.append((notebook, done, tried, len(statuses)))
        return rows

    def __repr__(self) -> str:
        return "\n".join(f"{n.label}: {right} of {total}" for n, right, _, total in self.rows())

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left">{}</td>'.format
        lines = [
            cell(escape(notebook.label))
            + cell("●" * right + "◐" * (tried - right) + "○" * (total - tried))
            + cell(f"{right} of {total}")
            for notebook, right, tried, total in self.rows()
        ]
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        key = "● done &ensp; ◐ tried &ensp; ○ not attempted"
        return f'<table style="margin-left: 0">{body}</table><div>{key}</div>'
