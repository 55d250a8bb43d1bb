"""Keys for own/our-assessment.ipynb. Nothing in this folder is handed out as it stands."""

import numpy as np
import pandas as pd

from mdteach.grading import Assessment, Mistake, Version, Written


def survey(rng):
    """One version: 1,200 people, of whom each learner gets 600."""
    older = rng.random(1200) < rng.uniform(0.35, 0.65)
    pressure = rng.normal(rng.uniform(110, 125) + rng.uniform(12, 20) * older, 12).round()
    pressure[rng.random(1200) < np.where(older, 0.55, 0.1)] = np.nan
    task = (
        "In this simulated survey, `pressure` is systolic blood pressure in mmHg. It is missing at "
        "random given `age`. Estimate its mean, to two decimals, by weighting each observed value "
        "by the inverse of the response rate in its age group."
    )
    people = pd.DataFrame({"age": np.where(older, "older", "younger"), "pressure": pressure})
    return Version(task, people)


def adjusted_mean(data):
    return data.groupby("age")["pressure"].transform("mean").mean()


QUESTIONS = [
    Assessment(
        "survey-mean",
        "A mean from an incomplete survey",
        survey,
        adjusted_mean,
        "Each age group's observed mean is weighted by its share of the whole sample.",
        [Mistake(lambda data: data["pressure"].mean(), "That is the mean of the complete cases.")],
        tolerance=0.02,
    ),
    Written(
        "survey-assumption",
        "It assumes that, within an age group, those without a reading have the same mean as those "
        "with one. The data cannot show this, because the readings that would test it are missing.",
        ["States the assumption within age groups.", "Says why the data cannot test it."],
    ),
]
