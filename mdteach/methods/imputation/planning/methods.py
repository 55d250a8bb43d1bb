"""Choose each variable's imputation method, and give it its options."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from mdteach.inputs.arguments import name_list, one_of
from mdteach.inputs.errors import DataError, listing, unknown
from mdteach.inputs.repeated.visits import numbered
from mdteach.inputs.studies import Studies
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.imputers import BY_KIND, IMPUTERS, ImputationMethod, one_at_a_time
from mdteach.methods.imputation.imputers.trend import Possible
from mdteach.methods.imputation.imputers.two_level import once_a_subject
from mdteach.methods.imputation.planning.predictors import select
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.numerics.arrays import Array


def choose_methods(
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
        methods[name] = label, imputer = _imputer(
            named_method(name, variable, options.method) or default
        )
        if variable.kind not in imputer.kinds:
            raise DataError(
                f"{name!r} is {variable.kind}, which {label} cannot impute. Use "
                f"{BY_KIND[variable.kind]}, or change its type with types=."
            )
    return methods


def named_method(name: str, variable: Variable, method: Any) -> Any:
    """The method that the user chose for a variable, if any."""
    if isinstance(method, Mapping):
        return method.get(name)
    if method is None or variable.kind not in _imputer(method)[1].kinds:
        return None
    # Matching can impute a category, but is not the better way unless asked for by column.
    return None if "pmm" in str(method) and variable.kind != "continuous" else method


def random_slopes(variable: Variable, predictors: list[Variable], options: Settings) -> list[str]:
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


def with_options(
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
