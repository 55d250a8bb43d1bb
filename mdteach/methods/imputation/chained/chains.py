"""Chained equations: impute each variable in turn from the current values of the others."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.methods.imputation.chained.flexible import (
    LOG_SCALE,
    Term,
    bends,
    extended,
    find_terms,
    is_lognormal,
    term_labels,
)
from mdteach.methods.imputation.chained.large_state import LargeState
from mdteach.methods.imputation.chained.screening import Screening
from mdteach.methods.imputation.chained.state import Encoding, State, packed
from mdteach.methods.imputation.draws import Draws, record
from mdteach.methods.imputation.imputers.trend import on_scale
from mdteach.methods.imputation.planning.plan import Plan, Target
from mdteach.methods.workers import IMPUTED_CELLS_PER_STREAM, lot_sizes, spawn, spread_over
from mdteach.numerics.algebra.cross_products import KnownRows
from mdteach.numerics.algebra.table import Table
from mdteach.numerics.arrays import Array, pick
from mdteach.numerics.drawing.categorical import WeakPrior
from mdteach.numerics.drawing.shrinkage import Shrinkage
from mdteach.numerics.progress_bar import collect, counting

# From this size on, the chains keep their cross-products. Both are part of what a seed means.
LARGE_CELLS = 30_000
LARGE_ROUND = 100  # the variables that predict others and are imputed, times the columns

Predictors = Array | Table | KnownRows


@dataclass
class Chains:
    """Runs a plan. It remembers which predictors it found redundant, and which terms it added."""

    plan: Plan
    terms: dict[str, dict[int, list[Term]]] = field(default_factory=dict)  # by target and study
    logged: dict[str, Array] = field(default_factory=dict)  # which studies are on the log scale
    lacking: dict[str, list[str]] = field(default_factory=dict)  # products with a `modifier`
    # By target, study and whether all its predictors are there, as in the first round they are not.
    categories: dict[tuple[str, int | None, bool], WeakPrior | Shrinkage] = field(
        default_factory=dict
    )

    def __post_init__(self) -> None:
        used = {name for target in self.plan.targets for name in target.predictors}
        self.feeds = used & {target.variable.name for target in self.plan.targets}
        self.encoding = Encoding(self.plan.variables, learns_from=self.plan.learns_from)
        self.screening = Screening(self.plan, self.encoding)

    def run(
        self,
        m: int,
        rng: np.random.Generator,
        n_jobs: int = 1,
        finish: Callable[..., Draws] | None = None,
    ) -> Draws:
        """Make m imputations, a few chains at a time. `finish` may carry on from each lot."""
        if not self.plan.targets:
            return Draws(self.plan.studies, m, {})
        sizes = lot_sizes(m, self.lot_size(finish is not None))
        first, *rest = (
            (count, stream, finish)
            for count, stream in zip(sizes, spawn(rng, len(sizes)), strict=True)
        )

        def lots() -> Iterator[Draws]:
            yield self._lot(*first)  # it finds the redundant predictors and the terms, for all
            yield from spread_over(n_jobs, self._lot, rest)

        return Draws.join(collect(lots(), sizes, "imputations"))

    def lot_size(self, carries_on: bool) -> int:
        """How many chains share a stream. Without feedback they share their fits too."""
        size = max(1, IMPUTED_CELLS_PER_STREAM // self.encoding.observed.size)
        return size if self.feeds or carries_on else 4 * size

    def _lot(
        self, chains: int, rng: np.random.Generator, finish: Callable[..., Draws] | None
    ) -> Draws:
        plan, state = self.plan, self._start(chains)
        draws = Draws(plan.studies, chains, {})
        pending = {target.variable.name for target in plan.targets}
        with counting(plan.iterations * len(plan.targets) * (2 if finish else 1), "steps") as begin:
            for later, target in product(reversed(range(plan.iterations)), plan.targets):
                begin(1)
                name = target.variable.name
                # The first round uses only what has been filled, which gives a good start.
                ready = target.predictors
                ready = [p for p in ready if p not in pending] if pending else ready
                values = self._step(target, ready, state, draws, rng, last=not later)
                pending.discard(name)
                record(draws, name, values)
                if name in self.feeds or finish:
                    state.write(name, target.wanted, values)
        return finish(state, draws, rng) if finish else draws

    def _start(self, chains: int) -> State:
        rows = self.plan.learns_from or self.plan.studies.rows
        studies, *_, width = self.encoding.observed.shape
        large = len(self.feeds) * width >= LARGE_ROUND and rows * width >= LARGE_CELLS
        if large and studies == 1 and not self.plan.clustered:
            return LargeState(self.encoding, chains, rows)
        return State(self.encoding, chains)

    def _step(
        self,
        target: Target,
        predictors: list[str],
        state: State,
        draws: Draws,
        rng: np.random.Generator,
        last: bool,
    ) -> Array:
        name = target.variable.name
        shape = (len(target.wanted), state.chains, target.wanted.shape[-1])
        ruled: Any = None
        if target.rule:
            ruled = pick(
                target.rule.values(draws.completed()).reshape(*shape[:2], -1),
                np.broadcast_to(target.wanted[:, None], shape),
            )
        if target.impute is None:
            return ruled

        values, *margins = self._impute(target, predictors, state, rng, last)
        if margins:
            draws.margins[name] = margins[0]
        if not np.isfinite(values).all():
            raise DataError(f"The method {target.method} gave {name!r} a value that is not finite.")
        if target.choices is not None:
            if (
                (values % 1).any()
                or values.min() < 0
                or values.max() >= max(len(target.choices), 2)
            ):
                raise DataError(
                    f"{name!r} is categorical, so its method must return codes from 0 to "
                    f"{len(target.choices) - 1}."
                )
            values = target.choices.take(values.astype(int), mode="clip")
        return np.where(ruled == 1, values, target.rule.otherwise) if target.rule else values

    def _impute(
        self,
        target: Target,
        predictors: list[str],
        state: State,
        rng: np.random.Generator,
        last: bool,
    ) -> list[Array]:
        """The drawn values and, for a binary variable, the margins by which they were drawn."""
        name, shared = target.variable.name, self.feeds.isdisjoint(predictors)
        columns = self.screening.columns(target, predictors, state)
        is_whole = predictors == target.predictors
        terms = self._terms(target, state) if is_whole else {}
        logged, both = self.logged.get(target.variable.name), (target.known, target.wanted)
        shrinks = target.has_many_coefficients(len(columns))
        in_place = isinstance(state, LargeState) and (shrinks or target.takes_products)
        more: dict[str, Any] = {}

        def draw(part: slice, x: Predictors, x_new: Array, own: list[Term]) -> list[Array]:
            assert target.impute is not None
            if x_new.shape[1] < state.chains:
                x_new = np.broadcast_to(x_new, (len(x_new), state.chains, *x_new.shape[2:]))
            options = dict(more)
            if target.method.endswith("pmm.trend"):
                options["bends"] = bends(own)
                options |= {} if logged is None else {"logged": logged[part, None, None]}
            if target.logit:
                if (key := (name, part.start, is_whole)) not in self.categories:
                    self.categories[key] = self._category_model(target, columns, in_place)
                chances: Callable[..., Array] = self.categories[key].chances
                options["chances"] = partial(chances, last=last) if shrinks else chances
            drawn = target.impute(target.y[part], x, x_new, rng, **options)
            return list(drawn) if isinstance(drawn, tuple) else [drawn]

        if in_place and isinstance(state, LargeState):
            own, x_new = terms.get(0, []), state.few_rows(target.wanted)
            plain = target.choices is None and logged is None
            table: Table | KnownRows = (
                state.table
                if shrinks
                else state.known_rows(target.usable, columns, name if plain else None)
            )
            if own:
                table = table.beside(extended(state.matrix[..., :0], state.matrix, own))
            return draw(slice(None), table, extended(x_new, x_new, own), own)

        x, x_new = (state.rows(rows, columns, shared) for rows in both)
        whole = [state.whole_rows(rows, shared) for rows in both] if terms or target.slopes else []
        if target.slopes:  # a random slope's predictor may itself be imputed, so it is read afresh
            slopes = self.encoding.of([name for name in target.slopes if name in predictors])
            more["slopes"] = [rows[..., slopes] for rows in whole]
        drawn = draw(slice(None), x, x_new, []) if len(x) > 1 or not terms else []
        for study, own in terms.items():
            part = slice(study, study + 1)
            known, wanted = (
                extended(m[part], rows[part], own)
                for m, rows in zip((x, x_new), whole, strict=True)
            )
            again = draw(part, known, wanted, own)
            if len(x) == 1:
                return again
            for everyone, values in zip(drawn, again, strict=True):
                everyone[part] = values
        return drawn

    def _category_model(
        self, target: Target, columns: list[int], in_place: bool
    ) -> WeakPrior | Shrinkage:
        if not target.has_many_coefficients(len(columns)):
            return WeakPrior(target.logit == "ordered")
        everything = np.arange(self.encoding.observed.shape[-1])
        layout = everything * np.isin(everything, columns) if in_place else packed(columns)
        rows = target.known[0] if in_place else None
        return Shrinkage(self.encoding.owners(layout), target.logit == "ordered", rows)

    def _terms(self, target: Target, state: State) -> dict[int, list[Term]]:
        """Found at the first full visit, along with the scale to work on."""
        name, kind, y = target.variable.name, target.variable.kind, target.y[:, 0]
        if name not in self.terms and (target.searches or target.terms or target.modifier):
            rows = state.whole_rows(target.known, shared=True)[:, 0]
            find = partial(
                find_terms,
                kind=kind,
                rows=rows,
                predictors=target.predictors,
                encoding=self.encoding,
                given=target.terms,
                search=target.searches,
            )
            logged = np.zeros(len(y), dtype=bool)
            if target.method == "pmm.trend" and (target.searches or LOG_SCALE in target.terms):
                logged = ((y > 0) | (rows[..., 0] == 0)).all(axis=-1)
                if target.searches and logged.any():
                    logged = is_lognormal(y, rows[..., self.encoding.of(target.predictors)])
            self.terms[name] = find(on_scale(y, logged[:, None]))
            # A curve in the logarithm grows without restraint, so the scale must straighten it.
            bent = [k for k, own in self.terms[name].items() if logged[k] and bends(own)]
            if target.searches and bent:
                logged[bent] = False
                self.terms[name] = find(on_scale(y, logged[:, None]))
            if target.modifier:
                found = find(y, search=True, modifier=target.modifier).get(0, [])
                self.lacking[name] = [t.label for t in found if t.label not in target.terms]
            if logged.any():
                self.logged[name] = logged
            if self.feeds and 1 < len(y) < 10 * len(self.terms[name]):
                raise CannotStack("Studies with terms of their own are quicker one at a time.")
        return self.terms.get(name, {})

    def shrunk(self) -> tuple[str, ...]:
        """The categories whose models had their prior estimated."""
        whole = {name: model for (name, _, is_whole), model in self.categories.items() if is_whole}
        return tuple(name for name, model in whole.items() if isinstance(model, Shrinkage))

    def terms_used(self) -> dict[str, list[str]]:
        """The scales, curves and products in the first study's models."""
        terms = {name: found.get(0, []) for name, found in self.terms.items()}
        return term_labels(terms, {name: bool(logged[0]) for name, logged in self.logged.items()})
