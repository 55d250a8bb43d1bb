"""A report says what was really run, needs no other file, and keeps names as text."""

import re
from html import escape

import mistune
import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.documents import Text
from mdteach.reporting.paragraph import methods_paragraph
from mdteach.reporting.participants import read_participants

DF, FORMULA = md.datasets.nhanes(400, missing="heavy"), "TotChol ~ Age + Pulse + BPSysAve"


def paragraph(df, fits, *departures):
    """The draft alone, which spares drawing the pictures."""
    return methods_paragraph(
        read_participants(df, list(fits.items()), None), list(fits.values()), departures
    )


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing is most of a report's time. Each picture is then only its description."""
    for part in ("contents", "diagnostics", "estimates", "missingness"):
        monkeypatch.setattr(f"mdteach.reporting.{part}.pictured", lambda _, alt, __: Text(alt))


@pytest.fixture(scope="module")
def full():
    fits = {
        "MI": md.mi(FORMULA, DF, m=7, auxiliary="BMI", rng=1),
        "Listwise": md.listwise(FORMULA, DF),
        "ML": md.fiml(FORMULA, DF),
        "IPW": md.ipw(FORMULA, DF, response="Age + TotChol", truncate=4),
        "Mean": md.single(FORMULA, DF, method="mean"),
    }
    shifted = md.pattern_mixture(FORMULA, DF, variable="BPSysAve", delta=[-10, 0, 10], m=5, rng=1)
    return md.report(DF, fits, sensitivity=shifted), fits, shifted


def test_the_paragraph_is_filled_from_what_was_run(full):
    report, fits, shifted = full
    for phrase in [
        f"Of 400 rows, {fits['Listwise'].nobs} (",
        f"{DF.Pulse.isna().sum()} ({DF.Pulse.isna().mean():.1%}) lacked Pulse",
        f"The main analysis fitted the linear model {FORMULA}, using multiple imputation",
        "predictive mean matching",
        "7 imputations",
        f"[Consider at least {fits['MI'].m_needed} imputations.]",
        "logistic regression on Age + TotChol",
        "were truncated at 4",
        "missing at random, that the response model is right",
        "This method is flawed",
        "delta from -10 to 10",
        shifted.tipping_point().sentence,
    ]:
        assert phrase in report.paragraph


def test_the_paragraph_states_a_model_once_and_leaves_the_notes_to_the_diagnostics(full):
    report, fits, _ = full
    assert report.paragraph.count(FORMULA) == 1
    for note in (note for fit in fits.values() for note in fit.notes):
        assert note not in report.paragraph and escape(note) in report.html
    other = fits | {"Smaller": md.listwise("TotChol ~ Pulse", DF)}
    assert "further analysis fitted the linear model TotChol ~ Pulse," in paragraph(DF, other)


@pytest.mark.parametrize(
    "fit",
    [
        lambda df: md.mi(FORMULA, df, m=2, auxiliary="BMI", rng=1),
        lambda df: md.mice(df, m=2, rng=1).fit(FORMULA),
        lambda df: md.fiml(FORMULA, df, auxiliary="BMI"),
    ],
)
def test_gaps_in_auxiliaries_are_counted_but_cost_no_complete_case(fit, undrawn):
    df = DF.assign(BMI=DF.BMI.fillna(25).mask(DF.index < 20))
    report = md.report(df, fit(df))
    assert "auxiliary variables, 20 (5.0%) lacked BMI" in report.paragraph
    assert f"Of 400 rows, {DF.BPSysAve.count()} (" in report.paragraph
    assert "<td>BMI (auxiliary)</td><td>380</td><td>20</td>" in report.html


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (
            {"se": "bootstrap", "resamples": 30, "rng": 1},
            "30 bootstrap resamples, with the weights",
        ),
        ({"se": "HC3"}, "treated the weights as known"),
        ({"stabilise": True, "truncate": 0.99}, "stabilised and truncated at quantile 0.99"),
        ({"link": "robit", "penalty": 2}, "ridge-penalised (2) robit regression"),
        ({"response": {"Pulse": "Age", "BPSysAve": "1"}}, "Pulse, on Age; then BPSysAve, on 1"),
    ],
)
def test_the_options_of_a_weighted_fit_are_stated(options, phrase):
    fit = md.ipw(FORMULA, DF, **{"response": "Age"} | options)
    assert phrase in paragraph(DF, {"IPW": fit})


