"""The assessment for module 5."""

import numpy as np

import mdteach as md
from mdteach.datasets.assessed import cross_section, pick, randomised_trial
from mdteach.grading import Assessment, Mistake, Version, Written


def draw_regression(rng):
    study, (y, x, z, group, earlier) = cross_section(rng)
    other, sign = pick(rng, [z, group, earlier]), pick(rng, [-1, 1])
    study.hide(
        x, -0.4 + sign * (rng.uniform(0.9, 1.15) * study.standard(y) + 0.3 * study.standard(other))
    )
    study.keep(y, x, z, group, earlier)
    formula = f"{y} ~ {x} + {pick(rng, [z, group])}"
    task = f"""
        You want the slope of `{x}` in `{formula}`. The log odds that `{x}` is
        observed are linear in `{y}` and `{other}`, and depend on nothing else. Fit that
        response model, and use inverse probability weighting, with no truncation or stabilising.

        Find the slope, its standard error, and the effective n of the weights. Use the stacked
        sandwich standard error, which allows for the weights having been estimated, with no
        small-sample correction (`se="stacked"`).

        Give `answer = [slope, standard_error, effective_n]`. Use four decimal places, except for
        the effective n, which needs only one.
        """
    facts = {"formula": formula, "term": x, "response": f"{y} + {other}"}
    return Version(study.task(task), study.people, facts)


def weighted_slope(data, formula, term, response, se="stacked"):
    fit = md.ipw(formula, data, response=response, se=se)
    return [fit.params[term], fit.bse[term], fit.effective_n]


def outcome_left_out(data, response, **facts):
    return weighted_slope(data, response=response.split(" + ")[1], **facts)


def no_weights(data, formula, term, response):
    fit = md.listwise(formula, data)
    return [fit.params[term], fit.bse[term], fit.nobs]


def draw_mean(rng):
    study, (y, x, z, *_) = cross_section(rng)
    curve = np.minimum(study.standard(x) ** 2, 4) - 1
    study.people[y] = (study.people[y] + rng.uniform(3, 5) * (study.standard(x) ** 2 - 1)).round()
    study.hide(y, -0.6 + 0.4 * curve + pick(rng, [-0.7, 0.7]) * study.standard(z))
    study.keep(y, x, z)
    line = f"{x} + {z}"
    response, outcome = pick(rng, [(f"{line} + I({x}**2)", line), (line, f"{line} + I({x}**2)")])
    task = f"""
        You want the mean of `{y}` in everyone, and you assume MAR given the other two columns. The
        analysis plan has a logistic response model with the terms `{response}`, and a linear
        outcome model with the terms `{outcome}`. Fit the outcome model without weights.

        Estimate the mean in three ways, as in lesson 5.3:

        1. as the weighted mean of the complete cases (IPW);
        2. as the mean of the outcome model's predictions;
        3. by augmented inverse probability weighting (AIPW).

        Give `answer = [ipw, prediction, aipw]`, to two decimal places.
        """
    return Version(
        study.task(task), study.people, {"y": y, "response": response, "outcome": outcome}
    )


def three_means(data, y, response, outcome):
    return [
        md.ipw(f"{y} ~ 1", data, response=response).params.iloc[0],
        md.listwise(f"{y} ~ {outcome}", data).predict(data)["estimate"].mean(),
        md.aipw(f"{y} ~ 1", data, response=response, outcome=outcome).params.iloc[0],
    ]


def models_exchanged(data, y, response, outcome):
    return three_means(data, y, outcome, response)


def predicted_for_respondents(data, y, **models):
    ipw, _, aipw = three_means(data, y, **models)
    return [ipw, data[y].mean(), aipw]


def two_averaged(data, **facts):
    ipw, prediction, _ = three_means(data, **facts)
    return [ipw, prediction, (ipw + prediction) / 2]


def draw_dropout(rng):
    trial = randomised_trial(rng, last=pick(rng, [3, 4]))
    trial.drop_out(level=-1.9)
    study, score = trial.study, trial.score
    words, dropout = pick(
        rng,
        [
            ("the last score and the arm", f"lag({score}) + treated"),
            ("the last score, the arm and their interaction", f"lag({score}) * treated"),
            (
                "the last score, the arm and the visit as a category",
                f"lag({score}) + treated + C(visit)",
            ),
        ],
    )
    task = f"""
        Patients dropped out, more often after a bad score. Fit one logistic model for staying, over
        all the visits after baseline. Its predictors are {words}. Then fit
        `{score} ~ treated * visit` to all the visits, baseline included, by weighted GEE with visit
        weights and an independence working correlation.

        Find the slope in the control arm, what treatment adds to that slope, and the largest
        weight. `md.to_long(data, "{score}")` gives the long form, with the new columns `id` and
        `visit`.

        Give `answer = [control_slope, treatment_effect, largest_weight]`, to three decimal places.
        """
    return Version(study.task(task), study.people, {"score": score, "dropout": dropout})


def gee(data, score, **options):
    long = md.to_long(data, score)
    return md.gee(f"{score} ~ treated * visit", long, subject="id", time="visit", **options)


