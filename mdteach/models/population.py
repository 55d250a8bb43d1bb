"""The people whom a fit describes, over whom its predictions are averaged."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import gaps_in
from mdteach.inputs.repeated.visits import Visits, on_grid
from mdteach.inputs.studies import Studies
from mdteach.inputs.survey import SurveyDesign
from mdteach.models.covariance import by_unit
from mdteach.numerics.arrays import Array

Quantity = Callable[[Studies], Array]  # gives (rows, k) values for a stack of one study


@dataclass(frozen=True)
class Population:
    """Rows with weights. By default, those that have every predictor, each counted once."""

    studies: Studies
    predictors: list[str]
    weights: Array | None = None
    units: Array | None = None  # numbers the independent units, if they are not the rows
    survey: SurveyDesign | None = field(default=None, kw_only=True)

    def versions(self) -> Iterator[tuple[Studies, Array]]:
        """The rows with their weights, once for each way in which their gaps could be filled."""
        known = ~gaps_in(self.studies, self.predictors)[0]
        yield self.studies, 1.0 * known if self.weights is None else self.weights

    def lacking(self) -> list[str]:
        """The predictors that are unknown in some row that counts."""
        return [
            name
            for studies, weights in self.versions()
            for name in self.predictors
            if (studies[name].gaps[0] & (weights != 0)).any()
        ]

    def average(self, quantity: Quantity) -> tuple[Array, Array]:
        """The mean of a quantity, and how far each unit moves it: (k,) and (units, k)."""
        parts = [(weights[:, None], quantity(studies)) for studies, weights in self.versions()]
        total = sum(weights.sum() for weights, _ in parts)
        mean = np.sum([(weights * values).sum(axis=0) for weights, values in parts], axis=0) / total
        influence = np.sum([weights * (values - mean) for weights, values in parts], axis=0) / total
        return mean, by_unit(influence, self.units, self.survey)


@dataclass(frozen=True)
class Subjects(Population):
    """Each subject counts once however long they stayed, and so does each planned visit."""

    visits: Visits | None = None

    def average(self, quantity: Quantity) -> tuple[Array, Array]:
        """As for any population."""
        studies, who = self.studies, self.units
        assert who is not None
        if self.visits is not None:
            with suppress(DataError):  # the times are not a schedule
                studies = on_grid(studies, self.visits, self.predictors)
                who = np.arange(studies.rows) // len(self.visits.times)
        known = ~gaps_in(studies, self.predictors)[0]
        weights = known / np.maximum(np.bincount(who, known), 1)[who]
        return Population(studies, self.predictors, weights, who).average(quantity)
