"""Turn a lesson's workshop sections into slides for jupyterlab-deck.

The keys that present them are set in `workspace/lab-settings.json`.
"""

import ast
import re
import textwrap
from collections.abc import Callable

from IPython.core.inputtransformer2 import TransformerManager

from mdteach.workspace.notebook_cells import Cell, CellError, exercise_in, source_of, tags_of

# Large type, and pictures that shrink to leave room for it on a 720-line projector.
STYLE = """%%html
<style>
[data-jp-deck-mode="presenting"] :is(#jp-main-content-panel, .lm-SplitPanel, .lm-DockPanel) {
  background: var(--jp-layout-color0);
}
[data-jp-deck-mode="presenting"] .jp-Notebook {
  --jp-content-font-size1: 24px; --jp-content-font-size4: 36px; --jp-content-font-size5: 44px;
  --jp-code-font-size: 18px; --jp-ui-font-size1: 17px; --jp-widgets-font-size: 15px;
  --jp-content-line-height: 1.4; --jp-notebook-multiselected-color: transparent;
  --widget-text: 24px;
  .jp-Cell:has(.jp-InputPlaceholder) .jp-Cell-inputWrapper, .jp-WindowedPanel-outer::after,
  .jp-Collapser, .jp-collapseHeadingButton, .jp-InternalAnchorLink,
  .jp-OutputArea-promptOverlay { display: none !important; }
  .jp-WindowedPanel-outer { overflow: hidden auto; }
  .jp-Cell { content-visibility: visible !important; }
  .jp-Cell.jp-deck-mod-onscreen { padding: 0 24px; outline: none; box-shadow: none !important; }
  .jp-Cell:not(.jp-deck-mod-onscreen) { display: none; }
  .jp-RenderedHTMLCommon table { font-size: 20px; }
  .jp-OutputArea .jp-RenderedHTMLCommon { font-size: 19px; }
  .jp-OutputArea img { width: auto !important; max-height: 92vh; align-self: flex-start; }
  .widget-box, .widget-vbox > .widget-html { width: 100% !important; max-width: 100% !important; }
  .widget-html-content div {
    font-size: var(--widget-text) !important; line-height: 1.3 !important;
  }
  .mdteach:has(.widget-image) { --widget-text: 18px; max-height: 96vh; }
  .mdteach:is(.mdteach-wordy, :has(pre)) { --widget-text: 15px; --jp-code-font-size: 14px; }
  .mdteach :is(.widget-slider, .widget-dropdown) { width: 520px !important; }
  .mdteach :is(.widget-slider, .widget-dropdown) .widget-label { width: 200px !important; }
  .mdteach .widget-checkbox { width: auto !important; min-width: 200px; padding-right: 16px; }
  .mdteach > * { flex-shrink: 0; }
  .mdteach > .widget-image { flex-shrink: 1; min-height: 0; max-height: 78vh; object-fit: contain; }
}
</style>"""
SHOWS = re.compile(r"md\.plots\.show\(|md\.widgets\.|md\.quiz\(")
STANDS_ALONE = re.compile(r"md\.(quiz|widgets\.\w+)\([^\n]*\)")
QUESTION = re.compile(r"\*\*Your turn\.\*\*.*", flags=re.S)
SILENT = (ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
MAY_FAIL = "raises-exception"  # JupyterLab's own tag: Run All carries on past an error here


def as_slides(cells: list[Cell], solution_of: Callable[[str], str | None]) -> list[Cell]:
    """Keep headings, questions, pictures and notes. Other code stays, unseen, for its results.

    `solution_of` gives the worked code of an exercise, or None if that is private.
    """
    deck: list[Cell] = []
    in_workshop = True
    for cell in cells:
        source = source_of(cell)
        if cell["cell_type"] == "markdown":
            if re.match(r"##? ", source):
                in_workshop = "workshop" in tags_of(cell)
            deck += _from_prose(cell) if in_workshop else []
        elif cell["cell_type"] != "code" or not source.strip():
            continue
        elif found := exercise_in(source):
            deck += _from_exercise(cell, solution_of(found[0]), deck) if in_workshop else []
        else:
            deck += _from_code(cell, in_workshop)
    # Not first: a deck that is opened on a skipped first cell is blank, and no key moves it.
    style = {"id": "style"} if all("id" in cell for cell in cells) else {}
    deck.insert(1, _code(style, STYLE, "skip", folded=True))
    return deck


def _from_prose(cell: Cell) -> list[Cell]:
    source, tags = source_of(cell), tags_of(cell)
    if "notes" in tags:
        # The type "notes" would be a blank slide that no key leaves.
        quoted = textwrap.indent(f"**Speaker notes, not shown.**\n\n{source}", "> ", bool)
        return [_prose(cell, quoted, "skip")]
    if "slide" in tags or "workshop" in tags:
        return [_prose(cell, source, "slide")]
    return [_prose(cell, found[0], "slide")] if (found := QUESTION.search(source)) else []


def _from_exercise(cell: Cell, solution: str | None, before: list[Cell]) -> list[Cell]:
    """The answer cell, beneath its question if that is the last slide, and then its solution."""
    asked = before and before[-1]["cell_type"] == "markdown" and _type_of(before[-1]) == "slide"
    answer = _code(cell, source_of(cell), "fragment" if asked else "slide", may_fail=True)
    if solution is None:
        return [answer]
    solved = _captioned("A solution", solution)
    return [answer, _code(_beside(cell, "solved"), solved, "subslide", folded=True)]


def _from_code(cell: Cell, in_workshop: bool) -> list[Cell]:
    source, tags = source_of(cell), tags_of(cell)
    statements = _statements(cell)
    if in_workshop and "live" in tags:
        return _to_type(cell)
    if in_workshop and ("slide" in tags or SHOWS.search(source)):
        # A cell with no output has only its code to show.
        silent = all(isinstance(statement, SILENT) for statement in statements)
        return [_code(cell, source, "slide", folded=not silent)]
    return [] if STANDS_ALONE.fullmatch(source) else [_code(cell, source, "skip", folded=True)]


def _to_type(cell: Cell) -> list[Cell]:
    """What to type, an empty cell to type it in, and the finished code."""
    prompt = cell["metadata"].get("prompt", "")
    if not isinstance(prompt, str):
        raise CellError(cell, "Its prompt must be text that says what to type.")
    finished = _captioned("Fallen behind? Run this cell to catch up.", source_of(cell))
    return [
        _prose(_beside(cell, "prompt"), f"**Type along.** {prompt}".strip(), "slide"),
        _code(_beside(cell, "type"), "", "fragment", may_fail=True),
        _code(cell, finished, "subslide", folded=True),
    ]


def _statements(cell: Cell) -> list[ast.stmt]:
    """The cell as Python. A syntax error would otherwise stop Run All in front of the room."""
    try:
        return ast.parse(TransformerManager().transform_cell(source_of(cell))).body
    except SyntaxError as error:
        if MAY_FAIL in tags_of(cell):
            return []
        advice = f"Mend it, or tag the cell {MAY_FAIL} if the error is meant."
        raise CellError(cell, f"It is not valid Python: {error.msg}. {advice}") from None


def _captioned(caption: str, source: str) -> str:
    """A cell magic such as %%time works only on the first line."""
    return source if source.lstrip().startswith("%%") else f"# {caption}\n{source}"


def _beside(cell: Cell, role: str) -> Cell:
    """The start of a new cell, whose id has 64 characters at most. Old notebooks allow none."""
    return {"id": f"{cell['id'][-56:]}-{role}"} if "id" in cell else {}


def _type_of(slide: Cell) -> str:
    return str(slide["metadata"]["slideshow"]["slide_type"])


def _prose(cell: Cell, source: str, kind: str) -> Cell:
    metadata = {"slideshow": {"slide_type": kind}}
    return cell | {"cell_type": "markdown", "metadata": metadata, "source": source}


def _code(
    cell: Cell, source: str, kind: str, *, folded: bool = False, may_fail: bool = False
) -> Cell:
    metadata: Cell = {"slideshow": {"slide_type": kind}}
    if folded:
        metadata["jupyter"] = {"source_hidden": True}
    if may_fail or MAY_FAIL in cell.get("metadata", {}).get("tags", []):
        metadata["tags"] = [MAY_FAIL]
    unrun: Cell = {"cell_type": "code", "execution_count": None, "outputs": []}
    return cell | unrun | {"metadata": metadata, "source": source}
