"""Lesson 8.4: the expected prorated score, when the skipped items differ from the rest."""

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtr

import mdteach.plots as plots
from mdteach.numerics.arrays import Array
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

GROUPS = {"Others": 0.5, "Carers": 1.0}  # mean distress
CUTS = np.array([-0.8, 0.0, 0.8])
RARITY = {
    "Much lower": 2.0,
    "A little lower": 1.0,
    "The same as the rest": 0.0,
    "Higher": -1.0,
}


class ProratedScores(Explorer):
    """Choose how the skipped items differ and who skips them, and see the bias of prorating.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.ProratedScores()
    >>> widget.controls["carers"].value = 0.3
    """

    alt = (
        "Left: the mean answer to each of six items, for carers and for other people. Right: each "
        "group's true mean total, beside its mean prorated total."
    )

    def __init__(self) -> None:
        super().__init__(
            others=slider("Skipping, others", 0.1, 0.0, 0.8, 0.1, form=".0%"),
            carers=slider("Skipping, carers", 0.5, 0.0, 0.8, 0.1, form=".0%"),
            rarity=menu("Means of items 5, 6", RARITY),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """A panel for the items, and one for the totals."""
        self.items, self.totals = figure.subplots(1, 2)
        self.items.axvspan(4.5, 6.5, color="#EEEEEE", label="May be skipped")
        for k, group in enumerate(GROUPS):
            self.items.plot([], [], plots.MARKERS[k], color=plots.COLOURS[k], label=group)
        self.items.set(xlim=(0.5, 6.5), ylim=(0, 3), xlabel="Item", ylabel="Mean answer (0 to 3)")
        self.totals.set_xticks([0, 1], list(GROUPS))
        self.totals.set(
            xlim=(-0.4, 1.4), ylim=(7.5, 16), xlabel="Group", ylabel="Mean total (points)"
        )
        self.totals.plot([], [], **plots.TRUTH, label="Truth")
        self.totals.plot([], [], "v-", color=plots.COLOURS[2], label="Prorated")
        plots.legend(self.items)
        plots.legend(self.totals)

    def draw(self, settings: Settings) -> str:
        """Work out the expected values. Nothing is simulated."""
        rarity = np.repeat([0.0, settings.rarity], [4, 2])
        means = [ndtr(level - rarity[:, None] - CUTS).sum(axis=1) for level in GROUPS.values()]
        for k, items in enumerate(means):
            self.items.plot(np.arange(1, 7), items, plots.MARKERS[k], color=plots.COLOURS[k])
        true = np.sum(means, axis=1)
        found = np.array(
            [_prorated(means[0], settings.others), _prorated(means[1], settings.carers)]
        )
        self.totals.plot([0, 1], found, "v-", color=plots.COLOURS[2], markersize=8)
        self.totals.plot([0, 1], true, **plots.TRUTH)
        others, carers = found - true
        return (
            f"Bias of the mean prorated total: others {others:+z.2f}, carers {carers:+z.2f}.\n"
            f"Carers minus others: truly {true[1] - true[0]:z.2f} points, and "
            f"{found[1] - found[0]:z.2f} after prorating."
        )


def _prorated(means: Array, skip: float) -> float:
    """The expected total, if each of the last two items is skipped with this probability."""
    probabilities = [skip**2, 2 * skip * (1 - skip), (1 - skip) ** 2]
    return float(np.dot(probabilities, [6 * means[:answered].mean() for answered in (4, 5, 6)]))
