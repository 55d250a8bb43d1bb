"""The analysis of a trial's last visit, with the means to repeat it at any other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mdteach.inputs.errors import joined, unknown
from mdteach.methods.effects.contrasts import contrast
from mdteach.methods.effects.means import means
from mdteach.methods.imputation.combining.pooling import PooledResult
from mdteach.methods.sensitivity.conditional_means import JACKKNIFE_VARIANCE
from mdteach.methods.sensitivity.events import HYPOTHETICAL
from mdteach.methods.sensitivity.trial_data import Trial
from mdteach.results.cells import estimate_cells
from mdteach.results.display import Shown, Summary
from mdteach.results.result import Result

RUBINS_VARIANCE = (
    "Standard errors are by Rubin's rules, which lose about as much information as MAR would. "
    "Under a reference-based strategy that makes the intervals conservative over repeated trials."
)


@dataclass(frozen=True, repr=False, eq=False)
class ByVisit(Shown):
    """`table` holds each arm's mean, and each difference from the reference arm, at each visit."""

    table: pd.DataFrame
    title: str
    notes: tuple[str, ...]

    def summary(self) -> Summary:
        """A table to read."""
        time = self.table.index.names[0]
        labels = [f"{time} {visit}: {term}" for visit, term in self.table.index]
        table = estimate_cells(self.table.set_axis(labels))
        return Summary(self.title, table, self.notes)


class OfTrial:
    """What the results of `md.reference_based` share."""

    trial: Trial
    about: str  # which visit the coefficients are of, and how to read them
    _analyse: Callable[[int], Result]
    _variance: ClassVar[str]  # which one it gives

    def at_visit(self, visit: Any) -> Result:
        """The same analysis of another visit, from the same imputations."""
        if visit not in (times := self.trial.times.tolist()):
            raise unknown("visit after baseline", visit, times)
        return self._analyse(times.index(visit))

    def effects(self, visit: Any = None) -> Result:
        """Each arm less the reference arm, at the last visit unless you name another."""
        fit, trial = self._analyse(-1) if visit is None else self.at_visit(visit), self.trial
        return contrast(fit, trial.arm, scale="difference", reference=trial.reference)

    def by_visit(self) -> ByVisit:
        """At every visit, the least-squares means and their differences from the reference arm.

        For an endpoint that is not linear, such as a responder's, they are marginal means.
        """
        tables, trial = {}, self.trial
        for k, visit in enumerate(trial.times):
            fit = self._analyse(k)
            kind = "least-squares" if fit.analysis.model.is_linear else "marginal"
            arms = means(fit, trial.arm, kind=kind).tidy().assign(statistic=np.nan, pvalue=np.nan)
            effects = contrast(fit, trial.arm, scale="difference", reference=trial.reference)
            tables[visit] = pd.concat([arms, effects.tidy()])
        return ByVisit(
            pd.concat(tables, names=[trial.times.name]),
            f"{fit.method.name}: {kind} means of {trial.formula.outcome.text}",
            (f"Assumes {fit.method.assumption}", self._variance),
        )

    @property
    def estimand(self) -> str:
        """What is estimated, in the terms of ICH E9(R1). Square brackets are for the author."""
        trial, events = self.trial, self.trial.events
        arms = [str(arm) for arm in trial.frame[trial.arm].unique() if arm != trial.reference]
        what = "the event" if events.given else "leaving the trial"
        # With no values after an event, MAR imputes what going on without it would have given.
        followed = (events.under("MAR") & trial.outcomes.notna().to_numpy()).any()
        supposed = [s for s in events.in_use if s == HYPOTHETICAL or (s == "MAR" and not followed)]
        strategy = f"whether or not {what} occurred (a treatment policy strategy)"
        if supposed == events.in_use:
            strategy = f"had {what} not occurred (a hypothetical strategy)"
        elif supposed:
            strategy = (
                f"had the events marked {joined(supposed)} not occurred (a hypothetical strategy), "
                "and whether or not the others did (a treatment policy strategy)"
            )
        return (
            f"The estimand is the difference in the mean of {trial.formula.outcome.text} at "
            f"{trial.label(-1)}, for {joined(sorted(arms))} against {trial.reference}, {strategy}. "
            f"The population is that of the {len(trial.frame):,} subjects in the data. [Name the "
            "population, the treatments and the intercurrent events.]"
        )

    @property
    def disposition(self) -> pd.DataFrame:
        """By arm and visit: the `subjects`, the `events` so far, and the values observed or not."""
        trial, after = self.trial, self.trial.events.after
        seen = trial.outcomes.notna().to_numpy()
        flags = {
            "subjects": np.ones_like(seen),
            "events": after,
            "observed before an event": seen & ~after,
            "observed after": seen & after,
            "missing before an event": ~seen & ~after,
            "missing after": ~seen & after,
        }
        cells = pd.MultiIndex.from_product([trial.frame[trial.arm], trial.times])
        table = pd.DataFrame({name: each.ravel() for name, each in flags.items()}, cells)
        order = pd.MultiIndex.from_product(
            [trial.frame[trial.arm].sort_values().unique(), trial.times]
        )
        return (
            table.groupby(level=[0, 1], observed=True).sum().reindex(order).rename_axis(cells.names)
        )


@dataclass(frozen=True, repr=False, eq=False)
class PooledTrial(OfTrial, PooledResult):
    """By multiple imputation and Rubin's rules."""

    _variance = RUBINS_VARIANCE
    trial: Trial
    about: str
    _analyse: Callable[[int], Result]


@dataclass(frozen=True, repr=False, eq=False)
class JackknifedTrial(OfTrial, Result):
    """By conditional means and the jackknife."""

    _variance = JACKKNIFE_VARIANCE
    trial: Trial
    about: str
    _analyse: Callable[[int], Result]
