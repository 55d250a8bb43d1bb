"""What follows from a model's coefficients: predictions, R squared, and smaller models."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.linalg import null_space

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.design import build_design
from mdteach.inputs.studies import Studies
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array
from mdteach.numerics.links import Link

if TYPE_CHECKING:
    from mdteach.models.analysis import Analysis


@dataclass(frozen=True)
class Implied:
    """The questions that a result asks of its analysis."""

    analysis: Analysis

    @property
    def link(self) -> Link:
        """The scale on which the model predicts."""
        model = self.analysis.model
        if model.link is None:
            raise DataError(
                f"The {model.name} model predicts no mean here. For a Cox model use md.survival; "
                "md.contrast without scale= compares groups on the scale of the coefficients."
            )
        return model.link

    def for_rows(
        self, rows: pd.DataFrame | Studies, changed: Collection[str] | None = None
    ) -> Analysis:
        """The model on other rows, or on its own with some variables `changed`.

        Each term is computed as it was for the fit.
        """
        analysis, formula = self.analysis, self.analysis.formula
        factors = [*(factor for term in formula.terms for factor in term), *formula.offsets]
        touched = (f for f in factors if changed is None or set(f.variables) & set(changed))
        if across := [factor.text for factor in touched if not factor.row_by_row]:
            raise DataError(
                f"{listing(across)} is computed across rows, so it would change with them. Make it "
                "a column, or use center() or scale()."
            )
        if not isinstance(rows, Studies):
            rows = analysis.studies.alike(rows, formula.predictors)
        return analysis.with_predictors(rows)

    def r_squared(self, coef: Array, weights: Array) -> float:
        """The share of the outcome's weighted variance that a linear model explains."""
        analysis = self.analysis
        y = (analysis.y - analysis.offset)[0]
        centre = np.average(y, weights=weights) if "Intercept" in analysis.terms else 0.0
        residuals = y - analysis.x[0] @ np.nan_to_num(coef)
        return float(1 - weights @ residuals**2 / (weights @ (y - centre) ** 2))

    def restrictions(self, smaller: Analysis) -> Array:
        """The combinations of these coefficients that are 0 in a smaller model."""
        large, small = self.analysis, smaller.formula
        ours = (
            type(large.model),
            large.formula.outcome,
            large.formula.offsets,
            large.formula.strata,
        )
        if ours != (type(smaller.model), small.outcome, small.offsets, small.strata):
            raise DataError("The two fits differ in their outcome, family, offset or strata.")
        not_nested = DataError(f"{small.text} is not a special case of {large.formula.text}.")
        if not set(small.predictors) <= set(large.formula.predictors):
            raise not_nested
        design = build_design(small, large.studies)
        x, rows = large.x[0], large.has_predictors[0]
        fits = [least_squares(x, column, rows) for column in design.x[0].T]
        sizes = np.vecdot(design.x[0, rows].T, design.x[0, rows].T)
        if any(fit.rss > 1e-14 * size for fit, size in zip(fits, sizes, strict=True)):
            raise not_nested

        # In units of each column's size, so that rounding is not mistaken for a restriction.
        units = np.linalg.norm(x[rows], axis=0)
        spanned = np.array([fit.coef for fit in fits]) * units / np.sqrt(sizes)[:, None]
        by_column = null_space(spanned, 1e-9).T
        by_column = np.where(np.abs(by_column) > 1e-8, by_column * units, 0)
        if not len(by_column):
            raise DataError("The two fits are the same model. Pass the smaller one second.")
        parameters = large.parameters
        equations = dict.fromkeys(p.equation for p in parameters if p.column is not None)
        return np.array(
            [
                [
                    row[p.column] if p.column is not None and p.equation == e else 0
                    for p in parameters
                ]
                for e in equations
                for row in by_column
            ]
        )
