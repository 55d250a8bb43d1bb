"""Exercises for module 2."""

import numpy as np
import pandas as pd

import mdteach as md
from mdteach.grading import Choice, Function, Mistake, Number, Option, Written


def score(estimates, errors, truth):
    margin = 1.96 * errors
    covers = np.abs(estimates - truth) <= margin
    return estimates.mean() - truth, covers.mean(), 2 * margin.mean()


def score_with(position, measure):
    """A version of `score` that gets one of its three measures from `measure`."""

    def scored(estimates, errors, truth):
        measures = list(score(estimates, errors, truth))
        measures[position] = measure(estimates - truth, errors)
        return measures

    return scored


def study_results(rng):
    truth, n = rng.uniform(0.5, 2), rng.integers(200, 400)
    return rng.normal(truth + rng.uniform(-0.1, 0.1), 0.2, n), rng.uniform(0.1, 0.2, n), truth


def stochastic_fill(z, x, rng):
    missing = np.isnan(z)
    slope, intercept = np.polyfit(x[~missing], z[~missing], 1)
    predicted = intercept + slope * x
    sigma = np.sqrt(np.sum((z - predicted)[~missing] ** 2) / ((~missing).sum() - 2))
    return np.where(missing, predicted + rng.normal(0, sigma, len(z)), z)


def fitted_line(z, x):
    """Everyone's prediction, and the residual SD."""
    seen = ~np.isnan(z)
    # In closed form, since each verdict on a function fits this line thousands of times.
    x = x - x[seen].mean()
    predicted = z[seen].mean() + x * (x[seen] @ z[seen]) / (x[seen] @ x[seen])
    residuals = (z - predicted)[seen]
    return predicted, np.sqrt(residuals @ residuals / (len(residuals) - 2))


def filling_with(noise):
    """A version of `stochastic_fill` that adds `noise(z, sigma, rng)` to the predictions."""

    def fill(z, x, rng):
        predicted, sigma = fitted_line(z, x)
        return np.where(np.isnan(z), predicted + noise(z, sigma, rng), z)

    return fill


def redraw_everyone(z, x, rng):
    return rng.normal(*fitted_line(z, x))


def incomplete_pair(rng):
    """A variable with more missing values where its predictor is high. No two values are equal."""
    x, sigma = rng.normal(10, 2, 150), rng.uniform(2.5, 4)
    z = rng.uniform(0, 20) + rng.choice([-0.7, 0.7]) * sigma * x + rng.normal(0, sigma, 150)
    return np.where(rng.random(150) < np.where(x > 10, 0.4, 0.15), np.nan, z), x


def few_observed(rng):
    """So few rows to learn from that the divisor of the residual variance matters."""
    x, sigma = np.append(np.arange(4.0, 18, 2), rng.normal(12, 2, 140)), rng.uniform(2.5, 4)
    z = rng.uniform(0, 20) + rng.choice([-0.7, 0.7]) * sigma * x
    z[:7] += sigma * np.array([1, -1, -1, 1, 1, -1, 0]) * rng.uniform(0.9, 1.1, 7)
    z[7:], order = np.nan, rng.permutation(len(x))
    return z[order], x[order]


def dividing_by(rows):
    """A version of `stochastic_fill` whose residual variance has this divisor, in place of 5."""
    return filling_with(lambda z, sigma, rng: rng.normal(0, sigma * np.sqrt(5 / rows), len(z)))


def altered(filled, z):
    """The share of the observed values that were changed."""
    return 1 - np.isclose(filled, z)[~np.isnan(z)].mean()


def scatter_about_the_line(filled, z, x):
    predicted, sigma = fitted_line(z, x)
    gap = np.isnan(z)
    noise = (filled - predicted)[gap] / sigma
    return noise.mean(), noise.std(), (noise * (x[gap] - x[gap].mean())).mean(), altered(filled, z)