def test_a_missed_visit_is_counted_whether_or_not_it_has_a_row(undrawn):
    trial, long = md.datasets.trial(), {"subject": "id", "time": "month"}
    full, short = (
        md.report(df, md.mmrm("y ~ arm * month", df, **long)) for df in (trial, trial.dropna())
    )
    finished = trial.query("month == 5").y.count()
    assert full.paragraph == short.paragraph
    assert f"Of 2,400 planned visits, {trial.y.count():,} (" in short.paragraph
    assert f"400 subjects, {finished} (" in short.paragraph
    in_control = trial.query("month == 5 and arm == 'control'").y.count()
    assert f"<td>5</td><td>{in_control} (" in short.html
    assert "Across the visits, the pattern is monotone" in short.html
    assert f"complete (n = {finished})" in short.html
    untimed = md.report(trial.dropna(), md.mixed("y ~ month", trial.dropna(), subject="id"))
    assert "Only the rows in the data are counted" in untimed.paragraph


def test_the_range_of_estimates_includes_a_peak_at_delta_0(undrawn):
    df = md.datasets.nhanes()
    found = md.pattern_mixture(FORMULA, df, variable="BPSysAve", delta=[-30, 30], m=2, rng=1)
    assert f"and {found.mar.params['BPSysAve']:.3g}." in md.report(df, sensitivity=found).paragraph


def test_one_persons_value_is_not_given_as_a_mean(undrawn):
    df = md.datasets.nhanes(missing="heavy")
    assert (df.Pulse.notna() & df.BPSysAve.isna()).sum() == 1
    assert "n = 1<" not in md.report(df, md.listwise(FORMULA, df)).html


def test_every_section_is_there_and_nothing_is_fetched(full):
    html = full[0].html
    assert re.findall("<h2>(.*?)</h2>", html) == [
        "What is missing",
        "Patterns",
        "Complete and incomplete cases",
        "Main analysis",
        "The methods side by side",
        "Diagnostics",
        "Sensitivity",
        "Draft methods paragraph",
        "What you must still supply",
    ]
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}


def test_names_and_values_stay_text():
    name = "<script>*x*|[a](http://b) $"
    df = md.datasets.growth().rename(columns={"volume": name})
    df["region"] = df.region.cat.rename_categories({"east": "<img src=x> __y__"})
    report = md.report(df, {"<b>": md.listwise(f"weight ~ `{name}` + region", df)}, title="<i>T")
    for page in (report.html, report.paragraph._repr_html_(), mistune.html(report.markdown)):
        assert not re.search(r"<(script|b|i|em|strong|a|img src=x)\b[ >]", page)
        assert "&lt;script&gt;*x*|[a](http://b) $" in page


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_saving_never_overwrites_unless_asked(full, tmp_path, name):
    (tmp_path / name).write_text("my edits")
    with pytest.raises(md.DataError, match="exists"):
        full[0].save(tmp_path / name)
    assert (tmp_path / name).read_text() == "my edits"
    full[0].save(tmp_path / name, overwrite=True)
    assert "TARMOS" in (tmp_path / name).read_text(encoding="utf-8")


def test_trials_complete_data_and_no_fits():
    trial, long = md.datasets.trial(), {"subject": "id", "time": "month"}
    arms = long | {"arm": "arm", "reference": "control", "m": 5, "rng": 1}
    fits = {
        "J2R": md.reference_based("y ~ arm + baseline", trial, **arms),
        "WGEE": md.gee("y ~ arm * month", trial, dropout="lag(y)", **long),
    }
    report = md.report(
        trial, fits, sensitivity=md.tipping_map("y ~ arm", trial, delta=[0, 30], **arms)
    )
    assert "jump to reference" in report.paragraph and "staying in the study" in report.paragraph
    assert "The model differs from the main one in WGEE" in report.html
    assert "y at month 5" in report.html.split("<h2>Sensitivity</h2>")[1].split("<h2>")[0]
    assert "(100.0%) were complete" in md.report(DF.dropna()).paragraph


