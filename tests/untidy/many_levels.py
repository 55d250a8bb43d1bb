"""A table with categories of many levels, some rare, which predict each other and an outcome."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import t as student

import mdteach as md

JOBS, SITES, REGIONS, TOWNS = 20, 16, 4, 25
FIXED = np.random.default_rng(0)
BY_X, BY_SEX, ON_Y = FIXED.normal(scale=[[0.5], [1], [0.5]], size=(3, JOBS))
BY_SITE = FIXED.normal(scale=0.7, size=(SITES, JOBS))
BY_REGION = FIXED.normal(scale=1.2, size=(REGIONS, JOBS))
SHARES = ["commonest job", "five rarest jobs", "smokers", "top grade", "job 1 in region 0"]
SLOPES = ["x", "z", "sex", "smokes", "grade"]
# What is incomplete, the number of studies, and the rounds of each chain.
DESIGNS = {
    "A category of 20 levels": (["job"], 400, 1),
    "A binary and an ordered variable": (["smokes", "grade"], 300, 3),
    "Eight variables": (["job", "smokes", "grade", "x", "z", "site", "sex", "a0"], 200, 4),
}


def table(rng, n):
    """The rarest job has about 1 row in 200. `town` and three numbers bear on nothing."""
    site, sex = rng.integers(SITES, size=n), rng.integers(2, size=n)
    region, x = site % REGIONS, rng.normal(size=n) + 0.5 * sex
    odds = np.outer(x, BY_X) + np.outer(sex, BY_SEX) + BY_SITE[site] + BY_REGION[region]
    job = (odds - np.log(np.arange(1, JOBS + 1)) + rng.gumbel(size=odds.shape)).argmax(axis=1)
    z = 0.5 * x + BY_SITE[site, 0] + rng.normal(size=n)
    smokes = (0.7 * x + BY_SEX[job] + rng.logistic(size=n) > 1.5).astype(int)
    grade = np.digitize(z + BY_SITE[site, 1] + rng.logistic(size=n), [-1.5, 0, 1.5, 3])
    y = 0.4 * (x + z + sex + smokes) + 0.2 * grade + ON_Y[job] + rng.normal(size=n)
    labels = {"job": job, "site": site, "town": rng.integers(TOWNS, size=n)}
    return pd.DataFrame(
        {"y": y, "x": x, "z": z, "sex": sex, "smokes": smokes}
        | {"grade": pd.Categorical(grade, range(5), ordered=True)}
        | {name: pd.Categorical(codes) for name, codes in labels.items()}
        | {f"a{j}": rng.normal(size=n) for j in range(3)}
    )


def estimates(df, rare):
    """The shares, the slopes, and the effects of jobs against the first; and their variances."""
    job, site, grade = (df[name].to_numpy(int) for name in ("job", "site", "grade"))
    flags = [
        job == 0,
        np.isin(job, rare),
        df.smokes,
        grade == 4,
        (job == 1) & (site % REGIONS == 0),
    ]
    shares = np.mean(flags, axis=1)
    x = np.column_stack([df[SLOPES].to_numpy(float), job[:, None] == np.arange(JOBS)])
    inverse = np.linalg.pinv(x.T @ x, hermitian=True)
    coef = inverse @ (x.T @ df.y.to_numpy())
    contrasts = np.delete(np.eye(len(coef)), len(SLOPES), axis=0)
    contrasts[len(SLOPES) :, len(SLOPES)] = -1
    scatter = np.sum((df.y - x @ coef) ** 2) / (len(x) - len(coef))
    variances = shares * (1 - shares) / len(x), scatter * np.diag(contrasts @ inverse @ contrasts.T)
    return np.append(shares, contrasts @ coef), np.concatenate(variances)


def study(incomplete, reps, n=1500, m=5, **options):
    """For each quantity: the coverage, and the bias beside the full data's estimate, in SEs.

    Values go missing with the outcome: a third of each variable, or a fifth if there are many.
    """
    rng = np.random.default_rng(1)
    population = table(rng, 200_000)
    rare = population.job.value_counts().index[-5:].to_numpy(int)
    truth, covers, errors = estimates(population, rare)[0], [], []
    for _ in range(reps):
        full = table(rng, n)
        chance = expit(0.5 * (full.y - 1) - (0.8 if len(incomplete) < 3 else 1.5))
        df = full.assign(**{name: full[name].mask(rng.random(n) < chance) for name in incomplete})
        with warnings.catch_warnings(action="ignore"):
            imp = md.mice(df, m=m, rng=rng, **options)
        each, within = np.transpose([estimates(frame, rare) for frame in imp], (1, 0, 2))
        between = (1 + 1 / m) * each.var(axis=0, ddof=1) + 1e-300
        se = np.sqrt(within.mean(axis=0) + between)
        reach = se * student.ppf(0.975, (m - 1) / np.maximum(between / se**2, 1e-3) ** 2)
        covers.append(np.abs(each.mean(axis=0) - truth) < reach)
        errors.append([each.mean(axis=0) - estimates(full, rare)[0], se])
    error, se = np.mean(errors, axis=0)
    names = [
        *SHARES,
        *(f"slope of {name}" for name in SLOPES),
        *(f"job {j}" for j in range(1, JOBS)),
    ]
    return pd.DataFrame({"coverage": 100 * np.mean(covers, axis=0), "bias": error / se}, names)
