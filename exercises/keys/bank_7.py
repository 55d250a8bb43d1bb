"""The assessment for module 7."""

import numpy as np
import pandas as pd

import mdteach as md
from mdteach.datasets.assessed import ROWS, cross_section, pick
from mdteach.grading import Assessment, Mistake, Version, Written

LISTWISE, LIKELIHOOD, WEIGHTING = 1, 2, 3
REPEATS = 160


def draw_choice(rng):
    best = pick(rng, [LISTWISE, LIKELIHOOD, WEIGHTING])
    study, (y, x, z, *_) = cross_section(rng, skewed=best == WEIGHTING)
    cause = x if best == LISTWISE else y
    direction, sign = pick(rng, [("rise", 1), ("fall", -1)])
    study.hide(x, -0.6 + sign * rng.uniform(0.8, 1.1) * study.standard(cause))
    study.keep(y, x, z)
    errors = "strongly skewed" if best == WEIGHTING else "close to normal"
    formula = f"{y} ~ {x} + {z}"
    task = f"""
        The model for the mean is `{formula}`, and you may take it to be right. Earlier studies
        show that its errors are {errors}, and that the two predictors are close to jointly normal.
        The log odds that `{x}` is missing {direction} in a straight line with `{cause}`, and depend
        on nothing else.

        Choose the **first** method in this list whose assumptions hold:

        1. listwise deletion;
        2. maximum likelihood, with normal models;
        3. inverse probability weighting, with a logistic response model in `{y} + {z}`.

        Give its number and its two slopes, as `answer = [method, slope_of_{x}, slope_of_{z}]`, with
        the slopes to three decimal places.
        """
    facts = {"formula": formula, "response": f"{y} + {z}", "method": best}
    return Version(study.task(task), study.people, facts)


def chosen_slopes(data, formula, response, method):
    if method == WEIGHTING:
        fit = md.ipw(formula, data, response=response)
    else:
        fit = (md.listwise if method == LISTWISE else md.fiml)(formula, data)
    return [method, *fit.params.iloc[1:]]


def chosen(wrong, instead_of):
    def answer(data, method, **model):
        return chosen_slopes(data, method=wrong, **model) if method in instead_of else np.nan

    return answer


def draw_flow(rng):
    study, (y, x, z, group, earlier) = cross_section(rng)
    level, order = pick(rng, [0, 1]), rng.permutation([y, x, z]).tolist()
    # People who lack one value tend to lack others, so the two ways of counting differ.
    reluctance = rng.normal(0.4 * study.standard(earlier), 1.5)
    for name in [*order, earlier]:
        study.hide(name, reluctance + rng.uniform(-2, -1.2))
    study.keep(y, x, z, group, earlier)
    step = pick(rng, [1, 2])
    task = f"""
        You are drawing the flow diagram for a report of `{y} ~ {x} + {z}`. Only people whose
        `{group}` is {level} are eligible. After that step, the diagram removes those who lack
        `{order[0]}`, then `{order[1]}`, and then `{order[2]}`. Among the eligible people, find

        1. the number with a missing `{order[step]}`, for item 14b of STROBE;
        2. the number whom the diagram loses at the step for `{order[step]}`;
        3. the number of complete cases for the regression.

        Give `answer = [missing, lost_at_step, complete_cases]`, as whole numbers.
        """
    facts = {"eligible": f"{group} == {level}", "order": order, "step": step}
    return Version(study.task(task), study.people, facts)


def flow_counts(data, eligible, order, step):
    lacks = data.query(eligible)[order].isna().to_numpy()
    lost = lacks[:, step] & ~lacks[:, :step].any(axis=1)
    return [lacks[:, step].sum(), lost.sum(), np.sum(~lacks.any(axis=1))]


def counted_again(data, **facts):
    missing, _, complete = flow_counts(data, **facts)
    return [missing, missing, complete]


def everyone_counted(data, eligible, **facts):
    return flow_counts(data, "index >= 0", **facts)


def every_column(data, **facts):
    return [*flow_counts(data, **facts)[:2], len(data.query(facts["eligible"]).dropna())]


def draw_file(rng):
    study, (y, x, z, group, _) = cross_section(rng)
    codes = dict(zip([x, z], rng.choice([-9, -99, 999], 2, replace=False).tolist(), strict=True))
    study.hide(x, -0.7 + pick(rng, [-1.2, 1.2]) * study.standard(y), codes[x])
    study.hide(z, -2.2, codes[z])
    labels = np.where(
        study.people[group], rng.choice(["Yes", "yes", "Y"], ROWS, p=[0.6, 0.2, 0.2]), "No"
    )
    meaning = study.meanings[group].replace("1 if", "Yes if").replace("0 if", "No if")
    study.add(group, f"{meaning}; typed by hand", labels)
    study.add("record", "The person's record number", 1000 + rng.permutation(ROWS))
    for name, code in codes.items():
        study.meanings[name] += f"; {code} if not recorded"
    study.keep("record", y, x, z, group)
    study.opening = study.opening.replace("has a row for each person", "comes as a raw file")
    study.people = pd.concat([study.people, study.people.sample(REPEATS, random_state=rng)])
    formula = f"{y} ~ {x} + {group}"
    task = f"""
        Nobody has cleaned this file, and some people were entered twice. Look at every column, and
        clean it. Whether `{x}` was recorded depends on `{y}`. The plan is to fit `{formula}` by
        maximum likelihood under a normal model, with `{z}` as the auxiliary variable.

        Find the number of people, the slope of `{x}`, and the coefficient of `{group}`, for Yes
        against No.

        Give `answer = [people, slope, yes_against_no]`, with the coefficients to three decimal
        places.
        """
    facts = {"formula": formula, "group": group, "codes": codes, "auxiliary": z}
    return Version(study.task(task), study.people, facts)


