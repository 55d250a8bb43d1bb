"""The assessment for module 4."""

import numpy as np

import mdteach as md
from mdteach.datasets.assessed import (
    FEWEST,
    MANY,
    SOME,
    cross_section,
    monte_carlo_tolerance,
    pick,
    randomised_trial,
)
from mdteach.grading import Assessment, Mistake, Version, Written


def draw_copies(rng):
    study, (y, x, z, *_) = cross_section(rng)
    people, outcome = study.people, f"high_{y}"
    cut = round(people[y].quantile(rng.uniform(0.5, 0.65)))
    study.add(
        outcome, f"{study.meanings[y]}: 1 if above {cut}, and 0 if not", 1 * (people[y] > cut)
    )
    units = pick(rng, [2, 3] if people[x].std() < 3.5 else [5, 10])
    study.hide(x, rng.uniform(-0.9, -0.4) + people[outcome].to_numpy())
    study.keep(outcome, x, z)
    copies = [f"{x}_{k + 1}" for k in range(pick(rng, [5, 6, 7, 8]))]
    imputations = md.mice(study.people, m=len(copies), method="norm", rng=rng)
    for k, name in enumerate(copies):
        study.add(name, f"`{x}` as completed by imputation {k + 1}", imputations[k][x].round(1))
    formula = f"{outcome} ~ {x} + {z}"
    task = f"""
        The file comes with {len(copies)} proper imputations of `{x}`. Use these, and make none of
        your own. Fit the logistic regression `{formula}` to each completed data set, with
        model-based standard errors, and pool by Rubin's rules. Find

        1. the odds ratio for a rise of {units} in `{x}`;
        2. the standard error of the logarithm of that odds ratio;
        3. lambda, the proportion of its total variance that is due to missing data.

        Give `answer = [odds_ratio, standard_error, lambda_]`, to three decimal places.
        """
    facts = {"formula": formula, "x": x, "copies": copies, "units": units}
    return Version(study.task(task), study.people, facts)


def rubins_parts(data, formula, x, copies, units):
    """The pooled log odds ratio, and its within and between variances."""
    fits = [md.listwise(formula, data.assign(**{x: data[c]}), family="binomial") for c in copies]
    estimates, errors = units * np.array([[fit.params[x], fit.bse[x]] for fit in fits]).T
    return estimates.mean(), np.mean(errors**2), estimates.var(ddof=1)


def summarised(estimate, within, added):
    return [np.exp(estimate), np.sqrt(within + added), added / (within + added)]


def pooled_odds_ratio(data, copies, **model):
    estimate, within, between = rubins_parts(data, copies=copies, **model)
    return summarised(estimate, within, (1 + 1 / len(copies)) * between)


def between_counted(times):
    """The answer if the total variance adds `times(m)` of the between variance."""

    def answer(data, copies, **model):
        estimate, within, between = rubins_parts(data, copies=copies, **model)
        return summarised(estimate, within, times(len(copies)) * between)

    return answer


def for_one_unit(data, units, **facts):
    return pooled_odds_ratio(data, units=1, **facts)


def draw_interaction(rng):
    study, (y, x, _, group, _) = cross_section(rng, interaction=rng.uniform(0.7, 1.1))
    z, values = f"rough_{x}", study.people[x]
    rough = rng.normal(values, 0.65 * values.std()).clip(0).round(1)
    study.add(z, f"{study.meanings[x]}; a rough value from another source", rough)
    direction, sign = pick(rng, [("high", 1), ("low", -1)])
    study.hide(x, rng.uniform(-0.5, -0.1) + sign * (study.standard(z) + 0.5 * study.standard(y)))
    study.keep(y, x, z, group)
    task = f"""
        Does the slope of `{y}` on `{x}` differ between the two groups? The substantive model is
        `{y} ~ {x} * {group}`. Values of `{x}` are missing more often where `{z}` and `{y}` are
        {direction}.

        Use multiple imputation, with at least {FEWEST} proper imputations from a normal linear
        regression (`method="norm"`). Choose its predictors so that the data are MAR given them.
        Preserve the interaction by the simplest method of lesson 4.2, and not by compatible
        imputation. Find the pooled slope where `{group}` is 0, the pooled interaction, and the
        standard error of the interaction, from model-based variances.

        Give `answer = [slope, interaction, standard_error]`, to three decimal places. The marking
        allows for Monte Carlo error.
        """
    return Version(study.task(task), study.people, {"y": y, "x": x, "group": group})


