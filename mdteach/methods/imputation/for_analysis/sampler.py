"""Make imputations for one analysis, as many as are asked for, and record how."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from mdteach.inputs.arguments import whole_number
from mdteach.inputs.errors import joined, listing, warn
from mdteach.methods.imputation.chained.chains import Chains
from mdteach.methods.imputation.chained.flexible import term_labels
from mdteach.methods.imputation.combining.pooling import check_pool_size
from mdteach.methods.imputation.draws import Draws
from mdteach.methods.imputation.for_analysis.across_visits import Wide
from mdteach.methods.imputation.for_analysis.compatible import PARAMETRIC, Compatible
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.methods.imputation.recording import (
    MAX_M,
    check_sizes,
    minding_clusters,
    recorded,
    warn_of_unused_settings,
)
from mdteach.models.analysis import Analysis
from mdteach.numerics.drawing.shrinkage import Shrinkage


@dataclass
class Sampler:
    """Call it with m for that many imputations. Those of an earlier call are kept."""

    analysis: Analysis
    settings: Settings
    auxiliary: list[str]
    rng: np.random.Generator
    n_jobs: int
    chains: Chains
    finish: Compatible | None = None
    instead: Callable[[], Chains] | None = None  # should the data contradict `finish`
    wide: Wide | None = None
    flaw: str = ""
    reasons: tuple[str, ...] = ()
    made: list[Draws] = field(default_factory=list)
    said: set[str] = field(default_factory=set)

    def __call__(self, m: int) -> Imputations:
        """Impute."""
        whole_number("m", m, 2, MAX_M)
        check_sizes(self.chains.plan.variables, m)
        check_pool_size(m, len(self.analysis.terms))
        is_first = not self.made
        if self.finish and self.instead and is_first:
            self._try_compatible(m)
        if more := m - sum(draws.m for draws in self.made):
            self.made.append(self.chains.run(more, self.rng, self.n_jobs, self.finish))

        found = self._recorded()
        if is_first:
            warn_of_unused_settings(found)
        for event in (event for event in found.events if event not in self.said):
            warn(event)
        self.said.update(found.events)
        return found

    def _try_compatible(self, m: int) -> None:
        """Make the first lot, and change course if it shows that a density is wrong."""
        assert self.finish is not None and self.instead is not None
        first = self.chains.run(min(m, self.chains.lot_size(True)), self.rng, 1, self.finish)
        if misfits := self.finish.misfits[0]:
            self.chains, self.finish = self.instead(), None
            self.reasons = (f"Compatible imputation was set aside, because {joined(misfits)}.",)
        else:
            self.made.append(first)

    def _recorded(self) -> Imputations:
        studies = self.analysis.studies
        data = studies.columns if studies.simulated else studies.columns.copy(deep=False)
        found = replace(recorded(data, self.chains, Draws.join(self.made)), reasons=self.reasons)
        if self.finish:
            kinds = {name: found.draws.studies[name].kind for name in found.methods}
            methods = {name: f"{PARAMETRIC[kind]}, compatible" for name, kind in kinds.items()}
            terms = term_labels(self.finish.terms, self.finish.logged)
            models = self.finish.categories.items()
            shrunk = tuple(name for name, model in models if isinstance(model, Shrinkage))
            found = replace(found, methods=methods, terms=terms, shrunk=shrunk)
        if (
            self.analysis.y.ndim > 2
        ):  # a Cox model takes several rows a subject, but imputing cannot
            found = minding_clusters(replace(found, settings=self.settings))
        return replace(
            self.wide.as_long(found) if self.wide else found,
            made_for=self.analysis.formula,
            settings=self.settings,
            flaw=found.flaw or self.flaw,
            notes=(f"Auxiliary: {listing(self.auxiliary)}.",) if self.auxiliary else (),
        )
