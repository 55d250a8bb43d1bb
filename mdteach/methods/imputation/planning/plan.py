"""Decide, before any work, how each incomplete variable will be imputed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mdteach.inputs.arguments import name_list
from mdteach.inputs.columns import check_width
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.formulas.expressions import Rule
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.draws import positions
from mdteach.methods.imputation.imputers import IMPUTERS
from mdteach.methods.imputation.planning.methods import (
    choose_methods,
    named_method,
    random_slopes,
    with_options,
)
from mdteach.methods.imputation.planning.order import (
    after_their_sources,
    asks_for_monotone,
    sources_of,
    visit_order,
)
from mdteach.methods.imputation.planning.predictors import read_predictors
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.numerics.arrays import Array
from mdteach.numerics.drawing.shrinkage import has_many_coefficients

MAX_IMPUTED_PARAMETERS = 100_000  # of one multinomial model
DERIVED = "derived"
WEIGHT = "(sampling weight)"  # the name of a survey's weight, as a predictor


@dataclass(frozen=True)
class Target:
    """One variable to fill, and how."""

    variable: Variable
    method: str
    predictors: list[str]
    usable: Array  # the rows to learn from
    impute: Callable[..., Any] | None = None  # None if derived
    rule: Rule | None = None  # its derivation, or the condition under which it applies
    terms: tuple[str, ...] = ()  # curves and products that its model must have
    searches: bool = False  # for any others that the data show
    slopes: tuple[str, ...] = ()  # the predictors whose slopes vary between clusters
    takes_products: bool = False  # as for `ImputationMethod`
    logit: str = ""
    modifier: str | None = None  # a predictor whose products it is checked for, but not given
    two_level: bool = False

    def has_many_coefficients(self, columns: int) -> bool:
        """Whether it is a category whose model, given this many columns, is to be shrunk."""
        ordered = self.logit == "ordered"
        if self.two_level:  # the clusters' means and effects join the columns
            columns += columns - 1 + (1 if ordered else self.levels - 1)
        return bool(self.logit) and has_many_coefficients(self.levels, columns, ordered)

    @cached_property
    def known(self) -> Array:
        """The positions of the rows to learn from, padded."""
        return positions(self.usable)

    @cached_property
    def wanted(self) -> Array:
        """The positions of the missing values, padded."""
        return positions(self.variable.gaps)

    @cached_property
    def choices(self) -> Array | None:
        """The values that a categorical variable may take."""
        return (
            None
            if self.variable.kind == "continuous"
            else np.unique(self.variable.values[self.usable])
        )

    @property
    def levels(self) -> int:
        """How many there are."""
        return 0 if self.choices is None else len(self.choices)

    @cached_property
    def y(self) -> Array:
        """The observed values or their positions among `choices`: (studies, 1, known)."""
        values = self.variable.values
        coded = values if self.choices is None else np.searchsorted(self.choices, values)
        padded = np.pad(coded, [(0, 0), (0, 1)]).astype(float)
        return np.take_along_axis(padded, self.known, axis=-1)[:, None]


@dataclass(frozen=True)
class Plan:
    """The variables of the imputation model, and its targets in the order of their visits."""

    studies: Studies
    variables: list[Variable]
    targets: list[Target]
    iterations: int
    events: list[str] = field(default_factory=list)  # whatever was dropped or changed
    learns_from: int | None = None
    clustered: bool = False  # whether its methods know whose each row is

    @property
    def flaw(self) -> str:
        """What is wrong with the first flawed method that is used."""
        flawed = [
            t.method for t in self.targets if t.method in IMPUTERS and IMPUTERS[t.method].flaw
        ]
        return f"with {flawed[0]}, {IMPUTERS[flawed[0]].flaw}" if flawed else ""


def make_plan(studies: Studies, variables: list[Variable], options: Settings) -> Plan:
    """Choose each target's method and predictors, and check that they can work."""
    by_name, rules = {v.name: v for v in variables}, {**options.conditions, **options.derived}
    check_width(variables)
    methods, predictors = (
        choose_methods(by_name, options),
        read_predictors(options.predictors, variables),
    )
    order = after_their_sources(visit_order(by_name, list(methods), options.visit), rules)
    unfilled = {name for name in predictors if name not in methods}
    targets, events = [], []
    for k, name in enumerate(order):
        variable, rule = by_name[name], rules.get(name)
        # Nothing that is computed from a variable, or that hangs on it, may feed back into it.
        chosen = (
            []
            if name in options.derived
            else [p for p in predictors[name] if name not in sources_of(p, rules)]
        )
        chosen = (
            [p for p in chosen if p not in order[k:]]
            if asks_for_monotone(options.visit)
            else chosen
        )
        if blocked := unfilled & {*chosen, *(rule.reads if rule else ())}:
            raise DataError(
                f"{listing(sorted(blocked))} has missing values and is not imputed, so it cannot "
                f"predict {name!r}. Impute it, or name it in exclude=."
            )
        usable = ~variable.gaps & (
            rule.values(studies) == 1 if rule and name not in options.derived else True
        )
        usable[:, options.learns_from or studies.rows :] = False
        if name in options.derived:
            targets.append(Target(variable, DERIVED, [], usable, rule=rule))
            continue
        _check_size(studies, variable, usable, [by_name[p] for p in chosen])
        label, imputer = methods[name]
        if "donors" in imputer.options and (fewest := usable.sum(axis=-1).min()) < options.donors:
            events.append(
                f"{name!r} has only {fewest} donors, not {options.donors}: all of them were used."
            )
        impute, two_level = with_options(imputer, variable, usable, studies, options, events)
        slopes = (
            tuple(random_slopes(variable, [by_name[p] for p in chosen], options))
            if two_level
            else ()
        )
        is_default = not named_method(name, variable, options.method)
        fixed = name_list((options.terms or {}).get(name))
        terms = tuple(dict.fromkeys([*options.needed.get(name, ()), *fixed]))
        searches = is_default and options.terms is None
        target = Target(variable, label, chosen, usable, impute, rule, terms, searches, slopes)
        # A weighted analysis sees slopes that vary with the weights. A named method misses them.
        is_regression = label in IMPUTERS and "categorical" not in imputer.options
        if WEIGHT in chosen and is_regression and not is_default and options.terms is None:
            target = replace(target, modifier=WEIGHT)
        targets.append(
            replace(
                target,
                takes_products=imputer.takes_products,
                logit=imputer.logit,
                two_level=two_level,
            )
        )
    feeds_back = any(p in order[k:] for k, target in enumerate(targets) for p in target.predictors)
    rounds = options.iterations if feeds_back else 1
    return Plan(
        studies,
        variables,
        targets,
        rounds,
        events,
        options.learns_from,
        options.subject is not None,
    )


def _check_size(
    studies: Studies, variable: Variable, usable: Array, predictors: list[Variable]
) -> None:
    size, counts = 1 + sum(v.width for v in predictors), usable.sum(axis=-1)
    studies.refuse(
        counts <= size,
        lambda study: (
            f"Too few rows: the model that imputes {variable.name!r} has {size} coefficients, and "
            f"it is observed in {counts[study]} rows. Give it fewer predictors, as "
            "predictors='auto' does."
        ),
    )
    if variable.kind == "nominal" and size * len(variable.levels or ()) > MAX_IMPUTED_PARAMETERS:
        raise DataError(
            f"{variable.name!r} has too many levels to impute from {size} predictors: the limit is "
            f"{MAX_IMPUTED_PARAMETERS:,} coefficients. Merge levels, or give it fewer predictors."
        )
