"""The process in which a learner's cells run. It reads steps from a file, and logs each verdict."""

import json
import os
import random
import sys
import zlib
from pathlib import Path

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mdteach.grading.assessments import as_asked_of
from mdteach.grading.feedback import Feedback, Status
from mdteach.grading.keys import find
from mdteach.grading.magic import mark_cell
from mdteach.grading.questions import Question


def main(job: Path, log: Path) -> None:
    """Run the steps. Each is [its number, an exercise's id or None, code, whose retry it is]."""
    seed, course, learner, steps, verdicts = json.loads(job.read_text(encoding="utf-8"))
    names = {name for _, name, _, _ in steps if name}
    keys = {name: _key(name, learner, Path(course) if course else None) for name in names}
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    # Errors up to here are the instructor's to see. What the learner prints could fill a disk.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    with log.open("a", encoding="utf-8", buffering=1) as file:
        for number, name, code, retry_of in steps:
            if retry_of and verdicts.get(retry_of) != Status.ERROR:
                continue
            print(json.dumps([number]), file=file)
            # So that a learner who draws from a global generator is marked alike on every run.
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
            key = keys.get(name)
            if key is None or isinstance(key, Feedback):
                shell.run_cell(code)
                feedback = key
            else:
                rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
                feedback = mark_cell(key, code, shell, rng)
            if feedback:
                if verdicts.get(name) != Status.CORRECT:
                    verdicts[name] = feedback.status
                print(json.dumps([number, feedback.status, feedback.message]), file=file)
        print(json.dumps([None]), file=file)


def _key(name: str, learner: str | None, course: Path | None) -> Question | Feedback:
    """A key that fails on one learner's data leaves that one answer unmarked."""
    question = find(name, course)
    try:
        return as_asked_of(question, learner, course)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        return Feedback(Status.NOTED, f"The key of {name!r} fails on their data. {problem}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
