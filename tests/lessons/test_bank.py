"""The bank of assessments marks honest answers right, and mistakes and copies wrong."""

from collections import Counter
from functools import cache
from itertools import islice

import numpy as np
import pytest

import mdteach as md
from mdteach.grading.assessments import as_asked_of, assigned, drawn
from mdteach.grading.feedback import Status
from mdteach.grading.keys import key_file
from mdteach.grading.questions import Assessment, Written
from tests.lessons.bank_answers import ANSWERS, read

BANKS = {f"A{module}": key_file(f"A{module}")["QUESTIONS"] for module in range(1, 9)}
PROBLEMS = {q.id: q for bank in BANKS.values() for q in bank if isinstance(q, Assessment)}
LEARNERS = [f"Learner {k}" for k in range(1, 61)]
RNG = np.random.default_rng(1)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "private").mkdir()
    (folder / "private" / "seed.txt").write_text("1")
    return folder


@cache
def sitting(name, learner, course):
    """A learner's task, their rows, and the question that marks them."""
    _, task, data = assigned(drawn(PROBLEMS[name], course), learner)
    return " ".join(task.split()), data, as_asked_of(PROBLEMS[name], learner, course)


def one_for_each_version(name, course):
    seen = set()
    for learner in LEARNERS:
        version, *_ = assigned(drawn(PROBLEMS[name], course), learner)
        if version not in seen:
            seen.add(version)
            yield learner


def rounded(name, answer):
    decimals = np.broadcast_to(ANSWERS[name][1], len(answer))
    return [round(float(value), int(k)) for value, k in zip(answer, decimals, strict=True)]


def passes(question, answer):
    return question.judge(rounded(question.id, answer), RNG).status is Status.CORRECT


@pytest.mark.parametrize("number", BANKS)
def test_each_module_has_three_analyses_and_a_written_question(number):
    *analyses, written = BANKS[number]
    assert [type(q) for q in BANKS[number]] == [Assessment] * 3 + [Written]
    assert all(q.id.startswith(f"{number}-") for q in BANKS[number])
    assert all(len(q.mistakes) >= 2 and q.id in ANSWERS for q in analyses)
    assert written.prompt and len(written.rubric) in (3, 4)


@pytest.mark.parametrize("name", PROBLEMS)
def test_versions_differ_and_describe_their_columns(name):
    versions = [PROBLEMS[name].draw(np.random.default_rng(k)) for k in range(3)]
    assert len({version.task for version in versions}) > 1
    for version in versions:
        assert 800 <= len(version.people) <= 1600
        assert all(f"| `{column}` |" in version.task for column in version.people)
        assert "`answer = [" in version.task
        assert "\n    " not in version.task  # Markdown would show it as code


@pytest.mark.slow
@pytest.mark.parametrize("name", PROBLEMS)
def test_an_answer_from_the_task_alone_passes_and_a_copy_fails(name, course):
    learners = islice(one_for_each_version(name, course), 3)
    sittings = [sitting(name, learner, course) for learner in learners]
    rng = np.random.default_rng(2)
    answers = [ANSWERS[name][0](task, data.copy(), rng) for task, data, _ in sittings]
    marks = [[passes(question, answer) for answer in answers] for *_, question in sittings]
    assert marks == np.eye(3, dtype=bool).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("name", PROBLEMS)
def test_each_mistake_gets_its_own_message(name, course):
    made, named = Counter(), Counter()
    messages = {mistake.message for mistake in PROBLEMS[name].mistakes}
    # Some mistakes can be made only in some versions, so go on until each has been made.
    for count, learner in enumerate(one_for_each_version(name, course), start=1):
        *_, question = sitting(name, learner, course)
        for mistake in question.mistakes:
            if np.isfinite(mistake.answer).all():
                feedback = question.judge(rounded(name, mistake.answer), RNG)
                made[mistake.message] += 1
                named[mistake.message] += feedback.message == mistake.message
        if count >= 3 and set(made) == messages:
            break
    assert set(+named) == messages
    # On a few learners' rows, a wrong method happens to give another method's numbers.
    assert (made - named).total() <= 1


@pytest.mark.slow
def test_a_copy_fails_even_from_a_learner_with_the_same_version(course):
    name, by_version = "A1-graph", {}
    for learner in LEARNERS[:17]:
        by_version.setdefault(assigned(drawn(PROBLEMS[name], course), learner)[0], []).append(
            learner
        )
    first, second, *_ = (sitting(name, one, course)[2] for one in max(by_version.values(), key=len))
    assert passes(first, first.solution)
    assert not passes(first, second.solution)


@pytest.mark.slow
def test_other_standard_errors_of_the_mmrm_pass(course):
    task, data, question = sitting("A3-mmrm", LEARNERS[0], course)
    score, visit = read(task, "It scores @ at"), int(read(task, "control at visit @,"))
    long = md.to_long(data.assign(base=data[f"{score}0"]), score).query("visit > 0")
    formula = f"{score} ~ (treated + base) * C(visit)"
    for options in ({"reml": False}, {"df": "kenward-roger"}):
        fit = md.mmrm(formula, long, subject="id", time="visit", **options)
        effect = md.contrast(fit, "treated", at={"visit": visit})
        assert passes(question, [*effect.params, *effect.bse])


@pytest.mark.slow
def test_reference_based_solutions_are_the_librarys_conditional_means():
    problem = PROBLEMS["A6-reference-based"]
    version = problem.draw(np.random.default_rng(1))
    data, score = version.people[:150], version.facts["score"]
    formula, long = f"{score} ~ treated + baseline", md.to_long(data, score)
    design = {"subject": "id", "time": "visit", "arm": "treated", "reference": 0}
    design |= {"inference": "jackknife", "imputation_model": "by arm"}
    for method in ("J2R", "CIR", "CR"):
        found = problem.solution(data, score, method, delta=5)
        fit = md.reference_based(formula, long, **design, method=method)
        assert found[1] == pytest.approx(fit.params["treated"], abs=1e-6)
    shifts = md.tipping_map(formula, long, **design, delta=[0, 5])
    assert found[::2] == pytest.approx([shifts[0, d].params["treated"] for d in (0, 5)], abs=1e-6)