def hot_deck(z, x, k, rng):
    missing, filled = np.isnan(z), z.copy()
    for i in np.flatnonzero(missing):
        nearest = np.argsort(np.abs(x[~missing] - x[i]))[:k]
        filled[i] = rng.choice(z[~missing][nearest])
    return filled


def donating(pick, distance=np.abs):
    """A version of `hot_deck` in which `pick` chooses from each row's donors, nearest first."""

    def fill(z, x, k, rng):
        gap, filled = np.isnan(z), z.copy()
        filled[gap] = pick(z[~gap][np.argsort(distance(x[~gap] - x[gap, None]))], k, rng)
        return filled

    return fill


def one_of_the_first(donors, k, rng):
    return donors[np.arange(len(donors)), rng.integers(k, size=len(donors))]


def which_donors(filled, z, x, k):
    """How the donors rank by distance, and the share of the filled values that are borrowed."""
    gap = np.isnan(z)
    mismatch = np.abs(z[~gap] - filled[gap, None])
    distance = np.abs(x[~gap] - x[gap, None])
    chosen = np.take_along_axis(distance, mismatch.argmin(axis=1)[:, None], axis=1)
    rank = (distance < chosen).sum(axis=1)
    borrowed = np.mean(mismatch.min(axis=1) < 1e-9)
    return rank.mean(), rank.std(), borrowed, altered(filled, z), filled[gap].mean()


def pressure_slopes(women):
    model = "TotChol ~ Age + Pulse + BPSysAve"
    fits = [
        md.listwise(model, women),
        md.single(model, women, method="mean"),
        md.single(model, women, method="regression"),
    ]
    return [10 * fit.params["BPSysAve"] for fit in fits]


def final_mean(visits):
    ordered = visits.sort_values(["id", "month"])
    carried = ordered.groupby("id")["y"].ffill()
    return carried[ordered["month"] == ordered["month"].max()].mean()


def mean_at_the_end(visits, scores):
    return scores[visits["month"] == visits["month"].max()].mean()


def shuffled_visits(rng):
    """A trial in no order, with dropout, skipped visits and three patients never measured."""
    visits = md.datasets.trial(60, rng=rng)
    skipped = rng.random(len(visits)) < 0.1
    visits.loc[skipped | visits["id"].isin([10, 25, 40]), "y"] = np.nan
    return (visits.sample(frac=1, random_state=rng).reset_index(drop=True),)


def coffee_slope(people):
    known = people[people["smoking"] != "refused"]
    return md.listwise("pressure ~ coffee + smoking", known).params["coffee"]


def coffee_drinkers(rng):
    smokes = rng.random(300) < 0.4
    refused = rng.random(300) < np.where(smokes, 0.5, 0.3)
    columns = {
        "pressure": rng.normal(120 + 10 * smokes, 8),
        "coffee": rng.poisson(1 + 3 * smokes),
        "smoking": np.where(refused, "refused", np.where(smokes, "yes", "no")),
        "income": np.where(rng.random(300) < 0.3, np.nan, rng.lognormal(3.5, 0.5, 300)),
    }
    return (pd.DataFrame(columns),)


