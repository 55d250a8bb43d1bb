"""The numbers and claims in lesson 5.4."""

import re
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from statsmodels.genmod.cov_struct import Autoregressive
from statsmodels.genmod.generalized_estimating_equations import GEE

import mdteach as md
from mdteach.widgets.weighting.dropout_weights import with_cut_covariance
from tests.lessons.running import MC_ERRORS, Lesson, agrees


@pytest.fixture(scope="module")
def lesson():
    return Lesson("5.4")


def test_the_weighted_means_are_closer(lesson):
    available, weighted = (mean - (50 - np.arange(6)) for mean in lesson.means.values())
    assert available[5] < -2 and (weighted.abs() < available.abs())[2:].all()


def test_the_examples_by_hand(lesson):
    low, high = ([Fraction(stay, 4) ** t for t in range(3)] for stay in (3, 2))
    means = [float((40 * p + 60 * q) / (p + q)) for p, q in zip(low, high, strict=True)]
    for row in ([16 * p for p in low], [1 / p for p in low], [16 * p for p in high]):
        lesson.says(" | ".join(map(str, row)))
    lesson.says(" | ".join(f"{mean:.3g}" for mean in means), f"weight {1 / (low[1] - low[2])}")
    lesson.says(f"50 + 2 × 4 = {50 + 2 * (54 - 50)}")
    lesson.says(f"9 × 16/9 = {9 / low[2]}", f"4 × 4 = {4 / high[2]}")
    lesson.says(f"One over that is {1 / (0.8 * 0.5)}")


def test_numpy_and_the_library_agree(lesson):
    assert lesson.w.to_numpy() == pytest.approx(lesson.fit.weights.to_numpy().ravel(), rel=1e-5)
    assert lesson.by_hand == pytest.approx(lesson.fit.params.to_numpy(), rel=1e-5)
    assert lesson.fit.weights.sum().to_numpy() == pytest.approx(400, rel=0.03)
    assert lesson.staying.params["last"] < 0
    assert lesson.plain.params["month"] < -1.4
    assert abs(lesson.fit.params["month"] + 1) < lesson.fit.bse["month"]


def test_weighted_completers_are_closer_to_the_truth(lesson):
    final, truth = lesson.final, md.datasets.truth("trial")
    control = truth["Intercept"] + 5 * truth["month"]
    assert final.Truth.tolist() == [control, control + 5 * truth["arm[T.treatment]:month"]]
    assert (final.Unweighted < final.Truth).all()
    assert ((final.Weighted - final.Truth).abs() < (final.Truth - final.Unweighted) / 2).all()
    for fit in (lesson.fit, lesson.by_subject):
        last = fit.weights[5]
        assert lesson.completers.w.to_numpy() == pytest.approx(last[last > 0].to_numpy(), rel=1e-5)


def test_the_dropout_model_is_not_marked_as_flawed(lesson):
    assert "Flawed" not in repr(lesson.staying)


def test_the_largest_weights(lesson):
    visit, subject = (fit.weights.max(axis=None) for fit in (lesson.fit, lesson.by_subject))
    assert round(subject / visit) == 10
    lesson.says("about ten times the largest visit weight")
    heaviest = lesson.trial.set_index("id").loc[lesson.by_subject.weights[0].idxmax(), "y"]
    assert heaviest.isna().any() and heaviest.dropna().iloc[-1] < 50


def test_cutting_loses_a_quarter_of_the_slope(lesson):
    slope, cut, whole = lesson.slope, lesson.cut, lesson.whole
    assert slope(whole, lesson.V) == pytest.approx(lesson.ar1.params["month"])
    assert slope(whole, lesson.V) == pytest.approx(-2, abs=0.08)
    assert slope(cut, lesson.V) == pytest.approx(-1.5, abs=0.08)
    assert slope(cut, np.eye(4)) == pytest.approx(slope(whole, np.eye(4)))
    in_the_widget = with_cut_covariance(lesson.large, lesson.ar1, "ar1")[1]
    assert in_the_widget == pytest.approx(slope(cut, lesson.V), abs=0.02)


def test_cutting_raises_the_last_multiplier(lesson):
    def multipliers(k):
        return np.arange(k) @ np.linalg.inv(lesson.V[:k, :k])

    assert all(multipliers(k)[-1] > multipliers(4)[k - 1] + 0.5 for k in (2, 3))


def test_statsmodels_solves_the_cut_equation(lesson):
    rows = lesson.large.assign(w=lesson.W.ravel()).head(4 * 100).dropna()
    structure = Autoregressive(grid=True)
    model = GEE.from_formula(
        "y ~ month", "id", rows, weights=rows["w"].to_numpy(), cov_struct=structure
    )
    with pytest.warns(Warning, match="using unweighted covariance estimate"):
        found = model.fit()
    v = structure.dep_params ** np.abs(np.subtract.outer(range(4), range(4)))
    kept = np.where(np.arange(len(lesson.W)) < 100, lesson.cut, 0)
    assert found.params["month"] == pytest.approx(lesson.slope(kept, v), abs=1e-4)


def test_the_widget():
    widget = md.widgets.DropoutWeights()

    def errors(**settings):
        for name, value in settings.items():
            widget.controls[name].value = value
        return np.array(re.findall(r": ([+-]\d\.\d\d)", widget.text), dtype=float) + 2

    unweighted, *weighted = errors()
    assert unweighted < -0.5 and weighted == pytest.approx([0, 0], abs=0.1)
    for correlation in ("ar1", "exchangeable"):
        unweighted, cut, whole = errors(correlation=correlation)
        assert abs(unweighted) < 0.15 and cut > 0.3 and abs(whole) < 0.1
    assert errors(strength=0) == pytest.approx([0, 0, 0], abs=0.05)
    errors(strength=1.5)
    assert float(re.search(r"weight: ([\d.]+)\.", widget.text)[1]) > 50


def test_the_verdict(lesson):
    table = lesson.study.table.xs("month", level="term")
    plain, subject, visit, double, mmrm = (row for _, row in table.iterrows())
    sound = table.drop("Plain GEE")
    assert (sound.bias.abs() - MC_ERRORS * sound.bias_mcse < abs(plain.bias) / 20).all()
    agrees("95%", sound, "coverage")
    assert subject.width > 1.5 * visit.width and double.width < 1.15 * mmrm.width
    assert double.width < (visit.width + mmrm.width) / 2
    lesson.says(f"error of {100 * np.sqrt(0.95 * 0.05 / lesson.study.reps):.1f} points")


def test_a_strong_pull_leaves_bias_and_low_coverage(lesson):
    world = md.scenarios.dropout("MAR", n=400, share=0.5, strength=2.5)
    method = partial(lesson.GEE, dropout="lag(y) + arm * month")
    row = md.simulate(world, {"IPW": method}, reps=1000, rng=1).table.loc[("IPW", "month")]
    assert row.bias < -MC_ERRORS * row.bias_mcse and row.coverage < 0.85
