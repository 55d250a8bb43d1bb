"""Fit a model of being observed, and refuse one that cannot give weights."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mdteach.inputs.arguments import number, one_of, refuse_unused
from mdteach.inputs.errors import figures, listing, warn
from mdteach.inputs.formulas.design import Design
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.maximum import whiten
from mdteach.numerics.fitting.response import LINKS, FittedResponse, Response

KNOWN = "Known probabilities need no response model"


@dataclass(frozen=True)
class ResponseForm:
    """The form of a response model."""

    name: str = "logit"
    penalty: float = 0.0

    def __post_init__(self) -> None:
        one_of("link", self.name, LINKS)
        number("penalty", self.penalty, 0, 1e12)

    def refuse_if_chosen(self, why: str) -> None:
        """For a call that fits no response model."""
        refuse_unused(why, link=self.name != "logit", penalty=self.penalty != 0)

    @property
    def in_prose(self) -> str:
        """Such as "logistic regression"."""
        ridge = f"ridge-penalised ({self.penalty:g}) " if self.penalty else ""
        return f"{ridge}{'logistic' if self.name == 'logit' else self.name} regression"


def orthonormal(design: Design, used: Array, what: str = "") -> tuple[Array, Array]:
    """The design with orthonormal columns in the rows used, and the matrix that makes them so.

    A redundant column becomes 0. If the model is named as `what`, that gives a warning.
    """
    white = whiten(design.x, used)
    if what and (dropped := white.aliased.all(axis=0)).any():
        warn(
            f"{listing(np.array(design.terms)[dropped])} is constant or collinear: left out of the "
            f"{what}."
        )
    return white.x, white.back


def refuse_incomplete(
    design: Design, needed: Array, what: str, allowed: Mapping[str, Array] | None = None
) -> None:
    """A model of missingness can use only what is known of everyone that it is applied to."""
    for name in design.formula.predictors:
        excused = (allowed or {}).get(name, np.False_)
        lacking = (design.studies[name].gaps & needed & ~excused).sum(axis=-1)
        design.studies.refuse(
            lacking > 0,
            lambda study, name=name, lacking=lacking: (  # type: ignore[misc]
                f"The {what} uses {name!r}, which is missing in {lacking[study]:,} rows that need "
                "it. Use only what is known whether or not a row is complete; or impute first, "
                "with md.ipw_mi."
            ),
        )


def fit_response(
    design: Design,
    observed: Array,
    at_risk: Array,
    form: ResponseForm,
    what: str = "response model",
) -> FittedResponse:
    """Regress being observed on a design, and refuse a probability of 0."""
    studies = design.studies
    x, root = orthonormal(design, at_risk, what)
    penalty = np.zeros(root.shape)
    if form.penalty:  # on slopes per SD
        variances = np.array(
            [rows[risk].var(axis=0) for rows, risk in zip(design.x, at_risk, strict=True)]
        )
        penalty = form.penalty * root.mT @ (variances[..., None] * root)
    if not at_risk.all():
        x *= at_risk[..., None]
    fitted = Response(x, observed & at_risk, at_risk, penalty, LINKS[form.name]).fit()
    studies.refuse(
        np.isnan(fitted.coef).any(axis=-1),
        lambda _: f"The {what} did not converge. Simplify it, or pass penalty=.",
    )
    hopeless = fitted.hopeless

    def explain(study: int) -> str:
        row = hopeless[study].argmax()
        example = ", ".join(
            f"{v} is {figures(studies[v].series()[study * studies.rows + row])}"
            for v in design.formula.predictors
        )
        return (
            f"Positivity fails: in the {what}, {hopeless[study].sum():,} rows have zero "
            f"probability of being observed{example and f', for example where {example}'}. Nobody "
            "can stand in for them. Merge levels, leave those rows out of the population that you "
            "describe, or use md.mi."
        )

    studies.refuse(hopeless.any(axis=-1), explain)
    return fitted
