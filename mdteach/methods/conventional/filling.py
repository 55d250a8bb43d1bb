"""Fill several incomplete variables in turn, each from whatever its row has."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mdteach.inputs.columns import check_width
from mdteach.inputs.errors import listing, warn
from mdteach.inputs.formulas.factors import gaps_in
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.draws import positions
from mdteach.methods.imputation.imputers.norm import Fitted, norm_improper, norm_predict
from mdteach.methods.imputation.imputers.pmm import pmm_type1
from mdteach.numerics.algebra.least_squares import (
    inverse_triangle,
    least_squares,
    subset_regressions,
)
from mdteach.numerics.arrays import (
    Array,
    as_matrix,
    distinct_rows,
    end_to_end,
    standardise,
    zero_gaps,
)
from mdteach.numerics.drawing.categorical import multinomial_chances
from mdteach.numerics.drawing.sampling import draw_category

# These settle which patterns are drawn together, so they are part of what a seed means.
FEW_PATTERNS, MOST_PATTERNS, CELLS_PER_STREAM = 16, 64, 1_500_000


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
    owners = ["", *(v.name for v in variables for _ in range(v.width))]
    # An intercept and every variable, above a row of zeros, which is where padding points.
    x = np.zeros((studies.count, studies.rows + 1, len(owners)))
    x[:, :-1] = as_matrix([np.ones(complete.shape), *(c for v in variables for c in _columns(v))])
    filled = []
    for target in targets:
        impute = partial(_impute, target.kind, method, donors, rng)
        stacks = target.kind == "continuous" or (method == "hotdeck" and target.kind != "nominal")
        first = owners.index(target.name) if target.width else 0
        own = slice(first, first + target.width)
        filled.append(replace(target, values=_fill(target, x, own, complete, impute, stacks)))
        x[:, :-1, own] = as_matrix(_columns(filled[-1]))
    return filled


def _columns(variable: Variable) -> list[Array]:
    return [standardise(column) for column in variable.columns()]


def _fill(
    target: Variable,
    x: Array,
    own: slice,
    complete: Array,
    impute: Callable[..., Array],
    stacks: bool,
) -> Array:
    """Impute together the missing values that have the same predictors: a pattern."""
    (count, n), study = complete.shape, np.arange(len(x))[:, None]
    values = np.hstack([target.values, np.zeros((count, 1))])
    known = positions(complete)
    gaps = np.hstack([positions(target.gaps), np.full((count, 1), n)])
    x_known, x_gaps = (np.delete(_rows(x, rows), own, axis=-1) for rows in (known, gaps))
    patterns, which = distinct_rows(np.isnan(x_gaps[gaps < n]))
    # The positions among `gaps`, in order of pattern and then of study.
    owner, place = np.nonzero(gaps < n)
    cell: Array = count * which + owner
    order: Array = np.argsort(cell, kind="stable")
    place = np.append(place[order], gaps.shape[1] - 1)
    sizes: Array = np.bincount(cell, minlength=count * len(patterns)).reshape(-1, count, 1)
    starts: Array = np.cumsum(sizes).reshape(sizes.shape) - sizes

    y, x_gaps = values[study, known], zero_gaps(x_gaps)
    regression = subset_regressions(x_known, y, x_known[..., 0] > 0)
    for lot in _lots(which, complete.size) if stacks else range(len(patterns)):
        fit, size, start = regression(~patterns[lot]), sizes[lot], starts[lot]
        rank: Array = np.arange(size.max())
        within: Array = np.where(rank < size, start + rank, -1)
        wanted: Array = place[within]
        df = np.maximum(complete.sum(axis=-1) - fit.rank, 1)
        values[study, gaps[study, wanted]] = impute(y, x_known, _rows(x_gaps, wanted), (fit, df))
    return values[:, :-1]


def _rows(x: Array, rows: Array) -> Array:
    """Of (studies, n, p), each study's own (..., studies, k) rows."""
    return x.reshape(-1, x.shape[-1]).take(end_to_end(rows, x.shape[:-1]), axis=0)


def _lots(which: Array, cells: int) -> Iterable[Any]:
    """Each pattern in turn or, if there are many, stacks of those that have about as many rows."""
    sizes = np.bincount(which)
    if len(sizes) <= FEW_PATTERNS:
        return range(len(sizes))
    order, most = np.argsort(-sizes, kind="stable"), min(CELLS_PER_STREAM // cells, MOST_PATTERNS)
    return np.split(order, range(1, len(order), max(most, 1)))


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
    aliased = inverse_triangle(x, complete)[1][0, 1:]
    if aliased.any():
        warn(
            f"{listing(dict.fromkeys(np.array(names)[aliased]))} is constant or collinear among "
            "the complete cases: left out of the imputation model where it adds nothing."
        )
