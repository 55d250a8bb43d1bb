"""From a user's response model, or known probabilities, to each row's weight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import number
from mdteach.inputs.errors import DataError, figures, joined, warn
from mdteach.inputs.formulas.design import predictor_design
from mdteach.inputs.formulas.factors import gaps_in
from mdteach.inputs.formulas.formula import Formula
from mdteach.inputs.studies import Studies
from mdteach.methods.weighting.response_model import ResponseForm, fit_response, refuse_incomplete
from mdteach.models.analysis import Analysis
from mdteach.numerics.arrays import Array, row_products
from mdteach.numerics.fitting.response import FittedResponse
from mdteach.numerics.sandwich import Use

ResponseTerms = str | Formula | Mapping[str, str] | None
TINY_CHANCE = 1e-3
NOTHING_TO_WEIGHT = "No row is left out, so every weight is 1, and this is the ordinary fit."


@dataclass(frozen=True)
class Weighting:
    """Weights C / pi, where pi is known or is a product of fitted probabilities."""

    complete: Array
    steps: list[FittedResponse]
    known: Array | float = 1.0
    numerator: FittedResponse | None = None  # of stabilised weights
    cap: Array | float = np.inf
    modelled: str = ""  # a sentence on where pi came from
    changes: tuple[str, ...] = ()  # what was then done to the weights

    @cached_property
    def chance(self) -> Array:
        """Pi. It is NaN where a later step's predictors are unknown."""
        chances = [np.where(step.model.at_risk, step.chance, np.nan) for step in self.steps]
        return np.prod(chances, axis=0) * self.known * np.ones(self.complete.shape)

    @cached_property
    def untruncated(self) -> Array:
        """The weights before any cap."""
        top = self.complete if self.numerator is None else self.complete * self.numerator.chance
        return top / np.where(self.complete, self.chance, 1.0)

    @cached_property
    def weights(self) -> Array:
        """The weights."""
        return np.minimum(self.untruncated, self.cap)

    def truncated(self, limit: float | None) -> Weighting:
        """Cap the weights at a value or, if `limit` is below 1, at that quantile of them."""
        if limit is None:
            return self
        number("truncate", limit, 0.5)
        if limit >= 1:
            return replace(self, cap=limit, changes=(*self.changes, f"truncated at {limit:g}"))
        return replace(
            self,
            changes=(*self.changes, f"truncated at quantile {limit:g}"),
            cap=np.nanquantile(
                np.where(self.complete, self.weights, np.nan), limit, axis=-1, keepdims=True
            ),
        )

    def stabilised(self, analysis: Analysis, form: ResponseForm) -> Weighting:
        """Times the probability of being complete, given the complete terms of the analysis."""
        if self.complete.all():
            return self
        known = [not gaps_in(analysis.studies, names).any() for names in analysis.sources]
        terms = np.array(analysis.terms)[known].tolist()
        simple, everyone = (
            replace(analysis, x=analysis.x[..., known], terms=terms),
            np.ones_like(self.complete),
        )
        numerator = fit_response(simple, self.complete, everyone, form, "stabilising model")
        return replace(self, numerator=numerator, changes=(*self.changes, "stabilised"))

    def refitted(self, counts: Array) -> Weighting:
        """The weights of resamples in which each row counts this often."""
        numerator = self.numerator and self.numerator.model.fit(counts, self.numerator.coef)
        return replace(
            self,
            steps=[step.model.fit(counts, step.coef) for step in self.steps],
            numerator=numerator,
        )

    def passed_on(self, per_weight: Array) -> list[Use]:
        """How the fitted models enter equations that gain `per_weight` for each unit of weight."""
        free = self.untruncated <= self.cap
        moving = per_weight * (self.weights * free)[..., None]
        signed = [
            *((step, -1) for step in self.steps),
            *([(self.numerator, 1)] if self.numerator else []),
        ]
        uses = []
        for step, sign in signed:
            slopes = step.model.x * (sign * free * step.log_chance_slope)[..., None]
            own = partial(_own, moving, slopes)
            uses.append(Use(step.equations, moving.mT @ slopes, own, slopes))
        return uses

    @property
    def note(self) -> str:
        """A sentence on the first study's weights."""
        if not self.modelled:
            return NOTHING_TO_WEIGHT
        return weights_note(self.weights[0], int((self.untruncated > self.cap)[0].sum()))

    @property
    def account(self) -> tuple[str, ...]:
        """Sentences on them for a methods paragraph."""
        if not self.modelled:
            return (NOTHING_TO_WEIGHT,)
        return self.modelled, range_sentence(self.weights[0], changes=self.changes)

    @property
    def stands_for(self) -> Array:
        """How many people each row of the first study stands for. Stabilising hides that."""
        top = 1.0 if self.numerator is None else self.numerator.chance
        return (self.weights / top)[0]


