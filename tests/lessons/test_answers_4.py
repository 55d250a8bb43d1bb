"""Module 4's exercises accept any right method, and their prose is true."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.grading.commands import mark
from mdteach.grading.feedback import Status
from mdteach.grading.keys import find, key_file
from tests.lessons.running import cell_runner, read_notebook, within_error

CELLS = read_notebook("4").cells
TEXT = " ".join(" ".join(cell.source for cell in CELLS).split())
SOLUTIONS = {name: find(f"4-{name}").solution for name in ("draw", "match", "rubin", "chain")}
HELPERS = ("def my_mi", "def by_matching", "def unsolved")


def draw_from_a_multivariate_normal(y, X, X_new, rng):
    b, rss = np.linalg.lstsq(X, y)[:2]
    variance = 1 / rng.gamma((len(y) - len(b)) / 2, 2 / rss[0])
    beta = rng.multivariate_normal(b, variance * np.linalg.inv(X.T @ X))
    return list(rng.normal(X_new @ beta, np.sqrt(variance)))


def match_in_a_loop(y, fitted, fitted_new, donors, rng):
    return [rng.choice(y[np.argsort((fitted - each) ** 2)[:donors]]) for each in fitted_new]


def rubin_by_the_library(estimates, variances):
    pooled = md.pool(estimates, variances)
    return {"estimate": pooled.params.iloc[0], "se": pooled.bse.iloc[0], "df": pooled.df.iloc[0]}


def chain_in_place(draw, data, iterations, rng):
    gaps = np.isnan(data)
    data[gaps] = np.nanmean(data, axis=0)[np.nonzero(gaps)[1]]
    for j in [*range(data.shape[1])] * iterations:
        others = [data[:, k] for k in range(data.shape[1]) if k != j]
        X, gap = np.transpose([np.ones(len(data)), *others]), gaps[:, j]
        data[gap, j] = draw(data[~gap, j], X[~gap], X[gap], rng)
    return pd.DataFrame(data)


def pooled_by_hand(copies):
    rows = pd.DataFrame([md.listwise("Y ~ X2 + X1", copy).tidy().loc["X2"] for copy in copies])
    return SOLUTIONS["rubin"](rows["estimate"], rows["se"] ** 2)[:2]


def slope_by_matching(data, seed):
    return md.mi("Y ~ X1 + X2", data, m=20, rng=seed + 1).params["X2"]


def effect_from_the_table(formula, women, seed):
    fit = md.mi(formula, women, m=20, auxiliary=["BMI"], rng=np.random.default_rng(seed))
    return [*10 * fit.tidy().loc["Age", ["estimate", "se"]], fit.pooling["fmi"]["Age"]]


OTHERS = {
    "draw": draw_from_a_multivariate_normal,
    "match": match_in_a_loop,
    "rubin": rubin_by_the_library,
    "chain": chain_in_place,
}
FIVE = md.pool(np.sqrt(0.02) * np.arange(5), [0.09] * 5).pooling.iloc[0]
RIGHT = [
    *((f"4-{name}", answer) for name, answer in OTHERS.items()),
    ("4-stacked", pooled_by_hand),
    ("4-repair", slope_by_matching),
    ("4-nhanes", effect_from_the_table),
    ("4-how-many", (FIVE["lambda"], FIVE["mcse"], FIVE["b"] / 0.02**2)),
    ("4-visits", (5 + 0.2 * 60 + 0.6 * (20 + 0.6 * 60), np.hypot(0.6 * 5, 4))),
]


@pytest.mark.parametrize(("name", "answer"), RIGHT)
def test_another_right_answer_passes(name, answer):
    for seed in range(3):
        feedback = mark(find(name), answer, np.random.default_rng(seed))
        assert feedback.status is Status.CORRECT, feedback


@pytest.fixture
def run_cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return cell_runner(CELLS, md=md, np=np, pd=pd, partial=partial)


def test_the_small_examples(run_cells):
    y, X, rng = map(run_cells("X_new = np").get, ["y", "X", "rng"])
    fitted = X @ np.linalg.lstsq(X, y)[0]
    assert f"`[{', '.join(f'{value:g}' for value in fitted)}]`" in TEXT
    assert set(SOLUTIONS["match"](y, fitted, np.full(50, 4.1), 2, rng)) == {2, 6}


def test_stacking_spoils_only_the_standard_error(run_cells):
    copies = run_cells("copies = list")["copies"]
    stacked = md.listwise("Y ~ X1 + X2", pd.concat(copies, ignore_index=True))
    slope, error = find("4-stacked").solution(copies)
    assert stacked.params["X2"] == pytest.approx(slope, abs=0.01)
    assert error > 4 * stacked.bse["X2"]


def test_one_degree_of_freedom_too_many_is_noticed():
    slip = key_file("4")["draw_with"](lost=4)
    assert mark(find("4-draw"), slip, np.random.default_rng(0)).status is Status.WRONG


def test_leaving_out_the_outcome_moves_both_slopes(run_cells):
    with pytest.warns(md.DataWarning, match="without 'Y'"):
        ran = run_cells("flawed = ")
        slopes = ran["flawed"].fit("Y ~ X1 + X2").params
    assert slopes["X2"] < 0.3 and slopes["X1"] > 0.6
    assert find("4-repair").solution(ran["data"], 1) == pytest.approx(0.5, abs=0.05)


def test_only_imputing_within_arm_keeps_the_interaction():
    rng = np.random.default_rng(1)
    arm, marker = np.arange(20_000) % 2, rng.normal(size=20_000)
    data = pd.DataFrame({"arm": arm, "marker": marker, "outcome": rng.normal(arm * marker)})
    data = md.ampute(data, "marker", share=0.4, rng=rng)

    def interaction(**options):
        filled = md.mice(data, m=1, method="norm", rng=rng, **options)[0]
        return md.listwise("outcome ~ arm * marker", filled).params["arm:marker"]

    assert interaction(by="arm") == pytest.approx(1, abs=0.06)
    assert max(interaction(), interaction(exclude="outcome")) < 0.8


def test_imputation_mends_the_age_slope():
    formula, truth = "TotChol ~ Age + Pulse + BPSysAve", md.datasets.truth("nhanes")
    assert f"is {10 * truth['Age']:.2f} mmol/L" in find("4-nhanes").explanation
    draw = partial(md.datasets.nhanes, 40_000)
    whole, women = md.listwise(formula, draw(complete=True)).params, draw(missing="heavy")
    imputed = md.mi(formula, women, auxiliary="BMI", m=5, iterations=3, rng=1)
    assert md.listwise(formula, women).params["Age"] < 0.9 * whole["Age"]
    assert imputed.params["Age"] == pytest.approx(whole["Age"], rel=0.04)
    assert find("4-nhanes").solution(formula, md.datasets.nhanes(missing="heavy"), 1)[2] < 0.15


def test_imputation_overshoots_on_pressure():
    methods = {"MI": partial(md.mi, auxiliary="BMI", m=3, iterations=3)}
    scenario = md.scenarios.case_study("nhanes", missing="heavy")
    study = md.simulate(scenario, methods, reps=400, rng=1)
    row = study.table.loc["MI", "BPSysAve"]
    within_error("10%", row.bias / row.truth, row.bias_mcse / row.truth)
    assert "about a tenth too steep" in find("4-nhanes").explanation


@pytest.mark.parametrize(
    ("defined", "open_problems"),
    [
        ({}, "2, 3, 4"),
        (dict.fromkeys(SOLUTIONS, lambda *arguments: ...), "2, 3, 4"),
        (SOLUTIONS | {"chain": lambda *arguments: 1 / 0}, "4"),
    ],
    ids=["undefined", "blank", "broken"],
)
def test_the_study_waits_for_working_functions(defined, open_problems, run_cells, capsys):
    assert not run_cells(*HELPERS, "md.simulate", **defined)["shown"]
    assert f"Still to solve: {open_problems}." in capsys.readouterr().out


@pytest.mark.parametrize("functions", [SOLUTIONS, OTHERS], ids=["solutions", "others"])
def test_a_learners_parts_make_the_librarys_method(functions, run_cells):
    ran, rng = run_cells(*HELPERS, **functions), np.random.default_rng(1)
    data = ran["one_study"](rng)
    for imputer, method in ((ran["draw"], "norm"), (ran["by_matching"], "pmm")):
        mine = ran["my_mi"]("Y ~ X1 + X2", data, imputer, rng, m=50)
        theirs = md.mi("Y ~ X1 + X2", data, method=method, m=200, rng=1)
        assert mine.params["X2"] == pytest.approx(theirs.params["X2"], abs=0.04)
        assert mine.bse["X2"] == pytest.approx(theirs.bse["X2"], rel=0.2)


def test_what_the_study_finds(run_cells):
    study = run_cells(*HELPERS, "md.simulate", **SOLUTIONS)["study"]
    assert not study.table.failures.any()
    drawn, matched, without, listwise = (row for _, row in study.table.iterrows())
    error = np.sqrt(0.95 * 0.05 / study.reps)
    assert f"is {100 * error:.1f} percentage points" in TEXT
    for row in (drawn, matched):
        within_error("0.00", row.bias, row.bias_mcse)
        within_error("95%", row.coverage, error)
    assert matched.width > 1.05 * drawn.width
    assert without.bias < 2 * listwise.bias < -0.1 and without.coverage < listwise.coverage - 0.2
