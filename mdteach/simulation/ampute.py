"""Delete values from a data frame under a chosen mechanism."""

import numpy as np
import pandas as pd
from scipy.special import expit

from mdteach.datasets.case_study import chance
from mdteach.datasets.trial import after_leaving
from mdteach.inputs.arguments import (
    Names,
    Seed,
    generator,
    name_list,
    number,
    one_of,
    warn_of_unused,
)
from mdteach.inputs.errors import DataError, listing
from mdteach.inputs.repeated.visits import ordered_visits
from mdteach.inputs.studies import Studies
from mdteach.inputs.tables import takes_tables
from mdteach.numerics.arrays import Array, standardise
from mdteach.numerics.shares import intercept_for_share

MECHANISMS = ("MCAR", "MAR", "MNAR")


@takes_tables
def ampute(
    data: pd.DataFrame,
    columns: Names,
    *,
    mechanism: str = "MCAR",
    share: float = 0.3,
    by: Names = None,
    strength: float = 1.5,
    subject: str | None = None,
    time: str | None = None,
    rng: Seed = None,
) -> pd.DataFrame:
    """Return a copy of `data` in which `columns` go missing together in some rows.

    A row loses its values with probability expit(a + strength z), where z is the standardised
    sum of the standardised variables that drive missingness, and a gives the wanted `share`.

    Parameters
    ----------
    mechanism
        "MCAR": nothing drives missingness. "MAR": the columns in `by` do. "MNAR": the deleted
        values do, with any in `by`.
    share
        The expected share of rows that lose values or, for dropout, of subjects who leave.
    strength
        The log odds ratio for one SD of z. If negative, low values go missing.
    subject, time
        Give both to make dropout in long data: the first visit is kept, and once a visit is
        missed so are all later ones. "MAR" then looks at the visit before (at `columns`, unless
        `by` is given), and "MNAR" at the visit that is missed.

    Examples
    --------
    >>> import mdteach as md
    >>> full = md.datasets.nhanes(complete=True)
    >>> df = md.ampute(full, "BMI", mechanism="MAR", by="Age", share=0.4, rng=1)
    >>> round(float(df["BMI"].isna().mean()), 1)
    0.4
    """
    studies, targets = Studies.of(data), name_list(columns)
    if mechanism == "dropout":
        raise DataError(
            "For dropout, give subject= and time=, with mechanism 'MCAR', 'MAR' or 'MNAR'."
        )
    check_mechanism(mechanism, strength)
    number("share", share, 0, 1)
    if not targets:
        raise DataError("Name at least one column to delete values from.")
    for name in targets:
        studies.column(name)
    if (subject is None) != (time is None):
        raise DataError("Dropout needs both subject= and time=.")

    drivers = _drivers(mechanism, targets, name_list(by), dropout=subject is not None)
    score = strength * _score(studies, drivers)
    if subject is None or time is None:
        gaps = _events(score[:, None], share, rng)[:, 0]
    else:
        grid = ordered_visits(studies, subject, time).grid()
        if (grid < 0).any() or grid.shape[1] < 2:
            raise DataError(
                f"Dropout needs a row for every {subject} at each of two or more values of {time}."
            )
        scores = score[grid[:, :-1] if mechanism == "MAR" else grid[:, 1:]]
        gaps = np.empty(len(data), dtype=bool)
        gaps[grid] = after_leaving(_events(scores, share, rng))

    result = data.copy()
    for name in targets:
        column = data[name].astype("boolean") if data[name].dtype == bool else data[name]
        result[name] = column.mask(gaps)
    return result


def check_mechanism(mechanism: str, strength: float) -> None:
    """A strength under MCAR, the default, usually means that the mechanism was forgotten."""
    one_of("mechanism", mechanism, MECHANISMS)
    number("strength", strength, -100, 100)
    if mechanism == "MCAR":
        warn_of_unused("Under MCAR nothing drives missingness", strength=strength not in (0, 1.5))


def _events(scores: Array, share: float, rng: Seed) -> Array:
    """Draw logistic events, so that this share of the rows of `scores` has at least one."""
    intercept = intercept_for_share(lambda a: 1 - expit(-(a + scores)).prod(axis=1).mean(), share)
    return chance(generator(rng), expit(intercept + scores))


def _drivers(mechanism: str, targets: list[str], by: list[str], dropout: bool) -> list[str]:
    if mechanism == "MCAR":
        if by:
            raise DataError(
                "Under MCAR nothing drives missingness. With by=, pass mechanism='MAR'."
            )
        return []
    if mechanism == "MNAR":
        return name_list(targets + by)
    if dropout:
        return by or targets
    if not by:
        raise DataError("MAR needs by=: the observed columns that drive missingness.")
    if own := [name for name in by if name in targets]:
        raise DataError(f"Missingness that depends on {listing(own)} itself is MNAR, not MAR.")
    return by


def _score(studies: Studies, drivers: list[str]) -> Array:
    total = np.zeros(studies.rows)
    for variable in (studies[name] for name in drivers):
        if variable.gaps.any():
            raise DataError(
                f"{variable.name!r} already has missing values, so it cannot drive new ones. Start "
                "from complete rows."
            )
        if variable.kind == "nominal":
            raise DataError(
                f"{variable.name!r} has unordered levels. Make a 0/1 column of those that drive "
                "the missing values."
            )
        total += standardise(variable.values[0])
    if drivers and total.std() < 1e-8:
        raise DataError(
            f"{listing(drivers)} cannot drive missingness: constant, or cancelling each other."
        )
    return standardise(total)