def _own(moving: Array, slopes: Array, change: Array) -> Array:
    return moving * row_products(slopes, change)[..., None]


def predictions(steps: list[FittedResponse]) -> pd.DataFrame:
    """The fitted chance and what happened, for each row at risk in each step of the first study."""
    parts = [
        pd.DataFrame({"chance": s.chance[0], "observed": s.model.observed[0]})[s.model.at_risk[0]]
        for s in steps
    ]
    return pd.concat(parts, ignore_index=True)


def effective_n(weights: Array) -> float:
    """Kish's: the size of an equally weighted sample that would be as precise."""
    return float(np.sum(weights) ** 2 / (np.sum(weights**2) or 1))


def weights_note(weights: Array, truncated: int = 0) -> str:
    """The largest weight, the number truncated and the effective n."""
    cut = f" {truncated:,} were truncated, which trades variance for bias." if truncated else ""
    return (
        f"Largest weight {figures(weights.max())}; effective n {effective_n(weights):,.0f} of "
        f"{np.count_nonzero(weights):,}.{cut}"
    )


def range_sentence(weights: Array, kind: str = "", changes: tuple[str, ...] = ()) -> str:
    """The spread of some weights, for a methods paragraph."""
    used = weights[weights > 0] if (weights > 0).any() else np.zeros(1)
    return (
        f"The {kind}weights{f' were {joined(changes)}, and then' if changes else ''} ran from "
        f"{figures(used.min())} to {figures(used.max())}, for an effective sample size of "
        f"{effective_n(used):,.0f}."
    )


def weigh(
    studies: Studies,
    complete: Array,
    response: ResponseTerms,
    probabilities: str | None,
    form: ResponseForm,
    event: str = "being complete",
) -> Weighting:
    """Read `response=` or `probabilities=`, whichever was given."""
    if (response is None) == (probabilities is None):
        raise DataError(
            "Give either response=, the predictors of being a complete case, such as 'age + sex'; "
            "or probabilities=, a column of known probabilities. There is no default."
        )
    if probabilities is not None:
        said = f"The probabilities of being complete were taken as known ({probabilities})."
        return Weighting(complete, [], _known(studies, complete, probabilities), modelled=said)
    steps, at_risk = [], np.ones_like(complete)
    for name, terms in response.items() if isinstance(response, Mapping) else [(None, response)]:
        observed = complete if name is None else ~studies[name].gaps
        design = predictor_design(terms, studies)
        refuse_incomplete(design, at_risk, "response model")
        late = (observed & ~at_risk).sum(axis=-1)
        studies.refuse(
            late > 0,
            lambda study, name=name, late=late: (  # type: ignore[misc]
                f"The pattern is not monotone in that order: {late[study]:,} rows have {name!r} "
                "but lack an earlier variable. Reorder the steps, give one model for being "
                "complete, or use md.mi."
            ),
        )
        if (at_risk & ~observed).any():
            steps.append(fit_response(design, observed, at_risk, form))
        at_risk = at_risk & observed
    studies.refuse(
        (at_risk != complete).any(axis=-1),
        lambda _: (
            "The steps of response= must be the incomplete variables of the formula: all of them, "
            "and no others."
        ),
    )
    weighting = Weighting(
        complete, steps, modelled=_in_words(response, form, event) if steps else ""
    )
    if not steps and not studies.simulated:
        warn(
            f"{NOTHING_TO_WEIGHT} If you dropped the incomplete rows, pass the data that have them."
        )
    if not studies.simulated and (unlikely := np.count_nonzero(weighting.chance < TINY_CHANCE)):
        warn(
            f"The fitted probability of being complete is below {TINY_CHANCE} in {unlikely:,} of "
            "the rows, so hardly anyone stands in for them. Check md.balance(fit)."
        )
    return weighting


def _in_words(response: ResponseTerms, form: ResponseForm, event: str) -> str:
    if isinstance(response, Mapping):
        steps = "; then ".join(f"{name}, on {terms}" for name, terms in response.items())
        return f"Having each variable was modelled in turn by {form.in_prose}: {steps}."
    terms = (response.text or "nothing else") if isinstance(response, Formula) else response
    return f"The probability of {event} was modelled by {form.in_prose} on {terms}."


def _known(studies: Studies, complete: Array, name: str) -> Array:
    if not isinstance(name, str):
        raise DataError("probabilities= must be the name of a column.")
    variable = studies[name]
    if (
        variable.levels is not None
        or (variable.gaps & complete).any()
        or ((variable.values < 0) | (variable.values > 1)).any()
    ):
        raise DataError(
            f"{name!r} must hold a probability from 0 to 1 in every complete row. If it holds "
            "weights, take their reciprocals."
        )
    if never := int((variable.values == 0).sum()):
        raise DataError(
            f"Positivity fails: {name!r} is 0 in {never:,} rows, so nobody can stand in for them. "
            "Leave them out of the population that you describe."
        )
    return variable.values
