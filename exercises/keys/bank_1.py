"""The assessment for module 1."""

import numpy as np

import mdteach as md
from mdteach.datasets.assessed import ROWS, Measure, Study, pick, randomised_trial
from mdteach.grading import Assessment, Mistake, Version, Written

ANSWERS = [
    Measure("income", "Income, thousands a year", 70, 16, 1),
    Measure("spending", "Spending on food, pounds a week", 95, 20),
    Measure("energy", "Energy used, kWh a day", 48, 11, 1),
]
CLASSES = {
    "region": ("Region", ["north", "centre", "south"]),
    "age": ("Householder's age band", ["18-39", "40-64", "65+"]),
    "home": ("Kind of home", ["flat", "house"]),
    "education": ("Householder's education", ["school", "college", "degree"]),
}
HEALTH = [
    Measure("sbp", "Systolic blood pressure, mmHg", 132, 15),
    Measure("pulse", "Resting pulse, beats a minute", 74, 11),
    Measure("waist", "Waist, cm", 95, 12),
]
SCALES = ["deprivation", "isolation", "stress", "workload"]


def draw_survey(rng):
    study, answer = (
        Study("A simulated survey has a row for each household.", rng),
        pick(rng, ANSWERS),
    )
    names, effects = rng.permutation(list(CLASSES)).tolist(), []
    for name in names:
        meaning, levels = CLASSES[name]
        level = rng.choice(
            len(levels), ROWS, p=rng.dirichlet([12] * len(levels)) / 2 + 0.5 / len(levels)
        )
        study.add(name, f"{meaning}: {', '.join(levels)}", np.array(levels)[level])
        effects.append(np.linspace(-1, 1, len(levels))[level])
    y, classes, linked = answer.name, names[:2], effects[0] + effects[1]
    study.measure(answer, rng.normal(0.7 * linked + 0.3 * effects[2]))
    study.hide(y, -0.7 + pick(rng, [-0.7, 0.7]) * linked)
    study.keep(y, *names)
    task = f"""
        Some households did not give `{y}`. The other columns come from a register, and are
        complete. Assume that nonresponse depends on `{classes[0]}` and `{classes[1]}`, and on
        nothing else. Make a weighting class for each combination of those two variables.

        Find the observed mean of `{y}`, its mean after the weighting-class adjustment, and the mean
        that this adjustment implies for the nonrespondents alone.

        Give `answer = [observed, adjusted, nonrespondents]`, to two decimal places.
        """
    return Version(study.task(task), study.people, {"y": y, "classes": classes})


def class_means(data, y, classes):
    predicted = data.groupby(classes)[y].transform("mean")
    return [data[y].mean(), predicted.mean(), predicted[data[y].isna()].mean()]


def one_variable(which):
    return lambda data, y, classes: class_means(data, y, classes[which])


def equal_classes(data, y, classes):
    observed, adjusted = data[y].mean(), data.groupby(classes)[y].mean().mean()
    return [observed, adjusted, observed + (adjusted - observed) / data[y].isna().mean()]


def draw_visits(rng):
    trial = randomised_trial(rng, last=pick(rng, [4, 5]))
    study, columns, code = trial.study, trial.columns, pick(rng, [-9, -99, 999])
    trial.drop_out(level=rng.uniform(-2.8, -2.2))
    for name in columns[1:]:
        study.hide(name, rng.uniform(-3.2, -2.4))
        spoilt = study.draw(-3) & study.people[name].notna()
        study.people.loc[spoilt, name] = code
    split = pick(rng, columns[-2:])
    task = f"""
        A missed visit is empty. If a patient came but gave no score, the clinic typed {code}.
        Both are missing values. Find

        1. the proportion of patients who are complete cases;
        2. the proportion of patients who have at least one intermittent missing value;
        3. the standardised difference in `{columns[0]}`, as in lesson 1.2: patients who lack
           `{split}` minus those who have it.

        Give `answer = [complete, intermittent, difference]`, to three decimal places.
        """
    return Version(
        study.task(task), study.people, {"columns": columns, "code": code, "split": split}
    )


def describe_visits(data, columns, code, split):
    scores = data[columns].replace(code, np.nan)
    seen_later = scores.bfill(axis="columns").notna()
    intermittent = (scores.isna() & seen_later).any(axis="columns")
    lacks, has = (
        scores.loc[rows, columns[0]] for rows in (scores[split].isna(), scores[split].notna())
    )
    difference = (lacks.mean() - has.mean()) / np.sqrt((lacks.var() + has.var()) / 2)
    return [scores.notna().all(axis="columns").mean(), intermittent.mean(), difference]


def code_overlooked(data, columns, code, split):
    return describe_visits(data, columns, np.nan, split)


def dropout_counted(data, **facts):
    complete, _, difference = describe_visits(data, **facts)
    return [complete, 1 - complete, difference]


def groups_reversed(data, **facts):
    return np.multiply(describe_visits(data, **facts), [1, 1, -1])