def impute_and_fit(data, y, x, group, m=SOME, **options):
    imputations = md.mice(data, m=m, method="norm", rng=1, **{"by": group} | options)
    return imputations.fit(f"{y} ~ {x} * {group}")


def slope_and_interaction(fit):
    _, slope, _, interaction = fit.params.index
    return [fit.params[slope], fit.params[interaction], fit.bse[interaction]]


def imputed_by_group(data, y, x, group):
    imputations = md.mice(data, m=MANY, method="norm", by=group, rng=1)
    return slope_and_interaction(imputations.fit(f"{y} ~ {x} * {group}"))


def interaction_tolerance(data, y, x, group):
    fit = impute_and_fit(data, y, x, group)
    slope, interaction = (monte_carlo_tolerance(fit, term) for term in (x, f"{x}:{group}"))
    return np.array([slope[0], *interaction]) + 0.0005


def groups_together(data, **names):
    return slope_and_interaction(impute_and_fit(data, **names, by=None))


def outcome_left_out(data, **names):
    return slope_and_interaction(impute_and_fit(data, **names, exclude=names["y"]))


def auxiliary_left_out(data, **names):
    return slope_and_interaction(impute_and_fit(data[list(names.values())], **names))


def complete_cases(data, y, x, group):
    return slope_and_interaction(md.listwise(f"{y} ~ {x} * {group}", data))


def draw_responders(rng):
    trial = randomised_trial(rng, last=3)
    study, final = trial.study, trial.columns[-1]
    cut = round(study.people[final].quantile(rng.uniform(0.4, 0.6)))
    words, comparison = ("more", ">=") if trial.sign > 0 else ("less", "<=")
    trial.drop_out(level=-1.5)
    task = f"""
        Patients dropped out, more often after a bad score. A responder is a patient whose `{final}`
        is {cut} or {words}. Assume MAR, and impute the scores visit by visit, separately in each
        arm. Use normal linear regressions (`method="norm"`) on all the earlier scores, and make at
        least {FEWEST} proper imputations.

        Find the pooled percentage of responders in the control arm. Then find the difference in
        percentages, treatment minus control, and its pooled standard error. Do not adjust for
        baseline.

        Give `answer = [control, difference, standard_error]`, in percentage points, to two decimal
        places. The marking allows for Monte Carlo error.
        """
    facts = {"formula": f"I({final} {comparison} {cut}) ~ treated", "columns": trial.columns}
    return Version(study.task(task), study.people, facts)


def responder_fit(data, formula, m=SOME):
    return md.mice(data, m=m, method="norm", by="treated", visit="monotone", rng=1).fit(formula)


def percentages(fit):
    return 100 * np.array([*fit.params, fit.bse["treated"]])


def responders(data, formula, **_):
    return percentages(responder_fit(data, formula, m=MANY))


def responder_tolerance(data, formula, **_):
    fit = responder_fit(data, formula)
    control, difference = (monte_carlo_tolerance(fit, term) for term in fit.params.index)
    # The standard error may pool the arms' variances, as a regression does, or keep them apart.
    return 100 * np.array([control[0], *difference]) + [0.005, 0.005, 0.03]


def completers(data, formula, **_):
    return percentages(md.listwise(formula, data))


def baseline_alone(data, formula, columns):
    return percentages(responder_fit(data.drop(columns=columns[1:-1]), formula))


def dropouts_fail(data, formula, **_):
    worst = 0 if ">=" in formula else 1000
    return completers(data.fillna(worst), formula)


