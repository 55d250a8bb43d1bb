"""The array kernels against numpy, scipy, statsmodels and plain loops."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest, t

from mdteach.inputs.studies import Studies
from mdteach.models.choosing import set_up
from mdteach.numerics.algebra.least_squares import least_squares, subset_regressions
from mdteach.numerics.algebra.positive_definite import solve_positive_definite
from mdteach.numerics.arrays import distinct_rows, invert_triangles, weighted_products
from mdteach.numerics.drawing.bootstrap import resample_counts
from mdteach.numerics.drawing.matching import match
from mdteach.numerics.drawing.sampling import draw_regression
from mdteach.numerics.fitting.discrete import multinomial_information
from mdteach.numerics.incomplete.augmentation import MissingCells
from mdteach.numerics.incomplete.em import Joint, accelerated_em, run_em
from mdteach.numerics.incomplete.gap_rows import GapRows, condense
from mdteach.numerics.incomplete.normal import NormalChain
from mdteach.numerics.incomplete.pairwise_moments import PairwiseMoments, pairwise_correlations

generators = st.integers(0, 10_000).map(np.random.default_rng)


@given(rng=generators, batch=st.sampled_from([(), (3,), (2, 3)]))
def test_weighted_least_squares(rng, batch):
    x, y = rng.normal(size=(*batch, 30, 4)), rng.normal(size=(*batch, 30))
    weights = rng.random(y.shape) * (rng.random(y.shape) < 0.8)
    fit = least_squares(x, y, weights)
    for k in np.ndindex(batch):
        theirs = sm.WLS(y[k], x[k], weights[k]).fit()
        assert fit.coef[k] == pytest.approx(theirs.params)
        assert fit.rss[k] == pytest.approx(theirs.ssr)
        assert (fit.root @ fit.root.mT)[k] == pytest.approx(theirs.normalized_cov_params)


def test_nearly_collinear_columns_keep_their_digits():
    year = np.linspace(1990, 2020, 50)
    x, coef = np.vander(year, 4, increasing=True), np.array([3, -2, 1e-3, 1e-7])
    assert least_squares(x, x @ coef, np.ones(50)).coef == pytest.approx(coef, rel=1e-4)


def test_an_aliased_column_affects_only_its_own_study():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(2, 30, 4)), rng.normal(size=(2, 30))
    x[1, :, 2] = x[1, :, 0] - x[1, :, 1]
    fit = least_squares(x, y, np.ones((2, 30)))
    assert np.argwhere(fit.aliased).tolist() == [[1, 2]]
    assert fit.coef[0] == pytest.approx(np.linalg.lstsq(x[0], y[0])[0])
    assert fit.coef[1, [0, 1, 3]] == pytest.approx(np.linalg.lstsq(x[1][:, [0, 1, 3]], y[1])[0])


@pytest.mark.parametrize(
    ("ours", "theirs"), [("binomial", sm.families.Binomial()), ("poisson", sm.families.Poisson())]
)
def test_weighted_glms(ours, theirs):
    rng = np.random.default_rng(1)
    x, y, weights = rng.normal(size=(3, 80, 3)), rng.integers(2, size=(3, 80)), rng.random((3, 80))
    columns = {"y": 1.0 * y, "a": x[..., 0], "b": x[..., 1], "c": x[..., 2]}
    analysis = set_up("y ~ 0 + a + b + c", Studies(columns, 3), ours)
    fit = analysis.model.solve(analysis, weights)
    assert not fit.diverging.any()
    for k in range(3):
        reference = sm.GLM(y[k], x[k], theirs, var_weights=weights[k]).fit(tol=1e-13)
        assert fit.coef[k] == pytest.approx(reference.params)
        assert fit.cov[k] == pytest.approx(reference.cov_params(), rel=1e-5)


def test_a_drawn_coefficient_has_its_t_distribution():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(8, 3)), rng.normal(size=8)
    fit = least_squares(np.tile(x, (20_000, 1, 1)), y, np.ones(8))
    drawn, _ = draw_regression(fit, np.full(20_000, 5), rng)
    ols = sm.OLS(y, x).fit()
    for z in ((drawn - ols.params) / ols.bse).T:
        assert kstest(z, t(5).cdf).pvalue > 0.001


@given(rng=generators, donors=st.integers(1, 6))
def test_matching_uses_exactly_the_nearest_donors(rng, donors):
    pool, wanted = rng.normal(size=15), 2 * rng.normal()
    picks = match(pool, np.full(300, wanted), donors, rng)
    assert set(picks) == set(np.argsort(np.abs(pool - wanted))[:donors])


def test_every_tied_donor_can_be_used():
    picks = match(np.repeat([0.0, 1.0], 100), np.ones(3000), 5, np.random.default_rng(1))
    assert set(picks) == set(range(100, 200))


@given(rng=generators)
def test_pairwise_moments_of_a_resample(rng):
    z = np.where(rng.random((40, 3)) < 0.2, np.nan, rng.normal(1e4, 1, (40, 3)))
    counts = resample_counts(40, 1, rng)
    resample = pd.DataFrame(np.repeat(z, counts[0].astype(int), axis=0))
    means, cov, _ = PairwiseMoments(z)(counts)
    assert len(resample) == 40
    assert means[0] == pytest.approx(resample.mean().to_numpy())
    assert cov[0] == pytest.approx(resample.cov().to_numpy())


def test_only_matrices_that_are_not_positive_definite_fail():
    a = np.array([[[2.0, 1], [1, 2]], [[1, 2], [2, 1]]])
    x = solve_positive_definite(a, np.full((2, 2), 3.0))
    assert x[0] == pytest.approx([1, 1]) and np.isnan(x[1]).all()


@given(rng=generators)
def test_the_e_step_row_by_row(rng):
    z = rng.normal(size=(25, 4))
    z[:, 1:][rng.random((25, 3)) < 0.4] = np.nan
    mean, cov = rng.normal(size=4), np.cov(rng.normal(size=(4, 9)))
    total = np.zeros((5, 5))
    for row in z:
        gap = np.isnan(row)
        slopes = np.linalg.solve(cov[np.ix_(~gap, ~gap)], cov[~gap]).T
        filled = np.r_[1, mean + slopes @ (row - mean)[~gap]]
        total += np.outer(filled, filled)
        total[1:, 1:] += cov - slopes @ cov[~gap]
    chain = NormalChain(condense(np.insert(z, 0, 1, axis=1)[None], 1), 1)
    population = np.outer(np.r_[1, mean], np.r_[1, mean]) + np.pad(cov, (1, 0))
    theta = chain.maximise(population, chain.start, None)
    assert chain.at(theta).statistics(None)[0] == pytest.approx(total)


@pytest.mark.parametrize("shape", [(3, 3), (50, 4, 4), (2, 12, 12)])
def test_inverting_triangles(shape):
    upper = np.triu(np.random.default_rng(1).uniform(1, 2, shape))
    assert invert_triangles(upper) == pytest.approx(np.linalg.inv(upper))


@pytest.mark.parametrize("width", [1, 12, 13, 17, 64, 65])
def test_distinct_rows_come_in_sorted_order(width):
    flags = np.random.default_rng(1).random((60, width)) < 0.05
    ours, theirs = distinct_rows(flags), np.unique(flags, axis=0, return_inverse=True)
    assert all(map(np.array_equal, ours, theirs, strict=True))


@pytest.mark.parametrize(("width", "least"), [(11, 0), (12, 0), (12, -1)])
def test_weighted_products_over_several_blocks(width, least):
    rng = np.random.default_rng(1)
    x, weights = rng.normal(size=(5000, width)), rng.uniform(least, 1, 5000)
    assert weighted_products(x, weights) == pytest.approx(x.T * weights @ x)


def test_each_subset_regression_is_that_regression_alone():
    rng = np.random.default_rng(1)
    x, y, used = rng.normal(size=(2, 40, 9)), rng.normal(size=(2, 40)), rng.random((2, 40)) < 0.8
    x[1, :, 3] = x[1, :, 1] + x[1, :, 2]
    subsets = (rng.random((200, 9)) < 0.6) | (np.arange(9) == 0)
    for subset, fit in zip(subsets, map(subset_regressions(x, y, used), subsets), strict=True):
        alone = least_squares(x[..., subset], y, used)
        ours = fit.coef[:, subset], (fit.root @ fit.root.mT)[:, subset][..., subset], fit.rss
        for part, theirs in zip(
            ours, (alone.coef, alone.root @ alone.root.mT, alone.rss), strict=True
        ):
            np.testing.assert_allclose(part, theirs, atol=1e-9)
        assert (fit.aliased[:, subset] == alone.aliased).all() and fit.aliased[:, ~subset].all()


def test_multinomial_information():
    rng = np.random.default_rng(1)
    x, weights = rng.normal(size=(30, 2000)), rng.random(2000)
    means = rng.dirichlet(np.ones(6), 2000)[:, 1:]
    expected = sum(
        w * np.kron(np.diag(m) - np.outer(m, m), np.outer(row, row))
        for w, m, row in zip(weights, means, x.T, strict=True)
    )
    assert multinomial_information(x, means.T, weights) == pytest.approx(expected)


def with_many_gaps(rng, *shape):
    z = rng.normal(size=shape) + 2 * rng.normal(size=(*shape[:-1], 1))
    return np.where(rng.random(shape) < 0.6, np.nan, z)


def test_pairwise_correlations():
    z = 1e6 + with_many_gaps(np.random.default_rng(1), 200, 5)
    assert pairwise_correlations(z)[0] == pytest.approx(pd.DataFrame(z).corr().to_numpy())


def test_accelerated_em_ends_where_plain_em_does():
    z = np.insert(with_many_gaps(np.random.default_rng(1), 20, 300, 3), 0, 1, axis=-1)
    joint = Joint([NormalChain(condense(z, 1), 1)])
    start = np.tile(joint.start, (20, 1))
    (path, slowly), (theta, quickly) = run_em(joint, start), accelerated_em(joint, start)
    assert slowly.all() and quickly.all()
    assert theta == pytest.approx(path[-1], abs=1e-5)


@pytest.mark.parametrize("share", [0, 0.05, 0.6])
def test_draws_add_the_cross_products_of_the_completed_rows(share):
    rng = np.random.default_rng(1)
    gaps = (rng.random((12, 6)) < share) & (np.arange(6) > 1)
    rows = GapRows(rng.normal(size=gaps.shape) * ~gaps, gaps)
    drawn, filled = rng.normal(size=(3, gaps.sum())), np.tile(rows.values.T, (3, 1, 1))
    filled[:, gaps.T] = drawn
    added = filled @ filled.mT - rows.values.T @ rows.values
    assert MissingCells(rows).products(drawn) == pytest.approx(added)


def test_gaps_are_drawn_from_the_conditional_normal():
    chain = NormalChain(GapRows(np.array([[1.0, 0, 2, 0]]), np.array([[0, 1, 0, 1]]) == 1), 1)
    theta = np.array([1, 2, 0, 0.5, 1, -1, 0.3, 0.8, 0.5])
    roots, exact = chain.root(np.tile(theta, (40_000, 1))), chain.at(theta)
    drawn = MissingCells(chain.rows).draw(roots, np.random.default_rng(1))
    assert drawn.mean(axis=0) == pytest.approx(exact.means[0, [1, 3]], abs=0.03)
    assert np.cov(drawn.T) == pytest.approx(exact.spreads[0][0], abs=0.04)