QUESTIONS = [
    Choice(
        "2-listwise",
        "You regress birth weight on the mother's age and smoking, and the model is right. Smoking "
        "has missing values. In which case should you expect listwise deletion to bias the "
        "coefficients?",
        [
            Option(
                "Smokers are more likely than non-smokers to skip the question.",
                "That is MNAR, but it depends only on a predictor in the model. Mothers of a given "
                "age and smoking status who remain still have typical babies.",
            ),
            Option(
                "Young mothers are more likely than older ones to skip the question.",
                "Age is in the model. You have fewer young mothers, but those you have are typical "
                "of their age.",
            ),
            Option(
                "The question is asked after the birth, and less often if the baby is small.",
                "Being complete depends on the outcome, given the predictors. This case is MAR and "
                "biased, while skipping by smokers is MNAR and harmless to the coefficients.",
                correct=True,
            ),
            Option(
                "A random half of the forms were printed without the question.",
                "That is MCAR. Losing half the rows widens the intervals, but does not move the "
                "estimates on average.",
            ),
        ],
        [
            "The labels MCAR, MAR and MNAR do not settle this.",
            "Take mothers of the same age and smoking status. In which case do the complete ones "
            "have different birth weights from the rest?",
        ],
    ),
    Choice(
        "2-read-study",
        "Four methods were each run on 1,000 simulated studies. Which one would you use?",
        [
            Option(
                "Method A.",
                "It is unbiased, but compare its standard error with its SD. Its intervals are "
                "short only because they are wrong.",
            ),
            Option(
                "Method B.",
                "It has the smallest SD, but its bias is twice that SD. Half of its intervals "
                "miss.",
            ),
            Option(
                "Method C.",
                "It is valid, but is it the only valid one? With 1,000 studies, coverage has a "
                "Monte Carlo error of 0.7 points.",
            ),
            Option(
                "Method D.",
                "C and D are both valid: 94.4% is within one Monte Carlo error of 95%. Of the "
                "two, D is the more efficient.",
                correct=True,
            ),
        ],
        [
            "Judge bias and coverage first, and width second.",
            "How far from 95% can a valid method's coverage be in 1,000 studies?",
        ],
    ),
    Number(
        "2-pairwise",
        1.24,
        "The slopes are 1.2 and 1.0, so R² = 1.2 × 0.7 + 1.0 × 0.4 = 1.24. No data set can have "
        "that, since it means a negative residual variance. Each correlation is possible alone, "
        "but they come from different rows and cannot all hold together: their matrix is not "
        "positive definite.",
        [
            Mistake(
                0.65,
                "That adds the squared correlations, which works only for uncorrelated predictors.",
            ),
            Mistake(0.37 / 0.75, "Check the signs. The correlation of the predictors is negative."),
            Mistake(0.93, "Each slope has a denominator. It seems to have been left out."),
            Mistake(1.0, "A real R² cannot exceed 1, but report what the formula gives."),
        ],
        [
            "Both slopes have the denominator 1 − 0.25.",
            "The first numerator is 0.7 − (−0.5) × 0.4. The result will look strange.",
        ],
    ),
    Choice(
        "2-indicator",
        "Smoking confounds the link between coffee and blood pressure, and a random 30% of smoking "
        "values are lost. An analyst adds a 'missing' category to smoking. To be safe, she also "
        "gives that category a coffee slope of its own. What is the main coffee slope, shared by "
        "the known smokers and non-smokers?",
        [
            Option(
                "A blend of the adjusted and unadjusted slopes, so it is still confounded.",
                "That is what happens when all three categories share one slope. Here the mixed "
                "category has been given its own.",
            ),
            Option(
                "The slope that listwise deletion gives, so the extra rows add nothing to it.",
                "The incomplete rows have their own intercept and slope, so they are fitted apart "
                "from the rest. This modified indicator method removes the bias by removing their "
                "contribution. Their own slope is still confounded.",
                correct=True,
            ),
            Option(
                "An unbiased slope, and a more precise one than listwise deletion gives.",
                "To add precision, the incomplete rows would have to influence this slope. Change "
                "their blood pressures: which coefficients move?",
            ),
            Option(
                "The slope with no adjustment for smoking, so it is fully confounded.",
                "That describes the slope within the 'missing' category. In the other rows smoking "
                "is known, and the model adjusts for it.",
            ),
        ],
        [
            "Write out the fitted line for an incomplete row, and for a complete one.",
            "The incomplete rows are free to have any intercept and any slope. What do they then "
            "tell you about the other rows' slope?",
        ],
    ),
    Number(
        "2-mean-imputation",
        np.sqrt(15 * 12**2 / 24) / 5,
        "The sum of squares stays at 15 × 144 = 2,160, so the SD falls to √(2160 / 24) = 9.49 and "
        "the standard error to 9.49 / 5 = 1.90. The valid one is 12 / 4 = 3. The estimate has not "
        "changed at all, yet its standard error has shrunk by over a third.",
        [
            Mistake(
                3.0,
                "That is the valid standard error, from the 16 readings. The software believes "
                "that it has 25.",
            ),
            Mistake(
                2.4,
                "The sample size is right, but the SD changes too. How far are the filled values "
                "from the mean?",
            ),
            Mistake(np.sqrt(90), "That is the SD of the filled column. One step remains."),
            Mistake(
                1.92,
                "Close. An SD divides the sum of squares by n − 1, both before and after filling.",
            ),
        ],
        [
            "Recover the sum of squared deviations from the SD of the 16 readings.",
            "The filled values add nothing to that sum, but they do add to n.",
        ],
    ),
    Function(
        "2-stochastic",
        stochastic_fill,
        few_observed,
        "The prediction keeps the relation with x, and the noise keeps the spread about it. The "
        "filled data now look like real data. Whether they should be analysed like real data is "
        "the subject of problem 10.",
        [
            Mistake(
                filling_with(lambda z, sigma, rng: 0),
                "Your filled values lie exactly on the line. That is regression imputation: the "
                "noise is missing.",
            ),
            Mistake(
                filling_with(lambda z, sigma, rng: rng.normal(0, np.nanstd(z), len(z))),
                "Your noise has the SD of z itself. The line already explains part of that spread.",
            ),
            Mistake(
                filling_with(lambda z, sigma, rng: rng.normal(0, sigma**2, len(z))),
                "`rng.normal` takes an SD, and you have given it a variance.",
            ),
            Mistake(
                filling_with(lambda z, sigma, rng: rng.normal(0, 1, len(z))),
                "Your noise has an SD of 1, whatever the data. Scale it to match the residuals.",
            ),
            Mistake(
                filling_with(lambda z, sigma, rng: rng.normal(0, sigma)),
                "Every missing value gets the same noise. Draw a separate value for each.",
            ),
            Mistake(
                redraw_everyone,
                "The observed values have been replaced too. Replace only the missing ones.",
            ),
        ],
        [
            "With `seen = ~np.isnan(z)`, `np.polyfit(x[seen], z[seen], 1)` gives the slope and "
            "then "
            "the intercept.",
            "The residuals are the observed values minus their predictions. Divide their sum of "
            "squares by their number minus 2, and take the square root.",
            "`rng.normal(0, sigma, size)` draws the noise.",
        ],
        summary=scatter_about_the_line,
        also_right=[dividing_by(6), dividing_by(7)],
    ),
    Function(
        "2-hot-deck",
        hot_deck,
        lambda rng: (*incomplete_pair(rng), int(rng.integers(3, 8))),
        "Every filled value is one that somebody really had, so none is impossible, and you "
        "assumed no normal errors. A small k reuses the same few donors where they are scarce. A "
        "large k borrows from people who are less alike, which weakens the relation with x.",
        [
            Mistake(
                donating(lambda donors, k, rng: donors[:, 0]),
                "You always take the very nearest donor. Choose at random among the nearest k.",
            ),
            Mistake(
                donating(lambda donors, k, rng: donors[:, :k].mean(axis=1)),
                "You have averaged the donors, which removes much of the spread. Borrow one "
                "donor's value.",
            ),
            Mistake(
                donating(lambda donors, k, rng: one_of_the_first(donors, donors.shape[1], rng)),
                "Your donors come from all the observed rows. Only the k nearest in x should be "
                "eligible.",
            ),
            Mistake(
                donating(one_of_the_first, distance=np.positive),
                "Your donors are the rows with the lowest x. A distance needs an absolute value.",
            ),
        ],
        [
            "Set aside the x and z of the observed rows. Then loop over "
            "`np.flatnonzero(np.isnan(z))`.",
            "`np.argsort(distances)[:k]` gives the positions of the k smallest distances.",
            "Those are positions among the observed rows, so use them on the observed z. "
            "`rng.choice` picks one value.",
        ],
        summary=which_donors,
    ),
    Function(
        "2-nhanes",
        pressure_slopes,
        lambda rng: (md.datasets.nhanes(rng=rng, missing="heavy"),),
        "The true slope is 0.076. Over repeated samples, listwise deletion and mean imputation "
        "fall short of it, because women with high cholesterol are the ones who lack a reading. "
        "In the sample above, sampling error hides that. Regression imputation overshoots: it "
        "predicts "
        "pressure from cholesterol with no scatter, and the analysis then rediscovers that link.",
        [
            Mistake(
                lambda women: np.divide(pressure_slopes(women), 10),
                "Those slopes are for 1 mmHg. Give them for 10 mmHg.",
            ),
            Mistake(
                lambda women: pressure_slopes(women.dropna()),
                "Calling `dropna` first leaves nothing to impute, and also loses women who lack "
                "only BMI. Pass the data as they are.",
            ),
            Mistake(
                lambda women: np.array(pressure_slopes(women))[[0, 2, 1]],
                "The two imputation methods are the wrong way round.",
            ),
        ],
        [
            "You need `md.listwise(model, women)` once, and `md.single(model, women, method=...)` "
            "twice.",
            'The methods are called "mean" and "regression". A result\'s `params["BPSysAve"]` is '
            "the slope for 1 mmHg.",
        ],
    ),
    Function(
        "2-locf",
        final_mean,
        shuffled_visits,
        "`ffill` knows nothing of patients or of time: it copies from the row above. The code is "
        "now right, but the method is still flawed. Its 'final' mean blends all the months, so it "
        "is biased when scores change over time, even under MCAR.",
        [
            Mistake(
                lambda visits: mean_at_the_end(visits, visits["y"].ffill()),
                "Each missed visit still takes whatever is in the row above, from any patient and "
                "any "
                "month.",
            ),
            Mistake(
                lambda visits: mean_at_the_end(visits, visits.groupby("id")["y"].ffill()),
                "Values now stay within a patient, but the rows are not in time order, so the row "
                "above need not be the latest visit.",
            ),
            Mistake(
                lambda visits: mean_at_the_end(
                    visits, visits.sort_values(["id", "month"])["y"].ffill()
                ),
                "The order is right, but a patient who was never measured inherits the score of "
                "the patient before.",
            ),
            Mistake(
                lambda visits: visits.groupby("id")["y"].last().mean(),
                "`last` takes a patient's last row with a score. The rows are not in time order, "
                "so that need not be the latest visit.",
            ),
            Mistake(
                lambda visits: mean_at_the_end(visits, visits["y"]),
                "That is the mean of those seen at the last month. Nothing has been carried "
                "forward.",
            ),
        ],
        [
            "Look at `visits.head()`. Whose score is in the row above a missed visit, and from "
            "when?",
            "There are two faults. `sort_values` fixes one and `groupby` the other.",
        ],
    ),
    Choice(
        "2-your-coverage",
        "X2 is missing more often when Y is high. You fill it once with your `stochastic_fill`, "
        "predicting from Y, and regress Y on the filled X2 with the usual standard errors. The "
        "imputation model is right. What will a simulation show for the slope?",
        [
            Option(
                "Almost no bias, and coverage well below 95%.",
                "The draws have the right distribution, so the slope is about right. But the "
                "standard error counts them as measurements, and ignores the noise that they add "
                "and the uncertainty in the line that they came from.",
                correct=True,
            ),
            Option(
                "Almost no bias, and coverage close to 95%.",
                "The regression is told that it has 500 measured values of X2. Does it?",
            ),
            Option(
                "A slope that is too steep, because Y was used to fill X2.",
                "That happens when the filled values lie exactly on the line. With the right noise "
                "added, they are related to Y just as strongly as the real ones.",
            ),
            Option(
                "A slope that is too shallow, because noise was added to X2.",
                "Noise added to measured values would flatten it. This noise only restores the "
                "scatter that the predictions lack.",
            ),
        ],
        [
            "Think about the estimate and its standard error separately.",
            "Can the final regression tell a drawn value from a measured one?",
        ],
    ),
    Function(
        "2-refused",
        coffee_slope,
        coffee_drinkers,
        "The label 'refused' made a missing-value category, which left residual confounding. "
        "Smoking is MNAR here. But missingness depends only on a predictor in the model, so the "
        "complete cases are valid.",
        [
            Mistake(
                lambda people: md.listwise("pressure ~ coffee + smoking", people).params["coffee"],
                "That is the analyst's result. The category 'refused' still mixes smokers with "
                "non-smokers.",
            ),
            Mistake(
                lambda people: coffee_slope(people.replace({"smoking": {"refused": "no"}})),
                "Many of those who refused are smokers. Counting them as non-smokers leaves "
                "confounding.",
            ),
            Mistake(
                lambda people: coffee_slope(people.dropna()),
                "You also dropped people who lack only income, which is not in the model.",
            ),
            Mistake(
                lambda people: md.listwise("pressure ~ coffee", people).params["coffee"],
                "That slope is not adjusted for smoking at all.",
            ),
        ],
        [
            "The output says that every row was used. How did it treat those who refused?",
            "Given coffee and smoking, is refusing related to blood pressure? Apply the rule of "
            "lesson 2.1.",
        ],
    ),
    Written(
        "2-review",
        "Last observation carried forward assumes that memory stops declining when a patient "
        "leaves, which is not plausible in dementia. More patients left the drug arm, so more of "
        "them keep an early, better score. This favours the drug, and could produce your result "
        "even if the drug has no effect, so the analysis is not conservative. It also treats "
        "imputed scores as measurements, so the p-value ignores their uncertainty. Please report "
        "when and why patients left each arm, and use a method that is valid under MAR, with a "
        "sensitivity analysis for MNAR.",
        [
            "It says what LOCF assumes, and why that is not plausible here.",
            "It says that the bias favours the drug, because that arm has more early, better "
            "scores.",
            "It notes that imputed scores are treated as measurements.",
            "It asks for something specific: reasons for dropout by arm, or an analysis with more "
            "plausible assumptions.",
        ],
        [
            "Which arm has more scores that were carried forward?",
            "Is an early score better or worse than the one that it replaces?",
        ],
    ),
]

