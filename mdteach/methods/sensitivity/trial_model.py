"""The normal model of a trial's visits, and what each strategy makes of it after an event."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.columns import refuse_pairs_never_seen
from mdteach.inputs.errors import DataError, joined, listing
from mdteach.inputs.studies import Studies
from mdteach.methods.effects.standardising import design_at
from mdteach.methods.imputation.joint_normal import augment
from mdteach.methods.sensitivity.events import HYPOTHETICAL, RETRIEVED, STRATEGIES
from mdteach.methods.sensitivity.trial_data import BASELINE, Trial
from mdteach.models.analysis import Analysis
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array, as_matrix
from mdteach.numerics.repeated.multivariate import complete, restricted_ml
from mdteach.numerics.sandwich import EXACT

Columns = dict[str, Array]


@dataclass(frozen=True)
class Arm:
    """One arm's model, for each imputation or jackknife sample."""

    means: Array  # (draws, subjects, visits): for everyone, had they been in this arm
    whitener: Array  # row k gives visit k's standardised residual, given the visits before it


@dataclass(frozen=True)
class Part:
    """The subjects who share a covariance, and a regression of each visit on the same columns."""

    where: str
    rows: Array
    columns: Columns
    by_arm: dict[Any, Columns]  # the columns, had everyone been in each of its arms


