"""The study runner: batching, workers, failures, and its own arithmetic."""

import functools
import gc
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import mdteach as md
from mdteach.numerics import progress_bar
from mdteach.simulation import applying

LONG = {"subject": "id", "time": "month"}
STANDARD = md.scenarios.regression("X2|Y", n=120)
DROPOUT = md.scenarios.dropout("MAR", n=60)
GROWTH = md.scenarios.case_study("growth", n=150)


def looped(method):
    return lambda formula, data: method(formula, data)


def batched(scenario, method, monkeypatch, **options):
    with monkeypatch.context() as patch:
        patch.delattr(applying, "_one_by_one")
        return md.simulate(scenario, {"it": method}, rng=1, **options)


@pytest.mark.parametrize(
    ("scenario", "method"),
    [
        (STANDARD, md.listwise),
        (STANDARD, md.indicator),
        (STANDARD, md.fiml),
        (STANDARD, partial(md.ipw, response="I(Y > 5)", truncate=0.95, stabilise=True)),
        (STANDARD, partial(md.aipw, response="I(Y > 5)", outcome="Y + X1")),
        (DROPOUT, partial(md.gee, correlation="ar1", **LONG)),
        (
            DROPOUT,
            partial(md.gee, correlation="exchangeable", dropout="lag(y)", outcome="lag(y)", **LONG),
        ),
        (GROWTH, partial(md.fiml, auxiliary=["age", "region"], se="sem")),
        (DROPOUT, partial(md.mmrm, **LONG)),
        (DROPOUT, partial(md.mixed, subject="id")),
        (STANDARD, partial(md.indicator, modified=True)),
        (STANDARD, partial(md.single, method="mean")),
        (STANDARD, partial(md.single, method="regression")),
        (GROWTH, partial(md.single, method="regression", auxiliary=["age", "region"])),
        (md.scenarios.case_study("nacc", n=3000), md.listwise),
        (DROPOUT, partial(md.gee, **LONG)),
        (md.scenarios.dropout("MAR", n=90), partial(md.gee, cases="complete", **LONG)),
        (DROPOUT, partial(md.locf, **LONG)),
    ],
)
def test_batched_results_equal_one_at_a_time(scenario, method, monkeypatch):
    together = batched(scenario, method, monkeypatch, reps=12)
    apart = md.simulate(scenario, {"it": looped(method)}, reps=12, rng=1)
    pd.testing.assert_frame_equal(together.estimates, apart.estimates, rtol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    "method",
    [
        partial(md.single, method="stochastic"),
        partial(md.single, method="hotdeck"),
        partial(md.pairwise, resamples=100),
        partial(md.mi, m=5),
    ],
)
def test_methods_that_draw_agree_in_distribution(method, monkeypatch):
    def one_at_a_time(formula, data, rng):
        return method(formula, data, rng=rng)

    scenario = md.scenarios.regression("X2|Y", n=300)
    together = batched(scenario, method, monkeypatch, reps=400)
    apart = md.simulate(scenario, {"it": one_at_a_time}, reps=400, rng=1, progress=False)
    for measure in ("bias", "sd", "se", "width"):
        error = np.hypot(together.table[f"{measure}_mcse"], apart.table[f"{measure}_mcse"])
        assert ((together.table[measure] - apart.table[measure]).abs() < 4 * error).all()


def test_results_depend_on_neither_workers_nor_company():
    hot_deck = partial(md.single, method="hotdeck")
    alone = md.simulate(STANDARD, {"hot": hot_deck}, reps=600, rng=3)
    shared = md.simulate(STANDARD, {"LD": md.listwise, "hot": hot_deck}, reps=600, rng=3, n_jobs=2)
    pd.testing.assert_frame_equal(alone.estimates.loc["hot"], shared.estimates.loc["hot"])
    assert alone.estimates["estimate"].is_unique


def test_the_table_summarises_the_estimates():
    study = md.simulate(STANDARD, {"LD": md.listwise}, reps=300, rng=1)
    each, row = study.estimates.loc[("LD", "X2")], study.table.loc[("LD", "X2")]
    covers = (each.lower < 0.5) & (each.upper > 0.5)
    assert row.bias == pytest.approx(each.estimate.mean() - 0.5)
    assert (row.sd, row.se) == pytest.approx((each.estimate.std(), each.se.mean()))
    assert (row.coverage, row.width) == pytest.approx(
        (covers.mean(), (each.upper - each.lower).mean())
    )


