"""The assessment for module 3."""

import numpy as np

import mdteach as md
from mdteach.datasets.assessed import cross_section, pick, randomised_trial
from mdteach.grading import Assessment, Mistake, Version, Written


def estimate_and_se(fit, term):
    return [fit.params[term], fit.bse[term]]


def draw_em(rng):
    study, (y, x, z, *_) = cross_section(rng)
    direction, sign = pick(rng, [("higher", 1), ("lower", -1)])
    study.hide(x, rng.uniform(-0.5, 0) + sign * rng.uniform(1.3, 1.8) * study.standard(y))
    study.keep(y, x, z)
    task = f"""
        The {direction} a person's `{y}`, the more likely it is that `{x}` is missing. Use the two
        normal regressions of lesson 3.3: `{y} ~ {z} + {x}` and `{x} ~ {z}`.

        Start EM from the fits of both regressions after mean imputation of `{x}`. Take each
        starting variance to be the mean of the squared residuals. Find the slope of `{x}`

        1. after one E-step and one M-step;
        2. at the maximum of the likelihood.

        Then find the standard error of the second, from the observed information.

        Give `answer = [one_iteration, maximum, standard_error]`, to three decimal places.
        """
    return Version(study.task(task), study.people, {"y": y, "x": x, "z": z})


def least_squares(design, outcome):
    coefficients = np.linalg.lstsq(design, outcome)[0]
    return coefficients, np.mean((outcome - design @ coefficients) ** 2)


def first_iteration(data, y, x, z, second_moment=True):
    y, x, z = data[[y, x, z]].to_numpy().T
    seen, known = ~np.isnan(x), np.column_stack([np.ones(len(z)), z])
    filled = np.where(seen, x, np.nanmean(x))
    b, s2 = least_squares(np.column_stack([known, filled]), y)
    a, t2 = least_squares(known, filled)
    mu, total = known @ a, b[2] ** 2 * t2 + s2
    x_hat = np.where(seen, x, mu + b[2] * t2 / total * (y - known @ b[:2] - b[2] * mu))
    extra = second_moment * np.sum(~seen) * s2 * t2 / total
    design = np.column_stack([known, x_hat])
    return np.linalg.solve(design.T @ design + np.diag([0, 0, extra]), design.T @ y)[2]


def em_slopes(data, y, x, z):
    fit = md.fiml(f"{y} ~ {z} + {x}", data)
    return [first_iteration(data, y, x, z), fit.params[x], fit.bse[x]]


def no_second_moment(data, **names):
    return [first_iteration(data, **names, second_moment=False), *em_slopes(data, **names)[1:]]


def as_if_complete(data, y, x, z):
    information = md.fiml(f"{y} ~ {z} + {x}", data).likelihood.information(complete=True)
    return [*em_slopes(data, y, x, z)[:2], np.sqrt(np.linalg.inv(information)[2, 2])]


def rows_dropped(data, y, x, z):
    return [first_iteration(data, y, x, z), *em_slopes(data.dropna(), y, x, z)[1:]]


def draw_auxiliary(rng):
    study, (y, x, z, group, earlier) = cross_section(rng)
    cause, *others = rng.permutation([x, z, earlier]).tolist()
    study.hide(y, -0.4 + pick(rng, [-1, 1]) * rng.uniform(1.5, 2) * study.standard(cause))
    study.keep(y, x, z, group, earlier)
    formula = f"{y} ~ {group}"
    task = f"""
        You want the difference in mean `{y}` between the two groups, with no adjustment. That is
        the coefficient of `{group}` in `{formula}`. Whether `{y}` is missing depends on just one of
        `{x}`, `{z}` and `{earlier}`. Find out which, from a model for the missingness.

        Estimate the difference by maximum likelihood under a normal model, with that one variable
        as the only auxiliary variable. Take the standard error from the observed information.

        Give `answer = [difference, standard_error]`, to three decimal places.
        """
    facts = {"formula": formula, "group": group, "cause": cause, "others": others}
    return Version(study.task(task), study.people, facts)


def with_auxiliary(data, formula, group, cause, **_):
    return estimate_and_se(md.fiml(formula, data, auxiliary=cause), group)


def no_auxiliary(data, formula, group, **_):
    return with_auxiliary(data, formula, group, None)


def as_predictor(data, formula, group, cause, **_):
    return with_auxiliary(data, f"{formula} + {cause}", group, None)


def other_auxiliary(which):
    return lambda data, formula, group, others, **_: with_auxiliary(
        data, formula, group, others[which]
    )


def draw_trial(rng):
    trial = randomised_trial(rng, last=pick(rng, [3, 4]))
    trial.drop_out()
    study, score = trial.study, trial.score
    visit = len(trial.columns) - pick(rng, [1, 2])
    task = f"""
        Patients dropped out, more often after a bad score. Fit the MMRM that lesson 3.5 gives as
        the primary analysis of a trial. Its outcomes are the scores after baseline. Each visit has
        its own mean for each arm, and its own slope for the baseline score. The arms share one
        unstructured covariance matrix.

        Estimate treatment minus control at visit {visit}, with its model-based standard error.
        `md.to_long(data, "{score}")` gives the long form, with the new columns `id` and `visit`.

        Give `answer = [difference, standard_error]`, to three decimal places.
        """
    return Version(study.task(task), study.people, {"score": score, "visit": visit})


