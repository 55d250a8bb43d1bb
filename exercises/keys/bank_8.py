"""The assessment for module 8. Its lessons stand alone, so each title names the one it needs."""

import numpy as np

import mdteach as md
from mdteach.datasets.assessed import ROWS, Study, cross_section, pick, randomised_trial
from mdteach.grading import Assessment, Mistake, Version, Written

YEARS, STRATA = 6, 12
DESIGN = md.Survey(weights="weight", strata="stratum", cluster="psu")
RISKS = {
    "severe": "1 for severe disease at diagnosis, and 0 for mild disease",
    "frail": "1 if the patient was frail at diagnosis, and 0 if not",
    "smoker": "1 if the patient smoked at diagnosis, and 0 if not",
}
BELIEFS = {
    "J2R": "lose the whole benefit of treatment (jump to reference)",
    "CIR": "keep the benefit that they had at visit 1, and gain no more (copy increments)",
}


def draw_cohort(rng):
    study = Study(f"A simulated cohort has a row for each patient, and lasts {YEARS} years.", rng)
    cause, other = rng.permutation(list(RISKS))[:2].tolist()
    risk, unrelated = rng.integers(2, size=(2, ROWS))
    death = rng.geometric(np.where(risk, rng.uniform(0.22, 0.3), rng.uniform(0.03, 0.06)))
    leaving = rng.permutation([rng.uniform(0.03, 0.06), rng.uniform(0.22, 0.3)])[risk]
    end = np.minimum(rng.geometric(leaving), YEARS)
    study.add("time", "The last year in which the patient was at risk", np.minimum(death, end))
    study.add(
        "dead",
        "1 if the patient died in that year, and 0 if censored at its end",
        1 * (death <= end),
    )
    study.add(cause, RISKS[cause], risk)
    study.add(other, RISKS[other], unrelated)
    study.keep("time", "dead", cause, other)
    year = pick(rng, [4, 5, 6])
    task = f"""
        Patients leave the study only at the end of a year, after that year's deaths. Leaving
        depends on `{cause}`, and on nothing else. Estimate the probability of surviving past year
        {year}, first by Kaplan-Meier, and then with censoring weights.

        Make the weights by hand, as in lesson 8.1. For each year and each value of `{cause}`, the
        probability of staying is the proportion of that year's survivors who are at risk in the
        next year. Also find the largest weight of a patient who is at risk in year {year}.

        Give `answer = [kaplan_meier, weighted, largest_weight]`, to three decimal places.
        """
    return Version(study.task(task), study.people, {"cause": cause, "year": year})


def survival(data, cause, year, multiply=True):
    plain, weighted, weight = 1, 1, np.ones(len(data))
    for t in range(1, year + 1):
        at_risk, died = data["time"] >= t, (data["time"] == t) & (data["dead"] == 1)
        if t > 1:
            survived = at_risk | ((data["time"] == t - 1) & (data["dead"] == 0))
            stayed = at_risk.groupby(data[cause]).sum() / survived.groupby(data[cause]).sum()
            weight = (weight if multiply else 1) / data[cause].map(stayed)
        plain *= 1 - died[at_risk].mean()
        weighted *= 1 - np.average(died[at_risk], weights=weight[at_risk])
    return [plain, weighted, weight[at_risk].max()]


def censored_deleted(data, cause, year):
    known = data[(data["dead"] == 1) | (data["time"] >= year)]
    return [survival(known, cause, year)[0], *survival(data, cause, year)[1:]]


def one_group(data, cause, year):
    return survival(data.assign(everyone=0), "everyone", year)


