"""The files in a folder or a zip. Nothing is ever unpacked on to the disk."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mdteach.grading.bundles import MAX_BYTES
from mdteach.inputs.errors import DataError

CLUTTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
DEEPEST = 4  # zips inside zips
UTF8_FLAG = 0x800


@dataclass(frozen=True)
class File:
    """A file by the parts of its path. An empty folder's last part is empty."""

    parts: tuple[str, ...]
    size: int
    fetch: Callable[[], bytes]

    @property
    def name(self) -> str:
        """Without its folders."""
        return self.parts[-1]

    @property
    def is_zip(self) -> bool:
        """By its name, since Word's and Excel's files are zips too."""
        return self.name.lower().endswith(".zip")

    def at(self, *parts: str) -> File:
        """The same file at another path."""
        return replace(self, parts=parts)

    def read(self) -> bytes:
        """Its content."""
        if self.size > MAX_BYTES:
            raise DataError(f"{self.name} is larger than {MAX_BYTES:,} bytes.")
        try:
            return self.fetch()
        except Exception as error:  # zipfile has many ways to say that a file is damaged
            raise DataError(f"{self.name} cannot be read: {error}.") from None


def on_disk(path: Path, name: str) -> File:
    """A file that is to be known by this relative path."""
    return File(_parts(name), path.stat().st_size, path.read_bytes)


def in_folder(folder: Path, skip: Collection[Path]) -> list[File]:
    """All that is not hidden, and not in a place to skip."""
    files, skipped = [], {path.resolve() for path in skip}
    for entry in sorted(folder.iterdir()):
        if entry.resolve() in skipped or _is_hidden(entry.name):
            continue
        paths = sorted(entry.rglob("*")) if entry.is_dir() else [entry]
        found = [
            on_disk(path, path.relative_to(folder).as_posix())
            for path in paths
            if path.is_file() and skipped.isdisjoint([path.resolve(), *path.resolve().parents])
        ]
        files += _visible(found) or [File((*_parts(entry.name), ""), 0, bytes)] * entry.is_dir()
    return files


def in_zip(file: File) -> list[File]:
    """Its members that are not hidden, by their paths inside it."""
    content = io.BytesIO(file.read())
    try:
        archive = zipfile.ZipFile(content)
    except Exception as error:
        raise DataError(f"{file.name} cannot be read as a zip: {error}.") from None
    return _visible(
        [
            File(_parts(_name_of(member)), member.file_size, partial(archive.read, member))
            for member in archive.infolist()
            if not member.filename.endswith(("/", "\\"))
        ]
    )


def _name_of(member: zipfile.ZipInfo) -> str:
    """Many programs write names in UTF-8 without saying so."""
    if not member.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _parts(name: str) -> tuple[str, ...]:
    """Windows may write backslashes, which stay in the names when another system unzips them."""
    text = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    return tuple(part for part in re.split(r"[/\\]", text) if part not in ("", ".", ".."))


def _visible(files: list[File]) -> list[File]:
    return [file for file in files if file.parts and not any(map(_is_hidden, file.parts))]


def _is_hidden(part: str) -> bool:
    # Moodle needs two names, so a learner who has one is often given a full stop as the other.
    return part in CLUTTER or (part.startswith(".") and not part.startswith((". ", ".\\")))
