"""Estimates as text, to the precision that their uncertainty allows."""

import numpy as np
import pandas as pd

from mdteach.results.display import p_value, to_precision


def estimate_cells(tidy: pd.DataFrame) -> pd.DataFrame:
    """Each estimate with its standard error, its interval and any p-value."""
    cells = []
    for row in tidy.itertuples():
        estimate, se, lower, upper = (
            to_precision(value, row.se) for value in (row.estimate, row.se, row.lower, row.upper)
        )
        p = "" if np.isnan(row.pvalue) else p_value(row.pvalue)
        cells.append([estimate, se, f"{lower} to {upper}", p])
    return pd.DataFrame(cells, list(tidy.index), ["estimate", "SE", "95% interval", "p"])


def ratio_cells(ratios: pd.DataFrame) -> pd.DataFrame:
    """Each ratio with its interval and p-value."""
    cells = {}
    for row in ratios.itertuples():
        ratio, lower, upper = (
            to_precision(value, 3 * (row.ratio - row.lower))
            for value in (row.ratio, row.lower, row.upper)
        )
        cells[row.Index] = [ratio, f"{lower} to {upper}", p_value(row.pvalue)]
    return pd.DataFrame(cells, ["ratio", "95% interval", "p"]).T
