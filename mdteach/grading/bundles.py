"""Carry a learner's work from one computer, or one Binder session, to another."""

import io
import json
import os
import re
import zipfile
from collections.abc import Callable
from datetime import datetime
from itertools import chain
from os import PathLike
from pathlib import Path, PurePosixPath

from mdteach.grading.feedback import Note, Status
from mdteach.grading.progress_file import progress_record, remember
from mdteach.inputs.errors import DataError
from mdteach.workspace.folder import (
    cells_of,
    digest,
    find_workspace,
    manifest_of,
    spare_name,
    work_in,
)
from mdteach.workspace.outline import OWN, START_PAGE
from mdteach.workspace.storage import STATE_FOLDER, Record, write_atomically

FORMAT = 1
CONTENTS, PREFIX = "bundle.json", "mdteach-work"
MAX_BYTES = 500_000_000
UPLOAD = "Upload your bundle with the arrow in the file browser."


def bundle() -> Note:
    """Put your progress, and each notebook that you have changed or added, in one zip file.

    Save your notebooks first. Data files are left out, so that none is handed in by accident.

    Examples
    --------
    >>> import mdteach as md
    >>> import contextlib, tempfile
    >>> from mdteach.cli import main
    >>> folder = tempfile.mkdtemp()
    >>> _ = main(["start", folder, "--no-launch"])
    Your course is in ...
    >>> with contextlib.chdir(folder):
    ...     md.bundle()
    Your progress and the notebooks that you have changed (0) are in ...
    """
    folder, file = find_workspace(), io.BytesIO()
    if not manifest_of(folder).read():
        raise DataError(
            "This is not a course folder. Run md.bundle() from a notebook that mdteach start made."
        )
    names, is_untouched = [], _untouched_in(folder)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            CONTENTS, json.dumps({"format": FORMAT, "answers": progress_record().read()})
        )
        for path in sorted(folder.rglob("*.ipynb")):
            name, content = path.relative_to(folder).as_posix(), path.read_bytes()
            if _is_plain(name) and not is_untouched(name, content):
                archive.writestr(name, content)
                names.append(name)
    target = folder / f"{PREFIX}-{datetime.now():%Y-%m-%d-%H%M%S}.zip"
    target = spare_name(target, "") if target.exists() else target
    write_atomically(target, file.getvalue())
    made_here = _made_in(folder)
    made_here.write(made_here.read() | {target.name: digest(file.getvalue())})
    return Note(
        f"Your progress and the notebooks that you have changed ({len(names)}) are in "
        f"`{target.name}`, in the top folder. Right-click it in the file browser, and choose "
        "Download."
    )


def restore(path: str | PathLike[str] | None = None) -> Note:
    """Bring back a bundle: by default, the latest one that you have uploaded to this workspace.

    A notebook that you have changed here is kept, and the bundle's version goes beside it.

    Examples
    --------
    >>> import mdteach as md
    >>> import contextlib, tempfile
    >>> from mdteach.cli import main
    >>> folder = tempfile.mkdtemp()
    >>> _ = main(["start", folder, "--no-launch"])
    Your course is in ...
    >>> with contextlib.chdir(folder):
    ...     _ = md.bundle()
    ...     md.restore()
    Restored your progress (0 answers) and your notebooks (0) from ...
    """
    folder = find_workspace()
    file = _named(folder, Path(path).expanduser()) if path else _latest_upload(folder)
    answers, files = read_bundle(file)
    is_untouched, restored, remarks = _untouched_in(folder), 0, []
    # JupyterLab would save its open copy of these over ours.
    in_use = (folder / START_PAGE, Path(os.environ.get("JPY_SESSION_NAME", "")))
    for name, content in files.items():
        target = folder / name
        present = target.read_bytes() if os.path.lexists(target) else None
        if present is not None:
            if is_untouched(name, content) or work_in(present) == work_in(content):
                continue
            if target in in_use or not is_untouched(name, present):
                why = f"`{name}` is open" if target in in_use else f"You had changed `{name}`"
                target = spare_name(target, "restored")
                remarks.append(f"{why}, so the bundle's version is beside it, as `{target.name}`.")
        write_atomically(target, content)
        restored += 1
    for name, status in (answers or {}).items():
        remember(name, status)
    if answers is None:
        remarks.append(f"It has no `{CONTENTS}`, so it holds no progress.")
    if restored:
        remarks.append(
            "If one of those notebooks is open, choose File ▸ Reload Notebook from Disk."
        )
    what = "" if answers is None else f"your progress ({len(answers)} answers) and "
    return Note(
        "\n".join([f"Restored {what}your notebooks ({restored}) from `{file.name}`.", *remarks])
    )


