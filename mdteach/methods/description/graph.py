"""Missingness graphs: causal diagrams with a node for each variable's missing values."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, combinations, pairwise
from typing import Any

from mdteach.inputs.arguments import Names, name_list
from mdteach.inputs.errors import DataError, listing, unknown
from mdteach.inputs.formulas.formula import parse

MAX_VARIABLES = 10  # the search for a way to recover an estimand tries every subset


@dataclass(frozen=True)
class Verdict:
    """An `answer` of "yes", "no" or "cannot tell", and the `reason` for it."""

    answer: str
    reason: str

    def __repr__(self) -> str:
        return f"{self.answer.capitalize()}: {self.reason}"

    def __bool__(self) -> bool:
        return self.answer == "yes"


class MissingnessGraph:
    """A directed acyclic graph in which the node ``R_X`` is 1 when X is missing.

    A "yes" holds for every distribution that fits the graph and in which any row has some
    probability of being complete. A "no" means that it fails for some of them, so that more than
    the graph must be assumed. The conditions follow Mohan and Pearl (2021).

    Parameters
    ----------
    arrows
        Chains such as ``"X -> Y -> R_X"``, separated by commas, semicolons or new lines.
        A node with no arrows stands alone: ``"X -> Y, R_Y"``.
    unmeasured
        The nodes that are never observed.

    Examples
    --------
    >>> import mdteach as md
    >>> graph = md.MissingnessGraph("X -> Y, X -> R_X")
    >>> graph.mechanism
    'MNAR'
    >>> graph.complete_cases_suffice("Y ~ X").answer, graph.recoverable("X ~ 1").answer
    ('yes', 'no')
    """

    def __init__(self, arrows: str, *, unmeasured: Names = None) -> None:
        import networkx as nx  # slow to load, and needed only here

        self.dag = nx.DiGraph()
        for link in filter(str.strip, re.split(r"[,;\n]", arrows)):
            nodes = [node.strip() for node in re.split("->|→", link)]
            if not all(node.isidentifier() for node in nodes):
                raise DataError(
                    f"{link.strip()!r} is not a chain of names such as 'X -> Y -> R_Y'."
                )
            self.dag.add_nodes_from(nodes)
            self.dag.add_edges_from(pairwise(nodes))
        if not nx.is_directed_acyclic_graph(self.dag):
            cycle = [start for start, _ in nx.find_cycle(self.dag)]
            raise DataError(f"The arrows form a cycle through {listing(cycle)}. Remove one.")

        self.unmeasured = name_list(unmeasured)
        self.incomplete = [node[2:] for node in self.dag if node.startswith("R_")]
        self.variables = [
            n for n in self.dag if not n.startswith("R_") and n not in self.unmeasured
        ]
        self.order = list(nx.topological_sort(self.dag))
        self._check()

    def _check(self) -> None:
        for name in self.unmeasured:
            if name not in self.dag or name.startswith("R_"):
                raise unknown("variable", name, self.variables)
        for name in self.incomplete:
            if name not in self.variables:
                raise DataError(
                    f"R_{name} marks missing values in {name}, which is not a measured variable of "
                    "the graph."
                )
        for cause, effect in self.dag.edges:
            if cause.startswith("R_") and not effect.startswith("R_"):
                raise DataError(
                    f"{cause} -> {effect}: failing to record a value cannot change a variable."
                )
        if not self.incomplete:
            raise DataError("The graph has no missingness node. Add R_X for each incomplete X.")
        if len(self.variables) > MAX_VARIABLES:
            raise DataError(
                f"A graph may have {MAX_VARIABLES} measured variables, not {len(self.variables)}."
            )

    def __repr__(self) -> str:
        links = [f"{a} -> {b}" for a, b in self.dag.edges]
        alone = [node for node in self.dag if not self.dag.degree(node)]
        unmeasured = f", unmeasured={self.unmeasured}" if self.unmeasured else ""
        return f"MissingnessGraph({', '.join(links + alone)!r}{unmeasured})"

    def separated(self, first: Names, second: Names, given: Names = None) -> bool:
        """Whether `given` blocks every path between the two sets of nodes (d-separation)."""
        from networkx import is_d_separator

        sets = [set(name_list(nodes)) for nodes in (first, second, given)]
        for node in chain(*sets):
            if node not in self.dag:
                raise unknown("node", node, self.dag)
        if sum(map(len, sets)) > len(set(chain(*sets))):
            raise DataError("The three sets of nodes must not overlap.")
        return bool(is_d_separator(self.dag, *sets))

    @property
    def mechanism(self) -> str:
        """The strongest of "MCAR", "MAR" and "MNAR" that the graph guarantees.

        MAR here means that the fully observed variables separate the missingness nodes from the
        incomplete variables. Dropout that depends on an earlier, itself incomplete, visit is MAR
        row by row, but no graph over whole variables can say so: it reads as MNAR.
        """
        flags = self._flags(self.variables)
        if self.separated(flags, self.variables):
            return "MCAR"
        always_seen = [name for name in self.variables if name not in self.incomplete]
        return "MAR" if self.separated(flags, self.incomplete, always_seen) else "MNAR"

    def complete_cases_suffice(self, formula: str) -> Verdict:
        """Whether the outcome, given the predictors, is distributed alike in the complete cases.

        "No" means that the graph gives no guarantee. A particular coefficient can still escape,
        as a logistic slope does when only the outcome drives missingness.
        """
        outcome, predictors = self._estimand(formula)
        flags = self._flags([outcome, *predictors])
        if not flags:
            return Verdict("yes", "no variable of the model has missing values.")
        given = f" given {', '.join(predictors)}" if predictors else ""
        linked = [flag for flag in flags if not self.separated(outcome, flag, predictors)]
        if linked:
            return Verdict("no", f"an open path joins {outcome} to {', '.join(linked)}{given}.")
        return Verdict("yes", f"{outcome} is separated from {', '.join(flags)}{given}.")

    def recoverable(self, formula: str) -> Verdict:
        """Whether some method could learn the outcome's distribution, given the predictors.

        Outside the conditions that are proved, the answer is "cannot tell".
        """
        outcome, predictors = self._estimand(formula)
        if self.complete_cases_suffice(formula):
            return Verdict("yes", "the complete cases suffice.")
        if self.mechanism != "MNAR":
            return Verdict(
                "yes", f"the data are {self.mechanism}, so the joint distribution can be recovered."
            )
        if used := self._factorisation(outcome, predictors):
            return Verdict(
                "yes",
                f"the distribution of {', '.join(used)} factorises into pieces that can each be "
                "estimated from the rows in which they are observed.",
            )
        if self._gaps_are_modellable():
            return Verdict(
                "yes",
                "each probability of being observed can be estimated, so complete cases can be "
                "reweighted.",
            )
        if outcome in self.incomplete and self._masks_itself(outcome, predictors):
            return Verdict(
                "no",
                f"{outcome} is tied to its own missingness in a way that no measured variable "
                "blocks, so the graph alone is not enough.",
            )
        return Verdict("cannot tell", "none of the conditions checked here settles this graph.")

    def plot(self, *, ax: Any = None, **options: Any) -> Any:
        """Draw the graph. See `md.plots.graph`."""
        from mdteach import plots

        return plots.graph(self, ax=ax, **options)

    def _estimand(self, formula: str) -> tuple[str, list[str]]:
        model = parse(formula, tuple(self.variables))
        if len(model.outcome.variables) > 1:
            raise DataError(
                f"The outcome {model.outcome.text} reads several variables. Give it a node of its "
                "own, with an arrow from each."
            )
        outcome, *predictors = model.variables
        return outcome, predictors

    def _flags(self, names: Iterable[str]) -> list[str]:
        return [f"R_{name}" for name in names if name in self.incomplete]

    def _factorisation(self, outcome: str, predictors: list[str]) -> list[str] | None:
        """Find variables whose distribution is a product of complete-case conditionals."""

        @cache
        def factorises(names: frozenset[str], given: frozenset[str]) -> bool:
            flags = self._flags(names | given)
            return not names or any(
                self.separated(last, flags, (names | given) - {last})
                and factorises(names - {last}, given)
                for last in names
            )

        others = [name for name in self.variables if name != outcome and name not in predictors]
        for size in range(len(others) + 1):
            for extra in combinations(others, size):
                names, given = frozenset([outcome, *extra]), frozenset(predictors)
                if factorises(names, given) or factorises(names | given, frozenset()):
                    return [name for name in self.variables if name in names | given]
        return None

    def _gaps_are_modellable(self) -> bool:
        """Each missingness node has only measured variables as parents, and not its own."""
        return all(
            parent in self.variables and parent != name
            for name in self.incomplete
            for parent in self.dag.predecessors(f"R_{name}")
        )

    def _masks_itself(self, outcome: str, predictors: list[str]) -> bool:
        """The outcome causes its own missing values, or shares unmeasured causes with them."""
        # Conditioning on a predictor links all of its unmeasured causes to each other.
        reach = {outcome} | self._hidden_causes(outcome, measured=False)
        for _ in predictors:
            for name in predictors:
                causes = self._hidden_causes(name, measured=False)
                reach |= causes if causes & reach else set()
        return bool(reach & self._hidden_causes(f"R_{outcome}", measured=True))

    def _hidden_causes(self, node: str, measured: bool) -> set[str]:
        """The causes of a node along unmeasured paths, with their `measured` starts if asked."""
        causes = set()
        for parent in self.dag.predecessors(node):
            if parent in self.unmeasured:
                causes |= {parent} | self._hidden_causes(parent, measured)
            elif measured:
                causes.add(parent)
        return causes
