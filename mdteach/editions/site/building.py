"""Gather the site's sources, run its notebooks, and have Sphinx make the pages."""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import nbformat

from mdteach.editions.notebooks import edition_files
from mdteach.editions.site.mathjax import copy_mathjax
from mdteach.editions.site.pages import own_pages
from mdteach.editions.site.running import make_static, run
from mdteach.editions.site.settings import conf_py
from mdteach.grading.feedback import Note
from mdteach.grading.keys import find, solution_code
from mdteach.inputs.errors import DataError
from mdteach.workspace.folder import digest, remove_unchanged
from mdteach.workspace.outline import PUBLIC, notebooks, title
from mdteach.workspace.storage import STATE_FOLDER, Record, StorageError, write_atomically


def build_site(
    folder: Path, mathjax: str | None = None, course: Path | None = None, address: str | None = None
) -> None:
    """Run the notebooks, and build the site. Any warning from Sphinx is an error.

    `course` is an instructor's own, and `address` is the git address that learners get it from.
    """
    if not (find_spec("myst_nb") and find_spec("sphinx_book_theme")):
        raise StorageError("The site needs Sphinx: install mdteach with its 'site' extra.")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / ".buildinfo").exists():
        raise StorageError("It holds files that are not a site. Choose an empty folder.")
    with tempfile.TemporaryDirectory() as scratch:
        source, pages = Path(scratch, "source"), Path(scratch, "pages")
        maths = copy_mathjax(Path(mathjax).expanduser(), source / "_static") if mathjax else {}
        files = edition_files("learner", course)
        added = own_pages(files, course, address) | {"conf.py": conf_py(title(course), maths)}
        files |= _static_notebooks(files, Path(scratch, "workspace"), course)
        _write({n: c for n, c in files.items() if not n.startswith(f"{PUBLIC}/")} | added, source)
        _sphinx(source, pages, Path(scratch, "trees"))
        _replace_site(folder, pages)


def _write(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        write_atomically(folder / name, content)


def _solution(name: str, course: Path | None) -> Note | None:
    return None if solution_code(name, course) is None else find(name, course).worked()


def _static_notebooks(
    files: dict[str, bytes], workspace: Path, course: Path | None
) -> dict[str, bytes]:
    """They run in a folder of their own, so that nothing they write becomes part of the site."""
    _write(files, workspace)
    solutions = partial(_solution, course=course)
    # An assessment has other data for each learner, so no one set of outputs is right.
    to_run = {notebook.path for notebook in notebooks(course) if not notebook.personal}

    def convert(name: str) -> tuple[str, bytes]:
        notebook = nbformat.read(workspace / name, 4)
        try:
            if name in to_run:
                run(notebook, workspace / name, solutions)
            make_static(notebook, name, solutions)
        except DataError as error:  # it asks a question that has no key
            raise StorageError(f"{name}: {error}") from None
        return name, nbformat.writes(notebook).encode()

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        return dict(pool.map(convert, [name for name in files if name.endswith(".ipynb")]))


def _sphinx(source: Path, pages: Path, trees: Path) -> None:
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "-d", trees, source, pages]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        problems = done.stderr.replace(f"{source}{os.sep}", "")
        raise StorageError(f"Sphinx found problems.\n{problems}")


def _replace_site(folder: Path, pages: Path) -> None:
    """A page that has left the course leaves the site, and the instructor's own files stay."""
    record = Record(folder / STATE_FOLDER / "site.json", "written", 1)
    remove_unchanged(folder, record.read())
    shutil.copytree(pages, folder, dirs_exist_ok=True)
    files = (path for path in pages.rglob("*") if path.is_file())
    record.write({path.relative_to(pages).as_posix(): digest(path.read_bytes()) for path in files})
