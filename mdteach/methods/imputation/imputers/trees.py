"""Imputation by trees: copy the value of an observed row in the same leaf.

Trees find curves and products by themselves. They have no parameters to draw, so they carry only
part of the imputation model's uncertainty, and their intervals can be too short.
"""

from importlib import import_module
from typing import Any

import numpy as np

from mdteach.inputs.errors import optional
from mdteach.numerics.arrays import Array
from mdteach.numerics.drawing.sampling import draw_category

TREES = 10


def cart(y: Array, x: Array, x_new: Array, rng: np.random.Generator, categorical: bool) -> Array:
    """Grow one tree, with at least five rows in each leaf."""
    x, x_new = _as_checked(x), _as_checked(x_new)
    tree = _tree(y, x, rng, categorical, min_samples_leaf=5, min_samples_split=15)
    return _from_leaves([tree], y, x, x_new, rng)


def forest(y: Array, x: Array, x_new: Array, rng: np.random.Generator, categorical: bool) -> Array:
    """Grow several on bootstrap samples, each split among a random few predictors."""
    options = {"max_features": "sqrt", "min_samples_split": 2 if categorical else 6}
    x, x_new = _as_checked(x), _as_checked(x_new)
    samples = rng.integers(len(y), size=(TREES, len(y)))
    return _from_leaves(
        [_tree(y[rows], x.take(rows, axis=0), rng, categorical, **options) for rows in samples],
        y,
        x,
        x_new,
        rng,
    )


def _tree(y: Array, x: Array, rng: np.random.Generator, categorical: bool, **options: Any) -> Any:
    trees = optional("sklearn.tree", "Imputation by trees", "scikit-learn")
    kind = trees.DecisionTreeClassifier if categorical else trees.DecisionTreeRegressor
    tree = kind(random_state=rng.integers(2**31), **options)
    outcome = y if categorical else (y - y.mean()) / (y.std() or 1)
    with import_module("sklearn").config_context(skip_parameter_validation=True):
        return tree.fit(x, outcome, check_input=False)


def _as_checked(x: Array) -> Array:
    """What scikit-learn's checks would make of it. They take longer than a small tree does."""
    return np.ascontiguousarray(x, dtype=np.float32)


def _from_leaves(
    trees: list[Any], y: Array, x: Array, x_new: Array, rng: np.random.Generator
) -> Array:
    """Pick among the observed rows that share a leaf with each new one, in any of the trees."""
    donors, sizes = [], []
    for tree in trees:
        leaves, wanted = (tree.tree_.apply(rows) for rows in (x, x_new))
        order = np.argsort(leaves)
        first, last = (leaves[order].searchsorted(wanted, side) for side in ("left", "right"))
        donors.append(order[rng.integers(first, last)])
        sizes.append(last - first)
    chosen = draw_category(np.transpose(sizes / np.sum(sizes, axis=0)), rng)
    return y[np.choose(chosen, donors)]
