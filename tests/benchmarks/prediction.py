"""md.Imputer beside other imputers, in a pipeline, on real data sets that come with R."""

import time
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mdteach as md
from tests.reference.stored import from_r

HEADINGS = ["Data", "md.Imputer: AUC, s", "IterativeImputer", "miceforest"]
# The outcome, and the columns that are not predictors.
DATA = {
    "survival::pbc": ("status == 2", ["id", "time", "status"]),
    "survival::flchain": ("death == 1", ["futime", "death", "chapter"]),
    "MASS::Pima.tr2": ("type == 'Yes'", ["type"]),
    "mice::brandsma": ("lpo > 42", ["sch", "pup", "lpo", "apo", "rpg"]),
}
FURTHER_GAPS = 0.2


def numbers(frame):
    """Indicators that keep their gaps."""
    parts = [
        pd.get_dummies(c, prefix=n, drop_first=True, dtype=float).mask(c.isna())
        if c.dtype == "category"
        else c
        for n, c in frame.items()
    ]
    return pd.concat(parts, axis=1)


def ours(train, test):
    imputer = md.Imputer()
    return imputer.fit_transform(train), imputer.transform(test)


def iterative(train, test):
    imputer = IterativeImputer(random_state=1)
    return imputer.fit_transform(numbers(train)), imputer.transform(numbers(test))


def forest(train, test):
    import miceforest

    train, test = train.reset_index(drop=True), test.reset_index(drop=True)
    kernel = miceforest.ImputationKernel(train, random_state=1)
    kernel.mice(2, num_threads=1)
    return numbers(kernel.complete_data()), numbers(kernel.impute_new_data(test).complete_data())


def score(impute, x, y):
    """The mean AUC of a logistic regression over five folds, and the CPU seconds of imputing."""
    aucs, seconds = [], 0
    for train, test in StratifiedKFold(shuffle=True, random_state=1).split(x, y):
        start = time.process_time()
        known, new = impute(x.iloc[train], x.iloc[test])
        seconds += time.process_time() - start
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(known, y[train])
        aucs.append(roc_auc_score(y[test], model.decision_function(new)))
    return np.mean(aucs), seconds


def rows(chosen):
    for name, (outcome, others) in DATA.items():
        if not chosen(name):
            continue
        try:
            frame = from_r(name)
        except pytest.skip.Exception:
            continue
        y, x = frame.eval(outcome).to_numpy(), frame.drop(columns=others)
        x = x.astype(dict.fromkeys(x.select_dtypes("str"), "category"))
        x = x.mask(np.random.default_rng(1).random(x.shape) < FURTHER_GAPS)
        with warnings.catch_warnings(action="ignore"):
            auc, seconds = score(ours, x, y)
            cells = [f"{name}, {len(x):,} x {x.shape[1]}", f"{auc:.3f}, {seconds:.2g}"]
            for peer in (iterative, forest):
                try:
                    auc, theirs = score(peer, x, y)
                    cells.append(f"{auc:.3f} ({theirs / seconds:.1f}×)")
                except ModuleNotFoundError:
                    cells.append("")
        yield cells
