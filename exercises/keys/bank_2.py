"""The assessment for module 2."""

import numpy as np

import mdteach as md
from mdteach.datasets.assessed import cross_section, pick, randomised_trial
from mdteach.grading import Assessment, Mistake, Version, Written


def draw_deletion(rng):
    study, (y, x, z, group, earlier) = cross_section(rng)
    incomplete, cause = pick(
        rng, [(x, x), (x, z), (y, x), (y, z), (x, y), (z, y), (y, y), (y, earlier)]
    )
    direction, sign = pick(rng, [("higher", 1), ("lower", -1)])
    study.hide(incomplete, -0.8 + sign * rng.uniform(1, 1.5) * study.standard(cause))
    study.hide(group, rng.uniform(-2, -1.4))
    study.keep(y, x, z, group, earlier)
    formula, term = f"{y} ~ {x} + {z}", pick(rng, [x, z])
    task = f"""
        The {direction} a person's `{cause}`, the more likely it is that `{incomplete}` is missing.
        Nothing else affects that probability. Some values of `{group}` were lost completely at
        random. Among people with the same `{x}` and `{z}`, `{earlier}` still predicts `{y}`.

        Fit `{formula}` by listwise deletion, and take that model to be correctly specified. Find
        the number of rows used and the slope of `{term}`. Then decide whether listwise deletion is
        valid for this regression: write 1 if it is, and 0 if it is not.

        Give `answer = [rows, slope, valid]`, with the slope to three decimal places.
        """
    facts = {"formula": formula, "term": term, "valid": cause in (x, z)}
    return Version(study.task(task), study.people, facts)


def complete_cases(data, formula, term, valid):
    fit = md.listwise(formula, data)
    return [fit.nobs, fit.params[term], valid]


def every_column(data, **facts):
    return complete_cases(data.dropna(), **facts)


def wrongly_judged(verdict):
    def answer(data, formula, term, valid):
        return complete_cases(data, formula, term, verdict) if verdict != valid else np.nan

    return answer


def draw_confounder(rng):
    study, (y, x, z, group, _) = cross_section(rng)
    study.hide(z, rng.uniform(-0.6, 0))
    study.keep(y, x, z, group)
    formula = f"{y} ~ {x} + {z}" + pick(rng, ["", f" + {group}"])
    task = f"""
        You want the slope of `{x}` in `{formula}`. The confounder `{z}` is missing completely at
        random. Estimate the slope in three ways:

        1. by listwise deletion;
        2. by the missing-indicator method, in its ordinary form;
        3. after regression imputation, with no noise, from all the other variables of the formula.

        Give `answer = [listwise, indicator, imputed]`, to three decimal places.
        """
    return Version(study.task(task), study.people, {"formula": formula, "y": y, "x": x, "z": z})


def three_slopes(data, formula, x, **_):
    fits = [
        md.listwise(formula, data),
        md.indicator(formula, data),
        md.single(formula, data, method="regression"),
    ]
    return [fit.params[x] for fit in fits]


def no_indicator(data, formula, x, **_):
    listwise, _, imputed = three_slopes(data, formula, x)
    return [listwise, md.listwise(formula, data.fillna(0)).params[x], imputed]


def mean_imputed(data, formula, x, **_):
    return [*three_slopes(data, formula, x)[:2], md.single(formula, data, method="mean").params[x]]


def outcome_left_out(data, formula, y, x, z):
    others = [name for name in formula.split()[::2] if name not in (y, z)]
    intercept, *slopes = md.listwise(f"{z} ~ {' + '.join(others)}", data).params
    filled = data.fillna({z: intercept + data[others] @ slopes})
    return [*three_slopes(data, formula, x)[:2], md.listwise(formula, filled).params[x]]


def draw_trial(rng):
    trial = randomised_trial(rng, last=pick(rng, [4, 5]))
    study, columns = trial.study, trial.columns
    trial.drop_out(level=-2)
    for name in columns[1:-1]:
        study.hide(name, -2.4)
    visit = pick(rng, columns[-2:])
    task = f"""
        Some patients dropped out, more often after a bad score. Others missed a visit and came
        back. Estimate the mean of `{visit}` in the treatment arm minus its mean in the control
        arm, with no adjustment for baseline. Do so in three ways:

        1. from the complete cases, who attended every visit of the trial;
        2. from the available data;
        3. with the last observation carried forward.

        Give `answer = [complete_cases, available, carried_forward]`, to two decimal places.
        """
    return Version(study.task(task), study.people, {"columns": columns, "visit": visit})


def differences(data, *scores):
    return [score.groupby(data["treated"]).mean().diff()[1] for score in scores]


