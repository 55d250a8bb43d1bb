"""What was asked: each notebook as it was handed out, and its questions."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mdteach.editions.navigation import with_footer
from mdteach.editions.own_course import own_cells
from mdteach.grading.keys import questions
from mdteach.grading.questions import Prediction, Question, Written
from mdteach.workspace.notebook_cells import exercise_in, source_of, tags_of
from mdteach.workspace.outline import Notebook, course_root, notebooks


class Cell(NamedTuple):
    """All of a cell that marking reads. Outputs count for nothing."""

    is_code: bool
    source: str
    id: str = ""

    @property
    def answers(self) -> str | None:
        """The id on its `%%exercise` line."""
        return found[0] if self.is_code and (found := exercise_in(self.source)) else None


@dataclass(frozen=True)
class Item:
    """A question, and the cells that were handed out with it. `at` is None if it has no cell."""

    question: Question
    notebook: Notebook
    cells: list[Cell]
    at: int | None

    @property
    def out_of(self) -> int:
        """A mark for each point of a rubric, or else one."""
        return max(len(self.question.rubric), 1) if isinstance(self.question, Written) else 1

    @property
    def heading(self) -> str:
        """That of the section which asks it."""
        found = re.findall(r"(?m)^#{2,6} +(.+?)[ #]*$", "\n".join(self._text_before()))
        return re.sub(r"\*\*|\$", "", found[-1]) if found else f"Question `{self.question.id}`"

    @property
    def prompt(self) -> str:
        """The question, in Markdown."""
        last = "".join(self._text_before()[-1:])
        return getattr(self.question, "prompt", "") or re.sub(r"\A#+ .*\n*", "", last)

    def gave(self, cell: Cell) -> bool:
        """Whether a learner's cell is one of these, with nothing of theirs in it."""
        if not cell.is_code:  # whose words an upgrade may have changed since
            return any(c.source == cell.source or (c.id and c.id == cell.id) for c in self.cells)
        # The instructor may have filled in an answer since, and a learner's may be the same.
        return cell.source in code_of(self.cells) and (not cell.answers or "..." in cell.source)

    def _text_before(self) -> list[str]:
        return [cell.source for cell in self.cells[: self.at or 0] if not cell.is_code]


def cells_in(content: bytes) -> list[Cell]:
    """The cells of a notebook's file."""
    return [_cell(cell) for cell in json.loads(content)["cells"]]


def code_of(cells: list[Cell]) -> list[str]:
    """The text of the code cells."""
    return [cell.source for cell in cells if cell.is_code]


def items_of(course: Path | None) -> dict[str, Item]:
    """Every question that can earn a mark, by id, in the order they are asked.

    A quick check cannot, since its answer is not saved in the notebook.
    """
    items = []
    for notebook in notebooks(course):
        cells = _handed_out(notebook, course)
        places = {cell.answers: k for k, cell in enumerate(cells)}
        code = "\n".join(code_of(cells))
        asked = [
            Item(question, notebook, cells, places.get(name))
            for name, question in questions(notebook.number, course=course).items()
            if not isinstance(question, Prediction)
            and (name in places or not re.search(rf"quiz\(\s*.{re.escape(name)}['\"]", code))
        ]
        items += sorted(asked, key=lambda item: len(item.cells) if item.at is None else item.at)
    return {item.question.id: item for item in items}


def _handed_out(notebook: Notebook, course: Path | None) -> list[Cell]:
    """Without an edition's checks, so that a draft of next week's work cannot stop the marking."""
    if course and notebook.is_own:
        stored = own_cells(notebook, course)
    else:
        stored = json.loads((course_root() / notebook.path).read_bytes())["cells"]
    stored = with_footer(stored, notebook, course) if course else stored
    return [_cell(cell) for cell in stored if "notes" not in tags_of(cell)]


def _cell(stored: dict[str, Any]) -> Cell:
    return Cell(stored["cell_type"] == "code", source_of(stored), str(stored.get("id", "")))
