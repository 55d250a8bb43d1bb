"""Intercurrent events: whose, from which visit, and what is to be assumed afterwards."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import one_of
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.repeated.visits import Visits
from mdteach.inputs.studies import Studies, check_frame
from mdteach.numerics.arrays import Array
from mdteach.results.fit import Method

HYPOTHETICAL, RETRIEVED = "hypothetical", "retrieved"
STRATEGIES = {
    "J2R": Method(
        "Jump to reference",
        "that after leaving, a subject has at once the mean of the reference arm.",
        phrase="jump to reference",
    ),
    "CR": Method(
        "Copy reference",
        "that a subject who leaves was like a member of the reference arm all along.",
        phrase="copy reference",
    ),
    "CIR": Method(
        "Copy increments in reference",
        "that after leaving, a subject keeps their gain and then changes as the reference arm "
        "does.",
        phrase="copy increments in reference",
    ),
    "LMCF": Method(
        "Last mean carried forward",
        "that after leaving, a subject's mean stays where it was at the visit before.",
        phrase="the last mean carried forward",
    ),
    "MAR": Method(
        "Imputation within arm",
        "that after leaving, a subject carries on like others of their arm with the same history.",
        phrase="missing at random within each arm",
    ),
    HYPOTHETICAL: Method(
        "Hypothetical strategy",
        "that without leaving, a subject would have been like others of their arm with the same "
        "history.",
        phrase="a hypothetical strategy",
    ),
    RETRIEVED: Method(
        "Retrieved dropouts",
        "that after leaving, a subject who was not followed up was like those of their arm who "
        "were.",
        phrase="a model of the retrieved dropouts",
    ),
}
SPELLINGS = {name.lower(): name for name in STRATEGIES} | {"jr": "J2R"}


@dataclass(frozen=True)
class Events:
    """For each subject, the position of the first affected visit, and a strategy."""

    first: Array  # the number of visits, for a subject who has no event
    strategies: Array
    visits: int
    given: bool  # otherwise leaving is the event

    @property
    def after(self) -> Array:
        """True at each subject's affected visits."""
        return np.arange(self.visits) >= self.first[:, None]

    def under(self, *strategies: str) -> Array:
        """True at the affected visits of the subjects who have one of these."""
        return self.after & np.isin(self.strategies, strategies)[:, None]

    @property
    def in_use(self) -> list[str]:
        """The strategies that some event has."""
        used = set(self.strategies[self.first < self.visits])
        used = used or ({"MAR"} if self.given else set(self.strategies))
        return [name for name in STRATEGIES if name in used]

    @property
    def assumption(self) -> str:
        """To follow "assumes"."""
        each = {name: STRATEGIES[name].assumption for name in self.in_use}
        if self.given:
            each = {
                name: text.replace("leaving", "the event").replace("who leaves", "with an event")
                for name, text in each.items()
            }
        if len(each) == 1:
            return next(iter(each.values()))
        return "; and ".join(f"{text[:-1]} ({name})" for name, text in each.items()) + "."


def read_events(
    events: Any,
    method: str,
    data: Studies,
    visits: Visits,
    kept: Array,
    seen: Array,
) -> Events:
    """`kept` are the positions of the visits that are modelled, and `seen` who attended each."""
    count, strategies = len(kept), np.full(len(seen), _strategy(method), dtype=object)
    if events is None:
        first = np.where(seen.any(axis=1), count - seen[:, ::-1].argmax(axis=1), 0)
        return Events(first, strategies, count, False)

    subject, time = visits.subjects.name, visits.times.name
    if isinstance(events, str):
        pairs = {subject: data.column(subject), time: data.column(events)}
        events = pd.DataFrame(pairs).drop_duplicates()
    if not (isinstance(events, pd.DataFrame) and events.empty):
        check_frame(events)
    if lacking := [name for name in (subject, time) if name not in events]:
        raise DataError(
            f"events= lacks {listing(lacking)}. It needs {subject!r}, the first affected visit as "
            f"{time!r} and, unless method= serves for all, a 'strategy'."
        )
    if stray := [n for n in events if n != "strategy" and "strateg" in str(n).lower()]:
        raise DataError(f"Name the column {listing(stray)} of events= 'strategy'.")
    table = events.dropna(subset=time)
    who, when = _places(table[subject], visits.subjects), _places(table[time], visits.times)
    if (twice := table[subject].duplicated()).any():
        raise DataError(
            f"The subject {listing(table[subject][twice].unique())} has more than one event. Keep "
            "the first."
        )
    first = np.full(len(seen), count)
    first[who] = np.searchsorted(kept, when)
    if "strategy" in table:
        strategies[who] = [_strategy(method if pd.isna(s) else s) for s in table["strategy"]]
    return Events(first, strategies, count, True)


def _strategy(name: Any) -> str:
    known = SPELLINGS.get(str(name).strip().lower(), name)
    one_of("method", known, STRATEGIES)
    return str(known)


def _places(values: pd.Series, labels: pd.Index) -> Array:
    places = pd.Index(labels, dtype=object).get_indexer(values.astype(object))
    if (places < 0).any():
        raise DataError(
            f"events= has {labels.name} {listing(values[places < 0].unique(), 4)}, and the data "
            f"do not: they have {listing(labels, 4)}. Every subject and visit needs a row, even "
            "if its outcome is missing."
        )
    return places
