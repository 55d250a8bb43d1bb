"""Write what marking gives, without losing the run or anything of the instructor's."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mdteach.documents import one_line
from mdteach.gradebook.downloads import CANVAS, MOODLE
from mdteach.gradebook.pages import class_summary, feedback_page, written_page
from mdteach.gradebook.papers import Item
from mdteach.gradebook.rosters import Roster
from mdteach.gradebook.scores import Marked, gradebook, out_of
from mdteach.gradebook.uploads import upload
from mdteach.gradebook.written import Answer, sheets_of, write_sheet
from mdteach.inputs.errors import DataError, joined
from mdteach.workspace.folder import digest, remove_unchanged, spare_name
from mdteach.workspace.storage import STATE_FOLDER, Record, write_atomically

FORMAT, LONGEST_NAME = 1, 60


@dataclass(frozen=True)
class Outputs:
    """The files that go with one gradebook. Each method that writes returns what to say."""

    book: Path

    @property
    def pages(self) -> Path:
        """The folder of pages."""
        return self.book.with_name(f"{self.book.stem}-feedback")

    @property
    def verdicts(self) -> Record:
        """What running each notebook gave, so that it need not run again."""
        return Record(self.pages / STATE_FOLDER / "verdicts.json", "verdicts", FORMAT)

    def to_import(self, system: str) -> Path:
        """The file for Canvas or for Moodle."""
        return self.book.with_name(f"{self.book.stem}-{system.lower()}.csv")

    def write_book(self, marked: list[Marked], counted: list[Item]) -> list[str]:
        """The gradebook."""
        return self._replace(self.book, gradebook(marked, counted), "The gradebook")

    def write_uploads(
        self, marked: list[Marked], counted: list[Item], rosters: list[Roster]
    ) -> list[str]:
        """A blank would erase a grade and a zero may be unfair, so only final marks go in."""
        said = []
        shares = [(each.learner, each.share(counted)) for each in marked if each.work]
        final = [(learner, share) for learner, share in shares if share is not None]
        for system in (CANVAS, MOODLE):
            if not (theirs := [each for each in marked if each.learner.system == system]):
                continue
            roster = next((roster for roster in rosters if roster.system == system), None)
            try:
                content, scale = upload(system, final, out_of(counted), self.book.stem, roster)
            except DataError as error:
                said.append(f"There is no file for {system}: {error}")
                continue
            what = f"To import into {system}, out of {scale:g}"
            said += self._replace(self.to_import(system), content, what)
            if left := len(theirs) - sum(learner.system == system for learner, _ in final):
                said.append(f"  It leaves out those with no work or no final mark ({left}).")
        return said

    def write_pages(
        self, marked: list[Marked], items: list[Item], counted: list[Item]
    ) -> list[str]:
        """A page for each learner and each written question, and the summary."""
        pages = {self.pages / "summary.html": class_summary(marked, items)}
        names = _file_names(each.learner.label for each in marked)
        for name, each in zip(names, marked, strict=True):
            pages[self.pages / "learners" / name] = feedback_page(each, items, counted)
        for name, item in zip(_file_names(item.question.id for item in items), items, strict=True):
            key = item.question.id
            if answers := [each.written[key] for each in marked if key in each.written]:
                pages[self.pages / "written" / name] = written_page(item, answers)
        record = self._record("pages")
        remove_unchanged(self.pages, record.read())
        said = [_kept_aside(path, path.read_bytes()) for path in pages if path.is_file()]
        written = {path.relative_to(self.pages).as_posix(): page for path, page in pages.items()}
        record.write({name: digest(page) for name, page in written.items()})
        for path, page in pages.items():
            write_atomically(path, page)
        return [f"Feedback pages: {self.pages}", *said]

    def write_sheet(self, answers: list[Answer], counted: list[Item]) -> list[str]:
        """Rows for the instructor's marks."""
        write_sheet(self.book, answers)
        if not (waiting := [answer for answer in answers if answer.mark is None]):
            return []
        sheets = joined(path.name for path in sheets_of(self.book))
        said = [
            f"Written answers to mark ({len(waiting)}): {self.pages / 'written'}",
            f"  Enter your marks in {sheets}, and run this again with --update.",
        ]
        if any(answer.item not in counted for answer in waiting):
            said.append("  A written question is not in the totals until you begin to mark it.")
        return said

    def _record(self, name: str) -> Record:
        """The fingerprints of some files as they were written, which show any later edit."""
        return Record(self.pages / STATE_FOLDER / f"{name}.json", "digests", FORMAT)

    def _replace(self, path: Path, content: bytes, what: str) -> list[str]:
        record = self._record("written")
        digests, said = record.read(), []
        held = None
        with suppress(OSError):
            held = path.read_bytes()
        if held is not None and digest(held) != digests.get(path.name):
            said.append(_kept_aside(path, held))
        try:
            write_atomically(path, content)
        except PermissionError:  # as on Windows, while Excel has it open
            said.append(f"  {path.name} is open or protected, so it still has the old marks.")
            write_atomically(path := spare_name(path, "new"), content)
        record.write(digests | {path.name: digest(content)})
        return [f"{what}: {path}", *said]


def _kept_aside(path: Path, held: bytes) -> str:
    write_atomically(kept := spare_name(path, "edited"), held)
    return f"  What was there may hold your edits, so it is kept as {kept.name}."


def _file_names(labels: Iterable[str]) -> list[str]:
    """Names that every system allows, and that differ even where capitals are ignored."""
    taken: dict[str, str] = {}
    for label in labels:
        stem = re.sub(r'[<>:"/\\|?*]|^\.', "_", one_line(label))
        stem = stem if len(stem) <= LONGEST_NAME else f"{stem[:40]}…{stem[-19:]}"
        if re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d|", stem):  # Windows's devices
            stem += "_"
        while stem.casefold() in taken:
            stem += "_"
        taken[stem.casefold()] = f"{stem}.html"
    return list(taken.values())
