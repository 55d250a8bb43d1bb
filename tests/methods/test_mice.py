"""Imputed data sets: their distribution, what never changes, and every option."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mdteach as md
from mdteach.methods.imputation.chained import chains
from tests.estimators import people
from tests.reference.stored import ANSWERS, data

GROWTH = md.datasets.growth()


def summaries(name, method):
    df = data("growth")
    df = df.assign(big=np.where(df.volume > 15, "yes", "no"), home=df.region)
    df[["big", "home"]] = df[["big", "home"]].mask(df.volume.isna())
    types = {"hair": "ordinal"} if name == "hair" else None
    drawn = md.mice(
        df[["age", "weight", name]], m=400, method={name: method}, types=types, rng=1
    ).imputed(name)
    drawn = drawn if name == "volume" else drawn.apply(lambda column: column.cat.codes + 1)
    return pd.DataFrame([drawn.mean(), drawn.std(), drawn.corrwith(df.age)]).T


@pytest.mark.parametrize(
    ("name", "ours", "theirs", "spread"),
    [
        ("volume", "norm", "norm", "same"),
        ("volume", "norm.boot", "norm.boot", "same"),
        ("volume", "norm.nob", "norm.nob", "same"),
        ("volume", "pmm.type1", "pmm", "same"),
        ("big", "logreg", "logreg", "same"),
        ("volume", "pmm", "pmm", "wider"),
        ("volume", "cart", "cart", "same"),
        ("volume", "rf", "rf", "same"),
        ("home", "polyreg", "polyreg", "wider"),
        ("hair", "polr", "polr", "wider"),
    ],
)
def test_imputations_have_the_distribution_of_mice(name, ours, theirs, spread):
    each, stored = summaries(name, ours), ANSWERS["imputations"][theirs]
    mean, sd = np.array(stored["mean"]), np.array(stored["sd"])
    if spread == "same":
        assert (np.abs(each.mean() - mean) < 4 * sd * np.sqrt(2 / 400)).all(), (each.mean(), mean)
        assert each.std().to_numpy() == pytest.approx(sd, rel=4 / np.sqrt(400))
    else:  # we draw what mice holds fixed, so single imputations centre alike and vary more
        assert (np.abs(each.mean() - mean) < sd).all(), (each.mean(), mean, sd)
        assert each[0].std() > sd[0]


@pytest.mark.parametrize(
    "method", [None, "norm", "norm.boot", "pmm.type1", "cart", "rf", "polyreg"]
)
def test_observed_cells_never_change_and_no_gap_remains(method):
    df = GROWTH.assign(tall=(GROWTH.height > 170).astype("boolean"), code=1 + GROWTH.index % 2)
    df = df.mask(np.random.default_rng(1).random(df.shape) < 0.05).set_axis(GROWTH.index[::-1] * 3)
    before, imp = df.copy(), md.mice(df, m=2, iterations=2, method=method, rng=1)
    for frame in imp:
        assert frame.notna().all(axis=None) and set(frame.code) == {1, 2}
        pd.testing.assert_frame_equal(frame.mask(df.isna()), df)
    pd.testing.assert_frame_equal(df, before)
    assert not imp[0].equals(imp[1]) and imp[-1].equals(imp[1])


def test_methods_follow_the_types():
    df = GROWTH.assign(
        region=GROWTH.region.mask(GROWTH.volume.isna()),
        big=(GROWTH.volume > 9).mask(GROWTH.hair.isna()),
    )
    imp = md.mice(df, m=2, rng=1)
    assert imp.methods == {
        "genital": "polr",
        "hair": "polr",
        "volume": "pmm.trend",
        "region": "polyreg",
        "big": "logreg",
    }
    assert imp.imputed("volume").isin(df.volume.dropna().tolist()).all(axis=None)


@pytest.mark.parametrize(
    "impute", [md.mice, lambda df, **k: md.mice(df, method="norm", **k), md.joint_normal]
)
def test_units_do_not_matter(impute):
    df = data("scattered")
    scale, shift = np.array([1e-6, 1, 1e6, 3]), np.array([0, 1e6, 0, -5])
    first, second = (impute(frame, m=2, rng=1)[1] for frame in (df, df * scale + shift))
    assert ((second - shift) / scale).to_numpy() == pytest.approx(first.to_numpy(), abs=1e-5)


def test_workers_do_not_matter(monkeypatch):
    monkeypatch.setattr(chains, "IMPUTED_CELLS_PER_STREAM", 1)
    alone, shared = (md.mice(GROWTH, m=4, iterations=2, rng=1, n_jobs=k).to_long() for k in (1, 2))
    pd.testing.assert_frame_equal(alone, shared)


def test_your_own_method():
    def hot_deck(y, x, x_new, rng):
        assert x.shape == (len(y), 5) and (x_new[:, 0] == 1).all()
        return rng.choice(y, len(x_new))

    imp = md.mice(people(), m=3, method={"b": hot_deck}, rng=1)
    assert imp.methods == {"b": "hot_deck"} and imp[2].b.isin(people().b).all()


def test_the_predictor_matrix_can_be_edited_and_an_omission_is_flagged():
    df = people(n=3000, share=0.5)
    table = md.predictor_matrix(df)
    table.loc["b", "y"] = 0
    imp = md.mice(df, predictors=table, m=5, rng=1)
    assert imp.predictors.equals(table)
    with pytest.warns(md.DataWarning, match="'b' was imputed without 'y'"):
        fit = imp.fit("y ~ a + b + g")
    assert fit.params["b"] < 0.6 and "Flawed" in repr(fit)


def test_an_analysis_that_the_imputations_do_not_suit_is_flagged():
    df = people()
    with pytest.warns(md.DataWarning, match="lacks the term 'a:b'"):
        md.mice(df, m=2, rng=1).fit("y ~ a * b")
    with pytest.warns(md.DataWarning, match=r"lacks the term 'I\(a \*\* 2\)'"):
        md.mice(df, m=2, rng=1).fit("y ~ b + I(a ** 2)")
    assert not md.mice(df, m=2, terms="I(a ** 2)", rng=1).fit("y ~ b + I(a ** 2)").method.flaw
    assert not md.mice(df, m=2, by="g", rng=1).fit("y ~ g * b").method.flaw


def test_long_data_imputed_row_by_row_are_flagged():
    with pytest.warns(md.DataWarning, match="ignores the other rows of the same who"):
        md.mice(md.datasets.trial().rename(columns={"id": "who"}), m=2, rng=1).fit(
            "y ~ month", md.gee, subject="who", time="month"
        )


def test_selection_for_wide_data():
    rng = np.random.default_rng(1)
    df = pd.DataFrame(rng.normal(size=(80, 120))).add_prefix("x")
    df["x0"] = (df.x1 + df.x2 + 0.3 * df.x0).mask(df.x3 > 0.7)
    with pytest.raises(md.DataError, match=r"120 coefficients.*observed in \d+ rows"):
        md.mice(df)
    row = md.predictor_matrix(df, most=3, include="x9").loc["x0"]
    assert row.index[row == 1].tolist() == ["x1", "x2", "x3", "x9"]
    assert md.mice(df, predictors="auto", m=2, rng=1).predictors.loc["x0"].sum() == 20


def test_visit_order_and_the_monotone_pass():
    assert list(md.mice(GROWTH, m=1, visit=["volume", "hair"], rng=1).methods) == [
        "volume",
        "hair",
        "genital",
    ]
    wide = md.datasets.trial().pivot(index="id", columns="month", values="y")
    imp = md.mice(wide.iloc[:, ::-1], visit="monotone", m=2, rng=1)
    assert "in one pass" in repr(imp) and imp.predictors.sum(axis="columns").tolist() == [
        1,
        2,
        3,
        4,
        5,
    ]


@pytest.mark.parametrize("given", [True, False])
def test_a_derived_variable_keeps_its_identity_and_does_not_feed_back(given):
    df = md.ampute(md.ampute(GROWTH, "weight", rng=1), "height", rng=2)
    df = df.assign(bmi=df.weight / (df.height / 100) ** 2) if given else df
    imp = md.mice(df, derived={"bmi": "weight / (height / 100) ** 2"}, m=2, iterations=3, rng=1)
    for frame in imp:
        assert frame.bmi.to_numpy() == pytest.approx(frame.weight / (frame.height / 100) ** 2)
    assert imp.predictors.bmi[["weight", "height", "volume"]].tolist() == [0, 0, 1]


@pytest.mark.parametrize("otherwise", [None, 0])
def test_an_item_is_imputed_only_where_it_applies(otherwise):
    df = people(n=400).assign(smokes=lambda d: np.where(d.a > 0, "yes", "no"))
    df["packs"] = np.exp(df.y / 4).where(df.smokes == "yes").mask(df.index % 3 == 0)
    df["smokes"] = df.smokes.mask(df.index % 6 == 0)
    rule = "smokes == 'yes'" if otherwise is None else ("smokes == 'yes'", otherwise)
    for frame in md.mice(df, conditional={"packs": rule}, m=3, rng=1):
        assert (frame.packs > 0).equals(frame.smokes == "yes")
        assert frame.packs.isna().any() == (otherwise is None)


def test_groups_keep_their_own_relations():
    df = people(n=3000, share=0).sample(frac=1, random_state=1)
    df["b"] = np.where(df.g == "lo", 10, -10) * df.a + df.y / 10
    seen = md.ampute(df.drop(columns="y"), "b", rng=1)
    assert (md.mice(seen, by="g", m=1, rng=1)[0].b - df.b).abs().mean() < 0.2


def test_a_subjects_trait_is_imputed_once():
    df = md.datasets.panel(150)
    df = df.assign(
        sex=df.sex.mask(df.id % 5 == 0), age=df.age.mask((df.id % 7 == 0) | (df.wave == 3))
    )
    imp = md.mice(df, subject="id", m=2, iterations=2, rng=1)
    assert (imp[1].groupby("id")[["sex", "age"]].nunique() == 1).all(axis=None)
    assert imp[1].notna().all(axis=None)


def test_identifiers_constants_and_copies_are_named():
    df = people().assign(
        note=lambda d: [f"n{k}" if k else None for k in d.index], one=1, twice=lambda d: 2 * d.a
    )
    with pytest.warns(md.DataWarning) as caught:
        imp = md.mice(df, m=2, rng=1)
    assert [str(w.message) for w in caught] == list(imp.events)
    assert [
        word in event
        for word, event in zip(["'note'", "'one'", "'twice'"], imp.events, strict=True)
    ] == [True] * 3
    assert imp.predictors.loc["b", ["a", "one", "twice"]].tolist() == [1, 0, 0]
    assert imp[0].note.equals(df.note)


def test_near_twins_are_both_imputed_and_stay_twins():
    df = people(n=500).assign(c=lambda d: d.b + 0.028 * np.random.default_rng(9).normal(size=500))
    frame = md.mice(df, m=1, method="norm", rng=1)[0]
    assert frame.b.corr(frame.c) > 0.9997 and frame.b.corr(frame.y) == pytest.approx(
        df.b.corr(df.y), abs=0.03
    )


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_separation_and_a_rare_level(kind):
    df = people(n=400, share=0)
    truth = pd.Series(np.digitize(df.a, [0] if kind == "binary" else [0, 2.3]))
    imp = md.mice(df.assign(z=truth.mask(df.index % 3 == 0)), types={"z": kind}, m=30, rng=1)
    assert imp.imputed("z").astype(int).eq(truth[::3], axis=0).mean(axis=None) > 0.9


def test_a_rare_outcome_stays_rare_beside_many_predictors():
    rng = np.random.default_rng(1)
    df = (
        pd.DataFrame(rng.normal(size=(4000, 30)))
        .add_prefix("x")
        .assign(z=1.0 * (rng.random(4000) < 0.03))
    )
    df = md.ampute(df, "z", share=0.5, rng=rng)
    assert md.mice(df, m=30, rng=1).imputed("z").mean(axis=None) == pytest.approx(
        df.z.mean(), abs=0.012
    )


def test_traces_and_rhat():
    imp = md.mice(GROWTH, m=4, iterations=40, rng=1)
    assert imp.traces.loc[("volume", 2, 40), "mean"] == pytest.approx(
        imp.imputed("volume")[2].mean()
    )
    assert (imp.rhat < 1.15).all()
    df = people(n=500, share=0.5).assign(c=lambda d: d.b + 0.01 * np.sin(d.index))
    assert md.mice(df, m=4, iterations=40, method="norm", rng=1).rhat.min() > 2


def test_chains_that_still_drift_are_named():
    rng = np.random.default_rng(1)
    x = rng.normal(size=4000)
    df = pd.DataFrame({"x": x, "y": x + 0.2 * rng.normal(size=4000), "w": rng.normal(size=4000)})
    df = df.assign(x=df.x.mask(df.y > -0.5), y=df.y.mask(df.index % 10 == 0))
    df["y"] = df.y.mask(df.x.isna() & (df.index % 4 > 0))
    with pytest.warns(md.DataWarning, match="still drifting"):
        md.mice(df, method="norm", visit=["x"], iterations=5, rng=1)


def test_the_long_form_goes_there_and_back(tmp_path):
    imp = md.mice(GROWTH, m=3, rng=1)
    long = imp.to_long()
    assert long.columns[:2].tolist() == [".imp", ".id"] and long[".imp"].max() == 3
    pd.testing.assert_frame_equal(md.Imputations.from_long(long).to_long(), long)
    long.sample(frac=1, random_state=1).to_csv(tmp_path / "saved.csv", index=False)
    for again in (
        md.Imputations.from_long(md.read(tmp_path / "saved.csv")),
        pickle.loads(pickle.dumps(imp)),
    ):
        pd.testing.assert_frame_equal(
            again.fit("weight ~ volume + hair").tidy(), imp.fit("weight ~ volume + hair").tidy()
        )
    for broken, message in [
        (long[long[".imp"] > 0], "as .imp 0"),
        (long[:-1], "once each"),
        (long.assign(age=long.age + long[".imp"]), "observed value of 'age'"),
    ]:
        with pytest.raises(md.DataError, match=message):
            md.Imputations.from_long(broken)


def test_joint_normal_imputation_agrees_with_maximum_likelihood():
    df = data("scattered")
    pooled, ml = (
        md.joint_normal(df, m=300, rng=1).fit("Y ~ X1 + X2"),
        md.fiml("Y ~ X1 + X2", df, auxiliary="V"),
    )
    assert ((pooled.params - ml.params).abs() < 4 * pooled.pooling.mcse).all()
    assert pooled.bse.to_numpy() == pytest.approx(ml.bse.to_numpy(), rel=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pnm"}, "Did you mean 'pmm'"),
        ({"method": {"hair": "norm"}}, "'hair' is ordinal"),
        ({"method": {"volume": None}}, "'volume' has missing values and is not imputed"),
        ({"method": {"volume": lambda y, x, x_new, rng: 1.0}}, "one for each row"),
        ({"method": {"hair": lambda y, x, x_new, rng: expit(x_new[:, 1])}}, "codes from 0 to 5"),
        ({"method": "2l.norm"}, "needs subject="),
        ({"predictors": {"volume": ["aeg"]}}, "Did you mean 'age'"),
        ({"visit": "monotone"}, "not monotone"),
        ({"by": "hair"}, "cannot define the groups"),
        ({"by": "age"}, "Where age is 8"),
        ({"derived": {"weight": "2 * volume"}}, "break the identity"),
        ({"derived": {"weight": "2 * height"}}, "is not 2 \\* height"),
        ({"conditional": {"volume": "hair == 'P6'"}}, "Fill in the answer"),
        ({"terms": "age * volume"}, "md.mi imputes"),
        ({"m": 10**6}, "m must be"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(md.DataError, match=message):
        md.mice(GROWTH, **options)


def test_matching_says_when_the_gaps_lie_beyond_its_donors():
    df = people(n=400, share=0).assign(b=lambda d: (3 * d.a + d.b).where(d.a < 0))
    with pytest.warns(
        md.DataWarning, match="of the missing values in 'b' are predicted beyond every donor"
    ):
        md.mice(df, m=2, method="pmm", rng=1)
    assert not md.mice(df, m=2, rng=1).events
    assert not md.mice(df, m=2, method="norm", rng=1).events


def test_two_items_that_are_never_seen_together_can_be_kept_apart():
    df = people().assign(a=lambda d: d.a.where(d.b.isna()))
    imp = md.mice(df, m=2, method="norm", predictors={"a": ["y"], "b": ["y"]}, rng=1)
    assert imp[0].notna().all(axis=None)


def test_automatic_predictors_suit_a_variable_that_is_seldom_observed():
    rng = np.random.default_rng(1)
    df = pd.DataFrame(rng.normal(size=(60, 40)) + rng.normal(size=(60, 1))).add_prefix("x")
    df.loc[18:, "x0"] = np.nan
    imp = md.mice(df, m=2, method="norm", predictors="auto", rng=1)
    assert imp.predictors.loc["x0"].sum() == 6


def test_joint_normal_needs_a_row_for_each_column():
    df = pd.DataFrame({"a": [1, 2, 4], "b": [5, None, 9], "c": [None, 3, 8]})
    with pytest.raises(md.DataError, match="needs at least 4, and there are 3"):
        md.joint_normal(df, types=dict.fromkeys(df, "continuous"))


def test_terms_that_were_given_are_not_said_to_be_lacking():
    df = people()
    for given in ("y:a", "a:y"):
        assert not md.mice(df, m=2, terms={"b": given}, rng=1).fit("y ~ a * b").method.flaw
    with pytest.warns(md.DataWarning, match="lacks the term 'a:b'"):
        md.mice(df, m=2, terms={"b": "y:g"}, rng=1).fit("y ~ a * b")


def test_a_cluster_with_an_indicator_for_each_level_is_not_called_unrelated():
    df = people(n=600)
    assert not md.mice(df.assign(school=pd.Categorical(np.arange(600) % 12)), m=2, rng=1).flaw
    with pytest.warns(md.DataWarning, match="small groups has an indicator"):
        md.mice(df.assign(school=pd.Categorical(np.arange(600) % 60)), m=2, rng=1)


def test_a_named_method_warns_of_a_slope_that_varies_with_the_weights():
    rng, n = np.random.default_rng(1), 4000
    w, x = rng.uniform(1, 9, n), rng.normal(size=n)
    full = pd.DataFrame({"w": w, "x": x, "y": w * x / 3 + rng.normal(size=n)})
    df, design = full.assign(y=full.y.mask(rng.random(n) < 0.5)), md.Survey(weights="w")
    options = {"m": 5, "method": "norm", "survey": design, "rng": 1}
    with pytest.warns(md.DataWarning, match=r"terms=\{'y': \['x:\(sampling weight\)'\]\}"):
        md.mice(df, **options)
    fit = md.mice(df, terms={"y": ["x:(sampling weight)"]}, **options).fit("y ~ x")
    whole = md.listwise("y ~ x", full, survey=design)
    assert fit.params["x"] == pytest.approx(whole.params["x"], abs=2 * fit.bse["x"])
