"""GEE with a working correlation, dropout weights and augmentation."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mdteach as md
from mdteach.datasets.case_study import Sample
from mdteach.datasets.trial import after_leaving
from mdteach.simulation.scenario import StackedScenario
from tests.checks import assert_same_fit, assert_solves
from tests.reference.stored import data, r_fit

GEE = partial(md.gee, subject="id", time="month")
CORRELATIONS = ["independence", "exchangeable", "ar1", "unstructured"]


@pytest.mark.parametrize(
    ("answer", "formula", "options"),
    [
        *((f"gee_{c}", "y ~ arm * month", {"correlation": c}) for c in CORRELATIONS[1:]),
        ("gee_logistic_ar1", "worried ~ wave + sex", {"correlation": "ar1", "family": "binomial"}),
        ("gee_poisson", "worry ~ wave + sex", {"correlation": "exchangeable", "family": "poisson"}),
    ],
)
@pytest.mark.filterwarnings("ignore:The unstructured working correlation is not positive")
def test_gee_agrees_with_geepack(answer, formula, options):
    name, time = ("trial", "month") if "month" in formula else ("panel", "wave")
    fit = md.gee(
        formula,
        data(name).dropna().sample(frac=1, random_state=1),
        subject="id",
        time=time,
        se="sandwich",
        **options,
    )
    assert_same_fit(fit, r_fit(answer, fit.terms), rtol=1e-5)


def design(n):
    """Mean 1 + 0.5 t, unit variance, correlation 0.6, and P(stay) = expit(1.5 - last residual)."""

    def draw(rng, count):
        e = np.sqrt(0.6) * rng.normal(size=(count * n, 1)) + np.sqrt(0.4) * rng.normal(
            size=(count * n, 4)
        )
        gaps = after_leaving(rng.random((count * n, 3)) > expit(1.5 - e[:, :-1]))
        who, month = np.tile(np.repeat(np.arange(n), 4), count), np.tile(np.arange(4), count * n)
        return Sample({"id": who, "month": month, "y": 1 + 0.5 * np.arange(4) + e}, {"y": gaps})

    return StackedScenario(draw, "y ~ month", {"Intercept": 1, "month": 0.5}, name="", rows=4 * n)


@pytest.mark.parametrize("correlation", CORRELATIONS)
@pytest.mark.parametrize("options", [{}, {"weights": "subject"}, {"outcome": "lag(y)"}])
def test_the_weighted_slope_is_unbiased_for_any_row_order(correlation, options):
    df = design(20_000).sample(1)
    fit = GEE("y ~ month", df, dropout="lag(y) + C(month)", correlation=correlation, **options)
    assert abs(fit.params["month"] - 0.5) < 3.5 * fit.bse["month"] < 0.06
    untidy = df.dropna().sample(frac=1, random_state=1)
    assert_same_fit(
        GEE("y ~ month", untidy, dropout="lag(y) + C(month)", correlation=correlation, **options),
        fit,
    )


def test_the_unweighted_slope_is_not():
    assert GEE("y ~ month", design(20_000).sample(1)).params["month"] == pytest.approx(
        0.396, abs=0.012
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("correlation", "outcome"), [*((c, None) for c in CORRELATIONS), ("ar1", "lag(y)")]
)
@pytest.mark.filterwarnings("ignore:.*working correlation is not positive")  # those fits count too
def test_coverage(correlation, outcome):
    method = partial(GEE, dropout="lag(y) + C(month)", correlation=correlation, outcome=outcome)
    table = md.simulate(design(5000), {"it": method}, reps=1000, rng=1).table.loc[("it", "month")]
    # A ratio estimator is consistent, not unbiased, so its bias is judged against its SD.
    assert abs(table.bias) < table.sd / 4 and 0.93 <= table.coverage <= 0.97, table


@pytest.mark.parametrize("dropout_right", [True, False])
@pytest.mark.parametrize("outcome_right", [True, False])
def test_double_robustness(dropout_right, outcome_right):
    dropout = "lag(y) + C(month)" if dropout_right else "C(month)"
    outcome = "lag(y) + lag(y, 2) + lag(y, 3)" if outcome_right else "1"
    fit = GEE(
        "y ~ month", design(20_000).sample(1), dropout=dropout, outcome=outcome, correlation="ar1"
    )
    z = abs(fit.params["month"] - 0.5) / fit.bse["month"]
    assert z < 3.5 if dropout_right or outcome_right else z > 10


@pytest.mark.parametrize("form", ["visit", "subject", "augmented"])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_errors_against_a_numerical_sandwich(form, family):
    df = design(300).sample(1).query("month < 3")
    df["y"] = df.y if family == "gaussian" else np.heaviside(df.y - 1.5, 0)
    y = df.pivot(index="id", columns="month", values="y").to_numpy()
    seen, y, mean = ~np.isnan(y), np.nan_to_num(y), expit if family == "binomial" else np.asarray
    x, history = (
        np.vander(np.arange(3), 2, increasing=True),
        np.stack([np.ones_like(y), y], axis=-1),
    )
    options = {"outcome": "lag(y)"} if form == "augmented" else {"weights": form}
    # A working correlation's own error is of smaller order, so it is held at its estimate.
    fit = GEE(
        "y ~ month",
        df,
        dropout="lag(y)",
        family=family,
        correlation="ar1",
        se="sandwich",
        **options,
    )
    r = fit.correlation.to_numpy()

    def equations(theta):
        mu, stay = mean(x @ theta[:2]), expit(history[:, :2] @ theta[2:4])
        sd = np.sqrt(mu * (1 - mu)) if family == "binomial" else np.ones(3)
        w = seen / np.cumprod(np.insert(stay, 0, 1, axis=1), axis=1)
        m01, m12, m02 = (
            mean(history[:, j] @ theta[k : k + 2]) for j, k in ((0, 4), (1, 6), (0, 8))
        )
        levers = x.T * sd @ np.linalg.inv(r) / sd
        if form == "subject":
            chance = np.where(seen[:, :2], np.where(seen[:, 1:], stay, 1 - stay), 1).prod(axis=1)
            u = (
                np.array(
                    [
                        (x.T * sd)[:, s] @ np.linalg.solve(r[np.ix_(s, s)], ((row - mu) / sd)[s])
                        for row, s in zip(y, seen, strict=True)
                    ]
                )
                / chance[:, None]
            )
        elif form == "visit":
            u = (w * (y - mu)) @ levers.T
        else:
            extra = [0 * m01, (1 - w[:, 1]) * m01, (1 - w[:, 1]) * m02 + (w[:, 1] - w[:, 2]) * m12]
            u = (w * y + np.transpose(extra) - mu) @ levers.T
        fits = [(0, 1, y[:, 1] - m01), (1, 2, y[:, 2] - m12), (0, 1, m12 - m02)]
        staying = np.vecmat(seen[:, :2] * (seen[:, 1:] - stay), history[:, :2])
        return np.hstack(
            [u, staying, *(history[:, j] * (seen[:, k] * e)[:, None] for j, k, e in fits)]
        )

    # The usual GEE sandwich leaves out terms with mean 0, which a logistic model's derivative has.
    assert_solves(fit, equations, 10, se_tolerance=1e-4 if family == "gaussian" else 0.02)


def test_subject_weights_say_when_some_people_could_never_leave():
    df = design(2000).sample(1, complete=True).assign(y=lambda d: d.y + 20 * (d.id % 2))
    df = df[(df.id % 4 != 1) | (df.month < 2)]
    with pytest.warns(md.DataWarning, match="cannot stand for everyone"):
        GEE("y ~ month", df, dropout="I(lag(y) > 10) * C(month)", weights="subject")


@pytest.mark.filterwarnings("ignore:Nobody drops out")
def test_without_dropout_the_weights_change_nothing():
    df = md.datasets.trial(complete=True)
    plain = GEE("y ~ arm * month", df, correlation="ar1")
    assert_same_fit(
        GEE("y ~ arm * month", df, correlation="ar1", dropout="lag(y)"), plain, rtol=1e-6
    )


def test_intermittent_gaps_are_refused_or_dropped_by_request():
    fit = partial(
        md.gee,
        "worry ~ wave",
        md.datasets.panel(300),
        subject="id",
        time="wave",
        dropout="lag(worry)",
    )
    with pytest.raises(
        md.DataError, match=r"\d+ subjects miss a visit and come back.*intermittent='drop'"
    ):
        fit()
    with pytest.warns(md.DataWarning, match="discarded"):
        assert md.pattern_kind(fit(intermittent="drop").weights.replace(0, np.nan)) == "monotone"


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ month", {"dropout": "y"}, "dropout model uses 'y'"),
        (
            "y ~ dose",
            {"dropout": "lag(y)", "correlation": "ar1"},
            "'dose' is unknown at some visits",
        ),
        ("y ~ month", {"outcome": "lag(y)"}, "Without dropout="),
        ("y ~ month", {"dropout": "leaver * C(month)"}, "Positivity fails"),
    ],
)
def test_refusals(formula, options, message):
    df = data("trial").assign(
        dose=lambda d: np.sin(d.y), leaver=lambda d: d.y.isna().groupby(d.id).transform("any")
    )
    with pytest.raises(md.DataError, match=message):
        GEE(formula, df, **options)
    assert isinstance(GEE("y ~ dose", df, dropout="lag(y)").weights, pd.DataFrame)
