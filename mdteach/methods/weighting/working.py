"""Models for the missing values, which augment the weighted equations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.curves import curved_terms
from mdteach.inputs.formulas.design import Design, is_categorical
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.weighting.response_model import orthonormal
from mdteach.models.analysis import Analysis
from mdteach.models.population import Population
from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array, as_matrix, observed_mean, zero_gaps
from mdteach.numerics.fitting.discrete import DiscreteRegression
from mdteach.numerics.fitting.glm import BINOMIAL, solve_quasi
from mdteach.numerics.sandwich import Equations

MAX_NODES = 350
Versions = list[tuple[Analysis, Array]]  # the rows filled in some way, and the probability of that


@dataclass(frozen=True)
class Working:
    """A model for the missing values, as a few versions of each row with their probabilities."""

    params: Array
    equations: Equations
    versions: Callable[[Array], Versions]


@dataclass(frozen=True)
class Augmenting(Population):
    """The complete cases with their weights, and the working model's versions with the rest."""

    parts: list[tuple[Studies, Array]] = field(default_factory=list)

    def versions(self) -> Iterator[tuple[Studies, Array]]:
        """Each with its weights."""
        return iter(self.parts)


def working_model(analysis: Analysis, helper: Design) -> Working:
    """Regress whatever has missing values on the columns of `helper`, among the complete cases."""
    studies, complete = analysis.studies, analysis.complete
    hidden = [studies[name] for name in analysis.formula.predictors if studies[name].gaps.any()]
    v, _ = orthonormal(helper, complete, "model for the missing values")
    if not hidden:
        return _for_outcome(analysis, v)
    categorical = [variable for variable in hidden if is_categorical(variable, analysis)]
    if not analysis.has_outcome.all() or (categorical and len(hidden) > 1):
        names = [analysis.formula.outcome.text] * (not analysis.has_outcome.all()) + [
            variable.name for variable in hidden
        ]
        raise DataError(
            f"md.aipw cannot model missing values in {listing(names)} together. Use md.ipw, md.mi "
            "or md.ipw_mi."
        )

    def filled_with(values: list[Array]) -> Analysis:
        filled = [
            replace(variable, values=each) for variable, each in zip(hidden, values, strict=True)
        ]
        return analysis.with_predictors(studies.replace(filled))

    if categorical:
        return _for_category(analysis, v, hidden[0], filled_with)
    return _for_numbers(analysis, v, hidden, filled_with)


def _for_outcome(analysis: Analysis, v: Array) -> Working:
    """The equations are linear in the outcome, so its mean is all that is needed."""
    used, binary = analysis.complete, np.isin(analysis.y, (0, 1)).all()
    family = BINOMIAL if binary else analysis.glm_for("md.aipw")
    centre, unit = (
        _centre_and_spread(np.where(used, analysis.y, np.nan))
        if analysis.model.is_linear and not binary
        else (0.0, 1.0)
    )
    y, offset = (analysis.y - centre) / unit, 0.0 if analysis.model.is_linear else analysis.offset
    params, bread = solve_quasi(v, y, 1.0 * used, family, offset)
    equations = Equations(
        v * (used * (y - family.mean(np.matvec(v, params) + offset)))[..., None], bread
    )

    def versions(at: Array) -> Versions:
        mean = centre + unit * family.mean(np.matvec(v, at) + offset)
        return [(replace(analysis, outcome=replace(analysis.outcome, y=mean)), np.ones(y.shape))]

    return Working(params, equations, versions)


def _for_category(
    analysis: Analysis, v: Array, variable: Variable, filled_with: Callable[[list[Array]], Analysis]
) -> Working:
    """A version of each row for each level."""
    if len(v) > 1:
        raise CannotStack("A categorical predictor is modelled one study at a time.")
    levels = np.unique(variable.values[~variable.gaps])
    model = DiscreteRegression(
        v[0].T, np.where(variable.gaps, np.nan, variable.values == levels[1:, None])
    )
    params, ones = model.start[None], np.ones(variable.values.shape)
    for _ in range(3):  # each call finishes at least one Newton step from close by
        params = model.maximise(ones, params, None)
    fitted, designs = model.at(params), [filled_with([level * ones]) for level in levels]

    def versions(at: Array) -> Versions:
        later = model.at(at).means.swapaxes(0, 1)
        return list(zip(designs, [1 - later.sum(axis=0), *later], strict=True))

    return Working(
        params, Equations(fitted.scores(), invert(fitted.derivatives(None)[1])[0]), versions
    )


def _for_numbers(
    analysis: Analysis,
    v: Array,
    hidden: list[Variable],
    filled_with: Callable[[list[Array]], Analysis],
) -> Working:
    """A normal regression, with versions at the nodes of a quadrature."""
    used, k, q = analysis.complete[..., None], len(hidden), v.shape[-1]
    names = {variable.name for variable in hidden}
    curved = [
        j
        for j in curved_terms(analysis)
        if names & set(analysis.sources[j])
        and (
            ":" not in analysis.terms[j]
            or len(names & set(analysis.sources[j])) > 1
            or "(" in analysis.terms[j]
        )
    ]
    # Two nodes are exact for the squares and products in a linear model's equations.
    nodes, masses = hermegauss(2 if analysis.model.is_linear and not curved else 7)
    if len(nodes) ** k > MAX_NODES:
        raise DataError(
            "md.aipw cannot average over missing values in as many predictors as "
            f"{listing(sorted(names))}. Use md.mi."
        )
    scales = [_centre_and_spread(variable.values) for variable in hidden]
    z = (
        zero_gaps(
            as_matrix(
                [(variable.values - c) / s for variable, (c, s) in zip(hidden, scales, strict=True)]
            )
        )
        * used
    )
    count, (down, across) = used.sum(axis=-2, keepdims=True), np.tril_indices(k)
    coef = z.mT @ v / count
    residuals = (z - v @ coef.mT) * used
    products = residuals[..., down] * residuals[..., across]
    spread = products.sum(axis=-2, keepdims=True) / count
    scores = np.concatenate(
        [
            (residuals[..., None] * v[..., None, :]).reshape(*z.shape[:-1], -1),
            (products - spread) * used,
        ],
        axis=-1,
    )

    def versions(at: Array) -> Versions:
        mean, cov = v @ at[:, : k * q].reshape(-1, k, q).mT, np.zeros((len(at), k, k))
        cov[:, down, across] = cov[:, across, down] = np.nan_to_num(at[:, k * q :])
        root = np.linalg.cholesky(
            cov + 1e-4 * np.eye(k) * (np.linalg.eigvalsh(cov)[:, :1, None] < 1e-4)
        )
        found = []
        for node in map(list, product(range(len(nodes)), repeat=k)):
            values = mean + (root @ nodes[node])[:, None]
            x = filled_with([c + s * values[..., j] for j, (c, s) in enumerate(scales)])
            found.append((x, np.full(analysis.y.shape, np.prod(masses[node] / masses.sum()))))
        return found

    params = np.concatenate([coef.reshape(len(v), -1), spread[:, 0]], axis=-1)
    return Working(params, Equations(scores, np.eye(params.shape[-1]) / count), versions)


def _centre_and_spread(values: Array) -> tuple[Array, Array]:
    centre = observed_mean(values)
    return centre, np.sqrt(observed_mean((values - centre) ** 2)).clip(1e-300)