def weighted_gee(data, score, dropout, weights="visit"):
    fit = gee(data, score, dropout=dropout, weights=weights)
    return [*fit.params[["visit", "treated:visit"]], fit.weights.max(axis=None)]


def not_multiplied(data, score, dropout):
    weights = gee(data, score, dropout=dropout).weights
    one_step = (weights / weights.shift(axis="columns", fill_value=1)).to_numpy()
    long = md.to_long(data, score).assign(stay=1 / one_step.ravel().clip(1)).dropna()
    fit = md.ipw(f"{score} ~ treated * visit", long.drop(columns="id"), probabilities="stay")
    return [*fit.params[["visit", "treated:visit"]], np.nanmax(one_step)]


def weights_unused(data, score, dropout):
    return [
        *gee(data, score).params[["visit", "treated:visit"]],
        weighted_gee(data, score, dropout)[2],
    ]


QUESTIONS = [
    Assessment(
        "A5-regression",
        "Weight a regression with an incomplete predictor",
        draw_regression,
        weighted_slope,
        "Each complete case is weighted by one over its fitted probability of being complete. The "
        "response model needs the outcome, because that is what biases the complete cases. Unequal "
        "weights make the effective n smaller than the number of complete cases.",
        [
            Mistake(
                outcome_left_out,
                "Your response model lacks the outcome. It is fully observed here, and missingness "
                "depends on it, so weights without it leave the bias.",
            ),
            Mistake(
                lambda data, **facts: weighted_slope(data, **facts, se="model"),
                "The weights are right, but that is the model-based standard error of weighted "
                "least squares. It treats a row with a large weight as a precise measurement.",
            ),
            Mistake(
                lambda data, **facts: weighted_slope(data, **facts, se="robust"),
                "The weights are right, and that standard error is valid. But it has the library's "
                "small-sample correction, and the task asks for the plain stacked sandwich.",
            ),
            Mistake(
                no_weights,
                "Those are the results of listwise deletion. Weight each complete case by one over "
                "its fitted probability of being complete.",
            ),
        ],
        tolerance=[0.0006, 0.0003, 0.11],
    ),
    Assessment(
        "A5-augmented",
        "A doubly robust mean",
        draw_mean,
        three_means,
        "AIPW is the mean prediction, plus the sum of the weighted residuals divided by the number "
        "of people. In these data both the outcome and the log odds of responding are curved. AIPW "
        "is usually close to whichever of the other two estimates has the curve in its model.",
        [
            Mistake(
                models_exchanged,
                "You exchanged the two models. The response model predicts who is observed, and "
                "the outcome model predicts their values.",
            ),
            Mistake(
                predicted_for_respondents,
                "Your second number is the observed mean. Fit the outcome model to the complete "
                "cases, but average its predictions over everyone.",
            ),
            Mistake(
                two_averaged,
                "AIPW is not the average of the other two estimates. It corrects the mean "
                "prediction with the weighted residuals.",
            ),
        ],
        tolerance=0.011,
    ),
    Assessment(
        "A5-dropout",
        "Weighted GEE for a trial with dropout",
        draw_dropout,
        weighted_gee,
        "The model for staying is fitted to those who attended the visit before. A visit's weight "
        "is one over the product of the probabilities of staying, up to that visit. With an "
        "independence working correlation, the last step is weighted least squares.",
        [
            Mistake(
                not_multiplied,
                "Each of your weights uses one probability of staying. To be seen at a visit, a "
                "patient must stay at every visit up to it, so multiply the probabilities.",
            ),
            Mistake(
                lambda data, **facts: weighted_gee(data, **facts, weights="subject"),
                "Those are subject weights, with one weight for all of a patient's visits. The "
                "task asks for visit weights, which vary far less.",
            ),
            Mistake(
                weights_unused,
                "The weights are right, but your slopes are those of plain GEE. Use the weights in "
                "the regression.",
            ),
        ],
        tolerance=[0.002, 0.002, 0.011],
    ),
    Written(
        "A5-two-models",
        "Doubly robust means that AIPW is consistent if either the response model or the outcome "
        "model is correctly specified. We need not know which. If both are wrong, it can be as "
        "biased as the other two estimates.\n"
        "It still needs MAR given the two predictors, so it does not correct for MNAR. It also "
        "needs positivity: every kind of person must have some probability of being observed.\n"
        "To check the response model, I would look at the largest weights, and compare the "
        "weighted complete cases with the whole sample, in each predictor and its square. To check "
        "the outcome model, I would plot its residuals against each predictor. No such check can "
        "confirm MAR.",
        [
            "Says that AIPW is consistent if at least one of the two models is right, and can be "
            "biased if both are wrong.",
            "Says that it still needs MAR and positivity.",
            "Gives a check of the response model: the spread of the weights, balance or "
            "calibration.",
            "Gives a check of the outcome model, such as a plot of residuals against a predictor.",
        ],
        prompt="A colleague reads your results for the second problem, and says: “AIPW is doubly "
        "robust, so it is unbiased whatever the reason for the missing values, and there is "
        "nothing to check.” Reply. Say what double robustness does guarantee, what it still "
        "assumes, and how you would check each model. Write about 110 words.",
    ),
]
