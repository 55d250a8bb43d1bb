"""From a wheel, a git URL and Binder's files, to a lesson in a real browser."""

import json
import re
import shutil
import sys
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from mdteach.grading.keys import find, questions
from mdteach.workspace.outline import START_PAGE, notebooks
from tests.end_to_end.browser import follow, lab, notebook, run_all, scroll_to
from tests.end_to_end.conftest import run

pytestmark = pytest.mark.slow


def built_wheel(repository, folder):
    run(sys.executable, "-m", "build", "--outdir", folder, repository)
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_package_installs_and_starts(source, repository, installed, home, tmp_path):
    package = (
        built_wheel(repository, tmp_path) if source == "wheel" else f"git+{repository.as_uri()}"
    )
    run(installed / "pip", "install", "--force-reinstall", "--no-deps", package)
    with lab(["mdteach", "start", "work", "--"], home) as (page, _):
        expect(notebook(page).locator("h1").first).to_contain_text("Missing data")
    assert all((tmp_path / "work" / each.path).is_file() for each in notebooks())
    code = "import mdteach; print(mdteach.__file__, mdteach.check('2.1-coverage', 'b'))"
    said = run(installed / "python", "-c", code, cwd=tmp_path / "work", env=home)
    assert said.startswith(str(installed.parent)) and "Correct" in said


def test_a_learner_runs_a_lesson_moves_a_slider_and_checks_an_exercise(home, tmp_path):
    with lab(["mdteach", "start", "--"], home) as (page, origin):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(f"{origin}/api/contents/{START_PAGE}")

        follow(page, "Judging a method", "1-listwise-deletion.ipynb")
        run_all(page)
        widget = scroll_to(page, notebook(page).locator(".widget-vbox:has(.widget-slider)").first)
        picture, numbers = widget.locator("img"), widget.get_by_role("status")
        expect(numbers).to_contain_text("Over 1,000 studies")
        before, said = picture.screenshot(), numbers.inner_text()
        widget.get_by_role("slider").last.press("End")
        expect(numbers).not_to_have_text(said)
        assert picture.screenshot() != before
        # JupyterLab would otherwise take the arrow keys to move between cells.
        widget.get_by_role("combobox").press("ArrowDown")
        expect(widget.locator("option:checked")).to_have_text("X2 missing (MCAR)")
        expect(widget.get_by_role("combobox")).to_be_focused()

        page.get_by_role("tab", name="start.ipynb").click()
        follow(page, "Exercises for module 2", "02-conventional.ipynb")
        run_all(page)
        blank = notebook(page).locator(".jp-CodeCell", has_text="answer = ...").first
        expect(scroll_to(page, blank).get_by_role("status")).to_contain_text("Not attempted")
        name = next(k for k in questions("2") if k in blank.text_content())
        cell = notebook(page).locator(".jp-CodeCell", has_text=name).first
        cell.locator(".cm-content").fill(f"%%exercise {name}\n{find(name).worked().code}")
        page.keyboard.press("Control+Enter")
        expect(cell.get_by_role("status")).to_contain_text("Correct")

        page.get_by_role("tab", name="start.ipynb").click()
        run_all(page)
        row = notebook(page).locator(".jp-OutputArea tr", has_text="Exercises for module 2")
        expect(scroll_to(page, row)).to_contain_text("1 of")
    stored = json.loads((tmp_path / "mdteach-course/.mdteach/progress.json").read_text())
    assert stored["answers"] == {name: "correct"}


def test_the_em_animation_plays_and_steps(home):
    with lab(["mdteach", "start", "--"], home) as (page, _):
        follow(page, "The EM algorithm", "3-em.ipynb")
        run_all(page)
        player = scroll_to(
            page, notebook(page).locator(".widget-vbox:has(.widget-play):has(select)").first
        )
        numbers = player.get_by_role("status")
        player.get_by_role("button", name="Next step").click()
        expect(numbers).to_contain_text("Iteration 1, E-step")
        player.locator(".widget-play button").first.click()
        expect(numbers).to_contain_text(re.compile(r"Iteration ([3-9]|1\d)"))


def test_binder_opens_on_the_start_page(home, repository, tmp_path):
    shutil.copytree(repository, tmp_path, dirs_exist_ok=True)
    run("binder/postBuild", cwd=tmp_path, env=home)
    with lab(["binder/start", "jupyter-lab"], home) as (page, _):
        expect(notebook(page).locator("h1").first).to_contain_text("Missing data")
        run_all(page)
        expect(scroll_to(page, notebook(page).locator(".jp-OutputArea table"))).to_contain_text(
            "0 of"
        )
