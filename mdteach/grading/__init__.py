"""Check answers to quick checks and exercises, and remember which are done."""

from mdteach.grading.bundles import bundle, restore
from mdteach.grading.commands import assignment, check, hint, progress, quiz, solution
from mdteach.grading.magic import load_ipython_extension
from mdteach.grading.questions import (
    Assessment,
    Choice,
    Function,
    Mistake,
    Number,
    Option,
    Prediction,
    Recall,
    Version,
    Written,
)

__all__ = [
    "Assessment",
    "Choice",
    "Function",
    "Mistake",
    "Number",
    "Option",
    "Prediction",
    "Recall",
    "Version",
    "Written",
    "assignment",
    "bundle",
    "check",
    "hint",
    "load_ipython_extension",
    "progress",
    "quiz",
    "restore",
    "solution",
]
