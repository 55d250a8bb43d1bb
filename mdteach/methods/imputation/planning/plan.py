"""Decide, before any work, how each incomplete variable will be imputed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from mdteach.inputs.arguments import Names, name_list, one_of
from mdteach.inputs.columns import check_width
from mdteach.inputs.errors import DataError, listing, unknown
from mdteach.inputs.formulas.expressions import Rule
from mdteach.inputs.repeated.visits import numbered
from mdteach.inputs.studies import Studies
from mdteach.inputs.survey import SurveyDesign
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.draws import positions
from mdteach.methods.imputation.imputers import BY_KIND, IMPUTERS, ImputationMethod, one_at_a_time
from mdteach.methods.imputation.imputers.trend import Possible
from mdteach.methods.imputation.imputers.two_level import once_a_subject
from mdteach.methods.imputation.planning.order import (
    after_their_sources,
    asks_for_monotone,
    sources_of,
    visit_order,
)
from mdteach.methods.imputation.planning.predictors import read_predictors, select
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


@dataclass(frozen=True)
class Settings:
    """The choices that `md.mice` and `md.mi` document."""

    method: Any = None
    predictors: Any = None
    visit: Names = None
    iterations: int = 10
    donors: int = 5
    subject: str | None = None
    random: Names = None
    derived: Mapping[str, Rule] = field(default_factory=dict)
    conditions: Mapping[str, Rule] = field(default_factory=dict)
    time: str | None = None  # if each visit had a model of its own
    compatible: bool | None = None
    terms: Mapping[str, Names] | None = None  # by target, in place of a search
    survey: SurveyDesign | None = None
    learns_from: int | None = None  # the number of rows, if later ones are only to be filled
    needed: Mapping[str, list[str]] = field(default_factory=dict)  # by target, whatever else it has


def make_plan(studies: Studies, variables: list[Variable], options: Settings) -> Plan:
    """Choose each target's method and predictors, and check that they can work."""
    by_name, rules = {v.name: v for v in variables}, {**options.conditions, **options.derived}
    check_width(variables)
    methods, predictors = _methods(by_name, options), read_predictors(options.predictors, variables)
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
        impute, two_level = _bind(imputer, variable, usable, studies, options, events)
        slopes = (
            tuple(_slopes(variable, [by_name[p] for p in chosen], options)) if two_level else ()
        )
        is_default = not _named(name, variable, options.method)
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


def _methods(
    by_name: dict[str, Variable], options: Settings
) -> dict[str, tuple[str, ImputationMethod]]:
    """The method of each variable that is to be filled."""
    named = options.method if isinstance(options.method, Mapping) else {}
    for name in (*named, *options.conditions, *(options.terms or ())):
        if name not in by_name:
            raise unknown("variable", name, by_name)
    if options.method is not None and not isinstance(options.method, Mapping):
        _imputer(options.method)
    methods = {}
    for name, variable in by_name.items():
        if not variable.gaps.any() or (name in named and not named[name]):
            continue
        default = f"{'2l.' * bool(options.subject)}{BY_KIND[variable.kind]}"
        methods[name] = label, imputer = _imputer(_named(name, variable, options.method) or default)
        if variable.kind not in imputer.kinds:
            raise DataError(
                f"{name!r} is {variable.kind}, which {label} cannot impute. Use "
                f"{BY_KIND[variable.kind]}, or change its type with types=."
            )
    return methods


def _named(name: str, variable: Variable, method: Any) -> Any:
    """The method that the user chose for a variable, if any."""
    if isinstance(method, Mapping):
        return method.get(name)
    if method is None or variable.kind not in _imputer(method)[1].kinds:
        return None
    # Matching can impute a category, but is not the better way unless asked for by column.
    return None if "pmm" in str(method) and variable.kind != "continuous" else method


def _slopes(variable: Variable, predictors: list[Variable], options: Settings) -> list[str]:
    """If y's slope on x varies between clusters, so does x's slope on y."""
    names = name_list(options.random)
    if variable.name not in names:
        return names
    numbers = [p for p in predictors if p.kind == "continuous" and p.name not in names]
    closest = select([variable, *numbers], most=1).get(variable.name, [])
    return [*(name for name in names if name != variable.name), *closest]


def _imputer(method: Any) -> tuple[str, ImputationMethod]:
    if callable(method):
        return getattr(method, "__name__", "your own"), ImputationMethod(one_at_a_time(method))
    one_of("imputation method", method, IMPUTERS)
    return method, IMPUTERS[method]


def _bind(
    imputer: ImputationMethod,
    variable: Variable,
    usable: Array,
    studies: Studies,
    options: Settings,
    events: list[str],
) -> tuple[Callable[..., Any], bool]:
    """Give a method its options. Also says whether it is then two-level."""
    offered: dict[str, Any] = {
        "donors": options.donors,
        "categorical": variable.kind != "continuous",
    }
    if "possible" in imputer.options:
        offered["possible"] = Possible.of(variable.values[usable])
    if options.subject is None:
        if "clusters" in imputer.options:
            raise DataError(
                "The two-level model needs subject=: the column that says whose each row is."
            )
        return partial(imputer.impute, **{name: offered[name] for name in imputer.options}), False

    who, rows = numbered(studies, options.subject)[0], (usable[0], variable.gaps[0])
    if options.survey is not None:  # its clusters' labels may repeat across strata
        who = np.unique(options.survey.units, return_inverse=True)[1]
    offered["clusters"] = clusters = (who[rows[0]], who[rows[1]])
    pairs = np.unique(np.column_stack([clusters[0], variable.values[0, rows[0]]]), axis=0)
    if len(pairs) == len(np.unique(clusters[0])) < len(clusters[0]):  # a trait of the subject
        if "clusters" in imputer.options:
            imputer = IMPUTERS[BY_KIND[variable.kind]]
            offered["possible"] = Possible.of(pairs[:, 1])
        once = partial(imputer.impute, **{name: offered[name] for name in imputer.options})
        return partial(once_a_subject, once, clusters=clusters), False
    if bad := [name for name in name_list(options.random) if studies[name].levels is not None]:
        raise DataError(f"The random slope {listing(bad)} must be a number.")
    if "clusters" not in imputer.options:
        events.append(
            f"{variable.name!r} was imputed without regard to the other rows of the same "
            f"{options.subject}. To use them, leave out method=."
        )
    bound = partial(imputer.impute, **{name: offered[name] for name in imputer.options})
    return bound, "clusters" in imputer.options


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
