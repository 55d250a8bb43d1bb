"""Run everyone's notebooks, a few at once, and keep the verdicts for the next time."""

import json
import tempfile
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from tqdm import tqdm

from mdteach.gradebook.identities import Identities
from mdteach.gradebook.papers import Item, code_of
from mdteach.gradebook.running import Limits, Setting, Step, run_steps
from mdteach.gradebook.scores import UNMARKED, Marked
from mdteach.gradebook.steps import steps_for
from mdteach.grading.assessments import declared_learner
from mdteach.grading.feedback import Feedback, Status
from mdteach.grading.questions import Assessment, Written
from mdteach.workspace.folder import digest
from mdteach.workspace.storage import Record

# Whose notebook it is, its cells, and the identifier that it is marked against.
Job = tuple[Marked, list[Step], str | None]
UNSETTLED = Feedback(UNMARKED, "It depends on your identifier.")


def give_verdicts(
    marked: list[Marked],
    items: dict[str, Item],
    handout: dict[str, bytes],
    store: Record,
    limits: Limits,
    options: Namespace,
) -> None:
    """With `--update`, a notebook that is as it was in the last run does not run again."""
    jobs = _jobs(marked, {k: i for k, i in items.items() if not isinstance(i.question, Written)})
    earlier = store.read() if options.update and not options.overwrite else {}
    store.write(results := dict(earlier))  # a folder that cannot be written to shows up now

    def run(job: Job) -> list[list[str]]:
        each, steps, identifier = job
        key = digest(json.dumps([each.learner.key, steps, identifier, vars(limits)]).encode())
        if key in earlier:
            return list(json.loads(earlier[key]))
        found = [[k, v.status, v.message] for k, v in run_steps(steps, identifier, setting)]
        if not setting.stop.is_set() and all(status != UNMARKED for _, status, _ in found):
            results[key] = json.dumps(found)
        return found

    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(options.jobs) as pool:
        setting = Setting(limits, options.course, handout, Path(cache), Event())
        try:
            done = tqdm(pool.map(run, jobs), "Notebooks", len(jobs), leave=False, disable=None)
            for (each, _, _), verdicts in zip(jobs, done, strict=True):
                for name, status, message in verdicts:
                    if status == UNMARKED:  # the key failed, which is not the learner's to read
                        each.learner.remarks.append(message)
                        message = ""
                    each.record(name, Feedback(Status(status), message))
        finally:
            setting.stop.set()  # after an interruption, the running workers end too
            store.write(dict(results))


def _jobs(marked: list[Marked], items: dict[str, Item]) -> list[Job]:
    jobs, personal = [], []
    for each in marked:
        for work in each.work:
            steps = steps_for(code := code_of(work.cells), items)
            names = [
                s.name for s in steps if s.name and isinstance(items[s.name].question, Assessment)
            ]
            if names:
                personal.append((each, code, names, declared_learner(code)))
            else:
                jobs.append((each, steps, None))
    claims = [(each.learner, declared) for each, _, _, declared in personal]
    identities = Identities([each.learner for each in marked], claims)
    settled: list[Job] = []
    for each, code, names, declared in personal:
        identifier = identities.settle(each.learner, declared)
        held = names if identifier is None else []
        for name in held:
            each.record(name, UNSETTLED)
        rest = {name: item for name, item in items.items() if name not in held}
        settled.append((each, steps_for(code, rest), identifier))
    return [job for job in (*jobs, *settled) if job[1]]
