"""The same work in other Python libraries. Those that may be absent are imported when called."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

FITS = {"gaussian": smf.ols, "binomial": smf.logit, "poisson": smf.poisson}
# Our Poisson errors are robust by default. HC0 is the nearest that statsmodels has, and is cheaper.
OPTIONS = {"gaussian": {}, "binomial": {"disp": 0}, "poisson": {"disp": 0, "cov_type": "HC0"}}


def regression(formula, data, family="gaussian"):
    return FITS[family](formula, data).fit(**OPTIONS[family]).bse


def gee(formula, data, **options):
    return sm.GEE.from_formula(formula, "id", data.dropna(), **options).fit().bse


def mixed(formula, data):
    return smf.mixedlm(formula, data, groups="id", re_formula="month").fit()


def lmm(data):
    from pystatistics.mixed import lmm

    arm, month = pd.factorize(data.arm)[0], data.month.to_numpy(float)
    x = np.column_stack([np.ones(len(data)), arm, month, arm * month])
    effects = {"random_effects": {"id": ["1", "month"]}, "random_data": {"month": month}}
    return lmm(data.y.to_numpy(), x, {"id": data.id.to_numpy()}, **effects)


def indicator(formula, data):
    return regression(f"{formula} + gap", data.assign(gap=data.bmi.isna()).fillna({"bmi": 0}))


def filled_once(formula, data, **options):
    from sklearn.impute import IterativeImputer, SimpleImputer

    imputer = IterativeImputer(max_iter=1, **options) if options else SimpleImputer()
    return regression(formula, pd.DataFrame(imputer.fit_transform(data), columns=data.columns))


def locf(formula, data):
    grid = pd.MultiIndex.from_product([data.id.unique(), sorted(data.visit.unique())])
    full = data.set_index(["id", "visit"]).reindex(grid).groupby(level=0).ffill()
    full = full.rename_axis(["id", "visit"]).reset_index()
    return smf.ols(formula, full).fit(cov_type="cluster", cov_kwds={"groups": full.id}).bse


def ipw(formula, response, data):
    complete = data.notna().all(axis="columns")
    chance = smf.logit(f"C ~ {response}", data.assign(C=complete * 1)).fit(disp=0).predict()
    return smf.wls(formula, data[complete], weights=1 / chance[complete]).fit(cov_type="HC0").bse


def normal_estimates(data):
    """With no standard errors."""
    from pystatistics.mvnmle import mlest

    return mlest(data.dropna(how="all").to_numpy(), method="em")


def little(data):
    from pystatistics.mvnmle import little_mcar_test

    return little_mcar_test(data.to_numpy())


def mice(data, m, **options):
    from pystatistics.mice import mice

    return mice(data.to_numpy(), seed=1, n_imputations=m, **options)


def mi_study(data):
    from pystatistics.mice import pool

    estimates, variances = [], []
    for z in mice(data, 10, max_iter=1, method="norm").completed_datasets():
        x = np.column_stack([np.ones(len(z)), z[:, 1:]])
        inverse = np.linalg.inv(x.T @ x)
        estimates.append(inverse @ (x.T @ z[:, 0]))
        variances.append(np.sum((z[:, 0] - x @ estimates[-1]) ** 2) / 497 * inverse.diagonal())
    return pool(estimates, variances, df_complete=497)
