"""Find the curves and products that an imputation model needs.

They are added one at a time, for as long as one lowers the BIC. A curve is a natural spline,
which is straight beyond its outer knots, where a polynomial would run wild.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mdteach.inputs.errors import DataError, unknown
from mdteach.methods.imputation.chained.hints import Hints
from mdteach.methods.imputation.chained.state import Encoding
from mdteach.numerics.algebra.least_squares import least_squares
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import BINOMIAL, index_objective
from mdteach.numerics.fitting.newton import newton

# The quantiles at which each kind of curve has its knots. The second refines the first.
KNOTS = {"curve": (0.05, 0.35, 0.65, 0.95), "finer": (0.005, 0.2, 0.5, 0.8, 0.995)}
LOG_SCALE = "log scale"  # listed among a variable's terms, if it is modelled as its logarithm
SHORTLIST, MOST_TERMS, WIDEST = 6, 8, 12
ROWS_A_COLUMN = 10
PROMISING = 0.7  # the share of its price that a rough test must reach for a term to be tried


@dataclass(frozen=True)
class Term:
    """A curve in one variable, or the product of two. It reads the columns of an `Encoding`."""

    label: str  # "curve(age)" or "age:sex"
    first: list[int]
    second: list[int] | None = None
    knots: Array | None = None
    centre: Array | float = 0.0
    spread: Array | float = 1.0

    def columns(self, rows: Array) -> Array:
        """Its columns, for (..., n, width) encoded rows. They are 0 in padding."""
        a = rows[..., self.first]
        if self.knots is None:
            raw = (a[..., :, None] * rows[..., self.second][..., None, :]).reshape(
                *a.shape[:-1], -1
            )
        else:
            past = np.maximum(a - self.knots, 0)
            cubes = past * past * past
            steps = (cubes[..., :-1] - cubes[..., -1:]) / (self.knots[-1] - self.knots[:-1])
            raw = steps[..., :-1] - steps[..., -1:]
        return (raw - self.centre) / self.spread * rows[..., :1]

    def scaled(self, rows: Array) -> Term:
        """With mean 0 and SD 1 in these rows."""
        raw = self.columns(rows)
        return replace(self, centre=raw.mean(axis=0), spread=np.maximum(raw.std(axis=0), 1e-3))


def make_term(kind: str, names: tuple[str, ...], encoding: Encoding, rows: Array) -> Term | None:
    """A "product" of two variables, or a kind of curve in one. None if the rows cannot have it."""
    first, *second = (encoding.columns[name] for name in names)
    if second:
        fits = 0 < len(first) * len(second[0]) <= WIDEST
        return Term(":".join(map(str, names)), first, second[0]).scaled(rows) if fits else None
    if not encoding.is_continuous(names[0]):
        return None
    ranked = np.sort(rows[:, first[0]])
    knots = np.unique(ranked[(np.array(KNOTS[kind]) * len(ranked)).astype(int)])
    return Term(f"{kind}({names[0]})", first, None, knots).scaled(rows) if len(knots) > 2 else None


def named_terms(
    labels: Iterable[str], predictors: list[str], encoding: Encoding, rows: Array
) -> list[Term]:
    """The terms that have these labels."""
    by_text, terms = {str(name): name for name in predictors}, []
    for label in labels:
        if not isinstance(label, str):
            raise DataError(f"Write a term as 'curve(age)' or 'age:sex', not {label!r}.")
        curve = re.fullmatch(rf"({'|'.join(KNOTS)})\((.*)\)", label)
        splits = [(label[:k], label[k + 1 :]) for k, mark in enumerate(label) if mark == ":"]
        readings: list[tuple[str, tuple[str, ...]]] = [(curve[1], (curve[2],))] if curve else []
        readings += [("product", pair) for pair in splits]
        known = [(kind, names) for kind, names in readings if set(names) <= set(by_text)]
        if not known:
            raise unknown("curve or product of predictors", label, (f"curve({n})" for n in by_text))
        kind, names = known[0]
        terms.append(make_term(kind, tuple(by_text[name] for name in names), encoding, rows))
    return [term for term in terms if term]


def is_lognormal(y: Array, x: Array) -> Array:
    """Whether the logarithm is clearly more normal, by the likelihoods of two regressions."""
    present = x[..., 0] > 0
    positive, n = ((y > 0) | ~present).all(axis=-1), present.sum(axis=-1)
    if not positive.any():
        return np.asarray(positive)
    logs = np.log(np.where(present & (y > 0), y, 1))
    raw, logged = (np.maximum(least_squares(x, each, present).rss, 1e-150) for each in (y, logs))
    return positive & (n * np.log(raw / logged) / 2 - logs.sum(axis=-1) > 5 + 0.02 * n)


def working_outcomes(y: Array, x: Array, kind: str) -> list[tuple[Array, Array]]:
    """Outcomes and weights whose least squares stands for the imputation model.

    A category is split in two, or in a few ways, and each logistic model is made linear near its
    fit.
    """
    present = x[..., 0]
    if kind == "continuous":
        return [(y, present)]
    shares = np.bincount(y[present > 0].astype(int))
    if kind == "nominal":
        splits = [y == level for level in np.argsort(-shares)[:3]]
    else:
        splits = [y > np.abs(np.cumsum(shares) / shares.sum() - 0.5).argmin()]
    found = []
    for split in splits:
        by_row, start = partial(BINOMIAL.by_row, 1.0 * split), np.zeros((len(x), x.shape[-1]))
        start[:, 0] = np.log((np.vecdot(present, split) + 1) / (np.vecdot(present, ~split) + 1))
        objective = index_objective(x, present, by_row, 0.0, 0.1 * np.eye(x.shape[-1]))
        eta = np.matvec(x, newton(objective, start, tolerance=x.shape[-1] / 2).path[-1])
        chance = BINOMIAL.mean(eta).clip(0.01, 0.99)
        variance = BINOMIAL.variance(chance)
        found.append((eta + (split - chance) / variance, variance * present))
    return found


def penalty(rows: Array | int, predictors: int) -> Array:
    """The BIC's price for a column, raised when there are many candidates to choose among."""
    return np.log(np.maximum(rows, 2)) + 2 * np.log(max(predictors * (predictors + 1) / 12, 1))