RETIRED = [
    Function(
        "2-score",
        score,
        study_results,
        "Read them in this order. Bias says whether the intervals are in the right place, and "
        "coverage whether they keep their promise. Width is a virtue only once the first two are "
        "right.",
        [
            Mistake(
                score_with(0, lambda off, errors: np.abs(off).mean()),
                "Your bias is the mean size of the errors. Keep their signs, so that errors in "
                "opposite directions cancel.",
            ),
            Mistake(
                score_with(0, lambda off, errors: -off.mean()),
                "Check the sign. Bias is the mean estimate minus the truth.",
            ),
            Mistake(
                score_with(1, lambda off, errors: np.mean(np.abs(off) <= 1.96 * off.std())),
                "Your intervals use the SD of all the estimates. Each study knows only its own "
                "standard error.",
            ),
            Mistake(
                score_with(1, lambda off, errors: np.mean(np.abs(off) <= 1.96 * errors.mean())),
                "Your intervals all use the mean standard error. Give each study its own.",
            ),
            Mistake(
                score_with(1, lambda off, errors: 100 * np.mean(np.abs(off) <= 1.96 * errors)),
                "Give the coverage as a share between 0 and 1.",
            ),
            Mistake(
                score_with(2, lambda off, errors: 1.96 * errors.mean()),
                "That is half the width. An interval reaches out on both sides.",
            ),
        ],
        [
            "Build arrays of the lower and upper ends of the intervals.",
            "`(lower <= truth) & (truth <= upper)` is an array of True and False. Its mean is a "
            "share.",
        ],
        tolerance=1e-4,
    ),
]
