"""Proportional-odds imputation of an ordered variable."""

import numpy as np

from mdteach.numerics.arrays import Array
from mdteach.numerics.drawing.categorical import Chances, ordinal_chances
from mdteach.numerics.drawing.sampling import draw_category


def polr(
    y: Array, x: Array, x_new: Array, rng: np.random.Generator, chances: Chances = ordinal_chances
) -> Array:
    """Draw the cut-points and slopes, and then a level by its probability."""
    return draw_category(chances(y, x, x_new, rng), rng)
