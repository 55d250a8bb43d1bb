"""The editions that are notebooks: for a learner, with solutions, and for presenting."""

import json
from collections.abc import Callable
from pathlib import Path

from mdteach.editions.slides import as_slides
from mdteach.grading.keys import find
from mdteach.workspace.folder import Changes, course_files, update_workspace
from mdteach.workspace.notebook_cells import Cell, exercise_in, source_of, tags_of
from mdteach.workspace.outline import course_root
from mdteach.workspace.storage import STATE_FOLDER, StorageError, write_atomically


def for_learners(cells: list[Cell]) -> list[Cell]:
    """Without the speaker notes."""
    return [cell for cell in cells if "notes" not in tags_of(cell)]


def with_solutions(cells: list[Cell]) -> list[Cell]:
    """With each answer cell holding its worked solution."""
    return [
        cell | {"source": f"%%exercise {found[0]}\n{find(found[0]).worked().code}"}
        if cell["cell_type"] == "code" and (found := exercise_in(source_of(cell)))
        else cell
        for cell in for_learners(cells)
    ]


def for_presenting(cells: list[Cell]) -> list[Cell]:
    """A lesson as the slides of its workshop sections, and any other notebook as it is."""
    return (
        as_slides(cells, lambda name: find(name).worked().code)
        if any("workshop" in tags_of(cell) for cell in cells)
        else for_learners(cells)
    )


EDITIONS: dict[str, Callable[[list[Cell]], list[Cell]]] = {
    "learner": for_learners,
    "solutions": with_solutions,
    "live": for_presenting,
}


def edition_files(edition: str) -> dict[str, bytes]:
    """Everything in an edition, by relative path."""
    files = course_files(course_root())
    for name in (name for name in files if name.endswith(".ipynb")):
        notebook = json.loads(files[name])
        notebook["cells"] = EDITIONS[edition](notebook["cells"])
        files[name] = (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()
    return files


def build_edition(folder: Path, edition: str | None) -> Changes:
    """Write an edition, or bring up to date the one that the folder already holds."""
    marker = folder / STATE_FOLDER / "edition"
    held = marker.read_text().strip() if marker.is_file() else None
    if held and (held not in EDITIONS or edition not in (None, held)):
        raise StorageError(f"It holds the {held} edition. Choose another folder.")
    edition = edition or held or "learner"
    changes = update_workspace(folder, edition_files(edition))
    write_atomically(marker, edition.encode())
    return changes
