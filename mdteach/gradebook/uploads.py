"""The marks as a CSV file that Canvas or Moodle imports."""

import re

from mdteach.gradebook.downloads import CANVAS, Learner
from mdteach.gradebook.rosters import Roster, folded, maximum_column
from mdteach.gradebook.sheets import as_csv, as_mark, as_text, number_in
from mdteach.inputs.errors import DataError

MOODLE_MAXIMUM = 100.0  # an assignment's, unless it is changed

Shares = list[tuple[Learner, float]]


def upload(
    system: str, shares: Shares, out_of: float, title: str, roster: Roster | None
) -> tuple[bytes, float]:
    """The file, from each learner's share of the marks; and what its marks are out of."""
    shares = [(learner, share) for learner, share in shares if learner.system == system]
    if system == CANVAS:
        return _for_canvas(shares, out_of, title, roster)
    return _into_worksheet(shares, roster) if roster else _for_moodle(shares)


def _for_canvas(
    shares: Shares, out_of: float, title: str, roster: Roster | None
) -> tuple[bytes, float]:
    """Canvas finds a learner by the ID, and an assignment by its title or the number after it."""
    rows = roster.rows if roster else [[]]
    possible = next((row for row in rows if row and row[0].strip() == "Points Possible"), [])
    for heading, points in zip(rows[0], possible, strict=False):
        found = re.fullmatch(r"(.*) \(\d+\)", heading)
        if found and folded(found[1]) == folded(title):
            title, out_of = heading, number_in(points) or out_of
            break
    lines = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", as_text(title)],
        ["Points Possible", "", "", "", "", as_mark(out_of)],
        *([as_text(who.name), who.id, "", "", "", as_mark(s * out_of)] for who, s in shares),
    ]
    return as_csv(lines), out_of


def _for_moodle(shares: Shares) -> tuple[bytes, float]:
    """Moodle refuses a worksheet that lacks the last column."""
    lines = [
        [f"Participant {who.id}", as_text(who.name), as_mark(share * MOODLE_MAXIMUM), "-"]
        for who, share in shares
        if who.id.isdecimal()
    ]
    header = ["Identifier", "Full name", "Grade", "Last modified (grade)"]
    return as_csv([header, *lines]), MOODLE_MAXIMUM


def _into_worksheet(shares: Shares, roster: Roster) -> tuple[bytes, float]:
    """Its other cells stay as they are, since Moodle would take any change for an edit."""
    header, *body = roster.rows
    if (at := maximum_column(body)) is None:
        raise DataError(f"{roster.file} has no maximum grade, as when an assignment uses a scale.")
    out_of = number_in(body[0][at]) or MOODLE_MAXIMUM
    lines = [
        [row[0], *map(as_text, row[1 : at - 1]), as_mark(share * out_of), *row[at:]]
        for learner, share in shares
        for row in learner.rows
    ]
    return as_csv([header, *lines]), out_of
