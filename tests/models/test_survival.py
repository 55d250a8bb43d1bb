"""Cox models with gaps: imputation, curves, and weights for censoring."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, NelsonAalenFitter
from scipy.special import ndtr

import mdteach as md
from tests.checks import assert_covers, assert_same_fit
from tests.reference.stored import ANSWERS, data

COX, DF = md.datasets.formula("cohort"), data("cohort")


@pytest.mark.slow
def test_compatible_imputation_agrees_in_distribution_with_smcfcs():
    fit, theirs = md.mi(COX, DF, m=300, rng=1), ANSWERS["smcfcs"]
    marker, stage = (fit.imputations.imputed(name) for name in ("marker", "stage"))
    ours = fit.estimates.assign(mean=marker.mean(), sd=marker.std(), late=(stage == "late").mean())
    errors = np.array(theirs["sd"]) * np.sqrt(2 / 300)
    assert (np.abs(ours.mean() - theirs["mean"]) < 4 * errors).all()
    assert (np.abs(ours.std() - theirs["sd"]) < 4 * errors / np.sqrt(2)).all()


def test_mice_is_told_the_outcome_once_and_uses_the_nelson_aalen_hazard():
    imp = md.mice(DF, survival="Surv(time, dead)", m=3, rng=1)
    assert set(imp.used["marker"]) == {"age", "stage", "(event)", "(cumulative hazard)"}
    hazard = NelsonAalenFitter().fit(DF.time, DF.dead).cumulative_hazard_at_times(DF.time)
    assert imp.draws.studies["(cumulative hazard)"].values[0] == pytest.approx(hazard, abs=0.01)
    assert not imp.fit(COX).method.flaw and list(imp[0]) == list(DF)
    assert "Nelson-Aalen" in md.report(DF, imp.fit(COX)).paragraph

    by_hand = md.mice(DF.assign(h=hazard.to_numpy()), exclude="time", m=3, rng=1)
    assert not by_hand.fit(COX).method.flaw
    with pytest.warns(md.DataWarning, match="without the cumulative hazard.*survival='Surv"):
        assert md.mice(DF, exclude="time", m=3, rng=1).fit(COX).method.flaw


def test_pool_takes_lifelines():
    imp = md.mice(DF, survival="Surv(time, dead)", m=3, rng=1)
    theirs = md.pool(CoxPHFitter().fit(d.drop(columns="stage"), "time", "dead") for d in imp)
    ours = imp.fit("Surv(time, dead) ~ age + marker")
    assert_same_fit(ours, theirs, 1e-3)
    assert theirs.df.to_numpy() == pytest.approx(ours.df, rel=1e-2)


def test_rows_without_an_outcome_are_left_out_and_named():
    df = DF.assign(dead=DF.dead.mask(DF.index < 20), time=DF.time.mask(DF.index > 389))
    with pytest.warns(md.DataWarning, match="30 rows lack the outcome"):
        assert md.mi(COX, df, m=3, rng=1).nobs == 370


def test_a_curve_agrees_with_survfit():
    fit = md.listwise("Surv(entry, time, dead) ~ age + marker + strata(site)", data("followed"))
    ours = md.survival(fit, at={"age": 65, "marker": 1, "site": "b"}, times=[0, 1, 3, 6])
    assert ours.iloc[0, -3:].tolist() == [1, 1, 1]
    assert ours.survival[1:].to_numpy() == pytest.approx(ANSWERS["curve"]["survival"])


def test_a_curves_interval_is_that_of_the_jackknife():
    df, formula = data("followed")[:120], "Surv(entry, time, dead) ~ age + marker + strata(site)"
    df = df.assign(time=df.time + np.arange(120) / 1e4, chance=1.0)

    def log_hazard(chances):
        fit = md.ipw(formula, df.assign(chance=chances), probabilities="chance")
        found = md.survival(fit, at={"age": 65, "marker": 1, "site": "b"}, times=3)
        return np.log(-np.log(found[["survival", "lower"]].to_numpy()[0]))

    centre, lower = log_hazard(1.0)
    moves = [(log_hazard(1 - 1e-5 * row)[0] - centre) / 1e-5 for row in np.eye(120)]
    assert (lower - centre) / 1.959964 == pytest.approx(np.linalg.norm(moves), rel=1e-3)


def true_survival(stages, years):
    everyone = md.datasets.cohort(400_000, complete=True)
    risk = np.exp(0.04 * (everyone.age - 60) + 0.6 * everyone.marker)
    return [np.exp(-((years / 14) ** 1.3) * risk * np.exp(stage)).mean() for stage in stages]


def test_pooled_curves_find_the_truth_that_complete_cases_miss():
    df, truth = md.datasets.cohort(8000), true_survival([0, 0.5, 1], 3)
    pooled = md.survival(md.mi(COX, df, m=5, rng=1), "stage", times=3)
    assert ((pooled.survival - truth).abs() < (pooled.upper - pooled.lower) * 0.75).all()
    assert (md.survival(md.listwise(COX, df), "stage", times=3).lower > truth).all()


def censored_by_frailty(rng, n):
    """The frail leave the treated arm. Their frailty leaves the hazard ratio at exp(-0.5)."""
    arm, frail = rng.integers(2, size=n), rng.normal(size=n)
    death = -np.log(ndtr(0.8 * frail + 0.6 * rng.normal(size=n))) / np.exp(-0.5 * arm)
    end = np.minimum(rng.exponential(size=n) / (0.4 * np.exp(0.7 * frail * arm)), 1.5)
    columns = {"time": np.minimum(death, end), "dead": death <= end, "arm": arm, "frail": frail}
    return pd.DataFrame(columns)


def test_weights_undo_dependent_censoring():
    df, formula = censored_by_frailty(np.random.default_rng(1), 20_000), "Surv(time, dead) ~ arm"
    naive, fit = md.listwise(formula, df), md.ipw(formula, df, censoring="frail * arm")
    assert abs(fit.params["arm"] + 0.5) < 2.5 * fit.bse["arm"] < abs(naive.params["arm"] + 0.5) / 2
    assert "uncensored was modelled by Cox regression" in md.report(df, fit).paragraph


def test_splitting_a_subjects_rows_leaves_the_censoring_weights_alone():
    df = censored_by_frailty(np.random.default_rng(1), 500).rename_axis("id").reset_index()
    halves = [df.assign(start=0, time=df.time / 3, dead=False), df.assign(start=df.time / 3)]
    options = {"censoring": "frail * arm"}
    split = md.ipw("Surv(start, time, dead) ~ arm", pd.concat(halves), subject="id", **options)
    assert_same_fit(split, md.ipw("Surv(time, dead) ~ arm", df, **options), 1e-2)
    with pytest.raises(md.DataError, match="Pass subject="):
        md.ipw("Surv(start, time, dead) ~ arm", pd.concat(halves), **options)


@pytest.mark.slow
def test_compatible_imputation_covers():
    assert_covers(md.scenarios.case_study("cohort", n=500), partial(md.mi, m=5), 1000)


@pytest.mark.slow
def test_censoring_weights_cover():
    scenario = md.Scenario(
        partial(censored_by_frailty, n=500), "Surv(time, dead) ~ arm", {"arm": -0.5}
    )
    assert_covers(scenario, partial(md.ipw, censoring="frail * arm"), 1000)


def test_a_curve_is_the_same_a_few_times_at_once(monkeypatch):
    fit = md.listwise(COX, DF)
    whole = md.survival(fit, "stage", times=[1, 2, 3])
    monkeypatch.setattr("mdteach.methods.effects.survival.CELLS_AT_ONCE", 2 * len(DF))
    pd.testing.assert_frame_equal(md.survival(fit, "stage", times=[1, 2, 3]), whole)
