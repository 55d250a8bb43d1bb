"""CPU seconds of a piece of Python or of R: the median of a few runs, after one to warm up.

Slow work is run less often, since its timing varies less and warming up matters little.
"""

import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

FEWEST_RUNS, MOST_RUNS = 3, 21
# In seconds: quick work is repeated for the first, and slower work than the second is timed once.
WORTH_REPEATING, TIMED_ONCE = 0.4, 1
NO_WARM_UP = 3


def once(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def python_seconds(work, warm=False):
    """`warm` says that the same code has just run, on other data."""
    first = once(work)
    if not warm and first < NO_WARM_UP:
        first = once(work)
    if first > TIMED_ONCE:
        return first
    runs = min(max(int(WORTH_REPEATING / max(first, 1e-6)), FEWEST_RUNS), MOST_RUNS)
    return statistics.median([first, *(once(work) for _ in range(runs - 1))])


def r_seconds(setup, work, frame=None):
    """Time `work`, after `setup`, with `frame` as d. None if R or the package is absent."""
    if not shutil.which("Rscript"):
        return None
    # Loading a package is no part of its work, even if that is run only once.
    loading = "".join(f'loadNamespace("{name}")\n' for name in set(re.findall(r"(\w+)::", work)))
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(frame, pd.DataFrame):
            frame.to_csv(Path(folder, "d.csv"), index=False)
            setup = f'd <- read.csv("d.csv", na.strings = "", stringsAsFactors = TRUE)\n{setup}'
        Path(folder, "time.R").write_text(
            f"{setup}\n{loading}work <- function() {{ {work} }}\n"
            "once <- function(n = 1) sum(system.time(for (k in 1:n) work())[1:2]) / n\n"
            f"first <- once(); if (first < {NO_WARM_UP}) first <- once()\n"
            # R's clock counts whole milliseconds, so quick work is repeated.
            "n <- ceiling(0.05 / max(first, 0.001))\n"
            f"runs <- max({FEWEST_RUNS}, floor({WORTH_REPEATING} / max(first, 0.05)))\n"
            f"if (first < {TIMED_ONCE}) first <- median(c(if (n == 1) first, "
            "replicate(runs - (n == 1), once(n))))\n"
            'cat("\\n", first)'
        )
        done = subprocess.run(["Rscript", "time.R"], cwd=folder, capture_output=True, text=True)
    if "there is no package called" in done.stderr:
        return None
    if done.returncode:
        raise RuntimeError(done.stderr)
    return float(done.stdout.split()[-1])
