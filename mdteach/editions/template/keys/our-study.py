"""Keys for own/our-study.ipynb. Learners get this file, so their answers are marked at once."""

import numpy as np

from mdteach.grading import Choice, Function, Mistake, Option


def response_rate(values):
    return 1 - np.isnan(values).mean()


QUESTIONS = [
    Function(
        "study-response-rate",
        response_rate,
        lambda rng: (np.where(rng.random(101) < 0.3, np.nan, 1.0),),
        "It is the share that is not NaN.",
        [
            Mistake(lambda values: np.isnan(values).mean(), "That is the share missing."),
            Mistake(lambda values: (~np.isnan(values)).sum(), "That is a count, not a share."),
        ],
        ["`np.isnan` marks the missing values.", "The mean of True and False is a share."],
    ),
    Choice(
        "study-bias",
        "Nine in ten people answered. What does that show about the mean of their answers?",
        [
            Option("It is unbiased.", "Those who did not answer may differ greatly from the rest."),
            Option("Too little to judge.", "Bias also depends on how the others differ.", True),
            Option("It is 10% too low.", "The share missing gives neither the size nor the sign."),
        ],
    ),
]
