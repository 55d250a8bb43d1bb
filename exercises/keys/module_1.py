"""Exercises for module 1."""

import numpy as np
import pandas as pd

import mdteach as md
from mdteach.grading import Choice, Function, Mistake, Number, Option, Written
from mdteach.grading.keys import find


def share_missed(visits):
    wide = visits.pivot(index="id", columns="month", values="y")
    return wide.isna().mean()


def clinic_records(rng):
    """Long data in which most missed visits have no row. Everyone is seen at baseline."""
    n, months = rng.integers(30, 60), rng.integers(4, 7)
    visits = pd.DataFrame(
        {"id": np.repeat(7 + 3 * np.arange(n), months), "month": np.tile(np.arange(months), n)}
    )
    later = visits["month"] > 0
    visits["y"] = rng.normal(50, 8, len(visits)).round(1)
    visits.loc[later & (rng.random(len(visits)) < 0.15), "y"] = np.nan
    return (visits[~later | (rng.random(len(visits)) < 0.7)].reset_index(drop=True),)


def count_courses(scores):
    R = np.isnan(scores)
    complete = ~R.any(axis=1)
    returned = (R[:, :-1] & ~R[:, 1:]).any(axis=1)
    return complete.sum(), (~complete & ~returned).sum(), returned.sum()


def courses_by_last_visit(scores):
    gaps = np.isnan(scores)
    return (~gaps.any(axis=1)).sum(), gaps[:, -1].sum(), (gaps.any(axis=1) & ~gaps[:, -1]).sum()


def courses_counting_returns(scores):
    gaps = np.isnan(scores)
    return *count_courses(scores)[:2], (gaps[:, :-1] & ~gaps[:, 1:]).sum()


def wide_scores(rng):
    n, visits = rng.integers(60, 100), rng.integers(5, 8)
    scores = rng.normal(50, 8, (n, visits)).round(1)
    scores[:, 1:][rng.random((n, visits - 1)) < 0.2] = np.nan
    scores[np.arange(visits) >= rng.integers(1, 3 * visits, (n, 1))] = np.nan
    return (scores,)


def delete_mar(z, x, rng):
    probability = 1 / (1 + np.exp(1 - 2 * x))
    return np.where(rng.random(len(z)) < probability, np.nan, z)


def deleting(choose):
    """A version of `delete_mar` in which `choose(chance, rng)` picks the values to delete."""
    return lambda z, x, rng: np.where(choose(1 / (1 + np.exp(1 - 2 * x)), rng), np.nan, z)


def correlated_pair(rng):
    x = rng.standard_normal(300)
    return 0.5 * x + rng.standard_normal(300), x


def where_the_gaps_fall(result, z, x):
    gaps = np.isnan(result)
    altered = np.abs(result - z)[~gaps].sum()
    return gaps.mean(), (gaps * x).mean(), (gaps * z).mean(), altered


def standardised_difference(data, column):
    gap = data["APOE4"].isna()
    missing, observed = data.loc[gap, column], data.loc[~gap, column]
    return (missing.mean() - observed.mean()) / np.sqrt((missing.var() + observed.var()) / 2)


def by_genotype(difference):
    """One of lesson 1.2's functions of (x, R), as a function of (data, column)."""
    return lambda data, column: difference(data[column], data["APOE4"].isna())


def recovered_mean(households):
    groups = households.groupby(["educ", "age"])["income"]
    return np.average(groups.mean(), weights=groups.size())


