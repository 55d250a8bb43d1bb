"""A pooled mixed model, with its variances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mdteach.methods.imputation.combining.pooling import PooledResult
from mdteach.methods.likelihood.mixed import MixedResult, share_between


@dataclass(frozen=True, repr=False, eq=False)
class PooledMixedResult(PooledResult):
    """A variance is far from normal, so it is averaged over the imputations, with no interval."""

    @cached_property
    def _variances(self) -> list[tuple[pd.DataFrame, float | None]]:
        return [(fit.cov_re, fit.scale) for fit in self.each() if isinstance(fit, MixedResult)]

    @property
    def cov_re(self) -> pd.DataFrame:
        """The covariance of the random effects."""
        return sum(table for table, _ in self._variances) / self.m

    @property
    def scale(self) -> float | None:
        """The residual variance of a linear model."""
        scales = [scale for _, scale in self._variances if scale is not None]
        return float(np.mean(scales)) if scales else None

    @property
    def icc(self) -> float | None:
        """As for `md.mixed`."""
        return share_between(self.cov_re, self.scale)
