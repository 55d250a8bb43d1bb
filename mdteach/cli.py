"""The `mdteach` command."""

import argparse
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from mdteach.editions.notebooks import EDITIONS, build_edition
from mdteach.gradebook import command as grading
from mdteach.inputs.errors import DataError
from mdteach.workspace.folder import ONE_THREAD, Changes
from mdteach.workspace.outline import START_PAGE
from mdteach.workspace.storage import StorageError

DEFAULT_FOLDER = "~/mdteach-course"


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = _parser().parse_args(arguments[:split])
    folder = Path(options.folder).expanduser().absolute()
    try:
        print(options.run(folder, options), flush=True)
    except (StorageError, DataError, OSError) as error:
        print(f"mdteach: cannot {options.task} {folder}: {error}", file=sys.stderr)
        return 1
    if options.command != "start" or options.no_launch:
        return 0
    return _launch(folder, arguments[split + 1 :])


def describe(folder: Path, changes: Changes) -> str:
    """Tell the learner what is new."""
    lines = [f"Your course is in {folder}"]
    lines += [f"  new      {name}" for name in changes.added]
    lines += [f"  updated  {name}" for name in changes.updated]
    lines += [
        f"  kept     {name} (the newer version is beside it, as {spare})"
        for name, spare in changes.beside.items()
    ]
    if len(lines) == 1:
        lines.append("Nothing is new.")
    if changes.kept:
        lines.append(f"Files that you have changed ({len(changes.kept)}) are as you left them.")
    return "\n".join(lines)


def _build(folder: Path, options: argparse.Namespace) -> str:
    if options.edition != "site":
        return describe(folder, build_edition(folder, options.edition))
    from mdteach.editions.site import build_site

    build_site(folder, options.mathjax)
    return f"The site is in {folder}. Its first page is index.html."


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mdteach", description="A course on missing-data methods."
    )
    parser.add_argument("--version", action="version", version=version("mdteach"))
    commands = parser.add_subparsers(dest="command", required=True)

    start = commands.add_parser(
        "start",
        help="copy the course to a folder and open it in JupyterLab",
        usage="mdteach start [DIR] [--no-launch] [-- JUPYTER_ARGS]",
        description="Copy the course to a folder and open it. Your changes are never overwritten.",
    )
    start.add_argument(
        "folder", metavar="DIR", nargs="?", default=DEFAULT_FOLDER, help="default: %(default)s"
    )
    start.add_argument(
        "--no-launch", action="store_true", help="copy the course, but do not open it"
    )
    start.set_defaults(run=_build, edition=None, task="set up the course in")

    build = commands.add_parser("build", help="write one edition of the course to a folder")
    build.add_argument("edition", choices=[*EDITIONS, "site"])
    build.add_argument("folder", metavar="DIR")
    build.add_argument(
        "--mathjax",
        metavar="FILE",
        help="for a site that works offline: a MathJax script to copy into it",
    )
    build.set_defaults(run=_build, task="build in")

    grade = commands.add_parser(
        "grade",
        help="mark a folder of notebooks and bundles",
        description="Rerun and mark each submission. This runs learners' code, and is no sandbox.",
    )
    grading.add_arguments(grade)
    grade.set_defaults(run=grading.run, task="grade")
    return parser


def _launch(folder: Path, jupyter_arguments: list[str]) -> int:
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        f"--LabApp.default_url=/lab/tree/{START_PAGE}",
        *jupyter_arguments,
    ]
    environment = ONE_THREAD | dict(os.environ)
    os.chdir(folder)
    if os.name == "posix":  # JupyterLab then receives Ctrl-C itself
        os.execve(sys.executable, command, environment)
    return subprocess.call(command, env=environment)
