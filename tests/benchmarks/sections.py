"""The tables that the benchmark prints, and how to measure one row of them."""

import traceback
from functools import partial

from mdteach.numerics.progress_bar import working
from tests.benchmarks import figures, learner, prediction, racing, shapes, targets

# Each has its headings, and a function that yields the rows whose names are chosen.
SECTIONS = {
    "targets": (
        racing.TARGET_HEADINGS,
        partial(racing.rows, [*targets.RACES, shapes.READING], with_targets=True),
    ),
    "shapes": (racing.HEADINGS, partial(racing.rows, shapes.RACES)),
    "figures": (racing.HEADINGS, partial(racing.rows, figures.RACES)),
    "prediction": (prediction.HEADINGS, prediction.rows),
    "learner": (learner.HEADINGS, learner.rows),
}
RACING = ("targets", "shapes", "figures")
ALONE = [learner.MARKING]  # it is timed by the clock, so it comes last, with the cores to itself


def chosen_rows(words):
    """The section and name of each row that the words select."""
    found = []
    for section, (_, rows) in SECTIONS.items():
        names = []
        list(rows(names.append))  # which chooses none
        whole = not words or section in words
        found += [(section, n) for n in names if whole or any(w in n.lower() for w in words)]
    return sorted(found, key=lambda row: row[1] in ALONE)


def measure(section, name, memory=False):
    """The cells of that row, if it can be measured here. A failure does not stop the others."""
    options = {"memory": memory} if section in RACING else {}
    try:
        with working(show=False):
            return list(SECTIONS[section][1](name.__eq__, **options))
    except Exception:
        traceback.print_exc()
        return [(f"{name} (**failed**)",)]
