"""How some imputations were made, in the words of a methods section."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from mdteach.inputs.arguments import name_list
from mdteach.inputs.errors import joined
from mdteach.methods.imputation.chained.flexible import KNOTS, LOG_SCALE
from mdteach.methods.imputation.planning.plan import WEIGHT
from mdteach.methods.imputation.planning.survey_design import CLUSTER, STRATUM

if TYPE_CHECKING:
    from mdteach.methods.imputation.imputations import Imputations

IN_WORDS = {
    "pmm": "predictive mean matching",
    "pmm.type1": "type 1 predictive mean matching",
    "pmm.trend": "predictive mean matching, following the trend where no donor was close",
    "norm": "Bayesian linear regression",
    "norm.boot": "bootstrapped linear regression",
    "logreg": "logistic regression",
    "polyreg": "multinomial logistic regression",
    "polr": "proportional-odds regression",
    "cart": "classification and regression trees",
    "rf": "random forests",
    "2l.norm": "a linear mixed model",
    "derived": "calculation from other variables",
}
# The predictors that the library adds.
ADDED = {
    "(event)": "the event indicator",
    "(cumulative hazard)": "the Nelson-Aalen cumulative hazard",
    WEIGHT: "the sampling weight",
    STRATUM: "the stratum",
    CLUSTER: "the cluster",
    "(weight):Intercept": "the weight",
}


def sentences(imp: Imputations) -> Iterator[str]:
    """The method and the predictors of each variable."""
    groups: dict[str, list[str]] = {}
    place = {name: k for k, name in enumerate(imp.data)}
    for name in sorted(imp.methods, key=lambda name: place.get(name, len(place))):
        plain, _, suited = imp.methods[name].partition(", ")
        how = IN_WORDS.get(plain) or IN_WORDS.get(plain.removeprefix("2l."), plain)
        how += ", with random effects" * (plain.startswith("2l.") and plain not in IN_WORDS)
        how += ", made compatible with the analysis model" if suited else ""
        groups.setdefault(how, []).append(name)
    for how, names in groups.items():
        yield f"Missing values in {joined(names)} were imputed by {how}."

    used = {name: row for name, row in (imp.used or {}).items() if imp.methods[name] != "derived"}
    held = list(dict.fromkeys(p for name, row in used.items() for p in (*row, name)))
    if len(used) > 1 and all({name, *row} == set(held) for name, row in used.items()):
        rest = _predictors(name for name in held if name not in used)
        others = "others" if len(used) > 2 else "other"
        yield f"Each was predicted from the {others}{rest and f', and from {rest}'}."
    else:
        for name, row in used.items():
            yield f"The imputation model for {name} used {_predictors(row) or 'no predictors'}."
    if shrunk := [name for name in imp.methods if name in imp.shrunk]:
        yield (
            f"The many coefficients for {joined(shrunk)} had a normal prior, with a variance for "
            "each predictor that was estimated from the data, and were drawn by a weighted "
            "Bayesian bootstrap."
        )
    chosen = "" if imp.settings.terms is not None else ", after a search by BIC"
    for name, terms in added_terms(imp):
        yield f"The model for {name} also had {terms}{chosen}."
    if imp.settings.subject and any(method.startswith("2l.") for method in imp.methods.values()):
        slopes = (
            f", with random slopes for {joined(s)}" if (s := name_list(imp.settings.random)) else ""
        )
        yield f"Rows were clustered by {imp.settings.subject}{slopes}."
    yield from imp.reasons
    if imp.grouped and imp.settings.time is None:
        yield f"Imputation was done within the levels of {joined(imp.grouped)}."
    if (rounds := imp.draws.rounds) > 1:
        yield f"Each chain of imputations ran for {rounds} iterations."


def added_terms(imp: Imputations) -> Iterator[tuple[str, str]]:
    """Each variable whose model is more than straight lines, and what it has, in words."""
    # A colon divides a product, unless it is part of a name.
    whole = {str(p) for p in (*imp.variables, *imp.data) if ":" in str(p)}
    factor = "|".join([*map(re.escape, sorted(whole, key=len, reverse=True)), "[^:]+"])
    for name, labels in imp.terms.items():
        products = [
            " × ".join(_predictors([each]) for each in re.findall(factor, label))
            for label in labels
            if not _bend(label)
        ]
        parts = list(dict.fromkeys(filter(None, map(_bend, labels))))
        if products:
            parts.append(f"the product{'s' * (len(products) > 1)} {joined(products)}")
        yield name, joined(parts)


def _bend(label: str) -> str:
    """A scale or a curve, in words. A product has none."""
    kind, _, rest = label.partition("(")
    if kind in KNOTS and rest.endswith(")"):
        return f"a natural spline in {_predictors([rest[:-1]])}"
    return "a log scale" * (label == LOG_SCALE)


def _predictors(names: Iterable[str]) -> str:
    return joined(
        ADDED.get(name, name.replace("(weight):", "weight times ")) for name in map(str, names)
    )
