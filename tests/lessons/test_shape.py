"""What every notebook of the course must have."""

import re

import nbformat
import pytest

from mdteach.grading import Function, Number, Prediction, Recall
from mdteach.grading.keys import questions
from mdteach.workspace.outline import START_PAGE, course_root, notebooks
from tests.lessons.running import read_notebook

ROOT = course_root()
TAGS = frozenset({"slide", "notes", "workshop", "live", "shows-warning"})
LESSONS = [notebook for notebook in notebooks() if "." in notebook.number]
PATHS = [START_PAGE, *(notebook.path for notebook in notebooks())]
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.number)


def tags(cell):
    return cell.metadata.get("tags", [])


def source(number, kind):
    cells = read_notebook(number).cells
    return "\n\n".join(c.source for c in cells if c.cell_type == kind and "notes" not in tags(c))


def test_the_outline_lists_every_notebook():
    found = [
        *ROOT.glob("lessons/[!.]*/*.ipynb"),
        *ROOT.glob("exercises/*.ipynb"),
        ROOT / START_PAGE,
    ]
    assert sorted(path.relative_to(ROOT).as_posix() for path in found) == sorted(PATHS)


def test_the_start_page_maps_the_outline():
    cells = nbformat.read(ROOT / START_PAGE, as_version=4).cells
    row = r"^\|[^|]*\| \[(.+?)\]\((.+?)\) \|.*\| (\d+) \|$"
    rows = re.findall(row, "\n".join(cell.source for cell in cells), flags=re.M)
    assert [
        (title, (ROOT / "lessons" / link).resolve(), int(time)) for title, link, time in rows
    ] == [
        (notebook.title, (ROOT / notebook.path).resolve(), notebook.minutes)
        for notebook in notebooks()
    ]


@pytest.mark.parametrize("path", PATHS)
def test_a_notebook_is_stored_clean_and_its_links_work(path):
    notebook = nbformat.read(ROOT / path, as_version=4)
    nbformat.validate(notebook)
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    for cell in notebook.cells:
        assert not cell.get("outputs") and not cell.get("execution_count")
        assert set(tags(cell)) <= TAGS
        assert ("live" in tags(cell)) == ("prompt" in cell.metadata)
        if cell.cell_type == "markdown":
            for target in re.findall(r"\]\((?!http)([^)#]+)", cell.source):
                assert (ROOT / path).parent.joinpath(target).exists(), target


@each_lesson
def test_a_lesson_matches_the_outline_and_leads_on(lesson):
    prose = source(lesson.number, "markdown")
    assert prose.startswith(f"# {lesson.number} {lesson.title}\n")
    assert f"({lesson.minutes} minutes)" in prose
    following = notebooks()[notebooks().index(lesson) + 1]
    assert following.path.rpartition("/")[2] + ")" in prose


@each_lesson
def test_every_figure_has_a_description(lesson):
    assert "plt.show" not in source(lesson.number, "code")


@each_lesson
def test_a_lesson_asks_each_of_its_questions(lesson):
    code = source(lesson.number, "code")
    asked = re.findall(r'(?:md\.quiz\("|%%exercise )([^"\s]+)', code)
    assert asked == list(questions(lesson.number))


@each_lesson
def test_the_learner_recalls_predicts_and_writes(lesson):
    kinds = [type(question) for question in questions(lesson.number).values()]
    assert kinds[:2] == [Recall, Recall] and Prediction in kinds
    assert kinds.count(Function) + kinds.count(Number) >= 2


@each_lesson
def test_a_lesson_is_tagged_for_teaching(lesson):
    for cell in read_notebook(lesson.number).cells:
        starts_section = cell.cell_type == "markdown" and re.match(r"##? ", cell.source)
        assert "slide" in tags(cell) or not starts_section
        assert starts_section or "workshop" not in tags(cell)


@each_lesson
def test_a_workshop_has_the_title_the_takeaways_and_a_few_sections(lesson):
    cells = read_notebook(lesson.number).cells
    title, *sections, last = (cell.source for cell in cells if "workshop" in tags(cell))
    assert title.startswith("# ") and last.startswith("## Takeaways")
    assert 2 <= len(sections) <= (3 if lesson.number.startswith("8") else 4)
