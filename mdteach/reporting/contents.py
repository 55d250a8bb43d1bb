"""What goes into a report."""

from collections.abc import Iterable, Mapping

import pandas as pd

from mdteach.documents import Table, Text
from mdteach.inputs.arguments import Names
from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import check_frame
from mdteach.methods.sensitivity.curve import Sensitivity
from mdteach.methods.sensitivity.tipping import TippingMap
from mdteach.plots.theme import themed
from mdteach.reporting.diagnostics import diagnostics
from mdteach.reporting.document import Report, pictured
from mdteach.reporting.estimates import arms_by_visit, main_analysis, side_by_side, trial_sections
from mdteach.reporting.missingness import missing_values
from mdteach.reporting.paragraph import methods_paragraph
from mdteach.reporting.participants import read_participants
from mdteach.results.comparison import compare
from mdteach.results.result import Result
from mdteach.simulation.summary import Simulation

STILL_NEEDED = {
    "STROBE 12c": "Check the draft paragraph against what you did, and fill in its brackets.",
    "STROBE 12d": "For a cohort, say how loss to follow-up was handled.",
    "STROBE 12e": "Describe any sensitivity analyses that are not shown here.",
    "STROBE 13a, 13c": (
        "Add the stages before this file to the flow diagram: eligible, invited and enrolled."
    ),
    "STROBE 13b": "Give the reasons for non-participation at each stage.",
    "STROBE 14a, 14b": (
        "Describe the participants, and check that the counts above cover every variable of "
        "interest."
    ),
    "TARMOS 1: plan": (
        "Say what was planned before the data were seen, and which assumptions about missingness "
        "justified it."
    ),
    "TARMOS 2: examine": (
        "Say whether the missing values were as expected, and explain any change to the plan."
    ),
    "TARMOS 3: report": (
        "Interpret the results in the light of the missing data, and explain any difference "
        "between the methods."
    ),
}


@themed
def report(
    data: pd.DataFrame,
    fits: Result | Mapping[str, Result] | None = None,
    *,
    sensitivity: Sensitivity | TippingMap | Iterable[Sensitivity | TippingMap] = (),
    simulation: Simulation | None = None,
    columns: Names = None,
    title: str = "Missing data report",
) -> Report:
    """Write up a data set's missing values and its analyses, as one HTML, Markdown or Word file.

    It holds summaries and pictures of them, and no table of individual rows. If a fit was given
    `subject` and `time`, a missed visit is counted even when it has no row.

    Parameters
    ----------
    fits
        Results by name. The first is described as the main analysis.
    sensitivity
        Results of `md.pattern_mixture`, `md.selection` or `md.tipping_map`.
    simulation
        What `md.simulate` gave for `md.scenarios.from_data`.
    columns
        The variables that a complete case must have, besides those of the fits' formulas. With
        neither, all of them. Any others that the fits used are counted too, as auxiliary.

    Returns
    -------
    Report
        Show it in a notebook, or `save("report.html")`. Its `paragraph` is the draft methods text.

    Examples
    --------
    >>> import mdteach as md
    >>> df = md.datasets.nhanes()
    >>> md.report(df, md.listwise("TotChol ~ Pulse", df)).paragraph[:42]
    'Of 1,503 rows, 1,430 (95.1%) were complete'
    """
    check_frame(data)
    named = {} if fits is None else {fits.method.name: fits} if isinstance(fits, Result) else fits
    if fits is not None:
        compare(named)  # refuses anything that is not a set of results
    departures = (
        [sensitivity] if isinstance(sensitivity, Sensitivity | TippingMap) else list(sensitivity)
    )
    if not all(isinstance(found, Sensitivity | TippingMap) for found in departures):
        raise DataError(
            "sensitivity= takes results of md.pattern_mixture, md.selection or md.tipping_map."
        )
    if not isinstance(simulation, Simulation | None):
        raise DataError("simulation= takes a result of md.simulate.")
    lines = [found.line() if isinstance(found, TippingMap) else found for found in departures]
    bases = [(line.name, line.mar) for line in lines]
    people = read_participants(data, [*named.items(), *bases], columns)

    blocks = list(missing_values(people))
    if named:
        main = next(iter(named.values()))
        blocks += [*trial_sections(named), *main_analysis(main), *arms_by_visit(named, people)]
    if len(named) > 1:
        of_main = [line.focus for line in lines if line.mar.terms == main.terms]
        blocks += side_by_side(named, next(iter(of_main), None))
    blocks += diagnostics(named)
    blocks += [Text("Sensitivity", 2)] * bool(departures)
    for found, line in zip(departures, lines, strict=True):
        what = "the mean" if line.is_mean else line.focus
        alt = (
            f"The estimate of {what} (thin lines) for each pair of shifts, shaded where its 95% "
            "interval excludes 0."
            if isinstance(found, TippingMap)
            else f"The estimate of {what} and its 95% interval, as delta varies."
        )
        about = line.account if isinstance(found, TippingMap) else ()
        blocks += [*line.summary().blocks, *map(Text, about), pictured(found.plot, alt, 4.2)]
    if simulation is not None:
        blocks += [Text("How the methods do in simulation", 2), *simulation.summary().blocks]
    paragraph = methods_paragraph(people, list(named.values()), departures)
    needed = pd.DataFrame({"What to supply": STILL_NEEDED}).rename_axis(columns="Item")
    blocks += [
        Text("Draft methods paragraph", 2),
        *paragraph.blocks,
        Text("What you must still supply", 2),
        Table(needed),
    ]
    return Report(title, blocks, paragraph)
