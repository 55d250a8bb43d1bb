"""Parse a formula once, and work out what each of its factors reads."""

import ast
import re
from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce, update_wrapper
from typing import Any, cast

import formulaic
import numpy as np
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS

from mdteach.inputs.errors import DataError, unknown
from mdteach.inputs.formulas.expansion import refuse_huge_expansion, with_limited_size
from mdteach.inputs.formulas.r_habits import refuse_r_habits, with_powers

NO_OUTCOME = "_no_outcome_"


@dataclass(frozen=True)
class Categories:
    """What `C(x)` gives in a formula: values to be treated as levels."""

    values: Any
    contrasts: Any = None
    levels: Any = None


def _survival(*parts: Any) -> dict[str, Any]:
    if len(parts) not in (2, 3):
        raise ValueError("write Surv(time, event), or Surv(entry, time, event).")
    return dict(zip(("entry", "time", "event")[-len(parts) :], parts, strict=True))


# formulaic's lag shifts by row, which would cross from one subject to the next.
FUNCTIONS = {name: f for name, f in TRANSFORMS.items() if name not in ("lag", "hashed", "Q")}
FUNCTIONS |= {"C": Categories, "factor": Categories, "abs": np.abs, "sqrt": np.sqrt}
FUNCTIONS |= {"Surv": _survival, "strata": Categories, "offset": FUNCTIONS["I"]}
# An imputed value may lie beyond the observed ones that placed the knots.
FUNCTIONS["bs"] = update_wrapper(partial(FUNCTIONS["bs"], extrapolation="extend"), FUNCTIONS["bs"])
FUNCTIONS |= {name: with_limited_size(FUNCTIONS[name]) for name in ("bs", "cr", "cs", "cc", "poly")}
_ROW_BY_ROW = {
    "I",
    "C",
    "factor",
    "np.where",
    "np.clip",
    "Treatment",
    "Sum",
    "Helmert",
    "Diff",
    "Poly",
}
_ROW_BY_ROW |= {"Surv", "strata", "offset"}


class Lag(str):
    """The name of the variable that `lag(source, steps)` reads."""

    source: str
    steps: int


@dataclass(frozen=True)
class Factor:
    """A column, or an expression such as `log(x)`, that a formula multiplies into its terms."""

    text: str
    variables: tuple[str, ...]
    code: str | None = None  # None for a bare column; else an expression of v0, v1, ...
    row_by_row: bool = True  # False if it looks across rows, as I(x - x.mean()) does
    learns: bool = False  # it looks across rows once and remembers, as center(x) does

    @classmethod
    def column(cls, name: str) -> Factor:
        """A column as it is."""
        return cls(name, (name,))

    @property
    def column_name(self) -> str:
        """What to call a column that holds it."""
        return self.text.replace("`", "")

    def calls(self, function: str) -> bool:
        """Whether it is this function of something, as `offset(log(x))` is an offset."""
        return (self.code or "").startswith(f"{function}(")


Term = tuple[Factor, ...]  # the intercept has no factors


@dataclass(frozen=True)
class Formula:
    """A parsed formula. Offsets and strata have no coefficients, so they are not among `terms`."""

    text: str
    outcome: Factor
    terms: tuple[Term, ...]
    offsets: tuple[Factor, ...] = ()
    strata: tuple[Factor, ...] = ()

    @property
    def predictors(self) -> list[str]:
        """The columns that the right-hand side reads."""
        terms = (*self.terms, self.offsets, self.strata)
        return list(dict.fromkeys(v for term in terms for f in term for v in f.variables))

    @property
    def lags(self) -> dict[str, tuple[str, int]]:
        """Each lag among the variables: the column that it reads, and how many visits back."""
        return {name: (name.source, name.steps) for name in self.variables if isinstance(name, Lag)}

    def without_lags(self) -> Formula:
        """The part that can be evaluated without knowing the visits."""
        kept = [t for t in self.terms if not any(v in self.lags for f in t for v in f.variables)]
        return replace(self, terms=tuple(kept) or ((),))

    @property
    def variables(self) -> list[str]:
        """Every column that the formula reads, the outcome first."""
        return list(dict.fromkeys([*self.outcome.variables, *self.predictors]))


