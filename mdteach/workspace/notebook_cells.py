"""Read the cells of a notebook that has been loaded as plain JSON."""

import re
from typing import Any

Cell = dict[str, Any]


def new_cell(kind: str, name: str, source: str) -> Cell:
    """A cell that has not been run."""
    cell = {"cell_type": kind, "id": name, "metadata": {}, "source": source}
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell


def source_of(cell: Cell) -> str:
    """Its text."""
    return "".join(cell["source"])


def tags_of(cell: Cell) -> list[str]:
    """Its tags."""
    return list(cell["metadata"].get("tags", []))


def exercise_in(source: str) -> tuple[str, str] | None:
    """The id and the code of an answer cell, or None for any other."""
    match = re.search(r"^[ \t]*%%exercise[ \t]+(\S+).*\n?", source, flags=re.M)
    return (match[1], source[: match.start()] + source[match.end() :]) if match else None


class CellError(Exception):
    """Something is wrong with a cell. Whoever knows its notebook says where it is."""

    def __init__(self, cell: Cell, problem: str) -> None:
        super().__init__(problem)
        self.cell = cell
