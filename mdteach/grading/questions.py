"""The kinds of question that an answer key can hold."""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from mdteach.grading.comparing import (
    WRONG_ORDER,
    Misshapen,
    Trials,
    as_numbers,
    check_shape,
    reorderings,
)
from mdteach.grading.feedback import Feedback, Note, Status, folded, inline
from mdteach.grading.sealed import Sealed

FEWEST_WORDS = 8


@dataclass(frozen=True)
class Mistake:
    """A typical wrong `answer` (a number or a function), and a `message` that names the slip."""

    answer: Any
    message: str


@dataclass(frozen=True)
class Option:
    """One answer to a multiple-choice question, and `why` it is right or wrong."""

    text: str
    why: str
    correct: bool = False


@dataclass(frozen=True)
class Choice:
    """A multiple-choice question, answered with a letter."""

    id: str
    prompt: str
    options: Sequence[Option]
    hints: Sequence[str] = ()
    name = "answer"
    label = "Quick check."

    @property
    def letters(self) -> str:
        """The letter of each option."""
        return ascii_lowercase[: len(self.options)]

    @property
    def solution(self) -> str:
        """The letter of the right option."""
        return self.letters[[option.correct for option in self.options].index(True)]

    def _letter_in(self, answer: Any) -> str | None:
        letter = str(answer).strip("(). ").lower()
        return letter if letter in list(self.letters) else None

    def judge(self, answer: Any, rng: np.random.Generator) -> Feedback:
        """Mark a letter."""
        if (letter := self._letter_in(answer)) is None:
            return Feedback(
                Status.WRONG, f'Answer with one letter in quotes, from "a" to "{self.letters[-1]}".'
            )
        option = self.options[self.letters.index(letter)]
        return Feedback(Status.CORRECT if option.correct else Status.WRONG, option.why)

    def worked(self) -> Note:
        """The solution, to show."""
        return Note(
            self.options[self.letters.index(self.solution)].why, f'answer = "{self.solution}"'
        )


class Recall(Choice):
    """A question on an earlier lesson, which opens a later one."""

    label = "Recall."


class Prediction(Choice):
    """A guess to commit to before looking. Its verdict stays folded, and it earns no mark."""

    label = "Predict."

    def judge(self, answer: Any, rng: np.random.Generator) -> Feedback:
        """Note a letter."""
        verdict = super().judge(answer, rng)
        if self._letter_in(answer) is None:
            return verdict
        outcome = "You were right." if verdict.status is Status.CORRECT else "It went another way."
        later = folded("Afterwards: was I right?", f"<b>{outcome}</b> {inline(verdict.message)}")
        return Feedback(Status.NOTED, "Now go on, and see what happens.", later)


@dataclass(frozen=True)
class Written:
    """A few sentences, which the learner then holds against a model answer and its `rubric`."""

    id: str
    solution: str
    rubric: Sequence[str]
    hints: Sequence[str] = ()
    prompt: str = ""  # if it is not in the notebook
    name = "answer"

    def judge(self, answer: Any, rng: np.random.Generator) -> Feedback:
        """Show the model answer, once something has been written."""
        if not isinstance(answer, str):
            return Feedback(Status.WRONG, 'Write your sentences between """ and """.')
        if len(answer.split()) < FEWEST_WORDS:
            return Feedback(Status.NOT_ATTEMPTED, "Write a few sentences, and run the cell again.")
        points = "".join(f"<li>{inline(point)}</li>" for point in self.rubric)
        more = f"<ul>{points}</ul>{folded('A model answer', inline(self.solution))}"
        return Feedback(Status.NOTED, "No program can mark this. Does your answer do these?", more)

    def worked(self) -> Note:
        """The solution, to show."""
        paragraphs = "\n\n".join(textwrap.fill(part, 90) for part in self.solution.split("\n"))
        return Note("\n".join(self.rubric), f'answer = """\n{paragraphs}\n"""')


@dataclass(frozen=True)
class Number:
    """A number, or a few, to work out by hand."""

    id: str
    solution: Any
    explanation: str
    mistakes: Sequence[Mistake]
    hints: Sequence[str]
    tolerance: Any = 0.005
    name = "answer"

    def judge(self, answer: Any, rng: np.random.Generator) -> Feedback:
        """Mark a number."""
        try:
            given = check_shape(as_numbers(answer), as_numbers(self.solution))
        except Misshapen as problem:
            return Feedback(Status.WRONG, str(problem))

        def equals(other: Any) -> bool:
            return bool(np.allclose(given, other, rtol=1e-9, atol=self.tolerance))

        if equals(self.solution):
            return Feedback(Status.CORRECT, self.explanation)
        named = (mistake.message for mistake in self.mistakes if equals(mistake.answer))
        shuffled = given.ndim == 1 and any(map(equals, map(list, reorderings(self.solution))))
        otherwise = (
            WRONG_ORDER if shuffled else "That is not the value. Go through the steps again."
        )
        return Feedback(Status.WRONG, next(named, otherwise))

    def worked(self) -> Note:
        """The solution, to show."""
        return Note(self.explanation, f"answer = {np.round(self.solution, 6).tolist()}")


