"""Multiple imputation by chained equations."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from mdteach.inputs.arguments import Names, Seed, generator, name_list, refuse_unused
from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.survey import Survey, in_domain
from mdteach.inputs.tables import takes_tables
from mdteach.methods.imputation.chained.chains import Chains
from mdteach.methods.imputation.chained.groups import impute_by_group
from mdteach.methods.imputation.imputations import Imputations
from mdteach.methods.imputation.planning.preparing import checked_plan, choose_variables
from mdteach.methods.imputation.planning.rules import derive, read_conditions
from mdteach.methods.imputation.planning.settings import Settings
from mdteach.methods.imputation.planning.survey_design import with_design
from mdteach.methods.imputation.recording import (
    announced,
    check_sizes,
    minding_clusters,
    recorded,
    warn_of_unused_settings,
)


@takes_tables
def mice(
    data: pd.DataFrame,
    *,
    m: int = 20,
    iterations: int = 10,
    method: Any = None,
    predictors: Any = None,
    exclude: Names = None,
    terms: str | Mapping[str, Names] | None = None,
    survival: str | None = None,
    visit: Names = None,
    derived: Mapping[str, str] | None = None,
    conditional: Mapping[str, Any] | None = None,
    by: Names = None,
    subject: str | None = None,
    random: Names = None,
    donors: int = 5,
    survey: Survey | None = None,
    types: Types = None,
    rng: Seed = None,
    n_jobs: int = 1,
) -> Imputations:
    """Fill the gaps m times, drawing each variable in turn from a regression on the others.

    Valid when values are missing at random, and the regressions hold every variable and term that
    the analysis will. For one analysis, `md.mi` sees to that.

    Parameters
    ----------
    m, iterations
        The number of imputations, and of rounds for each. One round is run if more cannot matter.
    method
        By default "pmm.trend" for numbers, "logreg" for two levels, "polyreg" for unordered and
        "polr" for ordered ones. Name another for all the variables that it suits, or give them by
        column: "pmm", "norm", "norm.boot", "pmm.type1", "cart", "rf", "2l.norm", the flawed
        "norm.nob" and "norm.predict", or your own ``function(y, x, x_new, rng)``.
    predictors
        A table from `md.predictor_matrix`, lists by variable, or "auto" to select up to 25,
        with three observed rows for each coefficient.
    exclude
        Columns to carry through untouched, such as a numeric identifier.
    terms
        Where no method is named, curves and products are added as the data call for them. To fix
        them in advance, list them by variable, as ``{"x": ["curve(age)", "age:sex"]}``, or pass {}
        for none. Text such as "arm * month" adds terms in complete variables to every model.
    survival
        For a Cox analysis, its outcome: ``"Surv(time, dead)"``. The event and the Nelson-Aalen
        cumulative hazard then predict the missing values, in place of the time.
    visit
        The variables to impute first; by default the least incomplete. "monotone" makes one pass,
        in which each is predicted from those before it.
    derived
        Variables to compute, not impute: ``{"BMI": "weight / height ** 2"}``.
    conditional
        Items to impute only where they apply: ``{"packs": "smokes == 'yes'"}``. Elsewhere a missing
        value stays, or takes the value in ``("smokes == 'yes'", 0)``.
    by
        Impute separately within the levels of these complete columns.
    subject, random
        For long data: whose each row is, and the columns with random slopes. Every default
        method then has random effects, and a subject's traits are imputed once for the subject.
    survey
        A design: see `md.Survey`. It helps to impute, and `imp.fit` then uses it. Only the rows
        of its domain are kept.
    donors
        How many of the closest rows matching picks among.
    rng, n_jobs
        A seed or generator, and the number of joblib workers, which never changes the result.

    Examples
    --------
    >>> import mdteach as md
    >>> imp = md.mice(md.datasets.growth(), m=5, rng=1)
    >>> imp.methods
    {'genital': 'polr', 'hair': 'polr', 'volume': 'pmm.trend'}
    >>> int(imp[0].isna().sum().sum())
    0
    """
    studies, rules = derive(Studies.of(data, types), derived)
    studies, design = in_domain(studies, survey)
    conditions, groups = read_conditions(studies, conditional), name_list(by)
    settings = Settings(
        method, predictors, visit, iterations, donors, subject, random, rules, conditions
    )
    if isinstance(terms, Mapping):
        settings, terms = replace(settings, terms=terms), None
    aside = [*name_list(exclude), *name_list(subject), *groups]
    if survey is not None and (groups or subject is not None):
        raise DataError("A survey's design gives the groups. Leave out by= and subject=.")
    settings, from_design = with_design(settings, design)
    if settings.subject is None:
        refuse_unused("Without subject= no slope can vary", random=bool(name_list(random)))
    aside += survey.columns if survey else []
    studies, variables, events = choose_variables(studies, aside, terms, survival, from_design)
    check_sizes(variables, m, iterations, donors)
    frame, stream = studies.columns.copy(deep=False), generator(rng)

    def impute(part: Studies) -> Imputations:
        plan = checked_plan(part, variables, settings)  # for each variable, a model and its place
        chains = Chains(plan)
        draws = chains.run(m, stream, n_jobs)  # m times over, visit each variable in turn
        return recorded(frame, chains, draws)

    found = impute_by_group(studies, groups, impute) if groups else impute(studies)
    found = replace(found, settings=settings)
    warn_of_unused_settings(found)
    return announced(minding_clusters(found), events)
