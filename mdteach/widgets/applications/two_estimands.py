"""Lesson 8.6: two estimands of one trial, and what three analyses of it estimate."""

import numpy as np
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.widgets.controls import slider
from mdteach.widgets.explorer import Explorer, Settings

MONTHS, LAST_TREATED, EFFECT = np.arange(6), 2, -5.0
ANALYSES = ("MAR, stopping ignored", "Retrieved dropouts", "Jump to reference")


def long_run(stop: float, kept: float, followed: float) -> dict[str, float]:
    """The treatment-policy effect at month 5, and each analysis's estimate in a very large trial.

    A random proportion `stop` of the treatment arm stops, and then has the proportion `kept` of
    the benefit. A random proportion `followed` of those patients is still measured.
    """
    policy = EFFECT * (1 - stop + stop * kept)
    measured = EFFECT * (1 - stop + stop * followed * kept)
    estimates = (measured / (1 - stop + stop * followed), policy, measured)
    return {"Treatment policy": policy} | dict(zip(ANALYSES, estimates, strict=True))


class TwoEstimands(Explorer):
    """Choose how many patients stop treatment, what they keep, and how many are followed up.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.TwoEstimands()
    >>> widget.controls["stop"].value = 0.4
    """

    alt = (
        "Left: mean scores by month for controls, for treated patients who continue, and for those "
        "who stop. Right: what three analyses estimate, beside lines for the hypothetical and "
        "treatment-policy effects."
    )
    size = (8.4, 3.9)

    def __init__(self) -> None:
        super().__init__(
            stop=slider("Patients who stop", 0.1, 0.0, 0.6, 0.05, form=".0%"),
            followed=slider("Followed up", 0.5, 0.1, 1.0, 0.05, form=".0%"),
            kept=slider("Benefit kept", 0.0, 0.0, 1.0, 0.05, form=".0%"),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The means and the estimand that no control changes."""
        self.left, self.right = figure.subplots(1, 2)
        self.left.plot(MONTHS, 50 - MONTHS, color=plots.GREY, linestyle="--", label="Control")
        self.left.plot(MONTHS, 50 - 2 * MONTHS, color=plots.GREY, label="Continue")
        self.left.plot([], [], "D:", color=plots.COLOURS[1], label="Stop")
        self.left.set(xlabel="Month", ylabel="Mean score (points)", xticks=MONTHS)
        plots.legend(self.left)

        self.right.axvline(EFFECT, **plots.TRUTH, label="Hypothetical")
        self.right.plot([], [], color=plots.COLOURS[1], linewidth=2.5, label="Treatment policy")
        self.right.set_yticks(range(3), [name.replace(" ", "\n", 1) for name in ANALYSES])
        self.right.set(xlim=(-5.4, -1.6), ylim=(2.5, -0.5), xlabel="Effect at month 5 (points)")
        plots.legend(self.right, loc="lower right", bbox_to_anchor=(1, 1))

    def draw(self, settings: Settings) -> str:
        """The patients who stop, the treatment-policy effect, and the three estimates."""
        found = long_run(settings.stop, settings.kept, settings.followed)
        policy, estimates = found["Treatment policy"], [found[name] for name in ANALYSES]
        months = MONTHS[LAST_TREATED:]
        benefit = np.where(months > LAST_TREATED, settings.kept, 1) * months
        self.left.plot(months, 50 - months - benefit, "D:", color=plots.COLOURS[1])
        self.right.axvline(policy, color=plots.COLOURS[1], linewidth=2.5)
        self.right.plot(estimates, range(3), "s", color=plots.COLOURS[0], markersize=8)
        return (
            f"The hypothetical effect is {EFFECT:.2f}, and the treatment-policy effect is "
            f"{policy:.2f}. Scores are missing for "
            f"{settings.stop * (1 - settings.followed):.0%} of the treatment arm.\n"
            + " ".join(f"{name}: {found[name]:.2f}." for name in ANALYSES)
        )
