"""Little's test that values are missing completely at random."""

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import Names
from mdteach.inputs.columns import refuse_pairs_never_seen, usable_variables
from mdteach.inputs.errors import DataError
from mdteach.inputs.studies import Studies, Types
from mdteach.inputs.tables import takes_tables
from mdteach.numerics.arrays import (
    Array,
    as_matrix,
    distinct_rows,
    standardise,
    sum_by_group,
    zero_gaps,
)
from mdteach.numerics.incomplete.em import Joint, accelerated_em
from mdteach.numerics.incomplete.gap_rows import GapRows, condense
from mdteach.numerics.incomplete.normal import NormalChain
from mdteach.results.hypothesis import HypothesisTest, chi2_test

NAME = "Little's test of MCAR"
MAX_COLUMNS = 200
CAUTION = (
    "A small p is evidence against MCAR. A large p does not establish it, and no test can tell MAR "
    "from MNAR."
)


@takes_tables
def little_test(
    data: pd.DataFrame, columns: Names = None, *, types: Types = None
) -> HypothesisTest:
    """Test whether the observed means differ between patterns of missing values.

    The statistic is the sum over patterns of n (ybar - mu)' inverse(Sigma) (ybar - mu), on each
    pattern's observed variables, with mu and Sigma the maximum-likelihood estimates under a
    joint normal. Under MCAR it is chi-squared in large samples, on the total number of observed
    variables over patterns, minus the number of variables. A categorical variable enters as
    indicators of its levels, for which the normal model is an approximation.

    Parameters
    ----------
    data
        A data frame.
    columns
        The variables to use; by default all. Leave out a numeric identifier.

    Examples
    --------
    >>> import mdteach as md
    >>> md.little_test(md.datasets.nacc()).pvalue < 0.001
    True
    """
    studies = Studies.of(data, types)
    variables = usable_variables(studies, columns)
    if not any(variable.gaps.any() for variable in variables):
        return HypothesisTest(
            NAME, 0.0, 0, 1.0, notes=("Nothing is missing: there is nothing to test.",)
        )
    names = np.array([v.name for v in variables for _ in range(v.width)], dtype=object)
    if not 2 <= len(names) <= MAX_COLUMNS:
        raise DataError(
            f"Little's test takes 2 to {MAX_COLUMNS} variables, counting the levels of a "
            f"categorical one, and there are {len(names):,}. Choose them with columns=."
        )
    z = standardise(as_matrix([c[0] for v in variables for c in v.columns()]), axis=0)
    refuse_pairs_never_seen(studies, variables, "Leave one out with columns=.")
    patterns, which = distinct_rows(np.isnan(z))
    seen = ~patterns[~patterns.all(axis=1)]
    if (df := int(seen.sum()) - len(names)) == 0:
        raise DataError(
            "The rows with missing values have nothing observed, so there are no means to compare."
        )
    theta = _fit_normal(z, names)

    # Each pattern's mean is a row of its own, whose gaps the E-step sets to their expected values.
    counts = np.bincount(which)
    means = sum_by_group(zero_gaps(z), which, len(counts)) / counts[:, None]
    rows = GapRows(np.insert(means, 0, 1, axis=1), np.insert(patterns, 0, False, axis=1))
    filled = NormalChain(rows, 1).at(theta)
    statistic = float(counts @ np.vecdot(filled.means @ filled.form, filled.means))
    return chi2_test(NAME, statistic, df, CAUTION)


def _fit_normal(z: Array, names: Array) -> Array:
    chain = NormalChain(condense(np.insert(z, 0, 1, axis=1)[None], 1), 1)
    theta, converged = accelerated_em(Joint([chain]), chain.start[None], tolerance=1e-8)
    singular = np.isnan(theta[0, chain.is_variance])
    if singular.any():
        raise DataError(
            f"The covariance matrix is singular at {names[singular.argmax()]!r}: it is constant, "
            "collinear or too seldom observed. Leave it out with columns=."
        )
    if not converged:
        raise DataError(
            f"EM did not converge. Leave out {names[np.isnan(z).sum(axis=0).argmax()]!r}, which is "
            "observed least, with columns=."
        )
    return theta[0]
