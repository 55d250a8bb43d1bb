"""The assessment for module 6."""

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

DELTAS = range(-60, 61, 20)
STRATEGIES = {
    "J2R": "a treated patient loses the whole benefit as soon as they drop out",
    "CIR": "a treated patient who drops out keeps the benefit gained so far, and from then on "
    "changes as the controls do",
    "CR": "a treated patient who drops out should be imputed as if they had always been a control",
}


def draw_shift(rng):
    study, (y, x, _, group, _) = cross_section(rng)
    side, sign = pick(rng, [("below", 1), ("above", -1)])
    target = round(study.people[y].mean() + sign * 0.3 * study.people[y].std())
    study.hide(y, rng.uniform(-0.6, -0.2) + sign * study.standard(x))
    study.keep(y, x, group)
    level, delta = pick(rng, [0, 1]), sign * pick(rng, [6, 8, 10, 12])
    task = f"""
        A report claims that the mean of `{y}` is {side} {target}. Impute `{y}` under MAR from the
        other two columns, by a normal linear regression (`method="norm"`) with no interaction. Make
        at least {FEWEST} proper imputations.

        An expert doubts MAR, but only for people whose `{group}` is {level}. Add delta to their
        imputed values, and leave everyone else at MAR. Find

        1. the mean of everyone under MAR;
        2. that mean when delta is {delta};
        3. the tipping point: the delta nearest to 0 at which the 95% interval reaches {target}.

        Give `answer = [mar, shifted, tipping_point]`, to two decimal places. The marking allows for
        Monte Carlo error.
        """
    facts = {"y": y, "auxiliary": [x, group], "multiplier": f"{group} == {level}"}
    return Version(study.task(task), study.people, facts | {"delta": delta, "target": target})


def shifts(data, y, m=SOME, **model):
    imputing = {"m": m, "method": "norm", "rng": 1} if model["auxiliary"] else {}
    return md.pattern_mixture(f"{y} ~ 1", data, variable=y, delta=DELTAS, **imputing, **model)


def shifted_means(data, delta, target, m=MANY, **model):
    found = shifts(data, m=m, **model)
    return [
        found[0].params.iloc[0],
        found[delta].params.iloc[0],
        found.tipping_point(null=target).delta,
    ]


def share_shifted(data, y, multiplier, **_):
    return (data[y].isna() & data.eval(multiplier)).mean()


def shift_tolerance(data, delta, target, **model):
    mean, se = monte_carlo_tolerance(shifts(data, **model)[delta], "Intercept")
    # An end of the interval moves by about the share shifted for each unit of delta.
    return np.array([mean, mean, (mean + 1.96 * se) / share_shifted(data, **model)]) + 0.005


def estimate_at_target(data, **facts):
    mar, shifted, _ = shifted_means(data, **facts, m=SOME)
    return [mar, shifted, (facts["target"] - mar) / share_shifted(data, **facts)]


def changed(**changes):
    return lambda data, **facts: shifted_means(data, m=SOME, **facts | changes)


def draw_selection(rng):
    study, (y, *_) = cross_section(rng, skewed=True)
    event, sign = pick(rng, [("observed", 1), ("missing", -1)])
    ratio, units = pick(rng, [0.5, 0.6, 0.7, 1.4, 1.6, 1.8]), pick(rng, [10, 15, 20])
    delta = sign * np.log(ratio) / units
    study.hide(y, rng.uniform(-1, -0.3) - delta * study.people[y].std() * study.standard(y))
    study.keep(y)
    task = f"""
        An expert believes that each rise of {units} in `{y}` multiplies the odds of its being
        **{event}** by {ratio}. Express that belief as a logistic selection model with no
        covariates, in which the weights add up to the number of people in the study. Find

        1. the mean of `{y}` in everyone;
        2. the mean that the model implies for the people whose value is missing;
        3. the largest weight.

        Give `answer = [everyone, missing, largest_weight]`, to two decimal places.
        """
    return Version(study.task(task), study.people, {"y": y, "delta": delta, "units": units})


def selection_model(data, y, delta, **_):
    fit = md.selection(f"{y} ~ 1", data, variable=y, delta=delta)[delta]
    return [fit.params.iloc[0], fit.implied_mean, fit.weights.max()]


