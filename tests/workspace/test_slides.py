"""What goes into a deck: ours, and one made from an instructor's own notebook."""

import re
from itertools import pairwise

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from mdteach.editions.slides import as_slides
from mdteach.workspace.notebook_cells import CellError, source_of
from mdteach.workspace.outline import course_root, notebooks

LESSONS = [each for each in notebooks() if "." in each.number]
EXERCISE = "%%exercise mine\nanswer = ..."


def code(source, *tags, **metadata):
    return new_code_cell(source, metadata={"tags": list(tags), **metadata})


def prose(source, *tags):
    return new_markdown_cell(source, metadata={"tags": list(tags)})


def kind(cell):
    return cell["metadata"]["slideshow"]["slide_type"]


def deck(*cells, solution="answer = 1"):
    """The valid cells that follow the title and the style."""
    made = as_slides([prose("# Title", "slide", "workshop"), *cells], lambda _: solution)
    nbformat.validate(new_notebook(cells=nbformat.from_dict(made)))
    return made[2:]


def lesson_deck(lesson):
    cells = nbformat.read(course_root() / lesson.path, 4).cells
    return as_slides(cells, lambda _: "answer = 1")


def shown(number):
    (lesson,) = (each for each in LESSONS if each.number == number)
    return "\n".join(source_of(cell) for cell in lesson_deck(lesson) if kind(cell) != "skip")


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.number)
def test_every_lesson_is_a_deck_from_its_title_to_its_takeaways(lesson):
    cells = lesson_deck(lesson)
    nbformat.validate(new_notebook(cells=nbformat.from_dict(cells)))
    assert len({cell["id"] for cell in cells}) == len(cells)
    assert kind(cells[0]) == kind(cells[-1]) == "slide"
    assert source_of(cells[0]).startswith(f"# {lesson.number} ")
    assert source_of(cells[-1]).startswith("## Takeaways")
    for before, cell in pairwise(cells):
        if source_of(cell).startswith("%%exercise"):
            assert kind(cell) == "fragment" and "**Your turn.**" in source_of(before)


@pytest.mark.parametrize(
    ("number", "first", "then"),
    [
        ("1.2", "$$d =", "Return $d$"),
        ("3.3", "| **Sum** |", "Redo the table"),
        ("6.1", "2. Add $\\delta$", "Write step 2"),
        ("6.2", "$$\\alpha =", "Return $\\alpha$"),
        ("7.1", "1. You regress blood pressure on alcohol", "7.1-predict-guide"),
        ("7.3", "read_text()", "skipping the title"),
        ("7.3", "−99 if not weighed", "7.3-decode"),
        ("8.1", "| Nelson-Aalen |", "8.1-nelson-aalen"),
    ],
)
def test_a_question_follows_what_it_refers_to(number, first, then):
    assert re.search(f"{re.escape(first)}.*{re.escape(then)}", shown(number), flags=re.S)


@pytest.mark.parametrize(("metadata", "said"), [({"prompt": "Add."}, " Add."), ({}, "")])
def test_a_live_cell_is_a_prompt_a_blank_that_may_fail_and_the_finished_code(metadata, said):
    prompt, blank, finished = deck(code("x = 1", "live", **metadata))
    assert [kind(cell) for cell in (prompt, blank, finished)] == ["slide", "fragment", "subslide"]
    assert prompt["source"] == f"**Type along.**{said}"
    assert (blank["source"], blank["metadata"]["tags"]) == ("", ["raises-exception"])
    assert finished["source"].endswith("catch up.\nx = 1")


@pytest.mark.parametrize(
    "source",
    [
        "%time x = 1",
        "%%time\nx = 1",
        "!echo hello",
        "len?",
        "x = %who_ls",
        "await f()",
        "%%bash\n)",
    ],
)
@pytest.mark.parametrize("tag", ["slide", "live"])
def test_ipython_syntax_is_kept_and_a_cell_magic_stays_first(source, tag):
    made = deck(code(source, tag))[-1]["source"]
    assert made == source if source.startswith("%%") else made.endswith(source)


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        (code("x = (1", "slide"), "not valid Python"),
        (code("for x in y:", "live"), "not valid Python"),
        (code("  x = 1\n y = 2\nz ="), "not valid Python"),
        (code("x = 1", "live", prompt=["Add."]), "prompt must be text"),
    ],
)
def test_a_bad_cell_is_named(cell, problem):
    with pytest.raises(CellError, match=problem) as caught:
        deck(cell)
    assert caught.value.cell is cell


def test_an_error_that_is_meant_is_shown_and_does_not_stop_the_run():
    (slide,) = deck(code("x = (1", "slide", "raises-exception"))
    assert slide["metadata"] == {"slideshow": {"slide_type": "slide"}, "tags": ["raises-exception"]}


def test_a_notebook_from_before_cell_ids_stays_valid():
    cells = [prose("# Title", "workshop"), code("x = 1", "live"), code(EXERCISE)]
    for cell in cells:
        del cell["id"]
    made = nbformat.from_dict(as_slides(cells, lambda _: "answer = 1"))
    nbformat.validate({"cells": made, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    assert len(made) == 7


def test_the_longest_id_leaves_room_for_new_cells():
    assert len({cell["id"] for cell in deck(code("x = 1", "live") | {"id": "a" * 64})}) == 3


def test_a_private_question_has_no_solution():
    asked = prose("Not shown.\n\n**Your turn.** How many?"), code(EXERCISE)
    assert [source_of(cell) for cell in deck(*asked, solution=None)] == [
        "**Your turn.** How many?",
        EXERCISE,
    ]
    assert deck(*asked)[-1]["source"] == "# A solution\nanswer = 1"


def test_notes_are_labelled_quoted_and_never_a_slide():
    (notes,) = deck(prose("Ask.\n\nThen wait.", "notes"))
    assert kind(notes) == "skip"
    assert notes["source"] == "> **Speaker notes, not shown.**\n> \n> Ask.\n> \n> Then wait."


def test_outside_the_workshop_only_code_that_later_cells_may_need_is_kept():
    rest = prose("## More", "slide"), code("x = 1", "live"), code('md.quiz("q")'), code(EXERCISE)
    made = deck(new_raw_cell("not (Python"), code(" ", "slide"), *rest)
    assert [(kind(cell), cell["source"]) for cell in made] == [("skip", "x = 1")]