def parse(formula: str | Formula, columns: tuple[str, ...], aside: Collection[str] = ()) -> Formula:
    """Parse `outcome ~ terms` for data that have these columns. A parsed one stays as it is."""
    if isinstance(formula, Formula):
        return formula
    if not isinstance(formula, str):
        raise DataError(
            f"The first argument must be a formula such as 'y ~ x', not {type(formula).__name__}."
        )
    return _parse(formula, columns, tuple(aside))


def parse_predictors(terms: str | None, columns: tuple[str, ...]) -> Formula:
    """Parse the right-hand side of a formula alone."""
    if not isinstance(terms, str) or "~" in terms.lstrip("~ "):
        raise DataError(f"Give only the predictors, as in 'age + sex', not {terms!r}.")
    parsed = parse(f"{NO_OUTCOME} ~ {terms.lstrip('~ ')}", (*columns, NO_OUTCOME))
    if special := parsed.offsets + parsed.strata:
        raise DataError(f"{special[0].text} belongs in the formula of the analysis, not here.")
    return replace(parsed, text=terms)


def main_effects(names: list[str]) -> Formula:
    """The predictors of a model with an intercept and these columns."""
    terms = ((), *((Factor.column(name),) for name in names))
    return Formula(" + ".join(names), Factor.column(NO_OUTCOME), terms)


@lru_cache(maxsize=256)
def _parse(formula: str, columns: tuple[str, ...], aside: tuple[str, ...]) -> Formula:
    refuse_r_habits(formula)
    in_a_dot = [name for name in columns if isinstance(name, str) and name not in aside]
    available = {"__formulaic_variables_available__": in_a_dot}
    try:
        refuse_huge_expansion(formula, len(in_a_dot))
        parsed = formulaic.Formula.from_spec(formula, context=available)
    except (FormulaicError, SyntaxError) as error:
        raise DataError(
            f"The formula {formula!r} cannot be read: {str(error).splitlines()[0]} A name with "
            "spaces or symbols goes in back-ticks, as in `blood pressure`."
        ) from None
    sides = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
    if not all(isinstance(side, formulaic.SimpleFormula) for side in sides):
        raise DataError(f"The formula {formula!r} must have the form 'outcome ~ predictors'.")

    outcome, terms = (_terms(side, columns) for side in sides)
    if len(outcome) != 1 or len(outcome[0]) != 1:
        raise DataError(f"The formula {formula!r} must have one outcome. For a sum, use I(a + b).")
    special = [t for t in terms if any(f.calls("offset") or f.calls("strata") for f in t)]
    if any(len(term) > 1 for term in special):
        raise DataError(
            "offset() and strata() have no coefficient, so they cannot be in a product."
        )
    if len(special) == len(terms):
        raise DataError(f"The formula {formula!r} has nothing to estimate. For a mean, use ~ 1.")
    return Formula(
        " ".join(formula.split()),
        outcome[0][0],
        tuple(term for term in terms if term not in special),
        *(tuple(f for (f,) in special if f.calls(kind)) for kind in ("offset", "strata")),
    )


def _terms(side: Any, columns: tuple[str, ...]) -> tuple[Term, ...]:
    return tuple(
        tuple(
            _factor(f.expr, f.eval_method.value, columns)
            for f in term.factors
            if f.expr != "1" or f.eval_method.value != "literal"
        )
        for term in side
    )


@lru_cache(maxsize=256)
def parse_expression(text: str, columns: tuple[str, ...]) -> Factor:
    """Python on columns, outside any formula."""
    try:
        return _factor(text.strip(), "python", columns)
    except SyntaxError as error:
        raise DataError(
            f"{text!r} cannot be read: {error.msg}. Compare with ==, and put a name with spaces "
            "or symbols in back-ticks."
        ) from None


