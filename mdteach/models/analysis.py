"""A model and a formula, set out on some data."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from mdteach.inputs.columns import repeated_identifier
from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.design import Design, build_design
from mdteach.inputs.formulas.factors import evaluate
from mdteach.inputs.formulas.formula import Formula
from mdteach.inputs.studies import Studies, flat
from mdteach.inputs.survey import SurveyDesign
from mdteach.models.covariance import Uncertainty
from mdteach.models.implied import Implied
from mdteach.models.model import Model, Outcome, Parameter
from mdteach.models.population import Population
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import Family
from mdteach.results.fit import Fit, Method

CLUSTERED = "Pass subject={!r} to md.mi, md.gee or md.mixed."


@dataclass(frozen=True)
class Analysis(Design):
    """What would be fitted if nothing were missing. A method decides what to do about the gaps."""

    model: Model
    outcome: Outcome
    se: str
    clusters: Array | None = None  # numbers each row's cluster, if rows are not independent
    clustered_by: str = "subject"  # the column that those come from
    survey: SurveyDesign | None = None
    guess: Array | None = None  # coefficients to start from, such as those of a like fit

    @classmethod
    def of(cls, formula: Formula, studies: Studies, model: Model, se: str) -> Analysis:
        """Evaluate the formula."""
        outcome = model.read_outcome(evaluate(formula.outcome, studies))
        return cls(**_parts(build_design(formula, studies)), model=model, outcome=outcome, se=se)

    def on(self, studies: Studies) -> Analysis:
        """The same analysis of the same rows, with other values in them."""
        fresh = Analysis.of(self.formula, studies, self.model, self.se)
        return replace(
            fresh, clusters=self.clusters, clustered_by=self.clustered_by, survey=self.survey
        )

    def clustered(self, name: str, clusters: Array) -> Analysis:
        """The same analysis, with its rows in the clusters that a column gives."""
        return replace(self, clusters=clusters, clustered_by=name)

    def with_predictors(self, studies: Studies, rows: Array | slice = slice(None)) -> Analysis:
        """These rows with the outcomes that they have, and their predictors from `studies`."""
        outcome = replace(self.outcome, y=self.y[:, rows])
        return replace(self, **_parts(build_design(self.formula, studies)), outcome=outcome)

    @property
    def y(self) -> Array:
        """The outcome as numbers."""
        return self.outcome.y

    @cached_property
    def telling_parts(self) -> list[str]:
        """Of an outcome such as I(after - before), the variables seen in some row that lacks it."""
        parts = self.formula.outcome.variables
        if len(parts) < 2 or self.y.ndim > 2:
            return []
        return [name for name in parts if (~self.studies[name].gaps & ~self.has_outcome).any()]

    @property
    def needs_its_parts(self) -> bool:
        """Whether every part tells. With the outcome, they would then determine each other."""
        return len(self.telling_parts) == len(self.formula.outcome.variables) > 0

    @cached_property
    def sampling_weights(self) -> Array:
        """How many people each row stands for, on any scale: 1 unless this is a survey."""
        if self.survey is None:
            return np.ones((1, self.studies.rows))
        return self.survey.weights_in(self.studies)

    def population(self, weights: Array | None = None) -> Population:
        """Everyone whose predictors are known, or the rows that have these weights."""
        studies, predictors = self.studies, self.formula.predictors
        if self.survey is not None:
            weights = (self.has_predictors[0] if weights is None else weights) * (
                self.sampling_weights[0]
            )
        return Population(studies, predictors, weights, self.clusters, survey=self.survey)

    @cached_property
    def parameters(self) -> list[Parameter]:
        """What the model estimates."""
        return self.model.parameters(self)

    @property
    def implied(self) -> Implied:
        """What follows from its coefficients."""
        return Implied(self)

    def by_level(self, labels: list[str]) -> list[str]:
        """Name a prediction for each level of the outcome, if it has several."""
        levels = self.outcome.levels
        return [f"{level} ~ {label}" for label in labels for level in levels] if levels else labels

    def glm_for(self, method: str, offsets: bool = True) -> Family:
        """For a method that is written for generalised linear models alone."""
        if self.model.glm is None:
            raise DataError(
                f"{method} does not fit the {self.model.name} model. It takes linear, logistic and "
                "Poisson ones. Use md.mi or md.ipw."
            )
        if self.formula.offsets and not offsets:
            raise DataError(
                f"{method} takes no offset here. For a linear model, subtract it from the outcome: "
                "I(y - offset). Otherwise use md.mi."
            )
        return self.model.glm

    def _is_hazard(self, subject: str) -> bool:
        """Whether each subject's rows stop at an event, if they have one, as in a dropout model.

        The likelihood is then a product over rows, just as if they were independent.
        """
        if self.model.outcome_kind not in ("binary", "count"):
            return False
        seen = self.has_outcome[0]
        y, ids = self.y[0, seen], flat(self.studies.column(subject)).iloc[: len(seen)][seen]
        goes_on = ids.duplicated(keep="last").to_numpy()
        return [len(np.unique(each)) for each in (y[goes_on], y[~goes_on], y)] == [1, 2, 2]

    def labelled(
        self, method: Method, params: Array, spread: Uncertainty, nobs: Array, **more: Any
    ) -> Fit:
        """A method's estimates as a fit. `more` sets its other fields."""
        model, parameters = self.model, self.parameters
        slopes = [p.name for p in parameters if p.column is not None and self.sources[p.column]]
        notes = (*more.pop("notes", ()), *filter(None, [model.meaning]), *self.outcome.notes)
        if self.survey is not None:
            design = self.survey.in_prose
            notes = (f"Survey design: {design}. Linearised standard errors.", *notes)
            more["account"] = (
                *more.get("account", ()),
                f"The analysis allowed for the survey's design ({design}). Standard errors were "
                f"linearised, on {spread.df[0, 0]:,.0f} design degrees of freedom.",
            )
        clustered = self.clusters is not None or (self.survey and self.survey.survey.cluster)
        if not clustered and self.y.ndim == 2 and not method.flaw:
            name = repeated_identifier(self.studies)
            if (
                name is not None
                and name not in self.formula.variables
                and not self._is_hazard(name)
            ):
                flaw = (
                    f"{name!r} repeats, yet its rows count as independent. {CLUSTERED.format(name)}"
                )
                method = replace(method, flaw=flaw)
        more.setdefault("population", self.population())
        return Fit(
            method,
            [parameter.name for parameter in parameters],
            params,
            spread.cov,
            spread.df,
            nobs,
            self.studies.rows,
            ratio_terms=(*slopes, "Intercept") if model.has_ratios else (),
            model=f"the {model.name} model {self.formula.text}",
            notes=notes,
            inference=spread.inference,
            analysis=self,
            **more,
        )


def normal_df(studies: Studies) -> Array:
    """The degrees of freedom of normal intervals."""
    return np.full((studies.count, 1), np.inf)


def _parts(design: Design) -> dict[str, Any]:
    return {field.name: getattr(design, field.name) for field in fields(Design)}
