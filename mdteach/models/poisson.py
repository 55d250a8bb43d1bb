"""Poisson regression: the log of a count's mean is x b."""

from dataclasses import replace

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import Values
from mdteach.models.analysis import Analysis
from mdteach.models.generalised_linear import GeneralisedLinear
from mdteach.models.model import Outcome
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import POISSON
from mdteach.numerics.fitting.maximum import Solution
from mdteach.numerics.links import LOG


class Poisson(GeneralisedLinear):
    """Real counts vary more than it allows, so its standard errors are robust by default."""

    name = "Poisson"
    meaning = "Poisson regression: slopes are log rate ratios."
    has_ratios = True
    default_se = "robust"
    outcome_kind = "count"
    glm = POISSON
    link = LOG
    suits_chained_equations = False

    def read_outcome(self, values: Values) -> Outcome:
        """Refuse a negative count."""
        outcome = super().read_outcome(values)
        if (lowest := outcome.y.min()) < 0:
            raise DataError(
                f"A {self.name} outcome cannot be negative, but {values.variables[0].name!r} holds "
                f"{lowest:g}."
            )
        return outcome

    def solve(self, analysis: Analysis, weights: Array) -> Solution:
        """Rates in tiny units hold so little information that they would pass for separation."""
        size = analysis.y.max(axis=-1, keepdims=True)
        size = np.where((size > 0) & (size < 1), size, 1.0)
        at = super().solve(analysis, weights / size)
        return replace(at, root=at.root / np.sqrt(size)[..., None])

    def draw_outcome(
        self, analysis: Analysis, at: Solution, rows: Array, rng: np.random.Generator
    ) -> Array:
        """A Poisson count."""
        return 1.0 * rng.poisson(POISSON.mean(self.predictor(analysis, at)[:, rows]).clip(max=1e15))
