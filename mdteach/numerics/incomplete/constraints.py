"""Hold some coefficients of a regression at chosen values."""

from dataclasses import dataclass

import numpy as np

from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array


@dataclass(frozen=True)
class Constraint:
    """The coefficients must be `point` plus a combination of the orthonormal columns of `free`."""

    point: Array  # (..., p)
    free: Array  # (p, f)

    @property
    def size(self) -> int:
        """The number of coefficients, held or free."""
        return len(self.free)

    def nearest(self, coef: Array) -> Array:
        """The nearest coefficients that obey the constraint."""
        return self.point + (coef - self.point) @ self.free @ self.free.T

    def least_squares(self, xx: Array, xy: Array) -> Array:
        """The best coefficients that obey it, from X'X and X'y."""
        inverse, _ = invert(self.free.T @ xx @ self.free)
        return (
            self.point
            + np.matvec(inverse, (xy - np.matvec(xx, self.point)) @ self.free) @ self.free.T
        )
