"""The pages that marking gives: a learner's feedback, a written question and a class summary."""

from collections import Counter
from dataclasses import dataclass
from html import escape
from itertools import groupby

import mistune
import pandas as pd

from mdteach.documents import Block, Table, Text, as_page
from mdteach.gradebook.papers import Item
from mdteach.gradebook.scores import UNMARKED, WORST_FIRST, Marked, out_of
from mdteach.gradebook.sheets import as_mark
from mdteach.gradebook.written import Answer
from mdteach.grading.feedback import BLANK, LOOKS, Status, inline
from mdteach.grading.questions import Written

# A learner who is working is told "Not yet", but these verdicts are final.
VERDICTS = {status: words for status, (words, _) in LOOKS.items()} | {
    Status.WRONG: "✗ Wrong.",
    UNMARKED: "Not marked yet.",
}
STYLE = """<style>
body { overflow-wrap: break-word; }
h3 { margin: 1.3em 0 0.3em; font-size: 1.02em; }
code { background: #0000000d; padding: 0 0.2em; }
pre { white-space: pre-wrap; }
.answer { margin: 0.4em 0; padding: 0.4em 0.8em; white-space: pre-wrap; background: #f5f5f5; }
.verdict { border-left: 4px solid; padding: 0.2em 0.8em; }
</style>"""


@dataclass(frozen=True)
class Markup(Block):
    """HTML whose text has been escaped already."""

    markup: str

    def html(self) -> str:
        """As it is."""
        return self.markup


def feedback_page(each: Marked, items: list[Item], counted: list[Item]) -> bytes:
    """One learner's verdicts. It names nobody else."""
    so_far = ", so far" * bool(each.waiting(counted))
    blocks: list[Block] = [
        Text(f"Mark: {as_mark(each.total(counted))} out of {out_of(counted)}{so_far}."),
        *(_tagged("p", note) for note in dict.fromkeys(each.learner.notes)),
    ]
    for notebook, its_items in groupby(items, lambda item: item.notebook):
        blocks.append(Text(notebook.label, 2))
        for heading, in_section in groupby(its_items, lambda item: item.heading):
            blocks.append(_tagged("h3", heading))
            blocks += [_outcome(each, item, item in counted) for item in in_section]
    return _page(f"Feedback for {each.learner.label}", blocks)


def written_page(item: Item, answers: list[Answer]) -> bytes:
    """A question, its rubric and everyone's answer, in the order of the sheet."""
    assert isinstance(item.question, Written)
    rubric = "".join(f"<li>{inline(point)}</li>" for point in item.question.rubric)
    blocks: list[Block] = [
        _tagged("p", f"{item.notebook.label}. In the sheet it is `{item.question.id}`."),
        Markup(str(mistune.create_markdown(escape=True, plugins=["table"])(item.prompt))),
        Text(f"Rubric: a mark for each point, out of {item.out_of}", 2),
        Markup(f"<ol>{rubric}</ol>"),
        Text("A model answer", 2),
        _tagged("p", item.question.solution),
        Text(f"The answers ({len(answers)})", 2),
    ]
    for answer in answers:
        blocks += [Text(answer.learner.label, 3), _written(answer)]
    return _page(f"Written answers: {item.heading.replace('`', '')}", blocks)


def class_summary(marked: list[Marked], items: list[Item]) -> bytes:
    """How the class did on each question that a program marks, and its commonest mistakes."""
    marked = [each for each in marked if each.work]
    items = [item for item in items if not isinstance(item.question, Written)]
    blocks: list[Block] = [Text(f"Learners whose work was marked: {len(marked)}.")]
    for notebook, group in groupby(items, lambda item: item.notebook):
        rows = [
            (item, [each.verdict(item.question.id).status for each in marked]) for item in group
        ]
        table = pd.DataFrame(
            [[statuses.count(status) for status in WORST_FIRST[::-1]] for _, statuses in rows],
            [f"{item.heading.replace('`', '')} ({item.question.id})" for item, _ in rows],
            ["unmarked" if status is UNMARKED else status.value for status in WORST_FIRST[::-1]],
        )
        blocks += [Text(notebook.label, 2), Table(table)]
    slips = Counter(
        (f"{item.heading} ({item.notebook.label})", verdict.message.partition("\n")[0])
        for each in marked
        for item in items
        if (verdict := each.verdict(item.question.id)).status in (Status.WRONG, Status.ERROR)
    )
    blocks.append(Text("The commonest mistakes", 2))
    for (where, message), times in slips.most_common(20):
        blocks += [_tagged("h3", where), _tagged("p", f"{times} of {len(marked)}: {message}")]
    return _page("Class summary", blocks if slips else [*blocks, Text("There were none.")])


def _outcome(each: Marked, item: Item, counts: bool) -> Markup:
    if answer := each.written.get(item.question.id):
        return _written(answer, "" if counts else "It does not count towards this mark.")
    verdict = each.verdict(item.question.id)
    return _verdict(
        verdict.status, VERDICTS[verdict.status], "" if verdict == BLANK else verdict.message
    )


def _written(answer: Answer, otherwise: str = "") -> Markup:
    mark = f"{as_mark(answer.mark)} out of {answer.item.out_of}."
    words = VERDICTS[UNMARKED] if answer.mark is None else mark
    outcome = _verdict(UNMARKED, words, answer.comment or otherwise)
    return Markup(f'<div class="answer">{escape(answer.text)}</div>{outcome.markup}')


def _verdict(status: Status, words: str, message: str) -> Markup:
    style = f"border-color: {LOOKS[status][1]}"
    return Markup(f'<p class="verdict" style="{style}"><b>{words}</b> {inline(message)}</p>')


def _tagged(tag: str, text: str) -> Markup:
    return Markup(f"<{tag}>{inline(text)}</{tag}>")


def _page(title: str, blocks: list[Block]) -> bytes:
    return as_page(title, [Markup(STYLE), Text(title, 1), *blocks]).encode(errors="replace")
