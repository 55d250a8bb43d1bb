"""The site. A small course is built by the real command; ours is built without being run.

With SITE=all, every notebook of ours runs too, and each of its pages is opened in the browser.
Notebooks run here in 1 GB and with no network.
"""

import functools
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from mdteach.cli import main
from mdteach.editions.hosting import workflow_files
from mdteach.editions.site import building, pages, running
from mdteach.workspace.outline import course_root, notebooks
from mdteach.workspace.storage import StorageError
from tests.end_to_end.browser import browser_page
from tests.end_to_end.conftest import run

slow = pytest.mark.slow
EVERYTHING = os.environ.get("SITE") == "all"
PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 900}
ADDRESS = "https://github.com/example/course"
TITLE = "Stats <b>*101*</b> & {{ more }} for $5 or $6"
WEEK = 'Week <i>1</i>: "begin"'
OUTLINE = f"""
title = '{TITLE}'
mdteach = "git+https://example.org/mdteach@abc"

[[module]]
title = '{WEEK}'
notebooks = [
    "2.1",
    "1",
    {{ title = "Our study", file = "our-study.ipynb" }},
    {{ title = "Our assessment", file = "our-assessment.ipynb", assessment = true }},
]
"""
LESSON, EXERCISES = (
    "lessons/02-conventional/1-listwise-deletion.html",
    "exercises/01-introduction.html",
)
# MathJax 4 keeps these commands and letters in files of their own.
RARE_TEX = r"$\boldsymbol{\beta} \in \mathbb{R}, \mathcal{L}, \cancel{x}$"
PRIVATE_KEY = """
from mdteach.grading import Written

QUESTIONS = [Written("study-why", "A secret answer.", ["A secret rubric."])]
"""
# Python runs this as it starts.
CONFINE = """
import os, resource, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise PermissionError("no network")

if "ipykernel_launcher" in sys.orig_argv:
    resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
    sys.addaudithook(refuse)
    open(os.path.join(os.path.dirname(__file__), f"{os.getpid()}.kernel"), "w").close()
"""
# For each cell of a result table: the room beside its text, and where that text ends.
CELLS = """tables => tables.flatMap(table => [...table.tBodies[0].querySelectorAll("td")])
    .filter(cell => cell.innerText)
    .map(cell => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        const text = range.getBoundingClientRect(), box = cell.getBoundingClientRect();
        return {text: cell.innerText, left: text.left - box.left, right: box.right - text.right,
                lines: range.getClientRects().length};
    })"""


def confined(folder):
    (folder / "sitecustomize.py").write_text(CONFINE)
    return os.environ | {"PYTHONPATH": str(folder)}


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def pages_of(site):
    return [path for path in sorted(site.rglob("*.html")) if "_static" not in path.parts]


