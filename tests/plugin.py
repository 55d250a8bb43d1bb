"""Settings and checks that apply to notebooks and doctests as well as to tests/."""

import gc
import os
import sys
from pathlib import Path

import pytest

# Before numpy loads: several workers, each with several BLAS threads, are very slow.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


pytest.register_assert_rewrite("tests.lessons.running", "tests.checks")

# Workers take whole files in this order, so that none is left with a long one at the end.
LONGEST_FIRST = (
    "tests/end_to_end/",
    "tests/test_exercises.py",
    "tests/test_widgets.py",
    "tests/workspace/",
    "tests/untidy/",
    "tests/methods/",
    "tests/models/",
    "tests/",
    "",
)


def pytest_addoption(parser):
    parser.addoption("--kernel-mb", type=int, help="Fail a notebook that uses more memory (Linux).")


def pytest_configure():
    import matplotlib
    from hypothesis import settings

    matplotlib.use("agg")
    settings.register_profile(
        "seeded", derandomize=True, deadline=None, max_examples=40, database=None
    )
    settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Holding a notebook's prose against its numbers reruns it, often with larger studies."""
    for item in items:
        if item.path.name.startswith(("test_lesson_", "test_answers_")):
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: [*map(item.nodeid.startswith, LONGEST_FIRST)].index(True))


def pytest_collection_finish():
    """Spare each later garbage collection a walk through the libraries and thousands of tests."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """nbval fails a cell that raises. This also fails one that warns, or that rejects an answer."""
    result = yield
    if item.path.suffix == ".ipynb":
        outputs = item.test_outputs or []
        warned = [output["text"] for output in outputs if output.get("name") == "stderr"]
        if "shows-warning" in item.cell.metadata.get("tags", []):
            assert warned, "the cell is tagged shows-warning, but gave none"
        else:
            assert not warned, warned
        for output in outputs:
            shown = output.get("data", {}).get("text/plain", "")
            assert "stopped with an error" not in shown and "Not yet." not in shown, shown
        if (limit := item.config.getoption("--kernel-mb")) and sys.platform == "linux":
            assert _peak_megabytes(item.parent.kernel.km.provisioner.pid) < limit
    return result


def _peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
