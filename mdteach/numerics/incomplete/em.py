"""EM for a joint distribution that is a product of regressions.

A normal chain integrates out its own missing values. For a missing value in a categorical variable,
the person has a row for each level that it could take, and the E-step weights those rows by their
probabilities.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array, block_diagonal
from mdteach.numerics.fitting.discrete import DiscreteRegression
from mdteach.numerics.incomplete.constraints import Constraint
from mdteach.numerics.incomplete.normal import NormalChain
from mdteach.numerics.progress_bar import pulse

MAX_ITERATIONS = 10_000
TOLERANCE = 1e-9

Part = NormalChain | DiscreteRegression
Constraints = dict[int, Constraint]  # by the position of the part


@dataclass(frozen=True)
class Joint:
    """The parts share their rows, and their parameters lie end to end."""

    parts: list[Part]
    person: Array | None = None  # whose each row is, in order; None if each has one row
    counts: Array | None = None  # (..., rows): how often each row's person is in the sample

    @property
    def start(self) -> Array:
        """The parameters that make every variable unrelated to the others."""
        return np.concatenate([part.start for part in self.parts])

    @cached_property
    def slices(self) -> list[slice]:
        """Where each part's parameters are."""
        ends = np.cumsum([len(part.start) for part in self.parts])
        return [slice(a, b) for a, b in zip([0, *ends], ends, strict=False)]

    @cached_property
    def first_rows(self) -> Array:
        """Where each person's rows begin."""
        assert self.person is not None
        return np.flatnonzero(np.diff(self.person, prepend=-1))

    def distance(self, old: Array, new: Array) -> Array:
        """How far a step went."""
        pairs = zip(self.parts, self.slices, strict=True)
        return np.max([part.distance(old[..., s], new[..., s]) for part, s in pairs], axis=0)


class Expectation:
    """The E-step at `theta`, and all that follows from it."""

    def __init__(self, joint: Joint, theta: Array) -> None:
        self.joint, self.theta = joint, theta
        self.states = [
            part.at(theta[..., s]) for part, s in zip(joint.parts, joint.slices, strict=True)
        ]

    @cached_property
    def _posterior(self) -> tuple[Array, Array | None]:
        """Each person's log-likelihood, and the probability of each of their rows."""
        logliks = np.sum([state.logliks for state in self.states], axis=0)
        person = self.joint.person
        if person is None:
            return logliks, None
        top = np.maximum.reduceat(logliks, self.joint.first_rows, axis=-1)
        densities = np.exp(logliks - top[..., person])
        totals = np.add.reduceat(densities, self.joint.first_rows, axis=-1)
        return top + np.log(totals), densities / totals[..., person]

    @property
    def logliks(self) -> Array:
        """The log-likelihood of what was observed of each person."""
        return self._posterior[0]

    @cached_property
    def loglik(self) -> Array:
        """That of the whole sample."""
        counts, person = self.joint.counts, self.joint.person
        if counts is None:
            return self.logliks.sum(axis=-1)
        return np.vecdot(
            self.logliks, counts if person is None else counts[..., self.joint.first_rows]
        )

    @cached_property
    def weights(self) -> Array | None:
        """The expected number of people that each row stands for. None if it is one each."""
        counts = self.joint.counts
        chances = None if self.joint.person is None else self._posterior[1]
        return chances if counts is None else counts if chances is None else chances * counts

    @cached_property
    def statistics(self) -> list[Array]:
        """What each part's M-step needs."""
        return [state.statistics(self.weights) for state in self.states]

    def expected_loglik(self, theta: Array) -> Array:
        """EM's Q function: the complete data's log-likelihood, averaged over the missing values."""
        return np.sum(
            [part.expected_loglik(theta[..., s], stats) for part, s, stats in self._each()], axis=0
        )

    def maximise(self, constraints: Constraints | None = None) -> Array:
        """The M-step."""
        parts = [
            part.maximise(stats, self.theta[..., s], (constraints or {}).get(k))
            for k, (part, s, stats) in enumerate(self._each())
        ]
        return np.concatenate(parts, axis=-1)

    def step(self, constraints: Constraints | None = None) -> Array:
        """The M-step, in which a problem that has failed keeps the NaN that shows where."""
        failed = np.isnan(self.theta).any(axis=-1, keepdims=True)
        return np.where(failed, self.theta, self.maximise(constraints))

    def scores(self) -> Array:
        """The derivative of each person's log-likelihood: (..., people, parameters)."""
        rows = np.concatenate([state.scores() for state in self.states], axis=-1)
        if (chances := self._posterior[1]) is None:
            return rows
        weighted: Array = rows * chances[..., None]
        return np.add.reduceat(weighted, self.joint.first_rows, axis=-2)

    def derivatives(self) -> tuple[Array, Array, Array]:
        """The score, the complete-data information and the observed information.

        By Louis's identity, observed is complete minus the variance of the complete-data score.
        """
        scores, complete, lost = zip(
            *(s.derivatives(self.weights) for s in self.states), strict=True
        )
        missing, person = block_diagonal(lost), self.joint.person
        if person is not None and self.weights is not None:
            unsure = np.bincount(person)[person] > 1
            assert self._posterior[1] is not None
            chances, counts = self._posterior[1][..., unsure, None], self.weights[..., unsure, None]
            rows = np.concatenate([s.scores()[..., unsure, :] for s in self.states], axis=-1)
            _, first, which = np.unique(person[unsure], return_index=True, return_inverse=True)
            rows -= np.add.reduceat(rows * chances, first, axis=-2)[..., which, :]
            missing += (rows * counts).mT @ rows
        return (
            np.concatenate(scores, axis=-1),
            block_diagonal(complete),
            block_diagonal(complete) - missing,
        )

    def _each(self) -> list[tuple[Any, slice, Array]]:
        return list(zip(self.joint.parts, self.joint.slices, self.statistics, strict=True))


