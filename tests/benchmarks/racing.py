"""Time one piece of work in mdteach, in R and in Python's quickest library, at two sizes."""

import math
import tracemalloc
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from tests.benchmarks.timing import python_seconds, r_seconds

_SHARED = ["Work", "mdteach, s", "R (ratio)", "Python (ratio)"]
HEADINGS = [*_SHARED, "Tenfold", "Ratios there"]
TARGET_HEADINGS = [*_SHARED, "Target", "Tenfold", "Ratios there"]
AIM = 2  # times as fast as any peer
QUICK_PEER = 0.4  # seconds; a slower peer is not run at ten times the size
QUICK_TO_TRACE = 2  # seconds at ten times the size; tracing memory takes another, slower run


@dataclass
class Race:
    """`ours` and the `python` peers take `data(k)`, where k is 1 or, for the large size, 10."""

    name: str
    ours: Callable
    data: Callable
    r: tuple[str, str] | None = None  # (name, code), which finds the data in d
    python: dict[str, Callable] = field(default_factory=dict)
    r_setup: str = ""
    scale: float = 1  # the peers do this many times less work, and their time is scaled up
    targets: tuple[float, float] = (AIM, AIM)  # times as fast as R, and as the Python peer
    grows: bool = True


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def peers(race, data, wanted=None):
    """The name and seconds of R's function and of the quickest Python one, or None for either."""
    in_r, in_python = None, []
    if race.r and (wanted is None or race.r[0] in wanted):
        seconds = r_seconds(race.r_setup, race.r[1], data)
        in_r = seconds and (race.r[0], race.scale * seconds)
    for name, work in race.python.items():
        if wanted is None or name in wanted:
            try:
                in_python.append((name, race.scale * python_seconds(partial(work, data))))
            except ModuleNotFoundError:
                continue
    return in_r, min(in_python, key=lambda peer: peer[1], default=None)


def times(ratio):
    """Rounded down, so that a miss never reads as the target."""
    digits = 0 if ratio >= 10 else 1 if ratio >= 0.5 else 2
    return f"{math.floor(ratio * 10**digits + 1e-9) / 10**digits:,.{digits}f}×"


def run(race, with_targets=False, memory=False):
    work = partial(race.ours, data := race.data(1))
    ours, found = python_seconds(work), peers(race, data)
    cells = [f"{peer[0]} ({times(peer[1] / ours)})" if peer else "" for peer in found]
    targets = [target if peer else None for peer, target in zip(found, race.targets, strict=True)]
    met = all(peer[1] / ours >= t for peer, t in zip(found, targets, strict=True) if peer)
    if with_targets:
        cells.append(", ".join(f"{target:.3g}×" for target in targets if target))
    growth, ratios = "", []
    if race.grows:
        large = partial(race.ours, data := race.data(10))
        seconds = python_seconds(large, warm=True)
        runnable = found if isinstance(data, pd.DataFrame) else found[1:]  # R gets only frames
        quick = [peer[0] for peer in runnable if peer and peer[1] < QUICK_PEER]
        ratios = [peer and peer[1] / seconds for peer in peers(race, data, quick)]
        met &= all(r >= min(t, AIM) for r, t in zip(ratios, race.targets, strict=True) if r)
        traced = memory or seconds < QUICK_TO_TRACE
        more_memory = times(peak_bytes(large) / peak_bytes(work)) if traced else "-"
        growth = f"{times(seconds / ours)}, {more_memory}"
    later = ", ".join(times(ratio) if ratio else "-" for ratio in ratios) if any(ratios) else ""
    return race.name + " (**missed**)" * (not met), f"{ours:.2g}", *cells, growth, later


def rows(races, chosen, **options):
    with warnings.catch_warnings(action="ignore"):
        yield from (run(race, **options) for race in races if chosen(race.name))
