"""An instructor's folder: make one, check it, and take from it only what learners may have."""

import ast
import json
import re
import secrets
from pathlib import Path

from mdteach.editions.hosting import installed_from
from mdteach.grading import sealed
from mdteach.grading.assessments import DECLARATION, drawn, handed_out
from mdteach.grading.keys import find, holds_private_keys, private_questions, questions
from mdteach.grading.questions import Assessment, Choice, Question, Written
from mdteach.inputs.errors import DataError
from mdteach.workspace.notebook_cells import (
    Cell,
    CellError,
    exercise_in,
    new_cell,
    source_of,
)
from mdteach.workspace.outline import (
    OWN,
    OWN_OUTLINE,
    PRIVATE,
    PUBLIC,
    Notebook,
    bank,
    modules,
    notebooks,
)
from mdteach.workspace.storage import StorageError, files_in, write_atomically

TEMPLATE = Path(__file__).with_name("template")
QUESTION_ID = re.compile(r"\w[\w.-]*", flags=re.A)
ASKED = re.compile(r"""(?m)^[^#\n]*md\.(?:quiz|assignment)\(\s*["']([^"']+)["']""")
NO_LEARNER = 'learner = "..."'


def new_course(folder: Path) -> None:
    """Write a folder that lists all of our notebooks, with a lesson and an assessment to edit."""
    if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise StorageError("It is not empty. Choose a new folder.")
    ours = [
        f'[[module]]\ntitle = "{module.title}"\nnotebooks = [\n'
        + "".join(f'    "{each.number}",  # {each.title}\n' for each in module.notebooks)
        + f'    # "A{module.number}",  # An assessment that differs for each learner\n]\n'
        for module in modules()
    ]
    files = files_in(TEMPLATE)
    files[OWN_OUTLINE] = (
        files[OWN_OUTLINE]
        .decode()
        .replace("$id", secrets.token_hex(4))
        .replace("$mdteach", installed_from())
        .replace("# $modules", "\n".join(ours).strip())
        .encode()
    )
    files[f"{PRIVATE}/seed.txt"] = f"{secrets.randbits(63)}\n".encode()
    ignored = (folder / ".gitignore").read_bytes() if (folder / ".gitignore").exists() else b""
    files[".gitignore"] = ignored + f"\n{PRIVATE}/\n.mdteach/\n".encode()
    for name, content in files.items():
        write_atomically(folder / name, content)


def public_files(course: Path) -> dict[str, bytes]:
    """The outline, data files, public keys, and what stands in for the private ones."""
    files = {OWN_OUTLINE: (course / OWN_OUTLINE).read_bytes()}
    files |= {n: c for n, c in files_in(course, OWN).items() if not n.endswith(".ipynb")}
    stand_ins = []
    for notebook in (each for each in notebooks(course) if each.is_own):
        if (course / (key := f"{PUBLIC}/{notebook.number}.py")).exists():
            files[key] = (course / key).read_bytes()
        for name, question in private_questions(notebook.number, course, True).items():
            stand_ins.append(_sealed(question, notebook))
            if isinstance(question, Assessment):
                files[handed_out(name)] = drawn(question, course).read_bytes()
            elif (course / handed_out(name)).exists():
                files[handed_out(name)] = (course / handed_out(name)).read_bytes()
    return {sealed.FILE: sealed.as_file(stand_ins)} | files


def own_cells(notebook: Notebook, course: Path) -> list[Cell]:
    """The cells of an instructor's notebook, with nothing that running or saving it has left."""
    if notebook.number in bank() and holds_private_keys(course):
        return _from_bank(notebook)
    try:
        stored = json.loads((course / notebook.path).read_bytes())["cells"]
        return [_clean(cell, place) for place, cell in enumerate(stored, start=1)]
    except FileNotFoundError:
        raise StorageError(f"{OWN_OUTLINE} lists {notebook.path}, which is absent.") from None
    except ValueError, KeyError, TypeError:
        raise StorageError(f"{notebook.path} is not a readable notebook.") from None


