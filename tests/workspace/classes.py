"""Made-up submissions, mostly for module 1, and the means to mark them."""

import csv
import io
import json
import zipfile
from functools import cache
from pathlib import Path

from mdteach import cli
from mdteach.editions.notebooks import edition_files
from mdteach.grading import Choice
from mdteach.grading.keys import questions
from mdteach.grading.questions import Written
from mdteach.workspace.notebook_cells import exercise_in, source_of

PATH = "exercises/01-introduction.ipynb"
# Those that a program marks.
KEYS = {name: key for name, key in questions("1").items() if not isinstance(key, Written)}
edition = cache(edition_files)


def cells(name, path=PATH):
    stored = json.loads(edition(name)[path])["cells"]
    return [source_of(cell) for cell in stored if cell["cell_type"] == "code"]


def with_answers(answers, name="solutions"):
    """An edition's code, with some answer cells replaced."""
    return [
        f"%%exercise {found[0]}\n{answers[found[0]]}"
        if (found := exercise_in(source)) and found[0] in answers
        else source
        for source in cells(name)
    ]


def mistakes(question):
    """Each known mistake as (code, message)."""
    if isinstance(question, Choice):
        return [
            (f"answer = {letter!r}", o.why)
            for letter, o in zip(question.letters, question.options, strict=True)
            if not o.correct
        ]
    fetch = (
        f"from mdteach.grading.keys import find\n{question.name} = find({question.id!r}).mistakes"
    )
    return [
        (f"{fetch}[{k}].answer", mistake.message) for k, mistake in enumerate(question.mistakes)
    ]


def notebook(sources):
    """Its saved outputs must count for nothing."""
    outputs = [{"output_type": "display_data", "data": {"text/plain": "✓ Correct."}}]
    code = [{"cell_type": "code", "source": source, "outputs": outputs} for source in sources]
    return json.dumps({"cells": code, "nbformat": 4, "nbformat_minor": 4, "metadata": {}})


def edited(content, changes):
    """A notebook in which each cell that starts in one of these ways is replaced."""
    stored = json.loads(content)
    for start, source in changes.items():
        (cell,) = (cell for cell in stored["cells"] if source_of(cell).startswith(start))
        cell["source"] = source
    return json.dumps(stored)


def write(path, sources):
    put(path.parent, {path.name: notebook(sources)})


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, inside in files.items():
            archive.writestr(name, inside)
    return content.getvalue()


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def records_of(path):
    header, *rows = rows_of(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


def grade(*arguments, download="class"):
    """Run the command in the current folder, and give the gradebook's rows by ID."""
    assert cli.main(["grade", download, *arguments]) == 0
    return {row["id"]: row for row in records_of(Path("gradebook.csv"))}


def enter_marks(sheet, marks, separator=",", encoding="utf-8-sig"):
    """Fill in a sheet as an instructor would: by ID, a mark and a comment."""
    rows = records_of(sheet)
    for row in rows:
        row["mark"], row["comment"] = marks.get(row["id"], ("", ""))
    with sheet.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