def draw_survey(rng):
    study, (y, x, z, group, _) = cross_section(rng)
    area, level = rng.permutation(ROWS) % (2 * STRATA), pick(rng, [0, 1])
    shared = rng.uniform(0.35, 0.45) * study.people[y].std() * rng.normal(size=2 * STRATA)
    study.add(y, study.meanings[y], (study.people[y] + shared[area]).round())
    weight = np.where(study.people[group] == level, pick(rng, [300, 400]), 100)
    study.add("weight", "Sampling weight", (weight * rng.uniform(0.8, 1.25, ROWS)).round())
    study.add("stratum", "Stratum", area // 2 + 1)
    study.add("psu", "Primary sampling unit, numbered within its stratum", area % 2 + 1)
    study.hide(y, -0.7 + pick(rng, [-1, 1]) * rng.uniform(0.8, 1.1) * study.standard(x))
    study.keep(y, x, z, group, "weight", "stratum", "psu")
    response = f"{x} + {group}"
    task = f"""
        The people were chosen by a complex survey, and some of them lack `{y}`. Estimate its mean
        in the population from the complete cases, using the whole design, and find that estimate's
        standard error by Taylor linearisation.

        Then correct the mean for item nonresponse, by weighting a second time. Use an unweighted
        logistic response model with the terms `{response}`.

        Give `answer = [complete_cases, standard_error, corrected]`, to two decimal places.
        """
    return Version(study.task(task), study.people, {"formula": f"{y} ~ 1", "response": response})


def survey_means(data, formula, response, first=DESIGN, second=DESIGN):
    complete_cases = md.listwise(formula, data, survey=first)
    corrected = md.ipw(formula, data, response=response, survey=second)
    return [complete_cases.params.iloc[0], complete_cases.bse.iloc[0], corrected.params.iloc[0]]


def designed(**designs):
    return lambda data, **facts: survey_means(data, **facts, **designs)


def draw_trial(rng):
    trial = randomised_trial(rng, last=2)
    study, score, people, method = trial.study, trial.score, trial.study.people, pick(rng, BELIEFS)
    stops = study.draw(rng.uniform(-0.7, -0.2) + trial.illness(1)) & (people["treated"] == 1)
    benefit = people.groupby("treated")[trial.columns].mean().diff().loc[1].to_numpy()
    lost = benefit[2] - (benefit[1] if method == "CIR" else 0)
    final = (people[f"{score}2"] - lost * stops).round(1)
    people[f"{score}2"] = final.mask(stops & study.draw(rng.uniform(0, 0.7)))
    meaning = "2 if the patient stopped treatment between visits 1 and 2, and empty if not"
    study.add("stopped", meaning, np.where(stops, 2, np.nan))
    task = f"""
        Some treated patients stopped their treatment, more often after a bad score. Some of those
        still came to visit 2. No control had an intercurrent event. The analysis is
        `{score} ~ treated + baseline` at visit 2, where `baseline` stands for the score at visit 0.
        Estimate treatment minus control for two estimands.

        1. The effect if nobody had stopped. Assume MAR given the arm and the earlier scores.
        2. The effect of being assigned the treatment, whether or not the patient stops. Assume that
           those who stopped and were not measured {BELIEFS[method]}.

        Use conditional mean imputation, with one covariance matrix for both arms, fitted without
        any score that was measured after stopping. Find the jackknife standard error of the second
        estimate. `md.to_long(data, "{score}")` gives the long form, with the new columns `id` and
        `visit`.

        Give `answer = [first, second, standard_error]`, to three decimal places.
        """
    return Version(study.task(task), study.people, {"score": score, "method": method})


def effect(data, score, method):
    design = {"subject": "id", "time": "visit", "arm": "treated", "reference": 0}
    fit = md.reference_based(
        f"{score} ~ treated + baseline",
        md.to_long(data, score),
        **design,
        events="stopped",
        method=method,
        inference="jackknife",
    )
    return [fit.params["treated"], fit.bse["treated"]]


def two_estimands(data, score, method):
    return [effect(data, score, "hypothetical")[0], *effect(data, score, method)]


def nothing_set_aside(data, score, method):
    return [effect(data, score, "MAR")[0], *effect(data, score, method)]


def per_protocol(data, score, method):
    fit = md.listwise(f"{score}2 ~ treated + {score}0", data[data["stopped"].isna()])
    return [fit.params["treated"], *effect(data, score, method)]


QUESTIONS = [
    Assessment(
        "A8-censoring",
        "Weight for dependent censoring (needs lesson 8.1)",
        draw_cohort,
        survival,
        "One group leaves faster, so those who remain at risk do not represent the cohort, and "
        "Kaplan-Meier is biased. A patient's weight is one over the probability of having stayed "
        "through all the earlier years. The weighted hazards restore the mixture of patients.",
        [
            Mistake(
                lambda data, **facts: survival(data, **facts, multiply=False),
                "Each of your weights uses only the latest probability of staying. A patient at "
                "risk has stayed at the end of every earlier year, so multiply the probabilities.",
            ),
            Mistake(
                censored_deleted,
                "Your first number leaves out the patients who were censored early. Kaplan-Meier "
                "counts each of them for as long as they were at risk.",
            ),
            Mistake(
                one_group,
                "In each year you gave every patient the same weight, which changes no hazard. "
                "Estimate the probability of staying separately in each group.",
            ),
        ],
        tolerance=[0.001, 0.001, 0.003],
    ),
    Assessment(
        "A8-survey",
        "Item nonresponse in a complex survey (needs lesson 8.2)",
        draw_survey,
        survey_means,
        "The sampling weights correct for who was sampled, and the strata and PSUs give the "
        "standard error. They do not correct for who lacks a value. For that, divide each sampling "
        "weight by the fitted response propensity.",
        [
            Mistake(
                designed(first=md.Survey(weights="weight")),
                "Your standard error uses the weights, but not the strata and PSUs. It treats "
                "people from one area as independent.",
            ),
            Mistake(
                designed(second=None),
                "Your corrected mean uses only the response weights, so it describes the sample. "
                "Multiply them by the sampling weights to describe the population.",
            ),
            Mistake(
                designed(first=None, second=None),
                "You ignored the design. One group was oversampled, so an unweighted mean does not "
                "describe the population.",
            ),
        ],
        tolerance=0.011,
    ),
    Assessment(
        "A8-estimands",
        "Two estimands in one trial (needs lesson 8.6)",
        draw_trial,
        two_estimands,
        "The first estimand has a hypothetical strategy, which sets aside every score after "
        "stopping. The second has a treatment-policy strategy, which keeps those scores, and "
        "imputes the missing ones with the help of the control arm. The jackknife repeats the "
        "imputation and the analysis without each patient in turn.",
        [
            Mistake(
                nothing_set_aside,
                "Your first number uses scores that were measured after stopping. A hypothetical "
                "strategy sets them aside, and imputes them from the patients who continued.",
            ),
            Mistake(
                per_protocol,
                "Your first number is a per-protocol analysis. Those who stopped had worse scores, "
                "so leaving them out causes selection bias. Keep them, and impute their last "
                "score.",
            ),
        ],
        tolerance=0.003,
    ),
    Written(
        "A8-which-estimand",
        "The first estimand has a hypothetical strategy: it is the effect if every patient had "
        "continued. The second has a treatment-policy strategy: it is the effect of being assigned "
        "the treatment. My second estimate shows less benefit, because patients who stop lose some "
        "or all of it.\n"
        "A health service should use the second, since some of its patients will stop too. The "
        "hypothetical analysis is not a sensitivity analysis for it, because it answers another "
        "question. A sensitivity analysis keeps the estimand and changes an assumption that the "
        "data cannot confirm. Here I could impute the unmeasured patients from the retrieved "
        "dropouts, or shift their imputed scores to find a tipping point.",
        [
            "Names the two strategies, hypothetical and treatment policy, and says what each asks.",
            "Explains why the treatment-policy benefit is smaller: patients who stop lose benefit.",
            "Chooses the treatment-policy estimand for the health service, with a reason.",
            "Says that a sensitivity analysis must keep the estimand, and proposes one that does.",
        ],
        prompt="This question needs lesson 8.6. Name the strategy behind each of your two "
        "estimates in the third problem, and explain why they differ. Which should a health "
        "service use to decide whether to offer the treatment? A colleague calls the first "
        "estimate “a sensitivity analysis for the second”. Reply, and propose one of your own. "
        "Write about 120 words.",
    ),
]
