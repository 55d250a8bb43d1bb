"""Mark a class's work, from the download to the gradebook."""

from argparse import Namespace
from collections import Counter
from pathlib import Path, PurePosixPath

from mdteach.documents import one_line
from mdteach.editions.own_course import public_files
from mdteach.gradebook.downloads import CANVAS, MOODLE, Learner, learners_in
from mdteach.gradebook.outputs import Outputs
from mdteach.gradebook.papers import Item, items_of
from mdteach.gradebook.rosters import enrol, read_roster
from mdteach.gradebook.running import Limits
from mdteach.gradebook.scores import Marked, plain_notes
from mdteach.gradebook.submissions import Work, answering, work_of
from mdteach.gradebook.verdicts import give_verdicts
from mdteach.gradebook.written import Answer, answer_in, read_marks
from mdteach.grading.assessments import private_seed
from mdteach.grading.keys import questions
from mdteach.grading.questions import Written
from mdteach.inputs.arguments import one_of, whole_number
from mdteach.inputs.errors import DataError, listing
from mdteach.workspace.folder import course_files
from mdteach.workspace.outline import course_root, notebooks

# A notebook that fewer hand in, beside the commonest one, is taken for a slip of theirs.
LEAST_SHARE = 0.25


def grade(download: Path, options: Namespace) -> str:
    """Mark everyone, write the files, and say where they are. No code runs until all is read."""
    course, outputs = options.course, Outputs(options.output)
    seed = private_seed(course) if course else 0
    limits = Limits(options.seconds, options.memory, seed if options.seed is None else options.seed)
    _check(options, outputs)
    skip = filter(None, [outputs.book, outputs.pages, course, *options.roster])
    learners, strays = learners_in(download, list(skip))
    if not learners:
        raise DataError("It holds no notebook and no bundle.")
    rosters = [read_roster(path) for path in options.roster]
    for roster in sorted(rosters, key=lambda roster: not roster.system):
        learners = enrol(learners, roster)

    asked, handout = items_of(course), public_files(course) if course else {}
    given = {PurePosixPath(name).name for name in handout | course_files(course_root())}
    handed_in = [work_of(learner, asked, given) for learner in learners]
    items, said = _to_mark(asked, handed_in, options.notebook)
    known = {name for n in notebooks(course) for name in questions(n.number, True, course)}
    marked = [_gathered(*pair, items, known) for pair in zip(learners, handed_in, strict=True)]
    if not items:
        advice = "" if course else " For a course of your own, give --course."
        problem = f"No notebook in it answers this course's questions.{advice}"
        raise DataError("\n".join([problem, *_notes_on(learners)[:10]]))
    answers = [each.written[name] for name in items for each in marked if name in each.written]
    begun, unused = read_marks(outputs.book, answers)
    counted = [i for n, i in items.items() if n in begun or not isinstance(i.question, Written)]

    give_verdicts(marked, items, handout, outputs.verdicts, limits, options)
    for each in marked:
        if waiting := each.waiting(counted):
            each.learner.notes.append(f"Still to be marked: {listing(waiting)}.")
    if strays:
        said.append(f"These files are no learner's: {listing(strays)}.")
    said += outputs.write_book(marked, counted)
    said += outputs.write_uploads(marked, counted, rosters)
    said += outputs.write_pages(marked, list(items.values()), counted)
    said += outputs.write_sheet(answers, counted)
    return "\n".join([*said, *unused, *_notes_on(learners)])


def _check(options: Namespace, outputs: Outputs) -> None:
    whole_number("--jobs", options.jobs, 1, 256)
    for number in options.notebook:
        one_of("notebook", number, [notebook.number for notebook in notebooks(options.course)])
    for path in (outputs.book, outputs.to_import(CANVAS), outputs.to_import(MOODLE)):
        if path.is_dir() or path.resolve() in [roster.resolve() for roster in options.roster]:
            raise DataError(f"{path} is a folder or your roster. Choose another name with -o.")
    if outputs.book.exists() and not (options.overwrite or options.update):
        raise DataError(
            f"{outputs.book} exists. Pass --update to add your marks and any new work, "
            "--overwrite to run everything again, or another name with -o."
        )


def _notes_on(learners: list[Learner]) -> list[str]:
    noted = [(learner.label, " ".join(plain_notes(learner))) for learner in learners]
    lines = [f"  {one_line(label)}: {one_line(notes)}" for label, notes in noted if notes]
    return ["Notes:", *lines] if lines else []


def _to_mark(
    asked: dict[str, Item], handed_in: list[list[Work]], chosen: list[str]
) -> tuple[dict[str, Item], list[str]]:
    """The questions to mark, and what to say of that choice.

    A bundle holds every lesson that its learner has touched, so ours count only when they are
    chosen, or are all that was handed in.
    """
    counts = Counter(n for work in handed_in for n in {n for each in work for n in each.numbers})
    present = {item.notebook.number: item.notebook for item in asked.values()}
    most = max(counts.values(), default=0)
    usual = [number for number, count in counts.items() if count >= LEAST_SHARE * most]
    numbers = chosen or [n for n in usual if present[n].is_own or not present[n].is_lesson] or usual
    said = [
        f"Marked {notebook.label}: handed in by {counts[number]} of {len(handed_in)}."
        for number, notebook in present.items()
        if number in numbers
    ]
    if others := [number for number in present if counts[number] and number not in numbers]:
        said.append(
            f"Also handed in: {listing(others)}. To choose what is marked, give --notebook."
        )
    answered = {cell.answers for work in handed_in for each in work for cell in each.cells}
    items = {}
    for name, item in asked.items():
        if item.notebook.number not in numbers:
            continue
        if item.at is None and name not in answered:
            said.append(f"Left out {name!r}: {item.notebook.path} has no cell %%exercise {name}.")
        else:
            items[name] = item
    return items, said


def _gathered(
    learner: Learner, work: list[Work], items: dict[str, Item], known: set[str]
) -> Marked:
    """All that can be told of a learner's work without running it."""
    names = dict.fromkeys(cell.answers for each in work for cell in each.cells)
    if strange := [name for name in names if name and name not in known]:
        learner.notes.append(f"This course has no question {listing(strange, 4)}.")
    marked = Marked(learner, answering(work, items, learner.notes))
    if not any(file.name for file in learner.files):
        learner.notes.append("Nothing was handed in.")
    elif not marked.work and (work or not learner.notes):
        where = f" in {listing((each.file for each in work), 4)}" * bool(work)
        learner.notes.append(f"None of the questions that are being marked was found{where}.")
    for name, item in items.items():
        if isinstance(item.question, Written) and (text := answer_in(marked.work, item)):
            marked.written[name] = Answer(learner, item, text)
    return marked
