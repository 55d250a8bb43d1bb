"""Checks on the options that functions take."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real

import numpy as np

from mdteach.inputs.errors import DataError, joined, unknown, warn

Seed = int | np.random.Generator | None
Names = str | Iterable[str] | None


def one_of(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not among `choices`."""
    if value not in list(choices):
        raise unknown(name, value, choices)


def whole_number(name: str, value: object, least: int, most: int) -> None:
    """Refuse anything but an integer from `least` to `most`."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise DataError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")


def number(name: str, value: object, least: float = -np.inf, most: float = np.inf) -> None:
    """Refuse anything but a finite number from `least` to `most`."""
    if not (
        isinstance(value, Real) and np.isfinite(float(value)) and least <= float(value) <= most
    ):
        limits = f" from {least:g} to {most:g}" if np.isfinite([least, most]).any() else ""
        raise DataError(f"{name} must be a finite number{limits}, not {value!r}.")


def refuse_unused(why: str, **given: bool) -> None:
    """Refuse the options marked True, which ask for an analysis that this call would not do."""
    if message := _unused(why, given):
        raise DataError(message)


def warn_of_unused(why: str, **given: bool) -> None:
    """Point out the options marked True, which tune a step that this call does not take."""
    if message := _unused(why, given):
        warn(message)


def _unused(why: str, given: dict[str, bool]) -> str:
    names = [f"{name}=" for name, is_given in given.items() if is_given]
    return f"{why}, so leave out {joined(names)}." if names else ""


def generator(rng: Seed) -> np.random.Generator:
    """Turn a seed into a generator. A generator is passed through."""
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise DataError(
            f"rng must be a whole number of 0 or more, or a numpy Generator, not {rng!r}."
        ) from None


def name_list(names: Names) -> list[str]:
    """Accept one name, several or none. A repeated name counts once."""
    if names is None:
        return []
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [names]
    return list(dict.fromkeys(names))
