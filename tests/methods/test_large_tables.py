"""Imputation of wide tables: kept cross-products, and categories with many coefficients."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax

import mdteach as md
from mdteach.inputs.studies import Studies
from mdteach.methods.imputation.account import sentences
from mdteach.methods.imputation.chained import chains
from mdteach.methods.imputation.chained.large_state import LargeState
from mdteach.methods.imputation.chained.state import Encoding, State
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.drawing.categorical import WeakPrior
from mdteach.numerics.fitting.category_scores import Ordered, Unordered
from mdteach.numerics.fitting.quasi_newton import quasi_newton
from tests.benchmarks.tables import mixed_table
from tests.untidy import many_levels

TABLE = mixed_table(400, 4, [2, 12, 6], [4])(1)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(chains, "LARGE_CELLS", 0)
    monkeypatch.setattr(chains, "LARGE_ROUND", 0)


@pytest.mark.parametrize("learns_from", [400, 300])
def test_kept_cross_products_give_the_least_squares_of_the_rows(learns_from):
    rng, df = np.random.default_rng(1), TABLE.assign(copy=2 * TABLE.age)
    studies = Studies.of(df)
    encoding = Encoding([studies[name] for name in df])
    plain, kept = State(encoding, 2), LargeState(encoding, 2, learns_from)
    for name in ["x1", "c1", "x1"]:
        gaps = np.flatnonzero(studies[name].gaps)[None]
        values = 1.0 * rng.integers(3, size=(1, 2, gaps.size))
        values[..., 0] = np.nan  # as where an item does not apply
        for state in (plain, kept):
            state.write(name, gaps, values)
    assert kept.table.times(np.eye(kept.table.width)[None, None].repeat(2, axis=1)).mT == (
        pytest.approx(plain.matrix)
    )

    seen, columns = ~studies["x0"].gaps, encoding.of(["x1", "c1", "age", "copy"])
    seen[:, learns_from:] = False
    y, square = studies["x0"].values[seen][None, None], plain.matrix[..., 2:3] ** 2
    x = np.concatenate([plain.matrix[..., columns], square], axis=-1)[:, :, :-1][:, :, seen[0]]
    expected = least_squares(x, y, np.ones(seen.sum()))
    assert expected.aliased.sum() == 2
    for outcome in ("x0", None):
        fit = kept.known_rows(seen, columns, outcome).beside(square).least_squares(y)
        assert fit.coef[..., [*columns, -1]] == pytest.approx(expected.coef)
        assert fit.rss == pytest.approx(expected.rss) and (fit.rank == expected.rank).all()
        cov = (fit.root @ fit.root.mT)[..., [*columns, -1], :][..., [*columns, -1]]
        assert cov == pytest.approx(expected.root @ expected.root.mT)


def test_one_step_of_the_bootstrap_is_close_to_the_whole():
    rng, df = np.random.default_rng(1), mixed_table(5000, 3, [])(1).dropna()
    studies = Studies.of(df)
    encoding = Encoding([studies[name] for name in df])
    state, columns = LargeState(encoding, 1, len(df)), encoding.of(["x1", "age"])
    y, counts = df.x0.to_numpy()[None, None], rng.poisson(size=(1, 1, len(df)))
    x = state.known_rows(np.ones((1, len(df)), dtype=bool), columns, "x0")
    whole = least_squares(state.matrix[..., :-1, columns], y, 1.0 * counts).coef
    moved = np.linalg.norm(whole - x.least_squares(y).coef[..., columns])
    assert np.linalg.norm(x.resampled(y, counts)[..., columns] - whole) < 0.1 * moved


@pytest.mark.parametrize("kind", [Ordered, Unordered])
def test_scores_are_the_derivatives_of_the_log_chances(kind):
    rng, n = np.random.default_rng(1), 12
    model, weights = kind(np.arange(n) % 4, 4), rng.random(n)
    theta = rng.normal(size=4 + model.equations * n)

    def loglik(theta):
        chances = model.chances(theta[:4], theta[4:].reshape(-1, n))
        return weights @ np.log(chances[np.arange(n), model.level])

    value, *scores = model.scores(theta[:4], theta[4:].reshape(-1, n).copy(), weights)
    assert value == pytest.approx(loglik(theta))
    assert np.append(*scores) == pytest.approx(approx_fprime(theta, loglik), abs=1e-5)


def test_quasi_newton_finds_a_maximum_from_a_poor_guess_at_the_curvature():
    counts = np.array([1.0, 5, 50, 500])

    def objective(theta):
        logs = log_softmax(theta)
        return counts @ logs, counts - counts.sum() * np.exp(logs)

    found = quasi_newton(objective, np.zeros(4), np.ones(4), 1e-10)
    assert np.exp(log_softmax(found)) == pytest.approx(counts / counts.sum(), rel=1e-4)


@pytest.mark.filterwarnings("ignore::mdteach.DataWarning")
def test_a_large_table_is_filled_alike_in_any_units(large):
    options = {"m": 2, "iterations": 2, "rng": 1}
    imp, other = (md.mice(TABLE.assign(x0=by * TABLE.x0), **options) for by in (1, 1000))
    assert imp[1].notna().all(axis=None) and imp[1].mask(TABLE.isna()).equals(TABLE)
    pd.testing.assert_frame_equal(imp[1], other[1].assign(x0=other[1].x0 / 1000))
    assert any("many coefficients for" in each and "c1" in each for each in sentences(imp))


@pytest.mark.filterwarnings("ignore::mdteach.DataWarning")
def test_new_rows_are_filled_beneath_a_large_table(large):
    imp, new = md.mice(TABLE[:380], m=1, iterations=2, rng=1), TABLE[380:]
    assert imp.transform(new, rng=1)[0].notna().all(axis=None)


@pytest.mark.filterwarnings("ignore::mdteach.DataWarning")
def test_a_category_that_another_nearly_determines_is_hardly_shrunk():
    rng = np.random.default_rng(1)
    site = rng.integers(30, size=1500)
    df = pd.DataFrame({"place": pd.Categorical(site), "region": pd.Categorical(site % 5)})
    df = df.assign(place=df.place.mask(rng.random(1500) < 0.3), noise=rng.normal(size=1500))
    drawn = md.mice(df, m=3, rng=1).imputed("place").astype(int)
    assert drawn.mod(5).eq(site[drawn.index] % 5, axis=0).mean(axis=None) > 0.97


def test_too_many_coefficients_are_refused():
    codes = np.arange(5000)
    df = pd.DataFrame({"a": pd.Categorical(codes % 400), "b": pd.Categorical(codes % 301)})
    with pytest.raises(md.DataError, match="the limit is 100,000 coefficients"):
        md.mice(df.assign(a=df.a.mask(codes < 50)))


@pytest.mark.slow
def test_shares_and_coefficients_are_kept_for_a_category_of_many_levels():
    found = many_levels.study(["job"], reps=20, terms={})
    # The Monte Carlo error of each bias is about 0.13 of a standard error.
    assert found.bias.abs().mean() < 0.25 and found.coverage.mean() > 90, found


def test_a_two_level_model_counts_its_clusters_means_and_effects():
    rng = np.random.default_rng(1)
    df = pd.DataFrame(rng.normal(size=(300, 6))).add_prefix("z").assign(school=np.arange(300) // 10)
    df["g"] = pd.Categorical(rng.integers(6, size=300)).set_categories(range(6))
    df["g"] = df.g.mask(rng.random(300) < 0.2)
    assert md.mice(df, m=1, subject="school", rng=1).shrunk == ("g",)
    assert not md.mice(df.drop(columns="school"), m=1, rng=1).shrunk


@pytest.mark.parametrize("ordered", [False, True])
def test_a_fit_that_starts_from_another_ends_in_the_same_place(ordered):
    rng, model = np.random.default_rng(1), WeakPrior(ordered)
    x = np.insert(rng.normal(size=(2, 1, 300, 2)), 0, 1, axis=-1)
    y = np.digitize(x[..., 1] + rng.logistic(size=(2, 1, 300)), [0, 2]).astype(float)
    model.chances(y[0], x[0], x[0], rng)
    assert model.guesses
    afresh, resumed = (
        each.chances(y[1], x[1], x[1], np.random.default_rng(2))
        for each in (WeakPrior(ordered), model)
    )
    assert resumed == pytest.approx(afresh, abs=0.002)


@pytest.mark.filterwarnings("ignore::mdteach.DataWarning")
def test_later_lots_learn_nothing_from_each_other(monkeypatch):
    """A worker has its own copy of the chains. Redundant columns make the rounds' models differ."""
    df = TABLE.assign(copy=2 * TABLE.age)
    options = {"visit": ["c2", "o0", "x0", "c1"], "rng": 1}
    monkeypatch.setattr(chains, "IMPUTED_CELLS_PER_STREAM", 1)
    in_turn = md.mice(df, m=3, iterations=2, **options)
    monkeypatch.setattr(
        chains, "spread_over", lambda _, work, tasks: (deepcopy(work)(*task) for task in tasks)
    )
    pd.testing.assert_frame_equal(md.mice(df, m=3, iterations=2, **options)[2], in_turn[2])


@pytest.mark.filterwarnings("ignore::mdteach.DataWarning")
def test_a_later_round_has_its_own_prior_though_it_has_as_many_columns(large):
    df = TABLE[["c1", "c2", "x0", "age"]].assign(copy=2 * TABLE.age)
    imp = md.mice(df, m=1, iterations=2, visit=["c2", "c1"], terms={"c1": ["x0:age"]}, rng=1)
    assert imp.terms == {"c1": ["x0:age"]} and imp[0].notna().all(axis=None)
