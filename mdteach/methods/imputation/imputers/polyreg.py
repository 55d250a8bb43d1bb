"""Multinomial logistic imputation of an unordered variable."""

import numpy as np

from mdteach.numerics.arrays import Array
from mdteach.numerics.drawing.categorical import Chances, multinomial_chances
from mdteach.numerics.drawing.sampling import draw_category


def polyreg(
    y: Array,
    x: Array,
    x_new: Array,
    rng: np.random.Generator,
    chances: Chances = multinomial_chances,
) -> Array:
    """Draw the coefficients, and then a level by its probability."""
    return draw_category(chances(y, x, x_new, rng), rng)
