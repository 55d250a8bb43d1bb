"""The questions of lesson 1.2."""

import numpy as np
import pandas as pd

from mdteach.grading import Choice, Function, Mistake, Option, Prediction, Recall


def proportion_complete(data):
    return len(data.dropna()) / len(data)


def incomplete_table(rng):
    shape = rng.integers(60, 100), 4
    values = np.where(rng.random(shape) < 0.2, np.nan, rng.normal(size=shape))
    return (pd.DataFrame(values, columns=["a", "b", "c", "d"]),)


def standardised_difference(x, R):
    missing, observed = x[R], x[~R]
    return (missing.mean() - observed.mean()) / np.sqrt((missing.var() + observed.var()) / 2)


def difference_over(scale):
    """The difference in means, divided by `scale(missing, observed)`."""
    return lambda x, R: (x[R].mean() - x[~R].mean()) / scale(x[R], x[~R])


def two_groups(rng):
    R = pd.Series(rng.random(200) < 0.3)
    return pd.Series(rng.normal(50 + 6 * R, 8 + 4 * R)), R


QUESTIONS = [
    Recall(
        "1.2-recall-error",
        "A fifth of the weights in a study are missing. They average 10 kg more than the observed "
        "weights. How far is the observed mean from the mean of everyone?",
        [
            Option(
                "It is 2 kg too low.",
                "The error is the proportion missing times the difference: 0.2 × 10 (lesson 1.1).",
                correct=True,
            ),
            Option(
                "It is 8 kg too low.",
                "Multiply the difference by the proportion missing, not by the proportion "
                "observed.",
            ),
            Option(
                "It is 10 kg too low.",
                "That compares the two groups. The mean of everyone lies between their means.",
            ),
        ],
    ),
    Recall(
        "1.2-recall-unit",
        "A survey's file has no empty cell. Could its results still be biased by missing data?",
        [
            Option(
                "No: bias needs at least one empty cell.",
                "People who answered nothing often have no row, so they leave no empty cell.",
            ),
            Option(
                "No, provided that the sample is large.",
                "A large sample reduces sampling error. It does not reduce selection bias.",
            ),
            Option(
                "Yes, through unit nonresponse.",
                "People who answered nothing may differ from the rest, and may have no row "
                "(lesson 1.1).",
                correct=True,
            ),
        ],
    ),
    Function(
        "1.2-complete-proportion",
        proportion_complete,
        incomplete_table,
        "Report this beside the percentage of values missing. The two can be very different.",
        [
            Mistake(
                lambda data: data.notna().mean(axis=None),
                "That is the proportion of values that are observed. Count whole rows.",
            ),
            Mistake(
                lambda data: data.isna().any(axis=1).mean(),
                "That is the proportion of rows that are incomplete.",
            ),
            Mistake(
                lambda data: len(data.dropna()),
                "That is the number of complete cases. Divide by the number of rows.",
            ),
        ],
        [
            "`data.dropna()` keeps the rows that have no missing value.",
            "`len` gives the number of rows in a data frame.",
        ],
    ),
    Choice(
        "1.2-shape",
        "A file has the variables A, B and C. Some rows are complete, some lack only A, and the "
        "rest lack both A and C. What kind of pattern is this?",
        [
            Option(
                "Univariate, because every incomplete row lacks A.",
                "Univariate means that only one variable is incomplete. Here C is incomplete too.",
            ),
            Option(
                "General, because a missing A is followed by an observed B.",
                "That is so in the order of the file, but you may put the columns in any order. "
                "Try starting with the one that has the fewest missing values.",
            ),
            Option(
                "Monotone, because the columns can form a staircase.",
                "In the order B, C, A the patterns are 0 0 0, 0 0 1 and 0 1 1. No 1 is followed "
                "by a 0.",
                correct=True,
            ),
        ],
    ),
    Prediction(
        "1.2-predict-arrangement",
        "With 5% of the values missing each time, which arrangement leaves the fewest complete "
        "rows?",
        [
            Option(
                "Scattered over the table.",
                "Some scattered values fall in the same row. In one variable, each is in a "
                "different row.",
            ),
            Option(
                "All in one variable.",
                "Each missing value is then in a different row.",
                correct=True,
            ),
            Option(
                "Dropout.",
                "Dropout leaves the most complete rows, because a few people hold all the missing "
                "values.",
            ),
            Option(
                "All three leave the same number.",
                "The number depends on how many of the missing values are in the same row.",
            ),
        ],
    ),
    Function(
        "1.2-standardised",
        standardised_difference,
        two_groups,
        "The result is in SDs, so you can compare variables that have different units.",
        [
            Mistake(
                lambda x, R: standardised_difference(x, ~R),
                "Check the sign: it is the missing group minus the observed group.",
            ),
            Mistake(
                difference_over(lambda missing, observed: 1),
                "That is the difference in the variable's own units. Now standardise it.",
            ),
            Mistake(
                difference_over(lambda missing, observed: (missing.var() + observed.var()) / 2),
                "You have divided by a variance. Take its square root.",
            ),
            Mistake(
                difference_over(lambda missing, observed: np.sqrt(missing.var() + observed.var())),
                "Average the two variances. You have added them.",
            ),
            Mistake(
                difference_over(lambda missing, observed: (missing.std() + observed.std()) / 2),
                "You have averaged the SDs. Average the variances, and then take the square root.",
            ),
        ],
        [
            "Each group has `.mean()`, and `.var()` for its squared SD.",
            "Put brackets round the whole difference, and use `np.sqrt` for the denominator.",
        ],
        also_right=[
            difference_over(
                lambda missing, observed: np.sqrt((np.var(missing) + np.var(observed)) / 2)
            )
        ],
    ),
    Choice(
        "1.2-margin",
        "In the margin plot of the heavy version, some crosses lie at the far right of the bottom "
        "margin. What do you know about those women?",
        [
            Option(
                "Their cholesterol is high, and their blood pressure is unknown.",
                "The horizontal position is a real measurement. The margin is only a place to put "
                "people who have no vertical position.",
                correct=True,
            ),
            Option(
                "Their cholesterol is high, and their blood pressure is very low.",
                "The margin lies below the scale and is not part of it. Their blood pressure could "
                "be anything.",
            ),
            Option(
                "Their blood pressure is high, and their cholesterol is unknown.",
                "A point can be placed only along the axis of a variable that was observed. Which "
                "variable runs from left to right?",
            ),
        ],
    ),
    Choice(
        "1.2-long-form",
        "A study planned 4 visits for each of 100 patients. Its long file has 340 rows, one for "
        "each visit attended, and no empty cells. What can you say about its missing data?",
        [
            Option(
                "There are none, since no cell in the file is empty.",
                "A missed visit has no row here, so it leaves no empty cell. Compare the rows with "
                "the number of visits planned.",
            ),
            Option(
                "15% of visits are missing, so 85 patients are complete.",
                "That would need each incomplete patient to have missed all 4 visits. The same "
                "missed visits could be spread over many more people.",
            ),
            Option(
                "15% of visits are missing, and the pattern is monotone.",
                "A count cannot tell dropout from intermittent missing values. You need to see "
                "whether anyone came back after a missed visit.",
            ),
            Option(
                "15% of visits are missing, in a pattern not yet known.",
                "60 of the 400 planned visits are absent. They could belong to as few as 15 "
                "patients or as many as 60. Wide form, with a row for every patient, will show "
                "which.",
                correct=True,
            ),
        ],
    ),
    Choice(
        "1.2-balanced",
        "In a large survey, people who skip a question on alcohol match the others closely in age, "
        "sex and education. What follows about the mean intake of those who answered?",
        [
            Option(
                "It is unbiased, because the two groups are alike.",
                "They are alike in three things. The error in the mean depends on whether they are "
                "alike in a fourth, which you cannot compare.",
            ),
            Option(
                "It may be biased or not: the table cannot say.",
                "Heavy drinkers of every age, sex and education might skip the question, or the "
                "answers might be missing completely at random. Both could give this table.",
                correct=True,
            ),
            Option(
                "It is too low, because heavy drinkers skipped it.",
                "That is plausible, and worth allowing for. But it comes from what you know about "
                "people, and nothing in this table shows it.",
            ),
        ],
    ),
]
