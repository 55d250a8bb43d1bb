"""A first look at each imputation model: which predictors add nothing, and who has no donor."""

from dataclasses import dataclass, field

import numpy as np

from mdteach.inputs.errors import listing
from mdteach.methods.imputation.chained.large_state import LargeState
from mdteach.methods.imputation.chained.state import Encoding, State
from mdteach.methods.imputation.planning.plan import Plan, Target
from mdteach.methods.imputation.planning.survey_design import FROM_DESIGN
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array


@dataclass
class Screening:
    """It looks at each target once, at the first visit that has all its predictors."""

    plan: Plan
    encoding: Encoding
    redundant: dict[str, list[int]] = field(default_factory=dict)
    beyond: dict[str, float] = field(default_factory=dict)  # the share of gaps with no near donor

    def columns(self, target: Target, predictors: list[str], state: State) -> list[int]:
        """The predictors' columns, less any that add nothing in the rows to learn from."""
        name, columns = target.variable.name, self.encoding.of(predictors)
        if predictors != target.predictors:  # the first round, which must be alike in every lot
            return columns
        if name not in self.redundant and not self.plan.studies.simulated:
            self.redundant[name] = np.array(columns)[_aliased(target, columns, state)].tolist()
            if target.method in ("pmm", "pmm.type1") and not target.rule:
                x, wanted = (
                    state.matrix[0, 0, k[0]][:, columns] for k in (target.known, target.wanted)
                )
                fit = least_squares(x, target.y[0, 0], np.ones(len(x), dtype=bool))
                self.beyond[name] = _share_beyond(x @ fit.coef, wanted @ fit.coef, fit.rss)
        redundant = self.redundant.get(name)
        return [column for column in columns if column not in redundant] if redundant else columns

    def predictors_used(self) -> tuple[dict[str, list[str]], list[str]]:
        """Each target's predictors without the redundant ones, and a sentence on each removal."""
        used = {}
        events: dict[str, list[str]] = {}
        for target in self.plan.targets:
            name, columns = target.variable.name, self.encoding.columns
            dropped = set(self.redundant.get(name, ()))
            used[name] = [p for p in target.predictors if set(columns[p]) - dropped]
            for p in target.predictors:
                expected = p in FROM_DESIGN or (target.rule and p in target.rule.reads)
                if (dropped & set(columns[p]) or not columns[p]) and not expected:
                    events.setdefault(
                        ("A level of " if p in used[name] else "") + repr(p), []
                    ).append(name)
        return used, [
            f"{what} is constant or collinear where {listing(names)} is observed: left out of the "
            "imputation model."
            for what, names in events.items()
        ]


def _aliased(target: Target, columns: list[int], state: State) -> Array:
    """Which of these columns are combinations of those before them, in the first chain."""
    if isinstance(state, LargeState):
        return ~state.known_rows(target.usable, columns, None).kept[0, 0, columns]
    x = state.whole_rows(target.known, shared=True)[0, 0][:, columns]
    return least_squares(x, target.y[0, 0], np.ones(len(x), dtype=bool)).aliased


def _share_beyond(donors: Array, recipients: Array, rss: Array) -> float:
    """How many predictions lie more than half a residual SD outside those of the donors."""
    margin = np.sqrt(rss / len(donors)) / 2
    outside = (recipients < donors.min() - margin) | (recipients > donors.max() + margin)
    return float(outside.mean()) if outside.sum() >= 10 else 0.0
