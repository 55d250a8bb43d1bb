"""The simulated studies behind the bank of assessments, whose keys delete values and set tasks."""

from dataclasses import dataclass
from inspect import cleandoc
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from mdteach.methods.imputation.combining.pooling import PooledResult
from mdteach.numerics.arrays import Array

ROWS = 1200
# A learner makes at least the first number of imputations, and a solution makes the second.
FEWEST, MANY = 200, 2000
# Enough to place a mistake, or to measure the spread between imputations.
SOME = 400
# Another seed must move a number further than this less than once in 1,000 times. The margin is
# wide, since the error is itself estimated, and that of a standard error is skewed.
MONTE_CARLO_ERRORS = 4.5


class Measure(NamedTuple):
    """A continuous column."""

    name: str
    meaning: str
    mean: float
    sd: float
    decimals: int = 0

    def values(self, z: Array, rng: np.random.Generator) -> Array:
        """Put `z` on this scale, with a mean and an SD that differ a little between versions."""
        standard: Array = (z - z.mean()) / z.std() * rng.uniform(0.85, 1) + rng.uniform(-0.2, 0.2)
        return np.maximum(self.mean + self.sd * standard, 0).round(self.decimals)


# Who was studied, the outcome, two predictors, and the name and meaning of a group.
SETTINGS = [
    (
        "adults at a health check",
        Measure("sbp", "Systolic blood pressure, mmHg", 132, 15),
        Measure("bmi", "Body mass index, kg/m²", 28, 4, 1),
        Measure("pulse", "Resting pulse, beats a minute", 74, 10),
        ("diabetic", "has diabetes"),
    ),
    (
        "pupils in their last year at school",
        Measure("maths", "Score in a mathematics test, points", 100, 14),
        Measure("reading", "Score in a reading test, points", 50, 9),
        Measure("homework", "Homework, hours a week", 10, 2.5, 1),
        ("tutored", "has a private tutor"),
    ),
    (
        "office workers",
        Measure("salary", "Salary, thousands a year", 52, 11, 1),
        Measure("hours", "Work, hours a week", 39, 5),
        Measure("experience", "Time in work, years", 20, 5),
        ("manager", "manages other staff"),
    ),
    (
        "patients after a hip operation",
        Measure("walk", "Distance walked in one minute, metres", 60, 12),
        Measure("grip", "Grip strength, kg", 28, 6, 1),
        Measure("exercise", "Exercise, hours a week", 8, 2, 1),
        ("physio", "had physiotherapy"),
    ),
    (
        "adults with diabetes",
        Measure("hba1c", "HbA1c, a measure of blood sugar, mmol/mol", 66, 12),
        Measure("waist", "Waist, cm", 100, 11),
        Measure("duration", "Time since diagnosis, years", 12, 3, 1),
        ("insulin", "takes insulin"),
    ),
]
# What a trial scores, and the direction in which it improves.
SCORES = {"pain": -1, "anxiety": -1, "fatigue": -1, "mobility": 1, "wellbeing": 1, "memory": 1}


def pick(rng: np.random.Generator, options: Any) -> Any:
    """One of the options, with its type unchanged."""
    return list(options)[rng.integers(len(options))]


class Study:
    """A table of `people`, and the words that describe it."""

    def __init__(self, opening: str, rng: np.random.Generator) -> None:
        self.opening, self.rng = opening, rng
        self.people = pd.DataFrame()
        self.meanings: dict[str, str] = {}

    def add(self, name: str, meaning: str, values: Any) -> None:
        """Add a column, or replace one."""
        self.people[name], self.meanings[name] = values, meaning

    def measure(self, measure: Measure, z: Array) -> None:
        """Add a continuous column."""
        self.add(measure.name, measure.meaning, measure.values(z, self.rng))

    def standard(self, name: str) -> Array:
        """A column in SDs from its mean."""
        column = self.people[name]
        return ((column - column.mean()) / column.std()).to_numpy()

    def draw(self, log_odds: Array | float) -> Array:
        """Whether something with these log odds happens to each person."""
        return self.rng.random(ROWS) < expit(log_odds)

    def hide(self, name: str, log_odds: Array | float, code: float = np.nan) -> None:
        """Delete each value of a column with these log odds."""
        self.people[name] = self.people[name].mask(self.draw(log_odds), code)

    def keep(self, *names: str) -> None:
        """Keep these columns, in an order that says nothing of their parts in the problem."""
        self.people = self.people[self.rng.permutation(names).tolist()]

    def task(self, request: str) -> str:
        """The opening, the meaning of each column and the request, in Markdown."""
        rows = "".join(f"| `{name}` | {self.meanings[name]} |\n" for name in self.people)
        return f"{self.opening}\n\n| Column | Meaning |\n|:--|:--|\n{rows}\n{cleandoc(request)}"


