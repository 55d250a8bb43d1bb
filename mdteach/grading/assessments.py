"""Give each learner data of their own, and mark them against the answer on those data.

The instructor's private seed draws several versions of a problem, once. The handout holds their
rows, but neither the code that drew them nor the solution. A learner's identifier picks a version
and half of its rows, by a hash, so no upgrade of any library can change what a learner was given.
"""

import ast
import hashlib
import io
import json
import re
import unicodedata
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from mdteach.grading.questions import Assessment, Mistake, Number, Question
from mdteach.inputs.errors import DataError
from mdteach.workspace.outline import PRIVATE, PUBLIC
from mdteach.workspace.storage import StorageError, write_atomically

VERSIONS, FORMAT = 16, 1
DECLARATION = re.compile(r"(?m)^learner\s*=(?!=)(.*)$")


def private_seed(course: Path) -> int:
    """The number that only the instructor has."""
    file = course / PRIVATE / "seed.txt"
    if not file.exists():
        raise StorageError(f"{file} is absent. Give your own course's folder, not its handout.")
    try:
        return int(file.read_text(encoding="utf-8-sig")) % 2**63
    except ValueError:
        raise StorageError(f"{file} must hold one whole number.") from None


def normalised(identifier: Any) -> str:
    """An identifier without the capitals and spaces that people vary. A blank one is empty."""
    text = "".join(unicodedata.normalize("NFKC", str(identifier)).casefold().split())
    return "" if identifier is ... or identifier is None or not text.strip(".") else text


def declared_learner(cells: list[str]) -> str | None:
    """The identifier that a notebook's code gives as `learner`, if it gives one."""
    for value in reversed([value for cell in cells for value in DECLARATION.findall(cell)]):
        with suppress(SyntaxError, ValueError):
            if normalised(identifier := ast.literal_eval(value.strip())):
                return str(identifier)
    return None


def as_asked_of(question: Question, learner: Any, course: Path | None) -> Question:
    """An assessment as the number that is right for this learner. Other kinds are left alone."""
    if not isinstance(question, Assessment) or course is None:
        return question
    version, _, data = assigned(drawn(question, course), learner)
    facts = json.loads(_facts_file(question, course).read_bytes())[version]

    def value(of: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(of(data.copy(), **facts) if callable(of) else of, dtype=float)

    mistakes = []
    for mistake in question.mistakes:
        with suppress(DataError):  # a wrong analysis may be impossible on these rows
            mistakes.append(Mistake(value(mistake.answer), mistake.message))
    solution, tolerance = value(question.solution), value(question.tolerance)
    return Number(question.id, solution, question.explanation, mistakes, (), tolerance)


def assigned(file: Path, learner: Any) -> tuple[int, str, pd.DataFrame]:
    """The number of this learner's version, its task, and their rows."""
    if not (identifier := normalised(learner)):
        raise DataError(
            'Write your identifier between the quotes of `learner = "..."`, and run that cell.'
        )
    with zipfile.ZipFile(file) as archive:
        stored = json.loads(archive.read("tasks.json"))
        if stored["format"] > FORMAT:
            raise StorageError(f"{file} was written by a newer mdteach. Upgrade to use it.")
        version = _hashed(stored["salt"], identifier) % len(stored["tasks"])
        people = pd.read_parquet(io.BytesIO(archive.read(f"{version}.parquet")))
    order = sorted(range(len(people)), key=lambda row: _hashed(stored["salt"], identifier, row))
    data = people.iloc[order[: len(people) // 2]].reset_index(drop=True)
    return version, stored["tasks"][version], data


def handed_out(name: str) -> str:
    """Where a handout keeps the versions of a problem."""
    return f"{PUBLIC}/{name}.zip"


def drawn(question: Assessment, course: Path) -> Path:
    """The file of its versions. They are drawn once, since learners may already have them."""
    file = course / PRIVATE / "drawn" / f"{question.id}.zip"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.parent / ".lock"):
            if not file.exists():
                _draw(question, course, file)
    return file


def _draw(question: Assessment, course: Path, file: Path) -> None:
    secret, content = _hashed(private_seed(course), question.id), io.BytesIO()
    versions = [question.draw(np.random.default_rng([secret, k])) for k in range(VERSIONS)]
    stored = {"format": FORMAT, "salt": _hashed(secret), "tasks": [v.task for v in versions]}
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("tasks.json", json.dumps(stored))
        for k, version in enumerate(versions):
            # A data set's attributes may hold its true values.
            people = pd.DataFrame(dict(version.people.items()))
            archive.writestr(f"{k}.parquet", people.to_parquet(index=False))
    facts = json.dumps([dict(v.facts) for v in versions], default=lambda value: value.tolist())
    write_atomically(_facts_file(question, course), facts.encode())
    write_atomically(file, content.getvalue())


def _facts_file(question: Assessment, course: Path) -> Path:
    return course / PRIVATE / "drawn" / f"{question.id}.json"


def _hashed(*parts: Any) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:16])
