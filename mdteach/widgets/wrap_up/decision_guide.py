"""Lesson 7.1: from what you can defend to a main analysis. `course/choosing.md` says the same."""

from html import escape
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import mdteach.plots as plots
from mdteach.widgets.controls import menu
from mdteach.widgets.explorer import Explorer, Settings


class Question(NamedTuple):
    """A menu's label, and the question in full."""

    label: str
    text: str


class Advice(NamedTuple):
    """A main analysis, what to do with it, the lessons that teach it, and an example call."""

    method: str
    steps: str
    lessons: tuple[str, ...]
    call: str


QUESTIONS = {
    "rule": Question(
        "1. Listwise valid?",
        "Given the predictors, is being complete unrelated to the outcome, with enough rows left?",
    ),
    "mnar": Question(
        "2. MNAR likely?", "Is MAR implausible, even given everything that you recorded?"
    ),
    "likelihood": Question(
        "3. Good likelihood?",
        "Can you fit a plausible likelihood that includes the causes of missingness?",
    ),
    "imputation": Question(
        "4. Good MI model?",
        "Can you build a plausible imputation model that suits your analysis?",
    ),
    "response": Question(
        "5. Good weights?", "Can you model who is observed, with no probabilities near zero?"
    ),
}
# Each lesson's notebook, from the folder of any other lesson.
LINKS = {
    "1.4": "../01-introduction/4-missingness-graphs.ipynb",
    "2.1": "../02-conventional/1-listwise-deletion.ipynb",
    "2.4": "../02-conventional/4-repeated-measures.ipynb",
    "3.2": "../03-likelihood/2-with-gaps.ipynb",
    "3.4": "../03-likelihood/4-in-practice.ipynb",
    "3.5": "../03-likelihood/5-dropout.ipynb",
    "4.2": "../04-imputation/2-imputation-model.ipynb",
    "4.4": "../04-imputation/4-inference.ipynb",
    "4.5": "../04-imputation/5-repeated-measures.ipynb",
    "5.2": "../05-weighting/2-regression.ipynb",
    "5.3": "../05-weighting/3-double-robustness.ipynb",
    "5.4": "../05-weighting/4-dropout.ipynb",
    "6.1": "../06-sensitivity/1-pattern-mixtures.ipynb",
    "6.2": "../06-sensitivity/2-selection-models.ipynb",
    "6.3": "../06-sensitivity/3-trials.ipynb",
}
# For each design: the simulated data and the model that its calls use.
SETUP = {
    "Measured once": 'data, model = md.datasets.nhanes(), "TotChol ~ Age + BPSysAve"',
    "Repeated measures": (
        'data, model = md.datasets.trial(), "y ~ arm * C(month)"\n'
        'visits = {"subject": "id", "time": "month"}'
    ),
}
# For each design: the advice at a first yes to each question, and then for no to all.
ADVICE = {
    "Measured once": (
        Advice(
            "Listwise deletion",
            "Say why the rule is plausible, and how many rows were lost.",
            ("1.4", "2.1"),
            "md.listwise(model, data)",
        ),
        Advice(
            "A range of MNAR analyses",
            "Start from MAR, vary delta over a range that you can defend, and report all of it.",
            ("6.1", "6.2"),
            'md.pattern_mixture(model, data, variable="BPSysAve", delta=[-10, 0, 10], rng=1)',
        ),
        Advice(
            "Maximum likelihood",
            "Add auxiliary variables, and check the assumed distribution: a skewed outcome can "
            "bias the slopes.",
            ("3.2", "3.4"),
            'md.fiml(model, data, auxiliary="BMI")',
        ),
        Advice(
            "Multiple imputation",
            "Include the outcome, every term of the analysis and the auxiliary variables. Make at "
            "least 20 imputations, and at least 100 times lambda.",
            ("4.2", "4.4"),
            'md.mi(model, data, auxiliary="BMI", rng=1)',
        ),
        Advice(
            "Inverse probability weighting",
            "If a predictor is incomplete, put the outcome in the response model. Check the "
            "weights, balance and calibration, and consider a doubly robust estimate.",
            ("5.2", "5.3"),
            'md.ipw(model, data, response="Age + TotChol")',
        ),
        Advice(
            "No safe choice: compare several",
            "Report imputation and weighting side by side. A doubly robust estimate still needs "
            "one correct model. Seek more data, or narrow the question.",
            ("5.3", "6.1"),
            'weighted = md.ipw(model, data, response="Age + TotChol")\n'
            'md.compare({"MI": md.mi(model, data, rng=1), "IPW": weighted})',
        ),
    ),
    "Repeated measures": (
        Advice(
            "Every available visit",
            "If missing a visit is unrelated to the outcomes, given the predictors, plain GEE or a "
            "mixed model is valid. Do not carry values forward.",
            ("2.4", "3.5"),
            "md.gee(model, data, **visits)",
        ),
        Advice(
            "A range of MNAR analyses",
            "Shift the dropouts' values and find the tipping point. In a trial, shift by arm, and "
            "consider reference-based imputation.",
            ("6.1", "6.3"),
            'arms = {"arm": "arm", "reference": "control"}\n'
            'md.tipping_map("y ~ arm + baseline", data, **visits, **arms, delta=[0, 5, 10], rng=1)',
        ),
        Advice(
            "A mixed model or MMRM",
            "Use every visit, and model the covariance with care: under MAR a wrong one can bias "
            "the means. In a trial, adjust for baseline.",
            ("3.4", "3.5"),
            'data["base"] = data["y"].where(data["month"] == 0).groupby(data["id"])'
            '.transform("max")\n'
            'md.mmrm("y ~ (arm + base) * C(month)", data.query("month > 0"), **visits)',
        ),
        Advice(
            "Multiple imputation over visits",
            "Impute in wide form or with a multilevel model. In a trial, include the arm, or "
            "impute within arms.",
            ("4.4", "4.5"),
            "md.mi(model, data, **visits, rng=1)",
        ),
        Advice(
            "Weighted GEE",
            "Model the probability of staying at each visit from the history so far, and check the "
            "weights. Impute intermittent missing values first.",
            ("5.2", "5.4"),
            'md.gee(model, data, **visits, dropout="lag(y) + arm")',
        ),
        Advice(
            "No safe choice: compare several",
            "Report a likelihood and a weighted analysis side by side. Doubly robust GEE still "
            "needs one correct model. Seek more data, or narrow the question.",
            ("5.4", "6.3"),
            'weighted = md.gee(model, data, **visits, dropout="lag(y) + arm")\n'
            'md.compare({"MMRM": md.mmrm(model, data, **visits), "Weighted GEE": weighted})',
        ),
    ),
}
ALWAYS = (
    "The data cannot confirm your answers to questions 1 and 2, so plan a sensitivity analysis "
    "(module 6)."
)
LEFT, RIGHT, HALF_HEIGHT = (0.0, 5.8), (6.5, 10.0), 0.34