def draw_graph(rng):
    study, outcome = (
        Study("A simulated health survey has a row for each adult.", rng),
        pick(rng, HEALTH),
    )
    y, names, count = outcome.name, rng.permutation(SCALES).tolist(), pick(rng, [1, 2, 3])
    causes, colliders = names[:count], names[count:]
    u1, u2 = rng.normal(size=(2, ROWS))
    arrows = [f"U1 -> {y}", f"U2 -> R_{y}"]
    for name in names:
        z = rng.normal(u1 + u2, 0.7) if name in colliders else rng.normal(size=ROWS)
        study.measure(Measure(name, f"Score for {name}, points", 20, 5), z)
        ends = [("U1", name), ("U2", name)] if name in colliders else [(name, y), (name, f"R_{y}")]
        arrows += [f"{start} -> {end}" for start, end in ends]
    common = sum(study.standard(name) for name in causes) / np.sqrt(count)
    study.measure(outcome, rng.normal(common + u1, 0.6))
    study.hide(y, -0.6 + pick(rng, [-1, 1]) * (common + 1.3 * u2))
    study.keep(y, *names)
    listed = ", ".join(rng.permutation(arrows))
    task = f"""
        Only `{y}` is incomplete. The investigators agree on this missingness graph, in which `U1`
        and `U2` were not measured:

        `{listed}`

        Exactly one set of the four scores d-separates `{y}` from `R_{y}`. Find it. Then recover the
        mean of `{y}` in everyone, from a linear regression on those scores with no interactions.

        Give `answer = [observed_mean, recovered_mean]`, to two decimal places.
        """
    return Version(study.task(task), study.people, {"y": y, "causes": causes})


def recovered_mean(data, y, causes):
    intercept, *slopes = md.listwise(f"{y} ~ {' + '.join(causes)}", data).params
    return [data[y].mean(), intercept + data[causes].mean() @ slopes]


def every_score(data, y, causes):
    return recovered_mean(data, y, SCALES)


def colliders_alone(data, y, causes):
    return recovered_mean(data, y, [name for name in SCALES if name not in causes])


def respondents_alone(data, y, causes):
    return recovered_mean(data.dropna(), y, causes)


ONE_VARIABLE = (
    "Your classes use only one of the two variables. Within such a class, respondents and "
    "nonrespondents still differ in the other, so part of the bias remains."
)

QUESTIONS = [
    Assessment(
        "A1-weighting-classes",
        "Correct a survey for nonresponse",
        draw_survey,
        class_means,
        "Each class's respondents represent its nonrespondents, so each class mean counts once for "
        "every household that was asked. The error of the observed mean is then the proportion "
        "missing, times the difference between the observed mean and your third number.",
        [
            Mistake(one_variable(0), ONE_VARIABLE),
            Mistake(one_variable(1), ONE_VARIABLE),
            Mistake(
                equal_classes,
                "You gave every class the same weight. Weight each class mean by the number of "
                "households that were asked in that class.",
            ),
        ],
        tolerance=0.011,
    ),
    Assessment(
        "A1-patterns",
        "Describe the missing visits",
        draw_visits,
        describe_visits,
        "Codes must become NaN before anything is counted. A missing value is intermittent if the "
        "patient has a score at a later visit. The standardised difference shows that patients "
        "who lack the score tended to be worse at baseline, which is evidence against MCAR.",
        [
            Mistake(
                code_overlooked,
                "You counted the clinic's code as a real score. Replace it with NaN first.",
            ),
            Mistake(
                dropout_counted,
                "Your second number counts every incomplete patient. A missing value is "
                "intermittent only if the patient has a score at a later visit.",
            ),
            Mistake(
                groups_reversed,
                "The standardised difference has the wrong sign. Subtract the mean of those who "
                "have the score from the mean of those who lack it.",
            ),
        ],
        tolerance=[0.001, 0.001, 0.002],
    ),
    Assessment(
        "A1-graph",
        "Recover a mean from a missingness graph",
        draw_graph,
        recovered_mean,
        "A common cause of the outcome and its missingness opens a path, which conditioning "
        "blocks. Each other score is a collider, whose path is blocked until you condition on it. "
        "So fit the regression on the common causes, and average its predictions over everyone.",
        [
            Mistake(
                every_score,
                "You adjusted for all four scores. At least one is a collider between `U1` and "
                "`U2`. Conditioning on it opens a path from the outcome to its missingness.",
            ),
            Mistake(
                colliders_alone,
                "You adjusted for the colliders, whose paths were already blocked. Adjust for the "
                "scores that have an arrow to the outcome and an arrow to its missingness node.",
            ),
            Mistake(
                respondents_alone,
                "Your recovered mean is the observed mean. Fit the regression to the complete "
                "cases, but average its predictions over everyone.",
            ),
        ],
        tolerance=0.011,
    ),
    Written(
        "A1-assumption",
        "The adjustment assumes that, within each class, nonrespondents have the same mean as "
        "respondents. That holds if the answers are MAR given the two variables. My adjusted mean "
        "differs from the observed mean because the classes with low response have unusual values, "
        "and they now count in proportion to their size.\n"
        "The colleague is wrong. Response rates that differ between classes are evidence against "
        "MCAR, but MAR and MNAR can give exactly the same observed data. If, within a class, "
        "households with high values answer less often, the data are MNAR and my adjusted mean is "
        "too low. To check that I would need information from outside the file, such as answers "
        "from a random sample of the nonrespondents.",
        [
            "States the assumption: MAR given the two variables or, within a class, the same mean "
            "for respondents and nonrespondents.",
            "Explains the change in the mean: the classes differ in both their response rates and "
            "their means.",
            "Says that the difference in response rates refutes MCAR, but cannot tell MAR from "
            "MNAR.",
            "Gives an MNAR mechanism, with the right direction of bias for that mechanism.",
        ],
        prompt="Return to your survey in the first problem. What does the adjustment assume, and "
        "why does it change the mean? A colleague says: “Response rates differ between the "
        "classes, so we have shown that the data are MAR.” Reply, and describe one mechanism under "
        "which your adjusted mean would be biased, saying in which direction. Write about 120 "
        "words.",
    ),
]
