"""The `mdteach` command."""

import argparse
import os
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from mdteach.editions.hosting import binder_badge, binder_link
from mdteach.editions.notebooks import EDITIONS, build_edition, build_handout
from mdteach.editions.own_course import new_course
from mdteach.gradebook import command as grading
from mdteach.inputs.errors import DataError
from mdteach.workspace.folder import ONE_THREAD, Changes
from mdteach.workspace.outline import OWN_OUTLINE, START_PAGE
from mdteach.workspace.storage import StorageError, typed_path

DEFAULT_FOLDER = "~/mdteach-course"


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = (parser := _parser()).parse_args(arguments[:split])
    if options.command != "start" and arguments[split + 1 :]:
        parser.error("only start takes arguments after --, which go to JupyterLab")
    folder = typed_path(options.folder)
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
    lines += [f"  removed  {name}" for name in changes.removed]
    lines += [
        f"  kept     {name} (the newer version is beside it, as {spare})"
        for name, spare in changes.beside.items()
    ]
    if len(lines) == 1:
        lines.append("Nothing is new.")
    if changes.kept:
        lines.append(f"Files that you have changed ({len(changes.kept)}) are as you left them.")
    return "\n".join(lines)


def _start(folder: Path, options: argparse.Namespace) -> str:
    return describe(folder, build_edition(folder, None, options.course))


def _new(folder: Path, options: argparse.Namespace) -> str:
    new_course(folder)
    return (
        f"Your course is in {folder}. Choose its lessons in {OWN_OUTLINE}, and then run:\n"
        f"  mdteach build learner handout --course {shlex.quote(options.folder)}"
    )


def _build(folder: Path, options: argparse.Namespace) -> str:
    course, address = options.course, options.address
    links = [binder_link(address), binder_badge(address)] if address else []
    if options.edition == "site":
        from mdteach.editions.site import build_site

        build_site(folder, options.mathjax, course, address)
        return f"The site is in {folder}. Its first page is index.html."
    if options.mathjax:
        raise DataError("Only the site takes --mathjax.")
    if course and options.edition == "learner":
        changes = build_handout(folder, course, address)
    elif course and address:
        raise DataError("Only the learner edition of your course, or its site, takes an address.")
    else:
        changes = build_edition(folder, options.edition, course)
    heading = ["Its link on Binder, and a badge in Markdown:"] if links else []
    return "\n".join([describe(folder, changes), *heading, *links])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mdteach", description="A course on missing-data methods."
    )
    parser.add_argument("--version", action="version", version=version("mdteach"))
    commands = parser.add_subparsers(dest="command", required=True)

    start = commands.add_parser(
        "start",
        help="copy the course to a folder and open it in JupyterLab",
        usage="mdteach start [DIR] [--course HANDOUT] [--no-launch] [-- JUPYTER_ARGS]",
        description="Copy the course to a folder and open it. Your changes are never overwritten.",
    )
    start.add_argument(
        "folder", metavar="DIR", nargs="?", default=DEFAULT_FOLDER, help="default: %(default)s"
    )
    start.add_argument(
        "--no-launch", action="store_true", help="copy the course, but do not open it"
    )
    start.add_argument(
        "--course", metavar="HANDOUT", type=typed_path, help="your instructor's handout"
    )
    start.set_defaults(run=_start, task="set up the course in")

    new = commands.add_parser("new", help="make a folder for a course of your own")
    new.add_argument("folder", metavar="DIR")
    new.set_defaults(run=_new, task="make a course in")

    build = commands.add_parser("build", help="write one edition of the course to a folder")
    build.add_argument("edition", choices=[*EDITIONS, "site"])
    build.add_argument("folder", metavar="DIR")
    build.add_argument("--course", type=typed_path, help="your own course, made by mdteach new")
    build.add_argument("--address", metavar="URL", help="its public repository, for a Binder link")
    build.add_argument(
        "--mathjax",
        metavar="FILE",
        help="for a site that works offline: a MathJax script to copy into it",
    )
    build.set_defaults(run=_build, task="build in")

    grade = commands.add_parser(
        "grade",
        help="mark a download from Canvas or Moodle, or a folder",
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
