"""Lesson 1.4: switch arrows on and off, and set the graph's verdict beside a simulation."""

import pandas as pd
from matplotlib.figure import Figure

import mdteach.plots as plots
from mdteach.methods.conventional.listwise import listwise
from mdteach.methods.description.graph import MissingnessGraph
from mdteach.plots.forests import middle_95, rows_axes
from mdteach.simulation import scenarios
from mdteach.simulation.runner import simulate
from mdteach.widgets.controls import switch
from mdteach.widgets.explorer import Explorer, Settings

ARROWS = {
    "x_ry": "X → R_Y",
    "y_ry": "Y → R_Y",
    "v_ry": "V → R_Y",
    "u_ry": "U → R_Y",
    "x_rx": "X → R_X",
    "y_rx": "Y → R_X",
    "v_y": "V → Y",
    "u_y": "U → Y",
}
ON_AT_FIRST = ("v_y", "u_y")
POSITIONS = {"X": (0, 0), "Y": (1, 0), "V": (2, 0), "R_X": (0, -1), "R_Y": (1, -1), "U": (2, -1)}
QUESTIONS = {"Mean of Y": "Y ~ 1", "Regression of Y on X": "Y ~ X"}
ROWS = ("Mean of Y", "Intercept", "Slope of X")
STUDIES = 400


def diagram(settings: Settings) -> MissingnessGraph:
    """The graph with the chosen arrows. X is incomplete only if one of them points to R_X."""
    chosen = [arrow for name, arrow in ARROWS.items() if getattr(settings, name)]
    return MissingnessGraph(", ".join(["X → Y", "V", "U", "R_Y", *chosen]), unmeasured="U")


class GraphBuilder(Explorer):
    """Draw a missingness graph, read its verdicts, and see the bias of the complete cases.

    Examples
    --------
    >>> import mdteach as md
    >>> widget = md.widgets.GraphBuilder()
    """

    alt = (
        "Left: a missingness graph with the chosen arrows. Right: the errors of the complete-case "
        "mean, intercept and slope in studies simulated from that graph, beside a line at zero."
    )
    size = (8.4, 3.2)

    def __init__(self) -> None:
        super().__init__(
            **{name: switch(arrow, name in ON_AT_FIRST) for name, arrow in ARROWS.items()}
        )

    def background(self, figure: Figure, settings: Settings) -> None:
        """Room for the graph, and a row for each estimate."""
        self.left, self.right = figure.subplots(1, 2)
        self.left.set(xlim=(-0.3, 2.4), ylim=(-1.3, 0.3))
        self.left.set_axis_off()
        rows_axes(self.right, ROWS)
        self.right.set(
            xlim=(-1.3, 0.4), xticks=[-1, -0.5, 0], xlabel="Complete-case estimate minus truth"
        )
        self.right.plot([], [], "s-", color=plots.COLOURS[0], label="Bias, and middle 95%")
        self.right.axvline(0, **plots.TRUTH, label="No error")
        plots.legend(self.right)

    def draw(self, settings: Settings) -> str:
        """Ask the graph, then rerun the studies."""
        graph = diagram(settings)
        plots.graph(graph, positions=POSITIONS, ax=self.left)
        lines = [f"The graph is {graph.mechanism}. Simulated: {STUDIES} studies of 500 people."]
        errors = []
        for question, formula in QUESTIONS.items():
            found = _errors(graph, formula)
            errors += [found[term] for term in found]
            names = ["Bias"] if formula == "Y ~ 1" else ["Bias of intercept", "of slope"]
            biases = (
                f"{name} {bias:+z.2f}" for name, bias in zip(names, found.mean(), strict=True)
            )
            lines.append(
                f"{question}. Complete cases suffice: "
                f"{graph.complete_cases_suffice(formula).answer}. Recoverable: "
                f"{graph.recoverable(formula).answer}. {', '.join(biases)}."
            )
        middle_95(self.right, errors)
        return "\n".join(lines)


def _errors(graph: MissingnessGraph, formula: str) -> pd.DataFrame:
    """Each complete-case estimate minus its truth: a row for each study, a column for each term."""
    scenario = scenarios.graph(graph, formula)
    study = simulate(scenario, {"Listwise": listwise}, reps=STUDIES, rng=1, progress=False)
    estimates = study.estimates["estimate"]["Listwise"]
    return pd.DataFrame({term: estimates[term] - truth for term, truth in study.truth.items()})
