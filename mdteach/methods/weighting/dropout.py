"""The probability of staying from each visit to the next, and the weights that chain from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdteach.inputs.errors import warn
from mdteach.inputs.formulas.design import Design, predictor_design
from mdteach.inputs.formulas.formula import Formula, parse_predictors
from mdteach.inputs.repeated.visits import Visits, on_grid
from mdteach.inputs.studies import Studies
from mdteach.methods.weighting.response_model import ResponseForm, fit_response, refuse_incomplete
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.response import FittedResponse
from mdteach.numerics.sandwich import Equations, Use


def on_schedule(studies: Studies, visits: Visits, formula: Formula, *more: str | None) -> Studies:
    """A row for each subject at each visit, with the traits of subjects and of visits filled in."""
    names = list(formula.predictors)
    for other in (parse_predictors(terms, studies.names) for terms in more if terms is not None):
        names += [other.lags.get(name, (name,))[0] for name in other.predictors]
    return on_grid(studies, visits, set(names) - set(formula.outcome.variables))


def history_design(studies: Studies, terms: str, at_risk: Array, what: str) -> Design:
    """Evaluate predictors at each visit but the first. Those `at_risk` of it must have them."""
    model, (count, subjects, later) = parse_predictors(terms, studies.names), at_risk.shape
    rows = np.arange(studies.rows).reshape(subjects, -1)[:, 1:]
    variables, too_early = [], {}
    for name in model.predictors:
        source, steps = model.lags.get(name, (name, 0))
        too_early[name] = np.broadcast_to(np.arange(1, later + 1) < steps, rows.shape).ravel()
        variable = studies.take(np.where(too_early[name], -1, rows.ravel() - steps))[source]
        variables.append(replace(variable, name=name).trimmed())
    design = predictor_design(terms, studies.take(rows.ravel()).afresh(variables))
    refuse_incomplete(design, at_risk.reshape(count, -1), what, too_early)
    return design


@dataclass(frozen=True)
class Dropout:
    """Who was seen at each visit, and the fitted model of staying."""

    seen: Array  # (studies, subjects, visits)
    staying: FittedResponse
    account: tuple[str, ...]

    def _by_visit(self, values: Array, first: float) -> Array:
        """Values for the later visits, laid out on the grid with `first` for the first."""
        later = values.reshape(*self.seen.shape[:2], -1, *values.shape[2:])
        return np.concatenate([np.full_like(later[:, :, :1], first), later], axis=2)

    @cached_property
    def visit_weights(self) -> Array:
        """1 over the product of the probabilities of staying so far."""
        return self.seen / np.cumprod(
            np.where(self.seen, self._by_visit(self.staying.chance, 1), 1), axis=-1
        )

    @cached_property
    def subject_weights(self) -> Array:
        """1 over the probability of the subject's whole record of staying and leaving."""
        logliks = self._by_visit(self.staying.logliks * self.staying.model.at_risk, 0)
        weights = self.seen * np.exp(-logliks.sum(axis=-1, keepdims=True))
        # Those who leave at any one time must stand for everyone, if anyone leaves then.
        last = self.seen & ~np.roll(self.seen, -1, axis=-1)
        last[..., -1] = self.seen[..., -1]
        stand_for = (weights * last).sum(axis=1) / self.seen[..., :1].sum(axis=1)
        if (
            (last.sum(axis=1) >= 30) & (np.abs(np.log(stand_for.clip(1e-300))) > np.log(1.5))
        ).any():
            warn(
                "Those who leave at some visit cannot stand for everyone: their weights add up to "
                "far more or less than the sample. Subject weights are then unreliable. Use "
                "weights='visit'."
            )
        return weights

    def passed_on(self, parts: Array, by_subject: bool = False) -> list[Use]:
        """How the model enters equations, from their parts that are proportional to each weight."""
        fitted = self.staying.equations
        scores = self._by_visit(fitted.scores, 0).sum(axis=2)
        if by_subject:
            parts, chained = parts.sum(axis=2, keepdims=True), scores[:, :, None]
        else:
            chained = np.cumsum(self._by_visit(self.staying.log_chance_slopes, 0), axis=2)
        slope = -np.einsum("sivp,sivq->spq", parts, chained, optimize=True)

        def own(change: Array) -> Array:
            return np.vecmat(np.matvec(chained, -change), parts)

        return [Use(Equations(scores, fitted.bread), slope, own)]


def fit_dropout(
    design: Design, visits: Visits, terms: str, form: ResponseForm, drop_returns: bool
) -> Dropout:
    """Model staying among those who were seen at the visit before."""
    studies = design.studies
    attended = design.has_outcome.reshape(studies.count, len(visits.subjects), -1)
    seen = np.logical_and.accumulate(attended, axis=-1)
    returners, absent = (attended & ~seen).any(axis=-1).sum(axis=-1), (~seen[..., 0]).sum(axis=-1)
    studies.refuse(
        (returners > 0) & (not drop_returns),
        lambda study: (
            f"{returners[study]:,} subjects miss a visit and come back, and a dropout model needs "
            "them to stay away. Pass intermittent='drop' to discard what follows a first missed "
            "visit; or impute those missing values with md.mice; or use md.mmrm."
        ),
    )
    if returners.any() and drop_returns:
        warn(
            f"{(attended & ~seen).sum(axis=(-2, -1)).max():,} visits that follow a missed one were "
            "discarded."
        )
    if absent.any():
        warn(
            f"{absent.max():,} subjects lack the first visit, so no weight stands in for them: "
            "left out."
        )
    studies.refuse(
        np.bool(seen.shape[-1] < 2), lambda _: "A dropout model needs two or more visits."
    )
    if seen.all() and not studies.simulated:
        warn("Nobody drops out, so every weight is 1, and this is the ordinary GEE.")
    at_risk = seen[..., :-1]
    history = history_design(studies, terms, at_risk, "dropout model")
    flat = (each.reshape(studies.count, -1) for each in (seen[..., 1:], at_risk))
    staying = fit_response(history, next(flat), next(flat), form, "dropout model")
    account = (
        *["Any visits after a subject's first missed one were discarded."] * drop_returns,
        f"The probability of staying in the study at each visit was modelled by {form.in_prose} "
        f"on {terms}.",
    )
    return Dropout(seen, staying, account)
