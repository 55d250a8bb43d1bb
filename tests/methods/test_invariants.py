"""What must not matter to any estimator, and what must, over generated data."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mdteach as md
from tests.estimators import ESTIMATORS, FORMULA, having

pytestmark = pytest.mark.filterwarnings("ignore::mdteach.DataWarning")
each_estimator = pytest.mark.parametrize("name", ESTIMATORS)
seeds, few = st.integers(0, 10_000), settings(max_examples=4)

SHAPES = {
    "normal": lambda z: z,
    "skewed": lambda z: np.exp(2 * z),
    "counts": lambda z: np.floor(np.exp(z / 2)),
    "binary": lambda z: (z > 0) + 0 * z,
    "rare": lambda z: (z > 2) + 0 * z,
    "huge": lambda z: 1e12 + 1e9 * z,
    "tiny": lambda z: 1e-12 * z,
    "labels": lambda z: pd.cut(z, [-99, -1, 0, 2, 99], labels=list("pqrs")),
    "constant": lambda z: 0 * z,
}
OUTCOMES = {"gaussian": ["normal", "skewed", "counts", "binary", "huge", "tiny", "constant"]}
OUTCOMES |= {"binomial": ["binary", "rare"], "poisson": ["counts", "rare"]}


@st.composite
def rough_data(draw, estimator):
    """Small frames with odd columns, and gaps anywhere. Also returns the options."""
    seed, n = draw(seeds), draw(st.sampled_from([60, 30, 15, 8, 4, 2]))
    df = estimator.data(seed, n, draw(st.sampled_from([0.2, 0.6, 0.9, 0])))
    family = draw(st.sampled_from(list(OUTCOMES) if estimator.has("glm") else ["gaussian"]))
    for column, shapes in {"y": OUTCOMES[family], "a": [*SHAPES], "b": [*SHAPES]}.items():
        df[column] = SHAPES[draw(st.sampled_from(shapes))](df[column])
    for k, column in enumerate(draw(st.lists(st.sampled_from("yabg"), max_size=2))):
        df[column] = df[column].mask(np.random.default_rng([seed, k]).random(len(df)) < 0.25)
    return df, {"family": family} if estimator.has("glm") else {}


def close(first, second):
    return first.to_numpy() == pytest.approx(second.to_numpy(), rel=1e-5, abs=1e-7)


@each_estimator
@settings(max_examples=25)
@given(data=st.data())
def test_the_result_is_finite_or_the_error_is_ours_and_the_input_is_untouched(name, data):
    df, options = data.draw(rough_data(ESTIMATORS[name]))
    before = df.copy(deep=True)
    with suppress(md.DataError):
        fit = ESTIMATORS[name](FORMULA, df, **options)
        assert np.isfinite(fit.tidy().drop(columns="df")).all(axis=None)
        assert "nan" not in repr(fit)
    pd.testing.assert_frame_equal(df, before)


@each_estimator
@few
@given(seed=seeds)
def test_without_gaps_the_estimates_are_those_of_the_complete_data(name, seed):
    estimator = ESTIMATORS[name]
    df = estimator.data(seed, share=0)
    fit = estimator(FORMULA, df)
    if estimator.has("last"):
        df = df[df.visit == 2]
    elif estimator.has("gls"):
        # The predictors never change, so each subject counts as a weighted mean of their visits.
        within = next(filter(lambda key: hasattr(fit, key), ["covariance", "correlation"]), None)
        weights = np.linalg.inv(getattr(fit, within)).sum(axis=0) if within else np.ones(3)
        df = df[df.visit == 0].assign(y=df.y.to_numpy().reshape(-1, 3) @ weights / weights.sum())
    assert close(fit.params, smf.ols(FORMULA, df).fit().params[fit.params.index])


@pytest.mark.parametrize("name", having(without=["draws"]))
@few
@given(seed=seeds)
def test_row_order_does_not_matter(name, seed):
    estimator = ESTIMATORS[name]
    df = estimator.data(seed)
    shuffled = df.sample(frac=1, random_state=seed)
    assert close(estimator(FORMULA, shuffled).params, estimator(FORMULA, df).params)


@pytest.mark.slow
@pytest.mark.parametrize("name", having("draws"))
def test_row_order_does_not_change_the_distribution_of_draws(name):
    estimator = ESTIMATORS[name]
    # Long data lose this share at each of two visits, and so about as much in all.
    df = estimator.data(share=0.2 if estimator.has("long") else 0.4)
    first, second = (
        [estimator(FORMULA, rows, rng=k).params["b"] for k in range(start, start + 30)]
        for rows, start in ((df, 0), (df.sort_values("y"), 30))
    )
    assert stats.ks_2samp(first, second).pvalue > 0.001


@each_estimator
@few
@given(seed=seeds, unit=st.sampled_from([1e-7, 0.3, 1e7]), column=st.sampled_from("ab"))
def test_a_change_of_units_rescales_one_coefficient(name, seed, unit, column):
    estimator = ESTIMATORS[name]
    df = estimator.data(seed)
    before = estimator(FORMULA, df)
    after = estimator(FORMULA, df.assign(**{column: unit * df[column]}))
    scale = np.where(before.params.index.str.split(":").str[0] == column, unit, 1)
    assert close(after.params * scale, before.params)
    assert close(after.bse * scale, before.bse)


@each_estimator
@few
@given(
    names=st.lists(st.text("ab é.'\"(%$-1", min_size=2), min_size=4, max_size=4, unique=True),
    labels=st.lists(st.text(max_size=2), min_size=1, max_size=5),
)
def test_names_and_the_index_do_not_matter(name, names, labels):
    estimator, names = ESTIMATORS[name], [f"x{each}x" for each in names]
    df = estimator.data()
    odd = df.rename(columns=dict(zip("yabg", names, strict=True))).set_axis(
        np.resize(labels, len(df))
    )
    found = estimator("`{}` ~ `{}` + `{}` + `{}`".format(*names), odd)
    assert close(found.params, estimator(FORMULA, df).params)
