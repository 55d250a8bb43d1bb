"""Refuse a formula whose products or splines would take minutes to form."""

from collections.abc import Callable
from functools import wraps
from math import comb, prod
from typing import Any

from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode

from mdteach.inputs.errors import DataError

MAX_COEFFICIENTS = 1_000
# The count is rough, since terms can repeat: (a + b) * (a + b) makes both a:b and b:a.
MAX_ROUGH_TERMS = 10 * MAX_COEFFICIENTS


def refuse_huge_expansion(formula: str, columns: int) -> None:
    """Count the terms without forming them. A dot stands for this many columns."""
    has_products = {"*", "^", ":"} & set(formula)
    if has_products and _terms(DefaultFormulaParser().get_ast(formula), columns) > MAX_ROUGH_TERMS:
        raise DataError(
            f"The formula multiplies out to over {MAX_ROUGH_TERMS:,} terms, and the limit is "
            f"{MAX_COEFFICIENTS:,} coefficients. Keep only the interactions that you need."
        )


def with_limited_size(basis: Callable[..., Any]) -> Callable[..., Any]:
    """A spline or polynomial that refuses too many columns before it makes them."""

    @wraps(basis)
    def limited(x: Any, *given: Any, **named: Any) -> Any:
        sizes = (*given, named.get("df"), named.get("degree"))
        if (size := max((s for s in sizes if isinstance(s, int)), default=0)) > MAX_COEFFICIENTS:
            raise ValueError(
                f"it has {size:,} coefficients, and the limit is {MAX_COEFFICIENTS:,}."
            )
        return basis(x, *given, **named)

    return limited


def _terms(node: Any, columns: int) -> int:
    added = 0
    # A long sum is too deep a tree for recursion.
    while isinstance(node, ASTNode) and node.operator.symbol in "+-":
        *_, last = parts = list(node.args)
        added += _terms(last, columns) * (1 if node.operator.symbol == "+" else -1)
        if len(parts) == 1:
            return max(added, 0)
        node = parts[0]
    return max(added + (_product(node, columns) if isinstance(node, ASTNode) else 1), 0)


def _product(node: Any, columns: int) -> int:
    parts = [_terms(part, columns) for part in node.args]
    match node.operator.symbol:
        case ".":
            return columns
        case ":":
            return prod(parts)
        case "*":
            return prod(parts) + sum(parts)
        case "**" | "^" if str(node.args[1]).isdecimal():
            return sum(comb(parts[0], k + 1) for k in range(min(int(str(node.args[1])), 20)))
        case _:
            return sum(parts)
