"""Answers to the bank of assessments, from each task's words and rows, without mdteach.

Each function takes the task, with single spaces between its words, then the rows and a generator.
"""

import re
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import norm
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.tools.numdiff import approx_hess

ANSWERS = {}


def answers(name, decimals):
    """Register an answer, with the decimal places that its task asks for."""

    def register(function):
        ANSWERS[name] = function, decimals
        return function

    return register


def read(task, pattern):
    """The parts of the task that stand in the places of the pattern's @ signs."""
    found = re.search(re.escape(pattern).replace("@", "([^`]+?)"), task).groups()
    return found if len(found) > 1 else found[0]


def visits(task, data):
    return list(data.filter(regex=rf"^{read(task, 'It scores @ at')}\d$"))


def ols(formula, data):
    return smf.ols(formula, data).fit()


def propensity(data, column, terms):
    return smf.logit(f"seen ~ {terms}", data.assign(seen=1 * data[column].notna())).fit(disp=0)


def design(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


def normal_slopes(data, outcome, predictors):
    """The slopes from the joint normal of all the columns, fitted by EM."""
    z, mean, cov = data.to_numpy(float, copy=True), data.mean().to_numpy(), np.diag(data.var())
    patterns, which = np.unique(np.isnan(z), axis=0, return_inverse=True)
    for _ in range(150):
        extra = np.zeros_like(cov)
        for k, lacks in enumerate(patterns):
            rows, has = which == k, ~lacks
            slopes = np.linalg.solve(cov[has][:, has], cov[has][:, lacks])
            z[np.ix_(rows, lacks)] = mean[lacks] + (z[rows][:, has] - mean[has]) @ slopes
            left = cov[lacks][:, lacks] - cov[lacks][:, has] @ slopes
            extra[np.ix_(lacks, lacks)] += rows.sum() * left
        mean, cov = z.mean(axis=0), np.cov(z.T, ddof=0) + extra / len(z)
    cov = pd.DataFrame(cov, data.columns, data.columns)
    return np.linalg.solve(cov.loc[predictors, predictors], cov.loc[predictors, outcome])


def posterior(y, x, rng, m):
    """Draws of a regression's coefficients, (m, p), and of its residual SD, (m, 1)."""
    y, x = y[~np.isnan(y)], x[~np.isnan(y)]
    b, rss = np.linalg.lstsq(x, y)[:2]
    sd = np.sqrt(rss / rng.chisquare(len(y) - len(b), (m, 1)))
    return b + sd * rng.multivariate_normal(0 * b, np.linalg.inv(x.T @ x), m), sd


def imputed(y, x, rng, m):
    """Proper imputations of y, (m, n)."""
    b, sd = posterior(y, x, rng, m)
    return np.where(np.isnan(y), rng.normal(b @ x.T, sd), y)


def imputed_visits(scores, models, rng, m):
    """Completed scores, (m, n, visits), from a posterior for each visit after baseline."""
    scores = np.broadcast_to(scores, (m, *scores.shape[-2:]))
    filled = np.insert(scores, 0, 1, axis=-1)
    for t, (b, sd) in enumerate(models, start=2):
        drawn = rng.normal(np.matvec(filled[..., :t], b), sd)
        filled[..., t] = np.where(np.isnan(filled[..., t]), drawn, filled[..., t])
    return filled[..., 1:]


def visit_models(scores, rng, m):
    later = range(1, scores.shape[1])
    return [posterior(scores[:, t], design(*scores.T[:t]), rng, m) for t in later]


def rubin(estimates, variances):
    added = (1 + 1 / len(estimates)) * np.var(estimates, ddof=1)
    return np.mean(estimates), np.sqrt(np.mean(variances) + added), added


@answers("A1-weighting-classes", 2)
def weighting_classes(task, data, rng):
    y, classes = read(task, "did not give `@`"), read(task, "depends on `@` and `@`")
    groups = data.groupby(list(classes))[y].agg(["mean", "size", "count"])
    weights = groups["count"], groups["size"], groups["size"] - groups["count"]
    return [np.average(groups["mean"], weights=weight) for weight in weights]


@answers("A1-patterns", 3)
def patterns(task, data, rng):
    data = data.mask(data == float(read(task, "typed @. ")))
    rows = ["".join(row) for row in np.where(data[visits(task, data)].isna(), "1", "0")]
    groups = data.groupby(data[read(task, "who lack `@`")].isna())[read(task, "difference in `@`")]
    difference = groups.mean().diff().iloc[1] / groups.var().mean() ** 0.5
    return [*np.mean([["1" not in row, "10" in row] for row in rows], axis=0), difference]


@answers("A1-graph", 2)
def graph(task, data, rng):
    y, arrows = read(task, "Only `@`"), read(task, "not measured: `@`")
    dag = nx.DiGraph([tuple(arrow.split(" -> ")) for arrow in arrows.split(", ")])
    sets = [set(s) for k in range(5) for s in combinations(data.columns.drop(y), k)]
    (only,) = [given for given in sets if nx.is_d_separator(dag, y, f"R_{y}", given)]
    return [data[y].mean(), ols(f"{y} ~ {'+'.join(only)}", data).predict(data).mean()]


@answers("A2-complete-cases", 3)
def complete_cases(task, data, rng):
    fit = ols(read(task, "Fit `@`"), data)
    valid = read(task, "a person's `@`") in fit.params
    return [fit.nobs, fit.params[read(task, "slope of `@`")], valid]


@answers("A2-confounder", 3)
def confounder(task, data, rng):
    (x, formula), z = read(task, "slope of `@` in `@`"), read(task, "confounder `@`")
    others = set(re.findall(r"\w+", formula)) - {z}
    filled = data.fillna({z: ols(f"{z} ~ {'+'.join(others)}", data).predict(data)})
    flagged = data.assign(R=data[z].isna()).fillna(0)
    fits = ols(formula, data), ols(f"{formula} + R", flagged), ols(formula, filled)
    return [fit.params[x] for fit in fits]


@answers("A2-carried-forward", 2)
def carried_forward(task, data, rng):
    y = read(task, "the mean of `@`")
    carried = data.assign(**{y: data[visits(task, data)].T.ffill().loc[y]})
    return [ols(f"{y} ~ treated", one).params.iloc[1] for one in (data.dropna(), data, carried)]


@answers("A3-em", 3)
def em(task, data, rng):
    y, z, x = data[list(read(task, "3.3: `@ ~ @ + @`"))].to_numpy().T
    seen = ~np.isnan(x)

    def m_step(x_hat, v):
        wide = design(z, x_hat)
        b = np.linalg.solve(wide.T @ wide + np.diag([0, 0, v.sum()]), wide.T @ y)
        a = np.polyfit(z, x_hat, 1)[::-1]
        s2, t2 = (y - wide @ b) ** 2 + b[2] ** 2 * v, (x_hat - design(z) @ a) ** 2 + v
        return [*b, s2.mean(), *a, t2.mean()]

    def e_step(b0, b1, b2, s2, a0, a1, t2):
        v = 1 / (1 / t2 + b2**2 / s2)
        return np.where(seen, x, v * ((a0 + a1 * z) / t2 + b2 * (y - b0 - b1 * z) / s2)), v * ~seen

    def loglik(theta):
        b0, b1, b2, s2, a0, a1, t2 = theta
        mu, base = a0 + a1 * z, b0 + b1 * z
        both = norm.logpdf(y, base + b2 * x, s2**0.5) + norm.logpdf(x, mu, t2**0.5)
        return np.where(seen, both, norm.logpdf(y, base + b2 * mu, (s2 + b2**2 * t2) ** 0.5)).sum()

    path = [m_step(np.where(seen, x, x[seen].mean()), 0 * z)]
    for _ in range(100):
        path.append(m_step(*e_step(*path[-1])))
    variance = np.linalg.inv(-approx_hess(np.array(path[-1]), loglik))[2, 2]
    return [path[1][2], path[-1][2], variance**0.5]


@answers("A3-auxiliary", 3)
def auxiliary(task, data, rng):
    y, group = read(task, "` in `@ ~ @`")
    candidates = read(task, "one of `@`, `@` and `@`")
    v = propensity(data, y, "+".join(candidates)).tvalues.iloc[1:].abs().idxmax()
    # The likelihood factorises into two regressions.
    first, second = ols(f"{v} ~ {group}", data), ols(f"{y} ~ {group} + {v}", data)
    covs = [fit.cov_params().to_numpy() * fit.df_resid / fit.nobs for fit in (first, second)]
    weights = np.array([0, 1, first.params[group]])
    variance = weights @ covs[1] @ weights + second.params[v] ** 2 * covs[0][1, 1]
    return [weights @ second.params, variance**0.5]


@answers("A3-mmrm", 3)
def mmrm(task, data, rng):
    columns, visit = visits(task, data), int(read(task, "control at visit @,"))
    # With dropout alone, the likelihood factorises into a regression for each visit.
    later = columns[1:]
    fits = [ols(f"{y} ~ treated + {'+'.join(columns[: t + 1])}", data) for t, y in enumerate(later)]
    links = np.array([fit.params.reindex(later).fillna(0) for fit in fits])
    total = np.linalg.inv(np.eye(len(later)) - links)
    cov = total * [fit.ssr / fit.nobs for fit in fits] @ total.T
    x, attended = design(data["treated"], data[columns[0]]), data[later].count(axis="columns")
    information = 0
    for k in range(1, len(later) + 1):
        precision = np.pad(np.linalg.inv(cov[:k, :k]), (0, len(later) - k))
        information += np.kron(precision, x[attended == k].T @ x[attended == k])
    effects = total @ [fit.params["treated"] for fit in fits]
    return [effects[visit - 1], np.linalg.inv(information).diagonal()[3 * visit - 2] ** 0.5]


@answers("A4-pooling", 3)
def pooling(task, data, rng):
    formula, (units, x) = read(task, "regression `@`"), read(task, "rise of @ in `@`")
    copies = [data.assign(**{x: data[name] / int(units)}) for name in data.filter(like=f"{x}_")]
    fits = [smf.logit(formula, copy).fit(disp=0) for copy in copies]
    estimate, se, added = rubin([f.params[x] for f in fits], [f.bse[x] ** 2 for f in fits])
    return [np.exp(estimate), se, added / se**2]


@answers("A4-interaction", 3)
def interaction(task, data, rng):
    y, x, group = read(task, "model is `@ ~ @ * @`")
    z, m = read(task, "often where `@`"), int(read(task, "at least @ "))
    slopes, squares, residuals = [], [], 0
    for _, rows in data.groupby(group):
        filled = imputed(rows[x].to_numpy(), design(rows[y], rows[z]), rng, m)
        filled -= filled.mean(axis=1, keepdims=True)
        squares.append(np.sum(filled**2, axis=1))
        slopes.append(filled @ rows[y].to_numpy() / squares[-1])
        residuals += len(rows) * rows[y].var(ddof=0) - slopes[-1] ** 2 * squares[-1]
    variances = residuals / (len(data) - 4) * (1 / squares[0] + 1 / squares[1])
    return [slopes[0].mean(), *rubin(slopes[1] - slopes[0], variances)[:2]]


@answers("A4-responders", 2)
def responders(task, data, rng):
    (_, cut, side), m = read(task, "whose `@` is @ or @."), int(read(task, "at least @ "))
    rates, variances = [], 0
    for _, rows in data.groupby("treated"):
        scores = rows[visits(task, data)].to_numpy()
        final = imputed_visits(scores, visit_models(scores, rng, m), rng, m)[..., -1]
        rates.append(100 * np.mean(final >= int(cut) if side == "more" else final <= int(cut), 1))
        variances += rates[-1] * (100 - rates[-1]) / len(rows)
    return [rates[0].mean(), *rubin(rates[1] - rates[0], variances)[:2]]


@answers("A5-regression", [4, 4, 1])
def weighted_regression(task, data, rng):
    x, formula = read(task, "slope of `@` in `@`")
    response = propensity(data, x, "+".join(read(task, "linear in `@` and `@`")))
    seen, chance = data[x].notna().to_numpy(), response.predict()
    w, v = 1 / chance[seen], response.model.exog
    fit = smf.wls(formula, data[seen], weights=w).fit()
    scores = np.zeros((len(data), 3))
    scores[seen] = fit.model.exog * (w * fit.resid.to_numpy())[:, None]
    response_scores = v * (seen - chance)[:, None]
    scores -= response_scores @ response.cov_params().to_numpy() @ response_scores.T @ scores
    influence = scores @ fit.normalized_cov_params[x]
    return [fit.params[x], np.linalg.norm(influence), w.sum() ** 2 / (w @ w)]


@answers("A5-augmented", 2)
def augmented(task, data, rng):
    y = read(task, "the mean of `@`")
    w = (
        data[y].notna()
        / propensity(data, y, read(task, "response model with the terms `@`")).predict()
    )
    g = ols(f"{y} ~ {read(task, 'outcome model with the terms `@`')}", data).predict(data)
    return [(w * data[y]).sum() / w.sum(), g.mean(), g.mean() + (w * (data[y] - g)).sum() / len(g)]


@answers("A5-dropout", 3)
def dropout(task, data, rng):
    words = read(task, "Its predictors are @.")
    terms = "last * treated" if "interaction" in words else "last + treated"
    long = data.reset_index().melt(["index", "treated"], visits(task, data), "visit", "y")
    long["visit"], long["last"] = long["visit"].str[-1].astype(int), long.groupby("index").y.shift()
    at_risk = long.dropna(subset="last")
    stay = propensity(at_risk, "y", terms + " + C(visit)" * ("category" in words)).predict(at_risk)
    long["w"] = 1 / stay.reindex(long.index, fill_value=1).groupby(long["index"]).cumprod()
    seen = long.dropna(subset="y")
    fit = smf.wls("y ~ treated * visit", seen, weights=seen["w"]).fit()
    return [fit.params["visit"], fit.params["treated:visit"], seen["w"].max()]


@answers("A6-tipping-point", 2)
def tipping_point(task, data, rng):
    (y, side, target), m = read(task, "mean of `@` is @ @."), int(read(task, "at least @ "))
    group, level = read(task, "whose `@` is @.")
    filled = imputed(data[y].to_numpy(), design(*data.drop(columns=y).to_numpy().T), rng, m)
    doubted, sign = (data[y].isna() & (data[group] == int(level))).to_numpy(), side == "below"

    def mean(delta, errors=0):
        values = filled + delta * doubted
        estimate, se, _ = rubin(values.mean(axis=1), values.var(axis=1, ddof=1) / len(data))
        return estimate + errors * se

    tip = brentq(lambda delta: mean(delta, 1.96 if sign else -1.96) - int(target), -100, 100)
    return [mean(0), mean(int(read(task, "when delta is @;"))), tip]


@answers("A6-selection", 2)
def selection(task, data, rng):
    units, y, event, ratio = read(
        task, "rise of @ in `@` multiplies the odds of its being **@** by @. "
    )
    z = data[y].dropna()
    odds = float(ratio) ** ((z - z.mean()) / int(units) * (1 if event == "observed" else -1))
    alpha = brentq(lambda alpha: np.sum(1 / expit(alpha + np.log(odds))) - len(data), -9, 9)
    w = 1 / expit(alpha + np.log(odds))
    return [np.average(z, weights=w), np.average(z, weights=w - 1), w.max()]


@answers("A6-reference-based", 2)
def reference_based(task, data, rng):
    columns, m = visits(task, data), int(read(task, "at least @ "))
    scores, treated = data[columns].to_numpy(), data["treated"].to_numpy() == 1
    control, active = scores[~treated], scores[treated]
    models = [visit_models(arm, rng, m) for arm in (control, active)]
    controls = imputed_visits(control, models[0], rng, m)[..., -1]
    mar = imputed_visits(active, models[1], rng, m)[..., -1]

    # Each treated patient's benefit at each visit, given their baseline.
    baseline = np.where(np.arange(len(columns)) == 0, active, np.nan)
    means = [imputed_visits(baseline, [(b, 0) for b, _ in arm], rng, m) for arm in models]
    benefit, last = means[1] - means[0], np.sum(~np.isnan(active), axis=1) - 1
    belief = read(task, "believe that @.")
    if "always been a control" in belief:
        benefit *= 0
    # Take the benefit away, impute as a control, and give back whatever is kept.
    believed = imputed_visits(active - benefit, models[0], rng, m)
    kept = benefit[:, np.arange(len(last)), last] * ("keeps the benefit" in belief)
    gone = np.isnan(active[:, -1])
    believed = np.where(gone, believed[..., -1] + kept, active[:, -1])

    worse = int(read(task, "dropouts end @ points")) * (1 if "lower score is" in task else -1)
    x = design(np.sort(treated), np.r_[control[:, 0], active[:, 0]])
    finals = [
        np.hstack([controls, arm]).mean(axis=0) for arm in (mar, believed, mar + worse * gone)
    ]
    return np.linalg.lstsq(x, np.transpose(finals))[0][1]


@answers("A7-choosing", 3)
def choosing(task, data, rng):
    formula, cause = read(task, "mean is `@`"), read(task, "straight line with `@`")
    y, x, z = re.findall(r"\w+", formula)
    if cause != y:
        return [1, *ols(formula, data).params[[x, z]]]
    if "errors are close to normal" in task:
        return [2, *normal_slopes(data, y, [x, z])]
    weights = 1 / propensity(data, x, read(task, "response model in `@`")).predict()
    return [3, *smf.wls(formula, data, weights=weights).fit().params[[x, z]]]


@answers("A7-flow", 0)
def flow(task, data, rng):
    (group, level), asked = read(task, "whose `@` is @ are"), read(task, "a missing `@`")
    left, lost = data[data[group] == int(level)], {}
    missing = left[asked].isna().sum()
    for name in read(task, "who lack `@`, then `@`, and then `@`"):
        lost[name], left = left[name].isna().sum(), left.dropna(subset=name)
    return [missing, lost[asked], len(left)]


@answers("A7-raw-file", 3)
def raw_file(task, data, rng):
    y, x, group = read(task, "to fit `@ ~ @ + @`")
    people = data.drop_duplicates().drop(columns="record")
    people[group] = 1 * people[group].str.upper().str.startswith("Y")
    for name, code in re.findall(r"\| `(\w+)` \|[^|]*; (\S+) if not recorded", task):
        people[name] = people[name].mask(people[name] == int(code))
    return [len(people), *normal_slopes(people, y, [x, group])]


@answers("A8-censoring", 3)
def censoring(task, data, rng):
    cause, year = read(task, "depends on `@`"), int(read(task, "past year @,"))

    def survival(rows):
        curve = SurvfuncRight(rows["time"], rows["dead"])
        return curve.surv_prob[curve.surv_times <= year][-1]

    def weight(rows):
        alive = rows[["time", "dead"]].prod(axis="columns").replace(0, np.inf)
        stays = [
            np.mean(rows["time"][(rows["time"] >= t) & (alive > t)] > t) for t in range(1, year)
        ]
        return 1 / np.prod(stays)

    # With a weight for each group, the weighted curve is the mean of the groups' own curves.
    groups = [rows for _, rows in data.groupby(cause)]
    weighted = sum(len(rows) * survival(rows) for rows in groups) / len(data)
    return [survival(data), weighted, max(map(weight, groups))]


@answers("A8-survey", 2)
def survey(task, data, rng):
    name = read(task, "of them lack `@`")
    y, w = data[name].fillna(0), data["weight"] * data[name].notna()
    mean = np.average(y, weights=w)
    totals = (w * (y - mean) / w.sum()).groupby([data["stratum"], data["psu"]]).sum().unstack()
    chance = propensity(data, name, read(task, "the terms `@`")).predict()
    return [mean, np.linalg.norm(totals[1] - totals[2]), np.average(y, weights=w / chance)]


@answers("A8-estimands", 3)
def estimands(task, data, rng):
    def effects(rows):
        treated, y0, y1, y2, stopped = rows.T
        x, history, on = design(treated, y0), design(treated, y0, y1), np.isnan(stopped)
        early, late = np.linalg.lstsq(x, y1)[0][1], np.linalg.lstsq(history[on], y2[on])[0]
        lost = late[1] + late[3] * early - early * ("copy increments" in task)
        finals = np.where(on, y2, history @ late), np.where(np.isnan(y2), history @ late - lost, y2)
        return np.linalg.lstsq(x, np.transpose(finals))[0][1]

    rows = data[["treated", *visits(task, data), "stopped"]].to_numpy()
    left_out = [effects(np.delete(rows, k, axis=0))[1] for k in range(len(rows))]
    return [*effects(rows), np.sqrt((len(rows) - 1) * np.var(left_out))]
