"""What people wait for: the import, each widget's slowest slider, each notebook, and marking."""

import compileall
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ipywidgets
import nbformat

import mdteach as md
from mdteach.workspace.outline import course_root, notebooks
from tests.benchmarks.timing import python_seconds
from tests.workspace import classes

HEADINGS = ["What", "Measured", "Budget"]
MARKING = "Marking 30 submissions of module 1"
FIRST_FIT = "import mdteach as md; md.mi('TotChol ~ Age + Pulse', md.datasets.nhanes(), rng=1)"
# Runs cells as a kernel does, without the kernel's messages.
RUN_CELLS = """
import sys, IPython
shell = IPython.InteractiveShell.instance()
for cell in sys.argv[1:]:
    shell.display_formatter.format(shell.run_cell(cell).result)
"""
# A child's resource usage would count its parent's memory.
REPORT = """
import re, time
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print("\\n", time.process_time(), peak)
"""


def in_new_process(code, *arguments, folder=None):
    """CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", code + REPORT, *arguments]
    environment = os.environ | {"MPLBACKEND": "agg"}
    said = subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL, env=environment)
    seconds, kilobytes = said.split()[-2:]
    return float(seconds), int(kilobytes) / 1024


def row(name, *measures):
    """Each measure is (value, budget, unit)."""
    met = all(value <= budget for value, budget, _ in measures)
    return (
        name + " (**missed**)" * (not met),
        ", ".join(f"{value:.3g} {unit}" for value, _, unit in measures),
        ", ".join(f"{budget:g} {unit}" for _, budget, unit in measures),
    )


def slider_times(widget):
    """For each slider, milliseconds a move at its slower end, and the budget."""
    for control in widget.controls.values():
        if isinstance(control, ipywidgets.IntSlider | ipywidgets.FloatSlider):
            start, times = control.value, []
            for end, inward in ((control.min, control.step), (control.max, -control.step)):
                values = itertools.cycle([end + inward, end])
                times.append(
                    python_seconds(lambda c=control, v=values: setattr(c, "value", next(v)))
                )
            control.value = start
            yield 1000 * max(times), 100 if control.continuous_update else 1000, "ms"


def marking_seconds():
    """By the clock, since the work is spread over the cores."""
    with tempfile.TemporaryDirectory() as folder:
        for k in range(30):
            classes.write(Path(folder, f"class/{k}.ipynb"), classes.cells("solutions"))
        start, command = time.monotonic(), [sys.executable, "-m", "mdteach", "grade", "class"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.monotonic() - start


def rows(chosen):
    compileall.compile_dir(course_root() / "mdteach", quiet=1)
    for label, code, budget in [
        ("import mdteach", "import mdteach", 1),
        ("import mdteach, and a first md.mi", FIRST_FIT, 2),
    ]:
        if chosen(label):
            seconds = statistics.median(in_new_process(code)[0] for _ in range(3))
            yield row(label, (seconds, budget, "s"))
    if chosen(MARKING):
        yield row(MARKING, (marking_seconds(), 120, "s"))
    for name in sorted(set(md.widgets.__all__) - {"Player"}):
        if chosen(label := f"Widget {name}"):
            times = list(slider_times(getattr(md.widgets, name)()))
            if times:
                yield row(label, max(times, key=lambda measure: measure[0] / measure[1]))
    for notebook in notebooks():
        if chosen(label := f"Notebook {notebook.number}"):
            cells = nbformat.read(course_root() / notebook.path, 4).cells
            seconds, peak = in_new_process(
                RUN_CELLS,
                *(c.source for c in cells if c.cell_type == "code"),
                folder=(course_root() / notebook.path).parent,
            )
            yield row(label, (seconds, 20, "s"), (peak, 450, "MB"))
