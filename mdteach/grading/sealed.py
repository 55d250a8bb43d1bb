"""What a handout knows of a question whose key is private."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mdteach.grading.feedback import Feedback, Note, Status
from mdteach.workspace.outline import PUBLIC
from mdteach.workspace.storage import Record

FILE, FORMAT = f"{PUBLIC}/marked-later.json", 1


@dataclass(frozen=True)
class Sealed:
    """Its id, its notebook, the `name` that an answer must define, and any options to show."""

    id: str
    notebook: str
    name: str
    prompt: str
    hints = ()

    def judge(self, answer: Any, rng: np.random.Generator) -> Feedback:
        """Accept any answer, and say nothing of whether it is right."""
        if isinstance(answer, str) and not answer.strip(". \n"):
            return Feedback(Status.NOT_ATTEMPTED, "Write your answer, and run the cell again.")
        return Feedback(
            Status.NOTED, "This will be marked later. Save the notebook before you hand it in."
        )

    def worked(self) -> Note:
        """There is no solution to show."""
        return Note("Your instructor keeps the solution to this question.")


def sealed_in(course: Path, notebook: str) -> dict[str, Sealed]:
    """The private questions of one notebook in a handout."""
    stored = Record(course / FILE, "questions", FORMAT).read()
    found = (Sealed(**json.loads(text)) for text in stored.values())
    return {question.id: question for question in found if question.notebook == notebook}


def as_file(questions: list[Sealed]) -> bytes:
    """What `sealed_in` reads."""
    entries = {question.id: json.dumps(asdict(question)) for question in questions}
    return json.dumps({"format": FORMAT, "questions": entries}, indent=1).encode()
