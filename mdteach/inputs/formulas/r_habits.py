"""What people who come from R write in a formula: understand it, or say what to write instead."""

import ast
import re

from mdteach.inputs.errors import DataError

_QUOTED = r"""(`[^`]*`|'[^']*'|"[^"]*")"""
_INSTEAD = {
    "as.factor": "factor(x)",
    "as.numeric": "the column itself, converted with pd.to_numeric",
    "relevel": "C(x, Treatment('the reference level'))",
    "ns": "cr(x, df=4, constraints='center')",
    "cbind": "a row for each trial, with 0 or 1 as its outcome",
    "cluster": "subject='the column of clusters', outside the formula",
}


def with_powers(code: str) -> str:
    """Read ^ as a power, unless it joins two comparisons, where it is Python's exclusive or."""
    nodes = ast.walk(ast.parse(code, mode="eval"))
    carets = [n for n in nodes if isinstance(n, ast.BinOp) and isinstance(n.op, ast.BitXor)]
    if all(isinstance(caret.right, ast.Compare) for caret in carets):
        return code
    return re.sub(rf"{_QUOTED}|\^", lambda match: match[1] or "**", code)


def refuse_r_habits(formula: str) -> None:
    """Refuse what would fail obscurely, or would silently mean something else."""
    bare = re.sub(_QUOTED, "x", formula)
    for function in re.findall(r"([\w.]+)\(", bare):
        if function in _INSTEAD:
            raise DataError(f"A formula here has no {function}(). Use {_INSTEAD[function]}.")
    while (shorter := re.sub(r"[\w.]+\([^()]*\)|\{[^{}]*\}", "x", bare)) != bare:
        bare = shorter
    if random := re.search(r"(?<![\w.(])\(([^()|]*)\|+([^()|]*)\)", bare):
        slopes = [name for name in re.findall(r"[\w.]+", random[1]) if not name.isdigit()]
        raise DataError(
            f"Random effects such as {random[0]} go outside the formula. Leave that term out, and "
            f"call md.mixed(formula, data, subject={random[2].strip()!r}, random={slopes})."
        )
    if power := re.search(r"[~+]\s*(\w[\w.]*)\s*(?:\^|\*\*)\s*(\d+)", bare):
        raise DataError(
            "In a formula a power crosses terms, so that of one variable is the variable itself. "
            f"For a curve, write I({power[1]}^{power[2]})."
        )
