"""Doubly robust outcomes for dropout (Seaman and Copas, 2009).

With w[j] the weight at visit j, and m[j, k] the expected outcome at k given the history up to j,
visit k's outcome becomes w[k] y[k] + sum over j < k of (w[j] - w[j + 1]) m[j, k]. Its mean is that
of the real outcome if either the weights or the m are right.
"""

from dataclasses import replace

import numpy as np

from mdteach.methods.weighting.dropout import Dropout, history_design
from mdteach.methods.weighting.response_model import orthonormal
from mdteach.models.analysis import Analysis
from mdteach.numerics.arrays import Array, zero_gaps
from mdteach.numerics.fitting.glm import solve_quasi
from mdteach.numerics.sandwich import Equations, Use


class Augmented:
    """Finds each m[j, k] by regressing m[j + 1, k] on the history, in those seen at j + 1."""

    def __init__(self, analysis: Analysis, leaving: Dropout, terms: str) -> None:
        self.leaving, seen, family = (
            leaving,
            leaving.seen,
            analysis.glm_for("md.gee with outcome=", offsets=False),
        )
        visits, y = seen.shape[-1], analysis.y.reshape(seen.shape)
        analysis.studies.refuse(
            ~seen[..., 0].all(axis=-1),
            lambda _: (
                "The doubly robust form needs everyone's first visit. Drop the subjects who lack "
                "it."
            ),
        )
        history = history_design(
            analysis.studies, terms, seen[..., :-1], "model for later outcomes"
        )
        by_visit = history.x.reshape(*seen.shape[:2], visits - 1, -1)
        xs = [
            orthonormal(replace(history, x=by_visit[:, :, j]), seen[..., j + 1])[0]
            * seen[..., j, None]
            for j in range(visits - 1)
        ]
        centre: Array | float = 0.0
        unit: Array | float = 1.0
        if analysis.model.is_linear:
            centre = y[..., 0].mean(axis=-1, keepdims=True)
            spread = y[..., 0].std(axis=-1) + 1e-3 * np.ptp(y * seen, axis=(1, 2))
            unit = np.maximum(spread, 1e-300)[:, None]

        self.weights = zero_gaps(leaving.visit_weights)
        self.expected = np.zeros((*seen.shape, visits))  # m[j, k], with y[k] for m[k, k]
        # Each holds j, k, the equations of m[j, k], and its derivative in their parameters.
        self.models: list[tuple[int, int, Equations, Array]] = []
        for k in range(visits):
            self.expected[..., k, k] = y[..., k]
            later: tuple[Equations, Array] | None = None
            for j in reversed(range(k)):
                x = xs[j]
                used = 1.0 * seen[..., j + 1]
                target = (self.expected[..., j + 1, k] - centre) / unit
                coef, bread = solve_quasi(x, target, used, family)
                mean = family.mean(np.matvec(x, coef))
                uses = [Use(later[0], (x * used[..., None]).mT @ later[1])] if later else []
                later = (
                    Equations(x * (used * (target - mean))[..., None], bread, uses),
                    x * family.variance(mean)[..., None],
                )
                self.expected[..., j, k] = centre + unit * mean
                self.models.append((j, k, later[0], later[1] * np.reshape(unit, (-1, 1, 1))))
        # How much each visit's news changed the expectation of each later outcome.
        self.news = np.triu(np.diff(self.expected, axis=-2, prepend=0))
        self.y = np.vecmat(self.weights, self.news)

    def passed_on(self, levers: Array) -> list[Use]:
        """How both kinds of model enter the equations."""
        uses = self.leaving.passed_on(self.weights[..., None] * (self.news @ levers))
        for j, k, equations, slopes in self.models:
            share = self.weights[..., j] - self.weights[..., j + 1]
            uses.append(Use(equations, (levers[:, :, k] * share[..., None]).mT @ slopes))
        return uses
