"""Every other method, on data of many shapes. Each should be twice as fast as its peers."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import mdteach as md
from tests.benchmarks import peers
from tests.benchmarks.data import all_on_first, boys, survey, visits, wide
from tests.benchmarks.racing import Race
from tests.benchmarks.targets import LAVAAN, studies

TERMS, NUMBERS = "age + bmi + income + sex", "y age bmi income sex"
MODEL, NACC = f"y ~ {TERMS}", md.datasets.formula("nacc")
LONG, SLOPES = {"subject": "id", "time": "visit"}, "y ~ arm * month"
TRIAL = LONG | {"arm": "arm", "reference": 0, "rng": 1}
FILLED = ("bmi", "income")
FOLDER = tempfile.TemporaryDirectory()


def regression(name, formula, family, data):
    r = f"lm({formula}, d)" if family == "gaussian" else f"glm({formula}, {family}, d)"
    python = {"statsmodels": partial(peers.regression, formula, family=family)}
    ours = partial(md.listwise, formula, family=family)
    if family == "poisson":  # our default errors are robust, so the peers give those too
        hc3 = 'model.matrix(f) * residuals(f, "response") / (1 - hatvalues(f))'
        return Race(name, ours, data, ("glm", f"f <- {r}; crossprod(({hc3}) %*% vcov(f))"), python)
    return Race(name, ours, data, (r.partition("(")[0], f"summary({r})"), python)


def single(name, method, formula, data, r_method, **options):
    r = f'lm({formula}, mice::complete(mice::mice(d, 1, "{r_method}", maxit = 1, print = FALSE)))'
    python = {"scikit-learn": partial(peers.filled_once, formula, **options)}
    ours = partial(md.single, formula, method=method, rng=1)
    return Race(name, ours, data, ("mice", r), python if method != "hotdeck" else {})


def imputing(name, data, method=None, python=None, m=5, **options):
    chosen = f', method = "{method}"' * bool(method)
    r = ("mice", f"mice::mice(d, 1, maxit = 5, print = FALSE{chosen})")
    ours = partial(md.mice, m=m, iterations=5, method=method, rng=1)
    return Race(name, ours, data, r, python or {}, scale=m, **options)


def mi(name, formula, data, family="gaussian"):
    r = f"mice::pool(with(mice::mice(d, 2, maxit = 10, print = FALSE), glm({formula}, {family})))"
    return Race(
        name, partial(md.mi, formula, m=20, family=family, rng=1), data, ("mice", r), scale=10
    )


def lavaan(formula):
    return "lavaan", f'lavaan::sem("{formula}", d, {LAVAAN})'


def saved(data):
    def make(k):
        path = Path(FOLDER.name, "study.csv")
        data(k).round(2).to_csv(path, index=False)
        return path

    return make


def thirty_columns(k):
    """Measurements, whole numbers and labels."""
    rows = 200_000
    return pd.concat([survey(*FILLED, rows=rows)(k), 50 + 10 * wide(rows, 21)(k)], axis=1)


def pooled_fit(k):
    return md.mi(f"{MODEL} + job", survey(*FILLED)(k), m=20, rng=1)


def own_estimator(formula, data):
    """What a learner writes: mean imputation by hand."""
    z = data.fillna(data.mean()).to_numpy()
    x = np.column_stack([np.ones(len(z)), z[:, 1:]])
    coef, rss, *_ = np.linalg.lstsq(x, z[:, 0])
    errors = np.sqrt(rss / 497 * np.linalg.inv(x.T @ x).diagonal())
    terms = ["Intercept", "X1", "X2"]
    return md.Result.from_estimates(*(dict(zip(terms, v, strict=True)) for v in (coef, errors)))


def own_data(rng):
    x = rng.normal(size=300)
    y = np.where(rng.random(300) < 0.3, np.nan, x + rng.normal(size=300))
    return pd.DataFrame(
        {"x": x, "y": y, "high": np.floor(y).clip(-1, 0) + 1, "g": rng.choice(list("abc"), 300)}
    )


# md.read checks every cell as text, so it may take three times as long.
READING = Race(
    "Read a CSV file, 200,000 x 30",
    md.read,
    saved(thirty_columns),
    python={"pandas": pd.read_csv},
    targets=(1, 1 / 3),
    grows=False,
)
DESCRIBING = [
    Race("Read a CSV file, 3,000 x 9", md.read, saved(survey(*FILLED))),
    Race(
        "Patterns, 3,000 x 20", md.patterns, wide(3000, 20), ("mice", "mice::md.pattern(d, FALSE)")
    ),
    Race("Split table, 3,000 x 9", partial(md.split_table, by="bmi"), survey(*FILLED)),
    Race(
        "Pairwise correlations and counts, 3,000 x 40",
        md.correlations,
        wide(3000, 40),
        ("cor", 'cor(d, use = "pairwise"); crossprod(!is.na(d))'),
        {"pandas": lambda d: (d.corr(), (seen := d.notna() * 1.0).T @ seen)},
    ),
    Race(
        "Little's test, 2,000 x 10",
        md.little_test,
        wide(2000, 10),
        ("naniar", "naniar::mcar_test(d)"),
        {"pystatistics": peers.little},
    ),
    Race("Little's test, growth data", md.little_test, boys, ("naniar", "naniar::mcar_test(d)")),
    Race(
        "Ampute, 3,000 x 5",
        partial(md.ampute, columns="bmi", mechanism="MAR", by="age", rng=1),
        survey(columns=NUMBERS),
        ("mice", "mice::ampute(d, 0.3, c(1, 1, 0, 1, 1))"),
    ),
    Race(
        "To wide form and back, 1,000 x 8",
        lambda d: md.to_long(md.to_wide(d, **LONG), ["y", "month", "high"]),
        visits(1000, 8),
        (
            "reshape",
            'reshape(reshape(d, c(), c("y", "month", "high"), "visit", "id", direction = "wide"))',
        ),
    ),
]
CONVENTIONAL = [
    regression(
        "Listwise, 24,062 rows, 14 terms", NACC, "gaussian", lambda k: md.datasets.nacc(24062 * k)
    ),
    regression("Listwise, 100 rows", MODEL, "gaussian", survey(*FILLED, rows=100)),
    regression("Listwise, 70 terms", f"{MODEL} + job + site * age", "gaussian", survey(*FILLED)),
    regression(
        "Listwise logistic, 30,000 rows", f"ill ~ {TERMS}", "binomial", survey(*FILLED, rows=30_000)
    ),
    regression(
        "Listwise Poisson, 41 terms", f"stays ~ {TERMS} + job + site", "poisson", survey(*FILLED)
    ),
    Race(
        "Pairwise, 1,000 resamples, 1,000 x 12",
        partial(md.pairwise, all_on_first(12), rng=1),
        wide(1000, 12),
        (
            "cov",
            "z <- as.matrix(d); for (k in 1:1000) {"
            's <- cov(z[sample(nrow(z), replace = TRUE), ], use = "pairwise");'
            "solve(s[-1, -1], s[-1, 1]) }",
        ),
    ),
    Race(
        "Missing indicator",
        partial(md.indicator, f"{MODEL} + job"),
        survey("bmi"),
        ("lm", f"d$gap <- is.na(d$bmi); d$bmi[d$gap] <- 0; summary(lm({MODEL} + job + gap, d))"),
        {"statsmodels": partial(peers.indicator, f"{MODEL} + job")},
    ),
    single("Mean imputation", "mean", MODEL, survey(*FILLED, columns=NUMBERS), "mean"),
    single(
        "Regression imputation, many patterns",
        "regression",
        all_on_first(15),
        wide(2000, 15),
        "norm.predict",
        random_state=1,
    ),
    single(
        "Stochastic imputation",
        "stochastic",
        MODEL,
        survey(*FILLED, columns=NUMBERS),
        "norm.nob",
        sample_posterior=True,
    ),
    single("Hot deck, many patterns", "hotdeck", all_on_first(15), wide(2000, 15), "pmm"),
    Race(
        "LOCF, 1,000 x 8",
        partial(md.locf, "y ~ arm * visit", **LONG),
        visits(1000, 8, 0.2),
        python={"statsmodels": partial(peers.locf, "y ~ arm * visit")},
    ),
]
LIKELIHOOD = [
    Race(
        "FIML, 100 x 5",
        partial(md.fiml, MODEL),
        survey(*FILLED, rows=100, columns=NUMBERS),
        lavaan(MODEL),
        {"pystatistics": peers.normal_estimates},
    ),
    Race(
        "FIML, 1,000 x 40",
        partial(md.fiml, all_on_first(40)),
        wide(1000, 40),
        python={"pystatistics": peers.normal_estimates},
    ),
    Race(
        "FIML, 1,000 x 8, half missing",
        partial(md.fiml, all_on_first(8)),
        wide(1000, 8, 0.5),
        lavaan(all_on_first(8)),
        {"pystatistics": peers.normal_estimates},
    ),
    Race(
        "FIML, growth data",
        partial(md.fiml, "weight ~ age + height + volume"),
        boys,
        lavaan("weight ~ age + height + volume"),
    ),
    Race(
        "FIML, NACC-like, 24,062 rows",
        partial(md.fiml, NACC),
        lambda k: md.datasets.nacc(24062 * k),
    ),
    Race(
        "FIML, logistic, missing values in 8 levels",
        partial(md.fiml, f"ill ~ {TERMS} + job", family="binomial"),
        survey("job"),
    ),
    Race(
        "Mixed model, irregular times, 1,000 x 8",
        partial(md.mixed, SLOPES, subject="id", random="month"),
        visits(1000, 8, 0.2, 0.3),
        ("lme4", f"lme4::lmer({SLOPES} + (month | id), d)"),
        {"statsmodels": partial(peers.mixed, SLOPES), "pystatistics": peers.lmm},
    ),
    Race(
        "Logistic mixed model, 1,000 x 8",
        partial(md.mixed, "high ~ arm * month", subject="id", family="binomial"),
        visits(1000, 8, 0.2, 0.3),
        ("lme4", "lme4::glmer(high ~ arm * month + (1 | id), d, binomial, nAGQ = 25)"),
    ),
    *(
        Race(
            f"MMRM, {structure}, skipped visits, 400 x 12",
            partial(md.mmrm, "y ~ arm * C(visit)", **LONG, covariance=structure),
            visits(400, 12, 0.2),
            (
                "mmrm",
                f"summary(mmrm(y ~ arm * visit + {structure.replace('unstructured', 'us')}(visit | "
                "id), d))",
            ),
            r_setup="library(mmrm); d$id <- factor(d$id); d$visit <- factor(d$visit)",
        )
        for structure in ("unstructured", "ar1")
    ),
]
IMPUTATION = [
    mi("MI, 100 x 5", MODEL, survey(*FILLED, rows=100, columns=NUMBERS)),
    mi(
        "MI, logistic, missing values in 8 levels",
        f"ill ~ {TERMS} + job",
        survey("bmi", "sex", "job", columns="ill age bmi income sex job"),
        "binomial",
    ),
    mi("MI, compatible with a product", f"{MODEL} + bmi:income", survey(*FILLED, columns=NUMBERS)),
    mi(
        "MI, Poisson",
        f"stays ~ {TERMS}",
        survey(*FILLED, columns="stays age bmi income sex"),
        "poisson",
    ),
    Race(
        "MI, NACC-like, m = 20",
        partial(md.mi, NACC, m=20, rng=1),
        lambda k: md.datasets.nacc(),
        grows=False,
    ),
    imputing(
        "Chained PMM, 1,000 x 80",
        wide(1000, 80),
        python={"pystatistics": partial(peers.mice, m=1, max_iter=5)},
    ),
    imputing(
        "Chained normal, 3,000 x 12",
        wide(3000, 12),
        "norm",
        {"pystatistics": partial(peers.mice, m=1, max_iter=5, method="norm")},
    ),
    imputing("Chained, missing values in 30 levels", survey("site", "bmi", rows=1500)),
    imputing("Chained trees", survey(*FILLED, rows=1000, columns=NUMBERS), "cart"),
    imputing("Chained forests", survey(*FILLED, rows=1000, columns=NUMBERS), "rf"),
    Race(
        "Two-level imputation, 1,000 x 8, m = 5",
        partial(md.mice, subject="id", random="visit", m=5, rng=1),
        lambda k: md.pad_visits(visits(1000, 8, 0.2)(k), **LONG)[["id", "visit", "arm", "y"]],
        ("mice", 'mice::mice(d, 5, "2l.pan", p, maxit = 1, print = FALSE)'),
        r_setup='p <- mice::make.predictorMatrix(d); p["y", ] <- c(-2, 2, 1, 0)',
    ),
    Race(
        "Joint normal, 2,000 x 10, m = 20",
        partial(md.joint_normal, iterations=20, rng=1),
        wide(2000, 10),
        (
            "norm",
            "z <- as.matrix(d); s <- prelim.norm(z); start <- em.norm(s, showits = FALSE);"
            "for (k in 1:20) imp.norm(s, da.norm(s, start, steps = 20), z)",
        ),
        r_setup="library(norm); rngseed(1)",
    ),
    Race(
        "Pool 50 statsmodels fits",
        md.pool,
        lambda k: (
            [smf.ols(f"{MODEL} + job", survey(rows=200 + j % 2)(1)).fit() for j in range(2)]
            * 25
            * k
        ),
        ("mice", "mice::pool(fits)"),
        r_setup="fits <- rep(list(lm(mpg ~ ., mtcars), lm(mpg ~ ., mtcars[-1, ])), 25)",
    ),
    Race(
        "Pooled likelihood-ratio test",
        partial(md.pooled_test, terms="job", method="D3"),
        pooled_fit,
    ),
]
WEIGHTING = [
    Race(
        "IPW, 30 sites",
        partial(md.ipw, MODEL, response="age + y + site"),
        survey(*FILLED),
        (
            "glm + lm",
            "d$w <- 1 / fitted(glm(complete.cases(d) ~ age + y + site, binomial, d));"
            f'sandwich::vcovHC(lm({MODEL}, d, weights = w), "HC0")',
        ),
        {"statsmodels": partial(peers.ipw, MODEL, "age + y + site")},
    ),
    Race(
        "IPW, logistic, jackknife",
        partial(md.ipw, f"ill ~ {TERMS}", response="age + ill", family="binomial", se="jackknife"),
        survey(*FILLED, rows=1000),
    ),
    Race(
        "AIPW, missing values in two predictors",
        partial(md.aipw, MODEL, response="age", outcome="age + sex + y"),
        survey(*FILLED),
    ),
    Race(
        "Weighting with MI",
        lambda d: md.ipw_mi(
            MODEL, d.assign(seen=d.y.notna()), include="seen", response="age", m=20, rng=1
        ),
        survey("y", *FILLED),
    ),
    Race(
        "GEE, logistic, exchangeable, 1,000 x 8",
        partial(
            md.gee, "high ~ arm * month", **LONG, family="binomial", correlation="exchangeable"
        ),
        visits(1000, 8, 0.2, 0.3),
        (
            "geepack",
            'geepack::geeglm(high ~ arm * month, binomial, d, id = id, corstr = "exchangeable")',
        ),
        {
            "statsmodels": partial(
                peers.gee,
                "high ~ arm * month",
                family=sm.families.Binomial(),
                cov_struct=sm.cov_struct.Exchangeable(),
            )
        },
    ),
    Race(
        "GEE, AR(1), skipped visits, 500 x 20",
        partial(md.gee, SLOPES, **LONG, correlation="ar1"),
        visits(500, 20, 0.2),
        (
            "geepack",
            f'geepack::geeglm({SLOPES}, data = d, id = id, waves = visit + 1, corstr = "ar1")',
        ),
    ),
    Race(
        "Weighted GEE, 1,000 x 8",
        partial(md.gee, "y ~ arm * visit", **LONG, dropout="lag(y) + arm", correlation="ar1"),
        visits(1000, 8),
    ),
    Race(
        "Doubly robust GEE, 1,000 x 8",
        partial(md.gee, "y ~ arm * visit", **LONG, dropout="lag(y)", outcome="lag(y) + arm"),
        visits(1000, 8),
    ),
    Race(
        "Weight diagnostics",
        lambda fit: (md.balance(fit), md.hosmer_lemeshow(fit), md.truncation(fit)),
        lambda k: md.ipw(MODEL, survey(*FILLED)(k), response="age + y"),
    ),
]
SENSITIVITY = [
    *(
        Race(
            f"Pattern mixture, {name}",
            lambda d, f=formula, options=options: (
                md.pattern_mixture(f, d, variable="bmi", m=20, rng=1, **options).table
            ),
            survey(*FILLED),
        )
        for name, formula, options in [
            ("1 delta", MODEL, {"delta": 1}),
            ("25 deltas", MODEL, {"delta": range(-12, 13)}),
            ("logistic, 9 deltas", f"ill ~ {TERMS}", {"delta": range(-4, 5), "family": "binomial"}),
        ]
    ),
    Race(
        "Selection model, 9 deltas",
        lambda d: md.selection(MODEL, d, variable="y", delta=np.linspace(-1, 1, 9)).table,
        survey("y"),
    ),
    Race("Bounds", partial(md.bounds, variable="ill", by="sex"), survey("ill")),
    Race(
        "Jump to reference, 400 x 8, m = 100",
        partial(md.reference_based, "y ~ arm + baseline", **TRIAL),
        visits(400, 8, 0.1),
    ),
    Race(
        "Tipping map, 21 x 21",
        lambda d: md.tipping_map("y ~ arm", d, **TRIAL, delta=range(21)).table,
        visits(400, 8),
    ),
]
SIMULATION = [
    studies(
        "1,000 studies, your own estimator",
        own_estimator,
        python={"a plain loop": partial(own_estimator, "")},
    ),
    studies(
        "1,000 studies, your own scenario",
        md.listwise,
        python={"statsmodels": partial(peers.regression, "y ~ x + g")},
        scenario=md.Scenario(own_data, "y ~ x + g", {"x": 1}),
        scale=10,
    ),
    studies("1,000 IPW studies", partial(md.ipw, response="I(Y > 5)")),
    studies("1,000 MI studies, matching", partial(md.mi, m=10)),
    studies(
        "1,000 logistic studies",
        partial(md.listwise, family="binomial"),
        python={"statsmodels": partial(peers.regression, "high ~ x + g", family="binomial")},
        scenario=md.Scenario(own_data, "high ~ x + g", {"x": 1.7}),
        scale=10,
    ),
    studies(
        "100 MMRM studies",
        partial(md.mmrm, subject="id", time="month"),
        scenario=md.scenarios.dropout(),
        reps=100,
    ),
]
RACES = [
    *DESCRIBING,
    *CONVENTIONAL,
    *LIKELIHOOD,
    *IMPUTATION,
    *WEIGHTING,
    *SENSITIVITY,
    *SIMULATION,
]
