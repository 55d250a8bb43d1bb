"""Limited-memory BFGS, for a concave objective with too many parameters for Newton-Raphson.

SciPy's form cannot be told the curvature, and so needs more steps than a whole fit takes here.
"""

from collections.abc import Callable

from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.newton import MAX_HALVINGS, MAX_STEPS

REMEMBERED = 10


def quasi_newton(
    objective: Callable[[Array], tuple[float, Array]],
    start: Array,
    curvature: Array,
    tolerance: float,
) -> Array:
    """The maximum of an objective that gives its value and score.

    `curvature` is a guess at the diagonal of the information, which each step then corrects.
    `tolerance` is on the squared distance to the maximum, measured in standard errors.
    """
    theta, (value, score) = start, objective(start)
    history: list[tuple[Array, Array]] = []
    for _ in range(MAX_STEPS):
        step = _step(score, curvature, history[-REMEMBERED:])
        if step @ score < tolerance:
            return theta + step
        for _ in range(MAX_HALVINGS):
            if (trial := objective(theta + step))[0] > value:
                break
            step /= 2
        else:
            break
        if step @ (fall := score - trial[1]) > 0:
            history.append((step, fall))
        theta, (value, score) = theta + step, trial
    return theta


def _step(score: Array, curvature: Array, history: list[tuple[Array, Array]]) -> Array:
    """inverse(information) @ score, given how the score fell over each earlier step."""
    if not history:
        return score / curvature
    moved, fall = history[-1]
    along = (moved @ score) / (moved @ fall)
    step = _step(score - along * fall, curvature, history[:-1])
    return step + moved * (along - (fall @ step) / (moved @ fall))
