"""Wide tables of numbers and categories, which are what a cohort study gives."""

import numpy as np
import pandas as pd
from scipy.special import expit


def mixed_table(rows, numbers, levels, ordered=(), seed=4):
    """Columns that share three factors. The kth level of a category is about 1 / k^1.3 as common.

    Each column lacks about a tenth of its values, more often where the complete `age` is high.
    """

    def make(k):
        rng, n = np.random.default_rng(seed), k * rows
        factors = rng.normal(size=(n, 3))

        def related(count):
            return factors @ rng.normal(scale=0.5, size=(3, count))

        df = pd.DataFrame(related(numbers - 1) + rng.normal(size=(n, numbers - 1))).add_prefix("x")
        for j, count in enumerate(levels):
            odds = related(count) - 1.3 * np.log(np.arange(1, count + 1))
            codes = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
            df[f"c{j}"] = pd.Categorical.from_codes(codes, [f"l{i:02}" for i in range(count)])
        for j, count in enumerate(ordered):
            df[f"o{j}"] = pd.qcut(related(1)[:, 0] + rng.logistic(size=n), count, range(count))
        age = factors[:, 0] + rng.normal(size=n)
        return df.mask(rng.random(df.shape) < expit(age / 3 - 2.3)[:, None]).assign(age=age)

    return make


def cohort_table(rows):
    """60 columns: 30 numbers, 14 yes or no, 10 categories of 3 to 30 levels, and 6 scales."""
    return mixed_table(rows, 30, [2] * 14 + [3, 3, 4, 4, 5, 6, 8, 12, 20, 30], [3, 4, 5, 5, 5, 7])


FIFTEEN_CATEGORIES = mixed_table(2500, 35, np.linspace(2, 25, 15).round().astype(int))
FIFTY_NUMBERS = mixed_table(2500, 50, [])
