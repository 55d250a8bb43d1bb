"""A model that the library has never seen, written in this one file, reaches every method."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import mdteach as md
from mdteach.models.model import Model
from mdteach.numerics.fitting.glm import index_objective
from mdteach.numerics.fitting.maximum import maximise, whiten
from tests.checks import assert_solves


class Exponential(Model):
    """A waiting time whose mean is exp(x b)."""

    name = "exponential"
    has_ratios = has_likelihood = True
    suits_chained_equations = False

    def solve(self, analysis, weights):
        def by_row(eta):
            ratio = analysis.y * np.exp(-eta)
            return -eta - ratio, ratio - 1, ratio

        white = whiten(analysis.x, weights)
        objective = index_objective(white.x, weights, by_row)
        return maximise(objective, np.zeros(white.aliased.shape), white.back, white.aliased)

    def scores(self, analysis, at, weights):
        return analysis.x * (analysis.y * np.exp(-self.predictor(analysis, at)) - 1)[..., None]

    def loglik(self, analysis, at):
        eta = self.predictor(analysis, at)
        return -eta - analysis.y * np.exp(-eta)


RNG = np.random.default_rng(1)
X = RNG.normal(size=4000)
Y = RNG.exponential(np.exp(0.8 * X))
DF = pd.DataFrame({"y": Y, "x": np.where(RNG.random(4000) < 0.1 + 0.6 * (Y > 1), np.nan, X)})
TOY = {"family": Exponential()}


def test_in_listwise_deletion():
    gamma = sm.families.Gamma(sm.families.links.Log())
    theirs = smf.glm("y ~ x", DF, family=gamma).fit(tol=1e-13)
    assert md.listwise("y ~ x", DF, **TOY).params.to_numpy() == pytest.approx(theirs.params)


def test_in_multiple_imputation():
    df = DF.assign(y=DF.y.mask(DF.index < 200))
    fit = md.mi("y ~ x", df, m=10, rng=1, **TOY)
    assert ((fit.params - [0, 0.8]).abs() < 2.5 * fit.bse).all() and fit.nobs == 4000
    assert abs(md.listwise("y ~ x", df, **TOY).params["Intercept"]) > 10 * fit.bse["Intercept"]


def test_in_weighting():
    seen, x, long = DF.x.notna().to_numpy(), DF.x.fillna(0).to_numpy(), 1.0 * (Y > 1)

    def equations(theta):
        chance = 1 / (1 + np.exp(-theta[2] - theta[3] * long))
        own = seen / chance * (Y * np.exp(-theta[0] - theta[1] * x) - 1)
        return np.column_stack([own, own * x, seen - chance, (seen - chance) * long])

    assert_solves(md.ipw("y ~ x", DF, response="I(y > 1)", se="stacked", **TOY), equations, 4)


def test_in_the_report():
    fit = md.mi("y ~ x", DF, m=3, rng=1, **TOY)
    assert "fitted the exponential model y ~ x, using multiple" in md.report(DF, fit).paragraph
    assert fit.ratios().index.tolist() == ["x"]