def broken_links(soups):
    anchors = {path: {tag["id"] for tag in page(id=True)} for path, page in soups.items()}
    for path, page in soups.items():
        for tag in page("a", href=True) + page("img"):
            link = urlsplit(tag.get("href") or tag["src"])
            target = path.parent / unquote(link.path) if link.path else path
            target = type(path)(os.path.normpath(target))
            if not link.scheme and (
                not target.is_file()
                or (link.fragment and unquote(link.fragment) not in anchors[target])
            ):
                yield path.name, link.geturl()


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def visiting(site):
    """A browser that can reach nothing else, with the site in a subfolder as on GitHub Pages."""
    handler = functools.partial(Quiet, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin, failed = f"http://127.0.0.1:{server.server_port}", []
        try:
            with browser_page(origin) as page:
                page.route("**/badge_logo.svg", lambda route: route.fulfill(body=""))
                page.on("response", lambda got: got.status >= 400 and failed.append(got.url))
                page.on("pageerror", lambda error: failed.append(error.message))
                yield page, f"{origin}/{site.name}"
        finally:
            server.shutdown()
    assert not failed


def assert_reads_well(page):
    expect(page.locator(".math:not(:has(mjx-container))")).to_have_count(0)
    assert not page.locator("[data-mjx-error], .math [fill=red]").count(), page.url
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        for box in ("html", ".bd-article-container"):
            spill = page.locator(box).evaluate("e => e.scrollWidth - e.clientWidth")
            assert spill == 0, (page.url, size, box)
    cells = page.locator("table.dataframe:visible").evaluate_all(CELLS)
    for cell in cells:
        assert cell["left"] >= 8 and 8 <= cell["right"] <= 14, (page.url, cell)
        assert cell["lines"] == 1 or len(cell["text"]) > 30, (page.url, cell)
    return cells


@pytest.fixture(scope="module")
def mathjax(tmp_path_factory):
    """npm's folder for each version."""
    folder = tmp_path_factory.mktemp("npm")
    run("npm", "install", "--no-audit", "--prefix", folder, "three@npm:mathjax@3", "mathjax@4")
    return {3: folder / "node_modules/three", 4: folder / "node_modules/mathjax"}


@pytest.fixture(scope="module")
def small(mathjax, tmp_path_factory):
    """The site of an instructor's course, and how many kernels it took."""
    folder = tmp_path_factory.mktemp("small")
    course, site = folder / "course", folder / "site"
    assert main(["new", str(course)]) == 0
    (course / "course.toml").write_text(OUTLINE)
    (course / "private/our-study.py").write_text(PRIVATE_KEY)
    study = nbformat.read(course / "own/our-study.ipynb", 4)
    study.cells += [
        new_markdown_cell(RARE_TEX),
        new_code_cell('%%exercise study-why\nanswer = "..."'),
        new_code_cell('print("Rate:", response_rate(np.array([1, np.nan, 1, 1])))'),
    ]
    nbformat.write(study, course / "own/our-study.ipynb")
    options = ["--course", course, "--address", ADDRESS, "--mathjax", mathjax[4]]
    run(sys.executable, "-m", "mdteach", "build", "site", site, *options, env=confined(folder))
    return site, len(list(folder.glob("*.kernel")))


@slow
def test_notebooks_run_with_their_public_solutions_and_assessments_do_not(small):
    site, kernels = small
    assert kernels == 3
    exercises = read(site / EXERCISES)
    assert exercises.select(".cell_output img")
    assert "md.progress()" in exercises.text and "○" not in exercises.text
    study, assessment = read(site / "own/our-study.html"), read(site / "own/our-assessment.html")
    assert "Rate: 0.75" in study.text
    assert study.text.count("A solution") == 1
    assert assessment.select(".cell_input") and not assessment.select(".cell_output")
    for path in (path for path in site.rglob("*") if path.is_file()):
        assert b"secret" not in path.read_bytes() or "_static" in path.parts, path
        assert "keys" not in path.relative_to(site).parts
    assert not (site.parent / "jupyter_execute").exists()


@slow
def test_the_front_page_follows_the_course_and_its_address(small):
    site, _ = small
    front = read(site / "index.html")
    assert front.article.h1.text == f"{TITLE}#"
    assert front.select_one(".logo__title").text == TITLE
    assert front.select_one(".caption-text").text == WEEK
    assert front.select_one(".module p").text.startswith("Week <i>1</i>")
    assert front.title.text == f"{TITLE} — {TITLE}" and not front.select("h1 b")
    assert f"git clone {ADDRESS} missing-data" in front.article.pre.text
    assert front.find("a", href="https://mybinder.org/v2/gh/example/course/HEAD").img
    assert not (site / "lessons/01-introduction").exists()
    own = [site / name for name in ("index.html", LESSON, EXERCISES, "own/our-study.html")]
    assert read(site / LESSON).find("a", href="../../index.html#how-to-start")
    assert not [*broken_links({path: read(path) for path in own})]


@slow
def test_in_the_browser(small):
    with visiting(small[0]) as (page, root):
        for name in ("own/our-study.html", "reference.html", "course/choosing.html"):
            page.goto(f"{root}/{name}")
            assert_reads_well(page)
        page.goto(f"{root}/{LESSON}")
        assert any(" to " in cell["text"] for cell in assert_reads_well(page))

        for size in (DESKTOP, PHONE):
            page.set_viewport_size(size)
            expect(page.get_by_role("button", name="Search")).to_have_count(1)
        page.locator(".secondary-toggle:visible").click()
        page.get_by_role("dialog").get_by_role("link", name="Takeaways").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.get_by_role("heading", name="Takeaways")).to_be_in_viewport()
        page.locator(".primary-toggle:visible").click()
        page.get_by_role("dialog").get_by_role("link", name=TITLE).click()
        page.wait_for_url("**/index.html")
        assert page.locator(".showpiece img").evaluate("picture => picture.naturalWidth") > 0
        assert_reads_well(page)

        page.get_by_role("button", name="Search").click()
        page.get_by_role("searchbox").fill("listwise")
        page.keyboard.press("Enter")
        expect(page.locator("#search-results")).to_contain_text("Judging a method")


