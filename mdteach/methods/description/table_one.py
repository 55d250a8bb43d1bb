"""The first table of a paper: who was studied, by group."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names, name_list, refuse_unused
from mdteach.inputs.columns import usable_variables
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.survey import Survey, SurveyDesign, in_domain
from mdteach.inputs.tables import takes_tables
from mdteach.inputs.variables import Variable
from mdteach.methods.imputation.imputations import Imputations
from mdteach.numerics.arrays import Array
from mdteach.results.display import Shown, Summary, to_precision

ALL, MOST_GROUPS = "All", 20
STATISTICS = ["count", "share", "mean", "sd", "q1", "median", "q3", "missing"]


@dataclass(frozen=True, repr=False, eq=False)
class TableOne(Shown):
    """`table` has a row for each variable, level and group. A number's level is empty.

    It holds a level's `count` and `share`; a number's `count`, `mean`, `sd`, `q1`, `median` and
    `q3`; and how many rows of the group were `missing` the variable.
    """

    table: pd.DataFrame
    sizes: dict[str, float]
    medians: tuple[str, ...]
    notes: tuple[str, ...]
    imputed: tuple[str, ...] = ()

    def summary(self) -> Summary:
        """A table to read."""
        labels, cells = [], []
        for name, own in self.table.groupby("variable", sort=False):
            for label, row in self._rows(name, own.droplevel("variable")):
                labels.append(label)
                cells.append(row)
        headings = [f"{group} (n = {size:,.0f})" for group, size in self.sizes.items()]
        return Summary("Participants", pd.DataFrame(cells, labels, headings), self.notes)

    def _rows(self, name: str, own: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
        for level, rows in own.groupby("level", sort=False):
            if rows["share"].notna().any():
                yield f"{name}: {level}", _counts(rows["count"], rows["share"])
                continue
            centre = "median (quartiles)" if name in self.medians else "mean (SD)"
            form = "{median} ({q1} to {q3})" if name in self.medians else "{mean} ({sd})"
            scale = rows["sd"].iloc[0]
            written = rows.map(
                lambda v, scale=scale: "-" if np.isnan(v) else to_precision(v, scale)
            )
            yield f"{name}, {centre}", [form.format(**row) for _, row in written.iterrows()]
        if (missing := rows["missing"]).any():
            shares = missing / np.array(list(self.sizes.values()))
            what = "imputed" if name in self.imputed else "missing"
            yield f"{name}, {what}", _counts(missing, shares)


def _counts(counts: pd.Series, shares: pd.Series) -> list[str]:
    pairs = zip(counts, shares, strict=True)
    return ["-" if np.isnan(share) else f"{n:,.0f} ({share:.1%})" for n, share in pairs]


@takes_tables
def table_one(
    data: pd.DataFrame | Imputations,
    by: str | None = None,
    columns: Names = None,
    *,
    median: Names = None,
    survey: Survey | None = None,
    types: Types = None,
) -> TableOne:
    """Describe each variable in everyone and in each group, with the number of its missing values.

    Parameters
    ----------
    data
        A data frame, or imputations. Those are described one by one, and the results averaged.
    by
        The column of groups.
    columns
        The variables to describe. By default, all.
    median
        Numbers to describe by their median and quartiles, in place of their mean and SD.
    survey, types
        As for `md.listwise`. Counts are then of the sample, and all else is weighted.

    Examples
    --------
    >>> import mdteach as md
    >>> table = md.table_one(md.datasets.cohort(), by="dead").summary().table
    >>> table.index.tolist()[2:4]
    ['marker, mean (SD)', 'marker, missing']
    """
    imp = data if isinstance(data, Imputations) else None
    if imp is None:
        given, design = in_domain(Studies.of(data, types), survey)
        filled = given
    else:
        refuse_unused("Imputations keep the types that they were made with", types=bool(types))
        given, filled, design = imp.draws.studies, imp.draws.completed(), imp.design(survey)
    weights = np.ones((1, given.rows)) if design is None else _weights(design, filled)
    weights = np.broadcast_to(weights, (filled.count, given.rows))
    groups = {ALL: weights > 0} | ({} if by is None else _groups(filled[by], weights > 0))

    names = [variable.name for variable in _variables(given, columns, by, design)]
    if wrong := [n for n in name_list(median) if n not in names or given[n].kind != "continuous"]:
        raise DataError(f"median= names {listing(wrong)}, which is not a number in this table.")
    rows = {
        (name, level, group): statistics
        for name in names
        for level, by_group in _describe(filled[name], given[name].gaps, groups, weights).items()
        for group, statistics in by_group.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(columns=STATISTICS)
    notes = ["Percentages of a level are among those whose value is known."]
    if imp is not None:
        notes = [f"Averaged over {len(imp)} imputations."]
    if design is not None:
        notes.append(f"Counts are of the sample. All else is weighted ({design.in_prose}).")
    return TableOne(
        table.rename_axis(["variable", "level", "group"]),
        {group: rows.sum(axis=-1).mean() for group, rows in groups.items()},
        tuple(name_list(median)),
        tuple(notes),
        tuple(imp.draws.values) if imp else (),
    )


def _weights(design: SurveyDesign, filled: Studies) -> Array:
    in_domain(filled.origin or filled, design)  # refuses weights that are missing
    return np.nan_to_num(design.weights_in(filled))


def _variables(
    studies: Studies, columns: Names, by: str | None, design: SurveyDesign | None
) -> list[Variable]:
    aside = [*name_list(by), *(design.survey.columns if design else ())]
    return usable_variables(studies, columns, aside)


def _groups(by: Variable, counted: Array) -> dict[str, Array]:
    if (count := len(np.unique(by.values[~by.gaps]))) > MOST_GROUPS:
        raise DataError(f"{by.name!r} makes {count:,} groups, and the limit is {MOST_GROUPS}.")
    coded = by.as_levels()
    groups = {
        f"{by.name} {level}" if by.levels is None or level == ALL else str(level): coded.values == k
        for k, level in enumerate(coded.levels or ())
    }
    groups[f"{by.name} missing"] = by.gaps
    return {name: rows & counted for name, rows in groups.items() if (rows & counted).any()}


def _describe(
    variable: Variable, were_gaps: Array, groups: dict[str, Array], weights: Array
) -> dict[str, dict[str, dict[str, float]]]:
    """By level and group, the mean over the completed data sets of each statistic."""
    coded = variable if variable.kind == "continuous" else variable.as_levels()
    found: dict[str, dict[str, dict[str, float]]] = {}
    for group, rows in groups.items():
        known, missing = rows & ~coded.gaps, (rows & were_gaps).sum(axis=-1).mean()
        parts = [(v[k], w[k]) for v, w, k in zip(coded.values, weights, known, strict=True)]
        for code, level in enumerate(coded.levels or [""]):
            each = [
                _of_level(values == code, w) if coded.levels else _of_number(values, w)
                for values, w in parts
                if len(values)
            ]
            means = pd.DataFrame(each).mean().to_dict()
            found.setdefault(str(level), {})[group] = means | {"missing": missing}
    return found


def _of_level(flags: Array, weights: Array) -> dict[str, float]:
    return {"count": flags.sum(), "share": np.average(flags, weights=weights)}


def _of_number(values: Array, weights: Array) -> dict[str, float]:
    n, mean = len(values), np.average(values, weights=weights)
    variance = np.average((values - mean) ** 2, weights=weights) * (
        n / (n - 1) if n > 1 else np.nan
    )
    weighted = {"weights": weights, "method": "inverted_cdf"} if np.ptp(weights) else {}
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75], **weighted)  # type: ignore[call-overload]
    return {"count": n, "mean": mean, "sd": np.sqrt(variance), "q1": q1, "median": median, "q3": q3}