QUESTIONS = [
    Assessment(
        "A4-pooling",
        "Pool an odds ratio",
        draw_copies,
        pooled_odds_ratio,
        "Pool on the log scale, where the estimate is close to normal, and take the exponential "
        "last. The total variance is the within variance plus (1 + 1/m) times the between "
        "variance. Lambda is the second part divided by the total.",
        [
            Mistake(
                between_counted(lambda m: 1),
                "Your total variance lacks the term B/m. It allows for having made only m "
                "imputations, and belongs in lambda too.",
            ),
            Mistake(
                between_counted(lambda m: 1 / m),
                "You added only B/m to the within variance. That is the Monte Carlo part. The "
                "missing data add B itself as well.",
            ),
            Mistake(
                for_one_unit,
                "Those results are for a rise of 1. Multiply the log odds ratio and its standard "
                "error by the rise that the task asks for, and then take the exponential.",
            ),
        ],
        tolerance=[0.002, 0.001, 0.001],
    ),
    Assessment(
        "A4-interaction",
        "Build an imputation model for an interaction",
        draw_interaction,
        imputed_by_group,
        "The imputation model needs the outcome, the auxiliary variable on which missingness "
        "depends, and the interaction. The groups are fully observed, so imputing each group "
        "separately lets every slope differ between them.",
        [
            Mistake(
                groups_together,
                "You imputed both groups with the same slopes, which dilutes the interaction. "
                "Impute each group separately.",
            ),
            Mistake(
                outcome_left_out,
                "Your imputation model lacks the outcome, so the slopes are diluted. The outcome "
                "must help to impute a predictor.",
            ),
            Mistake(
                auxiliary_left_out,
                "Your imputation model lacks the auxiliary variable. Missingness depends on it, so "
                "without it the data are not MAR.",
            ),
            Mistake(
                complete_cases,
                "Those are the complete-case results. Being complete depends on the outcome here, "
                "so they have selection bias.",
            ),
        ],
        tolerance=interaction_tolerance,
    ),
    Assessment(
        "A4-responders",
        "Impute repeated measures, and count responders",
        draw_responders,
        responders,
        "Impute the scores first, each from the patient's whole history. Apply the threshold in "
        "each completed data set, and pool the results by Rubin's rules.",
        [
            Mistake(
                completers,
                "You used only the patients who stayed. They had better scores than those who "
                "left, so too many of them are responders.",
            ),
            Mistake(
                baseline_alone,
                "You imputed from the baseline alone. Dropout depended on the latest score, so the "
                "data are MAR only given all the earlier visits.",
            ),
            Mistake(
                dropouts_fail,
                "You counted every dropout as a non-responder. A comparison with NaN is False, so "
                "impute the scores before you apply the threshold.",
            ),
        ],
        tolerance=responder_tolerance,
    ),
    Written(
        "A4-imputation-model",
        "Using the outcome is not circular. The imputed values must be related to the outcome as "
        "the observed ones are, and each draw includes a random residual, so the relation is no "
        "stronger than that. Without the outcome, the slopes would be biased towards zero.\n"
        "The auxiliary variable predicts both the missing values and missingness. The data are MAR "
        "only given it, and putting it in the imputation model does not change the estimand. I "
        "imputed each group separately, because one shared slope would dilute the interaction.\n"
        "More imputations would reduce only the Monte Carlo error. They would not remove the bias "
        "from a misspecified imputation model, and Rubin's rules would give no warning of it.",
        [
            "Says that leaving out the outcome biases the slopes towards zero, and that random "
            "draws do not exaggerate the relation.",
            "Says that the auxiliary variable is needed for MAR, and does not change the estimand.",
            "Says that imputing the groups together would dilute the interaction.",
            "Says that more imputations reduce Monte Carlo error, but not bias.",
        ],
        prompt="A reviewer of your analysis in the second problem writes: “It is circular to "
        "impute a predictor from the outcome. Impute it from the group alone, and make 1,000 "
        "imputations to be safe.” Reply, and justify each part of your imputation model. Write "
        "about 120 words.",
    ),
]
