"""Editions, bundles, and adding to the course as the instructor guide describes."""

import shutil
import zipfile

import nbformat
import pytest

import mdteach as md
from mdteach import cli
from mdteach.editions.notebooks import edition_files
from mdteach.workspace.folder import update_workspace
from mdteach.workspace.outline import modules

LESSONS = [lesson.path for module in modules()[:7] for lesson in module.lessons]
EXERCISES = "exercises/01-introduction.ipynb"


def test_an_option_that_would_do_nothing_is_refused(tmp_path, capsys):
    assert cli.main(["build", "live", str(tmp_path), "--mathjax", "tex-svg-full.js"]) == 1
    assert "Only the site" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        cli.main(["build", "live", str(tmp_path), "--", "--port=9000"])
    assert not any(tmp_path.iterdir())


def test_a_folder_keeps_its_edition(tmp_path, capsys):
    assert cli.main(["build", "solutions", str(tmp_path)]) == 0
    solved = (tmp_path / EXERCISES).read_bytes()
    assert cli.main(["start", str(tmp_path), "--no-launch"]) == 0
    assert cli.main(["build", "live", str(tmp_path)]) == 1
    assert "holds the solutions edition" in capsys.readouterr().err
    assert (tmp_path / EXERCISES).read_bytes() == solved != edition_files("learner")[EXERCISES]


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    def enter(name):
        cli.main(["start", str(tmp_path / name), "--no-launch"])
        monkeypatch.chdir(tmp_path / name / "lessons")
        return tmp_path / name

    return enter


def test_work_is_bundled_and_restored_without_overwriting(workspace):
    first = workspace("first")
    for name in (EXERCISES, LESSONS[0], "mine.ipynb", "patients.csv"):
        (first / name).write_text(f"my {name}")
    md.check("2.1-coverage", "b")
    md.bundle()
    (bundle,) = first.glob("*.zip")
    assert sorted(zipfile.ZipFile(bundle).namelist()) == [
        "bundle.json",
        EXERCISES,
        LESSONS[0],
        "mine.ipynb",
    ]

    second = workspace("second")
    (second / LESSONS[0]).write_text("newer work")
    shutil.copy(bundle, second / "lessons")
    assert "restored.ipynb" in repr(md.restore())
    assert [(second / name).read_text() for name in (EXERCISES, "mine.ipynb", LESSONS[0])] == [
        f"my {EXERCISES}",
        "my mine.ipynb",
        "newer work",
    ]
    assert (second / LESSONS[0]).with_suffix(".restored.ipynb").read_text() == f"my {LESSONS[0]}"
    assert md.progress().answers == {"2.1-coverage": "correct"}


def resave(path, added="", outputs=()):
    """Save a notebook as JupyterLab does, with new metadata and perhaps a new cell."""
    notebook = nbformat.read(path, 4)
    notebook.metadata["language_info"] = {"name": "python", "version": "3.12"}
    notebook.cells.append(nbformat.v4.new_code_cell(added, outputs=list(outputs)))
    nbformat.write(notebook, path)


@pytest.mark.parametrize("named", [False, True])
def test_a_rezipped_bundle_replaces_what_was_only_opened(workspace, tmp_path, monkeypatch, named):
    first = workspace("first")
    resave(first / EXERCISES, "answer = 42")
    resave(first / "lessons/start.ipynb", "md.bundle()")
    md.check("2.1-coverage", "b")
    md.bundle()
    shutil.unpack_archive(next(first.glob("*.zip")), tmp_path / "download/my work")

    second = workspace("second")
    resave(second / EXERCISES)
    start = (second / "lessons/start.ipynb").read_bytes()
    shutil.make_archive(second / "Archive", "zip", tmp_path / "download")
    md.bundle()  # its own, and later than the upload
    monkeypatch.chdir(second / "lessons")
    said = repr(md.restore("Archive.zip" if named else None))
    assert "progress (1 answers) and your notebooks (1) from `Archive.zip`" in said
    assert (second / EXERCISES).read_bytes() == (first / EXERCISES).read_bytes()
    assert (second / "lessons/start.ipynb").read_bytes() == start
    assert md.progress().answers == {"2.1-coverage": "correct"}


def test_a_zip_without_progress_says_so(workspace, tmp_path):
    folder = workspace("work")
    with zipfile.ZipFile(folder / "mine.zip", "w") as archive:
        archive.writestr("work\\lessons\\mine.ipynb", "x")
    assert "holds no progress" in repr(md.restore("mine.zip"))
    assert (folder / "lessons/mine.ipynb").exists()


def test_an_upgrade_replaces_a_notebook_that_was_opened_but_not_one_that_was_run(workspace):
    folder, files = workspace("work"), edition_files("learner")
    resave(folder / LESSONS[0])
    resave(folder / LESSONS[1], outputs=[nbformat.v4.new_output("stream", text="kept")])
    changes = update_workspace(folder, dict.fromkeys(LESSONS[:2], files[EXERCISES]))
    assert (changes.updated, changes.kept) == ([LESSONS[0]], [LESSONS[1]])


def test_a_bundle_cannot_write_outside_the_workspace(workspace, tmp_path):
    folder = workspace("work")
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        for name in ("../out.ipynb", f"{tmp_path}/out.ipynb", "in.ipynb"):
            archive.writestr(name, "x")
    md.restore(tmp_path / "odd.zip")
    assert (folder / "in.ipynb").exists() and not (tmp_path / "out.ipynb").exists()
    with pytest.raises(md.DataError, match="cannot be read as a bundle"):
        md.restore(folder / "in.ipynb")
