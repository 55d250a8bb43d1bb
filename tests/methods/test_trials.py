"""Trials with intercurrent events, beside R's rbmi and mmrm, and in simulation."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import mdteach as md
from tests.checks import assert_same_fit
from tests.reference.stored import ANSWERS, data, from_r

VISITS = {"subject": "id", "time": "month"}
ARMS = VISITS | {"arm": "arm", "reference": "control"}
DF, MODEL, EFFECT = data("events"), "y ~ arm + base", "arm[T.treatment]"
EVENTS = DF.drop_duplicates("id")[["id", "stopped", "strategy"]].rename(
    columns={"stopped": "month"}
)
LARGE = md.datasets.trial(300, events="J2R")
jackknife = partial(md.reference_based, **ARMS, inference="jackknife")
imputed = partial(md.reference_based, **ARMS, rng=1)


@pytest.mark.parametrize(("name", "stored"), ANSWERS["kenward_roger"].items())
def test_kenward_roger_matches_mmrm_and_emmeans(name, stored):
    options = {"us": {}, "by": {"by": "arm"}}.get(name, {"covariance": name})
    fit = md.mmrm("y ~ arm * C(month)", data("trial"), **VISITS, df="kenward-roger", **options)
    test = fit.wald_test("arm:C(month)")
    means = md.means(fit, "arm", at={"month": 5}, kind="least-squares")
    found = {"params": fit.params, "bse": fit.bse, "df": fit.df, "llf": fit.llf}
    found |= {"f": test.statistic, "p": test.pvalue}
    found |= {"means": means.params, "means_se": means.bse, "means_df": means.df}
    for key, value in found.items():
        assert np.asarray(value) == pytest.approx(np.asarray(stored[key]), rel=2e-4), key


def test_the_sandwich_matches_mmrm():
    fit = md.mmrm("y ~ arm * C(month)", data("trial"), **VISITS, covariance="toeph", se="sandwich")
    assert fit.bse.tolist() == pytest.approx(ANSWERS["empirical"], rel=1e-4)


def test_structures_are_nested_as_they_should_be():
    fit = partial(md.mmrm, "y ~ arm * month", data("trial"), **VISITS)
    assert md.lr_test(fit(covariance="toeph"), fit(covariance="cs")).df == 9
    with pytest.raises(md.DataError, match="Neither"):
        md.lr_test(fit(covariance="csh"), fit(covariance="toep"))


@pytest.mark.parametrize("kind", ["shared", "by arm"])
def test_mixed_strategies_and_values_after_events_match_rbmi(kind):
    fit, stored = (
        jackknife(MODEL, DF, events=EVENTS, imputation_model=kind),
        ANSWERS["rbmi"][kind],
    )
    table = fit.by_visit().table.dropna()
    assert table.estimate.tolist() == pytest.approx(stored["plain"]["est"], abs=1e-5)
    assert table.se.tolist() == pytest.approx(stored["plain"]["se"], rel=1e-5)
    assert table.index[-1] == (4, "treatment - control")


def test_a_delta_on_conditional_means_matches_rbmi():
    options = {"events": EVENTS, "inference": "jackknife", **ARMS}
    found = md.tipping_map(MODEL, DF, delta=[0, 3], active="treatment", **options)
    assert_same_fit(found[0, 0], md.reference_based(MODEL, DF, **options))
    expected = [ANSWERS["rbmi"]["shared"]["shifted"][key][-1] for key in ("est", "se")]
    assert found.table.loc[(0, 3), ["estimate", "se"]].tolist() == pytest.approx(expected, abs=1e-5)
    assert [found[0, 3].params[EFFECT], found[0, 3].bse[EFFECT]] == pytest.approx(
        expected, abs=1e-5
    )
    assert_same_fit(found.with_share(0.5)[0, 6], found[0, 3])


@pytest.fixture(scope="module")
def real():
    return from_r("rbmi::antidepressant_data")


@pytest.mark.parametrize(
    ("method", "estimate", "se"),
    [
        ("MAR", 2.8018, 1.1067),
        ("J2R", 2.1255, 0.8581),
        ("CR", 2.3707, 0.9811),
        ("CIR", 2.4491, 1.0008),
    ],
)
def test_the_antidepressant_trial_gives_the_published_answers(real, method, estimate, se):
    design = {"subject": "PATIENT", "time": "VISIT", "arm": "THERAPY", "reference": "PLACEBO"}
    fit = md.reference_based(
        "CHANGE ~ THERAPY + BASVAL", real, **design, method=method, inference="jackknife"
    )
    term = "THERAPY[T.PLACEBO]"
    assert (fit.params[term], fit.bse[term]) == pytest.approx((estimate, se), abs=1e-4)
    assert fit.effects().params.to_dict() == pytest.approx({"DRUG - PLACEBO": -fit.params[term]})


def test_conditional_means_under_mar_are_the_mmrm():
    fit = jackknife(MODEL, DF, method="MAR")
    mmrm = md.mmrm("y ~ (arm + base) * C(month)", DF, **VISITS)
    expected = md.contrast(mmrm, "arm", at={"month": 4}).params
    assert fit.effects().params.tolist() == pytest.approx(expected.tolist(), rel=1e-6)


@pytest.mark.parametrize("method", ["J2R", "CR", "CIR", "LMCF", "MAR", "hypothetical", "retrieved"])
@pytest.mark.parametrize("kind", ["shared", "by arm"])
def test_many_imputations_average_to_the_conditional_means(method, kind):
    options = {"method": method, "events": "stopped", "imputation_model": kind}
    exact, fit = (
        jackknife("y ~ arm + baseline", LARGE, **options),
        imputed("y ~ arm + baseline", LARGE, m=300, **options),
    )
    assert abs(fit.params[EFFECT] - exact.params[EFFECT]) < 4 * fit.pooling.mcse[EFFECT]
    assert "Rubin's rules" in str(fit) and "jackknife" in str(exact)


@pytest.mark.parametrize("method", [jackknife, partial(imputed, m=5)])
def test_a_hypothetical_strategy_never_sees_the_values_after_an_event(method):
    options, after = {"events": "stopped", "method": "hypothetical"}, LARGE.month >= LARGE.stopped
    fit = method("y ~ arm + baseline", LARGE, **options)
    assert_same_fit(fit, method("y ~ arm + baseline", LARGE[~after], method="MAR"))
    assert "had the event not occurred" in fit.estimand


def test_values_after_an_event_stay_in_the_analysis_and_out_of_the_model():
    after = (LARGE.month >= LARGE.stopped) & LARGE.y.notna()
    fits = [
        imputed("y ~ arm + baseline", df, events="stopped", m=3)
        for df in (LARGE, LARGE.assign(y=LARGE.y + 50 * after))
    ]
    one, other = (fit.imputations[0].y.to_numpy() for fit in fits)
    assert other - one == pytest.approx(50 * after[LARGE.month == 5].to_numpy())


def test_the_order_of_rows_the_units_and_the_names_of_visits_do_not_matter():
    names = pd.CategoricalDtype(["Week 2", "Week 4", "Week 8", "Week 12"], ordered=True)

    def named(frame):
        return frame.assign(
            month=frame.month.map(dict(enumerate(names.categories, 1))).astype(names)
        )

    other = named(DF[DF.y.notna() | (DF.month == 1)].sample(frac=1, random_state=1)).assign(
        y=lambda df: 1e6 * df.y + 1e9
    )
    fit, expected = (
        jackknife(MODEL, other, events=named(EVENTS)[::-1]),
        jackknife(MODEL, DF, events=EVENTS),
    )
    assert fit.effects("Week 8").as_array() / 1e6 == pytest.approx(
        expected.effects(3).as_array(), rel=1e-6
    )


def test_with_no_gaps_it_is_the_analysis_of_covariance():
    full = md.datasets.trial(60, complete=True)
    wide = (
        full.pivot(index=["id", "arm"], columns="month", values="y").add_prefix("y").reset_index()
    )
    for method in (jackknife, imputed):
        found = method("y ~ arm + baseline", full).at_visit(2)
        assert found.params.tolist() == pytest.approx(
            md.listwise("y2 ~ arm + y0", wide).params.tolist()
        )
        assert md.contrast(found, "arm").params.iloc[0] == pytest.approx(found.params[EFFECT])


def test_with_an_empty_table_of_events_every_gap_is_missing_at_random():
    fit = jackknife(MODEL, DF, events=EVENTS[:0])
    assert fit.method.name == "Imputation within arm"
    assert_same_fit(fit, jackknife(MODEL, DF, method="MAR"))


def test_a_responder_endpoint_is_a_difference_of_risks():
    formula = "I(y <= baseline - 8) ~ arm + baseline"
    fit = imputed(formula, LARGE, events="stopped", family="binomial", m=4)
    differences = []
    for df in fit.imputations:
        model = smf.logit("r ~ arm + baseline", df.assign(r=1 * (df.y <= df.baseline - 8))).fit(
            disp=0
        )
        risks = [model.predict(df.assign(arm=arm)).mean() for arm in ("control", "treatment")]
        differences.append(risks[1] - risks[0])
    assert fit.by_visit().table.estimate.iloc[-1] == pytest.approx(np.mean(differences))
    found = md.tipping_map(formula, LARGE, **ARMS, family="binomial", delta=[0, 30], m=5, rng=1)
    assert found[0, 30].params[EFFECT] < found[0, 0].params[EFFECT]


def test_the_report_of_a_trial():
    fits = {
        name: jackknife("y ~ arm + baseline", LARGE, events="stopped", method=name)
        for name in ("J2R", "hypothetical")
    }
    report, last = md.report(LARGE, fits), LARGE.query("month == 5 and arm == 'control'")
    counts = fits["J2R"].disposition.loc[("control", 5)]
    assert counts["events"] == last.stopped.count()
    assert counts["observed after"] == (last.stopped.notna() & last.y.notna()).sum()
    for text in (
        "treatment policy strategy",
        "Events and missing values",
        "primary one in hypothetical",
    ):
        assert text in report.markdown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"events": EVENTS.assign(month=9)}, "events= has month 9"),
        ({"events": EVENTS.assign(id=EVENTS.id + 500)}, "events= has id"),
        ({"events": pd.concat([EVENTS, EVENTS])}, "more than one event"),
        ({"events": EVENTS.assign(strategy="BOCF")}, "no method 'BOCF'"),
        ({"events": EVENTS.rename(columns={"strategy": "STRATEGY"})}, "Name the column"),
        ({"events": EVENTS.drop(columns="month")}, "lacks 'month'"),
        ({"events": EVENTS.assign(month=1, strategy="LMCF")}, "no last mean"),
        ({"method": "retrieved"}, "too few subjects were followed up"),
        ({"formula": "I(y < 40) ~ arm"}, "inference='rubin'"),
        ({"formula": "y ~ arm + I(id == 1)"}, "any one of them left out"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(md.DataError, match=message):
        jackknife(**{"formula": MODEL, "data": DF} | options)


@pytest.mark.parametrize("events", ["MAR", "J2R", "CR", "CIR", "LMCF"])
def test_the_simulated_trial_has_its_stated_effect(events):
    last = md.datasets.trial(100_000, events=events, complete=True).query("month == 5")
    fit, truth = md.listwise("y ~ arm", last), md.datasets.truth("trial", events=events)
    assert abs(fit.params[EFFECT] - truth["treatment policy"]) < 4 * fit.bse[EFFECT]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("events", "method", "estimand"),
    [
        *((name, name, "treatment policy") for name in ("MAR", "J2R", "CR", "CIR", "LMCF")),
        ("J2R", "retrieved", "treatment policy"),
        ("J2R", "hypothetical", "hypothetical"),
    ],
)
def test_each_strategy_is_unbiased_for_its_estimand(events, method, estimand):
    def large(rng):
        return md.datasets.trial(4000, rng=rng, events=events)

    truth = {EFFECT: md.datasets.truth("trial", events=events)[estimand]}
    analyse = partial(md.reference_based, **ARMS, events="stopped", method=method, m=2)
    table = md.simulate(
        md.Scenario(large, "y ~ arm + baseline", truth), {"it": analyse}, reps=60, rng=1
    ).table
    assert (table.bias.abs() < 4 * table.bias_mcse).all() and not table.failures.any()


@pytest.mark.slow
def test_the_jackknifes_test_has_its_stated_size():
    def no_effect(rng):
        df = md.datasets.trial(200, rng=rng).query("arm == 'control' and month <= 3")
        return df.assign(arm=np.where(df.id % 4 == 1, "control", "treatment"))

    scenario = md.Scenario(no_effect, "y ~ arm + baseline", {EFFECT: 0})
    table = md.simulate(scenario, {"it": jackknife}, reps=2000, rng=1).table
    assert table.coverage.between(0.94, 0.96).all() and not table.failures.any()


def test_a_coefficient_of_the_reference_arm_is_said_to_be_turned_round():
    df = DF.assign(arm=np.where(DF.arm == "control", "Placebo", "Drug"))
    fit = jackknife(MODEL, df, reference="Placebo", se=None)
    assert fit.params["arm[T.Placebo]"] == pytest.approx(-fit.effects().params["Drug - Placebo"])
    tipping = md.tipping_map(MODEL, df, **ARMS | {"reference": "Placebo"}, delta=[0], m=2, rng=1)
    for said in (fit.notes, tipping.summary().notes):
        assert "arm[T.Placebo] is Placebo less Drug, so the effect of Drug has" in said[0]
    assert "opposite" not in jackknife(MODEL, DF).about


def test_a_map_of_three_arms_needs_no_particular_order_of_their_names():
    options = VISITS | {"arm": "arm", "active": "high", "delta": [0, 5], "inference": "jackknife"}
    first = md.tipping_map(MODEL, DF, reference="control", **options)
    renamed = DF.assign(arm=DF.arm.astype(str).replace("control", "placebo"))
    last = md.tipping_map(MODEL, renamed, reference="placebo", **options)
    pd.testing.assert_frame_equal(last.table, first.table)
