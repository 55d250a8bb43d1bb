"""A static site: every lesson as it runs, the manual and the reference, with search."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from mdteach.editions.notebooks import edition_files
from mdteach.grading.feedback import folded
from mdteach.grading.keys import find
from mdteach.workspace.folder import ONE_THREAD
from mdteach.workspace.notebook_cells import exercise_in
from mdteach.workspace.outline import START_PAGE, modules
from mdteach.workspace.storage import StorageError, write_atomically

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
SETTINGS = {
    "project": "mdteach",
    "extensions": ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"],
    "nb_execution_mode": "off",
    "myst_enable_extensions": ["dollarmath"],
    "myst_dmath_double_inline": True,
    "myst_heading_anchors": 3,
    "default_role": "literal",
    "autodoc_typehints": "none",
    "napoleon_use_ivar": True,
    "html_theme": "sphinx_book_theme",
    "html_title": "Missing data",
    "html_static_path": ["_static"],
    "html_css_files": ["site.css"],
    "html_copy_source": False,
    "html_theme_options": {"use_download_button": False, "footer_content_items": []},
}
STYLE = "details { margin: 0.5em 0 } summary { cursor: pointer } .cell_output img { height: auto }"
REFERENCE = {
    "md": "mdteach",
    "md.datasets": "mdteach.datasets",
    "md.scenarios": "mdteach.simulation.scenarios",
    "md.plots": "mdteach.plots",
}


def build_site(
    folder: Path, mathjax: str | None = None, course: Path | None = None, address: str | None = None
) -> None:
    """Run every lesson, and build the site. Any warning from Sphinx is an error."""
    if not (find_spec("myst_nb") and find_spec("sphinx_book_theme")):
        raise StorageError("The site needs Sphinx: install mdteach with its 'site' extra.")
    if folder.is_dir() and any(folder.iterdir()) and not (folder / ".buildinfo").exists():
        raise StorageError("It holds files that are not a site. Choose an empty folder.")
    with tempfile.TemporaryDirectory() as scratch:
        source, settings = Path(scratch, "source"), dict(SETTINGS)
        for name, content in (edition_files("learner") | _front_matter()).items():
            write_atomically(source / name, content)
        if mathjax:
            shutil.copy(mathjax, source / "_static/mathjax.js")
            settings["mathjax_path"] = "mathjax.js"
        (source / "conf.py").write_text("\n".join(f"{k} = {v!r}" for k, v in settings.items()))
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            lessons = [source / lesson.path for module in modules() for lesson in module.lessons]
            list(pool.map(_run, lessons))
        sphinx = [sys.executable, "-m", "sphinx", "-q", "-W", "--keep-going"]
        command = [*sphinx, "-d", Path(scratch, "trees"), source, folder]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise StorageError(f"Sphinx found problems.\n{done.stderr}")


def _run(path: Path) -> None:
    """Run a lesson, and keep the still picture of each widget."""
    notebook = nbformat.read(path, 4)
    client = NotebookClient(
        notebook,
        timeout=600,
        store_widget_state=False,
        resources={"metadata": {"path": path.parent}},
    )
    try:
        client.execute(env=ONE_THREAD | dict(os.environ), stderr=subprocess.DEVNULL)
    except CellExecutionError as error:
        raise StorageError(f"{path.name} stopped with {error.ename}: {error.evalue}") from None
    for cell in notebook.cells:
        # A finished progress bar leaves empty text.
        kept = [o for o in cell.get("outputs", []) if o.get("data") != {"text/plain": ""}]
        for output in kept:
            for kind in (WIDGET_VIEW, "image/png") if "text/html" in output.get("data", {}) else ():
                output.data.pop(kind, None)
            if html := output.get("data", {}).get("text/html"):  # a widget may link to a lesson
                output.data["text/html"] = re.sub(r'(href="[^"]+)\.ipynb"', r'\1.html"', html)
            if output.get("name") == "stderr":  # a warning starts with a path on this computer
                output.text = re.sub(r"(?m)^.*\.py:\d+: ", "", output.text)
        if cell.cell_type == "code" and (found := exercise_in(cell.source)):
            worked = find(found[0]).worked()._repr_html_()
            cell.source, shown = found[1], {"text/html": folded("A solution", worked)}
            cell.outputs, cell.metadata.tags = [nbformat.v4.new_output("display_data", shown)], []
        elif cell.cell_type == "code":
            cell.outputs = kept
            cell.metadata.tags = (
                ["remove-input"]
                if "md.quiz(" in cell.source
                else ["hide-input"] * ("jupyter" in cell.metadata)
            )
    nbformat.write(notebook, path)


def _front_matter() -> dict[str, bytes]:
    def contents(caption: str, pages: list[str]) -> str:
        return "\n".join(
            ["```{toctree}", f":caption: {caption}", ":maxdepth: 1", ":glob:", *pages, "```"]
        )

    index = [
        "# Missing data",
        "A hands-on course. These pages show each lesson as it runs. To move the sliders and have "
        "your answers marked, install it and run `mdteach start`.",
        contents("Start", [START_PAGE]),
        *(
            contents(f"{m.number} {m.title}", [n.path for n in (*m.lessons, m.exercises)])
            for m in modules()
        ),
        contents("Manual", ["course/*", "reference"]),
    ]
    reference = ["Reference\n========="]
    for title, module in REFERENCE.items():
        reference.append(f"{title}\n{'-' * len(title)}")
        for name in import_module(module).__all__:
            member = getattr(import_module(module), name)
            if callable(member):
                reference.append(
                    f".. autoclass:: {module}.{name}\n   :members:"
                    if isinstance(member, type)
                    else f".. autofunction:: {module}.{name}"
                )
    pages = {"index.md": index, "reference.rst": reference, "_static/site.css": [STYLE]}
    return {name: "\n\n".join(parts).encode() for name, parts in pages.items()}
