"""Choose a few of many values to draw, so that any number draws quickly."""

import numpy as np

from mdteach.numerics.arrays import Array


def thinned(values: Array, most: int) -> Array:
    """Evenly spaced values, with the first and the last among them."""
    return values[np.linspace(0, len(values) - 1, min(len(values), most)).astype(int)]
