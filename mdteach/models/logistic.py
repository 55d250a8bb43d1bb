"""Logistic regression: the log odds that y is 1 are x b."""

import numpy as np

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.factors import Values
from mdteach.models.generalised_linear import GeneralisedLinear
from mdteach.models.model import Outcome
from mdteach.numerics.fitting.glm import BINOMIAL
from mdteach.numerics.links import LOGIT


class Logistic(GeneralisedLinear):
    """Of two values, the higher or the second is the event."""

    name = "logistic"
    meaning = "Logistic regression: slopes are log odds ratios."
    has_ratios = True
    outcome_kind = "binary"
    glm = BINOMIAL
    link = LOGIT

    def read_outcome(self, values: Values) -> Outcome:
        """As 0 and 1."""
        plain, outcome = super().read_outcome(values), values.variables[0]
        if ((plain.y == 0) | (plain.y == 1)).all():
            return plain
        if outcome.kind != "binary":
            seen = listing(np.unique(outcome.values[~outcome.gaps]), 4)
            raise DataError(f"A binomial outcome has two values, but {outcome.name!r} has {seen}.")
        high = np.nanmax(outcome.values)
        note = f"The outcome is 1 where {outcome.name} is {high:g}."
        return Outcome(1.0 * (outcome.values == high), notes=(note,))
