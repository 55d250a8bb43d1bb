"""Run a notebook, and turn it into what a web page should show."""

import os
import re
import subprocess
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from posixpath import dirname, relpath

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output

from mdteach.grading.feedback import Note, folded
from mdteach.live import HOW_TO_WAKE
from mdteach.workspace.folder import ONE_THREAD
from mdteach.workspace.notebook_cells import exercise_in
from mdteach.workspace.storage import StorageError

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
SECONDS_PER_CELL = 600

type Solutions = Callable[[str], Note | None]  # by a question's id; None if it is private


def run(notebook: NotebookNode, path: Path, solutions: Solutions) -> None:
    """Fill in the outputs. The problems are solved first, as some figures wait for a solution."""
    solved = deepcopy(notebook)
    for cell in solved.cells:
        found = exercise_in(cell.source) if cell.cell_type == "code" else None
        if found and (solution := solutions(found[0])):
            cell.source = solution.code
    started: list[int] = []
    client = NotebookClient(
        solved,
        kernel_name="python3",
        timeout=SECONDS_PER_CELL,
        store_widget_state=False,
        resources={"metadata": {"path": path.parent}},
        on_cell_start=lambda cell, cell_index: started.append(cell_index + 1),
    )
    try:
        client.execute(env=ONE_THREAD | dict(os.environ), stderr=subprocess.DEVNULL)
    except CellExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"
        raise StorageError(f"{path.name} stopped in cell {started[-1]}. {cause}") from None
    except (CellTimeoutError, DeadKernelError) as error:
        raise StorageError(f"{path.name} stopped in cell {started[-1]}. {error}") from None
    for cell, done in zip(notebook.cells, solved.cells, strict=True):
        if cell.cell_type == "code":
            cell.outputs = done.outputs


def make_static(notebook: NotebookNode, name: str, solutions: Solutions) -> None:
    """Keep the still picture of each widget, and fold a solution beneath each blank answer."""
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    front_page = relpath("index.html", dirname(name))
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        # A finished progress bar leaves empty text.
        cell.outputs = [o for o in cell.outputs if o.get("data") != {"text/plain": ""}]
        for output in cell.outputs:
            _tidy(output, front_page)
        cell.metadata.tags = []
        if found := exercise_in(cell.source):
            cell.source, cell.outputs = found[1], []
            if solution := solutions(found[0]):
                html = folded("A solution", solution._repr_html_())
                cell.outputs.append(new_output("display_data", {"text/html": html}))
        elif "md.progress(" in cell.source:  # it would be the build's progress, not the reader's
            cell.outputs = []
        elif "md.quiz(" in cell.source and cell.outputs:
            cell.metadata.tags = ["remove-input"]
        elif "jupyter" in cell.metadata:
            cell.metadata.tags = ["hide-input"]


def _tidy(output: NotebookNode, front_page: str) -> None:
    if output.get("name") == "stderr":  # a warning starts with a path on this computer
        output.text = re.sub(r"(?m)^.*\.py:\d+: ", "", output.text)
    output.get("data", {}).pop(WIDGET_VIEW, None)
    if html := output.get("data", {}).get("text/html"):
        output.data.pop("image/png", None)
        html = re.sub(r'(href="[^":]+)\.ipynb"', r'\1.html"', html)  # a link to another lesson
        start = f'<a href="{front_page}#how-to-start">start the course</a>'
        output.data["text/html"] = html.replace(HOW_TO_WAKE, start)
