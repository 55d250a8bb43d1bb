"""Lesson 4.3: chained equations, one variable at a time."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import mdteach.plots as plots
from mdteach.datasets.growth import growth
from mdteach.methods.imputation.mice import mice
from mdteach.numerics.arrays import Array
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

NAMES = ["height", "weight"]
OVERLAPS = {"80% of the boys": 0.8, "40% of the boys": 0.4, "10% of the boys": 0.1}
CHAINS, ITERATIONS = 5, 20
JUST_DRAWN = {"markersize": 5.5, "label": "Just drawn"}
HELD = {"markerfacecolor": "none", "markeredgewidth": 0.8, "label": "Held fixed"}


def with_gaps(overlap: float) -> pd.DataFrame:
    """The boys' height and weight. A share `overlap` keep both, and the rest lose one at random."""
    data = growth()[NAMES]
    luck = np.random.default_rng(1).permutation(len(data)) / len(data)
    lost = (1 - overlap) / 2
    return data.mask(np.column_stack([luck < lost, luck > 1 - lost]))


@cache
def history(overlap: float) -> Array:
    """The data after each step, by step, chain, boy and variable."""
    data = with_gaps(overlap)
    state, states = np.tile(data.to_numpy(), (CHAINS, 1, 1)), []
    for iterations in range(1, ITERATIONS + 1):
        # With one seed, a shorter run is the start of a longer one. Its drift is what we show.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*still drifting")
            imp = mice(data, m=CHAINS, iterations=iterations, method="norm", visit=NAMES, rng=1)
        for column, name in enumerate(NAMES):
            state[:, data[name].isna().to_numpy(), column] = imp.imputed(name).to_numpy().T
            states.append(state.copy())
    return np.array(states)


@cache
def correlations(overlap: float) -> Array:
    """The completed data's correlation, by step and chain. It is NaN until weight is filled."""
    return np.array([[np.corrcoef(one.T)[0, 1] for one in step] for step in history(overlap)])


class ChainSteps(Explorer):
    """Step through chained equations for height and weight, when few or many boys have both.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.ChainSteps()
    >>> widget.controls["step"].value = 3
    """

    alt = (
        "Left: weight against height in one chain, with the values just drawn marked. Right: the "
        "correlation in five chains, which climbs step by step towards its value before deletion."
    )

    def __init__(self) -> None:
        super().__init__(
            step=slider("Step", 2, 1, len(NAMES) * ITERATIONS, 1),
            overlap=menu("Both are observed in", OVERLAPS, value=0.4),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Panels for one chain's data and for the trace of every chain."""
        self.cloud, self.trace = figure.subplots(1, 2)
        self.cloud.set(xlim=(100, 230), ylim=(0, 115), title="One chain")
        self.cloud.set(xlabel="Height (cm)", ylabel="Weight (kg)")
        plots.points(self.cloud, [], [], "observed")
        for look in (JUST_DRAWN, HELD):
            plots.points(self.cloud, [], [], "imputed", **look)
        plots.legend(self.cloud)

        self.before = growth()[NAMES].corr().to_numpy()[0, 1]
        self.trace.set(xlim=(0, len(NAMES) * ITERATIONS + 1), ylim=(0, 1), title="Five chains")
        self.trace.set(xlabel="Step (two to an iteration)", ylabel="Correlation, completed data")
        truth = self.trace.axhline(self.before, **plots.TRUTH, label="Before deletion")
        chain = Line2D([], [], color=plots.IMPUTED, marker="^", linewidth=1, label="A chain")
        plots.legend(self.trace, handles=[chain, truth])

    def draw(self, settings: Settings) -> str:
        """Show the chains as they stand after this step."""
        iteration, turn = divmod(settings.step - 1, len(NAMES))
        gaps = with_gaps(settings.overlap).isna().to_numpy()
        now = history(settings.overlap)[settings.step - 1, 0]
        for rows, role, look in (
            (gaps[:, 1 - turn], "imputed", HELD),
            (~gaps.any(axis=1), "observed", {}),
            (gaps[:, turn], "imputed", JUST_DRAWN),
        ):
            plots.points(self.cloud, now[rows, 0], now[rows, 1], role, **look)

        done = f"Iteration {iteration + 1}: drew {gaps[:, turn].sum()} {NAMES[turn]}s"
        if settings.step == 1:
            return f"{done} from the observed heights alone.\nWeight is not imputed yet."
        path = correlations(settings.overlap)[: settings.step]
        steps = np.arange(1, settings.step + 1)
        self.trace.plot(steps, path, "^-", color=plots.IMPUTED, linewidth=1, markersize=3)
        return (
            f"{done} from their regression on {NAMES[1 - turn]}.\nThe correlation averages "
            f"{path[-1].mean():.2f} over the chains. Before deletion it was {self.before:.2f}."
        )