def three_effects(data, columns, visit):
    carried = data[columns].ffill(axis="columns")
    return differences(data, data.dropna()[visit], data[visit], carried[visit])


def carried_down(data, columns, visit):
    return differences(data, data.dropna()[visit], data[visit], data[visit].ffill())


def baseline_carried(data, columns, visit):
    return differences(
        data, data.dropna()[visit], data[visit], data[visit].fillna(data[columns[0]])
    )


def one_visit_complete(data, columns, visit):
    _, available, carried = three_effects(data, columns, visit)
    return [available, available, carried]


QUESTIONS = [
    Assessment(
        "A2-complete-cases",
        "Are the complete cases enough?",
        draw_deletion,
        complete_cases,
        "Listwise deletion needs only the variables of the formula. It is valid if, given the "
        "predictors, being complete is unrelated to the outcome. That holds when missingness "
        "depends on a predictor, even on its own missing value. It fails when missingness depends "
        "on the outcome, or on a variable outside the model that predicts the outcome.",
        [
            Mistake(
                every_column,
                "You also dropped rows that lack a variable which the model does not use. Choose "
                "the model's columns before you drop any rows.",
            ),
            Mistake(
                wrongly_judged(True),
                "The fit is right, but the method is not valid here. Among people with the same "
                "predictors, being complete is still related to the outcome.",
            ),
            Mistake(
                wrongly_judged(False),
                "The fit is right, and the method is valid here. It does not need MCAR, or even "
                "MAR. Missingness depends only on a predictor, on which the regression conditions.",
            ),
        ],
        tolerance=0.002,
    ),
    Assessment(
        "A2-confounder",
        "Three ways to handle an incomplete confounder",
        draw_confounder,
        three_slopes,
        "Under MCAR, only the first of the three is consistent. The indicator method leaves the "
        "incomplete rows unadjusted, so it keeps some confounding. Regression imputation from the "
        "outcome makes the confounder predict the outcome too well, so it adjusts too much.",
        [
            Mistake(
                no_indicator,
                "For the second number, you replaced the missing values by 0 but did not add the "
                "indicator. The model then treats each 0 as a real measurement.",
            ),
            Mistake(
                mean_imputed,
                "Your third number comes from mean imputation. Regression imputation gives each "
                "person their own prediction.",
            ),
            Mistake(
                outcome_left_out,
                "Your imputation model lacks the outcome. The task asks you to predict from all "
                "the other variables of the formula, and the outcome is one of them.",
            ),
        ],
        tolerance=0.002,
    ),
    Assessment(
        "A2-carried-forward",
        "Three traditional analyses of a trial",
        draw_trial,
        three_effects,
        "The three methods differ only in the scores that they use. None is valid here. The first "
        "two lose the patients with bad scores, and the errors of the two arms need not cancel. "
        "Carrying values forward assumes that scores stop changing when a patient leaves.",
        [
            Mistake(
                carried_down,
                "You filled each missing score from the row above, which is another patient. In "
                'wide form, carry values along the row: `ffill(axis="columns")`.',
            ),
            Mistake(
                baseline_carried,
                "You carried the baseline score forward. Use each patient's latest observed score.",
            ),
            Mistake(
                one_visit_complete,
                "Your first number uses everyone who has this one score. A complete case has a "
                "score at every visit.",
            ),
        ],
        tolerance=0.011,
    ),
    Written(
        "A2-which-slope",
        "I would report the listwise slope. The confounder is MCAR, so the complete cases are a "
        "random sample. The estimate is unbiased, and its interval allows for the lost rows.\n"
        "The indicator method cannot adjust for the confounder in the incomplete rows. Its slope "
        "tends to lie between the adjusted and the unadjusted slopes, which is residual "
        "confounding. Regression imputation puts the imputed values exactly on a line that uses "
        "the outcome. That exaggerates the confounder's effect, and so biases the other slope. Its "
        "standard errors are too small as well, since it counts imputed values as measurements. "
        "Using more rows does not remove a bias. With a larger sample, these two intervals would "
        "only become shorter around the wrong values.",
        [
            "Chooses listwise deletion, because under MCAR the complete cases are a random sample.",
            "Says that the indicator method leaves residual confounding, since the incomplete rows "
            "are not adjusted.",
            "Says that regression imputation has no scatter, so it biases the slopes and makes the "
            "standard errors too small.",
            "Says that more rows, or a smaller standard error, do not remove or rule out bias.",
        ],
        prompt="Return to your three slopes in the second problem. A colleague prefers the last "
        "two, “because they use every row”. Which slope would you report, and why? Explain what is "
        "wrong with each of the others, and whether a larger sample would help. Write about 120 "
        "words.",
    ),
]