def mmrm_effect(data, score, visit, terms="(treated + baseline) * C(visit)", **options):
    long = md.to_long(data.assign(baseline=data[f"{score}0"]), score).query("visit > 0")
    fit = md.mmrm(f"{score} ~ {terms}", long, subject="id", time="visit", **options)
    effect = md.contrast(fit, "treated", at={"visit": visit})
    return [effect.params.iloc[0], effect.bse.iloc[0]]


def one_visit(data, score, visit):
    return estimate_and_se(md.listwise(f"{score}{visit} ~ treated + {score}0", data), "treated")


WRONG_AUXILIARY = (
    "That auxiliary variable is not the cause of the missingness, so the data are not MAR given "
    "the variables in your likelihood. Put all three in one logistic regression for being missing."
)

QUESTIONS = [
    Assessment(
        "A3-em",
        "EM for an incomplete predictor",
        draw_em,
        em_slopes,
        "The E-step gives each missing value a conditional mean and a variance, and the M-step "
        "uses both. Repeating them reaches the maximum that `md.fiml` finds. The standard error "
        "comes from the curvature of the observed-data log-likelihood, and not from the last "
        "M-step.",
        [
            Mistake(
                no_second_moment,
                "Your M-step treats the conditional means as data, which is regression imputation. "
                "Add the conditional variances to the sum of squares of the incomplete predictor.",
            ),
            Mistake(
                as_if_complete,
                "Your standard error uses the complete-data information, so it ignores the "
                "information that is missing. Use the observed information.",
            ),
            Mistake(
                rows_dropped,
                "Your last two numbers use only the complete cases. The incomplete rows contribute "
                "the density of their outcome, so keep them in the likelihood.",
            ),
        ],
        tolerance=[0.003, 0.002, 0.001],
    ),
    Assessment(
        "A3-auxiliary",
        "Find and use an auxiliary variable",
        draw_auxiliary,
        with_auxiliary,
        "A logistic regression for being missing shows the cause. As an auxiliary variable, it "
        "makes the data MAR given the variables in the likelihood. It stays out of the substantive "
        "model, so the estimand is still the unadjusted difference.",
        [
            Mistake(
                no_auxiliary,
                "With only the outcome incomplete and no auxiliary variable, likelihood gives the "
                "complete-case estimate. The cause of the missingness must be in the likelihood.",
            ),
            Mistake(
                as_predictor,
                "You added the variable to the regression. That changes the estimand to an "
                "adjusted difference. Use it as an auxiliary variable instead.",
            ),
            Mistake(other_auxiliary(0), WRONG_AUXILIARY),
            Mistake(other_auxiliary(1), WRONG_AUXILIARY),
        ],
        tolerance=[0.003, 0.006],
    ),
    Assessment(
        "A3-mmrm",
        "The primary analysis of a trial with dropout",
        draw_trial,
        mmrm_effect,
        "The MMRM uses the earlier scores of those who left, through the covariance between "
        "visits. It is valid under MAR, with no model for dropout. Adjusting for baseline adds "
        "precision, and does not change the estimand.",
        [
            Mistake(
                one_visit,
                "That is a regression of this visit alone, among those who attended it. It ignores "
                "the scores after baseline on which dropout depended.",
            ),
            Mistake(
                lambda data, **facts: mmrm_effect(data, **facts, terms="treated * C(visit)"),
                "Your model leaves out the baseline score. Add it as a covariate, with its own "
                "slope at each visit.",
            ),
            Mistake(
                lambda data, **facts: mmrm_effect(data, **facts, covariance="cs"),
                "You assumed one variance and one correlation for all visits, as a random "
                "intercept does. Here the variance grows with time. Use an unstructured "
                "covariance.",
            ),
        ],
        # ML, REML and Kenward-Roger standard errors all pass.
        tolerance=[0.003, 0.008],
    ),
    Written(
        "A3-ignorable",
        "The MMRM assumes MAR: among patients in the same arm with the same earlier scores, those "
        "who left would have had the same distribution of later scores as those who stayed. The "
        "probability of leaving is then a separate factor of the likelihood. If its parameters are "
        "distinct from those of the scores, it does not affect the estimate, so we need no model "
        "for it.\n"
        "The patients who remain are healthier than those who started, so their mean is biased. "
        "The MMRM uses the correlation between visits to allow for the bad earlier scores of those "
        "who left. So its models for the mean and the covariance must be right too. It would be "
        "biased if patients left because they had got worse since their last visit. That is MNAR, "
        "and the observed data cannot rule it out.",
        [
            "States MAR for this trial: given the arm and the earlier scores, leaving is unrelated "
            "to the later scores.",
            "Explains that the mechanism is then ignorable: it is a separate factor of the "
            "likelihood, with distinct parameters.",
            "Says that the correction works through the covariance between visits, which must be "
            "modelled correctly.",
            "Gives a reason for dropout that is MNAR, such as a worsening since the last visit.",
        ],
        prompt="In the third problem, patients with bad scores tended to leave, yet your MMRM has "
        "no model for dropout. What does it assume, and why does it need no such model? How does "
        "it correct for those who left? Give one reason for leaving that would bias it. Write "
        "about 130 words.",
    ),
]