def read_bundle(path: Path) -> tuple[dict[str, Status] | None, dict[str, bytes]]:
    """The progress, if any, and the notebooks in a bundle. A plain zip of notebooks will do."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = _members(archive)
            if sum(member.file_size for member in members.values()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
            files = {name: archive.read(member) for name, member in members.items()}
        if not files:
            raise ValueError("it holds neither notebooks nor progress")
        if CONTENTS not in files:
            return None, files
        stored = json.loads(files.pop(CONTENTS))
        if stored["format"] > FORMAT:
            raise ValueError("a newer mdteach made it, so upgrade")
        return {name: Status(status) for name, status in stored["answers"].items()}, files
    except Exception as error:  # zipfile has many ways to say that a file is damaged
        raise DataError(f"{path.name} cannot be read as a bundle: {error}.") from None


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their place in a workspace. Unzipping and zipping again puts a folder around them."""
    named = {m.filename.replace("\\", "/"): m for m in archive.infolist()}
    named = {
        name: member
        for name, member in named.items()
        if _is_plain(name) and (name.endswith(".ipynb") or name.split("/")[-1] == CONTENTS)
    }
    landmarks = [
        re.match(rf"(.*/)?({CONTENTS}$|lessons/|exercises/|{OWN}/)", name) for name in named
    ]
    root = min((found[1] or "" for found in landmarks if found), key=len, default="")
    found = {name.removeprefix(root): member for name, member in named.items()}
    if any(name.endswith(f"/{CONTENTS}") for name in found) or len(found) < len(named):
        raise ValueError("it holds several bundles")
    return found


def _named(folder: Path, path: Path) -> Path:
    """Uploads land in whichever folder the file browser was showing."""
    anywhere = (p for p in folder.rglob("*") if p.name == str(path))
    for found in chain([path, folder / path], anywhere):
        if found.is_file():
            return found
    raise DataError(f"There is no file {str(path)!r} in {folder}. {UPLOAD}")


def _latest_upload(folder: Path) -> Path:
    made_here = _made_in(folder).read()
    found = [path for path in folder.rglob("*.zip") if _is_bundle(path)]
    if not found:
        raise DataError(f"There is no bundle here. {UPLOAD}")
    return max(found, key=lambda path: (path.name not in made_here, path.stat().st_mtime))


def _is_bundle(path: Path) -> bool:
    if not path.name.startswith(PREFIX) and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith(CONTENTS) for name in archive.namelist())
    return path.name.startswith(PREFIX)


def _made_in(folder: Path) -> Record:
    return Record(folder / STATE_FOLDER / "bundles.json", "made", FORMAT)


def _untouched_in(folder: Path) -> Callable[[str, bytes], bool]:
    """A test of whether a notebook's cells are those that were delivered."""
    delivered, cells = manifest_of(folder).read(), cells_of(folder).read()
    return lambda name, content: (
        digest(content) == delivered.get(name) or work_in(content) == cells.get(name)
    )


def _is_plain(name: str) -> bool:
    """Whether a path stays inside its folder, and is not hidden."""
    parts = PurePosixPath(name).parts
    return not any(
        part.startswith((".", "/", "__MACOSX")) or "\\" in part or ":" in part for part in parts
    )
