"""The sections of a report on what is missing, and for whom."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

import mdteach.plots as plots
from mdteach.documents import Block, Table, Text
from mdteach.methods.description.patterns import count_patterns, pattern_kind
from mdteach.methods.description.split import split_table
from mdteach.reporting.document import counted, percentage, pictured
from mdteach.reporting.participants import Participants

MOST_PATTERNS, FEWEST_SUMMARISED = 10, 5


def missing_values(people: Participants) -> Iterator[Block]:
    """The sections that need no fit."""
    yield from map(Text, people.restriction)
    yield from _counts(people)
    if not people.complete.all():
        yield from _patterns(people)
        yield from _who(people)


def _counts(people: Participants) -> Iterator[Block]:
    used, counts, rows = people.analysis, people.variables.isna().sum(), len(people.analysis)
    yield Text("What is missing", 2)
    if people.schedule is not None:
        yield Text("Each planned visit counts as a row, whether or not the data have one for it.")
    if people.has_weights:
        yield Text("These counts and summaries are of the sample, without the survey's weights.")
    cells = {
        "observed": (rows - counts).map("{:,}".format),
        "missing": counts.map("{:,}".format),
        "share missing": (counts / rows).map(percentage),
    }
    yield Table(pd.DataFrame(cells).rename({x: f"{x} (auxiliary)" for x in people.auxiliary}))
    yield pictured(
        partial(plots.flow, used),
        "From all rows to the complete cases. A row is counted at the first variable that it "
        "lacks, and auxiliary variables play no part.",
        0.7 + 0.85 * min(used.isna().any().sum(), 6),
    )
    if people.schedule is not None:
        _, time, *arm = (column for _, column in people.schedule.items())
        groups = arm[0].astype(str) if arm else pd.Series("subjects", used.index)
        seen = people.complete.groupby([time, groups], observed=True)
        yield Text("Complete cases at each visit", 3)
        table = seen.agg(counted).unstack()
        yield Table(table.rename_axis(columns=time.name))
        dropouts = people.dropouts
        yield Text("Dropout", 3)
        yield Text("A subject has dropped out if they are incomplete at the last visit.")
        counts = {
            "subjects": dropouts.size().map("{:,}".format),
            "dropped out": dropouts.agg(counted),
        }
        yield Table(pd.DataFrame(counts).rename_axis(index=None))


def _patterns(people: Participants) -> Iterator[Block]:
    used, across, unit = people.analysis, "variables of the analysis", "rows"
    if people.schedule is not None:
        used, across, unit = people.attendance.where(people.attendance), "visits", "subjects"
    flags, sizes = count_patterns(used)
    shown = f" The commonest {MOST_PATTERNS} of {len(sizes):,} patterns are shown."
    yield Text("Patterns", 2)
    yield Text(
        f"Across the {across}, the pattern is {pattern_kind(used)}."
        + shown * (len(sizes) > MOST_PATTERNS)
    )
    lacking = [", ".join(map(str, used.columns[row])) or "Nothing" for row in flags[:MOST_PATTERNS]]
    counts = [f"{n:,} ({percentage(n / len(used))})" for n in sizes[:MOST_PATTERNS]]
    yield Table(pd.DataFrame({unit: counts}, lacking).rename_axis(columns="missing"))


def _who(people: Participants) -> Iterator[Block]:
    """A variable that hardly any incomplete case has is left out: its mean could be one person."""
    complete, variables, when = people.complete, people.variables, ""
    if people.schedule is not None:
        first = variables.iloc[:: people.attendance.shape[1]].reset_index(drop=True)
        variables = first.drop(columns=people.schedule.columns[:2], errors="ignore")
        complete = people.attendance.all(axis="columns")
        when = "Values at the first visit, by whether the subject was complete at every visit. "
    shown = list(variables.columns[variables[~complete].count() >= FEWEST_SUMMARISED])
    if shown and complete.any():
        marked = variables.assign(**{"(complete)": pd.Series(1.0, complete.index).where(complete)})
        table = split_table(marked, by="(complete)", columns=shown).summary().table
        yield Text("Complete and incomplete cases", 2)
        yield Table(
            table.rename(
                columns=lambda name: name.replace("observed", "complete").replace(
                    "missing", "incomplete"
                )
            )
        )
        yield Text(
            f"{when}Mean (SD) or percentage, for the variables that {FEWEST_SUMMARISED} or more "
            "incomplete cases have. The difference is incomplete minus complete, in pooled SDs."
        )
