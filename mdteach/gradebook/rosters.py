"""Read a class list: Canvas's gradebook export, Moodle's grading worksheet or a plain one."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from mdteach.gradebook.downloads import CANVAS, MOODLE, Learner
from mdteach.gradebook.sheets import number_in, read_sheet
from mdteach.grading.assessments import normalised
from mdteach.inputs.errors import DataError

CANVAS_IDENTIFIERS = ("SIS User ID", "SIS Login ID", "Integration ID")
NAME_HEADINGS = ("name", "fullname", "learner", "student")


@dataclass(frozen=True)
class Roster:
    """The people in a file, and its rows."""

    file: str
    system: str
    people: list[Learner]
    rows: list[list[str]]


def read_roster(path: Path) -> Roster:
    """Its kind is told from its columns."""
    rows = [row for row in read_sheet(path) if "".join(row).strip()]
    if not rows:
        raise DataError(f"The roster {path.name} is empty.")
    header, *body = rows
    if "Section" in header and "ID" in header[1:3]:
        return Roster(path.name, CANVAS, _from_canvas(header, body), rows)
    # Moodle's headings are in the instructor's language, so its first column is the surer sign.
    words = {re.sub(r"\d+$", "#", row[0]) for row in body}
    numbered = len(header) > 4 and len(words) == 1 and re.fullmatch(r"\D{5,}#", min(words))
    if numbered and (header[0] == "Identifier" or maximum_column(body)):
        return Roster(path.name, MOODLE, _from_moodle(header, body), rows)
    return Roster(path.name, "", _from_list(rows), rows)


def enrol(learners: list[Learner], roster: Roster) -> list[Learner]:
    """Give the learners what the roster knows of them, and add those who handed in nothing."""
    other = {learner.system for learner in learners} - {roster.system, ""}
    if roster.system and other:
        raise DataError(f"{roster.file} is from {roster.system}, and the work from {min(other)}.")
    matches = [_people_for(learner, learners, roster) for learner in learners]
    if not any(matches):
        raise DataError(f"Nobody who handed in work is in {roster.file}, by name or by ID.")
    present = {id(person) for people in matches for person in people}
    absent = [person for person in roster.people if id(person) not in present]
    for learner, people in zip(learners, matches, strict=True):
        if len(people) == 1:
            _rename(learner, people[0])
        for person in people:
            learner.identifiers += [*person.identifiers, *[person.name] * (len(people) > 1)]
            learner.rows += person.rows
        if not people and learner.files and (absent or roster.system):
            learner.remarks.append(f"Not found in {roster.file}.")
    return sorted([*learners, *absent], key=lambda learner: learner.label.casefold())


def goes_by(learner: Learner) -> set[str]:
    """Their identifiers, in the form to compare. An address stands also for its first part."""
    given = [learner.key, learner.id, *learner.identifiers]
    return {normalised(form) for text in given for form in (text, text.partition("@")[0])} - {""}


def name_forms(name: str) -> set[str]:
    """The letters of a name, whichever of its words comes first. Canvas keeps only the letters."""
    words = [folded(word) for word in re.split(r"[\s,._]+", name.partition("@")[0])]
    return {"".join(words[k:] + words[:k]) for k in range(len(words))} - {""}


def folded(text: str) -> str:
    """Its letters and digits, without capitals or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def maximum_column(body: list[list[str]]) -> int | None:
    """Of Moodle's worksheet: the last that has one number throughout. The grade comes before it."""
    alike = [k for k in range(2, len(body[0])) if len({row[k] for row in body}) == 1]
    return max((k for k in alike if number_in(body[0][k])), default=None)


def _from_list(rows: list[list[str]]) -> list[Learner]:
    """The name comes first, unless a line of headings puts it elsewhere."""
    headings = [folded(cell) for cell in rows[0]]
    at = next((k for k, heading in enumerate(headings) if heading in NAME_HEADINGS), None)
    if at is not None:
        rows = [[row[at], *row[:at], *row[at + 1 :]] for row in rows[1:]]
    lines = ([cell.strip() for cell in row if cell.strip()] for row in rows)
    return [Learner(name, name, [*others, name][0], identifiers=others) for name, *others in lines]


def _from_canvas(header: list[str], body: list[list[str]]) -> list[Learner]:
    at = header.index("ID")  # the name before it is in one column or two
    further = [header.index(name) for name in CANVAS_IDENTIFIERS if name in header]
    return [
        Learner(
            row[at],
            ", ".join(row[:at]),
            row[at],
            CANVAS,
            identifiers=[row[k] for k in further if row[k]],
            rows=[row],
        )
        for row in body
        if row[at].isdecimal()
    ]


def _from_moodle(header: list[str], body: list[list[str]]) -> list[Learner]:
    """After the name come any of the address, the ID number and the user name, then the status."""
    variety = [len(set(column)) for column in zip(*body, strict=True)]
    anonymous = header[1] == "Status" or variety[1] < len(body) / 2
    end = header.index("Status") if "Status" in header else (maximum_column(body) or 0) - 1
    people = []
    for row in body:
        number = re.sub(r"\D", "", row[0])
        further = [cell for cell in row[2 : max(end, 0)] if cell and " " not in cell]
        name = row[0] if anonymous else row[1]
        people.append(Learner(number, name, number, MOODLE, identifiers=further, rows=[row]))
    return people


def _people_for(learner: Learner, everyone: list[Learner], roster: Roster) -> list[Learner]:
    """The one that is this learner, or the members of this group."""
    if roster.system == learner.system == MOODLE:
        # A group's number is from another series than its members', and may equal someone else's.
        group = folded(learner.name)
        members = [p for p in roster.people if group and group in map(folded, p.rows[0][2:])]
        if members and not any(folded(p.name) == group for p in members):
            return members
    if roster.system and learner.system:
        return [person for person in roster.people if person.id == learner.id]
    found = [person for person in roster.people if goes_by(person) & goes_by(learner)]
    namesakes = [other for other in everyone if name_forms(other.name) & name_forms(learner.name)]
    if not found and len(namesakes) == 1:
        found = [p for p in roster.people if name_forms(p.name) & name_forms(learner.name)]
    return found if len(found) == 1 else []


def _rename(learner: Learner, person: Learner) -> None:
    """A plain list's line may start with the ID, and never outranks Canvas's or Moodle's."""
    if person.system:
        learner.name, learner.id, learner.system = person.name, person.id, person.system
    elif not learner.rows and normalised(person.name) not in goes_by(learner):
        learner.name = person.name
