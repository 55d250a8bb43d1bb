"""No keyword is taken and then ignored, and results speak in the user's own terms."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import mdteach as md
from mdteach.methods.imputation.combining.pooling import with_enough_imputations
from tests.estimators import FORMULA, LAYOUT, people, visits

WIDE, LONG = people().assign(pi=0.8), visits()
TIMED = WIDE.assign(time=np.exp(WIDE.y / 3), dead=np.arange(len(WIDE)) % 2)
gee = partial(md.gee, FORMULA, LONG, **LAYOUT)
known = partial(md.ipw, FORMULA, WIDE, probabilities="pi")
censored = partial(md.ipw, "Surv(time, dead) ~ g", TIMED, censoring="a")
plain_mean = partial(md.pattern_mixture, "b ~ 1", WIDE, variable="b", delta=1)
mice = partial(md.mice, people(), m=2, rng=1)
jackknife = partial(
    md.reference_based,
    "y ~ g",
    LONG,
    **LAYOUT,
    arm="g",
    reference="lo",
    inference="jackknife",
)

REFUSED = [
    (gee, "link", "probit"),
    (gee, "penalty", 1),
    (gee, "intermittent", "drop"),
    (gee, "weights", "subject"),
    (known, "link", "probit"),
    (known, "penalty", 1),
    (partial(md.aipw, FORMULA, WIDE, probabilities="pi", outcome="y"), "link", "probit"),
    (censored, "penalty", 1),
    (partial(censored, probabilities="pi"), "stabilise", True),
    (mice, "random", "a"),
    (lambda types: md.table_one(mice(), types=types), "types", {"g": "ordinal"}),
]
POINTED_OUT = [
    (known, "resamples", 50),
    (partial(md.fiml, FORMULA, WIDE), "resamples", 50),
    (partial(md.mixed, FORMULA, LONG, subject="person", random=[]), "points", 9),
    (partial(md.single, FORMULA, WIDE, method="regression"), "donors", 3),
    (partial(md.single, FORMULA, WIDE, method="mean"), "auxiliary", "pi"),
    (partial(md.indicator, "y ~ a", WIDE), "strata", 3),
    (mice, "method", "logreg"),
    (partial(mice, method="norm"), "donors", 3),
    (partial(md.mi, FORMULA, WIDE, m=2), "method", "polr"),
    (plain_mean, "m", 5),
    (plain_mean, "method", "norm"),
    (plain_mean, "se", "model"),
    (jackknife, "m", 5),
    (partial(md.ampute, WIDE, "a"), "strength", 3),
    (md.scenarios.dropout, "strength", 3),
]


@pytest.mark.parametrize(("call", "name", "value"), REFUSED)
def test_a_keyword_that_asks_for_another_analysis_is_refused(call, name, value):
    with pytest.raises(md.DataError, match=f"leave out {name}=\\.$"):
        call(**{name: value})


@pytest.mark.parametrize(("call", "name", "value"), POINTED_OUT)
def test_a_keyword_that_tunes_a_step_not_taken_is_pointed_out(call, name, value):
    with pytest.warns(md.DataWarning, match=f"leave out {name}=\\.$"):
        call(**{name: value})


def test_known_probabilities_take_a_link_for_their_stabilising_model():
    logit, probit = (known(stabilise=True, link=link).weights for link in ("logit", "probit"))
    assert not np.allclose(logit, probit, rtol=1e-9)


def test_marks_are_refused_for_a_file_that_declares_its_own(tmp_path):
    WIDE.to_stata(path := tmp_path / "study.dta")
    with pytest.raises(md.DataError, match="marks= does not apply"):
        md.read(path, marks=["lo"])


def test_added_terms_are_given_in_words():
    df = people(n=300).rename(columns={"a": "Q1: age"})
    df["w"] = np.random.default_rng(1).uniform(1, 5, len(df))
    labels = ["curve((sampling weight))", "finer((sampling weight))", "Q1: age:(sampling weight)"]
    imp = md.mice(df, m=2, survey=md.Survey(weights="w"), terms={"b": labels}, rng=1)
    words = "a natural spline in the sampling weight and the product Q1: age × the sampling weight"
    assert f"The model for b also has {words}." in imp.fit("y ~ b").notes
    assert f"The model for b also had {words}." in imp.describe()


def test_clusters_are_called_by_their_column():
    pupils = WIDE.assign(school=np.arange(len(WIDE)) // 10)
    fit = md.mi("y ~ b", pupils, subject="school", m=2, iterations=2, rng=1)
    assert "clustered by school (12 clusters)" in " ".join(fit.notes)
    assert not re.search("subject", " ".join([*fit.notes, *fit.describe()]))


@pytest.mark.parametrize(
    ("shares", "made"),
    [([0.1], [20]), ([0.295, 0.395], [20, 30]), ([0.295, 0.595, 0.7], [20, 30, 60])],
)
def test_the_default_number_of_imputations_is_never_called_too_few(shares, made):
    asked = []

    def analyse(m):
        share, noise = shares[len(asked)], pd.Series(np.arange(m))
        asked.append(m)
        between = share / (1 - share) / (1 + 1 / m)
        return md.pool(noise / noise.std() * np.sqrt(between), np.ones(m))

    fit = with_enough_imputations(analyse)
    assert asked == made
    assert not re.search("Consider|steadier", " ".join([*fit.notes, *fit.describe()]))
