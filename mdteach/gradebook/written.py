"""Written answers, and the sheets in which the instructor marks them.

A sheet is never written twice. Answers that come later go in a new one.
"""

import glob
import inspect
import json
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mdteach.gradebook.downloads import Learner
from mdteach.gradebook.papers import Cell, Item
from mdteach.gradebook.sheets import as_csv, as_text, number_in, read_sheet
from mdteach.gradebook.submissions import Work
from mdteach.inputs.errors import DataError, listing
from mdteach.workspace.folder import digest
from mdteach.workspace.notebook_cells import exercise_in
from mdteach.workspace.storage import write_atomically

COLUMNS = ("question", "learner", "id", "mark", "out of", "comment", "code")


@dataclass
class Answer:
    """What a learner wrote, and what the instructor made of it."""

    learner: Learner
    item: Item
    text: str
    mark: float | None = None
    comment: str = ""
    listed: bool = False  # in a sheet

    @property
    def code(self) -> str:
        """Ties a mark to these very words. Unlike an ID, no spreadsheet takes it for a number."""
        whose = [self.learner.key, self.item.question.id, self.text]
        return f"w{digest(json.dumps(whose).encode())[:12]}"


def answer_in(work: list[Work], item: Item) -> str:
    """What was written, in every copy. No code is run, so a slip in the quotes loses nothing."""
    texts = []
    for each in work:
        for cell, after in zip(each.cells, [*each.cells[1:], Cell(True, "")], strict=True):
            if cell.answers == item.question.id:
                typed = "" if item.gave(cell) else _words(cell.source)
                beneath = "" if after.is_code or item.gave(after) else after.source.strip()
                texts.append(typed or beneath)
    return "\n\nIn another copy:\n".join(dict.fromkeys(filter(None, texts)))


def sheets_of(output: Path) -> list[Path]:
    """Those that exist beside this gradebook."""
    found = output.parent.glob(f"{glob.escape(output.stem)}-written*.csv")
    return sorted(p for p in found if re.fullmatch(r"-written(-\d+)?", p.stem[len(output.stem) :]))


def read_marks(output: Path, answers: list[Answer]) -> tuple[set[str], list[str]]:
    """Give the answers their marks. Return the questions that have any, and what to say."""
    by_code, begun, unused = {answer.code: answer for answer in answers}, set(), []
    for path in sheets_of(output):
        header, *rows = read_sheet(path) or [[]]
        if not {"mark", "code"} <= set(header):
            raise DataError(f"{path.name} has lost its column 'mark' or 'code'. Restore it.")
        for line, row in enumerate(rows, start=2):
            cells = {name: cell.strip() for name, cell in zip(header, row, strict=True)}
            if answer := by_code.get(cells["code"]):
                _enter(answer, cells, f"Row {line} of {path.name}")
            elif cells["mark"]:
                unused.append(f"{path.name}, row {line}")
            if cells["mark"]:
                begun.add(answer.item.question.id if answer else cells.get("question", ""))
    said = f"These marks are not used, as their answers have changed or gone: {listing(unused, 4)}."
    return begun, [said] if unused else []


def write_sheet(output: Path, answers: list[Answer]) -> Path | None:
    """A new sheet for the answers that are in none, if there are any."""
    rows = [
        [a.item.question.id, a.learner.name, a.learner.id, "", str(a.item.out_of), "", a.code]
        for a in answers
        if not a.listed
    ]
    if not rows:
        return None
    names = (f"{output.stem}-written{f'-{k}' * (k > 1)}.csv" for k in count(1))
    path = next(path for path in map(output.with_name, names) if not path.exists())
    write_atomically(path, as_csv([COLUMNS, *([as_text(cell) for cell in row] for row in rows)]))
    return path


def _enter(answer: Answer, cells: dict[str, str], where: str) -> None:
    answer.listed, answer.comment = True, cells.get("comment") or answer.comment
    if not cells["mark"]:
        return
    mark = number_in(cells["mark"])
    if mark is None or not 0 <= mark <= answer.item.out_of:
        raise DataError(
            f"{where} has the mark {cells['mark']!r}. It must be from 0 to {answer.item.out_of}."
        )
    if answer.mark not in (None, mark):
        raise DataError(f"{where} marks an answer that already has {answer.mark:g}. Keep one.")
    answer.mark = mark


def _words(source: str) -> str:
    """What is between the quotes of `answer` or, if the cell holds anything more, all of it."""
    code = (exercise_in(source) or ("", source))[1].strip()
    quoted = re.fullmatch(r"""(?s)answer\s*=\s*r?(\"{3}|'{3}|"|'|)(.*)\1""", code)
    text = inspect.cleandoc(quoted[2] if quoted else code).strip()
    return text if text.strip(".… ") else ""