def test_monte_carlo_errors_match_the_spread_between_runs():
    runs = pd.DataFrame(
        md.simulate(STANDARD, {"LD": md.listwise}, reps=100, rng=seed).table.iloc[-1]
        for seed in range(200)
    )
    for measure in ("bias", "sd", "se", "coverage", "width"):
        assert runs[measure].std() == pytest.approx(runs[f"{measure}_mcse"].mean(), rel=0.2)


def test_a_statsmodels_fit_is_an_estimator():
    methods = {"ours": md.listwise, "theirs": lambda formula, data: smf.ols(formula, data).fit()}
    table = md.simulate(STANDARD, methods, reps=10, rng=1).table
    pd.testing.assert_frame_equal(table.loc["ours"], table.loc["theirs"])


def test_a_wrapper_that_copies_attributes_is_still_called():
    @functools.wraps(md.listwise)
    def doubled(formula, data):
        return md.listwise(formula, data.assign(Y=2 * data.Y))

    table = md.simulate(STANDARD, {"LD": md.listwise, "twice": doubled}, reps=5, rng=1).table
    assert table.sd["twice"].to_numpy() == pytest.approx(2 * table.sd["LD"].to_numpy())


def test_a_method_cannot_change_the_data_that_the_next_one_sees():
    def vandal(formula, data):
        data["Y"] *= -1
        return md.listwise(formula, data)

    own = md.Scenario(STANDARD.sample, STANDARD.formula, STANDARD.truth)
    for scenario in (STANDARD, own):
        both = md.simulate(scenario, {"vandal": vandal, "LD": looped(md.listwise)}, reps=5, rng=1)
        alone = md.simulate(scenario, {"LD": md.listwise}, reps=5, rng=1)
        pd.testing.assert_frame_equal(both.table.loc["LD"], alone.table.loc["LD"])


def test_a_scenario_may_vary_in_size():
    def generate(rng):
        return pd.DataFrame({"y": rng.normal(3, 1, rng.integers(20, 40))})

    study = md.simulate(
        md.Scenario(generate, "y ~ 1", {"Intercept": 3}), {"LD": md.listwise}, reps=200, rng=1
    )
    row = study.table.iloc[0]
    assert abs(row.bias) < 4 * row.bias_mcse


def test_failures_are_counted_alike_batched_and_looped():
    tiny = md.scenarios.regression("Y", n=7)
    with pytest.warns(md.DataWarning, match="failed in .* Too few rows"):
        study = md.simulate(tiny, {"a": md.listwise, "b": looped(md.listwise)}, reps=300, rng=1)
    failed = study.failures.groupby("method").rep.apply(list)
    assert failed["a"] == failed["b"]
    assert study.table.failures.eq(len(failed["a"])).all()
    assert len(study.estimates.loc[("a", "X2")]) == 300 - len(failed["a"])
    assert "failures" in repr(study)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"it": lambda formula, data: 1 / 0}, "ZeroDivisionError"),
        ({"it": lambda formula, data: 0.5}, "from_estimates"),
        ({"it": lambda formula, data: md.listwise("Y ~ X1", data)}, "no term 'X2'"),
        ({"it": partial(md.single, method="meen")}, "Did you mean 'mean'"),
        ({"it": 3}, "without calling it"),
        ([md.listwise], "Name the methods"),
    ],
)
def test_a_method_that_never_works_is_an_error(methods, message):
    with pytest.raises(md.DataError, match=message):
        md.simulate(STANDARD, methods, reps=4, rng=1)


def test_only_a_long_run_shows_progress(capsys, monkeypatch):
    monkeypatch.setattr(progress_bar, "SECONDS_BEFORE_PROGRESS", np.inf)
    md.simulate(STANDARD, {"LD": md.listwise}, reps=600, rng=1)
    assert not capsys.readouterr().err
    monkeypatch.setattr(progress_bar, "SECONDS_BEFORE_PROGRESS", 0)
    md.simulate(STANDARD, {"LD": md.listwise}, reps=600, rng=1)
    assert "/600" in capsys.readouterr().err


def test_a_study_frees_its_arrays_without_the_garbage_collector():
    methods = {"IPW": partial(md.ipw, response="educ + age"), "MI": partial(md.mi, m=2)}
    run = partial(md.simulate, md.scenarios.case_study("income"), methods, rng=1, progress=False)
    run(reps=2)
    gc.disable()
    tracemalloc.start()
    try:
        run(reps=50)
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held < peak / 10
