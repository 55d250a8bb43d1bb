"""The work for which the library has a stated target."""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import mdteach as md
from mdteach.datasets.case_study import Sample
from mdteach.simulation.scenario import StackedScenario
from tests.benchmarks import peers
from tests.benchmarks.data import all_on_first, boys, wide
from tests.benchmarks.racing import Race
from tests.benchmarks.tables import FIFTEEN_CATEGORIES, FIFTY_NUMBERS, cohort_table, mixed_table

STANDARD = md.scenarios.regression("X2|Y")
R_STANDARD = """
draw <- function(n = 500) {
  X1 <- rnorm(n, 5, sqrt(3)); X2 <- 2.5 + 0.5 * X1 + rnorm(n, 0, 1.5)
  Y <- 0.5 * X1 + 0.5 * X2 + rnorm(n, 0, sqrt(2))
  X2[Y > 5 & runif(n) < 0.8] <- NA
  data.frame(Y, X1, X2)
}
"""
NHANES, WIDE = md.datasets.formula("nhanes"), all_on_first(20)
LAVAAN = 'missing = "ml", fixed.x = FALSE'
TRIAL = {"subject": "id", "time": "month"}


def studies(name, method, r=None, python=None, scenario=STANDARD, reps=1000, **options):
    """A simulation. The peers fit one study, and `r` draws its own."""
    share = reps // options.get("scale", 1)
    rng = np.random.default_rng(1)
    return Race(
        name,
        lambda k: md.simulate(scenario, {"it": method}, reps=k * reps, rng=1, progress=False).table,
        lambda k: k,
        r and (r[0], f"for (k in 1:{share}) {r[1]}"),
        {
            peer: lambda k, fit=fit: [fit(scenario.sample(rng)) for _ in range(k * share)]
            for peer, fit in (python or {}).items()
        },
        R_STANDARD + R_COX,
        **options,
    )


