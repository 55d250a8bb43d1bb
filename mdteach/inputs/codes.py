"""Point out values that look like codes for a missing value. Only the user can be sure."""

from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from mdteach.inputs.errors import listing, warn
from mdteach.inputs.variables import Variable
from mdteach.numerics.arrays import Array

_RUNS = [digit * length for digit in "789" for length in range(1, 9)]
_POSITIVE = {*map(float, _RUNS), 99.9, 999.9, 9999.9, 99.99, 999.99}
_POSITIVE |= {float("9" * length + last) for length in range(1, 8) for last in "678"}
_POSITIVE |= {float(np.float32(code)) for code in _POSITIVE if code % 1}  # as Stata stores them
USUAL_CODES = frozenset({*_POSITIVE, *(-code for code in _POSITIVE), -1.0, -4.0})
_DISTORTING = USUAL_CODES - {7, 8, 9}  # those are too often real, as in days 0, 1 and 7
USUAL_WORDS = frozenset(
    {"?", "-", "--", "–", "—", "n/a", "nan", "null", "missing", "unknown", "refused"}
    | {"don't know", "don’t know", "dont know", "dk", "no answer", "prefer not to say"}
)


def is_code(values: Array, codes: list[Any]) -> Array:
    """Which numbers are declared codes. Stata and SAS may keep only six digits of 999.9."""
    found = np.zeros(values.shape, dtype=bool)
    for code in pd.to_numeric(pd.Series(map(str, codes), dtype=object), errors="coerce").dropna():
        found |= np.abs(values - code) <= (2e-6 * abs(code) if code % 1 else 0)
    return found


def suspected_numbers(values: Array) -> list[float]:
    """The usual codes that lie well away from the other values, or that pile up among them."""
    ends = [extreme.reduce(values, axis=None, initial=np.nan) for extreme in (np.fmin, np.fmax)]
    if USUAL_CODES.isdisjoint(ends) and not ends[1] > 999:  # which spares most columns a sort
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    low, high = (
        list(takewhile(USUAL_CODES.__contains__, side.tolist()))
        for side in (distinct, distinct[::-1])
    )
    rest = distinct[len(low) : len(distinct) - len(high)]
    if len(rest) < 2:
        return []
    count, span, found = dict(zip(distinct.tolist(), counts, strict=True)), rest[-1] - rest[0], []
    for codes, edge in ((low, rest[0]), (high, rest[-1])):
        # The scale itself may end on such numbers, as one from 0 to 9 does.
        while codes and abs(codes[-1] - edge) <= 1:
            edge = codes.pop()
        if any(
            abs(code - edge) > (0.75 if count[code] > 1 else 3) * span
            or (code < 0 <= edge and (count[code] > 1 or code < -9))
            for code in codes
        ):
            found += codes
    commonest = int(np.sort(counts)[-2])
    found += [
        code
        for code in rest[np.isin(rest, [999, 9999, 99999, 999999])].tolist()
        if count[code] >= max(5, 2 * commonest)
    ]
    return sorted(found)


def suspected_codes(column: pd.Series) -> list[Any]:
    """The values of a column that look like codes for a missing value."""
    if column.dtype.kind in "iuf":
        numbers = suspected_numbers(column.to_numpy(float, na_value=np.nan))
        return [int(number) if number.is_integer() else number for number in numbers]
    if pd.api.types.infer_dtype(column, skipna=True) not in ("string", "categorical"):
        return []
    labels = pd.Series(column.unique()).dropna()
    return list(labels[labels.astype(str).str.lower().isin(USUAL_WORDS)])


def point_out_extremes(variables: list[Variable]) -> None:
    """Warn of the suspected codes that would distort a fit most: those at the ends of a range."""
    found = {
        v.name: ", ".join(f"{code:.10g}" for code in codes)
        for v in variables
        if v.levels is None
        and v.declared is None
        and _DISTORTING & {np.fmin.reduce(v.values[0]), np.fmax.reduce(v.values[0])}
        and (codes := suspected_numbers(v.values))
    }
    if found:
        warn(
            f"{'; '.join(f'{name!r} holds {codes}' for name, codes in found.items())}. If that is "
            "a code for a missing value, set it to missing, as md.read's missing= does. If it is "
            f"real, pass types={{{next(iter(found))!r}: 'continuous'}}."
        )


def point_out_codes(data: pd.DataFrame) -> None:
    """Give one warning for all the suspected codes in a data frame."""
    if found := {name: codes for name in data if (codes := suspected_codes(data[name]))}:
        warn(
            f"Some values of {listing(found)} look like codes for a missing value, and were left "
            f"as they are. If they are codes, declare them: md.read(..., missing={found})."
        )