def whole_weight(data, **facts):
    everyone, _, largest = selection_model(data, **facts)
    return [everyone, everyone, largest]


def draw_trial(rng):
    trial = randomised_trial(rng, last=3)
    trial.drop_out(first=2, level=-1)
    study, score, method = trial.study, trial.score, pick(rng, STRATEGIES)
    worse = pick(rng, [5, 6, 8, 10])
    task = f"""
        The analysis is `{score} ~ treated + baseline` at the last visit, where `baseline` stands
        for the score at visit 0. Patients who dropped out also stopped their treatment. The
        clinicians believe that {STRATEGIES[method]}.

        Impute as in lesson 6.3, with a separate normal model in each arm, which is the library's
        default. Make at least {FEWEST} imputations. Find treatment minus control

        1. under MAR;
        2. by the reference-based method that expresses the clinicians' belief;
        3. if the treated dropouts end {worse} points worse than MAR predicts, and the control
           dropouts are MAR.

        `md.to_long(data, "{score}")` gives the long form, with the new columns `id` and `visit`.

        Give `answer = [mar, reference_based, shifted]`, to two decimal places. The marking allows
        for Monte Carlo error.
        """
    facts = {"score": score, "method": method, "delta": -trial.sign * worse}
    return Version(study.task(task), study.people, facts)


def predicted(scores, arm):
    """Fill the scores visit by visit, from regressions that are fitted to the rows of `arm`."""
    filled, arm = (np.insert(rows, 0, 1, axis=1) for rows in (scores, arm))
    for t in range(2, filled.shape[1]):
        seen, gone = ~np.isnan(arm[:, t]), np.isnan(filled[:, t])
        filled[gone, t] = filled[gone, :t] @ np.linalg.lstsq(arm[seen, :t], arm[seen, t])[0]
    return filled[:, 1:]


def believed_scores(active, control, method):
    """The mean of each treated patient's imputations at the last visit."""
    baseline = np.where(np.arange(active.shape[1]) == 0, active, np.nan)
    benefit = (predicted(baseline, active) - predicted(baseline, control)) * (method != "CR")
    last_seen = np.sum(~np.isnan(active), axis=1) - 1
    kept = benefit[np.arange(len(active)), last_seen] * (method == "CIR")
    as_control = predicted(active - benefit, control)[:, -1]
    return np.where(np.isnan(active[:, -1]), as_control + kept, active[:, -1])


def three_effects(data, score, method, delta, control_delta=0):
    """The estimates that endless imputations would give, which need no draws."""
    data = data.sort_values("treated")
    control, active = (arm.filter(like=score).to_numpy() for _, arm in data.groupby("treated"))
    mar = np.concatenate([predicted(arm, arm)[:, -1] for arm in (control, active)])
    believed = np.concatenate([mar[: len(control)], believed_scores(active, control, method)])
    shifted = mar + data[f"{score}3"].isna() * np.where(data["treated"], delta, control_delta)
    return [
        md.listwise(f"final ~ treated + {score}0", data.assign(final=final)).params["treated"]
        for final in (mar, believed, shifted)
    ]


def trial_tolerance(data, score, method, delta):
    design = {"subject": "id", "time": "visit", "arm": "treated", "reference": 0}
    formula, long = f"{score} ~ treated + baseline", md.to_long(data, score)
    # These imputations are slow to draw, and a few are enough to measure their spread.
    fits = [
        md.reference_based(formula, long, **design, method=name, m=60, rng=1)
        for name in ("MAR", method)
    ]
    mar, believed = (monte_carlo_tolerance(fit, "treated")[0] for fit in fits)
    return np.array([mar, believed, mar]) + 0.005


def mistaken_for(wrong, when):
    def answer(data, score, method, delta):
        return three_effects(data, score, wrong, delta) if method in when else np.nan

    return answer


