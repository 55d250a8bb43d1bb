"""Ways to draw one variable's missing values. Each is ``impute(y, x, x_new, rng)``.

`y` and `x` are the rows in which the variable is observed, and `x_new` those to fill. The first
column of `x` is an intercept and the others are centred predictors. A categorical `y` is coded
0, 1, ... The library's own methods take leading batch axes, and treat a row of zeros as padding.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.variables import KINDS
from mdteach.methods.imputation.imputers.logreg import logreg
from mdteach.methods.imputation.imputers.norm import norm, norm_boot, norm_improper, norm_predict
from mdteach.methods.imputation.imputers.pmm import pmm, pmm_type1
from mdteach.methods.imputation.imputers.polr import polr
from mdteach.methods.imputation.imputers.polyreg import polyreg
from mdteach.methods.imputation.imputers.trees import cart, forest
from mdteach.methods.imputation.imputers.trend import pmm_trend
from mdteach.methods.imputation.imputers.two_level import two_level, with_cluster_effects
from mdteach.numerics.arrays import Array


@dataclass(frozen=True)
class ImputationMethod:
    """A method, the kinds of variable that it suits, and the further options that it takes."""

    impute: Callable[..., Any]
    kinds: tuple[str, ...] = KINDS
    options: tuple[str, ...] = ()
    flaw: str = ""
    takes_products: bool = False  # whether x may be a `KnownRows`
    logit: str = ""  # "ordered" or "unordered", if it takes `chances` from such a model


def one_at_a_time(impute: Callable[..., Any]) -> Callable[..., Array]:
    """Give batch axes to a method that is written for one data set."""

    def batched(
        y: Array, x: Array, x_new: Array, rng: np.random.Generator, **options: Any
    ) -> Array:
        batch, values = x_new.shape[:-2], np.zeros(x_new.shape[:-1])
        y = np.broadcast_to(y, (*batch, y.shape[-1]))
        x = np.broadcast_to(x, (*batch, *x.shape[-2:]))
        for k in np.ndindex(batch):
            known, wanted = x[k][:, 0] > 0, x_new[k][:, 0] > 0
            if known.any() and wanted.any():
                drawn = np.asarray(
                    impute(y[k][known], x[k][known], x_new[k][wanted], rng, **options)
                )
                if drawn.shape != (wanted.sum(),) or drawn.dtype.kind not in "fiub":
                    raise DataError(
                        f"An imputation method must return {wanted.sum()} numbers here: one for "
                        "each row of x_new."
                    )
                values[k][wanted] = drawn
        return values

    return batched


_NUMBERS, _ORDERED = ("continuous",), ("continuous", "ordinal", "binary")
IMPUTERS = {
    "pmm": ImputationMethod(pmm, _ORDERED, ("donors",), takes_products=True),
    "pmm.type1": ImputationMethod(pmm_type1, _ORDERED, ("donors",)),
    "pmm.trend": ImputationMethod(pmm_trend, _NUMBERS, ("donors", "possible"), takes_products=True),
    "norm": ImputationMethod(norm, _NUMBERS, takes_products=True),
    "norm.boot": ImputationMethod(norm_boot, _NUMBERS),
    "norm.nob": ImputationMethod(
        norm_improper,
        _NUMBERS,
        flaw="its parameters are not drawn, so the intervals are too short.",
    ),
    "norm.predict": ImputationMethod(
        norm_predict,
        _NUMBERS,
        flaw="its imputations have no scatter, which biases slopes and shortens intervals.",
    ),
    "logreg": ImputationMethod(logreg, ("binary",), logit="unordered"),
    "polyreg": ImputationMethod(polyreg, ("nominal", "ordinal", "binary"), logit="unordered"),
    "polr": ImputationMethod(polr, ("ordinal", "binary"), logit="ordered"),
    "cart": ImputationMethod(one_at_a_time(cart), options=("categorical",)),
    "rf": ImputationMethod(one_at_a_time(forest), options=("categorical",)),
    "2l.norm": ImputationMethod(two_level, _NUMBERS, ("clusters",)),
}
BY_KIND = {"continuous": "pmm.trend", "binary": "logreg", "nominal": "polyreg", "ordinal": "polr"}


IMPUTERS |= {
    f"2l.{name}": ImputationMethod(
        partial(with_cluster_effects, IMPUTERS[name].impute, name == "polyreg"),
        IMPUTERS[name].kinds,
        (*IMPUTERS[name].options, "clusters"),
        logit=IMPUTERS[name].logit,
    )
    for name in BY_KIND.values()
}