@dataclass(frozen=True)
class Function:
    """A function to write. It is tried on fresh inputs, so any right method passes.

    Attributes
    ----------
    solution
        A right function. Its name is the one that the learner must define.
    inputs
        Makes a tuple of arguments from a random generator.
    summary
        For a function that draws, and takes a generator after its other arguments: maps
        (output, *arguments) to a few numbers, whose distributions over many runs are compared.
    tolerance
        The relative error allowed.
    runs
        How often a function that draws is run on each input. More runs tell finer slips apart.
    also_right
        Right functions whose outputs differ from the solution's, where the task leaves a choice.
    objection
        Given an answer whose outputs pass, and a generator: what is still wrong with it, or "".
    """

    id: str
    solution: Callable[..., Any]
    inputs: Callable[[np.random.Generator], tuple[Any, ...]]
    explanation: str
    mistakes: Sequence[Mistake]
    hints: Sequence[str]
    summary: Callable[..., Any] | None = None
    tolerance: float = 1e-6
    runs: int = 200
    also_right: Sequence[Callable[..., Any]] = ()
    objection: Callable[[Callable[..., Any], np.random.Generator], str] | None = None

    @property
    def name(self) -> str:
        """What the learner's function must be called."""
        return self.solution.__name__

    def trials(self, rng: np.random.Generator) -> Trials:
        """Fresh inputs for one attempt."""
        return Trials(self.solution, self.inputs, self.summary, self.tolerance, self.runs, rng)

    def judge(self, answer: Any, rng: np.random.Generator) -> Feedback:
        """Mark a function. Its own errors are left to the caller."""
        if not callable(answer):
            return Feedback(
                Status.WRONG, f"`{self.name}` must be a function, since it is tried on fresh data."
            )
        trials = self.trials(rng)
        try:
            outputs = trials.run(answer)
        except Misshapen as problem:
            named = (m.message for m in self.mistakes if trials.alike(answer, m.answer))
            return Feedback(Status.WRONG, next(named, str(problem)))
        if any(trials.matches(outputs, f) for f in (self.solution, *self.also_right)):
            if self.objection and (objection := self.objection(answer, rng)):
                return Feedback(Status.WRONG, objection)
            return Feedback(Status.CORRECT, self.explanation)
        for mistake in self.mistakes:
            with suppress(Misshapen):
                if trials.matches(outputs, mistake.answer):
                    return Feedback(Status.WRONG, mistake.message)
        return Feedback(Status.WRONG, trials.describe_difference(outputs))

    def worked(self) -> Note:
        """The solution, to show."""
        return Note(self.explanation, textwrap.dedent(inspect.getsource(self.solution)).strip())


@dataclass(frozen=True)
class Version:
    """One version of an assessment: its `task` in Markdown, and `people`, with a row for each.

    A learner is given half of the rows. `facts` are numbers or text that only the key sees.
    """

    task: str
    people: pd.DataFrame
    facts: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Assessment:
    """An analysis of data that differ for each learner, answered with a number or a few.

    Attributes
    ----------
    draw
        Makes a `Version` from a random generator.
    solution
        Gives the right answer from a learner's rows and, as keywords, the version's facts. The
        `answer` of each mistake is such a function too.
    tolerance
        The absolute error allowed: a number, one for each part, or again such a function.
    """

    id: str
    title: str
    draw: Callable[[np.random.Generator], Version]
    solution: Callable[..., Any]
    explanation: str
    mistakes: Sequence[Mistake] = ()
    tolerance: Any = 0.005
    name = "answer"
    hints = ()

    def judge(self, answer: Any, rng: np.random.Generator) -> Feedback:
        """It has no one answer: see `as_asked_of`."""
        return Feedback(Status.NOTED, "This is marked in its cell, once `learner` is set.")

    def worked(self) -> Note:
        """The solution, to show."""
        return Note(self.explanation, textwrap.dedent(inspect.getsource(self.solution)).strip())


Question = Choice | Number | Function | Written | Assessment | Sealed
