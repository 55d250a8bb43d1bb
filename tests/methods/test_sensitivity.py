"""Pattern mixtures, selection models and reference-based imputation."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, ndtr

import mdteach as md
from tests.checks import assert_covers, assert_same_fit, assert_solves, assert_valid
from tests.reference.stored import data, real_nhanes

DF, NHANES = data("nhanes"), "TotChol ~ Age + Pulse + BPSysAve"
TRIAL = {"subject": "id", "time": "month", "arm": "arm", "reference": "control"}
EFFECT = "arm[T.treatment]"


def test_the_real_nhanes():
    shifted = partial(
        md.pattern_mixture,
        data=md.read(real_nhanes()),
        variable="BPSysAve",
        delta=range(-3, 4),
        scale="sd",
    )
    means = shifted("BPSysAve ~ 1").table.estimate.round(4).tolist()
    assert means == [109.1049, 109.7133, 110.3216, 110.9300, 111.5383, 112.1467, 112.7550]
    found = shifted(NHANES, m=200, rng=1)
    slack = 4 * np.sqrt(2) * found.mar.pooling.mcse["BPSysAve"]
    slopes = found.table.estimate.xs("BPSysAve", level="term").tolist()
    # From R's mice with 150 imputations, each shifted afterwards.
    assert slopes == pytest.approx(
        [0.00528, 0.00638, 0.00728, 0.00763, 0.00727, 0.00637, 0.00528], abs=slack
    )


def test_delta_zero_is_exactly_the_mar_analysis():
    found = md.pattern_mixture(NHANES, DF, variable="BPSysAve", delta=[-5, 5], rng=1)
    assert found[0].tidy().equals(md.mi(NHANES, DF, rng=1).tidy())
    assert_same_fit(
        md.pattern_mixture("Pulse ~ 1", DF, variable="Pulse", delta=1)[0],
        md.listwise("Pulse ~ 1", DF),
        1e-12,
    )
    weighted = md.selection(NHANES, DF, variable="BPSysAve", delta=0.1)
    assert_same_fit(weighted[0], md.ipw(NHANES, DF, response="TotChol + Age"), 1e-12)
    assert_same_fit(weighted[1e-10], weighted[0], 1e-6)


def test_a_shift_of_zero_is_the_prespecified_imputation():
    options = {"terms": {"BPSysAve": ["curve(Age)"]}, "m": 3, "rng": 1}
    found = md.pattern_mixture(NHANES, DF, variable="BPSysAve", delta=0, **options)
    assert found[0].params.tolist() == pytest.approx(md.mi(NHANES, DF, **options).params.tolist())


@pytest.mark.parametrize(
    ("options", "per_row"),
    [({}, 1), ({"scale": "sd"}, DF.BPSysAve.std()), ({"multiplier": "Age > 30"}, DF.Age > 30)],
)
def test_imputed_cells_move_by_exactly_delta_and_nothing_else_moves(options, per_row):
    found = md.pattern_mixture(NHANES, DF, variable="BPSysAve", delta=7, m=3, rng=1, **options)
    moved = (found[7].imputations[1] - found[0].imputations[1]).fillna(0)
    assert moved.pop("BPSysAve").to_numpy() == pytest.approx(
        (7 * per_row * DF.BPSysAve.isna()).to_numpy(float)
    )
    assert (moved == 0).all(axis=None) and (DF.Pulse.isna() & DF.BPSysAve.isna()).any()


@pytest.mark.parametrize(
    "formula", [NHANES, "BPSysAve ~ Age", "TotChol ~ Age * BPSysAve", "TotChol ~ log(BPSysAve)"]
)
def test_the_table_is_that_of_each_result(formula):
    found = md.pattern_mixture(formula, DF, variable="BPSysAve", delta=[-20, 0, 9], m=3, rng=1)
    for delta in (-20, 0, 9):
        columns = ["estimate", "se", "lower", "upper", "pvalue"]
        pd.testing.assert_frame_equal(
            found.table.loc[delta, columns], found[delta].tidy()[columns], rtol=1e-7
        )
    assert found.table.change[9].to_numpy() == pytest.approx(
        (found[9].params - found[0].params).to_numpy()
    )


def test_a_binary_variable_is_redrawn_at_shifted_log_odds():
    rng = np.random.default_rng(1)
    df = md.ampute(
        pd.DataFrame(
            {"x": rng.normal(size=8000), "z": np.where(rng.random(8000) < 0.3, "yes", "no")}
        ),
        "z",
        rng=rng,
    )
    found = md.pattern_mixture("z ~ 1", df, variable="z", delta=1.5, auxiliary="x", m=20, rng=1)
    before, after = (found[d].imputations.imputed("z").eq("yes") for d in (0, 1.5))
    assert (after >= before).all(axis=None)
    assert logit(after.mean(axis=None)) - logit(before.mean(axis=None)) == pytest.approx(
        1.5, abs=0.04
    )
    closed = md.pattern_mixture("z ~ 1", df, variable="z", delta=1.5)[1.5]
    assert abs(closed.params - found[1.5].params).item() < 4 * found[1.5].pooling.mcse.item()
    assert closed.bse.item() == pytest.approx(found[1.5].bse.item(), rel=0.2)


def test_the_tipping_point_is_where_p_is_five_per_cent():
    found = md.pattern_mixture(
        "BPSysAve ~ TotChol", DF, variable="BPSysAve", delta=[-40, 40], m=5, rng=1
    )
    assert found[found.tipping_point().delta].pvalues["TotChol"] == pytest.approx(0.05, abs=1e-4)
    mean = md.pattern_mixture("BPSysAve ~ 1", DF, variable="BPSysAve", delta=[-1, 1])
    assert mean.tipping_point().delta is None and "no tipping point" in repr(mean.tipping_point())
    assert "excludes 0" not in repr(mean) and "null=value" in repr(mean)


def test_selection_for_a_mean_by_its_closed_form():
    z, delta = DF.BPSysAve.dropna(), -0.05
    weights = 1 + np.exp(-np.log(np.exp(-delta * z).sum() / DF.BPSysAve.isna().sum()) - delta * z)
    for shift in (0, 1e6):
        fit = md.selection("BPSysAve ~ 1", DF + shift, variable="BPSysAve", delta=delta)[delta]
        assert fit.params.item() - shift == pytest.approx(np.average(z, weights=weights))
        assert fit.implied_mean - shift == pytest.approx(np.average(z, weights=weights - 1))


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_selection_errors_against_a_numerical_sandwich(link):
    df = (DF - DF.mean()) / DF.std()
    c, z, chance = (
        df.Pulse.notna().to_numpy(),
        df.Pulse.fillna(0).to_numpy(),
        expit if link == "logit" else ndtr,
    )
    x, v = np.column_stack([np.ones(300), z]), np.column_stack([np.ones(300), df.TotChol])

    def equations(theta):
        mar, pi = chance(v @ theta[2:4]), chance(v @ theta[4:] + 0.4 * z)
        slope = 1 if link == "logit" else np.exp(-((v @ theta[2:4]) ** 2) / 2) / (mar * (1 - mar))
        return np.hstack(
            [
                x * (c / pi * (v[:, 1] - x @ theta[:2]))[:, None],
                v * ((c - mar) * slope)[:, None],
                v * ((c / pi - 1) * mar)[:, None],
            ]
        )

    assert_solves(
        md.selection("TotChol ~ Pulse", df, variable="Pulse", delta=0.4, link=link, se="sandwich")[
            0.4
        ],
        equations,
        6,
    )


def shifted_world(rng, n=600):
    """Given x, the missing y are 1 higher. Half are missing at x = 1, and a fifth at x = 0."""
    x = rng.integers(2, size=n)
    gaps = rng.random(n) < 0.2 + 0.3 * x
    return pd.DataFrame({"x": x, "y": np.where(gaps, np.nan, x + rng.normal(size=n))})


def selected_world(rng, n=1000):
    x = rng.normal(size=n)
    y = 0.5 * x + rng.normal(size=n)
    return pd.DataFrame(
        {"x": x, "y": np.where(rng.random(n) < expit(1 + 0.3 * x - 0.6 * y), y, np.nan)}
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "formula", "truth", "method", "delta"),
    [
        (
            shifted_world,
            "y ~ x",
            {"Intercept": 0.2, "x": 1.3},
            partial(md.pattern_mixture, m=10, method="norm"),
            1,
        ),
        (selected_world, "y ~ x", {"Intercept": 0, "x": 0.5}, md.selection, -0.6),
        (selected_world, "y ~ 1", {"Intercept": 0}, partial(md.selection, auxiliary="x"), -0.6),
    ],
)
def test_the_true_delta_covers_and_mar_does_not(world, formula, truth, method, delta):
    def at(value):
        def fit(formula, data, rng):
            options = {"rng": rng} if world is shifted_world else {}
            return method(formula, data, variable="y", delta=value, **options)[value]

        return fit

    scenario = md.Scenario(world, formula, truth)
    assert_valid(scenario, at(delta))
    assert md.simulate(scenario, {"MAR": at(0)}, reps=100, rng=1).table.coverage.min() < 0.5


@pytest.mark.slow
def test_the_closed_form_for_a_mean_covers():
    scenario = md.Scenario(
        lambda rng: shifted_world(rng).query("x == 1"), "y ~ 1", {"Intercept": 2.5}
    )
    assert_covers(scenario, lambda f, d: md.pattern_mixture(f, d, variable="y", delta=3)[3])


def test_worst_case_bounds():
    df = pd.DataFrame(
        {"z": [1, 3, None, 2, None, None], "g": pd.Categorical(list("bbbaaa"), ["b", "a"])}
    )
    table = md.bounds(df, "z", low=0, high=5, by="g")
    assert table.index.tolist() == ["b", "a", "a - b"]
    assert 3 * table[["lower", "upper"]].to_numpy() == pytest.approx(
        np.array([[4, 9], [2, 12], [-7, 8]])
    )
    assert table.ci_upper["b"] == pytest.approx(3 + 1.959964 * 2 / np.sqrt(3))


@pytest.fixture(scope="module")
def large_trial():
    return md.datasets.trial(30_000)


@pytest.mark.parametrize("method", ["MAR", "J2R", "CR", "CIR"])
def test_reference_based_estimates_match_their_closed_forms(large_trial, method):
    """Under MAR the arms differ by -t at month t. Each method gives up part of that."""
    wide = large_trial.query("arm == 'treatment'").pivot(index="id", columns="month", values="y")
    shares, month = wide.count(axis="columns").value_counts(normalize=True), np.arange(6)
    cov = 6**2 + 1.2**2 * np.outer(month, month) + 3.5**2 * np.eye(6)
    expected = 0
    for visits, share in shares.items():
        carried = np.linalg.solve(cov[:visits, :visits], cov[:visits, 5]) @ -month[:visits]
        kept = {"MAR": -5, "J2R": 0, "CIR": 1 - visits, "CR": carried}[method]
        expected += share * (-5 if visits == 6 else kept)
    fit, mar = (
        md.reference_based("y ~ arm + baseline", large_trial, method=k, m=2, rng=1, **TRIAL)
        for k in (method, "MAR")
    )
    # Scaling by the MAR estimate removes most of this trial's own sampling error.
    assert fit.params[EFFECT] / mar.params[EFFECT] == pytest.approx(expected / -5, abs=0.012)
    assert abs(mar.params[EFFECT] + 5) < 3.5 * mar.bse[EFFECT]


def test_imputation_within_arm_agrees_with_mmrm_for_any_layout():
    df = md.datasets.trial(1000)
    df = df[(df.month % 5 == 0) | (df.index % 13 > 0)]
    fit = md.reference_based("y ~ arm", df, method="MAR", rng=1, **TRIAL)
    mmrm = md.contrast(
        md.mmrm("y ~ arm * C(month)", df, subject="id", time="month"), "arm", at={"month": 5}
    )
    assert abs(fit.params[EFFECT] - mmrm.params.item()) < mmrm.bse.item() / 3
    assert fit.bse[EFFECT] == pytest.approx(mmrm.bse.item(), rel=0.05)
    assert_same_fit(
        md.reference_based("y ~ arm", df.dropna().iloc[::-1], method="MAR", rng=1, **TRIAL), fit
    )


def test_a_map_moves_the_effect_by_the_share_of_dropouts_in_each_arm():
    df = md.datasets.trial()
    found = md.tipping_map("y ~ arm", df, delta=[0, 10], reference_delta=[-4, 0], rng=1, **TRIAL)
    gone = df.query("month == 5").set_index("arm").y.isna().groupby("arm").mean()
    change = found.table.estimate - found[0, 0].params[EFFECT]
    assert change[-4, 10] == pytest.approx(10 * gone["treatment"] + 4 * gone["control"])
    assert found[-4, 10].pvalues[EFFECT] == pytest.approx(found.table.pvalue[-4, 10])
    half = found.with_share(0.5).table.estimate - found[0, 0].params[EFFECT]
    assert half[0, 10] == pytest.approx(change[0, 10] / 2, rel=0.06)
    assert (
        found[0, 0]
        .tidy()
        .equals(md.reference_based("y ~ arm", df, method="MAR", rng=1, **TRIAL).tidy())
    )


@pytest.mark.parametrize("method", [md.pattern_mixture, md.selection])
@pytest.mark.filterwarnings("ignore:No row is left out")
def test_without_gaps_delta_changes_nothing(method):
    df = DF.dropna()
    assert method(NHANES, df, variable="Pulse", delta=3).table.estimate.to_numpy() == pytest.approx(
        md.listwise(NHANES, df).params.to_numpy()
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: md.pattern_mixture(NHANES, DF, variable="BMI", delta=1),
            "no variable of the formula",
        ),
        (lambda: md.pattern_mixture(NHANES, DF, variable="Pulse", delta=[]), "takes 1 to"),
        (
            lambda: md.pattern_mixture(NHANES, DF, variable="Pulse", delta=1, multiplier="Pulse"),
            "known in every row",
        ),
        (
            lambda: md.pattern_mixture("weight ~ hair", data("growth"), variable="hair", delta=1),
            "'hair' is nominal",
        ),
        (
            lambda: md.selection("volume ~ hair", data("growth"), variable="volume", delta=1),
            "one kind of missing value",
        ),
        (lambda: md.bounds(DF, "Pulse"), "low= and high="),
        (lambda: md.bounds(DF, "Pulse", low=70, high=300), "no observed Pulse may be under"),
        (
            lambda: md.reference_based(
                "y ~ arm", data("trial"), **TRIAL | {"reference": "placebo"}
            ),
            "no level of arm",
        ),
        (
            lambda: md.reference_based("y ~ arm * month", data("trial"), **TRIAL),
            "'month' must have one known value",
        ),
        (
            lambda: md.reference_based("y ~ arm + baseline", data("trial")[1:], **TRIAL),
            "y at month 0, which 1 subjects lack",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(md.DataError, match=message):
        call()
