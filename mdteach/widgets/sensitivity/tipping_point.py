"""Lesson 6.3: a trial's conclusion, as the dropouts of each arm are shifted."""

from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.datasets.trial import trial
from mdteach.methods.sensitivity.tipping import tipping_map
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Explorer, Settings

LOW, HIGH = -10, 20
SHARES = {"All": 1.0, "Three quarters": 0.75, "Half": 0.5, "A quarter": 0.25}


class TippingPoint(Explorer):
    """Move across the tipping-point map, and watch the interval for the treatment effect.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.TippingPoint()
    >>> widget.controls["treatment"].value = 5
    """

    alt = (
        "Left: a map of shifts in the two arms, shaded where the 95% interval excludes 0, with a "
        "diamond at your shifts. Right: the treatment effect and its interval, under MAR and with "
        "your shifts."
    )
    size = (8.4, 4.4)
    background_controls = ("share",)

    def __init__(self) -> None:
        self.everyone = tipping_map(
            "y ~ arm + baseline",
            trial(),
            subject="id",
            time="month",
            arm="arm",
            reference="control",
            delta=range(LOW, HIGH + 1, 2),
            m=200,
            rng=1,
        )
        super().__init__(
            treatment=slider("Treatment shift", 4, LOW, HIGH, 1),
            control=slider("Control shift", 0, LOW, HIGH, 1),
            share=menu("Dropouts affected", SHARES),
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """The map for this share, and the MAR analysis."""
        self.found = self.everyone.with_share(settings.share)
        self.map, self.effect = figure.subplots(1, 2, width_ratios=[5, 2])
        self.found.plot(ax=self.map)
        self.map.set(xlabel="Treatment shift (points)", ylabel="Control shift (points)")
        self.effect.axhline(0, color=plots.GREY, linewidth=1)
        self._interval(0, (0, 0))
        self.effect.set(xlim=(-0.6, 1.6), ylim=(-17, 9), ylabel="Treatment minus control (points)")
        self.effect.set_xticks([0, 1], ["MAR", "Shifted"])

    def draw(self, settings: Settings) -> str:
        """Mark the shifts, and pool the shifted imputations."""
        look = {"color": plots.COLOURS[1], "markeredgecolor": "black", "markersize": 9}
        self.map.plot(settings.treatment, settings.control, "D", clip_on=False, **look)
        estimate, lower, upper = self._interval(1, (settings.control, settings.treatment))
        verdict = (
            "favours treatment" if upper < 0 else "favours control" if lower > 0 else "includes 0"
        )
        return (
            f"Treatment minus control at month 5: {estimate:.2f} points.\n"
            f"The 95% interval, {lower:.2f} to {upper:.2f}, {verdict}."
        )

    def _interval(self, place: int, shifts: tuple[float, float]) -> tuple[float, float, float]:
        row = self.found[shifts].tidy().loc[self.found.term].to_dict()
        estimate, lower, upper = row["estimate"], row["lower"], row["upper"]
        self.effect.plot([place, place], [lower, upper], color=plots.COLOURS[place], linewidth=2)
        self.effect.plot(place, estimate, plots.MARKERS[place], color=plots.COLOURS[place])
        return estimate, lower, upper
