"""Past a limit the refusal comes before the work, and a long run can be interrupted."""

import tracemalloc
from queue import Empty

import numpy as np
import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel

import mdteach as md
from tests.estimators import FORMULA, people


def blank(rows, columns):
    """A frame that takes no memory."""
    return pd.DataFrame(np.broadcast_to(0.0, (rows, columns)), copy=False).add_prefix("x")


def levels(rows, *counts):
    rng = np.random.default_rng(1)
    columns = {f"g{k}": pd.Categorical(rng.integers(n, size=rows)) for k, n in enumerate(counts)}
    return pd.DataFrame(columns | {"y": np.where(np.arange(rows) % 2, rng.random(rows), np.nan)})


def noise(rows, columns):
    return pd.DataFrame(np.random.default_rng(1).normal(size=(rows, columns))).add_prefix("x")


LABELS = np.array([f"level {k}" for k in range(300)] + [None] * 30)
STUDY = md.scenarios.regression("X2")
TOO_MUCH = {
    "rows": lambda: md.listwise("x0 ~ x1", blank(10_000_001, 2)),
    "columns": lambda: md.patterns(blank(1000, 50_001)),
    "levels": lambda: md.listwise("y ~ g0", levels(100_000, 501)),
    "coefficients": lambda: md.listwise("y ~ g0 * g1", levels(100_000, 400, 400)),
    "a power of a sum": lambda: md.listwise("x0 ~ .^4", blank(100, 60)),
    "a long product": lambda: md.listwise(
        f"x0 ~ {' * '.join(list(blank(1, 25))[1:])}", blank(9, 25)
    ),
    "correlations": lambda: md.correlations(blank(1000, 2001)),
    "a spline": lambda: md.listwise("x0 ~ bs(x1, df=5000)", noise(5000, 2)),
    "a polynomial": lambda: md.listwise("x0 ~ poly(x1, 5000)", noise(5000, 2)),
    "likelihood": lambda: md.fiml("x0 ~ x1", noise(500, 300), auxiliary=list(blank(1, 300))),
    "likelihood of levels": lambda: md.fiml(
        "x0 ~ .", noise(2000, 9).assign(g=np.resize(LABELS, 2000))
    ),
    "single imputation columns": lambda: md.single(
        "y ~ 1", df := levels(100_000, *[450] * 5), method="regression", auxiliary=list(df)
    ),
    "design cells": lambda: md.listwise("y ~ g0 + g1", levels(600_000, 490, 490)),
    "imputation columns": lambda: md.mice(levels(100_000, *[450] * 5)),
    "joint normal columns": lambda: md.joint_normal(levels(100_000, *[450] * 5)),
    "imputed cells": lambda: md.mice(levels(200_000, 2), m=10_000),
    "pooled cells": lambda: md.mi("y ~ g0", levels(4000, 300), m=10_000),
    "m": lambda: md.mi(FORMULA, people(), m=10_001),
    "iterations": lambda: md.mice(people(), iterations=10_001),
    "resamples": lambda: md.ipw(FORMULA, people(), response="y", resamples=100_001),
    "studies": lambda: md.simulate(STUDY, {"it": md.listwise}, reps=1_000_001),
    "simulated rows": lambda: md.datasets.nacc(10_000_001),
    "deltas": lambda: md.selection(FORMULA, people(), variable="b", delta=range(10**9)),
}


@pytest.mark.parametrize("call", TOO_MUCH.values(), ids=TOO_MUCH)
def test_a_refusal_comes_before_any_large_array(call):
    tracemalloc.start()
    try:
        with pytest.raises(md.DataError, match=r"limit|from \d+ to \d|takes 1 to"):
            call()
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()


def test_a_file_that_is_too_large(tmp_path):
    with open(tmp_path / "study.csv", "wb") as file:
        file.truncate(2_000_000_001)
    with pytest.raises(md.DataError, match="the limit is 2,000,000,000"):
        md.read(tmp_path / "study.csv")


def test_a_file_with_too_many_columns_or_rows(tmp_path):
    names = ",".join(f"x{k}" for k in range(50_001))
    (tmp_path / "wide.csv").write_text(f"{names}\n{','.join('1' * 50_001)}\n")
    (tmp_path / "tall.csv").write_text("x\n" + "1\n" * 10_000_001)
    pd.DataFrame({"x": np.zeros(10_000_001, bool)}).to_parquet(tmp_path / "tall.parquet")
    for file, size in [
        ("wide.csv", "50,001 columns"),
        ("tall.csv", "10,000,001 rows"),
        ("tall.parquet", "10,000,001 rows"),
    ]:
        with pytest.raises(md.DataError, match=f"^The data have {size}"):
            md.read(tmp_path / file)


def test_very_long_lines_are_split_like_any_other(tmp_path):
    names = [f"question {k} {'x' * 100_000}" for k in range(4)]
    (path := tmp_path / "study.csv").write_text(f"{','.join(names)}\n1,2,3,4\n5,6,7,8\n")
    assert md.read(path).to_dict("list") == {n: [k + 1, k + 5] for k, n in enumerate(names)}


def test_a_wide_table_of_correlations_says_that_it_shows_a_part():
    found = md.correlations(noise(20, 101))
    shown = found.summary()
    assert found.r.shape == (101, 101) and shown.table.shape == (100, 100)
    assert shown.notes == ("The first 100 of 101 variables. All are in r and n.",)


def test_repeated_terms_do_not_count_against_the_limit():
    fit = md.listwise("x0 ~ (x1 + x2 + x3) * (x1 + x2 + x3)**3 - 1", noise(50, 4))
    assert len(fit.terms) == 7


LONG_RUNS = [
    "md.simulate(scenario, {'ML': md.fiml}, reps=10**6)",
    "md.simulate(scenario, {'Mine': lambda f, d: md.fiml(f, d)}, reps=10**6)",
    "md.simulate(scenario, {'ML': md.fiml}, reps=10**6, n_jobs=2)",
    "md.mice(md.datasets.growth(), iterations=10_000)",
    "md.fiml('Y ~ X1 + X2', scenario.sample(1), se='bootstrap', resamples=100_000)",
]
SET_UP = """
import mdteach as md, pandas as pd, warnings
scenario, filters = md.scenarios.regression("X2|Y", n=2000), list(warnings.filters)
def small(n_jobs):
    return md.simulate(scenario, {"ML": md.fiml}, reps=40, rng=1, n_jobs=n_jobs).table
before = small(1)
"""


@pytest.mark.slow
def test_the_kernel_works_as_before_once_a_long_run_is_interrupted():
    manager, client = start_new_kernel()

    def run(code):
        return client.execute_interactive(code, timeout=120)["content"]

    try:
        assert run(SET_UP + "small(2); filters = list(warnings.filters)")["status"] == "ok"
        for code in LONG_RUNS:
            client.execute(code, stop_on_error=False)
            with pytest.raises(Empty):
                client.get_shell_msg(timeout=2)
            manager.interrupt_kernel()
            assert client.get_shell_msg(timeout=60)["content"]["ename"] == "KeyboardInterrupt"
            after = run("assert warnings.filters == filters and small(2).equals(before)")
            assert after["status"] == "ok", code
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_small_file_is_read_in_little_memory(tmp_path):
    (path := tmp_path / "small.csv").write_text("a,b\n1,2\n3,\n")
    md.read(path)  # imports are not counted
    tracemalloc.start()
    md.read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
