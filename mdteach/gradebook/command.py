"""The arguments of `mdteach grade`. Every command imports this file, so it loads little."""

import argparse
import os
from pathlib import Path

from mdteach.workspace.storage import typed_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the command's options."""
    add = parser.add_argument
    add(
        "folder",
        metavar="DOWNLOAD",
        help="Canvas's or Moodle's, zipped or not; or a folder with a file or subfolder a learner",
    )
    add("-o", "--output", type=typed_path, default="gradebook.csv", help="default: %(default)s")
    add("--course", type=typed_path, metavar="DIR", help="your own course, with its private keys")
    add(
        "--roster",
        type=typed_path,
        action="append",
        default=[],
        metavar="FILE",
        help="Canvas's gradebook export, Moodle's grading worksheet or a list; may be repeated",
    )
    add(
        "--notebook",
        "--module",
        action="append",
        default=[],
        metavar="NUMBER",
        help="mark only this one: 2, 2.1, A2, or the name of one of yours; may be repeated",
    )
    add("--update", action="store_true", help="add your marks, and run only work that is new")
    add("--overwrite", action="store_true", help="run everything again, and replace the gradebook")
    add("--seed", type=int, help="for functions' inputs (default: your course's seed, or 0)")
    add("--seconds", type=float, default=60, help="for each cell (default: %(default)s)")
    add("--memory", type=int, default=2000, help="megabytes a learner (default: %(default)s)")
    add("--jobs", type=int, default=min(os.cpu_count() or 1, 4), help="learners at once")


def run(folder: Path, options: argparse.Namespace) -> str:
    """Mark the class, and say where the results are."""
    from mdteach.gradebook.marking import grade

    return grade(folder, options)
