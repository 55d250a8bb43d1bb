"""A scenario made from a user's own data, to ask which method works on data like theirs."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from mdteach.datasets.case_study import Sample, chance
from mdteach.inputs.arguments import Names, Seed, generator, name_list, whole_number
from mdteach.inputs.columns import repeated_identifier
from mdteach.inputs.errors import DataError, DataWarning
from mdteach.inputs.studies import MAX_ROWS, Types
from mdteach.inputs.tables import takes_tables
from mdteach.inputs.variables import Variable
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.imputation.chained.flexible import Term, extended, find_terms
from mdteach.methods.imputation.chained.state import Encoding
from mdteach.methods.imputation.mice import mice
from mdteach.models.choosing import FamilyChoice, set_up
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.glm import BINOMIAL, solve_quasi
from mdteach.simulation.scenario import StackedScenario

COPIES, POPULATION_ROWS = 5, 2_500
ASSUMES = (
    "These studies are resampled from your data, completed by trees, with values that are missing "
    "at random. That is assumed: no data can test it."
)


@takes_tables
def from_data(
    formula: str,
    data: pd.DataFrame,
    *,
    auxiliary: Names = None,
    family: FamilyChoice = None,
    n: int | None = None,
    types: Types = None,
    rng: Seed = None,
) -> StackedScenario:
    """Studies like yours, in which the truth is known.

    The missing values are filled several times by trees, which assume no line, curve or density,
    and so share the assumptions of no default method. That is the population, and the formula's fit
    to it is the truth. Each study resamples its rows, and loses values as a flexible logistic model
    of your missing values predicts from what is observed. So the values are missing at random by
    construction: this shows which methods work if yours are, and cannot show whether they are.

    Parameters
    ----------
    formula, data, auxiliary, family, types
        As for `md.mi`. The rows must be independent. Give the methods the same `family`.
    n
        The rows in each study, if not as many as you have.

    Examples
    --------
    >>> import mdteach as md
    >>> scenario = from_data("income ~ 1", md.datasets.income(), auxiliary=["educ", "age"], rng=1)
    >>> study = md.simulate(scenario, {"Listwise": md.listwise}, reps=200, rng=1)
    >>> bool(study.table["bias"].item() < -1)
    True
    """
    analysis, stream = set_up(formula, data, family, None, types), generator(rng)
    studies, rows = analysis.studies, analysis.studies.rows if n is None else n
    whole_number("n", rows, 2, MAX_ROWS)
    if name := repeated_identifier(studies):
        raise DataError(
            f"{name!r} repeats, and rows are resampled one by one. Use md.to_wide first."
        )
    variables = [
        studies[v] for v in dict.fromkeys(analysis.formula.variables + name_list(auxiliary))
    ]
    own = pd.DataFrame({variable.name: variable.series() for variable in variables})
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        kinds = {v.name: "continuous" for v in variables if v.kind == "continuous"}
        copies = max(COPIES, min(50, POPULATION_ROWS // len(own)))
        population = pd.concat(
            mice(own, method="cart", m=copies, types=kinds, rng=stream), ignore_index=True
        )
    truth = listwise(analysis.formula.text, population, family=family).params
    codes = {
        n: c.cat.codes.to_numpy(float) if c.dtype == "category" else c.to_numpy()
        for n, c in population.items()
    }
    models = _models_of_gaps(variables)

    def draw(rng: np.random.Generator, count: int) -> Sample:
        picked = rng.integers(len(population), size=count * rows)
        known, gaps = {name: values[picked] for name, values in codes.items()}, {}
        for name, model in models.items():
            gaps[name] = chance(rng, model.chances(known))
            known |= _as_known(name, known[name], gaps[name])
        columns = population.take(picked).reset_index(drop=True).items()
        return Sample({n: c if c.dtype == "category" else c.to_numpy() for n, c in columns}, gaps)

    scenario = StackedScenario(
        draw, analysis.formula.text, truth, name="Data like yours", rows=rows
    )
    scenario.notes = (ASSUMES,)
    return scenario


@dataclass(frozen=True)
class _Gaps:
    """One variable's chance of a gap, given the complete ones and what was seen of earlier ones."""

    encoding: Encoding
    terms: list[Term]
    coef: Array

    def chances(self, known: dict[str, Array]) -> Array:
        names, size = list(self.encoding.columns), len(next(iter(known.values())))
        parts = [self.encoding.encode(name, known[name][None, None])[0, 0] for name in names]
        rows = np.column_stack([np.ones(size), *parts])
        return expit(extended(rows, rows, self.terms) @ self.coef)


def _models_of_gaps(variables: list[Variable]) -> dict[str, _Gaps]:
    known, models = [v for v in variables if not v.gaps.any()], {}
    for variable in sorted((v for v in variables if v.gaps.any()), key=lambda v: v.gaps.sum()):
        missing = 1.0 * variable.gaps
        encoding = Encoding(known, missing.shape)
        rows, names = encoding.observed[:, 0, :-1], [v.name for v in known]
        terms = find_terms(missing, "binary", rows, names, encoding, (), True).get(0, [])
        coef = solve_quasi(
            extended(rows, rows, terms), missing, np.ones_like(missing), BINOMIAL, ridge=0.01
        )[0]
        models[variable.name] = _Gaps(encoding, terms, coef[0])
        _, flag = _as_known(variable.name, variable.values, variable.gaps).items()
        known += [variable, Variable(*flag)]
    return models


def _as_known(name: str, values: Array, gaps: Array) -> dict[str, Array]:
    """What a later gap may depend on, if it is to be at random: the value if seen, and the gap."""
    return {name: np.where(gaps, np.nan, values), f"(missing {name})": 1.0 * gaps}
