"""The arguments of `mdteach grade`. Every command imports this file, so it loads little."""

import argparse
import os
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the command's options."""
    add = parser.add_argument
    add("folder", metavar="DIR", help="a file or a subfolder for each learner")
    add("-o", "--output", default="gradebook.csv", help="default: %(default)s")
    add("--module", action="append", help="mark only this module; may be repeated")
    add("--seed", type=int, default=0, help="for the inputs that functions are tried on")
    add("--seconds", type=float, default=60, help="for each cell (default: %(default)s)")
    add("--memory", type=int, default=2000, help="megabytes a learner (default: %(default)s)")
    add("--jobs", type=int, default=min(os.cpu_count() or 1, 4), help="learners at once")
    add("--overwrite", action="store_true", help="replace an earlier gradebook")


def run(folder: Path, options: argparse.Namespace) -> str:
    """Mark the class, and say where the results are."""
    from mdteach.gradebook.marking import grade
    from mdteach.gradebook.running import Limits

    limits = Limits(options.seconds, options.memory, options.seed)
    output = Path(options.output).expanduser()
    return grade(folder, output, limits, options.module, options.jobs, options.overwrite)
