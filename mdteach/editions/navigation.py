"""Make the start page, and the links between notebooks, follow a course's outline."""

import posixpath
import re
from collections.abc import Container
from pathlib import Path
from urllib.parse import quote

from mdteach.documents import for_markdown
from mdteach.workspace.notebook_cells import Cell, new_cell, source_of
from mdteach.workspace.outline import START_PAGE, Notebook, modules, notebooks, settings, title

NOTEBOOK_LINK = re.compile(r"\[([^\[\]]*)\]\(([^():\s]+\.ipynb)(#[^()\s]*)?\)")
FOOTER = re.compile(r"(?:\[←.*\) ·\n)?\[Start page\]\(\S*\)(?: ·\n\[.*→\]\(\S*\))?\s*\Z")
FRESH_COPY = re.compile(r"Change any code you like:.*?again\.", flags=re.S)


def contents(course: Path | None) -> str:
    """The start page's table of notebooks."""
    rows = ["| | Lesson | The question | Minutes |", "|:--|:--|:--|--:|"]
    for module in modules(course):
        rows.append(f"| | **{for_markdown(module.label)}** | | |")
        for each in module.notebooks:
            number = each.label.removesuffix(each.title).strip()
            link = _link(each.title, each.path, START_PAGE)
            cells = (number, link, for_markdown(each.question), each.minutes)
            rows.append("|" + "".join(f" {cell} |" if cell else " |" for cell in cells))
    return "\n".join(rows)


def start_page(cells: list[Cell], course: Path) -> list[Cell]:
    """Our start page, with this course's title, welcome and contents."""
    first = notebooks(course)[0]
    rewritten = []
    for cell in cells:
        source = source_of(cell)
        if cell is cells[0]:
            ours = source.split("\n\n")[1:-1]
            welcome = [settings(course)["welcome"]] if "welcome" in settings(course) else ours
            begin = f"**{_link(f'Begin with {first.label} →', first.path, START_PAGE)}**"
            source = "\n\n".join([f"# {for_markdown(title(course))}", *welcome, begin])
        elif heading := re.search(r"(?m)^## The course$", source):
            needs = source[: heading.start()].strip().rpartition("\n\n")[0]
            source = f"{needs}\n\n## The course\n\n{contents(course)}"
        source = FRESH_COPY.sub(
            "Change any code you like. To get a fresh copy of a notebook, rename yours and run\n"
            "`mdteach start --course HANDOUT` again, with your instructor's handout.",
            source,
        )
        rewritten.append(cell | {"source": source})
    return rewritten


def with_footer(cells: list[Cell], notebook: Notebook, course: Path) -> list[Cell]:
    """Ending in links to the notebooks before and after it."""
    listed = notebooks(course)
    place = listed.index(notebook)
    links = [
        *(_link(f"← {n.label}", n.path, notebook.path) for n in listed[:place][-1:]),
        _link("Start page", START_PAGE, notebook.path),
        *(_link(f"{n.label} →", n.path, notebook.path) for n in listed[place + 1 :][:1]),
    ]
    if not cells or not FOOTER.search(source_of(cells[-1])):
        cells = [*cells, new_cell("markdown", "where-next", "[Start page]()")]
    return [
        *cells[:-1],
        cells[-1] | {"source": FOOTER.sub(lambda _: " ·\n".join(links), source_of(cells[-1]))},
    ]


def without_links_to(left_out: Container[str], text: str, page: str) -> str:
    """A page's Markdown, in which a link to a notebook that is left out is only its words."""

    def kept(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page), link[2]))
        return link[1] if target in left_out else link[0]

    return NOTEBOOK_LINK.sub(kept, text)


def _link(text: str, target: str, page: str) -> str:
    return f"[{for_markdown(text)}]({quote(posixpath.relpath(target, posixpath.dirname(page)))})"
