"""The live edition, presented in Chromium on a projector of 1280 by 720."""

import json
import os
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from mdteach.editions.slides import as_slides
from mdteach.workspace.outline import notebooks
from tests.end_to_end.browser import lab, new_user, wait_for_kernel
from tests.end_to_end.conftest import run

pytestmark = pytest.mark.slow
# SLIDES=all, or the starts of lesson numbers, as in SLIDES="3 7.1". 7.2 has the fullest slides.
STARTS = tuple(os.environ.get("SLIDES", "7.2").replace("all", "1 2 3 4 5 6 7 8").split())
CHOSEN = [each for each in notebooks() if "." in each.number and each.number.startswith(STARTS)]
ACTIVE = ".jp-Deck .jp-Cell.jp-mod-active.jp-deck-mod-visible"
CELLS = "[...jupyterapp.shell.currentWidget.model.cells]"
ERRORS = f"{CELLS}.flatMap(c => c.outputs?.toJSON() ?? []).flatMap(o => o.ename ?? [])"
PICTURES_LOADED = """async cell => {
  await Promise.allSettled([...cell.querySelectorAll("img")].map(picture => picture.decode()));
  await new Promise(requestAnimationFrame);
}"""
# What lies outside the window, or inside a box that would have to be scrolled.
CUT_OFF = """cell => [...document.querySelectorAll(".jp-deck-mod-visible")]
  .flatMap(part => [part, ...part.querySelectorAll(
    ".jp-OutputArea *, .jp-MarkdownOutput, .cm-scroller, mjx-container")])
  .filter(e => {
    const box = e.getBoundingClientRect(), style = getComputedStyle(e);
    const pane = cell.closest(".jp-WindowedPanel-outer").getBoundingClientRect();
    const scrolls = (way, more) => ["auto", "scroll"].includes(way) && more > 4;
    return box.width > 2 && box.height > 2 && e.checkVisibility() && (
      box.top < Math.max(pane.top, 0) - 1 || box.right > pane.right + 1 ||
      box.bottom > Math.min(pane.bottom, innerHeight) + 1 ||
      scrolls(style.overflowY, e.scrollHeight - e.clientHeight) ||
      scrolls(style.overflowX, e.scrollWidth - e.clientWidth));
  }).map(e => `${e.tagName}.${e.className} to ${Math.round(e.getBoundingClientRect().bottom)}`)"""
CONTROLS = """import ipywidgets
from mdteach.widgets.controls import menu, slider, switch

controls = [slider("Size", 1, 0, 5, 1), menu("Kind", ["one", "two"]), switch("Extra")]
ipywidgets.VBox(controls)"""
LESSON = [
    new_markdown_cell("# Title", metadata={"tags": ["slide", "workshop"]}),
    new_code_cell("import mdteach as md\n%load_ext mdteach"),
    new_markdown_cell("## Heading", metadata={"tags": ["slide", "workshop"]}),
    new_markdown_cell("Say hello.", metadata={"tags": ["notes"]}),
    new_code_cell('md.quiz("2.1-coverage")'),
    new_code_cell(CONTROLS, metadata={"tags": ["slide"]}),
    new_code_cell("total = 40 + 2\ntotal", metadata={"tags": ["live"], "prompt": "Add."}),
    new_code_cell("%time later = total + 1\nlater", metadata={"tags": ["slide"]}),
    new_markdown_cell("## Takeaways", metadata={"tags": ["slide", "workshop"]}),
]


class Deck:
    """A notebook of the live edition, opened and then moved by its keys."""

    def __init__(self, page, folder, path):
        self.page, self.slide = page, page.locator(ACTIVE)
        self.cells = json.loads((folder / path).read_text(encoding="utf-8"))["cells"]
        self.command("docmanager:open", path=path)
        page.get_by_role("tab", name=path.rpartition("/")[2], selected=True).wait_for()
        wait_for_kernel(page)

    def command(self, name, **arguments):
        self.page.evaluate("([n, a]) => { jupyterapp.commands.execute(n, a) }", [name, arguments])

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def go(self, key, index):
        """Press a key, and wait until that cell is on the screen and has the focus."""
        self.press(key)
        self.page.wait_for_function(
            """([index, active]) => jupyterapp.shell.currentWidget.content.widgets[index].node
              .matches(`${active}:focus`)""",
            arg=[index, ACTIVE],
        )

    def walk(self):
        """Run the notebook and visit every slide, giving its cell's index."""
        keys = {"slide": "Space", "fragment": "Space", "subslide": "ArrowDown"}
        for index, cell in enumerate(self.cells):
            if key := keys.get(cell["metadata"]["slideshow"]["slide_type"]):
                self.go(key if index else "Alt+Shift+R", index)
                self.slide.evaluate(PICTURES_LOADED)
                yield index

    def leave(self):
        self.press("Escape")
        expect(self.page.locator(".jp-Deck")).to_have_count(0)
        expect(self.page.locator(".jp-Cell:focus")).to_be_visible()

    def close(self):
        self.page.evaluate(
            """async () => {
              const panel = jupyterapp.shell.currentWidget;
              await panel.sessionContext.shutdown();
              panel.dispose();
            }"""
        )


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """One server and one page. This environment will do: installation has its own tests."""
    top = tmp_path_factory.mktemp("presenter")
    home = new_user(Path(sys.executable).parent, top)
    run("mdteach", "build", "live", "mdteach-course", cwd=top, env=home)
    with lab(["mdteach", "start", "--", "--LabApp.expose_app_in_browser=True"], home) as (page, _):
        page.set_viewport_size({"width": 1280, "height": 720})
        yield page, top / "mdteach-course"


