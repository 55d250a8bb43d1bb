"""Each learner's marks, and the gradebook that holds them."""

from dataclasses import dataclass, field

from mdteach.gradebook.downloads import Learner
from mdteach.gradebook.papers import Item
from mdteach.gradebook.sheets import as_csv, as_mark, as_text
from mdteach.gradebook.submissions import Work
from mdteach.gradebook.written import Answer
from mdteach.grading.feedback import BLANK, Feedback, Status
from mdteach.grading.questions import Written

UNMARKED = Status.NOTED  # it waits for the instructor
WORST_FIRST = [Status.NOT_ATTEMPTED, Status.ERROR, Status.WRONG, UNMARKED, Status.CORRECT]


@dataclass
class Marked:
    """A learner's work, their best verdict on each question, and their written answers."""

    learner: Learner
    work: list[Work]
    verdicts: dict[str, Feedback] = field(default_factory=dict)
    written: dict[str, Answer] = field(default_factory=dict)

    def record(self, name: str, verdict: Feedback) -> None:
        """Keep a verdict, unless there is a better one."""
        self.verdicts[name] = max(
            verdict, self.verdict(name), key=lambda each: WORST_FIRST.index(each.status)
        )

    def verdict(self, name: str) -> Feedback:
        """On one question."""
        return self.verdicts.get(name, BLANK)

    def points(self, item: Item) -> float | None:
        """None while the question waits for the instructor."""
        name = item.question.id
        if isinstance(item.question, Written):
            return self.written[name].mark if name in self.written else 0
        status = self.verdict(name).status
        return None if status is UNMARKED else int(status is Status.CORRECT)

    def total(self, items: list[Item]) -> float:
        """So far."""
        return sum(self.points(item) or 0 for item in items)

    def waiting(self, items: list[Item]) -> list[str]:
        """The questions that have no mark yet."""
        return [item.question.id for item in items if self.points(item) is None]

    def share(self, items: list[Item]) -> float | None:
        """Of the possible marks, once all are given."""
        return None if self.waiting(items) or not items else self.total(items) / out_of(items)


def out_of(items: list[Item]) -> int:
    """The possible marks."""
    return sum(item.out_of for item in items)


def gradebook(marked: list[Marked], items: list[Item]) -> bytes:
    """As CSV."""
    names = [as_text(item.question.id) for item in items]
    rows = [["learner", "id", *names, "total", "out of", "percent", "notes"]]
    for each in marked:
        learner, share = each.learner, each.share(items)
        rows.append(
            [
                as_text(learner.name),
                as_text(learner.id),
                *(as_mark(each.points(item)) for item in items),
                as_mark(each.total(items)),
                str(out_of(items)),
                "" if share is None else f"{100 * share:.1f}",
                as_text(" ".join(plain_notes(learner))),
            ]
        )
    return as_csv(rows)


def plain_notes(learner: Learner) -> list[str]:
    """All that the instructor is told of a learner, once each and without markup."""
    return [note.replace("`", "") for note in dict.fromkeys([*learner.notes, *learner.remarks])]
