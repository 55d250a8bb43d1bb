"""Lesson 8.8: shift the imputed outcomes of the exposed and of the unexposed, separately."""

import numpy as np
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach import datasets
from mdteach.inputs.errors import DataError
from mdteach.methods.imputation.combining.pooling import PooledResult
from mdteach.methods.imputation.mi import mi
from mdteach.methods.sensitivity.pattern_mixture import PATTERN_MIXTURE
from mdteach.methods.sensitivity.shifts import Shifts
from mdteach.numerics.arrays import Array
from mdteach.plots.theme import literal
from mdteach.results.fit import Call, critical_value
from mdteach.widgets.controls import slider
from mdteach.widgets.explorer import Explorer, Settings

REACH = 6  # roughly how many SDs of the outcome a slider goes each way
STEPS = 50


def example() -> PooledResult:
    """The simulated trial's last visit."""
    last = datasets.trial().query("month == 5")
    last = last.assign(treated=(last["arm"] != "control").astype(int))
    return mi("y ~ treated", last[["y", "treated"]], m=20, rng=1)


class ShiftByExposure(Explorer):
    """A pattern-mixture analysis with one delta for the exposed and another for the unexposed.

    Parameters
    ----------
    fit
        A linear model from `md.mi`, whose outcome is an incomplete column. By default, the last
        visit of the simulated trial.
    exposure
        A predictor in that model, which is 0 or 1 for everyone.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.ShiftByExposure()
    >>> widget.controls["exposed"].value = -10
    """

    alt = (
        "The estimated effect and its 95% interval, against the shift in the imputed outcomes of "
        "the exposed. A point marks the chosen shifts, and a horizontal line marks no effect."
    )

    def __init__(self, fit: PooledResult | None = None, exposure: str = "treated") -> None:
        fit = example() if fit is None else fit
        if not isinstance(fit, PooledResult) or fit.imputations is None:
            raise DataError("Pass a result of md.mi, which holds its imputations.")
        data, formula = fit.imputations.data, fit.analysis.formula
        self.outcome, self.exposure = formula.outcome.text, exposure
        if not fit.analysis.model.is_linear or self.outcome not in data:
            raise DataError("The model must be linear, and its outcome must be a plain column.")
        missing = data[self.outcome].isna().to_numpy()
        if not missing.any() or data[self.outcome].nunique() <= 2:
            raise DataError(f"{self.outcome!r} must be continuous, and have missing values.")
        if exposure not in fit.terms or exposure not in data or set(data[exposure]) != {0, 1}:
            raise DataError(f"The exposure {exposure!r} must be a term that is 0 or 1 in each row.")
        exposed = data[exposure].to_numpy(float)
        groups = np.array([exposed, 1 - exposed])
        self._counts = [f"{group[missing].sum():,.0f} of {group.sum():,.0f}" for group in groups]
        self._term = list(fit.terms).index(exposure)
        call = Call("pattern_mixture", formula.text, data, {})
        self._shifts = Shifts(
            fit.fits, self.outcome, groups[:, None, missing], PATTERN_MIXTURE, call
        )
        reach = float(f"{REACH * data[self.outcome].std():.1g}")
        self._grid = np.linspace(-reach, reach, 2 * STEPS + 1)
        scale = (0.0, -reach, reach, reach / STEPS)
        super().__init__(
            exposed=slider("Delta, exposed", *scale, form=".3g"),
            unexposed=slider("Delta, unexposed", *scale, form=".3g"),
        )

    def effects(self, exposed: Array | float, unexposed: Array | float) -> Array:
        """Three rows: the estimate and the ends of its 95% interval, for each pair of deltas."""
        sizes = np.column_stack(np.broadcast_arrays(exposed, unexposed))
        estimate, se, df = (part[:, self._term] for part in self._shifts.numbers(sizes))
        half = critical_value(df) * se
        return np.array([estimate, estimate - half, estimate + half])

    def background(self, figure: Figure, settings: Settings) -> None:
        """Axes that hold every setting, and the line of no effect."""
        ends = self._grid[[0, -1]]
        corners = self.effects(np.repeat(ends, 2), np.tile(ends, 2))
        self.ax = figure.subplots()
        self.ax.axhline(0, color=plots.GREY, linewidth=1.5)
        self.ax.set(
            xlim=tuple(1.03 * ends),
            ylim=(min(corners.min(), 0), max(corners.max(), 0)),
            xlabel=f"Delta added to the imputed {literal(self.outcome)} of the exposed",
            ylabel=f"Effect of {literal(self.exposure)}, with 95% interval",
        )

    def draw(self, settings: Settings) -> str:
        """The curve for this shift of the unexposed, and the chosen point on it."""
        colour = plots.COLOURS[0]
        curve, low, high = self.effects(self._grid, settings.unexposed)
        self.ax.fill_between(self._grid, low, high, color=colour, alpha=0.2, linewidth=0)
        self.ax.plot(self._grid, curve, color=colour, linewidth=2)
        estimate, lower, upper = self.effects(settings.exposed, settings.unexposed)[:, 0]
        self.ax.plot([settings.exposed] * 2, [lower, upper], color=colour, linewidth=3)
        self.ax.plot(settings.exposed, estimate, "D", color=colour, markersize=8)
        verdict = "includes" if lower <= 0 <= upper else "excludes"
        return (
            f"Effect {estimate:z.3g} (95% interval {lower:z.3g} to {upper:z.3g}). The interval "
            f"{verdict} zero.\nThe outcome is missing for {self._counts[0]} exposed people and "
            f"{self._counts[1]} unexposed people."
        )