@dataclass(frozen=True)
class TrialModel:
    """Each visit has its own coefficients, and the covariance is unstructured."""

    trial: Trial
    analysis: Analysis
    shared: bool  # one covariance and one set of coefficients for the covariates, or one an arm

    @cached_property
    def members(self) -> dict[Any, Array]:
        """The subjects of each arm."""
        arms = self.trial.frame[self.trial.arm]
        return {level: (arms == level).to_numpy() for level in arms.unique()}

    @cached_property
    def fitted(self) -> pd.DataFrame:
        """The outcomes that it learns from. After an event, only MAR goes on as before."""
        events = self.trial.events
        return self.trial.outcomes.mask(events.after & ~events.under("MAR"))

    @cached_property
    def analysed(self) -> Array:
        """The outcomes that are kept as they were observed."""
        return self.trial.outcomes.mask(self.trial.events.under(HYPOTHETICAL)).to_numpy()

    @cached_property
    def parts(self) -> list[Part]:
        """One for everyone, or one for each arm."""
        analysis, arm, studies = self.analysis, self.trial.arm, self.analysis.studies
        first = {"Intercept": np.ones((1, studies.rows))}
        first |= {BASELINE: studies[BASELINE].values} if self.trial.has_baseline else {}
        if self.shared:
            by_arm = {k: design_at(analysis, {arm: k}, studies).columns() for k in self.members}
            return [Part("", np.ones(studies.rows, dtype=bool), analysis.columns(), by_arm)]
        pairs = zip(analysis.columns().items(), analysis.sources, strict=True)
        columns = first | {t: c for (t, c), sources in pairs if sources and arm not in sources}
        return [
            Part(f"In the arm {level!r}: ", rows, columns, {level: columns})
            for level, rows in self.members.items()
        ]

    def about(self, visit: int) -> str:
        """For the foot of a table. "Placebo" sorts after "Drug", which reverses a coefficient."""
        trial = self.trial
        said = f"The outcome is {trial.formula.outcome.text} at {trial.label(visit)}."
        if (term := f"{trial.arm}[T.{trial.reference}]") not in self.analysis.terms:
            return said
        first = (self.analysis.studies[trial.arm].levels or ())[0]
        return (
            f"{said} The coefficients compare with {first}, the first level: {term} is "
            f"{trial.reference} less {first}, so the effect of {first} has the opposite sign."
        )

    def account(self, visit: int) -> tuple[str, ...]:
        """Sentences for a methods section."""
        trial, events = self.trial, self.trial.events
        how = "with one covariance for all arms" if self.shared else "within each arm"
        later = trial.outcomes.notna().to_numpy() & events.after
        aside, unused = (later & events.under(HYPOTHETICAL)).sum(), later & ~events.under("MAR")
        counts = joined(
            f"{events.under(name)[:, -1].sum():,} by {STRATEGIES[name].phrase}"
            for name in events.in_use
        )
        sentences = [
            f"The visits{' after the first' * trial.has_baseline} were modelled as jointly normal "
            f"{how}, and each had its own coefficients. The analysis was of {trial.label(visit)}.",
            f"The reference arm was {trial.reference}."
            * bool({"J2R", "CR", "CIR"} & set(events.in_use)),
            f"Intercurrent events were handled as follows: {counts}." * events.given,
            f"Of the {later.sum():,} values observed after an event, {unused.sum():,} were kept "
            f"out of that model, and {aside:,} out of the analysis." * bool(later.any()),
            "The retrieved values gave each arm's shift in the mean after an event."
            * (RETRIEVED in events.in_use),
            f"Missing values before {'an event' if events.given else 'leaving'} were imputed as "
            "missing at random.",
        ]
        return tuple(filter(None, sentences))

    def posterior(self, m: int, rng: np.random.Generator) -> dict[Any, Arm]:
        """Draw the parameters m times, by data augmentation."""
        arms = {}
        for part in self.parts:
            given = {name: column[:, part.rows] for name, column in part.columns.items()}
            try:
                studies = Studies.of(self.fitted[part.rows])
                visits = [studies[name] for name in studies.names]
                refuse_pairs_never_seen(studies, visits)
                model, lots = augment(studies, given, visits, m, None, rng)
            except DataError as error:
                raise DataError(f"{part.where}{error}") from None
            chain = model.conditionals[0]
            table = np.zeros((m, len(visits), len(chain.columns)))
            layout = np.tri(len(chain.columns), dtype=bool)[chain.given :]
            table[:, layout] = model.in_units(np.concatenate([theta for theta, _ in lots]))
            direct, later = table[..., : chain.given], table[..., chain.given :]
            to_residuals = np.eye(len(visits)) - np.tril(later, -1)
            coef = np.linalg.solve(to_residuals, direct).mT
            whitener = to_residuals / np.sqrt(np.diagonal(later, axis1=1, axis2=2))[..., None]
            for level, columns in part.by_arm.items():
                x = as_matrix([columns[name][0] for name in chain.columns[: chain.given]])
                arms[level] = Arm(x @ coef, whitener)
        return arms

    def estimate(self, weights: Array) -> dict[Any, Arm]:
        """By restricted maximum likelihood, for each row of (samples, subjects) weights."""
        arms = {}
        for part, (x, y, root, centre, start) in zip(self.parts, self._prepared, strict=True):
            own = weights[:, part.rows]
            changed = np.flatnonzero((own != 1).any(axis=1))  # the rest are the whole sample
            found = restricted_ml(x, y, np.vstack([np.ones(len(x)), own[changed]]), start)
            if not np.isfinite(found.coef).all():
                raise DataError(f"{part.where}Too few subjects for the covariance of the visits.")
            which = np.zeros(len(own), dtype=int)
            which[changed] = 1 + np.arange(len(changed))
            whitener = np.linalg.inv(np.linalg.cholesky(found.cov))[which]
            for level, columns in part.by_arm.items():
                everyone = _matrix(columns) @ root
                arms[level] = Arm(everyone @ (centre + found.coef[which]), whitener)
        return arms

    @cached_property
    def _prepared(self) -> list[tuple[Array, Array, Array, Array, Array]]:
        """Orthonormal columns, least-squares residuals, the way back, and a first covariance."""
        prepared = []
        for part in self.parts:
            x, y = _matrix(part.columns)[part.rows], self.fitted.to_numpy()[part.rows]
            seen = ~np.isnan(y).T
            fits = least_squares(x, np.nan_to_num(y).T, seen)
            leverages = ((x @ fits.root) ** 2).sum(axis=-1) * seen
            bad = fits.aliased.any(axis=1) | (leverages > EXACT).any(axis=1)
            if (bad := bad | (seen.sum(axis=1) <= x.shape[1] + np.arange(1, len(seen) + 1))).any():
                raise DataError(
                    f"{part.where}Too few subjects have {listing(self.fitted.columns[bad])} to fit "
                    "its terms with any one of them left out. Merge rare levels, or drop a term."
                )
            studies = Studies.of(self.fitted[part.rows])
            refuse_pairs_never_seen(studies, [studies[name] for name in studies.names])
            root, residuals = fits.root[0], y - x @ fits.coef.T
            start = np.diag(np.nanvar(residuals, axis=0))
            start = restricted_ml(x @ root, residuals, np.ones((1, len(x))), start).cov[0]
            prepared.append((x @ root, residuals, root, np.linalg.solve(root, fits.coef.T), start))
        return prepared

    def fill(
        self, arms: dict[Any, Arm], weights: Array, rng: np.random.Generator | None = None
    ) -> Array:
        """Every visit of every subject: drawn or, with no `rng`, at its conditional mean."""
        y, events = self.analysed, self.trial.events
        gaps, shape = np.isnan(y), next(iter(arms.values())).means.shape
        filled, noise = np.empty(shape), None if rng is None else rng.standard_normal(shape)

        def given(values: Array, lacks: Array, means: Array, whitener: Array, rows: Array) -> Array:
            own_noise = None if noise is None else noise[:, rows]
            return means + complete(values - means, lacks, whitener, own_noise)

        shifted = {level: self._retrieved(level, arms[level], weights, rng) for level in arms}
        for level, strategy, first, rows in self._groups():
            own, other = shifted[level], arms[self.trial.reference]
            values, lacks, before = y[rows], gaps[rows], ~events.after[rows]
            if strategy == "CR":  # its gaps before the event are still those of its own arm
                early = given(values, lacks | ~before, own.means[:, rows], own.whitener, rows)
                values, lacks = np.where(before, early, values), lacks & ~before
            means, whitener = _after_event(strategy, first, own, other, rows)
            filled[:, rows] = given(values, lacks, means, whitener, rows)
        return np.where(gaps, filled, y)

    def _groups(self) -> Iterator[tuple[Any, str, int, Array]]:
        """The subjects who have the same arm, strategy and first affected visit."""
        events = self.trial.events
        as_before = events.first == events.visits
        as_before |= np.isin(events.strategies, ["MAR", HYPOTHETICAL, RETRIEVED])
        keys = {
            "arm": self.trial.frame[self.trial.arm].to_numpy(),
            "strategy": np.where(as_before, "MAR", events.strategies),
            "first": np.where(as_before, events.visits, events.first),
        }
        for key, rows in pd.DataFrame(keys).groupby(list(keys), sort=False).indices.items():
            yield *key, rows

    def _retrieved(
        self, level: Any, arm: Arm, weights: Array, rng: np.random.Generator | None
    ) -> Arm:
        """Move the mean after an event by as much as those who were followed up show.

        The shift is linear in the visit and in the visits since the event, and is found by
        generalised least squares.
        """
        events = self.trial.events
        after = events.under(RETRIEVED) & self.members[level][:, None]
        rows = np.flatnonzero(after.any(axis=1))
        after, y, visit = after[rows], self.analysed[rows], np.arange(events.visits)
        if not (after & np.isnan(y)).any():
            return arm
        terms = np.array([after, after * visit, after * (visit - events.first[rows, None])], float)
        terms = terms[~least_squares(terms[:, after].T, np.ones(after.sum()), after[after]).aliased]
        followed = after & ~np.isnan(y)
        own = np.moveaxis(terms * followed, 0, -1)
        products = own.mT @ own
        if (np.linalg.matrix_rank(products.sum(axis=0) - products) < len(terms)).any():
            raise DataError(
                f"In the arm {level!r}, too few subjects were followed up after their event "
                f"({followed.any(axis=1).sum()}) to impute the rest from. Choose another strategy."
            )

        def whitened(values: Array) -> Array:
            whole = np.broadcast_to(values, (len(arm.means), *y.shape))
            white = complete(whole, np.isnan(y), arm.whitener) @ arm.whitener.mT
            return white.reshape(len(whole), -1)

        x, counts = as_matrix(list(map(whitened, terms))), weights[:, rows].repeat(len(visit), 1)
        fit = least_squares(x, whitened(y - arm.means[:, rows]), counts)
        coef = fit.coef + (
            0 if rng is None else np.matvec(fit.root, rng.normal(size=fit.coef.shape))
        )
        means = arm.means.copy()
        means[:, rows] += np.tensordot(coef, terms, 1)
        return replace(arm, means=means)


def _after_event(
    strategy: str, first: int, own: Arm, other: Arm, rows: Array
) -> tuple[Array, Array]:
    """The mean and the whitener of subjects whose event affects the visits from `first` on."""
    mine, theirs = own.means[:, rows], other.means[:, rows]
    if strategy == "MAR":
        return mine, own.whitener
    if strategy == "CR":
        return theirs, other.whitener
    before, last = np.arange(mine.shape[-1]) < first, slice(first - 1, first)
    if strategy == "LMCF":
        return np.where(before, mine, mine[..., last]), own.whitener
    gain = (mine - theirs)[..., last] if strategy == "CIR" and first else 0
    whitener = np.where(before[:, None], own.whitener, other.whitener)
    return np.where(before, mine, theirs + gain), whitener


def _matrix(columns: Columns) -> Array:
    return as_matrix([column[0] for column in columns.values()])