def _factor(text: str, method: str, columns: tuple[str, ...]) -> Factor:
    if method == "lookup":
        if text not in columns:
            raise unknown("column", text, columns)
        return Factor.column(text)

    quoted = {name: f"_quoted{k}_" for k, name in enumerate(re.findall(r"`([^`]*)`", text))}
    python = with_powers(re.sub(r"`([^`]*)`", lambda match: quoted[match[1]], text))
    tree = ast.parse(python, mode="eval")
    reader = _ColumnReader(columns, {alias: name for name, alias in quoted.items()})
    code = ast.unparse(reader.visit(tree))
    if not reader.variables:
        raise DataError(f"The term {text!r} names no column. To rescale, write I(2 * x).")
    if text in reader.variables and isinstance(reader.variables[0], Lag):
        return Factor(text, tuple(reader.variables))
    return Factor(text, tuple(reader.variables), code, reader.row_by_row, reader.memories > 0)


class _ColumnReader(ast.NodeTransformer):
    """Rename the columns in an expression to v0, v1, ..., so that any name can be a column."""

    def __init__(self, columns: tuple[str, ...], quoted: dict[str, str]) -> None:
        self.columns, self.quoted = columns, quoted
        self.variables: list[str] = []
        self.row_by_row, self.memories = True, 0

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        if name == "lag":
            return self._column(self._lag(node))
        is_ufunc = isinstance(getattr(np, name.removeprefix("np."), None), np.ufunc)
        remembers = hasattr(FUNCTIONS.get(name), "__is_stateful_transform__")
        self.row_by_row &= is_ufunc or remembers or name in _ROW_BY_ROW or name.startswith("contr.")
        if not isinstance(node.func, ast.Name):
            return self.generic_visit(node)
        if name not in FUNCTIONS:
            raise unknown("formula function", name, FUNCTIONS)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if remembers:
            self.memories += 1
            memory = ast.parse(f"memory[{self.memories}]", mode="eval").body
            node.keywords.append(ast.keyword("_state", memory))
        return node

    def _lag(self, node: ast.Call) -> Lag:
        source, *steps = [ast.unparse(argument) for argument in node.args] or [""]
        if node.keywords or len(steps) > 1 or not all(s.isdigit() and int(s) for s in steps):
            raise DataError("Write a lag as lag(y), or as lag(y, 2) for two visits back.")
        source = self.quoted.get(source, source)
        if source not in self.columns:
            raise unknown("column", source, self.columns)
        lag = Lag(f"lag({', '.join([source, *steps])})")
        lag.source, lag.steps = source, int(steps[0]) if steps else 1
        return lag

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        join = ast.BitAnd() if isinstance(node.op, ast.And) else ast.BitOr()
        truths = [ast.Compare(self.visit(v), [ast.NotEq()], [ast.Constant(0)]) for v in node.values]
        return reduce(lambda a, b: ast.BinOp(a, join, b), cast(list[ast.expr], truths))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if not isinstance(node.op, ast.Not):
            return self.generic_visit(node)
        return ast.Compare(self.visit(node.operand), [ast.Eq()], [ast.Constant(0)])

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        sides = [node.left, *node.comparators]
        if len(sides) == 2:
            return self.generic_visit(node)
        if any(
            isinstance(s, ast.BinOp) and isinstance(s.op, ast.BitAnd | ast.BitOr) for s in sides
        ):
            raise DataError("Join comparisons with 'and' or 'or', as in age >= 20 and age < 60.")
        pairs = zip(sides, node.ops, sides[1:], strict=False)
        each = [ast.Compare(deepcopy(a), [op], [deepcopy(b)]) for a, op, b in pairs]
        return self.visit(ast.BoolOp(ast.And(), [*each]))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.row_by_row = False
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        dotted = ast.unparse(node)
        return self._column(dotted) if dotted in self.columns else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        name = self.quoted.get(node.id, node.id)
        if name in self.columns:
            return self._column(name)
        if name not in FUNCTIONS:
            raise unknown("column", name, self.columns)
        return node

    def _column(self, name: str) -> ast.Name:
        if name not in self.variables:
            self.variables.append(name)
        return ast.Name(f"v{self.variables.index(name)}", ast.Load())
