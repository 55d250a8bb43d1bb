"""The design of a complex survey: weights, strata, clusters and a domain."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mdteach.inputs.errors import DataError, joined, listing
from mdteach.inputs.formulas.expressions import Rule, may_meet
from mdteach.inputs.formulas.factors import CannotStack
from mdteach.inputs.studies import Studies, flat
from mdteach.numerics.arrays import Array, sum_by_group

# SAS transport files store 0 as 5.4e-79, which some readers pass on.
NO_WEIGHT = 1e-70


@dataclass(frozen=True, kw_only=True)
class Survey:
    """How a sample was drawn. Pass it as `survey=`, with all the rows of the survey.

    Estimates are weighted, and standard errors come from the spread between the clusters of each
    stratum (Taylor linearisation), as if clusters were drawn with replacement. The degrees of
    freedom are the number of clusters less the number of strata.

    Parameters
    ----------
    weights
        The column of sampling weights. A row whose weight is 0 is left out.
    strata, cluster
        The columns of strata and of primary sampling units. A cluster's label need be unique only
        within its stratum.
    subset
        The domain to analyse, such as ``"Age >= 20 and Sex == 'female'"``. Unlike dropping the
        other rows, this keeps the whole design in the standard errors.

    Examples
    --------
    >>> import mdteach as md
    >>> design = md.Survey(weights="weight", strata="stratum", cluster="psu")
    >>> float(md.listwise("Age ~ 1", md.datasets.survey(), survey=design).df.iloc[0])
    15.0
    """

    weights: str | None = None
    strata: str | None = None
    cluster: str | None = None
    subset: str | None = None

    def __post_init__(self) -> None:
        for part, given in vars(self).items():
            if not isinstance(given, str | None):
                what = "a condition, written as text" if part == "subset" else "a column's name"
                raise DataError(f"A survey's {part}= must be {what}.")
        if not self.columns:
            raise DataError("A survey needs weights=, strata= or cluster=.")

    @property
    def columns(self) -> list[str]:
        """Those that hold the design."""
        return [name for name in (self.weights, self.strata, self.cluster) if name is not None]


@dataclass(frozen=True)
class SurveyDesign:
    """A survey set out on some of its rows. It remembers every cluster, with or without rows."""

    survey: Survey
    weights: Array  # of each row
    units: Array  # numbers each row's cluster
    strata: Array  # numbers each cluster's stratum

    def reads(self, studies: Studies) -> tuple[str, ...]:
        """The variables that define the domain."""
        return () if self.survey.subset is None else Rule(self.survey.subset, studies.names).reads

    def weights_in(self, studies: Studies) -> Array:
        """With a mean of 1, and then 0 where a row is not known to be in the domain."""
        weights, subset = self.weights[None] / self.weights.mean(), self.survey.subset
        if subset is None:
            return weights
        return weights * (Rule(subset, studies.names).values(studies) == 1)

    def deviations(self, influence: Array) -> Array:
        """From (..., rows, p) influences, d for each cluster such that d'd is the covariance."""
        totals, sizes = sum_by_group(influence, self.units, len(self.strata)), self._sizes[:, None]
        means = sum_by_group(totals, self.strata, len(sizes)) / sizes
        return (totals - means[..., self.strata, :]) * np.sqrt(sizes / (sizes - 1))[self.strata]

    def df(self, used: Array) -> Array:
        """Clusters less strata, counting those that hold a row in use: (studies, 1)."""
        clusters = sum_by_group(used[..., None], self.units, len(self.strata)) > 0
        strata = sum_by_group(clusters, self.strata, len(self._sizes)) > 0
        return 1.0 * (clusters.sum(axis=-2) - strata.sum(axis=-2))

    def narrowed(self, subset: str) -> SurveyDesign:
        """The same design, for a domain within this one."""
        both = subset if self.survey.subset is None else f"({self.survey.subset}) and ({subset})"
        return replace(self, survey=replace(self.survey, subset=both))

    @property
    def in_prose(self) -> str:
        """Such as "the weights in 'w', 15 strata and 30 clusters"."""
        survey = self.survey
        parts = [
            survey.weights and f"the weights in {survey.weights!r}",
            survey.strata and f"{len(self._sizes):,} strata",
            survey.cluster and f"{len(self.strata):,} clusters",
        ]
        domain = f", in the domain {survey.subset}" if survey.subset else ""
        return joined(filter(None, parts)) + domain

    @property
    def _sizes(self) -> Array:
        return np.bincount(self.strata)


def in_domain(
    studies: Studies, survey: Survey | SurveyDesign | None
) -> tuple[Studies, SurveyDesign | None]:
    """The rows that have a weight and may be in the domain, and their design."""
    if survey is None:
        return studies, None
    if not isinstance(survey, Survey | SurveyDesign):
        raise DataError("survey= takes a design, such as md.Survey(weights='w', cluster='psu').")
    if studies.simulated:
        raise CannotStack("Each survey has a design of its own.")
    design = survey if isinstance(survey, SurveyDesign) else read_design(studies, survey)
    subset, name = design.survey.subset, design.survey.weights
    kept = (design.weights != 0) & (True if subset is None else may_meet(subset, studies))
    if unknown := np.isnan(design.weights[kept]).sum():
        raise DataError(
            f"The weight {name!r} is missing in {unknown:,} rows. If they were not in this part of "
            f"the survey, their weight is 0: data.fillna({{{name!r}: 0}})."
        )
    if not kept.any():
        raise DataError(f"The weight {name!r} is 0 in every row that would be analysed.")
    if kept.all():
        return studies, design
    taken = replace(design, weights=design.weights[kept], units=design.units[kept])
    return studies.within(kept), taken


def read_design(studies: Studies, survey: Survey) -> SurveyDesign:
    """Check the design's columns, as they were given and not as they may have been imputed."""
    given = studies.origin or studies
    rows = np.arange(given.rows)
    stratum, labels = (
        (0 * rows, pd.Index([""])) if survey.strata is None else _codes(given, survey.strata)
    )
    cluster = rows if survey.cluster is None else _codes(given, survey.cluster)[0]
    pairs, units = np.unique(stratum * len(rows) + cluster, return_inverse=True)
    strata = pairs // len(rows)
    if (alone := np.bincount(strata) == 1).any():
        unit = "row" if survey.cluster is None else "cluster"
        where = "The survey" if survey.strata is None else f"The stratum {listing(labels[alone])}"
        raise DataError(
            f"{where} has only one {unit}, which cannot show how {unit}s vary. If you dropped "
            "rows, keep them and use subset=. Otherwise merge it with a like stratum."
        )
    return SurveyDesign(survey, _weights(given, survey.weights), units, strata)


def _codes(studies: Studies, name: str) -> tuple[Array, pd.Index]:
    codes, labels = pd.factorize(flat(studies.column(name)))
    if lacking := (codes < 0).sum():
        raise DataError(
            f"{name!r} is missing in {lacking:,} rows. Every row needs its place in the design: "
            "fill it in, or drop rows that were never part of the survey."
        )
    return codes, labels


def _weights(studies: Studies, name: str | None) -> Array:
    if name is None:
        return np.ones(studies.rows)
    studies.column(name)
    variable = studies.convert(name)
    if variable.levels is not None or (variable.values < 0).any():
        raise DataError(f"The weights in {name!r} must be numbers, and not below 0.")
    return np.where(variable.values[0] < NO_WEIGHT, 0.0, variable.values[0])
