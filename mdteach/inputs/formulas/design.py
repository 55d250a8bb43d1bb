"""Build the design matrix of a regression, keeping every row."""

from dataclasses import dataclass
from math import prod

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.coding import full_rank_blocks
from mdteach.inputs.formulas.expansion import MAX_COEFFICIENTS
from mdteach.inputs.formulas.factors import evaluate, gaps_in
from mdteach.inputs.formulas.formula import Factor, Formula, parse_predictors
from mdteach.inputs.studies import MAX_CELLS, Studies
from mdteach.inputs.variables import Variable
from mdteach.numerics.arrays import Array, as_matrix, zero_gaps


@dataclass(frozen=True)
class Design:
    """The right-hand side of a formula, for each study. A cell that depends on a gap holds 0."""

    studies: Studies
    formula: Formula
    x: Array  # (studies, rows, terms)
    terms: list[str]
    sources: list[tuple[str, ...]]  # the variables that each column of x reads
    offset: Array | float  # what is added to each row's linear predictor
    strata: Array | None  # each row's stratum, as a whole number

    @property
    def has_predictors(self) -> Array:
        """True in the rows where every predictor is observed."""
        return ~gaps_in(self.studies, self.formula.predictors)

    @property
    def complete(self) -> Array:
        """True in the rows where every variable of the formula is observed."""
        return ~gaps_in(self.studies, self.formula.variables)

    @property
    def has_outcome(self) -> Array:
        """True in the rows where the outcome is observed."""
        return ~gaps_in(self.studies, self.formula.outcome.variables)

    def columns(self) -> dict[str, Array]:
        """Each term's column, with NaN where it depends on a missing value."""
        gaps = {names: gaps_in(self.studies, names) for names in set(self.sources)}
        return {
            term: np.where(gaps[names], np.nan, column) if gaps[names].any() else column
            for term, names, column in zip(
                self.terms, self.sources, np.moveaxis(self.x, -1, 0), strict=True
            )
        }


def build_design(formula: Formula, studies: Studies) -> Design:
    """Evaluate a formula's terms. Columns are named and coded as formulaic does it."""
    shape = (studies.count, studies.rows)
    factors = dict.fromkeys(factor for term in formula.terms for factor in term)
    values = {factor: evaluate(factor, studies) for factor in factors}

    names: list[str] = []
    columns: list[Array] = []
    sources: list[tuple[str, ...]] = []
    categorical = {factor for factor in values if values[factor].levels is not None}
    blocks = list(full_rank_blocks(formula.terms, categorical))
    width = sum(prod(values[f].width(reduced) for f, reduced in b.items()) for _, b in blocks)
    if width > MAX_COEFFICIENTS or width * prod(shape) > MAX_CELLS:
        raise DataError(
            f"The formula has {width:,} coefficients, for {prod(shape):,} rows. The limits are "
            f"{MAX_COEFFICIENTS:,} coefficients, and {MAX_CELLS:,} rows times coefficients. Merge "
            "levels or drop interactions."
        )
    for term, block in blocks:
        coded = [values[factor].columns(reduced) for factor, reduced in block.items()]
        product = _product(coded) if coded else {"Intercept": np.broadcast_to(1.0, shape)}
        names += product
        columns += product.values()
        sources += [tuple(v for factor in term for v in factor.variables)] * len(product)
    offset = sum((_offset(factor, studies) for factor in formula.offsets), 0.0)
    strata = _strata(formula.strata, studies) if formula.strata else None
    return Design(studies, formula, as_matrix(columns), names, sources, offset, strata)


def predictor_design(terms: str | Formula | None, studies: Studies) -> Design:
    """Evaluate the right-hand side of a formula alone."""
    parsed = terms if isinstance(terms, Formula) else parse_predictors(terms, studies.names)
    return build_design(parsed, studies)


def is_categorical(variable: Variable, design: Design) -> bool:
    """By its type, or because the formula gives each of its values a level."""
    return variable.kind != "continuous" or any(
        len(evaluate(factor, design.studies).levels or ())
        == len(np.unique(variable.values[~variable.gaps]))
        for term in design.formula.terms
        for factor in term
        if factor.code and factor.variables == (variable.name,)
    )


def _product(parts: list[dict[str, Array]]) -> dict[str, Array]:
    product = parts[0]
    for part in parts[1:]:
        product = {f"{a}:{b}": product[a] * part[b] for b in part for a in product}
    return product


def _offset(factor: Factor, studies: Studies) -> Array:
    values = evaluate(factor, studies)
    if values.levels is not None or len(values.variables) > 1:
        raise DataError(f"{factor.text} must be one number for each row.")
    return zero_gaps(values.variables[0].values)


def _strata(factors: tuple[Factor, ...], studies: Studies) -> Array:
    strata = np.zeros((studies.count, studies.rows), dtype=int)
    for factor in factors:
        values = evaluate(factor, studies)
        if values.contrasts is not None:
            raise DataError("strata() takes one column. For two, write strata(a) + strata(b).")
        codes = zero_gaps(values.variables[0].values).astype(int)
        strata = strata * len(values.levels or ()) + codes
    return strata
