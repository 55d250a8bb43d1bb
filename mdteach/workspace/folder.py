"""Copy the course to a learner's folder, and keep it up to date without touching their work."""

import hashlib
import json
import os
import re
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from mdteach.workspace.notebook_cells import Cell, source_of
from mdteach.workspace.outline import OUTLINE, OWN, OWN_OUTLINE, PRIVATE, PUBLIC, course_root
from mdteach.workspace.storage import STATE_FOLDER, Record, StorageError, files_in, write_atomically

FORMAT = 1
# The course's matrices are small, and extra BLAS threads make them many times slower.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
HOUSEKEEPING = re.compile(r"(?m)^(import mdteach as md|(# )?md\.(bundle|restore)\(.*\))\s*$")


@dataclass
class Changes:
    """What bringing a workspace up to date did, by relative path."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # the learner has changed these
    beside: dict[str, str] = field(default_factory=dict)  # kept, and where the newer version went


def course_files(root: Path) -> dict[str, bytes]:
    """The source of what a workspace holds. The answer keys stay in the package."""
    files = files_in(root, "lessons") | files_in(root, "exercises") | files_in(root, "course")
    return {name: content for name, content in files.items() if "/keys/" not in name}


def update_workspace(
    folder: Path, files: dict[str, bytes], tidied: tuple[str, ...] = ()
) -> Changes:
    """Add what is absent, and replace a file only if it is as it was delivered.

    In the `tidied` folders, such a file is removed once it is no longer part of the course.
    """
    if folder.resolve() == course_root().resolve() or (folder / "exercises/keys").is_dir():
        raise StorageError(
            f"{folder} holds the course's source. Choose another folder for your work."
        )
    manifest = manifest_of(folder)
    changes = Changes()
    with manifest.locked():
        delivered, cells = manifest.read(), cells_of(folder).read()
        for name, content in files.items():
            _deliver(folder, name, content, delivered.get(name), cells.get(name), changes)
            delivered[name], cells[name] = digest(content), work_in(content)
        for name in [name for name in delivered if name.startswith(tidied) and name not in files]:
            if not (folder / name).is_file():
                continue
            present = (folder / name).read_bytes()
            if digest(present) == delivered[name] or _only_opened(present, cells.get(name)):
                (folder / name).unlink()
                changes.removed.append(name)
            else:
                changes.kept.append(name)
        manifest.write(delivered)
        cells_of(folder).write(cells)
    return changes


def manifest_of(folder: Path) -> Record:
    """The fingerprint of each file as it was delivered."""
    return Record(folder / STATE_FOLDER / "workspace.json", "delivered", FORMAT)


def cells_of(folder: Path) -> Record:
    """The fingerprint of each notebook's cells as they were delivered."""
    return Record(folder / STATE_FOLDER / "cells.json", "delivered", FORMAT)


def work_in(content: bytes) -> str:
    """A fingerprint of what is written in a notebook, which opening or running it leaves alone."""
    cells = _cells(content)
    written = (HOUSEKEEPING.sub("", source_of(cell)).strip() for cell in cells)
    return digest(json.dumps(list(filter(None, written))).encode() if cells else content)


def _cells(content: bytes) -> list[Cell]:
    try:
        return [cell for cell in json.loads(content)["cells"] if "source" in cell]
    except ValueError, KeyError, TypeError:  # not a notebook
        return []


def find_workspace() -> Path:
    """The workspace that the current folder is in, or else the current folder."""
    here = Path.cwd()
    folders = (here, *here.parents)
    return next((f for f in folders if (f / OUTLINE).is_file() or _holds_a_course(f)), here)


def find_course() -> Path | None:
    """That workspace, if it follows an instructor's outline."""
    return folder if _holds_a_course(folder := find_workspace()) else None


def _holds_a_course(folder: Path) -> bool:
    """Other programs have a course.toml too."""
    return (folder / OWN_OUTLINE).is_file() and any(
        (folder / f).is_dir() for f in (OWN, PUBLIC, PRIVATE)
    )


def _deliver(
    folder: Path, name: str, content: bytes, last: str | None, cells: str | None, changes: Changes
) -> None:
    path = folder / name
    if not os.path.lexists(path):
        write_atomically(path, content)
        changes.added.append(name)
        return
    present = path.read_bytes() if path.is_file() else b"not a file"
    only_opened = _only_opened(present, cells)
    if present == content or (only_opened and last == digest(content)):
        return
    if digest(present) == last or only_opened:
        write_atomically(path, content)
        changes.updated.append(name)
        return
    changes.kept.append(name)
    if last != digest(content):
        spare = spare_name(path, "new")
        write_atomically(spare, content)
        changes.beside[name] = spare.name


def _only_opened(present: bytes, cells: str | None) -> bool:
    return work_in(present) == cells and not any(cell.get("outputs") for cell in _cells(present))


def remove_unchanged(folder: Path, written: dict[str, str]) -> None:
    """Delete the files that still have the fingerprints that they were written with."""
    for name, fingerprint in written.items():
        if (folder / name).is_file() and digest((folder / name).read_bytes()) == fingerprint:
            (folder / name).unlink()


def spare_name(path: Path, word: str) -> Path:
    """A name beside this one that nothing has yet: NAME.word.EXT, NAME.word2.EXT, and so on."""
    names = (f"{path.stem}.{word}{k if k > 1 or not word else ''}{path.suffix}" for k in count(1))
    return next(p for p in map(path.with_name, names) if not os.path.lexists(p))


def digest(content: bytes) -> str:
    """A fingerprint of a file."""
    return hashlib.sha256(content).hexdigest()