class DecisionGuide(Explorer):
    """Answer five questions about a study, and follow the path to a main analysis.

    Attributes
    ----------
    code
        An example of that analysis on simulated data, ready to run.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.DecisionGuide()
    >>> widget.controls["design"].label = "Repeated measures"
    """

    alt = (
        "A flow chart of five questions. A no leads down to the next question, and a yes leads "
        "across to a method. A thick outline marks the path of your answers."
    )
    size = (8.4, 4.2)
    background_controls = ("design",)

    def __init__(self) -> None:
        answers = {"No, or unsure": False, "Yes": True}
        super().__init__(
            design=menu("Design", list(ADVICE)),
            **{name: menu(question.label, answers) for name, question in QUESTIONS.items()},
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Questions down the left, and methods down the right."""
        self.ax = ax = figure.subplots()
        ax.set(xlim=(-0.04, 10.04), ylim=(len(QUESTIONS) + 0.4, -0.4))
        ax.set_axis_off()
        for row, question in enumerate(QUESTIONS.values()):
            self._box(LEFT, row, facecolor="#F3F3F3")
            ax.text(0.1, row, fill(f"{row + 1}. {question.text}", 52), va="center", size=12)
            for yes in (True, False):
                ax.plot(*_link(row, yes), color=plots.GREY, linewidth=1)
            ax.text((LEFT[1] + RIGHT[0]) / 2, row - 0.1, "Yes", ha="center", size=11)
            ax.text(sum(LEFT) / 2 + 0.12, row + 0.52, "No", va="center", size=11)
        for row, advice in enumerate(ADVICE[settings.design]):
            self._box(RIGHT, row, facecolor="#E3E1F1")
            label = f"{advice.method}\nLessons {' and '.join(advice.lessons)}"
            ax.text(sum(RIGHT) / 2, row, label, ha="center", va="center", size=12)

    def draw(self, settings: Settings) -> str:
        """Outline the path as far as the first yes."""
        answers = [getattr(settings, name) for name in QUESTIONS]
        end = [*answers, True].index(True)
        colour = plots.COLOURS[0]
        for row, yes in enumerate(answers[: end + 1]):
            self._box(LEFT, row, fill=False, edgecolor=colour, linewidth=3)
            self.ax.plot(*_link(row, yes), color=colour, linewidth=3)
        self._box(RIGHT, end, fill=False, edgecolor=colour, linewidth=3)
        self.advice = ADVICE[settings.design][end]
        self.code = f"{SETUP[settings.design]}\n{self.advice.call}"
        lines = [f"{self.advice.method}. {self.advice.steps}"]
        seconds = [row for row in range(max(end + 1, 2), len(answers)) if answers[row]]
        for row in seconds:
            self._box(RIGHT, row, fill=False, edgecolor=colour, linewidth=1.5, linestyle="--")
        if seconds:
            others = "; ".join(ADVICE[settings.design][row].method for row in seconds)
            lines.append(f"Also possible, assuming MAR (dashed): {others}.")
        if answers[0] and answers[1]:
            lines.append("Your answer to question 1 does not need MAR, so it still stands.")
        return "\n".join([*lines, ALWAYS])

    def show(self, png: bytes, text: str) -> None:
        """End with links to the lessons, and the code."""
        super().show(png, text)
        links = " and ".join(map(_lesson, self.advice.lessons))
        self._readout.value += (
            f"<div>See {links}. Here is an example, on simulated data:</div>"
            f'<pre style="line-height: 1.4; white-space: pre-wrap">{escape(self.code)}</pre>'
        )
        self.text += f"\nSee lessons {' and '.join(self.advice.lessons)}.\n{self.code}"

    def _box(self, span: tuple[float, float], row: int, **look: Any) -> None:
        corner = (span[0], row - HALF_HEIGHT)
        self.ax.add_patch(Rectangle(corner, span[1] - span[0], 2 * HALF_HEIGHT, **look))


def _lesson(number: str) -> str:
    """A link, if the notebook is there: an instructor's course may leave it out."""
    if not Path(LINKS[number]).is_file():  # a kernel starts in its notebook's folder
        return f"lesson {number}"
    look = 'target="_blank" style="text-decoration: underline"'
    return f'<a href="{LINKS[number]}" {look}>lesson {number}</a>'


def _link(row: int, yes: bool) -> tuple[list[float], list[float]]:
    """The line that leaves a question: across for yes, and down for no."""
    middle = sum(LEFT) / 2
    if yes:
        return [LEFT[1], RIGHT[0]], [row, row]
    if row + 1 < len(QUESTIONS):
        return [middle, middle], [row + HALF_HEIGHT, row + 1 - HALF_HEIGHT]
    return [middle, middle, RIGHT[0]], [row + HALF_HEIGHT, row + 1, row + 1]
