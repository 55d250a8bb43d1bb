"""Lesson 5.1: choose a weight for each age group, and rebuild the sample that was asked."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import mdteach.plots as plots
from mdteach.methods.weighting.ipw import ipw
from mdteach.plots.theme import INK
from mdteach.widgets.controls import slider
from mdteach.widgets.explorer import Explorer, Settings

GROUPS = {"young": "18-39", "middle": "40-64", "old": "65+"}
ASKED, ANSWERED = np.array([40, 48, 32]), np.array([32, 24, 8])
WORKING = np.array([24, 20, 1])  # of those who answered; the others work in the same proportions
TRUE_SHARE = float(np.average(WORKING / ANSWERED, weights=ASKED))
DEEP, HEAVIEST = 4, 5.0  # people are drawn in columns of four
COPY = {"color": plots.COLOURS[0], "marker": "s", "markersize": 5, "fillstyle": "none"}


class PseudoPopulation(Explorer):
    """Copy those who answered until each age group is as large as it should be.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.PseudoPopulation()
    >>> widget.controls["young"].value = 1.25
    """

    alt = (
        "Left: for three age groups, a box as large as the number asked, which fills with those "
        "who answered and their copies. Right: the weighted proportion in work, and the true one."
    )

    def __init__(self) -> None:
        work = [np.arange(n) < k for n, k in zip(ANSWERED, WORKING, strict=True)]
        self._answers = pd.DataFrame({"work": np.concatenate(work).astype(float)})
        super().__init__(
            **{
                name: slider(f"Weight, ages {ages}", 1.0, 1.0, HEAVIEST, 0.25)
                for name, ages in GROUPS.items()
            }
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The boxes to fill, the people who answered, and the share to aim for."""
        self.left, self.right = figure.subplots(1, 2, width_ratios=(4, 1))
        for group, (asked, answered) in enumerate(np.column_stack([ASKED, ANSWERED]).tolist()):
            box = Rectangle((0, group - 0.42), asked, 0.84, fill=False, color=INK, label="Asked")
            self.left.add_patch(box)
            dots = plots.points(
                self.left, *_places(group, 0, answered), "observed", markersize=6, alpha=1
            )
        (copy,) = self.left.plot([], [], linestyle="", label="Copy", **COPY)
        self.left.set(xlim=(-1, HEAVIEST * ANSWERED.max() + 1), ylim=(2.55, -0.55), xlabel="People")
        labels = [
            f"Ages {ages}\n{answered} of {asked}\nanswered"
            for ages, answered, asked in zip(GROUPS.values(), ANSWERED, ASKED, strict=True)
        ]
        self.left.set_yticks(range(len(GROUPS)), labels)
        plots.legend(self.left, handles=[box, dots, copy])

        self.right.axhline(TRUE_SHARE, **plots.TRUTH, label="Truth")
        self.right.set(
            xlim=(-1, 1), xticks=[], ylim=(0.45, 0.8), ylabel="Weighted proportion in work"
        )
        self.right.yaxis.set_major_formatter("{x:.0%}")
        plots.legend(self.right)

    def draw(self, settings: Settings) -> str:
        """Add the copies, and average over everyone in the picture."""
        weights = np.array([getattr(settings, name) for name in GROUPS])
        sizes = np.rint(weights * ANSWERED).astype(int)
        for group, (answered, size) in enumerate(np.column_stack([ANSWERED, sizes]).tolist()):
            self.left.plot(*_places(group, answered, size), linestyle="", **COPY)
        answers = self._answers.assign(pi=np.repeat(1 / weights, ANSWERED))
        share = ipw("work ~ 1", answers, probabilities="pi").params["Intercept"]
        self.right.plot(0, share, "D", color=plots.COLOURS[0], markersize=9)
        mix = (
            "The age distribution is that of the people asked."
            if np.allclose(sizes / sizes.sum(), ASKED / ASKED.sum())
            else "The age distribution is not yet right."
        )
        return (
            f"The groups count as {sizes[0]}, {sizes[1]} and {sizes[2]} people; {ASKED[0]}, "
            f"{ASKED[1]} and {ASKED[2]} were asked. {mix}\nThe weighted proportion in work is "
            f"{share:.1%}, and the truth is {TRUE_SHARE:.1%}."
        )


def _places(group: int, first: int, last: int) -> tuple[list[float], list[float]]:
    """Where to draw these people of one group."""
    column, row = np.divmod(np.arange(first, last), DEEP)
    return (DEEP * (column + 0.5)).tolist(), (group + 0.2 * (row - (DEEP - 1) / 2)).tolist()
