"""Logistic imputation of a binary variable."""

import numpy as np

from mdteach.numerics.arrays import Array
from mdteach.numerics.drawing.categorical import Chances, multinomial_chances
from mdteach.numerics.drawing.sampling import draw_binary


def logreg(
    y: Array,
    x: Array,
    x_new: Array,
    rng: np.random.Generator,
    chances: Chances = multinomial_chances,
) -> tuple[Array, Array]:
    """Draw the coefficients, and then each value. Also returns the margin by which it was drawn."""
    return draw_binary(chances(y, x, x_new, rng), rng)
