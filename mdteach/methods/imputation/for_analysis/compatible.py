"""Imputation that is compatible with the analysis model (Bartlett and others, 2015).

A predictor is drawn with probability proportional to f(y | x) f(x | the other predictors), so the
imputations know about every product and curve in f(y | x). Auxiliaries join it as main effects.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from mdteach.inputs.arguments import Names, name_list
from mdteach.inputs.studies import Studies
from mdteach.methods.imputation.chained.flexible import (
    LOG_SCALE,
    Term,
    extended,
    find_terms,
    is_lognormal,
)
from mdteach.methods.imputation.chained.state import State
from mdteach.methods.imputation.draws import Draws, record
from mdteach.methods.imputation.for_analysis.densities import not_normal, outcome_misfit
from mdteach.methods.imputation.imputers.norm import regression
from mdteach.methods.imputation.planning.plan import Plan, Target
from mdteach.methods.imputation.planning.survey_design import CLUSTER, STRATUM
from mdteach.models.analysis import Analysis
from mdteach.numerics.arrays import Array, pick
from mdteach.numerics.drawing.categorical import WeakPrior
from mdteach.numerics.drawing.sampling import draw_binary, draw_category, draw_regression
from mdteach.numerics.drawing.shrinkage import Shrinkage
from mdteach.numerics.fitting.maximum import Solution
from mdteach.numerics.progress_bar import pulse

CANDIDATES = 20
PARAMETRIC = {"continuous": "norm", "binary": "logreg", "nominal": "polyreg", "ordinal": "polr"}


@dataclass(frozen=True)
class Compatible:
    """Carries on from ordinary imputations of one study."""

    plan: Plan
    analysis: Analysis
    variables: list[str]  # those of the formula that can be imputed, and the auxiliaries
    iterations: int
    fixed: Mapping[str, Names] | None = None  # each predictor's terms, in place of a search
    terms: dict[str, list[Term]] = field(default_factory=dict)
    logged: dict[str, bool] = field(default_factory=dict)  # whether it is normal on the log scale
    guesses: list[Array] = field(default_factory=list)  # the first fit, from which the rest start
    misfits: list[list[str]] = field(default_factory=list)  # of the first lot's first chain
    categories: dict[str, WeakPrior | Shrinkage] = field(default_factory=dict)

    def __call__(self, state: State, draws: Draws, rng: np.random.Generator) -> Draws:
        """Run the chains."""
        draws.traces.clear()
        targets = {target.variable.name: target for target in self.plan.targets}
        outcome = targets.pop(self.analysis.formula.outcome.text, None)
        for _ in range(self.iterations):
            for name, target in targets.items():
                pulse()
                stack = draws.completed()
                at = self._outcome_model(self._on(stack, state), rng)
                record(draws, name, self._predictor(target, stack, state, draws, at, rng)[None])
                state.write(name, target.wanted, draws.values[name])
        if not self.misfits:
            self.misfits.append(self._misfits(list(targets.values()), state, draws))
        if outcome:
            current = self._on(draws.completed(), state)
            self._fill_outcome(outcome, current, self._outcome_model(current, rng), draws, rng)
        return draws

    @cached_property
    def _has_outcome(self) -> Array:
        return self.analysis.has_outcome[0]

    def _on(
        self, stack: Studies, state: State, rows: Array | None = None, tried: str | None = None
    ) -> Analysis:
        """The analysis with the chains' current predictors, and the auxiliaries beside them.

        `stack` may hold only some `rows`, in which the variable `tried` has other values.
        """
        current = self.analysis.with_predictors(stack, slice(None) if rows is None else rows)
        own = self.analysis.formula.variables
        # A survey's cluster may have no event, so it joins only where it is needed or is safe.
        spare = () if current.model.is_linear or not self._has_outcome.all() else (STRATUM, CLUSTER)
        blocks = [current.x.mT]
        for name in (name for name in self.variables if name not in (*own, *spare)):
            if name == tried:
                blocks.append(state.encoding.encode(name, stack[name].values[None])[0].mT)
            else:
                columns = state.matrix[0, : stack.count, :-1].mT[:, state.encoding.columns[name]]
                blocks.append(columns if rows is None else columns.take(rows, axis=-1))
        return replace(current, x=np.concatenate(blocks, axis=-2).mT) if blocks[1:] else current

    def _outcome_model(self, current: Analysis, rng: np.random.Generator) -> Solution:
        """Draw the parameters of f(y | x), from the rows that have an outcome."""
        seen = np.broadcast_to(self._has_outcome, current.x.shape[:-1])
        at = current.model.solve(
            replace(current, guess=self.guesses[0] if self.guesses else None), seen
        )
        if not self.guesses:
            self.guesses.append(at.coef[:1])
        self.plan.studies.refuse(
            at.diverging.any(),
            lambda _: (
                f"The predictors separate {current.formula.outcome.text!r} perfectly in some rows. "
                "Merge rare levels, or drop a term."
            ),
        )
        return current.model.draw(current, seen, at, rng)

    def _predictor(
        self,
        target: Target,
        stack: Studies,
        state: State,
        draws: Draws,
        at: Solution,
        rng: np.random.Generator,
    ) -> Array:
        """New values for one predictor's missing values: (chains, missing values)."""
        name, gaps = target.variable.name, target.wanted[0]
        candidates, prior = self._candidates(target, stack, state, rng)
        chains, count, _ = candidates.shape
        rows, flat = np.tile(gaps, count), candidates.reshape(chains, -1)
        tried = stack.take(rows).replace([replace(target.variable, values=flat)])
        trial = self._on(tried, state, rows, name)

        fit = trial.model.loglik(trial, at.of_rows(rows)).reshape(candidates.shape)
        chances = softmax(prior + fit * self._has_outcome[gaps], axis=1).mT
        if target.variable.kind == "binary" and count == 2:
            chosen, margins = draw_binary(chances, rng)
            draws.margins[name] = margins[None]
        else:
            chosen = draw_category(chances, rng)
        return pick(candidates.mT, chosen.astype(int)[..., None])[..., 0]

    def _covariates(self, target: Target, current: Array, state: State) -> tuple[Array, Array]:
        """The model of one predictor given the others: its columns, and its outcome."""
        variable, rows = target.variable, state.matrix[0, :, :-1]
        name, seen = variable.name, ~variable.gaps[0]
        others = self._others(name)
        x = rows[..., state.encoding.of(others)]
        if name not in self.logged:
            values, given = variable.values[0, seen], name_list((self.fixed or {}).get(name))
            suits = is_lognormal(values, x[0, seen]) if self.fixed is None else LOG_SCALE in given
            self.logged[name] = bool(target.choices is None and values.min() > 0 and suits)
        y = np.log(current) if self.logged[name] else current
        y = y if target.choices is None else np.searchsorted(target.choices, y)
        if name not in self.terms:
            given = name_list((self.fixed or {}).get(name))
            found = find_terms(
                1.0 * y[:1],
                variable.kind,
                rows[:1],
                others,
                state.encoding,
                given,
                self.fixed is None,
            )
            self.terms[name] = found.get(0, [])
        return extended(x, rows, self.terms[name]) if self.terms[name] else x, y

    def _others(self, name: str) -> list[str]:
        return [v for v in self.variables if v not in (name, self.analysis.formula.outcome.text)]

    def _category_model(self, target: Target, state: State) -> WeakPrior | Shrinkage:
        name, ordered = target.variable.name, target.variable.kind == "ordinal"
        if name not in self.categories:
            owners = state.encoding.owners(state.encoding.of(self._others(name)))
            shrinks = target.has_many_coefficients(len(owners))
            self.categories[name] = Shrinkage(owners, ordered) if shrinks else WeakPrior(ordered)
        return self.categories[name]

    def _misfits(self, targets: list[Target], state: State, draws: Draws) -> list[str]:
        stack = draws.completed(slice(1))
        first = self._on(stack, state)
        found = [outcome_misfit(first, self._has_outcome[None])]
        for target in (target for target in targets if target.choices is None):
            x, y = self._covariates(target, stack[target.variable.name].values, state)
            shape = not_normal(y[0] - x[0] @ regression(y[0], x[0])[0].coef, x[0])
            found.append(shape and f"{target.variable.name} is {shape} given the other predictors")
        return list(filter(None, found))

    def _candidates(
        self, target: Target, stack: Studies, state: State, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Values that each gap might take, and their log weights before the outcome is seen."""
        name, rows, variable = target.variable.name, target.wanted[0], target.variable
        current = stack[name].values
        x, y = self._covariates(target, current, state)
        if target.choices is not None:
            chances = self._category_model(target, state).chances(y, x, x[:, rows], rng)
            logs = np.log(chances.mT[:, : len(target.choices)].clip(min=1e-300))
            return np.broadcast_to(target.choices[:, None], logs.shape), logs

        # Keeping the current value among fresh draws makes the choice an exact Markov step.
        lowest, (coef, sigma) = np.nanmin(variable.values), draw_regression(*regression(y, x), rng)
        # They come from a Laplace distribution, whose long tails reach what an extreme y needs.
        mean, spread = (
            np.matvec(x[:, rows], coef)[:, None],
            np.maximum(sigma, 1e-300)[:, None, None],
        )
        steps = rng.laplace(size=(len(x), CANDIDATES, len(rows)))
        fresh = np.exp(mean + spread * steps) if self.logged[name] else mean + spread * steps
        kept, z = (
            current[:, None, rows],
            np.concatenate([(y[:, None, rows] - mean) / spread, steps], axis=1),
        )
        candidates = np.concatenate([kept, fresh], axis=1)
        impossible = (candidates < 0) & (lowest >= 0)
        normal_over_laplace = np.abs(z) - z * z / 2
        return np.where(impossible, kept, candidates), np.where(
            impossible, -np.inf, normal_over_laplace
        )

    def _fill_outcome(
        self,
        target: Target,
        current: Analysis,
        at: Solution,
        draws: Draws,
        rng: np.random.Generator,
    ) -> None:
        model, name, rows = current.model, target.variable.name, target.wanted[0]
        if target.variable.kind == "binary" and model.glm and model.outcome_kind != "count":
            # Whatever the link, a variable with two values keeps to them.
            assert target.choices is not None
            y, mean = current.y[0, self._has_outcome], model.glm.mean(model.predictor(current, at))
            chance = np.clip((mean[:, rows] - y.min()) / np.ptp(y), 0, 1)
            codes, margins = draw_binary(np.stack([1 - chance, chance], axis=-1), rng)
            values = target.choices.take(codes.astype(int), mode="clip")
            draws.margins[name] = margins[None]
        else:
            values = model.draw_outcome(
                replace(current, studies=self.analysis.studies), at, rows, rng
            )
            if current.outcome.levels:
                assert target.choices is not None
                values = target.choices[values.astype(int)]
        record(draws, name, values[None])
