"""Refuse to impute what the data say nothing about, or what they already determine."""

from collections.abc import Collection
from itertools import combinations

import numpy as np

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.design import Design
from mdteach.inputs.formulas.factors import gaps_in
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.numerics.algebra.least_squares import inverse_triangle, least_squares
from mdteach.numerics.arrays import Array, as_matrix, standardise
from mdteach.numerics.incomplete.pairwise_moments import pairwise_correlations

CONVINCING = 10  # rows to spare, past those that any numbers would fit exactly


def refuse_unidentified(design: Design, imputed: Collection[str]) -> None:
    """Refuse a term whose estimate would come from the imputation model, and not from the data.

    That happens when a variable is missing for a whole site, arm or visit that has a term.
    """
    studies = design.studies
    names = [n for n in design.formula.variables if n in imputed and studies[n].gaps.any()]
    if not names or not _aliased(design.x, design.complete).any():
        return
    gaps = [gaps_in(studies, sources) for sources in design.sources]
    whole = [not each.any() for each in gaps]
    if _aliased(design.x * whole, np.ones_like(design.complete))[:, whole].any():
        return  # the terms repeat each other everywhere, as the analysis will say
    for group in [*combinations(names, 1), *combinations(names, 2)]:
        rows = ~gaps_in(studies, group)
        known = [
            set(sources) <= set(group) or (len(group) == 1 and not (each & rows).any())
            for sources, each in zip(design.sources, gaps, strict=True)
        ]
        lost = _aliased(design.x * known, rows) & known
        studies.refuse(
            lost.any(axis=-1) & (rows.sum(axis=-1) > sum(known)),
            lambda study, lost=lost, group=group: (  # type: ignore[misc]
                f"{listing(np.array(design.terms)[lost[study]])} is constant or collinear in the "
                f"rows that have {listing(group)}, so its effect is not identified, and would come "
                "from the imputation model alone. Drop the term, merge levels, or leave out the "
                "rows that it stands for."
            ),
        )


def refuse_identities(studies: Studies, variables: list[Variable]) -> None:
    """Refuse incomplete numbers that are computed from each other, as imputing would part them."""
    numbers = [v for v in variables if v.kind == "continuous"]
    incomplete = [v for v in numbers if v.gaps.any()]
    if studies.simulated or len(incomplete) < 2:
        return
    everything = [v for v in numbers if not v.gaps.any()] + incomplete
    for group in [everything, *_twins(incomplete)]:
        if bound := _bound_together(group):
            *sources, last = (variable.name for variable in bound)
            raise DataError(
                f"{last!r} is computed from {listing(sources)} wherever they are observed, and "
                "imputing them apart would break that. Fill in what each implies about the other, "
                f"and then leave {last!r} out, or give md.mice its rule as derived=."
            )


def _twins(variables: list[Variable]) -> list[list[Variable]]:
    """The pairs that are perfectly correlated where both are observed."""
    r, _ = pairwise_correlations(as_matrix([variable.values[0] for variable in variables]))
    alike = np.triu(r**2 > 1 - 1e-9, 1)
    return [[variables[i], variables[j]] for i, j in np.argwhere(alike)]


def _bound_together(variables: list[Variable]) -> list[Variable]:
    """Some of which one is a linear function of the rest, in every row that has them all."""
    rows = ~np.any([variable.gaps[0] for variable in variables], axis=0)
    if rows.sum() < len(variables) + CONVINCING:
        return []
    x = as_matrix([np.ones(rows.sum()), *(standardise(v.values[0, rows]) for v in variables)])
    for j in np.flatnonzero(_aliased(x, np.ones(len(x), dtype=bool))):
        coef = least_squares(x[:, :j], x[:, j], np.ones(len(x), dtype=bool)).coef
        bound = [variables[k] for k in [*np.flatnonzero(np.abs(coef[1:]) > 1e-6), j - 1]]
        if sum(variable.gaps.any() for variable in bound) > 1:
            return bound if len(bound) == len(variables) else _bound_together(bound)
    return []


def _aliased(x: Array, rows: Array) -> Array:
    return inverse_triangle(x, rows)[1]
