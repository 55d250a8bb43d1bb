"""Newton-Raphson on any log-likelihood, keeping its path."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdteach.inputs.arguments import number
from mdteach.inputs.errors import DataError, joined, listing
from mdteach.methods.likelihood.observed import Likelihood
from mdteach.numerics.algebra.sweep import invert
from mdteach.numerics.arrays import Array
from mdteach.numerics.fitting.newton import Derivatives, newton
from mdteach.results.fit import Fit, Method
from mdteach.results.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class NewtonResult(Result):
    """A maximum, with the `history` of the climb."""

    llf: float
    history: pd.DataFrame


def newton_raphson(
    loglik: Callable[[pd.Series], float], start: Mapping[str, float]
) -> NewtonResult:
    """Maximise a log-likelihood by repeatedly jumping to the top of its local parabola.

    Each step is inverse(information) @ score. One that would go down is halved, and where the
    function is not concave the step is turned uphill.

    Parameters
    ----------
    loglik
        A function of the parameters by name, which is differentiated numerically; or a fit's
        `likelihood`, whose other parameters stay at their estimates.
    start
        The starting value of each parameter.

    Returns
    -------
    Result
        With standard errors from the observed information, `llf`, and the path as `history`.

    Examples
    --------
    >>> import mdteach as md, numpy as np
    >>> fit = md.newton_raphson(lambda p: 7 * np.log(p["p"]) + 3 * np.log(1 - p["p"]), {"p": 0.2})
    >>> round(float(fit.params["p"]), 6)
    0.7
    """
    if not isinstance(start, Mapping | pd.Series) or not len(start):
        raise DataError("Give the start by name, as in {'mean': 0}.")
    names = list(start.keys())
    for name in names:
        number(f"The start for {name}", start[name])

    def value(theta: Array) -> float:
        with np.errstate(all="ignore"):
            return float(loglik(pd.Series(theta, names)))

    def objective(theta: Array) -> Derivatives:
        if not np.isfinite(height := value(theta)):
            return np.array(np.nan), np.zeros(len(names)), np.eye(len(names))
        if not isinstance(loglik, Likelihood):
            return np.array(height), *_differences(value, theta, height)
        params = pd.Series(theta, names)
        information = loglik.information(params).loc[names, names].to_numpy()
        return np.array(height), loglik.score(params)[names].to_numpy(), information

    first = np.array([start[name] for name in names], dtype=float)
    if not np.isfinite(value(first)):
        raise DataError("The log-likelihood is not finite at the start. Start somewhere else.")
    ascent = newton(objective, first, tolerance=1e-10)
    cov, scale = invert(ascent.information)[0], ascent.information.diagonal()
    if not ascent.converged or not (cov.diagonal() * scale < 1e6).all():
        raise DataError(
            f"Newton-Raphson found no maximum in {listing(names)}: the function is flat or rises "
            "without end, or the start is too far off."
        )
    history = pd.DataFrame(ascent.path, columns=names).assign(loglik=np.array(ascent.values))
    method, estimates = Method("Newton-Raphson", phrase="Newton-Raphson"), ascent.path[-1][None]
    model = f"a likelihood with the parameters {joined(names)}"
    fit = Fit(method, names, estimates, cov[None], np.array([[np.inf]]), model=model)
    return NewtonResult(fit, float(ascent.values[-1]), history.rename_axis("iteration"))


def _differences(
    value: Callable[[Array], float], theta: Array, height: float
) -> tuple[Array, Array]:
    """The score and information by central differences."""
    steps = np.diag([_step(value, theta, height, unit) for unit in np.eye(len(theta))])
    sizes = steps.diagonal()
    near, far = (
        np.array([value(theta + k * h) - value(theta - k * h) for h in steps]) for k in (0.5, 1)
    )
    bends = np.zeros(steps.shape)
    for i, j in zip(*np.triu_indices(len(theta)), strict=True):
        along, across = (steps[i] + steps[j]) / 2, (steps[i] - steps[j]) / 2
        corners = (
            value(theta + across)
            + value(theta - across)
            - value(theta + along)
            - value(theta - along)
        )
        bends[i, j] = bends[j, i] = corners
    return (8 * near - far) / (6 * sizes), bends / np.outer(sizes, sizes)


def _step(value: Callable[[Array], float], theta: Array, height: float, unit: Array) -> float:
    """A step over which the function bends just enough to be measured, whatever the units."""
    step, wanted = 1e-4 * (abs(theta @ unit) or 1.0), 1e-6 + 1e-9 * abs(height)
    for _ in range(20):
        bend = abs(value(theta + step * unit) + value(theta - step * unit) - 2 * height)
        if wanted / 10 < bend < wanted * 10:
            break
        step *= min(np.sqrt(wanted / (bend or 1e-300)), 10) if np.isfinite(bend) else 0.1
    return float(step)
