"""The numbers and claims in lesson 4.3."""

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.grading.keys import find
from mdteach.widgets.imputation import chain_steps
from tests.lessons.running import Lesson, within_error


@pytest.fixture(scope="module")
def lesson():
    return Lesson("4.3")


def test_the_patterns(lesson):
    women, boys = lesson.women, lesson.boys
    assert [md.pattern_kind(data) for data in (women, boys)] == ["monotone", "general"]
    assert women.BPSysAve[women.Pulse.isna()].isna().all()
    gaps = boys.isna()
    assert gaps[gaps.sum(axis=1) == 1][["genital", "hair", "volume"]].any().all()
    assert boys.age[gaps.volume].mean() > boys.age[~gaps.volume].mean() + 1
    lesson.says(f"{len(boys)} boys aged {boys.age.min():g} to {boys.age.max():g}")


def test_the_monotone_pass(lesson):
    matrix = lesson.sequence.predictors
    assert (matrix.loc["BPSysAve", "Pulse"], matrix.loc["Pulse", "BPSysAve"]) == (1, 0)
    assert lesson.sequence.traces.index.unique("iteration").tolist() == [1]


def test_the_chain_by_hand(lesson):
    value = 3.0
    for noise in [-0.4, -0.6, 0.2, -0.3, -0.9, 0.1]:
        before, value = value, 0.8 * value + noise
        lesson.says(f"0.8 × {before:.1f} {'-+'[noise > 0]} {abs(noise)} = {value:.1f} |")
    first = 0.8 * 5 - 1
    assert find("4.3-one-iteration").solution == pytest.approx([first, 0.8 * first + 0.5])
    lesson.says(f"only {0.8**20:.0%} is left", f"leave {0.99**20:.0%} of the starting value")


@pytest.mark.parametrize("name", ["ours", "joint"])
def test_the_three_routes_agree_within_monte_carlo_error(lesson, name):
    other, library = getattr(lesson, name), lesson.library
    error = np.hypot(other.pooling.mcse, library.pooling.mcse)
    assert ((other.params - library.params).abs() < 3 * error).all()
    assert other.bse.to_numpy() == pytest.approx(library.bse.to_numpy(), rel=0.1)


def test_the_widget_shows_the_steps_of_one_run():
    data, states = chain_steps.with_gaps(0.4), chain_steps.history(0.4)
    imp = md.mice(data, m=5, iterations=20, method="norm", visit=chain_steps.NAMES, rng=1)
    for column, name in enumerate(chain_steps.NAMES):
        means = states[column::2, :, data[name].isna().to_numpy(), column].mean(axis=-1)
        assert means == pytest.approx(imp.traces.loc[name, "mean"].unstack("chain").to_numpy())


def test_less_overlap_means_slower_convergence(lesson):
    before = lesson.boys.height.corr(lesson.boys.weight)
    quick, slow = (chain_steps.correlations(o)[1::2].mean(axis=1) for o in (0.8, 0.1))
    assert slow[0] < quick[0] < before - 0.05
    assert quick[2:] == pytest.approx(before, abs=0.015)
    assert slow[4] < slow[9] - 0.03
    assert slow[-1] == pytest.approx(before, abs=0.03)


def test_methods_and_predictors(lesson):
    assert lesson.imp.methods == {"genital": "polr", "hair": "polr", "volume": "pmm"}
    dropped = md.predictor_matrix(lesson.boys) - lesson.chosen
    assert dropped.columns[dropped.any()].tolist() == ["region"]


def test_leaving_out_the_outcome_weakens_the_slope():
    boys = md.datasets.growth(10_000)[["age", "height", "weight", "volume"]]
    matrix = md.predictor_matrix(boys).assign(weight=0)
    with pytest.warns(md.DataWarning, match="weight"):
        fit = md.mice(boys, m=2, predictors=matrix, rng=1).fit("weight ~ height + volume")
    assert 0 < fit.params["volume"] < md.datasets.truth("growth")["volume"] - 0.04


def test_the_traces(lesson):
    assert lesson.imp.rhat.max() < 1.1
    assert lesson.stuck.rhat["volume"] > 5


def test_the_imputed_volumes(lesson):
    deleted = md.datasets.growth(complete=True).volume[lesson.missing]
    seen, matched = lesson.boys.volume.dropna(), lesson.imp.imputed("volume").to_numpy(float)
    assert lesson.means["Imputed"] == pytest.approx(deleted.mean(), abs=0.5)
    assert lesson.means["Deleted"] == deleted.mean() > lesson.means["Observed"] + 3
    lesson.says(f"from {seen.min():g} to {seen.max():g} mL")
    assert np.isin(matched, seen).all()
    normal = lesson.normal.imputed("volume").to_numpy(float)[:, :5]
    assert 0 < (normal < 0).mean() < 0.05 and normal.max() > 25
    bands = pd.cut(lesson.boys.age, [7, 11, 14, 17, 21])
    drawn = lesson.imp.imputed("volume").mean(axis=1).groupby(bands, observed=True).mean()
    assert (drawn - seen.groupby(bands, observed=True).mean()).abs().max() < 2


def test_the_verdict(lesson):
    assert md.pattern_kind(lesson.world.sample(1)) == "general"
    table = lesson.study.table
    listwise, chained = table.loc["Listwise"], table.drop(index="Listwise")
    within_error("-0.10", listwise.bias, listwise.bias_mcse)
    within_error("53%", listwise.coverage, listwise.coverage_mcse)
    within_error("0.00", chained.bias, chained.bias_mcse)
    lesson.says(
        "about 0.1 too low, and little more than half",
        f"coverage is about {within_error('95%', chained.coverage, chained.coverage_mcse)}",
    )


def test_an_exact_copy_is_refused(lesson):
    with pytest.raises(md.DataError, match="derived"):
        md.mice(lesson.numbers.assign(copy=lesson.boys.volume), rng=1)