def chained(rows, columns, share, scale, targets=(30, 2.5)):
    return Race(
        f"Chained PMM, {rows:,} x {columns}, {share:.0%} missing, m = 20",
        partial(md.mice, m=20, iterations=10, rng=1),
        wide(rows, columns, share),
        ("mice", f"mice::mice(d, {20 // scale}, maxit = 10, print = FALSE)"),
        {"pystatistics": partial(peers.mice, m=20 // scale, max_iter=10)},
        scale=scale,
        targets=targets,
        grows=scale == 1,
    )


COX = "Surv(time, dead) ~ age + marker + stage"
R_COX = """
cohort <- function(n = 1000) {
  x <- matrix(rnorm(3 * n), n)
  death <- rexp(n, exp(x %*% c(0.5, -0.3, 0.2))); end <- runif(n, 0, 3)
  data.frame(time = pmin(death, end), dead = death < end, a = x[, 1], b = x[, 2], c = x[, 3])
}
"""


def cohorts(rng, count, n=1000):
    a, b, c = rng.standard_normal((3, count * n))
    death = rng.standard_exponential(count * n) / np.exp(0.5 * a - 0.3 * b + 0.2 * c)
    end = rng.uniform(0, 3, count * n)
    return Sample({"time": np.minimum(death, end), "dead": death < end, "a": a, "b": b, "c": c}, {})


def pupils(k):
    rng, school = np.random.default_rng(1), np.arange(2000 * k) // 20
    (u, v), (z, e) = rng.normal(size=(2, 100 * k))[:, school], rng.normal(size=(2, len(school)))
    g = np.where(v + z + rng.logistic(size=len(z)) > 0, "yes", "no")
    df = pd.DataFrame({"school": school, "z": z, "g": g, "y": u + z + (g == "yes") + e})
    return df.mask((rng.random(df.shape) < 0.2) & [False, False, True, True])


SURVEY = md.Survey(weights="weight", strata="stratum", cluster="psu")
R_SURVEY = """
imp <- mice::mice(d, 20, maxit = 1, print = FALSE)
filled <- mitools::imputationList(mice::complete(imp, "all"))
design <- survey::svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = filled)
mitools::MIcombine(with(design, survey::svyglm(high ~ Age + Income, family = quasibinomial)))
"""
R_TRIAL = """
vars <- set_vars("id", "month", "y", "arm", c("base*month", "arm*month"))
model <- draws(d, events, vars, method_condmean(type = "jackknife"), quiet = TRUE)
vars$covariates <- "base"
rbmi::pool(analyse(impute(model, c(control = "control", treatment = "control")), vars = vars))
"""
R_EVENTS = """
library(rbmi); d$id <- factor(d$id); d$month <- factor(d$month); d$arm <- factor(d$arm)
gone <- d[is.na(d$y), ]
events <- data.frame(gone[!duplicated(gone$id), c("id", "month")], strategy = "JR")
"""


def surveyed(k):
    df = md.datasets.survey(8600 * k)
    return df.assign(high=pd.cut(df.pop("BMI"), [0, 30, 99], labels=["no", "yes"])).drop(
        columns="BPSysAve"
    )


def four_visits(k):
    df = md.datasets.trial(172 * k)
    return df.assign(base=df.groupby("id").y.transform("first")).query("1 <= month <= 4")


def long_file(k):
    """It is deleted when the race lets go of it."""
    file = tempfile.NamedTemporaryFile(suffix=".csv")  # noqa: SIM115
    mixed_table(200_000, 24, [2, 2, 3, 5, 8, 20])(k).round(3).to_csv(file.name, index=False)
    return file


RACES = [
    Race(
        "Survey-weighted logistic MI, 8,600 rows, m = 20",
        partial(md.mi, "high ~ Age + Income", family="binomial", survey=SURVEY, m=20, rng=1),
        surveyed,
        ("mice + survey", R_SURVEY),
        r_setup="library(survey); d$high <- factor(d$high); d$Income <- factor(d$Income)",
        targets=(10, 2),
    ),
    Race(
        "Conditional means with the jackknife, 172 x 4",
        partial(
            md.reference_based,
            "y ~ arm + base",
            **TRIAL,
            arm="arm",
            reference="control",
            inference="jackknife",
        ),
        four_visits,
        ("rbmi", R_TRIAL),
        r_setup=R_EVENTS,
        targets=(30, 2),
    ),
    studies(
        "1,000 Cox studies, n = 1,000",
        md.listwise,
        ("coxph", "confint(survival::coxph(survival::Surv(time, dead) ~ a + b + c, cohort()))"),
        scenario=StackedScenario(
            cohorts, "Surv(time, dead) ~ a + b + c", {"a": 0.5}, name="", rows=1000
        ),
        scale=5,
        targets=(5, 2),
    ),
    Race(
        "Cox-compatible MI, n = 1,000, two incomplete, m = 5",
        partial(md.mi, COX, m=5, rng=1),
        lambda k: md.datasets.cohort(1000 * k),
        (
            "smcfcs",
            'd$stage <- factor(d$stage); capture.output(smcfcs::smcfcs(d, "coxph", '
            f'"{COX}", c("", "", "", "norm", "mlogit"), m = 5, numit = 10))',
        ),
        r_setup="library(survival)",
        targets=(10, 2),
    ),
    Race(
        "Two-level MI, 100 x 20, a binary and a number, m = 5",
        partial(md.mice, subject="school", m=5, rng=1),
        pupils,
        (
            "jomo",
            "jomo::jomo(data.frame(y = d$y, g = factor(d$g)), X = data.frame(1, d$z), "
            "clus = d$school, nimp = 5, output = 0)",
        ),
        targets=(10, 2),
    ),
    studies(
        "1,000 listwise studies, n = 500",
        md.listwise,
        ("lm", "confint(lm(Y ~ X1 + X2, draw()))"),
        {"statsmodels": lambda d: smf.ols("Y ~ X1 + X2", d).fit().conf_int()},
        targets=(30, 2),
    ),
    studies(
        "1,000 MI studies, norm, m = 10, pooled",
        partial(md.mi, m=10, method="norm"),
        (
            "mice",
            'mice::pool(with(mice::mice(draw(), 10, "norm", maxit = 1, print = FALSE), '
            "lm(Y ~ X1 + X2)))",
        ),
        {"pystatistics": peers.mi_study},
        scale=10,
        targets=(400, 6),
    ),
    studies(
        "1,000 FIML studies with SEs",
        md.fiml,
        ("lavaan", f'lavaan::sem("Y ~ X1 + X2", draw(), {LAVAAN})'),
        scale=10,
        targets=(400, 2),
    ),
    chained(1500, 4, 0.05, 1, targets=(20, 2)),
    chained(4000, 11, 0.1, 5),
    chained(10_000, 20, 0.1, 5),
    Race(
        "Chained, 2,500 x 50, with 15 categories of 2 to 25 levels",
        partial(md.mice, rng=1),
        FIFTEEN_CATEGORIES,
        python={"ours on 50 numbers": lambda _: md.mice(FIFTY_NUMBERS(1), rng=1)},
        targets=(1, 1 / 10),
        grows=False,
    ),
    *(
        Race(
            f"Cohort table, {rows:,} x 60, up to 30 levels, m = {m}",
            partial(md.mice, m=m, rng=1),
            cohort_table(rows),
            grows=False,
        )
        for rows, m in [(2000, 20), (20_000, 2)]
    ),
    Race(
        "MI with an incomplete predictor of 30 levels, 2,000 rows",
        partial(md.mi, "x0 ~ c23 + age + x1 + x2 + c0 + c18", rng=1),
        cohort_table(2000),
        grows=False,
    ),
    Race(
        "Read a CSV file, 200,000 x 30, of 24 measurements",
        lambda file: md.read(file.name),
        long_file,
        python={"pandas": lambda file: pd.read_csv(file.name)},
        targets=(1, 1 / 3),
        grows=False,
    ),
    Race(
        "Chained, mixed types, 748 x 7, m = 10, 20 rounds",
        partial(md.mice, m=10, iterations=20, rng=1),
        boys,
        ("mice", "mice::mice(d, 10, maxit = 20, print = FALSE)"),
        r_setup="d$genital <- ordered(d$genital); d$hair <- ordered(d$hair)",
        targets=(10, 2),
    ),
    Race(
        "FIML with SEs, 10,000 x 20, 10% missing",
        partial(md.fiml, WIDE),
        wide(10_000, 20),
        ("lavaan", f'lavaan::sem("{WIDE}", d, {LAVAAN})'),
        {"pystatistics": peers.normal_estimates},
        targets=(100, 2),
    ),
    Race(
        "IPW, 1,000 bootstrap refits, n = 1,500",
        partial(md.ipw, NHANES, response="Age + TotChol", se="bootstrap", rng=1),
        lambda k: md.datasets.nhanes(1500 * k),
        (
            "glm + lm",
            "for (k in 1:1000) { b <- d[sample(nrow(d), replace = TRUE), ];"
            "b$w <- 1 / fitted(glm(!is.na(BPSysAve) ~ Age + TotChol, binomial, b));"
            f"lm({NHANES}, b, weights = w) }}",
        ),
        targets=(15, 2),
    ),
    *(
        Race(
            f"GEE, {structure}, 5,000 x 6",
            partial(md.gee, "y ~ arm * month", **TRIAL, correlation=structure),
            lambda k: md.datasets.trial(5000 * k),
            (
                "geepack",
                f"geepack::geeglm(y ~ arm * month, data = na.omit(d), id = id, "
                f'corstr = "{structure}")',
            ),
            python,
            targets=(2, 2),
        )
        for structure, python in [
            ("independence", {"statsmodels": partial(peers.gee, "y ~ arm * month")}),
            ("ar1", {}),
        ]
    ),
    Race(
        "MMRM, unstructured, 5,000 x 6",
        partial(md.mmrm, "y ~ arm * C(month)", **TRIAL),
        lambda k: md.datasets.trial(5000 * k),
        ("mmrm", "summary(mmrm(y ~ arm * month + us(month | id), d))"),
        r_setup="library(mmrm); d$id <- factor(d$id); d$month <- factor(d$month)",
        targets=(4, 2),
    ),
]
