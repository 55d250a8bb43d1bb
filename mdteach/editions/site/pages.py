"""What the site has besides the course's own files: a front page, the reference and a style."""

import json
import re
import shlex
from collections.abc import Collection
from importlib import import_module
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mdteach.documents import for_markdown, one_line
from mdteach.editions.hosting import binder_badge, pip_requirement, repository_and_branch
from mdteach.workspace.outline import OWN_OUTLINE, START_PAGE, modules, title
from mdteach.workspace.storage import StorageError

TEMPLATES = Path(__file__).with_name("templates")
# The manual's menu starts with these, and any other page follows them.
MANUAL = ("running", "your-data", "choosing", "library", "methods", "papers", "trials", "from-r")
REFERENCE = {
    "md": "mdteach",
    "md.datasets": "mdteach.datasets",
    "md.scenarios": "mdteach.simulation.scenarios",
    "md.plots": "mdteach.plots",
}


def own_pages(files: Collection[str], course: Path | None, address: str | None) -> dict[str, bytes]:
    """By relative path. `files` names the course's files."""
    return {
        "index.md": front_page(files, course, address).encode(),
        "reference.rst": reference().encode(),
        "_static/site.css": (TEMPLATES / "site.css").read_bytes(),
        "_static/site.js": (TEMPLATES / "site.js").read_bytes(),
        "_templates/layout.html": (TEMPLATES / "layout.html").read_bytes(),
    }


def front_page(files: Collection[str], course: Path | None, address: str | None) -> str:
    """What the course is and how to start it. It also lists the menu of every page."""
    templates = Environment(loader=FileSystemLoader(TEMPLATES), undefined=StrictUndefined)
    templates.filters |= {"line": one_line, "text": for_markdown, "option": _as_option}
    first = [page for name in MANUAL if (page := f"course/{name}.md") in files]
    others = sorted(name for name in files if re.fullmatch(r"course/[^/]+\.md", name))
    return templates.get_template("front.md.jinja").render(
        title=title(course),
        modules=modules(course),
        start_page=START_PAGE,
        manual=dict.fromkeys(first + others),
        badge=address and binder_badge(address),
        handout=course is not None,
        needs_ours=course is not None and not pip_requirement(course),
        commands=start_commands(course, address),
    )


def start_commands(course: Path | None, address: str | None) -> list[str]:
    """What a learner types. With no address, they already have the folder to type it in."""
    commands, install, start = [], '".[course]"', "start"
    if course and (requirement := pip_requirement(course)):
        install = shlex.quote(requirement)
        start = "start --course ."
    elif course and address:
        raise StorageError(
            f"Learners must install mdteach. Say from where, as `mdteach` in {OWN_OUTLINE}."
        )
    elif course:
        start = "start --course HANDOUT"
    if address:
        repository, branch = repository_and_branch(address)
        commands += [f"git clone {shlex.quote(repository)} missing-data", "cd missing-data"]
        commands += [f"git checkout {shlex.quote(branch)}"] * bool(branch)
    return [
        *commands,
        "python3 -m venv .venv",
        f".venv/bin/pip install {install}",
        f".venv/bin/mdteach {start}",
    ]


def reference() -> str:
    """The docstring of each public name."""
    parts = ["Reference\n========="]
    for heading, name in REFERENCE.items():
        module = import_module(name)
        parts += [f"{heading}\n{'-' * len(heading)}", f".. currentmodule:: {name}"]
        for public in module.__all__:
            member = getattr(module, public)
            if isinstance(member, type):
                parts.append(f".. autoclass:: {public}\n   :members:")
            elif callable(member):
                parts.append(f".. autofunction:: {public}")
    return "\n\n".join(parts)


def _as_option(words: str) -> str:
    return json.dumps(one_line(words), ensure_ascii=False)
