"""Run one notebook's cells in a fresh process, and start again past any that will not finish."""

import json
import os
import site
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import psutil

from mdteach.grading.feedback import Feedback, Status
from mdteach.inputs.arguments import number, whole_number
from mdteach.workspace.folder import ONE_THREAD
from mdteach.workspace.outline import OWN

START_UP_SECONDS, POLL_SECONDS = 120, 0.03
POLLS_A_SEARCH = 16  # for a worker's children, which means reading every process there is
MOST_FAULTS = 10  # of ordinary cells, after which only the answer cells run
# Without these, Python or one of its libraries may not load.
INHERITED = ("SYSTEMROOT", "WINDIR", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


@dataclass(frozen=True)
class Limits:
    """What each cell may take, and the seed of the inputs that functions are tried on."""

    seconds: float
    megabytes: int
    seed: int

    def __post_init__(self) -> None:
        number("--seconds", self.seconds, 1, 86_400)
        whole_number("--memory", self.megabytes, 400, 10_000_000)
        whole_number("--seed", self.seed, 0, 2**63)


@dataclass(frozen=True)
class Setting:
    """What every notebook runs with. `files` are those that a course of one's own handed out."""

    limits: Limits
    course: Path | None
    files: dict[str, bytes]
    cache: Path
    stop: Event


class Step(NamedTuple):
    """A cell to run. One that is a `retry_of` an exercise runs only if that gave an error."""

    name: str | None
    code: str
    retry_of: str | None = None


def run_steps(
    steps: list[Step], learner: str | None, setting: Setting
) -> list[tuple[str, Feedback]]:
    """Every verdict on an answer cell, in order. An assessment is marked for this `learner`."""
    given = [setting.limits.seed, str(setting.course or ""), learner]
    verdicts: dict[int, Feedback] = {}
    faulty: set[int] = set()
    while not setting.stop.is_set():
        tired = sum(steps[k].name is None for k in faulty) >= MOST_FAULTS
        reached = max(faulty, default=-1)
        # Answers that have been marked run again only for what they define.
        job = [
            [k, None if k in verdicts else s.name, s.code, s.retry_of]
            for k, s in enumerate(steps)
            if k not in faulty and not (tired and s.name is None and k > reached)
        ]
        known = {
            steps[k].name: verdict.status for k, verdict in verdicts.items() if k not in faulty
        }
        events, fault = _run_once([*given, job, known], setting)
        verdicts |= {
            event[0]: Feedback(Status(event[1]), event[2]) for event in events if len(event) == 3
        }
        if not fault:
            break
        faulty.add(k := events[-1][0])
        if steps[k].name and k not in verdicts:
            verdicts[k] = Feedback(Status.ERROR, f"It {fault}.")
    return [(str(steps[k].name), verdicts[k]) for k in sorted(verdicts)]


def _run_once(job: list[Any], setting: Setting) -> tuple[list[Any], str]:
    """What the worker logged, and what stopped it early, if anything."""
    with tempfile.TemporaryDirectory(prefix="mdteach-", ignore_cleanup_errors=True) as scratch:
        task, log, errors, home = (Path(scratch, name) for name in ("job", "log", "errors", "home"))
        task.write_text(json.dumps(job), encoding="utf-8")
        log.touch()
        (home / OWN).mkdir(parents=True)
        for name, content in setting.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
        with errors.open("wb") as stderr:
            worker = psutil.Popen(
                [sys.executable, "-m", "mdteach.gradebook.worker", task, log],
                cwd=home / OWN,
                env=_environment(home, setting.cache),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            )
        family = {worker}
        try:
            fault = _watch(worker, family, log, setting.limits, setting.stop)
        finally:
            _end(family, home)
        if fault and not _events(log):
            said = errors.read_text(encoding="utf-8", errors="replace").strip()
            raise OSError(f"Marking could not start.\n{said or f'Its process {fault}.'}")
        return _events(log), fault


def _watch(worker: Any, family: set[Any], log: Path, limits: Limits, stop: Event) -> str:
    size, deadline = 0, time.monotonic() + START_UP_SECONDS
    for poll in count():
        if stop.wait(POLL_SECONDS):
            break
        exited, used = worker.poll() is not None, 0
        if log.stat().st_size != size:
            size, deadline = log.stat().st_size, time.monotonic() + limits.seconds
            if _events(log)[-1:] == [[None]]:
                break
        if exited:
            return "made Python exit or crash"
        if time.monotonic() > deadline:
            return f"ran for more than {limits.seconds if size else START_UP_SECONDS:g} seconds"
        with suppress(psutil.Error):
            family.update(() if poll % POLLS_A_SEARCH else worker.children(recursive=True))
        for process in family:
            with suppress(psutil.Error):
                used += process.memory_info().rss
        if used > limits.megabytes * 2**20:
            return f"used more than {limits.megabytes:,} MB of memory"
    return ""


def _events(log: Path) -> list[Any]:
    return [json.loads(line) for line in log.read_text(encoding="utf-8").split("\n")[:-1]]


def _environment(home: Path, cache: Path) -> dict[str, str]:
    """Nothing of the instructor's, beyond what Python needs to start."""
    own = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home))
    needed = {name: os.environ[name] for name in INHERITED if name in os.environ}
    if site.ENABLE_USER_SITE:  # where `pip install --user` puts packages, under the real home
        needed["PYTHONUSERBASE"] = site.getuserbase()
    further = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    packages = [str(Path(__file__).parents[2]), *map(os.path.abspath, further)]
    fixed = {
        "PATH": os.defpath,
        "PYTHONPATH": os.pathsep.join(packages),
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(cache),
    }
    return ONE_THREAD | own | needed | fixed


def _end(family: set[Any], home: Path) -> None:
    """Kill the worker and all that it started. One that has detached itself still has its HOME."""
    while family:
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(list(family), timeout=0.2)
        family = {
            p
            for p in psutil.process_iter(["environ"])
            if (p.info["environ"] or {}).get("HOME") == str(home)
        }
