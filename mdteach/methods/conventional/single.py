"""Single imputation: fill each missing value once, then analyse as if nothing had been missing."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import (
    Names,
    Seed,
    generator,
    name_list,
    one_of,
    warn_of_unused,
    whole_number,
)
from mdteach.inputs.frames import with_gaps_filled
from mdteach.inputs.studies import Types
from mdteach.methods.conventional.filled import FilledResult
from mdteach.methods.conventional.filling import fill_in_turn
from mdteach.methods.conventional.listwise import refit
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.results.display import auxiliary_sentence
from mdteach.results.estimator import estimator
from mdteach.results.fit import Method

_AS_IF_SEEN = "imputed values count as observed, so the standard errors are too small."
_AT_RANDOM = "that values are missing at random, and that the imputation model is right."
METHODS = {
    "mean": Method(
        "Mean imputation",
        flaw="it shrinks variances and distorts slopes, even when values are missing completely "
        "at random, and imputed values count as observed.",
    ),
    "regression": Method(
        "Regression imputation",
        _AT_RANDOM,
        "imputed values have no scatter, which biases slopes if a predictor is imputed; and "
        f"{_AS_IF_SEEN}",
    ),
    "stochastic": Method("Stochastic regression imputation", _AT_RANDOM, _AS_IF_SEEN),
    "hotdeck": Method("Hot-deck imputation", _AT_RANDOM, _AS_IF_SEEN),
}


@estimator
def single(
    formula: str,
    data: pd.DataFrame,
    *,
    method: str,
    auxiliary: Names = None,
    donors: int = 5,
    family: FamilyChoice = None,
    se: str | None = None,
    types: Types = None,
    rng: Seed = None,
) -> FilledResult:
    """Fill each missing value once and fit the model. All four methods are flawed.

    A variable is predicted from the formula's other variables, the outcome included, and from
    the auxiliaries, by a regression among the complete cases. The result's `filled` holds the
    completed data.

    Parameters
    ----------
    formula, data, family, se, types
        As for `listwise`.
    method
        "mean": the observed mean, or the commonest level.
        "regression": the prediction x b, or the likeliest level.
        "stochastic": x b plus normal noise, or a level drawn by its predicted probability.
        "hotdeck": the value of a donor whose prediction is close (type 1 matching).
    auxiliary
        Further columns to predict from.
    donors
        How many of the closest rows the hot deck picks among.
    rng
        A seed or generator, for the two methods that draw.

    Examples
    --------
    >>> import mdteach as md, pandas as pd
    >>> df = pd.DataFrame({"y": [1.0, 2.0, None, 6.0]})
    >>> md.single("y ~ 1", df, method="mean").filled["y"].tolist()
    [1.0, 2.0, 3.0, 6.0]
    """
    one_of("method", method, METHODS)
    whole_number("donors", donors, 1, 1_000_000)
    analysis = set_up(formula, data, family, se, types)
    studies, needed, helping = analysis.studies, analysis.formula.variables, name_list(auxiliary)
    warn_of_unused("Only the hot deck has donors", donors=method != "hotdeck" and donors != 5)
    variables = [studies[name] for name in dict.fromkeys(needed + helping)]
    targets = [v for v in variables if v.name in needed and v.gaps.any()]

    if method == "mean":
        warn_of_unused("A mean has no predictors", auxiliary=bool(helping))
        helping = []
        filled = [replace(v, values=np.where(v.gaps, v.centre(), v.values)) for v in targets]
    else:
        filled = fill_in_turn(studies, variables, targets, method, donors, generator(rng))

    fit = refit(analysis, studies.replace(filled)).arrays
    fit = replace(fit, method=METHODS[method], account=(*auxiliary_sentence(helping), *fit.account))
    return FilledResult(fit, partial(with_gaps_filled, studies.columns, filled))