def run_em(joint: Joint, start: Array, tolerance: float = TOLERANCE) -> tuple[list[Array], Array]:
    """Alternate E and M steps: every iterate, and which problems converged.

    A problem whose covariance turns singular becomes NaN.
    """
    path = [start]
    for _ in range(MAX_ITERATIONS):
        pulse()
        path.append(Expectation(joint, path[-1]).step())
        distance = joint.distance(*path[-2:])
        if not (distance >= tolerance).any():
            break
    return path, distance < tolerance


def accelerated_em(
    joint: Joint, start: Array, constraints: Constraints | None = None, tolerance: float = TOLERANCE
) -> tuple[Array, Array]:
    """The same maximum as `run_em`, without the path: the estimates, and which converged.

    Where EM crawls, two of its steps show how far to leap (SQUAREM; Varadhan and Roland 2008).
    A leap is kept only if the likelihood rises.
    """
    here, longest = Expectation(joint, start), np.full((*start.shape[:-1], 1), 4.0)
    for _ in range(1 + MAX_ITERATIONS // 10):
        pulse()
        first = here.step(constraints)
        distance = joint.distance(here.theta, first)
        if not (distance >= tolerance).any():
            break
        second = Expectation(joint, first).step(constraints)
        move, bend = first - here.theta, second - 2 * first + here.theta
        ratio = np.vecdot(move, move) / np.maximum(np.vecdot(bend, bend), 1e-300)
        reach = np.clip(np.sqrt(ratio)[..., None], 1, longest)
        if not (reach > 1.5).any():
            here = Expectation(joint, second)
            continue
        leap = Expectation(joint, here.theta + 2 * reach * move + reach**2 * bend)
        rises = (leap.loglik >= here.loglik - 1e-12 * np.abs(here.loglik))[..., None]
        landing = leap.step(constraints)
        kept = rises & ~np.isnan(landing).any(axis=-1, keepdims=True)
        longest = np.where(kept, np.maximum(longest, 4 * reach), np.maximum(reach / 4, 2))
        here = Expectation(joint, np.where(kept, landing, second))
    return first, distance < tolerance


def supplemented_em(joint: Joint, theta: Array, complete: Array) -> Array:
    """The covariance of the estimates, from how quickly EM returns to them (Meng and Rubin 1991).

    With D the derivative of one EM step, it is inverse(complete information @ (I - D)).
    """
    nudges = 1e-3 * np.sqrt(np.diagonal(invert(complete)[0], axis1=-2, axis2=-1))
    columns = []
    for direction in np.eye(theta.shape[-1]):
        up, down = (
            Expectation(joint, theta + sign * nudges * direction).maximise() for sign in (1, -1)
        )
        columns.append((up - down) / (2 * nudges @ direction)[..., None])
    observed = complete - complete @ np.stack(columns, axis=-1)
    return invert((observed + observed.mT) / 2)[0]
