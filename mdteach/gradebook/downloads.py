"""Say whose each file is, in a download from Canvas or Moodle or in a folder of one's own."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mdteach.gradebook.files import DEEPEST, File, in_folder, in_zip, on_disk
from mdteach.grading.bundles import CONTENTS
from mdteach.inputs.errors import DataError
from mdteach.workspace.outline import OWN, OWN_OUTLINE

CANVAS, MOODLE = "Canvas", "Moodle"
# After the learner come the upload's ID and its name, or the page that holds a typed answer.
UPLOAD = r"_(?:[1-9]\d*_(?=.)|(?=(?:text|link)\.html$))(?P<file>.+)"
LATE = r"(?P<late>(?i:late)_)?"
# A name may hold underscores, and a group's may end in a small number, as team_1 does.
NAME = r"(?P<name>[^\s.]*?(?:_\d\d?(?=_(?:LATE_)?\d{3,}_\d{3,}_))?)_"
NAMINGS = (
    (MOODLE, r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)"),
    ("", rf"{LATE}(?P<id>anon_[A-Za-z\d]{{5}}){UPLOAD}"),  # Canvas, which then hides its IDs
    (CANVAS, rf"{NAME}{LATE}(?P<id>[1-9]\d*){UPLOAD}"),
)
IN_A_WORKSPACE = (CONTENTS, "lessons", "exercises", OWN, OWN_OUTLINE)
ENDINGS = r"(?i)(\.ipynb)?(\.\w+)?$"


@dataclass
class Learner:
    """A learner or a group, and what they handed in. The `key` is the same with any roster."""

    key: str
    name: str
    id: str
    system: str = ""
    files: list[File] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)  # any further ones, from a roster
    rows: list[list[str]] = field(default_factory=list)  # theirs, in Canvas's or Moodle's roster
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # for the instructor alone

    @property
    def label(self) -> str:
        """The name, and the ID if that says more."""
        return self.name if self.id in self.name else f"{self.name} ({self.id})"


class Naming(NamedTuple):
    """What the name of a file or a folder says."""

    system: str
    name: str
    id: str
    file: str
    late: bool


def learners_in(path: Path, skip: Collection[Path]) -> tuple[list[Learner], list[str]]:
    """Everyone who handed something in, and the files that are nobody's."""
    files = _downloads_opened(_files(path, skip), DEEPEST)
    named = _namings(files)
    learners: dict[tuple[str, str], Learner] = {}
    strays = []
    for file in files:
        top, *rest = file.parts
        if naming := named.get(top):
            file = file.at(*filter(None, [naming.file]), *rest) if naming.file or rest else file
        elif rest or _may_be_work(file, among_named=bool(named)):
            name = top if rest else re.sub(ENDINGS, "", top, count=1)
            naming = Naming("", name, name, "", False)
        else:
            strays.append(top)
            continue
        system, name, number, _, late = naming
        learner = learners.setdefault((system, number), Learner(number, name, number, system))
        learner.files.append(file)
        if late:
            learner.notes[:] = ["Canvas records it as late."]
    return sorted(learners.values(), key=lambda learner: learner.label.casefold()), strays


def _files(path: Path, skip: Collection[Path]) -> list[File]:
    if not path.exists():
        raise DataError("There is no such folder or file.")
    if path.is_dir():
        files = in_folder(path, skip)
    else:
        file = on_disk(path, path.name)
        files = _unwrapped(in_zip(file)) if file.is_zip else [file]
    return [file.at(path.stem, *file.parts) for file in files] if _is_workspace(files) else files


def _downloads_opened(files: list[File], depth: int) -> list[File]:
    """With each zip or subfolder that holds a whole class replaced by what it holds."""
    by_top: dict[str, list[File]] = defaultdict(list)
    for file in files:
        by_top[file.parts[0]].append(file)
    opened = []
    for top, group in by_top.items():
        inside = [file.at(*file.parts[1:]) for file in group if file.parts[1:] and file.name]
        if not inside and group[0].is_zip and not _naming(top):
            with suppress(DataError):  # it is then reported as a learner's
                inside = in_zip(group[0])
        inside = _unwrapped(inside)
        is_class = depth > 0 and not _naming(top) and _is_a_class(top, inside)
        opened += _downloads_opened(inside, depth - 1) if is_class else group
    return opened


def _is_a_class(name: str, files: list[File]) -> bool:
    """One learner's files could be named as Canvas's are, but hardly after two people."""
    found = _namings(files).values()
    return (
        any(naming.system == MOODLE for naming in found)
        or len({naming.name for naming in found}) > 1
        or (name.lower().startswith("submissions") and bool(files) and not _is_workspace(files))
    )


def _unwrapped(files: list[File]) -> list[File]:
    """Without the folder that zipping a folder puts around everything."""
    tops = {file.parts[0] for file in files}
    if len(tops) != 1 or _naming(*tops) or _is_workspace(files):
        return files
    inside = [file.at(*file.parts[1:]) for file in files if file.parts[1:]]
    return files if len(inside) < len(files) or _is_workspace(inside) else _unwrapped(inside)


def _is_workspace(files: list[File]) -> bool:
    return any(file.parts[0] in IN_A_WORKSPACE for file in files)


def _namings(files: list[File]) -> dict[str, Naming]:
    """A number that follows several names, as a year would, is no ID."""
    found = {top: naming for file in files if (naming := _naming(top := file.parts[0]))}
    names = defaultdict(set)
    for naming in found.values():
        names[naming.id].add(naming.name)
    return {top: n for top, n in found.items() if n.system == MOODLE or len(names[n.id]) == 1}


def _naming(top: str) -> Naming | None:
    for system, pattern in NAMINGS:
        if match := re.fullmatch(pattern, top):
            said = match.groupdict()
            name, number = said.get("name") or said["id"] or top, said["id"]
            return Naming(system, name, number or name, said["file"], bool(said.get("late")))
    return None


def _may_be_work(file: File, among_named: bool) -> bool:
    """Beside a download's files, only a notebook or a zip is taken for another learner's."""
    if among_named:
        return file.is_zip or ".ipynb" in file.name.lower()
    return not file.name.lower().endswith((".csv", ".xlsx"))
