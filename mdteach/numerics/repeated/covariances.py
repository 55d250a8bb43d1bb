"""Families of covariance matrices, with their derivatives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import toeplitz

from mdteach.numerics.arrays import Array, block_diagonal


@dataclass(frozen=True)
class Squared:
    """S = L L', where L is a weighted sum of the `basis` matrices. No weights are out of bounds."""

    basis: Array  # (parameters, size, size), orthogonal to each other

    def near(self, s: Array) -> Array:
        """Parameters that give about this positive definite matrix."""
        return np.tensordot(self.basis, np.linalg.cholesky(s)) / (self.basis**2).sum(axis=(1, 2))

    def matrix(self, theta: Array) -> tuple[Array, Array]:
        """S, and its derivative in each parameter."""
        root = np.tensordot(theta, self.basis, axes=1)
        half = self.basis @ root.T
        return root @ root.T, half + half.mT

    def bending(self, theta: Array, gradient: Array) -> Array:
        """The second derivatives of the sum of gradient * S."""
        return 2 * np.tensordot(gradient @ self.basis, self.basis, axes=([1, 2], [1, 2]))


@dataclass(frozen=True)
class Autoregressive:
    """S[j, k] = variance * rho ** |j - k|."""

    size: int

    def near(self, s: Array) -> Array:
        """Parameters that give about this positive definite matrix."""
        variance = s.diagonal().mean()
        return np.array([variance, np.clip(s.diagonal(1).mean() / variance, -0.9, 0.9)])

    def matrix(self, theta: Array) -> tuple[Array, Array]:
        """S, and its derivative in each parameter."""
        variance, rho = theta if abs(theta[1]) < 1 else (np.nan, 0)
        return variance * self._powers(rho, 0), np.array(
            [self._powers(rho, 0), variance * self._powers(rho, 1)]
        )

    def bending(self, theta: Array, gradient: Array) -> Array:
        """The second derivatives of the sum of gradient * S."""
        first, second = (np.sum(gradient * self._powers(theta[1], order)) for order in (1, 2))
        return np.array([[0, first], [first, theta[0] * second]])

    def _powers(self, rho: float, order: int) -> Array:
        """The correlation matrix, differentiated this many times."""
        lags = np.abs(np.subtract.outer(np.arange(self.size), np.arange(self.size)))
        multiple = np.prod([lags - k for k in range(order)], axis=0)
        return multiple * rho ** np.maximum(lags - order, 0)


@dataclass(frozen=True)
class Toeplitz:
    """S[j, k] depends only on |j - k|. The parameters are those covariances."""

    size: int

    def near(self, s: Array) -> Array:
        """Parameters that give about this positive definite matrix."""
        variance, rho = Autoregressive(self.size).near(s)
        return variance * rho ** np.arange(self.size)

    def matrix(self, theta: Array) -> tuple[Array, Array]:
        """S, and its derivative in each parameter."""
        s = toeplitz(theta)
        possible = np.linalg.eigvalsh(s)[0] > 0
        return s if possible else s * np.nan, np.array(list(map(toeplitz, np.eye(self.size))))

    def bending(self, theta: Array, gradient: Array) -> Array:
        """The second derivatives of the sum of gradient * S."""
        return np.zeros((self.size, self.size))


@dataclass(frozen=True)
class Heterogeneous:
    """Another family's correlations, with a variance for each visit.

    The last parameters are the log of each later visit's SD over the first one's.
    """

    even: Structure
    size: int

    def near(self, s: Array) -> Array:
        """Parameters that give about this positive definite matrix."""
        ratios = np.sqrt(s.diagonal() / s[0, 0])
        return np.r_[self.even.near(s / np.outer(ratios, ratios)), np.log(ratios[1:])]

    def matrix(self, theta: Array) -> tuple[Array, Array]:
        """S, and its derivative in each parameter."""
        own, scales = self._split(theta)
        even, slopes = self.even.matrix(own)
        return even * scales, np.concatenate([slopes, even * self._powers]) * scales

    def bending(self, theta: Array, gradient: Array) -> Array:
        """The second derivatives of the sum of gradient * S."""
        own, scales = self._split(theta)
        by_scale = np.tensordot(self.matrix(theta)[1] * gradient, self._powers, ([1, 2], [1, 2]))
        within = self.even.bending(own, gradient * scales)
        return np.hstack([np.vstack([within, by_scale[: len(own)].T]), by_scale])

    @property
    def _powers(self) -> Array:
        """How many times each later visit's SD enters each cell."""
        later = np.eye(self.size)[1:]
        return later[:, None] + later[..., None]

    def _split(self, theta: Array) -> tuple[Array, Array]:
        own, logs = np.split(theta, [1 - self.size])
        return own, np.exp(np.tensordot(logs.clip(-50, 50), self._powers, 1))


@dataclass(frozen=True)
class ByGroup:
    """A matrix of one family for each group, along the diagonal."""

    each: Structure
    groups: int

    def near(self, s: Array) -> Array:
        """Parameters that give about this positive definite matrix."""
        return np.concatenate([self.each.near(block) for block in self._blocks(s)])

    def matrix(self, theta: Array) -> tuple[Array, Array]:
        """S, and its derivative in each parameter."""
        parts = [self.each.matrix(own) for own in np.split(theta, self.groups)]
        places = map(np.diag, np.eye(self.groups))
        slopes = [np.kron(place, own) for place, (_, own) in zip(places, parts, strict=True)]
        return block_diagonal([s for s, _ in parts]), np.concatenate(slopes)

    def bending(self, theta: Array, gradient: Array) -> Array:
        """The second derivatives of the sum of gradient * S."""
        pairs = zip(np.split(theta, self.groups), self._blocks(gradient), strict=True)
        return block_diagonal([self.each.bending(*pair) for pair in pairs])

    def _blocks(self, matrix: Array) -> list[Array]:
        rows = np.split(np.arange(len(matrix)), self.groups)
        return [matrix[np.ix_(own, own)] for own in rows]


Structure = Squared | Autoregressive | Toeplitz | Heterogeneous | ByGroup


def unstructured(size: int) -> Squared:
    """Any covariance matrix."""
    return Squared(np.eye(size**2).reshape(-1, size, size)[np.tri(size, dtype=bool).ravel()])


def compound_symmetry(size: int) -> Squared:
    """One variance and one correlation, which may be negative."""
    average = np.full((size, size), 1 / size)
    return Squared(np.array([average, np.eye(size) - average]))


def heterogeneous(family: Callable[[int], Structure], size: int) -> Heterogeneous:
    """A family that has one variance, given one for each visit."""
    return Heterogeneous(family(size), size)


def random_effects(count: int) -> Squared:
    """Any covariance of `count` effects, beside the same number of independent errors."""
    effects = np.pad(unstructured(count).basis, [(0, 0), (0, count), (0, count)])
    return Squared(np.concatenate([effects, np.diag(np.repeat([0.0, 1.0], count))[None]]))
