"""Which of a learner's cells to run, and in what order."""

from mdteach.gradebook.papers import Cell, Item, code_of
from mdteach.gradebook.running import Step
from mdteach.grading.assessments import DECLARATION
from mdteach.workspace.notebook_cells import exercise_in


def steps_for(cells: list[str], items: dict[str, Item]) -> list[Step]:
    """The cells in order, up to the last answer; then a second chance for answers that erred.

    Before that come the learner's remaining cells, and any given cell that they deleted.
    """
    steps = []
    for source in cells:
        name, code = exercise_in(source) or ("", source)
        if name not in items:
            steps.append(Step(None, code))
        elif not items[name].gave(Cell(True, source)):  # or else it is still blank
            steps.append(Step(name, code))
    answers = [k for k, step in enumerate(steps) if step.name]
    if not answers:
        return []
    imports: dict[str, None] = {}
    retries, later = [], [step.code for step in steps[answers[-1] + 1 :]]
    for step in (steps[k] for k in answers):
        item = items[str(step.name)]
        original, before = code_of(item.cells), code_of(item.cells[: item.at])
        # The cell for the identifier is meant to be changed, so it never counts as deleted.
        given = [code for code in before if not exercise_in(code) and not DECLARATION.search(code)]
        imports |= dict.fromkeys(given[:1])
        deleted = [code for code in given if code not in cells]
        own = [code for code in later if code not in original or code in before]
        retries += [
            *(Step(None, code, step.name) for code in deleted + own),
            step._replace(retry_of=step.name),
        ]
    return [Step(None, code) for code in imports] + steps[: answers[-1] + 1] + retries
