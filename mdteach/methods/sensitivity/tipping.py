"""A trial's conclusion over a grid of shifts, one for each arm."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Seed, generator, number, one_of
from mdteach.inputs.errors import DataError, figures, listing
from mdteach.inputs.formulas.design import Design
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.tables import takes_tables
from mdteach.methods.sensitivity.conditional_means import ConditionalMeans, MeanShifts
from mdteach.methods.sensitivity.curve import Sensitivity, inference_columns, read_deltas
from mdteach.methods.sensitivity.reference import ImputedTrial, method_of, set_up_trial
from mdteach.methods.sensitivity.shifts import Along, Shifts
from mdteach.methods.sensitivity.trial_data import Trial, by_subject
from mdteach.models.choosing import FamilyChoice
from mdteach.numerics.arrays import Array
from mdteach.results.display import Shown, Summary
from mdteach.results.fit import Call
from mdteach.results.result import Result

MAX_PAIRS = 10_000


@dataclass(frozen=True, repr=False, eq=False)
class TippingMap(Shown):
    """The treatment effect by shift. `map[reference, active]` is an ordinary result."""

    term: str
    reference: Array  # the shifts of each arm
    active: Array
    share: float
    _everyone: Shifts | MeanShifts
    _lots: Array | None  # a uniform draw for each imputed value, to decide whether it is shifted
    _terms: list[str]
    _about: str

    def with_share(self, share: float) -> TippingMap:
        """The same imputations, with only this share of the dropouts shifted."""
        number("share", share, 0, 1)
        return replace(self, share=share)

    @cached_property
    def _shifts(self) -> Shifts | MeanShifts:
        moved = self.share if self._lots is None else self._lots < self.share
        return replace(self._everyone, directions=self._everyone.directions * moved)

    def __getitem__(self, shifts: tuple[float, float]) -> Result:
        if np.shape(shifts) != (2,):
            raise DataError("Give a shift for each arm, as in result[0, 5].")
        return self._shifts.result(np.array(shifts, dtype=float))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The effect, with its interval and p, for each pair of shifts."""
        pairs = np.array(list(product(self.reference, self.active)))
        columns = inference_columns(*self._shifts.numbers(pairs))
        k = self._terms.index(self.term)
        return pd.DataFrame(
            {name: values[:, k] for name, values in columns.items()},
            pd.MultiIndex.from_arrays(pairs.T, names=["reference", "active"]),
        )

    def line(self, reference: float = 0.0) -> Sensitivity:
        """Vary the active arm's shift, with the reference arm's held at one value."""
        number("reference", reference)
        who = "" if self.share == 1 else f"{self.share:.0%} of "
        meaning = f"added to the last visit of {who}the dropouts in the active arm" + (
            f", with {figures(reference, 6)} in the reference arm" if reference else ""
        )
        return Sensitivity(
            self._everyone.method.name,
            meaning,
            self.active,
            Along(self._shifts, np.array([reference, 0]), np.array([0, 1])),
            self.term,
            (self._about,),
        )

    def summary(self) -> Summary:
        """A table to read."""
        cells = self.table["estimate"].map(figures) + np.where(
            self.table["pvalue"] < 0.05, "*", " "
        )
        notes = (
            self._about,
            "* The 95% interval excludes 0.",
            f"With no shift in the reference arm: {self.line().tipping_point()}",
        )
        return Summary(
            f"{self.term}, by the shift of the dropouts in each arm",
            cells.unstack().rename(
                index=partial(figures, digits=6), columns=partial(figures, digits=6)
            ),
            notes,
        )

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the map."""
        from mdteach import plots

        return plots.tipping_map(self, ax=ax)


@takes_tables
def tipping_map(
    formula: str,
    data: pd.DataFrame,
    *,
    subject: str,
    time: str,
    arm: str,
    reference: Any,
    delta: Iterable[float],
    reference_delta: Iterable[float] | None = None,
    active: Any = None,
    share: float = 1.0,
    method: str = "MAR",
    events: pd.DataFrame | str | None = None,
    inference: str = "rubin",
    imputation_model: str | None = None,
    m: int = 100,
    family: FamilyChoice = None,
    se: str | None = "model",
    types: Types = None,
    rng: Seed = None,
) -> TippingMap:
    """Impute a trial, shift the dropouts' last visit by a delta for each arm, and analyse.

    Parameters
    ----------
    formula, data, subject, time, arm, reference, method, events, inference, imputation_model
        As for `reference_based`, but by default the shifts start from MAR. They are added to every
        value that is imputed at the last visit.
    m, family, se, types, rng
        As for `reference_based`.
    delta, reference_delta
        The shifts to try in the active arm, and in the reference arm (by default the same).
    active
        With more than two arms, the one to shift and to compare with the reference arm.
    share
        The probability that a dropout is affected at all.

    Examples
    --------
    >>> import mdteach as md
    >>> trial = {"subject": "id", "time": "month", "arm": "arm", "reference": "control"}
    >>> found = md.tipping_map("y ~ arm", md.datasets.trial(), **trial, delta=[0, 10, 20], rng=1)
    >>> bool(0 < found.line().tipping_point().delta < 20)
    True
    """
    deltas, stream = read_deltas(delta), generator(rng)
    control = deltas if reference_delta is None else read_deltas(reference_delta, "reference_delta")
    if len(deltas) * len(control) > MAX_PAIRS:
        raise DataError(
            f"A map may have {MAX_PAIRS:,} pairs of shifts, not {len(deltas) * len(control):,}."
        )
    trial = by_subject(
        formula, Studies.of(data, types), subject, time, arm, reference, events, method
    )
    trial = _with_a_term_for_each_active_arm(trial)
    model = set_up_trial(trial, inference, imputation_model, family, se, m)
    term, unshifted = _effect(model.analysis, arm, reference, active), method_of(trial, inference)
    call = Call("tipping_map", formula, trial.frame, {})
    assumption = f"{unshifted.assumption[:-1]}, apart from these shifts."
    how = replace(unshifted, name=f"{unshifted.name}, shifted", assumption=assumption)
    gaps, is_reference = np.isnan(model.analysed[:, -1]), model.members[reference]
    directions = 1.0 * gaps * np.array([is_reference, model.members.get(active, ~is_reference)])

    shifts: Shifts | MeanShifts
    if inference == "jackknife":
        shifts, lots = MeanShifts(ConditionalMeans.of(model), directions, how, call), None
    else:
        fits = ImputedTrial.of(model, unshifted, m, stream).analyse(-1).fits
        shifts = Shifts(fits, trial.name, directions[:, None, gaps], how, call)
        lots = stream.random((m, gaps.sum()))
    found = TippingMap(
        term, control, deltas, 1.0, shifts, lots, model.analysis.terms, model.about(-1)
    )
    return found.with_share(share)


def _with_a_term_for_each_active_arm(trial: Trial) -> Trial:
    """With three or more named arms, that needs the reference to be the first level."""
    arms = trial.frame[trial.arm]
    if arms.nunique() < 3 or pd.api.types.is_numeric_dtype(arms):
        return trial
    labels = pd.Categorical(arms)
    order = sorted(labels.categories, key=lambda level: level != trial.reference)
    return replace(trial, frame=trial.frame.assign(**{trial.arm: labels.reorder_categories(order)}))


def _effect(design: Design, arm: str, reference: Any, active: Any) -> str:
    terms = [
        term for term, sources in zip(design.terms, design.sources, strict=True) if arm in sources
    ]
    levels = design.studies[arm].as_levels().levels or ()
    others = [level for level in levels if level != reference]
    if len(terms) != len(others) or (len(others) > 1 and levels[0] != reference):
        raise DataError(
            f"A map needs one term for each active arm. Drop any interaction with {arm!r} and, if "
            "there are more than two arms, make the reference its first level."
        )
    if active is None and len(others) > 1:
        raise DataError(f"A map is of two arms. Name one of {listing(others)} as active=.")
    one_of("active arm", others[0] if active is None else active, others)
    return terms[0 if active is None else others.index(active)]
