"""The small JSON files that a workspace keeps about itself."""

import json
import os
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

STATE_FOLDER = ".mdteach"


class StorageError(Exception):
    """A stored file cannot be used. It has been left as it is."""


def typed_path(text: str) -> Path:
    """A path from the command line, which then holds wherever the process moves."""
    return Path(text).expanduser().absolute()


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a crash leaves either the old one or the new one, whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def files_in(root: Path, folder: str = "") -> dict[str, bytes]:
    """What a folder holds, by path from the root, without hidden files and Python's cache."""
    paths = (path.relative_to(root) for path in sorted((root / folder).rglob("*")))
    return {
        path.as_posix(): (root / path).read_bytes()
        for path in paths
        if (root / path).is_file()
        and not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    }


class Record:
    """A file of the form {"format": version, section: {name: text}}."""

    def __init__(self, path: Path, section: str, version: int) -> None:
        self.path, self.section, self.version = path, section, version

    def locked(self) -> FileLock:
        """Hold this while reading and then writing, as several kernels may share the file."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path.with_suffix(".lock"), timeout=10)

    def read(self) -> dict[str, str]:
        """The entries: none, if there is no file yet."""
        if not self.path.exists():
            return {}
        damaged = StorageError(
            f"{self.path} is damaged. Restore it, or move it away to start afresh."
        )
        try:
            stored: Any = json.loads(self.path.read_bytes())
            if stored["format"] > self.version:
                raise StorageError(
                    f"{self.path} was written by a newer mdteach. Upgrade to use it."
                )
            entries = dict(stored[self.section])
        except ValueError, KeyError, TypeError:
            raise damaged from None
        if not all(isinstance(value, str) for value in entries.values()):
            raise damaged
        return entries

    def write(self, entries: dict[str, str]) -> None:
        """Replace the entries."""
        stored = {"format": self.version, self.section: entries}
        write_atomically(self.path, json.dumps(stored, indent=1, sort_keys=True).encode())
