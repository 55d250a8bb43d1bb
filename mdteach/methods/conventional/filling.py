"""Fill several incomplete variables in turn, each from whatever its row has."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from mdteach.inputs.columns import check_width
from mdteach.inputs.errors import listing, warn
from mdteach.inputs.factors import gaps_in
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.draws import positions
from mdteach.methods.imputation.imputers.norm import Fitted, norm_improper, norm_predict
from mdteach.methods.imputation.imputers.pmm import pmm_type1
from mdteach.numerics.arrays import Array, as_matrix, distinct_rows, standardise, zero_gaps
from mdteach.numerics.categorical import multinomial_chances
from mdteach.numerics.least_squares import least_squares, subset_regressions
from mdteach.numerics.sampling import draw_category


def fill_in_turn(
    studies: Studies,
    variables: list[Variable],
    targets: list[Variable],
    method: str,
    donors: int,
    rng: np.random.Generator,
) -> list[Variable]:
    """Fill each of `targets` from the other `variables`, learning from the complete cases.

    A value that has been filled helps to predict the next in its row, so variables that are
    missing together keep their correlation.
    """
    if not targets:
        return []
    check_width(variables)
    complete = ~gaps_in(studies, [variable.name for variable in variables])
    _check_predictors(studies, variables, targets, complete)
    if method == "hotdeck" and (fewest := complete.sum(axis=-1).min()) < donors:
        names = listing(target.name for target in targets)
        warn(f"{names} has only {fewest} donors, not {donors}: all of them were used.")
    columns = {v.name: [standardise(column) for column in v.columns()] for v in variables}
    filled = []
    for target in targets:
        others = [column for name in columns if name != target.name for column in columns[name]]
        values = _fill(target, others, complete, partial(_impute, target.kind, method, donors, rng))
        filled.append(replace(target, values=values))
        columns[target.name] = [standardise(column) for column in filled[-1].columns()]
    return filled


def _fill(
    target: Variable, columns: list[Array], complete: Array, impute: Callable[..., Array]
) -> Array:
    """Impute the missing values that have the same predictors together."""
    x = as_matrix([np.ones(complete.shape), *columns])
    patterns, which = distinct_rows(np.isnan(x[target.gaps]))
    pattern, study = np.full(complete.shape, -1), np.arange(len(x))[:, None]
    pattern[target.gaps] = which
    # A last row of zeros is where padding points.
    x, values = (
        np.pad(zero_gaps(x), [(0, 0), (0, 1), (0, 0)]),
        np.pad(target.values, [(0, 0), (0, 1)]),
    )
    known = positions(complete)
    x_known, y = x[study, known], values[study, known]

    fits = subset_regressions(x_known, y, x_known[..., 0] > 0, ~patterns)
    for k, fit in enumerate(fits):
        wanted, df = positions(pattern == k), np.maximum(complete.sum(axis=-1) - fit.rank, 1)
        values[study, wanted] = impute(y, x_known, x[study, wanted], (fit, df))
    return values[:, :-1]


def _impute(
    kind: str,
    method: str,
    donors: int,
    rng: np.random.Generator,
    y: Array,
    x: Array,
    x_new: Array,
    fitted: Fitted,
) -> Array:
    """By the imputers of module 4, given the regression on the predictors that these rows have."""
    if kind == "continuous" and method != "hotdeck":
        return (norm_predict if method == "regression" else norm_improper)(y, x, x_new, rng, fitted)
    if method == "hotdeck" and kind != "nominal":
        return pmm_type1(y, x, x_new, rng, donors, fitted)
    x, levels = x * ~fitted[0].aliased[:, None], np.unique(y[x[..., 0] > 0])
    if method == "hotdeck":
        scored = least_squares(x, _scores(y, levels, x, fitted[0].root), x[..., 0] > 0)
        return pmm_type1(y, x, x_new, rng, donors, (scored, fitted[1]))
    chances = multinomial_chances(np.searchsorted(levels, y) * x[..., 0], x, x_new, None)
    chosen = chances.argmax(axis=-1) if method == "regression" else draw_category(chances, rng)
    return levels.take(chosen, mode="clip")


def _scores(y: Array, levels: Array, x: Array, root: Array) -> Array:
    """Score unordered levels so that the predictors explain the score as well as they can."""
    member = (y[..., None] == levels) * x[..., :1]
    member /= np.sqrt(np.maximum(member.sum(axis=-2, keepdims=True), 1))
    # The first direction of the whitened predictors is the intercept.
    association = (x @ root)[..., 1:].mT @ member
    return np.matvec(member, np.linalg.eigh(association.mT @ association).eigenvectors[..., -1])


def _check_predictors(
    studies: Studies, variables: list[Variable], targets: list[Variable], complete: Array
) -> None:
    names = [v.name for v in variables for _ in range(v.width)]
    counts = complete.sum(axis=-1)
    studies.refuse(
        counts <= len(names),
        lambda study: (
            f"Too few rows: the model that imputes {listing(v.name for v in targets)} has "
            f"{len(names)} coefficients, and {counts[study]} rows are complete. Use fewer "
            "variables."
        ),
    )
    if studies.simulated:
        return
    x = as_matrix(
        [np.ones(complete.shape), *(zero_gaps(c) for v in variables for c in v.columns())]
    )
    aliased = least_squares(x, x[..., 0], complete).aliased[0, 1:]
    if aliased.any():
        warn(
            f"{listing(dict.fromkeys(np.array(names)[aliased]))} is constant or collinear among "
            "the complete cases: left out of the imputation model where it adds nothing."
        )