def check_ids(course: Path) -> None:
    """Refuse an id that could not be typed in a cell, or that two questions have."""
    owner: dict[str, str] = {}
    for notebook in (each for each in notebooks(course) if each.is_own):
        for name, question in questions(notebook.number, True, course).items():
            ours = questions(name.partition("-")[0], True) if name[0].isdigit() else {}
            if not QUESTION_ID.fullmatch(name):
                problem = "must be made of letters, digits, dots and hyphens"
            elif name in owner or name in ours:
                problem = f"is taken, by {owner.get(name, 'one of our questions')}"
            elif isinstance(question, Assessment) and not _is_private(name, notebook, course):
                problem = f"is an assessment, so its key belongs in {PRIVATE}/"
            else:
                owner[name] = notebook.path
                continue
            raise StorageError(f"The question {name!r} of {notebook.path} {problem}.")


def check_cells(cells: list[Cell], notebook: Notebook, course: Path) -> None:
    """Refuse a notebook that would not work for a learner, or that gives an answer away."""
    answered, loaded = set(), False
    has_learner = any(DECLARATION.search(source_of(cell)) for cell in cells)
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        source = source_of(cell)
        name, code = exercise_in(source) or ("", "")
        for asked in filter(None, [name, *ASKED.findall(source)]):
            try:
                if isinstance(find(asked, course), Assessment) and not has_learner:
                    raise DataError(f"It needs a cell above it with `{NO_LEARNER}`.")
            except DataError as error:
                raise CellError(cell, str(error)) from None
        if name and not source.lstrip().startswith("%%exercise"):
            raise CellError(cell, "Its %%exercise line must come first.")
        if name and not loaded:
            raise CellError(cell, "It needs `%load_ext mdteach` in a cell above it.")
        if name and _is_private(name, notebook, course) and not _has_blank(code):
            raise CellError(cell, "It has no `...` left, so it may hold your own answer.")
        answered.add(name)
        loaded = loaded or bool(re.search(r"%(re)?load_ext\s+mdteach", source))
    for name in private_questions(notebook.number, course).keys() - answered:
        raise StorageError(f"{notebook.path} has no cell that starts `%%exercise {name}`.")


def _is_private(name: str, notebook: Notebook, course: Path) -> bool:
    return name in private_questions(notebook.number, course, True)


def _has_blank(code: str) -> bool:
    try:
        values = [
            node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)
        ]
    except SyntaxError:
        return "..." in code
    return any(
        value is ... or (isinstance(value, str) and not value.strip(". \n")) for value in values
    )


def _sealed(question: Question, notebook: Notebook) -> sealed.Sealed:
    if isinstance(question, sealed.Sealed):
        return question
    lines = []
    if isinstance(question, Choice):
        pairs = zip(question.letters, question.options, strict=True)
        lines = [question.prompt, *(f"({letter}) {option.text}" for letter, option in pairs)]
    return sealed.Sealed(question.id, notebook.number, question.name, "\n".join(lines))


def _clean(cell: Cell, place: int) -> Cell:
    source = source_of(cell)
    if cell["cell_type"] == "code":
        source = DECLARATION.sub(NO_LEARNER, source) if _names_a_learner(source) else source
    clean = new_cell(cell["cell_type"], cell.get("id", f"cell-{place}"), source)
    clean["metadata"] = {
        k: v for k, v in cell["metadata"].items() if k in ("tags", "prompt", "jupyter")
    }
    return clean | {k: v for k, v in cell.items() if k == "attachments"}


def _names_a_learner(source: str) -> bool:
    """`learner` might also be a model, as in machine learning."""
    return any(re.match(r"""\s*["'\d]""", value) for value in DECLARATION.findall(source))


def _from_bank(notebook: Notebook) -> list[Cell]:
    """The template's title and set-up cells, and then those of each problem."""
    template = json.loads((TEMPLATE / OWN / "our-assessment.ipynb").read_bytes())["cells"]
    by_id = {cell["id"]: _clean(cell, place) for place, cell in enumerate(template)}
    title = by_id["title"]
    title["source"] = f"# {notebook.title}\n{title['source'].partition('\n')[2]}"
    cells = [title, by_id["learner"], by_id["setup"]]
    for k, (name, question) in enumerate(questions(notebook.number).items(), start=1):
        if isinstance(question, Assessment):
            text, blank = question.title, "..."
            data = [new_cell("code", f"data-{k}", f'data = md.assignment("{name}", learner)')]
        elif isinstance(question, Written):
            text, blank, data = f"In your own words\n\n{question.prompt}", '"""\n...\n"""', []
        cells += [
            new_cell("markdown", f"problem-{k}", f"## {k}. {text}"),
            *data,
            new_cell("code", f"answer-{k}", f"%%exercise {name}\nanswer = {blank}"),
        ]
    return cells
