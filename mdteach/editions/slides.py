"""Turn a lesson's workshop sections into slides for jupyterlab-deck."""

import ast
import re
import textwrap
from collections.abc import Callable

from IPython.core.inputtransformer2 import TransformerManager

from mdteach.workspace.notebook_cells import Cell, exercise_in, source_of, tags_of

# Large type, and pictures that shrink to leave room for it on a 720-line projector.
STYLE = """%%html
<style>
[data-jp-deck-mode="presenting"] .jp-Notebook {
  --jp-content-font-size1: 23px; --jp-content-font-size4: 36px; --jp-content-font-size5: 44px;
  --jp-code-font-size: 18px; --jp-ui-font-size1: 17px; --jp-widgets-font-size: 15px;
}
[data-jp-deck-mode="presenting"] .jp-Cell:has(.jp-InputPlaceholder) .jp-Cell-inputWrapper,
[data-jp-deck-mode="presenting"] .jp-WindowedPanel-outer::after,
[data-jp-deck-mode="presenting"] .jp-Collapser,
[data-jp-deck-mode="presenting"] .jp-OutputArea-promptOverlay { display: none !important; }
[data-jp-deck-mode="presenting"] .jp-WindowedPanel-outer { overflow: clip; }
[data-jp-deck-mode="presenting"] .jp-Cell.jp-deck-mod-onscreen { padding: 0 24px; }
[data-jp-deck-mode="presenting"] .jp-RenderedHTMLCommon table { font-size: 18px; }
[data-jp-deck-mode="presenting"] .jp-OutputArea .jp-RenderedHTMLCommon { font-size: 19px; }
[data-jp-deck-mode="presenting"] .jp-OutputArea img {
  width: auto !important; max-height: 80vh; align-self: flex-start;
}
[data-jp-deck-mode="presenting"] .jp-OutputArea .widget-image { max-height: 50vh; }
[data-jp-deck-mode="presenting"] .widget-html-content div {
  font-size: 18px !important; line-height: 1.3 !important;
}
[data-jp-deck-mode="presenting"] .widget-box,
[data-jp-deck-mode="presenting"] .widget-vbox > .widget-html {
  width: 100% !important; max-width: 100% !important;
}
</style>"""
SHOWS = re.compile(r"md\.plots\.show\(|md\.widgets\.|md\.quiz\(")
STANDS_ALONE = re.compile(r"md\.(quiz|widgets\.\w+)\([^\n]*\)")


def as_slides(cells: list[Cell], solution_of: Callable[[str], str | None]) -> list[Cell]:
    """Keep headings, questions, pictures and notes. Other code stays, unseen, for its results."""
    slides, in_workshop = [_code("style", STYLE, "skip", folded=True)], True
    for cell in cells:
        source, tags = source_of(cell), tags_of(cell)
        if cell["cell_type"] == "markdown":
            if re.match(r"##? ", source):
                in_workshop = "workshop" in tags
            if in_workshop:
                slides += _from_prose(cell, source, tags)
        elif found := exercise_in(source):
            if in_workshop:
                slides += [_code(cell["id"], source, "slide")]
                if (solution := solution_of(found[0])) is not None:
                    solved = f"# A solution\n{solution}"
                    slides.append(_code(f"{cell['id']}-solved", solved, "skip", folded=True))
        elif in_workshop and "live" in tags:
            prompt = textwrap.fill(
                cell["metadata"]["prompt"], 80, initial_indent="# ", subsequent_indent="# "
            )
            slides.append(_code(f"{cell['id']}-type", f"{prompt}\n", "slide"))
            slides.append(
                _code(
                    cell["id"],
                    f"# Fallen behind? Run this cell to catch up.\n{source}",
                    "skip",
                    folded=True,
                )
            )
        elif in_workshop and ("slide" in tags or SHOWS.search(source)):
            slides.append(_code(cell["id"], source, "slide", folded=not _only_assigns(source)))
        elif not STANDS_ALONE.fullmatch(source):
            slides.append(_code(cell["id"], source, "skip", folded=True))
    return slides


def _only_assigns(source: str) -> bool:
    """Such a cell has no output, so its code is the slide."""
    plain = TransformerManager().transform_cell(source)
    return all(isinstance(statement, ast.Assign) for statement in ast.parse(plain).body)


def _from_prose(cell: Cell, source: str, tags: list[str]) -> list[Cell]:
    question = re.search(r"\*\*Your turn\.\*\*.*", source, flags=re.S)
    if "notes" in tags or "slide" in tags:
        kind = "notes" if "notes" in tags else "slide"
    elif question:
        kind, source = "slide", question[0]
    else:
        return []
    return [cell | {"source": source, "metadata": {"slideshow": {"slide_type": kind}}}]


def _code(name: str, source: str, kind: str, folded: bool = False) -> Cell:
    metadata: Cell = {"slideshow": {"slide_type": kind}}
    if folded:
        metadata["jupyter"] = {"source_hidden": True}
    return {
        "cell_type": "code",
        "id": name,
        "metadata": metadata,
        "source": source,
        "execution_count": None,
        "outputs": [],
    }