class Names(NamedTuple):
    """The columns of a cross-sectional study."""

    y: str
    x: str
    z: str
    group: str
    earlier: str  # the outcome, a year before


def cross_section(
    rng: np.random.Generator, interaction: float = 0, skewed: bool = False
) -> tuple[Study, Names]:
    """A study with nothing missing. `interaction` is what the group adds to the slope of x."""
    who, outcome, first, second, (name, trait) = pick(rng, SETTINGS)
    first, second = pick(rng, [(first, second), (second, first)])
    group = rng.binomial(1, rng.uniform(0.4, 0.55), ROWS)
    shared = rng.normal(0.5 * group, rng.uniform(0.8, 1.1))
    x, z = 0.7 * rng.normal(shared, 1, (2, ROWS))
    slopes = rng.uniform(0.4, 0.7, 3)
    error = rng.exponential(size=ROWS) if skewed else rng.normal(size=ROWS)
    y = (slopes[0] + interaction * group) * x + slopes[1] * z + slopes[2] * group + error
    earlier = outcome._replace(
        name=f"earlier_{outcome.name}", meaning=f"{outcome.meaning}, as recorded a year before"
    )
    study = Study(f"A simulated study of {who} has a row for each person.", rng)
    for measure, values in {outcome: y, first: x, second: z, earlier: rng.normal(y, 1.2)}.items():
        study.measure(measure, values)
    study.add(name, f"1 if the person {trait}, and 0 if not", group)
    return study, Names(outcome.name, first.name, second.name, name, earlier.name)


@dataclass
class Trial:
    """A trial in wide form. `sign` is 1 if a high score is good, and -1 if it is bad."""

    study: Study
    score: str
    sign: int
    columns: list[str]

    def illness(self, visit: int) -> Array:
        """How bad each score at a visit is, in SDs."""
        return -self.sign * self.study.standard(self.columns[visit])

    def drop_out(self, first: int = 1, level: float = -1.7) -> None:
        """From visit `first`, patients leave for good, more often after a bad score."""
        study, gone = self.study, np.zeros(ROWS, dtype=bool)
        by_arm = level + study.rng.permutation([-0.35, 0.35])[study.people["treated"]]
        strength = study.rng.uniform(0.7, 1)
        illness = [self.illness(visit) for visit in range(len(self.columns))]
        for visit in range(first, len(self.columns)):
            gone |= study.draw(by_arm + strength * illness[visit - 1])
            study.people.loc[gone, self.columns[visit]] = np.nan


def randomised_trial(rng: np.random.Generator, last: int) -> Trial:
    """A trial with nothing missing, from baseline to visit `last`. Its benefit grows steadily."""
    score, sign = pick(rng, SCORES.items())
    study = Study(
        f"A simulated randomised trial has a row for each patient. It scores {score} at baseline, "
        f"which is visit 0, and at {last} later visits. "
        f"A {'higher' if sign > 0 else 'lower'} score is better.",
        rng,
    )
    treated = rng.integers(2, size=ROWS)
    study.add("treated", "1 in the treatment arm, and 0 in the control arm", treated)
    level = rng.normal(rng.uniform(52, 62), 6, ROWS)
    gain = rng.normal(rng.uniform(2, 6) + rng.uniform(5, 8) * treated, 6)
    columns = [f"{score}{visit}" for visit in range(last + 1)]
    for visit, name in enumerate(columns):
        values = rng.normal(level + sign * gain * visit / last, 3.5)
        study.add(name, f"Score at visit {visit}, points", values.round(1))
    return Trial(study, score, sign, columns)


def monte_carlo_tolerance(fit: PooledResult, term: str) -> Array:
    """How far a pooled estimate, and its standard error, may be from those of a solution.

    Both the estimate and the total variance are means over the imputations.
    """
    estimates = fit.estimates[term]
    totals = fit.variances[term] + (estimates - estimates.mean()) ** 2
    spreads = np.array([estimates.std(), totals.std() / (2 * fit.bse[term])])
    return MONTE_CARLO_ERRORS * np.sqrt(1 / FEWEST + 1 / MANY) * spreads