@pytest.mark.parametrize("columns", [None, "Pulse"])
def test_a_fit_to_other_data_is_refused(columns):
    with pytest.raises(md.DataError, match="other rows or missing values"):
        md.report(DF, md.listwise(FORMULA, DF.dropna()), columns=columns)
    elsewhere = md.pattern_mixture("Pulse ~ 1", DF.head(200), variable="Pulse", delta=1)
    with pytest.raises(md.DataError, match="other rows or missing values"):
        md.report(DF, sensitivity=elsewhere, columns=columns)


def test_a_trials_report_gives_the_difference_at_each_visit(undrawn):
    trial = md.datasets.trial(80)
    fit = md.mmrm("y ~ arm * C(month)", trial, subject="id", time="month")
    last = md.contrast(fit, "arm", at={"month": 5}).summary().table.iloc[0]
    assert f"month 5</td><td>{last.estimate}</td><td>{last.SE}</td>" in md.report(trial, fit).html


def test_a_mixed_models_estimates_are_not_passed_off_as_the_populations(undrawn):
    df = md.datasets.trial(80).assign(high=lambda d: (1.0 * (d.y > d.y.median())).mask(d.y.isna()))
    model = {"formula": "high ~ month", "data": df, "subject": "id", "family": "binomial"}
    html = md.report(df, {"GEE": md.gee(**model, time="month"), "GLMM": md.mixed(**model)}).html
    assert "differs from the main one in GLMM" in html and "random effects only in GLMM" in html


def test_the_picture_is_of_the_term_on_which_the_methods_differ_most(undrawn):
    one = md.Result.from_estimates({"a": 1, "b": 10}, {"a": 0.1, "b": 5})
    other = md.Result.from_estimates({"a": 1.5, "b": 12}, {"a": 0.1, "b": 5})
    assert "interval for a, the term on which" in md.report(DF, {"A": one, "B": other}).html


def test_the_main_table_comes_with_its_meaning_and_any_flaw(undrawn):
    cohort = md.datasets.cohort(300)
    report = md.report(cohort, md.single("Surv(time, dead) ~ marker", cohort, method="mean"))
    main = report.html.split("<h2>Main analysis</h2>")[1].split("<h2>")[0]
    assert "log hazard ratios" in main and "This analysis is flawed" in main
    assert f"(300 rows, {cohort.dead.sum():.0f} events)" in report.paragraph
    naive = md.ipw(FORMULA, DF, response="Age", se="model")
    assert "plausible.] [This method is flawed" in paragraph(DF, {"IPW": naive})


def test_a_dot_in_the_formula_is_spelt_out():
    df = DF[["TotChol", "Age", "Pulse"]]
    assert "predictors were Age and Pulse" in paragraph(df, {"A": md.listwise("TotChol ~ .", df)})


def test_a_surveys_counts_are_said_to_be_unweighted(undrawn):
    df = md.datasets.survey()
    fit = md.listwise("BPSysAve ~ Age", df, survey=md.Survey(weights="weight"))
    assert "of the sample, without the survey" in md.report(df, fit).html


def test_a_wide_table_gets_a_short_paragraph_and_no_few_are_rounded_to_none(undrawn):
    values = np.where(np.arange(3000)[:, None] <= np.arange(30), np.nan, np.arange(3000)[:, None])
    report = md.report(pd.DataFrame(values).add_prefix("x"))
    assert "In all, 30 (1.0%) lacked x29," in report.paragraph
    assert "lacked x20 and no more than that lacked each of 20 other" in report.paragraph
    assert "1 (&lt;0.1%)" in report.html and "(0.0%)" not in report.html