def _may_have_terms(predictors: list[str], encoding: Encoding) -> list[str]:
    return [name for name in predictors if 0 < len(encoding.columns[name]) <= WIDEST]


def add_terms(
    y: Array,
    weights: Array,
    rows: Array,
    predictors: list[str],
    encoding: Encoding,
    start: list[Term],
    modifier: str | None = None,
) -> list[Term]:
    """The terms to have, for one study's (n, width) encoded rows.

    Given a `modifier`, only its products with other predictors are tried.
    """
    narrow, terms = _may_have_terms(predictors, encoding), list(start)
    owners = [name for name in narrow for _ in encoding.columns[name]]
    hints, price = Hints(rows, encoding.of(narrow), weights), penalty(len(y), len(predictors))
    is_modifier, n = np.array([name == modifier for name in owners]), len(y)
    allowed = True if modifier is None else is_modifier != is_modifier[:, None]
    x = extended(rows.take(encoding.of(predictors), axis=-1), rows, terms)
    fit, make = least_squares(x, y, weights), partial(make_term, encoding=encoding, rows=rows)
    while len(terms) < len(start) + MOST_TERMS and fit.rss > 1e-20 * (y @ y):
        residuals, labels = y - x @ fit.coef, {term.label for term in terms}
        rough = np.triu(hints(residuals) * allowed)
        best = np.flatnonzero(rough > PROMISING * price)
        best = best[np.argsort(-rough.ravel()[best])][: 4 * SHORTLIST]
        pairs = dict.fromkeys(
            (owners[i], owners[j])
            for i, j in zip(*np.divmod(best, len(rough)), strict=True)
            if i <= j
        )
        pairs |= dict.fromkeys((name, name) for name in predictors if f"curve({name})" in labels)
        candidates = []
        for a, b in [pair for pair in pairs if ":".join(map(str, pair)) not in labels][:SHORTLIST]:
            kind = "product" if a != b else "finer" if f"curve({a})" in labels else "curve"
            term = make(kind, (a,) if a == b else (a, b))
            candidates += (
                [term] if term and term.label not in labels and f"{b}:{a}" not in labels else []
            )

        gains = []
        for term in candidates:
            own = term.columns(rows)
            apart = own - x @ (fit.root @ (fit.root.T @ (x.T @ (own * weights[:, None]))))
            added = least_squares(apart, residuals, weights)
            usable = weights @ apart**2 > 1e-8 * weights.sum()
            room = (
                ROWS_A_COLUMN * (x.shape[1] + own.shape[1]) <= n
                and usable.all()
                and not added.aliased.any()
            )
            gains.append(
                n * np.log(fit.rss / max(added.rss, 1e-300)) - price * own.shape[1] if room else 0
            )
        if not gains or max(gains) <= 0:
            break
        terms.append(candidates[int(np.argmax(gains))])
        x = np.hstack([x, terms[-1].columns(rows)])
        fit = least_squares(x, y, weights)
    return terms


def find_terms(
    y: Array,
    kind: str,
    rows: Array,
    predictors: list[str],
    encoding: Encoding,
    given: Iterable[str],
    search: bool,
    modifier: str | None = None,
) -> dict[int, list[Term]]:
    """For (studies, n, width) padded rows: the terms of each study that needs any."""
    present, labels = rows[..., 0] > 0, [label for label in given if label != LOG_SCALE]
    found = {
        study: named_terms(labels, predictors, encoding, rows[study, present[study]])
        for study in (np.flatnonzero(present.any(axis=-1)).tolist() if labels else ())
    }
    if search and (narrow := _may_have_terms(predictors, encoding)):
        x = rows.take(encoding.of(predictors), axis=-1)
        sizes = np.maximum(present.sum(axis=-1), 1)
        for outcome, weights in working_outcomes(y, x, kind):
            promising = [0]  # for one study, `add_terms` begins with the same look
            if len(y) > 1 or found.get(0) or not present.any():
                residuals = outcome - np.matvec(x, least_squares(x, outcome, weights).coef)
                rough = Hints(rows, encoding.of(narrow), weights)(residuals).max(axis=(1, 2))
                price = penalty(sizes, len(predictors))
                promising = np.flatnonzero(rough > PROMISING * price).tolist()
            for study in promising:
                own = slice(np.count_nonzero(present[study]))  # padding comes last
                found[study] = add_terms(
                    outcome[study, own],
                    weights[study, own],
                    rows[study, own],
                    predictors,
                    encoding,
                    found.get(study, []),
                    modifier,
                )
    return {study: terms for study, terms in found.items() if terms}


def bends(terms: list[Term]) -> bool:
    """Whether any is a curve."""
    return any(term.knots is not None for term in terms)


def extended(x: Array, rows: Array, terms: list[Term]) -> Array:
    """x, with the columns of these terms."""
    return np.concatenate([x, *(term.columns(rows) for term in terms)], axis=-1) if terms else x


def term_labels(
    terms: Mapping[str, list[Term]], logged: Mapping[str, bool]
) -> dict[str, list[str]]:
    """What each variable's model has beyond straight lines, for those that have anything."""
    labels = {
        n: [LOG_SCALE] * logged.get(n, False) + [t.label for t in own] for n, own in terms.items()
    }
    return {name: own for name, own in labels.items() if own}
