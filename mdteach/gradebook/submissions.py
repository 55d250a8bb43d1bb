"""Read the notebooks that a learner handed in, and note whatever else there was."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mdteach.gradebook.downloads import Learner
from mdteach.gradebook.files import DEEPEST, File, in_zip
from mdteach.gradebook.papers import Cell, Item, cells_in
from mdteach.grading.bundles import CONTENTS, MAX_BYTES
from mdteach.inputs.errors import DataError, listing


@dataclass(frozen=True)
class Work:
    """One notebook of a learner's, and the numbers of the course's notebooks that it answers."""

    file: str
    cells: list[Cell]
    numbers: set[str]


def work_of(learner: Learner, items: dict[str, Item], handed_out: Collection[str]) -> list[Work]:
    """Their notebooks, whatever the files are called. `handed_out` names files to pass over."""
    found, others, room = [], [], MAX_BYTES
    for file in _unzipped(learner.files, learner.notes, DEEPEST):
        is_named_so = ".ipynb" in file.name.lower()
        if file.name in ("", CONTENTS) or (file.name in handed_out and not is_named_so):
            continue
        if not is_named_so and not re.search(r"(?i)^[^.]*$|\.(json|txt)$", file.name):
            others.append(file.name)
            continue
        try:
            if (room := room - file.size) < 0:
                raise DataError(f"{file.name} takes the work past {MAX_BYTES:,} bytes.")
            cells = cells_in(file.read())
        except DataError as error:
            learner.notes.append(str(error))
        except ValueError, KeyError, TypeError, AttributeError, RecursionError:
            if file.name.lower().endswith(".ipynb"):
                learner.notes.append(f"{file.name} is not a readable notebook.")
            else:
                others.append(file.name)
        else:
            found.append(Work(file.name, cells, _numbers(cells, items)))
    if others:
        learner.notes.append(f"Only notebooks (.ipynb) are marked, and not {listing(others, 4)}.")
    return found


def answering(work: list[Work], items: dict[str, Item], notes: list[str]) -> list[Work]:
    """The notebooks that answer these questions, with any lost `%%exercise` line put back."""
    labels = {item.notebook.number: item.notebook.label for item in items.values()}
    work = [each for each in work if each.numbers & set(labels)]
    copies = Counter(number for each in work for number in each.numbers)
    notes += [
        f"There are {copies[number]} copies of {label!r}. The best answer to each question counts."
        for number, label in labels.items()
        if copies[number] > 1
    ]
    present = {cell.answers for each in work for cell in each.cells}
    lost = [name for name, i in items.items() if name not in present and copies[i.notebook.number]]
    mended = [
        name
        for name in lost
        if [each for each in work if _mend(each, items[name])]  # in every copy
    ]
    if mended:
        notes.append(f"The `%%exercise` line was lost, and put back, for {listing(mended)}.")
    if gone := [name for name in lost if name not in mended]:
        notes.append(f"No code cell starts with the `%%exercise` line of {listing(gone)}.")
    if work:
        notes += [f"{label!r} was not handed in." for n, label in labels.items() if not copies[n]]
    return work


def _unzipped(files: list[File], notes: list[str], depth: int) -> Iterator[File]:
    for file in files:
        if file.is_zip and depth:
            try:
                yield from _unzipped(in_zip(file), notes, depth - 1)
            except DataError as error:
                notes.append(str(error))
        else:
            yield file


def _numbers(cells: list[Cell], items: dict[str, Item]) -> set[str]:
    """By its `%%exercise` lines or, if all are lost, by having most of an original's text."""
    asked = {items[name].notebook.number for cell in cells if (name := cell.answers) in items}
    if asked:
        return asked
    text = {cell.source for cell in cells}
    originals = {item.notebook.number: item.cells for item in items.values()}
    shared = {n: [c.source in text for c in cs if not c.is_code] for n, cs in originals.items()}
    return {number for number, kept in shared.items() if sum(kept) > len(kept) / 2}


def _mend(work: Work, item: Item) -> bool:
    """Head the cell that is plainly this question's answer, if there is one."""
    if item.notebook.number not in work.numbers or item.at is None:
        return False
    name = item.question.name
    for k, cell in reversed(list(enumerate(work.cells))):
        if cell.answers or item.gave(cell):
            continue
        is_its_cell = bool(cell.id) and cell.id == item.cells[item.at].id
        in_its_place = k > 0 and work.cells[k - 1].source == item.cells[item.at - 1].source
        defines = re.search(rf"(?m)^(def +{name}\b|{name}\s*=)", cell.source)
        # A function has a name of its own, but every other answer is called `answer`.
        if cell.is_code and defines and (is_its_cell or in_its_place or name != "answer"):
            code = re.sub(r"(?im)^\s*%+\s*exercise\b.*", "", cell.source)  # what is left of it
            work.cells[k] = cell._replace(source=f"%%exercise {item.question.id}\n{code}")
            return True
    return False
