"""Which columns a formula's terms need, so that none repeats the others."""

from collections.abc import Iterator
from itertools import combinations

from mdteach.inputs.formulas.formula import Factor, Term


def full_rank_blocks(
    terms: tuple[Term, ...], categorical: set[Factor]
) -> Iterator[tuple[Term, dict[Factor, bool]]]:
    """Split terms into blocks of columns, saying which factors lose their reference level.

    A term spans one piece for each subset of its categorical factors, and contributes only the
    pieces that no earlier term spans. Two pieces that differ by one factor merge into a block
    that keeps all of that factor's levels.
    """
    spanned: set[frozenset[Factor]] = set()
    for term in terms:
        optional = [factor for factor in term if factor in categorical]
        blocks: list[dict[Factor, bool]] = []
        for size in range(len(optional) + 1):
            for subset in combinations(optional, size):
                piece = {f: True for f in term if f in subset or f not in categorical}
                if frozenset(piece) not in spanned:
                    spanned.add(frozenset(piece))
                    _merge(blocks, piece)
        yield from ((term, block) for block in blocks)


def _merge(blocks: list[dict[Factor, bool]], piece: dict[Factor, bool]) -> None:
    for block in blocks:
        extra = [factor for factor in piece if factor not in block]
        if len(extra) == 1 and piece[extra[0]] and block.items() <= piece.items():
            blocks.remove(block)
            return _merge(blocks, piece | {extra[0]: False})
    return blocks.append(piece)
