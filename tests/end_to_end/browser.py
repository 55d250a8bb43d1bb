"""Drive JupyterLab in Chromium."""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

LAB_OPTIONS = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
PATIENCE = 120_000  # milliseconds


def new_user(programs, folder):
    """The environment variables of a user with this home folder and these programs."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("JUPYTER", "XDG", "PYTHON"))}
    return kept | {"HOME": str(folder), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


@contextmanager
def lab(command, home):
    """Start a server, and give a page on it that can reach nothing else."""
    log = os.path.join(home["HOME"], "server.log")
    with open(log, "w") as output, open(log) as written:
        server = subprocess.Popen(
            [*command, *LAB_OPTIONS], env=home, cwd=home["HOME"], stdout=output, stderr=output
        )
        try:
            text, deadline = "", time.monotonic() + PATIENCE / 1000
            while not (found := re.search(r"(http://127.0.0.1:[1-9]\d*)/\S*\?(token=\w+)\s", text)):
                assert server.poll() is None and time.monotonic() < deadline, text
                time.sleep(0.2)
                text += written.read()
            with browser_page(found[1]) as page:
                page.goto(f"{found[1]}/?{found[2]}")
                page.get_by_role("tab", name="start.ipynb", selected=True).wait_for()
                try:
                    yield page, found[1]
                finally:
                    page.screenshot(path=os.path.join(home["HOME"], "last.png"))
        finally:
            server.terminate()
            server.wait(60)


@contextmanager
def browser_page(origin):
    if not shutil.which("chromium"):
        pytest.fail("The browser tests need chromium on the PATH.")
    outside = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        page.route(
            lambda url: not url.startswith(origin),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page
    assert not outside


def notebook(page):
    tab = page.get_by_role("main").get_by_role("tab", selected=True)
    return page.get_by_role("tabpanel", name=tab.inner_text())


def follow(page, link, file):
    notebook(page).get_by_role("link", name=link).first.click()
    page.get_by_role("tab", name=file, selected=True).wait_for()


def wait_for_kernel(page):
    """Until the kernel has described itself, Run All does nothing."""
    notebook(page).locator(".jp-DebuggerBugButton:not([aria-disabled=true])").wait_for()
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Python 3 (ipykernel) | Idle")


def run_all(page):
    wait_for_kernel(page)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()


def scroll_to(page, target):
    """JupyterLab draws only the cells near the window, so move down until this one appears."""
    pane = notebook(page).locator(".jp-WindowedPanel-outer")
    deadline = time.monotonic() + PATIENCE / 1000
    while not target.is_visible():
        assert time.monotonic() < deadline
        pane.evaluate(
            "p => p.scrollTop = p.scrollTop + p.clientHeight + 5 > p.scrollHeight"
            " ? 0 : p.scrollTop + 600"
        )
        page.wait_for_timeout(150)
    target.scroll_into_view_if_needed()
    return target
