"""What a course holds, and in what order: ours, or the one in an instructor's folder."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mdteach.workspace.storage import StorageError

OUTLINE = "course/outline.toml"
START_PAGE = "lessons/start.ipynb"
# An instructor's folder: its outline, its notebooks and data, and its two kinds of key.
OWN_OUTLINE, OWN, PUBLIC, PRIVATE = "course.toml", "own", "keys", "private"
FORMAT = 1


@dataclass(frozen=True)
class Notebook:
    """A lesson "2.1", exercises "2", the bank's assessment "A2", or an instructor's file's stem."""

    number: str
    title: str
    path: str
    minutes: int | None
    question: str = ""  # that it answers
    is_lesson: bool = True
    personal: bool = False  # an assessment, which differs for each learner

    @property
    def is_own(self) -> bool:
        """Whether it comes with an instructor's course, and not with ours."""
        return self.path.startswith(f"{OWN}/")

    @property
    def label(self) -> str:
        """Its title, after its number if other lessons refer to it by that."""
        return f"{self.number} {self.title}" if self.is_lesson and not self.is_own else self.title


@dataclass(frozen=True)
class Module:
    """Some notebooks under a heading. Only our modules have a number."""

    number: str
    title: str
    notebooks: tuple[Notebook, ...]

    @property
    def label(self) -> str:
        """Its heading."""
        return f"{self.number} {self.title}".strip()

    @property
    def lessons(self) -> tuple[Notebook, ...]:
        """The notebooks that teach."""
        return tuple(notebook for notebook in self.notebooks if notebook.is_lesson)

    @property
    def exercises(self) -> Notebook:
        """The notebook that ends one of our modules."""
        return self.notebooks[-1]


def course_root() -> Path:
    """The folder that holds lessons/, exercises/ and course/: in the wheel, or in a checkout."""
    package = Path(__file__).parents[1]
    return package / "_course" if (package / "_course").is_dir() else package.parent


def modules(course: Path | None = None) -> list[Module]:
    """The modules, in order: ours, or those of the course in this folder."""
    if course is None:
        return list(_our_modules())
    found = []
    for module in settings(course)["module"]:
        _check(module, "A module", {"title": str, "notebooks": list}, {})
        found.append(Module("", module["title"], tuple(map(_listed, module["notebooks"]))))
    numbers = [notebook.number.lower() for module in found for notebook in module.notebooks]
    if not numbers:
        raise StorageError(f"{OWN_OUTLINE} lists no notebook.")
    if twice := next((n for n in numbers if numbers.count(n) > 1), None):
        raise StorageError(f"{OWN_OUTLINE} lists {twice!r} twice.")
    return found


def notebooks(course: Path | None = None) -> list[Notebook]:
    """Every notebook, in the order they are taken."""
    return [notebook for module in modules(course) for notebook in module.notebooks]


def title(course: Path | None = None) -> str:
    """What the course is called."""
    return settings(course)["title"] if course else "Missing data: a hands-on course"


def settings(course: Path) -> dict[str, Any]:
    """What an instructor's outline says."""
    try:
        outline = tomllib.loads((course / OWN_OUTLINE).read_text(encoding="utf-8-sig"))
    except FileNotFoundError, NotADirectoryError:
        raise StorageError(
            f"{course} is not a course or a handout: it has no {OWN_OUTLINE}."
        ) from None
    except ValueError as error:
        raise StorageError(f"{course / OWN_OUTLINE} cannot be read: {error}.") from None
    if outline.get("format", FORMAT) != FORMAT:
        raise StorageError(f"{course / OWN_OUTLINE} is for a newer mdteach. Upgrade to use it.")
    optional = {"format": int, "id": str, "welcome": str, "mdteach": str}
    _check(outline, "The top", {"title": str, "module": list}, optional)
    return outline


@cache
def bank() -> dict[str, Notebook]:
    """The assessments that any course may list: one for each of our modules."""
    return {
        f"A{module.number}": Notebook(
            f"A{module.number}",
            f"Assessment: {module.title}",
            f"{OWN}/assessment-A{module.number}.ipynb",
            None,
            is_lesson=False,
            personal=True,
        )
        for module in _our_modules()
    }


@cache
def _our_modules() -> tuple[Module, ...]:
    found = []
    outline = tomllib.loads((course_root() / OUTLINE).read_text(encoding="utf-8"))
    for m, module in enumerate(outline["module"], start=1):
        folder = module["folder"]
        lessons = [
            Notebook(
                f"{m}.{k}",
                lesson["title"],
                f"lessons/{folder}/{lesson['file']}",
                lesson["minutes"],
                lesson.get("question", ""),
            )
            for k, lesson in enumerate(module["lesson"], start=1)
        ]
        exercises = Notebook(
            str(m),
            f"Exercises for module {m}",
            f"exercises/{folder}.ipynb",
            module["exercise_minutes"],
            module.get("exercise_note", ""),
            is_lesson=False,
        )
        found.append(Module(str(m), module["title"], (*lessons, exercises)))
    return tuple(found)


def _listed(entry: Any) -> Notebook:
    """The notebook that an entry in an instructor's outline stands for."""
    ours = {notebook.number: notebook for notebook in notebooks()} | bank()
    if not isinstance(entry, dict):
        if isinstance(entry, str) and entry in ours:
            return ours[entry]
        raise StorageError(
            f'{OWN_OUTLINE} lists {entry!r}. Write, in quotes, one of our lessons such as "2.1", '
            'a module\'s exercises such as "2" or its assessment such as "A2"; or, for a notebook '
            'of yours, { title = "...", file = "...ipynb" }.'
        )
    optional = {"minutes": int, "question": str, "assessment": bool}
    _check(entry, f"The notebook {entry.get('file', '')!r}", {"title": str, "file": str}, optional)
    file, stem = entry["file"], entry["file"].removesuffix(".ipynb")
    if file == stem or set(file) & set("/\\:") or file.startswith("."):
        raise StorageError(f"{OWN_OUTLINE}: {file!r} must be the name of a notebook in {OWN}/.")
    if stem in ours or stem.removeprefix("assessment-") in bank():
        raise StorageError(f"{OWN_OUTLINE}: one of ours has the name {stem!r}. Rename your file.")
    assessment = entry.get("assessment", False)
    return Notebook(
        stem,
        entry["title"],
        f"{OWN}/{file}",
        entry.get("minutes"),
        entry.get("question", ""),
        is_lesson=not assessment,
        personal=assessment,
    )


def _check(table: Any, where: str, needed: dict[str, type], optional: dict[str, type]) -> None:
    kinds = {str: "text in quotes", int: "a whole number", list: "a list", bool: "true or false"}
    table, known = table if isinstance(table, dict) else {}, needed | optional
    for name in [*table, *needed]:
        if name not in known:
            problem = f"has {name!r}, which is not one of {', '.join(known)}"
        elif not isinstance(table.get(name), known[name]):
            problem = f"needs {name!r} to be {kinds[known[name]]}"
        else:
            continue
        raise StorageError(f"{where} of {OWN_OUTLINE} {problem}.")