QUESTIONS = [
    Choice(
        "1-design",
        "You are planning a study of weight one year after a diet. You fear that people who "
        "regain weight will avoid the final weighing. There is money for one addition to the "
        "study. Which does most to limit the bias in the mean final weight?",
        [
            Option(
                "Recruit a third more people, to make up for those who will be lost.",
                "That restores the sample size. But the extra recruits will stay away for the same "
                "reason as the others, so the bias is unchanged.",
            ),
            Option(
                "Phone everyone at one year, and ask for their weight on their own scales.",
                "This secondary outcome is imperfect, but it is closely related to the missing "
                "value and you have it for people who stay away. It shows how they differ, and "
                "later methods can use it to correct the mean.",
                correct=True,
            ),
            Option(
                "At the final visit, weigh each person twice, on more accurate scales.",
                "That improves the values that you would have had anyway. It says nothing about "
                "the people who stay away.",
            ),
            Option(
                "Record everyone's travel time, which affects attendance but not weight.",
                "It helps to predict who is missing, but not what they weigh. The bias comes from "
                "the link between attendance and weight.",
            ),
        ],
        [
            "The bias is the proportion missing times the difference between those seen and those "
            "not seen.",
            "Which choice tells you something about the weight of a person who does not come?",
        ],
    ),
    Number(
        "1-bias",
        -9.0,
        "The overall mean is 0.7 × 60 + 0.3 × 90 = 69, so the bias is 60 − 69 = −9. In general it "
        "is the proportion missing times the difference between the groups: 0.3 × (60 − 90). The "
        "sample size does not appear, so a larger survey would not help.",
        [
            Mistake(9.0, "Check the sign. Bias is the estimate minus the truth."),
            Mistake(
                -30.0,
                "That compares respondents with nonrespondents. The target is the mean of "
                "everyone.",
            ),
            Mistake(-15.0, "That treats the two groups as equally large. They are not."),
            Mistake(-21.0, "The two proportions have been swapped. Which group is the 70%?"),
            Mistake(69.0, "That is the true mean. How far from it is the survey's estimate?"),
        ],
        [
            "Find the mean of all households first.",
            "It is the average of the two groups' means, each weighted by its size.",
        ],
    ),
    Function(
        "1-absent-rows",
        share_missed,
        clinic_records,
        "In long data a missed visit often leaves no row, and `isna` cannot see a row that is not "
        "there. Wide form has a cell for every planned visit, so both kinds of missing value "
        "appear.",
        [
            Mistake(
                lambda visits: visits["y"].isna().groupby(visits["month"]).mean(),
                "This still counts only the rows that exist. A patient who never came has no row "
                "for that month.",
            ),
            Mistake(
                lambda visits: 1 - visits.groupby("month").size() / visits["id"].nunique(),
                "This finds the absent rows, but counts a row with a blank score as observed.",
            ),
            Mistake(
                lambda visits: 1 - share_missed(visits), "That is the proportion who have a score."
            ),
            Mistake(
                lambda visits: 100 * share_missed(visits),
                "Give proportions between 0 and 1, not percentages.",
            ),
        ],
        [
            "The denominator should be the same at every month. What is it?",
            "`visits.pivot(index=..., columns=..., values=...)` gives a row for each patient and a "
            "column for each month, with NaN wherever there is no score.",
        ],
    ),
    Function(
        "1-dropouts",
        count_courses,
        wide_scores,
        "The visits form a monotone pattern, in time order, exactly when the third count is 0. "
        "That matters later: a monotone pattern can be handled one visit at a time.",
        [
            Mistake(
                courses_by_last_visit,
                "Someone can miss a visit, come back, and then miss the last one. Here that person "
                "counts as intermittent.",
            ),
            Mistake(
                courses_counting_returns,
                "Count people, not returns. Someone who comes back twice is one person.",
            ),
            Mistake(
                lambda scores: np.array(count_courses(scores))[[0, 2, 1]],
                "The last two counts are the wrong way round.",
            ),
        ],
        [
            "Start from `R = np.isnan(scores)`. `R.any(axis=1)` marks the people who missed a "
            "visit.",
            "A person came back if some missing value is directly followed by a score. Compare "
            "`R[:, :-1]` with `R[:, 1:]`.",
            "The dropouts are the people in neither of the other two groups.",
        ],
    ),
    Choice(
        "1-mechanism",
        "Patients measure their blood pressure at home each week. Some dislike a high reading, and "
        "throw it away without reporting it. An analyst finds that last week's reported reading "
        "strongly predicts whether this week's is missing. What is the mechanism?",
        [
            Option(
                "MCAR, because the study played no part in choosing what is missing.",
                "Who chooses does not matter. MCAR needs missingness to be unrelated to the "
                "readings, and the analyst has already shown otherwise.",
            ),
            Option(
                "MAR, because a recorded value predicts which readings are missing.",
                "MAR says that the recorded values are all that matters. Take two patients with "
                "the same history: is the one with the higher reading today more likely to be "
                "missing?",
            ),
            Option(
                "MNAR, because the reading itself decides whether it is reported.",
                "Last week's reading predicts missingness only because it predicts this week's "
                "reading. Among patients with the same history, the higher readings are still the "
                "ones lost. The analyst's finding rules out MCAR, and cannot establish MAR.",
                correct=True,
            ),
            Option(
                "It cannot be known, because no test can tell MAR from MNAR.",
                "No test on the data can. But here you have been told how the values go missing, "
                "and such knowledge is what settles it.",
            ),
        ],
        [
            "What does the patient look at when deciding whether to report?",
            "Is that number in the data file?",
        ],
    ),
    Function(
        "1-make-mar",
        delete_mar,
        correlated_pair,
        "The probability of being missing uses only x, which is always observed, so this is MAR. "
        "If z rises with x, the mean of the remaining z is still too low. Put z in place of x in "
        "the formula and you have MNAR; use a constant and you have MCAR.",
        [
            Mistake(
                lambda z, x, rng: delete_mar(z, z, rng),
                "Your missingness depends on z itself, which makes it MNAR.",
            ),
            Mistake(
                deleting(lambda chance, rng: rng.random(len(chance)) > chance),
                "The formula gives the probability of being missing. You have used it as the "
                "probability of being kept.",
            ),
            Mistake(
                deleting(lambda chance, rng: chance > 0.5),
                "You delete everyone whose probability is above a half. A probability of 0.7 "
                "should give a missing value in about 7 runs out of 10.",
            ),
            Mistake(
                deleting(lambda chance, rng: rng.random() < chance),
                "One random number is deciding for everybody. Draw one for each person.",
            ),
        ],
        [
            "Compute everyone's probability at once, as an array.",
            "`rng.random(n)` gives n numbers between 0 and 1. Each is below p with probability p.",
            "`np.where(condition, np.nan, z)` puts NaN wherever the condition holds.",
        ],
        summary=where_the_gaps_fall,
    ),
    Choice(
        "1-split-table",
        "A colleague plans to drop everyone without a genotype, and to report the mean MMSE of "
        "the rest as the mean of all 24,062. What does the split table show?",
        [
            Option(
                "That mean will be too high, by the difference between the two groups' means.",
                "The mean of everyone lies between the two groups' means. Which group is it "
                "closer to?",
            ),
            Option(
                "That mean will be too high, by about a fifth of the difference between the "
                "groups.",
                "The error is the proportion dropped times the difference, or about 0.36 points. "
                "Here you can see both factors, because the MMSE is observed for everyone. There "
                "is no need to drop anyone for this estimand.",
                correct=True,
            ),
            Option(
                "That mean will be unbiased, because the MMSE itself has no missing values.",
                "Dropping a row removes its MMSE too. Do the people dropped have the same mean as "
                "the rest?",
            ),
            Option(
                "Nothing about that mean, because the genotypes might be MNAR.",
                "They might be. But this estimand involves only the MMSE, which the table gives "
                "for both groups.",
            ),
        ],
        [
            "Find the mean MMSE of each group in the table.",
            "The error in a mean is how many are left out, times how different they are.",
        ],
    ),
    Choice(
        "1-little",
        "On the NACC-like data, Little's test gives p < 0.001. Which sentence could you defend in "
        "a paper?",
        [
            Option(
                "The data are not MCAR, and the test cannot say whether they are MAR.",
                "The observed means differ between patterns by far more than chance would allow. "
                "Both MAR and MNAR can produce that, and choosing between them takes knowledge "
                "from outside the data.",
                correct=True,
            ),
            Option(
                "The data are MNAR, so methods that assume MAR cannot be used.",
                "The test uses only observed values. Missingness that depends on observed values "
                "alone would make it reject too.",
            ),
            Option(
                "The data are MAR, since missingness is related to the observed variables.",
                "It is related to the observed variables. It might depend on the missing "
                "genotype as well, and the test has no way to look.",
            ),
            Option(
                "The data are not MCAR, so every complete-case regression is badly biased.",
                "A p-value does not measure bias, and with 24,062 rows a slight departure is "
                "enough to reject. Some regressions are also unbiased without MCAR.",
            ),
        ],
        [
            "What is the test's null hypothesis?",
            "Which of the other two mechanisms could make the observed means differ between "
            "patterns?",
        ],
    ),
    Number(
        "1-two-worlds",
        [0.15, 0.40],
        "If none of the 50 smokes, the proportion is 30 / 200, and if all do it is 80 / 200. "
        "Every world in between gives exactly the same observed data. The respondents' 30 / 150 = "
        "0.2 is one point in this range, and only an assumption can choose it.",
        [
            Mistake(
                [0.20, 0.40],
                "The lower end assumes that the nonrespondents smoke as often as the rest. They "
                "might smoke less.",
            ),
            Mistake(
                [0.20, 80 / 150],
                "The proportion is of all 200 people, not of the 150 who answered.",
            ),
            Mistake([15, 40], "Give proportions between 0 and 1, not percentages."),
            Mistake([0.40, 0.15], "Put the lower number first."),
        ],
        [
            "How many people did not answer?",
            "Suppose that none of them smokes. Then suppose that all of them do.",
        ],
    ),
    Choice(
        "1-graph",
        "Suppose that this graph and the regression model are right. What can the complete cases "
        "estimate without bias?",
        [
            Option(
                "Neither the regression of BP on Age and BMI, nor the mean of BMI.",
                "The data are MNAR, but that alone does not make a regression biased. Trace each "
                "path from BP to R_BMI, and see whether a predictor blocks it.",
            ),
            Option(
                "Both the regression of BP on Age and BMI, and the mean of BMI.",
                "The mean conditions on nothing, so the path from BMI through U to R_BMI is open. "
                "The people with a BMI are not typical in BMI.",
            ),
            Option(
                "The mean of BMI, but not the regression of BP on Age and BMI.",
                "U links BMI to its own missingness, so the observed mean is biased. The "
                "regression conditions on more. Does that help it?",
            ),
            Option(
                "The regression of BP on Age and BMI, but not the mean of BMI.",
                "Conditioning on BMI blocks the path BP ← BMI ← U → R_BMI. It opens the collider "
                "on BP ← Age → BMI ← U → R_BMI, but Age blocks that path. Nothing blocks BMI ← U → "
                "R_BMI.",
                correct=True,
            ),
        ],
        [
            "Complete cases suffice if the model's predictors block every path from its outcome to "
            "R_BMI. A mean is a model with no predictors.",
            "There are two paths from BP to R_BMI. Check each, with Age and BMI held fixed.",
        ],
    ),
    Function(
        "1-recover",
        recovered_mean,
        lambda rng: (md.datasets.income(rng=rng),),
        "Under MAR, respondents are typical of their own group, and each group's size is known for "
        "everyone. Putting the two together restores the groups that answered least. This idea "
        "returns as imputation in module 4 and as weighting in module 5.",
        [
            Mistake(
                lambda households: households["income"].mean(),
                "That equals the respondents' mean. Weight each group by all its households, "
                "including those that did not answer.",
            ),
            Mistake(
                lambda households: households.groupby(["educ", "age"])["income"].mean().mean(),
                "That gives every group the same weight, but some groups are larger than others.",
            ),
            Mistake(
                lambda households: households.groupby("educ")["income"].transform("mean").mean(),
                "That allows for education only. Answering depends on age too.",
            ),
        ],
        [
            '`households.groupby(["educ", "age"])["income"]` forms the groups. Its `.mean()` '
            "skips missing values.",
            "`.size()` counts every row of a group, while `.count()` counts only those with a "
            "value. Which do you need for the weights?",
        ],
    ),
    Number(
        "1-two-phase",
        0.12,
        "The examinations are MAR by design, given the quick test. The prevalence is 40 / 100 "
        "among the low scorers and 4 / 80 among the others. So the estimate is 0.2 × 0.40 + 0.8 × "
        "0.05 = 0.12, about half of the draft's figure.",
        [
            Mistake(
                44 / 180,
                "That is the draft's figure. Low scorers had five times the probability of being "
                "examined, so the data are not MCAR.",
            ),
            Mistake(
                0.225,
                "That gives the two groups equal weight. One is four times as large as the other.",
            ),
            Mistake(0.044, "That assumes that nobody who was not examined has dementia."),
            Mistake(12, "Give a proportion between 0 and 1, not a percentage."),
        ],
        [
            "How many people were examined in each group? What is the prevalence among them?",
            "Weight each group's prevalence by its size among all 1,000.",
        ],
    ),
    Choice(
        "1-randomisation",
        "A trial randomises 400 patients to a drug or a placebo. A quarter of them drop out "
        "before the outcome is measured. Which missing values are known to be MCAR?",
        [
            Option(
                "Only each patient's potential outcome under the treatment that was not assigned.",
                "A random draw chose which potential outcome could be observed. No random draw "
                "chose who dropped out, so that mechanism needs an assumption.",
                correct=True,
            ),
            Option(
                "Only the outcomes that the dropouts would have had under their assigned "
                "treatment.",
                "Patients leave for their own reasons, which may include their health. What did "
                "the random draw decide?",
            ),
            Option(
                "Both kinds, because the randomisation took place before anyone dropped out.",
                "Randomisation makes the arms comparable at the start. It does not control who "
                "leaves afterwards.",
            ),
            Option(
                "Both kinds, provided that the two arms have the same proportion of dropouts.",
                "Equal proportions can hide different reasons, such as side effects in one arm "
                "and no improvement in the other.",
            ),
        ],
        [
            "Each patient has two potential outcomes.",
            "Values are MCAR by design only if a random draw decided that they would be missing.",
        ],
    ),
    Written(
        "1-reply",
        "The link with the baseline score shows that the data are not MCAR, but it does not show "
        "that they are MAR. People may also have left because they became more depressed after "
        "baseline, and the observed data cannot rule that out. Even under MAR, ignorable means "
        "only that a likelihood analysis needs no model for the missingness. If baseline and "
        "two-year scores are positively correlated, the observed mean is likely to look too "
        "healthy, because the people with worse baseline scores are under-represented. I would "
        "assume MAR given the baseline score, predict the two-year score from it, and average the "
        "predictions over everyone. I would then add a sensitivity analysis in which the missing "
        "scores are worse than predicted.",
        [
            "Says that the finding refutes MCAR, but cannot establish MAR.",
            "Gives a way in which the attrition could be MNAR (nonignorable).",
            "Says that an ignorable mechanism does not make the observed mean unbiased.",
            "Gives the likely direction of the selection bias.",
            "Proposes an analysis that uses the baseline score, and a sensitivity analysis.",
        ],
        [
            "The colleague takes two steps: from the finding to MAR, and from MAR to the observed "
            "mean. Check each one."
        ],
    ),
]

# Problems that only saved notebooks still ask.
RETIRED = [
    Function(
        "1-who-is-missing",
        standardised_difference,
        lambda rng: (md.datasets.nacc(3000, rng=rng), str(rng.choice(["MMSE", "Age"]))),
        "In the full data, people whose genotype is missing score 0.29 SDs lower on the MMSE and "
        "are 0.14 "
        "SDs older. That is evidence against MCAR. It is also a warning for a complete-case "
        'regression, because MMSE is the outcome. `md.split_table(nacc, "APOE4")` compares every '
        "column in this way.",
        [
            Mistake(by_genotype(mistake.answer), mistake.message)
            for mistake in find("1.2-standardised").mistakes
        ],
        [
            '`data["APOE4"].isna()` marks one group, and `~` turns it into the other.',
            "`data.loc[marks, column]` picks a group's values. They have `.mean()` and `.var()`.",
        ],
        tolerance=0.002,  # so that a variance with divisor n passes too
    ),
]

# Changes to a solution that are right answers too.
HARMLESS = {"1-make-mar": ["<= probability"]}  # a tie has probability 0
