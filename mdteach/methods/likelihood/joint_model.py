"""A joint model of the incomplete variables, with parameters that have names and units.

The numerics see standardised columns. Each regression knows the affine map back to real units.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdteach.inputs.studies import Studies
from mdteach.numerics.algebra.least_squares import inverse_triangle
from mdteach.numerics.arrays import Array, as_matrix, block_diagonal, observed_mean, zero_gaps
from mdteach.numerics.fitting.discrete import DiscreteRegression
from mdteach.numerics.incomplete.em import Expectation, Joint, Part
from mdteach.numerics.incomplete.gap_rows import GapRows, condense
from mdteach.numerics.incomplete.normal import NormalChain
from mdteach.numerics.sandwich import Equations

Columns = dict[str, Array]  # by name, each (studies, rows) with NaN in its missing values


@dataclass(frozen=True)
class Regression:
    """Some parameters. In real units they are `matrix` @ standardised + `offset`."""

    outcome: str
    names: list[str]
    matrix: Array  # (studies, parameters, parameters)
    offset: Array  # (studies, parameters)
    centre: Array  # (studies, coefficients): each predictor's mean


@dataclass(frozen=True)
class Conditional:
    """One part of the joint distribution: a normal chain, or a discrete regression."""

    regressions: list[Regression]
    data: Array | DiscreteRegression  # for a chain, (studies, rows, columns) with NaN in the gaps
    columns: list[str]
    whitening: Array  # (studies, columns, columns): standardised = real @ whitening
    log_scale: Array  # (studies, rows): what real units add to a row's log density

    @property
    def given(self) -> int:
        """How many of a chain's columns are not modelled."""
        return len(self.columns) - len(self.regressions)

    def part(self) -> Part:
        """The numerics for the first study, with a row for each row of data."""
        if isinstance(self.data, DiscreteRegression):
            return self.data
        return NormalChain(GapRows(zero_gaps(self.data[0]), np.isnan(self.data[0])), self.given)


def normal_conditional(given: Columns, modelled: Columns, outcome: str | None) -> Conditional:
    """Regress each modelled column on the given ones, and on the modelled ones before it."""
    names, x, root = _whiten(given)
    z = as_matrix(list(modelled.values()))
    mean = observed_mean(z, axis=-2)
    spread = np.sqrt(observed_mean((z - mean) ** 2, axis=-2))
    scale = 1 / np.where(spread > 0, spread, 1.0)
    whitening = block_diagonal([root, scale * np.eye(len(modelled))])
    whitening[:, :1, len(names) :] = -mean * scale
    centre = np.concatenate([x.mean(axis=-2), mean[:, 0]], axis=-1)

    regressions, columns = [], [*names, *modelled]
    for j, name in enumerate(modelled, start=len(names)):
        own = whitening[:, j, j, None]
        prefix = "" if name == outcome else f"{name} ~ "
        regressions.append(
            Regression(
                name,
                [*(prefix + column for column in columns[:j]), f"var({name})"],
                block_diagonal([whitening[:, :j, :j] / own[..., None], own[..., None] ** -2]),
                np.concatenate([-whitening[:, :j, j] / own, 0 * own], axis=-1),
                centre[:, :j],
            )
        )
    data = np.concatenate([x @ root, (z - mean) * scale], axis=-1)
    return Conditional(
        regressions, data, columns, whitening, np.vecdot(~np.isnan(z), np.log(scale))
    )


def discrete_conditional(
    given: Columns,
    levels: Columns,
    outcome: str | None,
    counts: bool = False,
    offset: Array | float = 0.0,
) -> Conditional:
    """Regress the indicators of a variable's later levels, or a count, on the given columns."""
    names, x, root = _whiten(given)
    regressions = [
        Regression(
            level,
            names if level == outcome else [f"{level} ~ {name}" for name in names],
            root,
            np.zeros(root.shape[:-1]),
            x.mean(axis=-2),
        )
        for level in levels
    ]
    data = DiscreteRegression(root[0].T @ x[0].T, np.vstack(list(levels.values())), counts, offset)
    return Conditional(regressions, data, names, root, np.zeros(x.shape[:-1]))


def _whiten(given: Columns) -> tuple[list[str], Array, Array]:
    """Drop redundant columns, and find the triangle that makes the rest orthonormal."""
    x = as_matrix(list(given.values()))
    root, aliased = inverse_triangle(x, np.ones(x.shape[:-1], dtype=bool))
    kept = np.asarray(~aliased.all(axis=0))
    root = root[:, kept][:, :, kept] * np.sqrt(x.shape[-2])
    return [name for name, keep in zip(given, kept, strict=True) if keep], x[..., kept], root


@dataclass(frozen=True)
class JointModel:
    """Every conditional, and which regression among them is the analysis."""

    conditionals: list[Conditional]
    outcome: str
    terms: list[str]  # the analysis's coefficients, in the formula's order
    person: Array | None  # whose each row is, if some people have several
    observed: Columns  # each person's predictors, outcome and auxiliaries
    expanded: Columns  # the same for each row
    studies: Studies  # with those rows
    auxiliary: list[str]

    @cached_property
    def regressions(self) -> list[Regression]:
        """In the order of their parameters."""
        return [
            regression
            for conditional in self.conditionals
            for regression in conditional.regressions
        ]

    @cached_property
    def names(self) -> list[str]:
        """Of every parameter."""
        return [name for regression in self.regressions for name in regression.names]

    @cached_property
    def matrix(self) -> Array:
        """With `offset`, the map from standardised parameters to real units."""
        return block_diagonal([regression.matrix for regression in self.regressions])

    @cached_property
    def offset(self) -> Array:
        """See `matrix`."""
        return np.concatenate([regression.offset for regression in self.regressions], axis=-1)

    @cached_property
    def by_row(self) -> Joint:
        """The first study's likelihood, with every person's contribution apart."""
        return Joint([conditional.part() for conditional in self.conditionals], self.person)

    @cached_property
    def joint(self) -> Joint:
        """Each study's likelihood, in its quickest form."""
        return self.resampled(None)

    def resampled(self, counts: Array | None) -> Joint:
        """The likelihood when each person counts this often: (resamples, people)."""
        conditional = self.conditionals[0]
        if len(self.conditionals) == 1 and isinstance(conditional.data, np.ndarray):
            data = (
                conditional.data
                if counts is None
                else conditional.data * np.sqrt(counts)[..., None]
            )
            return Joint([NormalChain(condense(data, conditional.given), conditional.given)])
        if counts is not None and self.person is not None:
            counts = counts[:, self.person]
        return replace(self.by_row, counts=counts)

    def equations(self, theta: Array, inverse: Array) -> Equations:
        """The first study's score equations, given the inverse of the observed information."""
        return Equations(Expectation(self.by_row, theta).scores(), inverse)

    def in_units(self, theta: Array) -> Array:
        """Standardised parameters in real units."""
        return np.matvec(self.matrix, theta) + self.offset

    def standardised(self, params: Array) -> Array:
        """The first study's standardised parameters, from real units."""
        return (params - self.offset[0]) @ np.linalg.inv(self.matrix[0]).T