@slow
def test_every_page_of_our_course(mathjax, tmp_path, monkeypatch):
    site, script = tmp_path / "site", shutil.copy(mathjax[3] / "es5/tex-svg-full.js", tmp_path)
    monkeypatch.setenv("PYTHONPATH", confined(tmp_path)["PYTHONPATH"])
    if not EVERYTHING:
        monkeypatch.setattr(building, "run", lambda *_: None)
        monkeypatch.setattr(pages, "REFERENCE", {})  # the small site has it
    assert main(["build", "site", str(site), "--mathjax", script]) == 0
    assert len(list(tmp_path.glob("*.kernel"))) == len(notebooks()) * EVERYTHING
    soups = {path: read(path) for path in pages_of(site)}
    assert not [*broken_links(soups)]
    assert "mybinder.org/v2" not in str(soups[site / "index.html"])
    formulas = [*{tag.text.strip()[2:-2] for page in soups.values() for tag in page(class_="math")}]

    with visiting(site) as (page, root):
        page.goto(f"{root}/{EXERCISES}")
        assert_reads_well(page)
        parsed = page.evaluate("all => all.map(tex => MathJax.tex2mml(tex))", formulas)
        assert len(parsed) > 500
        assert not [each for each in parsed if "<merror" in each or 'mathcolor="red"' in each]
        for path in soups if EVERYTHING else ():
            page.goto(f"{root}/{path.relative_to(site).as_posix()}")
            assert_reads_well(page)
            assert all(page.locator("article img").evaluate_all("a => a.map(i => i.naturalWidth)"))


@slow
@pytest.mark.parametrize(
    ("version", "part", "cause"),
    [
        (3, "es5/tex-chtml-full.js", "is not all of MathJax"),
        (3, "es5/tex-svg.js", "is not all of MathJax"),
        (4, "tex-svg.js", "is not all of MathJax"),
        (4, "", "mathjax-newcm-font/svg, which is absent"),
    ],
)
def test_a_part_of_mathjax_is_refused(mathjax, tmp_path, capsys, version, part, cause):
    copy = (mathjax[version] / part).copy_into(tmp_path)
    assert main(["build", "site", str(tmp_path / "site"), "--mathjax", str(copy)]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "site").exists()


@slow
@pytest.mark.parametrize(
    ("version", "part", "script"),
    [
        (3, "", "tex-svg-full.js"),
        (3, "es5/tex-chtml.js", "tex-svg-full.js"),
        (4, "tex-mml-chtml.js", "tex-svg.js"),
    ],
)
def test_any_script_stands_for_its_package(mathjax, tmp_path, version, part, script):
    settings = building.copy_mathjax(mathjax[version] / part, tmp_path)
    assert (tmp_path / settings["mathjax_path"]).samefile(tmp_path / "mathjax" / script)


@slow
def test_an_error_names_its_notebook_and_cell(tmp_path):
    notebook = new_notebook(cells=[new_markdown_cell("# A"), new_code_cell("1 / 0")])
    with pytest.raises(StorageError, match=r"a\.ipynb stopped in cell 2\. ZeroDivisionError"):
        running.run(notebook, tmp_path / "a.ipynb", lambda name: None)


def test_building_again_removes_old_pages_and_keeps_the_instructors_files(tmp_path):
    site = tmp_path / "site"
    for build, names in enumerate([("stays", "goes", "edited"), ("stays",)]):
        made = tmp_path / str(build)
        building._write(dict.fromkeys(names, b"%d" % build), made)
        building._replace_site(site, made)
        if build == 0:
            building._write({"CNAME": b"mine", "edited": b"mine"}, site)
    held = {path.name: path.read_text() for path in site.iterdir() if path.is_file()}
    assert held == {"stays": "1", "edited": "mine", "CNAME": "mine"}


def test_a_folder_of_other_files_is_refused(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["build", "site", str(tmp_path)]) == 1
    assert "not a site" in capsys.readouterr().err


def test_the_install_commands_are_the_readmes_and_follow_a_branch():
    commands = pages.start_commands(None, None)
    assert "\n".join(commands) in (course_root() / "README.md").read_text(encoding="utf-8")
    assert pages.start_commands(None, f"{ADDRESS}/tree/spring/") == [
        f"git clone {ADDRESS} missing-data",
        "cd missing-data",
        "git checkout spring",
        *commands,
    ]


def test_our_workflow_is_the_one_that_handouts_get():
    for name, content in workflow_files().items():
        assert (course_root() / name).read_bytes() == content


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("bytes(11 * 10**8)", "MemoryError"),
        ("import sys; sys.audit('socket.connect')", "no network"),
    ],
)
@slow
def test_the_confinement_holds(tmp_path, code, error):
    command = [sys.executable, "-c", code, "ipykernel_launcher"]
    done = subprocess.run(command, env=confined(tmp_path), capture_output=True, text=True)
    assert error in done.stderr
