"""Lesson 3.3: EM for a missing predictor, from any start."""

from mdteach.methods.likelihood.fiml import fiml
from mdteach.plots.em_film import EMFilm
from mdteach.simulation import scenarios
from mdteach.simulation.ampute import ampute
from mdteach.widgets.controls import menu, slider
from mdteach.widgets.explorer import Settings
from mdteach.widgets.player import Player

MECHANISMS = {
    "Completely at random (MCAR)": "MCAR",
    "When Y is high (MAR)": "MAR",
    "When X2 is high (MNAR)": "MNAR",
}


class WatchEM(Player):
    """Choose the starting slope, the share missing and the mechanism, and play EM.

    The data are 150 rows with Y = 0.5 X1 + X2 + e, where X2 is incomplete.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.WatchEM()
    >>> widget.controls["share"].value = 0.5
    """

    def __init__(self) -> None:
        self._scenario = scenarios.regression(n=150, rho=0.2, slopes=(0.5, 1.0))
        super().__init__(
            self._film,
            mechanism=menu("X2 is missing", MECHANISMS, value="MAR"),
            share=slider("Share missing", 0.4, 0.1, 0.8, 0.1, form=".0%", live=False),
            start=slider("Starting slope of X2", -0.5, -1.5, 3.0, 0.25, live=False),
        )

    def _film(self, settings: Settings) -> EMFilm:
        by = "Y" if settings.mechanism == "MAR" else None
        data = ampute(
            self._scenario.sample(1),
            "X2",
            mechanism=settings.mechanism,
            by=by,
            share=settings.share,
            rng=2,
        )
        self.fit = fiml(self._scenario.formula, data, start={"X2": settings.start})
        return EMFilm(self.fit)

    def show(self, png: bytes, text: str) -> None:
        """Add where this run ends."""
        slope = self.fit.history["X2"]
        settled = 1 + slope.index[(slope - slope.iloc[-1]).abs() > 0.001].max()
        end = (
            f"The slope ends at {slope.iloc[-1]:.3f} (truth 1), and is within 0.001 of that after "
            f"{settled} iterations."
        )
        super().show(png, f"{text}\n{end}")