QUESTIONS = [
    Assessment(
        "A6-tipping-point",
        "Shift the imputed values, and find the tipping point",
        draw_shift,
        shifted_means,
        "The mean moves by delta times the proportion of all the people whose values are shifted. "
        "The claim is lost when an end of the interval reaches the target, which happens before "
        "the estimate does. The data cannot say whether that delta is plausible.",
        [
            Mistake(
                changed(multiplier=None),
                "You shifted every imputed value. The expert doubts MAR in one group only, so "
                "delta must be multiplied by an indicator of that group.",
            ),
            Mistake(
                changed(auxiliary=None),
                "You imputed with no predictors, so your delta of 0 means MCAR. Delta should be "
                "added to what the other two columns predict.",
            ),
            Mistake(
                estimate_at_target,
                "At your tipping point the estimate itself equals the target. The conclusion "
                "changes sooner, when an end of the 95% interval reaches it.",
            ),
        ],
        tolerance=shift_tolerance,
    ),
    Assessment(
        "A6-selection",
        "Turn an expert's belief into a selection model",
        draw_selection,
        selection_model,
        "Delta is the log odds ratio of being observed, for one unit. Given delta, the number "
        "missing fixes alpha, and so every weight. A person with weight w represents w − 1 missing "
        "people, which gives the implied mean.",
        [
            Mistake(
                lambda data, y, delta, **_: selection_model(data, y, -delta),
                "Your delta has the wrong sign. It is the log odds ratio of being observed. An "
                "odds ratio of being missing has the opposite sign on the log scale.",
            ),
            Mistake(
                lambda data, y, delta, units: selection_model(data, y, delta * units),
                "You applied the expert's odds ratio to a rise of 1. Divide its logarithm by the "
                "rise that the expert named.",
            ),
            Mistake(
                whole_weight,
                "Your second number is the mean of everyone. Each weight counts the observed "
                "person too, so use the weight minus 1 for the missing people alone.",
            ),
        ],
        tolerance=0.011,
    ),
    Assessment(
        "A6-reference-based",
        "Choose and apply a reference-based method",
        draw_trial,
        three_effects,
        "Jump to reference loses the benefit at once, copy increments keeps what was gained, and "
        "copy reference treats the patient as a control throughout. Each gives a smaller benefit "
        "than MAR here, because MAR assumes that dropouts go on like those who stay on treatment.",
        [
            Mistake(
                mistaken_for("J2R", when=["CIR", "CR"]),
                "You used jump to reference, the default, which removes the whole benefit at "
                "dropout. The clinicians believe something else.",
            ),
            Mistake(
                mistaken_for("CIR", when=["J2R"]),
                "Your treated dropouts keep benefit that they had gained. The clinicians believe "
                "that all of it is lost at once, which is jump to reference.",
            ),
            Mistake(
                lambda data, **facts: three_effects(data, **facts, control_delta=facts["delta"]),
                "For the third number you shifted the dropouts of both arms, so the two shifts "
                "partly cancel. Give the control arm a delta of 0.",
            ),
        ],
        tolerance=trial_tolerance,
    ),
    Written(
        "A6-conclusion",
        "Under MAR the mean is [estimate and units], and its whole 95% interval supports the "
        "claim. Delta says how far the nonrespondents in the doubted group differ, on average, "
        "from respondents who are like them in the other two variables. The interval reaches the "
        "target when delta is [tipping point and units]. Beyond that we could no longer make the "
        "claim, but we would not have shown that it is false.\n"
        "Every delta fits the observed data equally well, so the data cannot say which is true. If "
        "the expert's delta is the largest that is plausible, the claim is robust to this kind of "
        "departure only if the tipping point is further from 0. A follow-up of a random sample of "
        "the nonrespondents would give direct evidence about delta.",
        [
            "Explains delta in the outcome's units: nonrespondents in that group, compared with "
            "respondents who have the same covariates.",
            "Says that the tipping point is where the interval reaches the target, and does not "
            "say that the claim is false beyond it.",
            "Compares their own tipping point with the delta that the task gave, and draws the "
            "conclusion that follows.",
            "Says that the observed data cannot estimate delta, and names outside evidence that "
            "could.",
        ],
        prompt="Report your sensitivity analysis in the first problem to a reader who is not a "
        "statistician. Say what delta and your tipping point mean. Suppose that the delta in the "
        "task is the largest that the expert finds plausible: is the claim robust? How could you "
        "learn more about delta? Write about 130 words.",
    ),
]
