"""The order in which incomplete variables are visited."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from mdteach.inputs.arguments import Names, name_list
from mdteach.inputs.errors import DataError, listing, unknown
from mdteach.inputs.formulas.expressions import Rule
from mdteach.inputs.variables import Variable


def is_monotone(variables: list[Variable]) -> bool:
    """Whether, from the least to the most incomplete, a gap is followed only by gaps."""
    gaps = sorted((v.gaps for v in variables if v.gaps.any()), key=np.count_nonzero)
    return all((before <= after).all() for before, after in pairwise(gaps))


def visit_order(by_name: dict[str, Variable], names: list[str], visit: Names) -> list[str]:
    """Those that were named, and then the others from the fewest missing values to the most."""
    fewest_first = sorted(names, key=lambda name: by_name[name].gaps.sum())
    if asks_for_monotone(visit) and not is_monotone([by_name[name] for name in names]):
        raise DataError(
            f"The pattern of {listing(fewest_first)} is not monotone. Leave out visit=."
        )
    first = [] if asks_for_monotone(visit) else name_list(visit)
    for name in first:
        if name not in by_name:
            raise unknown("variable", name, by_name)
    return [name for name in dict.fromkeys(first + fewest_first) if name in names]


def after_their_sources(order: list[str], rules: Mapping[str, Rule]) -> list[str]:
    """Move each variable that has a rule to just after the last one that it depends on."""
    sources = {name: sources_of(name, rules) for name in order if name in rules}
    placed = [name for name in order if name not in rules]
    for name in sorted(sources, key=lambda name: len(sources[name])):
        placed.insert(
            max((k + 1 for k, p in enumerate(placed) if p in sources[name]), default=0), name
        )
    return placed


def sources_of(name: str, rules: Mapping[str, Rule], chain: tuple[str, ...] = ()) -> set[str]:
    """Every variable that its rule reads, directly or through other rules."""
    if name in chain:
        raise DataError(f"The rules for {listing(chain)} depend on each other in a circle.")
    reads = rules[name].reads if name in rules else ()
    return set(reads).union(*(sources_of(source, rules, (*chain, name)) for source in reads))


def asks_for_monotone(visit: Names) -> bool:
    """Whether `visit` is that word, and not a list of columns."""
    return isinstance(visit, str) and visit == "monotone"