def cleaned_fit(data, formula, group, codes, auxiliary):
    people = data.drop_duplicates("record").replace(codes, np.nan)
    people[group] = (people[group] != "No").astype(int)
    return [len(people), *md.fiml(formula, people, auxiliary=auxiliary).params.iloc[1:]]


def repeats_kept(data, **facts):
    return cleaned_fit(data.assign(record=range(len(data))), **facts)


def one_spelling(data, group, **facts):
    return cleaned_fit(data.replace({group: ["yes", "Y"]}, "No"), group=group, **facts)


def changed(**changes):
    return lambda data, **facts: cleaned_fit(data, **facts | changes)


QUESTIONS = [
    Assessment(
        "A7-choosing",
        "Choose the main analysis",
        draw_choice,
        chosen_slopes,
        "Ask first whether complete cases are enough: they are if missingness depends only on a "
        "predictor. If it depends on the observed outcome, the data are MAR. Likelihood is then "
        "valid if its normal models are right. Weighting needs only the right response model.",
        [
            Mistake(
                chosen(LISTWISE, instead_of=[LIKELIHOOD, WEIGHTING]),
                "Being complete depends on the outcome here, so listwise deletion has selection "
                "bias.",
            ),
            Mistake(
                chosen(LIKELIHOOD, instead_of=[LISTWISE]),
                "This likelihood assumes MAR, but the predictor is missing because of its own "
                "value. Ask first whether being complete is related to the outcome, given the "
                "predictors.",
            ),
            Mistake(
                chosen(WEIGHTING, instead_of=[LISTWISE]),
                "These weights assume MAR, but the predictor is missing because of its own value. "
                "They add a bias that the complete cases do not have.",
            ),
            Mistake(
                chosen(LIKELIHOOD, instead_of=[WEIGHTING]),
                "The data are MAR, but the errors are skewed. With an incomplete predictor, "
                "likelihood relies on their normal distribution, and can be biased without it.",
            ),
            Mistake(
                chosen(WEIGHTING, instead_of=[LIKELIHOOD]),
                "Weighting is valid here, but it is not the first valid method in the list. The "
                "normal models are right, so likelihood is valid too, and more efficient.",
            ),
        ],
        tolerance=0.002,
    ),
    Assessment(
        "A7-flow",
        "Account for every participant",
        draw_flow,
        flow_counts,
        "A flow diagram counts each person once, at the first variable that they lack. The count "
        "for a variable includes people who were lost at an earlier step. A report needs both.",
        [
            Mistake(
                counted_again,
                "Your second number includes people whom an earlier step has already removed. "
                "Count each person once, at the first variable that they lack.",
            ),
            Mistake(
                everyone_counted,
                "You counted everyone in the file. People who are not eligible are outside the "
                "study's population, so remove them before you count missing values.",
            ),
            Mistake(
                every_column,
                "Your complete cases must have every column of the file. They need only the "
                "variables of the regression.",
            ),
        ],
        tolerance=0.1,
    ),
    Assessment(
        "A7-raw-file",
        "From a raw file to an estimate",
        draw_file,
        cleaned_fit,
        "Remove the repeated records, turn each column's code into NaN, and merge the spellings of "
        "Yes. The record number is neither a predictor nor an auxiliary variable. Likelihood then "
        "uses every person, including those who lack the predictor or the auxiliary variable.",
        [
            Mistake(
                repeats_kept,
                "You kept the repeated records, so some people count twice. Keep one row for each "
                "record number.",
            ),
            Mistake(
                changed(codes={}),
                "You analysed the codes as real measurements. Replace each column's code with NaN.",
            ),
            Mistake(
                one_spelling,
                "Yes is spelt in more than one way, and you counted the other spellings as No. "
                "List a column's labels before you recode it.",
            ),
            Mistake(
                changed(auxiliary=None),
                "The cleaning is right, but your likelihood lacks the planned auxiliary variable.",
            ),
        ],
        tolerance=0.001,
    ),
    Written(
        "A7-methods-paragraph",
        "We removed repeated records, treated the two codes as missing values, and merged three "
        "spellings of Yes. Of the [number] people, [number] lacked the predictor and [number] "
        "lacked the auxiliary variable. There were [number] complete cases for the regression.\n"
        "Recording of the predictor depended on the outcome, so complete cases could be biased. We "
        "fitted the linear regression by full-information maximum likelihood in mdteach, with one "
        "auxiliary variable, a joint normal model for the continuous variables, and standard "
        "errors from the observed information. We assumed MAR given those variables, because the "
        "outcome was recorded for everyone. The data cannot confirm this. As a sensitivity "
        "analysis, we shall impute the predictor, shift the imputed values by up to one SD in each "
        "direction, and report any tipping point.",
        [
            "Reports the cleaning, the number missing for each incomplete variable, and the number "
            "of complete cases.",
            "Describes the method well enough to repeat it: the regression, the normal model and "
            "the auxiliary variable.",
            "States MAR as an assumption, with a reason, and does not claim to have shown it.",
            "Proposes a specific sensitivity analysis for a departure from MAR.",
        ],
        prompt="Write the missing-data paragraph of a paper on your analysis in the third problem. "
        "Say what you cleaned, how much was missing, what you did, and what you assumed. End with "
        "the sensitivity analysis that you would add. Write about 140 words.",
    ),
]