@pytest.fixture
def deck(room, request):
    """The deck of a lesson, or of the small one above."""
    page, folder = room
    if not (path := getattr(request, "param", None)):
        path = f"lessons/{request.node.name[-20:]}.ipynb"
        cells = [nbformat.from_dict(cell) for cell in as_slides(LESSON, lambda _: None)]
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(new_notebook(cells=cells, metadata=kernel), folder / path)
    opened = Deck(page, folder, path)
    yield opened
    opened.command("deck:stop")
    opened.close()


def test_the_keys_of_a_deck(deck):
    page, slide = deck.page, deck.slide
    title, _, _, heading, _, quiz, widget, prompt, blank, finished, later, last = range(12)

    deck.go("Alt+Shift+R", title)
    assert page.evaluate("jupyterapp.shell.currentWidget.content.selectedCells.length") == 1
    deck.go("Space", heading)
    deck.go("ArrowLeft", title)
    deck.go("ArrowRight", heading)
    deck.go("PageDown", quiz)
    expect(page.locator("blockquote", has_text="Say hello.")).to_be_hidden()

    # B would insert a cell.
    deck.press("b", "Tab", "Enter")
    expect(slide.locator("button.mod-primary")).to_have_text("a")
    deck.go("Space", widget)

    deck.press("Tab", "ArrowRight")
    expect(slide.locator(".widget-slider .widget-readout")).to_have_text("2")
    deck.press("Tab", "Tab", "ArrowDown", "Tab", "Shift+Space")
    expect(slide.get_by_role("combobox")).to_have_value("two")
    expect(slide.get_by_role("checkbox")).to_be_checked()
    for control in ("[role=slider]", ".widget-readout", "select", "[type=checkbox]"):
        slide.locator(control).first.focus()
        deck.go("Space", prompt)
        deck.go("Shift+Space", widget)
    expect(slide.get_by_role("checkbox")).to_be_checked()

    deck.go("Space", prompt)
    deck.go("Space", blank)
    deck.press("Enter")
    expect(slide.locator(".cm-content")).to_be_focused()
    page.keyboard.type("6 * 7")
    deck.go("Shift+Enter", blank)
    expect(slide.locator(".jp-OutputArea")).to_contain_text("42")

    deck.press("Enter")
    expect(slide.locator(".cm-content")).to_be_focused()
    page.keyboard.type(" +")
    deck.go("Escape", blank)
    deck.go("ArrowDown", finished)
    expect(slide.locator(".cm-content")).to_contain_text("total = 40 + 2")
    deck.go("Space", later)
    deck.go("Space", last)
    deck.leave()

    # The half-typed cell fails, and everything after it still runs.
    deck.command("notebook:clear-all-cell-outputs")
    page.wait_for_function(f"{CELLS}.every(cell => !cell.executionCount)")
    deck.command("notebook:run-all-above")
    page.wait_for_function(f"{CELLS}[{later}].executionCount")
    assert page.evaluate(ERRORS) == ["SyntaxError"]
    deck.go("Alt+R", last)
    deck.leave()

    # Those who use the mouse have Space too.
    page.evaluate(f"jupyterapp.shell.currentWidget.content.activeCellIndex = {heading}")
    page.locator('[data-command="deck:toggle"]:visible').click()
    expect(slide).to_contain_text("Heading")
    deck.go("Space", quiz)
    slide.get_by_role("button", name="b", exact=True).click()
    deck.go("Space", widget)
    page.locator(".jp-deck-mod-direction-forward").click()
    deck.go("Space", blank)
    assert page.evaluate(f"{CELLS}.length") == len(deck.cells)


@pytest.mark.parametrize(
    "deck", [pytest.param(each.path, id=each.number) for each in CHOSEN], indirect=True
)
def test_every_slide_is_reached_by_keyboard_and_fits(deck, tmp_path):
    problems = {}
    for index in deck.walk():
        # Lesson 7.2's draft is at its longest with every box ticked.
        for box in deck.slide.locator(".mdteach-wordy [type=checkbox]").all():
            before = deck.slide.get_by_role("status").inner_text()
            box.press("Shift+Space")
            expect(deck.slide.get_by_role("status")).not_to_have_text(before, use_inner_text=True)
        found = deck.slide.evaluate(CUT_OFF)
        if deck.slide.bounding_box()["height"] < 20:
            found.append("empty")
        if found:
            problems[deck.cells[index]["id"]] = found[-1]
            deck.page.screenshot(path=tmp_path / f"{index}.png")
    deck.leave()
    assert not deck.page.evaluate(ERRORS)
    assert not problems, repr(problems)
