"""The editions that are notebooks: for a learner, with solutions, and for presenting."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mdteach.editions.hosting import hosting_files
from mdteach.editions.navigation import start_page, with_footer, without_links_to
from mdteach.editions.own_course import check_cells, check_ids, own_cells, public_files
from mdteach.editions.slides import as_slides
from mdteach.grading.keys import holds_private_keys, solution_code
from mdteach.inputs.errors import DataError
from mdteach.workspace.folder import Changes, course_files, update_workspace
from mdteach.workspace.notebook_cells import Cell, CellError, exercise_in, source_of, tags_of
from mdteach.workspace.outline import (
    OWN,
    OWN_OUTLINE,
    PUBLIC,
    START_PAGE,
    course_root,
    notebooks,
    settings,
)
from mdteach.workspace.storage import STATE_FOLDER, StorageError, write_atomically

SolutionOf = Callable[[str], str | None]


def for_learners(cells: list[Cell], solution_of: SolutionOf) -> list[Cell]:
    """Without the speaker notes."""
    return [cell for cell in cells if "notes" not in tags_of(cell)]


def with_solutions(cells: list[Cell], solution_of: SolutionOf) -> list[Cell]:
    """With each answer cell holding its worked solution, unless its key is private."""
    return [
        cell | {"source": f"%%exercise {found[0]}\n{code}"}
        if cell["cell_type"] == "code"
        and (found := exercise_in(source_of(cell)))
        and (code := solution_of(found[0]))
        else cell
        for cell in for_learners(cells, solution_of)
    ]


def for_presenting(cells: list[Cell], solution_of: SolutionOf) -> list[Cell]:
    """A lesson as the slides of its workshop sections, and any other notebook as it is."""
    edit = as_slides if any("workshop" in tags_of(cell) for cell in cells) else for_learners
    return edit(cells, solution_of)


EDITIONS = {"learner": for_learners, "solutions": with_solutions, "live": for_presenting}


def edition_files(
    edition: str, course: Path | None = None, only_ours: bool = False
) -> dict[str, bytes]:
    """Everything in an edition of our course, or of an instructor's, by relative path."""
    files = course_files(course_root())
    listed = {each.path: each for each in notebooks(course) if not (only_ours and each.is_own)}
    left_out = {each.path for each in notebooks()} - set(listed)
    blank = json.loads(files[START_PAGE])
    files = {name: content for name, content in files.items() if name not in left_out}
    if course and not only_ours:
        check_ids(course)
        files |= public_files(course)
    for name in (name for name in files if name.startswith("course/") and name.endswith(".md")):
        files[name] = without_links_to(left_out, files[name].decode(), name).encode()
    for name in [START_PAGE, *listed]:
        notebook = json.loads(files[name]) if name in files else blank
        own = course if name not in files else None
        cells = written = own_cells(listed[name], own) if own else notebook["cells"]
        try:
            if own and holds_private_keys(own):
                check_cells(cells, listed[name], own)
            if course:
                cells = _following(course, cells, name, left_out)
            cells = EDITIONS[edition](cells, partial(solution_code, course=course))
        except CellError as error:
            place = [cell["id"] for cell in written].index(error.cell["id"]) + 1
            opening = source_of(error.cell).strip().partition("\n")[0][:50]
            raise DataError(f"{name}, cell {place} ({opening!r}): {error}") from None
        text = json.dumps(notebook | {"cells": cells}, indent=1, ensure_ascii=False)
        files[name] = f"{text}\n".encode()
    return files


def _following(course: Path, cells: list[Cell], name: str, left_out: set[str]) -> list[Cell]:
    """A notebook whose links follow the course's outline."""
    if name == START_PAGE:
        return start_page(cells, course)
    notebook = next(each for each in notebooks(course) if each.path == name)
    return [
        cell | {"source": without_links_to(left_out, source_of(cell), name)}
        if cell["cell_type"] == "markdown"
        else cell
        for cell in with_footer(cells, notebook, course)
    ]


def build_edition(
    folder: Path,
    edition: str | None,
    course: Path | None = None,
    extra: dict[str, bytes] | None = None,
) -> Changes:
    """Write an edition, or bring up to date the edition and the course that the folder holds."""
    marker = folder / STATE_FOLDER / "edition"
    held = marker.read_text().strip() if marker.is_file() else None
    if held and (held not in EDITIONS or edition not in (None, held)):
        raise StorageError(f"It holds the {held} edition. Choose another folder.")
    edition = edition or held or "learner"
    if course and folder.resolve().is_relative_to((course / OWN).resolve()):
        raise StorageError(f"Everything in {OWN}/ is handed out. Choose another folder.")
    if (folder / OWN_OUTLINE).exists():
        if holds_private_keys(folder):
            raise StorageError("It holds a course's source. Choose another, and give --course.")
        if course and settings(course).get("id") != settings(folder).get("id"):
            raise StorageError("It holds another course. Choose another folder.")
        course = course or folder
    in_place = course is not None and course.resolve() == folder.resolve()
    # There the instructor's files are the learner's work, so only ours can be brought up to date.
    replaced = (
        "lessons/",
        "exercises/",
        "course/",
        *(() if in_place else (f"{OWN}/", f"{PUBLIC}/")),
    )
    files = edition_files(edition, course, only_ours=in_place) | (extra or {})
    changes = update_workspace(folder, files, replaced if course else ())
    write_atomically(marker, edition.encode())
    return changes


def build_handout(folder: Path, course: Path, address: str | None) -> Changes:
    """Write the learner's edition of an instructor's course, with what it needs to be hosted."""
    changes = build_edition(folder, "learner", course, hosting_files(course, address))
    if used := [name for name in changes.kept if name.endswith(".ipynb") or f"{PUBLIC}/" in name]:
        raise StorageError(
            f"These were changed or run there, and may hold your answers: {', '.join(used)}. "
            "Do not hand that folder out. Build into a new one."
        )
    return changes
