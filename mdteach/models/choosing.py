"""From a user's formula, data and options to the analysis that they describe."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from mdteach.inputs.arguments import one_of
from mdteach.inputs.errors import DataError
from mdteach.inputs.formulas.formula import Formula, parse
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.survey import Survey, SurveyDesign, in_domain
from mdteach.models.analysis import Analysis
from mdteach.models.cox import Cox
from mdteach.models.from_statsmodels import FromStatsmodels
from mdteach.models.linear import Linear
from mdteach.models.logistic import Logistic
from mdteach.models.model import Model
from mdteach.models.multinomial import Multinomial
from mdteach.models.negative_binomial import NegativeBinomial
from mdteach.models.ordinal import Ordinal
from mdteach.models.poisson import Poisson
from mdteach.numerics.links import Link

# A name, a statsmodels class or family, or a Model.
FamilyChoice = str | Callable[..., Any] | Model | None
MODELS: dict[str, Model] = {
    "gaussian": Linear(),
    "binomial": Logistic(),
    "poisson": Poisson(),
    "negbin": NegativeBinomial(),
    "ordinal": Ordinal(),
    "multinomial": Multinomial(),
}


def set_up(
    formula: str | Formula,
    data: pd.DataFrame | Studies,
    family: FamilyChoice = None,
    se: str | None = None,
    types: Types = None,
    other_errors: Collection[str] = (),
    survey: Survey | SurveyDesign | None = None,
) -> Analysis:
    """Read what every estimator is given. `other_errors` are the method's own kinds of `se`."""
    studies, design = in_domain(Studies.of(data, types), survey)
    parsed = parse(formula, studies.names, design.survey.columns if design else ())
    model = choose_model(family, parsed)
    if se is not None:
        one_of("kind of standard error", se, ["robust", "model", "sandwich", *other_errors])
    if design is not None and se not in (None, "robust"):
        raise DataError("A survey's standard errors come from its design. Leave out se=.")
    if any(parsed.outcome in term for term in parsed.terms):
        raise DataError(f"{parsed.outcome.text!r} is on both sides of the formula. Keep it on one.")
    if parsed.strata and not model.takes_strata:
        raise DataError("strata() belongs in a Cox model. Here, write C() in its place.")
    if parsed.offsets and not model.takes_offset:
        raise DataError(f"The {model.name} model takes no offset.")
    if model.absorbs_intercept and parsed.terms[0]:
        parsed = replace(parsed, terms=((), *parsed.terms))
    analysis = Analysis.of(parsed, studies, model, se or model.default_se)
    return analysis if design is None else replace(analysis, se="sandwich", survey=design)


def choose_model(family: Any, formula: Formula) -> Model:
    """By default a Cox model for a Surv() outcome, and otherwise a linear one."""
    if family is None:
        return Cox() if formula.outcome.calls("Surv") else Linear()
    if isinstance(family, Model):
        return family
    if not isinstance(family, str):
        import statsmodels.api as sm
        from statsmodels.base.model import Model as Theirs

        if isinstance(family, sm.families.Family):
            kind, link = type(family).__name__, type(family.link).__name__.lower()
            ways = Link(family.link, family.link.inverse, family.link.inverse_deriv)
            make = partial(sm.GLM, family=family)
            return FromStatsmodels(make, f"{kind} ({link} link)", link in ("log", "logit"), ways)
        given = family.func if isinstance(family, partial) else family
        if isinstance(given, type) and issubclass(given, Theirs):
            return FromStatsmodels(family, given.__name__)
    one_of("family", family, MODELS)
    return MODELS[family]
